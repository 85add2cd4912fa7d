//! tool-runtime on its default settings: validation, timeouts, retries and caching are on.

mod search;
mod tools;

use anyhow::{Result, ensure};
use serde_json::Value;
use tool_runtime::catalogue::Catalogue;
use tool_runtime::hosted::ToolSearch;
use tool_runtime::provider::reqwest::Certificate;
use tool_runtime::{
    Agent, Anthropic, Conversation, Event, OpenAi, PartialArguments, input, mcp, tools,
};
use workload::{Job, MODEL, OPENAI_MODEL, PROMPT, Protocol, Report, Task};

#[input]
#[expect(dead_code, reason = "parsing it is the work")]
struct Item {
    id: u32,
    name: String,
}

fn agent(job: &Job) -> Result<Agent> {
    let tools = match job.task {
        Task::Definition => tools![search::search],
        Task::Image => tools::with_images(job.size),
        Task::Deferred => tools::numbered(job.size).deferred().with(ToolSearch::bm25()),
        Task::Loop | Task::StartUp if job.size > 0 => tools::numbered(job.size),
        _ => tools::twenty(),
    };
    let mut agent = match job.protocol {
        Protocol::Anthropic => Agent::new(Anthropic::from_env(MODEL)?, tools),
        Protocol::Chat => {
            Agent::new(OpenAi::compatible(format!("{}/v1", job.url), OPENAI_MODEL)?, tools)
        }
        Protocol::Responses => Agent::new(OpenAi::from_env(OPENAI_MODEL)?, tools),
    };
    if let Some(path) = &job.certificate {
        let certificate = Certificate::from_pem(&std::fs::read(path)?)?;
        agent = agent.configure_http(move |client| client.tls_certs_only([certificate.clone()]));
    }
    Ok(if job.task == Task::Early { agent.start_calls_early() } else { agent }.max_turns(1000))
}

async fn converse(agent: Agent, task: Task, size: usize) -> Result<()> {
    let run = agent.run(PROMPT);
    match task {
        Task::Answer => ensure!(run.answer::<Vec<Item>>().await?.value.len() == size),
        Task::Events => {
            let (mut events, mut arguments, mut views) = (run.stream(), PartialArguments::new(), 0);
            while let Some(event) = events.next().await {
                if let Event::CallArguments { fragment, .. } = event? {
                    views += arguments.push(&fragment).iter().count();
                }
            }
            ensure!(views > 100);
        }
        _ => ensure!(!run.await?.text().is_empty()),
    }
    Ok(())
}

/// Repeats the first turn of a real conversation, since holding a long one would take the mock minutes.
fn lengthened(conversation: &Conversation, turns: usize) -> Result<Conversation> {
    let mut saved = serde_json::to_value(conversation)?;
    let messages = saved["messages"].as_array().cloned().unwrap_or_default();
    let turn = Value::from(&messages[1..3]).to_string();
    let mut longer = vec![messages[0].clone()];
    for index in 0..turns {
        longer.extend(serde_json::from_str::<Vec<Value>>(
            &turn.replace("toolu_", &format!("toolu_{index}")),
        )?);
    }
    saved["messages"] = longer.into();
    Ok(serde_json::from_value(saved)?)
}

async fn client(job: Job) -> Result<Report> {
    match job.task {
        Task::Dispatch => {
            let tools = tools::hundred();
            let names: Vec<_> = tools.iter().map(|tool| tool.name().to_owned()).collect();
            let call = async |name: &str, arguments: &str| match tools.call(name, arguments).await {
                Ok(output) => Ok(output.text().into_owned()),
                Err(error) => anyhow::bail!("{error}"),
            };
            workload::dispatches(&job, &names, call).await
        }
        Task::Mcp => {
            let server = mcp::Server::new(tools::hundred());
            workload::measure(async { Ok(server.stdio().await?) }).await
        }
        Task::Catalogue => {
            workload::measure(async {
                let catalogue = Catalogue::new(&tools::numbered(job.size));
                ensure!(catalogue.markdown().len().min(catalogue.html().len()) > job.size * 100);
                Ok(())
            })
            .await
        }
        Task::Store => {
            let conversation =
                lengthened(agent(&job)?.run(PROMPT).await?.conversation(), job.size)?;
            workload::measure(async {
                let loaded: Conversation =
                    serde_json::from_str(&serde_json::to_string(&conversation)?)?;
                ensure!(loaded.messages().len() == 2 * job.size + 1);
                Ok(())
            })
            .await
        }
        Task::StartUp => {
            agent(&job)?.run(PROMPT).await?;
            workload::so_far()
        }
        _ => {
            let agent = agent(&job)?;
            workload::conversations(&job, || converse(agent.clone(), job.task, job.size)).await
        }
    }
}

fn main() -> Result<()> {
    workload::main(client)
}
