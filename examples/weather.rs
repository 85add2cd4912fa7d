//! The smallest agent. It needs `ANTHROPIC_API_KEY`.

use tool_runtime::{Agent, Anthropic, Error, tool, tools};

/// Get the current weather in a city.
#[tool(read_only)]
async fn get_weather(
    /// Its name in English.
    city: &str,
) -> String {
    format!("It is 21°C and sunny in {city}.")
}

#[tokio::main]
async fn main() -> Result<(), Error> {
    let agent = Agent::new(Anthropic::from_env("claude-sonnet-5-6")?, tools![get_weather]);
    println!("{}", agent.run("Do I need an umbrella in Lisbon?").await?);
    Ok(())
}
