//! Many random runs in memory, and many conversations over a bad network.
//!
//! The quick shares run with the other tests. The full ones print their figures:
//!
//! ```sh
//! cargo test --release --test simulation -- --ignored --nocapture --test-threads 1
//! ```

mod app;
mod model;
mod neighbours;
#[path = "../runs/offline.rs"]
mod offline;
mod protocol;
#[path = "../runs/scripted.rs"]
mod scripted;
mod soak;
mod tools;
mod world;

use std::ops::Range;

use protocol::Protocol;
use tokio::runtime::{Builder, Runtime};
use world::{Counts, World};

fn in_paused_time() -> Runtime {
    Builder::new_current_thread().enable_time().start_paused(true).build().unwrap()
}

/// A seed decides everything but the random ids, so one that fails can be run alone.
fn simulate(protocol: Protocol, seeds: Range<u64>) -> Counts {
    let (mut counts, deploys) = (Counts::new(), app::Deploys::new(protocol));
    for seed in seeds {
        // For the jitter between retries.
        fastrand::seed(seed);
        let world = World::new(seed, counts);
        in_paused_time().block_on(app::converse(&world, &deploys));
        counts = world.verdict().unwrap_or_else(|broken| {
            panic!("SEEDS={seed}..{} on {protocol:?}: {broken}", seed + 1)
        });
    }
    counts
}

#[test]
fn a_quick_share_keeps_every_promise() {
    for (protocol, seeds) in Protocol::ALL.into_iter().zip([300, 100, 100]) {
        let counts = simulate(protocol, 0..seeds);
        let endings =
            ["answer", "AwaitingApproval", "AlreadyClaimed", "Cancelled", "killed", "Api"];
        for ending in endings {
            let has_ending = counts.contains_key(&("ending", ending.into()));
            assert!(has_ending, "no run on {protocol:?} ended with {ending}");
        }
    }
}

#[test]
fn no_conversation_changes_the_requests_of_another() {
    for protocol in Protocol::ALL {
        (0..40).for_each(|seed| in_paused_time().block_on(neighbours::keep_apart(protocol, seed)));
    }
}

#[test]
#[ignore = "takes minutes; set SEEDS=FROM..TO for others than 0..100000"]
fn a_hundred_thousand_conversations_keep_every_promise() {
    let seeds = std::env::var("SEEDS").unwrap_or_else(|_| "0..100000".into());
    let (from, to) = seeds.split_once("..").expect("SEEDS is FROM..TO");
    let seeds: Range<u64> = from.parse().unwrap()..to.parse().unwrap();
    for protocol in Protocol::ALL {
        println!("{protocol:?}");
        for ((group, name), count) in simulate(protocol, seeds.clone()) {
            println!("{group:12} {name:24} {count:8}");
        }
        for seed in seeds.clone() {
            in_paused_time().block_on(neighbours::keep_apart(protocol, seed));
        }
    }
}
