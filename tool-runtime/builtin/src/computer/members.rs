//! The actions by name: their schemas, and how their arguments become typed requests.

use std::time::Duration;

use serde_json::{Map, Value, json};
use tool_runtime_core::{Call, ToolError};

use super::{Action, Button, Point, Region};
use crate::required;

pub(super) const MAX_SECONDS: u64 = 300;
const MAX_REPEATS: u64 = 1_000;

pub(super) struct Member {
    pub(super) name: &'static str,
    pub(super) summary: &'static str,
    required: &'static [&'static str],
    optional: &'static [&'static str],
}

const fn member(
    name: &'static str,
    summary: &'static str,
    required: &'static [&'static str],
    optional: &'static [&'static str],
) -> Member {
    Member { name, summary, required, optional }
}

const AT: &[&str] = &["coordinate", "text"];

pub(super) const MEMBERS: [Member; 17] = [
    member("screenshot", "See the whole screen.", &[], &[]),
    member("zoom", "See a part of the screen enlarged.", &["region"], &[]),
    member("cursor_position", "Find where the pointer is.", &[], &[]),
    member("mouse_move", "Move the pointer without clicking.", &["coordinate"], &[]),
    member("left_click", "Click the left button. `text` names keys to hold.", &[], AT),
    member("right_click", "Click the right button. `text` names keys to hold.", &[], AT),
    member("middle_click", "Click the middle button. `text` names keys to hold.", &[], AT),
    member("double_click", "Click the left button twice. `text` names keys to hold.", &[], AT),
    member("triple_click", "Click the left button 3 times. `text` names keys to hold.", &[], AT),
    member("left_mouse_down", "Press the left button and keep it down.", &[], &[]),
    member("left_mouse_up", "Release the left button.", &[], &[]),
    member(
        "left_click_drag",
        "Drag from `start_coordinate` to `coordinate`. `text` names keys to hold.",
        &["start_coordinate", "coordinate"],
        &["text"],
    ),
    member(
        "scroll",
        "Turn the mouse wheel. `text` names keys to hold.",
        &["scroll_direction", "scroll_amount"],
        AT,
    ),
    member("type", "Type `text` on the keyboard.", &["text"], &[]),
    member(
        "key",
        "Press the keys in `text`, such as `Return` or `ctrl+s`.",
        &["text"],
        &["repeat"],
    ),
    member("hold_key", "Keep the keys in `text` down for a while.", &["text", "duration"], &[]),
    member("wait", "Wait for the screen to change.", &["duration"], &[]),
];

impl Member {
    pub(super) fn schema(&self) -> Value {
        object(self.properties().collect(), self.required)
    }

    fn properties(&self) -> impl Iterator<Item = (String, Value)> {
        self.required.iter().chain(self.optional).map(|&name| (name.into(), property(name)))
    }
}

/// The description and schema of one tool for all actions.
pub(super) fn as_one() -> (String, Value) {
    let lines = MEMBERS.map(|member| format!("- `{}`: {}", member.name, member.summary));
    let mut properties: Map<_, _> = MEMBERS.iter().flat_map(Member::properties).collect();
    let actions = MEMBERS.map(|member| member.name);
    properties.insert("action".into(), json!({"type": "string", "enum": actions}));
    let description =
        format!("Use a desktop's screen, mouse and keyboard.\n\n{}", lines.join("\n"));
    (description, object(properties, &["action"]))
}

fn object(properties: Map<String, Value>, required: &[&str]) -> Value {
    json!({
        "type": "object",
        "properties": properties,
        "required": required,
        "additionalProperties": false,
    })
}

fn property(name: &str) -> Value {
    let pixels = |count: u8, description| {
        json!({
            "type": "array",
            "description": description,
            "items": {"type": "integer", "minimum": 0},
            "minItems": count,
            "maxItems": count,
        })
    };
    match name {
        "coordinate" | "start_coordinate" => pixels(2, "[x, y] in pixels from the top left."),
        "region" => pixels(4, "[left, top, right, bottom] in pixels from the top left."),
        "scroll_direction" => json!({"type": "string", "enum": ["up", "down", "left", "right"]}),
        "scroll_amount" => number("integer", 0, MAX_REPEATS, "Notches of the wheel."),
        "repeat" => number("integer", 1, MAX_REPEATS, "How many times; once if left out."),
        "duration" => number("number", 0, MAX_SECONDS, "Seconds."),
        _ => json!({"type": "string"}),
    }
}

