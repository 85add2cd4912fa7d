//! The page, and the requests that it makes.

mod access;
mod updates;

use std::future::ready;

use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{Html, IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router, middleware};
use serde::Deserialize;
use tool_runtime::{Agent, Conversation, Decision, Run, ToolCall};

use crate::shop::Customer;
use crate::store::{Slot, Store};

#[derive(Clone)]
pub(crate) struct App {
    agent: Agent,
    store: Store,
}

pub(crate) fn routes(agent: Agent, store: Store) -> Router {
    let file = |kind: &'static str, text: &'static str| get(([(CONTENT_TYPE, kind)], text));
    Router::new()
        .route("/", get(Html(include_str!("page.html"))))
        .route("/page.css", file("text/css", include_str!("page.css")))
        .route("/page.js", file("text/javascript", include_str!("page.js")))
        .route("/sessions", post(access::sign_in))
        .route("/chats", get(list).post(create))
        .route("/chats/{id}", get(show))
        .route("/chats/{id}/messages", post(send))
        .route("/chats/{id}/decisions", post(decide))
        .layer(middleware::from_fn(access::loopback_only))
        .with_state(App { agent, store })
}

async fn list(State(app): State<App>, customer: Customer) -> Result<Json<Vec<String>>> {
    Ok(Json(app.store.list(&customer)?))
}

async fn create(State(app): State<App>, customer: Customer) -> Result<Json<String>> {
    Ok(Json(app.store.create(&customer)?.id().into()))
}

async fn show(State(app): State<App>, customer: Customer, id: Path<String>) -> Result<Response> {
    let (conversation, _) = app.load(&customer, &id)?;
    Ok(Json(updates::transcript(&conversation)).into_response())
}

async fn send(
    State(app): State<App>,
    customer: Customer,
    Path(id): Path<String>,
    Json(text): Json<String>,
) -> Result<Response> {
    let (conversation, slot) = app.load(&customer, &id)?;
    Ok(updates::stream(app.resume(customer, conversation, slot).prompt(text)))
}

#[derive(Deserialize)]
struct Choice {
    /// As it was shown, so the decision holds for those arguments and no others.
    call: ToolCall,
    approve: bool,
}

/// Both requests of a double click may get this far. The claim lets one of them refund.
async fn decide(
    State(app): State<App>,
    customer: Customer,
    Path(id): Path<String>,
    Json(Choice { call, approve }): Json<Choice>,
) -> Result<Response> {
    let (mut conversation, slot) = app.load(&customer, &id)?;
    let decision = if approve { Decision::Approve } else { Decision::Deny(String::new()) };
    conversation.decide(&call, decision).map_err(|_| Failure(StatusCode::CONFLICT))?;
    Ok(updates::stream(app.resume(customer, conversation, slot)))
}

impl App {
    fn load(&self, customer: &Customer, id: &str) -> Result<(Conversation, Slot)> {
        self.store.load(customer, id)?.ok_or(Failure(StatusCode::NOT_FOUND))
    }

    fn resume(&self, customer: Customer, conversation: Conversation, slot: Slot) -> Run {
        let run = self.agent.resume(conversation).context(customer);
        run.checkpoint(move |conversation| ready(slot.save(&conversation)))
    }
}

type Result<T> = std::result::Result<T, Failure>;

pub(crate) struct Failure(StatusCode);

impl From<anyhow::Error> for Failure {
    fn from(error: anyhow::Error) -> Self {
        eprintln!("a request failed: {error:#}");
        Self(StatusCode::INTERNAL_SERVER_ERROR)
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        self.0.into_response()
    }
}
