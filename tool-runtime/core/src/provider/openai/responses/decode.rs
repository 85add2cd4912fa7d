//! Puts a reply together from its events. Deltas are for the listener; the reply is made of the
//! finished items.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::conversation::{ApiError, Block, Stop, Turn, Usage};
use crate::provider::openai::errors::{self, malformed};
use crate::provider::openai::json::{self, Fields, Text};
use crate::provider::openai::{Listener, usage};
use crate::provider::{Decoder, Delta, Labels, Tally};

#[derive(Default)]
pub(in crate::provider::openai) struct Reply {
    /// The calls that have begun and are not finished.
    open: Vec<OpenCall>,
    items: Vec<Finished>,
    /// Whether any text has gone to the listener, and whether the current message's has.
    has_text: bool,
    in_message: bool,
    refusal: Option<String>,
    has_cut_item: bool,
    ending: Option<(Stop, Option<String>)>,
    usage: Usage,
    streamed: Tally,
    kept: Tally,
    labels: Labels,
}

struct OpenCall {
    index: Option<usize>,
    item_id: String,
    id: String,
    /// What the listener knows it by.
    label: String,
    arguments: String,
}

struct Finished {
    index: usize,
    json: String,
    said: Said,
}

enum Said {
    Nothing,
    Text(String),
    Call(Block),
}

/// Fields stay raw until the type is known, since an event that is new to us may have any shape.
#[derive(Deserialize)]
struct Event<'a> {
    #[serde(borrow, default, rename = "type")]
    kind: Text<'a>,
    output_index: Option<usize>,
    item_id: Option<&'a RawValue>,
    delta: Option<&'a RawValue>,
    item: Option<&'a RawValue>,
    response: Option<&'a RawValue>,
    error: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
struct Item<'a> {
    #[serde(borrow, rename = "type")]
    kind: Text<'a>,
    id: Option<Text<'a>>,
    call_id: Option<Text<'a>>,
    name: Option<Text<'a>>,
    status: Option<Text<'a>>,
    arguments: Option<&'a RawValue>,
    content: Option<&'a RawValue>,
}

impl<'a> Item<'a> {
    /// An item of a type that we only echo is left blank, since it may have any shape.
    fn read(json: &'a str) -> Result<Self, ApiError> {
        let kind: Text<'_> = json::read(json::parse::<Fields<'_>>(json)?.remove("type"))?;
        match &*kind {
            "message" | "function_call" => json::parse(json),
            _ => Ok(Self::default()),
        }
    }
}

#[derive(Deserialize)]
struct MessagePart<'a> {
    #[serde(borrow)]
    text: Option<Text<'a>>,
    refusal: Option<String>,
}

#[derive(Deserialize)]
struct Response<'a> {
    id: Option<String>,
    status: Option<String>,
    #[serde(borrow)]
    output: Option<Vec<&'a RawValue>>,
    usage: Option<&'a RawValue>,
    error: Option<&'a RawValue>,
    #[serde(default)]
    incomplete_details: Value,
}

impl Decoder for Reply {
    fn event(&mut self, data: &str, listener: Listener<'_>) -> Result<bool, ApiError> {
        match data.trim() {
            "" => return Ok(false),
            "[DONE]" => return Ok(true),
            _ => {}
        }
        let event: Event<'_> = json::parse(data)?;
        let delta = || json::read::<Text<'_>>(event.delta);
        match event.kind.strip_prefix("response.").unwrap_or(&event.kind) {
            "output_text.delta" => self.say(&delta()?, listener),
            "reasoning_text.delta" | "reasoning_summary_text.delta" => {
                listener(Delta::Thinking(&delta()?));
            }
            "function_call_arguments.delta" => self.extend_call(&event, &delta()?, listener)?,
            "output_item.added" => self.begin(&event, listener)?,
            "output_item.done" => {
                let item = event.item.ok_or_else(|| malformed("a finished item is missing"))?;
                self.add(event.output_index, item.get(), listener)?;
            }
            status @ ("completed" | "incomplete" | "failed" | "cancelled") => {
                self.end(event.response.map_or("{}", RawValue::get), Some(status), listener)?;
            }
            kind if kind == "error" || kind.is_empty() && event.error.is_some() => {
                return Err(errors::parse(200, data));
            }
            _ => {}
        }
        Ok(self.ending.is_some())
    }

