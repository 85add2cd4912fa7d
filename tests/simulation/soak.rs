//! Conversations over real sockets on loopback, where a fifth of the requests fail.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use futures_util::{StreamExt, stream};
use tool_runtime::testing::{At, Fault, Request, Script, ScriptedModel, Turn, call, say};
use tool_runtime::{Agent, Call, Conversation, Tool, json};

const AT_ONCE: usize = 200;
const FAULTS: [&str; 5] = ["429", "529", "reset", "stall", "cut"];

#[derive(Default)]
struct Tally {
    requests: AtomicUsize,
    faults: [AtomicUsize; FAULTS.len()],
    effects: AtomicUsize,
}

/// Two calls in two turns, then an answer made of their results.
fn next_turn(tally: &Tally, request: &Request) -> Turn {
    tally.requests.fetch_add(1, Relaxed);
    let turn = match request.calls() {
        [first, second] => say(format!("{} {}", first.result, second.result)),
        earlier => {
            call("record", json!({"entry": format!("{}.{}", request.prompt(), earlier.len())}))
        }
    };
    let mut chance = fastrand::Rng::with_seed(request.index() as u64);
    let (fault, at) = (chance.usize(..5 * FAULTS.len()), At::Event(chance.usize(..4)));
    let Some(name) = FAULTS.get(fault) else { return turn };
    tally.faults[fault].fetch_add(1, Relaxed);
    match *name {
        "429" => Turn::status(429).header("retry-after", "1"),
        "529" => Turn::status(529),
        "reset" => turn.fault(if chance.bool() { At::Start } else { at }, Fault::Reset),
        "stall" => turn.fault(at, Fault::Stall),
        _ => turn.fault(at, Fault::Cut),
    }
}

/// Whether it needed a resume.
async fn converse(agent: Agent, number: usize) -> bool {
    let mut run = agent.run(number.to_string());
    for resumes in 0..20 {
        match run.checkpoint(|_| async { std::io::Result::Ok(()) }).await {
            Ok(reply) => {
                assert_eq!(reply.text(), format!("{number}.0 {number}.1"));
                return resumes > 0;
            }
            Err(error) => {
                assert!(error.api().is_some_and(|error| error.retryable), "{error}");
                let saved = serde_json::to_string(error.conversation()).unwrap();
                run = agent.resume(serde_json::from_str::<Conversation>(&saved).unwrap());
            }
        }
    }
    panic!("conversation {number} never reached its answer");
}

/// Gives the resident memory in kB after each tenth of the conversations, where the system tells.
async fn soak(conversations: usize, configure: fn(Agent) -> Agent) -> Vec<usize> {
    let tally = Arc::new(Tally::default());
    let (for_model, for_tool) = (Arc::clone(&tally), Arc::clone(&tally));
    let script = Script::from_fn(move |request| next_turn(&for_model, request)).unlogged();
    let model = ScriptedModel::start(script).await;
    let record = Tool::new("record", "Record.", json!({"type": "object"}), move |call: Call| {
        for_tool.effects.fetch_add(1, Relaxed);
        async move { call.argument::<String>("entry") }
    });
    let agent = Agent::new(model.anthropic("claude-sonnet-5-6"), record);
    let agent = configure(agent.idle_timeout(Duration::from_secs(2)));

    let runs =
        stream::iter(0..conversations).map(|number| tokio::spawn(converse(agent.clone(), number)));
    let mut runs = runs.buffer_unordered(AT_ONCE).zip(stream::iter(1..));
    let (mut resumed, mut memory) = (0, Vec::new());
    while let Some((needed_resume, done)) = runs.next().await {
        resumed += usize::from(needed_resume.unwrap());
        if done % (conversations / 10) == 0 {
            memory.extend(resident_kb());
        }
    }
    assert_eq!(tally.effects.load(Relaxed), 2 * conversations);
    assert_eq!(model.refusals(), [""; 0]);
    println!("{conversations} answered, {resumed} of them after a resume");
    println!("{:?} requests, with faults {FAULTS:?}: {:?}", tally.requests, tally.faults);
    println!("resident kB of client and server, at each tenth: {memory:?}");
    memory
}

fn resident_kb() -> Option<usize> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    status.split("VmRSS:").nth(1)?.split_whitespace().next()?.parse().ok()
}

#[tokio::test]
async fn a_quick_share_reaches_its_answers() {
    soak(50, |agent| agent.max_retries(1)).await;
}

#[tokio::test]
#[ignore = "takes minutes, and needs the process to itself to measure memory"]
async fn ten_thousand_conversations_reach_their_answers_in_flat_memory() {
    if let [_, _, warm, .., last] = soak(10_000, |agent| agent).await[..] {
        assert!(last < warm + warm / 10, "memory grew from {warm} kB to {last} kB");
    }
}
