use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use schemars::JsonSchema;
use serde::Serialize;
use tool_runtime::mcp::{Error, Server};
use tool_runtime::{
    Call, Document, Image, Native, Output, Progress, SearchResult, Tool, Toolset, input, json,
    tool, tools,
};

use crate::support::wire::{ERAS, HANDSHAKE, STATELESS, Wire, text};
use crate::support::{PIXEL, endless_tool, serve, soon};

#[input]
struct Place {
    /// Name in English.
    city: String,
}

#[derive(Serialize, JsonSchema)]
struct Route {
    id: u64,
    stops: Vec<String>,
    note: Option<String>,
}

/// Plan a route.
#[tool(read_only)]
async fn route(
    /// Where it starts.
    from: Place,
    /// Where it ends.
    to: Place,
) -> Route {
    Route { id: 9_007_199_254_740_995, stops: vec![from.city, to.city], note: None }
}

/// Check that the server is up.
#[tool(idempotent)]
async fn ping() -> &'static str {
    "pong"
}

/// Fail in one of two ways.
#[tool(example(panic = false))]
async fn fail(
    /// Whether to panic.
    panic: bool,
) -> Result<(), String> {
    assert!(!panic, "a secret");
    Err("the disk is full".into())
}

fn planner() -> Toolset {
    tools![route, ping, fail]
}

