//! Each rule refuses a request that breaks it and lets its valid neighbour through.

use serde_json::{Value, json};
use tool_runtime::testing::{Response, Script, say, think};

pub(crate) const HEADERS: [(&str, &str); 2] =
    [("x-api-key", "test-key"), ("anthropic-version", "2023-06-01")];

pub(crate) fn hello() -> Value {
    json!({ "model": "claude-sonnet-5-6", "max_tokens": 2000, "messages": [user("Hello")] })
}

pub(crate) fn send(script: &Script, body: &Value) -> Response {
    script.respond("/v1/messages", HEADERS, body.to_string().as_bytes())
}

fn user(content: impl Into<Value>) -> Value {
    json!({ "role": "user", "content": content.into() })
}

fn assistant(content: impl Into<Value>) -> Value {
    json!({ "role": "assistant", "content": content.into() })
}

/// Why the request `hello()` is refused once it has these fields; `betas` are sent along.
fn refusal(betas: &str, fields: &Value) -> Option<String> {
    let mut body = hello();
    body.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    let script = Script::new([say("Hi")]);
    let headers = HEADERS.into_iter().chain([("anthropic-beta", betas)]);
    script.respond("/v1/messages", headers, body.to_string().as_bytes());
    script.refusals().pop()
}

#[track_caller]
fn refused(fields: Value, because: &str) {
    let refusal = refusal("", &fields);
    assert!(refusal.as_ref().is_some_and(|why| why.contains(because)), "{fields}: {refusal:?}");
}

#[track_caller]
fn accepted(fields: Value) {
    assert_eq!(refusal("", &fields), None);
}

fn object(properties: Value, required: bool) -> Value {
    let names = properties.as_object().unwrap().keys().filter(|_| required).collect::<Vec<_>>();
    json!({ "type": "object", "properties": properties, "required": names, "additionalProperties": false })
}

fn strict(name: &str, schema: Value) -> Value {
    json!({ "name": name, "strict": true, "input_schema": schema })
}

fn plain(name: &str) -> Value {
    json!({ "name": name, "input_schema": { "type": "object" } })
}

#[test]
fn a_refused_request_uses_up_no_turn() {
    let script = Script::new([say("Hi")]);
    let body = hello().to_string();
    assert_eq!(script.respond("/v1/messages", [HEADERS[1]], body.as_bytes()).status, 401);
    assert_eq!(script.respond("/v1/messages", [HEADERS[0]], body.as_bytes()).status, 400);
    assert_eq!(script.respond("/v1/messages", HEADERS, b"{").status, 400);
    assert_eq!(script.respond("/v2/messages", HEADERS, body.as_bytes()).status, 404);
    assert_eq!(send(&script, &hello()).status, 200);
    assert_eq!(script.refusals().len(), 4);
}

#[test]
fn tool_definitions() {
    refused(json!({ "tools": [plain("a.b")] }), "tools.0.custom.name: String should match");
    refused(json!({ "tools": [plain("a"), plain("a")] }), "Tool names must be unique");
    let with = |field: &str, value: Value| {
        let mut tool = strict("a", object(json!({ "n": { "type": "integer" } }), true));
        tool[field] = value;
        json!({ "tools": [tool] })
    };
    accepted(with("input_examples", json!([{ "n": 1 }])));
    refused(with("input_examples", json!([{ "n": 1 }, { "n": "x" }])), "index 1 is invalid");
    refused(with("defer_loading", json!(true)), "All tools cannot be deferred");
    refused(with("parameters", json!({})), "parameters: Extra inputs");
    refused(with("allowed_callers", json!(["code_execution_20260120"])), "strict");
    refused(with("input_schema", json!({ "type": "object", "anyOf": [] })), "at the top level");
    accepted(json!({ "tools": [
        { "type": "bash_20250124", "name": "bash" },
        { "type": "web_search_20260318", "name": "web_search", "max_uses": 2 },
    ] }));
    refused(json!({ "tools": [{ "type": "bash_20250124", "name": "sh" }] }), "should be 'bash'");
}

