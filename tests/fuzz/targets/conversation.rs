#![no_main]

use std::sync::LazyLock;

use tool_runtime::{Agent, Anthropic, Conversation, OpenAi};
use tool_runtime_fuzz::{agent, finish, transport};

static AGENTS: LazyLock<[Agent; 2]> = LazyLock::new(|| {
    [
        agent(Anthropic::new("claude-sonnet-5-6", "key").transport(transport())),
        agent(OpenAi::new("gpt-5", "key").transport(transport())),
    ]
});

libfuzzer_sys::fuzz_target!(|saved: &[u8]| {
    let Ok(conversation) = serde_json::from_slice::<Conversation>(saved) else { return };
    let _ = (conversation.results(), conversation.pending());
    finish(AGENTS[0].resume(&conversation));
    finish(AGENTS[1].resume(conversation).prompt("Go on"));
});
