use serde_json::{Value, json};
use tool_runtime::check::Concern;
use tool_runtime::testing::{ScriptedModel, say};
use tool_runtime::{Agent, Anthropic, Native, Tool, Toolset};

use crate::samples::{made, many, object, shop};

const FULL: &str = "Look up a customer's orders, newest first.";

fn concerns(tools: impl IntoIterator<Item = Tool>) -> Vec<Concern> {
    Toolset::from_iter(tools).check().advice.iter().map(|advice| advice.concern).collect()
}

fn bare(name: &str, description: &str) -> Tool {
    made(name, description, object(json!({})))
}

fn taking(name: &str, property: Value) -> Tool {
    made("list_orders", FULL, object(json!({name: property})))
}

#[test]
fn good_tools_are_clean() {
    shop().check().assert_clean();
}

#[tokio::test]
async fn the_report_has_the_bytes_that_an_agent_sends() {
    let (model, tools) = (ScriptedModel::start([say("Hi")]).await, shop().with(many(25)));
    let provider = model.anthropic("claude-haiku-5-5");
    let report = tools.check_for(&[&provider]);

    Agent::new(provider, tools).run("Hi").await.unwrap();

    let listed: Vec<_> = report.models[0].tools.iter().map(|sent| &*sent.definition.json).collect();
    let body = String::from_utf8(model.requests()[0].bytes().to_vec()).unwrap();
    // The last one may also mark the end of the cached prefix.
    assert!(body.contains(listed.join(",").strip_suffix('}').unwrap()));
}

#[test]
fn each_model_has_its_own_budget() {
    let report = many(22).check();
    let text = report.to_string();
    assert!(text.contains("claude-sonnet-5-6: 22 of 22 strict"), "{text}");
    assert!(
        text.contains("20 of 20 tools, 20 of 24 optional properties, 0 of 16 unions"),
        "{text}"
    );
    assert_eq!(text.matches("not strict: a request takes 20 strict tools").count(), 2);
    assert_eq!(report.advice[0].subject, "claude-haiku-5-5");
    report.assert_valid();
    report.allow(Concern::NotStrict).assert_clean();
}

#[test]
#[should_panic = "`run` has a vague name"]
fn advice_fails_a_clean_check() {
    Toolset::from(bare("run", FULL)).check().assert_clean();
}

#[test]
#[should_panic = "errors: 2"]
fn every_faulty_tool_is_an_error() {
    Toolset::from_iter([bare("a b", FULL), made("c", FULL, json!(true))]).check().assert_valid();
}

#[test]
fn a_hosted_tool_is_an_error_only_for_a_model_that_was_asked_for() {
    let hosted = |api| Toolset::from(Tool::hosted("web", "", Native::new(api, json!({}))));
    hosted("anthropic").check().assert_clean();
    let report = hosted("other").check_for(&[&Anthropic::new("claude-haiku-5-5", "")]);
    assert!(report.errors[0].contains("another provider"), "{report}");
}

#[test]
fn thin_descriptions_and_vague_names() {
    assert_eq!(concerns([bare("list_orders", "Lists.")]), [Concern::ThinDescription]);
    let echo = bare("list_customer_orders", "List the customer orders.");
    assert_eq!(concerns([echo]), [Concern::ThinDescription]);
    assert_eq!(concerns([taking("id", json!({"type": "string"}))]), [Concern::ThinDescription]);
    assert_eq!(concerns([bare("list_orders", "按客户查找订单，最新的在前。")]), []);
    assert_eq!(concerns([bare("getData", FULL)]), [Concern::VagueName]);
}

#[test]
fn near_duplicates_are_found_among_many() {
    let among_many = |name, description| {
        let tools = many(200).with(bare("get_orders", FULL)).with(bare(name, description));
        let advice = tools.check().allow(Concern::NotStrict).advice;
        advice.iter().map(ToString::to_string).collect::<String>()
    };
    let same_name = among_many("ordersFetch", "Download what was bought so far.");
    assert!(same_name.starts_with("`ordersFetch` has nearly the same name as `get_orders`"));
    let same_text = among_many("history", "Look up a customer's orders, the newest first.");
    assert!(same_text.starts_with("`history` has nearly the same description as `get_orders`"));
    assert_eq!(among_many("get_invoices", "Look up a customer's invoices, newest first."), "");
}

#[test]
fn asking_for_reasoning() {
    let text = |description| json!({"type": "string", "description": description});
    let mut nested = object(json!({"why": text("Think step-by-step.")}));
    nested["description"] = "The plan.".into();
    for asks in [taking("chainOfThought", text("Notes.")), taking("plan", nested)] {
        assert_eq!(concerns([asks]), [Concern::AsksForReasoning]);
    }
    assert_eq!(concerns([taking("reason", text("Why the order is refunded."))]), []);
    assert_eq!(concerns([taking("recipe", text("Step-by-step instructions."))]), []);
}

#[test]
fn large_and_deferred_tools() {
    let large = || bare("list_orders", &FULL.repeat(100));
    let search = json!({"type": "tool_search_tool_bm25_20251119", "name": "tool_search_tool_bm25"});
    let search = Tool::hosted("tool_search_tool_bm25", "", Native::new("anthropic", search));
    assert_eq!(concerns([large()]), [Concern::Large]);
    assert_eq!(concerns([large().deferred(), bare("ping_depot", &FULL[..30])]), []);

    let report = Toolset::from_iter([large().deferred(), search]).check();
    report.assert_clean();
    assert!(report.models[0].tokens() < 50 && report.models[0].tools[0].tokens > 1_000);
}
