//! The catalogue as Markdown.

use std::fmt::{self, Display, Formatter};

use pulldown_cmark::{Event, Tag, TagEnd};
use tool_runtime_core::Tool;
use tool_runtime_core::text::inert;

use super::outline::{Field, Outline};
use super::{Catalogue, ESTIMATE, Entry, badges, prose};
use crate::text::indent_json;

pub(super) struct Page<'a>(pub(super) &'a Catalogue);

impl Display for Page<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Catalogue { tools, title, about, models } = self.0;
        writeln!(f, "# {}\n", text(title))?;
        f.write_str(&blocks(about, ""))?;
        writeln!(f, "| Tool | What it does | Effects |\n|---|---|---|")?;
        for tool in tools {
            let (name, summary) = (text(tool.name()), text(&prose::summary(tool.description())));
            let mut anchor = tool.name().to_lowercase();
            anchor.retain(|c| c.is_alphanumeric() || c == '_' || c == '-');
            writeln!(f, "| [{name}](#{anchor}) | {summary} | {} |", effects(tool))?;
        }
        writeln!(f, "\n| Model | Strict | Strict budget | Tokens per request (estimate) |")?;
        writeln!(f, "|---|---|---|---|")?;
        for model in models {
            let (name, strict, all) = (text(&model.model), model.spent.tools, model.tools.len());
            let (budget, tokens) = (model.budget_in_words(), model.tokens());
            writeln!(f, "| {name} | {strict} of {all} | {budget} | {tokens} |")?;
        }
        writeln!(f, "\n{ESTIMATE}")?;
        self.0.entries().iter().try_for_each(|tool| entry(f, tool))
    }
}

fn effects(tool: &Tool) -> String {
    badges(tool).into_iter().map(|badge| badge.label).collect::<Vec<_>>().join(", ")
}

fn entry(f: &mut Formatter<'_>, entry: &Entry<'_>) -> fmt::Result {
    let Entry { tool, parameters, result, examples, wires } = entry;
    writeln!(f, "\n## {}\n\n*{}*\n", text(tool.name()), effects(tool))?;
    f.write_str(&blocks(tool.description(), ""))?;
    if !tool.is_hosted() {
        writeln!(f, "### Parameters\n")?;
        if parameters.parameters().is_empty() {
            writeln!(f, "None.\n")?;
        }
        parameters.parameters().iter().try_for_each(|one| field(f, one, ""))?;
        types(f, parameters)?;
    }
    if let Some(result) = result {
        writeln!(f, "### Result\n")?;
        field(f, &result.root, "")?;
        types(f, result)?;
    }
    if !examples.is_empty() {
        writeln!(f, "### Examples\n")?;
        examples.iter().try_for_each(|json| writeln!(f, "{}\n", fenced("json", json)))?;
    }
    writeln!(f, "### What the model is sent")?;
    for wire in wires {
        let (models, strictness) = (text(&wire.models), text(&wire.sent.strictness()));
        writeln!(f, "\n{models}: {strictness}; about {} tokens.\n", wire.sent.tokens)?;
        let json = fenced("json", &indent_json(&wire.sent.definition.json));
        writeln!(f, "<details><summary>JSON</summary>\n\n{json}\n\n</details>")?;
    }
    Ok(())
}

fn types(f: &mut Formatter<'_>, outline: &Outline) -> fmt::Result {
    if !outline.types.is_empty() {
        writeln!(f, "Named types:\n")?;
    }
    outline.types.iter().try_for_each(|one| field(f, one, ""))
}

fn field(f: &mut Formatter<'_>, one: &Field, indent: &str) -> fmt::Result {
    let mut facts = vec![text(&one.kind)];
    facts.extend(one.presence.map(str::to_owned));
    for (words, values) in &one.facts {
        let values: Vec<_> = values.iter().map(|value| code(value)).collect();
        facts.push(format!("{words} {}", values.join(", ")).trim_end().to_owned());
    }
    let name =
        if one.name.is_empty() { String::new() } else { format!("**{}**: ", code(&one.name)) };
    writeln!(f, "{indent}- {name}{}\n", facts.join("; "))?;
    let indent = format!("{indent}  ");
    f.write_str(&blocks(&one.description, &indent))?;
    one.children.iter().try_for_each(|child| field(f, child, &indent))
}

