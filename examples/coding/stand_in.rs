//! Plays the model when there is no key. It knows the fix, and reports what the tests then say.

use tool_runtime::json;
use tool_runtime::testing::{Request, Turn, say};

const EDITOR: &str = "str_replace_based_edit_tool";

pub(crate) fn next_turn(request: &Request) -> Turn {
    let test = json!({"command": "cargo test --quiet"});
    match request.calls() {
        [] => say("I'll run the tests first.").call("bash", test),
        [.., last] if last.is_error => say(format!("I can't go on: {}", last.result)),
        [_] => say("Now the code.").call(EDITOR, json!({"command": "view", "path": "src/lib.rs"})),
        [_, _] => {
            let fix = json!({
                "command": "str_replace",
                "path": "src/lib.rs",
                "old_str": "items / per_page",
                "new_str": "items.div_ceil(per_page)",
            });
            say("The division rounds down.").call(EDITOR, fix).call("bash", test)
        }
        [.., last] if last.result.contains("test result: ok") => {
            say("Fixed: `page_count` now rounds up, and the test passes.")
        }
        _ => say("The test still fails."),
    }
}
