//! Tests against real models. `run.sh` runs the local ones; `hosted` needs a key.

mod bfcl;
mod hosted;

use std::env;
use std::sync::Mutex;

use tool_runtime::{Agent, Anthropic, Event, OpenAi, tool, tools};

/// The cities that the tool was asked about.
#[derive(Default)]
struct Asked(Mutex<Vec<String>>);

/// Get the current weather in a city.
#[tool(read_only)]
async fn get_weather(
    #[context] asked: &Asked,
    /// The city's name.
    city: &str,
) -> &'static str {
    asked.0.lock().unwrap().push(city.into());
    "17 degrees and foggy"
}

/// Checks that the model called the function, and that the result reached its answer.
async fn weather_round_trip(agent: Agent) {
    let (question, asked) =
        ("What is the weather in Paris?", std::sync::Arc::new(Asked::default()));
    println!("\nquestion: {question}");
    let mut events = agent.run(question).context(asked.clone()).max_turns(3).stream();
    let mut answer = String::new();
    while let Some(event) = events.next().await {
        match event.unwrap() {
            Event::CallRequested(call) => println!(
                "call:     {} {}",
                call.name.escape_debug(),
                call.arguments.replace(char::is_control, " ")
            ),
            Event::CallResult { result, .. } => println!("result:   {:?}", result.unwrap().text()),
            Event::Done(reply) => {
                let usage = reply.usage();
                println!("answer:   {:?}", reply.text());
                println!(
                    "tokens:   {} in, {} out",
                    usage.total_input_tokens(),
                    usage.output_tokens
                );
                answer = reply.text().into();
            }
            _ => {}
        }
    }
    assert!(asked.0.lock().unwrap().iter().any(|city| city.contains("Paris")));
    assert!(answer.contains("17"));
}

fn local_url() -> String {
    env::var("LOCAL_MODEL_URL").expect("run this through tests/local-model/run.sh")
}

fn local_model() -> Anthropic {
    Anthropic::new("local", "no key is needed").base_url(local_url())
}

fn local_chat_model() -> OpenAi {
    OpenAi::compatible(local_url() + "/v1", "local").unwrap()
}

#[tokio::test]
#[ignore = "needs a model: run tests/local-model/run.sh"]
async fn local_round_trip() {
    weather_round_trip(Agent::new(local_model(), tools![get_weather]).max_tokens(100)).await;
}

#[tokio::test]
#[ignore = "needs a model: run tests/local-model/run.sh"]
async fn local_round_trip_over_chat_completions() {
    weather_round_trip(Agent::new(local_chat_model(), tools![get_weather]).max_tokens(100)).await;
}

#[tokio::test]
#[ignore = "needs a model: run tests/local-model/run.sh"]
async fn local_round_trip_over_responses() {
    let provider = local_chat_model().responses();
    weather_round_trip(Agent::new(provider, tools![get_weather]).max_tokens(100)).await;
}
