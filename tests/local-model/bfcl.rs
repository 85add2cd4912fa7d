//! Cases of the Berkeley Function Calling Leaderboard, read from `$TOOL_RUNTIME_BFCL`.
//!
//! The data is by Yan, Mao, Ji, Zhang, Patil, Stoica and Gonzalez (UC Berkeley, Apache-2.0).

use std::path::PathBuf;
use std::{env, fs};

use serde_json::{Value, json};
use tool_runtime::testing::{Case, Evaluation, Grade, ScriptedModel, Turn};
use tool_runtime::{Agent, Anthropic, Tool, Toolset};

const SETS: [&str; 3] = ["simple_python", "multiple", "parallel"];

struct Entry {
    id: String,
    question: String,
    tools: Toolset,
    /// Each expected call's tool and accepted values.
    answer: Vec<(String, Value)>,
}

fn read(set: &str) -> Vec<Entry> {
    let folder = PathBuf::from(env::var_os("TOOL_RUNTIME_BFCL").expect("set TOOL_RUNTIME_BFCL"));
    let lines = |subfolder: &str| -> Vec<Value> {
        let text = fs::read_to_string(folder.join(subfolder).join(format!("BFCL_v4_{set}.json")));
        text.unwrap().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    };
    let entry = |(asked, answer): (Value, Value)| Entry {
        id: text(&asked["id"]).into(),
        question: text(&asked["question"][0][0]["content"]).into(),
        tools: asked["function"].as_array().unwrap().iter().map(tool).collect(),
        answer: (answer["ground_truth"].as_array().unwrap().iter())
            .flat_map(|call| call.as_object().unwrap())
            .map(|(name, accepted)| (legal(name), accepted.clone()))
            .collect(),
    };
    lines("").into_iter().zip(lines("possible_answer")).map(entry).collect()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn legal(name: &str) -> String {
    name.replace('.', "_")
}

fn tool(function: &Value) -> Tool {
    let (name, mut schema) = (legal(text(&function["name"])), function["parameters"].clone());
    standardise(&mut schema);
    Tool::new(name, text(&function["description"]), schema, |_| async {})
}

/// The data names types as Python does.
fn standardise(schema: &mut Value) {
    let Some(fields) = schema.as_object_mut() else { return };
    fields.remove("optional");
    let standard = match fields.get("type").and_then(Value::as_str) {
        Some("dict") => Some("object"),
        Some("float") => Some("number"),
        Some("tuple") => Some("array"),
        Some("any") => Some("string"),
        _ => None,
    };
    fields.extend(standard.map(|kind| ("type".into(), kind.into())));
    fields.get_mut("items").into_iter().for_each(standardise);
    let properties = fields.get_mut("properties").and_then(Value::as_object_mut);
    properties.into_iter().flat_map(|properties| properties.values_mut()).for_each(standardise);
}

fn evaluation<'a>(model: &Anthropic, entries: impl IntoIterator<Item = &'a Entry>) -> Evaluation {
    entries.into_iter().fold(Evaluation::new(), |evaluation, entry| {
        let agent = Agent::new(model.clone(), entry.tools.clone()).max_tokens(256).max_retries(0);
        let expect =
            |case: Case, (tool, accepted): &(String, Value)| case.expect(tool, accepted.clone());
        evaluation.cases(&agent, [entry.answer.iter().fold(Case::new(&entry.question), expect)])
    })
}

/// Arguments made of the first accepted value of each parameter.
fn first_accepted(accepted: &Value) -> Value {
    match accepted {
        Value::Object(fields) => (fields.iter())
            .filter_map(|(name, options)| {
                let first = options.as_array()?.iter().find(|option| *option != "")?;
                Some((name.clone(), first_accepted(first)))
            })
            .collect(),
        Value::Array(items) => items.iter().map(first_accepted).collect(),
        other => other.clone(),
    }
}

/// The ids of the entries that are graded right when their own answers, changed so, are the reply.
async fn graded_right(entries: &[Entry], change: fn(&mut Value)) -> Vec<&str> {
    let turns = entries.iter().map(|entry| {
        entry.answer.iter().rev().fold(Turn::new(), |turn, (tool, accepted)| {
            let mut arguments = first_accepted(accepted);
            change(&mut arguments);
            turn.call(tool, arguments)
        })
    });
    let model = ScriptedModel::start(turns).await;
    let report = evaluation(&model.anthropic("claude-sonnet-5-6"), entries).run().await;
    assert_eq!(report.failed(), 0, "{report}");
    let graded = entries.iter().zip(report.cases);
    graded.filter(|(_, case)| case.grade == Grade::Right).map(|(entry, _)| &*entry.id).collect()
}

#[tokio::test]
#[cfg_attr(not(bfcl), ignore = "set TOOL_RUNTIME_BFCL")]
async fn the_published_answers_are_right_and_spoilt_ones_wrong() {
    let entries: Vec<_> = SETS.into_iter().flat_map(read).collect();
    let right = graded_right(&entries, |_| {}).await;
    let missed: Vec<_> =
        entries.iter().map(|it| &*it.id).filter(|id| !right.contains(id)).collect();
    assert_eq!((entries.len(), missed), (800, vec![]));

    let spoil = |arguments: &mut Value| {
        *arguments.as_object_mut().unwrap().values_mut().next().unwrap() = json!("spoilt");
    };
    assert_eq!(graded_right(&entries, spoil).await, [""; 0]);
}

#[tokio::test]
#[ignore = "needs a model: run tests/local-model/run.sh bfcl"]
async fn local_bfcl() {
    for set in SETS {
        let report = evaluation(&crate::local_model(), read(set).iter().step_by(16)).run().await;
        println!("\n== {set}\n{report}");
        assert_eq!(report.failed(), 0);
    }
}
