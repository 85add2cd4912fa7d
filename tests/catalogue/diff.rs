use serde_json::{Value, json};
use tool_runtime::catalogue::Manifest;
use tool_runtime::schema::Schema;
use tool_runtime::{Tool, Toolset};

use crate::samples::{HOSTILE, made, object, saying, shop};

/// The changes, a line each.
fn changes(old: impl Into<Toolset>, new: impl Into<Toolset>) -> Vec<String> {
    let stored: Manifest = Manifest::new(&old.into()).to_string().parse().unwrap();
    let text = stored.diff(&Manifest::new(&new.into())).to_string();
    let mut lines: Vec<_> = text.lines().map(|line| line.replace("`t` ", "")).collect();
    lines.pop();
    lines
}

fn taking(schema: &Value) -> Tool {
    made("t", "", object(json!({"x": schema})))
}

fn giving(schema: &Value) -> Tool {
    taking(&json!({})).returns(schema.clone())
}

fn breaks(old: Tool, new: Tool) -> bool {
    let changes = changes(old, new);
    assert!(!changes.is_empty());
    changes[0].starts_with("breaking")
}

#[test]
fn a_manifest_reads_back_as_it_was() {
    let tools = shop().with(saying("sly", &HOSTILE.concat()));
    let manifest = Manifest::new(&tools);
    assert_eq!(manifest.to_string().parse(), Ok(manifest));
    assert_eq!(changes(tools.clone(), tools), [""; 0]);
}

#[test]
fn narrowing_breaks_arguments_and_widening_breaks_results() {
    let tagged =
        |tag| json!({"type": "object", "required": ["op"], "properties": {"op": {"const": tag}}});
    let (text, nothing) = (json!({"type": "string"}), json!({"type": "null"}));
    let wide_then_narrow = [
        (json!({"enum": ["a", "b"]}), json!({"enum": ["a"]})),
        (json!({"enum": ["a", "b"]}), json!({"const": "b"})),
        (text.clone(), json!({"type": "string", "enum": ["a"]})),
        (text.clone(), json!({"type": "string", "pattern": "^a"})),
        (json!({"type": "number"}), json!({"type": "integer"})),
        (json!({"type": ["string", "null"]}), text.clone()),
        (json!({"anyOf": [text, nothing]}), text.clone()),
        (json!({"anyOf": [tagged("a"), tagged("b")]}), json!({"anyOf": [tagged("b")]})),
        (json!({"minimum": 1}), json!({"minimum": 1.5})),
        (json!({"maximum": u64::MAX}), json!({"maximum": u64::MAX - 1})),
        (json!({"items": {"maxLength": 9}}), json!({"items": {"maxLength": 8}})),
        (json!({"type": "array"}), json!({"type": "array", "items": text})),
        (json!({"type": "object"}), json!({"type": "object", "additionalProperties": false})),
        (json!({"properties": {"a": text}}), json!({"properties": {"a": text}, "required": ["a"]})),
        (json!(true), text.clone()),
    ];
    for (wide, narrow) in &wide_then_narrow {
        assert!(breaks(taking(wide), taking(narrow)), "{wide} {narrow}");
        assert!(!breaks(taking(narrow), taking(wide)), "{wide} {narrow}");
        assert!(breaks(giving(narrow), giving(wide)), "{wide} {narrow}");
        assert!(!breaks(giving(wide), giving(narrow)), "{wide} {narrow}");
    }
}

#[test]
fn what_cannot_be_judged_is_breaking_both_ways() {
    let pairs = [
        (json!({"pattern": "a"}), json!({"pattern": "b"})),
        (json!({"not": {"const": 1}}), json!({"not": {"const": 2}})),
        (json!({"default": 1}), json!({"default": 2})),
    ];
    for (one, other) in &pairs {
        assert!(breaks(taking(one), taking(other)) && breaks(taking(other), taking(one)), "{one}");
    }
}

#[test]
fn each_change_has_its_path() {
    let line = |properties, required| json!({"type": "array", "items": {"properties": properties, "required": required}});
    let old =
        line(json!({"gone": {}, "kind": {"enum": ["a", "b"], "description": "A"}}), json!([]));
    let new = line(json!({"must": {}, "may": {}, "kind": {"enum": ["a", "c"]}}), json!(["must"]));
    assert_eq!(
        changes(taking(&old), taking(&new)),
        [
            "breaking: parameter `x[].gone` was removed",
            "breaking: parameter `x[].must` is new and required",
            "breaking: parameter `x[].kind` can no longer be \"b\"",
            "safe: parameter `x[].may` is new",
            "safe: parameter `x[].kind` changed its description",
            "safe: parameter `x[].kind` can now be \"c\"",
        ]
    );
}

#[test]
fn a_narrower_number_type_breaks_though_no_model_is_shown_its_limit() {
    let of = |schema| Tool::new("t", "", schema, |_| async { "" });
    assert!(breaks(of(Schema::of::<i64>()), of(Schema::of::<i32>())));
}

#[test]
fn recursive_types_are_followed_and_their_names_do_not_matter() {
    let tree = |name: &str, leaf: &str| {
        let link = json!({"$ref": format!("#/$defs/{name}")});
        let node =
            object(json!({"leaf": {"type": leaf}, "next": {"anyOf": [link, {"type": "null"}]}}));
        made("t", "", json!({"type": "object", "properties": {"x": link}, "$defs": {name: node}}))
    };
    assert_eq!(changes(tree("A", "number"), tree("B", "number")), [""; 0]);
    assert_eq!(
        changes(tree("A", "number"), tree("B", "integer")),
        ["breaking: parameter `x.leaf` can no longer be of type number"]
    );
}

#[test]
fn promises_about_effects_may_only_grow() {
    let plain = || taking(&json!({}));
    assert!(!breaks(plain(), plain().read_only()) && breaks(plain().read_only(), plain()));
    assert!(!breaks(plain().idempotent(), plain().read_only()));
    assert!(breaks(plain(), plain().confirm()) && breaks(plain().confirm(), plain()));
    assert!(!breaks(plain(), plain().deferred()));
}

#[test]
fn other_text_is_refused_with_the_cause() {
    let refusal = |text: &str| text.parse::<Manifest>().unwrap_err().to_string();
    assert!(refusal("{}").contains("manifest_version"));
    assert!(refusal(r#"{"manifest_version": 2, "other": 1}"#).contains("version 2"));
    assert!(refusal(&Manifest::new(&shop().with(shop())).to_string()).contains("twice"));
}
