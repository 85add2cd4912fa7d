//! The driver's steps one at a time, for a loop that runs in another process.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::scope::Scope;
use super::{Driver, Outcome, ask};
use crate::agent::answer::{self, Format};
use crate::agent::{Agent, Answer, ClaimStore, Reply};
use crate::conversation::{
    Admission, Budget, Conversation, Error, ErrorKind, Finish, Machine, Message, Prompt, Step,
    ToolCall, Usage,
};
use crate::tool::{Arguments, Call, ToolError};

/// What a driver knows of its run between two steps.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct RunState {
    pub(crate) machine: Machine,
    asking: ask::State,
    earlier: usize,
    prompted: bool,
    answer_retries: u32,
    answer: Value,
    /// The machine's answer has been checked, and the run may end with it.
    pub(crate) accepted: bool,
}

impl RunState {
    pub(crate) fn new(conversation: Conversation) -> Self {
        let (asking, prompted, answer_retries, answer, accepted) = Default::default();
        let earlier = conversation.messages().len();
        let machine = Machine::new(conversation);
        Self { machine, asking, earlier, prompted, answer_retries, answer, accepted }
    }

    pub(crate) fn prompt(&mut self, prompt: Prompt) {
        self.prompted = true;
        self.machine.prompt(prompt);
    }

    pub(crate) fn add(&mut self, message: Message) {
        self.accepted = false;
        self.machine.add(message);
    }

    pub(crate) fn into_reply(mut self, ending: Result<Finish, ErrorKind>) -> Result<Reply, Error> {
        let conversation = std::mem::take(self.machine.conversation_mut());
        match ending {
            Ok(finish) => Ok(Reply::new(finish, conversation, self.earlier, self.machine.usage())),
            Err(kind) => Err(Error::new(kind, conversation, self.machine.usage())),
        }
    }

    pub(crate) fn into_answer<T: DeserializeOwned>(
        mut self,
        ending: Result<Finish, ErrorKind>,
    ) -> Result<Answer<T>, Error> {
        let value = self.answer.take();
        answer::conclude(self.into_reply(ending)?, value)
    }

    /// Trades places with the driver's own state.
    fn swap(&mut self, driver: &mut Driver) {
        std::mem::swap(&mut self.machine, &mut driver.machine);
        std::mem::swap(&mut self.asking, &mut driver.asking);
        std::mem::swap(&mut self.prompted, &mut driver.prompted);
        std::mem::swap(&mut self.answer_retries, &mut driver.answer_retries);
        std::mem::swap(&mut self.answer, &mut driver.answer);
    }
}

/// An agent that does single steps.
#[derive(Clone)]
pub(crate) struct Steps {
    pub(crate) agent: Agent,
    format: Option<Format>,
}

impl Steps {
    pub(crate) fn new(agent: Agent) -> Self {
        Self { agent, format: None }
    }

    pub(crate) fn answer<T: DeserializeOwned + JsonSchema>(&mut self) {
        self.format = Some(Format::of::<T>());
    }

    pub(crate) fn limits(&self) -> (Budget, Option<Duration>) {
        (self.agent.options.budget, self.agent.options.max_time)
    }

    /// Refuses broken tools, and the options that need the whole run in one process.
    pub(crate) fn verify_agent(&self) -> Result<(), ErrorKind> {
        let options = &self.agent.options;
        let local = [
            (options.approver.is_some(), "approver", "decide with `Execution::decide`"),
            (options.checkpoint.is_some(), "checkpoint", "the workflow records every step"),
            (options.start_early, "start_calls_early", "a call starts once its reply is recorded"),
        ];
        let refusals = local
            .iter()
            .filter(|(is_set, ..)| *is_set)
            .map(|(_, option, instead)| format!("`{option}` does not work on Temporal: {instead}"));
        match Vec::from_iter(refusals).join("; ") {
            refusals if refusals.is_empty() => self.agent.core.verify(),
            refusals => Err(ErrorKind::Config(refusals)),
        }
    }

    /// Refuses whatever a local run would refuse before its first request.
    pub(crate) fn verify_run(&self) -> Result<(), ErrorKind> {
        Scope::new(&self.driver(Conversation::new())).map(drop)
    }

    fn driver(&self, conversation: Conversation) -> Driver {
        let mut driver = Driver::new(self.agent.clone(), conversation);
        driver.format.clone_from(&self.format);
        driver
    }

    /// Asks the model if that is next, and then reviews its calls or checks the answer.
    pub(crate) async fn ask(&self, state: &mut RunState) {
        let mut driver = self.driver(Conversation::new());
        state.swap(&mut driver);
        match driver.take_turn().await {
            Ok(accepted) => state.accepted = accepted,
            Err(why) => driver.machine.fail(why),
        }
        state.swap(&mut driver);
    }

    /// The outer error is a worker that cannot do this run. The inner one is fit for the model.
    pub(crate) async fn review(
        &self,
        conversation: &str,
        request: &ToolCall,
    ) -> Result<Result<Admission, ToolError>, ErrorKind> {
        let scope = Scope::new(&self.driver(Conversation::with_id(conversation)))?;
        Ok(scope.review(request).await.map(|(_, admission)| admission).map_err(|error| {
            scope.for_model(&request.name, Err(error)).expect_err("an error stays an error")
        }))
    }

    /// Runs a reviewed call, and also returns what the agents that it called have used.
    pub(crate) async fn call(
        &self,
        conversation: &str,
        request: &ToolCall,
        earlier_calls: u32,
    ) -> (Outcome, Vec<(Usage, Option<f64>)>) {
        let driver = self.driver(Conversation::with_id(conversation));
        let outcome = async {
            let scope = Scope::new(&driver).map_err(|why| ToolError::new(why).end_run())?;
            let arguments = Arguments::from(&request.arguments);
            let call =
                Call::new(scope.tools.find(&request.name)?, arguments, scope.origin(request))?;
            let _ = call.origin().earlier_calls.set(earlier_calls);
            Arc::new(scope).execute(call).await
        };
        (outcome.await, driver.ledger.take())
    }

    /// Claims `key` in the agent's claim store, or in `fallback` if it has none.
    pub(crate) async fn claim(
        &self,
        key: &str,
        fallback: &impl ClaimStore,
    ) -> Result<bool, ErrorKind> {
        let won = match &self.agent.options.claims {
            Some(store) => store.claim(key).await,
            None => fallback.claim(key).await,
        };
        won.map_err(|error| ErrorKind::Store(error.to_string()))
    }
}

impl Driver {
    /// Says whether the run now has an answer that it may end with.
    async fn take_turn(&mut self) -> Result<bool, ErrorKind> {
        let scope = Arc::new(Scope::new(self)?);
        self.asking.retreats = self.asking.retreats.max(self.agent.core.retreats.load(Relaxed));
        if self.machine.next() == Step::Ask {
            self.ask(&scope).await?;
        }
        loop {
            match self.machine.next() {
                Step::Review(index) => self.review(&scope, index).await?,
                Step::End(Ok(finish)) => return self.accepts(&finish),
                _ => return Ok(false),
            }
        }
    }
}
