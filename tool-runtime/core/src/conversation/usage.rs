//! Tokens and what they cost.

use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

/// What requests used, as the provider counted it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Usage {
    /// Input that was neither read from the cache nor written to it.
    pub input_tokens: u64,
    /// Input read from the cache.
    pub cache_read_tokens: u64,
    /// Input written to the cache.
    pub cache_write_tokens: u64,
    /// Output, thinking included.
    pub output_tokens: u64,
    /// The part of the output that was thinking, where the provider says.
    pub thinking_tokens: u64,
    /// Web searches that the provider ran.
    pub web_searches: u64,
    /// Pages that the provider fetched.
    pub web_fetches: u64,
}

/// What the app pays, in any one currency.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Prices {
    /// Per million uncached input tokens.
    pub input: f64,
    /// Per million tokens read from the cache.
    pub cache_read: f64,
    /// Per million tokens written to the cache.
    pub cache_write: f64,
    /// Per million output tokens.
    pub output: f64,
    /// Per web search.
    pub web_search: f64,
}

impl Usage {
    /// All input, cached or not.
    pub fn total_input_tokens(&self) -> u64 {
        self.input_tokens
            .saturating_add(self.cache_read_tokens)
            .saturating_add(self.cache_write_tokens)
    }

    /// All input and output.
    pub fn total_tokens(&self) -> u64 {
        self.total_input_tokens().saturating_add(self.output_tokens)
    }

    /// What it comes to at these prices.
    pub fn cost(&self, prices: &Prices) -> f64 {
        let millionths = self.input_tokens as f64 * prices.input
            + self.cache_read_tokens as f64 * prices.cache_read
            + self.cache_write_tokens as f64 * prices.cache_write
            + self.output_tokens as f64 * prices.output;
        millionths / 1e6 + self.web_searches as f64 * prices.web_search
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, more: Self) {
        for (sum, more) in [
            (&mut self.input_tokens, more.input_tokens),
            (&mut self.cache_read_tokens, more.cache_read_tokens),
            (&mut self.cache_write_tokens, more.cache_write_tokens),
            (&mut self.output_tokens, more.output_tokens),
            (&mut self.thinking_tokens, more.thinking_tokens),
            (&mut self.web_searches, more.web_searches),
            (&mut self.web_fetches, more.web_fetches),
        ] {
            *sum = sum.saturating_add(more);
        }
    }
}
