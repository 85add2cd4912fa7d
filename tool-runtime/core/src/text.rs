//! Text for people to read, for add-ons that show it.

use std::error::Error;
use std::fmt::Write;

/// Spells out the characters of a model's text that would drive a terminal, reorder their
/// surroundings or hide something. They become JSON's escapes, so JSON text keeps its meaning.
///
/// Line feeds and tabs stay, and carriage returns are dropped.
///
/// ```
/// assert_eq!(tool_runtime_core::text::inert("\x1b[2Jdone"), r"\u001b[2Jdone");
/// ```
pub fn inert(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for c in text.chars().filter(|&c| c != '\r') {
        let is_sly = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{e0000}'..='\u{e007f}');
        if is_sly || c.is_control() && !matches!(c, '\n' | '\t') {
            c.encode_utf16(&mut [0; 2]).iter().for_each(|unit| _ = write!(out, "\\u{unit:04x}"));
        } else {
            out.push(c);
        }
    }
    out
}

/// An error's message, followed by those of its causes that it does not already quote.
pub fn with_causes(error: &dyn Error) -> String {
    let mut message = error.to_string();
    for cause in std::iter::successors(error.source(), |&cause| cause.source()).take(16) {
        let cause = cause.to_string();
        if !message.contains(&cause) {
            message += &format!(": {cause}");
        }
    }
    message
}
