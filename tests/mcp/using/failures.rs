use std::time::Duration;

use axum::Router;
use axum::response::Redirect;
use axum::routing::any;
use tool_runtime::mcp::{Client, Server};
use tool_runtime::{ToolErrorKind, json, tools};

use crate::support::foreign::{acting, answering, text_result};
use crate::support::{endless_tool, listen, serve, serve_app, soon};

fn in_both_eras(url: &str) -> [Client; 2] {
    [Client::url(url), Client::url(url).legacy_handshake()]
}

#[tokio::test]
async fn progress_comes_through_and_a_dropped_call_is_cancelled_on_the_server() {
    let (wait, mut events) = endless_tool();
    let url = serve(Server::new(wait)).await;
    for client in in_both_eras(&url) {
        let tools = client.connect().await.unwrap().tools();
        let (sender, mut reports) = tokio::sync::mpsc::unbounded_channel();
        let call = tools.call("wait", "{}").on_progress(move |report| _ = sender.send(report));
        tokio::select! {
            outcome = call => panic!("{outcome:?}"),
            report = soon(reports.recv()) => assert_eq!(report.unwrap().message, "waiting"),
        }
        assert_eq!(soon(events.recv()).await, Some("started"));
        assert_eq!(soon(events.recv()).await, Some("cancelled"));
    }
}

#[tokio::test]
async fn a_silent_server_times_out() {
    let url = serve(Server::new(endless_tool().0)).await;
    let connection = Client::url(url).tool_timeout(Duration::from_millis(20)).connect().await;
    let error = soon(connection.unwrap().tools().call("wait", "{}")).await.unwrap_err();
    assert!(error.message().starts_with("The call timed out after 20ms; outcome unknown"));
}

#[tokio::test]
async fn an_http_server_that_dies_leaves_one_outcome_unknown_and_later_calls_not_run() {
    for era in 0..2 {
        let (wait, mut events) = endless_tool();
        let (listener, url) = listen().await;
        // Ending a runtime closes every socket at once, as the end of a process does.
        let process = tokio::runtime::Builder::new_multi_thread().enable_all().build().unwrap();
        let listener = listener.into_std().unwrap();
        process.spawn(async { Server::new(wait).http_on(listener.try_into().unwrap()).await });

        let client = in_both_eras(&format!("{url}?key=secret")).into_iter().nth(era).unwrap();
        let tools = client.connect().await.unwrap().tools();
        let die = async {
            events.recv().await;
            tokio::task::spawn_blocking(move || drop(process)).await.unwrap();
        };
        let (during, ()) = tokio::join!(soon(tools.call("wait", "{}")), die);
        assert_eq!(during.unwrap_err().kind(), ToolErrorKind::OutcomeUnknown);
        let after = soon(tools.call("wait", "{}")).await.unwrap_err().to_string();
        assert!(after.starts_with("Not run") && !after.contains("secret"), "{after}");
    }
}

#[tokio::test]
async fn a_reply_without_a_result_is_an_error_result() {
    use ToolErrorKind::{Failed, OutcomeUnknown};
    let question = json!({"method": "roots/list"});
    for (reply, kind, expected) in [
        (json!({"error": {"code": -32602, "message": "no such tool"}}), Failed, "no such tool"),
        (json!({"error": {"code": -32603, "message": "boom"}}), OutcomeUnknown, "boom"),
        (json!({"result": {"content": 5}}), OutcomeUnknown, "no tool result"),
        (
            json!({"result": {"resultType": "input_required", "inputRequests": {"q": question}}}),
            Failed,
            "asks for input",
        ),
    ] {
        let tools = acting(move |_| reply.clone()).await.connect().await.unwrap().tools();
        let error = soon(tools.call("act", "{}")).await.unwrap_err();
        assert!(error.kind() == kind && error.message().contains(expected), "{error:?}");
    }
}

#[tokio::test]
async fn a_call_that_is_put_off_is_sent_again_with_its_state() {
    let client = acting(|params| match params["requestState"].as_str() {
        Some(state) => text_result(state),
        None => json!({"result": {"resultType": "input_required", "requestState": "later"}}),
    });
    let tools = client.await.connect().await.unwrap().tools();
    assert_eq!(tools.call("act", "{}").await.unwrap().text(), "later");
}

#[tokio::test]
async fn a_list_without_an_end_is_refused() {
    let client = answering(|_, _| json!({"result": {"tools": [], "nextCursor": "again"}})).await;
    let error = client.connect().await.unwrap_err().to_string();
    assert!(error.contains("did not finish within 1000 pages"), "{error}");
}

#[tokio::test]
async fn redirects_are_followed_only_on_the_same_origin() {
    let elsewhere = serve(Server::new(tools![])).await;
    let app = Router::new()
        .route("/mcp", any(async || Redirect::temporary("/mcp/")))
        .route("/mcp/", Server::new(tools![]).instructions("Be brief.").endpoint().unwrap())
        .route("/mcp/away", any(async move || Redirect::temporary(&elsewhere)));
    let url = serve_app(app).await;
    assert_eq!(Client::url(&url).connect().await.unwrap().instructions(), Some("Be brief."));
    let error = Client::url(format!("{url}/away")).connect().await.unwrap_err().to_string();
    assert!(error.contains("307"), "{error}");
}

#[tokio::test]
async fn a_wrong_address_or_header_is_named_without_its_secrets() {
    let url = serve_app(Router::new()).await;
    for (client, expected) in [
        (Client::url("localhost:1/mcp?key=secret"), "starts with `http://`"),
        (Client::url(&url).header("x-key", "secret\n"), "the header \"x-key\""),
        (Client::url(format!("{url}?key=secret")), "404"),
    ] {
        let shown = format!("{client:?}");
        let error = soon(client.connect()).await.unwrap_err().to_string();
        assert!(error.contains(expected) && !(shown + &error).contains("secret"), "{error}");
    }
}
