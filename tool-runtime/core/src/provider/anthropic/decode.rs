//! Puts a reply together from its stream of events.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};

use super::state::{CONTAINER, CONTAINER_EXPIRY, FOUND, SUMMARY};
use super::streak::{Piece, Streak};
use super::{count, errors, hosted, usage};
use crate::conversation::{ApiError, ApiErrorKind, Block, Stop, Turn, Usage, tool_name};
use crate::provider::{Decoder, Delta, Labels, State, Tally};

type Listener<'a> = &'a mut dyn FnMut(Delta<'_>);

#[derive(Default)]
pub(super) struct Reply {
    /// By index, because some servers interleave their blocks.
    blocks: BTreeMap<usize, OpenBlock>,
    id: Option<String>,
    stop: Option<Stop>,
    state: State,
    usage: Usage,
    compaction: Usage,
    tally: Tally,
    labels: Labels,
    streak: Option<Streak>,
    complete: bool,
}

#[derive(Default)]
struct OpenBlock {
    /// Every field that it started with, known to us or not.
    fields: BTreeMap<String, Box<RawValue>>,
    /// The field that its deltas extend, and what they have added.
    streamed: Option<(&'static str, String)>,
    input: String,
    citations: Vec<Box<RawValue>>,
    /// Id and tool name, for a call of one of the app's tools.
    call: Option<(String, String)>,
    is_hosted_call: bool,
}

#[derive(Deserialize)]
struct Event<'a> {
    #[serde(borrow, rename = "type")]
    kind: Cow<'a, str>,
    #[serde(default)]
    index: usize,
    #[serde(borrow)]
    delta: Option<Update<'a>>,
    #[serde(borrow)]
    content_block: Option<&'a RawValue>,
    #[serde(borrow)]
    message: Option<&'a RawValue>,
    usage: Option<Value>,
}

/// A change to a block or to the message. A whole message has the same fields, and more.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Update<'a> {
    #[serde(borrow, rename = "type")]
    kind: Cow<'a, str>,
    #[serde(borrow, alias = "thinking", alias = "partial_json")]
    text: Cow<'a, str>,
    #[serde(borrow)]
    signature: Option<&'a RawValue>,
    #[serde(borrow)]
    citation: Option<&'a RawValue>,
    #[serde(borrow)]
    content: Option<&'a RawValue>,
    #[serde(borrow)]
    encrypted_content: Option<&'a RawValue>,
    id: Option<String>,
    stop_reason: Option<String>,
    stop_details: Option<Box<Value>>,
    container: Option<Box<Value>>,
    usage: Option<Box<Value>>,
}

impl Decoder for Reply {
    fn event(&mut self, data: &str, listener: Listener<'_>) -> Result<bool, ApiError> {
        if let Some((index, kind, text)) = self.streak.as_ref().and_then(|streak| streak.read(data))
        {
            return self.append(index, kind, &text, listener).map(|()| false);
        }
        let event: Event<'_> = match serde_json::from_str(data) {
            Ok(event) => event,
            Err(error) => return unreadable(data, error).map(|()| false),
        };
        match (&*event.kind, event.delta) {
            ("content_block_delta", Some(change)) => self.extend(event.index, change, listener)?,
            ("content_block_start", _) => {
                self.start(
                    event.index,
                    event.content_block.map_or("null", RawValue::get),
                    listener,
                )?;
            }
            ("content_block_stop", _) => {
                self.blocks.get(&event.index).into_iter().for_each(|block| block.close(listener))
            }
            ("message_start", _) => {
                self.message(event.message.map_or("null", RawValue::get), listener)?
            }
            ("message_delta", change) => {
                self.update(change.unwrap_or_default(), event.usage.as_ref())
            }
            ("message_stop", _) => self.complete = true,
            ("error", _) => return Err(errors::parse(200, data)),
            _ => {}
        }
        Ok(self.complete)
    }

    fn body(&mut self, body: &str, listener: Listener<'_>) -> Result<(), ApiError> {
        self.complete = true;
        self.message(body, listener)?;
        match self.stop {
            None if self.blocks.is_empty() => count::read(body, &mut self.usage),
            _ => Ok(()),
        }
    }

    fn usage(&self) -> Usage {
        let mut usage = self.usage;
        usage += self.compaction;
        usage
    }

    fn finish(self: Box<Self>) -> Result<Turn, ApiError> {
        if !self.complete {
            return Err(ApiError::new(
                ApiErrorKind::Connection,
                "the stream ended before the reply was complete",
            ));
        }
        let usage = self.usage();
        let blocks = self.blocks.into_values().map(OpenBlock::finish).collect::<Result<_, _>>();
        let stop = self.stop.unwrap_or_else(|| Stop::Other("no stop reason".into()));
        let mut turn = Turn::new(blocks.map_err(malformed)?, stop, usage);
        (turn.id, turn.state) = (self.id, self.state);
        Ok(turn)
    }
}

