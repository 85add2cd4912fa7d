use std::collections::BTreeMap;

use fastrand::Rng;
use serde_json::Value;
use tool_runtime::__private::{Literal, check};
use tool_runtime::schema::{Dialect, Schema};
use tool_runtime::testing::{ScriptedModel, say};
use tool_runtime::{Agent, Tool, ToolErrorKind};

use crate::values::Maker;
use crate::zoo::{self, Animal, Known};

const SEEDS: u64 = 120;
const PATCHES: [&str; 5] = ["Patch", "FlatPatch", "PlainPatch", "Holding", "Option<Option<bool>>"];

/// One set of arguments, made from one rendering of a type's schema.
struct Case<'a> {
    animal: &'a Animal,
    target: &'static str,
    arguments: Value,
    /// Whether that rendering accepts them, by a validator with none of our settings.
    fits_target: bool,
}

impl Animal {
    fn tool(&self) -> &Tool {
        self.tools.get("take").unwrap()
    }

    fn cases(&self) -> Vec<Case<'_>> {
        let schema = self.tool().schema();
        let strict = |dialect| schema.strict(dialect).ok().map(|strict| &*strict.json);
        let targets = [
            ("plain", Some(schema.json())),
            ("Anthropic", strict(Dialect::Anthropic)),
            ("OpenAI", strict(Dialect::OpenAi)),
        ];
        let mut cases = Vec::new();
        for (target, json) in targets.into_iter().filter_map(|(name, json)| Some((name, json?))) {
            let root: Value = serde_json::from_str(json).unwrap();
            let validator = jsonschema::validator_for(&root).unwrap();
            for seed in 0..SEEDS {
                let slip_rate = if seed % 2 == 0 { 10 } else { u32::MAX };
                let arguments =
                    Maker { root: &root, rng: Rng::with_seed(seed), slip_rate }.arguments();
                let fits_target = validator.is_valid(&arguments);
                cases.push(Case { animal: self, target, arguments, fits_target });
            }
        }
        cases
    }
}

impl Case<'_> {
    fn schema(&self) -> &Schema {
        self.animal.tool().schema()
    }

    /// The arguments after validation and mending.
    fn checked(&self) -> Result<Value, String> {
        let mut arguments = self.arguments.clone();
        let verdict = self.schema().check(&mut arguments);
        verdict.map(|()| arguments).map_err(|problems| format!("{problems:?}"))
    }
}

