//! A file as a model sees it, and the way back to the bytes on disk.

use std::borrow::Cow;
use std::io;
use std::ops::Range;

use memchr::{memchr, memchr_iter, memmem};

use super::refusal;

const BOM: &str = "\u{feff}";

/// The text of a file, with no byte order mark and with `\n` at the end of each line.
///
/// Bytes that are not UTF-8 pass through, so a file in a legacy encoding keeps them.
pub(super) struct Text<'a> {
    encoding: Encoding,
    /// With the file's own line endings.
    stored: Cow<'a, [u8]>,
    /// With `\n` for each, where that differs.
    plain: Option<Vec<u8>>,
    /// The last byte of a line: `\r` only in a file that has no `\n` at all.
    line_end: u8,
}

#[derive(Clone, Copy)]
enum Encoding {
    Bytes,
    Utf8WithBom,
    Utf16 { big_endian: bool },
}

impl<'a> Text<'a> {
    pub(super) fn decode(bytes: &'a [u8]) -> io::Result<Self> {
        let (encoding, stored) = match bytes {
            [0xEF, 0xBB, 0xBF, rest @ ..] => (Encoding::Utf8WithBom, rest.into()),
            [0xFF, 0xFE, rest @ ..] | [0xFE, 0xFF, rest @ ..] => {
                let big_endian = bytes[0] == 0xFE;
                (Encoding::Utf16 { big_endian }, Cow::from(from_utf16(rest, big_endian)?))
            }
            _ => (Encoding::Bytes, bytes.into()),
        };
        if memchr(0, &stored).is_some() {
            return Err(refusal(
                "it holds NUL bytes, so it is binary, UTF-32, or UTF-16 with no byte order mark",
            ));
        }
        let has_cr = memchr(b'\r', &stored).is_some();
        let line_end = if has_cr && memchr(b'\n', &stored).is_none() { b'\r' } else { b'\n' };
        let plain = has_cr.then(|| with_plain_endings(&stored, line_end));
        Ok(Self { encoding, stored, plain, line_end })
    }

    pub(super) fn bytes(&self) -> &[u8] {
        self.plain.as_deref().unwrap_or(&self.stored)
    }

    /// Text from a model in the form of [`bytes`](Self::bytes).
    pub(super) fn plain(&self, text: &str) -> Vec<u8> {
        with_plain_endings(text.as_bytes(), self.line_end)
    }

    pub(super) fn is_unicode(&self) -> bool {
        str::from_utf8(&self.stored).is_ok()
    }

    pub(super) fn line_count(&self) -> usize {
        let bytes = self.bytes();
        newlines(bytes) + usize::from(bytes.last().is_some_and(|&last| last != b'\n'))
    }

    /// The offset just past the first `lines` lines.
    pub(super) fn after_line(&self, lines: usize) -> usize {
        let Some(index) = lines.checked_sub(1) else { return 0 };
        memchr_iter(b'\n', self.bytes()).nth(index).map_or(self.bytes().len(), |end| end + 1)
    }

    /// The whole file with `new` in place of `range`, both in the form of [`bytes`](Self::bytes).
    pub(super) fn splice(&self, range: Range<usize>, new: &[u8]) -> io::Result<Vec<u8>> {
        // Lines that are quoted only as context keep their own endings.
        let old = &self.bytes()[range.clone()];
        let head = shared(old.iter(), new.iter());
        let tail = shared(old[head..].iter().rev(), new[head..].iter().rev());
        let new = &new[head..new.len() - tail];
        if !new.is_ascii() && !self.is_unicode() {
            return Err(refusal(
                "it is not UTF-8 and its encoding is unknown, so only ASCII can be written to it",
            ));
        }
        let start = self.stored_offset(range.start + head);
        let end = self.stored_offset(range.end - tail);

        let mut out = Vec::with_capacity(self.stored.len() + 2 * new.len() + BOM.len());
        out.extend(self.bom().as_bytes());
        out.extend(&self.stored[..start]);
        let mut replaced = memchr_iter(self.line_end, &self.stored[start..end]);
        let mut ending = self.ending_near(start);
        for (index, line) in new.split(|&byte| byte == b'\n').enumerate() {
            if index > 0 {
                ending = replaced.next().map_or(ending, |at| self.ending_at(start + at));
                out.extend(ending);
            }
            out.extend(line);
        }
        out.extend(&self.stored[end..]);
        self.encode(out)
    }

    /// A file in the same encoding that holds exactly `text`.
    pub(super) fn rewrite(&self, text: &str) -> io::Result<Vec<u8>> {
        self.encode([self.bom(), text].concat().into_bytes())
    }

    /// `text` without a byte order mark that the file already has.
    pub(super) fn without_bom<'t>(&self, text: &'t str) -> &'t str {
        text.strip_prefix(self.bom()).unwrap_or(text)
    }

    fn bom(&self) -> &'static str {
        if matches!(self.encoding, Encoding::Bytes) { "" } else { BOM }
    }

    fn encode(&self, utf8: Vec<u8>) -> io::Result<Vec<u8>> {
        let Encoding::Utf16 { big_endian } = self.encoding else { return Ok(utf8) };
        let bytes = if big_endian { u16::to_be_bytes } else { u16::to_le_bytes };
        let text = String::from_utf8(utf8).map_err(io::Error::other)?;
        Ok(text.encode_utf16().flat_map(bytes).collect())
    }

    fn stored_offset(&self, plain: usize) -> usize {
        let pairs = memmem::find_iter(&self.stored, b"\r\n").enumerate();
        plain + pairs.take_while(|(earlier, at)| at - earlier < plain).count()
    }

    /// The ending of the line that holds `offset`, or else of the one before.
    fn ending_near(&self, offset: usize) -> &'static [u8] {
        let next = memchr(self.line_end, &self.stored[offset..]).map(|at| offset + at);
        let end = next.or_else(|| memchr::memrchr(self.line_end, &self.stored));
        end.map_or(b"\n", |end| self.ending_at(end))
    }

    fn ending_at(&self, end: usize) -> &'static [u8] {
        match self.stored[..=end] {
            [.., b'\r', b'\n'] => b"\r\n",
            [.., b'\r'] => b"\r",
            _ => b"\n",
        }
    }
}

pub(super) fn newlines(bytes: &[u8]) -> usize {
    memchr_iter(b'\n', bytes).count()
}

fn shared<'a>(a: impl Iterator<Item = &'a u8>, b: impl Iterator<Item = &'a u8>) -> usize {
    a.zip(b).take_while(|(a, b)| a == b).count()
}

fn with_plain_endings(bytes: &[u8], line_end: u8) -> Vec<u8> {
    let (mut plain, mut from) = (Vec::with_capacity(bytes.len()), 0);
    for at in memmem::find_iter(bytes, b"\r\n") {
        plain.extend(&bytes[from..at]);
        from = at + 1;
    }
    plain.extend(&bytes[from..]);
    if line_end == b'\r' {
        plain.iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
    }
    plain
}

fn from_utf16(bytes: &[u8], big_endian: bool) -> io::Result<Vec<u8>> {
    let unit = if big_endian { u16::from_be_bytes } else { u16::from_le_bytes };
    let (units, odd_byte) = bytes.as_chunks();
    match char::decode_utf16(units.iter().copied().map(unit)).collect::<Result<String, _>>() {
        Ok(text) if odd_byte.is_empty() => Ok(text.into_bytes()),
        _ => Err(refusal("it starts like UTF-16 but is not valid UTF-16")),
    }
}
