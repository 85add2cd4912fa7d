//! Messages, kept as the JSON text that goes on the wire.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use super::citable;
use super::outcome::with_app_data;
use super::results::Annex;
use crate::tool::{Content, Document, Image, Output, SearchResult, ToolError};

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

/// One block of a message.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Part {
    /// Text, an image, a document, or a block that only its provider understands.
    Content(Content),
    /// A call of one of the app's tools.
    Call {
        /// The call's id.
        id: String,
        /// The tool's name.
        name: String,
        /// The arguments as JSON text, exactly as the model wrote them.
        arguments: String,
    },
    /// The result of a call.
    Result {
        /// The call's id.
        id: String,
        /// What the model was told, and any [`app_data`](Output::app_data).
        output: Output,
        /// Whether the call failed.
        is_error: bool,
    },
}

/// The fields of a block that the loop looks at.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Fields<'a> {
    #[serde(borrow, rename = "type")]
    pub(super) kind: Cow<'a, str>,
    pub(super) id: Option<String>,
    pub(super) name: Option<String>,
    pub(super) toolset_name: Option<String>,
    pub(super) tool_use_id: Option<String>,
    pub(super) is_error: Option<bool>,
    pub(super) caller: Value,
    #[serde(borrow)]
    pub(super) text: Option<&'a RawValue>,
    #[serde(borrow)]
    pub(super) input: Option<&'a RawValue>,
    #[serde(borrow)]
    content: Option<&'a RawValue>,
}

impl Fields<'_> {
    /// The name of the app's tool, which for a member of a provider's toolset has both parts.
    pub(super) fn tool_name(&self) -> String {
        let name = self.name.as_deref().unwrap_or_default();
        self.toolset_name.as_ref().map_or_else(|| name.to_owned(), |set| format!("{set}_{name}"))
    }
}

impl Part {
    pub(super) fn parse(block: &str) -> Self {
        let fields: Fields<'_> = serde_json::from_str(block).unwrap_or_default();
        match &*fields.kind {
            "tool_use" => Self::Call {
                name: fields.tool_name(),
                arguments: fields.input.map_or("{}", RawValue::get).to_owned(),
                id: fields.id.unwrap_or_default(),
            },
            "tool_result" => {
                let content = fields.content.map_or("[]", RawValue::get);
                let output = match serde_json::from_str::<String>(content) {
                    Ok(text) => Output::new(text),
                    Err(_) => serde_json::from_str::<Vec<Content>>(content)
                        .into_iter()
                        .flatten()
                        .collect(),
                };
                let is_error = fields.is_error.unwrap_or(false);
                Self::Result { id: fields.tool_use_id.unwrap_or_default(), output, is_error }
            }
            _ => Self::Content(serde_json::from_str(block).unwrap_or(Content::Block(Value::Null))),
        }
    }

    /// Gives a result the app data that `find` has for its call's id, as JSON text.
    pub(super) fn with_app_data<'a>(mut self, find: impl FnOnce(&str) -> Option<&'a str>) -> Self {
        if let Self::Result { id, output, .. } = &mut self {
            *output = with_app_data(std::mem::take(output), find(id));
        }
        self
    }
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
    pub(super) fn with_blocks(&self, blocks: &[Value]) -> Self {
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

/// A `tool_result` block.
pub(super) fn result_block(
    id: &str,
    toolset_name: Option<&str>,
    text_only: bool,
    outcome: &Result<Output, ToolError>,
    note: Option<&str>,
) -> String {
    #[derive(Serialize)]
    #[serde(untagged)]
    enum Body<'a> {
        Text(&'a str),
        Pieces(&'a [&'a Content]),
    }
    #[derive(Serialize)]
    #[serde(tag = "type", rename = "tool_result")]
    struct Block<'a> {
        tool_use_id: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        toolset_name: Option<&'a str>,
        #[serde(skip_serializing_if = "Option::is_none")]
        content: Option<Body<'a>>,
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        is_error: bool,
    }

    let error = outcome.as_ref().err().map(|error| Content::from(error.to_string()));
    let note = note.map(Content::from);
    let pieces = outcome.iter().flat_map(Output::content).chain(&error).chain(&note);
    let pieces: Vec<_> = pieces.filter(|piece| !piece.is_blank()).collect();
    let changed = match text_only && !pieces.is_empty() {
        true => {
            let lines: Vec<_> = pieces.iter().copied().map(citable::as_text).collect();
            Some(vec![lines.join("\n").into()])
        }
        false => citable::unmixed(&pieces),
    };
    let pieces = changed.as_ref().map_or(pieces, |changed| changed.iter().collect());
    let content = match pieces[..] {
        [] => None,
        [Content::Text { text }] => Some(Body::Text(text)),
        _ => Some(Body::Pieces(&pieces)),
    };
    to_json(&Block { tool_use_id: id, toolset_name, content, is_error: error.is_some() })
}

pub(super) fn to_json(value: &(impl Serialize + ?Sized)) -> String {
    serde_json::to_string(value).expect("blocks have string keys only")
}

/// What the user says: text, or text with images and documents.
///
/// ```
/// use tool_runtime::{Image, Prompt};
///
/// let prompt = Prompt::from(Image::url("https://example.com/chart.png")).with("What is the trend?");
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Prompt {
    pieces: Vec<Content>,
    /// The pieces that end a prefix worth caching.
    breakpoints: BTreeSet<usize>,
}

impl Prompt {
    /// Adds text, an image or a document.
    #[must_use]
    pub fn with(mut self, content: impl Into<Content>) -> Self {
        let mut content = content.into();
        // A marker in the history would count against the request's limit for ever.
        let is_marked = match &mut content {
            Content::Block(Value::Object(block)) => block.remove("cache_control").is_some(),
            _ => false,
        };
        self.pieces.extend(Some(content).filter(|content| !content.is_blank()));
        if is_marked { self.cache_breakpoint() } else { self }
    }

    /// Has the provider cache everything up to here, for other conversations that start the same
    /// way: a long document, say, before each one's own question.
    ///
    /// A request to Anthropic carries the conversation's latest two, or four with
    /// [`Cache::Off`](crate::Cache::Off).
    #[must_use]
    pub fn cache_breakpoint(mut self) -> Self {
        self.breakpoints.extend(self.pieces.len().checked_sub(1));
        self
    }

    /// The user message that says this. `None` if it says nothing.
    pub fn into_message(self) -> Option<Message> {
        let blocks: Vec<_> = self.pieces.iter().map(to_json).collect();
        let message = Message::new(Role::User, blocks.iter().map(String::as_str), None);
        (!blocks.is_empty()).then(|| message.with_breakpoints(Vec::from_iter(self.breakpoints)))
    }
}

macro_rules! prompt_from {
    ($($piece:ty),*) => {$(
        impl From<$piece> for Prompt {
            fn from(piece: $piece) -> Self {
                Self::default().with(piece)
            }
        }
    )*};
}

prompt_from!(&str, String, Image, Document, SearchResult);

impl From<&String> for Prompt {
    fn from(text: &String) -> Self {
        text.as_str().into()
    }
}

impl From<Vec<Content>> for Prompt {
    fn from(pieces: Vec<Content>) -> Self {
        pieces.into_iter().fold(Self::default(), Self::with)
    }
}
