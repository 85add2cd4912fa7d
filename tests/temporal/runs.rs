//! What a local run does, a run on Temporal does too.

use std::time::Duration;

use serde_json::Value;
use tool_runtime::temporal::Error;
use tool_runtime::testing::{Request, Script, Turn, call, say, think};
use tool_runtime::tooling::History;
use tool_runtime::{
    Agent, Call, Content, Document, ErrorKind, Hook, Limit, Output, Prompt, ToolChoice, ToolError,
    Verdict, input, json, tool, tools,
};

use crate::support::tools::toolset;
use crate::support::{MODEL, Site, run_error, with};

struct Rules;

impl Hook for Rules {
    async fn before(&self, call: &Call) -> Verdict {
        match call.arguments()["order"].as_str() {
            Some("forbidden") => Verdict::Refuse("Not that one.".into()),
            Some("old") => Verdict::Change(json!({ "order": "new" })),
            _ => Verdict::Allow,
        }
    }

    async fn after(
        &self,
        call: &Call,
        outcome: Result<Output, ToolError>,
    ) -> Result<Output, ToolError> {
        outcome.map(|output| {
            output.with(format!(
                "{} after {}",
                call.arguments(),
                call.context::<History>().unwrap().earlier_calls()
            ))
        })
    }
}

/// Give a document, and a block with a field that is not ours.
#[tool]
async fn library() -> Output {
    let block = Content::Block(json!({ "type": "text", "text": "Raw.", "citations": null }));
    Output::new(Document::text("Second.")).with(block)
}

/// Fail.
#[tool]
async fn broken() -> Result<(), ToolError> {
    Err(ToolError::new("No stock.").code("empty"))
}

fn varied_turns() -> [Turn; 7] {
    let order = |order| json!({ "order": order });
    [
        Turn::error(400, "Schema is too complex for compilation."),
        think("Hm.").call("charge", order("old")).call("charge", order("forbidden")),
        Turn::status(529),
        call("nothing", json!({})).call("fill", json!({ "bytes": "many" })),
        call("library", json!({})).call("broken", json!({})).call("charge", order("b")),
        say("Done."),
        say("And done."),
    ]
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "run tests/temporal.sh"]
async fn it_sends_the_same_bytes_as_a_local_run() {
    let (local, remote) = (Site::new(varied_turns()).await, Site::new(varied_turns()).await);
    let agent = |site: &Site| {
        let agent = site.agent().with_tools(toolset().with(tools![library, broken]));
        agent.system("Be brief.").hook(Rules)
    };
    let first = json!({"type": "document", "source": {"type": "text", "media_type": "text/plain", "data": "First."}});
    let prompt = Prompt::from("Go.").with(Content::Block(first));

    let here = agent(&local);
    let expected = here.run(prompt.clone()).await.unwrap();
    let expected = here.resume(expected.conversation()).prompt("More.").await.unwrap();
    let reply = with(remote.temporal.worker(agent(&remote)), async {
        let reply = remote.temporal.start(remote.id(1), prompt).await?.reply().await?;
        remote
            .temporal
            .resume(remote.id(2), reply.conversation())
            .prompt("More.")
            .await?
            .reply()
            .await
    });
    let reply = reply.await.unwrap();

    let text = |request: &Request| String::from_utf8(request.bytes().into()).unwrap();
    let bodies = |site: &Site| Vec::from_iter(site.model.requests().iter().map(text));
    assert_eq!(bodies(&remote), bodies(&local));
    assert_eq!(reply.text(), "And done.");
    assert_eq!(reply.conversation().usage(), expected.conversation().usage());
    assert_eq!(remote.ledger.orders("charge"), ["new", "b"]);
}

#[derive(Clone)]
struct User(String);

