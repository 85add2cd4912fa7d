//! Addresses, keys and headers. No error here quotes a value, since any of them can be secret.

use std::fmt;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use reqwest::{Method, Request, Response, Url};

use super::Http;
use crate::conversation::{ApiError, ErrorKind};

/// Takes a provider's requests to their server: it can change their URL and headers, sign them,
/// renew a token, or answer them without a network. The protocol stays the provider's own.
///
/// ```
/// use tool_runtime::provider::{Http, Transport, reqwest};
/// use tool_runtime::{Anthropic, ApiError};
///
/// /// A gateway that wants the API's version in the query.
/// struct Gateway;
///
/// impl Transport for Gateway {
///     async fn send(&self, http: &Http, mut request: reqwest::Request) -> Result<reqwest::Response, ApiError> {
///         request.url_mut().set_query(Some("api-version=2"));
///         http.send(request).await
///     }
/// }
///
/// let provider = Anthropic::new("claude-sonnet-5-6", "key").transport(Gateway);
/// ```
pub trait Transport: Send + Sync + 'static {
    /// Sends one attempt. Credentials in the headers and query of what goes through `http` are kept
    /// out of errors.
    fn send(
        &self,
        http: &Http,
        request: Request,
    ) -> impl Future<Output = Result<Response, ApiError>> + Send;
}

trait DynTransport: Send + Sync {
    fn send<'a>(
        &'a self,
        http: &'a Http,
        request: Request,
    ) -> BoxFuture<'a, Result<Response, ApiError>>;
}

impl<T: Transport> DynTransport for T {
    fn send<'a>(
        &'a self,
        http: &'a Http,
        request: Request,
    ) -> BoxFuture<'a, Result<Response, ApiError>> {
        Box::pin(Transport::send(self, http, request))
    }
}

/// Where a provider's requests go: a base URL, headers and a [`Transport`].
///
/// A mistake in them waits for the first request, so that they can be chained.
#[derive(Clone)]
pub struct Endpoint {
    address: Result<(Url, HeaderMap), ErrorKind>,
    transport: Option<Arc<dyn DynTransport>>,
}

impl Endpoint {
    /// An endpoint that takes JSON at this base URL.
    pub fn new(base_url: &str) -> Self {
        let address = parse(base_url).map(|url| (url, HeaderMap::new()));
        Self { address, transport: None }.header("content-type", "application/json")
    }

    /// Moves it to another base URL.
    #[must_use]
    pub fn base_url(self, url: &str) -> Self {
        Self { address: self.address.and_then(|(_, headers)| Ok((parse(url)?, headers))), ..self }
    }

    /// Sets a header. A value that could be secret stays out of `Debug` output and errors.
    #[must_use]
    pub fn header(self, name: &str, value: &str) -> Self {
        let add =
            |(url, mut headers)| add_header(&mut headers, name, value).map(|()| (url, headers));
        Self { address: self.address.and_then(add), ..self }
    }

    /// Sends its requests through `transport`.
    #[must_use]
    pub fn transport(self, transport: impl Transport) -> Self {
        Self { transport: Some(Arc::new(transport)), ..self }
    }

    /// Its base URL.
    ///
    /// # Errors
    /// The URL or a header is malformed.
    pub fn url(&self) -> Result<&Url, ErrorKind> {
        self.address.as_ref().map(|(url, _)| url).map_err(ErrorKind::clone)
    }

    /// A request with its headers, and with `path` after that of its base URL.
    ///
    /// # Errors
    /// The URL or a header is malformed.
    pub fn post(
        &self,
        path: &[&str],
        body: impl Into<reqwest::Body>,
    ) -> Result<Request, ErrorKind> {
        let (mut url, headers) = self.address.clone()?;
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.pop_if_empty().extend(path);
        }
        let mut request = Request::new(Method::POST, url);
        *request.headers_mut() = headers;
        *request.body_mut() = Some(body.into());
        Ok(request)
    }

    /// What [`Provider::send`](super::Provider::send) does with it.
    pub fn send<'a>(
        &'a self,
        http: &'a Http,
        request: Request,
    ) -> BoxFuture<'a, Result<Response, ApiError>> {
        match &self.transport {
            Some(transport) => transport.send(http, request),
            None => Box::pin(http.send(request)),
        }
    }
}

impl fmt::Debug for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Endpoint").finish_non_exhaustive()
    }
}

/// An environment variable, where empty counts as unset.
pub(crate) fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.trim().is_empty())
}

fn parse(base: &str) -> Result<Url, ErrorKind> {
    let malformed = |why: &str| ErrorKind::Config(format!("the base URL is malformed: {why}"));
    let url = Url::parse(base).map_err(|error| malformed(&error.to_string()))?;
    if !matches!(url.scheme(), "http" | "https") {
        return Err(malformed("it must start with http:// or https://"));
    }
    if !url.username().is_empty() || url.password().is_some() {
        return Err(malformed("it holds credentials; pass them with `.header(..)`"));
    }
    Ok(url)
}

/// Sets a header, or for a list of betas extends it. Any value that could be secret stays out of
/// `Debug` output and errors.
pub(crate) fn add_header(
    headers: &mut HeaderMap,
    name: &str,
    value: &str,
) -> Result<(), ErrorKind> {
    let name = HeaderName::try_from(name)
        .map_err(|_| ErrorKind::Config("a header has a malformed name".into()))?;
    let malformed = |_| {
        ErrorKind::Config(format!("the value for `{name}` has a character that no header may hold"))
    };
    let listed = headers.get(&name).filter(|_| name.as_str().ends_with("-beta"));
    let value = match listed.and_then(|listed| listed.to_str().ok()) {
        Some(listed) => &format!("{listed},{}", value.trim()),
        None => value.trim(),
    };
    let mut value = HeaderValue::from_str(value).map_err(malformed)?;
    value.set_sensitive(may_be_secret(name.as_str()));
    headers.insert(name, value);
    Ok(())
}

/// Any header or query parameter may hold a credential, except those that describe the request.
fn may_be_secret(name: &str) -> bool {
    const PLAIN: [&str; 5] = ["accept", "connection", "content-length", "host", "user-agent"];
    const PLAIN_ENDINGS: [&str; 4] = ["-beta", "-encoding", "-type", "-version"];
    !PLAIN.contains(&name) && !PLAIN_ENDINGS.iter().any(|end| name.ends_with(end))
}

/// The values in a request's headers and query that must not come back in an error or a recording.
///
/// A value counts as secret unless its name is known to be harmless, as `content-type` is. Values
/// under 8 bytes are taken for placeholders and left out.
pub fn secrets_in(request: &reqwest::Request) -> Vec<String> {
    let headers = (request.headers().iter())
        .filter(|(name, value)| value.is_sensitive() || may_be_secret(name.as_str()))
        .filter_map(|(_, value)| std::str::from_utf8(value.as_bytes()).ok());
    // A server may quote a credential without its scheme, such as `Bearer`.
    let headers = headers.flat_map(|value| [value, value.rsplit(' ').next().unwrap_or(value)]);
    let query = request.url().query_pairs().filter(|(name, _)| may_be_secret(name));
    let values = headers.map(str::to_owned).chain(query.map(|(_, value)| value.into_owned()));
    // Local servers are given placeholders such as `x`, whose removal would ruin any text.
    values.filter(|value| value.len() >= 8).collect()
}
