use std::borrow::Cow;
use std::path::{Path, PathBuf};

use tool_runtime::{input, json, tool, tools};

use crate::{call, only, schema};

#[input]
#[derive(Debug, Default)]
#[serde(rename_all = "snake_case")]
enum Status {
    #[default]
    Active,
    OnHold,
}

/// Search customers.
#[tool]
async fn search(
    /// What to look for.
    query: &str,
    /// Only this status.
    status: Option<Status>,
    /// How many to return.
    #[arg(default = 10, min = 1, max = 20)]
    limit: u32,
) -> String {
    format!("{query} {status:?} {limit}")
}

#[test]
fn the_schema_comes_from_the_signature() {
    let schema = schema(&tools![search]);
    assert_eq!(schema["required"], json!(["query"]));
    assert_eq!(schema["additionalProperties"], false);
    let properties = &schema["properties"];
    assert_eq!(properties["query"], json!({"type": "string", "description": "What to look for."}));
    let limit = json!({
        "type": "integer", "description": "How many to return.",
        "default": 10, "minimum": 1, "maximum": 20,
    });
    assert_eq!(properties["limit"], limit);
}

#[tokio::test]
async fn the_function_stays_callable() {
    assert_eq!(search("a", None, 99).await, "a None 99");
}

#[tokio::test]
async fn missing_and_null_give_none_or_the_default() {
    let nulls = json!({"query": "a", "status": null, "limit": null});
    for arguments in [json!({"query": "a"}), nulls] {
        assert_eq!(call(&tools![search], arguments).await.unwrap(), "a None 10");
    }
    let given = json!({"query": "a", "status": "on_hold", "limit": 20});
    assert_eq!(call(&tools![search], given).await.unwrap(), "a Some(OnHold) 20");
}

#[tokio::test]
async fn every_problem_is_told_at_once() {
    let error = call(&tools![search], json!({"limit": 21, "extra": 1})).await.unwrap_err();
    assert!(["query", "limit", "extra"].iter().all(|name| error.contains(name)), "{error}");
}

#[tokio::test]
async fn no_parameters_make_an_empty_object() {
    /// Check the connection.
    #[tool]
    async fn ping() -> &'static str {
        "pong"
    }
    let schema = schema(&tools![ping]);
    assert_eq!((&schema["type"], &schema["properties"]), (&json!("object"), &json!({})));
    assert_eq!(call(&tools![ping], json!({})).await.unwrap(), "pong");
}

#[tokio::test]
async fn parameters_may_borrow() {
    type Nickname<'a> = Option<&'a str>;
    /// Borrow everything.
    #[tool]
    async fn borrow<'a>(
        #[arg(undocumented)] status: &'a Status,
        #[arg(undocumented)] numbers: &[u8],
        #[arg(undocumented)] path: &Path,
        #[arg(undocumented)] words: Option<&[&str]>,
        #[arg(undocumented)] nickname: Nickname<'a>,
        #[arg(undocumented, default = "none")] note: Cow<'_, str>,
    ) -> String {
        format!("{status:?} {numbers:?} {path:?} {words:?} {nickname:?} {note}")
    }
    assert_eq!(schema(&tools![borrow])["required"], json!(["status", "numbers", "path"]));
    let arguments = json!({"status": "active", "numbers": [1], "path": "a/b", "words": ["\n"]});
    let expected = r#"Active [1] "a/b" Some(["\n"]) None none"#;
    assert_eq!(call(&tools![borrow], arguments).await.unwrap(), expected);
}

#[tokio::test]
async fn defaults_and_bounds_take_constants_and_variants() {
    const MOST: u8 = 7;
    /// Use every kind of default.
    #[tool]
    fn defaults(
        #[arg(undocumented, default = MOST, max = MOST)] count: u8,
        #[arg(undocumented, default = -0.5, min = -1, max = 1.5)] bias: f64,
        #[arg(undocumented, default = Status::OnHold)] status: Status,
        #[arg(undocumented, default)] other: Status,
        #[arg(undocumented, default = ["a"], max_items = 2)] tags: Vec<String>,
        #[arg(undocumented, default = Some(3))] page: Option<u8>,
    ) -> String {
        format!("{count} {bias} {status:?} {other:?} {tags:?} {page:?}")
    }
    let tools = tools![defaults];
    assert_eq!(call(&tools, json!({})).await.unwrap(), r#"7 -0.5 OnHold Active ["a"] Some(3)"#);
    assert_eq!(schema(&tools)["properties"]["status"]["default"], "on_hold");
    for wrong in [json!({"count": 8}), json!({"bias": -1.1}), json!({"tags": ["a", "b", "c"]})] {
        assert!(call(&tools, wrong).await.is_err());
    }
}

#[tokio::test]
async fn bounds_reach_through_an_option() {
    /// Look up an airport.
    #[tool]
    async fn airport(
        /// Its code.
        #[arg(min_length = 3, max_length = 4, pattern = "^[A-Z]+$")]
        code: Option<String>,
    ) -> String {
        code.unwrap_or_default()
    }
    assert_eq!(call(&tools![airport], json!({"code": "TLV"})).await.unwrap(), "TLV");
    for code in ["TL", "TLVXY", "tlv"] {
        assert!(call(&tools![airport], json!({"code": code})).await.is_err(), "{code}");
    }
}

#[test]
fn wire_names_drop_rust_spelling_and_keep_their_order() {
    /// Take awkward names.
    #[tool]
    async fn r#match(
        #[arg(undocumented)] r#type: u8,
        #[arg(undocumented)] _unused: u8,
        #[arg(undocumented, rename = "from.id")] mut from: u8,
    ) -> u8 {
        from += r#type;
        from
    }
    let tools = tools![r#match];
    assert_eq!(only(&tools).name(), "match");
    assert_eq!(schema(&tools)["required"], json!(["type", "unused", "from.id"]));
}

/// Book a payment.
#[tool(example(
    id = "67e55044-10b1-426f-9247-bb680e5fe0c8",
    on = "2026-01-31",
    at = "2026-01-31T10:00:00Z",
    link = "https://example.com/a",
    amount = "12.50",
    file = "a.pdf",
))]
async fn book(
    #[arg(undocumented)] id: uuid::Uuid,
    #[arg(undocumented)] on: jiff::civil::Date,
    #[arg(undocumented)] at: jiff::Timestamp,
    #[arg(undocumented)] link: &url::Url,
    #[arg(undocumented)] amount: rust_decimal::Decimal,
    #[arg(undocumented)] file: PathBuf,
    #[arg(undocumented)] parent: Option<uuid::Uuid>,
) -> String {
    format!("{id} {on} {at} {link} {amount} {} {parent:?}", file.display())
}

