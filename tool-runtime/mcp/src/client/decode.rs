//! A foreign result as content that every provider takes.
//!
//! One block that a provider refuses would fail every later request of the conversation, so what
//! cannot be checked is replaced by a note.

use base64::prelude::{BASE64_STANDARD, Engine};
use rmcp::model::{CallToolResult, ContentBlock, ResourceContents, ServerResult};
use serde::Deserialize;
use serde_json::Value;
use tool_runtime_core::{Content, Image, Output, ToolError};

/// Providers limit the images in a request, and shrink the allowed size past this many.
const MAX_IMAGES: usize = 20;

/// `None` if the reply is not a tool's result.
pub(super) fn result(reply: ServerResult) -> Option<Result<Output, ToolError>> {
    let result = match reply {
        ServerResult::CallToolResult(result) => result,
        // What rmcp makes of a result without content.
        ServerResult::EmptyResult(_) | ServerResult::TaskAckResult(_) => CallToolResult::default(),
        ServerResult::CustomResult(custom) => without_unknown_blocks(custom.0)?,
        _ => return None,
    };
    let mut pieces: Vec<_> = result.content.into_iter().map(piece).collect();
    pieces.retain(|piece| piece.as_text().is_none_or(|text| !text.trim().is_empty()));
    let images = pieces.iter_mut().filter(|piece| matches!(piece, Content::Image(_)));
    for extra in images.skip(MAX_IMAGES) {
        *extra = left_out("An image", &format!("a result may hold {MAX_IMAGES}"));
    }
    let output = join(pieces, result.structured_content);
    Some(match result.is_error {
        Some(true) => output.and_then(|output| Err(ToolError::new(output))),
        _ => output,
    })
}

/// Saves the rest of a result that has a malformed block, or one from a later revision.
fn without_unknown_blocks(mut result: Value) -> Option<CallToolResult> {
    for block in result.get_mut("content")?.as_array_mut()? {
        if ContentBlock::deserialize(&*block).is_err() {
            let what = format!("A block of type {:.100}", block["type"].to_string());
            *block = serde_json::to_value(left_out(&what, "it is not understood")).ok()?;
        }
    }
    serde_json::from_value(result).ok()
}

/// Adds the structured result, unless the blocks already say it.
fn join(pieces: Vec<Content>, structured: Option<Value>) -> Result<Output, ToolError> {
    // Beside an image it tends to repeat the image in Base64.
    let texts: Option<Vec<_>> = pieces.iter().map(Content::as_text).collect();
    let (Some(structured), Some(texts)) = (structured, texts) else {
        return Ok(pieces.into_iter().collect());
    };
    if says(&texts, &structured) {
        return Output::json(&structured);
    }
    // Servers wrap what is not an object in one, as in `{"result": 5}`.
    let wrapper = structured.as_object().filter(|fields| fields.len() == 1);
    if wrapper.is_some_and(|wrapper| wrapper.values().all(|value| says(&texts, value))) {
        return Ok(pieces.into_iter().collect());
    }
    Ok(pieces.into_iter().fold(Output::json(&structured)?, Output::with))
}

/// Whether the texts are this value, or one each of its items.
fn says(texts: &[&str], value: &Value) -> bool {
    let is = |(text, value): (&&str, &Value)| {
        value == text || serde_json::from_str::<Value>(text).is_ok_and(|parsed| parsed == *value)
    };
    let are = |values: &[Value]| texts.len() == values.len() && texts.iter().zip(values).all(is);
    are(std::slice::from_ref(value))
        || value.as_array().is_some_and(|items| !items.is_empty() && are(items))
}

fn piece(block: ContentBlock) -> Content {
    match block {
        ContentBlock::Text(text) => text.text.into(),
        ContentBlock::Image(image) => decode_image("An image", &image.data),
        ContentBlock::Audio(_) => left_out("Audio", "the model cannot hear it"),
        ContentBlock::ResourceLink(link) => {
            let about = link.description.map(|about| format!(": {about}")).unwrap_or_default();
            format!("Resource {} at {}{about}", link.name, link.uri).into()
        }
        ContentBlock::Resource(embedded) => resource(embedded.resource),
        _ => left_out("A block", "it is not understood"),
    }
}

fn resource(contents: ResourceContents) -> Content {
    match contents {
        ResourceContents::TextResourceContents { uri, text, .. } => {
            format!("Resource {uri}:\n{text}").into()
        }
        ResourceContents::BlobResourceContents { uri, mime_type, blob, .. } => {
            let (what, kind) = (format!("Resource {uri}"), mime_type.unwrap_or_default());
            if kind.starts_with("image/") {
                return decode_image(&what, &blob);
            }
            let is_text = kind.starts_with("text/") || kind.ends_with("json");
            let text = is_text.then(|| String::from_utf8(BASE64_STANDARD.decode(blob).ok()?).ok());
            match text.flatten() {
                Some(text) => format!("{what}:\n{text}").into(),
                None => left_out(&what, &format!("it is binary data of type `{kind}`")),
            }
        }
        _ => left_out("A resource", "it is not understood"),
    }
}

/// The bytes decide the media type, since a provider refuses an image under the wrong one.
fn decode_image(what: &str, data: &str) -> Content {
    let Ok(bytes) = BASE64_STANDARD.decode(data.replace(['\r', '\n'], "")) else {
        return left_out(what, "it is not valid Base64");
    };
    Image::new(bytes).map_or_else(|error| left_out(what, &error.to_string()), Content::from)
}

fn left_out(what: &str, why: &str) -> Content {
    format!("[{what} was left out: {why}.]").into()
}
