//! Tools and their results in MCP's form.

use std::sync::Arc;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use rmcp::model::{
    self, CallToolResult, ContentBlock, JsonObject, ResourceContents, ToolAnnotations,
};
use serde::Deserialize;
use serde_json::json;
use tool_runtime_core::schema::Schema;
use tool_runtime_core::tooling::{DefinitionError, Source};
use tool_runtime_core::{Content, Document, Image, Output, Tool};

/// MCP takes more than providers do, so this is not `Tool::verify`.
pub(super) fn definition(tool: &Tool) -> Result<model::Tool, DefinitionError> {
    let name = tool.name();
    if tool.is_hosted() {
        return Err(DefinitionError::new(name, "only its provider's servers can run it"));
    }
    let allowed = |c: char| c.is_ascii_alphanumeric() || "_-.".contains(c);
    if !(1..=128).contains(&name.len()) || !name.chars().all(allowed) {
        return Err(DefinitionError::new(
            name,
            "a name is 1 to 128 ASCII letters, digits, `_`, `-` or `.`",
        ));
    }
    let input = schema(tool.schema()).filter(|_| tool.schema().is_object());
    let input = input
        .ok_or_else(|| DefinitionError::new(name, "its schema must have `\"type\": \"object\"`"))?;
    tool.schema().verify().map_err(|problem| {
        let mut fault = DefinitionError::new(name, "");
        fault.problem = problem;
        fault
    })?;

    let mut description = tool.description().to_owned();
    for example in tool.examples() {
        description += &format!("\n\nExample: {}", tool.schema().write(example));
    }
    let effects = tool.effects();
    let annotations = ToolAnnotations::new()
        .read_only(effects.read_only)
        .destructive(!effects.read_only)
        .idempotent(effects.is_repeatable());
    let mut definition =
        model::Tool::new(name.to_owned(), description, input).with_annotations(annotations);
    definition.output_schema = tool.result_schema().and_then(schema);
    Ok(definition)
}

fn schema(schema: &Schema) -> Option<Arc<JsonObject>> {
    let mut object: JsonObject = serde_json::from_str(schema.json()).ok()?;
    object.extend(schema.declared_draft().map(|draft| ("$schema".into(), draft.clone())));
    Some(Arc::new(object))
}

pub(super) fn failure(message: impl Into<String>) -> CallToolResult {
    CallToolResult::error(vec![ContentBlock::text(message)])
}

pub(super) fn result(output: &Output, definition: &model::Tool) -> CallToolResult {
    let mut result = CallToolResult::success(output.content().iter().map(block).collect());
    result.structured_content = output.as_json().and_then(|json| serde_json::from_str(json).ok());
    // Clients throw away a success that lacks the promised structure, and its text with it.
    if definition.output_schema.is_some() && result.structured_content.is_none() {
        let note = "The tool ran, but its result is cut short or is not the JSON that it declares:";
        result.content.insert(0, ContentBlock::text(note));
        result.is_error = Some(true);
    }
    result
}

fn block(content: &Content) -> ContentBlock {
    match content {
        Content::Text { text } => ContentBlock::text(text),
        Content::Image(Image { source: Source::Base64 { media_type, data }, .. }) => {
            ContentBlock::image(data, media_type)
        }
        Content::Image(Image { source, .. }) => resource("image", source),
        Content::Document(Document { source, title, .. }) => {
            resource(title.as_deref().unwrap_or("document"), source)
        }
        Content::SearchResult(found) => {
            let passages: Vec<_> = found.content.iter().filter_map(Content::as_text).collect();
            let passages = passages.join("\n");
            ContentBlock::text(format!("{} ({})\n{passages}", found.title, found.source))
        }
        Content::Block(block) => ContentBlock::deserialize(block)
            .unwrap_or_else(|_| ContentBlock::text(block.to_string())),
        other => ContentBlock::text(json!(other).to_string()),
    }
}

fn resource(title: &str, source: &Source) -> ContentBlock {
    let uri = format!("attachment:///{}", utf8_percent_encode(title, NON_ALPHANUMERIC));
    match source {
        Source::Text { data, .. } => ContentBlock::embedded_text(uri, data),
        Source::Base64 { media_type, data } => {
            ContentBlock::resource(ResourceContents::blob(data, uri).with_mime_type(media_type))
        }
        // Clients from before 2025-06-18 reject a result that holds a `resource_link`.
        Source::Url { url } => ContentBlock::text(format!("{title}: {url}")),
        other => ContentBlock::text(format!("{title}: {}", json!(other))),
    }
}
