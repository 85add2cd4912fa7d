//! `#[input]` types. Each example here is also accepted by the compiler's check.

#![expect(dead_code, reason = "the fields are read through `Debug`")]

use std::collections::BTreeMap;

use tool_runtime::{Toolset, Value, input, json, tool, tools};

use crate::{call, only};

macro_rules! taking {
    ($ty:ty, $($options:tt)*) => {{
        /// Show a value.
        #[tool($($options)*)]
        async fn show(#[arg(undocumented)] value: $ty) -> String {
            format!("{value:?}")
        }
        tools![show]
    }};
}

/// What the function gets from each example.
async fn parsed(tools: Toolset) -> Vec<String> {
    let mut seen = Vec::new();
    for example in only(&tools).examples() {
        seen.push(call(&tools, example.clone()).await.unwrap());
    }
    seen
}

#[input]
#[derive(Debug)]
#[serde(rename_all = "camelCase")]
struct Query {
    #[arg(min_length = 1)]
    full_text: String,
    #[arg(default = 10, max = 20, rename = "n")]
    limit: u8,
    #[serde(default)]
    exact: bool,
    #[serde(skip)]
    cache: BTreeMap<u8, u8>,
    #[cfg(not(test))]
    #[arg(default = 1)]
    absent: NoSuchType,
}

#[tokio::test]
async fn fields_take_serde_attributes_and_arg() {
    let tools = taking!(Query, example(value = { fullText: "a" }));
    for wrong in
        [json!({"fullText": ""}), json!({"fullText": "a", "n": 21}), json!({"full_text": "a"})]
    {
        assert!(call(&tools, json!({"value": wrong})).await.is_err());
    }
    let expected = r#"Query { full_text: "a", limit: 10, exact: false, cache: {} }"#;
    assert_eq!(parsed(tools).await, [expected]);
}

#[tokio::test]
async fn enums_work_with_every_tagging() {
    macro_rules! tagged {
        ($(#[$tagging:meta])? => $($example:tt),+) => {{
            #[input]
            #[derive(Debug)]
            $(#[$tagging])?
            enum Pay { Cash, Card { last: u16 } }
            assert_eq!(parsed(taking!(Pay, $(example(value = $example)),+)).await, ["Cash", "Card { last: 1 }"]);
        }};
    }
    tagged!(=> "Cash", { Card: { last: 1 } });
    tagged!(#[serde(tag = "by")] => { by: "Cash" }, { by: "Card", last: 1 });
    tagged!(#[serde(tag = "by", content = "with")] => { by: "Cash" }, { by: "Card", with: { last: 1 } });
    tagged!(#[serde(untagged)] => null, { last: 1 });
}

#[tokio::test]
async fn a_flattened_enum_joins_its_parent() {
    #[input]
    #[derive(Debug)]
    #[serde(tag = "do", rename_all = "snake_case")]
    enum Action {
        Close {},
        Move { to: u8 },
    }
    #[input]
    #[derive(Debug)]
    struct Change {
        id: u8,
        #[serde(flatten)]
        action: Action,
    }
    let tools = taking!(Change, example(value = { id: 1, do: "move", to: 2 }));
    assert!(call(&tools, json!({"value": {"id": 1, "do": "close", "to": 2}})).await.is_err());
    assert_eq!(parsed(tools).await, ["Change { id: 1, action: Move { to: 2 } }"]);
}

#[tokio::test]
async fn newtypes_generics_and_empty_structs_work() {
    #[input]
    #[derive(Debug)]
    struct Id(#[arg(min = 1)] u32);
    #[input]
    #[derive(Debug)]
    struct Page<T> {
        items: Vec<T>,
        #[arg(default = 1)]
        number: u8,
    }
    #[input]
    #[derive(Debug)]
    struct Nothing {}

    let pages = taking!(Page<Page<Id>>, example(value = { items: [{ items: [7], number: 2 }] }));
    assert!(call(&pages, json!({"value": {"items": [{"items": [0]}]}})).await.is_err());
    let expected = "Page { items: [Page { items: [Id(7)], number: 2 }], number: 1 }";
    assert_eq!(parsed(pages).await, [expected]);
    assert_eq!(parsed(taking!(Nothing, example(value = {}))).await, ["Nothing"]);
}

#[tokio::test]
async fn a_type_may_derive_for_itself_convert_or_borrow() {
    #[input]
    #[derive(Debug, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
    struct Own<'a> {
        name: &'a str,
    }
    #[input]
    #[derive(Debug)]
    #[serde(try_from = "String")]
    struct Even(u8);
    impl TryFrom<String> for Even {
        type Error = &'static str;
        fn try_from(text: String) -> Result<Self, Self::Error> {
            text.parse().ok().filter(|number| number % 2 == 0).map(Self).ok_or("not even")
        }
    }
    assert_eq!(
        parsed(taking!(Own<'_>, example(value = { name: "a" }))).await,
        [r#"Own { name: "a" }"#]
    );
    let even = taking!(Even, example(value = "2"));
    assert!(call(&even, json!({"value": "3"})).await.unwrap_err().contains("not even"));
    assert_eq!(parsed(even).await, ["Even(2)"]);
}

#[tokio::test]
async fn without_strict_mode_everything_works() {
    #[input]
    #[derive(Debug)]
    enum Filter {
        Open,
        All(Vec<Self>),
        Not(Option<Box<Filter>>),
    }
    type Loose = (BTreeMap<String, u8>, Value);
    let filter = taking!(Filter, strict = false, example(value = { All: [{ Not: "Open" }] }));
    assert_eq!(parsed(filter).await, ["All([Not(Some(Open))])"]);
    let loose = taking!(Loose, strict = false, example(value = [{ a: 1 }, true]));
    assert_eq!(parsed(loose).await, [r#"({"a": 1}, Bool(true))"#]);
}

#[test]
fn what_the_compiler_cannot_see_is_refused_by_verify() {
    #[derive(Debug, serde::Deserialize, schemars::JsonSchema)]
    struct Foreign {
        labels: BTreeMap<String, u8>,
    }
    let error = taking!(Foreign,).verify().unwrap_err();
    assert_eq!((error.tool.as_str(), error.problem.path.as_str()), ("show", "value.labels"));
}

#[tokio::test]
async fn a_field_may_be_parsed_by_other_code() {
    #[derive(Debug)]
    struct Code(String);
    fn code<'de, D: serde::Deserializer<'de>>(text: D) -> Result<Code, D::Error> {
        serde::Deserialize::deserialize(text).map(Code)
    }
    #[input]
    #[derive(Debug)]
    struct Trip<'a, T = u8, const N: usize = 1> {
        #[serde(deserialize_with = "code")]
        #[schemars(with = "String")]
        #[arg(max_length = 3)]
        to: Code,
        #[arg(default = "home")]
        from: &'a str,
        seats: Option<T>,
        id: Option<uuid::Uuid>,
    }
    let trip = taking!(Trip<'_>, example(value = { to: "TLV" }));
    assert!(call(&trip, json!({"value": {"to": "Oslo"}})).await.is_err());
    assert_eq!(
        parsed(trip).await,
        [r#"Trip { to: Code("TLV"), from: "home", seats: None, id: None }"#]
    );
}
