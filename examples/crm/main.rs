//! A sales assistant over a SQLite database.
//!
//! ```sh
//! cargo run --example crm
//! cargo run --example crm -- "What is open at Pars Software?"
//! ```

#[path = "../common/model.rs"]
mod model;
mod sales;
mod stand_in;
#[path = "../common/steps.rs"]
mod steps;
#[cfg(test)]
mod tests;

use clap::Parser;

/// Answers a question about customers and their deals
#[derive(Parser)]
struct Arguments {
    /// What to ask
    #[arg(default_value = "What is open at BioTech IL?")]
    question: String,
    #[command(flatten)]
    model: model::ModelChoice,
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let Arguments { question, model } = Arguments::parse();
    let agent = model.agent(sales::toolset()?, stand_in::next_turn).await?;
    let agent =
        agent.system("You assist a sales team. Answer briefly, from the CRM's records only.");

    steps::show(&format!("{question}\n\n"))?;
    steps::print(agent.run(question).stream()).await
}
