//! The history as the API takes it. The conversation keeps what was really said.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::{Value, json};

use super::API;
use crate::conversation::{Message, Role};
use crate::provider::media;
use crate::tool::{Content, SearchResult};

/// A request holds 32 MB, and the text of a full context window takes about 4.
const MAX_HISTORY_BYTES: usize = 28_000_000;

// Inside a JSON string the quotes would be escaped.
const DOCUMENT: &str = r#""type":"document""#;
const SEARCH_RESULT: &str = r#""type":"search_result""#;

/// The blocks of each message, as a JSON array. Each message is looked at once, and most need no change.
pub(super) fn contents<'a>(messages: &[&'a Message]) -> Vec<Cow<'a, str>> {
    let mut room = MAX_HISTORY_BYTES;
    let content = |(at, &message): (usize, &&'a Message)| {
        let changed = (message.role() == Role::User).then(|| {
            message.encoded(API, |it| change(it, &messages[..at], room).unwrap_or_default())
        });
        let content = changed.filter(|it| !it.is_empty()).unwrap_or(message.json().into());
        room = room.saturating_sub(content.len());
        content
    };
    messages.iter().enumerate().map(content).collect()
}

fn change(message: &Message, earlier: &[&Message], room: usize) -> Option<String> {
    let fitted = media::fit(message, room);
    let mut blocks = Vec::new();
    if holds(&fitted, DOCUMENT) || holds(&fitted, SEARCH_RESULT) {
        blocks = fitted.values();
    }
    let results = blocks.iter_mut().filter_map(result_pieces);
    let unmixed = results.fold(false, |changed, pieces| unmix(pieces) | changed);
    match (agree_on_citations(&mut blocks, earlier) || unmixed, fitted) {
        (true, _) => Some(Value::from(blocks).to_string()),
        (false, Cow::Owned(fitted)) => Some(fitted.json().into()),
        (false, Cow::Borrowed(_)) => None,
    }
}

fn holds(message: &Message, kind: &str) -> bool {
    message.role() == Role::User && message.json().contains(kind)
}

/// A result holds search results only, or none. Text beside them becomes a search result of its
/// own, so that it is not cited as theirs. Beside anything else they become text.
fn unmix(pieces: &mut [Value]) -> bool {
    let is_result = |piece: &Value| piece["type"] == "search_result";
    if !pieces.iter().any(is_result) || pieces.iter().all(is_result) {
        return false;
    }
    let stay_citable = pieces.iter().all(|piece| is_result(piece) || piece["type"] == "text");
    for piece in pieces.iter_mut().filter(|piece| is_result(piece) != stay_citable) {
        let text = Content::deserialize(&*piece).map(|it| it.to_text()).unwrap_or_default();
        *piece = json!(match stay_citable {
            true => Content::from(SearchResult::new("tool", "Note from the tool", text)),
            false => Content::from(text),
        });
    }
    true
}

/// Citations are on for all of the app's documents or for none, so later ones follow the first.
fn agree_on_citations(blocks: &mut [Value], earlier: &[&Message]) -> bool {
    let is_citable = |document: &mut Value| document["citations"]["enabled"] == true;
    if documents(blocks).next().is_none() {
        return false;
    }
    let citable = match earlier.iter().find(|message| holds(message, DOCUMENT)) {
        Some(first) => documents(&mut first.values()).any(is_citable),
        None => documents(blocks).any(is_citable),
    };
    let mut changed = false;
    for document in documents(blocks) {
        if is_citable(document) != citable {
            tracing::warn!(citable, "a document follows the conversation's first in being citable");
            (document["citations"], changed) = (json!({"enabled": citable}), true);
        }
    }
    changed
}

fn result_pieces(block: &mut Value) -> Option<&mut [Value]> {
    let is_result = block["type"] == "tool_result";
    Some(block.get_mut("content").filter(|_| is_result)?.as_array_mut()?)
}

fn documents(blocks: &mut [Value]) -> impl Iterator<Item = &mut Value> {
    let pieces = blocks.iter_mut().flat_map(|block| match block["type"] == "tool_result" {
        true => result_pieces(block).unwrap_or_default(),
        false => std::slice::from_mut(block),
    });
    pieces.filter(|piece| piece["type"] == "document")
}
