//! The APIs that models are reached through, and what it takes to add one.
//!
//! A [`Provider`] is a protocol: it turns a [`Request`] into bytes, and bytes into a [`Turn`]. A
//! [`Transport`] says where those bytes go, and with which credentials. Connections, timeouts,
//! limits, retries and the loop are shared.

pub(crate) mod anthropic;
mod call_ids;
mod declaration;
mod endpoint;
mod framing;
mod http;
mod json;
mod media;
pub(crate) mod openai;
mod request;
mod retry;
mod strict;

pub(crate) use call_ids::CallIds;
use call_ids::Labels;
pub use declaration::{Abilities, Declaration, Definition, Extension};
pub use endpoint::{Endpoint, Transport, secrets_in};
pub(crate) use endpoint::{add_header, variable};
pub use framing::Framing;
use futures_util::future::BoxFuture;
pub use http::{Http, client_builder};
pub(crate) use http::{Tally, exchange};
pub use request::{Effort, ModelOptions, Request, State, Thinking, ToolChoice};
pub use reqwest;
pub(crate) use retry::delay;
use strict::blames_strictness;
pub use strict::{StrictBudget, StrictPlan};

use crate::conversation::{ApiError, ErrorKind, Usage};
pub use crate::conversation::{Block, Stop, Turn};
use crate::schema::Schema;
use crate::tool::Toolset;

/// One API and one model.
pub trait Provider: Send + Sync + 'static {
    /// The provider's name in traces, such as `anthropic`.
    fn name(&self) -> &str;

    /// The model's id.
    fn model(&self) -> &str;

    /// Writes the list of tools. It must give the same bytes for the same input in every process.
    ///
    /// `answer` is the schema of a typed answer, which shares the strict budget. `fallbacks` counts
    /// how often the server has refused the strict schemas: see [`StrictPlan::new`].
    ///
    /// # Errors
    /// [`ErrorKind::Config`] for a tool that this API cannot offer.
    fn declare(
        &self,
        tools: &Toolset,
        answer: Option<&Schema>,
        fallbacks: u8,
    ) -> Result<Declaration, ErrorKind>;

    /// Builds a request for a streamed reply. The values of its own headers are kept out of errors.
    /// Mark credentials with [`set_sensitive`](reqwest::header::HeaderValue::set_sensitive) to keep
    /// them out of `Debug` output too.
    ///
    /// # Errors
    /// [`ErrorKind::Config`] for options that the model refuses.
    fn encode(&self, request: &Request<'_>) -> Result<reqwest::Request, ErrorKind>;

    /// Sends a request. A provider with an [`Endpoint`] hands it to that, for its [`Transport`].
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

/// For apps that choose their provider by configuration.
macro_rules! forward {
    ($($pointer:ty),*) => {$(
        impl<P: Provider + ?Sized> Provider for $pointer {
            fn name(&self) -> &str {
                P::name(self)
            }

            fn model(&self) -> &str {
                P::model(self)
            }

            fn declare(
                &self,
                tools: &Toolset,
                answer: Option<&Schema>,
                fallbacks: u8,
            ) -> Result<Declaration, ErrorKind> {
                P::declare(self, tools, answer, fallbacks)
            }

            fn encode(&self, request: &Request<'_>) -> Result<reqwest::Request, ErrorKind> {
                P::encode(self, request)
            }

            fn send<'a>(
                &'a self,
                http: &'a Http,
                request: reqwest::Request,
            ) -> BoxFuture<'a, Result<reqwest::Response, ApiError>> {
                P::send(self, http, request)
            }

            fn decoder(&self) -> Box<dyn Decoder> {
                P::decoder(self)
            }

            fn error(&self, status: u16, body: &str) -> ApiError {
                P::error(self, status, body)
            }
        }
    )*};
}

forward!(Box<P>, std::sync::Arc<P>);

/// Puts one reply together from its events.
pub trait Decoder: Send {
    /// How the response is cut into events. `None` is server-sent events, or one JSON body.
    fn framing(&self) -> Option<Box<dyn Framing>> {
        None
    }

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
