//! genai: a streaming client, with the loop and the dispatch left to the app.

use anyhow::{Context, Result};
use futures_util::TryStreamExt;
use genai::adapter::AdapterKind;
use genai::chat::{ChatMessage, ChatOptions, ChatRequest, ChatStreamEvent, Tool, ToolResponse};
use genai::resolver::{AuthData, Endpoint};
use genai::{Client, ModelIden, ServiceTarget};
use schemars::schema_for;
use workload::{Job, MODEL, OPENAI_MODEL, PROMPT, Protocol, Report, Task};

workload::argument_types!(#[derive(serde::Deserialize, schemars::JsonSchema)]);
workload::search_struct!();
workload::look_up_struct!();

async fn converse(client: Client, target: ServiceTarget, tools: Vec<Tool>) -> Result<()> {
    let options = ChatOptions::default().with_capture_content(true).with_capture_tool_calls(true);
    let mut request = ChatRequest::from_user(PROMPT).with_tools(tools);
    loop {
        let mut response =
            client.exec_chat_stream(target.clone(), request.clone(), Some(&options)).await?;
        let mut content = None;
        while let Some(event) = response.stream.try_next().await? {
            if let ChatStreamEvent::End(end) = event {
                content = end.captured_content;
            }
        }
        let content = content.context("no content")?;
        let mut results = Vec::new();
        for call in content.tool_calls() {
            let LookUp { query, limit, exact } =
                serde::Deserialize::deserialize(&call.fn_arguments)?;
            results.push(ToolResponse::new(
                call.call_id.clone(),
                workload::look_up(&query, limit, exact).await,
            ));
        }
        if results.is_empty() {
            return Ok(());
        }
        request = request.append_message(ChatMessage::assistant(content)).append_message(results);
    }
}

async fn client(job: Job) -> Result<Report> {
    let model = match job.protocol {
        Protocol::Anthropic => ModelIden::new(AdapterKind::Anthropic, MODEL),
        Protocol::Chat => ModelIden::new(AdapterKind::OpenAI, OPENAI_MODEL),
        Protocol::Responses => ModelIden::new(AdapterKind::OpenAIResp, OPENAI_MODEL),
    };
    let endpoint = Endpoint::from_owned(format!("{}/v1/", job.url));
    let target = ServiceTarget { model, endpoint, auth: AuthData::from_single("no-key") };
    let look_up = |index| {
        let tool =
            Tool::new(format!("t{index:02}")).with_description("Look up records of one kind.");
        tool.with_schema(schema_for!(LookUp).into())
    };
    let tools: Vec<_> = match job.task {
        Task::Definition => {
            vec![
                Tool::new("search")
                    .with_description("Search customers.")
                    .with_schema(schema_for!(Search).into()),
            ]
        }
        _ => (0..20).map(look_up).collect(),
    };
    let client = Client::new()?;
    workload::conversations(&job, || converse(client.clone(), target.clone(), tools.clone())).await
}

fn main() -> Result<()> {
    workload::main(client)
}
