//! `call`: one tool, without a model.

use std::io::{self, IsTerminal, Write};
use std::path::Path;

use tool_runtime_core::{Content, Output, ToolErrorKind, Toolset};

use super::console::{self, DIM, Keyboard, PLAIN};
use super::{Failure, inspect};

pub(super) async fn run(
    tools: &Toolset,
    name: &str,
    given: &str,
    yes: bool,
) -> Result<(), Failure> {
    let tool = inspect::find(tools, name)?;
    let arguments = match given.strip_prefix('@').or((given == "-").then_some(given)) {
        Some(path) => console::read(Path::new(path))?,
        None => given.to_owned(),
    };
    let call = || {
        let call = tools.call(name, &arguments).max_result_bytes(usize::MAX);
        call.on_progress(|progress| console::remark(DIM, &format!("{}\n", progress.message)))
    };
    // An unapproved call checks the arguments, so nobody is asked about one that cannot run.
    let mut outcome = if yes { call().approved().await } else { call().await };
    let is_refused = matches!(&outcome, Err(error) if error.kind() == ToolErrorKind::Refused);
    if is_refused && tool.effects().confirm && !yes {
        if !Keyboard::is_attended() || !Keyboard::new().approves(name, &arguments).await? {
            let message = format!("`{name}` was not run: it needs approval, which --yes gives");
            return Err(Failure::Negative(message));
        }
        outcome = tokio::select! {
            outcome = call().approved() => outcome,
            // Asking has taken Ctrl-C over from the system.
            Ok(()) = tokio::signal::ctrl_c() => return Err(Failure::Interrupted),
        };
    }
    show(&outcome.map_err(|error| Failure::Negative(error.to_string()))?)
}

fn show(output: &Output) -> Result<(), Failure> {
    for piece in output.content() {
        let text = match piece {
            Content::Text { text } => text.clone(),
            other => serde_json::to_string(other).map_err(io::Error::from)?,
        };
        let end = if text.ends_with('\n') { "" } else { "\n" };
        // A file or another program gets the result byte for byte.
        match io::stdout().is_terminal() {
            true => console::print(PLAIN, &(text + end))?,
            false => write!(io::stdout(), "{text}{end}")?,
        }
    }
    Ok(())
}
