use tool_runtime::testing::{say, think};
use tool_runtime::{Cache, Content, Prompt, tools};

use crate::*;

/// The text of each block of the history that has a cache marker, and that marker's lifetime.
fn markers(body: &Value) -> Vec<(&str, Option<&str>)> {
    let messages = body["messages"].as_array().unwrap().iter();
    let blocks = messages.flat_map(|message| message["content"].as_array().unwrap());
    let marked = blocks.filter(|block| block.get("cache_control").is_some());
    marked.map(|it| (it["text"].as_str().unwrap(), it["cache_control"]["ttl"].as_str())).collect()
}

#[tokio::test]
async fn only_the_latest_breakpoints_go_out_with_the_providers_lifetime() {
    for (cache, expected) in [
        (Cache::FiveMinutes, &[("4", None), ("5", None)][..]),
        (Cache::OneHour, &[("4", Some("1h")), ("5", Some("1h"))]),
        (Cache::Off, &[("2", None), ("3", None), ("4", None), ("5", None)]),
    ] {
        let model = ScriptedModel::from_fn(|_| think("Hm.").say("Ok")).await;
        let agent = Agent::new(provider(&model).cache(cache), tools![time]).system("Be brief.");
        let mut conversation = Conversation::new();
        for number in 0..6 {
            let prompt = Prompt::from(number.to_string()).with(" ").cache_breakpoint().with("Why?");
            let reply = agent.resume(conversation).prompt(prompt).await.unwrap();
            conversation = reloaded(reply.conversation());
        }
        assert_eq!(markers(&sent(&model, 5)), expected);
    }
}

#[tokio::test]
async fn markers_on_raw_blocks_are_breakpoints_too() {
    let marker = json!({"type": "ephemeral", "ttl": "1h"});
    let block =
        |text| Content::Block(json!({"type": "text", "text": text, "cache_control": marker}));
    let model = scripted([say("Ok")]).await;
    agent(&model, tools![time]).run(Vec::from(["a", "b", "c", "d", "e"].map(block))).await.unwrap();
    assert_eq!(markers(&sent(&model, 0)), [("d", None), ("e", None)]);
}
