//! Tools that report progress faster than the app reads it.

use std::future::pending;
use std::time::Duration;

use futures_util::TryStreamExt;
use tool_runtime::testing::{call, say};
use tool_runtime::{Call, ErrorKind, Event, Limit, Progress, Tool, json};

use crate::{Bench, Log};

#[tokio::test]
async fn of_each_calls_unread_reports_the_newest_arrives() {
    let tool = Tool::new("work", "Work.", json!({"type": "object"}), |call: Call| async move {
        (1..=100_000).for_each(|done| call.progress(Progress::steps(done, 100_000, "")));
    });
    let bench = Bench::new([call("work", json!({})).call("work", json!({})), say("Done")]);
    let run = bench.deploy(tool.read_only()).run("Go");
    let events: Vec<_> = run.stream().try_collect().await.unwrap();
    let steps = events.iter().filter_map(|event| match event {
        Event::CallProgress { progress, .. } => progress.steps,
        _ => None,
    });
    assert_eq!(Vec::from_iter(steps.take(3)), [(100_000, 100_000); 2]);
}

#[tokio::test(start_paused = true)]
async fn a_run_stops_although_a_report_is_always_waiting() {
    let second = Duration::from_secs(1);
    for stop in [ErrorKind::Cancelled, ErrorKind::Limit(Limit::Time(second))] {
        let calls = Log::<Call>::new();
        let started = calls.clone();
        let tool = Tool::new("work", "Work.", json!({"type": "object"}), move |call: Call| {
            call.progress("Begun");
            started.add(call);
            pending::<()>()
        });
        let bench = Bench::new([call("work", json!({}))]);
        let run = bench.deploy(tool).run("Go").max_time(second);
        let (handle, mut events, mut reports) = (run.handle(), run.stream(), 0);
        let error = loop {
            match events.next().await.unwrap() {
                Ok(Event::CallProgress { .. }) => reports += 1,
                Ok(_) => continue,
                Err(error) => break error,
            }
            assert!(reports < 10, "the stream does not end");
            if stop == ErrorKind::Cancelled {
                handle.cancel();
            }
            // In the tool's place, so that a new report is certain to come before each read.
            calls.all()[0].progress("More");
            tokio::time::sleep(second / 2).await;
        };
        assert_eq!(*error.kind(), stop);
    }
}
