//! The rules that tie server tools to the app's tools, the options and the model.

use serde_json::{Value, json};

use super::{HostedOutput, ToolSearch, read_result};
use crate::conversation::{ErrorKind, Message};
use crate::provider::anthropic::API;
use crate::provider::anthropic::models::Model;
use crate::provider::{Definition, Request, ToolChoice};
use crate::tool::{DefinitionError, Native, Tool, Toolset};

const CODE: &str = "code_execution_";
const TOOL_SEARCH: &str = "tool_search_tool_";
const WEB: [&str; 2] = ["web_search_", "web_fetch_"];

pub(crate) fn native(tool: &Tool) -> Option<&Native> {
    tool.native_form().filter(|native| native.api == API)
}

fn kind(definition: &Value) -> &str {
    definition["type"].as_str().unwrap_or_default()
}

pub(crate) fn runs_on_server(definition: &Value) -> bool {
    [CODE, TOOL_SEARCH].iter().chain(&WEB).any(|start| kind(definition).starts_with(start))
}

/// The newer web tools run inside code unless they are told otherwise.
fn is_called_from_code(definition: &Value) -> bool {
    let version = WEB.iter().find_map(|start| kind(definition).strip_prefix(start));
    match definition["allowed_callers"].as_array() {
        Some(callers) => callers.iter().any(|caller| caller != "direct"),
        None => version.is_some_and(|date| date >= "20260209"),
    }
}

/// What each definition has to know about the rest of its toolset.
#[derive(Default)]
pub(crate) struct Surroundings {
    /// The `type` of the code execution that can call tools.
    pub(crate) code: Option<String>,
    /// Without a search, deferred tools would be invisible, so they go out in full.
    pub(crate) has_search: bool,
    /// The search for deferred tools that came without one.
    pub(crate) added_search: Toolset,
    direct_only: bool,
}

impl Surroundings {
    pub(crate) fn of(tools: &Toolset, model: Model) -> Self {
        let find = |start: &str| {
            let mut kinds = tools.iter().filter_map(native).map(|native| kind(&native.definition));
            kinds.find(|kind| kind.starts_with(start))
        };
        let (code, has_search) = (find(CODE), find(TOOL_SEARCH).is_some());
        let adds_search =
            !has_search && model.searches_tools && tools.iter().any(Tool::is_deferred);
        Self {
            code: code.filter(|_| model.calls_from_code).map(str::to_owned),
            has_search: has_search || adds_search,
            added_search: if adds_search { ToolSearch::bm25().into() } else { Toolset::new() },
            // The web tools cannot share the first version of the sandbox.
            direct_only: !model.calls_from_code || code == Some("code_execution_20250825"),
        }
    }

    /// The entry of a tool that Anthropic defines.
    pub(crate) fn define(&self, tool: &Tool, native: &Native) -> Result<String, DefinitionError> {
        if let Some(fault) = fault(tool, &native.definition) {
            return Err(DefinitionError::new(tool.name(), fault));
        }
        let mut definition = native.definition.clone();
        if tool.is_deferred() && self.has_search && !kind(&definition).starts_with(TOOL_SEARCH) {
            definition["defer_loading"] = true.into();
        }
        if self.direct_only && is_called_from_code(&definition) {
            definition["allowed_callers"] = json!(["direct"]);
        }
        definition.sort_all_objects();
        Ok(definition.to_string())
    }
}

fn fault(tool: &Tool, definition: &Value) -> Option<&'static str> {
    let [allowed, blocked] =
        ["allowed_domains", "blocked_domains"].map(|list| definition[list].as_array());
    let mut domains = allowed.into_iter().chain(blocked).flatten().filter_map(Value::as_str);
    Some(if !definition.is_object() {
        "its definition is not a JSON object"
    } else if tool.is_hosted() && tool.effects().confirm {
        "runs on the provider's servers, so its calls cannot wait for approval"
    } else if allowed.is_some() && blocked.is_some() {
        "has both allowed and blocked domains, and the API takes only one list"
    } else if allowed.is_some_and(Vec::is_empty) {
        "its list of allowed domains is empty; add one, or leave the tool out"
    } else if domains.any(|domain| domain.contains("://") || domain.trim().is_empty()) {
        "write each domain as `example.com`, without `https://`"
    } else if definition["max_uses"] == 0 {
        "`max_uses` is 0; raise it, or leave the tool out"
    } else {
        return None;
    })
}

/// A call from code can be neither forced nor limited to one per reply.
pub(crate) fn verify_choice(request: &Request<'_>) -> Result<(), ErrorKind> {
    let (option, only) = match request.tool_choice {
        ToolChoice::None => return Ok(()),
        _ if request.options.disable_parallel_tool_use => ("`disable_parallel_tool_use`", None),
        ToolChoice::Auto => return Ok(()),
        ToolChoice::Any => ("a forced `tool_choice`", None),
        ToolChoice::Tool(name) => ("a forced `tool_choice`", Some(name)),
    };
    let clashes = |tool: &&Definition| {
        only.is_none_or(|name| *name == tool.name)
            && (tool.json.contains(CODE) || WEB.iter().any(|start| tool.json.contains(start)))
            && is_called_from_code(&serde_json::from_str(&tool.json).unwrap_or_default())
    };
    let Some(tool) = request.tools.tools.iter().find(clashes) else { return Ok(()) };
    Err(ErrorKind::Config(format!(
        "{option} does not go with `{}`, which is called from code; drop the option, or make the \
         tool direct (`.direct()` on a web tool, no `programmatic` on your own)",
        tool.name
    )))
}

/// Whether the pages that these tools fetch can be cited.
pub(crate) fn fetch_citable(tools: &Toolset) -> bool {
    tools.iter().filter_map(native).any(|native| native.definition["citations"]["enabled"] == true)
}

/// Whether documents or search results in the history can be cited.
pub(crate) fn has_citable(history: &[Message]) -> bool {
    history.iter().any(|message| message.json().contains(r#""citations":{"enabled":true}"#))
}

/// The names in a tool search's result block.
pub(crate) fn found_by_search(block: &str) -> Vec<String> {
    match read_result(&serde_json::from_str(block).unwrap_or_default()) {
        Ok(HostedOutput::Tools(names)) => names,
        _ => Vec::new(),
    }
}