#[test]
fn strict_keywords_are_judged_at_any_depth_in_tools_and_formats() {
    for (schema, because) in [
        (json!({ "type": "integer", "minimum": 1, "maximum": 2 }), "maximum, minimum are not"),
        (json!({ "type": "string", "maxLength": 1 }), "'maxLength' is not"),
        (json!({ "type": "integer", "format": "uint32" }), "'uint32' is not"),
        (json!({ "type": "string", "pattern": "a(?=b)" }), "regex"),
        (json!({ "type": "string", "nullable": true }), "'nullable' is not"),
        (json!({ "type": "array", "minItems": 2 }), "0 or 1"),
        (json!({ "type": "object" }), "additionalProperties"),
        (json!({ "oneOf": [{ "type": "null" }] }), "oneOf"),
        (json!({ "type": "string", "anyOf": [{ "const": "a" }] }), "For 'anyOf'"),
        (json!({ "enum": [[1]] }), "Complex types"),
        (json!({ "$ref": "#/$defs/Missing" }), "not a local definition"),
        (json!({}), "any value"),
    ] {
        let root = object(json!({ "list": { "type": "array", "items": schema } }), true);
        refused(json!({ "tools": [strict("a", root.clone())] }), because);
        refused(json!({ "output_config": { "format": { "schema": root } } }), because);
        accepted(json!({ "tools": [{ "name": "a", "input_schema": root }] }));
    }
}

#[test]
fn budgets_cover_the_output_format_and_depend_on_the_model() {
    let two_optional = object(json!({ "a": { "type": "string" }, "b": { "type": "null" } }), false);
    let tools: Vec<_> = (0..12).map(|n| strict(&format!("t{n}"), two_optional.clone())).collect();
    let config = json!({ "format": { "type": "json_schema", "schema": two_optional } });
    accepted(json!({ "model": "claude-opus-5", "tools": tools }));
    refused(
        json!({ "model": "claude-opus-5", "tools": tools, "output_config": config }),
        "too many optional parameters (26)",
    );
    accepted(json!({ "tools": tools, "output_config": config }));

    let many: Vec<_> =
        (0..257).map(|n| strict(&format!("t{n}"), object(json!({}), true))).collect();
    accepted(json!({ "tools": many[..256] }));
    refused(json!({ "tools": many }), "Too many strict tools (257)");
}

#[test]
fn options_depend_on_the_model() {
    let force =
        |model| json!({ "model": model, "tools": [plain("a")], "tool_choice": { "type": "any" } });
    accepted(force("claude-haiku-5-5"));
    refused(force("claude-sonnet-5-6"), "not supported for this model");

    let budget = json!({ "type": "enabled", "budget_tokens": 1024 });
    accepted(json!({ "model": "claude-haiku-4-5-20251001", "thinking": budget }));
    refused(json!({ "thinking": budget }), "thinking.type.enabled");
    let mut forced_thinking = force("claude-haiku-4-5");
    forced_thinking["thinking"] = budget;
    refused(forced_thinking, "Thinking may not be enabled");

    let unthinking = |model| json!({ "model": model, "thinking": { "type": "disabled" }, "output_config": { "effort": "max" } });
    accepted(unthinking("claude-sonnet-5"));
    refused(unthinking("claude-opus-5"), "Effort level 'max'");

    refused(json!({ "temperature": 0 }), "temperature");
    refused(json!({ "model": "claude-haiku-4-5", "max_tokens": 64_001 }), "64001 > 64000");
    refused(
        json!({ "tool_choice": { "type": "none", "disable_parallel_tool_use": true } }),
        "Extra",
    );

    let prefilled = [user("Hello"), assistant("Once")];
    accepted(json!({ "model": "claude-haiku-4-5", "messages": prefilled }));
    refused(json!({ "messages": prefilled }), "prefill");
}

#[test]
fn cache_breakpoints() {
    let marked = |ttl| json!({ "type": "text", "text": "a", "cache_control": { "type": "ephemeral", "ttl": ttl } });
    let four = vec![marked("5m"); 4];
    accepted(json!({ "system": four }));
    refused(json!({ "system": four, "cache_control": { "type": "ephemeral" } }), "Found 5");
    accepted(json!({ "system": [marked("1h"), marked("5m")] }));
    refused(json!({ "system": [marked("5m"), marked("1h")] }), "must not come after");
}

