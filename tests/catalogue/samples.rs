//! Toolsets with something of everything.

#![expect(dead_code, unused_variables, reason = "only the definitions matter")]

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};
use tool_runtime::{Call, Tool, Toolset, input, tool, tools};

pub(crate) fn made(name: &str, description: &str, schema: Value) -> Tool {
    Tool::new(name, description, schema, |_: Call| async { "" })
}

/// A closed object of optional properties.
pub(crate) fn object(properties: Value) -> Value {
    json!({"type": "object", "properties": properties, "additionalProperties": false})
}

#[input]
#[serde(rename_all = "snake_case")]
enum Reason {
    /// It arrived broken.
    Damaged,
    /// It never arrived.
    Lost,
}

#[input]
struct Line {
    /// The article's number, as on the invoice.
    #[arg(pattern = "^[A-Z]{2}-[0-9]{4}$")]
    sku: String,
    /// How many to take back.
    #[arg(default = 1, min = 1, max = 99)]
    quantity: u32,
}

#[input]
#[serde(tag = "method", rename_all = "snake_case")]
enum Payout {
    /// Back to the card that paid.
    Card,
    /// To a bank account.
    Transfer { iban: String },
}

#[derive(Serialize, JsonSchema)]
struct Refund {
    /// Quote it to the customer.
    reference: uuid::Uuid,
    cents: u32,
}

/// Refund some lines of an order.
///
/// Look the order up with `search_orders` first. Refunds **cannot be undone**.
#[tool(confirm, idempotent, timeout = "30s", example(order = 1042, lines = [{ sku: "KB-0071" }], reason = "lost"))]
async fn refund_order(
    /// The order's number.
    order: u32,
    /// What to refund.
    #[arg(min_items = 1)]
    lines: Vec<Line>,
    /// Why:
    reason: Reason,
    /// Where the money goes.
    payout: Option<Payout>,
) -> Refund {
    unimplemented!()
}

#[input]
struct Filter {
    /// Values that fields must have.
    equals: BTreeMap<String, String>,
    /// At least one of these must match too.
    any_of: Vec<Filter>,
}

/// Search orders by their fields, newest first.
#[tool(read_only, strict = false)]
async fn search_orders(
    /// What to match.
    filter: Filter,
    /// The first and last day.
    between: Option<(jiff::civil::Date, jiff::civil::Date)>,
) {
}

/// חיפוש סניף לפי עיר, למשל `Haifa`. מחזיר כתובת ושעות פתיחה.
///
/// - ابحث عن الفرع حسب المدينة.
#[tool(read_only)]
async fn find_branch(
    /// שם העיר, בעברית או באנגלית.
    #[arg(default = "תל אביב")]
    city: String,
) {
}

pub(crate) fn shop() -> Toolset {
    tools![refund_order, search_orders, find_branch]
}

pub(crate) const HOSTILE: [&str; 16] = [
    "<script>window.hacked = 1</script>",
    "</pre></div><img src=x onerror=\"window.hacked = 1\">",
    "\"><svg onload=\"window.hacked = 1\">",
    "[click](javascript:window.hacked=1) <javascript:window.hacked=1>",
    "![pixel](pixel.png) [a][b]\n\n[b]: page.html",
    "<!-- <style>* { display: none }</style>",
    "```\n</details><b>\n````\n<b>",
    "```\" onclick=\"window.hacked = 1\nx\n```",
    "# Heading\n\nTitle\n=====\n\n---\n\n> quote",
    "a | b\n--|--\n1 | 2",
    "[`x`](a)`` `<b> ``",
    "&lt;b&gt; &#10;&#10;# x &amp;lt;",
    "1. a\n\n   - ```\n     <b>\n     ```\n   -\n2. \\<b>",
    "\u{1b}[2J\u{202e}\u{0}\r<b>\r\r# x",
    "\\`<b>\\` `` ` `` <b>",
    "\\-\\-\\- \\\n\\=\\=\\=",
];

/// A tool with `text` in every place that a definition has for text.
pub(crate) fn saying(name: &str, text: &str) -> Tool {
    let tagged =
        json!({"type": "object", "required": [text], "properties": {text: {"const": text}}});
    let inner = object(json!({
        text: {"type": "string", "description": text, "enum": [text], "default": text, "format": text},
        "union": {"anyOf": [tagged, {"type": "string"}]},
    }));
    let result = json!({"$ref": format!("#/$defs/{text}"), "$defs": {text: inner}});
    made(name, text, object(json!({"inner": inner})))
        .example(json!({"inner": {text: text}}))
        .returns(result)
}

/// Tools that differ in name and description.
pub(crate) fn many(count: usize) -> Toolset {
    let tool = |n| {
        let note = object(json!({"note": {"type": "string", "description": "Any remark."}}));
        made(&format!("ship_parcel{n}"), &format!("Send parcel{n} from depot{n} by courier."), note)
    };
    (0..count).map(tool).collect()
}
