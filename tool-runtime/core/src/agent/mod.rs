//! The agent: a tokio driver of the state machine, and what an app sees of it.

mod answer;
mod claims;
mod driver;
mod events;
mod handle;
mod hooks;
mod options;
mod partial;
mod reply;
mod run;
mod runner;
mod setters;
mod subagent;
mod trace;

use std::fmt;
use std::sync::atomic::AtomicU8;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

pub use answer::Answer;
pub use claims::ClaimStore;
pub use events::{Event, Events};
pub use handle::RunHandle;
pub use hooks::{Hook, Verdict};
use options::Options;
pub use partial::PartialArguments;
pub use reply::{Citation, Reply};
pub use run::{Outcome, Run};
pub use runner::Runner;

use crate::conversation::machine::Strictness;
use crate::conversation::{Conversation, ErrorKind, Prompt};
use crate::provider::{Declaration, Provider};
use crate::tool::{DefinitionError, Toolset};

type BoxError = Box<dyn std::error::Error + Send + Sync>;

/// A model with tools. Cheap to clone, and meant to be shared by all of a server's requests.
///
/// ```no_run
/// # use tool_runtime::{Agent, Anthropic, Toolset};
/// # async fn example(tools: Toolset) -> Result<(), tool_runtime::Error> {
/// let agent = Agent::new(Anthropic::from_env("claude-sonnet-5-6")?, tools).max_turns(10);
/// let reply = agent.run("What is open at BioTech IL?").await?;
/// let follow_up = agent.resume(reply.conversation()).prompt("And which closes first?").await?;
/// println!("{follow_up}");
/// # Ok(()) }
/// ```
///
/// Every option can also be set on a single [`Run`].
#[derive(Clone)]
pub struct Agent {
    core: Arc<Core>,
    options: Arc<Options>,
}

/// What all clones of an agent share, whatever their options.
struct Core {
    provider: Arc<dyn Provider>,
    tools: Toolset,
    verified: OnceLock<Result<(), DefinitionError>>,
    /// How many fallbacks from strict schemas it took until the server accepted these tools.
    fallbacks: AtomicU8,
    /// All of the tools, written once for all conversations.
    declarations: Declarations,
}

/// Remembers the latest declaration of one toolset.
#[derive(Default)]
struct Declarations(Mutex<Option<(Strictness, Arc<Declaration>)>>);

impl Agent {
    /// An agent that asks `provider` and may call `tools`.
    pub fn new(provider: impl Provider, tools: impl Into<Toolset>) -> Self {
        Self { core: Core::new(Arc::new(provider), tools.into()), options: Arc::default() }
    }

    /// This agent with other tools, and the same model, options and connections.
    ///
    /// It can [`resume`](Self::resume) this agent's conversations. Where the model allows, they get
    /// a message about the added and removed tools, which keeps their cache and thinking valid.
    #[must_use]
    pub fn with_tools(&self, tools: impl Into<Toolset>) -> Self {
        Self { core: Core::new(Arc::clone(&self.core.provider), tools.into()), ..self.clone() }
    }

    /// Starts a conversation. Await the run for the answer, or read it as a [stream](Run::stream).
    pub fn run(&self, prompt: impl Into<Prompt>) -> Run {
        self.resume(Conversation::new()).prompt(prompt)
    }

    /// Goes on from where a conversation stopped. Add a [`prompt`](Run::prompt) for a follow-up.
    pub fn resume(&self, conversation: impl Into<Conversation>) -> Run {
        Run::new(self.clone(), conversation.into())
    }

    /// Its tools.
    pub fn tools(&self) -> &Toolset {
        &self.core.tools
    }

    fn options_mut(&mut self) -> &mut Options {
        Arc::make_mut(&mut self.options)
    }
}

impl Core {
    fn new(provider: Arc<dyn Provider>, tools: Toolset) -> Arc<Self> {
        let (verified, fallbacks, declarations) = Default::default();
        Arc::new(Self { provider, tools, verified, fallbacks, declarations })
    }

    fn verify(&self) -> Result<(), DefinitionError> {
        self.verified.get_or_init(|| self.tools.verify()).clone()
    }
}

impl Declarations {
    fn get(
        &self,
        strictness: Strictness,
        declare: impl FnOnce() -> Result<Declaration, ErrorKind>,
    ) -> Result<Arc<Declaration>, ErrorKind> {
        let mut latest = lock(&self.0);
        if let Some((_, declaration)) = latest.as_ref().filter(|(known, _)| *known == strictness) {
            return Ok(Arc::clone(declaration));
        }
        let declaration = Arc::new(declare()?);
        trace::not_strict(&declaration);
        Ok(Arc::clone(&latest.insert((strictness, declaration)).1))
    }
}

/// No lock here is held while anything that could leave its data half changed runs.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl fmt::Debug for Agent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut out = f.debug_struct("Agent");
        out.field("model", &self.core.provider.model())
            .field("tools", self.tools())
            .finish_non_exhaustive()
    }
}
