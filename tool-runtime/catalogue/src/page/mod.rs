//! The catalogue: what it says of each tool, and its two formats.

mod html;
mod markdown;
mod outline;
mod prose;

use std::collections::HashMap;

use outline::Outline;
use tool_runtime_core::check::{ModelReport, Sent};
use tool_runtime_core::provider::Provider;
use tool_runtime_core::{Tool, Toolset};

use super::text::indent_json;

const ESTIMATE: &str = "Token counts are estimates from the length of the JSON. \
    Arguments are validated before every call, whether or not a tool is strict.";

/// A toolset's reference, as Markdown or as one HTML page. Needs no key or network.
///
/// Descriptions are read as Markdown, of which paragraphs, lists, emphasis and code are kept.
/// HTML, links and images in them are shown as text.
#[derive(Clone, Debug)]
#[must_use = "a catalogue is written by `markdown` or `html`"]
pub struct Catalogue {
    tools: Toolset,
    title: String,
    about: String,
    models: Vec<ModelReport>,
}

impl Catalogue {
    /// The catalogue of these tools, for the models of [`Toolset::check`].
    pub fn new(tools: &Toolset) -> Self {
        let models = tools.check().models;
        Self { tools: tools.clone(), title: "Tools".into(), about: String::new(), models }
    }

    /// The heading of the page.
    pub fn title(self, title: impl Into<String>) -> Self {
        Self { title: title.into(), ..self }
    }

    /// An introduction, under the heading.
    pub fn about(self, about: impl Into<String>) -> Self {
        Self { about: about.into(), ..self }
    }

    /// Shows what these models are sent. One that cannot be offered the tools is left out.
    pub fn models(self, providers: &[&dyn Provider]) -> Self {
        Self { models: self.tools.check_for(providers).models, ..self }
    }

    /// The catalogue as Markdown.
    pub fn markdown(&self) -> String {
        markdown::Page(self).to_string()
    }

    /// The catalogue as one HTML page that loads nothing else.
    pub fn html(&self) -> String {
        html::Page(self).to_string()
    }

    fn entries(&self) -> Vec<Entry<'_>> {
        let mut wires = HashMap::<&str, Vec<Wire<'_>>>::new();
        for model in &self.models {
            for sent in &model.tools {
                let known = wires.entry(&sent.definition.name).or_default();
                match known.iter_mut().find(|wire| wire.sent.definition == sent.definition) {
                    Some(wire) => wire.models += &format!(", {}", model.model),
                    None => known.push(Wire { models: model.model.clone(), sent }),
                }
            }
        }
        let entries = self.tools.iter().map(|tool| Entry {
            tool,
            parameters: Outline::of(tool.schema()),
            result: tool.result_schema().map(Outline::of),
            examples: tool
                .examples()
                .iter()
                .map(|one| indent_json(&tool.schema().write(one)))
                .collect(),
            wires: wires.remove(tool.name()).unwrap_or_default(),
        });
        entries.collect()
    }
}

/// What is said of one tool.
struct Entry<'a> {
    tool: &'a Tool,
    parameters: Outline,
    result: Option<Outline>,
    examples: Vec<String>,
    wires: Vec<Wire<'a>>,
}

/// A definition, and the models that are sent exactly it.
struct Wire<'a> {
    models: String,
    sent: &'a Sent,
}

/// A fact about a tool in a word or two, and what it means.
struct Badge {
    label: String,
    meaning: &'static str,
    /// The class that colours it.
    tone: &'static str,
}

/// The labels that the catalogue puts beside a tool's name, such as `read-only` and `deferred`.
pub fn labels(tool: &Tool) -> Vec<String> {
    badges(tool).into_iter().map(|badge| badge.label).collect()
}

fn badges(tool: &Tool) -> Vec<Badge> {
    let effects = tool.effects();
    let writes = !effects.read_only && !tool.is_hosted();
    let timeout = tool.time_limit().map(|limit| format!("timeout {limit:?}")).unwrap_or_default();
    let all = [
        (effects.read_only, "read-only", "Changes nothing.", "calm"),
        (writes, "may write", "Not declared read-only.", "warm"),
        (effects.confirm, "needs approval", "Never runs without approval.", "alert"),
        (effects.idempotent, "idempotent", "Safe to repeat.", "plain"),
        (effects.concurrent, "concurrent", "May run beside other calls.", "plain"),
        (tool.is_deferred(), "deferred", "Unseen until a tool search finds it.", "plain"),
        (tool.is_programmatic(), "programmatic", "The provider's code may call it.", "plain"),
        (tool.is_hosted(), "hosted", "Runs on the provider's servers.", "plain"),
        (!timeout.is_empty(), &timeout, "How long a call may take.", "plain"),
    ];
    let shown = all.into_iter().filter(|(applies, ..)| *applies);
    shown.map(|(_, label, meaning, tone)| Badge { label: label.into(), meaning, tone }).collect()
}
