//! A model's text, made safe for a person to read and judge.

use std::fmt::Write;

/// Spells out the characters that would drive a terminal, reorder their surroundings or carry
/// hidden text. They become JSON's escapes, so JSON text keeps its meaning.
///
/// Line feeds and tabs stay, and carriage returns are dropped.
///
/// ```
/// assert_eq!(tool_runtime_core::inert::inert("\x1b[2Jdone"), r"\u001b[2Jdone");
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