#[derive(Clone)]
struct Machine(&'static str);

/// Say who is signed in, and where.
#[tool(read_only)]
async fn whoami(
    #[context] user: &User,
    #[context] machine: &Machine,
    #[context] call: &Call,
) -> Value {
    json!([user.0, machine.0, call.conversation_id(), call.context::<History>().is_ok()])
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "run tests/temporal.sh"]
async fn each_runs_context_reaches_a_tool_on_its_own_queue() {
    let site = Site::new(Script::from_fn(|request| match request.calls() {
        [] => call("whoami", json!({})),
        [call, ..] => say(&call.result),
    }))
    .await;
    let worker = |machine| {
        let agent = site.agent().with_tools(tools![whoami]).context(Machine(machine));
        let worker = site.temporal.worker(agent).route("whoami", site.id("gpu"));
        worker.per_run(|agent, name| agent.context(User(name)))
    };
    let test = async {
        for name in ["ada", "bob"] {
            let run = site.temporal.start(site.id(name), "Go.").input(name).await.unwrap();
            let reply = run.reply().await.unwrap();
            assert_eq!(
                reply.text(),
                json!([name, "gpu", reply.conversation().id(), true]).to_string()
            );
        }
        let nobody = site.temporal.start(site.id("nobody"), "Go.").await.unwrap();
        assert!(run_error(nobody.reply().await).to_string().contains("does not fit `per_run`"));
    };
    with(worker("main"), with(worker("gpu").serve(site.id("gpu")), test)).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "run tests/temporal.sh"]
async fn an_input_that_no_worker_takes_ends_the_run_and_an_id_is_taken_once() {
    let site = Site::new([]).await;
    with(site.worker(), async {
        let start = || site.temporal.start(site.id("../a run"), "Go.").input("ada");
        let error = run_error(start().await.unwrap().reply().await);
        assert!(error.to_string().contains("no `per_run`"), "{error}");
        assert_eq!(error.conversation().messages()[0].text(), "Go.");
        assert!(matches!(start().await, Err(Error::AlreadyStarted(_))));
    })
    .await;
}

/// A count.
#[input]
#[derive(Debug)]
struct Total {
    /// How many.
    count: u32,
}

/// Hand in the answer.
#[tool]
async fn hand_in() -> Output {
    Output::new(r#"{"count":4}"#).end_run()
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "run tests/temporal.sh"]
async fn a_typed_answer_is_asked_for_again_or_comes_from_a_tool() {
    let turns = [say(r#"{"count":"x"}"#), say(r#"{"count":3}"#), call("hand_in", json!({}))];
    let site = Site::new(turns).await;
    with(site.temporal.worker(site.agent().with_tools(tools![hand_in])).answer::<Total>(), async {
        for count in [3, 4] {
            let run = site.temporal.start(site.id(count), "Go.").await.unwrap();
            assert_eq!(run.answer::<Total>().await.unwrap().value.count, count);
        }
    })
    .await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "run tests/temporal.sh"]
async fn budgets_count_sub_agents_and_forcing_lasts_one_turn() {
    let site = Site::new(Script::from_fn(|request| match request.prompt() {
        "Help." => say("Helped.").usage(100, 0),
        _ => call("helper", json!({ "task": "Help." })).usage(1, 0),
    }))
    .await;
    let helper = Agent::new(site.model.anthropic(MODEL), tools![]).into_tool("helper", "Helps.");
    let agent = Agent::new(site.model.anthropic("claude-haiku-4-5"), tools![].with(helper));
    let agent = agent.max_total_tokens(150).tool_choice(ToolChoice::Any);
    let ending = with(site.temporal.worker(agent), async {
        site.temporal.start(site.id("run"), "Go.").await?.reply().await
    });
    let error = run_error(ending.await);
    assert_eq!(*error.kind(), ErrorKind::Limit(Limit::Tokens(150)));
    assert_eq!(error.usage().input_tokens, 202);
    let forced = |index: usize| site.model.requests()[index].body()["tool_choice"]["type"] == "any";
    assert!(forced(0) && !forced(2));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "run tests/temporal.sh"]
async fn heartbeats_keep_a_call_alive_that_outlasts_their_timeout() {
    let site = Site::new([call("nap", json!({ "seconds": 15 })), say("Done.")]).await;
    with(site.worker().heartbeat_timeout(Duration::from_secs(10)), async {
        site.temporal.start(site.id("run"), "Go.").await.unwrap().reply().await.unwrap();
    })
    .await;
    assert_eq!(site.model.calls()[0].result, "rested");
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "run tests/temporal.sh"]
async fn a_worker_that_is_told_to_stop_finishes_its_call() {
    let (gate, site) = (
        tool_runtime::testing::Gate::new(),
        Site::new([call("wait", json!({})), say("Done.")]).await,
    );
    let waiting = gate.clone();
    let wait = tool_runtime::Tool::new("wait", "Waits.", json!({ "type": "object" }), move |_| {
        let gate = waiting.clone();
        async move {
            gate.pass().await;
            "waited"
        }
    });
    let worker = || site.temporal.worker(site.agent().with_tools(tools![].with(wait.clone())));
    let run = site.temporal.start(site.id("run"), "Go.").await.unwrap();
    let open_later = async {
        gate.reached().await;
        tokio::time::sleep(Duration::from_secs(1)).await;
        gate.open();
    };
    let stopping = async { tokio::join!(worker().run_until(gate.reached()), open_later).0 };
    crate::support::guarded(stopping).await.unwrap();
    with(worker(), run.reply()).await.unwrap();
    assert_eq!(site.model.calls()[0].result, "waited");
}
