//! No function runs on arguments that break its schema, and the model learns why.

#![expect(dead_code, reason = "the fields are read through `Debug`")]

use std::collections::BTreeMap;

use tool_runtime::{ToolErrorKind, Toolset, Value, input, json, tool, tools};

use crate::{echo, error, text};

async fn problems(tools: &Toolset, x: Value) -> Vec<String> {
    let error = error(tools, json!({"x": x})).await;
    assert_eq!(error.kind(), ToolErrorKind::InvalidArguments);
    let mut lines: Vec<_> =
        error.message().lines().skip(1).map(|line| line[2..].to_owned()).collect();
    lines.sort();
    lines
}

#[input]
#[derive(Debug)]
#[serde(tag = "op", rename_all = "snake_case")]
enum Edit {
    Insert { line: u8, text: String },
    Delete { line: u8 },
}

#[input]
#[derive(Debug)]
struct Filter {
    open: bool,
    #[serde(default)]
    limit: u8,
}

#[tokio::test]
async fn whole_numbers_pass_and_nothing_is_rounded() {
    assert_eq!(text(&taking!(u32), json!({"x": 5.0})).await, "5");
    assert_eq!(text(&taking!(Vec<i8>), json!({"x": [-1e2]})).await, "[-100]");
    assert_eq!(
        problems(&taking!(u32), json!(5.5)).await,
        ["`x` is wrong: expected an integer, got 5.5"]
    );
    assert_eq!(
        problems(&taking!(u8), json!(300)).await,
        ["`x` is wrong: expected at most 255, got 300"]
    );
    assert_eq!(problems(&taking!(f32), json!(1e300)).await.len(), 1);
}

