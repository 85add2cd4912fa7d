//! Results, and what is kept beside their blocks where no request reads it.
//!
//! A positional serde format cannot take a new field, so all of this is saved inside strings that
//! format version 1 has anyway: an open call's `result`, and a message's `original`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Part;
use super::message::to_json;
use super::outcome::StoredResult;
use crate::tool::{Content, Output, ToolError};

/// The result of a call that has finished.
#[derive(Clone, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub(super) struct Finished {
    /// The `tool_result` block.
    pub(super) block: String,
    /// See [`Output::for_app`](crate::Output::for_app). As JSON text.
    pub(super) app_data: Option<String>,
}

/// The result that a call gets in place of running.
#[derive(Clone, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub(super) enum Decided {
    /// A `tool_result` block that is ready to send.
    Block(String),
    /// The app's answer, still whole, since the run that takes it sets the limit on its size.
    Answer(StoredResult),
}

/// What a call's `result` string holds, as JSON, when it is not a bare block.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
enum Envelope {
    WithAppData { block: String, app_data: String },
    Answer(StoredResult),
}

/// What a message of results keeps beside its blocks.
#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Annex {
    /// As JSON text, by call id.
    pub(super) app_data: BTreeMap<String, String>,
    /// One of the results ended the run, and stands for the model's answer to the user.
    pub(super) answers_user: bool,
}

impl Finished {
    pub(super) fn part(&self) -> Part {
        Part::parse(&self.block).with_app_data(|_| self.app_data.as_deref())
    }
}

impl From<String> for Finished {
    fn from(saved: String) -> Self {
        match serde_json::from_str(&saved) {
            Ok(Envelope::WithAppData { block, app_data }) => {
                Self { block, app_data: Some(app_data) }
            }
            _ => Self { block: saved, app_data: None },
        }
    }
}

impl From<Finished> for String {
    fn from(Finished { block, app_data }: Finished) -> Self {
        match app_data {
            Some(app_data) => to_json(&Envelope::WithAppData { block, app_data }),
            None => block,
        }
    }
}

impl From<String> for Decided {
    fn from(saved: String) -> Self {
        match serde_json::from_str(&saved) {
            Ok(Envelope::Answer(answer)) => Self::Answer(answer),
            _ => Self::Block(saved),
        }
    }
}

impl From<Decided> for String {
    fn from(decided: Decided) -> Self {
        match decided {
            Decided::Block(block) => block,
            Decided::Answer(answer) => to_json(&Envelope::Answer(answer)),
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
    let text = text_only.then(|| Vec::from_iter(pieces.iter().map(|it| it.to_text())).join("\n"));
    let content = match (&pieces[..], &text) {
        ([], _) => None,
        (_, Some(text)) | ([Content::Text { text }], _) => Some(Body::Text(text)),
        _ => Some(Body::Pieces(&pieces)),
    };
    to_json(&Block { tool_use_id: id, toolset_name, content, is_error: error.is_some() })
}
