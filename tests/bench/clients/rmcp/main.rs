//! rmcp: its own macros and router.

use anyhow::{Context, Result, bail};
use rmcp::handler::server::router::tool::ToolRouter;
use rmcp::handler::server::tool::ToolCallContext;
use rmcp::handler::server::wrapper::Parameters;
use rmcp::model::{CallToolRequestParams, CallToolResponse, ContentBlock, RequestId};
use rmcp::service::{RequestContext, serve_directly};
use rmcp::{ServerHandler, ServiceExt, tool, tool_handler, tool_router};
use workload::{Job, Report, Task};

workload::argument_types!(#[derive(serde::Deserialize, schemars::JsonSchema)]);
workload::search_struct!();
workload::look_up_struct!();

#[derive(Clone)]
struct Records {
    router: ToolRouter<Self>,
}

macro_rules! define {
    ($($name:ident)*) => {
        #[tool_router]
        impl Records {$(
            /// Look up records of one kind.
            #[tool]
            async fn $name(&self, Parameters(arguments): Parameters<LookUp>) -> String {
                workload::look_up(&arguments.query, arguments.limit, arguments.exact).await
            }
        )*}
    };
}
workload::hundred!(define);

#[tool_handler(router = self.router)]
impl ServerHandler for Records {}

struct Crm;

#[tool_router]
impl Crm {
    /// Search customers.
    #[tool]
    async fn search(&self, Parameters(arguments): Parameters<Search>) -> String {
        arguments.query
    }
}

async fn dispatch(job: &Job, records: Records) -> Result<Report> {
    // A call needs a peer, which only a running service has.
    let (transport, _other_end) = tokio::io::duplex(64);
    let service = serve_directly(records.clone(), transport, None);
    let context = RequestContext::new(RequestId::Number(1), service.peer().clone());
    let names: Vec<_> =
        records.router.list_all().iter().map(|tool| tool.name.to_string()).collect();
    let call = async |name: &str, arguments: &str| {
        let request = CallToolRequestParams::new(name.to_owned())
            .with_arguments(serde_json::from_str(arguments)?);
        let response =
            records.router.call(ToolCallContext::new(&records, request, context.clone())).await?;
        let CallToolResponse::Complete(mut result) = response else { bail!("not complete") };
        let ContentBlock::Text(text) = result.content.pop().context("no content")? else {
            bail!("no text")
        };
        Ok(text.text)
    };
    workload::dispatches(job, &names, call).await
}

async fn client(job: Job) -> Result<Report> {
    let records = Records { router: Records::tool_router() };
    match job.task {
        Task::Dispatch => dispatch(&job, records).await,
        Task::Definition => {
            let bytes = serde_json::to_string(&Crm::tool_router().list_all()[0])?.len();
            Ok(Report { bytes, ..Report::default() })
        }
        _ => {
            workload::measure(async {
                records.serve(rmcp::transport::stdio()).await?.waiting().await?;
                Ok(())
            })
            .await
        }
    }
}

fn main() -> Result<()> {
    workload::main(client)
}
