//! The shop's assistant on Temporal. Stop either program at any point, and the run goes on later.
//!
//! ```sh
//! temporal server start-dev --ip 127.0.0.1
//! cargo run --features temporal --example support-temporal -- worker
//! cargo run --features temporal --example support-temporal -- ask 'Refund $5 of my tent'
//! ```

#[path = "../common/model.rs"]
mod model;
mod shop;
mod stand_in;

use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use anyhow::Result;
use clap::{Parser, Subcommand};
use tool_runtime::Decision;
use tool_runtime::temporal::{Directory, Execution, Temporal};

/// A support assistant whose runs outlive its processes
#[derive(Parser)]
struct Arguments {
    /// The folder for the shop's database and the runs' store
    #[arg(long, default_value = "target/support-temporal")]
    data: PathBuf,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Work on runs until Ctrl-C. Start as many as you like
    Worker(model::ModelChoice),
    /// Start a run, and follow it
    Ask {
        prompt: String,
        /// Who is signed in
        #[arg(long, default_value = "Dana")]
        customer: String,
    },
    /// Follow a run that was started before
    Follow { id: String },
}

#[tokio::main]
async fn main() -> Result<()> {
    let Arguments { data, command } = Arguments::parse();
    let temporal = Temporal::connect("support", Directory::new(&data)).await?;
    match command {
        Command::Worker(model) => work(&temporal, &model, &data).await,
        Command::Ask { prompt, customer } => {
            let id = format!("support-{}", UNIX_EPOCH.elapsed()?.as_micros());
            println!("Starting {id}. Come back to it with `follow {id}`.");
            follow(&temporal.start(id, prompt).input(customer).await?).await
        }
        Command::Follow { id } => follow(&temporal.execution(id)).await,
    }
}

async fn work(temporal: &Temporal, model: &model::ModelChoice, data: &Path) -> Result<()> {
    std::fs::create_dir_all(data)?;
    let tools = shop::toolset(shop::Db::open(&data.join("shop.db"))?);
    let agent = model.agent(tools, stand_in::next_turn).await?.system(shop::SYSTEM_PROMPT);

    let worker = temporal.worker(agent).per_run(|agent, name| agent.context(shop::Customer(name)));
    Ok(worker.run_until(tokio::signal::ctrl_c()).await?)
}

async fn follow(run: &Execution) -> Result<()> {
    while let Some(call) = run.next_pending().await? {
        println!("Allow {call}? [y/N]");
        // At the end of input nobody has decided, so the call keeps waiting.
        let Some(line) = std::io::stdin().lines().next().transpose()? else { return Ok(()) };
        let decision = match line.trim() {
            "y" | "yes" => Decision::Approve,
            _ => Decision::Deny("The customer said no.".into()),
        };
        run.decide(&call, decision).await?;
    }
    println!("{}", run.reply().await?);
    Ok(())
}
