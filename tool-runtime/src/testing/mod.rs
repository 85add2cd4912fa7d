//! Test an agent without a key or a network.
//!
//! A [`ScriptedModel`] is a server on loopback that answers with the [`Turn`]s you give it, so a
//! test runs your real tools, the real loop and the real HTTP client. It refuses the requests
//! that the hosted API refuses.
//!
//! ```
//! use serde_json::json;
//! use tool_runtime::testing::{ScriptedModel, Turn, call, say};
//!
//! # #[tokio::main(flavor = "current_thread")] async fn main() {
//! let model = ScriptedModel::start([
//!     Turn::status(529),
//!     call("get_weather", json!({ "city": "Paris" })),
//!     say("It is sunny in Paris."),
//! ])
//! .await;
//! // Point an agent at it, run it, then look at `model.requests()` and `model.calls()`.
//! # }
//! ```

mod anthropic;
mod script;
mod server;
mod wire;

pub use script::{At, Call, Fault, Gate, Request, Response, Script, Step, Turn, call, say, think};
pub use server::ScriptedModel;
