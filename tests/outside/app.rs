//! An app that depends on tool-runtime and tokio alone.

use tool_runtime::testing::{ScriptedModel, call, say};
use tool_runtime::{Agent, Anthropic, Error, input, json, tool, tools};

/// A temperature scale.
#[input]
#[serde(rename_all = "snake_case")]
enum Scale {
    Celsius,
    Fahrenheit,
}

/// Get the current temperature in a city.
#[tool(read_only)]
async fn temperature(
    /// Its name in English.
    city: &str,
    /// The scale to answer in.
    scale: Scale,
) -> String {
    match scale {
        Scale::Celsius => format!("21°C in {city}"),
        Scale::Fahrenheit => format!("70°F in {city}"),
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Error> {
    let model = ScriptedModel::from_fn(|request| match request.results() {
        [] => call("temperature", json!({"city": "Lisbon", "scale": "celsius"})),
        [answered, ..] => say(format!("It is {}.", answered.result)),
    })
    .await;
    let provider = Anthropic::new("claude-sonnet-5-6", "no-key").base_url(model.url());
    let reply = Agent::new(provider, tools![temperature]).run("How warm is Lisbon?").await?;
    assert_eq!(reply.text(), "It is 21°C in Lisbon.");
    println!("{reply}");
    Ok(())
}
