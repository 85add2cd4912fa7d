//! A tool is found wherever its function is, and takes no name from anything else.

use tool_runtime::{json, tool, tools};

use crate::{call, names};

mod search {
    /// Search the first way.
    #[tool_runtime::tool]
    pub(crate) async fn search() -> u8 {
        1
    }
}

mod other {
    /// Search the second way.
    #[tool_runtime::tool]
    pub(super) async fn search() -> u8 {
        2
    }
}

use other::search as find;
use search::search;

#[tokio::test]
async fn use_brings_the_tool_even_beside_a_module_of_its_name() {
    assert_eq!(call(&tools![search], json!({})).await.unwrap(), "1");
    assert_eq!(call(&tools![self::search::search], json!({})).await.unwrap(), "1");
    assert_eq!(call(&tools![find], json!({})).await.unwrap(), "2");
    let both = tools![search].with(tools![find].prefixed("other"));
    assert_eq!(names(&both), ["search", "other_search"]);
}

mod like_a_crate {
    use url::Url;

    /// Name a link's host.
    #[tool_runtime::tool]
    pub(super) async fn url(#[arg(undocumented)] link: Url) -> Option<String> {
        url::Url::host_str(&link).map(str::to_owned)
    }
}

#[tokio::test]
async fn a_tool_may_be_named_like_a_crate() {
    use like_a_crate::*;
    let host = call(&tools![url], json!({"link": "https://example.com/"})).await;
    assert_eq!(host.unwrap(), r#""example.com""#);
}

#[test]
fn a_tool_may_be_named_like_a_macro_or_an_attribute_or_our_variables() {
    /// Format.
    #[tool]
    async fn format() -> String {
        format!("{}", line!())
    }
    /// Link.
    #[tool]
    async fn link() {}
    /// Call.
    #[tool]
    async fn reader(#[arg(undocumented)] call: u8, #[arg(undocumented)] result: u8) -> u8 {
        call + result
    }
    assert_eq!(names(&tools![format, link, reader]), ["format", "link", "reader"]);
}

macro_rules! getter {
    ($(#[$doc:meta])* $name:ident($parameter:ident: $ty:ty = $default:expr, $about:literal)) => {
        $(#[$doc])*
        #[tool]
        async fn $name(#[doc = $about] #[arg(default = $default)] $parameter: $ty) -> String {
            $parameter.to_string()
        }
    };
}

getter! {
    /// Repeat a word.
    word(text: &str = "hi", "The word.")
}
getter! {
    /// Repeat a number.
    number(value: i8 = -3, "The number.")
}

#[tokio::test]
async fn a_macro_can_write_tools() {
    assert_eq!(call(&tools![word], json!({})).await.unwrap(), "hi");
    assert_eq!(call(&tools![number], json!({})).await.unwrap(), "-3");
}

#[test]
fn cfg_removes_a_tool() {
    /// Be left out.
    #[tool]
    #[cfg(not(test))]
    async fn absent(#[arg(undocumented)] value: NoSuchType) {}
    let tools = tools![
        #[cfg(not(test))]
        absent,
        #[cfg(test)]
        search,
    ];
    assert_eq!(names(&tools), ["search"]);
    assert!(names(&tools![]).is_empty());
}

#[tokio::test]
async fn a_tool_can_list_itself() {
    /// Count the tools.
    #[tool]
    async fn count() -> usize {
        tools![count, search].iter().count()
    }
    assert_eq!(call(&tools![count], json!({})).await.unwrap(), "2");
}

mod shadowed {
    #![expect(dead_code, reason = "these only take the names")]

    struct Box;
    struct Option;
    struct Result;
    struct Vec;
    struct Tool;
    struct Shape;
    mod core {}
    mod std {}

    /// Echo.
    #[tracing::instrument]
    #[tool_runtime::tool(example(text = "a"))]
    #[tracing::instrument]
    pub(super) async fn echo(#[arg(undocumented, default = "hi")] text: &str) -> &str {
        text
    }
}

#[tokio::test]
async fn other_attributes_and_shadowed_names_do_no_harm() {
    assert_eq!(call(&tools![shadowed::echo], json!({})).await.unwrap(), "hi");
}
