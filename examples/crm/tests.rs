use tool_runtime::testing::ScriptedModel;
use tool_runtime::{Agent, json};

use crate::{sales, stand_in, steps};

#[tokio::test]
async fn answers_come_from_the_database() {
    let model = ScriptedModel::from_fn(stand_in::next_turn).await;
    let agent = Agent::new(model.anthropic("claude-sonnet-5-6"), sales::toolset().unwrap());
    for (question, expected) in [
        ("What is open at BioTech IL?", "2 open deals, worth $165000"),
        ("מה פתוח אצל ביוטק ישראל?", "חידוש רישיון שנתי"),
        ("ما الصفقات المفتوحة مع النور؟", "نظام تتبع الشحنات"),
        ("نرم‌افزار پارس", "پشتیبانی سالانه"),
        ("Anything with harbor foods?", "no open deals"),
        ("Tell me about Harbor", "Harbor Foods, Harbor Freight Lines?"),
        ("What is open at %' OR 1=1 --", "No customer matches"),
    ] {
        let reply = agent.run(question).await.unwrap();
        assert!(reply.text().contains(expected), "{question}: {reply}");
    }
}

#[tokio::test]
async fn tools_filter_and_explain_a_wrong_id() {
    let tools = sales::toolset().unwrap();
    let search = json!({ "query": "Harbor", "status": "inactive" });
    let found = tools.call("search_customers", search).await.unwrap();
    assert!(found.text().contains("Freight") && !found.text().contains("Foods"));

    let error = tools.call("list_open_deals", json!({ "customer_id": 7 })).await.unwrap_err();
    assert!(error.message().contains("no customer has id 7"), "{error}");
}

#[test]
fn text_cannot_drive_the_terminal() {
    assert_eq!(steps::plain("a\x1b[2J\u{9b}b\r\n\tנ\u{200c}"), "a[2Jb\n\tנ\u{200c}");
}
