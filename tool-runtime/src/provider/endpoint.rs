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
    value.set_sensitive(
        !["-beta", "-version", "-type"].iter().any(|end| name.as_str().ends_with(end)),
    );
    headers.insert(name, value);
    Ok(())
}
