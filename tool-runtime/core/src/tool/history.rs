//! What a conversation has done with a tool before.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// Where a call stands in its conversation, for a tool that keeps state such as a shell.
///
/// An agent supplies it as context: `call.context::<History>()`. A direct call has none, and nor
/// has one that was started early.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct History {
    reply_key: String,
    earlier_calls: u32,
    /// Looked up on demand, as few tools ask.
    #[serde(skip)]
    previous_result: Option<Arc<dyn Fn() -> Option<String> + Send + Sync>>,
}

impl History {
    #[cfg(feature = "agent")]
    pub(crate) fn new(
        reply_key: &str,
        earlier_calls: u32,
        previous_result: impl Fn() -> Option<String> + Send + Sync + 'static,
    ) -> Self {
        Self {
            reply_key: reply_key.into(),
            earlier_calls,
            previous_result: Some(Arc::new(previous_result)),
        }
    }

    /// A key that the calls of one reply share, and no others. The model wrote such calls without
    /// seeing each other's results.
    pub fn reply_key(&self) -> &str {
        &self.reply_key
    }

    /// How many calls of this tool the conversation started before, in any process. A tool can tell
    /// from it that its state was lost.
    pub fn earlier_calls(&self) -> u32 {
        self.earlier_calls
    }

    /// The text that the conversation's previous call of this tool gave, in any process. `None`
    /// unless the model had read it when it wrote this call.
    pub fn previous_result(&self) -> Option<String> {
        self.previous_result.as_ref()?()
    }
}

impl fmt::Debug for History {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("History")
            .field("earlier_calls", &self.earlier_calls)
            .finish_non_exhaustive()
    }
}
