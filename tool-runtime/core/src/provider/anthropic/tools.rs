//! Tool definitions.

use std::fmt::Write;
use std::sync::Arc;

use serde_json::{Value, json};

use super::hosted::{Surroundings, fetch_citable, native};
use super::{API, Anthropic};
use crate::conversation::ErrorKind;
use crate::provider::{Abilities, Declaration, Definition, StrictPlan};
use crate::schema::{Dialect, Schema, Strict};
use crate::tool::{DefinitionError, Tool, Toolset};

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
        declaration.abilities = Abilities {
            strict: Some((Dialect::Anthropic, self.facts.strict)),
            enforces_answer: format.is_some(),
            counts_tokens: true,
            extension: Some(Arc::new(self.clone())),
        };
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
        let removals = removed.iter().map(|name| {
            format!(
                r#"{{"type":"tool_removal","tool":{{"type":"tool_reference","name":{}}}}}"#,
                Value::from(*name)
            )
        });
        let additions = added.iter().map(|tool| {
            let definition = self.write(tool, tool.schema().json(), false, &Surroundings::default());
            format!(r#"{{"type":"tool_addition","tool":{{"type":"tool_definition","definition":{definition}}}}}"#)
        });
        Some(removals.chain(additions).collect())
    }

    fn write(&self, tool: &Tool, schema: &str, strict: bool, beside: &Surroundings) -> String {
        let mut json = format!(r#"{{"name":{}"#, Value::from(tool.name()));
        let mut field =
            |name: &str, value: &dyn std::fmt::Display| _ = write!(json, r#","{name}":{value}"#);
        if !tool.description().is_empty() {
            field("description", &Value::from(tool.description()));
        }
        field("input_schema", &schema);
        if strict {
            field("strict", &true);
        }
        if !tool.examples().is_empty() {
            let examples: Vec<_> =
                tool.examples().iter().map(|example| tool.schema().write(example)).collect();
            field("input_examples", &format_args!("[{}]", examples.join(",")));
        }
        if tool.is_deferred() && beside.has_search {
            field("defer_loading", &true);
        }
        if let Some(code) = beside.code.as_deref().filter(|_| tool.is_programmatic()) {
            field("allowed_callers", &json!(["direct", code]));
        }
        if self.eager_input {
            field("eager_input_streaming", &true);
        }
        json + "}"
    }
}
