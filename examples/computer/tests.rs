//! Checks each action against what a window of `xev` receives.

use std::process::Stdio;
use std::time::Duration;

use tokio::io::{AsyncBufReadExt, BufReader, Lines};
use tokio::process::{ChildStdout, Command};
use tool_runtime::builtin::Computer;
use tool_runtime::{Toolset, json};

use crate::x11::X11;

/// Skips xev's output up to the next line that has `part`.
async fn expect(events: &mut Lines<BufReader<ChildStdout>>, part: &str) {
    let search = async { while !events.next_line().await.unwrap().unwrap().contains(part) {} };
    tokio::time::timeout(Duration::from_secs(30), search).await.expect(part);
}

#[tokio::test]
#[ignore = "needs the 1920 by 1200 display that tests/builtin/system.sh starts"]
async fn a_window_receives_every_action() {
    let display = std::env::var("TEST_DISPLAY").unwrap();
    let mut xev = Command::new("xev");
    xev.args(["-display", &display, "-geometry", "1920x1200+0+0"]);
    let mut xev = xev.stdout(Stdio::piped()).kill_on_drop(true).spawn().unwrap();
    let events = &mut BufReader::new(xev.stdout.take().unwrap()).lines();
    expect(events, "Expose").await;
    let tools = Toolset::from(Computer::new(X11::connect(display).await.unwrap()).unattended());

    // The model's screen is 1280 by 800, so real pixels are half as many again.
    let drag = json!({"start_coordinate": [20, 20], "coordinate": [40, 60]});
    let scroll = json!({"scroll_direction": "down", "scroll_amount": 2});
    for (action, arguments, received) in [
        ("mouse_move", json!({"coordinate": [100, 200]}), &["root:(150,300)"][..]),
        ("right_click", json!({"text": "Shift"}), &["state 0x1, button 3", "KeyRelease"]),
        ("middle_click", json!({}), &["state 0x0, button 2"]),
        ("triple_click", json!({}), &["state 0x0, button 1"; 3]),
        ("left_mouse_down", json!({}), &["ButtonPress"]),
        ("left_mouse_up", json!({}), &["ButtonRelease"]),
        ("left_click_drag", drag, &["ButtonPress", "(30,30)", "ButtonRelease", "(60,90)"]),
        ("scroll", scroll, &["state 0x0, button 5"; 2]),
        ("key", json!({"text": "CTRL+S"}), &["state 0x4, keycode 39 (keysym 0x73, s)"]),
        ("key", json!({"text": "ctrl+-"}), &["state 0x4, keycode 20 (keysym 0x2d, minus)"]),
        ("key", json!({"text": "page_down", "repeat": 2}), &["Next"; 4]),
        ("hold_key", json!({"text": "enter", "duration": 0.1}), &["Return", "KeyRelease"]),
        ("type", json!({"text": "--help"}), &["minus", "0x68, h"]),
        ("type", json!({"text": "É雪"}), &["Eacute", "U96EA"]),
    ] {
        tools.call(&format!("computer_{action}"), arguments).await.unwrap();
        for part in received {
            expect(events, part).await;
        }
    }
    assert_eq!(tools.call("computer_cursor_position", "").await.unwrap().text(), "X=40, Y=60");
    tools.call("computer_zoom", json!({"region": [0, 0, 100, 100]})).await.unwrap();
    for no_key in ["version", "a version", "--help"] {
        tools.call("computer_key", json!({"text": no_key})).await.unwrap_err();
    }
}
