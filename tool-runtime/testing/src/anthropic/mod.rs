//! The server's side of Anthropic's Messages API.
//!
//! Nothing here is shared with the provider: these rules are the independent check on it.

mod count;
mod history;
mod models;
mod rules;
mod signature;
mod stream;
mod threads;

use std::sync::Mutex;

use serde_json::{Value, json};

use super::script::{Held, Reply, Request, Turn, View, lock};
use super::wire::{Events, Failure, Wire};

pub(super) struct Messages;

impl Wire for Messages {
    fn view(&self, body: &Value) -> View {
        history::view(body)
    }

    fn check(&self, request: &Request) -> Result<(), Failure> {
        rules::check(request)
    }

    fn admit(&self, request: &mut Request, held: &Mutex<Held>) -> Result<Option<Turn>, Failure> {
        if request.path().contains(count::PATH) {
            return count::answer(request).map(Some);
        }
        let lost = threads::restore(request, &lock(held))?;
        if lost.is_none() {
            self.check(request)?;
        }
        Ok(lost)
    }

    fn hold(&self, request: &Request, reply: &Reply, held: &Mutex<Held>) {
        threads::hold(request, reply, &mut lock(held));
    }

    fn stream(&self, request: &Request, reply: &Reply) -> Events {
        stream::events(request, reply)
    }

    fn error_body(&self, failure: &Failure, request_id: &str) -> Value {
        json!({ "type": "error", "error": error(failure), "request_id": request_id })
    }

    fn error_event(&self, failure: &Failure) -> String {
        stream::event("error", json!({ "error": error(failure) }))
    }

    fn ping(&self) -> String {
        stream::event("ping", json!({}))
    }

    fn request_id_header(&self) -> &'static str {
        "request-id"
    }
}

fn error(failure: &Failure) -> Value {
    let kind = match failure.status {
        401 => "authentication_error",
        402 => "billing_error",
        403 => "permission_error",
        404 => "not_found_error",
        409 => "conflict_error",
        413 => "request_too_large",
        429 => "rate_limit_error",
        504 => "timeout_error",
        529 => "overloaded_error",
        500.. => "api_error",
        _ => "invalid_request_error",
    };
    json!({ "type": kind, "message": failure.message })
}
