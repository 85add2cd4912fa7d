//! An app whose hand-written schema uses `if`. The workspace's own tests always have the feature
//! `json-schema`, so only an outside app can show what happens without it.

use tool_runtime::{Tool, ToolErrorKind, Toolset, json};

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let schema = json!({
        "type": "object",
        "properties": {"country": {"type": "string"}, "state": {"type": "string"}},
        "required": ["country"],
        "if": {"properties": {"country": {"const": "US"}}},
        "then": {"required": ["state"]},
    });
    let ship = Tool::new("ship", "Ship the order.", schema, |_| async { "Shipped." });
    let tools = Toolset::new().with(ship);
    let without_state = tools.call("ship", json!({"country": "US"})).await.unwrap_err();
    if let Err(error) = tools.verify() {
        println!("refused: {error}");
        return;
    }
    assert_eq!(without_state.kind(), ToolErrorKind::InvalidArguments);
    tools.call("ship", json!({"country": "US", "state": "Ohio"})).await.unwrap();
    tools.call("ship", json!({"country": "PT"})).await.unwrap();
    println!("enforced");
}
