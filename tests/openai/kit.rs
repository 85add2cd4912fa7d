//! The scripted model refuses what these APIs refuse.

use serde_json::{Value, json};
use tool_runtime::testing::{Script, say};

/// Why `fields`, laid over a valid request, are refused. Empty if they are not.
fn refusal(history: &str, fields: &Value) -> String {
    let mut body =
        json!({"model": "m", "stream": true, history: [{"role": "user", "content": "Go"}]});
    body.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    let path = if history == "input" { "/v1/responses" } else { "/v1/chat/completions" };
    let script = Script::new([say("Hello.")]);
    script.respond(path, [("authorization", "Bearer key")], body.to_string().as_bytes());
    script.refusals().concat()
}

fn assert_refused<'a>(history: &str, cases: impl IntoIterator<Item = (Value, &'a str)>) {
    assert_eq!(refusal(history, &json!({})), "");
    for (fields, words) in cases {
        let refusal = refusal(history, &fields);
        assert!(refusal.contains(words), "{fields} gave {refusal:?}");
    }
}

fn object(property: Value) -> Value {
    json!({"type": "object", "properties": {"p": property}, "required": ["p"], "additionalProperties": false})
}

#[test]
fn strict_schemas_keep_to_the_subset() {
    let tool = |schema| json!({"tools": [{"type": "function", "name": "a", "strict": true, "parameters": schema}]});
    let text = json!({"type": "string"});
    let changed = |field: &str, value: Value| {
        let mut schema = object(text.clone());
        schema[field] = value;
        schema
    };
    let nested = |levels| (0..levels).fold(text.clone(), |inner, _| object(inner));
    for valid in [nested(10), object(json!({"anyOf": [{"$ref": "#"}, {"type": "null"}]}))] {
        assert_eq!(refusal("input", &tool(valid)), "");
    }
    let cases = [
        (changed("anyOf", json!([])), "union"),
        (changed("additionalProperties", true.into()), "additionalProperties"),
        (changed("required", json!([])), "Missing 'p'"),
        (changed("required", json!(["p", "q"])), "extra required"),
        (object(json!({"oneOf": [text]})), "'oneOf'"),
        (object(json!({"type": "array", "items": {}})), "'type' key"),
        (object(json!({"type": "string", "format": "uri"})), "'uri'"),
        (object(json!({"type": "string", "pattern": "(?=a)"})), "look ahead"),
        (object(json!({"$ref": "#", "description": "Itself."})), "siblings"),
        (object(json!({"$ref": "#/$defs/Gone"})), "resolve"),
        (object(json!({"type": "integer", "enum": Vec::from_iter(0..1001)})), "enum values"),
        (nested(11), "nesting"),
    ];
    assert_refused("input", cases.map(|(schema, words)| (tool(schema), words)));
}

#[test]
fn responses_has_its_rules() {
    let input = |items: Value| json!({"input": items});
    let call = json!({"type": "function_call", "id": "fc_1", "call_id": "p", "name": "a", "arguments": "{}"});
    let result = json!({"type": "function_call_output", "call_id": "p", "output": ""});
    let reasoning =
        |sealed: Value| json!({"type": "reasoning", "summary": [], "encrypted_content": sealed});
    let cases = [
        (json!({"max_tokens": 5}), "Unknown parameter"),
        (json!({"tool_choice": "required"}), "only allowed"),
        (json!({"tools": [{"type": "function", "name": "a.b"}]}), "tools[0].name"),
        (json!({"tools": [{"type": "function", "function": {"name": "a"}}]}), "tools[0].name"),
        (json!({"text": {"format": {"type": "json_schema"}}}), "'name'"),
        (input(json!([call])), "No tool output"),
        (input(json!([result])), "No tool call"),
        (input(json!([reasoning("abc".into())])), "following item"),
        (input(json!([reasoning(Value::Null), call, result])), "not persisted"),
        (input(json!([reasoning("scripted:other".into()), call, result])), "verified"),
        (
            input(json!([{"id": "msg_1_reasoned", "role": "assistant", "content": ""}])),
            "'reasoning' item",
        ),
        (
            input(json!([{"role": "user", "content": [{"type": "text", "text": "Go"}]}])),
            "Supported are",
        ),
    ];
    assert_refused("input", cases);
}

#[test]
fn chat_completions_has_its_rules() {
    let tool = json!({"type": "function", "function": {"name": "a"}});
    let asks = |id: &str, arguments: Value| {
        let call = json!({"id": id, "type": "function", "function": {"name": "a", "arguments": arguments}});
        json!({"role": "assistant", "tool_calls": [call]})
    };
    let call = asks("p", "{}".into());
    let result = |content: Value| json!({"role": "tool", "tool_call_id": "p", "content": content});
    let on = |model: &str| json!({"model": model, "messages": [call, result("".into())]});
    let cases = [
        (json!({"tools": []}), "1 to 128"),
        (json!({"tools": vec![&tool; 129]}), "1 to 128"),
        (json!({"tools": [{"type": "function", "name": "a"}]}), "tools[0].function"),
        (json!({"parallel_tool_calls": false}), "only allowed"),
        (json!({"model": "gpt-6-sol", "tools": [tool]}), "/v1/responses"),
        (json!({"model": "gpt-5.4", "max_tokens": 5}), "max_completion_tokens"),
        (json!({"messages": [call]}), "must be followed"),
        (json!({"messages": [result("".into())]}), "preceding"),
        (json!({"messages": [asks("", "{}".into())]}), "call id"),
        (json!({"messages": [asks("p", json!({}))]}), "expected a string"),
        (json!({"messages": [asks("p", "{".into())]}), "as JSON"),
        (json!({"messages": [call, result(json!([{"type": "image_url"}]))]}), "Supported are"),
        (json!({"messages": [{"role": "assistant", "content": null}]}), "content"),
        (on("mistral-large"), "length of 9"),
        (on("deepseek-v4"), "reasoning_content"),
        (on("gemini-3-pro"), "thought_signature"),
    ];
    assert_eq!(refusal("messages", &on("local")), "");
    assert_refused("messages", cases);
}
