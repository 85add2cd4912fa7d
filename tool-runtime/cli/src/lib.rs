//! A command line for an app's tools: list, document, check and call them, or chat with them.
//!
//! ```no_run
//! # use tool_runtime::{cli::Cli, tools};
//! #[tokio::main]
//! async fn main() -> std::process::ExitCode {
//!     Cli::new(tools![/* .. */]).run().await
//! }
//! ```

#![warn(missing_docs, missing_debug_implementations)]

mod arguments;
mod call;
mod chat;
mod console;
mod inspect;
mod model;
#[cfg(feature = "mcp")]
mod serve;

use std::ffi::OsString;
use std::process::ExitCode;
use std::{fmt, io};

use arguments::Command;
use clap::{CommandFactory, FromArgMatches};
use tool_runtime_core::{Agent, Toolset};
#[cfg(feature = "mcp")]
use tool_runtime_mcp::Server;

/// The command line of an app. Only `chat` needs a key.
#[must_use = "a command line does nothing until it is run"]
pub struct Cli {
    tools: Toolset,
    title: String,
    about: String,
    model: Option<String>,
    configure: Box<dyn Fn(Agent) -> Agent + Send + Sync>,
    #[cfg(feature = "mcp")]
    configure_server: Box<dyn Fn(Server) -> Server + Send + Sync>,
}

/// Why a command did not succeed.
enum Failure {
    /// The answer is no: a tool failed, a check found something, a change breaks. Exits with 1.
    Negative(String),
    /// The command could not be carried out as given. Exits with 2.
    Usage(String),
    /// The user pressed Ctrl-C.
    Interrupted,
    Output(io::Error),
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Output(error)
    }
}

impl Cli {
    /// A command line for these tools. Supply `#[context]` values with [`Toolset::context`].
    pub fn new(tools: impl Into<Toolset>) -> Self {
        let (title, about, configure) = ("Tools".into(), String::new(), Box::new(|agent| agent));
        Self {
            tools: tools.into(),
            title,
            about,
            model: None,
            configure,
            #[cfg(feature = "mcp")]
            configure_server: Box::new(|server| server),
        }
    }

    /// The heading of the catalogue.
    pub fn title(self, title: impl Into<String>) -> Self {
        Self { title: title.into(), ..self }
    }

    /// An introduction, for the help and the catalogue.
    pub fn about(self, about: impl Into<String>) -> Self {
        Self { about: about.into(), ..self }
    }

    /// The model that `chat` uses without `--model`, written as for that option.
    pub fn model(self, model: impl Into<String>) -> Self {
        Self { model: Some(model.into()), ..self }
    }

    /// Sets options on the agent of `chat`, such as a system prompt.
    pub fn agent(self, configure: impl Fn(Agent) -> Agent + Send + Sync + 'static) -> Self {
        Self { configure: Box::new(configure), ..self }
    }

    /// Sets options on the server of `mcp`, such as its version or limits.
    #[cfg(feature = "mcp")]
    pub fn mcp(self, configure: impl Fn(Server) -> Server + Send + Sync + 'static) -> Self {
        Self { configure_server: Box::new(configure), ..self }
    }

    /// Carries out the command in the process's arguments. Return the code from `main`.
    pub async fn run(self) -> ExitCode {
        self.run_from(std::env::args_os().collect::<Vec<_>>()).await
    }

    /// Like [`run`](Self::run) with other arguments, the first of which is the program's name.
    pub async fn run_from(
        self,
        arguments: impl IntoIterator<Item: Into<OsString> + Clone>,
    ) -> ExitCode {
        let command = match self.parse(arguments) {
            Ok(command) => command,
            Err(error) => {
                let _ = error.print();
                return ExitCode::from(if error.use_stderr() { 2 } else { 0 });
            }
        };
        let (code, message) = match self.carry_out(command).await {
            Ok(()) => return ExitCode::SUCCESS,
            Err(Failure::Interrupted) => return ExitCode::from(130),
            // As a shell reports a program that lost its reader, as in `list | head -1`.
            Err(Failure::Output(error)) if error.kind() == io::ErrorKind::BrokenPipe => {
                return ExitCode::from(141);
            }
            Err(Failure::Output(error)) => (2, format!("cannot write the output: {error}")),
            Err(Failure::Negative(message)) => (1, message),
            Err(Failure::Usage(message)) => (2, message),
        };
        console::error(&message);
        ExitCode::from(code)
    }

    fn parse(
        &self,
        arguments: impl IntoIterator<Item: Into<OsString> + Clone>,
    ) -> Result<Command, clap::Error> {
        let mut parser = Command::command();
        if !self.about.is_empty() {
            parser = parser.about(self.about.clone());
        }
        Command::from_arg_matches(&parser.try_get_matches_from(arguments)?)
    }

    async fn carry_out(&self, command: Command) -> Result<(), Failure> {
        if !matches!(command, Command::Check { .. }) {
            self.tools.verify().map_err(|error| Failure::Negative(error.to_string()))?;
        }
        let tools = &self.tools;
        match command {
            Command::List => inspect::list(tools),
            Command::Schema { name, model } => inspect::schema(tools, name.as_deref(), model),
            Command::Docs(docs) => inspect::docs(self, docs),
            Command::Check(check) => inspect::check(tools, check),
            Command::Diff { old, new } => inspect::diff(tools, &old, new.as_deref()),
            Command::Call { name, arguments, yes } => {
                call::run(tools, &name, &arguments, yes).await
            }
            Command::Chat(chat) => chat::run(self, chat).await,
            #[cfg(feature = "mcp")]
            Command::Mcp(options) => serve::run(self, options).await,
        }
    }
}

impl fmt::Debug for Cli {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cli").field("tools", &self.tools).finish_non_exhaustive()
    }
}
