//! What each target is shown.

#![expect(dead_code, unused_variables, reason = "only the schemas of these tools matter")]

use schemars::JsonSchema;
use serde::Deserialize;
use tool_runtime::schema::Dialect::{self, Anthropic, OpenAi};
use tool_runtime::{Toolset, Value, input, json, tool, tools};

use crate::{echo, only};

fn strict_text(tools: &Toolset, dialect: Dialect) -> &str {
    &only(tools).schema().strict(dialect).unwrap().json
}

fn strict(tools: &Toolset, dialect: Dialect) -> Value {
    serde_json::from_str(strict_text(tools, dialect)).unwrap()
}

fn plain(tools: &Toolset) -> Value {
    serde_json::from_str(only(tools).schema().json()).unwrap()
}

#[test]
fn no_parameters_are_an_object_with_empty_properties() {
    /// Check the line.
    #[tool]
    async fn ping() {}

    let open = echo(json!({"type": "object"}));
    let tools = tools![ping];
    for schema in [plain(&tools), strict(&tools, Anthropic), strict(&tools, OpenAi), plain(&open)] {
        assert_eq!((&schema["type"], &schema["properties"]), (&json!("object"), &json!({})));
    }
}

#[test]
fn required_properties_come_first_and_each_target_gets_its_spelling_of_optional() {
    /// Search.
    #[tool]
    async fn search(
        /// Most.
        limit: Option<i32>,
        /// Text.
        query: String,
        /// From.
        after: Option<bool>,
    ) {
    }

    let tools = tools![search];
    let expected = concat!(
        r#"{"type":"object","properties":{"query":{"type":"string","description":"Text."},"#,
        r#""limit":{"type":"integer","description":"Most."},"#,
        r#""after":{"type":"boolean","description":"From."}},"#,
        r#""required":["query"],"additionalProperties":false}"#
    );
    assert_eq!(strict_text(&tools, Anthropic), expected);
    assert_eq!(only(&tools).schema().json(), expected);

    let openai = strict(&tools, OpenAi);
    assert_eq!(openai["required"], json!(["query", "limit", "after"]));
    assert_eq!(
        openai["properties"]["limit"],
        json!({"description": "Most.", "anyOf": [{"type": "integer"}, {"type": "null"}]})
    );
}

#[test]
fn types_are_inline_and_keep_every_doc_comment() {
    /// A place.
    #[input]
    struct Address {
        /// Name in English.
        city: String,
    }
    #[input]
    #[serde(rename_all = "snake_case")]
    enum Speed {
        /// Overnight.
        Fast,
        Slow,
    }
    /// Ship.
    #[tool]
    async fn ship(
        /// Origin.
        from: Address,
        /// Destination.
        to: Option<Address>,
        /// How fast.
        speed: Option<Speed>,
    ) {
    }

    let tools = tools![ship];
    for schema in [plain(&tools), strict(&tools, Anthropic)] {
        let address = |description| {
            json!({
                "type": "object",
                "description": description,
                "properties": {"city": {"type": "string", "description": "Name in English."}},
                "required": ["city"],
                "additionalProperties": false,
            })
        };
        let speed = json!({"type": "string", "description": "How fast.\n- fast: Overnight.", "enum": ["slow", "fast"]});
        let expected = json!({"from": address("Origin.\nA place."), "to": address("Destination.\nA place."), "speed": speed});
        assert_eq!(schema["properties"], expected);
    }
}

#[test]
fn a_range_is_in_keywords_or_in_words_and_never_a_format() {
    /// Turn.
    #[tool]
    async fn turn(
        /// Page.
        page: usize,
        /// Level.
        level: u8,
        /// Ratio.
        ratio: f32,
    ) {
    }

    let tools = tools![turn];
    let keywords = json!({
        "page": {"type": "integer", "description": "Page.", "minimum": 0},
        "level": {"type": "integer", "description": "Level.", "minimum": 0, "maximum": 255},
        "ratio": {"type": "number", "description": "Ratio."},
    });
    assert_eq!(plain(&tools)["properties"], keywords);
    assert_eq!(strict(&tools, OpenAi)["properties"], keywords);
    assert_eq!(
        strict(&tools, Anthropic)["properties"]["level"],
        json!({"type": "integer", "description": "Level.\n(minimum: 0, maximum: 255)"})
    );
}

#[test]
fn each_alternative_of_a_flattened_enum_lists_the_shared_fields() {
    #[input]
    enum Key {
        ById(u8),
        ByName(String),
    }
    #[input]
    struct Lookup {
        id: bool,
        #[serde(flatten)]
        key: Key,
    }
    /// Find.
    #[tool]
    async fn find(
        /// What.
        lookup: Lookup,
    ) {
    }

    let schema = strict(&tools![find], Anthropic);
    assert_eq!(schema["type"], "object");
    let lookup = &schema["properties"]["lookup"];
    assert!(lookup.get("type").is_none() && lookup.get("properties").is_none(), "{lookup}");
    let required: Vec<_> =
        lookup["anyOf"].as_array().unwrap().iter().map(|one| &one["required"]).collect();
    assert_eq!(required, [&json!(["id", "ById"]), &json!(["id", "ByName"])]);
}

