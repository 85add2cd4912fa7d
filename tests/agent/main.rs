//! The agent loop on Anthropic's Messages API, against a server that refuses what the API refuses.

mod calls;
mod credentials;
#[path = "../runs/offline.rs"]
mod offline;
mod providers;
mod requests;
mod retries;
#[path = "../runs/scripted.rs"]
mod scripted;
mod stops;
mod streams;
mod strict;

use std::sync::{Arc, Mutex};

use tool_runtime::testing::{Script, ScriptedModel, Turn, call};
use tool_runtime::{Agent, Anthropic, Conversation, Event, Run, Toolset, Value, json, tool, tools};

/// What the tools have done.
#[derive(Clone, Default)]
struct Journal(Arc<Mutex<Vec<String>>>);

impl Journal {
    fn add(&self, entry: impl Into<String>) {
        self.0.lock().unwrap().push(entry.into());
    }

    fn entries(&self) -> Vec<String> {
        self.0.lock().unwrap().clone()
    }
}

/// Write a note.
///
/// Notes are permanent.
#[tool(example(text = "milk"))]
async fn note(
    #[context] journal: &Journal,
    /// What to write.
    text: &str,
) -> String {
    journal.add(text);
    format!("noted {text}")
}

fn noting(text: &str) -> Turn {
    call("note", json!({"text": text}))
}

struct Bench {
    model: ScriptedModel,
    agent: Agent,
    journal: Journal,
}

impl Bench {
    async fn new(turns: impl IntoIterator<Item = Turn>) -> Self {
        Self::with("claude-sonnet-5-6", tools![note], turns).await
    }

    async fn with(model_id: &str, tools: Toolset, turns: impl IntoIterator<Item = Turn>) -> Self {
        let model = ScriptedModel::start(Script::new(turns)).await;
        let (provider, journal) =
            (Anthropic::new(model_id, "test-key").base_url(model.url()), Journal::default());
        Self { agent: Agent::new(provider, tools).context(journal.clone()), model, journal }
    }

    fn body(&self, request: usize) -> Value {
        self.model.requests()[request].body().clone()
    }

    fn results(&self) -> Vec<String> {
        self.model.calls().into_iter().map(|call| call.result).collect()
    }
}

/// An agent whose requests are answered in memory, for tests that pause time.
fn in_memory(tools: Toolset, script: &Script) -> Agent {
    Agent::new(
        Anthropic::new("claude-sonnet-5-6", "test-key").transport(scripted::scripted(script)),
        tools,
    )
}

fn reloaded(conversation: &Conversation) -> Conversation {
    serde_json::from_value(serde_json::to_value(conversation).unwrap()).unwrap()
}

async fn events(run: Run) -> Vec<Event> {
    use futures_util::TryStreamExt;
    run.stream().try_collect().await.unwrap()
}