#[test]
fn calls_and_results_are_paired() {
    let call = |id| json!({ "type": "tool_use", "id": id, "name": "a", "input": {} });
    let result = |id| json!({ "type": "tool_result", "tool_use_id": id });
    let text = |text| json!({ "type": "text", "text": text });
    let round = |asked: Value, given: Value| json!({ "messages": [user("Go"), assistant(asked), user(given)] });
    let with_error = |content: Value| {
        let error = json!({ "type": "tool_result", "tool_use_id": "x", "is_error": true, "content": content });
        round(json!([call("x")]), json!([error]))
    };

    accepted(round(json!([call("x"), call("y")]), json!([result("y"), result("x"), text("And?")])));
    refused(round(json!([call("x"), call("y")]), json!([result("x")])), "immediately after: y");
    refused(round(json!([call("x")]), json!([text("And?"), result("x")])), "immediately after: x");
    refused(json!({ "messages": [user("Go"), assistant([call("x")])] }), "immediately after: x");
    refused(round(json!("Hi"), json!([result("x")])), "unexpected `tool_use_id`");
    refused(round(json!([call("x"), call("x")]), json!([result("x")])), "must be unique");
    refused(round(json!([call("x")]), json!([result("x"), result("x")])), "single result");
    refused(round(json!([text(""), call("x")]), json!([result("x")])), "must be non-empty");
    refused(round(json!([]), json!("And?")), "non-empty content");
    refused(round(json!("Hi"), json!(" \n")), "non-whitespace");
    let mut member = call("x");
    member["toolset_name"] = "computer".into();
    refused(round(json!([member]), json!([result("x")])), "`toolset_name`");
    accepted(with_error(json!("No")));
    refused(with_error(json!("")), "cannot be empty if `is_error`");
    refused(with_error(json!([{ "type": "image" }])), "must be type `text`");

    let search = json!({ "type": "server_tool_use", "id": "s", "name": "web_search", "input": {} });
    accepted(json!({ "messages": [user("Go"), assistant([search.clone()])] }));
    refused(round(json!([search]), json!("And?")), "`web_search_tool_result` block");
}

#[test]
fn thinking_is_bound_to_its_history() {
    let stream = String::from_utf8(send(&Script::new([think("Hm")]), &hello()).bytes()).unwrap();
    let delta = stream.lines().find(|line| line.contains("signature_delta")).unwrap();
    let delta: Value = serde_json::from_str(&delta["data: ".len()..]).unwrap();
    let history = |first: &str, thought: &str| {
        let block = json!({ "type": "thinking", "thinking": thought, "signature": delta["delta"]["signature"] });
        vec![user(first), assistant([block]), user("And?")]
    };
    let (same, bound) = (history("Hello", "Hm"), "bound to a different conversation");

    accepted(json!({ "messages": same }));
    refused(json!({ "messages": history("Hullo", "Hm") }), bound);
    refused(json!({ "messages": same, "system": "New" }), bound);
    refused(json!({ "messages": same, "tools": [plain("a")] }), bound);
    refused(json!({ "messages": history("Hello", "Ah") }), "cannot be modified");
    accepted(json!({ "messages": same, "system": "New", "model": "claude-opus-5" }));

    let dropping = json!({ "messages": same, "system": "New", "thinking": {
        "type": "adaptive", "block_binding": { "prefix_mismatch_behavior": "drop_block" },
    } });
    assert_eq!(refusal("thinking-binding-controls-2026-08-01", &dropping), None);
    refused(dropping, "Extra inputs");

    let addition = json!({ "type": "tool_addition", "tool": { "type": "tool_definition", "definition": plain("a") } });
    let appended = [same, vec![json!({ "role": "system", "content": [addition] })]].concat();
    assert_eq!(refusal("other, inline-tools-2026-09-15", &json!({ "messages": appended })), None);
    refused(json!({ "messages": appended }), "beta");
    refused(json!({ "messages": appended, "model": "claude-sonnet-4-6" }), "Unexpected role");
}
