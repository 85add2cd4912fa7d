//! How much a second worker adds when tools are slow. It prints, and asserts nothing about time.

use std::time::Instant;

use futures_util::future::join_all;
use tool_runtime::json;
use tool_runtime::testing::{Script, call, say};

use crate::support::processes::Process;
use crate::support::{Site, guarded};

const RUNS: usize = 48;
const CALLS: usize = 2;
const SECONDS: u64 = 2;
const SLOTS: usize = 8;

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "run tests/temporal.sh"]
async fn with_one_worker_and_with_two() {
    println!("{RUNS} runs of {CALLS} calls of {SECONDS} s, with {SLOTS} activities a worker");
    for count in [1, 2] {
        let site = Site::new(Script::from_fn(|request| match request.calls().len() {
            CALLS => say("Done."),
            _ => call("nap", json!({ "seconds": SECONDS })),
        }))
        .await;
        let _workers: Vec<_> = (0..count).map(|_| Process::start(&site, SLOTS)).collect();
        let run = async |number| {
            let run = site.temporal.start(site.id(number), "Go.").await.unwrap();
            assert_eq!(run.reply().await.unwrap().text(), "Done.");
        };
        // This one waits for the processes to start.
        guarded(run(RUNS)).await;

        let began = Instant::now();
        guarded(join_all((0..RUNS).map(run))).await;
        let seconds = began.elapsed().as_secs_f64();
        let (rate, most) =
            ((RUNS * CALLS) as f64 / seconds, (count * SLOTS) as f64 / SECONDS as f64);
        println!("{count} worker(s): {seconds:.1} s, {rate:.1} calls/s of at most {most:.1}");
    }
}
