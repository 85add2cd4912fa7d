use tool_runtime::testing::{say, think};
use tool_runtime::{Conversation, Decision, Tool, Toolset, Value, json, tools};

use crate::{Bench, assert_has, balance, charge, decided, paused, refund, reloaded, results, shop};

/// Never regenerate it: it stands for what apps have in their databases.
const VERSION_1: &str = include_str!("samples/version-1.json");

fn sample() -> Value {
    serde_json::from_str(VERSION_1).unwrap()
}

/// Whether `saved` has all of `old`. It may have more fields, since a version can gain optional ones.
fn holds(saved: &Value, old: &Value) -> bool {
    match old {
        Value::Object(fields) => fields.iter().all(|(key, old)| holds(&saved[key], old)),
        Value::Array(items) => items.iter().enumerate().all(|(at, old)| holds(&saved[at], old)),
        _ => saved == old,
    }
}

fn complaint(saved: &str) -> String {
    serde_json::from_str::<Conversation>(saved).unwrap_err().to_string()
}

#[tokio::test]
async fn the_sample_of_version_1_loads_and_resumes() {
    let conversation: Conversation = serde_json::from_str(VERSION_1).unwrap();
    assert_eq!(results(&conversation), ["42", "charged 7"]);
    assert_eq!(conversation.usage().output_tokens, 15);

    let bench = Bench::new([say("Done")]);
    let agent = bench.agent.clone().system("You run a shop.");
    agent.resume(decided(&conversation, Decision::Approve)).await.unwrap();
    assert_eq!(bench.effects.all(), ["refund 5"]);
    assert_eq!(bench.script.requests()[0].prompt(), "And send a receipt.");
}

#[test]
fn loading_and_saving_loses_nothing_in_any_order_of_keys_or_line_ending() {
    for saved in [VERSION_1.to_owned(), sample().to_string(), VERSION_1.replace('\n', "\r\n")] {
        let loaded: Conversation = serde_json::from_str(&saved).unwrap();
        assert!(holds(&json!(loaded), &sample()), "{}", json!(loaded));
    }
    assert!(reloaded(&Conversation::new()).messages().is_empty());
}

#[tokio::test]
async fn no_credential_is_saved() {
    let bench = Bench::new([crate::refunding(5)]);
    let pause = paused(bench.agent.run("Refund").header("x-token", "secret-header")).await;
    assert_eq!(bench.script.requests()[0].header("x-api-key"), Some("secret-test-key"));
    assert!(!json!(pause).to_string().contains("secret"));
}

#[test]
fn a_newer_version_is_named_wherever_its_number_stands() {
    let newer = r#"{"branches": [], "id": 7, "version": 2}"#;
    assert_has(&complaint(newer), "saved in format version 2, and this release reads version 1");
}

#[test]
fn damage_is_named() {
    let call_id = sample()["calls"][1]["call"]["id"].clone();
    let stray = json!([{"type": "tool_result", "tool_use_id": call_id}]).to_string();
    for (pointer, value, cause) in [
        ("/version", json!("one"), "no `version`"),
        ("/messages", json!([]), "messages are missing"),
        ("/messages/0/role", json!("assistant"), "does not begin with a prompt"),
        ("/messages/0/content", json!("[]"), "message 0 is empty"),
        ("/messages/1/content", json!("[{"), "message 1 is not a list of blocks"),
        ("/messages/2/content", json!(stray), "message 2 does not answer exactly"),
        ("/messages/2/role", json!("robot"), "messages[2].role"),
        ("/calls", json!([]), "open calls"),
        ("/calls/0/stage/done/result", json!("{}"), "not its own"),
        ("/queued/0/content", json!(stray), "queued message"),
        ("/pinned/declaration/tools/0/json", json!("{"), "is not JSON"),
    ] {
        let mut saved = sample();
        *saved.pointer_mut(pointer).unwrap() = value;
        let complaint = complaint(&saved.to_string());
        assert_has(&complaint, "the saved conversation is damaged");
        assert_has(&complaint, cause);
    }
    for saved in ["", "null", "[1]", &VERSION_1[..VERSION_1.len() / 2], &"[".repeat(100_000)] {
        assert_has(&complaint(saved), "the saved conversation is damaged");
    }
}

#[tokio::test]
async fn a_deploy_can_change_tools_and_system_prompt_under_bound_thinking() {
    let extra = Tool::new("extra", "New.", json!({"type": "object"}), |_| async {});
    let reworded = Tool::new("charge", "Other words.", json!({"type": "object"}), |_| async {});
    let deploys: [(Toolset, _, _); 7] = [
        (shop(), "Old", false),
        (shop().with(extra.clone()), "Old", false),
        (tools![refund, balance], "Old", false),
        (tools![refund].with(reworded), "Old", true),
        (shop(), "New", true),
        (tools![charge].with(extra), "New", true),
        (tools![], "New", true),
    ];
    for (tools, system, drops_thinking) in deploys {
        let first = think("A refund.").call("refund", json!({"amount": 5}));
        let bench = Bench::new([first, think("Well.").say("Done"), think("Hm.").say("Again")]);
        let pause = paused(bench.agent.run("Refund").system("Old")).await;

        let agent = bench.deploy(tools.clone()).system(system);
        let reply = agent.resume(decided(&pause, Decision::Approve)).await.unwrap();
        assert_eq!(bench.effects.all().len(), usize::from(tools.get("refund").is_some()));
        agent.resume(reloaded(reply.conversation())).prompt("More").await.unwrap();

        let mut names: Vec<_> = tools.iter().map(Tool::name).collect();
        names.sort_unstable();
        for request in &bench.script.requests()[1..] {
            let mut offered = request.tools().to_vec();
            offered.sort_unstable();
            assert_eq!(offered, names);
            assert_eq!(request.system(), system);
            assert_eq!(request.body()["thinking"]["block_binding"].is_object(), drops_thinking);
        }
    }
}

#[tokio::test]
async fn a_deploy_can_be_rolled_back() {
    let bench = Bench::new(["One", "Two", "Three"].map(|text| think("Hm.").say(text)));
    let mut conversation = Conversation::new();
    for tools in [shop(), tools![balance], shop()] {
        let reply = bench.deploy(tools).resume(conversation).prompt("Hello").await.unwrap();
        conversation = reloaded(reply.conversation());
    }
    assert_eq!(bench.script.requests()[2].tools().len(), 4);
}
