#![no_main]

use std::sync::LazyLock;

use tool_runtime::{Agent, Anthropic};
use tool_runtime_fuzz::{agent, decode, transport};

static AGENT: LazyLock<Agent> =
    LazyLock::new(|| agent(Anthropic::new("claude-sonnet-5-6", "key").transport(transport())));

libfuzzer_sys::fuzz_target!(|response: &[u8]| decode(&AGENT, response));
