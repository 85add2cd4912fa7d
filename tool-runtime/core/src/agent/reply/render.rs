//! Writes a reply with its sources. Titles and URLs come from the web, and have to stay text.

use std::collections::BTreeSet;
use std::fmt::Write;

use reqwest::Url;

use super::Citation;
use crate::text::inert;

pub(super) fn plain(text: &str, citations: &[Citation]) -> String {
    let marked = with_marks(text, citations, |out, numbers, _| {
        numbers.iter().for_each(|number| _ = write!(out, "[{number}]"));
    });
    match citations {
        [] => marked,
        _ => format!("{}\n\n{}", marked.trim_end(), sources(citations)),
    }
}

pub(super) fn sources(citations: &[Citation]) -> String {
    let lines = each_source(citations).map(|citation| {
        let (number, label) = (citation.number, label(citation));
        match citation.source.as_ref().filter(|_| citation.title.is_some()) {
            Some(source) => format!("[{number}] {label} ({})", line(source)),
            None => format!("[{number}] {label}"),
        }
    });
    let heading = citations.first().map(|_| "Sources:".to_owned());
    heading.into_iter().chain(lines).collect::<Vec<_>>().join("\n")
}

pub(super) fn markdown(text: &str, citations: &[Citation]) -> String {
    // The labels differ from those of footnotes that the model writes itself.
    let mut out = with_marks(text, citations, |out, numbers, rest| {
        // A fence closes only on a line of its own.
        if out.ends_with("```") {
            out.push('\n');
        }
        // A table drops what follows the last bar of a row.
        let bar = out.ends_with('|').then(|| out.pop()).flatten();
        numbers.iter().for_each(|number| _ = write!(out, "[^source-{number}]"));
        out.extend(bar);
        // Either would make the mark a link or a definition.
        if rest.starts_with(['(', ':']) {
            out.push('\\');
        }
    });
    for citation in each_source(citations) {
        let (number, label) = (citation.number, escaped(&label(citation)));
        let note = match citation.source.as_deref().map(|source| (source, link(source))) {
            Some((_, Some(url))) => format!("[{label}](<{url}>)"),
            Some((source, None)) if citation.title.is_some() => {
                format!("{label} ({})", escaped(&line(source)))
            }
            _ => label,
        };
        _ = write!(out, "\n\n[^source-{number}]: {note}");
    }
    out
}

/// Calls `mark` at the end of each cited passage, with its sources and the text that follows.
fn with_marks(
    text: &str,
    citations: &[Citation],
    mark: impl Fn(&mut String, &BTreeSet<usize>, &str),
) -> String {
    let (mut out, mut written) = (String::with_capacity(text.len()), 0);
    for passage in citations.chunk_by(|a, b| a.span == b.span) {
        let span = passage[0].span.clone();
        let end = span.start + text[span].trim_end().len();
        out.push_str(&inert(&text[written..end]));
        mark(&mut out, &passage.iter().map(|citation| citation.number).collect(), &text[end..]);
        written = end;
    }
    out.push_str(&inert(&text[written..]));
    out
}

/// The first citation of each source. Numbers are given out in order.
fn each_source(citations: &[Citation]) -> impl Iterator<Item = &Citation> {
    let mut last = 0;
    citations.iter().filter(move |citation| {
        let is_new = citation.number > last;
        last = last.max(citation.number);
        is_new
    })
}

fn label(citation: &Citation) -> String {
    line(citation.title.as_deref().or(citation.source.as_deref()).unwrap_or("Untitled document"))
}

fn line(text: &str) -> String {
    inert(text).split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Markdown lets a backslash take the meaning from any ASCII punctuation.
fn escaped(text: &str) -> String {
    let escape = |c: char| c.is_ascii_punctuation().then_some('\\').into_iter().chain([c]);
    text.chars().flat_map(escape).collect()
}

/// A web address, written to stand between `<` and `>`.
fn link(source: &str) -> Option<String> {
    let url = Url::parse(source).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
    // Parsing has encoded brackets and spaces, but not what Markdown reads as an escape or entity.
    Some(url.as_str().replace('\\', "%5C").replace('&', "&amp;"))
}
