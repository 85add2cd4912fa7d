//! Serialises a body around pieces that are JSON already, so that those are only copied.

use std::io;

use serde::{Serialize, Serializer};
use serde_json::ser::Formatter;

/// JSON text that [`to_bytes`] writes as it is. A `RawValue` would be parsed for each request.
pub(super) struct Verbatim<T>(pub(super) T);

impl<T: AsRef<str>> Serialize for Verbatim<T> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.serialize_bytes(self.0.as_ref().as_bytes())
    }
}

struct CopiesBytes;

impl Formatter for CopiesBytes {
    fn write_byte_array<W: io::Write + ?Sized>(
        &mut self,
        out: &mut W,
        json: &[u8],
    ) -> io::Result<()> {
        out.write_all(json)
    }
}

/// `size` is a guess, which saves a large body from being moved as it grows.
pub(super) fn to_bytes(value: &impl Serialize, size: usize) -> Vec<u8> {
    let mut json = Vec::with_capacity(size);
    let mut out = serde_json::Serializer::with_formatter(&mut json, CopiesBytes);
    value.serialize(&mut out).expect("keys are strings");
    json
}

pub(super) fn to_text(value: &impl Serialize) -> String {
    String::from_utf8(to_bytes(value, 128)).expect("all of the pieces are text")
}
