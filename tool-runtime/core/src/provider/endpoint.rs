//! Addresses, keys and headers. No error here quotes a value, since any of them can be secret.

use reqwest::Url;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};

use crate::conversation::ErrorKind;

/// An environment variable, where empty counts as unset.
pub(crate) fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.trim().is_empty())
}

/// `base` with `path` after its own.
pub(crate) fn endpoint_url(base: &str, path: &[&str]) -> Result<Url, ErrorKind> {
    let malformed = |why: &str| ErrorKind::Config(format!("the base URL is malformed: {why}"));
    let no_scheme = || malformed("it must start with http:// or https://");
    let mut url = Url::parse(base).map_err(|error| malformed(&error.to_string()))?;
    if !matches!(url.scheme(), "http" | "https") {
        return Err(no_scheme());
    }
    if !url.username().is_empty() || url.password().is_some() {
        return Err(malformed("it holds credentials; pass them with `.header(..)`"));
    }
    url.path_segments_mut().map_err(|()| no_scheme())?.pop_if_empty().extend(path);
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
