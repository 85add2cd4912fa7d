//! Stored messages, reduced to what both APIs can say: text, images, files, calls and results.

use std::borrow::Cow;
use std::hash::Hasher;

use serde::Serialize;

use crate::conversation::{Message, Part};
use crate::tool::{Content, Document, Output, Source};

pub(super) enum Piece<'a> {
    Text(Cow<'a, str>),
    /// By its address, which can be a `data:` URL.
    Image(Cow<'a, str>),
    File {
        name: String,
        data_url: Cow<'a, str>,
    },
    FileAt(&'a str),
}

impl<'a> Piece<'a> {
    fn of(content: &'a Content) -> Self {
        match content {
            Content::Text { text } => Self::Text(text.into()),
            Content::Image(image) => Self::Image(url(&image.source)),
            Content::Document(document) => Self::of_document(document),
            Content::SearchResult(_) => Self::Text(content.to_text().into()),
            Content::Block(block) => {
                Self::Text(left_out(&format!("A block of type {}", block["type"])))
            }
        }
    }

    fn of_document(document: &'a Document) -> Self {
        match (&document.source, document.title.as_deref()) {
            (Source::Text { data, .. }, None) => Self::Text(data.into()),
            (Source::Text { data, .. }, Some(title)) => {
                Self::Text(format!("{title}\n{data}").into())
            }
            (Source::Url { url }, _) => Self::FileAt(url),
            (source, title) => Self::File {
                name: format!("{}.pdf", title.unwrap_or("document").trim_end_matches(".pdf")),
                data_url: url(source),
            },
        }
    }

    pub(super) fn as_text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }
}

/// Tells the model that something is missing, so that it does not make it up.
pub(super) fn left_out(what: &str) -> Cow<'static, str> {
    format!("[{what} is left out: this API cannot show it.]").into()
}

fn url(source: &Source) -> Cow<'_, str> {
    match source {
        Source::Url { url } => url.into(),
        Source::Base64 { media_type, data } | Source::Text { media_type, data } => {
            format!("data:{media_type};base64,{data}").into()
        }
    }
}

/// What the user says in a message, apart from results.
pub(super) fn prompt(parts: &[Part]) -> Vec<Piece<'_>> {
    let contents = parts.iter().filter_map(|part| match part {
        Part::Content(content) => Some(content),
        _ => None,
    });
    contents.map(Piece::of).collect()
}

/// The id and the content of each result.
pub(super) fn results(parts: &[Part]) -> impl Iterator<Item = (&str, Vec<Piece<'_>>)> {
    parts.iter().filter_map(|part| match part {
        Part::Result { id, output, is_error } => Some((&**id, result(output, *is_error))),
        _ => None,
    })
}

fn result(output: &Output, is_error: bool) -> Vec<Piece<'_>> {
    let mut pieces: Vec<_> = output.content().iter().map(Piece::of).collect();
    match pieces.first_mut() {
        // Neither API has a flag for it.
        Some(Piece::Text(text)) if is_error => *text = format!("Error: {text}").into(),
        _ if is_error => pieces.insert(0, Piece::Text("Error:".into())),
        _ => {}
    }
    pieces
}

/// What a message or a result says.
#[derive(Serialize)]
#[serde(untagged)]
pub(super) enum Said<T> {
    Text(String),
    Parts(Vec<T>),
}

impl<T> Said<T> {
    /// One string, which every server takes, if all of the pieces are text.
    pub(super) fn of<'a>(pieces: &'a [Piece<'a>], part: impl Fn(&'a Piece<'a>) -> T) -> Self {
        match pieces.iter().map(Piece::as_text).collect::<Option<Vec<_>>>() {
            Some(text) => Self::Text(text.join("\n\n")),
            None => Self::Parts(pieces.iter().map(part).collect()),
        }
    }
}

#[derive(Serialize)]
pub(super) struct Call {
    #[serde(skip)]
    pub(super) id: String,
    pub(super) name: String,
    /// Always a JSON object, since many servers parse the history's arguments.
    pub(super) arguments: String,
}

pub(super) fn calls(reply: &Message) -> Vec<Call> {
    let call = |part| match part {
        Part::Call { id, name, arguments } => Some(Call { id, name: plain(&name), arguments }),
        _ => None,
    };
    reply.parts().into_iter().filter_map(call).collect()
}

/// A model can make up a name, such as `multi_tool_use.parallel`, that no history may hold.
fn plain(name: &str) -> String {
    let allowed = |c: char| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' };
    name.chars().map(allowed).take(64).collect()
}

/// Stands for `id` in nine letters and digits, the one form that every server takes.
pub(super) fn short_id(id: &str) -> String {
    const DIGITS: &[u8; 62] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
    let mut hasher = fnv::FnvHasher::default();
    hasher.write(id.as_bytes());
    let digit = |place| DIGITS[(hasher.finish() / 62_u64.pow(place) % 62) as usize];
    (0..9).map(digit).map(char::from).collect()
}