#[tokio::test]
async fn definitions_stand_alone_and_carry_docs_and_effects() {
    let url = serve(Server::new(planner())).await;
    for era in ERAS {
        let listed = Wire::connect(&url, era).await.list().await;
        let [route_tool, ping_tool, fail_tool] = &listed.as_array().unwrap()[..] else { panic!() };
        assert_eq!(route_tool["description"], "Plan a route.");
        let to = &route_tool["inputSchema"]["properties"]["to"];
        assert_eq!(to["properties"]["city"]["description"], "Name in English.");
        assert!(!listed.to_string().contains("$ref"));
        assert_eq!(
            ping_tool["inputSchema"],
            json!({"type": "object", "properties": {}, "additionalProperties": false})
        );
        assert!(
            fail_tool["description"].as_str().unwrap().ends_with(r#"Example: {"panic":false}"#)
        );
        let hints = [route_tool, ping_tool, fail_tool].map(|tool| {
            ["readOnlyHint", "idempotentHint", "destructiveHint"]
                .map(|hint| tool["annotations"][hint].as_bool().unwrap())
        });
        assert_eq!(hints, [[true, true, false], [false, true, true], [false, false, true]]);
    }
}

#[tokio::test]
async fn a_structured_result_fits_the_declared_schema_and_is_also_text() {
    let url = serve(Server::new(planner())).await;
    for era in ERAS {
        let mut client = Wire::connect(&url, era).await;
        let result =
            client.call("route", json!({"from": {"city": "東京"}, "to": {"city": "Oslo"}})).await;
        let expected = r#"{"id":9007199254740995,"stops":["東京","Oslo"],"note":null}"#;
        assert_eq!(text(&result), expected);
        assert_eq!(result["structuredContent"], expected.parse::<serde_json::Value>().unwrap());
        let declared = &client.list().await[0]["outputSchema"];
        assert_eq!(declared["type"], "object");
        assert!(jsonschema::is_valid(declared, &result["structuredContent"]));
        assert_eq!(client.call("ping", json!({})).await["isError"], false);
    }
}

#[tokio::test]
async fn a_result_too_large_for_its_structure_says_that_the_tool_ran() {
    let url = serve(Server::new(planner()).max_result_bytes(30)).await;
    let arguments = json!({"from": {"city": "Rome"}, "to": {"city": "Oslo"}});
    let result = Wire::connect(&url, STATELESS).await.call("route", arguments).await;
    assert_eq!(result["isError"], true);
    assert!(text(&result).starts_with("The tool ran"));
    assert!(result["content"][1]["text"].as_str().unwrap().contains("truncated"));
}

#[tokio::test]
async fn what_a_model_can_fix_is_a_result_and_the_rest_a_protocol_error() {
    let url = serve(Server::new(planner())).await;
    for era in ERAS {
        let mut client = Wire::connect(&url, era).await;
        for (arguments, expected) in [
            (json!({"panic": false}), "the disk is full"),
            (json!({"panic": true}), "internal error"),
            (json!({"panic": 3}), "Invalid arguments"),
        ] {
            let result = client.call("fail", arguments).await;
            assert_eq!(result["isError"], true);
            assert!(text(&result).contains(expected) && !text(&result).contains("secret"));
        }
        let without_arguments = client.request("tools/call", json!({"name": "ping"})).await;
        assert_eq!(text(&without_arguments["result"]), "pong");
        let unknown = client.request("tools/call", json!({"name": "pong"})).await;
        assert_eq!(unknown["error"]["code"], -32602);
        let bad_page = client.request("tools/list", json!({"cursor": "x"})).await;
        assert_eq!(bad_page["error"]["code"], -32602);
    }
}

#[tokio::test]
async fn media_goes_out_as_blocks() {
    let media = Tool::new("media", "Shows things.", json!({"type": "object"}), |_| async {
        Output::new(Image::new(BASE64_STANDARD.decode(PIXEL).unwrap()).unwrap())
            .with(Document::pdf(b"%PDF-").unwrap().title("a b"))
            .with(Document::text("words"))
            .with(SearchResult::new("kb:1", "Returns", "30 days"))
    });
    let url = serve(Server::new(media)).await;
    let result = Wire::connect(&url, HANDSHAKE).await.call("media", json!({})).await;
    let pdf =
        json!({"uri": "attachment:///a%20b", "mimeType": "application/pdf", "blob": "JVBERi0="});
    let words = json!({"uri": "attachment:///document", "mimeType": "text/plain", "text": "words"});
    let expected = json!([
        {"type": "image", "mimeType": "image/png", "data": PIXEL},
        {"type": "resource", "resource": pdf},
        {"type": "resource", "resource": words},
        {"type": "text", "text": "Returns (kb:1)\n30 days"},
    ]);
    assert_eq!(result["content"], expected);
}

/// Reports progress, not always forwards.
#[tool]
async fn report(#[context] call: &Call) -> &'static str {
    call.progress("starting");
    call.progress(Progress::steps(2, 3, "second"));
    call.progress(Progress::steps(1, 3, "again"));
    call.progress(Progress::steps(3, 3, "last"));
    "done"
}

#[tokio::test]
async fn progress_rises_and_comes_before_the_result_only_on_request() {
    let url = serve(Server::new(tools![report])).await;
    for era in ERAS {
        let mut client = Wire::connect(&url, era).await;
        assert_eq!(text(&client.call("report", json!({})).await), "done");

        let params = json!({"name": "report", "_meta": {"progressToken": "p"}});
        let mut replies = client.send("tools/call", params).await;
        let mut numbers = Vec::new();
        for message in ["starting", "second", "again", "last"] {
            let params = replies.next().await["params"].take();
            assert_eq!([&params["progressToken"], &params["message"]], ["p", message]);
            numbers.push(params["progress"].as_f64().unwrap());
        }
        assert!(numbers.is_sorted_by(|a, b| a < b), "{numbers:?}");
        assert_eq!((numbers[1], numbers[3]), (2.0, 3.0));
        assert_eq!(text(&replies.next().await["result"]), "done");
    }
}

#[tokio::test]
async fn a_client_can_cancel_a_call() {
    let (wait, mut events) = endless_tool();
    let url = serve(Server::new(wait)).await;
    for era in ERAS {
        let mut client = Wire::connect(&url, era).await;
        let params = json!({"name": "wait", "_meta": {"progressToken": 1}});
        let replies = client.send("tools/call", params).await;
        assert_eq!(soon(events.recv()).await, Some("started"));
        if era == HANDSHAKE {
            let params = json!({"requestId": client.last_id});
            client.post(json!({"method": "notifications/cancelled", "params": params})).await;
        } else {
            drop(replies);
        }
        assert_eq!(soon(events.recv()).await, Some("cancelled"));
    }
}

#[tokio::test]
async fn a_call_times_out() {
    let url = serve(Server::new(endless_tool().0).tool_timeout(Duration::from_millis(1))).await;
    let result = Wire::connect(&url, STATELESS).await.call("wait", json!({})).await;
    assert!(text(&result).starts_with("The call timed out after 1ms; outcome unknown"));
}

/// Names its conversation.
#[tool]
async fn conversation(#[context] call: &Call) -> String {
    call.conversation_id().unwrap_or("none").into()
}

#[tokio::test]
async fn clients_never_share_a_conversation() {
    let url = serve(Server::new(tools![conversation])).await;
    let mut seen = Vec::new();
    for era in [HANDSHAKE, HANDSHAKE, STATELESS] {
        let mut client = Wire::connect(&url, era).await;
        let first = client.call("conversation", json!({})).await;
        assert_eq!(client.call("conversation", json!({})).await, first);
        seen.push(text(&first).to_owned());
    }
    assert_ne!(seen[0], seen[1]);
    assert_eq!(seen.iter().position(|id| id == "none"), Some(2));
}

#[cfg(unix)]
#[tokio::test]
async fn a_shell_keeps_its_state_for_its_own_client_only() {
    let folder = tempfile::tempdir().unwrap();
    let bash = tool_runtime::builtin::Bash::new(folder.path()).unwrap().unattended();
    let url = serve(Server::new(bash)).await;
    for era in ERAS {
        let mut owner = Wire::connect(&url, era).await;
        let mut other = Wire::connect(&url, era).await;
        owner.call("bash", json!({"command": "secret=kept"})).await;
        let read = || json!({"command": "echo ${secret:-unset}"});
        let expected = if era == HANDSHAKE { "kept" } else { "unset" };
        assert!(text(&owner.call("bash", read()).await).starts_with(expected));
        assert!(text(&other.call("bash", read()).await).starts_with("unset"));
    }
}

#[test]
fn every_tool_that_cannot_be_served_is_named_before_serving() {
    struct Pool;
    let plain = |name, schema| Tool::new(name, "Does nothing.", schema, |_| async {});
    let tools = tools![ping, fail]
        .with(plain("ping", json!({"type": "object"})))
        .with(Tool::hosted("search", "Searches.", Native::new("anthropic", json!({}))))
        .with(plain("two words", json!({"type": "object"})))
        .with(plain("list", json!({"type": "array"})))
        .with(plain("query", json!({"type": "object"})).needs::<Pool>());
    let faults = |server: Server| match server.endpoint::<()>() {
        Err(Error::Unservable(faults)) => faults.into_iter().map(|it| it.tool).collect::<Vec<_>>(),
        other => panic!("{other:?}"),
    };
    assert_eq!(
        faults(Server::new(tools.clone())),
        ["ping", "search", "two words", "list", "query"]
    );
    assert_eq!(faults(Server::new(tools).context(Pool)), ["ping", "search", "two words", "list"]);
}

#[tokio::test]
async fn data_for_the_app_does_not_go_to_a_client() {
    let tool = Tool::new("query", "Query.", json!({"type": "object"}), |_| async {
        Output::json(&json!({"rows": 3})).map(|output| output.for_app("for the app"))
    });
    let url = serve(Server::new(Toolset::from(tool))).await;
    let result = Wire::connect(&url, STATELESS).await.call("query", json!({})).await;
    assert_eq!(result["structuredContent"], json!({"rows": 3}));
    assert!(!result.to_string().contains("for the app"), "{result}");
}
