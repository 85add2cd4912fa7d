//! An app with one tool, which needs no feature.

use tool_runtime::{ToolError, json, tool, tools};

/// Get the current temperature in a city.
#[tool(read_only)]
async fn temperature(
    /// Its name in English.
    city: &str,
) -> String {
    format!("It is 21°C in {city}.")
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), ToolError> {
    println!("{}", tools![temperature].call("temperature", json!({"city": "Lisbon"})).await?);
    Ok(())
}
