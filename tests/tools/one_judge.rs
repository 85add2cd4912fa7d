//! The function gets what was checked, also where serde alone would read something else.

#![expect(dead_code, reason = "the fields are read through `Debug`")]

use chrono::{DateTime, NaiveDate, NaiveTime, Utc};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};
use tool_runtime::schema::Dialect;
use tool_runtime::{ToolErrorKind, Toolset, Value, input, json, tool, tools};
use uuid::Uuid;

use crate::{echo, error, only, text};

async fn got(tools: &Toolset, x: Value) -> String {
    tools.verify().unwrap();
    text(tools, json!({"x": x})).await
}

/// Asserts that the tool is refused before any request, and that no direct call gets past that.
async fn assert_refused(tools: Toolset, path: &str, fix: &str) {
    let problem = tools.verify().unwrap_err().problem;
    assert!(problem.path == path && problem.message.contains(fix), "{problem}");
    assert_eq!(error(&tools, json!({})).await.kind(), ToolErrorKind::Misconfigured);
}

#[input]
#[derive(Debug, Deserialize)]
#[serde(untagged)]
enum Target {
    All { table: String },
    Matching { table: String, filter: String },
}

#[tokio::test]
async fn an_untagged_enum_is_the_variant_that_has_every_field_and_keeps_its_bounds() {
    #[input]
    #[derive(Debug)]
    #[serde(untagged)]
    enum Payment {
        Small {
            #[arg(max = 10)]
            amount: u32,
        },
        Signed {
            amount: u32,
            manager: String,
        },
    }
    let (filtered, payments) = (json!({"table": "users", "filter": "id = 1"}), taking!(Payment));
    let expected = r#"Matching { table: "users", filter: "id = 1" }"#;
    assert_eq!(got(&taking!(Target), filtered.clone()).await, expected);
    let signed = got(&payments, json!({"amount": 5000, "manager": "Ann"})).await;
    assert_eq!(signed, r#"Signed { amount: 5000, manager: "Ann" }"#);
    assert_eq!(
        error(&payments, json!({"x": {"amount": 5000}})).await.kind(),
        ToolErrorKind::InvalidArguments
    );

    // An approver that parses the arguments sees the same, and other input is read as serde reads it.
    let parsed = |value| format!("{:?}", serde_json::from_value::<Target>(value).unwrap());
    assert_eq!(parsed(filtered), expected);
    assert_eq!(parsed(json!({"table": "users", "other": 1})), r#"All { table: "users" }"#);
}

#[tokio::test]
async fn a_variant_whose_parser_refuses_is_not_replaced_by_another() {
    #[input]
    #[derive(Debug)]
    #[serde(untagged)]
    enum Purge {
        From { table: String, address: std::net::IpAddr },
        All { table: String },
    }
    let refusal = error(&taking!(Purge), json!({"x": {"table": "log", "address": "here"}})).await;
    assert!(refusal.message().contains("invalid IP address"), "{refusal}");
}

#[tokio::test]
async fn variants_that_take_the_same_text_are_tried_in_order() {
    #[input]
    #[derive(Debug)]
    #[serde(untagged)]
    enum Host {
        Address(std::net::SocketAddr),
        Name(String),
    }
    assert_eq!(got(&taking!(Host), json!("192.0.2.1:80")).await, "Address(192.0.2.1:80)");
    assert_eq!(got(&taking!(Host), json!("mail")).await, r#"Name("mail")"#);
}

#[tokio::test]
async fn a_foreign_enum_that_serde_could_misread_is_refused() {
    macro_rules! untagged {
        ($($variants:tt)*) => {{
            #[derive(Debug, Deserialize, JsonSchema)]
            #[serde(untagged)]
            enum Foreign { $($variants)* }
            #[derive(Debug, Deserialize, JsonSchema)]
            struct Holder { all: Vec<Foreign> }
            taking!(Holder)
        }};
    }
    #[derive(Debug, Deserialize, JsonSchema)]
    struct Point {
        x: u8,
        y: u8,
    }
    for tools in [
        untagged!(All { table: String }, Matching { table: String, filter: String }),
        untagged!(
            Small {
                #[schemars(range(max = 10))]
                n: u8
            },
            Large { n: u8 }
        ),
        untagged!(Before { table: String, day: NaiveDate }, All { table: String }),
        untagged!(At { table: String, address: std::net::SocketAddr }, All { table: String }),
        untagged!(At(Point), Sizes(Vec<u8>)),
        untagged!(Plus { left: Box<Foreign>, plus: u8 }, Minus { left: Box<Foreign>, minus: u8 }, Zero),
    ] {
        assert_refused(tools, "x.all[]", "put `#[input]` on the enum").await;
    }
    untagged!(Id(u64), Name(String), Both { id: u64, name: String }).verify().unwrap();
}

#[tokio::test]
async fn unions_that_share_a_recursive_field_take_no_more_than_their_depth() {
    #[input]
    #[derive(Debug)]
    #[serde(untagged)]
    enum Sum {
        Number(u8),
        Plus { left: Box<Sum>, plus: u8 },
        Minus { left: Box<Sum>, minus: u8 },
    }
    // Trying each variant in turn would take 2^100 steps.
    let deep = |last| (0..100).fold(last, |left: Value, _| json!({"left": left, "minus": 1}));
    let tools = taking!(Sum);
    assert_eq!(got(&tools, deep(json!(1))).await.matches("Minus").count(), 100);
    let refusal = error(&tools, json!({"x": deep(json!(300))})).await;
    assert!(refusal.message().contains("left` is wrong: expected at most 255"), "{refusal}");

    let mut written: Value = only(&tools).schema().json().parse().unwrap();
    written["dependentRequired"] = json!({"x": ["y"]});
    let refusal = error(&echo(written), json!({"x": deep(json!(1))})).await;
    assert!(refusal.message().contains("\"y\" is a required property"), "{refusal}");
}

#[derive(Debug, Deserialize, JsonSchema)]
struct Later {
    at: NaiveTime,
    from: Option<std::net::IpAddr>,
}

#[tokio::test]
async fn a_flattened_option_that_does_not_parse_is_an_error() {
    #[input]
    #[derive(Debug)]
    struct Mail {
        #[serde(flatten)]
        later: Option<Later>,
    }
    let tools = taking!(Mail);
    assert_eq!(got(&tools, json!({})).await, "Mail { later: None }");
    assert!(got(&tools, json!({"at": "09:00"})).await.contains("at: 09:00:00"));
    for (wrong, expected) in [
        (json!({"at": "9am"}), "`x.at` is wrong"),
        (json!({"at": "09:00", "from": "here"}), "invalid IP address"),
    ] {
        let refusal = error(&tools, json!({"x": wrong})).await;
        assert!(refusal.message().contains(expected), "{refusal}");
    }
}

#[tokio::test]
async fn a_foreign_flattened_option_is_refused() {
    #[derive(Debug, Deserialize, JsonSchema)]
    struct Mail<To> {
        to: To,
        #[serde(flatten)]
        later: Option<Later>,
    }
    assert_refused(taking!(Mail<String>), "x.at", "put `#[input]` on the type").await;

    #[derive(Debug, Deserialize, JsonSchema)]
    #[serde(untagged)]
    enum IdOrMail {
        Id(u64),
        New(Mail<String>),
    }
    assert_refused(taking!(IdOrMail), "x.at", "put `#[input]` on the type").await;

    // No sample gets past this address, so it takes a call to find out.
    let call = json!({"x": {"to": "192.0.2.1", "at": "09:00", "from": "here"}});
    let refusal = error(&taking!(Mail<std::net::IpAddr>), call).await;
    assert!(refusal.message().contains("`x.from` would be dropped"), "{refusal}");
}

fn present<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Option<u8>>, D::Error> {
    Deserialize::deserialize(input).map(Some)
}

#[tokio::test]
async fn a_patch_field_is_left_cleared_or_set() {
    type Patch<T> = Option<Option<T>>;
    #[input]
    #[derive(Debug)]
    #[serde(tag = "op")]
    enum Ours {
        Edit {
            bare: Patch<u8>,
            #[serde(default, deserialize_with = "present")]
            usual: Patch<u8>,
        },
    }
    #[derive(Debug, Deserialize, JsonSchema)]
    struct Edit {
        op: String,
        bare: Patch<u8>,
        #[serde(default, deserialize_with = "present")]
        usual: Patch<u8>,
    }
    // serde hides the types of the fields in these.
    #[derive(Debug, Deserialize, JsonSchema)]
    #[serde(tag = "op")]
    enum Tagged {
        Edit {
            bare: Patch<u8>,
            #[serde(
                default,
                deserialize_with = "present",
                skip_serializing_if = "Option::is_none"
            )]
            usual: Patch<u8>,
        },
    }
    #[derive(Debug, Deserialize, JsonSchema)]
    struct Flat {
        #[serde(flatten)]
        edit: Edit,
    }
    #[derive(Debug, Deserialize, JsonSchema)]
    #[serde(untagged)]
    enum Untagged {
        Id(u8),
        Edit(Edit),
    }
    for (sent, expected) in
        [(None, "None"), (Some(json!(null)), "Some(None)"), (Some(json!(1)), "Some(Some(1))")]
    {
        let with = |names: &[&str]| {
            Value::from_iter(
                names.iter().filter_map(|name| Some((*name, sent.clone()?))).collect::<Vec<_>>(),
            )
        };
        assert_eq!(text(&taking!(Patch<u8>), with(&["x"])).await, expected);
        let mut fields = with(&["bare", "usual"]);
        fields["op"] = "Edit".into();
        for tools in
            [taking!(Ours), taking!(Edit), taking!(Tagged), taking!(Flat), taking!(Untagged)]
        {
            let got = got(&tools, fields.clone()).await;
            assert!(got.contains(&format!("bare: {expected}, usual: {expected} }}")), "{got}");
        }
    }
}

#[tokio::test]
async fn a_patch_field_is_found_beside_a_field_that_takes_no_sample() {
    #[derive(Debug, Deserialize, JsonSchema)]
    #[serde(tag = "op")]
    enum Server {
        Edit { at: std::net::SocketAddr, name: Option<Option<String>>, note: Option<String> },
    }
    let sent = json!({"op": "Edit", "at": "192.0.2.1:80", "name": null, "note": null});
    assert!(got(&taking!(Server), sent).await.ends_with("name: Some(None), note: None }"));
}

#[tokio::test]
async fn an_option_whose_parser_needs_a_value_is_required() {
    fn doubled<'de, D: Deserializer<'de>>(input: D) -> Result<Option<u8>, D::Error> {
        Option::<u8>::deserialize(input).map(|number| number.map(|number| number * 2))
    }
    #[derive(Debug, Deserialize, JsonSchema)]
    struct Foreign {
        #[serde(deserialize_with = "doubled")]
        needed: Option<u8>,
        #[serde(default = "five", deserialize_with = "doubled")]
        other: Option<u8>,
    }
    let tools = taking!(Foreign);
    assert_eq!(
        got(&tools, json!({"needed": null})).await,
        "Foreign { needed: None, other: Some(5) }"
    );
    assert!(error(&tools, json!({"x": {}})).await.message().contains("`x.needed` is missing"));
}

fn five() -> Option<u8> {
    Some(5)
}

#[tokio::test]
async fn defaults_are_among_the_canonical_arguments() {
    #[input]
    #[derive(Debug, Default)]
    enum Currency {
        Usd,
        #[default]
        Eur,
    }
    #[input]
    #[derive(Debug)]
    struct Page {
        #[serde(default = "five")]
        n: Option<u8>,
        #[serde(default)]
        currency: Currency,
    }
    /// Show the arguments.
    #[tool]
    async fn show(
        #[context] call: &tool_runtime::Call,
        #[arg(undocumented)] page: Page,
        #[arg(undocumented, default)] _currency: Currency,
        #[arg(undocumented, default)] _all: bool,
    ) -> Value {
        assert_eq!(page.n, Some(5));
        call.arguments().clone()
    }
    let expected = json!({"page": {"n": 5, "currency": "Eur"}, "currency": "Eur", "all": false});
    // The second is how OpenAI's strict dialect leaves things out.
    for sent in [
        json!({"page": {}}),
        json!({"page": {"n": null, "currency": null}, "currency": null, "all": null}),
    ] {
        assert_eq!(text(&tools![show], sent).await.parse::<Value>().unwrap(), expected);
    }
    assert!(only(&tools![show]).schema().strict(Dialect::OpenAi).is_ok());
}

#[tokio::test]
async fn a_default_that_changes_is_not_shown_and_is_new_in_each_call() {
    #[input]
    #[derive(Debug)]
    struct Entry {
        #[serde(default = "Uuid::new_v4")]
        id: Uuid,
        #[serde(default = "Utc::now")]
        at: DateTime<Utc>,
        #[serde(default = "today")]
        day: NaiveDate,
        #[serde(default = "seconds")]
        second: i64,
    }
    fn today() -> NaiveDate {
        Utc::now().date_naive()
    }
    fn seconds() -> i64 {
        Utc::now().timestamp()
    }
    let tools = taking!(Entry);
    let schema = only(&tools).schema().json();
    assert!(!schema.contains("default"), "{schema}");
    assert_ne!(got(&tools, json!({})).await[..50], got(&tools, json!({})).await[..50]);
}

#[tokio::test]
async fn a_parser_that_takes_another_type_than_its_schema_says_is_refused() {
    fn from_text<'de, D: Deserializer<'de>>(input: D) -> Result<u64, D::Error> {
        String::deserialize(input)?.parse().map_err(serde::de::Error::custom)
    }
    #[input]
    #[derive(Debug)]
    struct Wrong {
        address: std::net::IpAddr,
        #[serde(deserialize_with = "from_text")]
        id: u64,
    }
    #[input]
    #[derive(Debug)]
    struct Right {
        #[serde(deserialize_with = "from_text")]
        #[schemars(with = "String")]
        id: u64,
    }
    assert_refused(taking!(Vec<Wrong>), "x[].id", r#"#[schemars(with = "String")]"#).await;
    assert_eq!(got(&taking!(Right), json!({"id": "42"})).await, "Right { id: 42 }");
}

#[tokio::test]
async fn a_repeated_key_is_checked_and_read_as_its_last_value() {
    let tools = taking!(u8);
    assert_eq!(tools.call("show", r#"{"x": 300, "x": 1}"#).await.unwrap().text(), "1");
    assert!(tools.call("show", r#"{"x": 1, "x": 300}"#).await.is_err());
    let keys = json!({"x": {"1": true, "01": false}});
    assert_eq!(
        error(&taking!(std::collections::BTreeMap<u8, bool>), keys).await.kind(),
        ToolErrorKind::InvalidArguments
    );
}
