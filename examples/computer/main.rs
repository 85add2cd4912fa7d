//! An agent that uses an X11 display. Needs xdotool, xmodmap and ImageMagick.
//!
//! It clicks and types without asking, so give it a display of its own, such as one of Xvfb's.
//! `tests/builtin/system.sh` sets one up with the windows that the default task expects.
//!
//! ```sh
//! cargo run --example computer -- --display :99
//! ```

#[path = "../common/model.rs"]
mod model;
#[path = "../common/steps.rs"]
mod steps;
#[cfg(test)]
mod tests;
mod x11;

use anyhow::anyhow;
use clap::Parser;
use tool_runtime::builtin::Computer;
use tool_runtime::json;
use tool_runtime::testing::{Request, Turn, say};

/// Does a task on an X11 display
#[derive(Parser)]
struct Arguments {
    /// What to do
    #[arg(default_value = "Enter the name Zoë O'Neil in the terminal, then click Send.")]
    task: String,
    /// The display to use, such as :99
    #[arg(long)]
    display: String,
    #[command(flatten)]
    model: model::ModelChoice,
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let Arguments { task, display, model } = Arguments::parse();
    let desktop = x11::X11::connect(display).await.map_err(|error| anyhow!("{error}"))?;
    let agent = model.agent(Computer::new(desktop).unattended().into(), stand_in).await?;
    steps::print(agent.run(task).stream()).await
}

/// Plays the model when there is no key. It cannot see, so it knows where the windows are.
fn stand_in(request: &Request) -> Turn {
    let actions = [
        ("screenshot", json!({})),
        ("left_click", json!({"coordinate": [200, 150]})),
        ("type", json!({"text": "Zoë O'Neil"})),
        ("key", json!({"text": "Return"})),
        ("screenshot", json!({})),
        ("left_click", json!({"coordinate": [648, 458]})),
    ];
    let step = request.calls().len();
    match (request.calls().last(), actions.get(step)) {
        (Some(last), _) if last.is_error => say(format!("I can't go on: {}", last.result)),
        (_, None) => say("I typed the name and clicked where Send should be."),
        (_, Some((name, input))) => Turn::new().stop("tool_use").block(json!({
            "type": "tool_use",
            "id": format!("toolu_{step}"),
            "toolset_name": "computer",
            "name": name,
            "input": input,
        })),
    }
}
