//! A view of arguments that are still being written.

use jiter::{JsonValue, PartialMode};
use serde_json::Value;

/// A new view is due once this share of the text is new, so that all views together read the text
/// about this many times, however finely it is cut.
const STEP: usize = 64;

/// Collects the fragments of [`Event::CallArguments`](crate::Event::CallArguments) for one call.
///
/// The views are for showing progress. They are not validated, and their last string or number may
/// be cut short. No tool runs on them.
///
/// ```
/// use tool_runtime::{PartialArguments, json};
///
/// let mut arguments = PartialArguments::new();
/// let view = arguments.push(r#"{"path": "notes.md", "text": "Dear Ann"#);
/// assert_eq!(view, Some(json!({"path": "notes.md", "text": "Dear Ann"})));
/// ```
#[derive(Clone, Debug, Default)]
pub struct PartialArguments {
    text: String,
    /// How much of the text the last view was made from.
    viewed: usize,
}

impl PartialArguments {
    /// No arguments yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a fragment, and gives a new [`view`](Self::view) if 1/64 of the text has come since the
    /// last. That keeps the total time linear.
    pub fn push(&mut self, fragment: &str) -> Option<Value> {
        self.text.push_str(fragment);
        if (self.text.len() - self.viewed).saturating_mul(STEP) < self.text.len() {
            return None;
        }
        self.viewed = self.text.len();
        self.view()
    }

    /// All of the arguments so far, or `None` if the text is not the start of a JSON object. Each
    /// call reads the whole text.
    pub fn view(&self) -> Option<Value> {
        let (text, cut) = (self.text.as_bytes(), PartialMode::TrailingStrings);
        let so_far = JsonValue::parse_with_config(text, false, cut).ok()?;
        serde_json::from_slice(&so_far.to_json()).ok().filter(Value::is_object)
    }
}