/// A description as indented blocks, each followed by an empty line.
fn blocks(description: &str, indent: &str) -> String {
    let mut out = Blocks { margin: indent.into(), ..Blocks::default() };
    // For each open list: its next number, if it has numbers, and the depth outside it.
    let (mut lists, mut in_code) = (Vec::new(), false);
    for event in prose::events(description) {
        match event {
            Event::Text(code) if in_code => out.block += &fenced("", &code),
            Event::Text(words) => out.block += &text(&words),
            Event::Code(words) => {
                // Two spans that touch would be read with other delimiters.
                out.block += if out.block.ends_with('`') { " " } else { "" };
                out.block += &code(&words);
            }
            Event::Start(Tag::Emphasis) | Event::End(TagEnd::Emphasis) => out.block += "*",
            Event::Start(Tag::Strong) | Event::End(TagEnd::Strong) => out.block += "**",
            boundary => {
                out.end_block();
                in_code = matches!(boundary, Event::Start(Tag::CodeBlock(_)));
                match (boundary, lists.last_mut()) {
                    (Event::Start(Tag::List(first)), _) => lists.push((first, out.margin.len())),
                    (Event::End(TagEnd::List(_)), _) => _ = lists.pop(),
                    (Event::Start(Tag::Item), Some((number, _))) => {
                        out.margin += &number.map_or("- ".into(), |number| format!("{number}. "));

                        *number = number.map(|number| (number + 1).min(999_999_999));
                    }
                    (Event::End(TagEnd::Item), Some((_, outside))) => {
                        out.margin.truncate(*outside);
                    }
                    _ => {}
                }
            }
        }
    }
    out.written
}

#[derive(Default)]
struct Blocks {
    written: String,
    block: String,
    /// What goes before the next line: spaces, and the markers of items that it begins.
    margin: String,
}

impl Blocks {
    fn end_block(&mut self) {
        let block = std::mem::take(&mut self.block);
        // Emphasis around nothing would be read as a rule.
        if block.chars().all(|c| c == '*' || c.is_whitespace()) {
            return;
        }
        for line in block.trim().lines() {
            let blank = " ".repeat(self.margin.len());
            let margin = std::mem::replace(&mut self.margin, blank);
            self.written += &format!("{margin}{line}\n");
        }
        self.written += "\n";
    }
}

/// Text on one line, in which nothing is markup.
fn text(raw: &str) -> String {
    let (raw, mut out) = (inert(raw).replace(['\n', '\t'], " "), String::new());
    // Whether a list or a rule could still begin here.
    let (mut at_start, mut previous) = (true, ' ');
    let mut rest = raw.chars().peekable();
    while let Some(c) = rest.next() {
        let in_word =
            previous.is_alphanumeric() && rest.peek().is_some_and(|c| c.is_alphanumeric());
        if "\\`*[]<>#|~&$".contains(c)
            || c == '_' && !in_word
            || at_start && ("-+=".contains(c) || ".)".contains(c) && previous.is_ascii_digit())
        {
            out.push('\\');
        }
        out.push(c);
        (at_start, previous) = (at_start && (c == ' ' || c.is_ascii_digit()), c);
    }
    out
}

/// More backticks than `content` has in a row.
fn delimiter(content: &str, least: usize) -> String {
    let longest = content.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}

fn code(raw: &str) -> String {
    let content = inert(raw).replace('\n', " ");
    let padding = if content.contains('`') || content.is_empty() { " " } else { "" };
    format!("{0}{padding}{content}{padding}{0}", delimiter(&content, 1))
}

fn fenced(language: &str, raw: &str) -> String {
    let content = inert(raw);
    format!("{0}{language}\n{1}\n{0}", delimiter(&content, 3), content.trim_end())
}
