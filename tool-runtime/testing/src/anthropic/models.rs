//! What each model accepts.

/// The default is for a model that is not listed: it takes every option, within the older budgets.
pub(super) struct Model {
    pub thinking: &'static [&'static str],
    /// In the order in which the API's message lists them.
    pub efforts: &'static [&'static str],
    /// Whether the efforts above `high` need adaptive thinking.
    pub high_effort_thinks: bool,
    pub max_tokens: u64,
    pub forcing: bool,
    pub prefill: bool,
    pub sampling: bool,
    pub system_messages: bool,
    /// Whether a thinking block is valid only after the history that it was made for.
    pub binds_thinking: bool,
    /// Whether strict schemas go to the compiler that came with 5.6.
    pub new_grammar: bool,
    pub calls_from_code: bool,
}

const ALL_EFFORTS: &[&str] = &["high", "low", "max", "medium", "xhigh"];

const UNLISTED: Model = Model {
    thinking: &["adaptive", "enabled", "disabled", "between_tools"],
    efforts: ALL_EFFORTS,
    high_effort_thinks: false,
    max_tokens: u64::MAX,
    forcing: true,
    prefill: true,
    sampling: true,
    system_messages: true,
    binds_thinking: false,
    new_grammar: false,
    calls_from_code: true,
};

// Each generation is told as its changes to the one before.
const V4_5: Model = Model {
    thinking: &["enabled", "disabled"],
    efforts: &[],
    max_tokens: 64_000,
    system_messages: false,
    ..UNLISTED
};
const V4_6: Model = Model {
    thinking: &["adaptive", "enabled", "disabled"],
    efforts: &["high", "low", "max", "medium"],
    max_tokens: 128_000,
    prefill: false,
    ..V4_5
};
const V4_7: Model =
    Model { thinking: &["adaptive", "disabled"], efforts: ALL_EFFORTS, sampling: false, ..V4_6 };
const V4_8: Model = Model { system_messages: true, ..V4_7 };
const V5: Model = Model { thinking: &["adaptive"], high_effort_thinks: true, ..V4_8 };
// Some of these bind thinking for new accounts only; a test should pass on every account.
const V5_5: Model = Model { forcing: false, binds_thinking: true, ..V5 };

impl Model {
    pub(super) fn named(id: &str) -> Self {
        let undated = id.rsplit_once('-').filter(|(_, date)| date.len() == 8);
        match undated.map_or(id, |(name, _)| name).strip_prefix("claude-").unwrap_or_default() {
            "opus-5-6" | "sonnet-5-6" => Self { new_grammar: true, ..V5_5 },
            "opus-5-5" | "fable-5-1" | "fable-5-2" | "mythos-5-2" => V5_5,
            "sonnet-5-5" => Self { thinking: &["adaptive", "between_tools"], ..V5_5 },
            "haiku-5-5" => Self { thinking: V4_8.thinking, binds_thinking: true, ..V5 },
            "mythos-5-1" => Self { forcing: false, ..V5 },
            "fable-5" | "mythos-5" => V5,
            "opus-5" => Self { thinking: V4_8.thinking, ..V5 },
            "sonnet-5" | "opus-4-8" => V4_8,
            "opus-4-7" => V4_7,
            "opus-4-6" | "sonnet-4-6" => V4_6,
            "opus-4-5" => Self { efforts: &["high", "low", "medium"], ..V4_5 },
            "haiku-4-5" => Self { calls_from_code: false, ..V4_5 },
            _ => UNLISTED,
        }
    }
}
