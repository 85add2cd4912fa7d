//! Performs the effects that need the agent: its provider, its tools and its hooks.

mod calls;
mod requests;

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::answer::Format;
use super::claims::IN_MEMORY;
use super::events::{Event, Sink};
use super::subagent::Ledger;
use super::{Agent, ClaimStore, Declarations};
use crate::conversation::machine::{Effect, Forcing, Input, Machine, Notice, Settings};
use crate::conversation::{Error, ErrorKind, Usage};
use crate::provider::ToolChoice;
use crate::tool::{Context, Toolset};

/// An agent as one run sees it. It performs the [`Effect`]s that need a provider, tools or hooks,
/// for a driver of a [`Machine`].
pub struct Runner {
    pub(super) agent: Agent,
    /// The agent's tools that the hooks offer to this run.
    pub(super) tools: Toolset,
    pub(super) format: Option<Format>,
    pub(super) events: Sink,
    pub(super) ledger: Arc<Ledger>,
    pub(super) cancellation: CancellationToken,
    /// The functions that run apart from their timeout.
    pub(super) functions: TaskTracker,
    context: Context,
    conversation: Arc<str>,
    /// For a run whose tools are not exactly the agent's.
    declarations: Declarations,
}

impl Runner {
    /// A runner for the conversation with this id.
    pub fn new(agent: Agent, conversation_id: &str) -> Self {
        let (context, hooks) = (agent.options.context.clone(), &agent.options.hooks);
        let is_offered = |tool: &&_| hooks.iter().all(|hook| hook.offers(tool, &context));
        let offered = Vec::from_iter(agent.tools().iter().filter(is_offered));
        let tools = match offered.len() == agent.tools().iter().len() {
            true => agent.tools().clone(),
            false => offered.into_iter().cloned().collect(),
        };
        let (format, events, ledger, cancellation, functions, declarations) = Default::default();
        let conversation = conversation_id.into();
        Self {
            agent,
            tools,
            format,
            events,
            ledger,
            cancellation,
            functions,
            context,
            conversation,
            declarations,
        }
    }

    /// Asks for the final answer as a `T`, like [`Run::answer`](crate::Run::answer).
    #[must_use]
    pub fn answer<T: serde::de::DeserializeOwned + schemars::JsonSchema>(self) -> Self {
        Self { format: Some(Format::of::<T>()), ..self }
    }

    /// Refuses whatever would only fail later.
    ///
    /// # Errors
    /// A tool, the context, the tool choice or the answer's type cannot work.
    pub fn verify(&self) -> Result<(), Error> {
        self.agent.core.verify()?;
        self.tools.iter().try_for_each(|tool| tool.verify_context(&self.context))?;
        let why = match (&self.agent.options.tool_choice, self.format.as_ref().map(Format::verify))
        {
            (ToolChoice::Tool(name), _) if self.tools.get(name).is_none() => {
                format!("`tool_choice` names `{name}`, which this run does not have")
            }
            (ToolChoice::Any, _) if self.tools.iter().len() == 0 => {
                "`tool_choice` demands a call, and this run has no tools".into()
            }
            (_, Some(Err(problem))) => format!("the answer's type cannot be used: {problem}"),
            _ => return Ok(()),
        };
        Err(ErrorKind::Config(why).into())
    }

    /// What to [begin](Input::Begin) a machine with.
    pub fn settings(&self) -> Settings {
        let options = &self.agent.options;
        Settings {
            budget: options.budget,
            max_retries: options.retries,
            has_checkpoints: options.checkpoint.is_some(),
            forcing: if options.choice_lasts {
                Forcing::EveryReply
            } else {
                Forcing::FirstReplyToPrompt
            },
            fallbacks: self.agent.core.fallbacks.load(Relaxed),
            answer_instruction: self.format.as_ref().map(Format::instruction),
        }
    }

    /// The agent's `max_time`, which the driver has to keep.
    pub fn max_time(&self) -> Option<Duration> {
        self.agent.options.max_time
    }

    /// The names of the agent's options that only its own driver acts on.
    pub fn local_options(&self) -> Vec<&'static str> {
        let options = &self.agent.options;
        let local = [
            ("approver", options.approver.is_some()),
            ("checkpoint", options.checkpoint.is_some()),
            ("start_calls_early", options.start_early),
        ];
        local.into_iter().filter_map(|(name, is_set)| is_set.then_some(name)).collect()
    }

    /// Performs the effects of one turn: the request with its retries, and then the reviews of its
    /// calls or the check of its answer. None of them changes anything outside the machine.
    pub async fn take_turn(&self, machine: &mut Machine) {
        let turns = machine.turns();
        loop {
            let input = match machine.poll() {
                Effect::Declare(_) if machine.turns() > turns => return,
                Effect::Ask => self.ask(machine, &mut Usage::default(), |_, _| {}).await,
                Effect::Review(job) => Input::Reviewed(job.position, self.review(&job).await),
                other => match self.support_request(machine, other).await {
                    Some(input) => input,
                    None => return,
                },
            };
            machine.handle(input);
            self.publish(machine);
        }
    }

    /// Performs the effects before and after a request. `None` for any other.
    pub(super) async fn support_request(&self, machine: &Machine, effect: Effect) -> Option<Input> {
        Some(match effect {
            Effect::Declare(strictness) => {
                self.declare(strictness).map_or_else(Input::Failed, Input::Declared)
            }
            Effect::Recover(error) => Input::Recovered(self.recover(machine, &error)),
            Effect::Sleep(time) => {
                tokio::time::sleep(time).await;
                Input::Slept
            }
            Effect::CheckAnswer => Input::AnswerChecked(self.format.as_ref()?.read(machine)),
            _ => return None,
        })
    }

    /// Claims `key` in the agent's claim store, or in `fallback` if it has none.
    ///
    /// # Errors
    /// The store failed.
    pub async fn claim(&self, key: &str, fallback: &impl ClaimStore) -> Result<bool, Error> {
        let won = match &self.agent.options.claims {
            Some(store) => store.claim(key).await,
            None => fallback.claim(key).await,
        };
        won.map_err(|error| Error::caused(ErrorKind::Store, error))
    }

    /// Passes on what the machine has done by itself.
    pub(super) fn publish(&self, machine: &mut Machine) {
        for notice in machine.notices.drain(..) {
            match notice {
                Notice::CallRequested(call) => self.events.send(|| Event::CallRequested(call)),
                Notice::CallResult { id, name, result } => {
                    self.events.send(|| Event::CallResult { id, name, result })
                }
                Notice::Retry { attempt, delay, reason } => {
                    self.events.send(|| Event::Retry { attempt, delay, reason })
                }
                Notice::Used(usage, cost) => {
                    self.ledger.report_to_callers((usage, cost));
                    self.events.send(|| Event::Usage(usage));
                }
                Notice::FellBack(fallbacks) => {
                    _ = self.agent.core.fallbacks.fetch_max(fallbacks, Relaxed)
                }
                Notice::Unclaimed(key) if self.agent.options.claims.is_none() => {
                    IN_MEMORY.announce(&key)
                }
                Notice::Unclaimed(_) => {}
            }
        }
    }
}

impl fmt::Debug for Runner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Runner").field("agent", &self.agent).finish_non_exhaustive()
    }
}
