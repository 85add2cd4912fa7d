//! Puts a reply together from its chunks. A whole response is read as a single chunk.

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::calls::Calls;
use super::extras::Extras;
use crate::conversation::{ApiError, ApiErrorKind, Block, Stop, Turn, Usage};
use crate::provider::openai::json::{self, Fields, Text};
use crate::provider::openai::{Listener, errors, usage};
use crate::provider::{Decoder, Delta, Tally};

#[derive(Default)]
pub(in crate::provider::openai) struct Reply {
    id: Option<String>,
    text: String,
    refusal: String,
    calls: Calls,
    extras: Extras,
    stop: Option<Stop>,
    usage: Usage,
    tally: Tally,
    has_choice: bool,
    complete: bool,
}

#[derive(Deserialize)]
struct Chunk<'a> {
    #[serde(borrow)]
    id: Option<Text<'a>>,
    choices: Option<Vec<Choice<'a>>>,
    usage: Option<&'a RawValue>,
    error: Option<&'a RawValue>,
    /// Marks an error that has no `error` around it.
    message: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct Choice<'a> {
    #[serde(borrow)]
    delta: Option<Fields<'a>>,
    message: Option<Fields<'a>>,
    finish_reason: Option<Text<'a>>,
    /// What a gateway was told by the server behind it.
    native_finish_reason: Option<Text<'a>>,
    error: Option<&'a RawValue>,
}

/// A part of content that comes as a list.
#[derive(Deserialize)]
struct ContentPart<'a> {
    #[serde(borrow)]
    text: Option<Text<'a>>,
    thinking: Option<&'a RawValue>,
}

impl Decoder for Reply {
    fn event(&mut self, data: &str, listener: Listener<'_>) -> Result<bool, ApiError> {
        match data.trim() {
            "" => {}
            "[DONE]" => self.end(listener),
            chunk => self.chunk(chunk, listener)?,
        }
        Ok(self.complete)
    }

    fn body(&mut self, body: &str, listener: Listener<'_>) -> Result<(), ApiError> {
        self.chunk(body.trim(), listener)?;
        self.end(listener);
        if self.has_choice { Ok(()) } else { Err(errors::parse(200, body)) }
    }

    fn usage(&self) -> Usage {
        self.usage
    }

    fn finish(mut self: Box<Self>) -> Result<Turn, ApiError> {
        // Some servers send no reason and some no `[DONE]`, but a stream with neither was cut.
        if !self.has_choice || !self.complete && self.stop.is_none() {
            return Err(errors::ended_early());
        }
        let has_whole_calls = self.calls.are_whole();
        let (calls, echoes) = self.calls.finish()?;
        let stop = match self.stop.unwrap_or(Stop::Finished) {
            _ if !self.refusal.is_empty() => {
                Stop::Refused { category: None, explanation: Some(self.refusal) }
            }
            Stop::Finished if !calls.is_empty() => Stop::ToolUse,
            Stop::Other(_) if has_whole_calls => Stop::ToolUse,
            stop => stop,
        };
        // White space alone is no content, and Anthropic's API would refuse it as a block.
        let text = (!self.text.trim().is_empty()).then(|| Block::text(&self.text));
        self.extras.set("tool_calls", Value::Array(echoes));
        let turn = Turn::new(text.into_iter().chain(calls).collect(), stop, self.usage);
        Ok(Turn { id: self.id, original: Some(self.extras.into_value().to_string()), ..turn })
    }
}

impl Reply {
    fn chunk(&mut self, data: &str, listener: Listener<'_>) -> Result<(), ApiError> {
        if data.starts_with('[') {
            return Err(errors::parse(200, data));
        }
        let chunk: Chunk<'_> = json::parse(data)?;
        if let Some(reported) = chunk.usage {
            self.usage = usage::read(reported, ["prompt", "completion"]);
        }
        if chunk.error.is_some() || chunk.choices.is_none() && chunk.message.is_some() {
            return Err(errors::parse(200, data));
        }
        if self.id.is_none() {
            self.id = chunk.id.filter(|id| !id.is_empty()).map(|id| id.to_string());
        }
        let Some(choice) = chunk.choices.into_iter().flatten().next() else { return Ok(()) };
        if let Some(error) = choice.error {
            return Err(errors::parse(200, error.get()));
        }
        match (choice.delta, choice.message) {
            (Some(delta), _) => self.extend(delta, false, listener)?,
            // After deltas, a whole message only restates them.
            (None, Some(message)) if !self.has_choice => self.extend(message, true, listener)?,
            _ => {}
        }
        self.has_choice = true;
        self.note_reason(choice.finish_reason.as_deref(), choice.native_finish_reason.as_deref())
    }

