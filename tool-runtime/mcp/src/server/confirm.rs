//! Asks the client's user before a `confirm` tool runs.

use std::collections::VecDeque;
use std::hash::{BuildHasher, RandomState};
use std::sync::{Mutex, MutexGuard, PoisonError};

use rmcp::model::{
    CallToolRequestParams, ElicitRequest, ElicitRequestParams, ElicitResult, ElicitationAction,
    ElicitationSchema, InputRequest, InputRequiredResult,
};
use serde::Deserialize;
use tool_runtime_core::text::inert;
use uuid::Uuid;

use super::handler::Incoming;

/// Names both the question and its one field.
const APPROVE: &str = "approve";
/// Past this the oldest is forgotten, and its user is asked again.
const MAX_OPEN_QUESTIONS: usize = 4_096;

pub(super) enum Decision {
    Approved,
    Refused(String),
    /// The client is to repeat the call with the answer.
    Ask(InputRequiredResult),
}

/// The questions that clients of revision 2026-07-28 have yet to answer.
///
/// An answer counts once, and only for the tool and arguments that the user was shown.
#[derive(Default)]
pub(super) struct Questions {
    open: Mutex<VecDeque<Question>>,
    hasher: RandomState,
}

#[derive(PartialEq)]
struct Question {
    ticket: String,
    call_hash: u64,
}

impl Questions {
    pub(super) async fn decide(
        &self,
        tool: &str,
        arguments: &str,
        params: &CallToolRequestParams,
        request: &Incoming,
    ) -> Decision {
        let elicitation = request.client_capabilities().and_then(|client| client.elicitation);
        if !elicitation.is_some_and(|elicitation| elicitation.supports_form()) {
            return Decision::Refused(format!(
                "`{tool}` needs the user's approval, and this client cannot ask for it (it lacks \
                 MCP elicitation)"
            ));
        }
        if request.protocol_version().is_none_or(|version| version.has_initialize()) {
            return match request.peer.create_elicitation(form(tool, arguments)).await {
                Ok(answer) => read(answer),
                Err(error) => Decision::Refused(format!("asking for approval failed ({error})")),
            };
        }
        let call_hash = self.hasher.hash_one((tool, arguments));
        if let Some(answer) = self.take_answer(params, call_hash) {
            return read(answer);
        }
        let question = InputRequest::Elicitation(ElicitRequest::new(form(tool, arguments)));
        let questions = [(APPROVE.to_owned(), question)].into();
        Decision::Ask(InputRequiredResult::new(Some(questions), Some(self.add(call_hash))))
    }

    fn add(&self, call_hash: u64) -> String {
        let ticket = Uuid::new_v4().to_string();
        let mut open = self.open();
        open.truncate(MAX_OPEN_QUESTIONS - 1);
        open.push_front(Question { ticket: ticket.clone(), call_hash });
        ticket
    }

    fn take_answer(&self, params: &CallToolRequestParams, call_hash: u64) -> Option<ElicitResult> {
        let answer =
            ElicitResult::deserialize(params.input_responses.as_ref()?.get(APPROVE)?).ok()?;
        let answered = Question { ticket: params.request_state.clone()?, call_hash };
        let mut open = self.open();
        let position = open.iter().position(|question| *question == answered)?;
        open.remove(position).and(Some(answer))
    }

    fn open(&self) -> MutexGuard<'_, VecDeque<Question>> {
        self.open.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The field has no default, so a client that accepts forms unseen approves nothing.
fn form(tool: &str, arguments: &str) -> ElicitRequestParams {
    let fields = ElicitationSchema::builder().required_bool_with(APPROVE, |it| it.title("Approve"));
    ElicitRequestParams::FormElicitationParams {
        meta: None,
        message: format!("Run `{tool}` with these arguments?\n{}", inert(arguments)),
        requested_schema: fields.build_unchecked(),
    }
}

fn read(answer: ElicitResult) -> Decision {
    match (answer.action, answer.content) {
        (ElicitationAction::Accept, Some(fields)) if fields[APPROVE] == true => Decision::Approved,
        _ => Decision::Refused("the user did not approve this call".into()),
    }
}
