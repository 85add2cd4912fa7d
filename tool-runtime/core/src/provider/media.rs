//! Keeps the images and documents that tools return within what one request can carry.

use std::borrow::Cow;

use serde_json::json;

use crate::conversation::Message;

const NOTE: &str = "[An image or document was left out: this conversation has no room for more.]";

/// The message with notes in place of as many of its results' last images and PDFs as do not fit
/// into `room` bytes. Earlier messages go first, so what was sent once is always sent the same.
pub(super) fn fit(message: &Message, room: usize) -> Cow<'_, Message> {
    let mut excess = message.json().len().saturating_sub(room);
    let mut blocks = if excess == 0 { Vec::new() } else { message.values() };
    let results = blocks.iter_mut().filter(|block| block["type"] == "tool_result");
    let pieces = results.filter_map(|result| result.get_mut("content")?.as_array_mut());
    let media = pieces.flatten().filter(|piece| piece["source"]["type"] == "base64");
    let mut left_out = 0;
    for piece in media.rev() {
        if excess > 0 {
            excess = excess.saturating_sub(piece["source"]["data"].as_str().map_or(0, str::len));
            (*piece, left_out) = (json!({"type": "text", "text": NOTE}), left_out + 1);
        }
    }
    if left_out == 0 {
        return Cow::Borrowed(message);
    }
    tracing::warn!(left_out, "the request has no room for more images and documents");
    Cow::Owned(message.with_blocks(&blocks))
}
