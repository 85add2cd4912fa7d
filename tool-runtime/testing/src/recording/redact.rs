//! Removes secrets from JSON and from event streams.

use std::collections::HashMap;
use std::ops::Range;

use serde_json::Value;

pub(super) const MASK: &str = "[REDACTED]";

#[derive(Clone, Default)]
pub(super) struct Secrets(Vec<String>);

impl Secrets {
    pub(super) fn add(&mut self, secret: &str) {
        // Arguments and results are JSON inside a JSON string, where the secret is escaped.
        let quoted = Value::from(secret).to_string();
        for form in [secret, &quoted[1..quoted.len() - 1]] {
            if !form.is_empty() && self.0.iter().all(|known| known != form) {
                self.0.push(form.into());
            }
        }
    }

    pub(super) fn hide_in_text(&self, text: &mut String) {
        self.hide_across(vec![text]);
    }

    pub(super) fn hide_in_json(&self, value: &mut Value) {
        strings(value, String::new(), &mut |_, text| self.hide_in_text(text));
    }

    /// A stream delivers text in fragments, so a secret can lie across several events. Fragments
    /// at the same place in their events are searched as one text.
    pub(super) fn hide_in_body(&self, body: &str) -> String {
        let lines: Vec<_> = body.split_inclusive('\n').collect();
        let parse = |line: &&str| serde_json::from_str(line.strip_prefix("data:")?).ok();
        let original: Vec<Option<Value>> = lines.iter().map(parse).collect();

        let mut events = original.clone();
        let mut places = HashMap::<_, Vec<_>>::new();
        for event in events.iter_mut().flatten() {
            strings(event, String::new(), &mut |at, text| places.entry(at).or_default().push(text));
        }
        places.into_values().for_each(|fragments| self.hide_across(fragments));

        let rewrite = |((line, old), new): ((&str, _), Option<Value>)| match &new {
            Some(event) if new != old => format!("data: {event}\n"),
            _ => line.to_owned(),
        };
        let mut body = lines.into_iter().zip(original).zip(events).map(rewrite).collect();
        self.hide_in_text(&mut body);
        body
    }

    fn hide_across(&self, fragments: Vec<&mut String>) {
        let whole: String = fragments.iter().map(|fragment| fragment.as_str()).collect();
        let found = self.0.iter().flat_map(|secret| whole.match_indices(secret));
        let spans: Vec<Range<usize>> = found.map(|(at, secret)| at..at + secret.len()).collect();
        if spans.is_empty() {
            return;
        }
        let mut hidden = vec![false; whole.len()];
        spans.into_iter().for_each(|span| hidden[span].fill(true));

        let mut start = 0;
        for fragment in fragments {
            let old = std::mem::take(fragment);
            for (at, character) in old.char_indices().map(|(at, c)| (start + at, c)) {
                if !hidden[at] {
                    fragment.push(character);
                } else if at == 0 || !hidden[at - 1] {
                    fragment.push_str(MASK);
                }
            }
            start += old.len();
        }
    }
}

/// Visits each string with its place: the keys that lead to it, and the block it belongs to.
fn strings<'a>(
    value: &'a mut Value,
    place: String,
    visit: &mut impl FnMut(String, &'a mut String),
) {
    match value {
        Value::String(text) => visit(place, text),
        Value::Array(values) => values.iter_mut().for_each(|v| strings(v, place.clone(), visit)),
        Value::Object(fields) => {
            let block = fields.get("index").or(fields.get("output_index")).and_then(Value::as_u64);
            for (key, value) in fields {
                strings(value, format!("{place}{block:?}/{key}"), visit);
            }
        }
        _ => {}
    }
}
