//! The CRM's tools on the command line.
//!
//! ```sh
//! cargo run --example crm-cli -- list
//! cargo run --example crm-cli -- call search_customers '{"query": "bio"}'
//! cargo run --example crm-cli -- docs --output crm.html
//! cargo run --example crm-cli -- mcp
//! ```

mod sales;

use std::process::ExitCode;

use tool_runtime::cli::Cli;

#[tokio::main]
async fn main() -> anyhow::Result<ExitCode> {
    let cli = Cli::new(sales::toolset()?)
        .title("CRM tools")
        .about("What the sales assistant can look up about customers and their deals.")
        .model("claude-sonnet-5-6")
        .agent(|agent| {
            agent.system("You assist a sales team. Answer from the CRM's records only.")
        });
    Ok(cli.run().await)
}
