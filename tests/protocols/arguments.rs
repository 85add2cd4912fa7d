//! Hooks, approvers, the guard against repeats and the function all get the same arguments.

use std::collections::BTreeSet;
use std::future::ready;
use std::sync::{Arc, Mutex};

use chrono::{DateTime, Utc};
use rust_decimal::Decimal;
use tool_runtime::testing::{Turn, call, say};
use tool_runtime::{Decision, Tool, ToolError, Toolset, Value, input, json, tool, tools};

use crate::shop::Ledger;
use crate::{Protocol, saved_and_loaded};

on_every_protocol![
    a_patch_field_is_left_cleared_and_set,
    the_approver_sees_what_the_function_gets,
    a_respelt_call_is_not_repeated_after_an_unknown_outcome,
    a_written_default_is_no_new_call_either,
];

async fn a_patch_field_is_left_cleared_and_set(protocol: Protocol) {
    /// Edit a ticket.
    #[tool]
    async fn edit(#[arg(undocumented)] note: Option<Option<String>>) -> String {
        format!("{note:?}")
    }
    let edits = [json!({}), json!({"note": null}), json!({"note": "a"})];
    let scene =
        protocol.start(edits.map(|it| call("edit", it)).into_iter().chain([say("Ok.")])).await;
    scene.agent_with(tools![edit]).run("Go").await.unwrap();
    assert_eq!(scene.results(), ["None", "Some(None)", r#"Some(Some("a"))"#]);
    // The model is shown that it may leave the field out, and that it may send `null`.
    let body = scene.last_body();
    assert!(
        body.contains(r#"{"type":"null"}"#) && !body.contains(r#""required":["note"]"#),
        "{body}"
    );
}

#[input]
#[derive(Debug)]
#[serde(rename_all = "lowercase")]
enum Currency {
    Eur,
    Usd,
}

#[input]
struct Receipt {
    /// The schema does not show this default.
    #[serde(default, skip_serializing_if = "Vec::is_empty", rename = "to")]
    _to: Vec<String>,
}

/// Charge a card.
#[tool]
#[expect(clippy::too_many_arguments, reason = "each has its own spellings")]
async fn charge(
    #[context] ledger: &Ledger,
    #[arg(undocumented)] amount: Decimal,
    #[arg(undocumented)] currency: Currency,
    #[arg(undocumented)] note: Option<String>,
    #[arg(undocumented, default = 1)] parts: u8,
    #[arg(undocumented, default)] tags: BTreeSet<String>,
    #[arg(undocumented)] _at: Option<DateTime<Utc>>,
    #[arg(undocumented)] _card: Option<uuid::Uuid>,
    #[arg(undocumented)] _receipt: Option<Receipt>,
) -> Result<(), ToolError> {
    ledger.entries.lock().unwrap().push(format!("{amount} {currency:?} {note:?} {parts} {tags:?}"));
    Err(ToolError::outcome_unknown("The bank did not answer"))
}

async fn the_approver_sees_what_the_function_gets(protocol: Protocol) {
    let sent = json!({"amount": 50.0, "currency": "EUR", "note": null});
    let scene =
        protocol.start([call("charge", sent.clone()), call("charge", sent), say("Ok.")]).await;
    let seen = Arc::new(Mutex::new(Vec::<Value>::new()));
    let (by_hook, by_approver) = (Arc::clone(&seen), Arc::clone(&seen));
    let agent = scene.agent_with(tools![charge]).confirm_when(move |call| {
        by_hook.lock().unwrap().push(call.arguments().clone());
        true
    });
    let approver = move |call: tool_runtime::ToolCall| {
        by_approver.lock().unwrap().push(call.arguments.parse().unwrap());
        // An edit needs no second approval just because a default is filled into it.
        let edit = Decision::ApproveWith(json!({"amount": 5, "currency": "USD"}));
        ready(if by_approver.lock().unwrap().len() < 3 { Decision::Approve } else { edit })
    };
    agent.approver(approver).run("Go").await.unwrap();
    assert_eq!(scene.done(), ["50 Eur None 1 {}", "5 Usd None 1 {}"]);
    let (proposed, edited) = (
        json!({"amount": 50, "currency": "eur", "parts": 1, "tags": []}),
        json!({"amount": 5, "currency": "usd", "parts": 1, "tags": []}),
    );
    assert_eq!(*seen.lock().unwrap(), [vec![proposed; 5], vec![edited]].concat());
}

async fn a_respelt_call_is_not_repeated_after_an_unknown_outcome(protocol: Protocol) {
    let card = "67e55044-10b1-426f-9247-bb680e5fe0c8";
    let with = |changes: Value| {
        let mut all = json!({"amount": 50, "currency": "eur", "tags": ["a", "b"], "at": "2030-01-01T00:30:00Z", "card": card, "receipt": {}});
        all.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        all
    };
    let respellings = [
        json!({"amount": 50.0}),
        json!({"amount": "50.00"}),
        json!({"currency": "EUR"}),
        json!({"note": null}),
        json!({"parts": 1}),
        json!({"receipt": {"to": []}}),
        json!({"tags": ["b", "a"]}),
        json!({"at": "2029-12-31T22:30:00.000-02:00"}),
        json!({"card": card.to_uppercase()}),
    ];
    let all = |first| {
        respellings.iter().fold(first, |turn: Turn, it| turn.call("charge", with(it.clone())))
    };
    let turns = [
        all(call("charge", with(json!({})))),
        all(Turn::new()),
        call("charge", with(json!({"amount": 51}))),
        say("Ok."),
    ];
    let scene = protocol.start(turns).await;
    // In the same reply, and in a later one of another run.
    let agent = scene.agent_with(tools![charge]);
    let stopped = agent.run("Go").max_turns(1).await.unwrap_err();
    agent.resume(saved_and_loaded(stopped.conversation())).await.unwrap();
    assert_eq!(scene.done(), [r#"50 Eur None 1 {"a", "b"}"#, r#"51 Eur None 1 {"a", "b"}"#]);
    assert_eq!(
        scene.results().iter().filter(|it| it.contains("identical earlier call")).count(),
        18
    );
}

async fn a_written_default_is_no_new_call_either(protocol: Protocol) {
    let schema =
        json!({"type": "object", "properties": {"parts": {"type": "integer", "default": 1}}});
    let tool = Tool::new("charge", "Charge.", schema, |call: tool_runtime::Call| {
        ready(Err::<(), _>(ToolError::outcome_unknown(call.arguments())))
    });
    let scene = protocol
        .start([call("charge", json!({})), call("charge", json!({"parts": 1})), say("Ok.")])
        .await;
    scene.agent_with(Toolset::from(tool)).run("Go").await.unwrap();
    let results = scene.results();
    assert!(
        results[0].contains("{}; outcome unknown") && results[1].contains("identical earlier call"),
        "{results:?}"
    );
}
