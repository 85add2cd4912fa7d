//! Measures how often a model makes the right calls.

mod matching;
mod scorecard;

use std::time::Instant;

use futures_util::{StreamExt, stream};
use indicatif::{ProgressBar, ProgressStyle};
use matching::Named;
pub use scorecard::{CaseResult, Grade, Scorecard};
use serde_json::Value;
use tool_runtime_core::{
    Agent, Call, Error, ErrorKind, Event, Hook, Limit, ToolCall, Usage, Verdict,
};

/// A question, and the calls that a model should answer it with.
#[derive(Clone, Debug)]
#[must_use]
pub struct Case {
    question: String,
    expected: Vec<Named>,
}

impl Case {
    /// A question that should get no call, until some are [expected](Self::expect).
    pub fn new(question: impl Into<String>) -> Self {
        Self { question: question.into(), expected: Vec::new() }
    }

    /// Expects one more call, in any order with the others.
    ///
    /// `accepted` lists the right values of each parameter, as the Berkeley leaderboard's answer
    /// files do: `{"city": ["Paris"], "unit": ["celsius", ""]}`. An accepted `""` means that the
    /// parameter may be left out, and an object holds such lists in turn. A value that is not a
    /// list is the only right one, so a list parameter needs two pairs of brackets.
    pub fn expect(mut self, tool: impl Into<String>, accepted: Value) -> Self {
        self.expected.push((tool.into(), accepted));
        self
    }
}

/// Asks a model each case's question once, and grades the calls in its reply. No tool is run.
///
/// A progress bar shows on standard error if that is a terminal.
///
/// ```no_run
/// use tool_runtime::testing::{Case, Evaluation};
/// use tool_runtime::{Agent, json};
///
/// # async fn example(agent: Agent) {
/// let cases = [
///     Case::new("Is it raining in Paris?").expect("get_weather", json!({ "city": "Paris" })),
///     Case::new("Who wrote Hamlet?"),
/// ];
/// println!("{}", Evaluation::new().cases(&agent, cases).run().await);
/// # }
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Evaluation {
    cases: Vec<(Agent, Case)>,
    concurrency: usize,
}

impl Evaluation {
    /// An evaluation with no cases yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds cases for `agent`, which supplies the model, the tools and the system prompt.
    pub fn cases(mut self, agent: &Agent, cases: impl IntoIterator<Item = Case>) -> Self {
        self.cases.extend(cases.into_iter().map(|case| (agent.clone(), case)));
        self
    }

    /// How many questions are asked at once. The default is 1, which keeps latencies comparable.
    pub fn concurrency(self, questions: usize) -> Self {
        Self { concurrency: questions, ..self }
    }

    /// Runs all cases. One whose request fails is graded as such, and the others go on.
    pub async fn run(self) -> Scorecard {
        let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} cases, {eta} left");
        let progress = ProgressBar::new(self.cases.len() as u64)
            .with_style(style.expect("the template is valid"));
        progress.tick();
        let results = stream::iter(self.cases)
            .map(|(agent, case)| attempt(agent, case))
            .buffered(self.concurrency.max(1))
            .inspect(|_| progress.inc(1));
        let report = Scorecard { cases: results.collect().await };
        progress.finish_and_clear();
        report
    }
}

struct RunNothing;

impl Hook for RunNothing {
    async fn before(&self, _: &Call) -> Verdict {
        Verdict::Refuse("this is an evaluation".into())
    }
}

async fn attempt(agent: Agent, case: Case) -> CaseResult {
    let started = Instant::now();
    let mut events = agent.run(&case.question).hook(RunNothing).max_turns(1).stream();
    let (mut calls, mut usage, mut ending) = (Vec::new(), Usage::default(), None);
    while let Some(event) = events.next().await {
        match event {
            Ok(Event::CallRequested(call)) => calls.push(call),
            Ok(Event::Usage(more)) => usage += more,
            Ok(_) => {}
            Err(error) => ending = Some(error),
        }
    }
    let latency = started.elapsed();
    let grade = grade(&agent, &case, &calls, ending);
    CaseResult { question: case.question, calls, grade, latency, usage }
}

fn grade(agent: &Agent, case: &Case, calls: &[ToolCall], ending: Option<Error>) -> Grade {
    // After calls, the run ends in an error only because it is not allowed to go on.
    if let Some(error) = ending.filter(|_| calls.is_empty()) {
        return match error.kind() {
            ErrorKind::Api(_)
            | ErrorKind::Config(_)
            | ErrorKind::Limit(Limit::Time(_) | Limit::Turns(_)) => {
                Grade::Failed(error.to_string())
            }
            _ => Grade::Wrong(error.to_string()),
        };
    }
    let parse = |json: &str| serde_json::from_str(json).unwrap_or_default();
    let calls: Vec<_> =
        calls.iter().map(|call| (call.name.clone(), parse(&call.arguments))).collect();
    let schema_of =
        |name: &str| parse(agent.tools().get(name).map_or("{}", |tool| tool.schema().json()));
    matching::judge(&case.expected, &calls, schema_of).map_or_else(Grade::Wrong, |()| Grade::Right)
}
