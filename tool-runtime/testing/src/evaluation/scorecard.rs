//! The outcome of an evaluation.

use std::fmt;
use std::time::Duration;

use tool_runtime_core::{ToolCall, Usage};

/// How a model did. It displays as a list of the misses and a summary.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Scorecard {
    /// One result per case, in the order in which the cases were added.
    pub cases: Vec<CaseResult>,
}

/// How a model did on one case.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CaseResult {
    /// What it was asked.
    pub question: String,
    /// The calls that it made.
    pub calls: Vec<ToolCall>,
    /// Whether those were the expected ones.
    pub grade: Grade,
    /// The time until its reply was complete, retries included.
    pub latency: Duration,
    /// The tokens that it used.
    pub usage: Usage,
}

/// Whether a reply had the expected calls.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Grade {
    /// It did.
    Right,
    /// It had other calls, or was cut off or refused, as this says.
    Wrong(String),
    /// There was no reply to grade, for this reason.
    Failed(String),
}

impl Scorecard {
    /// How many cases were right.
    pub fn right(&self) -> usize {
        self.cases.iter().filter(|case| case.grade == Grade::Right).count()
    }

    /// How many cases got no reply to grade.
    pub fn failed(&self) -> usize {
        self.cases.iter().filter(|case| matches!(case.grade, Grade::Failed(_))).count()
    }

    /// The share of all cases that were right, from 0 to 1. Failed ones count as not right.
    pub fn accuracy(&self) -> f64 {
        self.right() as f64 / self.cases.len().max(1) as f64
    }

    /// The latency within which this many percent of the cases ended: 50 gives the median.
    pub fn latency(&self, percentile: u8) -> Duration {
        let mut sorted: Vec<_> = self.cases.iter().map(|case| case.latency).collect();
        sorted.sort_unstable();
        let rank = (sorted.len() * usize::from(percentile.min(100))).div_ceil(100);
        sorted.get(rank.saturating_sub(1)).copied().unwrap_or_default()
    }

    /// The tokens of all cases.
    pub fn usage(&self) -> Usage {
        let mut sum = Usage::default();
        self.cases.iter().for_each(|case| sum += case.usage);
        sum
    }
}

impl fmt::Display for Scorecard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // The reasons quote the model, and are headed for a terminal.
        let plain = |text: &str| text.replace(char::is_control, " ");
        for case in &self.cases {
            let (label, why) = match &case.grade {
                Grade::Right => continue,
                Grade::Wrong(why) => ("wrong", why),
                Grade::Failed(why) => ("failed", why),
            };
            writeln!(f, "{label:9}{:.200}\n{:9}{:.300}", plain(&case.question), "", plain(why))?;
        }
        let (percent, usage) = (self.accuracy() * 100.0, self.usage());
        write!(f, "accuracy {} of {} ({percent:.1}%)", self.right(), self.cases.len())?;
        if self.failed() > 0 {
            write!(f, "; {} got no reply", self.failed())?;
        }
        writeln!(f, "\nlatency  {:.2?} median, {:.2?} at 95%", self.latency(50), self.latency(95))?;
        write!(f, "tokens   {} in, {} out", usage.total_input_tokens(), usage.output_tokens)
    }
}
