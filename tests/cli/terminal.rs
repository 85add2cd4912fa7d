//! On a pseudo-terminal, which `script` from util-linux supplies.

use std::io::{Read, Write};
use std::process::{Child, Command};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use serde_json::json;
use tool_runtime::testing::{At, Fault, ScriptedModel, call, say};

use crate::app::{App, DELETED, HARNESS_ARGUMENTS, app};
use crate::chat::chat;

struct Terminal {
    child: Child,
    output: Receiver<u8>,
}

impl Terminal {
    fn open(app: App) -> Self {
        let line = format!(r#"exec "$APP" {}"#, HARNESS_ARGUMENTS.join(" "));
        let mut command = Command::new("script");
        app.prepare(&mut command).args(["-qec", &line, "/dev/null"]).env("TERM", "xterm");
        let mut child = command.env("APP", std::env::current_exe().unwrap()).spawn().unwrap();
        let (screen, (sender, output)) = (child.stdout.take().unwrap(), channel());
        let screen = std::io::BufReader::new(screen);
        std::thread::spawn(move || screen.bytes().flatten().try_for_each(|byte| sender.send(byte)));
        let mut terminal = Self { child, output };
        terminal.until("the app starts");
        terminal
    }

    /// What appears up to and including `text`.
    fn until(&mut self, text: &str) -> String {
        let mut seen = Vec::new();
        while !seen.ends_with(text.as_bytes()) {
            let byte = self.output.recv_timeout(Duration::from_secs(120));
            seen.push(byte.unwrap_or_else(|_| panic!("no {text:?} in {}", seen.escape_ascii())));
        }
        String::from_utf8(seen).unwrap()
    }

    fn press(&mut self, keys: &str) {
        self.child.stdin.as_mut().unwrap().write_all(keys.as_bytes()).unwrap();
    }

    fn exit_code(&mut self) -> i32 {
        let _keyboard = self.child.stdin.take();
        self.child.wait().unwrap().code().unwrap()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = (self.child.kill(), self.child.wait());
    }
}

#[test]
#[ignore = "needs util-linux's `script`"]
fn call_asks_and_takes_only_yes() {
    for (answer, code, end) in [("yes\n", 0, DELETED), ("\n", 1, "not run"), ("yo\n", 1, "not run")]
    {
        let mut terminal = Terminal::open(app(&["call", "delete_note", r#"{"id": 7}"#]));
        let question = terminal.until("[y/N] ");
        assert!(question.contains(r#""id": 7"#) && !question.contains(DELETED), "{question}");
        terminal.press(answer);
        assert_eq!(terminal.until(end).contains(DELETED), code == 0);
        assert_eq!(terminal.exit_code(), code);
    }
}

#[test]
#[ignore = "needs util-linux's `script`"]
fn colour_yields_to_no_color_and_results_stay_text() {
    assert!(Terminal::open(app(&["list"])).until("hang_up").contains('\u{1b}'));
    let plain = app(&["list"]).variable("NO_COLOR", "1");
    assert!(!Terminal::open(plain).until("hang_up").contains('\u{1b}'));
    let sly = app(&["call", "echo_text", r#"{"text": "\u001b[2J."}"#]);
    assert!(Terminal::open(sly).until("[2J.").ends_with(r"\u001b[2J."));
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs util-linux's `script`"]
async fn chat_asks_about_each_call() {
    let both = call("delete_note", json!({"id": 1})).call("delete_note", json!({"id": 2}));
    let model = ScriptedModel::start([both, say("One is gone.")]).await;
    let mut terminal = Terminal::open(chat(&model, &[]));

    terminal.press("Delete both\n");
    assert!(terminal.until("[y/N] ").contains(r#""id": 1"#));
    terminal.press("n\n");
    assert!(terminal.until("[y/N] ").contains(r#""id": 2"#));
    terminal.press("Y\n");
    assert_eq!(terminal.until("One is gone.").matches(DELETED).count(), 1);
    terminal.press("\u{4}");

    assert_eq!(terminal.exit_code(), 0);
    let results = model.requests()[1].body()["messages"][2]["content"].clone();
    assert!(results[0]["is_error"] == true && results[1]["is_error"] != true, "{results}");
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs util-linux's `script`"]
async fn text_streams_and_ctrl_c_stops_the_reply_but_not_the_chat() {
    let endless = say("Once upon").fault(At::End, Fault::Stall);
    let model = ScriptedModel::start([endless, say("Short.")]).await;
    let mut terminal = Terminal::open(chat(&model, &[]));

    terminal.press("A story\n");
    terminal.until("Once upon");
    terminal.press("\u{3}");
    terminal.until("(stopped)");
    terminal.press("Shorter\n");
    terminal.until("Short.");
    terminal.press("\u{4}");

    assert_eq!(terminal.exit_code(), 0);
}
