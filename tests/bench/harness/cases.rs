//! What is measured, on which clients, and against which goal.

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use workload::{Job, Protocol, Task};

use crate::billing;
use crate::client::Outcome;
use crate::mock::{SLEEPS, Script};
use crate::table::Goal::{self, BestPeer, Client, Value as AtMost};

const ALL: &[&str] = &["ours", "floor", "genai", "misanthropic", "rig"];
const PEERS: &[&str] = &["ours", "genai", "misanthropic", "rig"];
const OURS: &[&str] = &["ours"];
const FLOOR: &[&str] = &["ours", "floor"];

#[derive(Clone)]
pub struct Case {
    pub clients: &'static [&'static str],
    pub job: Job,
    pub script: Script,
    pub rows: Vec<Reading>,
}

/// One number that is read off a case.
#[derive(Clone)]
pub struct Reading {
    pub label: String,
    pub goals: Vec<Goal>,
    pub read: fn(&Case, &Outcome) -> Result<f64>,
}

impl Case {
    fn conversations(clients: &'static [&'static str], count: usize, turns: usize) -> Self {
        let (job, script) =
            (Job { count, ..Job::default() }, Script { turns, tools: 20, ..Script::default() });
        Self { clients, job, script, rows: Vec::new() }
    }

    fn task(mut self, task: Task, size: usize) -> Self {
        (self.job.task, self.job.size) = (task, size);
        self
    }

    fn with(mut self, change: impl FnOnce(&mut Job, &mut Script)) -> Self {
        change(&mut self.job, &mut self.script);
        self
    }

    fn row(
        mut self,
        label: impl Into<String>,
        read: fn(&Case, &Outcome) -> Result<f64>,
        goals: &[Goal],
    ) -> Self {
        self.rows.push(Reading { label: label.into(), goals: goals.to_vec(), read });
        self
    }
}

fn micros_per_turn(case: &Case, outcome: &Outcome) -> Result<f64> {
    Ok(micros_each(case, outcome)? / case.script.turns as f64)
}

fn micros_each(case: &Case, outcome: &Outcome) -> Result<f64> {
    Ok(outcome.report.cpu_seconds * 1e6 / case.job.count.max(1) as f64)
}

fn millis_each(case: &Case, outcome: &Outcome) -> Result<f64> {
    Ok(micros_each(case, outcome)? / 1e3)
}

fn definition_bytes(_: &Case, outcome: &Outcome) -> Result<f64> {
    let Some((_, body)) = outcome.log.requests.first() else {
        return Ok(outcome.report.bytes as f64);
    };
    let mut tool = serde_json::from_slice::<Value>(body)?["tools"][0].take();
    // A request has one such marker, however many tools it has.
    tool.as_object_mut().context("no tool")?.remove("cache_control");
    let text = tool.to_string();
    for doc in [
        "Still buying from us.",
        "First year of trade.",
        "Within a box around the city.",
        "Further conditions.",
    ] {
        ensure!(text.contains(doc), "the definition lost {doc:?}");
    }
    Ok(text.len() as f64)
}

fn turn_millis(_: &Case, outcome: &Outcome) -> Result<f64> {
    let [.., (asked, _), (answered, _)] = &outcome.log.requests[..] else {
        anyhow::bail!("no turn")
    };
    Ok((*answered - *asked).as_secs_f64() * 1e3)
}

fn billed_thousands(_: &Case, outcome: &Outcome) -> Result<f64> {
    Ok(billing::billed(outcome.log.requests.iter().map(|(_, body)| &body[..]))? / 1e3)
}

/// Each client beside its peers.
pub fn main_cases() -> Vec<Case> {
    let ideal =
        (1..).zip(SLEEPS).map(|(position, sleep)| position * 250 + sleep).max().unwrap_or(0) as f64;
    let waiting = |clients| {
        Case::conversations(clients, 1, 2)
            .with(|_, script| (script.slow_calls, script.keep_requests) = (true, true))
    };
    let billed =
        |clients| Case::conversations(clients, 0, 20).with(|_, script| script.keep_requests = true);
    vec![
        Case::conversations(ALL, 100, 10).row(
            "10 turns, µs per turn",
            micros_per_turn,
            &[BestPeer(0.5)],
        ),
        Case::conversations(ALL, 2, 200).row(
            "200 turns, µs per turn",
            micros_per_turn,
            &[BestPeer(0.33)],
        ),
        (Case::conversations(ALL, 1000, 10).with(|job, _| job.at_once = true))
            .row(
                "1,000 conversations of 10 turns at once, s",
                |_, outcome| Ok(outcome.report.cpu_seconds),
                &[BestPeer(0.5)],
            )
            .row(
                "1,000 conversations at once, peak MiB",
                |_, outcome| Ok(outcome.report.peak_mib),
                &[BestPeer(0.5)],
            ),
        (Case::conversations(ALL, 30, 10).with(|_, script| script.write_per_event = true)).row(
            "One network write per event, µs per turn",
            micros_per_turn,
            &[Client("floor", 1.1)],
        ),
        (Case::conversations(ALL, 3, 2).with(|_, script| script.argument_bytes = 1_000_000)).row(
            "1 MB argument in 20-byte deltas, ms",
            millis_each,
            &[BestPeer(0.6)],
        ),
        Case::conversations(&["ours", "floor", "misanthropic", "rig", "rmcp"], 500_000, 0)
            .task(Task::Dispatch, 0)
            .row(
                "Dispatch among 100 tools, ns",
                |case, outcome| Ok(micros_each(case, outcome)? * 1e3),
                &[Client("misanthropic", 0.5), Client("rmcp", 0.5)],
            ),
        (Case::conversations(&["ours", "genai", "misanthropic", "rig", "rmcp"], 0, 1)
            .task(Task::Definition, 0))
        .with(|_, script| (script.tools, script.keep_requests) = (1, true))
        .row("Definition of one tool, bytes", definition_bytes, &[BestPeer(0.8)]),
        waiting(PEERS).row("Four slow calls on default settings, ms", turn_millis, &[]),
        waiting(OURS).task(Task::Early, 0).row(
            "Four slow calls with `start_calls_early`, ms",
            turn_millis,
            &[AtMost(ideal * 1.05)],
        ),
        billed(ALL).row(
            "Billed input of 20 turns, thousand tokens (simulated)",
            billed_thousands,
            &[Client("floor", 0.25)],
        ),
    ]
}

