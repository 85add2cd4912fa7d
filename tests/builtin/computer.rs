use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Value, json};
use tool_runtime::builtin::{Action, Button, Computer, Desktop, Direction, Point, Region};
use tool_runtime::{Content, Image, ToolError, Toolset};

use crate::support::{assert_refused, told};

const ONE_PIXEL_GIF: &[u8] =
    b"GIF89a\x01\0\x01\0\x80\0\0\0\0\0\xff\xff\xff,\0\0\0\0\x01\0\x01\0\0\x02\x02D\x01\0;";

#[derive(Clone, Default)]
pub(crate) struct Recorder {
    pub(crate) actions: Arc<Mutex<Vec<Action>>>,
    regions: Arc<Mutex<Vec<Option<Region>>>>,
}

impl Desktop for Recorder {
    fn size(&self) -> (u32, u32) {
        (800, 600)
    }

    async fn screenshot(&self, region: Option<Region>) -> Result<Image, ToolError> {
        self.regions.lock().unwrap().push(region);
        Ok(Image::new(ONE_PIXEL_GIF)?)
    }

    async fn cursor_position(&self) -> Result<Point, ToolError> {
        Ok(Point { x: 3, y: 4 })
    }

    async fn perform(&self, action: Action) -> Result<(), ToolError> {
        assert_ne!(action, Action::Type("crash".into()));
        self.actions.lock().unwrap().push(action);
        Ok(())
    }
}

fn inputs() -> Vec<(&'static str, Value, Action)> {
    let (origin, far) = (Point { x: 0, y: 0 }, Point { x: 799, y: 599 });
    let click = |button, count| Action::Click { button, count, at: None, holding: None };
    let shift = || Some("shift".to_owned());
    vec![
        ("mouse_move", json!({"coordinate": [799, 599]}), Action::Move(far)),
        (
            "left_click",
            json!({"coordinate": [0, 0], "text": "shift"}),
            Action::Click { button: Button::Left, count: 1, at: Some(origin), holding: shift() },
        ),
        ("right_click", json!({"coordinate": null, "text": ""}), click(Button::Right, 1)),
        ("middle_click", json!({}), click(Button::Middle, 1)),
        ("double_click", json!({}), click(Button::Left, 2)),
        ("triple_click", json!({}), click(Button::Left, 3)),
        ("left_mouse_down", json!({}), Action::MouseDown),
        ("left_mouse_up", json!({}), Action::MouseUp),
        (
            "left_click_drag",
            json!({"start_coordinate": [0, 0], "coordinate": [799, 599], "text": "shift"}),
            Action::Drag { from: origin, to: far, holding: shift() },
        ),
        (
            "scroll",
            json!({"scroll_direction": "down", "scroll_amount": 3, "text": "shift"}),
            Action::Scroll { direction: Direction::Down, amount: 3, at: None, holding: shift() },
        ),
        ("type", json!({"text": "雪"}), Action::Type("雪".into())),
        ("key", json!({"text": "ctrl+s"}), Action::Key { keys: "ctrl+s".into(), repeat: 1 }),
        ("key", json!({"text": "Up", "repeat": 4}), Action::Key { keys: "Up".into(), repeat: 4 }),
        (
            "hold_key",
            json!({"text": "a", "duration": 0.5}),
            Action::HoldKey { keys: "a".into(), duration: Duration::from_millis(500) },
        ),
    ]
}

#[tokio::test]
async fn each_input_reaches_the_desktop_typed_in_both_forms() {
    let desktop = Recorder::default();
    let members = Toolset::from(Computer::new(desktop.clone()).unattended());
    let single = Toolset::from(Computer::new(desktop.clone()).unattended().single_tool());
    for (name, mut arguments, action) in inputs() {
        members.call(&format!("computer_{name}"), arguments.clone()).await.unwrap();
        arguments["action"] = name.into();
        single.call("computer", arguments).await.unwrap();
        assert_eq!(desktop.actions.lock().unwrap().split_off(0), [action.clone(), action]);
    }
}

#[tokio::test]
async fn looking_needs_no_approval_and_input_does() {
    let desktop = Recorder::default();
    let tools = Toolset::from(Computer::new(desktop.clone()));
    let screenshot = tools.call("computer_screenshot", "").await.unwrap();
    assert!(matches!(screenshot.content(), [Content::Image(_)]));
    tools.call("computer_zoom", json!({"region": [700, 100, 800, 600]})).await.unwrap();
    let region = Region { corner: Point { x: 700, y: 100 }, width: 100, height: 500 };
    assert_eq!(*desktop.regions.lock().unwrap(), [None, Some(region)]);
    assert_eq!(told(tools.call("computer_cursor_position", "")).await.unwrap(), "X=3, Y=4");

    for (name, arguments, _) in inputs() {
        let name = format!("computer_{name}");
        assert_refused(told(tools.call(&name, arguments)).await, "needs approval");
    }
}

#[tokio::test(start_paused = true)]
async fn the_longest_wait_ends_before_its_timeout() {
    let (tools, start) =
        (Toolset::from(Computer::new(Recorder::default())), tokio::time::Instant::now());
    tools.call("computer_wait", json!({"duration": 300})).await.unwrap();
    assert_eq!(start.elapsed().as_secs(), 300);
}

#[tokio::test]
async fn impossible_actions_never_reach_the_desktop() {
    let desktop = Recorder::default();
    let tools = Toolset::from(Computer::new(desktop.clone()).unattended().single_tool());
    for (arguments, cause) in [
        (json!({"action": "left_click", "coordinate": [800, 0]}), "800 by 600"),
        (json!({"action": "mouse_move", "coordinate": [-1, 0]}), "coordinate[0]"),
        (json!({"action": "mouse_move"}), "needs `coordinate`"),
        (json!({"action": "zoom", "region": [9, 9, 9, 20]}), "not empty"),
        (json!({"action": "wait", "duration": 1e99}), "300"),
    ] {
        assert_refused(told(tools.call("computer", arguments)).await, cause);
    }
    assert!(desktop.actions.lock().unwrap().is_empty());
}
