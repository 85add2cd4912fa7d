//! Many random runs in memory, and many conversations over a bad network.
//!
//! The quick shares run with the other tests. The full ones print their figures:
//!
//! ```sh
//! cargo test --release --test simulation -- --ignored --nocapture --test-threads 1
//! ```

mod app;
mod model;
#[path = "../runs/offline.rs"]
mod offline;
#[path = "../runs/scripted.rs"]
mod scripted;
mod soak;
mod tools;
mod world;

use std::ops::Range;

use world::{Counts, World};

/// A seed decides everything but the random ids, so one that fails can be run alone.
fn simulate(seeds: Range<u64>) -> Counts {
    let runtime =
        || tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build();
    let (mut counts, deploys) = (Counts::new(), app::Deploys::new());
    for seed in seeds {
        // For the jitter between retries.
        fastrand::seed(seed);
        let world = World::new(seed, counts);
        runtime().unwrap().block_on(app::converse(&world, &deploys));
        counts =
            world.verdict().unwrap_or_else(|broken| panic!("SEEDS={seed}..{}: {broken}", seed + 1));
    }
    counts
}

#[test]
fn a_quick_share_keeps_every_promise() {
    let counts = simulate(0..300);
    for ending in ["answer", "AwaitingApproval", "AlreadyClaimed", "Cancelled", "killed", "Api"] {
        assert!(counts.contains_key(&("ending", ending.into())), "no run ended with {ending}");
    }
}

#[test]
#[ignore = "takes minutes; set SEEDS=FROM..TO for others than 0..100000"]
fn a_hundred_thousand_conversations_keep_every_promise() {
    let seeds = std::env::var("SEEDS").unwrap_or_else(|_| "0..100000".into());
    let (from, to) = seeds.split_once("..").expect("SEEDS is FROM..TO");
    for ((group, name), count) in simulate(from.parse().unwrap()..to.parse().unwrap()) {
        println!("{group:12} {name:24} {count:8}");
    }
}
