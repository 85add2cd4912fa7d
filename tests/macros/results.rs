use std::fmt;
use std::rc::Rc;

use anyhow::Context;
use serde::Serialize;
use tool_runtime::{Content, Document, Json, ToolError, Toolset, json, tool, tools, toolset};

use crate::{call, only};

#[derive(Serialize, schemars::JsonSchema)]
struct Deal {
    title: &'static str,
    amount: u32,
}

const DEAL: Deal = Deal { title: "a", amount: 1 };
const DEAL_JSON: &str = r#"{"title":"a","amount":1}"#;

/// Neither `Error` nor `Send`.
struct OnlyDisplays(Rc<str>);

impl fmt::Display for OnlyDisplays {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

macro_rules! returning {
    ($ty:ty, $value:expr) => {{
        /// Return a value.
        #[tool]
        async fn give() -> $ty {
            $value
        }
        tools![give]
    }};
}

async fn read(tools: Toolset) -> Result<String, String> {
    call(&tools, json!({})).await
}

#[tokio::test]
async fn text_stays_text_and_data_becomes_json() {
    type Outcome<T> = Result<T, std::io::Error>;
    assert_eq!(read(returning!(String, "a \"b\"".into())).await.unwrap(), "a \"b\"");
    assert_eq!(read(returning!(Result<&'static str, u8>, Ok("a"))).await.unwrap(), "a");
    assert_eq!(read(returning!(Deal, DEAL)).await.unwrap(), DEAL_JSON);
    assert_eq!(read(returning!(Outcome<Deal>, Ok(DEAL))).await.unwrap(), DEAL_JSON);
    assert_eq!(read(returning!(impl Serialize, DEAL)).await.unwrap(), DEAL_JSON);
    assert_eq!(read(returning!(Option<u8>, None)).await.unwrap(), "null");
    assert!(read(returning!((), ())).await.is_ok());
}

#[tokio::test]
async fn media_stays_media() {
    for tools in [
        returning!(Result<Document, u8>, Ok(Document::text("a"))),
        returning!(Option<Document>, Some(Document::text("a"))),
    ] {
        let output = tools.call("give", json!({})).await.unwrap();
        assert!(matches!(output.content(), [Content::Document(_)]));
    }
    assert_eq!(read(returning!(Option<Document>, None)).await.unwrap(), "null");
}

#[tokio::test]
async fn any_error_that_displays_is_an_error() {
    type Boxed = Box<dyn std::error::Error>;
    let cases = [
        returning!(Result<Deal, String>, Err("no".into())),
        returning!(Result<String, Boxed>, Err("no".into())),
        returning!(Result<(), OnlyDisplays>, Err(OnlyDisplays("no".into()))),
        returning!(Result<Deal, ToolError>, Err(ToolError::new("no"))),
    ];
    for tools in cases {
        assert_eq!(read(tools).await.unwrap_err(), "no");
    }
}

#[tokio::test]
async fn errors_keep_their_causes_and_structure() {
    let caused = returning!(anyhow::Result<u8>, "x".parse().context("bad count"));
    assert_eq!(read(caused).await.unwrap_err(), "bad count: invalid digit found in string");
    let coded = returning!(Result<Deal, ToolError>, Err(ToolError::new("no").code("busy")));
    assert_eq!(read(coded).await.unwrap_err(), r#"{"error":"no","code":"busy"}"#);
}

#[tokio::test]
async fn a_hidden_err_is_never_a_success() {
    struct Holder<T>(T);
    #[toolset]
    impl<T: Serialize + Clone> Holder<T> {
        /// Return the value.
        #[tool]
        async fn give(&self) -> T {
            self.0.clone()
        }
    }
    let cases = [
        Holder(Err::<u8, _>("no")).into(),
        returning!(impl Serialize, Err::<u8, _>("no")),
        returning!(Result<Result<u8, &'static str>, u8>, Ok(Err("no"))),
        returning!(Box<Result<u8, &'static str>>, Box::new(Err("no"))),
    ];
    for tools in cases {
        assert_eq!(read(tools).await.unwrap_err(), "no");
    }
    assert_eq!(read(Holder(Ok::<_, u8>(5)).into()).await.unwrap(), "5");
    assert_eq!(read(Holder([Err::<u8, _>(1)]).into()).await.unwrap(), r#"[{"Err":1}]"#);
}

#[test]
fn a_result_has_a_schema_where_its_type_has_one() {
    let has_schema = |tools: Toolset| only(&tools).result_schema().is_some();
    assert!(has_schema(returning!(Deal, DEAL)));
    assert!(has_schema(returning!(anyhow::Result<Json<Deal>>, Ok(Json(DEAL)))));
    assert!(!has_schema(returning!(String, String::new())));
    assert!(!has_schema(returning!(impl Serialize, DEAL)));
}
