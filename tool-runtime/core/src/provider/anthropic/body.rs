//! Writes a request's body. The tools and the history are already JSON, so they are only copied.

use std::borrow::Cow;
use std::collections::BTreeSet;

use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use super::encode::Draft;
use super::tools::is_deferred;
use super::{Cache, history, state};
use crate::conversation::{Message, Role};
use crate::provider::json::{Verbatim, to_bytes, to_text};

/// Cache markers in one request.
const MAX_MARKERS: usize = 4;

#[derive(Serialize)]
struct Body<'a> {
    #[serde(flatten)]
    settings: Map<String, Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cache_control: Option<Marker>,
    #[serde(skip_serializing_if = "Option::is_none")]
    output_config: Option<OutputConfig<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Verbatim<Cow<'a, str>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    system: Option<[System<'a>; 1]>,
    messages: Vec<Entry<'a>>,
}

#[derive(Serialize)]
struct OutputConfig<'a> {
    format: Format<'a>,
    #[serde(flatten)]
    rest: Map<String, Value>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "json_schema")]
struct Format<'a> {
    schema: Verbatim<&'a str>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "text")]
struct System<'a> {
    text: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    cache_control: Option<Marker>,
}

#[derive(Serialize)]
struct Entry<'a> {
    role: Role,
    content: Verbatim<Cow<'a, str>>,
}

/// Ends a cached prefix.
#[derive(Clone, Copy, Serialize)]
#[serde(tag = "type", rename = "ephemeral")]
struct Marker {
    #[serde(skip_serializing_if = "Option::is_none")]
    ttl: Option<&'static str>,
}

impl Cache {
    fn marker(self) -> Option<Marker> {
        (self != Self::Off).then_some(Marker { ttl: (self == Self::OneHour).then_some("1h") })
    }
}

impl Marker {
    /// Adds itself to an object, whose other fields stay byte for byte.
    fn mark(self, object: &mut Cow<'_, str>) {
        if let Some(open) = object.strip_suffix('}') {
            *object = format!(r#"{open},"cache_control":{}}}"#, to_text(&self)).into();
        }
    }
}

impl Draft<'_> {
    /// One cache marker follows the history. Another ends the tools and system prompt, which new
    /// conversations share.
    pub(super) fn body(&self) -> Vec<u8> {
        let (request, cache_control) = (self.request, self.provider.cache.marker());
        let (mut settings, sends_prefix) = (self.settings.clone(), self.held.is_none());
        let format = request.answer.and_then(|answer| self.provider.answer_format(answer));
        let output_config = format.map(|format| {
            let own = settings.remove("output_config");
            let mut rest = own.and_then(|own| own.as_object().cloned()).unwrap_or_default();
            rest.remove("format");
            OutputConfig { format: Format { schema: Verbatim(&format.json) }, rest }
        });
        let tools = if sends_prefix { self.tools() } else { Vec::new() };
        let system = request.system.filter(|_| sends_prefix);
        let system = system.map(|text| [System { text, cache_control }]);
        let messages = self.messages();
        let size = request.size_with(messages.iter().map(|entry| entry.content.0.len()).sum());
        to_bytes(&Body { settings, cache_control, output_config, tools, system, messages }, size)
    }

    fn tools(&self) -> Vec<Verbatim<Cow<'_, str>>> {
        let mut tools: Vec<_> = self.request.tools.entries().map(Cow::from).collect();
        if let (Some(marker), None) = (self.provider.cache.marker(), self.request.system)
            && let Some(last) = tools.iter_mut().rfind(|it| !is_deferred(it) && !has_marker(it))
        {
            marker.mark(last);
        }
        let retired = self.retired_tools().into_iter().map(Cow::from);
        tools.into_iter().chain(retired).map(Verbatim).collect()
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

    /// Those that no thread holds yet.
    fn messages(&self) -> Vec<Entry<'_>> {
        let (all, held) = (&self.request.messages, self.held.unwrap_or(0));
        let entry = |(message, content): (&&Message, _)| Entry { role: message.role(), content };
        let contents = history::contents(all).into_iter().map(Verbatim);
        let mut entries: Vec<_> = all.iter().zip(contents).skip(held).map(entry).collect();
        let (breakpoints, marker) = self.breakpoints(&all[held..]);
        for (message, block) in breakpoints {
            let content = &mut entries[message].content.0;
            let blocks: Vec<&RawValue> = serde_json::from_str(content).unwrap_or_default();
            let mut blocks = Vec::from_iter(blocks.iter().map(|it| Verbatim(it.get().into())));
            blocks.get_mut(block).into_iter().for_each(|block| marker.mark(&mut block.0));
            *content = to_text(&blocks).into();
        }
        entries
    }

    /// The latest of the app's breakpoints that fit, as message and block, and their marker. The
    /// history does not hold the markers, so older ones drop out without a change to it.
    fn breakpoints(&self, messages: &[&Message]) -> (Vec<(usize, usize)>, Marker) {
        let (ours, marker) = match self.provider.cache.marker() {
            None => (0, Marker { ttl: None }),
            Some(marker) => (2, marker),
        };
        let latest = messages.iter().enumerate().rev().flat_map(|(index, message)| {
            message.breakpoints().iter().rev().map(move |&block| (index, block))
        });
        let mut latest: Vec<_> = latest.take(MAX_MARKERS - ours).collect();
        if !latest.is_empty() {
            let in_tools = self.request.tools.entries().filter(|json| has_marker(json)).count();
            latest.truncate((MAX_MARKERS - ours).saturating_sub(in_tools));
        }
        (latest, marker)
    }
}

fn has_marker(json: &str) -> bool {
    json.contains(r#""cache_control":{"#)
}
