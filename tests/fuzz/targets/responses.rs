#![no_main]

use std::sync::LazyLock;

use tool_runtime::{Agent, OpenAi};
use tool_runtime_fuzz::{agent, decode, transport};

static AGENT: LazyLock<Agent> =
    LazyLock::new(|| agent(OpenAi::new("gpt-5", "key").transport(transport())));

libfuzzer_sys::fuzz_target!(|response: &[u8]| decode(&AGENT, response));