impl Reply {
    /// The message that opens a stream is usually empty, but can hold the whole reply.
    fn message(&mut self, json: &str, listener: Listener<'_>) -> Result<(), ApiError> {
        if !self.blocks.is_empty() {
            return Err(malformed("a second message began inside the first"));
        }
        let mut message: Update<'_> = serde_json::from_str(json).map_err(malformed)?;
        let content = message.content.map_or("[]", RawValue::get);
        let blocks: Vec<&RawValue> = serde_json::from_str(content).map_err(malformed)?;
        for (index, block) in blocks.into_iter().enumerate() {
            self.start(index, block.get(), listener)?;
            self.blocks[&index].close(listener);
        }
        self.id = message.id.take();
        let usage = message.usage.take();
        self.update(message, usage.as_deref());
        Ok(())
    }

    fn update(&mut self, change: Update<'_>, reported: Option<&Value>) {
        if let Some(reason) = change.stop_reason {
            self.stop = Some(stop(reason, change.stop_details.as_deref().unwrap_or(&Value::Null)));
        }
        if let Some(container) = change.container.filter(|container| container.get("id").is_some())
        {
            self.state.insert(CONTAINER.into(), container["id"].clone());
            self.state.insert(CONTAINER_EXPIRY.into(), container["expires_at"].clone());
        }
        if let Some(reported) = reported {
            usage::update(&mut self.usage, reported);
            self.compaction = usage::of_compaction(reported).unwrap_or(self.compaction);
        }
    }

    fn start(&mut self, index: usize, json: &str, listener: Listener<'_>) -> Result<(), ApiError> {
        self.tally.add_block()?;
        self.tally.add_bytes(json.len())?;
        let mut block = OpenBlock {
            fields: serde_json::from_str(json).map_err(malformed)?,
            ..OpenBlock::default()
        };
        match block.string("type").ok_or_else(|| malformed("a block has no type"))?.as_str() {
            "tool_use" => {
                let name = block.string("name").filter(|name| !name.is_empty());
                let name = name.ok_or_else(|| malformed("a call has no name"))?;
                let name = tool_name(block.string("toolset_name").as_deref(), &name);
                let id = self.labels.next(&block.string("id").unwrap_or_default());
                block.fields.insert("id".into(), to_raw_value(&id).map_err(malformed)?);
                listener(Delta::CallStarted { id: &id, name: &name });
                block.call = Some((id, name));
                // The history needs an object here, whatever the call came with.
                if block.fields.get("input").is_none_or(|input| !input.get().starts_with('{')) {
                    let empty = RawValue::from_string("{}".into()).map_err(malformed)?;
                    let odd = block
                        .fields
                        .insert("input".into(), empty)
                        .filter(|odd| odd.get() != "null");
                    block.input = odd.map(|odd| odd.get().to_owned()).unwrap_or_default();
                }
            }
            "text" => block
                .string("text")
                .filter(|text| !text.is_empty())
                .into_iter()
                .for_each(|text| listener(Delta::Text(&text))),
            "thinking" => block
                .string("thinking")
                .filter(|text| !text.is_empty())
                .into_iter()
                .for_each(|text| listener(Delta::Thinking(&text))),
            "server_tool_use" | "mcp_tool_use" => block.is_hosted_call = true,
            "compaction" => _ = self.state.insert(SUMMARY.into(), true.into()),
            kind => {
                if kind == "tool_search_tool_result" {
                    let found = hosted::rules::found_by_search(json).into_iter();
                    self.state.extend(found.map(|name| (format!("{FOUND}{name}"), true.into())));
                }
                if let Some(id) = block.string("tool_use_id") {
                    listener(Delta::HostedResult { id: &id, block: json });
                }
            }
        }
        match self.blocks.insert(index, block) {
            Some(_) => Err(malformed(format!("block {index} began twice"))),
            None => Ok(()),
        }
    }

    fn extend(
        &mut self,
        index: usize,
        change: Update<'_>,
        listener: Listener<'_>,
    ) -> Result<(), ApiError> {
        if let Some(piece) = Piece::named(&change.kind) {
            self.streak = Some(Streak::new(index, piece));
            return self.append(index, piece, &change.text, listener);
        }
        let block = self.blocks.get_mut(&index).ok_or_else(|| never_began(index))?;
        let mut own =
            |raw: &RawValue| self.tally.add_bytes(raw.get().len()).map(|()| raw.to_owned());
        let mut replaced = [None, None, None];
        match &*change.kind {
            "citations_delta" => block.citations.extend(change.citation.map(&mut own).transpose()?),
            "signature_delta" | "compaction_delta" => {
                replaced = [change.signature, change.content, change.encrypted_content]
            }
            _ => {}
        }
        for (field, value) in
            ["signature", "content", "encrypted_content"].into_iter().zip(replaced)
        {
            if let Some(value) = value {
                block.fields.insert(field.into(), own(value)?);
            }
        }
        Ok(())
    }

