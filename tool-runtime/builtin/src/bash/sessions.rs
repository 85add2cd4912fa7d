//! Which shell a call belongs to, and whether that shell is still the one the model knows.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use tool_runtime_core::tooling::History;
use tool_runtime_core::{Call, ToolError};

use super::Bash;
use super::shell::{Ending, Finished, Shell};
use crate::{lock, required};

/// How many conversations are remembered after their shell has gone.
const MAX_REMEMBERED: usize = 10_000;
const FRESH: &str = "The next command gets a fresh shell, with none of the earlier folder changes, \
                     variables or background jobs.";
const RESTARTED: &str = "The shell was restarted.";

pub(super) struct Sessions {
    bash: Bash,
    all: Mutex<HashMap<String, Arc<tokio::sync::Mutex<Session>>>>,
}

#[derive(Default)]
struct Session {
    state: State,
    /// What [`History::earlier_calls`] will be next, unless calls run somewhere else.
    calls: u32,
    used: Option<Instant>,
}

#[derive(Default)]
enum State {
    /// The model expects a fresh shell.
    #[default]
    Fresh,
    Running(Shell),
    /// The shell has gone, and the model has yet to hear.
    Lost,
    /// The model is told in this turn, so its other calls of the turn still count on the old shell.
    Told(String),
}

impl Sessions {
    pub(super) fn new(bash: Bash) -> Self {
        Self { bash, all: Mutex::default() }
    }

    pub(super) async fn run(&self, call: &Call) -> Result<String, ToolError> {
        let Some(conversation) = call.conversation_id() else {
            let mut result = self.run_in(&mut Session::default(), call).await?;
            note(&mut result, "This call is part of no conversation, so its shell ended with it.");
            return Ok(result);
        };
        let session = Arc::clone(lock(&self.all).entry(conversation.into()).or_default());
        let mut session = session.lock().await;
        self.run_in(&mut session, call).await
    }

    async fn run_in(&self, session: &mut Session, call: &Call) -> Result<String, ToolError> {
        session.catch_up(call);
        let mut command = call.argument::<Option<&str>>("command")?;
        if call.argument::<Option<bool>>("restart")? == Some(true) {
            session.state = State::Fresh;
            command = command.filter(|command| !command.is_empty());
            if command.is_none() {
                return Ok(RESTARTED.into());
            }
        }
        let command = required(command, "command")?;
        if command.contains('\0') {
            return Err(ToolError::new("Not run: Bash cannot take a NUL character in a command."));
        }
        let report = self.shell(session, call)?.run(command, &self.bash).await;
        session.used = Some(Instant::now());
        if !matches!(report.ending, Ending::Command(_)) {
            session.state = State::told(call);
        }
        self.describe(report)
    }

    fn shell<'a>(&self, session: &'a mut Session, call: &Call) -> Result<&'a mut Shell, ToolError> {
        if matches!(session.state, State::Fresh) {
            self.make_room()?;
            session.state = State::Running(Shell::start(&self.bash)?);
        }
        match &mut session.state {
            State::Running(shell) => Ok(shell),
            state => {
                *state = State::told(call);
                Err(ToolError::new(format!(
                    "Not run: the shell that this command was written for is gone. {FRESH} Send it \
                     again with the setup that it needs, and with `restart` true if this recurs."
                )))
            }
        }
    }

    /// Ends the longest idle shell if the caller's would be one too many.
    fn make_room(&self) -> Result<(), ToolError> {
        let mut all = lock(&self.all);
        let (mut idle, mut gone, mut busy) = (Vec::new(), Vec::new(), 0);
        for (conversation, session) in all.iter() {
            // Whoever else holds a session is using it, or is about to.
            match session.try_lock().ok().filter(|_| Arc::strong_count(session) == 1) {
                None => busy += 1,
                Some(mut session) => match session.has_shell() {
                    true => idle.push(session),
                    false => gone.push((session.used, conversation)),
                },
            }
        }
        let max = self.bash.max_shells;
        if busy > max {
            let message = format!("Not run: all {max} shells are busy. Try again in a moment.");
            return Err(ToolError::new(message));
        }
        idle.sort_by_key(|session| session.used);
        let too_many = (busy + idle.len()).saturating_sub(max);
        idle.into_iter().take(too_many).for_each(|mut session| session.state = State::Lost);
        if gone.len() > MAX_REMEMBERED {
            gone.sort();
            let oldest = gone[..MAX_REMEMBERED / 10].iter().map(|(_, id)| id.to_string());
            oldest.collect::<Vec<_>>().iter().for_each(|id| _ = all.remove(id));
        }
        Ok(())
    }

    /// A command that fails is still a result: errors lose the query strings of their URLs.
    fn describe(&self, Finished { mut output, ending }: Finished) -> Result<String, ToolError> {
        let remark = match ending {
            Ending::Command(0) if !output.trim().is_empty() => return Ok(output),
            Ending::Command(code) => format!("Exit code {code}."),
            Ending::Shell(Some(code)) => format!("Exit code {code}. The shell has exited. {FRESH}"),
            Ending::Shell(None) => format!("The shell was killed, or could not start. {FRESH}"),
            Ending::TimedOut => format!(
                "The command timed out after {:?}, and was ended with its shell. {FRESH}",
                self.bash.timeout
            ),
        };
        note(&mut output, &remark);
        match ending {
            Ending::Command(_) | Ending::Shell(Some(_)) => Ok(output),
            Ending::Shell(None) | Ending::TimedOut => Err(ToolError::new(output)),
        }
    }
}

impl Session {
    /// Takes in what has happened since the last call, here or in another process.
    fn catch_up(&mut self, call: &Call) {
        let history = call.context::<History>().ok();
        if let Some(history) = history.filter(|history| history.earlier_calls() != self.calls) {
            self.state = if expects_fresh_shell(history) { State::Fresh } else { State::Lost };
        } else if matches!(&self.state, State::Told(reply) if Some(&**reply) != history.map(History::reply_key))
        {
            self.state = State::Fresh;
        }
        self.has_shell();
        self.calls = history.map_or(0, History::earlier_calls).saturating_add(1);
        self.used = Some(Instant::now());
    }

    /// Also lets go of a shell that has ended by itself.
    fn has_shell(&mut self) -> bool {
        if matches!(&self.state, State::Running(shell) if !shell.is_alive()) {
            self.state = State::Lost;
        }
        matches!(self.state, State::Running(_))
    }
}

impl State {
    fn told(call: &Call) -> Self {
        call.context::<History>().map_or(Self::Fresh, |it| Self::Told(it.reply_key().into()))
    }
}

/// For a call that follows calls in other processes, where only the history can tell.
fn expects_fresh_shell(history: &History) -> bool {
    let says_so = |result: String| result.contains(FRESH) || result.starts_with(RESTARTED);
    history.earlier_calls() == 0 || history.previous_result().is_some_and(says_so)
}

fn note(output: &mut String, remark: &str) {
    let gap = if output.is_empty() || output.ends_with('\n') { "" } else { "\n" };
    output.extend([gap, "[", remark, "]"]);
}
