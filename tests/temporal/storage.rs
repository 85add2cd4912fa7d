//! What enters the history and the store, and a store that fails.

use std::fs;

use futures_util::future::BoxFuture;
use tool_runtime::temporal::temporalio_client::Client;
use tool_runtime::temporal::temporalio_common::data_converters::{
    DataConverter, DefaultFailureConverter, PayloadCodec, PayloadConversionError,
    SerializationContextData,
};
use tool_runtime::temporal::temporalio_common::protos::temporal::api::common::v1::Payload;
use tool_runtime::temporal::{Directory, Error, Store, Temporal};
use tool_runtime::testing::{Turn, call, say};
use tool_runtime::{Agent, Anthropic, Decision, ErrorKind, json};

use crate::support::{History, MODEL, Site, run_error, tools, with};

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "run tests/temporal.sh"]
async fn keys_and_headers_enter_neither_the_history_nor_the_store() {
    const SECRETS: [&str; 2] = ["sk-ant-very-secret", "also-very-secret"];
    let quoting = Turn::error(401, format!("neither {} nor {} is valid", SECRETS[0], SECRETS[1]));
    let site = Site::new([call("charge", json!({ "order": "visible-order" })), quoting]).await;
    let provider = Anthropic::new(MODEL, SECRETS[0]).base_url(site.model.url());
    let agent = Agent::new(provider, tools::toolset()).context(site.ledger.clone());
    let id = site.id("secret");
    let ending = with(site.temporal.worker(agent.header("x-token", SECRETS[1])), async {
        site.temporal.start(&id, "Go.").await?.reply().await
    });
    assert_eq!(run_error(ending.await).api().unwrap().status, Some(401));

    let request = &site.model.requests()[0];
    assert_eq!([request.header("x-api-key"), request.header("x-token")], SECRETS.map(Some));
    let history = History::all(&id).await.remove(0);
    let stored = String::from_utf8_lossy(&site.stored_bytes(&id)).into_owned();
    assert!(history.contains("visible-order") && history.contains("neither"));
    assert!(stored.contains("visible-order"));
    assert!(!history.contains("very-secret") && !stored.contains("very-secret"));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "run tests/temporal.sh"]
async fn a_damaged_or_missing_object_is_an_error_and_never_a_shorter_history() {
    let site = Site::new([call("refund", json!({ "order": "a" })), say("Done.")]).await;
    let id = site.id("damaged");
    with(site.worker(), async {
        let run = site.temporal.start(&id, "Go.").await.unwrap();
        run.decide(&run.next_pending().await.unwrap().unwrap(), Decision::Approve).await.unwrap();
        run.reply().await.unwrap();
    })
    .await;

    let client: Client = History::client().await;
    let read_afresh = async || {
        let temporal = Temporal::new(client.clone(), "unused", Directory::new(site.store()));
        temporal.execution(&id).reply().await
    };
    assert_eq!(read_afresh().await.unwrap().conversation().messages().len(), 4);
    for file in site.stored_files(&id) {
        let bytes = fs::read(&file).unwrap();
        fs::write(&file, &bytes[..bytes.len() - 1]).unwrap();
        assert!(
            matches!(read_afresh().await, Err(Error::Store(why)) if why.to_string().contains("damaged"))
        );
        fs::remove_file(&file).unwrap();
        assert!(
            matches!(read_afresh().await, Err(Error::Store(why)) if why.to_string().contains(&id))
        );
        fs::write(&file, bytes).unwrap();
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "run tests/temporal.sh"]
async fn a_directory_creates_a_key_once_and_stays_in_its_folder() {
    let folder = tempfile::tempdir().unwrap();
    let store = Directory::new(folder.path().join("store"));
    let contents: Vec<_> = (0..16).map(|number| [number; 1_000]).collect();
    let attempts = contents.iter().map(|bytes| store.create("a/b", bytes));
    let won = futures_util::future::try_join_all(attempts).await.unwrap();
    let winners: Vec<_> = contents.iter().zip(won).filter(|(_, won)| *won).collect();
    assert_eq!(winners.len(), 1);
    assert_eq!(store.read("a/b").await.unwrap(), winners[0].0);

    assert!(store.create("../outside", b"x").await.is_err());
    assert!(!folder.path().join("outside").exists());
}

/// Stands in for encryption.
struct Invert;

type Coded = BoxFuture<'static, Result<Vec<Payload>, PayloadConversionError>>;

impl PayloadCodec for Invert {
    fn encode(&self, _: &SerializationContextData, mut payloads: Vec<Payload>) -> Coded {
        payloads.iter_mut().flat_map(|payload| &mut payload.data).for_each(|byte| *byte = !*byte);
        Box::pin(async { Ok(payloads) })
    }

    fn decode(&self, context: &SerializationContextData, payloads: Vec<Payload>) -> Coded {
        self.encode(context, payloads)
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "run tests/temporal.sh"]
async fn the_apps_codec_covers_the_history_and_the_store() {
    let site = Site::new([call("fill", json!({ "bytes": 50_000 })), say("Private.")]).await;
    let (id, mut client) = (site.id("coded"), History::client().await);
    client.options_mut().data_converter =
        DataConverter::new(Default::default(), DefaultFailureConverter::default(), Invert);
    let connect = || Temporal::new(client.clone(), &id, Directory::new(site.store()));
    let reply = with(connect().worker(site.agent()), async {
        connect().start(&id, "Private?").await?.reply().await
    });
    assert_eq!(reply.await.unwrap().conversation().messages()[0].text(), "Private?");

    let history = History::all(&id).await.remove(0);
    let stored = String::from_utf8_lossy(&site.stored_bytes(&id)).into_owned();
    assert!(
        ["Private", "xxxxxxxx"]
            .iter()
            .all(|text| !history.contains(text) && !stored.contains(text))
    );
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "run tests/temporal.sh"]
async fn the_apps_codec_covers_a_failure_and_a_cancellation() {
    let refund = call("refund", json!({ "order": "Private" }));
    let site = Site::new([say("Private.").stop("max_tokens"), refund]).await;
    let (ids, mut client) =
        (["failed", "cancelled"].map(|id| site.id(id)), History::client().await);
    client.options_mut().data_converter =
        DataConverter::new(Default::default(), DefaultFailureConverter::default(), Invert);
    let temporal = Temporal::new(client, &ids[0], Directory::new(site.store()));
    with(temporal.worker(site.agent()), async {
        let failed = temporal.start(&ids[0], "Private?").await.unwrap();
        let partial = "Private.".into();
        assert_eq!(*run_error(failed.reply().await).kind(), ErrorKind::MaxTokens { partial });

        let cancelled = temporal.start(&ids[1], "Private?").await.unwrap();
        cancelled.next_pending().await.unwrap();
        cancelled.cancel().await.unwrap();
        assert_eq!(run_error(cancelled.reply().await).conversation().pending().len(), 1);
    })
    .await;
    for id in ids {
        assert!(!History::all(&id).await[0].contains("Private"), "{id}");
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "run tests/temporal.sh"]
async fn a_worker_with_another_store_says_so() {
    let site = Site::new([]).await;
    let (id, client) = (site.id("apart"), History::client().await);
    let connect =
        |name| Temporal::new(client.clone(), &id, Directory::new(site.store().join(name)));
    let ending = with(connect("worker").worker(site.agent()), async {
        connect("client").start(&id, "Go.").await?.reply().await
    });
    let error = run_error(ending.await);
    assert!(error.to_string().contains("need the same store"), "{error}");
}
