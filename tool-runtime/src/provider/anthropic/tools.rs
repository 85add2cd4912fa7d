//! Tool definitions.

use std::fmt::Write;

use serde_json::Value;

use super::{API, Anthropic};
use crate::conversation::{Declaration, Definition, ErrorKind};
use crate::provider::StrictPlan;
use crate::schema::{Dialect, Schema, Strict};
use crate::tool::{DefinitionError, Native, Tool, Toolset};

impl Anthropic {
    pub(super) fn declare_tools(
        &self,
        tools: &Toolset,
        answer: Option<&Schema>,
        retreats: u8,
    ) -> Result<Declaration, ErrorKind> {
        let format = answer.and_then(|schema| self.answer_format(schema));
        let budget =
            format.and_then(|format| self.facts.strict.after(format)).unwrap_or(self.facts.strict);
        let custom = tools.iter().filter(|tool| native(tool).is_none());
        let mut custom =
            StrictPlan::new(custom, Dialect::Anthropic, budget, retreats).define(write).into_iter();

        let mut declaration = Declaration::new(API, &self.model, Vec::new());
        for tool in tools {
            match native(tool) {
                Some(native) => {
                    let mut definition = native.definition.clone();
                    if tool.is_deferred() && definition.is_object() {
                        definition["defer_loading"] = true.into();
                    }
                    definition.sort_all_objects();
                    let json = definition.to_string();
                    if declaration.entries().all(|known| known != json) {
                        declaration.tools.push(Definition::new(tool.name(), json));
                    }
                    declaration.betas.extend(native.betas.iter().cloned());
                }
                None if tool.is_hosted() => {
                    return Err(DefinitionError::new(
                        tool.name(),
                        "runs on another provider's servers",
                    )
                    .into());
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
    pub(super) fn announce_tools(&self, added: &[&Tool], removed: &[&str]) -> Option<Vec<String>> {
        if !self.facts.changes_tools
            || added.iter().any(|tool| native(tool).is_some() || tool.is_deferred())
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
            let definition = write(tool, tool.schema().json(), false);
            format!(r#"{{"type":"tool_addition","tool":{{"type":"tool_definition","definition":{definition}}}}}"#)
        });
        Some(removals.chain(additions).collect())
    }
}

fn native(tool: &Tool) -> Option<&Native> {
    tool.native_form().filter(|native| native.api == API)
}

fn write(tool: &Tool, schema: &str, strict: bool) -> String {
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
    if tool.is_deferred() {
        field("defer_loading", &true);
    }
    if tool.is_programmatic() {
        field("allowed_callers", &r#"["direct","code_execution_20260120"]"#);
    }
    json + "}"
}