fn number(kind: &str, minimum: u64, maximum: u64, description: &str) -> Value {
    json!({"type": kind, "description": description, "minimum": minimum, "maximum": maximum})
}

pub(super) enum Command {
    Look(Option<Region>),
    Cursor,
    Wait(Duration),
    Input(Action),
}

impl Command {
    pub(super) fn parse(action: &str, call: &Call, size: (u32, u32)) -> Result<Self, ToolError> {
        let it = Arguments { call, size };
        let click = |button, count| {
            let (at, holding) = (it.point("coordinate")?, it.holding()?);
            Ok::<_, ToolError>(Action::Click { button, count, at, holding })
        };
        Ok(Self::Input(match action {
            "screenshot" => return Ok(Self::Look(None)),
            "zoom" => return Ok(Self::Look(Some(it.region()?))),
            "cursor_position" => return Ok(Self::Cursor),
            "wait" => return Ok(Self::Wait(it.duration()?)),
            "mouse_move" => Action::Move(it.required_point("coordinate")?),
            "left_click" => click(Button::Left, 1)?,
            "right_click" => click(Button::Right, 1)?,
            "middle_click" => click(Button::Middle, 1)?,
            "double_click" => click(Button::Left, 2)?,
            "triple_click" => click(Button::Left, 3)?,
            "left_mouse_down" => Action::MouseDown,
            "left_mouse_up" => Action::MouseUp,
            "left_click_drag" => Action::Drag {
                from: it.required_point("start_coordinate")?,
                to: it.required_point("coordinate")?,
                holding: it.holding()?,
            },
            "scroll" => Action::Scroll {
                direction: it.required("scroll_direction")?,
                amount: it.required("scroll_amount")?,
                at: it.point("coordinate")?,
                holding: it.holding()?,
            },
            "type" => Action::Type(it.required("text")?),
            "key" => Action::Key {
                keys: it.required("text")?,
                repeat: call.argument::<Option<u32>>("repeat")?.unwrap_or(1),
            },
            "hold_key" => Action::HoldKey { keys: it.required("text")?, duration: it.duration()? },
            _ => return Err(ToolError::new(format!("There is no action `{action}`."))),
        }))
    }
}

struct Arguments<'a> {
    call: &'a Call,
    size: (u32, u32),
}

impl Arguments<'_> {
    fn required<T: serde::de::DeserializeOwned>(&self, name: &str) -> Result<T, ToolError> {
        required(self.call.argument(name)?, name)
    }

    fn holding(&self) -> Result<Option<String>, ToolError> {
        Ok(self.call.argument::<Option<String>>("text")?.filter(|keys| !keys.is_empty()))
    }

    fn duration(&self) -> Result<Duration, ToolError> {
        Ok(Duration::try_from_secs_f64(self.required("duration")?)?)
    }

    fn point(&self, name: &str) -> Result<Option<Point>, ToolError> {
        let (width, height) = self.size;
        match self.call.argument::<Option<[u32; 2]>>(name)? {
            Some([x, y]) if x >= width || y >= height => Err(ToolError::new(format!(
                "Not done: [{x}, {y}] is off the screen, which is {width} by {height} pixels."
            ))),
            point => Ok(point.map(|[x, y]| Point { x, y })),
        }
    }

    fn required_point(&self, name: &str) -> Result<Point, ToolError> {
        required(self.point(name)?, name)
    }

    fn region(&self) -> Result<Region, ToolError> {
        let ([x, y, right, bottom], (width, height)) = (self.required("region")?, self.size);
        if x >= right || y >= bottom || right > width || bottom > height {
            return Err(ToolError::new(format!(
                "`region` must be [left, top, right, bottom], not empty, and on the screen, which \
                 is {width} by {height} pixels."
            )));
        }
        Ok(Region { corner: Point { x, y }, width: right - x, height: bottom - y })
    }
}
