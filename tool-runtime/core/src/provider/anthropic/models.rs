//! What differs between Claude models.

use crate::provider::StrictBudget;

#[derive(Clone, Copy, Debug)]
pub(super) struct Model {
    pub(super) strict: StrictBudget,
    /// Answers `tool_choice` `any` and `tool` with an error.
    pub(super) refuses_forcing: bool,
    /// Its thinking blocks hold only under the tools and system prompt that they were made with.
    pub(super) binds_thinking: bool,
    /// Takes a system message that adds and removes tools.
    pub(super) changes_tools: bool,
    /// Its code can call tools, the web tools among them.
    pub(super) calls_from_code: bool,
    /// Is known to have tool search, so that it can be added unasked.
    pub(super) searches_tools: bool,
}

const NARROW: StrictBudget = StrictBudget { tools: 20, optional: 24, unions: 16 };
const WIDE: StrictBudget = StrictBudget { tools: 256, ..StrictBudget::UNLIMITED };

const EARLIER: Model = Model {
    strict: NARROW,
    refuses_forcing: false,
    binds_thinking: false,
    changes_tools: false,
    calls_from_code: true,
    searches_tools: true,
};
const BINDING: Model =
    Model { refuses_forcing: true, binds_thinking: true, changes_tools: true, ..EARLIER };

/// What the app asks for by name is tried, because a refusal from the server is as clear as ours.
const UNKNOWN: Model = Model { binds_thinking: true, searches_tools: false, ..EARLIER };

const MODELS: [(&[&str], Model); 6] = [
    (&["opus-5-6", "sonnet-5-6"], Model { strict: WIDE, ..BINDING }),
    (&["fable-5-2", "mythos-5-2", "fable-5-1", "opus-5-5", "sonnet-5-5"], BINDING),
    (&["haiku-5-5"], Model { refuses_forcing: false, ..BINDING }),
    (&["mythos-5-1"], Model { refuses_forcing: true, ..EARLIER }),
    (
        &[
            "fable-5",
            "mythos-5",
            "opus-5",
            "sonnet-5",
            "opus-4-8",
            "opus-4-7",
            "opus-4-6",
            "sonnet-4-6",
            "opus-4-5",
            "opus-4-5-20251101",
        ],
        EARLIER,
    ),
    (&["haiku-4-5", "haiku-4-5-20251001"], Model { calls_from_code: false, ..EARLIER }),
];

impl Model {
    pub(super) fn named(id: &str) -> Self {
        let name = id.strip_prefix("claude-").unwrap_or_default();
        MODELS.iter().find(|(names, _)| names.contains(&name)).map_or(UNKNOWN, |(_, model)| *model)
    }
}
