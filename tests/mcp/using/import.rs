use serde_json::{Value, json};
use tool_runtime::mcp::Error;
use tool_runtime::schema::Dialect;
use tool_runtime::{Tool, ToolErrorKind, Toolset};

use crate::support::foreign::{answering, listing, named};

fn names(tools: &Toolset) -> Vec<&str> {
    tools.iter().map(Tool::name).collect()
}

async fn with_schema(schema: Value) -> Toolset {
    let client = listing(json!([{"name": "act", "inputSchema": schema}])).await;
    let tools = client.connect().await.unwrap().tools();
    tools.verify().unwrap();
    tools
}

/// What the server gets for these arguments, or `None` if they are refused here.
async fn forwarded(tools: &Toolset, arguments: Value) -> Option<Value> {
    match tools.call("act", arguments).await {
        Ok(output) => Some(output.text().strip_prefix("act ").unwrap().parse().unwrap()),
        Err(error) if error.kind() == ToolErrorKind::InvalidArguments => None,
        Err(error) => panic!("{error}"),
    }
}

#[tokio::test]
async fn every_page_is_read_and_an_empty_cursor_is_a_cursor() {
    let client = answering(|_, params| match params["cursor"].as_str() {
        None => json!({"result": {"tools": [named("c")], "nextCursor": ""}}),
        Some("") => json!({"result": {"tools": [named("a")], "nextCursor": "last"}}),
        Some(_) => json!({"result": {"tools": [named("b")], "nextCursor": null}}),
    });
    assert_eq!(names(&client.await.connect().await.unwrap().tools()), ["c", "a", "b"]);
}

#[tokio::test]
async fn any_name_becomes_one_that_providers_take_and_reaches_its_own_tool() {
    let long = "x".repeat(70);
    let (long_a, long_b) = (format!("{long}a"), format!("{long}b"));
    let mut remote = ["files.read", "a.b", "a_b", "a/b", "検索", "削除", &long_a, &long_b];
    let mut mappings = Vec::new();
    for _ in 0..2 {
        let client = listing(remote.map(named).into()).await.prefixed("fs");
        let tools = client.connect().await.unwrap().tools();
        tools.verify().unwrap();
        for (local, remote) in names(&tools).into_iter().zip(remote) {
            assert_eq!(tools.call(local, "{}").await.unwrap().text(), format!("{remote} {{}}"));
        }
        mappings.push(names(&tools).into_iter().map(String::from).collect::<Vec<_>>());
        remote.reverse();
    }
    assert_eq!([&mappings[0][0], &mappings[0][2]], ["fs_files_read", "fs_a_b"]);
    mappings[1].reverse();
    assert_eq!(mappings[0], mappings[1], "the server's order changes no name");
}

#[tokio::test]
async fn tools_can_be_chosen_and_a_misspelt_choice_is_an_error() {
    let client = || listing(json!([named("a"), named("b.c"), named("d")]));
    let only = client().await.only(["d", "b.c"]).connect().await.unwrap();
    assert_eq!(names(&only.tools()), ["b_c", "d"]);
    let except = client().await.except(["b.c"]).connect().await.unwrap();
    assert_eq!(names(&except.tools()), ["a", "d"]);
    for misspelt in [client().await.only(["e"]), client().await.except(["e"])] {
        let error = misspelt.connect().await.unwrap_err().to_string();
        assert!(error.ends_with("it has no tool named `e`"), "{error}");
    }
}

#[tokio::test]
async fn annotations_count_only_when_trusted() {
    let (mut reads, mut sets) = (named("reads"), named("sets"));
    reads["annotations"] = json!({"readOnlyHint": true});
    sets["annotations"] = json!({"idempotentHint": true});
    let client = || listing(json!([reads, sets, named("writes")]));
    for (client, expected) in [
        (client().await, [(false, false); 3]),
        (client().await.trust_annotations(), [(true, false), (false, true), (false, false)]),
    ] {
        let tools = client.connect().await.unwrap().tools();
        let effects =
            tools.iter().map(|tool| (tool.effects().read_only, tool.effects().idempotent));
        assert_eq!(effects.collect::<Vec<_>>(), expected);
    }
}

