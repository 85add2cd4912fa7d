use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use serde_json::{Value, json};
use tool_runtime::mcp::Server;
use tool_runtime::{tool, tools};

use crate::support::serve;
use crate::support::wire::{ERAS, HANDSHAKE, STATELESS, Wire, text};

#[derive(Default)]
struct Refunded(AtomicU32);

/// Refund an order.
#[tool(confirm)]
async fn refund(
    #[context] refunded: &Refunded,
    /// How much.
    cents: u32,
    /// Why.
    reason: Option<String>,
) -> String {
    refunded.0.fetch_add(cents, Relaxed);
    reason.unwrap_or_else(|| "refunded".into())
}

async fn shop(configure: fn(Server) -> Server) -> (String, impl Fn() -> u32) {
    let refunded = Arc::new(Refunded::default());
    let url = serve(configure(Server::new(tools![refund]).context(Arc::clone(&refunded)))).await;
    (url, move || refunded.0.load(Relaxed))
}

async fn able_to_ask(url: &str, era: &'static str) -> Wire {
    Wire::new(url, era).start(json!({"elicitation": {}})).await
}

fn yes() -> Value {
    json!({"action": "accept", "content": {"approve": true}})
}

fn repeated(cents: u32, question: &Value, answer: Value) -> Value {
    json!({
        "name": "refund",
        "arguments": {"cents": cents},
        "requestState": question["requestState"],
        "inputResponses": {"approve": answer},
    })
}

/// Asks for a refund of 5, answers the question, and gives the question's text and the result.
async fn refund_answering(url: &str, era: &'static str, answer: Value) -> (Value, Value) {
    let mut client = able_to_ask(url, era).await;
    let params = json!({"name": "refund", "arguments": {"cents": 5.0}});
    let mut replies = client.send("tools/call", params).await;
    let mut first = replies.next().await;
    let (mut question, mut last) = if era == HANDSHAKE {
        client.post(json!({"id": first["id"], "result": answer})).await;
        (first, replies.next().await)
    } else {
        let last = client.request("tools/call", repeated(5, &first["result"], answer)).await;
        (first["result"]["inputRequests"]["approve"].take(), last)
    };
    assert_eq!(question["method"], "elicitation/create");
    (question["params"]["message"].take(), last["result"].take())
}

#[tokio::test]
async fn it_runs_once_the_user_approves() {
    for era in ERAS {
        let (url, refunded) = shop(|server| server).await;
        let (question, result) = refund_answering(&url, era, yes()).await;
        assert_eq!(question, "Run `refund` with these arguments?\n{\"cents\":5}");
        assert_eq!((text(&result), refunded()), ("refunded", 5));
    }
}

#[tokio::test]
async fn nothing_but_a_yes_approves() {
    let (url, refunded) = shop(|server| server).await;
    for era in ERAS {
        for answer in [
            json!({"action": "decline", "content": {"approve": true}}),
            json!({"action": "cancel"}),
            json!({"action": "accept"}),
            json!({"action": "accept", "content": {}}),
            json!({"action": "accept", "content": {"approve": false}}),
        ] {
            let (_, result) = refund_answering(&url, era, answer).await;
            assert_eq!(text(&result), "Not run: the user did not approve this call.");
            assert_eq!(result["isError"], true);
        }
    }
    assert_eq!(refunded(), 0);
}

#[tokio::test]
async fn a_client_that_cannot_ask_is_refused() {
    let (url, refunded) = shop(|server| server).await;
    for era in ERAS {
        for capabilities in [json!({}), json!({"elicitation": {"url": {}}})] {
            let mut client = Wire::new(&url, era).start(capabilities).await;
            let result = client.call("refund", json!({"cents": 5})).await;
            assert!(text(&result).contains("this client cannot ask"), "{result}");
        }
    }
    assert_eq!(refunded(), 0);
}

#[tokio::test]
async fn an_app_can_trust_its_client() {
    let (url, refunded) = shop(Server::trust_client_approval).await;
    for era in ERAS {
        Wire::connect(&url, era).await.call("refund", json!({"cents": 5})).await;
    }
    assert_eq!(refunded(), 10);
}

#[tokio::test]
async fn an_answer_counts_once_and_only_for_the_call_that_was_shown() {
    let (url, refunded) = shop(|server| server).await;
    let mut client = able_to_ask(&url, STATELESS).await;
    let question = client.call("refund", json!({"cents": 5})).await;
    let never_asked = json!({"requestState": "made up"});
    for (cents, question, outcome) in [
        (500, &question, "input_required"),
        (5, &never_asked, "input_required"),
        (5, &question, "complete"),
        (5, &question, "input_required"),
    ] {
        let reply = client.request("tools/call", repeated(cents, question, yes())).await;
        assert_eq!(reply["result"]["resultType"], outcome);
    }
    assert_eq!(refunded(), 5);
}

#[tokio::test]
async fn the_user_is_asked_only_about_valid_arguments_and_sees_all_of_them() {
    let (url, _) = shop(|server| server).await;
    let mut client = able_to_ask(&url, STATELESS).await;
    assert!(text(&client.call("refund", json!({"cents": -1})).await).starts_with("Invalid"));

    let asked = client.call("refund", json!({"cents": 5, "reason": "雪\u{202e}\n\u{9b}"})).await;
    let question = asked["inputRequests"]["approve"]["params"]["message"].as_str().unwrap();
    assert!(question.ends_with(r#"{"cents":5,"reason":"雪\u202e\n\u009b"}"#), "{question}");
}
