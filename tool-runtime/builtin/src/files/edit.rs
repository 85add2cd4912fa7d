//! The edits that a model can ask for, as functions from bytes to bytes.

use std::io;
use std::ops::Range;

use memchr::memmem::Finder;

use super::refusal;
use super::text::{Text, newlines};
use super::view::{Budget, numbered};

const LISTED_MATCHES: usize = 20;
const CONTEXT_LINES: usize = 3;
const EXCERPT_BYTES: usize = 4_000;

#[derive(Clone, Copy)]
pub(crate) enum Edit<'a> {
    Create(&'a str),
    Replace { old: &'a str, new: &'a str },
    Insert { after: usize, lines: &'a str },
}

/// A file's next contents, and what to tell the model once they are written.
pub(crate) struct Edited {
    pub(crate) bytes: Vec<u8>,
    pub(crate) report: String,
}

impl Edit<'_> {
    pub(crate) fn verb(self) -> &'static str {
        if matches!(self, Self::Create(_)) { "create" } else { "edit" }
    }

    /// Applies the edit to the file called `name`, which holds `before` if it exists.
    pub(crate) fn apply(self, name: &str, before: Option<&[u8]>) -> io::Result<Edited> {
        let (Self::Create(new) | Self::Replace { new, .. } | Self::Insert { lines: new, .. }) =
            self;
        if new.contains('\0') {
            return Err(refusal("the new text holds a NUL character, which would make it binary"));
        }
        if name.ends_with('/') {
            return Err(refusal("a path that ends in `/` names a folder"));
        }
        let edited = match (self, before) {
            (Self::Create(_), None) => {
                Edited { bytes: new.into(), report: format!("Created `{name}`.") }
            }
            (_, None) => return Err(io::ErrorKind::NotFound.into()),
            (Self::Create(_), Some(before)) => overwrite(name, &Text::decode(before)?, new)?,
            (Self::Replace { old, .. }, Some(before)) => {
                let text = Text::decode(before)?;
                let range = only_match(&text, &text.plain(old))?;
                splice(name, &text, range, &text.plain(new))?
            }
            (Self::Insert { after, .. }, Some(before)) => {
                insert(name, &Text::decode(before)?, after, new)?
            }
        };
        if before == Some(&edited.bytes) {
            let report = format!("`{name}` already has this text, so it was left as it is.");
            return Ok(Edited { report, ..edited });
        }
        Ok(edited)
    }
}

/// The file keeps its encoding, and its line endings unless the model spells out its own.
fn overwrite(name: &str, text: &Text, new: &str) -> io::Result<Edited> {
    let new = text.without_bom(new);
    if !text.is_unicode() {
        return Err(refusal(
            "it is not UTF-8, so rewriting it would lose its encoding. Use `str_replace` or `insert`",
        ));
    }
    let bytes = match new.contains('\r') {
        true => text.rewrite(new)?,
        false => text.splice(0..text.bytes().len(), new.as_bytes())?,
    };
    Ok(Edited { bytes, report: format!("Replaced the contents of `{name}`.") })
}

fn insert(name: &str, text: &Text, after: usize, lines: &str) -> io::Result<Edited> {
    let count = text.line_count();
    if after > count {
        return Err(refusal(format!(
            "`insert_line` is {after}, and must be from 0 to {count}, the number of lines"
        )));
    }
    let (at, mut lines) = (text.after_line(after), text.plain(lines));
    if text.bytes()[..at].last().is_some_and(|&last| last != b'\n') {
        lines.insert(0, b'\n');
    } else if !lines.ends_with(b"\n") {
        lines.push(b'\n');
    }
    splice(name, text, at..at, &lines)
}

fn only_match(text: &Text, old: &[u8]) -> io::Result<Range<usize>> {
    if old.is_empty() {
        return Err(refusal("`old_str` is empty. Use `insert` to add text"));
    }
    let (bytes, finder) = (text.bytes(), Finder::new(old));
    let mut matches = finder.find_iter(bytes);
    let mut starts: Vec<_> = matches.by_ref().take(LISTED_MATCHES).collect();
    if let [only] = starts[..] {
        // `aa` is ambiguous in `aaa` too.
        starts.extend(finder.find(&bytes[only + 1..]).map(|at| only + 1 + at));
    }
    match starts[..] {
        [] if text.is_unicode() => Err(refusal(
            "`old_str` has no match. It must be exact, white space included, without line numbers",
        )),
        [] => Err(refusal(
            "`old_str` has no match. The file is not UTF-8, so quote only its ASCII parts",
        )),
        [start] if may_split_a_character(text, start..start + old.len()) => Err(refusal(
            "it is not UTF-8, and the match may cut a character in half. Quote other text",
        )),
        [start] => Ok(start..start + old.len()),
        _ => Err(ambiguous(bytes, &starts, matches.count())),
    }
}

/// In Shift JIS, GBK and Big5 the second byte of a character can look like ASCII.
fn may_split_a_character(text: &Text, range: Range<usize>) -> bool {
    let inside = |at| matches!(text.bytes().split_at(at), ([.., 0x80..=0xFF], [b'0'..=0xFF, ..]));
    (inside(range.start) || inside(range.end)) && !text.is_unicode()
}

fn ambiguous(bytes: &[u8], starts: &[usize], more: usize) -> io::Error {
    let (mut line, mut from) = (1, 0);
    let lines = starts.iter().map(|&start| {
        line += newlines(&bytes[from..start]);
        from = start;
        line.to_string()
    });
    let lines = lines.collect::<Vec<_>>().join(", ");
    let rest = if more > 0 { " and later" } else { "" };
    refusal(format!(
        "`old_str` has {} matches, on lines {lines}{rest}. Quote enough around it to match once",
        starts.len() + more
    ))
}

/// Makes the change, and shows the lines around it.
fn splice(name: &str, text: &Text, range: Range<usize>, new: &[u8]) -> io::Result<Edited> {
    let old = text.bytes();
    let skipped = newlines(&old[..range.start]).saturating_sub(CONTEXT_LINES);
    let rest = &old[range.end..];
    let end = memchr::memchr_iter(b'\n', rest).nth(CONTEXT_LINES).unwrap_or(rest.len());
    let parts = [&old[text.after_line(skipped)..range.start], new, &rest[..end]];
    let excerpt: Vec<u8> = parts.into_iter().flatten().take(2 * EXCERPT_BYTES).copied().collect();
    let shown = numbered(&excerpt, skipped + 1, Budget::Bytes(EXCERPT_BYTES));
    let more = if shown.is_whole { "" } else { "[...]" };
    let report = format!("Edited `{name}`. Around the change it now reads:\n{}{more}", shown.text);
    Ok(Edited { bytes: text.splice(range, new)?, report })
}
