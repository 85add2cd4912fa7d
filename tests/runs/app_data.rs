//! The part of a result that is for the app alone.

use std::future::ready;

use futures_util::TryStreamExt;
use tool_runtime::testing::{call, say};
use tool_runtime::{
    Call, Conversation, Decision, Document, Event, Hook, Message, Output, Part, Prompt, Tool,
    ToolError, Toolset, Value, json,
};

use crate::{Bench, assert_has, decided, paused, refunding, reloaded, shop};

fn with_query(output: Output) -> Toolset {
    let schema = json!({"type": "object"});
    shop().with(Tool::new("query", "Query.", schema, move |_| ready(output.clone())))
}

fn rows() -> Value {
    json!([{"name": "for the app"}])
}

fn app_data(parts: impl IntoIterator<Item = Part>) -> Vec<Option<Value>> {
    let data = |part| match part {
        Part::Result { output, .. } => Some(output.app_data().cloned()),
        _ => None,
    };
    parts.into_iter().filter_map(data).collect()
}

struct Footnote;

impl Hook for Footnote {
    async fn after(
        &self,
        _: &Call,
        outcome: Result<Output, ToolError>,
    ) -> Result<Output, ToolError> {
        outcome.map(|output| output.with("As of today."))
    }
}

#[tokio::test]
async fn it_arrives_whole_in_the_event_after_hooks_and_a_cut() {
    let bench = Bench::new([call("query", json!({})), say("Done")]);
    let agent = bench.deploy(with_query(Output::new("3 rows").for_app(rows())));
    let run = agent.hook(Footnote).max_result_bytes(8).run("Go");
    let events: Vec<_> = run.stream().try_collect().await.unwrap();
    let output = events.into_iter().find_map(|event| match event {
        Event::CallResult { result, .. } => result.ok(),
        _ => None,
    });
    assert_eq!(output.unwrap().app_data(), Some(&rows()));
    assert_has(&bench.told()[0], "As\n[Result truncated");
}

#[tokio::test]
async fn it_is_saved_while_other_calls_are_open_and_afterwards() {
    for data in [rows(), Value::Null] {
        let calls = call("query", json!({})).call("balance", json!({}));
        let bench = Bench::new([calls.call("refund", json!({"amount": 5})), say("Done")]);
        let agent = bench.deploy(with_query(Output::new("3 rows").for_app(data.clone())));
        let pause = paused(agent.run("Go")).await;
        assert_eq!(app_data(pause.results()), [Some(data.clone()), None]);

        let reply = agent.resume(decided(&pause, Decision::Approve)).await.unwrap();
        let (loaded, expected) = (reloaded(reply.conversation()), [Some(data), None, None]);
        assert_eq!(app_data(loaded.results()), expected);
        assert_eq!(app_data(loaded.messages().iter().flat_map(Message::parts)), expected);
        assert_eq!(bench.told(), ["3 rows", "42", "refunded 5"]);
    }
}

#[tokio::test]
async fn an_answer_can_have_it() {
    let bench = Bench::new([refunding(5), say("Done")]);
    let answer = Decision::Answer(Ok(Output::new("Paid in cash").for_app(rows())));
    let pause = paused(bench.agent.run("Go")).await;
    let reply = bench.agent.resume(decided(&pause, answer)).await.unwrap();
    assert_eq!(app_data(reloaded(reply.conversation()).results()), [Some(rows())]);
    assert_eq!(bench.told(), ["Paid in cash"]);
}

#[tokio::test]
async fn it_stays_with_the_whole_result_when_the_request_has_a_changed_one() {
    let bench = Bench::new([call("query", json!({})), say("Done")]);
    let output = Output::new(Document::text("Plain").citable()).for_app(rows());
    let prompt = Prompt::from(Document::text("Not citable")).with("Go");
    let reply = bench.deploy(with_query(output)).run(prompt).await.unwrap();
    let sent = bench.script.requests()[1].body()["messages"][2].to_string();
    assert_has(&sent, r#""enabled":false"#);
    assert_has(reply.conversation().messages()[2].json(), r#""enabled":true"#);
    assert_eq!(app_data(reply.conversation().results()), [Some(rows())]);
}

/// A positional format could not read the conversations that it already holds if there were more.
#[tokio::test]
async fn it_adds_no_field_to_the_saved_form() {
    fn paths(value: &Value, path: &str) -> Vec<String> {
        let fields = value.as_object().into_iter().flatten();
        let below = fields.flat_map(|(key, value)| paths(value, &format!("{path}/{key}")));
        below.chain([path.to_owned()]).collect()
    }
    let query = || call("query", json!({}));
    let bench = Bench::new([query(), query().call("refund", json!({"amount": 5}))]);
    let agent = bench.deploy(with_query(Output::new("3 rows").for_app(rows())));
    let mut saved = json!(paused(agent.run("Go")).await);
    assert_eq!(
        paths(&saved["messages"][2], ""),
        ["/breakpoints", "/content", "/original/api", "/original/json", "/original", "/role", ""]
    );
    assert_eq!(paths(&saved["calls"][0]["stage"], ""), ["/done/result", "/done", ""]);

    saved["messages"][2]["original"]["json"] = json!("7");
    let complaint = serde_json::from_value::<Conversation>(saved).unwrap_err().to_string();
    assert_has(&complaint, "message 2 has damaged data beside its results");
}
