//! The Responses API, on a server that stores nothing.

mod rules;
mod stream;

use std::collections::HashMap;

use serde_json::{Value, json};

use super::{Checked, PING, error, note_result, text};
use crate::script::{Reply, Request, View};
use crate::wire::{Events, Failure, Wire, items, string};

pub(crate) struct Responses;

/// Starts the `encrypted_content` that a scripted model makes. The model's name follows.
const SEAL: &str = "scripted:";
/// Ends the id of an item that came after reasoning, and cannot go back without it.
const REASONED: &str = "_reasoned";

/// An item's type, which a message may leave out.
fn kind(item: &Value) -> &str {
    item["type"].as_str().unwrap_or("message")
}

fn is_from_model(item: &Value) -> bool {
    item["role"] == "assistant" || !matches!(kind(item), "message" | "function_call_output")
}

impl Wire for Responses {
    fn view(&self, body: &Value) -> View {
        let names = items(&body["tools"]).iter().filter_map(|tool| tool["name"].as_str());
        let mut view = View {
            system: string(&body["instructions"]).into(),
            prompt: string(&body["input"]).into(),
            tools: names.map(String::from).collect(),
            ..View::default()
        };
        let mut asked = HashMap::new();
        for item in items(&body["input"]) {
            let (id, said) = (string(&item["call_id"]), text(&item["content"]));
            if is_from_model(item) {
                view.fresh_results = 0;
                asked.insert(id, item);
            } else if kind(item) == "function_call_output" {
                asked
                    .get(id)
                    .iter()
                    .for_each(|call| note_result(&mut view, id, call, &item["output"]));
            } else if item["role"] != "user" {
                view.system = said;
            } else if !said.is_empty() {
                view.prompt = said;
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
        stream::frame("error", self.error_body(failure, ""))
    }

    fn ping(&self) -> String {
        PING.into()
    }

    fn request_id_header(&self) -> &'static str {
        "x-request-id"
    }
}
