use std::time::Duration;

use tool_runtime::{Tool, json, tool, tools};

use crate::only;

#[test]
fn a_tool_is_strict_and_has_no_effects_declared_by_default() {
    /// Do it.
    #[tool]
    async fn plain() {}
    let tools = tools![plain];
    let tool = only(&tools);
    assert_eq!(tool.effects(), Default::default());
    assert!(tool.wants_strict() && !tool.is_deferred() && tool.time_limit().is_none());
}

#[test]
fn every_option_reaches_the_tool() {
    /// Do it.
    #[tool(name = "do-it", read_only, idempotent, concurrent, confirm, deferred, strict = false)]
    async fn all() {}
    let tools = tools![all];
    let (tool, effects) = (only(&tools), only(&tools).effects());
    assert_eq!(tool.name(), "do-it");
    assert!(effects.read_only && effects.idempotent && effects.concurrent && effects.confirm);
    assert!(tool.is_deferred() && !tool.wants_strict());
}

#[test]
fn a_timeout_is_text_or_seconds_or_a_duration() {
    /// Wait.
    #[tool(timeout = "250ms")]
    async fn a() {}
    /// Wait.
    #[tool(timeout = "2m")]
    async fn b() {}
    /// Wait.
    #[tool(timeout = 3)]
    async fn c() {}
    /// Wait.
    #[tool(timeout = Duration::from_secs(4))]
    async fn d() {}
    let limits: Vec<_> = tools![a, b, c, d].iter().filter_map(Tool::time_limit).collect();
    assert_eq!(limits, [250, 120_000, 3000, 4000].map(Duration::from_millis));
}

#[test]
fn examples_become_json() {
    /// Tag things.
    #[tool(example(id = 9007199254740995, tags = ["a", "ב"]), example(id = 1, tags = null))]
    async fn tag(#[arg(undocumented)] _id: u64, #[arg(undocumented)] _tags: Option<Vec<String>>) {}
    let expected = [
        json!({"id": 9_007_199_254_740_995_u64, "tags": ["a", "ב"]}),
        json!({"id": 1, "tags": null}),
    ];
    assert_eq!(only(&tools![tag]).examples(), expected);
}
