//! Answers a provider's requests in memory, so that a test can pause time.

use futures_util::future::BoxFuture;
use tool_runtime::ApiError;
use tool_runtime::provider::reqwest::{Body, Request, Response};
use tool_runtime::provider::{Http, Transport};

pub(crate) type Answer = BoxFuture<'static, Result<Response, ApiError>>;

pub(crate) struct Offline<F>(pub(crate) F);

impl<F: Fn(Request) -> Answer + Send + Sync + 'static> Transport for Offline<F> {
    async fn send(&self, _: &Http, request: Request) -> Result<Response, ApiError> {
        self.0(request).await
    }
}

pub(crate) fn body(request: &Request) -> &[u8] {
    request.body().and_then(Body::as_bytes).expect("a request has a body in memory")
}
