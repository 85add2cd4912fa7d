//! The Berkeley Function Calling Leaderboard as an outside test.
//!
//! The build script turns its functions into `#[tool]` functions. Here a scripted model, which
//! refuses schemas as the API does, is offered them and makes each ground-truth call.

mod answers;
mod source;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde_json::{Value, json};
use tool_runtime::schema::Dialect;
use tool_runtime::testing::{AnsweredCall, ScriptedModel, Turn, say};
use tool_runtime::{Agent, Toolset};

#[allow(
    non_snake_case,
    private_interfaces,
    clippy::all,
    reason = "the names are the leaderboard's"
)]
#[cfg(bfcl)]
mod generated {
    use serde::Serialize;
    use serde_json::{Map, Value, json};
    use tool_runtime::{Toolset, input, tool, tools};

    fn seen(value: impl Serialize) -> Value {
        json!(value)
    }

    fn received(name: &str, arguments: &[(&str, Value)]) -> String {
        json!({name: Value::from_iter(arguments.iter().cloned())}).to_string()
    }

    include!(concat!(env!("OUT_DIR"), "/bfcl.rs"));
}

#[cfg(not(bfcl))]
mod generated {
    pub(crate) const FUNCTIONS: usize = 0;
    pub(crate) const TOOLSETS: &[fn() -> tool_runtime::Toolset] = &[];
}

fn folder() -> PathBuf {
    std::env::var_os("TOOL_RUNTIME_BFCL").unwrap().into()
}

fn questions() -> Vec<(Value, Toolset)> {
    let questions = source::read(&folder()).unwrap();
    assert_eq!((questions.len(), generated::TOOLSETS.len()), (800, 800));
    questions.into_iter().zip(generated::TOOLSETS.iter().map(|tools| tools())).collect()
}

#[tokio::test]
#[cfg_attr(not(bfcl), ignore = "set TOOL_RUNTIME_BFCL")]
async fn every_schema_goes_out_strict_unless_its_source_is_free_form() {
    let (questions, mut free_form) = (questions(), BTreeSet::new());
    // One model for each set of strict rules.
    for id in ["claude-sonnet-5-6", "claude-haiku-5-5"] {
        for (question, tools) in &questions {
            let model = ScriptedModel::start([say("Fine.")]).await;
            let run = Agent::new(model.anthropic(id), tools.clone()).run("Hi").await;
            run.unwrap_or_else(|error| panic!("{}: {error}", question["id"]));

            let request = model.requests().remove(0);
            for (at, tool) in tools.iter().enumerate() {
                let function = &question["function"][at];
                let strict = !source::is_free_form(&function["parameters"]);
                assert_eq!(request.body()["tools"][at]["strict"] == true, strict, "{function}");
                assert_eq!(tool.schema().strict(Dialect::OpenAi).is_ok(), strict, "{function}");
                free_form.extend((!strict).then(|| function.to_string()));
            }
        }
    }
    assert_eq!((generated::FUNCTIONS, free_form.len()), (866, 6));
}

#[tokio::test]
#[cfg_attr(not(bfcl), ignore = "set TOOL_RUNTIME_BFCL")]
async fn every_ground_truth_call_reaches_its_function_unless_it_breaks_its_own_schema() {
    let mut counts = BTreeMap::<&str, usize>::new();
    let answers = source::read(&folder().join("possible_answer")).unwrap();
    for ((question, tools), answer) in questions().into_iter().zip(answers) {
        assert_eq!(question["id"], answer["id"]);
        let truths = answer["ground_truth"].as_array().unwrap().iter();
        for (name, accepted) in truths.flat_map(|truth| truth.as_object().unwrap()) {
            let mut functions = question["function"].as_array().unwrap().iter();
            let function = functions.find(|function| function["name"] == **name).unwrap();
            let mut any_arrived = false;
            for call in make_calls(&tools, function, answers::forms(accepted)).await {
                let refusal = judge(function, &call);
                *counts.entry(refusal.unwrap_or("forms that arrive")).or_default() += 1;
                any_arrived |= refusal.is_none();
                if let Some(why) = refusal {
                    println!("{} {why}: {}", question["id"], call.result.lines().last().unwrap());
                }
            }
            let ending = if any_arrived { "calls that arrive" } else { "calls with no valid form" };
            *counts.entry(ending).or_default() += 1;
            if !any_arrived {
                println!("{} has no valid form", question["id"]);
            }
        }
    }
    let expected = json!({
        "calls that arrive": 1140,
        "forms that arrive": 2452,
        "forms with a value of another type": 2,
        "forms with an unlisted enum value": 1,
        "forms without a required value": 4,
    });
    assert_eq!(json!(counts), expected);
}

/// Has a model make one call for each of `forms`, and gives the calls with their results.
async fn make_calls(tools: &Toolset, function: &Value, forms: Vec<Value>) -> Vec<AnsweredCall> {
    let (name, count) = (source::tool_name(&function["name"]), forms.len());
    let calls = forms.into_iter().fold(Turn::new(), |turn, form| turn.call(&name, form));
    let model = ScriptedModel::start([calls, say("Done.")]).await;
    Agent::new(model.anthropic("claude-sonnet-5-6"), tools.clone()).run("Go").await.unwrap();
    assert_eq!(model.calls().len(), count);
    model.calls()
}

/// Checks the values that the function got, or else gives the source's fault.
fn judge(function: &Value, call: &AnsweredCall) -> Option<&'static str> {
    let schema = &function["parameters"];
    if call.is_error {
        assert!(call.result.starts_with("Invalid arguments"), "{call:?}");
        let fault = answers::fault(schema, &call.arguments);
        return Some(fault.unwrap_or_else(|| panic!("a valid call was refused: {call:?}")));
    }
    let received: Value = serde_json::from_str(&call.result).unwrap();
    let (received, sent) = (&received[&call.name], &call.arguments);
    assert!(answers::arrived(schema, sent, received), "{call:?}");
    None
}
