//! Nearly every event of a reply is the one before it with another string, so only that is parsed.

use std::borrow::Cow;

use serde::Deserialize;

/// A kind of delta that adds to a string.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Piece {
    Text,
    Thinking,
    Arguments,
}

impl Piece {
    pub(super) fn named(kind: &str) -> Option<Self> {
        [Self::Text, Self::Thinking, Self::Arguments].into_iter().find(|piece| piece.kind() == kind)
    }

    fn kind(self) -> &'static str {
        match self {
            Self::Text => "text_delta",
            Self::Thinking => "thinking_delta",
            Self::Arguments => "input_json_delta",
        }
    }

    pub(super) fn field(self) -> &'static str {
        match self {
            Self::Text => "text",
            Self::Thinking => "thinking",
            Self::Arguments => "partial_json",
        }
    }
}

/// Deltas of one kind for one block.
pub(super) struct Streak {
    index: usize,
    piece: Piece,
    /// Such an event up to its string, as Anthropic writes it.
    opening: String,
}

#[derive(Deserialize)]
#[serde(transparent)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

impl Streak {
    pub(super) fn new(index: usize, piece: Piece) -> Self {
        let (kind, field) = (piece.kind(), piece.field());
        let opening = format!(
            r#"{{"type":"content_block_delta","index":{index},"delta":{{"type":"{kind}","{field}":"#
        );
        Self { index, piece, opening }
    }

    /// The block, kind and string of an event that continues the streak. Any other event, however
    /// close, gives `None` and is parsed whole.
    #[inline]
    pub(super) fn read<'a>(&self, event: &'a str) -> Option<(usize, Piece, Cow<'a, str>)> {
        let close = |text: &'a str| text.trim_end_matches(' ').strip_suffix('}');
        let string = close(close(event.strip_prefix(&self.opening)?)?)?;
        let mut json = serde_json::Deserializer::from_str(string);
        let Text(text) = Text::deserialize(&mut json).ok()?;
        json.end().ok().map(|()| (self.index, self.piece, text))
    }
}
