//! The APIs that models are reached through, and what it takes to add one.
//!
//! A [`Provider`] only translates: a [`Request`] into HTTP, and server-sent events into a [`Turn`].
//! Connections, timeouts, limits, retries and the loop are shared.

pub(crate) mod anthropic;
mod call_ids;
mod endpoint;
mod http;
pub(crate) mod openai;
mod request;
mod retry;
mod strict;

use futures_util::future::BoxFuture;
pub use reqwest;

use crate::conversation::{ApiError, ErrorKind, Message, Usage};
pub use crate::conversation::{Block, Declaration, Definition, Stop, Turn};
use crate::schema::{Dialect, Schema};
use crate::tool::{Tool, Toolset};
pub(crate) use call_ids::CallIds;
use call_ids::Labels;
pub use endpoint::secrets_in;
pub(crate) use endpoint::{add_header, endpoint_url, variable};
pub use http::{Http, client_builder};
pub(crate) use http::{Tally, exchange};
pub use request::{Effort, ModelOptions, Request, State, Thinking, ToolChoice};
pub(crate) use retry::delay;
use strict::blames_strictness;
pub use strict::{StrictBudget, StrictPlan};

/// One API and one model.
pub trait Provider: Send + Sync + 'static {
    /// The provider's name in traces, such as `anthropic`.
    fn name(&self) -> &str;

    /// The model's id.
    fn model(&self) -> &str;

    /// Writes the list of tools. It must give the same bytes for the same input in every process.
    ///
    /// `answer` is the schema of a typed answer, which shares the strict budget. `retreats` counts
    /// how often the server has found the strict schemas too complex: see [`StrictPlan::new`].
    ///
    /// # Errors
    /// [`ErrorKind::Config`] for a tool that this API cannot offer.
    fn declare(
        &self,
        tools: &Toolset,
        answer: Option<&Schema>,
        retreats: u8,
    ) -> Result<Declaration, ErrorKind>;

    /// The dialect and the budget that [`declare`](Self::declare) works with, for reports.
    fn strict_budget(&self) -> Option<(Dialect, StrictBudget)> {
        None
    }

    /// Whether the API can hold an answer to this schema. If not, the model is asked for it in
    /// words, and [`Request::answer`] is `None`. The answer is checked locally either way.
    fn enforces(&self, answer: &Schema) -> bool {
        let _ = answer;
        false
    }

    /// Whether these tools or this history rule out a schema that it otherwise
    /// [`enforces`](Self::enforces).
    fn bars_answer_schema(&self, tools: &Toolset, history: &[Message]) -> bool {
        let _ = (tools, history);
        false
    }

    /// The blocks of a system message that adds and removes tools in mid-conversation, if the model
    /// takes one. Otherwise the conversation gets a new list of tools.
    fn announce(&self, added: &[&Tool], removed: &[&str]) -> Option<Vec<String>> {
        let _ = (added, removed);
        None
    }

    /// Builds a request for a streamed reply. The values of its own headers are kept out of errors.
    /// Mark credentials with [`set_sensitive`](reqwest::header::HeaderValue::set_sensitive) to keep
    /// them out of `Debug` output too.
    ///
    /// # Errors
    /// [`ErrorKind::Config`] for options that the model refuses.
    fn encode(&self, request: &Request<'_>) -> Result<reqwest::Request, ErrorKind>;

    /// Builds a request that counts the input of `request`. The decoder reads its response as a
    /// reply with usage and no content.
    ///
    /// # Errors
    /// [`ErrorKind::Config`] if the API does not count tokens.
    fn encode_count(&self, request: &Request<'_>) -> Result<reqwest::Request, ErrorKind> {
        let _ = request;
        Err(ErrorKind::Config(format!("the provider `{}` does not count tokens", self.name())))
    }

    /// Takes note that `request` has had a reply, and adds to [`Turn::state`] what only the request
    /// can tell. What holds for other conversations too is best learnt here, once it has worked.
    fn remember(&self, request: &Request<'_>, turn: &mut Turn) {
        let _ = (request, turn);
    }

    /// Another state with which a request that failed for good may work, such as one without the id
    /// of something that the server has lost. It is kept only if a reply comes.
    fn recover(&self, request: &Request<'_>, error: &ApiError) -> Option<State> {
        let _ = (request, error);
        None
    }

    /// Sends a request. Override it to sign requests, or to answer them without a network.
    /// Credentials in the headers and query of what goes through `http` are kept out of errors.
    fn send<'a>(
        &'a self,
        http: &'a Http,
        request: reqwest::Request,
    ) -> BoxFuture<'a, Result<reqwest::Response, ApiError>> {
        Box::pin(http.send(request))
    }

    /// A decoder for one successful response.
    fn decoder(&self) -> Box<dyn Decoder>;

    /// Reads the body of a failed response. The status and what the headers say are added later.
    fn error(&self, status: u16, body: &str) -> ApiError;
}

/// Puts one reply together from its events.
pub trait Decoder: Send {
    /// Takes the data of one event, and says whether the stream is complete.
    ///
    /// # Errors
    /// The event is an error, or is malformed.
    fn event(&mut self, data: &str, listener: &mut dyn FnMut(Delta<'_>)) -> Result<bool, ApiError>;

    /// Takes a whole JSON body, from a server that ignored the request to stream.
    ///
    /// # Errors
    /// The body is an error, or is malformed.
    fn body(&mut self, body: &str, listener: &mut dyn FnMut(Delta<'_>)) -> Result<(), ApiError>;

    /// The usage that the server has reported so far. It is what a reply that breaks off is charged.
    fn usage(&self) -> Usage {
        Usage::default()
    }

    /// The reply, once the response has ended.
    ///
    /// # Errors
    /// It ended too early.
    fn finish(self: Box<Self>) -> Result<Turn, ApiError>;
}

/// A piece of a reply, as it arrives.
///
/// A call has the same id in its deltas and in its [`Block`]. If the loop has to replace that id,
/// it does so in all of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Delta<'a> {
    /// More text.
    Text(&'a str),
    /// More thinking.
    Thinking(&'a str),
    /// A call of one of the app's tools begins.
    CallStarted {
        /// The call's id.
        id: &'a str,
        /// The tool's name.
        name: &'a str,
    },
    /// More of a call's arguments.
    CallArguments {
        /// The call's id.
        id: &'a str,
        /// The next piece of JSON text.
        fragment: &'a str,
    },
    /// A call's arguments are complete.
    CallComplete {
        /// The call's id.
        id: &'a str,
        /// The tool's name.
        name: &'a str,
        /// All of the JSON text.
        arguments: &'a str,
    },
    /// The provider is about to run one of its own tools.
    HostedCall {
        /// The call's id.
        id: &'a str,
        /// The tool's name.
        name: &'a str,
        /// The arguments as JSON text.
        arguments: &'a str,
    },
    /// One of the provider's own tools has a result.
    HostedResult {
        /// The call's id.
        id: &'a str,
        /// The result's block, in Anthropic's form.
        block: &'a str,
    },
}
