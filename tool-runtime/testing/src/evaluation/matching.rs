//! The Berkeley Function Calling Leaderboard's rule for when calls are right.

use serde_json::Value;

use crate::wire::{entries, items};

/// A tool's name with arguments: those of a call, or the accepted values of an expected one.
pub(super) type Named = (String, Value);

/// Says what is wrong, unless each expected call is matched by a different one of `calls`.
pub(super) fn judge(
    expected: &[Named],
    calls: &[Named],
    schema_of: impl Fn(&str) -> Value,
) -> Result<(), String> {
    if expected.len() != calls.len() {
        return Err(format!("expected {} call(s), got {}", expected.len(), calls.len()));
    }
    let compare_all = |wanted: &Named| {
        let schema = schema_of(&wanted.0);
        calls.iter().map(|call| compare(wanted, call, &schema)).collect()
    };
    let verdicts: Vec<Vec<_>> = expected.iter().map(compare_all).collect();

    let mut owners = vec![None; calls.len()];
    for wanted in 0..expected.len() {
        if !assign(wanted, &verdicts, &mut owners, &mut vec![false; calls.len()]) {
            // The nearest miss explains best: a free call, of the same tool if there is one.
            let free = (0..calls.len()).filter(|&call| owners[call].is_none());
            let nearest = free.min_by_key(|&call| calls[call].0 != expected[wanted].0);
            return nearest.map_or(Ok(()), |call| verdicts[wanted][call].clone());
        }
    }
    Ok(())
}

/// Finds a call for `wanted`, moving earlier matches to other calls if that makes room.
fn assign(
    wanted: usize,
    verdicts: &[Vec<Result<(), String>>],
    owners: &mut [Option<usize>],
    tried: &mut [bool],
) -> bool {
    for (call, verdict) in verdicts[wanted].iter().enumerate() {
        if verdict.is_ok()
            && !std::mem::replace(&mut tried[call], true)
            && owners[call].is_none_or(|owner| assign(owner, verdicts, owners, tried))
        {
            owners[call] = Some(wanted);
            return true;
        }
    }
    false
}

fn compare(
    (tool, accepted): &Named,
    (called, given): &Named,
    schema: &Value,
) -> Result<(), String> {
    if tool != called {
        return Err(format!("expected `{tool}`, got `{called}`"));
    }
    if !given.is_object() {
        return Err(format!("`{tool}`: the arguments are not a JSON object"));
    }
    let mut required = items(&schema["required"]).iter().filter_map(Value::as_str);
    if let Some(name) = required.find(|name| given.get(name).is_none()) {
        return Err(format!("`{tool}`: `{name}` is missing"));
    }
    if let Some((name, _)) = entries(given).find(|(name, _)| schema["properties"][name].is_null()) {
        return Err(format!("`{tool}`: `{name}` is not expected"));
    }
    fields(accepted, given, schema).map_err(|why| format!("`{tool}`: {why}"))
}

fn fields(accepted: &Value, given: &Value, schema: &Value) -> Result<(), String> {
    for (name, value) in entries(given) {
        let Some(options) = accepted.get(name) else {
            return Err(format!("`{name}` is not expected"));
        };
        let schema = &schema["properties"][name];
        if !alternatives(options).iter().any(|option| same(option, value, schema)) {
            return Err(format!("`{name}` is {value}, not one of {options}"));
        }
    }
    let needed = |options| alternatives(options).iter().all(|option| option != "");
    match entries(accepted).find(|(name, options)| given.get(name).is_none() && needed(options)) {
        Some((name, _)) => Err(format!("`{name}` is missing")),
        None => Ok(()),
    }
}

/// A value outside a list is the only one accepted.
fn alternatives(options: &Value) -> &[Value] {
    options.as_array().map_or(std::slice::from_ref(options), Vec::as_slice)
}

fn same(option: &Value, given: &Value, schema: &Value) -> bool {
    match (option, given) {
        (Value::String(option), Value::String(given)) => {
            // An accepted "" lets a parameter be left out; it does not make a string a number.
            plain(option) == plain(given) && (!option.is_empty() || allows(schema, "string"))
        }
        (Value::String(option), Value::Array(given)) => {
            option.is_empty() && given.is_empty() && allows(schema, "array")
        }
        // An integer passes for a float, but not the other way round.
        (Value::Number(a), Value::Number(b)) if a.is_f64() || b.is_f64() => {
            a.as_f64() == b.as_f64() && (a.is_f64() || allows(schema, "number"))
        }
        (Value::Array(option), Value::Array(given)) => {
            option.len() == given.len()
                && option.iter().zip(given).all(|(a, b)| same(a, b, &schema["items"]))
        }
        (Value::Object(_), Value::Object(_)) => fields(option, given, schema).is_ok(),
        _ => option == given,
    }
}

fn allows(schema: &Value, kind: &str) -> bool {
    schema.get("type").is_none_or(|types| alternatives(types).iter().any(|other| other == kind))
}

fn plain(text: &str) -> String {
    text.replace([' ', ',', '.', '/', '-', '_', '*', '^'], "").replace('\'', "\"").to_lowercase()
}
