//! The tools that the official conformance suite calls, and a `confirm` tool for the official clients.

use base64::prelude::{BASE64_STANDARD, Engine};
use tokio::net::TcpListener;
use tool_runtime::{
    Call, Content, Document, Image, Output, Progress, Tool, json, mcp, tool, tools,
};

const PIXEL: &str =
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg==";
const SILENCE: &str = "UklGRiQAAABXQVZFZm10IBAAAAABAAEAQB8AAEAfAAABAAgAZGF0YQAAAAA=";

/// Returns text.
#[tool(read_only)]
async fn test_simple_text() -> &'static str {
    "Some text."
}

/// Returns an image.
#[tool(read_only)]
async fn test_image_content() -> anyhow::Result<Image> {
    Ok(Image::new(BASE64_STANDARD.decode(PIXEL)?)?)
}

/// Returns audio.
#[tool(read_only)]
async fn test_audio_content() -> Content {
    Content::Block(json!({"type": "audio", "mimeType": "audio/wav", "data": SILENCE}))
}

/// Returns a document.
#[tool(read_only)]
async fn test_embedded_resource() -> Document {
    Document::text("A document.")
}

/// Returns text, an image and a document.
#[tool(read_only)]
async fn test_multiple_content_types() -> anyhow::Result<Output> {
    let text = Output::new(test_simple_text().await);
    Ok(text.with(test_image_content().await?).with(test_embedded_resource().await))
}

/// Fails.
#[tool(read_only)]
async fn test_error_handling() -> Result<(), &'static str> {
    Err("It failed.")
}

/// Reports progress three times.
#[tool(read_only)]
async fn test_tool_with_progress(#[context] call: &Call) -> &'static str {
    for done in [0, 50, 100] {
        call.progress(Progress::steps(done, 100, ""));
        tokio::time::sleep(std::time::Duration::from_millis(50)).await;
    }
    "Done."
}

#[derive(serde::Serialize, schemars::JsonSchema)]
struct Receipt {
    cents: u32,
    note: Option<String>,
}

/// Runs only with approval, and has a result schema for clients to check.
#[tool(confirm)]
async fn test_confirm() -> Receipt {
    Receipt { cents: 5, note: None }
}

/// Has each keyword that the suite expects to find again in the list of tools.
fn whole_vocabulary() -> Tool {
    let schema = json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "type": "object",
        "$defs": {"address": {"$anchor": "addressDef", "type": "object"}},
        "properties": {"address": {"$ref": "#/$defs/address"}, "phone": {}, "email": {}},
        "allOf": [{"anyOf": [{"required": ["phone"]}, {"required": ["email"]}]}],
        "if": {"required": ["address"]},
        "then": {"required": ["phone"]},
        "else": {"required": ["email"]},
        "additionalProperties": false,
    });
    Tool::new("json_schema_2020_12_tool", "Takes a contact.", schema, |_| async {})
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let tools = tools![
        test_simple_text,
        test_image_content,
        test_audio_content,
        test_embedded_resource,
        test_multiple_content_types,
        test_error_handling,
        test_tool_with_progress,
        test_confirm,
    ];
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    eprintln!("Serving MCP at http://{}/mcp", listener.local_addr()?);
    Ok(mcp::Server::new(tools.with(whole_vocabulary())).http_on(listener).await?)
}
