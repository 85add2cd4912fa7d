use serde_json::Value;
use tool_runtime::testing::{Script, say};

use crate::recordings;

/// Recorders dropped the headers, so every request gets the beta that one of them needs.
const HEADERS: [(&str, &str); 3] = [
    ("x-api-key", "key"),
    ("anthropic-version", "2023-06-01"),
    ("anthropic-beta", "inline-tools-2026-09-15"),
];

#[test]
#[cfg_attr(not(recordings), ignore = "set TOOL_RUNTIME_RECORDINGS")]
fn the_scripted_model_accepts_and_refuses_what_the_api_did() {
    let (mut accepted, mut refused) = (0, 0);
    // The recording of a prompt that is too long has a placeholder for that prompt.
    for (name, exchanges) in recordings().iter().filter(|(name, _)| !name.ends_with("too-long")) {
        for exchange in exchanges.iter().filter(|exchange| !exchange.request.is_null()) {
            let script = Script::new([say("Hi")]);
            let answer =
                script.respond("/v1/messages", HEADERS, exchange.request.to_string().as_bytes());
            if exchange.status == 400 {
                let error =
                    |body: &[u8]| serde_json::from_slice::<Value>(body).unwrap()["error"].take();
                assert_eq!(answer.status, 400, "{name}");
                assert_eq!(error(&answer.bytes()), error(exchange.body.as_bytes()), "{name}");
                refused += 1;
            } else {
                assert_eq!(answer.status, 200, "{name}: {:?}", script.refusals());
                accepted += usize::from(exchange.status == 200);
            }
        }
    }
    println!("agreed on {accepted} accepted and {refused} refused requests");
    assert!(accepted >= 40 && refused >= 9);
}
