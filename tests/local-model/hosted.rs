//! Tests against Anthropic's API. They cost a few cents.
//!
//! ```sh
//! ANTHROPIC_API_KEY=... cargo test --workspace --test local-model hosted -- --ignored
//! ```
//!
//! `ANTHROPIC_MODEL` picks another model than `claude-sonnet-5-6`.

use std::env;

use tool_runtime::{Agent, Anthropic, ApiErrorKind, Conversation, Effort, input, tool, tools};

use crate::{Asked, get_weather, weather_round_trip};

fn claude() -> Anthropic {
    let model = env::var("ANTHROPIC_MODEL").unwrap_or_else(|_| "claude-sonnet-5-6".into());
    Anthropic::from_env(model).unwrap()
}

/// How a parcel travels.
#[input]
enum Delivery {
    /// The customer collects it.
    Pickup,
    /// A courier brings it.
    Courier {
        /// The city to deliver to.
        city: String,
    },
}

/// Ship parcels.
#[tool(example(parcels = 2, delivery = "Pickup"))]
async fn ship(
    /// How many.
    #[arg(min = 1, max = 9)]
    parcels: u8,
    /// How they travel.
    delivery: Delivery,
    /// A note for the courier.
    note: Option<String>,
) -> String {
    match delivery {
        Delivery::Pickup => format!("{parcels} ready for pickup"),
        Delivery::Courier { city } => format!("{parcels} to {city}, ticket T-4471, note {note:?}"),
    }
}

#[tokio::test]
#[ignore = "needs ANTHROPIC_API_KEY"]
async fn a_call_and_its_answer() {
    weather_round_trip(Agent::new(claude(), tools![get_weather])).await;
}

#[tokio::test]
#[ignore = "needs ANTHROPIC_API_KEY"]
async fn a_strict_schema_with_bounds_a_union_and_an_example_is_accepted() {
    let agent = Agent::new(claude(), tools![ship]).max_retries(0);
    let reply =
        agent.run("Ship 3 parcels to Oslo by courier, and quote the ticket.").await.unwrap();
    assert!(reply.text().contains("T-4471"), "{:?}", reply.text());
}

#[tokio::test]
#[ignore = "needs ANTHROPIC_API_KEY"]
async fn a_saved_conversation_with_thinking_resumes_with_other_tools() {
    let before = Agent::new(claude(), tools![get_weather]).context(Asked::default());
    let question =
        "Check Paris and Oslo, then work out the sum of the cubes of their temperatures.";
    let reply = before.run(question).effort(Effort::High).await.unwrap();
    let saved = serde_json::to_string(reply.conversation()).unwrap();

    let after = Agent::new(claude(), tools![ship]).system("You dispatch parcels.");
    let run = after.resume(serde_json::from_str::<Conversation>(&saved).unwrap());
    let reply =
        run.prompt("Ship 1 parcel to Oslo by courier, and quote the ticket.").await.unwrap();
    assert!(reply.text().contains("T-4471"), "{:?}", reply.text());
}

#[tokio::test]
#[ignore = "needs ANTHROPIC_API_KEY"]
async fn an_unknown_model_is_a_typed_error_with_a_request_id() {
    let agent = Agent::new(Anthropic::from_env("claude-no-such-model").unwrap(), tools![]);
    let error = agent.run("Hello").await.unwrap_err();
    let api = error.api().unwrap();
    assert_eq!((api.kind, api.request_id.is_some()), (ApiErrorKind::NotFound, true), "{error}");
}
