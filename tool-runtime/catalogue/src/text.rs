//! JSON text, made fit to show.

/// Adds line breaks and indents to compact JSON text, as the catalogue shows it.
///
/// The keys keep their order, which parsing the text into a `Value` would lose.
pub fn indent_json(json: &str) -> String {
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
