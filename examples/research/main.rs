//! A research agent that searches the web and a folder of notes, and prints its sources.
//!
//! ```sh
//! cargo run --example research
//! cargo run --example research -- --notes ~/notes --markdown "What do we know about HTTP/3?"
//! ```

#[path = "../common/model.rs"]
mod model;
mod notes;
mod stand_in;

use std::path::PathBuf;

use clap::Parser;
use tool_runtime::hosted::{HostedOutput, WebFetch, WebSearch};
use tool_runtime::{Event, tools};

/// Answers a question from the web and from your notes, with sources
#[derive(Parser)]
struct Arguments {
    /// What to ask
    #[arg(default_value = "When does a thread expire, and what happens then?")]
    question: String,
    /// A folder of Markdown files. The default is this project's manual
    #[arg(long, default_value = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs"))]
    notes: PathBuf,
    /// Print Markdown with footnotes
    #[arg(long)]
    markdown: bool,
    #[command(flatten)]
    model: model::ModelChoice,
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let Arguments { question, notes, markdown, model } = Arguments::parse();
    let tools = tools![notes::search_notes]
        .context(notes::Notes::read(&notes)?)
        .with(WebSearch::new().max_uses(5))
        .with(WebFetch::new().max_uses(3).citable());
    let agent = model.agent(tools, stand_in::next_turn).await?;
    let agent =
        agent.system("Look in the notes and on the web. Answer briefly, from what you find.");

    let mut events = agent.run(question).stream();
    while let Some(event) = events.next().await {
        match event? {
            Event::CallRequested(call) => eprintln!("-> {}", call.name.escape_debug()),
            Event::HostedCall { name, .. } => eprintln!("-> {}", name.escape_debug()),
            Event::HostedResult { result: Ok(HostedOutput::Search(hits)), .. } => {
                eprintln!("<- {} pages", hits.len());
            }
            Event::HostedResult { result: Err(error), .. } => eprintln!("<- {error}"),
            Event::Done(reply) if markdown => println!("\n{}", reply.markdown()),
            Event::Done(reply) => println!("\n{reply}"),
            _ => {}
        }
    }
    Ok(())
}
