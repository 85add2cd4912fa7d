//! misanthropic: `#[tool]` methods and its streaming client, in the loop of its README.

use anyhow::{Context, Result};
use futures_util::TryStreamExt;
use misanthropic::prompt::message::{Block, Content, Role, UserMessage};
use misanthropic::stream::FilterExt;
use misanthropic::tool::{Tool, Use, tool};
use misanthropic::{Client, Id, Prompt};
use workload::{Job, PROMPT, Report, Task};

workload::argument_types!(#[derive(serde::Deserialize, schemars::JsonSchema)]);
workload::search_struct!();

// Each method needs an argument type of its own.
macro_rules! define {
    ($($name:ident)*) => {
        $(mod $name {
            workload::look_up_struct!();
        })*

        pub struct Records;

        #[tool]
        impl Records {$(
            /// Look up records of one kind.
            #[method]
            async fn $name(&mut self, arguments: $name::LookUp) -> Result<Content, Content> {
                Ok(workload::look_up(&arguments.query, arguments.limit, arguments.exact).await.into())
            }
        )*}
    };
}

mod twenty {
    use super::{Content, tool};
    workload::twenty!(define);
}

mod hundred {
    use super::{Content, tool};
    workload::hundred!(define);
}

struct Crm;

#[tool]
impl Crm {
    /// Search customers.
    #[method]
    async fn search(&mut self, arguments: Search) -> Result<Content, Content> {
        Ok(arguments.query.into())
    }
}

async fn converse(client: Client, prompt: Prompt) -> Result<()> {
    let mut chat = prompt.add_message((Role::User, PROMPT))?;
    loop {
        let mut last = None;
        let events = client.stream(&chat).await?.with_message();
        events
            .try_for_each(|event| {
                if let misanthropic::stream::Event::Message { message } = event {
                    last = Some(message);
                }
                std::future::ready(Ok(()))
            })
            .await?;
        let message = last.context("no message")?;
        let calls: Vec<_> = message.tool_uses().cloned().collect();
        if calls.is_empty() {
            return Ok(());
        }
        chat.push_message(message)?;
        let mut results = Vec::new();
        for call in calls {
            results.push(twenty::Records.call(call).await);
        }
        chat.push_message(results.into_iter().collect::<UserMessage>())?;
    }
}

async fn client(job: Job) -> Result<Report> {
    if job.task == Task::Dispatch {
        let names: Vec<_> =
            hundred::Records.definitions().iter().map(|method| method.name().to_owned()).collect();
        let call = async |name: &str, arguments: &str| {
            let call =
                Use::new(name.to_owned(), serde_json::from_str::<serde_json::Value>(arguments)?);
            match hundred::Records.call(call).await.content.0.pop() {
                Some(Block::Text { text, .. }) => Ok(text.to_string()),
                _ => anyhow::bail!("no text"),
            }
        };
        return workload::dispatches(&job, &names, call).await;
    }
    let tools = if job.task == Task::Definition {
        Crm.definitions()
    } else {
        twenty::Records.definitions()
    };
    let prompt = Prompt::default().model(Id::Sonnet46).tools(tools);
    let client = Client::new(std::env::var("ANTHROPIC_API_KEY")?)?.base_url(&job.url)?;
    workload::conversations(&job, || converse(client.clone(), prompt.clone())).await
}

fn main() -> Result<()> {
    workload::main(client)
}
