//! A coding agent that fixes a failing test in a scratch project, with the editor and the shell.
//!
//! ```sh
//! cargo run --example coding
//! cargo run --example coding -- --sandbox
//! ```

#[path = "../common/model.rs"]
mod model;
mod project;
mod stand_in;
#[path = "../common/steps.rs"]
mod steps;

use std::path::Path;
use std::process::Command;
use std::{env, io};

use anyhow::{Context, Result};
use clap::Parser;
use tool_runtime::builtin::{Bash, TextEditor};
use tool_runtime::{Decision, ToolCall, tools};

const TASK: &str = "A test fails in the Rust project in the current folder, `.`. Fix the code, \
                    not the test, and show that `cargo test` passes.";

/// The system's programs to read, and no network, other processes or home folder.
const SANDBOX: &str = "bwrap --unshare-all --cap-drop ALL --die-with-parent --ro-bind /usr /usr \
    --symlink usr/bin /bin --symlink usr/lib /lib --symlink usr/lib64 /lib64 \
    --ro-bind-try /etc/alternatives /etc/alternatives --proc /proc --dev /dev --tmpfs /tmp";

/// Fixes a failing test in a scratch project
#[derive(Parser)]
struct Arguments {
    /// Confine the shell with bubblewrap, and do not ask before each command
    #[arg(long)]
    sandbox: bool,
    /// Do not ask before each command, even without a sandbox
    #[arg(long)]
    unattended: bool,
    #[command(flatten)]
    model: model::ModelChoice,
}

#[tokio::main]
async fn main() -> Result<()> {
    let Arguments { sandbox, unattended, model } = Arguments::parse();
    let project = project::create()?;
    let editor = TextEditor::new(&project)?;
    let mut bash = shell(project.path(), sandbox)?;
    if sandbox || unattended || model.is_scripted() {
        bash = bash.unattended();
    }

    let agent = model.agent(tools![].with(editor.clone()).with(bash), stand_in::next_turn).await?;
    steps::show(&format!("{TASK}\n\n"))?;
    steps::print(agent.approver(ask).run(TASK).stream()).await?;
    for change in editor.changes() {
        steps::show(&format!("Changed: {}\n", change.path().display()))?;
    }
    Ok(())
}

/// A shell that has this machine's Rust toolchain, which a sandbox would otherwise hide.
fn shell(project: &Path, sandbox: bool) -> Result<Bash> {
    let rustc = Command::new("rustc").args(["--print", "sysroot"]).output().context("rustc")?;
    let rust = str::from_utf8(&rustc.stdout)?.trim();
    let bash = Bash::new(project)?.env("PATH", format!("{rust}/bin:{}", env::var("PATH")?));
    if !sandbox {
        return Ok(bash);
    }
    let project = project.to_str().context("the temporary folder's path is not UTF-8")?;
    let folders = ["--ro-bind", rust, rust, "--bind", project, project];
    Ok(bash.wrapper(SANDBOX.split_whitespace().chain(folders)).env("TMPDIR", "/tmp"))
}

async fn ask(call: ToolCall) -> Decision {
    let question = move || {
        steps::show(&format!("Allow {call}? [y/N] "))?;
        io::stdin().lines().next().transpose()
    };
    match tokio::task::spawn_blocking(question).await {
        Ok(Ok(Some(answer))) if answer.trim().eq_ignore_ascii_case("y") => Decision::Approve,
        Ok(Ok(Some(_))) => Decision::Deny("The user said no.".into()),
        _ => Decision::Deny("Nobody can be asked. The user could pass `--sandbox`.".into()),
    }
}
