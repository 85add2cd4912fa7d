//! Test an agent without a key or a network.
//!
//! A [`ScriptedModel`] is a server on loopback that answers with the [`Turn`]s you give it, so a
//! test runs your real tools, the real loop and the real HTTP client. It refuses the requests
//! that the hosted API refuses.
//!
//! ```
//! use tool_runtime::testing::{ScriptedModel, Turn, call, say};
//! use tool_runtime::{Agent, json, tool, tools};
//!
//! /// Get the current weather in a city.
//! #[tool(read_only)]
//! async fn get_weather(
//!     /// Its name in English.
//!     city: &str,
//! ) -> String {
//!     format!("Sunny in {city}")
//! }
//!
//! # #[tokio::main(flavor = "current_thread")] async fn main() -> Result<(), tool_runtime::Error> {
//! let model = ScriptedModel::start([
//!     Turn::status(529),
//!     call("get_weather", json!({ "city": "Paris" })),
//!     say("No umbrella needed."),
//! ])
//! .await;
//! let agent = Agent::new(model.anthropic("claude-sonnet-5-6"), tools![get_weather]);
//! agent.run("Will it rain in Paris?").await?;
//! assert_eq!(model.calls()[0].result, "Sunny in Paris");
//! # Ok(()) }
//! ```
//!
//! A [`Recorder`] saves real traffic for a scripted model to replay, and an [`Evaluation`] measures
//! how often a real model makes the right calls.

#![warn(missing_docs, missing_debug_implementations)]

mod anthropic;
mod evaluation;
mod openai;
mod recording;
mod script;
mod server;
mod wire;

pub use evaluation::{Case, CaseResult, Evaluation, Grade, Scorecard};
pub use recording::{Recorder, Recording};
pub use script::{
    AnsweredCall, At, Fault, Gate, Request, Response, Script, Step, Turn, call, say, think,
};
pub use server::ScriptedModel;
