//! Tool definitions.

use serde::Serialize;

use super::{OpenAi, Protocol};
use crate::conversation::ErrorKind;
use crate::provider::json::{Verbatim, to_text};
use crate::provider::{Definition, StrictBudget, StrictPlan};
use crate::schema::Dialect;
use crate::tool::{DefinitionError, Tool, Toolset};

impl OpenAi {
    pub(super) fn define(
        &self,
        tools: &Toolset,
        fallbacks: u8,
    ) -> Result<Vec<Definition>, ErrorKind> {
        if let Some(tool) = tools.iter().find(|tool| tool.is_hosted()) {
            let why = "runs on another provider's servers, so an OpenAI-style API cannot offer it";
            return Err(DefinitionError::new(tool.name(), why).into());
        }
        // Without the flag, Responses makes a tool strict on its own. A chat server that has
        // refused strict tools may not know the flag at all.
        let has_flag = self.protocol == Protocol::Responses || self.strict && fallbacks == 0;
        let write = |tool: &Tool, schema: &str, strict: bool| {
            write(self.protocol, tool, schema, (strict || has_flag).then_some(strict))
        };
        if !self.strict {
            let plain = |tool| write(tool, Tool::schema(tool).json(), false);
            return Ok(tools
                .iter()
                .map(|tool| Definition::new(tool.name(), plain(tool)))
                .collect());
        }
        Ok(StrictPlan::new(tools, Dialect::OpenAi, StrictBudget::UNLIMITED, fallbacks)
            .define(write))
    }
}

#[derive(Serialize)]
struct Function<'a> {
    name: &'a str,
    description: String,
    parameters: Verbatim<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    strict: Option<bool>,
}

#[derive(Serialize)]
#[serde(tag = "type")]
enum Entry<'a> {
    #[serde(rename = "function")]
    Responses(Function<'a>),
    #[serde(rename = "function")]
    Chat { function: Function<'a> },
}

fn write(protocol: Protocol, tool: &Tool, schema: &str, strict: Option<bool>) -> String {
    let (name, description) = (tool.name(), description(tool));
    let function = Function { name, description, parameters: Verbatim(schema), strict };
    to_text(&match protocol {
        Protocol::Responses => Entry::Responses(function),
        Protocol::Chat => Entry::Chat { function },
    })
}

/// These APIs have no field for examples.
fn description(tool: &Tool) -> String {
    let mut description = tool.description().to_owned();
    if !tool.examples().is_empty() {
        description.push_str(if description.is_empty() { "" } else { "\n\n" });
        description.push_str("Example arguments:");
    }
    for example in tool.examples() {
        description.extend(["\n", &tool.schema().write(example)]);
    }
    description
}
