//! rig: `#[rig_tool]` functions and its streaming agent.

mod search;

use anyhow::Result;
use futures_util::TryStreamExt;
use rig::prelude::*;
use rig::providers::{anthropic::Anthropic, openai::OpenAI};
use rig::tool::{ToolContext, ToolExecutionError, ToolSet};
use workload::{Job, MODEL, OPENAI_MODEL, PROMPT, Protocol, Report, Task};

// rig declares a name both in camel case and in capitals, which for `t00` alone are the same.
macro_rules! define {
    ($($name:ident)*) => { pastey::paste! {$(
        /// Look up records of one kind.
        #[rig::rig_tool]
        async fn [<look_up_ $name>](
            /// Name, email or id to look for.
            query: String,
            /// How many to return.
            limit: u32,
            /// Whether the whole name must match.
            exact: bool,
        ) -> Result<String, ToolExecutionError> {
            Ok(workload::look_up(&query, limit, exact).await)
        }
    )*}};
}
workload::hundred!(define);

async fn client(job: Job) -> Result<Report> {
    if job.task == Task::Dispatch {
        let (mut tools, mut context) = (ToolSet::default(), ToolContext::default());
        macro_rules! add {
            ($($name:ident)*) => { [$(tools.add_tool(pastey::paste!([<LookUp $name:upper>]))),*] };
        }
        let names = workload::hundred!(add);
        let call = async |name: &str, arguments: &str| {
            Ok(tools.execute(name, arguments, &mut context).await.output().render())
        };
        return workload::dispatches(&job, &names, call).await;
    }

    let builder = match job.protocol {
        Protocol::Anthropic => AgentBuilder::new(Anthropic::from_env()?.completion(MODEL)),
        Protocol::Chat => AgentBuilder::new(OpenAI::from_env()?.chat(OPENAI_MODEL)),
        Protocol::Responses => AgentBuilder::new(OpenAI::from_env()?.responses(OPENAI_MODEL)),
    };
    let builder = builder.max_tokens(32_000).default_max_turns(1000);
    macro_rules! build {
        ($($name:ident)*) => { builder$(.tool(pastey::paste!([<LookUp $name:upper>])))*.build() };
    }
    let agent = match job.task {
        Task::Definition => builder.tool(search::Search).build(),
        _ => workload::twenty!(build),
    };
    let agent = std::sync::Arc::new(agent);
    workload::conversations(&job, || {
        let agent = agent.clone();
        async move { Ok(agent.prompt(PROMPT).stream().try_for_each(async |_| Ok(())).await?) }
    })
    .await
}

fn main() -> Result<()> {
    workload::main(client)
}
