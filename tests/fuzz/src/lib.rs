//! What the fuzz targets share: an agent whose server answers with the fuzzer's bytes.

#[path = "../../runs/offline.rs"]
mod offline;

use std::cell::RefCell;
use std::future::ready;

use offline::{Answer, Offline};
use tokio::runtime::{Builder, Runtime};
use tool_runtime::provider::{Provider, Transport, reqwest};
use tool_runtime::{Agent, Conversation, Decision, Run, Tool, Toolset, json};

thread_local! {
    static RUNTIME: Runtime =
        Builder::new_current_thread().enable_time().start_paused(true).build().unwrap();
    static RESPONSE: RefCell<Vec<u8>> = RefCell::default();
}

pub fn block_on<F: IntoFuture>(future: F) -> F::Output {
    RUNTIME.with(|runtime| runtime.block_on(future.into_future()))
}

pub fn transport() -> impl Transport {
    Offline(answer)
}

pub fn agent(provider: impl Provider) -> Agent {
    let tool = |name| Tool::new(name, "Do it.", json!({"type": "object"}), |_| async { "done" });
    let tools = Toolset::from_iter([tool("read").read_only(), tool("refund").confirm()]);
    let agent = Agent::new(provider, tools).max_retries(0).max_turns(2);
    agent.start_calls_early().approver(|_| ready(Decision::Approve)).claims(Unclaimed)
}

/// Answers each request of a run with `response`: a JSON body if it starts with `{`, the body of a
/// 400 after a `!`, and otherwise a stream.
pub fn decode(agent: &Agent, response: &[u8]) {
    RESPONSE.set(response.to_vec());
    finish(agent.run("Hello"));
}

/// However the run ends, its conversation has to load again.
pub fn finish(run: Run) {
    let conversation = match block_on(run) {
        Ok(reply) => {
            let _ = reply.to_string();
            reply.into_conversation()
        }
        Err(error) => {
            let _ = error.to_string();
            error.into_conversation()
        }
    };
    let saved = serde_json::to_string(&conversation).unwrap();
    let loaded: Conversation = serde_json::from_str(&saved).expect("what was saved loads");
    assert_eq!(serde_json::to_string(&loaded).unwrap(), saved);
}

fn answer(request: reqwest::Request) -> Answer {
    let sent = serde_json::from_slice::<Box<serde_json::value::RawValue>>(offline::body(&request));
    sent.expect("every request is JSON");
    let (status, kind, body) = RESPONSE.with_borrow(|response| match &response[..] {
        [b'!', body @ ..] => (400, "application/json", body.to_vec()),
        [b'{', ..] => (200, "application/json", response.clone()),
        _ => (200, "text/event-stream", response.clone()),
    });
    let response = http::Response::builder().status(status).header("content-type", kind);
    Box::pin(ready(Ok(response.body(body).unwrap().into())))
}

/// Grants every claim, so that one input does not depend on those before it.
struct Unclaimed;

impl tool_runtime::ClaimStore for Unclaimed {
    async fn claim(&self, _: &str) -> Result<bool, Box<dyn std::error::Error + Send + Sync>> {
        Ok(true)
    }
}
