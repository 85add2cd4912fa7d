//! What a production service relies on: approval, saving, cancellation, budgets, hooks and traces.

mod answers;
mod app_data;
mod approval;
mod budgets;
mod cancellation;
mod claims;
mod crashes;
mod hooks;
mod limits;
mod offline;
mod progress;
mod results;
mod saved;
mod scripted;
mod subagents;
mod traces;

use std::future::ready;
use std::sync::{Arc, Mutex};

use tool_runtime::testing::{Gate, Script, Turn, call};
use tool_runtime::{
    Agent, Anthropic, Call, Conversation, Decision, Error, Outcome, Part, Run, Toolset, json, tool,
    tools,
};

/// A list that tools, hooks and tests share.
#[derive(Clone)]
struct Log<T = String>(Arc<Mutex<Vec<T>>>);

impl<T: Clone> Log<T> {
    fn new() -> Self {
        Self(Arc::default())
    }

    fn add(&self, entry: T) {
        self.0.lock().unwrap().push(entry);
    }

    fn all(&self) -> Vec<T> {
        self.0.lock().unwrap().clone()
    }
}

/// Read the balance.
#[tool(read_only)]
async fn balance() -> &'static str {
    "42"
}

/// Take money.
#[tool]
async fn charge(
    #[context] effects: &Log,
    /// How much.
    amount: u32,
) -> String {
    effects.add(format!("charge {amount}"));
    format!("charged {amount}")
}

/// Give money back.
#[tool(confirm)]
async fn refund(
    #[context] effects: &Log,
    /// How much.
    #[arg(max = 1000)]
    amount: u32,
) -> String {
    effects.add(format!("refund {amount}"));
    format!("refunded {amount}")
}

/// Ship the order, which takes until the gate opens.
#[tool]
async fn ship(#[context] effects: &Log, #[context] gate: &Gate, #[context] call: &Call) -> String {
    effects.add("ship".into());
    gate.pass().await;
    call.idempotency_key().into()
}

fn shop() -> Toolset {
    tools![balance, charge, refund, ship]
}

fn charging(amount: u32) -> Turn {
    call("charge", json!({"amount": amount}))
}

fn refunding(amount: u32) -> Turn {
    call("refund", json!({"amount": amount}))
}

/// A scripted model that refuses what the API refuses, and binds its thinking to the history.
struct Bench {
    script: Script,
    agent: Agent,
    effects: Log,
    gate: Gate,
}

impl Bench {
    fn new(turns: impl IntoIterator<Item = Turn>) -> Self {
        let (script, effects, gate) = (Script::new(turns), Log::new(), Gate::new());
        let agent = Self::connect(&script, shop()).context(effects.clone()).context(gate.clone());
        Self { script, agent, effects, gate }
    }

    /// An agent that shares nothing but the model and the world with the first.
    fn deploy(&self, tools: impl Into<Toolset>) -> Agent {
        let agent = Self::connect(&self.script, tools.into());
        agent.context(self.effects.clone()).context(self.gate.clone())
    }

    fn connect(script: &Script, tools: Toolset) -> Agent {
        let provider = Anthropic::new("claude-sonnet-5-6", "secret-test-key");
        Agent::new(provider.transport(scripted::scripted(script)), tools)
    }

    /// What the model was told about each call, in the latest request.
    fn told(&self) -> Vec<String> {
        self.script.calls().into_iter().map(|call| call.result).collect()
    }
}

fn reloaded(conversation: &Conversation) -> Conversation {
    serde_json::from_str(&serde_json::to_string(conversation).unwrap()).unwrap()
}

fn results(conversation: &Conversation) -> Vec<String> {
    let text = |part| match part {
        Part::Result { output, .. } => output.text().into_owned(),
        other => panic!("{other:?} is no result"),
    };
    conversation.results().into_iter().map(text).collect()
}

async fn paused(run: Run) -> Conversation {
    match run.pausable().await.unwrap() {
        Outcome::Paused(conversation) => reloaded(&conversation),
        Outcome::Done(reply) => panic!("it finished with {reply}"),
    }
}

/// A stored copy, with a decision on its first pending call.
fn decided(conversation: &Conversation, decision: Decision) -> Conversation {
    let mut copy = reloaded(conversation);
    copy.decide(&conversation.pending()[0], decision).unwrap();
    reloaded(&copy)
}

fn storing(run: Run, store: &Log<Conversation>) -> Run {
    let store = store.clone();
    run.checkpoint(move |conversation| {
        store.add(reloaded(&conversation));
        ready(Ok::<_, Error>(()))
    })
}

#[track_caller]
fn assert_has(text: &str, piece: &str) {
    assert!(text.contains(piece), "{piece:?} is not in {text:?}");
}
