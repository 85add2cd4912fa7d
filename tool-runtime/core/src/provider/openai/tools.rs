//! Tool definitions.

use super::json::Object;
use super::{OpenAi, Protocol};
use crate::conversation::ErrorKind;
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

fn write(protocol: Protocol, tool: &Tool, schema: &str, strict: Option<bool>) -> String {
    let fields = |object: Object| {
        let object = object
            .field("name", tool.name())
            .field("description", &description(tool))
            .raw("parameters", schema);
        strict.iter().fold(object, |object, strict| object.field("strict", strict)).end()
    };
    let entry = Object::new().field("type", "function");
    match protocol {
        Protocol::Responses => fields(entry),
        Protocol::Chat => entry.raw("function", &fields(Object::new())).end(),
    }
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
