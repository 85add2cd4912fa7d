//! A real provider whose requests are answered in memory, so that a test can pause time.

use futures_util::future::BoxFuture;
use tool_runtime::provider::reqwest::{self, Response};
use tool_runtime::provider::{Declaration, Decoder, Http, Provider, Request, State, Turn};
use tool_runtime::schema::Schema;
use tool_runtime::{ApiError, ErrorKind, Tool, Toolset};

pub(crate) type Answer = BoxFuture<'static, Result<Response, ApiError>>;

pub(crate) struct Offline<P, F>(pub(crate) P, pub(crate) F);

impl<P: Provider, F> Provider for Offline<P, F>
where
    F: Fn(reqwest::Request) -> Answer + Send + Sync + 'static,
{
    fn send<'a>(
        &'a self,
        _: &'a Http,
        request: reqwest::Request,
    ) -> BoxFuture<'a, Result<Response, ApiError>> {
        self.1(request)
    }

    fn name(&self) -> &str {
        self.0.name()
    }

    fn model(&self) -> &str {
        self.0.model()
    }

    fn declare(
        &self,
        tools: &Toolset,
        answer: Option<&Schema>,
        retreats: u8,
    ) -> Result<Declaration, ErrorKind> {
        self.0.declare(tools, answer, retreats)
    }

    fn announce(&self, added: &[&Tool], removed: &[&str]) -> Option<Vec<String>> {
        self.0.announce(added, removed)
    }

    fn encode(&self, request: &Request<'_>) -> Result<reqwest::Request, ErrorKind> {
        self.0.encode(request)
    }

    fn remember(&self, request: &Request<'_>, turn: &mut Turn) {
        self.0.remember(request, turn);
    }

    fn recover(&self, request: &Request<'_>, error: &ApiError) -> Option<State> {
        self.0.recover(request, error)
    }

    fn decoder(&self) -> Box<dyn Decoder> {
        self.0.decoder()
    }

    fn error(&self, status: u16, body: &str) -> ApiError {
        self.0.error(status, body)
    }
}

pub(crate) fn body(request: &reqwest::Request) -> &[u8] {
    request.body().and_then(reqwest::Body::as_bytes).expect("a request has a body in memory")
}
