//! Searching the web and reading its pages.

use serde_json::{Map, Value, json};

use super::Entry;

/// Searches the web. The reply cites the pages that it draws on.
#[derive(Clone, Debug)]
#[must_use]
pub struct WebSearch(pub(super) Entry);

/// Reads a page or a PDF whose URL has come up in the conversation.
#[derive(Clone, Debug)]
#[must_use]
pub struct WebFetch(pub(super) Entry);

macro_rules! web_options {
    () => {
        /// The most uses in one request. Further ones fail with `max_uses_exceeded`.
        pub fn max_uses(self, uses: u32) -> Self {
            Self(self.0.set("max_uses", uses))
        }

        /// Only these domains, such as `example.com` or `example.com/blog`, and their subdomains.
        pub fn allowed_domains(self, domains: impl IntoIterator<Item: Into<String>>) -> Self {
            Self(self.0.set("allowed_domains", list(domains)))
        }

        /// Any domains but these. It does not go with [`allowed_domains`](Self::allowed_domains).
        pub fn blocked_domains(self, domains: impl IntoIterator<Item: Into<String>>) -> Self {
            Self(self.0.set("blocked_domains", list(domains)))
        }

        /// Has the model call it directly. From version `20260209` it is otherwise called from
        /// code, which filters the results before the model reads them.
        pub fn direct(self) -> Self {
            Self(self.0.set("allowed_callers", ["direct"]))
        }

        /// Sets any other field of the definition.
        pub fn option(self, name: &str, value: impl Into<Value>) -> Self {
            Self(self.0.set(name, value))
        }
    };
}

fn list(domains: impl IntoIterator<Item: Into<String>>) -> Value {
    domains.into_iter().map(Into::<String>::into).collect()
}

impl WebSearch {
    /// Version `20260209`, without limits.
    pub fn new() -> Self {
        Self(Entry::new("web_search", "20260209", "Search the web."))
    }

    /// Another version, such as `20250305` or `20260318`.
    pub fn version(self, date: &str) -> Self {
        Self(self.0.version(date))
    }

    /// Prefers results for this place.
    pub fn user_location(self, location: Location) -> Self {
        Self(self.0.set("user_location", location.with("type", "approximate").0))
    }

    web_options!();
}

impl WebFetch {
    /// Version `20260209`, without limits.
    pub fn new() -> Self {
        Self(Entry::new("web_fetch", "20260209", "Read a web page or a PDF."))
    }

    /// Another version, such as `20250910` or `20260318`.
    pub fn version(self, date: &str) -> Self {
        Self(self.0.version(date))
    }

    /// Lets the model cite the pages.
    pub fn citable(self) -> Self {
        Self(self.0.set("citations", json!({"enabled": true})))
    }

    /// Cuts each page to about this many tokens.
    pub fn max_content_tokens(self, tokens: u32) -> Self {
        Self(self.0.set("max_content_tokens", tokens))
    }

    web_options!();
}

/// Roughly where the user is: see [`WebSearch::user_location`].
#[derive(Clone, Debug)]
#[must_use]
pub struct Location(Map<String, Value>);

impl Location {
    /// A country by its two-letter ISO code, such as `NO`.
    pub fn country(code: &str) -> Self {
        Self(Map::new()).with("country", &code.to_ascii_uppercase())
    }

    /// A region of that country.
    pub fn region(self, name: &str) -> Self {
        self.with("region", name)
    }

    /// A city.
    pub fn city(self, name: &str) -> Self {
        self.with("city", name)
    }

    /// An IANA time zone, such as `Europe/Oslo`.
    pub fn timezone(self, name: &str) -> Self {
        self.with("timezone", name)
    }

    fn with(mut self, field: &str, value: &str) -> Self {
        self.0.insert(field.into(), value.into());
        self
    }
}
