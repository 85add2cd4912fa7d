//! The weather example on rig, whose build is measured beside ours.

use rig::prelude::*;
use rig::providers::anthropic::Anthropic;
use rig::tool::ToolExecutionError;

/// Get the current weather in a city.
#[rig::rig_tool]
async fn get_weather(
    /// Its name in English.
    city: String,
) -> Result<String, ToolExecutionError> {
    Ok(format!("It is 21°C and sunny in {city}."))
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let model = Anthropic::from_env()?.completion("claude-sonnet-5-6");
    let agent = AgentBuilder::new(model).tool(GetWeather).default_max_turns(20).build();
    println!("{}", agent.prompt("Do I need an umbrella in Lisbon?").await?);
    Ok(())
}
