//! Servers that leave out or reuse the ids of calls.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;

use tool_runtime::testing::{At, Fault, Gate, Turn, say};
use tool_runtime::{Call, Event, Part, Tool, json};

use crate::{Protocol, events_of};

on_every_protocol![a_call_has_one_id_everywhere, a_call_that_starts_early_runs_once];

async fn a_call_has_one_id_everywhere(protocol: Protocol) {
    let ordering = |ids: &[&str], first: usize| {
        let calls = ids.iter().zip(first..);
        calls.fold(Turn::new(), |turn, (id, n)| turn.call_as(*id, "order", json!({"id": n})))
    };
    let turns = [ordering(&["same", "same", "", ""], 1), ordering(&["same", "a:b"], 5), say("Ok.")];
    let scene = protocol.start(turns.map(|turn| turn.fragments(64))).await;
    let [mut started, mut streamed, mut requested, mut answered, mut stored] =
        [const { Vec::new() }; 5];
    for event in events_of(scene.agent().run("Go").max_parallel_calls(1)).await {
        match event {
            Event::CallStarted { id, .. } => started.push(id),
            Event::CallArguments { id, .. } => streamed.push(id),
            Event::CallRequested(call) => requested.push(call.id),
            Event::CallResult { id, .. } => answered.push(id),
            Event::Done(reply) => {
                for result in reply.conversation().results() {
                    let Part::Result { id, .. } = result else { panic!("{result:?}") };
                    stored.push(id);
                }
            }
            _ => {}
        }
    }
    assert_eq!([&streamed, &requested, &answered, &stored], [&started; 4]);
    assert_eq!((&*started[0], BTreeSet::from_iter(&started).len()), ("same", 6));
    assert_eq!(scene.results(), ["1", "2", "3", "4", "5", "6"]);
}

async fn a_call_that_starts_early_runs_once(protocol: Protocol) {
    let (gates, runs) = ([Gate::new(), Gate::new(), Gate::new()], Arc::new(AtomicUsize::new(0)));
    // Each reply ends only once its call has run.
    let turns = ["", "same", "same"].into_iter().enumerate().map(|(gate, id)| {
        let turn = Turn::new().call_as(id, "open", json!({"gate": gate}));
        turn.fault(At::End, Fault::Wait(gates[gate].clone()))
    });
    let scene = protocol.start(turns.chain([say("Done.")])).await;
    let counted = Arc::clone(&runs);
    let open = Tool::new("open", "Open.", json!({"type": "object"}), move |call: Call| {
        counted.fetch_add(1, SeqCst);
        gates[call.arguments()["gate"].as_u64().unwrap() as usize].open();
        async { "opened" }
    });
    scene.agent_with(open.read_only().into()).start_calls_early().run("Go").await.unwrap();
    assert_eq!(runs.load(SeqCst), 3);
}
