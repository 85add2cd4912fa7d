//! What version 0.1.0 left in Temporal and in the store. Never edit its samples.

use std::fs;
use std::path::Path;

use tool_runtime::temporal::temporalio_client::{UntypedWorkflow, WorkflowStartOptions};
use tool_runtime::temporal::temporalio_common::data_converters::RawValue;
use tool_runtime::temporal::temporalio_common::protos::temporal::api::common::v1::Payload;
use tool_runtime::temporal::{Directory, Error, Store};
use tool_runtime::testing::say;
use tool_runtime::{ErrorKind, Reply};

use crate::support::{History, Site, run_error, with};

/// Has a worker of this version take up the record of a run, as when it continues as new.
async fn take_up(site: &Site, run: &str) -> Result<Reply, Error> {
    let samples = Path::new(env!("CARGO_MANIFEST_DIR")).join("temporal/samples/0.1.0");
    for file in fs::read_dir(samples.join("store/runs").join(run)).unwrap().map(Result::unwrap) {
        let key = format!("runs/{run}/{}", file.file_name().display());
        Directory::new(site.store()).create(&key, &fs::read(file.path()).unwrap()).await.unwrap();
    }
    let data = fs::read(samples.join(format!("{run}.json"))).unwrap();
    let record = RawValue::new(vec![Payload { data, ..Payload::default() }]);
    let (id, workflow) = (site.id(run), UntypedWorkflow::new("tool-runtime.run"));
    let options = WorkflowStartOptions::new(site.queue(), &id).build();
    History::client().await.start_workflow(workflow, record, options).await.unwrap();
    site.temporal.execution(&id).reply().await
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "run tests/temporal.sh"]
async fn its_runs_are_read_whole_and_go_on() {
    let site = Site::new([say("Here."), say("The tent.")]).await;
    with(site.worker(), async {
        let answered = take_up(&site, "answered").await.unwrap();
        assert_eq!((answered.text(), answered.usage().total_tokens()), ("Charged.", 30));
        assert_eq!(answered.conversation().messages().len(), 4);

        let failed = run_error(take_up(&site, "failed").await);
        assert_eq!(*failed.kind(), ErrorKind::MaxTokens { partial: "Half".into() });
        assert_eq!(failed.conversation().messages()[0].text(), "Write a lot.");

        assert_eq!(take_up(&site, "waiting").await.unwrap().text(), "Here.");
        let more = site.temporal.resume(site.id("more"), answered.conversation()).prompt("What?");
        assert_eq!(more.await.unwrap().reply().await.unwrap().text(), "The tent.");
    })
    .await;
    assert_eq!(site.model.requests()[0].prompt(), "Are you there?");
    assert!(site.ledger.entries("charge").is_empty());
}
