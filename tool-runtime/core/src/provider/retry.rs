//! When to try a request again.

use std::time::{Duration, SystemTime};

use reqwest::header::{HeaderMap, RETRY_AFTER};

use crate::conversation::ApiError;

/// A longer wait is the app's decision: it gets the error, with the wait in it.
const LONGEST_WAIT: Duration = Duration::from_secs(300);

/// Adds what the response's headers say to its error.
pub(super) fn read_headers(error: &mut ApiError, headers: &HeaderMap) {
    let text = |name: &str| headers.get(name)?.to_str().ok();
    let seconds = |text: &str, unit: f64| {
        Duration::try_from_secs_f64(text.trim().parse::<f64>().ok()? * unit).ok()
    };
    let until = |date| httpdate::parse_http_date(date).ok()?.duration_since(SystemTime::now()).ok();

    error.retry_after = (text("retry-after-ms").and_then(|ms| seconds(ms, 0.001))).or_else(|| {
        text(RETRY_AFTER.as_str()).and_then(|after| seconds(after, 1.0).or_else(|| until(after)))
    });
    error.retryable =
        text("x-should-retry").and_then(|flag| flag.parse().ok()).unwrap_or(error.retryable);
    error.request_id =
        text("request-id").or(text("x-request-id")).map(str::to_owned).or(error.request_id.take());
}

/// How long to wait before another attempt, after `retries` earlier ones, or `None` to give up.
pub(crate) fn delay(error: &ApiError, retries: u32) -> Option<Duration> {
    let jitter = fastrand::f64() / 4.0;
    match error.retry_after {
        _ if !error.retryable => None,
        // Never sooner than asked, and not all clients at the same instant.
        Some(asked) => (asked <= LONGEST_WAIT)
            .then(|| asked + asked.min(Duration::from_secs(1)).mul_f64(jitter)),
        None => Some(Duration::from_millis(500 << retries.min(4)).mul_f64(1.0 - jitter)),
    }
}