#[tokio::test]
async fn every_digit_survives_or_the_number_is_refused() {
    let tools = taking!(u64);
    let call = async |number| tools.call("show", format!(r#"{{"x":{number}}}"#)).await;
    for exact in ["9007199254740995", "18446744073709551615"] {
        assert_eq!(call(exact).await.unwrap().text(), exact);
    }
    for lossy in ["9007199254740995.0", "18446744073709551616", "-1", "1e400"] {
        assert_eq!(
            call(lossy).await.unwrap_err().kind(),
            ToolErrorKind::InvalidArguments,
            "{lossy}"
        );
    }
}

#[tokio::test]
async fn an_object_sent_as_a_string_is_decoded_once_and_checked() {
    let (object, sent) = (taking!(Option<Filter>), r#"{"open": true}"#);
    assert_eq!(text(&object, json!({"x": sent})).await, "Some(Filter { open: true, limit: 0 })");
    assert_eq!(
        problems(&object, json!(r#"{"open": 1}"#)).await,
        ["`x.open` is wrong: expected a boolean, got 1"]
    );
    assert!(
        problems(&object, json!(json!(sent).to_string())).await[0].contains("expected an object")
    );
    assert_eq!(text(&taking!(String), json!({"x": sent})).await, format!("{sent:?}"));
}

#[tokio::test]
async fn null_means_absent_only_for_a_listed_property() {
    let filter = json!({"x": {"open": true, "limit": null}});
    assert_eq!(text(&taking!(Filter), filter).await, "Filter { open: true, limit: 0 }");
    assert_eq!(
        problems(&taking!(Filter), json!({"open": null})).await,
        ["`x.open` is missing; expected a boolean"]
    );
    let map = taking!(BTreeMap<String, u8>);
    assert_eq!(
        problems(&map, json!({"x": null})).await,
        ["`x.x` is wrong: expected an integer, got null"]
    );
}

#[tokio::test]
async fn letter_case_is_mended_where_only_one_value_fits() {
    assert_eq!(
        text(&taking!(Edit), json!({"x": {"op": "Delete", "line": 1}})).await,
        "Delete { line: 1 }"
    );
    let listed = echo(json!({"type": "object", "properties": {"x": {"enum": ["mb", "Mb", "kb"]}}}));
    assert_eq!(text(&listed, json!({"x": "KB"})).await, r#"{"x":"kb"}"#);
    assert_eq!(
        problems(&listed, json!("MB")).await,
        [r#"`x` is wrong: expected one of "mb", "Mb", "kb", got "MB""#]
    );
}

#[tokio::test]
async fn a_fault_in_a_union_is_told_for_the_shape_that_was_meant() {
    let edits = json!([
        {"op": "delete", "line": 1},
        {"op": "move"},
        {"op": "insert", "line": 999, "txet": "a"},
        7,
    ]);
    assert_eq!(
        problems(&taking!(Vec<Edit>), edits).await,
        [
            r#"`x[1].op` is wrong: expected one of "insert", "delete", got "move""#,
            "`x[2].line` is wrong: expected at most 255, got 999",
            "`x[2].text` is missing; expected a string",
            "`x[2].txet` is an unknown key; expected one of `op`, `line`, `text`",
            r#"`x[3]` is wrong: expected an object with `op`: "insert" or an object with `op`: "delete", got 7"#,
        ]
    );
}

#[tokio::test]
async fn unions_without_a_tag_name_no_types() {
    #[input]
    #[derive(Debug)]
    enum External {
        Move { to: u8 },
        Copy { to: u8 },
    }
    #[input]
    #[derive(Debug)]
    #[serde(untagged)]
    enum Untagged {
        Range { from: u8, to: u8 },
        Name { name: String },
    }
    assert_eq!(
        problems(&taking!(External), json!({"Copy": {"ot": 1}})).await,
        [
            "`x.Copy.ot` is an unknown key; expected one of `to`",
            "`x.Copy.to` is missing; expected an integer"
        ]
    );
    assert_eq!(
        problems(&taking!(External), json!({"Kopy": {}})).await,
        [
            r#"`x` is wrong: expected an object with `Move` or an object with `Copy`, got {"Kopy":{}}"#
        ]
    );
    assert_eq!(
        problems(&taking!(Untagged), json!({"from": 1, "too": 2})).await,
        [
            "`x.to` is missing; expected an integer",
            "`x.too` is an unknown key; expected one of `from`, `to`"
        ]
    );
}

#[tokio::test]
async fn a_tool_without_parameters_names_the_keys_that_it_got() {
    /// Check the line.
    #[tool]
    async fn ping() {}

    assert_eq!(problems(&tools![ping], json!(1)).await, ["`x` is an unknown key; expected none"]);
    assert!(tools![ping].call("ping", "").await.is_ok());
}

#[tokio::test]
async fn what_is_not_a_json_object_is_never_repaired() {
    let tools = taking!(String);
    let deep = format!(r#"{{"x":{}{}}}"#, "[".repeat(100_000), "]".repeat(100_000));
    let huge = format!(r#"{{"x":"{}"}}"#, "a".repeat(16_000_000));
    for (arguments, expected) in [
        (r#"{"x": "half a senten"#, r#"They were: {"x": "half a senten"#),
        ("[1]", "expected an object"),
        (&deep, "recursion limit"),
        (&huge, "the limit is 16000000"),
    ] {
        let error = tools.call("show", arguments).await.unwrap_err();
        assert!(error.message().contains(expected) && error.message().len() < 3000, "{error}");
    }
}

#[tokio::test]
async fn a_flood_of_problems_is_counted() {
    let listed = problems(&taking!(Vec<u8>), json!(vec!["a"; 5000])).await;
    assert_eq!((listed.len(), listed[50].as_str()), (51, "and 4950 more"));
}

#[tokio::test]
async fn a_deep_fault_in_a_recursive_union_is_found() {
    #[input]
    #[derive(Debug)]
    #[serde(tag = "op")]
    enum Rule {
        And { args: Vec<Rule> },
        Or { args: Vec<Rule> },
        Is { value: bool },
    }
    let rule = (0..55)
        .fold(json!({"op": "Is", "value": 1}), |inner, _| json!({"op": "Or", "args": [inner]}));
    let expected =
        format!("`x{}.value` is wrong: expected a boolean, got 1", ".args[0]".repeat(55));
    assert_eq!(problems(&taking!(Rule), rule).await, [expected]);
}
