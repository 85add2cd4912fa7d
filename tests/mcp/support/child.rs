//! This test program as a stdio server, by way of the `mcp` command.

use std::io::Read;
use std::process::Command;
use std::{env, process};

use tool_runtime::cli::Cli;
use tool_runtime::{Native, Tool, json, tool, tools};

const ROLE: &str = "TOOL_RUNTIME_TEST_MCP_CHILD";
/// Names a tool to add that only a provider can run.
pub(crate) const HOSTED_TOOL: &str = "TOOL_RUNTIME_TEST_MCP_HOSTED";
/// The test harness prints before the server starts. This line ends that.
pub(crate) const READY: &str = "the server starts";

/// Runs the one test that begins with [`serve_if_child`].
pub(crate) fn command() -> Command {
    let mut command = Command::new(env::current_exe().unwrap());
    let test = "serving::stdio::what_a_tool_prints_stays_out_of_the_protocol";
    command.args(["--exact", test, "--no-capture"]).env(ROLE, "1");
    command
}

pub(crate) async fn serve_if_child() {
    if env::var_os(ROLE).is_some() {
        println!("\n{READY}");
        let mut tools = tools![chatter, variable, process_id, crash];
        let hosted = |name| Tool::hosted(name, "Searches.", Native::new("anthropic", json!({})));
        tools.extend(env::var(HOSTED_TOOL).map(hosted));
        let cli = Cli::new(tools);
        let code = cli.run_from(["app", "mcp", "--trust-client-approval"]).await;
        process::exit((code != process::ExitCode::SUCCESS).into());
    }
}

/// Uses the standard streams in every way, and counts the bytes that it could read.
#[tool]
fn chatter() -> usize {
    println!("a whole line");
    Command::new("echo").arg("from a child").status().unwrap();
    print!("half a line");
    std::io::Write::flush(&mut std::io::stdout()).unwrap();
    std::io::stdin().read_to_end(&mut Vec::new()).unwrap()
}

/// Reads an environment variable.
#[tool(read_only)]
async fn variable(
    /// Its name.
    name: &str,
) -> String {
    env::var(name).unwrap_or_else(|_| "unset".into())
}

/// Gives the id of the server's process.
#[tool(read_only)]
async fn process_id() -> u32 {
    process::id()
}

/// Ends the server in the middle of the call.
#[tool(confirm)]
async fn crash() {
    process::exit(3)
}