/// Runs `law` on every case, and reports the shortest breach for each type and target.
///
/// A law answers `None` for a case that it says nothing about, and must apply to each type.
async fn holds(law: impl AsyncFn(&Case<'_>) -> Option<Result<(), String>>) {
    let mut breaches = BTreeMap::new();
    for animal in &zoo::all() {
        let mut applied = 0;
        for case in animal.cases() {
            let Some(verdict) = law(&case).await else { continue };
            applied += 1;
            if let Err(why) = verdict {
                let breach =
                    format!("{} on {}: {}: {why}", animal.name, case.target, case.arguments);
                let known = breaches.entry((animal.name, case.target)).or_insert(breach.clone());
                if breach.len() < known.len() {
                    *known = breach;
                }
            }
        }
        assert!(applied >= 10, "the law applied to {applied} values of {}", animal.name);
    }
    assert!(breaches.is_empty(), "\n{}", Vec::from_iter(breaches.into_values()).join("\n"));
}

#[tokio::test]
async fn a_call_is_refused_or_the_function_gets_exactly_the_canonical_arguments() {
    holds(async |case| {
        let checked = case.checked().ok()?;
        Some(match case.animal.tools.call("take", case.arguments.clone()).await {
            Ok(output) => {
                let got: Value = serde_json::from_str(&output.text()).unwrap();
                // A `Duration` carries whole seconds over from its nanoseconds.
                if case.animal.name == "Duration"
                    || is_same(&checked, &got, case.animal.known > Known::ToSchema)
                {
                    Ok(())
                } else {
                    Err(format!("arrived as {got}"))
                }
            }
            Err(error) => {
                let is_told = error.kind() == ToolErrorKind::InvalidArguments
                    && error.message().contains("\n- `value");
                let may_refuse = case.animal.known == Known::ToParser;
                if is_told && may_refuse { Ok(()) } else { Err(error.to_string()) }
            }
        })
    })
    .await;
}

/// Whether the function's values, written back, are the canonical arguments. `None` is written as
/// `null`, and is left out of those. A type that `respells` has its own way to write a value.
fn is_same(canonical: &Value, got: &Value, respells: bool) -> bool {
    match (canonical, got) {
        (Value::Object(canonical), Value::Object(got)) => {
            let is_kept =
                |(key, one)| got.get(key).is_some_and(|other| is_same(one, other, respells));
            let is_new =
                |(key, value): (_, &Value)| !canonical.contains_key(key) && !value.is_null();
            canonical.iter().all(is_kept) && !got.iter().any(is_new)
        }
        (Value::Array(canonical), Value::Array(got)) => {
            let mut pairs = canonical.iter().zip(got);
            canonical.len() == got.len() && pairs.all(|(one, other)| is_same(one, other, respells))
        }
        (Value::Number(canonical), Value::Number(got)) if got.is_f64() => {
            canonical.as_f64().map(|n| n as f32) == got.as_f64().map(|n| n as f32)
        }
        (Value::String(_) | Value::Number(_), Value::String(_)) if respells => true,
        _ => canonical == got,
    }
}

fn any_float(value: &Value, test: fn(f64) -> bool) -> bool {
    match value {
        Value::Object(object) => object.values().any(|inner| any_float(inner, test)),
        Value::Array(items) => items.iter().any(|inner| any_float(inner, test)),
        other => other.is_f64() && test(other.as_f64().unwrap()),
    }
}

#[tokio::test]
async fn what_a_target_accepts_fails_validation_only_on_a_constraint() {
    const CONSTRAINTS: [&str; 6] =
        ["at least", "at most", "that matches", "a valid", "non-unique", "anything but"];
    holds(async |case| {
        case.fits_target.then_some(())?;
        let problems = case.schema().check(&mut case.arguments.clone()).err().unwrap_or_default();
        let mut problems = problems.iter().map(ToString::to_string);
        let on_shape =
            problems.find(|problem| !CONSTRAINTS.iter().any(|words| problem.contains(words)));
        Some(on_shape.map_or(Ok(()), Err))
    })
    .await;
}

#[tokio::test]
async fn mending_is_complete_and_a_refusal_has_a_reason() {
    holds(async |case| {
        Some(match case.checked() {
            Ok(mended) => {
                case.animal.tool().clone().example(mended).verify().map_err(|e| e.to_string())
            }
            Err(problems) if problems == "[]" => Err("refused without a problem".into()),
            Err(_) => Ok(()),
        })
    })
    .await;
}

#[tokio::test]
async fn the_compiler_and_the_runtime_agree_on_examples() {
    holds(async |case| {
        let (shape, value) = (case.animal.shape, case.arguments.get("value"));
        let early = match value {
            Some(value) => check::example("value", shape, &[], &literal(value)),
            None => check::omitted("value", shape),
        };
        let example = value.map(|value| ("value", value.clone())).into_iter().collect();
        let late = case.animal.tool().clone().example(example).verify();
        Some(match (early, late) {
            // The compiler also refuses `5.0` for 5, which is a fine thing to ask of an example.
            (Some(_), Ok(())) if has_whole_float(&case.arguments) => return None,
            (Some(message), Ok(())) => Err(format!("only the compiler says {}", message.as_str())),
            (None, Err(error)) if case.animal.known == Known::ToCompiler => {
                Err(format!("only the runtime says {error}"))
            }
            _ => Ok(()),
        })
    })
    .await;
}

fn has_whole_float(value: &Value) -> bool {
    any_float(value, |number| number.fract() == 0.0)
}

fn literal(value: &Value) -> Literal {
    match value {
        Value::Null => Literal::Null,
        Value::Bool(flag) => Literal::Bool(*flag),
        Value::Number(number) => match number.as_i128() {
            Some(whole) => Literal::Integer(whole),
            None => Literal::Float(number.as_f64().unwrap()),
        },
        Value::String(text) => Literal::Text(text.clone().leak()),
        Value::Array(items) => Literal::List(Vec::from_iter(items.iter().map(literal)).leak()),
        Value::Object(object) => {
            let entries = object.iter().map(|(key, value)| (&*key.clone().leak(), literal(value)));
            Literal::Object(Vec::from_iter(entries).leak())
        }
    }
}

#[tokio::test]
async fn what_compiles_as_strict_goes_out_strict_and_the_api_takes_it() {
    let mut breaches = Vec::new();
    for animal in zoo::all() {
        let compiles = check::strict("value", animal.shape).is_none();
        for dialect in [Dialect::Anthropic, Dialect::OpenAi] {
            let rendered = animal.tool().schema().strict(dialect);
            // The compiler refuses every map, though one whose keys are an enum has a strict form.
            // OpenAI's dialect cannot leave a patch field out.
            let is_exception = animal.name.starts_with("BTreeMap<Colour")
                || dialect == Dialect::OpenAi && PATCHES.contains(&animal.name);
            if (rendered.is_ok() == compiles) == is_exception {
                breaches.push(format!("{} compiles: {compiles}, {rendered:?}", animal.name));
            }
        }
        let model = ScriptedModel::start([say("Fine.")]).await;
        let tool = animal.tool().clone().strict(compiles);
        match Agent::new(model.anthropic("claude-sonnet-5-6"), tool).run("Hi").await {
            Ok(_) => assert_eq!(model.requests()[0].body()["tools"][0]["strict"] == true, compiles),
            Err(error) => breaches.push(format!("{}: {error}", animal.name)),
        }
    }
    assert!(breaches.is_empty(), "\n{}", breaches.join("\n"));
}

#[test]
fn openai_renderings_require_every_property_and_close_every_object() {
    fn assert_follows_rules(node: &Value) {
        let properties = node["properties"].as_object().into_iter().flatten();
        if node["type"] == "object" {
            let required = node["required"].as_array().unwrap();
            assert!(
                properties.clone().all(|(name, _)| required.iter().any(|one| one == name)),
                "{node}"
            );
            assert_eq!(node["additionalProperties"], false, "{node}");
        }
        assert!(
            ["default", "oneOf", "allOf", "not"].iter().all(|key| node.get(key).is_none()),
            "{node}"
        );
        let branches = node["anyOf"].as_array().into_iter().flatten();
        let children =
            properties.map(|(_, property)| property).chain(branches).chain(node.get("items"));
        children.for_each(assert_follows_rules);
    }
    for animal in zoo::all() {
        if let Ok(strict) = animal.tool().schema().strict(Dialect::OpenAi) {
            assert_follows_rules(&serde_json::from_str(&strict.json).unwrap());
        }
    }
}
