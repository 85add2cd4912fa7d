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
    Ok(cli()?.run().await)
}

fn cli() -> anyhow::Result<Cli> {
    Ok(Cli::new(sales::toolset()?)
        .title("CRM tools")
        .about("What the sales assistant can look up about customers and their deals.")
        .model("claude-sonnet-5-6")
        .agent(|agent| {
            agent.system("You assist a sales team. Answer from the CRM's records only.")
        }))
}

#[test]
fn the_tools_are_well_defined() {
    sales::toolset().unwrap().check().assert_clean();
}

#[tokio::test]
async fn the_committed_catalogue_is_current() {
    for name in ["tools.md", "tools.html", "tools.json"] {
        let path = format!("{}/../docs/crm/{name}", env!("CARGO_MANIFEST_DIR"));
        let code = cli().unwrap().run_from(["crm-cli", "docs", "--check", "--output", &path]).await;
        assert_eq!(
            code,
            ExitCode::SUCCESS,
            "cargo run --example crm-cli -- docs -o docs/crm/{name}"
        );
    }
}
