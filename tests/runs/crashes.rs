use std::error::Error;
use std::fs::{self, File};
use std::future::{pending, ready};
use std::io::ErrorKind::AlreadyExists;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use tool_runtime::testing::{Script, call, say};
use tool_runtime::{Agent, Call, ClaimStore, Conversation, ErrorKind, Tool, Toolset, json, tools};

use crate::{Bench, Log, assert_has, charging, results, ship, storing};

const CHILD_FOLDER: &str = "TOOL_RUNTIME_CRASH_FOLDER";

struct Folder(PathBuf);

impl ClaimStore for Folder {
    async fn claim(&self, key: &str) -> Result<bool, Box<dyn Error + Send + Sync>> {
        match File::create_new(self.0.join(key.replace(':', "."))) {
            Err(error) if error.kind() == AlreadyExists => Ok(false),
            other => Ok(other.map(|_| true)?),
        }
    }
}

/// Keeps its effects, checkpoints and claims in `folder`. In a child, `second` never returns.
fn durable_agent(folder: &Path, script: &Script, repeatable: bool) -> Agent {
    let tool = |name: &'static str| {
        let effects = folder.join("effects");
        Tool::new(name, "Act.", json!({"type": "object"}), move |call: Call| {
            let mut file = File::options().create(true).append(true).open(&effects).unwrap();
            writeln!(file, "{name} {}", call.idempotency_key()).unwrap();
            async move {
                if name == "second" && std::env::var_os(CHILD_FOLDER).is_some() {
                    println!("\nready to die");
                    pending::<()>().await;
                }
                "done"
            }
        })
    };
    let second = if repeatable { tool("second").idempotent() } else { tool("second") };
    let saved = folder.join("saved");
    Bench::connect(script, Toolset::from_iter([tool("first"), second, tool("third")]))
        .claims(Folder(folder.into()))
        .checkpoint(move |conversation| ready(fs::write(&saved, json!(conversation).to_string())))
}

/// Runs the calling test again as a child, kills it inside its second call, and resumes its run.
/// Gives the effects, and what the model was told.
async fn kill_and_resume(repeatable: bool) -> (Vec<String>, Vec<String>) {
    if let Some(folder) = std::env::var_os(CHILD_FOLDER) {
        let calls = call("first", json!({})).call("second", json!({})).call("third", json!({}));
        let ending =
            durable_agent(folder.as_ref(), &Script::new([calls]), repeatable).run("Go").await;
        panic!("the child outlived its call: {ending:?}");
    }
    let folder = tempfile::tempdir().unwrap();
    let mut child = Command::new(std::env::current_exe().unwrap())
        .args(["--exact", std::thread::current().name().unwrap(), "--nocapture"])
        .env(CHILD_FOLDER, folder.path())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    let was_ready = lines.any(|line| line.unwrap() == "ready to die");
    child.kill().unwrap();
    assert!(!child.wait().unwrap().success() && was_ready);

    let read = |name| fs::read_to_string(folder.path().join(name)).unwrap();
    let saved: Conversation = serde_json::from_str(&read("saved")).unwrap();
    let agent = durable_agent(folder.path(), &Script::new([say("Done")]), repeatable);
    let reply = agent.resume(&saved).await.unwrap();
    let again = agent.resume(saved).await.unwrap_err();
    assert!(matches!(again.kind(), ErrorKind::AlreadyClaimed { .. }), "{again}");
    (read("effects").lines().map(Into::into).collect(), results(reply.conversation()))
}

#[tokio::test]
async fn after_kill_9_no_call_is_repeated_and_the_started_one_is_unknown() {
    let (effects, told) = kill_and_resume(false).await;
    let names: Vec<_> = effects.iter().filter_map(|line| line.split(' ').next()).collect();
    assert_eq!(names, ["first", "second", "third"]);
    assert_eq!([&told[0], &told[2]], ["done", "done"]);
    assert_has(&told[1], "outcome unknown");
}

#[tokio::test]
async fn after_kill_9_an_idempotent_call_is_repeated_with_the_same_key() {
    let (mut effects, told) = kill_and_resume(true).await;
    assert_eq!(told, ["done"; 3]);
    assert_eq!(effects[1], effects[2]);
    effects.retain(|line| !line.starts_with("second"));
    assert_eq!(effects.len(), 2);
}

#[tokio::test]
async fn checkpoints_surround_each_side_effect_and_end_the_run() {
    let calls = call("balance", json!({})).call("charge", json!({"amount": 1}));
    let (bench, store) = (Bench::new([calls, say("Done")]), Log::new());
    storing(bench.agent.run("Go"), &store).await.unwrap();
    let seen = store.all().into_iter().map(|saved| (saved.results().len(), saved.messages().len()));
    assert_eq!(Vec::from_iter(seen), [(1, 2), (2, 2), (2, 4)]);
}

#[tokio::test]
async fn a_call_does_not_start_until_its_checkpoint_is_stored() {
    let bench = Bench::new([charging(1), say("Done")]);
    let error = bench.agent.run("Go").checkpoint(|_| ready(Err("disk full"))).await.unwrap_err();
    assert_eq!(error.kind(), &ErrorKind::Store("disk full".into()));
    assert!(bench.effects.all().is_empty());
    bench.agent.resume(error.into_conversation()).await.unwrap();
    assert_eq!(bench.effects.all(), ["charge 1"]);
}

#[tokio::test(start_paused = true)]
async fn a_store_that_hangs_cannot_outlast_the_time_limit_for_ever() {
    let bench = Bench::new([charging(1)]);
    let run = bench.agent.run("Go").checkpoint(|_| pending::<std::io::Result<()>>());
    let error = run.max_time(Duration::from_secs(1)).await.unwrap_err();
    assert_has(&error.to_string(), "a checkpoint took more than 30s");
}

/// What a store holds if its process dies inside a call of `ship`.
async fn died_shipping(bench: &Bench, tools: Toolset) -> Conversation {
    let store = Log::new();
    tokio::select! {
        ending = storing(bench.deploy(tools).run("Ship"), &store) => panic!("{ending:?}"),
        () = bench.gate.reached() => bench.gate.open(),
    }
    store.all().pop().unwrap()
}

#[tokio::test]
async fn an_attempted_call_that_is_not_repeated_is_never_called_not_run() {
    let idempotent = tools![ship].map(Tool::idempotent);
    let afterwards = [(idempotent.clone(), true), (tools![ship], false), (tools![], false)];
    for (tools, prompted) in afterwards {
        let bench = Bench::new([call("ship", json!({})), say("Done")]);
        let run = bench.deploy(tools).resume(died_shipping(&bench, idempotent.clone()).await);
        if prompted { run.prompt("Stop") } else { run }.await.unwrap();
        assert_has(&bench.told()[0], "outcome unknown");
        assert_eq!(bench.effects.all(), ["ship"]);
    }
}

#[tokio::test]
async fn an_unknown_outcome_is_repeated_only_once_the_user_can_have_heard_of_it() {
    let shipping = || call("ship", json!({}));
    let bench = Bench::new([shipping(), shipping(), say("Again?"), shipping(), say("Done")]);
    let saved = died_shipping(&bench, tools![ship]).await;
    let agent = bench.deploy(tools![ship]);
    let reply = agent.resume(saved).prompt("Are you there?").await.unwrap();
    assert_eq!(bench.effects.all(), ["ship"]);
    agent.resume(reply.conversation()).prompt("Yes").await.unwrap();
    assert_eq!(bench.effects.all(), ["ship", "ship"]);
}