    fn body(&mut self, body: &str, listener: Listener<'_>) -> Result<(), ApiError> {
        self.end(body, None, listener)
    }

    fn usage(&self) -> Usage {
        self.usage
    }

    fn finish(mut self: Box<Self>) -> Result<Turn, ApiError> {
        let (stop, id) = self.ending.ok_or_else(errors::ended_early)?;
        self.items.sort_by_key(|item| item.index);
        let original = Vec::from_iter(self.items.iter().map(|item| &*item.json)).join(",");
        let (mut blocks, mut gap) = (Vec::new(), "");
        for item in self.items {
            match item.said {
                Said::Text(text) if !text.trim().is_empty() => {
                    blocks.push(Block::text(&format!("{gap}{text}")));
                    gap = "\n\n";
                }
                Said::Call(call) => {
                    blocks.push(call);
                    gap = "";
                }
                _ => {}
            }
        }
        let stop = match stop {
            _ if self.refusal.is_some() => {
                Stop::Refused { category: None, explanation: self.refusal }
            }
            Stop::Finished if !self.open.is_empty() => return Err(malformed("a call never ended")),
            Stop::Finished if self.has_cut_item => Stop::MaxTokens,
            Stop::Finished if blocks.iter().any(|block| block.as_call().is_some()) => Stop::ToolUse,
            stop => stop,
        };
        let turn = Turn::new(blocks, stop, self.usage);
        Ok(Turn { id, original: Some(format!("[{original}]")), ..turn })
    }
}

impl Reply {
    /// Passes text on. Each message is a paragraph.
    fn say(&mut self, text: &str, listener: Listener<'_>) {
        if text.is_empty() {
            return;
        }
        if self.has_text && !self.in_message {
            listener(Delta::Text("\n\n"));
        }
        (self.has_text, self.in_message) = (true, true);
        listener(Delta::Text(text));
    }

    fn begin(&mut self, event: &Event<'_>, listener: Listener<'_>) -> Result<(), ApiError> {
        let item = Item::read(event.item.map_or("{}", RawValue::get))?;
        if &*item.kind == "function_call" {
            let [item_id, id, name] =
                [&item.id, &item.call_id, &item.name].map(|it| it.as_deref().unwrap_or_default());
            self.streamed.add_block()?;
            self.streamed.add_bytes(item_id.len() + id.len())?;
            let label = self.labels.next(id);
            listener(Delta::CallStarted { id: &label, name });
            let (item_id, id, arguments) = (item_id.into(), id.into(), String::new());
            self.open.push(OpenCall { index: event.output_index, item_id, id, label, arguments });
        }
        Ok(())
    }

    /// Finds an open call by its place in the output, or for a server that gives none by an id.
    fn position(&self, index: Option<usize>, id: &str) -> Option<usize> {
        self.open.iter().position(|call| match index.zip(call.index) {
            Some((index, its)) => index == its,
            None => call.item_id == id || call.id == id,
        })
    }

    fn extend_call(
        &mut self,
        event: &Event<'_>,
        fragment: &str,
        listener: Listener<'_>,
    ) -> Result<(), ApiError> {
        self.streamed.add_bytes(fragment.len())?;
        let item_id: Text<'_> = json::read(event.item_id)?;
        if let Some(at) = self.position(event.output_index, &item_id)
            && !fragment.is_empty()
        {
            self.open[at].arguments.push_str(fragment);
            listener(Delta::CallArguments { id: &self.open[at].label, fragment });
        }
        Ok(())
    }