/// Every other interface, at a usual size and at ten times that.
pub fn wide_cases() -> Vec<Case> {
    let mut cases = Vec::new();
    let mut both_sizes =
        |usual: usize, case: &dyn Fn(usize) -> Case| cases.extend([case(usual), case(usual * 10)]);
    let looping = |clients, turns: usize, what: &str| {
        Case::conversations(clients, 400 / turns, turns).row(
            format!("{what}, {turns} turns, µs per turn"),
            micros_per_turn,
            &[],
        )
    };
    for (protocol, name) in
        [(Protocol::Chat, "Chat Completions"), (Protocol::Responses, "Responses")]
    {
        both_sizes(10, &|turns| {
            looping(&["ours", "genai", "rig"], turns, name)
                .with(|_, script| script.protocol = protocol)
        });
    }
    both_sizes(10, &|turns| {
        looping(&["ours", "floor", "genai", "rig"], turns, "Hebrew and Japanese")
            .with(|_, script| script.other_scripts = true)
    });
    both_sizes(10, &|turns| {
        looping(FLOOR, turns, "TLS and HTTP/2").with(|_, script| script.tls = true)
    });
    both_sizes(100, &|count| {
        (Case::conversations(FLOOR, count, 10)
            .with(|job, _| (job.at_once, job.two_threads) = (true, true)))
        .row(
            format!("Two threads, {count} conversations at once, µs per turn"),
            micros_per_turn,
            &[],
        )
    });
    both_sizes(2, &|kb| {
        (Case::conversations(&["ours", "rmcp"], 3000, 0).task(Task::Mcp, kb * 1000)).row(
            format!("Serving MCP, {kb} KB results, µs per call"),
            micros_each,
            &[],
        )
    });
    both_sizes(1, &|mb| {
        (Case::conversations(OURS, 2, 2)
            .task(Task::Events, 0)
            .with(|_, script| script.argument_bytes = mb * 1_000_000))
        .row(format!("Events with a view of a {mb} MB argument, ms"), millis_each, &[])
    });
    both_sizes(1000, &|items| {
        (Case::conversations(OURS, 10, 1)
            .task(Task::Answer, items)
            .with(|_, script| script.answer_items = items))
        .row(format!("Typed answer of {items} items, ms"), millis_each, &[])
    });
    both_sizes(500, &|kb| {
        (Case::conversations(OURS, 10, 2)
            .task(Task::Image, kb * 1000)
            .with(|_, script| script.image_bytes = kb * 1000))
        .row(format!("Image result of {kb} KB, ms"), millis_each, &[])
    });
    both_sizes(2000, &|turns| {
        Case::conversations(OURS, 0, 3).task(Task::Store, turns).row(
            format!("Saving and loading {turns} turns, ms"),
            millis_each,
            &[],
        )
    });
    both_sizes(1000, &|tools| {
        (Case::conversations(OURS, 0, 0).task(Task::Catalogue, tools)).row(
            format!("A toolset of {tools} tools and its docs, ms"),
            millis_each,
            &[],
        )
    });
    both_sizes(20, &|tools| {
        (Case::conversations(OURS, 0, 1)
            .task(Task::StartUp, tools)
            .with(|_, script| script.tools = tools))
        .row(format!("Start-up to first reply, {tools} tools, ms"), millis_each, &[])
    });
    for (task, how) in [(Task::Loop, "all loaded"), (Task::Deferred, "behind tool search")] {
        let case = Case::conversations(OURS, 0, 20).task(task, 1000).with(|_, script| {
            (script.tools, script.tool_search, script.keep_requests) =
                (1000, task == Task::Deferred, true);
        });
        cases.push(case.row(
            format!("Billed input with 1,000 tools {how}, thousand tokens (simulated)"),
            billed_thousands,
            &[],
        ));
    }
    cases
}
