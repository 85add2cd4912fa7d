//! The catalogue as one HTML page.

use std::fmt::{self, Display, Formatter};

use pulldown_cmark_escape::{FmtWriter, escape_html};
use tool_runtime_core::check::ModelReport;
use tool_runtime_core::text::inert;

use super::outline::{Field, Outline};
use super::{Badge, Catalogue, ESTIMATE, Entry, badges, prose};
use crate::text::indent_json;

const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("page.js");

/// Lets only `SCRIPT` run, and nothing load. The browser test prints the hash when it is stale.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; \
    form-action 'none'; script-src 'sha256-G6Zxz/bVzfaqAiKsUCHHVIO3BcPzbNJ5q6QauhiTWrQ='";

pub(super) struct Page<'a>(pub(super) &'a Catalogue);

/// Text for an element or a quoted attribute.
struct Text<'a>(&'a str);

/// A description.
struct Prose<'a>(&'a str);

impl Display for Text<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        escape_html(FmtWriter(f), &inert(self.0))
    }
}

impl Display for Prose<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.0.is_empty() {
            return Ok(());
        }
        let mut html = String::new();
        pulldown_cmark::html::push_html(&mut html, prose::events(self.0).into_iter());
        // Each block takes its direction from its own text. Any `<` in that text is escaped by now.
        for tag in ["p", "ul", "ol"] {
            html = html.replace(&format!("<{tag}>"), &format!(r#"<{tag} dir="auto">"#));
        }
        write!(f, r#"<div class="prose">{}</div>"#, html.trim_end())
    }
}

impl Display for Page<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Catalogue { tools, title, about, models } = self.0;
        let (title, about, count) = (Text(title), Prose(about), tools.iter().len());
        let noun = if count == 1 { "tool" } else { "tools" };
        writeln!(
            f,
            r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>
{STYLE}</style>
</head>
<body>
<header><h1 dir="auto">{title}</h1>{about}</header>
<nav aria-label="Tools">
<input type="search" id="search" dir="auto" placeholder="Search tools" aria-label="Search tools" hidden>
<p id="count" role="status">{count} {noun}</p>
<ul>"#
        )?;
        for tool in tools {
            let tone = badges(tool).iter().rfind(|b| b.tone != "plain").map_or("plain", |b| b.tone);
            writeln!(
                f,
                r##"<li><a class="{tone}" href="#tool-{0}">{0}</a></li>"##,
                Text(tool.name())
            )?;
        }
        writeln!(f, "</ul>\n</nav>\n<main>")?;
        writeln!(f, r#"<section id="models" aria-label="Models"><div class="models">"#)?;
        models.iter().try_for_each(|one| model(f, one))?;
        writeln!(f, r#"</div><p class="note">{ESTIMATE}</p></section>"#)?;
        self.0.entries().iter().try_for_each(|one| entry(f, one))?;
        writeln!(f, r#"<p id="nothing" hidden>No tool matches.</p>"#)?;
        writeln!(f, "</main>\n<script type=\"module\">{SCRIPT}</script>\n</body>\n</html>")
    }
}

fn model(f: &mut Formatter<'_>, model: &ModelReport) -> fmt::Result {
    let (name, strict, all) = (Text(&model.model), model.spent.tools, model.tools.len());
    writeln!(f, r#"<div class="model"><h2>{name}</h2>"#)?;
    writeln!(f, "<p><b>{strict} of {all}</b> strict · <b>~{}</b> tokens</p>", model.tokens())?;
    let limits = model.limits();
    writeln!(f, "<h3>Strict budget{}</h3>", if limits.is_empty() { ": no limit" } else { "" })?;
    for (what, spent, most) in limits {
        let meter = format!(r#"<meter value="{spent}" max="{most}"></meter>"#);
        writeln!(f, "<label><span>{what}</span><span>{spent} / {most}</span>{meter}</label>")?;
    }
    writeln!(f, "</div>")
}

fn entry(f: &mut Formatter<'_>, entry: &Entry<'_>) -> fmt::Result {
    let Entry { tool, parameters, result, examples, wires } = entry;
    let name = Text(tool.name());
    writeln!(f, r#"<article id="tool-{name}">"#)?;
    writeln!(
        f,
        r##"<div class="heading" data-searched><h2><a href="#tool-{name}">{name}</a></h2>"##
    )?;
    for Badge { label, meaning, tone } in badges(tool) {
        writeln!(f, r#"<span class="badge {tone}" title="{meaning}">{label}</span>"#)?;
    }
    writeln!(f, "</div>\n<div data-searched>{}</div>", Prose(tool.description()))?;
    if !tool.is_hosted() {
        writeln!(f, "<h3>Parameters</h3>")?;
        outline(f, parameters.parameters(), parameters)?;
    }
    if let Some(result) = result {
        writeln!(f, "<h3>Result</h3>")?;
        outline(f, std::slice::from_ref(&result.root), result)?;
    }
    if !examples.is_empty() {
        writeln!(f, "<h3>Examples</h3>")?;
        examples.iter().try_for_each(|example| json(f, example))?;
    }
    writeln!(f, "<h3>What the model is sent</h3>")?;
    for wire in wires {
        let (models, strictness) = (Text(&wire.models), wire.sent.strictness());
        let tone = if wire.sent.definition.not_strict_because.is_some() { "warm" } else { "plain" };
        write!(f, r#"<details><summary><b>{models}</b> <span class="{tone}">"#)?;
        writeln!(f, "{} · about {} tokens</span></summary>", Text(&strictness), wire.sent.tokens)?;
        json(f, &indent_json(&wire.sent.definition.json))?;
        writeln!(f, "</details>")?;
    }
    writeln!(f, "</article>")
}

fn outline(f: &mut Formatter<'_>, shown: &[Field], whole: &Outline) -> fmt::Result {
    if shown.is_empty() {
        return writeln!(f, r#"<p class="note">None.</p>"#);
    }
    writeln!(f, "<div data-searched>")?;
    fields(f, shown)?;
    if !whole.types.is_empty() {
        writeln!(f, "<h4>Named types</h4>")?;
        fields(f, &whole.types)?;
    }
    writeln!(f, "</div>")
}

fn fields(f: &mut Formatter<'_>, all: &[Field]) -> fmt::Result {
    if all.is_empty() {
        return Ok(());
    }
    writeln!(f, r#"<ul class="fields">"#)?;
    for Field { name, kind, presence, description, facts, children } in all {
        write!(f, r#"<li><div class="field">"#)?;
        if !name.is_empty() {
            write!(f, "<b><bdi>{}</bdi></b> ", Text(name))?;
        }
        write!(f, r#"<span class="kind">{}</span> "#, Text(kind))?;
        presence.iter().try_for_each(|word| write!(f, r#"<span class="{word}">{word}</span>"#))?;
        for (words, values) in facts {
            write!(f, r#" <span class="fact">{words}"#)?;
            values.iter().try_for_each(|value| write!(f, " <code>{}</code>", Text(value)))?;
            write!(f, "</span>")?;
        }
        writeln!(f, "</div>\n{}", Prose(description))?;
        fields(f, children)?;
        writeln!(f, "</li>")?;
    }
    writeln!(f, "</ul>")
}

fn json(f: &mut Formatter<'_>, json: &str) -> fmt::Result {
    let button = r#"<button type="button" aria-live="polite" hidden>Copy</button>"#;
    writeln!(f, r#"<div class="json">{button}<pre>{}</pre></div>"#, Text(json))
}
