//! Compares a request with a recorded one.

use serde_json::Value;

use super::redact::MASK;

/// Where `sent` first departs from `recorded`, in words.
pub(super) fn first(recorded: &Value, sent: &Value) -> Option<String> {
    below(recorded, sent).map(|difference| format!("body{difference}"))
}

fn below(recorded: &Value, sent: &Value) -> Option<String> {
    match (recorded, sent) {
        (Value::Object(old), Value::Object(new)) => {
            let mut keys = old.keys().chain(new.keys().filter(|key| !old.contains_key(*key)));
            keys.find_map(|key| Some(format!(".{key}{}", below(&recorded[key], &sent[key])?)))
        }
        (Value::Array(old), Value::Array(new)) => (0..old.len().max(new.len()))
            .find_map(|index| Some(format!("[{index}]{}", below(&recorded[index], &sent[index])?))),
        (Value::String(old), Value::String(new)) if fits(old, new) => None,
        _ if recorded == sent => None,
        _ => {
            Some(format!(" was {:.200} and is now {:.200}", recorded.to_string(), sent.to_string()))
        }
    }
}

/// Whether the texts are equal, where a removed secret stands for any text.
fn fits(recorded: &str, sent: &str) -> bool {
    let Some((start, masked)) = recorded.split_once(MASK) else { return recorded == sent };
    let Some(rest) = sent.strip_prefix(start) else { return false };
    let (middle, end) = masked.rsplit_once(MASK).unwrap_or(("", masked));
    let rest = middle.split(MASK).try_fold(rest, |rest, kept| Some(rest.split_once(kept)?.1));
    rest.is_some_and(|rest| rest.ends_with(end))
}
