//! An app that interrupts, kills, copies, redeploys and resumes one conversation at random.

use std::future::pending;
use std::time::Duration;

use futures_util::future::join;
use tokio::time::{sleep, timeout};
use tool_runtime::run::Events;
use tool_runtime::testing::Script;
use tool_runtime::{
    Agent, Call, Conversation, Decision, Error, ErrorKind, Event, Hook, Output, Reply, Run,
    ToolCall, Verdict, json,
};

use crate::model;
use crate::protocol::Protocol;
use crate::tools::{NAMES, is_large_write, serial_and_amount, toolset};
use crate::world::World;

/// In paused time, which passes at once when nothing can move.
const HANG: Duration = Duration::from_secs(24 * 60 * 60);

/// Takes its time, so that runs also stop while calls are unreviewed, and differs between copies.
struct Fickle;

impl Hook for Fickle {
    async fn before(&self, _: &Call) -> Verdict {
        let world = World::current();
        match world.pick("hook", &[("allows", 65), ("allows slowly", 30), ("refuses", 5)]) {
            "allows" => {}
            "refuses" => return Verdict::Refuse("Not now.".into()),
            _ => sleep(world.moment(1000)).await,
        }
        Verdict::Allow
    }
}

/// Releases of the app, with other tools, system prompts and models.
pub(crate) struct Deploys {
    script: Script,
    agents: [Agent; 5],
}

impl Deploys {
    pub(crate) fn new(protocol: Protocol) -> Self {
        let script = Script::from_fn(model::next_turn).unlogged();
        let agent = |model, tools: &[&str], system| {
            protocol
                .agent(model, &script, toolset(tools))
                .system(system)
                .hook(Fickle)
                .confirm_when(|call| is_large_write(call.tool().name(), call.arguments()))
                .idle_timeout(Duration::from_secs(5))
                .tool_timeout(Duration::from_secs(3))
        };
        let [usual, other] = protocol.models();
        let agents = [
            agent(usual, &NAMES[..5], "Old"),
            agent(usual, &NAMES, "Old"),
            agent(usual, &NAMES[1..], "Old"),
            agent(usual, &NAMES[..5], "New"),
            agent(other, &NAMES, "Old"),
        ];
        Self { script, agents }
    }
}

pub(crate) async fn converse(world: &World, deploys: &Deploys) {
    world.count("total", "conversations");
    let ended = timeout(HANG, runs(world, deploys)).await;
    let refusals = deploys.script.refusals();
    world
        .expect(refusals.is_empty(), || format!("the API would refuse a request: {}", refusals[0]));
    world.expect(ended.is_ok(), || "a run hung".into());
    world.expect(ended.unwrap_or(true), || "the conversation could not be finished".into());
}

/// Whether the conversation reaches an answer once the trouble is over.
async fn runs(world: &World, deploys: &Deploys) -> bool {
    let (mut agent, mut copies) = (&deploys.agents[0], vec![Conversation::new()]);
    for _ in 0..2 + world.below(4) {
        let latest = copies[copies.len() - 1].clone();
        let starts =
            [("latest", 60), ("after a deploy", 15), ("stale copy", 10), ("two copies", 15)];
        match world.pick("resume", &starts) {
            "latest" => copies.push(run(world, agent, latest).await),
            "after a deploy" => {
                agent = &deploys.agents[world.below(deploys.agents.len())];
                copies.push(run(world, agent, latest).await);
            }
            "stale copy" => {
                let stale = copies[world.below(copies.len())].clone();
                copies.push(run(world, agent, stale).await);
            }
            _ => {
                let both = join(run(world, agent, latest.clone()), run(world, agent, latest));
                copies.extend(<[_; 2]>::from(both.await));
            }
        }
        sleep(Duration::from_millis(1)).await;
        let tasks = tokio::runtime::Handle::current().metrics().num_alive_tasks();
        world.expect(tasks == 0, || format!("{tasks} tasks were left behind"));
    }

    world.facts().calm = true;
    let mut conversation = copies.pop().unwrap();
    // A run ends at each approved call that another copy took.
    for _ in 0..6 {
        match agent.resume(conversation).prompt("Finish").claims(world.clone()).await {
            Ok(reply) if reply.text() == "Done." => return true,
            Ok(reply) => conversation = reply.into_conversation(),
            Err(error) => conversation = error.into_conversation(),
        }
    }
    false
}

