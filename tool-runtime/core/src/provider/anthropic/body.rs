//! Writes a request's body. The tools and the history are already JSON, so they are only copied.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};

use super::encode::Draft;
use super::{Cache, state};
use crate::conversation::{Message, Role};

/// Cache markers in one request.
const MAX_MARKERS: usize = 4;

impl Cache {
    /// The field that ends a cached prefix, to go before an object's closing brace.
    fn marker(self) -> &'static str {
        match self {
            Self::Off => "",
            Self::FiveMinutes => r#","cache_control":{"type":"ephemeral"}"#,
            Self::OneHour => r#","cache_control":{"type":"ephemeral","ttl":"1h"}"#,
        }
    }
}

impl Draft<'_> {
    /// One cache marker follows the history. Another ends the tools and system prompt, which new
    /// conversations share.
    pub(super) fn body(&self) -> String {
        let (request, marker) = (self.request, self.provider.cache.marker());
        let messages = &request.messages[self.held.unwrap_or(0)..];
        let mut size: usize = messages.iter().map(|message| message.json().len() + 32).sum();
        if self.held.is_none() {
            size += request.tools.entries().map(|json| json.len() + 1).sum::<usize>();
            size += request.system.map_or(0, str::len);
        }
        let mut body = String::with_capacity(size + 1024);
        body.extend([r#"{"model":"#, &self.settings["model"].to_string(), marker]);
        self.write_settings(&mut body);
        if self.held.is_none() {
            self.write_tools(&mut body, if request.system.is_none() { marker } else { "" });
            if let Some(system) = request.system {
                let text = Value::from(system).to_string();
                body.extend([r#","system":[{"type":"text","text":"#, &text, marker, "}]"]);
            }
        }
        self.write_messages(&mut body, messages);
        body + "}"
    }

    fn write_settings(&self, body: &mut String) {
        let mut settings = self.settings.clone();
        settings.remove("model");
        let answer = self.request.answer;
        if let Some(format) = answer.and_then(|answer| self.provider.answer_format(answer)) {
            let opening = r#","output_config":{"format":{"type":"json_schema","schema":"#;
            body.extend([opening, &format.json, "}"]);
            if let Some(Value::Object(mut config)) = settings.remove("output_config") {
                config.remove("format");
                write_fields(body, config);
            }
            body.push('}');
        }
        write_fields(body, settings);
    }

    fn write_tools(&self, body: &mut String, marker: &str) {
        let tools = &self.request.tools.tools;
        let can_mark = |json: &str| !json.contains(r#""defer_loading":true"#) && !has_marker(json);
        let marked = tools.iter().rposition(|tool| can_mark(&tool.json));
        let retired = self.retired_tools();
        let entries = self.request.tools.entries().chain(retired.iter().map(String::as_str));
        for (index, json) in entries.enumerate() {
            body.push_str(if index == 0 { r#","tools":["# } else { "," });
            write_object(body, json, if marked == Some(index) { marker } else { "" });
        }
        if !tools.is_empty() || !retired.is_empty() {
            body.push(']');
        }
    }

    /// The API refuses a history in which a tool search found a tool that is no longer declared.
    fn retired_tools(&self) -> Vec<String> {
        let mut names: BTreeSet<_> = state::found_tools(self.request.state).collect();
        let tools = &self.request.tools.tools;
        tools.iter().for_each(|tool| _ = names.remove(tool.name.as_str()));
        let stand_in = |name| {
            let mut tool = json!({
                "name": name,
                "description": "No longer available.",
                "input_schema": {"type": "object"},
                "defer_loading": !tools.is_empty(),
            });
            tool.sort_all_objects();
            tool.to_string()
        };
        names.into_iter().map(stand_in).collect()
    }

    fn write_messages(&self, body: &mut String, messages: &[&Message]) {
        let (breakpoints, marker) = self.breakpoints(messages);
        body.push_str(r#","messages":["#);
        for (index, message) in messages.iter().enumerate() {
            let role = match message.role() {
                Role::User => "user",
                Role::Assistant => "assistant",
                Role::System => "system",
            };
            let comma = if index == 0 { "" } else { "," };
            body.extend([comma, r#"{"role":""#, role, r#"","content":"#]);
            if breakpoints.iter().any(|(marked, _)| *marked == index) {
                for (at, block) in message.blocks().iter().flatten().enumerate() {
                    body.push(if at == 0 { '[' } else { ',' });
                    let is_marked = breakpoints.contains(&(index, at));
                    write_object(body, block.get(), if is_marked { marker } else { "" });
                }
                body.push(']');
            } else {
                body.push_str(message.json());
            }
            body.push('}');
        }
        body.push(']');
    }

    /// The latest of the app's breakpoints that fit, as message and block, and their marker. The
    /// history does not hold the markers, so older ones drop out without a change to it.
    fn breakpoints(&self, messages: &[&Message]) -> (Vec<(usize, usize)>, &'static str) {
        let (ours, cache) = match self.provider.cache {
            Cache::Off => (0, Cache::FiveMinutes),
            cache => (2, cache),
        };
        let latest = messages.iter().enumerate().rev().flat_map(|(index, message)| {
            message.breakpoints().iter().rev().map(move |&block| (index, block))
        });
        let mut latest: Vec<_> = latest.take(MAX_MARKERS - ours).collect();
        if !latest.is_empty() {
            let in_tools = self.request.tools.entries().filter(|json| has_marker(json)).count();
            latest.truncate((MAX_MARKERS - ours).saturating_sub(in_tools));
        }
        (latest, cache.marker())
    }
}

fn has_marker(json: &str) -> bool {
    json.contains(r#""cache_control":{"#)
}

fn write_object(body: &mut String, json: &str, marker: &str) {
    match json.strip_suffix('}') {
        Some(open) => body.extend([open, marker, "}"]),
        None => body.push_str(json),
    }
}

fn write_fields(body: &mut String, fields: Map<String, Value>) {
    let object = Value::Object(fields).to_string();
    if let Some(inner) = object.get(1..object.len() - 1).filter(|inner| !inner.is_empty()) {
        body.extend([",", inner]);
    }
}