    fn append(
        &mut self,
        index: usize,
        piece: Piece,
        text: &str,
        listener: Listener<'_>,
    ) -> Result<(), ApiError> {
        let block = self.blocks.get_mut(&index).ok_or_else(|| never_began(index))?;
        self.tally.add_bytes(text.len())?;
        match piece {
            _ if text.is_empty() => {}
            Piece::Arguments => {
                block.input.push_str(text);
                if let Some((id, _)) = &block.call {
                    listener(Delta::CallArguments { id, fragment: text });
                }
            }
            Piece::Text | Piece::Thinking => {
                block
                    .streamed
                    .get_or_insert_with(|| (piece.field(), String::new()))
                    .1
                    .push_str(text);
                listener(if piece == Piece::Text {
                    Delta::Text(text)
                } else {
                    Delta::Thinking(text)
                });
            }
        }
        Ok(())
    }
}

impl OpenBlock {
    fn string(&self, field: &str) -> Option<String> {
        serde_json::from_str(self.fields.get(field)?.get()).ok()
    }

    fn close(&self, listener: Listener<'_>) {
        let given = self.fields.get("input").map_or("{}", |given| given.get());
        let arguments = if self.input.trim().is_empty() { given } else { &self.input };
        if let Some((id, name)) = &self.call {
            listener(Delta::CallComplete { id, name, arguments });
        } else if self.is_hosted_call {
            let [id, name] = ["id", "name"].map(|field| self.string(field).unwrap_or_default());
            listener(Delta::HostedCall { id: &id, name: &name, arguments });
        }
    }

    fn finish(mut self) -> serde_json::Result<Block> {
        if let Some((field, streamed)) = self.streamed.take() {
            let whole = self.string(field).unwrap_or_default() + &streamed;
            self.fields.insert(field.into(), to_raw_value(&whole)?);
        }
        if !self.citations.is_empty() {
            let given = self.fields.get("citations").map_or("null", |given| given.get());
            let mut all =
                serde_json::from_str::<Option<Vec<Box<RawValue>>>>(given)?.unwrap_or_default();
            all.append(&mut self.citations);
            self.fields.insert("citations".into(), to_raw_value(&all)?);
        }
        Ok(Block::parse(serde_json::to_string(&self.fields)?)?.with_arguments(self.input))
    }
}

fn stop(reason: String, details: &Value) -> Stop {
    let detail = |name| details[name].as_str().map(str::to_owned);
    match reason.as_str() {
        "end_turn" | "stop_sequence" => Stop::Finished,
        "tool_use" => Stop::ToolUse,
        "pause_turn" | "compaction" => Stop::Paused,
        "max_tokens" => Stop::MaxTokens,
        "model_context_window_exceeded" => Stop::ContextWindow,
        "refusal" => {
            Stop::Refused { category: detail("category"), explanation: detail("explanation") }
        }
        "schema_enforcement_failed" => Stop::Discarded(reason),
        _ => Stop::Other(reason),
    }
}

/// Events and deltas that are new to us may have any shape, and are skipped.
fn unreadable(data: &str, error: serde_json::Error) -> Result<(), ApiError> {
    const KNOWN_DELTAS: [&str; 6] = [
        "text_delta",
        "thinking_delta",
        "input_json_delta",
        "citations_delta",
        "signature_delta",
        "compaction_delta",
    ];
    let Ok(event) = serde_json::from_str::<Value>(data) else {
        return if data.trim().is_empty() { Ok(()) } else { Err(malformed(error)) };
    };
    match event["type"].as_str() {
        Some("content_block_delta")
            if !KNOWN_DELTAS.iter().any(|known| event["delta"]["type"] == *known) =>
        {
            Ok(())
        }
        Some("content_block_delta" | "content_block_start" | "message_start" | "message_delta") => {
            Err(malformed(error))
        }
        _ if event.get("error").is_some() => Err(errors::parse(200, data)),
        _ => Ok(()),
    }
}

fn never_began(index: usize) -> ApiError {
    malformed(format!("block {index} never began"))
}

fn malformed(why: impl ToString) -> ApiError {
    ApiError::new(ApiErrorKind::Malformed, why.to_string())
}
