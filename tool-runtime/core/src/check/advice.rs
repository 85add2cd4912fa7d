//! Rules of thumb for definitions that a model will use well.

use std::collections::HashSet;
use std::fmt;

use heck::ToSnakeCase;

use super::{ModelReport, duplicates};
use crate::schema::document;
use crate::{Tool, Toolset};

/// Counted in bytes, which is fairer than words or characters to scripts that write densely.
const THIN_BYTES: usize = 24;
const LARGE_TOKENS: usize = 1_000;

/// Words that say nothing about what a tool works on.
const VAGUE_WORDS: &str = "action api call command create data delete do exec execute fetch find \
    func function get handle handler helper info invoke it item items list main manage misc my new \
    object perform process query request run set stuff task test thing tool update util value";

const REASONING_NAMES: &str = "chain_of_thought inner_monologue reasoning scratchpad thinking thought thought_process thoughts";

/// One suggestion.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Advice {
    /// Its kind.
    pub concern: Concern,
    /// The tool or model that it is about.
    pub subject: String,
    /// What was noticed, and what to do.
    pub message: String,
}

/// A kind of advice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Concern {
    /// A description is very short, only repeats the name, or is missing from a parameter.
    ThinDescription,
    /// A name does not say what the tool works on.
    VagueName,
    /// Two tools have nearly the same name or description.
    NearDuplicate,
    /// A definition takes over 1,000 tokens of every request.
    Large,
    /// A parameter asks for the model's reasoning, which can make it refuse.
    AsksForReasoning,
    /// A tool that was meant to be strict goes out without the flag.
    NotStrict,
}

impl fmt::Display for Advice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` {} [{:?}]", self.subject, self.message, self.concern)
    }
}

pub(super) fn on(tools: &Toolset, models: &[ModelReport]) -> Vec<Advice> {
    let mut all = Vec::new();
    let mut advise = |concern, subject: &str, message| {
        all.push(Advice { concern, subject: subject.to_owned(), message });
    };
    // A provider words its own tools.
    let worded: Vec<_> = tools.iter().filter(|tool| tool.native_form().is_none()).collect();
    for tool in &worded {
        for (concern, message) in on_wording(tool).into_iter().chain(on_parameters(tool)) {
            advise(concern, tool.name(), message);
        }
    }
    for (tool, earlier, what) in duplicates::among(&worded) {
        let message = format!(
            "has nearly the same {what} as `{earlier}`; merge them, or say when to use which"
        );
        advise(Concern::NearDuplicate, tool, message);
    }
    for sent in models.iter().take(1).flat_map(|model| &model.tools) {
        if sent.tokens > LARGE_TOKENS && !sent.deferred {
            let message =
                format!("adds about {} tokens to every request; trim or defer it", sent.tokens);
            advise(Concern::Large, &sent.definition.name, message);
        }
    }
    for model in models {
        let lost = model.tools.iter().filter(|sent| sent.definition.not_strict_because.is_some());
        if let count @ 1.. = lost.count() {
            let message = format!(
                "gets {count} of the tools without the strict flag, so only our validation holds them to their schemas; simplify them, or choose with `strict = false`"
            );
            advise(Concern::NotStrict, &model.model, message);
        }
    }
    all
}

fn on_wording(tool: &Tool) -> Vec<(Concern, String)> {
    let mut found = Vec::new();
    let name: HashSet<_> = words(tool.name()).into_iter().collect();
    let adds_nothing = |word: &String| name.contains(word) || is_among("a an the", word);
    if tool.description().len() < THIN_BYTES || words(tool.description()).iter().all(adds_nothing) {
        let message =
            "has a thin description; say what it does, when to use it and what it returns";
        found.push((Concern::ThinDescription, message.into()));
    }
    if name.iter().all(|word| word.len() < 2 || is_among(VAGUE_WORDS, word)) {
        let message = "has a vague name; say what it acts on, as in `search_customers`";
        found.push((Concern::VagueName, message.into()));
    }
    found
}

fn on_parameters(tool: &Tool) -> Vec<(Concern, String)> {
    let (mut found, mut schema) = (Vec::new(), tool.schema().shown());
    for (name, property) in schema.as_object().map(document::properties).unwrap_or_default() {
        if property.get("description").or(property.get("$ref")).is_none() {
            found.push((Concern::ThinDescription, format!("does not describe `{name}`")));
        }
    }
    find_reasoning(&mut schema, &mut found);
    found
}

fn find_reasoning(schema: &mut serde_json::Value, found: &mut Vec<(Concern, String)>) {
    let Some(node) = schema.as_object_mut() else { return };
    for (name, property) in document::properties(node) {
        let text = words(property["description"].as_str().unwrap_or_default()).join(" ");
        let mentions = |phrases: &[&str]| phrases.iter().any(|phrase| text.contains(phrase));
        let is_named_so = is_among(REASONING_NAMES, &name.to_snake_case());
        if is_named_so && property["type"] != "boolean" && property.get("enum").is_none()
            || mentions(&["chain of thought", "your reasoning", "your thinking", "your thought"])
            || mentions(&["step by step"]) && mentions(&["think", "reason"])
        {
            let message = format!(
                "asks for the model's reasoning in `{name}`, which can make it refuse; remove it, or ask for a short justification"
            );
            found.push((Concern::AsksForReasoning, message));
        }
    }
    document::for_each_child(node, |child| find_reasoning(child, found));
}

/// The words of a name or a text, in lower case.
pub(super) fn words(text: &str) -> Vec<String> {
    text.to_snake_case().split_terminator('_').map(str::to_owned).collect()
}

pub(super) fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}
