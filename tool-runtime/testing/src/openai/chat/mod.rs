//! Chat Completions. A model's name brings in the rules of the vendor that serves it.

mod rules;
mod stream;

use serde_json::{Value, json};

use super::{Checked, PING, error, note_result, text};
use crate::script::{Reply, Request, View};
use crate::wire::{Events, Failure, Wire, items, string};

pub(crate) struct Chat;

#[derive(Clone, Copy, PartialEq)]
enum Vendor {
    DeepSeek,
    Gemini,
    Mistral,
    Other,
}

impl Vendor {
    fn of(request: &Request) -> Self {
        match request.model().split('-').next() {
            Some("deepseek") => Self::DeepSeek,
            Some("gemini") if !request.model().starts_with("gemini-2") => Self::Gemini,
            Some("mistral") => Self::Mistral,
            _ => Self::Other,
        }
    }
}

/// What a Gemini model signs its calls with.
fn signature(request: &Request) -> String {
    format!("signed-by-{}", request.model())
}

impl Wire for Chat {
    fn view(&self, body: &Value) -> View {
        let names = items(&body["tools"]).iter().map(|tool| string(&tool["function"]["name"]));
        let mut view = View { tools: names.map(String::from).collect(), ..View::default() };
        let mut asked: &[Value] = &[];
        for message in items(&body["messages"]) {
            let (content, id) = (&message["content"], &message["tool_call_id"]);
            match string(&message["role"]) {
                "system" | "developer" => view.system = text(content),
                "user" if !text(content).is_empty() => view.prompt = text(content),
                "assistant" => (asked, view.fresh_results) = (items(&message["tool_calls"]), 0),
                "tool" => {
                    if let Some(call) = asked.iter().find(|call| call["id"] == *id) {
                        note_result(&mut view, string(id), &call["function"], content);
                    }
                }
                _ => {}
            }
        }
        view
    }

    fn check(&self, request: &Request) -> Checked {
        rules::check(request)
    }

    fn stream(&self, request: &Request, reply: &Reply) -> Events {
        stream::events(request, reply)
    }

    fn error_body(&self, failure: &Failure, _request_id: &str) -> Value {
        json!({ "error": error(failure) })
    }

    fn error_event(&self, failure: &Failure) -> String {
        format!("data: {}\n\n", self.error_body(failure, ""))
    }

    fn ping(&self) -> String {
        PING.into()
    }

    fn request_id_header(&self) -> &'static str {
        "x-request-id"
    }
}
