//! Simulates what Anthropic bills for the input of a conversation's requests.
//!
//! The rules are the documented ones: the prefix is tools, system and messages; a breakpoint looks
//! back 20 blocks for a cached prefix; prefixes under 1,024 tokens are not cached; a write costs
//! 1.25 and a read 0.1. A token is taken to be four bytes of JSON.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use anyhow::Result;
use serde_json::{Value, json};

const LOOK_BACK: usize = 20;
const SMALLEST_CACHED: f64 = 1024.0;

/// The prefix that ends with one block.
struct Prefix {
    hash: u64,
    tokens: f64,
    is_breakpoint: bool,
}

/// In tokens at the price of plain input.
pub fn billed<'a>(requests: impl Iterator<Item = &'a [u8]>) -> Result<f64> {
    let (mut cache, mut sum) = (HashSet::new(), 0.0);
    for request in requests {
        let prefixes = prefixes(&serde_json::from_slice(request)?);
        let all = prefixes.last().map_or(0.0, |prefix| prefix.tokens);
        let (mut read, mut stored) = (0.0_f64, 0.0_f64);
        let breakpoints = prefixes
            .iter()
            .enumerate()
            .filter(|(_, at)| at.is_breakpoint && at.tokens >= SMALLEST_CACHED);
        for (index, _) in breakpoints.clone() {
            let mut earlier = prefixes[..=index].iter().rev().take(LOOK_BACK);
            read = earlier
                .find(|prefix| cache.contains(&prefix.hash))
                .map_or(read, |hit| hit.tokens.max(read));
        }
        for (_, breakpoint) in breakpoints {
            cache.insert(breakpoint.hash);
            stored = breakpoint.tokens;
        }
        sum += 0.1 * read + 1.25 * (stored - read) + (all - stored);
    }
    Ok(sum)
}

fn prefixes(body: &Value) -> Vec<Prefix> {
    let list = |value: &Value| match value {
        Value::Array(blocks) => blocks.clone(),
        Value::Null => Vec::new(),
        text => vec![json!({"type": "text", "text": text})],
    };
    let (deferred, mut blocks): (Vec<_>, _) =
        list(&body["tools"]).into_iter().partition(|tool| tool["defer_loading"] == true);
    blocks.extend(list(&body["system"]));
    blocks.extend(list(&body["messages"]).iter().flat_map(|message| list(&message["content"])));

    let (mut hasher, mut tokens, last) = (DefaultHasher::new(), 0.0, blocks.len() - 1);
    let prefix = |(index, mut block): (usize, Value)| {
        let is_marked =
            block.as_object_mut().and_then(|block| block.remove("cache_control")).is_some();
        let mut text = block.to_string();
        // A deferred tool enters the context where a search finds it.
        for found in list(&block["content"]["tool_references"]) {
            text.extend(
                deferred
                    .iter()
                    .filter(|tool| tool["name"] == found["tool_name"])
                    .map(Value::to_string),
            );
        }
        text.hash(&mut hasher);
        tokens += text.len() as f64 / 4.0;
        Prefix {
            hash: hasher.finish(),
            tokens,
            is_breakpoint: is_marked || index == last && body.get("cache_control").is_some(),
        }
    };
    blocks.into_iter().enumerate().map(prefix).collect()
}
