//! Usage, which a stream restates as it goes.

use serde_json::Value;

use crate::conversation::Usage;

/// Counts are running totals: those that are present replace the earlier ones.
pub(super) fn update(usage: &mut Usage, reported: &Value) {
    for (count, reported) in [
        (&mut usage.input_tokens, &reported["input_tokens"]),
        (&mut usage.cache_read_tokens, &reported["cache_read_input_tokens"]),
        (&mut usage.cache_write_tokens, &reported["cache_creation_input_tokens"]),
        (&mut usage.output_tokens, &reported["output_tokens"]),
        (&mut usage.thinking_tokens, &reported["output_tokens_details"]["thinking_tokens"]),
        (&mut usage.web_searches, &reported["server_tool_use"]["web_search_requests"]),
        (&mut usage.web_fetches, &reported["server_tool_use"]["web_fetch_requests"]),
    ] {
        *count = reported.as_u64().unwrap_or(*count);
    }
}

/// What compaction used. It is billed, and is left out of the top-level counts.
pub(super) fn of_compaction(reported: &Value) -> Option<Usage> {
    let mut sum = Usage::default();
    for iteration in
        reported["iterations"].as_array()?.iter().filter(|step| step["type"] == "compaction")
    {
        let mut usage = Usage::default();
        update(&mut usage, iteration);
        sum += usage;
    }
    Some(sum)
}