#[derive(Deserialize, JsonSchema)]
enum Filter {
    Word(String),
    All(Vec<Filter>),
}

#[test]
fn a_cycle_stays_a_reference_or_is_refused_by_name() {
    /// Filter.
    #[tool(strict = false)]
    async fn loose(
        /// What.
        filter: Filter,
    ) {
    }
    /// Filter.
    #[tool]
    async fn tight(
        /// What.
        filter: Filter,
    ) {
    }

    tools![loose].verify().unwrap();
    let schema = plain(&tools![loose]);
    assert_eq!(schema["properties"]["filter"]["$ref"], "#/$defs/Filter");
    assert_eq!(
        schema["$defs"]["Filter"]["anyOf"][1]["properties"]["All"]["items"]["$ref"],
        "#/$defs/Filter"
    );

    let error = tools![tight].verify().unwrap_err().to_string();
    assert!(
        error.starts_with("tool `tight`: `filter.All[]` is recursive (through `Filter`)"),
        "{error}"
    );
    assert!(error.contains("strict = false"), "{error}");
}

#[test]
fn a_written_schema_is_strict_only_where_that_loses_nothing() {
    let closed = |property: Value| {
        let schema = json!({
            "type": "object",
            "properties": {"x": property},
            "additionalProperties": false,
            "$defs": {"name": {"type": "string", "maxLength": 3}},
        });
        only(&echo(schema))
            .schema()
            .strict(Anthropic)
            .map(|strict| strict.json.clone())
            .map_err(ToString::to_string)
    };
    assert!(closed(json!({"$ref": "#/$defs/name"})).unwrap().contains("(maximum length: 3)"));
    assert_eq!(closed(json!(true)).unwrap_err(), "`x` is free-form JSON");
    assert_eq!(closed(json!({"type": "array"})).unwrap_err(), "`x[]` is free-form JSON");
    assert!(
        closed(json!({"type": "object", "properties": {}}))
            .unwrap_err()
            .starts_with("`x` is a map")
    );
}

#[test]
fn references_that_multiply_are_not_written_out() {
    let mut definitions = json!({"d0": {"type": "string"}});
    for level in 1..40 {
        let below = json!({"$ref": format!("#/$defs/d{}", level - 1)});
        definitions[format!("d{level}")] = json!({"type": "object", "properties": {"a": below, "b": below}, "additionalProperties": false});
    }
    let root = json!({"x": {"$ref": "#/$defs/d39"}});
    let tools = echo(
        json!({"type": "object", "properties": root, "additionalProperties": false, "$defs": definitions}),
    );
    assert!(only(&tools).schema().strict(Anthropic).unwrap_err().message.contains("too large"));
}

#[test]
fn what_no_provider_takes_is_refused_by_name() {
    for (schema, expected) in [
        (json!({"anyOf": [{"type": "object"}]}), "put a union or other value under a property"),
        (json!({"type": "object", "oneOf": [{}]}), "put a union or other value under a property"),
        (json!({"type": "object", "properties": {"a b": {}}}), "`a b` needs a name"),
        (json!({"type": "object", "properties": {"a": {"type": "text"}}}), "not valid JSON Schema"),
        (
            json!({"type": "object", "properties": {"a": {"$ref": "file:///nowhere.json"}}}),
            "not valid JSON Schema",
        ),
    ] {
        let error = echo(schema).verify().unwrap_err().to_string();
        assert!(error.starts_with("tool `echo`") && error.contains(expected), "{error}");
    }
    let wrong_example =
        echo(json!({"type": "object", "required": ["a"]})).map(|tool| tool.example(json!({})));
    assert!(wrong_example.verify().unwrap_err().to_string().contains("in example 1"));
}

#[test]
fn values_beside_a_list_of_types_get_a_branch_for_each_type() {
    let property =
        json!({"type": ["string", "null"], "enum": ["a", "b", null], "description": "Which."});
    let tools = echo(
        json!({"type": "object", "properties": {"x": property}, "required": ["x"], "additionalProperties": false}),
    );
    let expected = json!({"description": "Which.", "anyOf": [{"type": "string", "enum": ["a", "b"]}, {"type": "null"}]});
    assert_eq!(strict(&tools, Anthropic)["properties"]["x"], expected);
}

#[test]
fn every_list_goes_out_with_items() {
    let lists = json!({"a": {"type": "array"}, "b": {"anyOf": [{"type": ["array", "null"]}]}});
    let shown = &plain(&echo(json!({"type": "object", "properties": lists})))["properties"];
    assert_eq!([&shown["a"]["items"], &shown["b"]["anyOf"][0]["items"]], [&json!({}); 2]);
}

#[test]
fn an_example_is_written_without_the_nulls_that_its_schema_does_not_show() {
    /// Search.
    #[tool(example(query = "a", limit = null))]
    async fn search(#[arg(undocumented)] query: String, #[arg(undocumented)] limit: Option<u8>) {}

    let tools = tools![search];
    assert_eq!(only(&tools).schema().write(&only(&tools).examples()[0]), r#"{"query":"a"}"#);
}
