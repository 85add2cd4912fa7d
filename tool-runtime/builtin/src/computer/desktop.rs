//! What the app implements.

use std::time::Duration;

use serde::Deserialize;
use tool_runtime_core::{Image, ToolError};

/// A screen with a mouse and a keyboard, for a [`Computer`](super::Computer).
///
/// Write the methods as `async fn`. They are called one at a time, and only with points that lie
/// on the screen. `examples/computer` has one for X11.
pub trait Desktop: Send + Sync + 'static {
    /// The width and height of a screenshot, in whose pixels all points are given.
    ///
    /// Providers shrink large images, and the model's points then miss. Stay at about 1280 by 800,
    /// and scale both ways if the real screen is larger.
    fn size(&self) -> (u32, u32);

    /// A picture of the whole screen, or of one region enlarged.
    fn screenshot(
        &self,
        region: Option<Region>,
    ) -> impl Future<Output = Result<Image, ToolError>> + Send;

    /// Where the mouse pointer is.
    fn cursor_position(&self) -> impl Future<Output = Result<Point, ToolError>> + Send;

    /// Uses the mouse or the keyboard.
    fn perform(&self, action: Action) -> impl Future<Output = Result<(), ToolError>> + Send;
}

/// Input from a model.
///
/// Keys are X11 names joined by `+`, such as `ctrl+s` or `Page_Down`, in any letter case. They and
/// the text come from the model as they are, so keep them out of command lines that a shell reads.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    /// Move the pointer.
    Move(Point),
    /// Click a button.
    Click {
        /// Which button.
        button: Button,
        /// From 1 to 3 times.
        count: u8,
        /// Where, if not where the pointer is.
        at: Option<Point>,
        /// Keys to hold meanwhile.
        holding: Option<String>,
    },
    /// Press the left button, and keep it down.
    MouseDown,
    /// Release the left button.
    MouseUp,
    /// Drag with the left button.
    Drag {
        /// Where to press.
        from: Point,
        /// Where to release.
        to: Point,
        /// Keys to hold meanwhile.
        holding: Option<String>,
    },
    /// Turn the wheel.
    Scroll {
        /// Which way.
        direction: Direction,
        /// By how many notches.
        amount: u32,
        /// Where, if not where the pointer is.
        at: Option<Point>,
        /// Keys to hold meanwhile.
        holding: Option<String>,
    },
    /// Type text.
    Type(String),
    /// Press and release keys.
    Key {
        /// The key or combination.
        keys: String,
        /// How many times.
        repeat: u32,
    },
    /// Keep keys down for a while.
    HoldKey {
        /// The key or combination.
        keys: String,
        /// For how long.
        duration: Duration,
    },
}

/// A pixel of the screen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Point {
    /// From the left edge.
    pub x: u32,
    /// From the top edge.
    pub y: u32,
}

/// A part of the screen, never empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Region {
    /// Its top left pixel.
    pub corner: Point,
    /// In pixels.
    pub width: u32,
    /// In pixels.
    pub height: u32,
}

/// A mouse button.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Button {
    Left,
    Middle,
    Right,
}

/// A way to scroll.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Direction {
    Up,
    Down,
    Left,
    Right,
}