#[tokio::test]
async fn everyday_types_work() {
    let tools = tools![book];
    assert_eq!(
        call(&tools, only(&tools).examples()[0].clone()).await.unwrap(),
        "67e55044-10b1-426f-9247-bb680e5fe0c8 2026-01-31 2026-01-31T10:00:00Z \
        https://example.com/a 12.50 a.pdf None"
    );
}

#[tokio::test]
async fn a_plain_function_runs_off_the_executor() {
    /// Name the thread.
    #[tool]
    fn thread() -> String {
        format!("{:?}", std::thread::current().id())
    }
    assert_ne!(call(&tools![thread], json!({})).await.unwrap(), thread());
}

#[tokio::test]
async fn a_bound_holds_for_a_decimal() {
    /// Pay.
    #[tool]
    async fn pay(#[arg(undocumented, min = 0)] amount: rust_decimal::Decimal) -> String {
        amount.to_string()
    }
    assert_eq!(call(&tools![pay], json!({"amount": 12.1})).await.unwrap(), "12.1");
    for amount in [json!(-1), json!("-1")] {
        assert!(call(&tools![pay], json!({"amount": amount})).await.is_err());
    }
}

#[tokio::test]
async fn a_single_precision_constant_means_what_it_says() {
    const LOW: f32 = 0.1;
    const HIGH: f32 = 0.7;
    /// Set a level.
    #[tool(example(level = 0.1))]
    async fn set(#[arg(undocumented, min = LOW, max = HIGH)] _level: f32) {}
    for (level, is_valid) in [(0.09, false), (0.1, true), (0.7, true), (0.71, false)] {
        assert_eq!(call(&tools![set], json!({"level": level})).await.is_ok(), is_valid, "{level}");
    }
}

#[test]
fn rules_that_the_compiler_cannot_check_are_refused_by_verify() {
    #[derive(serde::Deserialize, schemars::JsonSchema)]
    struct Count(#[expect(dead_code)] u8);
    #[input]
    struct Nested {
        #[arg(max_items = 1)]
        _value: uuid::Uuid,
    }
    #[input]
    struct Unparsed {
        #[arg(default = "nil")]
        _id: uuid::Uuid,
    }
    #[input]
    struct Unmatched {
        #[arg(default = "a", pattern = "^b")]
        _value: String,
    }
    macro_rules! verdict {
        ($ty:ty, $($rules:tt)*) => {{
            /// Take a value.
            #[tool]
            async fn take(#[arg(undocumented, $($rules)*)] _value: $ty) {}
            tools![take].verify().map_err(|error| error.to_string())
        }};
    }
    assert_eq!(verdict!(Option<Count>, max = 5, default = 5), Ok(()));
    for (verdict, cause) in [
        (verdict!(Option<uuid::Uuid>, min = 1), "`min` does not fit"),
        (verdict!(Option<Count>, max_length = 1), "`max_length` does not fit"),
        (verdict!(Vec<Nested>,), "`max_items` does not fit"),
        (verdict!(Vec<Unparsed>,), "`#[arg(default = \"nil\")]` is no `uuid::Uuid`"),
        (verdict!(Unmatched,), "in its default"),
        (verdict!(uuid::Uuid, default = "nil"), "in its default"),
        (verdict!(String, default = "a", pattern = "^b"), "in its default"),
    ] {
        let error = verdict.unwrap_err();
        assert!(["take", "value", cause].iter().all(|part| error.contains(part)), "{error}");
    }
}

#[tokio::test]
async fn capitals_may_be_a_variant_or_a_constant() {
    #[input]
    #[derive(Debug)]
    #[expect(clippy::upper_case_acronyms)]
    enum Currency {
        USD,
    }
    impl Currency {
        const MOST: u8 = 9;
        const USUAL: u8 = 5;
    }
    /// Pay.
    #[tool]
    async fn pay(
        #[arg(undocumented, default = Currency::USUAL, max = Currency::MOST)] amount: u8,
        #[arg(undocumented, default = Currency::USD)] currency: Currency,
    ) -> String {
        format!("{amount} {currency:?}")
    }
    assert_eq!(call(&tools![pay], json!({})).await.unwrap(), "5 USD");
    assert_eq!(schema(&tools![pay])["properties"]["amount"]["maximum"], 9);
}
