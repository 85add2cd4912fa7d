//! Descriptions and allowed values that are known only at run time.

use tool_runtime::schema::Dialect;
use tool_runtime::{ToolErrorKind, Toolset, Value, input, json, tool, tools};

use crate::{echo, only};

struct Tenant(&'static str);

#[input]
struct Ticket {
    queue: Option<String>,
}

/// Assign tickets.
#[tool(confirm, idempotent)]
async fn assign(
    #[context] tenant: &Tenant,
    #[arg(undocumented)] queue: &str,
    #[arg(undocumented, default)] tags: Vec<String>,
    #[arg(undocumented, default)] tickets: Vec<Ticket>,
    #[arg(undocumented, default = 1)] priority: u8,
) -> String {
    let queues: Vec<_> = tickets.into_iter().map(|ticket| ticket.queue).collect();
    format!("{} {queue} {tags:?} {queues:?} {priority}", tenant.0)
}

fn limited(path: &str, values: Value) -> Toolset {
    let values = values.as_array().unwrap().clone();
    tools![assign].context(Tenant("acme")).edit("assign", |tool| tool.allow_only(path, values))
}

#[tokio::test]
async fn a_tool_keeps_its_effects_and_context_and_takes_only_the_allowed_values() {
    let tools = limited("queue", json!(["billing", "sales"])).edit("assign", |tool| {
        tool.describe("Assign Acme's tickets.")
            .allow_only("tags", ["vip"])
            .allow_only("tickets.queue", ["sales"])
    });
    tools.verify().unwrap();
    let tool = only(&tools);
    assert_eq!(
        (tool.description(), tool.effects()),
        ("Assign Acme's tickets.", only(&tools![assign]).effects())
    );
    let strict = |dialect| &*tool.schema().strict(dialect).unwrap().json;
    for schema in [tool.schema().json(), strict(Dialect::Anthropic), strict(Dialect::OpenAi)] {
        assert!(
            schema.contains(r#""queue":{"type":"string","enum":["billing","sales"]}"#),
            "{schema}"
        );
    }

    let allowed = json!({"queue": "Billing", "tags": ["vip"], "tickets": [{"queue": "sales"}, {"queue": null}]});
    assert_eq!(
        tools.call("assign", allowed.clone()).await.unwrap_err().kind(),
        ToolErrorKind::Refused
    );
    let output = tools.call("assign", allowed).approved().await.unwrap();
    assert_eq!(output.text(), r#"acme billing ["vip"] [Some("sales"), None] 1"#);

    let others = json!({"queue": "legal", "tags": ["new"], "tickets": [{"queue": "billing"}]});
    let refusal = tools.call("assign", others).approved().await.unwrap_err();
    for path in ["`queue`", "`tags[0]`", "`tickets[0].queue`"] {
        assert!(refusal.message().contains(path), "{refusal}");
    }
}

#[test]
fn a_list_that_cannot_work_is_refused_by_name() {
    for (tools, expected) in [
        (limited("queue", json!([])), "`queue` has an empty list of allowed values"),
        (
            echo(json!({"type": "object", "properties": {"queue": {"enum": []}}})),
            "`queue` has an empty list",
        ),
        (limited("qeueu", json!(["a"])), "`qeueu` is not a parameter"),
        (limited("priority", json!([1, "high"])), r#"`priority` cannot be "high""#),
        (limited("priority", json!([2, 3])), "(in its default)"),
        (
            Toolset::new().with(tools![assign].edit("asign", |tool| tool).prefixed("desk")),
            "no such tool",
        ),
    ] {
        let error = tools.verify().unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}

#[tokio::test]
async fn no_default_gets_past_the_list() {
    #[input]
    #[derive(Debug)]
    enum Audience {
        Public,
        Internal,
    }
    #[input]
    #[derive(Debug)]
    struct Note {
        #[serde(default = "public")]
        audience: Audience,
    }
    fn public() -> Audience {
        Audience::Public
    }
    let only_internal = |tool: tool_runtime::Tool| tool.allow_only("x.audience", ["Internal"]);
    let tools = taking!(Note).map(only_internal);
    for note in [json!({}), json!({"audience": null})] {
        let refusal = crate::error(&tools, json!({"x": note})).await;
        assert!(refusal.message().contains("`x.audience`"), "{refusal}");
    }
    let sent = json!({"x": {"audience": "Internal"}});
    assert_eq!(crate::text(&tools, sent).await, "Note { audience: Internal }");

    /// Add a note.
    #[tool]
    async fn add(#[arg(undocumented, default = { audience: "Public" })] x: Note) -> String {
        format!("{:?}", x.audience)
    }
    let fault = tools![add].map(only_internal).verify().unwrap_err().to_string();
    assert!(fault.contains("(in its default)"), "{fault}");
}