    fn extend(
        &mut self,
        fields: Fields<'_>,
        whole: bool,
        listener: Listener<'_>,
    ) -> Result<(), ApiError> {
        let mut thinking = None;
        for (name, value) in &fields {
            match &**name {
                "content" | "tool_calls" => {}
                "refusal" => {
                    let more: Text<'_> = json::read(Some(*value))?;
                    self.tally.add_bytes(more.len())?;
                    self.refusal.push_str(&more);
                }
                "reasoning" | "reasoning_content" if value.get().starts_with('"') => {
                    let more: Text<'_> = json::read(Some(*value))?;
                    self.tally.add_bytes(more.len())?;
                    self.extras.append(name, &more);
                    // A server may send the same words under both names.
                    thinking = thinking.or(Some(more).filter(|more| !more.is_empty()));
                }
                _ => self.extras.merge(name, value, &mut self.tally)?,
            }
        }
        thinking.iter().for_each(|more| listener(Delta::Thinking(more)));
        if let Some(content) = fields.get("content") {
            self.content(content, listener)?;
        }
        for entry in json::read::<Vec<Fields<'_>>>(fields.get("tool_calls").copied())? {
            self.calls.add(entry, whole, &mut self.tally, listener)?;
        }
        Ok(())
    }

    fn content(&mut self, content: &RawValue, listener: Listener<'_>) -> Result<(), ApiError> {
        each_part(content, |part| {
            if let Some(thinking) = part.thinking {
                each_part(thinking, |thought| {
                    thought.text.iter().for_each(|more| listener(Delta::Thinking(more)));
                    Ok(())
                })?;
            }
            if let Some(more) = part.text.filter(|more| !more.is_empty()) {
                self.tally.add_bytes(more.len())?;
                self.text.push_str(&more);
                listener(Delta::Text(&more));
            }
            Ok(())
        })
    }

    /// Bad news from either source stands, whatever a later chunk says.
    fn note_reason(&mut self, reason: Option<&str>, native: Option<&str>) -> Result<(), ApiError> {
        let Some(reason) = reason.filter(|reason| !reason.is_empty()) else { return Ok(()) };
        let native = native.map(stop).filter(|it| !matches!(it, Stop::Finished | Stop::Other(_)));
        if native.is_none() && matches!(reason, "error" | "insufficient_system_resource") {
            let why = format!("the server broke off its reply with {reason:?}");
            return Err(ApiError::new(ApiErrorKind::Server, why));
        }
        if matches!(self.stop, None | Some(Stop::Finished)) {
            self.stop = native.or_else(|| Some(stop(reason)));
        }
        Ok(())
    }

    fn end(&mut self, listener: Listener<'_>) {
        self.complete = true;
        if matches!(self.stop, None | Some(Stop::Finished)) {
            self.calls.close(listener);
        }
    }
}

/// Content is a string, a list of parts, or `null`.
fn each_part<'a>(
    content: &'a RawValue,
    mut take: impl FnMut(ContentPart<'a>) -> Result<(), ApiError>,
) -> Result<(), ApiError> {
    if content.get().starts_with('[') {
        json::parse::<Vec<_>>(content.get())?.into_iter().try_for_each(take)
    } else {
        take(ContentPart { text: json::parse(content.get())?, thinking: None })
    }
}

/// Whether there are calls is seen from the reply, since servers mislabel it.
fn stop(reason: &str) -> Stop {
    match &*reason.to_lowercase() {
        "stop" | "tool_calls" | "function_call" | "tool_use" | "end_turn" | "stop_sequence"
        | "eos" | "eos_token" => Stop::Finished,
        "length" | "max_tokens" | "max_output_tokens" => Stop::MaxTokens,
        "model_length" | "model_context_window_exceeded" => Stop::ContextWindow,
        lower if lower.contains("malformed_function_call") => Stop::Discarded(reason.into()),
        lower if lower.starts_with("content_filter") || matches!(lower, "refusal" | "safety") => {
            Stop::Refused { category: Some(reason.into()), explanation: None }
        }
        _ => Stop::Other(reason.into()),
    }
}
