//! Reads a reply's text, and the sources that its passages cite.

use std::cell::LazyCell;
use std::collections::HashMap;
use std::ops::{Range, RangeInclusive};

use serde::Deserialize;
use serde_json::Value;

use crate::conversation::{Conversation, Message};

/// A passage of a reply, and one source that supports it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Citation {
    /// The passage, as bytes of [`Reply::text`](super::Reply::text).
    pub span: Range<usize>,
    /// The source's number in the reply, from 1. Citations of one source share it.
    pub number: usize,
    /// The source's title.
    pub title: Option<String>,
    /// The URL of a web page, or the `source` of a [`SearchResult`](crate::SearchResult).
    pub source: Option<String>,
    /// The source's own words.
    pub quote: String,
    /// Where they are in a PDF.
    pub pages: Option<RangeInclusive<u64>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Block {
    #[serde(rename = "type")]
    kind: String,
    text: String,
    citations: Value,
}

/// The text of the last reply. Pieces with something else between them become paragraphs.
pub(super) fn read(conversation: &Conversation) -> (String, Vec<Citation>) {
    let documents = LazyCell::new(|| documents(conversation.messages()));
    let (mut text, mut citations, mut numbers) = (String::new(), Vec::new(), HashMap::new());
    for message in conversation.last_reply() {
        let mut follows_text = false;
        for block in message.blocks().unwrap_or_default() {
            let block: Block = serde_json::from_str(block.get()).unwrap_or_default();
            let continues = std::mem::replace(&mut follows_text, block.kind == "text");
            if block.kind != "text" {
                continue;
            }
            if !continues && !text.is_empty() {
                text.push_str("\n\n");
            }
            let span = text.len()..text.len() + block.text.len();
            text.push_str(&block.text);
            for cited in items(&block.citations) {
                let mut citation = Citation::new(cited, span.clone());
                let document = cited["document_index"].as_u64();
                if let Some(index) = document {
                    citation.source = address(&documents, index, citation.title.as_deref());
                }
                let identity = match &citation.source {
                    Some(source) => (Some(source.clone()), None, None),
                    None => (None, citation.title.clone(), document),
                };
                let next = numbers.len() + 1;
                citation.number = *numbers.entry(identity).or_insert(next);
                citations.push(citation);
            }
        }
    }
    (text, citations)
}

impl Citation {
    fn new(cited: &Value, span: Range<usize>) -> Self {
        let page = |field: &str| cited[field].as_u64();
        // The API's end is exclusive.
        let pages = (page("start_page_number").zip(page("end_page_number")))
            .map(|(first, end)| first..=end.saturating_sub(1).max(first));
        Self {
            span,
            number: 0,
            title: words(&cited["title"]).or_else(|| words(&cited["document_title"])),
            source: words(&cited["url"]).or_else(|| words(&cited["source"])),
            quote: words(&cited["cited_text"]).unwrap_or_default(),
            pages,
        }
    }
}

struct Document {
    title: Option<String>,
    url: Option<String>,
}

/// The documents of prompts, results and fetched pages, which citations name by position.
fn documents(messages: &[Message]) -> Vec<Document> {
    let mut documents = Vec::new();
    for message in messages {
        for block in &message.values() {
            let (content, fetched) = (&block["content"], &block["content"]["content"]);
            let held = [block, fetched].into_iter().chain(items(content));
            documents.extend(held.filter(|held| held["type"] == "document").map(|held| Document {
                title: words(&held["title"]),
                url: words(&content["url"]).or_else(|| words(&held["source"]["url"])),
            }));
        }
    }
    documents
}

/// The server counts only the documents that the model saw, so a position is trusted only where
/// its title agrees. No address is better than a wrong one.
fn address(documents: &[Document], index: u64, title: Option<&str>) -> Option<String> {
    let agrees = |document: &&Document| document.title.as_deref() == title;
    let by_position = usize::try_from(index).ok().and_then(|index| documents.get(index));
    let by_title = || {
        let mut same = documents.iter().filter(agrees);
        same.next().filter(|first| same.all(|other| other.url == first.url))
    };
    by_position.filter(agrees).or_else(by_title)?.url.clone()
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn words(text: &Value) -> Option<String> {
    text.as_str().filter(|text| !text.trim().is_empty()).map(str::to_owned)
}
