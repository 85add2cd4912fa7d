//! Keeps the images and documents that tools return within what one request can carry.

use serde_json::{Value, json};

use super::Message;

/// A request holds 32 MB, and the text of a full context window takes about 4.
const MAX_HISTORY_BYTES: usize = 28_000_000;

const NOTE: &str = "[An image or document was left out: this conversation has no room for more.]";

impl Message {
    /// Leaves out as many of its results' last images and PDFs as `history` has no room for. Once
    /// in the history, they would make every later request too large.
    pub(super) fn fitted_after(self, history: &[Self]) -> Self {
        let size: usize = history.iter().chain([&self]).map(|message| message.json().len()).sum();
        let mut excess = size.saturating_sub(MAX_HISTORY_BYTES);
        if excess == 0 {
            return self;
        }
        let mut blocks: Vec<Value> = serde_json::from_str(self.json()).unwrap_or_default();
        let results = blocks.iter_mut().filter(|block| block["type"] == "tool_result");
        let pieces = results.filter_map(|result| result.get_mut("content")?.as_array_mut());
        let media = pieces.flatten().filter(|piece| piece["source"]["type"] == "base64");
        let mut left_out = 0;
        for piece in media.rev() {
            if excess > 0 {
                excess =
                    excess.saturating_sub(piece["source"]["data"].as_str().map_or(0, str::len));
                (*piece, left_out) = (json!({"type": "text", "text": NOTE}), left_out + 1);
            }
        }
        if left_out == 0 {
            return self;
        }
        tracing::warn!(left_out, "the conversation has no room for more images and documents");
        self.with_blocks(&blocks)
    }
}
