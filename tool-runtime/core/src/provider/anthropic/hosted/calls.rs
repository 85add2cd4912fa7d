//! What the server's tools were asked, and what they gave.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::conversation::{Message, Part};
use crate::tool::Content;

/// A call that the provider ran.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct HostedCall {
    /// Its id.
    pub id: String,
    /// The tool's name, such as `web_search` or `bash_code_execution`.
    pub name: String,
    /// Its arguments.
    pub arguments: Value,
    /// `None` if the reply ended without a result for it.
    pub result: Option<Result<HostedOutput, HostedError>>,
}

/// What a server tool gave the model.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum HostedOutput {
    /// The results of a web search.
    Search(Vec<SearchHit>),
    /// A page that was fetched.
    Page(FetchedPage),
    /// Code or a command that ran, with success or not.
    Code(CodeRun),
    /// The names of the tools that a tool search found.
    Tools(Vec<String>),
    /// Any other result as it came, such as that of a file edit in the sandbox.
    Other(Value),
}

/// One result of a web search. Its text is encrypted, and only the model reads it.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[non_exhaustive]
pub struct SearchHit {
    /// The page's address.
    pub url: String,
    /// Its title.
    pub title: String,
    /// When it last changed, in words such as `5 days ago`.
    pub page_age: Option<String>,
}

/// A page that web fetch read.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FetchedPage {
    /// Its address.
    pub url: String,
    /// When it was read, in ISO 8601 form.
    pub retrieved_at: Option<String>,
    /// Its title, and its text or PDF.
    pub document: crate::Document,
}

/// The outcome of code or a command in the sandbox.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CodeRun {
    /// Its standard output, unless the provider encrypted that.
    pub stdout: Option<String>,
    /// Its standard error.
    pub stderr: String,
    /// Its exit code.
    pub exit_code: i64,
    /// The ids, in Anthropic's Files API, of the files that it made.
    pub files: Vec<String>,
}

/// Why a server tool failed. The model is told, and the run goes on.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum HostedError {
    /// `max_uses` is used up.
    #[error("the tool's `max_uses` is used up")]
    MaxUsesExceeded,
    /// The tool is rate limited.
    #[error("the tool is rate limited")]
    TooManyRequests,
    /// The tool failed on the provider's side.
    #[error("the tool is unavailable")]
    Unavailable,
    /// The model's arguments, query or URL are malformed or too long.
    #[error("the tool's input is malformed or too long")]
    InvalidInput,
    /// The URL is outside the allowed domains, or has not come up in the conversation.
    #[error("the URL is not allowed")]
    UrlNotAllowed,
    /// The page could not be read.
    #[error("the URL cannot be reached")]
    UrlNotAccessible,
    /// The code or the search ran for too long.
    #[error("the tool ran out of time")]
    TimeExceeded,
    /// Any other of the provider's codes, such as `unsupported_content_type`.
    #[error("the tool failed with {0:?}")]
    Other(String),
}

impl HostedError {
    fn of_code(code: &str) -> Self {
        match code {
            "max_uses_exceeded" => Self::MaxUsesExceeded,
            "too_many_requests" => Self::TooManyRequests,
            "unavailable" => Self::Unavailable,
            "invalid_tool_input" | "query_too_long" | "url_too_long" => Self::InvalidInput,
            "url_not_allowed" | "url_not_in_prior_context" => Self::UrlNotAllowed,
            "url_not_accessible" => Self::UrlNotAccessible,
            "execution_time_exceeded" => Self::TimeExceeded,
            other => Self::Other(other.into()),
        }
    }
}

/// Reads a server tool's result block. One of an unknown shape is kept whole.
pub(crate) fn read_result(block: &Value) -> Result<HostedOutput, HostedError> {
    let content = &block["content"];
    if let Some(code) = content["error_code"].as_str() {
        return Err(HostedError::of_code(code));
    }
    if block["is_error"] == true {
        return Err(HostedError::Other(content.to_string()));
    }
    let known = match block["type"].as_str().unwrap_or_default() {
        "web_search_tool_result" => Vec::deserialize(content).ok().map(HostedOutput::Search),
        "web_fetch_tool_result" => page(content).map(HostedOutput::Page),
        "code_execution_tool_result" | "bash_code_execution_tool_result" => {
            code_run(content).map(HostedOutput::Code)
        }
        "tool_search_tool_result" => {
            each(&content["tool_references"], "tool_name").map(HostedOutput::Tools)
        }
        _ => None,
    };
    Ok(known.unwrap_or_else(|| HostedOutput::Other(content.clone())))
}

fn page(content: &Value) -> Option<FetchedPage> {
    Some(FetchedPage {
        url: string(&content["url"])?,
        retrieved_at: string(&content["retrieved_at"]),
        document: Deserialize::deserialize(&content["content"]).ok()?,
    })
}

fn code_run(content: &Value) -> Option<CodeRun> {
    Some(CodeRun {
        stdout: string(&content["stdout"]),
        stderr: string(&content["stderr"]).unwrap_or_default(),
        exit_code: content["return_code"].as_i64()?,
        files: each(&content["content"], "file_id").unwrap_or_default(),
    })
}

fn string(value: &Value) -> Option<String> {
    value.as_str().map(str::to_owned)
}

fn each(list: &Value, field: &str) -> Option<Vec<String>> {
    Some(list.as_array()?.iter().filter_map(|item| string(&item[field])).collect())
}

/// The calls that begin or end in `messages[first..]`, in the order in which they began.
pub(crate) fn calls_since(messages: &[Message], first: usize) -> Vec<HostedCall> {
    let (mut calls, mut positions) = (Vec::new(), HashMap::new());
    for (at, message) in messages.iter().enumerate() {
        for part in message.parts() {
            let Part::Content(Content::Block(mut block)) = part else { continue };
            if block["type"] == "server_tool_use" || block["type"] == "mcp_tool_use" {
                let [id, name] = ["id", "name"].map(|key| string(&block[key]).unwrap_or_default());
                positions.insert(id.clone(), calls.len());
                let arguments = block["input"].take();
                calls.push((at, HostedCall { id, name, arguments, result: None }));
            } else if let Some(&position) =
                block["tool_use_id"].as_str().and_then(|id| positions.get(id))
            {
                let (latest, call) = &mut calls[position];
                (*latest, call.result) = (at, Some(read_result(&block)));
            }
        }
    }
    calls.into_iter().filter(|(latest, _)| *latest >= first).map(|(_, call)| call).collect()
}

/// For each call of `reply` that `is_open`, the result that the server gives when a tool is unavailable.
pub(crate) fn unavailable(reply: &Message, is_open: impl Fn(&str) -> bool) -> Vec<String> {
    let failed = |call: &Value| {
        let id = &call["id"];
        let kind = match call["name"].as_str().unwrap_or_default() {
            _ if call["type"] == "mcp_tool_use" => {
                let kind = "mcp_tool_result";
                return json!({"type": kind, "tool_use_id": id, "is_error": true, "content": "unavailable"});
            }
            search if search.starts_with("tool_search_tool_") => "tool_search_tool_result".into(),
            name => format!("{name}_tool_result"),
        };
        let error = json!({"type": format!("{kind}_error"), "error_code": "unavailable"});
        json!({"type": kind, "tool_use_id": id, "content": error})
    };
    let blocks = reply.values();
    let open = blocks.iter().filter(|block| block["id"].as_str().is_some_and(&is_open));
    open.map(|call| failed(call).to_string()).collect()
}
