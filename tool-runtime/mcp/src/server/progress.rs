//! Passes a call's progress on to the client.

use rmcp::model::ProgressNotificationParam;
use tokio::sync::mpsc;
use tool_runtime_core::tooling::Dispatch;
use tool_runtime_core::{Output, Progress, ToolError};

use super::handler::Incoming;

/// Reports that wait for a slow client. Further ones are skipped, so the tool never waits.
const BACKLOG: usize = 256;
/// The protocol wants each report's number above the last, also when no step was done.
const LEAST_RISE: f64 = 1.0 / 1024.0;

/// Runs the call. If the client asked for progress, every report is sent before this returns.
pub(super) async fn run_reporting(
    call: Dispatch<'_>,
    request: &Incoming,
) -> Result<Output, ToolError> {
    let Some(token) = request.meta.get_progress_token() else { return call.await };
    let (sender, mut reports) = mpsc::channel(BACKLOG);
    let run = async {
        let listener = sender.clone();
        let outcome = call.on_progress(move |report| _ = listener.try_send(Some(report))).await;
        // The tool may have handed its `Call` to a task, which would keep the channel open.
        _ = sender.send(None).await;
        outcome
    };
    let forward = async {
        let mut least = 0.0_f64;
        while let Some(Some(Progress { message, steps, .. })) = reports.recv().await {
            let done = steps.map_or(least, |(done, _)| least.max(done as f64));
            least = (done + LEAST_RISE).max(done.next_up());
            let mut report = ProgressNotificationParam::new(token.clone(), done);
            report.total = steps.map(|(_, total)| total as f64);
            report.message = Some(message).filter(|message| !message.is_empty());
            // A client that has gone cancels the call by itself.
            _ = request.peer.notify_progress(report).await;
        }
    };
    tokio::join!(run, forward).0
}
