#![no_main]
#![allow(dead_code, reason = "the arguments are only parsed")]

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Serialize;
use serde_json::json;
use tool_runtime::{Call, ToolErrorKind, Toolset, input, tool, tools};
use tool_runtime_fuzz::block_on;

#[input]
#[serde(tag = "op", rename_all = "snake_case")]
enum Filter {
    All { of: Vec<Filter> },
    Any { of: Vec<Filter> },
    Is { field: String, value: Option<f64> },
}

#[input]
#[derive(Serialize)]
#[serde(untagged)]
enum Sum {
    Number(i64),
    Same { left: Box<Sum> },
    Plus { left: Box<Sum>, plus: Box<Sum> },
    Minus { left: Box<Sum>, minus: Box<Sum> },
}

#[input]
enum Shape {
    Dot,
    Line(u8, u8),
    Label { text: String, bold: bool },
}

/// Take every kind of argument, and panic on any that breaks its bounds or has lost a part.
#[tool(strict = false)]
async fn take(
    #[context] call: &Call,
    /// Bounded.
    #[arg(default = 10, min = 1, max = 20)]
    limit: u32,
    /// Matched.
    #[arg(pattern = "^[a-z]+$")]
    word: Option<&str>,
    /// Tagged.
    filter: Option<Filter>,
    /// Untagged.
    sum: Option<Sum>,
    /// A map of lists.
    shapes: Option<BTreeMap<String, Vec<Shape>>>,
) {
    assert!((1..=20).contains(&limit));
    assert!(word.is_none_or(|word| word.bytes().all(|byte| byte.is_ascii_lowercase())));
    assert_eq!(json!(sum), call.arguments()["sum"]);
    drop((filter, shapes));
}

static TOOLS: LazyLock<Toolset> = LazyLock::new(|| tools![take]);

libfuzzer_sys::fuzz_target!(|arguments: &str| {
    if let Err(error) = block_on(TOOLS.call("take", arguments)) {
        assert_eq!(error.kind(), ToolErrorKind::InvalidArguments, "{error}");
    }
});
