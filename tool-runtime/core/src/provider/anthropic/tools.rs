//! Tool definitions.

use std::ops::Not;
use std::sync::Arc;

use serde::Serialize;

use super::hosted::rules::{Surroundings, fetch_citable, native};
use super::{API, Anthropic};
use crate::conversation::ErrorKind;
use crate::provider::json::{Verbatim, to_text};
use crate::provider::{Abilities, Declaration, Definition, StrictPlan};
use crate::schema::{Dialect, Schema, Strict};
use crate::tool::{DefinitionError, Tool, Toolset};

/// The entry of one of the app's tools.
#[derive(Serialize)]
struct Custom<'a> {
    name: &'a str,
    #[serde(skip_serializing_if = "str::is_empty")]
    description: &'a str,
    input_schema: Verbatim<&'a str>,
    #[serde(skip_serializing_if = "Not::not")]
    strict: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    input_examples: Vec<Verbatim<String>>,
    #[serde(skip_serializing_if = "Not::not")]
    defer_loading: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    allowed_callers: Option<[&'a str; 2]>,
    #[serde(skip_serializing_if = "Not::not")]
    eager_input_streaming: bool,
}

/// The blocks that change the tools in mid-conversation, and what they hold.
#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Announcement<'a> {
    ToolRemoval { tool: Subject<'a> },
    ToolAddition { tool: Subject<'a> },
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Subject<'a> {
    ToolReference { name: &'a str },
    ToolDefinition { definition: Verbatim<String> },
}

pub(super) fn is_deferred(entry: &str) -> bool {
    entry.contains(r#""defer_loading":true"#)
}

impl Anthropic {
    pub(super) fn declare_tools(
        &self,
        tools: &Toolset,
        answer: Option<&Schema>,
        fallbacks: u8,
    ) -> Result<Declaration, ErrorKind> {
        let format =
            answer.and_then(|schema| self.answer_format(schema)).filter(|_| !fetch_citable(tools));
        let budget =
            format.and_then(|format| self.facts.strict.after(format)).unwrap_or(self.facts.strict);
        let surroundings = Surroundings::of(tools, self.facts);
        let write =
            |tool: &Tool, schema: &str, strict| self.write(tool, schema, strict, &surroundings);
        let custom = tools.iter().filter(|tool| native(tool).is_none());
        let mut custom = StrictPlan::new(custom, Dialect::Anthropic, budget, fallbacks)
            .define(write)
            .into_iter();

        let mut declaration = Declaration::new(API, &self.model, Vec::new());
        for tool in tools.iter().chain(&surroundings.added_search) {
            match native(tool) {
                Some(native) => {
                    let json = surroundings.define(tool, native)?;
                    if declaration.entries().all(|known| known != json) {
                        declaration.tools.push(Definition::new(tool.name(), json));
                    }
                    declaration.betas.extend(native.betas.iter().cloned());
                }
                None if tool.is_hosted() => {
                    let why = "runs on another provider's servers";
                    return Err(DefinitionError::new(tool.name(), why).into());
                }
                None => declaration.tools.extend(custom.next()),
            }
        }
        let deferred = declaration.tools.iter().filter(|tool| is_deferred(&tool.json));
        declaration.abilities = Abilities {
            strict: Some((Dialect::Anthropic, self.facts.strict)),
            deferred: deferred.map(|tool| tool.name.clone()).collect(),
            enforces_answer: format.is_some(),
            counts_tokens: true,
            extension: Some(Arc::new(self.clone())),
        };
        Ok(declaration)
    }

    /// The strict form of an answer's schema, if it has one within the budget.
    pub(super) fn answer_format<'a>(&self, answer: &'a Schema) -> Option<&'a Strict> {
        answer
            .strict(Dialect::Anthropic)
            .ok()
            .filter(|format| self.facts.strict.after(format).is_some())
    }

    /// Added tools go out unflagged, so that the pinned ones keep the strict budget.
    pub(super) fn announce_tools(
        &self,
        added: &[&Tool],
        removed: &[&str],
        pinned: &Declaration,
    ) -> Option<Vec<String>> {
        // A toolset is one entry without a name, so no message can refer to it.
        let is_named = |name: &&str| {
            let entry = pinned.tools.iter().find(|tool| tool.name == *name);
            entry.is_none_or(|entry| entry.json.contains(&format!(r#""name":"{name}""#)))
        };
        let stands_alone =
            |tool: &&Tool| native(tool).is_none() && !tool.is_deferred() && !tool.is_programmatic();
        if !self.facts.changes_tools
            || !added.iter().all(stands_alone)
            || !removed.iter().all(is_named)
        {
            return None;
        }
        let removals = (removed.iter())
            .map(|name| Announcement::ToolRemoval { tool: Subject::ToolReference { name } });
        let additions = added.iter().map(|tool| {
            let entry = self.write(tool, tool.schema().json(), false, &Surroundings::default());
            Announcement::ToolAddition {
                tool: Subject::ToolDefinition { definition: Verbatim(entry) },
            }
        });
        Some(removals.chain(additions).map(|block| to_text(&block)).collect())
    }

    fn write(&self, tool: &Tool, schema: &str, strict: bool, beside: &Surroundings) -> String {
        let examples = tool.examples().iter().map(|example| tool.schema().write(example));
        let code = beside.code.as_deref().filter(|_| tool.is_programmatic());
        to_text(&Custom {
            name: tool.name(),
            description: tool.description(),
            input_schema: Verbatim(schema),
            strict,
            input_examples: examples.map(Verbatim).collect(),
            defer_loading: tool.is_deferred() && beside.has_search,
            allowed_callers: code.map(|code| ["direct", code]),
            eager_input_streaming: self.eager_input,
        })
    }
}
