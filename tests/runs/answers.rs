//! Results that the app gives in place of a tool, and turns that a result ends.

use std::future::{pending, ready};
use std::time::Duration;

use tool_runtime::testing::{Turn, call, say};
use tool_runtime::{
    Agent, Conversation, Decision, Error, ErrorKind, Output, Reply, Tool, ToolError, json,
};

use crate::{Bench, assert_has, decided, paused, refunding, reloaded, results, shop};

type Outcome = Result<Output, ToolError>;

fn giving(name: &str, outcome: Outcome) -> Tool {
    Tool::new(name, "Do.", json!({"type": "object"}), move |_| ready(outcome.clone()))
}

fn conversation_of(ending: &Result<Reply, Error>) -> Conversation {
    reloaded(ending.as_ref().map_or_else(Error::conversation, Reply::conversation))
}

#[tokio::test]
async fn an_answer_is_treated_as_the_tools_own_result() {
    let long = "x".repeat(150_000);
    let structured = ToolError::new(&long).code("full").retry_after(Duration::from_millis(1500));
    let outcomes = [
        Ok(Output::new("Bye").end_run()),
        Ok(Output::new(&*long)),
        Ok(Output::new(&*long).end_run()),
        Err(ToolError::new("Closed").end_run()),
        Err(structured.details(json!({"disk": 2}))),
        Err(ToolError::outcome_unknown("No word from the bank")),
    ];
    for (outcome, limit) in outcomes.iter().flat_map(|one| [(one, 100), (one, 200_000)]) {
        let mut seen = Vec::new();
        for decision in [Decision::Approve, Decision::Answer(outcome.clone())] {
            let bench = Bench::new([call("ask", json!({})), say("Done")]);
            let agent = bench.deploy(giving("ask", outcome.clone())).confirm_when(|_| true);
            let pause = paused(agent.run("Go")).await;
            let ending = agent.resume(decided(&pause, decision)).max_result_bytes(limit).await;
            let saved = conversation_of(&ending);
            let ending =
                ending.map(|reply| reply.to_string()).map_err(|error| error.kind().clone());
            seen.push((ending, results(&saved), json!(saved)["uncertain"].clone()));
        }
        assert!(seen[0] == seen[1], "{limit}: {:.300}", format!("{:?}", seen[1]));
    }
}

#[tokio::test]
async fn an_answer_that_ends_the_run_keeps_its_place_among_the_calls() {
    let more = |turn: Turn, amount| turn.call("refund", json!({"amount": amount}));
    let bench = Bench::new([more(more(refunding(1), 2), 3)]);
    let mut pause = paused(bench.agent.run("Go")).await;
    let calls = pause.pending();
    pause.decide(&calls[1], Decision::Answer(Ok(Output::new("Bye").end_run()))).unwrap();
    pause.decide(&calls[2], Decision::Approve).unwrap();

    let pause = paused(bench.agent.resume(pause)).await;
    assert_eq!(pause.pending(), calls[..1]);
    let reply = bench.agent.resume(decided(&pause, Decision::Approve)).await.unwrap();
    assert_eq!(reply.text(), "Bye");
    assert_eq!(bench.effects.all(), ["refund 1"]);
    assert_has(&results(reply.conversation())[2], "another call ended the run");
}

#[tokio::test]
async fn a_secret_in_an_answered_error_is_not_saved() {
    let bench = Bench::new([refunding(1)]);
    let answer = Decision::Answer(Err(ToolError::new("No postgres://u:hunter2@host")));
    let saved = decided(&paused(bench.agent.run("Go")).await, answer);
    assert!(!json!(saved).to_string().contains("hunter2"));
}

fn send() -> Turn {
    call("send", json!({}))
}

fn tell() -> Turn {
    call("tell", json!({}))
}

/// An agent whose `send` always times out, and whose `tell` gives `told`.
fn messenger(bench: &Bench, told: Outcome) -> Agent {
    let effects = bench.effects.clone();
    let send = Tool::new("send", "Send.", json!({"type": "object"}), move |_| {
        effects.add("send".into());
        pending::<()>()
    });
    bench.deploy(shop().with(send).with(giving("tell", told)))
}

#[tokio::test(start_paused = true)]
async fn a_user_who_was_answered_by_a_tool_can_ask_for_a_repeat() {
    for told in [Ok(Output::new("Unsure").end_run()), Err(ToolError::new("Unsure").end_run())] {
        let bench = Bench::new([send(), tell(), send(), tell(), send(), tell()]);
        let agent = messenger(&bench, told);
        let first = conversation_of(&agent.run("Send it").await);

        let unasked = conversation_of(&agent.resume(first).await);
        assert_eq!(bench.effects.all(), ["send"]);
        let _ = agent.resume(unasked).prompt("I checked, send it again").await;
        assert_eq!(bench.effects.all(), ["send", "send"]);
    }
}

#[tokio::test(start_paused = true)]
async fn an_answer_from_before_the_unknown_outcome_allows_no_repeat() {
    let both = || send().call("tell", json!({}));
    let bench = Bench::new([both(), both(), both()]);
    let agent = messenger(&bench, Ok(Output::new("Sent").end_run()));
    let mut conversation = Conversation::new();
    for (prompt, sent) in [("Send it", 1), ("Thanks", 1), ("I checked, send it again", 2)] {
        conversation = conversation_of(&agent.resume(conversation).prompt(prompt).await);
        assert_eq!(bench.effects.all().len(), sent, "{prompt}");
    }
}

#[tokio::test(start_paused = true)]
async fn nor_does_it_when_the_run_stopped_between_the_two() {
    let bench = Bench::new([send().call("tell", json!({})), send(), say("Unsure")]);
    let agent = messenger(&bench, Ok(Output::new("Sent").end_run()));
    let stopped = conversation_of(&agent.run("Send it").max_tool_calls(1).await);
    let told = agent.resume(stopped).await.unwrap();
    assert_eq!(told.text(), "Sent");
    agent.resume(told.conversation()).prompt("Thanks").await.unwrap();
    assert_eq!(bench.effects.all(), ["send"]);
}

#[tokio::test(start_paused = true)]
async fn a_run_that_stopped_without_an_answer_allows_no_repeat() {
    let bench = Bench::new([send(), tell(), send(), say("Unsure")]);
    let agent = messenger(&bench, Ok(Output::new("Noted")));
    let error = agent.run("Send it").max_turns(2).await.unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::Limit(_)));
    agent.resume(reloaded(error.conversation())).prompt("Go on").await.unwrap();
    assert_eq!(bench.effects.all(), ["send"]);
}
