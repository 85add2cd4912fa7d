//! The walk beside two judges that we did not write: the `jsonschema` crate, and the JSON Schema
//! Test Suite.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use fastrand::Rng;
use serde_json::{Value, json};
use tool_runtime::schema::Schema;

use crate::schemas;
use crate::values::Maker;

/// What the walk made of a value that the other judge calls `valid`, or how they disagree.
fn compare(
    schema: &Schema,
    value: &Value,
    valid: bool,
    judge: impl Fn(&Value) -> bool,
) -> Result<&'static str, String> {
    let mut checked = value.clone();
    match (schema.check(&mut checked), valid) {
        (Err(problems), false) if !problems.is_empty() => Ok("refused by both"),
        (Ok(()), true) if difference(value, &checked) == Some("") => Ok("taken by both"),
        (Ok(()), false) if judge(&checked) => difference(value, &checked)
            .filter(|it| !it.is_empty())
            .ok_or(format!("became {checked}")),
        (verdict, _) => Err(format!("valid: {valid}, but {verdict:?} and {checked}")),
    }
}

/// The first mend between what was sent and what was checked: empty for none, and `None` if
/// anything else has changed.
fn difference(sent: &Value, checked: &Value) -> Option<&'static str> {
    let first = |mends: Vec<_>| {
        mends.into_iter().try_fold("", |first, mend: Option<_>| Some(first.max(mend?)))
    };
    match (sent, checked) {
        (Value::Object(sent), Value::Object(checked))
            if checked.keys().all(|it| sent.contains_key(it)) =>
        {
            first(Vec::from_iter(sent.iter().map(|(key, sent)| match checked.get(key) {
                Some(checked) => difference(sent, checked),
                None => sent.is_null().then_some("mended: null for an absent property"),
            })))
        }
        (Value::Array(sent), Value::Array(checked)) if sent.len() == checked.len() => first(
            Vec::from_iter(sent.iter().zip(checked).map(|(one, other)| difference(one, other))),
        ),
        (Value::String(sent), Value::Object(_) | Value::Array(_)) => {
            difference(&sent.parse().ok()?, checked).map(|_| "mended: JSON inside a string")
        }
        (Value::String(one), Value::String(other)) if one != other => {
            (one.to_lowercase() == other.to_lowercase()).then_some("mended: letter case")
        }
        (Value::Number(one), Value::Number(other)) if one.is_f64() => {
            (one.as_f64() == other.as_f64()).then_some("")
        }
        _ => (sent == checked).then_some(""),
    }
}

#[test]
fn the_jsonschema_crate_agrees_on_generated_schemas_but_for_the_mends() {
    let (mut counts, mut breaches) = (BTreeMap::<_, usize>::new(), Vec::new());
    for seed in 0..2_000 {
        let root = schemas::schema(seed);
        let other = jsonschema::options().should_validate_formats(true).build(&root).unwrap();
        let schema = Schema::from(root.clone());
        assert!(!schema.needs_json_schema(), "{root}");
        let mut maker = Maker { root: &root, rng: Rng::with_seed(seed), slip_rate: 6 };
        for value in std::iter::repeat_with(|| maker.arguments()).take(25) {
            match compare(&schema, &value, other.is_valid(&value), |it| other.is_valid(it)) {
                Ok(outcome) => *counts.entry(outcome).or_default() += 1,
                Err(why) => breaches.push(format!("{root}\n  {value}\n  {why}")),
            }
        }
    }
    breaches.sort_by_key(String::len);
    assert!(
        breaches.is_empty(),
        "{}:\n{}",
        breaches.len(),
        breaches[..breaches.len().min(5)].join("\n")
    );
    println!("{counts:#?}");
    assert!(counts.len() == 5 && counts.values().all(|&count| count >= 10), "{counts:#?}");
}

#[test]
#[cfg_attr(not(json_schema_suite), ignore = "needs TOOL_RUNTIME_JSON_SCHEMA_SUITE")]
fn the_json_schema_test_suite_agrees_but_for_the_mends() {
    let folder = std::env::var("TOOL_RUNTIME_JSON_SCHEMA_SUITE").unwrap();
    let folders = [Path::new(&folder).to_owned(), Path::new(&folder).join("format")];
    let files =
        folders.iter().flat_map(|it| fs::read_dir(it).unwrap()).map(|it| it.unwrap().path());
    let (mut counts, mut breaches) = (BTreeMap::<_, usize>::new(), Vec::new());
    for file in files.filter(|file| file.extension().is_some_and(|end| end == "json")) {
        for group in serde_json::from_slice::<Vec<Value>>(&fs::read(&file).unwrap()).unwrap() {
            let schema = Schema::from(group["schema"].clone());
            let options = jsonschema::options().offline().should_validate_formats(true);
            let other = options.build(&group["schema"]).unwrap();
            let judge =
                if schema.needs_json_schema() { "with `json-schema`" } else { "the walk alone" };
            for case in group["tests"].as_array().unwrap() {
                // The suite has formats as notes in this file, and as rules in the folder.
                let is_note = file.ends_with("format.json") && case["data"].is_string();
                let outcome =
                    match compare(&schema, &case["data"], case["valid"] == json!(true), |it| {
                        other.is_valid(it)
                    }) {
                        Err(_) if is_note && !other.is_valid(&case["data"]) => "format as a rule",
                        Ok(outcome) => outcome,
                        Err(why) => {
                            breaches.push(format!(
                                "{file:?}, {}, {}: {why}",
                                group["description"], case["description"]
                            ));
                            continue;
                        }
                    };
                *counts.entry((judge, outcome)).or_default() += 1;
            }
        }
    }
    println!("{counts:#?}");
    assert!(breaches.is_empty(), "\n{}", breaches.join("\n"));
    assert!(counts[&("the walk alone", "taken by both")] > 400, "{counts:#?}");
}
