//! The fields of a message or a call that we do not read, and that its server may need back:
//! reasoning, signatures, and whatever comes next.

use std::collections::BTreeMap;

use serde_json::value::RawValue;
use serde_json::{Map, Value};

use crate::conversation::ApiError;
use crate::provider::Tally;
use crate::provider::openai::json;

/// These describe a chunk or a finished reply. Servers that send them refuse them in a request.
const OUTPUT_ONLY: [&str; 5] = ["annotations", "channel", "index", "role", "type"];
/// In the entries of a streamed list, these come in pieces.
const STREAMED: [&str; 2] = ["summary", "text"];

#[derive(Default)]
pub(super) struct Extras(BTreeMap<String, Value>);

impl Extras {
    /// Adds to a field that is streamed as text. It counts even if it stays empty.
    pub(super) fn append(&mut self, name: &str, more: &str) {
        match self.0.get_mut(name) {
            Some(Value::String(text)) => text.push_str(more),
            _ => self.set(name, more.into()),
        }
    }

    pub(super) fn set(&mut self, name: &str, value: Value) {
        self.0.insert(name.into(), value);
    }

    /// Takes any other field: lists grow, objects are joined, and the rest is replaced.
    pub(super) fn merge(
        &mut self,
        name: &str,
        value: &RawValue,
        tally: &mut Tally,
    ) -> Result<(), ApiError> {
        if OUTPUT_ONLY.contains(&name) || value.get() == "null" {
            return Ok(());
        }
        let value: Value = json::parse(value.get())?;
        if !is_placeholder(&value) {
            tally.add_bytes(name.len() + weight(&value))?;
            join(self.0.entry(name.into()).or_default(), value);
        }
        Ok(())
    }

    pub(super) fn into_value(self) -> Value {
        self.0.into_iter().collect()
    }
}

/// Some servers fill every field that they know with a zero value.
fn is_placeholder(value: &Value) -> bool {
    match value {
        Value::Array(entries) => entries.is_empty(),
        Value::Object(fields) => fields.values().all(is_placeholder),
        _ => value.is_null() || value == "" || value == 0,
    }
}

fn weight(value: &Value) -> usize {
    1 + match value {
        Value::String(text) => text.len(),
        Value::Array(entries) => entries.iter().map(weight).sum(),
        Value::Object(fields) => fields.iter().map(|(name, it)| name.len() + weight(it)).sum(),
        _ => 0,
    }
}

fn join(known: &mut Value, more: Value) {
    match (known, more) {
        (Value::Array(entries), Value::Array(more)) => {
            for entry in more {
                match (entries.last_mut(), entry) {
                    (Some(Value::Object(last)), Value::Object(piece))
                        if continues(last, &piece) =>
                    {
                        extend_entry(last, piece);
                    }
                    (_, entry) => entries.push(entry),
                }
            }
        }
        (Value::Object(fields), Value::Object(more)) => {
            more.into_iter()
                .for_each(|(name, it)| join(fields.entry(name).or_insert(Value::Null), it));
        }
        (known, more) if known.is_null() || !is_placeholder(&more) => *known = more,
        _ => {}
    }
}

/// A signed or encrypted entry is complete, whatever index the next one has.
fn continues(last: &Map<String, Value>, piece: &Map<String, Value>) -> bool {
    let has = |entry: &Map<_, _>, name| entry.get(name).is_some_and(|it| !is_placeholder(it));
    let is_sealed = has(last, "data") || has(last, "signature") && has(piece, "text");
    piece.contains_key("index")
        && ["index", "type"].into_iter().all(|name| last.get(name) == piece.get(name))
        && !is_sealed
}

fn extend_entry(entry: &mut Map<String, Value>, piece: Map<String, Value>) {
    for (name, more) in piece {
        let is_streamed = STREAMED.contains(&&*name);
        match (entry.entry(name).or_insert(Value::Null), more) {
            (Value::String(text), Value::String(more)) if is_streamed => text.push_str(&more),
            (known, more) => join(known, more),
        }
    }
}
