//! The commands and their options. The comments here are the help text.

use std::path::PathBuf;

use clap::{Args, Parser, ValueEnum};
use tool_runtime_core::check::Concern;

use super::model::Model;

const EXIT_CODES: &str = "Exit codes: 0 success; 1 a failed call, check or chat, a breaking change \
    or a stale file; 2 a wrong command line or an unreadable file.";

/// List, document, check and call this app's tools
#[derive(Parser)]
#[command(name = "tools", after_help = EXIT_CODES)]
pub(super) enum Command {
    /// List the tools
    List,
    /// Print the JSON Schema of a tool's arguments, or the definition that a model is sent
    Schema {
        /// The tool [default: all]
        name: Option<String>,
        /// Print what this model is sent, such as claude-sonnet-5-6 or openai:MODEL
        #[arg(long, short)]
        model: Option<Model>,
    },
    /// Write the catalogue as Markdown or HTML, or the manifest as JSON
    Docs(Docs),
    /// Report what goes out strict to each model, and give advice
    Check(Check),
    /// Tell breaking changes from safe ones, since a manifest was written
    Diff {
        /// A manifest from `docs --format json`, or - for standard input
        old: PathBuf,
        /// A later manifest [default: the tools as they are now]
        new: Option<PathBuf>,
    },
    /// Call a tool, without a model
    Call {
        /// The tool
        name: String,
        /// Its arguments: a JSON object, @FILE, or - for standard input
        #[arg(default_value = "{}", value_name = "JSON")]
        arguments: String,
        /// Approve the call of a tool that needs approval
        #[arg(long, short)]
        yes: bool,
    },
    /// Talk to a model that has the tools
    Chat(Chat),
    /// Serve the tools to MCP clients
    #[cfg(feature = "mcp")]
    Mcp(Mcp),
}

#[derive(Args)]
pub(super) struct Docs {
    /// [default: by the file's extension, or else markdown]
    #[arg(long, short)]
    pub(super) format: Option<Format>,
    /// Write to this file instead of standard output
    #[arg(long, short, value_name = "FILE")]
    pub(super) output: Option<PathBuf>,
    /// Write nothing, and fail if the file is out of date
    #[arg(long, requires = "output")]
    pub(super) check: bool,
    /// Show what this model is sent; can be repeated [default: one for each set of strict rules]
    #[arg(long, short)]
    pub(super) model: Vec<Model>,
}

#[derive(Clone, Copy, ValueEnum)]
pub(super) enum Format {
    #[value(alias = "md")]
    Markdown,
    #[value(alias = "htm")]
    Html,
    Json,
}

#[derive(Args)]
pub(super) struct Check {
    /// Check for this model; can be repeated [default: one for each set of strict rules]
    #[arg(long, short)]
    pub(super) model: Vec<Model>,
    /// Fail on advice too
    #[arg(long)]
    pub(super) deny_advice: bool,
    /// Leave out one kind of advice; can be repeated
    #[arg(long, value_name = "KIND")]
    pub(super) allow: Vec<AdviceKind>,
}

/// A [`Concern`] as it is named and explained on the command line.
#[derive(Clone, Copy, ValueEnum)]
pub(super) enum AdviceKind {
    /// A description is very short, only repeats the name, or is missing from a parameter.
    ThinDescription,
    /// A name does not say what the tool works on.
    VagueName,
    /// Two tools have nearly the same name or description.
    NearDuplicate,
    /// A definition takes over 1,000 tokens of every request.
    Large,
    /// A parameter asks for the model's reasoning, which can make it refuse.
    AsksForReasoning,
    /// A tool that was meant to be strict goes out without the flag.
    NotStrict,
}

impl From<AdviceKind> for Concern {
    fn from(kind: AdviceKind) -> Self {
        match kind {
            AdviceKind::ThinDescription => Self::ThinDescription,
            AdviceKind::VagueName => Self::VagueName,
            AdviceKind::NearDuplicate => Self::NearDuplicate,
            AdviceKind::Large => Self::Large,
            AdviceKind::AsksForReasoning => Self::AsksForReasoning,
            AdviceKind::NotStrict => Self::NotStrict,
        }
    }
}

#[derive(Args)]
pub(super) struct Chat {
    /// Ask this and exit [default: one prompt for each line of standard input]
    pub(super) prompt: Option<String>,
    /// The model, such as claude-sonnet-5-6, openai:MODEL, or MODEL@URL for a compatible server
    #[arg(long, short)]
    pub(super) model: Option<Model>,
    /// A system prompt, in place of the app's
    #[arg(long)]
    pub(super) system: Option<String>,
}

#[cfg(feature = "mcp")]
#[derive(Args)]
pub(super) struct Mcp {
    /// Serve over HTTP on this port of 127.0.0.1, or a free one for 0 [default: stdio]
    #[arg(long, value_name = "PORT")]
    pub(super) http: Option<u16>,
    /// Run tools that need approval without asking, for a client that asks before every call
    #[arg(long)]
    pub(super) trust_client_approval: bool,
}
