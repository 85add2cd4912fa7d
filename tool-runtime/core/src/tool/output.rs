//! What a tool gives back.

use std::borrow::Cow;
use std::fmt;

use serde::Serialize;
use serde_json::Value;

use super::non_finite::SpeltOut;
use super::{Content, Document, Image, SearchResult, Source, ToolError, ToolErrorKind};

/// Leaves room for the rest of the conversation in a request of 32 MB.
const MAX_MEDIA_BYTES: usize = 20_000_000;

/// The result of a successful call.
///
/// Most tools return text or something `Serialize`. Build an `Output` to mix text with images and
/// documents, to add data for the app, or to end the run.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Output {
    content: Vec<Content>,
    app_data: Option<Box<Value>>,
    is_json: bool,
    ends_run: bool,
}

impl Output {
    /// A result with one piece of content.
    pub fn new(content: impl Into<Content>) -> Self {
        Self { content: vec![content.into()], ..Self::default() }
    }

    /// A value as compact JSON text. The numbers that JSON lacks become the strings
    /// `"NaN (not a number)"`, `"Infinity"` and `"-Infinity"`.
    ///
    /// # Errors
    /// The value has no JSON form, such as a map whose keys are not strings. The tool has run by
    /// then, so the error's kind is [`ToolErrorKind::OutcomeUnknown`] and a write is not repeated.
    pub fn json(value: &(impl Serialize + ?Sized)) -> Result<Self, ToolError> {
        let text = serde_json::to_string(&SpeltOut(value)).map_err(|error| {
            let message = format!("The tool ran, but its result has no JSON form: {error}");
            ToolError::of(ToolErrorKind::OutcomeUnknown, message)
        })?;
        Ok(Self { is_json: true, ..Self::new(text) })
    }

    /// Adds a piece of content.
    #[must_use]
    pub fn with(mut self, content: impl Into<Content>) -> Self {
        self.content.push(content.into());
        self
    }

    /// Sets data that the app gets and the model never sees, such as the rows of a table.
    ///
    /// It is saved with the conversation, and is never cut. Read it with
    /// [`app_data`](Self::app_data).
    ///
    /// ```
    /// use tool_runtime::{Output, json};
    ///
    /// let output = Output::new("3 rows").for_app(json!([4, 8, 15]));
    /// assert_eq!(output.text(), "3 rows");
    /// assert_eq!(output.app_data(), Some(&json!([4, 8, 15])));
    /// ```
    #[must_use]
    pub fn for_app(self, data: impl Into<Value>) -> Self {
        Self { app_data: Some(Box::new(data.into())), ..self }
    }

    /// Ends the run without asking the model again. This result's text is the reply.
    #[must_use]
    pub fn end_run(self) -> Self {
        Self { ends_run: true, ..self }
    }

    /// Its pieces, in order.
    pub fn content(&self) -> &[Content] {
        &self.content
    }

    /// Its text pieces, one per line.
    pub fn text(&self) -> Cow<'_, str> {
        match self.content.as_slice() {
            [Content::Text { text }] => text.into(),
            pieces => {
                pieces.iter().filter_map(Content::as_text).collect::<Vec<_>>().join("\n").into()
            }
        }
    }

    /// The JSON text of a result made by [`json`](Self::json), unless it had to be cut.
    pub fn as_json(&self) -> Option<&str> {
        self.content.first().and_then(Content::as_text).filter(|_| self.is_json)
    }

    /// The data that was given to [`for_app`](Self::for_app).
    pub fn app_data(&self) -> Option<&Value> {
        self.app_data.as_deref()
    }

    /// See [`end_run`](Self::end_run).
    pub fn ends_run(&self) -> bool {
        self.ends_run
    }

    /// Cuts the text to `max_bytes` in all, and leaves out media that no request could carry.
    pub(super) fn for_model(mut self, max_bytes: usize) -> Self {
        let mut room = Room { text: max_bytes, media: MAX_MEDIA_BYTES, left_out: 0 };
        self.content.retain_mut(|piece| room.fit(piece));
        if room.left_out > 0 {
            self.is_json = false;
            match self.content.last_mut() {
                Some(Content::Text { text }) => *text += &left_out(room.left_out),
                _ => self.content.push(left_out(room.left_out).trim_start().into()),
            }
        }
        self
    }
}

