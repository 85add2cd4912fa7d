//! The pieces that prompts and results are made of.

use std::fmt;

use base64::prelude::{BASE64_STANDARD, Engine};
use imagesize::ImageType;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

const MAX_IMAGE_SIDE: usize = 8_000;
/// 10 MB once encoded.
const MAX_IMAGE_BYTES: usize = 7_500_000;

/// One piece of a prompt or of a tool's result.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Content {
    /// Plain text.
    Text {
        /// The text.
        text: String,
    },
    /// An image.
    Image(Image),
    /// A PDF or a text document.
    Document(Document),
    /// A passage that the model can cite.
    SearchResult(SearchResult),
    /// Any other block, in Anthropic's form.
    #[serde(untagged)]
    Block(Value),
}

/// Where the bytes of an image or a document are.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Source {
    /// Binary data.
    Base64 {
        /// Such as `image/png`.
        media_type: String,
        /// The bytes in Base64.
        data: String,
    },
    /// A text document.
    Text {
        /// Always `text/plain`.
        media_type: String,
        /// The text.
        data: String,
    },
    /// At a URL that the provider fetches.
    Url {
        /// The URL.
        url: String,
    },
}

/// Bytes that a provider would refuse, and with them every later request of the conversation.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct MediaError(String);

/// An image in a prompt or a result.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Image {
    /// Its bytes or address.
    pub source: Source,
}

impl Image {
    /// An image from the bytes of a PNG, JPEG, GIF or WebP file.
    ///
    /// # Errors
    /// The bytes are none of these, are cut off, or are over 7.5 MB or 8,000 pixels a side.
    pub fn new(bytes: impl AsRef<[u8]>) -> Result<Self, MediaError> {
        let bytes = bytes.as_ref();
        let unreadable = || MediaError("the image is not a PNG, JPEG, GIF or WebP file".into());
        let media_type = match imagesize::image_type(bytes) {
            Ok(ImageType::Png) => "image/png",
            Ok(ImageType::Jpeg) => "image/jpeg",
            Ok(ImageType::Gif) => "image/gif",
            Ok(ImageType::Webp) => "image/webp",
            _ => return Err(unreadable()),
        };
        let size = imagesize::blob_size(bytes).map_err(|_| unreadable())?;
        if size.width.max(size.height) > MAX_IMAGE_SIDE || bytes.len() > MAX_IMAGE_BYTES {
            return Err(MediaError(format!(
                "the image is {}x{} pixels and {} bytes; the limits are {MAX_IMAGE_SIDE} pixels a \
                 side and {MAX_IMAGE_BYTES} bytes",
                size.width,
                size.height,
                bytes.len()
            )));
        }
        if is_cut_off(media_type, bytes) {
            return Err(MediaError("the image file is cut off before its end".into()));
        }
        Ok(Self { source: Source::encode(media_type, bytes) })
    }

    /// An image that the provider fetches.
    pub fn url(url: impl Into<String>) -> Self {
        Self { source: Source::Url { url: url.into() } }
    }
}

/// Finds a partly written or partly read file without decoding it. Decoders forgive this in a GIF.
fn is_cut_off(media_type: &str, bytes: &[u8]) -> bool {
    let lacks = |end: &[u8]| !bytes.windows(end.len()).rev().any(|window| window == end);
    match (media_type, bytes) {
        ("image/png", _) => lacks(b"IEND"),
        ("image/jpeg", _) => lacks(b"\xff\xd9"),
        ("image/webp", &[_, _, _, _, a, b, c, d, ref rest @ ..]) => {
            rest.len() < u32::from_le_bytes([a, b, c, d]) as usize
        }
        _ => false,
    }
}

/// A document in a prompt or a result.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Document {
    /// Its bytes or address.
    pub source: Source,
    /// Its title, which citations repeat.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    citations: Option<Value>,
}

