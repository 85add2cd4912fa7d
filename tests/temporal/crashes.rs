//! Workers that are killed.

use std::sync::{Arc, OnceLock};

use futures_util::future::join_all;
use tool_runtime::temporal::Execution;
use tool_runtime::testing::{At, Fault, Request, Script, Turn, call, say};
use tool_runtime::{Decision, Part, Reply, json};

use crate::support::processes::{PROCESS_HEADER, Process};
use crate::support::{Site, eventually, guarded};

const SLOTS: usize = 10;
const TOOLS: [&str; 3] = ["reserve", "charge", "refund"];

/// Each prompt is an order, which goes through the three tools.
fn next_turn(request: &Request) -> Turn {
    let turn = match TOOLS.get(request.calls().len()) {
        Some(&tool) => call(tool, json!({ "order": request.prompt() })),
        None => say(request.prompt()),
    };
    turn.usage(100, 10)
}

fn order(number: usize) -> String {
    match number {
        20 => "hang-in-request".into(),
        90 => "hang-in-reserve".into(),
        150 => "hang-in-charge".into(),
        _ => format!("order-{number}"),
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "run tests/temporal.sh"]
async fn two_hundred_runs_survive_their_workers_and_nothing_happens_twice() {
    let stalled = Arc::new(OnceLock::<u32>::new());
    let process = Arc::clone(&stalled);
    let site = Site::new(Script::from_fn(move |request| {
        let asking = request.header(PROCESS_HEADER).unwrap().parse().unwrap();
        match request.prompt() == "hang-in-request" && process.set(asking).is_ok() {
            true => say("A reply that is never finished").usage(7, 7).fault(At::End, Fault::Stall),
            false => next_turn(request),
        }
    }))
    .await;
    let three_workers = || [(); 3].map(|()| Process::start(&site, SLOTS));
    let hanging_in = |tool: &str| {
        let mut entries = site.ledger.entries(tool).into_iter();
        entries.find(|entry| entry.order == format!("hang-in-{tool}")).map(|entry| entry.process)
    };

    let replies = guarded(async {
        let mut workers = three_workers();
        let mut runs = Vec::new();
        for order in (0..200).map(order) {
            runs.push(site.temporal.start(site.id(&order), order).await.unwrap());
        }
        // An earlier kill may have taken the process that a later one is meant for.
        let mut kill = |id: u32| {
            let found = workers.iter_mut().find(|worker| worker.id() == id);
            found.into_iter().for_each(|worker| *worker = Process::start(&site, SLOTS));
        };
        kill(eventually(|| stalled.get().copied()).await);
        kill(eventually(|| hanging_in("reserve")).await);
        kill(eventually(|| hanging_in("charge")).await);

        let mut pending = Vec::new();
        for run in &runs {
            pending.push(run.next_pending().await.unwrap().unwrap());
        }
        assert!(site.ledger.entries("refund").is_empty());
        drop(workers);
        let _workers = three_workers();
        join_all(runs.iter().zip(&pending).map(|(run, call)| approve(run, call))).await
    })
    .await;

    assert_eq!(site.model.refusals(), [""; 0]);
    for (order, reply) in (0..200).map(order).zip(&replies) {
        assert_eq!(reply.text(), order);
        assert_eq!(reply.conversation().messages().len(), 8, "{order}");
        assert_eq!((reply.usage().input_tokens, reply.usage().output_tokens), (400, 40));
    }
    check_ledger(&site, &replies);
    let asked = site.model.requests().into_iter().filter(|request| request.calls().is_empty());
    assert!(asked.filter(|request| request.prompt() == "hang-in-request").count() >= 2);
}

async fn approve(run: &Execution, call: &tool_runtime::ToolCall) -> Reply {
    run.decide(call, Decision::Approve).await.unwrap();
    run.reply().await.unwrap()
}

/// What the model was told agrees with what happened.
fn check_ledger(site: &Site, replies: &[Reply]) {
    let ledgers = TOOLS.map(|tool| site.ledger.entries(tool));
    let mut unknown = 0;
    for reply in replies {
        let order = reply.text();
        for ((tool, ledger), result) in
            TOOLS.iter().zip(&ledgers).zip(reply.conversation().results())
        {
            let Part::Result { output, is_error, .. } = result else { unreachable!() };
            let done: Vec<_> = ledger.iter().filter(|entry| entry.order == order).collect();
            let was_killed = order == format!("hang-in-{tool}");
            match (*tool, is_error) {
                ("reserve", _) => {
                    assert!(!is_error && done.len() > usize::from(was_killed), "{order}: {done:?}");
                    assert!(done.iter().all(|entry| entry.key == done[0].key), "{done:?}");
                }
                (_, false) => assert!(done.len() == 1 && !was_killed, "{order}: {done:?}"),
                (_, true) => {
                    assert!(output.text().contains("outcome unknown"), "{order}: {output}");
                    assert!(done.len() <= 1, "{done:?}");
                    unknown += 1;
                }
            }
        }
    }
    println!("{unknown} of {} calls with side effects have an unknown outcome", replies.len() * 2);
}
