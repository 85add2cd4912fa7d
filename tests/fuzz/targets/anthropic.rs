#![no_main]

use std::sync::LazyLock;

use tool_runtime::{Agent, Anthropic};
use tool_runtime_fuzz::{agent, decode};

static AGENT: LazyLock<Agent> = LazyLock::new(|| agent(Anthropic::new("claude-sonnet-5-6", "key")));

libfuzzer_sys::fuzz_target!(|response: &[u8]| decode(&AGENT, response));
