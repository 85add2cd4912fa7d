//! Cutting a response into events.

use std::num::NonZeroUsize;

use sse_core::{SseDecoder, SseEvent};

use super::http::{MAX_CONTENT_BYTES, too_large};
use crate::conversation::ApiError;

/// Cuts one response into the events that its [`Decoder`](super::Decoder) takes.
pub trait Framing: Send {
    /// Takes from `bytes` up to the end of the next event, and returns its data. Without a whole
    /// event it keeps all of `bytes` for the next call.
    ///
    /// # Errors
    /// The bytes are malformed, or the event is too large.
    fn next(&mut self, bytes: &mut &[u8]) -> Result<Option<&str>, ApiError>;

    /// What ends an event, for a server that leaves it out after the last.
    fn separator(&self) -> &'static [u8] {
        &[]
    }
}

pub(super) struct ServerSentEvents {
    decoder: SseDecoder,
    data: String,
}

impl ServerSentEvents {
    pub(super) fn new() -> Self {
        let limit = const { NonZeroUsize::new(MAX_CONTENT_BYTES).unwrap() };
        Self { decoder: SseDecoder::with_limit(limit), data: String::new() }
    }
}

impl Framing for ServerSentEvents {
    fn next(&mut self, bytes: &mut &[u8]) -> Result<Option<&str>, ApiError> {
        while let Some(event) = self.decoder.next(bytes) {
            let event = event.map_err(|_| too_large(MAX_CONTENT_BYTES, "bytes in one event"))?;
            if let SseEvent::Message(event) = event {
                self.data = event.data;
                return Ok(Some(&self.data));
            }
        }
        Ok(None)
    }

    fn separator(&self) -> &'static [u8] {
        b"\n\n"
    }
}