impl Document {
    /// A document from the bytes of a PDF file.
    ///
    /// # Errors
    /// The bytes are not a PDF file.
    pub fn pdf(bytes: impl AsRef<[u8]>) -> Result<Self, MediaError> {
        let bytes = bytes.as_ref();
        // The format allows other bytes before its header.
        if !bytes.windows(5).take(1024).any(|window| window == b"%PDF-") {
            return Err(MediaError("the document is not a PDF file".into()));
        }
        Ok(Self::from_source(Source::encode("application/pdf", bytes)))
    }

    /// A plain text document.
    pub fn text(text: impl Into<String>) -> Self {
        Self::from_source(Source::Text { media_type: "text/plain".into(), data: text.into() })
    }

    /// A PDF that the provider fetches.
    pub fn url(url: impl Into<String>) -> Self {
        Self::from_source(Source::Url { url: url.into() })
    }

    fn from_source(source: Source) -> Self {
        Self { source, title: None, citations: None }
    }

    /// Gives it a title.
    #[must_use]
    pub fn title(self, title: impl Into<String>) -> Self {
        Self { title: Some(title.into()), ..self }
    }

    /// Lets the model cite it.
    #[must_use]
    pub fn citable(self) -> Self {
        Self { citations: Some(json!({"enabled": true})), ..self }
    }
}

/// A passage with its origin, which the model can cite.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SearchResult {
    /// A URL or another identifier.
    pub source: String,
    /// Its title.
    pub title: String,
    /// Its text.
    pub content: Vec<Content>,
    #[serde(default)]
    citations: Value,
}

impl SearchResult {
    /// The passage `text`, found at `source`.
    pub fn new(
        source: impl Into<String>,
        title: impl Into<String>,
        text: impl Into<String>,
    ) -> Self {
        let text = Some(text.into()).filter(|text| !text.trim().is_empty());
        Self {
            source: source.into(),
            title: title.into(),
            content: vec![text.unwrap_or_else(|| "(no text)".into()).into()],
            citations: json!({"enabled": true}),
        }
    }
}

impl Source {
    fn encode(media_type: &str, bytes: &[u8]) -> Self {
        Self::Base64 { media_type: media_type.into(), data: BASE64_STANDARD.encode(bytes) }
    }

    pub(super) fn len(&self) -> usize {
        let (Self::Base64 { data, .. } | Self::Text { data, .. } | Self::Url { url: data }) = self;
        data.len()
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Base64 { media_type, data } | Self::Text { media_type, data } => {
                write!(f, "<{media_type}, {} bytes>", data.len())
            }
            Self::Url { url } => url.fmt(f),
        }
    }
}

impl Content {
    /// For a reader that takes only text.
    #[cfg(feature = "agent")]
    pub(crate) fn to_text(&self) -> String {
        match self {
            Self::Text { text }
            | Self::Document(Document { source: Source::Text { data: text, .. }, .. }) => {
                text.clone()
            }
            Self::SearchResult(SearchResult { source, title, content, .. }) => {
                let text: Vec<_> = content.iter().map(Self::to_text).collect();
                format!("{title} ({source})\n{}", text.join("\n"))
            }
            _ => "[Content that is not text was left out.]".into(),
        }
    }

    /// The text, if this is text.
    pub fn as_text(&self) -> Option<&str> {
        match self {
            Self::Text { text } => Some(text),
            _ => None,
        }
    }

    /// Providers refuse text that is only white space.
    #[cfg(feature = "agent")]
    pub(crate) fn is_blank(&self) -> bool {
        self.as_text().is_some_and(|text| text.trim().is_empty())
    }
}

impl From<String> for Content {
    fn from(text: String) -> Self {
        Self::Text { text }
    }
}

impl From<&str> for Content {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl From<Image> for Content {
    fn from(image: Image) -> Self {
        Self::Image(image)
    }
}

impl From<Document> for Content {
    fn from(document: Document) -> Self {
        Self::Document(document)
    }
}

impl From<SearchResult> for Content {
    fn from(result: SearchResult) -> Self {
        Self::SearchResult(result)
    }
}
