use std::process::Command;
use std::time::Duration;

use tool_runtime::mcp::Client;
use tool_runtime::{ToolErrorKind, Toolset, json};

use crate::support::wire::{HANDSHAKE, STATELESS};
use crate::support::{child, soon};

#[tokio::test]
async fn a_child_gets_only_the_variables_that_it_is_given_and_harmless_ones() {
    // Stands for the app's secrets: cargo sets it for every test.
    let secret = "CARGO_MANIFEST_DIR";
    assert!(std::env::var_os(secret).is_some());
    let mut command = child::command();
    let client = Client::command(command.env("TOKEN", "given").env_remove("HOME"));
    assert!(!format!("{client:?}").contains("given"));
    let tools = client.connect().await.unwrap().tools();
    let path = std::env::var("PATH").unwrap();
    for (name, value) in [(secret, "unset"), ("TOKEN", "given"), ("HOME", "unset"), ("PATH", &path)]
    {
        assert_eq!(tools.call("variable", json!({"name": name})).await.unwrap().text(), value);
    }
}

#[tokio::test]
async fn a_child_that_dies_leaves_one_outcome_unknown_and_later_calls_not_run() {
    let client = || Client::command(&mut child::command());
    for (client, era) in [(client(), STATELESS), (client().legacy_handshake(), HANDSHAKE)] {
        let connection = client.connect().await.unwrap();
        assert_eq!(connection.protocol_version(), era);
        let tools = connection.tools();
        let during = soon(tools.call("crash", "{}")).await.unwrap_err();
        assert_eq!(during.kind(), ToolErrorKind::OutcomeUnknown, "{during}");
        let after = soon(tools.call("crash", "{}")).await.unwrap_err();
        assert!(after.message().starts_with("Not run"), "{after}");
    }
}

async fn process_id(tools: &Toolset) -> String {
    tools.call("process_id", "{}").await.unwrap().to_string()
}

fn is_running(id: &str) -> bool {
    Command::new("sh").args(["-c", "kill -0 $0", id]).output().unwrap().status.success()
}

#[tokio::test]
async fn a_child_runs_as_long_as_its_tools_or_until_closed() {
    let tools = Toolset::from(Client::command(&mut child::command()).connect().await.unwrap());
    let id = process_id(&tools).await;
    assert!(is_running(&id));
    drop(tools);
    soon(async {
        while is_running(&id) {
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    })
    .await;

    let connection = Client::command(&mut child::command()).connect().await.unwrap();
    let tools = connection.tools();
    let id = process_id(&tools).await;
    soon(connection.close()).await;
    assert!(!is_running(&id));
    assert!(tools.call("process_id", "{}").await.unwrap_err().message().starts_with("Not run"));
}

#[tokio::test]
async fn a_child_that_is_no_server_is_an_error_that_says_so() {
    let shell = |script| Client::command(Command::new("sh").args(["-c", script]));
    for (client, expected) in [
        (
            Client::command(&mut Command::new("no-such-server")),
            "`no-such-server`: it did not start",
        ),
        (shell("read line"), "`sh`: it closed the connection without answering"),
        (shell("exec sleep 60").connect_timeout(Duration::from_millis(50)), "more than 50ms"),
        (shell("true").bearer_token("t"), "takes no headers"),
    ] {
        let error = soon(client.connect()).await.unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}
