//! Usage, which the two APIs count alike under different names.

use serde_json::Value;
use serde_json::value::RawValue;

use crate::conversation::Usage;

/// `names` are the API's words for input and for output.
pub(super) fn read(reported: &RawValue, names: [&str; 2]) -> Usage {
    let reported: Value = serde_json::from_str(reported.get()).unwrap_or_default();
    let count = |value: &Value| value.as_u64().unwrap_or(0);
    let [(input, input_details), (output, output_details)] = names.map(|name| {
        (count(&reported[format!("{name}_tokens")]), &reported[format!("{name}_tokens_details")])
    });
    let read = count(&input_details["cached_tokens"]);
    let written = count(&input_details["cache_write_tokens"]);
    Usage {
        input_tokens: input.saturating_sub(read).saturating_sub(written),
        cache_read_tokens: read,
        cache_write_tokens: written,
        // Some servers count thinking in the total alone.
        output_tokens: output.max(count(&reported["total_tokens"]).saturating_sub(input)),
        thinking_tokens: count(&output_details["reasoning_tokens"]),
        ..Usage::default()
    }
}
