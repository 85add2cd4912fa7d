//! The floor: a hand-written loop with its history kept as bytes, and no validation, timeouts or retries.

use std::borrow::Cow;
use std::sync::Arc;

use anyhow::Result;
use memchr::memmem;
use serde::Deserialize;
use serde_json::{Value, json, to_string};
use workload::{Job, MODEL, PROMPT, Report, Task};

#[derive(Deserialize)]
struct LookUp<'a> {
    #[serde(borrow)]
    query: Cow<'a, str>,
    limit: u32,
    exact: bool,
}

#[derive(Deserialize)]
struct Event<'a> {
    #[serde(borrow)]
    delta: Option<Delta<'a>>,
    content_block: Option<Block>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Delta<'a> {
    #[serde(borrow)]
    text: Cow<'a, str>,
    #[serde(borrow)]
    partial_json: Cow<'a, str>,
}

#[derive(Deserialize)]
struct Block {
    id: Option<String>,
    name: Option<String>,
}

async fn call(arguments: &str) -> Result<String> {
    let LookUp { query, limit, exact } = serde_json::from_str(arguments)?;
    Ok(workload::look_up(&query, limit, exact).await)
}

async fn converse(client: reqwest::Client, url: String, opening: Arc<str>) -> Result<()> {
    let mut history = opening.to_string();
    loop {
        let request = client.post(&url).header("content-type", "application/json");
        let mut response =
            request.body([&history, "]}"].concat()).send().await?.error_for_status()?;
        let (mut unread, mut text, mut arguments, mut wanted) =
            (Vec::new(), String::new(), String::new(), None);
        while let Some(chunk) = response.chunk().await? {
            unread.extend_from_slice(&chunk);
            let complete = memmem::rfind(&unread, b"\n").map_or(0, |end| end + 1);
            for data in str::from_utf8(&unread[..complete])?
                .lines()
                .filter_map(|line| line.strip_prefix("data: "))
            {
                let event: Event<'_> = serde_json::from_str(data)?;
                let delta = event.delta.unwrap_or_default();
                text += &delta.text;
                arguments += &delta.partial_json;
                wanted = wanted.or(event.content_block.and_then(|block| block.id.zip(block.name)));
            }
            unread.drain(..complete);
        }
        let Some((id, name)) = wanted else { return Ok(()) };
        let (text, result) = (to_string(&text)?, to_string(&call(&arguments).await?)?);
        history += &format!(
            r#",{{"role":"assistant","content":[{{"type":"text","text":{text}}},{{"type":"tool_use","id":"{id}","name":"{name}","input":{arguments}}}]}},{{"role":"user","content":[{{"type":"tool_result","tool_use_id":"{id}","content":{result}}}]}}"#
        );
    }
}

async fn client(job: Job) -> Result<Report> {
    let names: Vec<_> = (0..100).map(|index| format!("t{index:02}")).collect();
    if job.task == Task::Dispatch {
        let known: std::collections::HashSet<_> = names.iter().map(String::as_str).collect();
        let by_name = async |name: &str, arguments: &str| {
            anyhow::ensure!(known.contains(name));
            call(arguments).await
        };
        return workload::dispatches(&job, &names, by_name).await;
    }

    let properties = json!({
        "query": {"type": "string", "description": "Name, email or id to look for."},
        "limit": {"type": "integer", "description": "How many to return."},
        "exact": {"type": "boolean", "description": "Whether the whole name must match."},
    });
    let schema = json!({"type": "object", "properties": properties, "required": ["query", "limit", "exact"]});
    let tool = |name| json!({"name": name, "description": "Look up records of one kind.", "input_schema": schema});
    let tools = Value::from_iter(names[..20].iter().map(tool));
    let opening: Arc<str> = format!(
        r#"{{"model":"{MODEL}","max_tokens":32000,"stream":true,"tools":{tools},"messages":[{{"role":"user","content":"{PROMPT}"}}"#
    )
    .into();
    let mut client = reqwest::Client::builder();
    if let Some(path) = &job.certificate {
        client = client.tls_certs_only([reqwest::Certificate::from_pem(&std::fs::read(path)?)?]);
    }
    let (client, url) = (client.build()?, format!("{}/v1/messages", job.url));
    workload::conversations(&job, || converse(client.clone(), url.clone(), opening.clone())).await
}

fn main() -> Result<()> {
    workload::main(client)
}
