//! One set of behaviours, each tested on all three wire protocols. No test asks which it is on.

/// Runs each of these functions of a [`Protocol`] once per protocol.
macro_rules! on_every_protocol {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            on_every_protocol!(@each $test: messages Messages, responses Responses, chat Chat);
        }
    )*};
    (@each $test:ident: $($name:ident $protocol:ident),*) => {$(
        #[tokio::test]
        async fn $name() {
            super::$test(crate::Protocol::$protocol).await;
        }
    )*};
}

mod answers;
mod arguments;
mod calls;
mod fallbacks;
mod history;
mod ids;
mod shop;
mod streams;
mod trouble;
mod usage;

use std::ops::Deref;
use std::sync::Arc;

use shop::Ledger;
use tool_runtime::testing::{ScriptedModel, Turn};
use tool_runtime::{Agent, Conversation, Event, Run, Toolset};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Protocol {
    Messages,
    Responses,
    Chat,
}

impl Protocol {
    const ALL: [Self; 3] = [Self::Messages, Self::Responses, Self::Chat];

    async fn start(self, turns: impl IntoIterator<Item = Turn>) -> Scene {
        Scene { protocol: self, model: ScriptedModel::start(turns).await, ledger: Arc::default() }
    }
}

/// A scripted model, and the shop that it talks to.
struct Scene {
    protocol: Protocol,
    model: ScriptedModel,
    ledger: Arc<Ledger>,
}

impl Scene {
    fn agent(&self) -> Agent {
        self.agent_with(shop::toolset())
    }

    fn agent_with(&self, tools: Toolset) -> Agent {
        let agent = match self.protocol {
            Protocol::Messages => Agent::new(self.anthropic("claude-haiku-4-5"), tools),
            Protocol::Responses => Agent::new(self.openai("gpt-6-sol"), tools),
            Protocol::Chat => Agent::new(self.compatible("qwen3"), tools),
        };
        agent.context(Arc::clone(&self.ledger))
    }

    /// What the tools have done.
    fn done(&self) -> Vec<String> {
        self.ledger.entries.lock().unwrap().clone()
    }

    /// The results in the latest request.
    fn results(&self) -> Vec<String> {
        self.calls().into_iter().map(|call| call.result).collect()
    }

    fn last_body(&self) -> String {
        String::from_utf8(self.requests().pop().unwrap().bytes().into()).unwrap()
    }
}

impl Deref for Scene {
    type Target = ScriptedModel;

    fn deref(&self) -> &ScriptedModel {
        &self.model
    }
}

/// Every test also shows that no request broke the API's rules.
impl Drop for Scene {
    fn drop(&mut self) {
        let refusals = self.refusals();
        assert!(refusals.is_empty() || std::thread::panicking(), "{refusals:#?}");
    }
}

fn saved_and_loaded(conversation: &Conversation) -> Conversation {
    serde_json::from_str(&serde_json::to_string(conversation).unwrap()).unwrap()
}

async fn events_of(run: Run) -> Vec<Event> {
    futures_util::TryStreamExt::try_collect(run.stream()).await.unwrap()
}
