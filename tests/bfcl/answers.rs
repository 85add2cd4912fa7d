//! Reads ground truth, and judges it against the source's own schema without the library's help.

use serde_json::Value;

use crate::source;

/// A ground truth lists the accepted values of each key, among which `""` means left out. This
/// gives the form with the first of each, and every form that differs from it in one value.
pub(crate) fn forms(accepted: &Value) -> Vec<Value> {
    let choices: Vec<Vec<Option<Value>>> = match accepted {
        Value::Object(keys) => keys.values().map(choices).collect(),
        Value::Array(items) => {
            items.iter().map(|item| forms(item).into_iter().map(Some).collect()).collect()
        }
        scalar => return vec![scalar.clone()],
    };
    let build = |(varied, choice): (usize, usize)| {
        let picked = choices.iter().enumerate();
        let picked = picked.map(|(at, all)| all[if at == varied { choice } else { 0 }].clone());
        match accepted.as_object() {
            Some(keys) => keys.keys().zip(picked).filter_map(|(k, v)| Some((k, v?))).collect(),
            None => picked.flatten().collect(),
        }
    };
    let others =
        choices.iter().enumerate().flat_map(|(at, all)| (1..all.len()).map(move |n| (at, n)));
    [(0, 0)].into_iter().chain(others).map(build).collect()
}

fn choices(accepted: &Value) -> Vec<Option<Value>> {
    let listed = accepted.as_array().map_or(std::slice::from_ref(accepted), Vec::as_slice);
    let each = |value: &Value| match value == "" {
        true => vec![None],
        false => forms(value).into_iter().map(Some).collect(),
    };
    if listed.is_empty() {
        vec![Some(accepted.clone())]
    } else {
        listed.iter().flat_map(each).collect()
    }
}

/// How `value` breaks `schema`, if it does.
pub(crate) fn fault(schema: &Value, value: &Value) -> Option<&'static str> {
    let unlisted = schema["enum"].as_array().is_some_and(|words| !words.contains(value));
    match (schema["type"].as_str().unwrap(), value) {
        ("dict", Value::Object(_)) if source::is_map(schema) => None,
        ("dict", Value::Object(given)) => {
            if given.keys().any(|key| schema["properties"].get(key).is_none()) {
                return Some("forms with an undeclared key");
            }
            source::properties(schema).find_map(|(name, inner)| match &value[name] {
                Value::Null => {
                    source::is_required(schema, name).then_some("forms without a required value")
                }
                given => fault(inner, given),
            })
        }
        ("array" | "tuple", Value::Array(items)) => {
            items.iter().find_map(|item| fault(&schema["items"], item))
        }
        ("string", Value::String(_)) if unlisted => Some("forms with an unlisted enum value"),
        ("string", Value::String(text)) if schema["format"] == "date" => {
            text.parse::<jiff::civil::Date>().is_err().then_some("forms with a malformed date")
        }
        ("integer", Value::Number(number)) if number.as_f64().unwrap().fract() == 0.0 => None,
        ("string", Value::String(_)) | ("float", Value::Number(_)) => None,
        ("boolean", Value::Bool(_)) | ("any", _) => None,
        _ => Some("forms with a value of another type"),
    }
}

/// Whether the function got what was sent, and the default or nothing for what was not.
pub(crate) fn arrived(schema: &Value, sent: &Value, got: &Value) -> bool {
    match (sent, got) {
        (Value::Object(sent), Value::Object(_)) if !source::is_map(schema) => {
            sent.keys().all(|key| got.get(key).is_some())
                && source::properties(schema).all(|(name, inner)| {
                    let sent = sent.get(name).filter(|value| !value.is_null());
                    let expected = sent.or(source::default_of(schema, name));
                    arrived(inner, expected.unwrap_or(&Value::Null), &got[name])
                })
        }
        (Value::Array(sent), Value::Array(got)) => {
            let mut pairs = sent.iter().zip(got);
            sent.len() == got.len() && pairs.all(|(sent, got)| arrived(&schema["items"], sent, got))
        }
        (Value::Number(sent), Value::Number(got)) if schema["type"] == "float" || sent.is_f64() => {
            sent.as_f64() == got.as_f64()
        }
        // An enum value in another letter case is mended.
        (Value::String(sent), Value::String(got)) if schema["enum"].is_array() => {
            sent.eq_ignore_ascii_case(got)
        }
        _ => sent == got,
    }
}
