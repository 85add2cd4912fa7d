//! Keeps content that can be cited within what the API takes. One breach in the history would
//! spoil every later request.

use serde_json::{Value, json};

use super::{Message, Role};
use crate::tool::{Content, Document, SearchResult, Source};

/// A result holds search results only, or none. Text beside them becomes a search result of its
/// own, so that it is not cited as theirs. Beside anything else they become text.
pub(super) fn unmixed(pieces: &[&Content]) -> Option<Vec<Content>> {
    let is_result = |piece: &&Content| matches!(piece, Content::SearchResult(_));
    if !pieces.iter().any(is_result) || pieces.iter().all(is_result) {
        return None;
    }
    let stay_citable = pieces.iter().all(|piece| is_result(piece) || piece.as_text().is_some());
    let convert = |piece: &&Content| match piece {
        Content::Text { text } if stay_citable => {
            SearchResult::new("tool", "Note from the tool", text).into()
        }
        Content::SearchResult(_) if !stay_citable => as_text(piece).into(),
        other => Content::clone(other),
    };
    Some(pieces.iter().map(convert).collect())
}

/// A piece for a reader that takes only text.
pub(super) fn as_text(piece: &Content) -> String {
    match piece {
        Content::Text { text }
        | Content::Document(Document { source: Source::Text { data: text, .. }, .. }) => {
            text.clone()
        }
        Content::SearchResult(SearchResult { source, title, content, .. }) => {
            let text: Vec<_> = content.iter().map(as_text).collect();
            format!("{title} ({source})\n{}", text.join("\n"))
        }
        _ => "[Content that is not text was left out.]".into(),
    }
}

impl Message {
    /// Citations are on for all of the app's documents or for none, so new ones follow the first
    /// message that had any.
    pub(super) fn citable_like(self, history: &[Self]) -> Self {
        // Inside a JSON string the quotes would be escaped.
        let has_document = |message: &&Self| {
            message.role() == Role::User && message.json().contains(r#""type":"document""#)
        };
        if !has_document(&&self) {
            return self;
        }
        let is_citable = |document: &Value| document["citations"]["enabled"] == true;
        let first = history.iter().find(has_document).unwrap_or(&self);
        let citable = documents(&mut parsed(first)).any(|document| is_citable(document));

        let (mut blocks, mut changed) = (parsed(&self), false);
        for document in documents(&mut blocks).filter(|document| is_citable(document) != citable) {
            (document["citations"], changed) = (json!({"enabled": citable}), true);
        }
        if !changed {
            return self;
        }
        tracing::warn!(citable, "a document follows the conversation's first in being citable");
        self.with_blocks(&blocks)
    }
}

fn parsed(message: &Message) -> Vec<Value> {
    serde_json::from_str(message.json()).unwrap_or_default()
}

fn documents(blocks: &mut [Value]) -> impl Iterator<Item = &mut Value> {
    let pieces = blocks.iter_mut().flat_map(|block| match block["type"] == "tool_result" {
        true => {
            let content = block.get_mut("content").and_then(Value::as_array_mut);
            content.map_or(&mut [][..], Vec::as_mut_slice)
        }
        false => std::slice::from_mut(block),
    });
    pieces.filter(|piece| piece["type"] == "document")
}
