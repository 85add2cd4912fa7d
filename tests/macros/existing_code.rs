//! Tools over the request types and traits that an app already has.

#![expect(dead_code, reason = "the fields are read through `Debug`")]

use schemars::JsonSchema;
use serde::Deserialize;
use tool_runtime::{Toolset, input, json, tool, tools, toolset};

use crate::{call, schema};

/// A request to open a ticket.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Open {
    /// What it is about.
    short_title: String,
    note: Option<Option<String>>,
}

#[input]
#[derive(Debug)]
struct Paging {
    #[arg(default = 10, max = 20)]
    limit: u8,
}

#[tokio::test]
async fn the_fields_of_a_flattened_struct_are_parameters() {
    /// Open a ticket.
    #[tool(example(shortTitle = "Printer", urgent = true))]
    async fn open(#[arg(flatten)] request: &Open, #[arg(undocumented)] urgent: bool) -> String {
        format!("{request:?} {urgent}")
    }
    let (tools, expected) =
        (tools![open], json!({"type": "string", "description": "What it is about."}));
    let schema = schema(&tools);
    assert_eq!(
        (&schema["properties"]["shortTitle"], &schema["required"]),
        (&expected, &json!(["urgent", "shortTitle"]))
    );
    assert!(schema.get("description").is_none() && schema["additionalProperties"] == false);

    let got = call(&tools, json!({"shortTitle": "a", "urgent": true, "note": null})).await;
    assert_eq!(got.unwrap(), r#"Open { short_title: "a", note: Some(None) } true"#);
    let refusal = call(&tools, json!({"title": "a", "urgent": true})).await.unwrap_err();
    assert!(
        refusal.contains("`shortTitle` is missing") && refusal.contains("`title` is an unknown")
    );
}

#[tokio::test]
async fn several_structs_can_be_flattened() {
    #[input]
    #[derive(Debug)]
    struct Filter {
        text: String,
    }
    /// List tickets.
    #[tool(example(text = "a", limit = 5))]
    async fn list(#[arg(flatten)] filter: Filter, #[arg(flatten)] paging: Paging) -> String {
        format!("{filter:?} {paging:?}")
    }
    let got = call(&tools![list], json!({"text": "a"})).await;
    assert_eq!(got.unwrap(), r#"Filter { text: "a" } Paging { limit: 10 }"#);
    assert!(call(&tools![list], json!({"text": "a", "limit": 21})).await.is_err());
}

#[test]
fn a_foreign_type_that_cannot_be_flattened_is_refused_by_verify() {
    /// Clash.
    #[tool]
    async fn clash(#[arg(flatten)] _request: Open, #[arg(undocumented)] _note: u8) {}
    /// Take no struct.
    #[tool]
    async fn scalar(#[arg(flatten)] _id: uuid::Uuid) {}
    /// Have a struct that refuses the other's fields.
    #[tool]
    async fn closed(#[arg(flatten)] _request: Open, #[arg(flatten)] _paging: Paging) {}
    for (tools, expected) in [
        (tools![closed], "`request` refuses or takes unknown fields"),
        (tools![clash], "`note` is a field of `request`"),
        (tools![scalar], "`id` cannot be flattened"),
    ] {
        let error = tools.verify().unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}

#[tokio::test]
async fn a_trait_impl_is_a_toolset() {
    trait Desk {
        async fn close(&self, id: u32) -> String;
        fn name(&self) -> &str;
    }
    struct Local;
    impl Local {
        async fn close(&self, _: u32) -> String {
            "the type's own method".into()
        }
    }
    #[toolset]
    impl Desk for Local {
        /// Close a ticket.
        #[tool]
        async fn close(&self, #[arg(undocumented)] id: u32) -> String {
            format!("{} closed {id}", self.name())
        }

        fn name(&self) -> &str {
            "local"
        }
    }
    assert_eq!(call(&Toolset::from(Local), json!({"id": 7})).await.unwrap(), "local closed 7");
}
