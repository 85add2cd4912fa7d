//! Cutting a response into events.

use std::num::NonZeroUsize;

use sse_core::{SseDecoder, SseEvent};

use super::http::{MAX_CONTENT_BYTES, too_large};
use crate::conversation::ApiError;

/// Cuts one response into the events that its [`Decoder`](super::Decoder) takes.
pub trait Framing: Send {
    /// Gives the data of each event that `bytes` completes to `take`, and keeps the rest for the
    /// next call. It stops at once, with that answer, when `take` says that the reply is complete.
    ///
    /// # Errors
    /// The bytes are malformed, an event is too large, or `take` fails.
    fn feed(
        &mut self,
        bytes: &[u8],
        take: &mut dyn FnMut(&str) -> Result<bool, ApiError>,
    ) -> Result<bool, ApiError>;

    /// What ends an event, for a server that leaves it out after the last.
    fn separator(&self) -> &'static [u8] {
        &[]
    }
}

pub(super) struct ServerSentEvents(SseDecoder);

impl ServerSentEvents {
    pub(super) fn new() -> Self {
        Self(SseDecoder::with_limit(const { NonZeroUsize::new(MAX_CONTENT_BYTES).unwrap() }))
    }
}

impl Framing for ServerSentEvents {
    fn feed(
        &mut self,
        mut bytes: &[u8],
        take: &mut dyn FnMut(&str) -> Result<bool, ApiError>,
    ) -> Result<bool, ApiError> {
        loop {
            match &self.0.next(&mut bytes) {
                Some(Ok(SseEvent::Message(event))) if take(&event.data)? => return Ok(true),
                Some(Ok(_)) => {}
                Some(Err(_)) => return Err(too_large(MAX_CONTENT_BYTES, "bytes in one event")),
                None => return Ok(false),
            }
        }
    }

    fn separator(&self) -> &'static [u8] {
        b"\n\n"
    }
}