#[tokio::test]
async fn arguments_are_checked_here_and_only_a_closed_schema_goes_strict() {
    let mut schema = json!({"type": "object", "properties": {"n": {"type": "integer"}}});
    let open = with_schema(schema.clone()).await;
    assert!(open.get("act").unwrap().schema().strict(Dialect::OpenAi).is_err());
    assert_eq!(
        forwarded(&open, json!({"n": 1, "more": 2})).await,
        Some(json!({"n": 1, "more": 2}))
    );
    assert_eq!(forwarded(&open, json!({"n": "one"})).await, None);

    schema["additionalProperties"] = false.into();
    let closed = with_schema(schema).await;
    assert!(closed.get("act").unwrap().schema().strict(Dialect::OpenAi).is_ok());
    // In OpenAI's strict dialect, `null` is how a model leaves a property out.
    assert_eq!(forwarded(&closed, json!({"n": null})).await, Some(json!({})));
}

#[tokio::test]
async fn a_root_that_providers_refuse_moves_under_a_property_and_means_the_same() {
    let tools = with_schema(json!({
        "type": "object",
        "$defs": {"id": {"type": "integer"}},
        "properties": {
            "id": {"$ref": "#/$defs/id"},
            "$filter[name]": {"$ref": "#/properties/id"},
            "or": {"$ref": "#"},
        },
        "oneOf": [{"required": ["id"]}, {"required": ["$filter[name]"]}],
    }))
    .await;
    for (arguments, is_valid) in [
        (json!({"id": 1}), true),
        (json!({"$filter[name]": 1, "or": {"id": 2}}), true),
        (json!({"id": 1, "$filter[name]": 1}), false),
        (json!({"$filter[name]": "x"}), false),
        (json!({"id": 1, "or": {}}), false),
    ] {
        let got = forwarded(&tools, json!({"arguments": arguments})).await;
        assert_eq!(got, is_valid.then_some(arguments));
    }
}

#[tokio::test]
async fn older_drafts_go_out_as_the_one_that_providers_read() {
    let tools = with_schema(json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "properties": {
            "at": {"type": "array", "items": [{"type": "number"}], "additionalItems": false},
            "size": {"type": "number", "minimum": 0, "exclusiveMinimum": true},
        },
    }))
    .await;
    let sent: Value = tools.get("act").unwrap().schema().json().parse().unwrap();
    assert!(jsonschema::draft202012::meta::is_valid(&sent), "{sent}");
    assert!(forwarded(&tools, json!({"at": [1], "size": 1})).await.is_some());
    for wrong in [json!({"at": ["x"]}), json!({"at": [1, 2]}), json!({"size": 0})] {
        assert_eq!(forwarded(&tools, wrong).await, None);
    }
}

#[tokio::test]
async fn a_schema_that_refers_to_itself_without_end_does_not_hang_or_crash() {
    let looping = json!({"a": {"$ref": "#/$defs/b"}, "b": {"allOf": [{"$ref": "#/$defs/a"}]}});
    let schema =
        json!({"$defs": looping, "properties": {"x": {"$ref": "#/$defs/a"}}, "required": ["y"]});
    let tools = with_schema(schema).await;
    assert!(tools.get("act").unwrap().schema().strict(Dialect::Anthropic).is_err());
    assert_eq!(forwarded(&tools, json!({"x": 1})).await, None);
}

#[tokio::test]
async fn a_sloppy_definition_costs_no_tool() {
    let client = listing(json!([
        named("fine"),
        {"name": "bare"},
        {"name": "odd", "inputSchema": null, "outputSchema": true, "icons": 1, "annotations": []},
        {"description": "It has no name."},
    ]));
    let tools = client.await.trust_annotations().connect().await.unwrap().tools();
    assert_eq!(names(&tools), ["fine", "bare", "odd"]);
    assert_eq!(tools.call("bare", "{}").await.unwrap().text(), "bare {}");
}

#[tokio::test]
async fn tools_that_cannot_be_used_are_all_named_and_can_be_left_out() {
    let client = || {
        listing(json!([
            named("fine"),
            {"name": "odd.type", "inputSchema": {"properties": {"a": {"type": "int"}}}},
            {"name": "dangling", "inputSchema": {"properties": {"a": {"$ref": "other.json"}}}},
            {"name": "list", "inputSchema": {"type": "array"}},
            {"name": "text", "inputSchema": "none"},
            named("twice"),
            named("twice"),
        ]))
    };
    let Err(Error::Unusable { tools, .. }) = client().await.connect().await else { panic!() };
    let unusable: Vec<_> = tools.into_iter().map(|fault| fault.tool).collect();
    assert_eq!(unusable, ["odd.type", "dangling", "list", "text", "twice"]);
    assert_eq!(names(&client().await.except(unusable).connect().await.unwrap().tools()), ["fine"]);
}
