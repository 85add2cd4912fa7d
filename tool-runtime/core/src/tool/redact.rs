//! Keeps the secrets that URLs carry out of error text.

use serde_json::Value;

const HIDDEN: &str = "[redacted]";

/// Replaces the credentials, query string and fragment of every URL in `text`.
///
/// A URL parser would not do: the URLs that errors quote are often the ones that failed to parse.
pub(super) fn redact_urls(text: &mut String) {
    if !text.contains("://") {
        return;
    }
    let mut out = String::with_capacity(text.len());
    let mut rest = text.as_str();
    while let Some((before, after)) = rest.split_once("://") {
        let end = after.find(|c: char| c.is_whitespace() || "\"<>`".contains(c));
        let url = after[..end.unwrap_or(after.len())]
            .trim_end_matches([')', ']', '\'', '.', ',', ':', ';']);
        out.extend([before, "://"]);
        // Each piece after the first is a URL in the path of another, or in a list without spaces.
        for (index, piece) in url.split("://").enumerate() {
            out += if index == 0 { "" } else { "://" };
            let address = strip_credentials(piece, &mut out);
            if let Some(secret) = address.find(['?', '#']) {
                out.extend([&address[..=secret], HIDDEN]);
                break;
            }
            out += address;
        }
        rest = &after[url.len()..];
    }
    *text = out + rest;
}

fn strip_credentials<'a>(url: &'a str, out: &mut String) -> &'a str {
    let authority = url.split(['/', '?', '#']).next().unwrap_or(url);
    let after_colon = authority.rsplit(']').next().and_then(|host| host.rsplit_once(':'));
    // A password may hold any of those separators, even after digits that look like a port.
    let at = match after_colon.map(|(_, port)| port.parse::<u16>()) {
        None => authority.rfind('@'),
        Some(Ok(_)) => url
            .split('?')
            .next()
            .and_then(|path| path.rfind('@'))
            .filter(|&at| !url[..at].ends_with('/')),
        Some(Err(_)) => url.rfind('@'),
    };
    match at {
        // The `@` may instead be inside a query string, so nothing after it is safe to show.
        Some(at) if url[..at].contains('?') && url[..at].contains('=') => {
            *out += HIDDEN;
            ""
        }
        Some(at) => {
            *out += HIDDEN;
            &url[at..]
        }
        None => url,
    }
}

pub(super) fn redact_urls_in(value: &mut Value) {
    match value {
        Value::String(text) => redact_urls(text),
        Value::Array(items) => items.iter_mut().for_each(redact_urls_in),
        Value::Object(object) => object.values_mut().for_each(redact_urls_in),
        _ => {}
    }
}
