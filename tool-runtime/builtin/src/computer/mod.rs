//! A screen, a mouse and a keyboard.

mod desktop;
mod members;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

pub use desktop::{Action, Button, Desktop, Direction, Point, Region};
use members::{Command, MAX_SECONDS, MEMBERS};
use serde_json::json;
use tokio::sync::Mutex;
use tool_runtime_core::tooling::History;
use tool_runtime_core::{Call, Native, Output, Tool, ToolError, Toolset};

const TIMEOUT: Duration = Duration::from_secs(MAX_SECONDS + 60);

/// Lets a model see and use a [`Desktop`].
///
/// It is one tool per action, such as `computer_left_click`, which Claude gets as its toolset
/// `computer_toolset_20260801`. Mouse and keyboard input waits for approval until you say
/// [`unattended`](Self::unattended).
pub struct Computer<D> {
    desktop: D,
    unattended: bool,
    single_tool: bool,
    /// Held during an action, as there is one mouse. Names the latest turn in which one failed.
    failed: Mutex<Option<String>>,
}

impl<D: Desktop> Computer<D> {
    /// Tools for `desktop`.
    pub fn new(desktop: D) -> Self {
        Self { desktop, unattended: false, single_tool: false, failed: Mutex::default() }
    }

    /// Clicks and types without asking for approval.
    #[must_use]
    pub fn unattended(self) -> Self {
        Self { unattended: true, ..self }
    }

    /// Offers one tool, `computer`, with an `action` argument. Claude gets it as
    /// `computer_20251124`, which is for models before 5.5; later ones take only the toolset.
    ///
    /// Approval is by tool, so in this form screenshots need it too.
    #[must_use]
    pub fn single_tool(self) -> Self {
        Self { single_tool: true, ..self }
    }

    async fn run(&self, action: &str, call: &Call) -> Result<Output, ToolError> {
        let turn = call.context::<History>().ok().map(|history| history.reply_key().to_owned());
        let mut failed = self.failed.lock().await;
        // It counts as failed until it is done, since a timeout or a panic would not come back.
        let earlier = std::mem::replace(&mut *failed, turn.clone());
        let request = Command::parse(action, call, self.desktop.size())?;
        // Text that was meant for a field would go to whatever has the focus instead.
        if matches!(request, Command::Input(_)) && turn.is_some() && earlier == turn {
            return Err(ToolError::new("Not done, because an earlier action of this turn failed."));
        }
        let output = self.serve(request).await?;
        *failed = earlier;
        Ok(output)
    }

    async fn serve(&self, request: Command) -> Result<Output, ToolError> {
        match request {
            Command::Look(region) => return self.desktop.screenshot(region).await.map(Output::new),
            Command::Cursor => {
                let Point { x, y } = self.desktop.cursor_position().await?;
                return Ok(Output::new(format!("X={x}, Y={y}")));
            }
            Command::Wait(duration) => tokio::time::sleep(duration).await,
            Command::Input(action) => self.desktop.perform(action).await?,
        }
        Ok(Output::new("Done."))
    }

    /// With no `action`, the call names it.
    fn tool(
        self: &Arc<Self>,
        action: Option<&'static str>,
        description: &str,
        schema: serde_json::Value,
    ) -> Tool {
        let name = action.map_or("computer".into(), |action| format!("computer_{action}"));
        let computer = Arc::clone(self);
        let run = move |call: Call| {
            let computer = Arc::clone(&computer);
            async move {
                let action = action.map_or_else(|| call.argument("action"), Ok)?;
                computer.run(action, &call).await
            }
        };
        let tool = Tool::new(name, description, schema, run).timeout(TIMEOUT);
        match action {
            Some("screenshot" | "zoom" | "cursor_position") => tool.read_only(),
            // Not read-only, or the screenshot that follows it would start at the same time.
            Some("wait") => tool.idempotent(),
            _ if self.unattended => tool,
            _ => tool.confirm(),
        }
    }
}

impl<D: Desktop> From<Computer<D>> for Toolset {
    fn from(computer: Computer<D>) -> Self {
        let computer = Arc::new(computer);
        let (width, height) = computer.desktop.size();
        if computer.single_tool {
            let definition = json!({
                "type": "computer_20251124",
                "name": "computer",
                "display_width_px": width,
                "display_height_px": height,
                "enable_zoom": true,
            });
            let native = Native::new("anthropic", definition).beta("computer-use-2025-11-24");
            let (description, schema) = members::as_one();
            return computer.tool(None, &description, schema).native(native).into();
        }
        let native = Native::new("anthropic", json!({"type": "computer_toolset_20260801"}));
        let tools = MEMBERS.iter().map(|it| computer.tool(Some(it.name), it.summary, it.schema()));
        tools.map(|tool| tool.native(native.clone())).collect()
    }
}

impl<D> fmt::Debug for Computer<D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Computer").field("unattended", &self.unattended).finish_non_exhaustive()
    }
}
