//! Messages, kept as the JSON text that goes on the wire.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use super::Part;
use super::block::{Fields, Type};
use super::results::Annex;
use crate::tool::Content;

/// The `api` under which a message of results keeps its [`Annex`].
const ANNEX: &str = "tool-runtime";

/// Who a message is from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// A prompt, or the results of calls.
    User,
    /// A reply of the model.
    Assistant,
    /// A change of tools in mid-conversation.
    System,
}

/// One message of a conversation. It is encoded once and never changes. Cheap to clone.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Message(Arc<Inner>);

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Inner {
    role: Role,
    /// Text rather than nested JSON, so that no store or serde format can reorder it.
    content: Box<str>,
    #[serde(default)]
    original: Option<Original>,
    /// The blocks that end a prefix worth caching.
    #[serde(default)]
    breakpoints: Vec<usize>,
    #[serde(skip)]
    encoded: OnceLock<(Box<str>, Box<str>)>,
}

/// A reply as an API with another message format sent it, or the [`Annex`] of a message of results.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Original {
    pub(super) api: String,
    pub(super) json: String,
}

impl Message {
    pub(super) fn new<'a>(
        role: Role,
        blocks: impl Iterator<Item = &'a str> + Clone,
        original: Option<Original>,
    ) -> Self {
        let size: usize = blocks.clone().map(|block| block.len() + 1).sum();
        let mut content = String::with_capacity(size + 1);
        content.push('[');
        for (index, block) in blocks.enumerate() {
            content.extend([if index == 0 { "" } else { "," }, block]);
        }
        content.push(']');
        let (breakpoints, encoded) = Default::default();
        Self(Arc::new(Inner { role, content: content.into(), original, breakpoints, encoded }))
    }

    pub(super) fn of_results<'a>(
        blocks: impl Iterator<Item = &'a str> + Clone,
        annex: &Annex,
    ) -> Self {
        let saved = || Original { api: ANNEX.into(), json: to_json(annex) };
        Self::new(Role::User, blocks, (*annex != Annex::default()).then(saved))
    }

    /// The same message with other blocks in the same positions.
    pub(crate) fn with_blocks(&self, blocks: &[Value]) -> Self {
        let blocks: Vec<_> = blocks.iter().map(to_json).collect();
        Self::new(self.role(), blocks.iter().map(String::as_str), self.0.original.clone())
            .with_breakpoints(self.breakpoints().to_vec())
    }

    /// Empty unless this is a message of results. Only a damaged one gives an error.
    pub(super) fn annex(&self) -> serde_json::Result<Annex> {
        let saved = self.0.original.as_ref().filter(|original| original.api == ANNEX);
        saved.map_or(Ok(Annex::default()), |saved| serde_json::from_str(&saved.json))
    }

    pub(super) fn with_breakpoints(mut self, blocks: Vec<usize>) -> Self {
        Arc::make_mut(&mut self.0).breakpoints = blocks;
        self
    }

    pub(crate) fn breakpoints(&self) -> &[usize] {
        &self.0.breakpoints
    }

    /// Who it is from.
    pub fn role(&self) -> Role {
        self.0.role
    }

    /// Its blocks as a JSON array in Anthropic's form, which is also the stored form.
    pub fn json(&self) -> &str {
        &self.0.content
    }

    /// Its blocks, parsed.
    pub fn parts(&self) -> Vec<Part> {
        let annex = self.annex().unwrap_or_default();
        let app_data = |id: &str| annex.app_data.get(id).map(String::as_str);
        let blocks = self.blocks().unwrap_or_default().into_iter();
        blocks.map(|block| Part::parse(block.get()).with_app_data(app_data)).collect()
    }

    pub(crate) fn blocks(&self) -> serde_json::Result<Vec<&RawValue>> {
        serde_json::from_str(self.json())
    }

    /// Its blocks, to be changed or looked into.
    pub(crate) fn values(&self) -> Vec<Value> {
        serde_json::from_str(self.json()).unwrap_or_default()
    }

    pub(super) fn has_thinking(&self) -> bool {
        let is_thinking = |block: &&RawValue| Fields::of(block.get()).kind == Type::Thinking;
        self.blocks().unwrap_or_default().iter().any(is_thinking)
    }

    /// Its text. Pieces with something else between them become paragraphs.
    pub fn text(&self) -> String {
        let (mut whole, mut gap) = (String::new(), "");
        for part in self.parts() {
            gap = match part {
                Part::Content(Content::Text { text }) => {
                    whole.extend([gap, &text]);
                    ""
                }
                _ if whole.is_empty() => "",
                _ => "\n\n",
            };
        }
        whole
    }

    /// For providers: the reply as `api` sent it, if it came from there. See [`Turn::original`].
    ///
    /// [`Turn::original`]: crate::provider::Turn::original
    pub fn original(&self, api: &str) -> Option<&str> {
        self.0
            .original
            .as_ref()
            .filter(|original| original.api == api && self.role() == Role::Assistant)
            .map(|original| &*original.json)
    }

    pub(super) fn original_json(&self) -> Option<&str> {
        self.0.original.as_ref().map(|original| &*original.json)
    }

    /// For providers: what `encode` makes of this message, remembered for the first `api` to ask.
    pub fn encoded(&self, api: &str, encode: impl Fn(&Self) -> String) -> Cow<'_, str> {
        match self.0.encoded.get_or_init(|| (api.into(), encode(self).into())) {
            (first, encoded) if **first == *api => Cow::Borrowed(encoded),
            _ => encode(self).into(),
        }
    }
}

pub(super) fn to_json(value: &(impl Serialize + ?Sized)) -> String {
    serde_json::to_string(value).expect("blocks have string keys only")
}
