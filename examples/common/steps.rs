//! Prints a run as it happens.

use std::io::{self, Write};

use anyhow::Result;
use tool_runtime::Event;
use tool_runtime::run::Events;

pub(crate) async fn print(mut events: Events) -> Result<()> {
    let mut in_text = false;
    while let Some(event) = events.next().await {
        let line = match event? {
            Event::Text(text) => {
                show(&text)?;
                in_text = true;
                continue;
            }
            Event::CallRequested(call) => format!("-> {call}"),
            Event::CallResult { result: Ok(output), .. } => format!("<- {}\n", output.text()),
            Event::CallResult { result: Err(error), .. } => format!("<- error: {error}\n"),
            Event::Retry { delay, reason, .. } => format!("({reason}; again in {delay:.1?})"),
            _ => continue,
        };
        if std::mem::take(&mut in_text) {
            show("\n")?;
        }
        show(&format!("{line}\n"))?;
    }
    Ok(show("\n")?)
}

pub(crate) fn show(text: &str) -> io::Result<()> {
    let mut out = io::stdout();
    out.write_all(plain(text).as_bytes())?;
    out.flush()
}

/// Leaves out control characters, with which a model or a record could drive the terminal.
pub(crate) fn plain(text: &str) -> String {
    text.replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), "")
}