struct Room {
    text: usize,
    media: usize,
    left_out: usize,
}

impl Room {
    /// Takes room for as much of `piece` as fits, and says whether to keep it.
    fn fit(&mut self, piece: &mut Content) -> bool {
        let size = match piece {
            Content::Text { text }
            | Content::Document(Document { source: Source::Text { data: text, .. }, .. }) => {
                let whole = text.len();
                text.truncate(text.floor_char_boundary(self.text));
                // After a cut nothing more is kept, so that what remains has no hole.
                self.text = self.text.saturating_sub(whole);
                self.left_out += whole - text.len();
                return text.len() == whole || !text.trim().is_empty();
            }
            Content::SearchResult(result) => {
                result.content.retain_mut(|piece| self.fit(piece));
                return !result.content.is_empty();
            }
            Content::Image(Image { source }) | Content::Document(Document { source, .. }) => {
                source.len()
            }
            Content::Block(block) => block.to_string().len(),
        };
        let fits = size <= self.media;
        if fits {
            self.media -= size;
        } else {
            self.left_out += size;
        }
        fits
    }
}

fn left_out(bytes: usize) -> String {
    format!("\n[Result truncated: {bytes} more bytes were left out. Ask for less at a time.]")
}

pub(super) fn truncate(text: &mut String, max_bytes: usize) {
    let (whole, kept) = (text.len(), text.floor_char_boundary(max_bytes));
    if kept < whole {
        text.replace_range(kept.., &left_out(whole - kept));
    }
}

impl fmt::Display for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text())
    }
}

impl<C: Into<Content>> FromIterator<C> for Output {
    fn from_iter<I: IntoIterator<Item = C>>(pieces: I) -> Self {
        Self { content: pieces.into_iter().map(Into::into).collect(), ..Self::default() }
    }
}

/// Sends any `Serialize` value as JSON.
///
/// A `#[tool]` function can return such a value bare. The wrapper is for generic code and closures.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Json<T>(pub T);

/// What a tool's handler may return.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be the result of a tool",
    note = "return text, an `Output`, `Json(value)`, or a `Result` of one of these"
)]
pub trait IntoOutput {
    /// The result for the model.
    ///
    /// # Errors
    /// The call failed.
    fn into_output(self) -> Result<Output, ToolError>;
}

impl IntoOutput for Output {
    fn into_output(self) -> Result<Output, ToolError> {
        Ok(self)
    }
}

impl IntoOutput for () {
    fn into_output(self) -> Result<Output, ToolError> {
        Ok(Output::default())
    }
}

impl IntoOutput for Cow<'_, str> {
    fn into_output(self) -> Result<Output, ToolError> {
        self.into_owned().into_output()
    }
}

impl IntoOutput for Value {
    fn into_output(self) -> Result<Output, ToolError> {
        Output::json(&self)
    }
}

impl<T: Serialize> IntoOutput for Json<T> {
    fn into_output(self) -> Result<Output, ToolError> {
        Output::json(&self.0)
    }
}

impl<T: IntoOutput, E: Into<ToolError>> IntoOutput for Result<T, E> {
    fn into_output(self) -> Result<Output, ToolError> {
        self.map_err(Into::into)?.into_output()
    }
}

macro_rules! pieces_into_output {
    (alone: $($alone:ty),*; listed: $($listed:ty),*) => {
        $(impl IntoOutput for $alone {
            fn into_output(self) -> Result<Output, ToolError> {
                Ok(Output::new(self))
            }
        })*
        $(impl IntoOutput for Vec<$listed> {
            fn into_output(self) -> Result<Output, ToolError> {
                Ok(self.into_iter().collect())
            }
        })*
        $(impl IntoOutput for Option<$listed> {
            fn into_output(self) -> Result<Output, ToolError> {
                self.map_or_else(|| Value::Null.into_output(), IntoOutput::into_output)
            }
        })*
    };
}

pieces_into_output! {
    alone: String, &str, Content, Image, Document, SearchResult;
    listed: Content, Image, Document, SearchResult
}
