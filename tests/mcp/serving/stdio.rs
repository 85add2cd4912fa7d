use std::process::Stdio;

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, Command};

use crate::support::wire::{ERAS, HANDSHAKE, add_meta, hello, text};
use crate::support::{child, soon};

fn spawn() -> Child {
    let mut command = Command::from(child::command());
    command.env(child::HOSTED_TOOL, "search");
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

#[tokio::test]
async fn what_a_tool_prints_stays_out_of_the_protocol() {
    child::serve_if_child().await;
    for era in ERAS {
        let mut call = json!({"id": 2, "method": "tools/call", "params": {"name": "chatter"}});
        let messages = if era == HANDSHAKE {
            let start = json!({"id": 1, "method": "initialize", "params": hello(&json!({}))});
            vec![start, json!({"method": "notifications/initialized"}), call]
        } else {
            add_meta(&mut call["params"], &json!({}));
            vec![call]
        };
        let mut server = spawn();
        let mut input = server.stdin.take().unwrap();
        for mut message in messages {
            message["jsonrpc"] = "2.0".into();
            input.write_all(format!("{message}\r\n").as_bytes()).await.unwrap();
        }

        let mut lines = BufReader::new(server.stdout.take().unwrap()).lines();
        while soon(lines.next_line()).await.unwrap().unwrap() != child::READY {}
        let mut reply = Value::Null;
        while reply["id"] != 2 {
            reply = soon(lines.next_line()).await.unwrap().unwrap().parse().expect("only JSON");
        }
        assert_eq!(text(&reply["result"]), "0");

        drop(input);
        assert_eq!(soon(lines.next_line()).await.unwrap(), None);
        let ended = soon(server.wait_with_output()).await.unwrap();
        assert!(ended.status.success());
        let remarks = String::from_utf8(ended.stderr).unwrap();
        assert!(remarks.contains("`search` is not served"), "{remarks}");
        assert!(remarks.ends_with("a whole line\nfrom a child\nhalf a line"), "{remarks}");
    }
}

#[tokio::test]
async fn a_client_that_leaves_without_a_word_is_no_error() {
    assert!(soon(spawn().wait_with_output()).await.unwrap().status.success());
}