    fn add(
        &mut self,
        index: Option<usize>,
        json: &str,
        listener: Listener<'_>,
    ) -> Result<(), ApiError> {
        self.kept.add_block()?;
        self.kept.add_bytes(json.len())?;
        let item = Item::read(json)?;
        let said = match &*item.kind {
            "message" => Said::Text(self.message(&item, listener)?),
            "function_call" => Said::Call(self.call(index, &item, listener)?),
            _ => Said::Nothing,
        };
        self.has_cut_item |= item.status.as_deref() == Some("incomplete");
        let index = index.unwrap_or(self.items.len());
        self.items.push(Finished { index, json: json.into(), said });
        Ok(())
    }

    fn message(&mut self, item: &Item<'_>, listener: Listener<'_>) -> Result<String, ApiError> {
        let mut text = String::new();
        for part in json::read::<Vec<MessagePart<'_>>>(item.content)? {
            text.push_str(part.text.as_deref().unwrap_or_default());
            self.refusal = part.refusal.filter(|why| !why.is_empty()).or(self.refusal.take());
        }
        if !self.in_message {
            self.say(&text, listener);
        }
        self.in_message = false;
        Ok(text)
    }

    fn call(
        &mut self,
        index: Option<usize>,
        item: &Item<'_>,
        listener: Listener<'_>,
    ) -> Result<Block, ApiError> {
        let id = item.call_id.as_deref().unwrap_or_default();
        let name = item.name.as_deref().filter(|name| !name.is_empty());
        let name = name.ok_or_else(|| malformed("a call has no name"))?;
        let (label, streamed) = match self.position(index, id) {
            Some(at) => {
                let open = self.open.remove(at);
                (open.label, open.arguments)
            }
            None => {
                let label = self.labels.next(id);
                listener(Delta::CallStarted { id: &label, name });
                (label, String::new())
            }
        };
        let id = label.as_str();
        let whole = json::arguments(item.arguments)?;
        if streamed.is_empty() && !whole.is_empty() {
            listener(Delta::CallArguments { id, fragment: &whole });
        }
        let arguments = json::or_empty_object(if whole.is_empty() { &streamed } else { &whole });
        if item.status.as_deref() != Some("incomplete") {
            listener(Delta::CallComplete { id, name, arguments });
        }
        Ok(Block::call(id, name, arguments.into()))
    }

    /// Takes the whole response. Some servers leave its output empty, and some send nothing else.
    fn end(
        &mut self,
        json: &str,
        status: Option<&str>,
        listener: Listener<'_>,
    ) -> Result<(), ApiError> {
        let response: Response<'_> = json::parse(json)?;
        if let Some(reported) = response.usage {
            self.usage = usage::read(reported, ["input", "output"]);
        }
        let status = response.status.as_deref().or(status);
        if response.error.is_some()
            || status == Some("failed")
            || status.is_none() && response.output.is_none()
        {
            return Err(errors::parse(200, json));
        }
        let output = response.output.unwrap_or_default();
        if output.len() > self.items.len() {
            let known: BTreeSet<_> = self.items.iter().map(|item| item.index).collect();
            for (index, item) in output.iter().enumerate().filter(|(at, _)| !known.contains(at)) {
                self.add(Some(index), item.get(), listener)?;
            }
        }
        let stop = stop(status, response.incomplete_details["reason"].as_str());
        self.ending = Some((stop, response.id));
        Ok(())
    }
}

fn stop(status: Option<&str>, reason: Option<&str>) -> Stop {
    match (status, reason) {
        (None | Some("completed"), _) => Stop::Finished,
        (_, Some("max_output_tokens")) => Stop::MaxTokens,
        (_, Some(filter @ "content_filter")) => {
            Stop::Refused { category: Some(filter.into()), explanation: None }
        }
        (Some(status), reason) => Stop::Other(reason.unwrap_or(status).into()),
    }
}
