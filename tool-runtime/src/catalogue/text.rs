//! Text that came from elsewhere, made fit to show.

use std::fmt::Write;

/// Spells out the characters that would drive a terminal, reorder their surroundings or carry
/// hidden text. They become JSON's escapes, so JSON text keeps its meaning.
pub(crate) fn inert(text: &str) -> String {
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

/// Compact JSON text with line breaks and indents. Parsing it would lose the order of its keys.
pub(crate) fn indented(json: &str) -> String {
    let (mut out, mut depth, mut in_string) = (String::new(), 0_usize, false);
    let new_line = |depth: usize| format!("\n{}", "  ".repeat(depth));
    let mut rest = json.chars().peekable();
    while let Some(c) = rest.next() {
        if !in_string && matches!(c, '}' | ']') {
            depth = depth.saturating_sub(1);
            out += &new_line(depth);
        }
        out.push(c);
        match c {
            '"' => in_string = !in_string,
            '\\' => out.extend(rest.next()),
            _ if in_string => {}
            '{' | '[' if matches!(rest.peek(), Some('}' | ']')) => out.extend(rest.next()),
            '{' | '[' => {
                depth += 1;
                out += &new_line(depth);
            }
            ',' => out += &new_line(depth),
            ':' => out.push(' '),
            _ => {}
        }
    }
    out
}
