//! What the page is told about a conversation, whether stored or running.

use std::convert::Infallible;

use axum::body::Body;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use tokio::sync::mpsc;
use tool_runtime::{Content, Conversation, ErrorKind, Event, Part, Role, Run, ToolCall, json};

#[derive(Serialize)]
#[serde(tag = "kind", content = "value", rename_all = "snake_case")]
pub(super) enum Update {
    Prompt(String),
    Text(String),
    /// The name of a tool that the model calls.
    Call(String),
    /// The reply starts again.
    Retry,
    Pending(ToolCall),
    Error(String),
}

pub(super) fn transcript(conversation: &Conversation) -> Vec<Update> {
    let said = conversation.messages().iter().flat_map(|message| {
        message.parts().into_iter().filter_map(|part| match (message.role(), part) {
            (Role::User, Part::Content(Content::Text { text })) => Some(Update::Prompt(text)),
            (Role::Assistant, Part::Content(Content::Text { text })) => Some(Update::Text(text)),
            (_, Part::Call { name, .. }) => Some(Update::Call(name)),
            _ => None,
        })
    });
    said.chain(conversation.pending().into_iter().map(Update::Pending)).collect()
}

/// One line of JSON per update. The run has its own task, so closing the page does not cut it off.
pub(super) fn stream(run: Run) -> Response {
    let (sender, mut lines) = mpsc::unbounded_channel();
    tokio::spawn(async move {
        let mut events = run.pausable().stream();
        while let Some(event) = events.next().await {
            let update = match event {
                Ok(Event::Text(text)) => Update::Text(text),
                Ok(Event::CallRequested(call)) => Update::Call(call.name),
                Ok(Event::Retry { .. }) => Update::Retry,
                Err(error) if matches!(error.kind(), ErrorKind::AlreadyClaimed { .. }) => {
                    Update::Error("This has already been decided.".into())
                }
                Err(error) => Update::Error(error.to_string()),
                // That includes a pause: the page reads the stored conversation afterwards.
                Ok(_) => continue,
            };
            let _ = sender.send(Ok::<_, Infallible>(format!("{}\n", json!(update))));
        }
    });
    let body = Body::from_stream(futures_util::stream::poll_fn(move |cx| lines.poll_recv(cx)));
    ([(CONTENT_TYPE, "application/x-ndjson")], body).into_response()
}
