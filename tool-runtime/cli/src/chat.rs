//! `chat`: a conversation on the terminal.

use tool_runtime_core::{Agent, Conversation, Decision, Error, ErrorKind, Event, Outcome, Run};

use super::arguments::Chat;
use super::console::{self, BOLD, DIM, Keyboard, PLAIN, print, remark};
use super::{Cli, Failure};

/// How much of a call or a result is shown in passing.
const EXCERPT_CHARS: usize = 200;

pub(super) async fn run(cli: &Cli, Chat { prompt, model, system }: Chat) -> Result<(), Failure> {
    let model = match (model, &cli.model) {
        (Some(model), _) => model,
        (None, Some(usual)) => usual.parse().map_err(Failure::Usage)?,
        (None, None) => return Err(Failure::Usage("choose a model with --model".into())),
    };
    let agent =
        model.agent(cli.tools.clone()).map_err(|error| Failure::Usage(error.to_string()))?;
    let mut agent = (cli.configure)(agent);
    if let Some(system) = system {
        agent = agent.system(system);
    }
    let keyboard = Keyboard::is_attended().then(Keyboard::new);
    let mut session = Session { agent, conversation: Conversation::new(), keyboard };
    match prompt {
        Some(prompt) => session.answer(prompt).await,
        None => session.converse().await,
    }
}

struct Session {
    agent: Agent,
    conversation: Conversation,
    /// A terminal is read from the start, so that no earlier line answers a question. A single
    /// prompt leaves any other standard input alone.
    keyboard: Option<Keyboard>,
}

impl Session {
    fn keyboard(&mut self) -> &mut Keyboard {
        self.keyboard.get_or_insert_with(Keyboard::new)
    }

    /// A person can go on after a failure or Ctrl-C. A script stops there.
    async fn converse(&mut self) -> Result<(), Failure> {
        let attended = Keyboard::is_attended();
        if attended {
            remark(DIM, "Ctrl-C stops a reply, and Ctrl-D ends the chat.\n");
        }
        loop {
            remark(BOLD, if attended { "> " } else { "" });
            let Some(prompt) = self.keyboard().line().await? else { return Ok(()) };
            if prompt.is_empty() {
                continue;
            }
            match self.answer(prompt).await {
                Err(Failure::Negative(message)) if attended => console::error(&message),
                Err(Failure::Interrupted) if attended => remark(DIM, "\n(stopped)\n"),
                other => other?,
            }
        }
    }

    /// Pausing, unlike an approver, has everything before the question on the screen first.
    async fn answer(&mut self, prompt: String) -> Result<(), Failure> {
        let mut run = self.agent.resume(&self.conversation).prompt(prompt);
        loop {
            match follow(run.pausable()).await? {
                Ok(Outcome::Done(reply)) => {
                    self.conversation = reply.into_conversation();
                    return Ok(());
                }
                Ok(Outcome::Paused(conversation)) => self.conversation = conversation,
                Err(error) => {
                    self.conversation = error.conversation().clone();
                    return Err(match error.kind() {
                        ErrorKind::Cancelled => Failure::Interrupted,
                        _ => Failure::Negative(error.to_string()),
                    });
                }
            }
            self.decide().await?;
            run = self.agent.resume(&self.conversation);
        }
    }

    /// Records nothing until every question is answered, so Ctrl-C leaves no approval behind.
    async fn decide(&mut self) -> Result<(), Failure> {
        let mut decided = self.conversation.clone();
        for call in self.conversation.pending() {
            let decision = if !Keyboard::is_attended() {
                Decision::Deny("It needs approval, and there is no terminal to ask on.".into())
            } else if self.keyboard().approves(&call.name, &call.arguments).await? {
                Decision::Approve
            } else {
                Decision::Deny(String::new())
            };
            decided
                .decide(&call, decision)
                .map_err(|error| Failure::Negative(error.to_string()))?;
        }
        self.conversation = decided;
        Ok(())
    }
}

/// Shows a run as it happens, and cancels it on Ctrl-C.
async fn follow(run: Run<Outcome>) -> Result<Result<Outcome, Error>, Failure> {
    let (handle, mut events) = (run.handle(), run.stream());
    let mut interrupt = Box::pin(tokio::signal::ctrl_c());
    let (mut is_interrupted, mut screen) = (false, Screen::default());
    let ending = loop {
        let event = tokio::select! {
            event = events.next() => event,
            signal = &mut interrupt, if !is_interrupted => {
                is_interrupted = true;
                signal.iter().for_each(|()| handle.cancel());
                continue;
            }
        };
        match event {
            Some(Ok(Event::Done(outcome))) => break Ok(outcome),
            Some(Ok(event)) => screen.show(event)?,
            Some(Err(error)) => break Err(error),
            None => break Err(ErrorKind::Cancelled.into()),
        }
    };
    // A tool that ends the run gives a reply that was never streamed.
    if let (Ok(Outcome::Done(reply)), false) = (&ending, screen.ends_in_text) {
        screen.show(Event::Text(reply.text().to_owned()))?;
    }
    screen.end_line()?;
    Ok(ending)
}

#[derive(Default)]
struct Screen {
    in_line: bool,
    ends_in_text: bool,
}

impl Screen {
    fn show(&mut self, event: Event<Outcome>) -> Result<(), Failure> {
        let aside = match event {
            Event::Text(text) if !text.is_empty() => {
                (self.in_line, self.ends_in_text) = (!text.ends_with('\n'), true);
                return Ok(print(PLAIN, &text)?);
            }
            Event::CallRequested(call) => format!("-> {call}"),
            Event::CallProgress { progress, .. } => format!("   {}", progress.message),
            Event::CallResult { name, result: Ok(output), .. } => format!("<- {name} {output}"),
            Event::CallResult { name, result: Err(error), .. } => format!("<- {name}: {error}"),
            Event::Retry { delay, reason, .. } => {
                format!("(again in {delay:.1?}, after: {reason})")
            }
            _ => return Ok(()),
        };
        self.ends_in_text = false;
        self.end_line()?;
        let more = if aside.chars().nth(EXCERPT_CHARS).is_some() { "…" } else { "" };
        remark(DIM, &(format!("{aside:.EXCERPT_CHARS$}{more}").replace('\n', " ") + "\n"));
        Ok(())
    }

    fn end_line(&mut self) -> Result<(), Failure> {
        Ok(print(PLAIN, if std::mem::take(&mut self.in_line) { "\n" } else { "" })?)
    }
}