/// One run, and what the app is left with afterwards.
async fn run(world: &World, agent: &Agent, mut conversation: Conversation) -> Conversation {
    for call in conversation.pending().iter().filter(|_| world.below(5) > 0) {
        conversation.decide(call, decide(world, call)).unwrap();
    }
    let before = world.reload(&conversation);
    let run = configure(world, agent.resume(&before), &before);
    let handle = run.handle();
    let kinds = [("none", 45), ("message", 10), ("cancel", 15), ("drop", 15), ("kill", 15)];
    let interruption = world.pick("interruption", &kinds);
    world.facts().checkpoint = None;

    let mut events = run.stream();
    let mut ending = until_interrupted(world, &mut events).await;
    if ending.is_none() && !matches!(interruption, "drop" | "kill") {
        match interruption {
            "cancel" => handle.cancel(),
            "message" => drop(handle.add_message("Also this")),
            _ => {}
        }
        while ending.is_none() {
            ending = next(&mut events).await;
        }
    }
    drop(events);

    let (name, after) = match ending {
        Some(Ok(reply)) => ("answer".into(), reply.into_conversation()),
        Some(Err(error)) => (name_of(error.kind()), error.into_conversation()),
        None if interruption == "drop" => ("dropped".into(), handle.ended().await),
        None => ("killed".into(), world.facts().checkpoint.take().unwrap_or(before)),
    };
    world.expect(name != "Config", || "a run was refused as misconfigured".into());
    world.count("ending", name);
    world.count("total", "runs");
    world.reload(&after)
}

fn configure(world: &World, mut run: Run, conversation: &Conversation) -> Run {
    run = run.claims(world.clone()).max_retries(world.below(3) as u32).max_turns(4);
    if conversation.messages().is_empty() || world.below(3) == 0 {
        run = run.prompt("Go on");
    }
    if world.below(3) > 0 {
        run = run.checkpoint(|conversation| World::current().store(conversation));
    }
    if world.below(3) == 0 {
        run = run.start_calls_early();
    }
    if world.below(3) == 0 {
        run = run.approver(|call| async move {
            let world = World::current();
            sleep(world.moment(1000)).await;
            decide(&world, &call)
        });
    }
    match world.below(12) {
        0 => run.max_turns(1),
        1 => run.max_tool_calls(world.below(3) as u32),
        2 => run.max_total_tokens(20),
        3 => run.max_time(world.moment(5000)),
        4 => run.max_parallel_calls(1),
        5 => run.max_repeated_failures(2),
        _ => run,
    }
}

fn decide(world: &World, call: &ToolCall) -> Decision {
    let (serial, amount) = serial_and_amount(&serde_json::from_str(&call.arguments).unwrap());
    let kinds = [("approve", 50), ("edit", 15), ("invalid edit", 5), ("deny", 20), ("answer", 10)];
    match world.pick("decision", &kinds) {
        "approve" => {
            world.facts().approved.insert((serial, amount));
            Decision::Approve
        }
        "edit" => {
            world.facts().approved.insert((serial, 100));
            Decision::ApproveWith(json!({"serial": serial, "amount": 100}))
        }
        "invalid edit" => Decision::ApproveWith(json!({"serial": serial, "amount": 101})),
        "deny" => Decision::Deny("No.".into()),
        _ => Decision::Answer(Ok(Output::new("By hand."))),
    }
}

/// Reads until a random event or a random moment, unless the run ends first.
async fn until_interrupted(world: &World, events: &mut Events) -> Option<Result<Reply, Error>> {
    let (count, moment) = (world.below(30), world.moment(6000));
    let read = async {
        for _ in 0..count {
            if let Some(ending) = next(events).await {
                return Some(ending);
            }
        }
        None
    };
    timeout(moment, read).await.ok().flatten()
}

/// Reads one event, and gives the ending if it was the last.
async fn next(events: &mut Events) -> Option<Result<Reply, Error>> {
    match events.next().await {
        Some(Ok(Event::Done(reply))) => Some(Ok(reply)),
        Some(Ok(_)) => None,
        Some(Err(error)) => Some(Err(error)),
        // A stream that stops without an ending counts as a hang.
        None => pending().await,
    }
}

fn name_of(kind: &ErrorKind) -> String {
    let text = match kind {
        ErrorKind::Limit(limit) => format!("Limit::{limit:?}"),
        other => format!("{other:?}"),
    };
    text.split(['(', ' ']).next().unwrap().into()
}
