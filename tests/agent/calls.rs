//! How the calls of a reply are run and answered.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use tokio::sync::Barrier;
use tool_runtime::testing::{Gate, Script, Turn, call, say};
use tool_runtime::{Document, ErrorKind, Image, Limit, Output, ToolError, json, tool, tools};

use crate::{Bench, Journal, in_memory, note, noting, reloaded};

const MODEL: &str = "claude-sonnet-5-6";

#[tokio::test]
async fn a_call_runs_and_its_result_goes_back() {
    let bench = Bench::new([
        noting("milk").usage(10, 5).cached(1, 2),
        say("Done.").usage(20, 7).cached(3, 0),
    ])
    .await;
    let reply = bench.agent.run("Note milk").await.unwrap();
    assert_eq!((reply.text(), reply.to_string().as_str()), ("Done.", "Done."));
    assert_eq!(bench.results(), ["noted milk"]);
    let usage = reply.usage();
    let counts = (
        usage.input_tokens,
        usage.output_tokens,
        usage.cache_read_tokens,
        usage.cache_write_tokens,
    );
    assert_eq!(counts, (30, 12, 4, 2));
}

#[tokio::test]
async fn every_failure_becomes_a_result_and_the_run_goes_on() {
    /// Go wrong.
    #[tool(timeout = "20ms")]
    async fn wrong(
        /// How.
        how: &str,
    ) -> anyhow::Result<String> {
        match how {
            "panic" => panic!("on purpose"),
            "hang" => std::future::pending().await,
            "silent" => anyhow::bail!(""),
            "blank" => Ok(" \n".into()),
            _ => anyhow::bail!("no such account"),
        }
    }
    let turn = ["error", "panic", "hang", "silent", "blank"]
        .into_iter()
        .fold(Turn::new(), |turn, how| turn.call("wrong", json!({"how": how})))
        .call("get_wether", json!({}))
        .call("note", json!({"txet": 1}))
        .call_raw("note", r#"{"text": celsius}"#)
        .call("note", json!({"text": "still"}));
    let bench = Bench::with(MODEL, tools![wrong, note], [turn, say("Sorry.")]).await;
    bench.agent.run("Go").await.unwrap();

    let expected = [
        (true, "no such account"),
        (true, "internal error"),
        (true, "outcome unknown"),
        (true, "without a message"),
        (false, ""),
        (true, "no tool named `get_wether`"),
        (true, "`txet` is an unknown key"),
        (true, r#"They were: {"text": celsius}"#),
        (false, "noted still"),
    ];
    let calls = bench.model.calls();
    assert_eq!(calls.len(), expected.len());
    for (call, (is_error, words)) in calls.iter().zip(expected) {
        assert!(call.is_error == is_error && call.result.contains(words), "{call:?}");
    }
    assert_eq!(
        bench.body(1)["messages"].as_array().unwrap().len(),
        3,
        "all results are in one message"
    );
    assert_eq!(bench.journal.entries(), ["still"]);
}

#[tokio::test]
async fn reads_overlap_and_a_write_keeps_its_place_among_them() {
    /// Wait for another reader.
    #[tool(read_only)]
    async fn read(#[context] both: &Barrier, #[context] journal: &Journal) {
        both.wait().await;
        tokio::task::yield_now().await;
        journal.add("read");
    }
    let reads = |turn: Turn| turn.call("read", json!({})).call("read", json!({}));
    let turn = reads(
        reads(Turn::new()).call("note", json!({"text": "a"})).call("note", json!({"text": "b"})),
    );
    let bench = Bench::with(MODEL, tools![read, note], [turn, say("Done.")]).await;
    bench.agent.run("Go").context(Barrier::new(2)).await.unwrap();
    assert_eq!(bench.journal.entries(), ["read", "read", "a", "b", "read", "read"]);
}

#[tokio::test]
async fn no_more_calls_run_at_once_than_the_cap() {
    #[derive(Default)]
    struct Load {
        now: AtomicUsize,
        peak: AtomicUsize,
    }
    /// Take a while.
    #[tool]
    async fn work(#[context] load: &Load, #[context] three: &Barrier) {
        load.peak.fetch_max(load.now.fetch_add(1, SeqCst) + 1, SeqCst);
        three.wait().await;
        load.now.fetch_sub(1, SeqCst);
    }
    let turn = (0..9).fold(Turn::new(), |turn, _| turn.call("work", json!({})));
    let (bench, load) = (
        Bench::with(MODEL, tools![work], [turn, say("Done.")]).await,
        std::sync::Arc::<Load>::default(),
    );
    let run = bench.agent.run("Go").all_tools_concurrent().max_parallel_calls(3);
    run.context(load.clone()).context(Barrier::new(3)).await.unwrap();
    assert_eq!(load.peak.load(SeqCst), 3);
}

#[tokio::test]
async fn a_call_with_an_unknown_outcome_is_repeated_only_if_that_is_safe() {
    /// Take the money, and lose the answer.
    #[tool(timeout = "20ms")]
    async fn charge_card(#[context] journal: &Journal) {
        journal.add("charged");
        std::future::pending().await
    }
    let charge = || call("charge_card", json!({}));
    let turns = || {
        [
            charge().call("charge_card", json!({})),
            Turn::status(529).header("retry-after", "0"),
            charge(),
            say("Unsure."),
        ]
    };

    let bench = Bench::with(MODEL, tools![charge_card], turns()).await;
    bench.agent.run("Pay").await.unwrap();
    assert_eq!(bench.journal.entries(), ["charged"]);
    let results = bench.results();
    assert!(
        results[0].contains("outcome unknown")
            && results[1..].iter().all(|later| later.starts_with("Not run"))
    );

    let bench =
        Bench::with(MODEL, tools![charge_card].map(tool_runtime::Tool::idempotent), turns()).await;
    bench.agent.run("Pay").await.unwrap();
    assert_eq!(bench.journal.entries().len(), 3);
}

#[tokio::test]
async fn a_cancelled_run_goes_on_with_a_new_prompt_and_repeats_nothing() {
    /// Never finish.
    #[tool]
    async fn slow(#[context] gate: &Gate, #[context] journal: &Journal) {
        journal.add("slow");
        gate.pass().await;
    }
    let turn = noting("first").call("slow", json!({})).call("note", json!({"text": "never"}));
    let (bench, gate) =
        (Bench::with(MODEL, tools![note, slow], [turn, say("Fine.")]).await, Gate::new());
    let agent = bench.agent.clone().context(gate.clone());
    let run = agent.run("Go");
    let handle = run.handle();
    let (ending, ()) = tokio::join!(run, async {
        gate.reached().await;
        handle.cancel();
    });
    let error = ending.unwrap_err();
    assert_eq!(*error.kind(), ErrorKind::Cancelled);

    agent.resume(reloaded(error.conversation())).prompt("Never mind").await.unwrap();
    let results = bench.results();
    assert_eq!(results[0], "noted first");
    assert!(
        results[1].contains("interrupted; outcome unknown") && results[2].contains("interrupted"),
        "{results:?}"
    );
    assert_eq!(bench.journal.entries(), ["first", "slow"]);
}

#[tokio::test]
async fn a_tool_can_end_the_run_with_an_answer_or_an_error() {
    /// Hand over.
    #[tool]
    async fn finish(
        /// Whether it went well.
        well: bool,
    ) -> Result<Output, ToolError> {
        if well {
            Ok(Output::new("Handed over.").end_run())
        } else {
            Err(ToolError::new("locked out").end_run())
        }
    }
    let ending = |well| call("finish", json!({"well": well})).call("note", json!({"text": "late"}));
    let bench =
        Bench::with(MODEL, tools![finish, note], [ending(true), ending(false), say("Back.")]).await;

    let reply = bench.agent.run("Go").await.unwrap();
    assert_eq!(reply.text(), "Handed over.");
    let error = bench.agent.resume(reply.conversation()).prompt("Again").await.unwrap_err();
    assert_eq!(error.to_string(), "tool `finish` ended the run: locked out");
    bench.agent.resume(error.conversation()).await.unwrap();
    assert!(bench.journal.entries().is_empty());
}

#[tokio::test]
async fn a_large_id_survives_the_result_the_store_and_the_argument() {
    /// Get the next id.
    #[tool]
    async fn next(
        /// The last id.
        id: u64,
    ) -> u64 {
        id + 2
    }
    let next_of = |id: u64| call("next", json!({"id": id}));
    let turns = [next_of(9_007_199_254_740_993), next_of(9_007_199_254_740_995), say("Done.")];
    let bench = Bench::with(MODEL, tools![next], turns).await;
    let error = bench.agent.run("Go").max_turns(1).await.unwrap_err();
    bench.agent.resume(reloaded(error.conversation())).await.unwrap();
    assert_eq!(bench.results(), ["9007199254740995", "9007199254740997"]);
    assert_eq!(bench.model.calls()[0].arguments["id"], 9_007_199_254_740_993_u64);
}

#[tokio::test]
async fn media_goes_back_as_blocks_and_long_text_is_cut_first() {
    /// Show a report.
    #[tool]
    async fn report() -> Output {
        Output::new(Image::url("https://example.com/a.png"))
            .with(Document::pdf(b"%PDF-1").unwrap())
            .with("雪".repeat(3_000_000))
    }
    let bench = Bench::with(MODEL, tools![report], [call("report", json!({})), say("Nice.")]).await;
    bench.agent.run("Go").max_result_bytes(1000).await.unwrap();
    let content = &bench.body(1)["messages"][2]["content"][0]["content"];
    assert_eq!(
        content[0],
        json!({"type": "image", "source": {"type": "url", "url": "https://example.com/a.png"}})
    );
    assert_eq!(
        content[1]["source"],
        json!({"type": "base64", "media_type": "application/pdf", "data": "JVBERi0x"})
    );
    assert!(content[2]["text"].as_str().unwrap().contains("8999001 more bytes"));
}

#[tokio::test]
async fn odd_and_reused_call_ids_do_not_spoil_the_history() {
    let text = || json!({"text": "a"});
    let first = Turn::new().call_as("same", "note", text()).call_as("same", "note", text());
    let second = Turn::new().call_as("same", "note", text()).call_as("", "note", text()).call_as(
        "a:b",
        "note",
        text(),
    );
    let bench = Bench::with("claude-haiku-4-5", tools![note], [first, second, say("Done.")]).await;
    bench.agent.run("Go").await.unwrap();
    assert_eq!(bench.results().len(), 5);
}

#[tokio::test]
async fn a_run_stops_after_twenty_turns_and_can_go_on() {
    let bench =
        Bench::new((0..20).map(|turn| noting(&turn.to_string())).chain([say("At last.")])).await;
    let error = bench.agent.run("Go").tool_timeout(Duration::MAX).await.unwrap_err();
    assert_eq!(*error.kind(), ErrorKind::Limit(Limit::Turns(20)));
    assert_eq!((bench.model.requests().len(), error.usage().output_tokens), (20, 100));
    assert_eq!(bench.agent.resume(error.into_conversation()).await.unwrap().text(), "At last.");
}

#[tokio::test]
async fn a_read_only_call_can_start_while_its_reply_streams() {
    use tool_runtime::testing::{At, Fault};

    /// Let the reply go on.
    #[tool(read_only)]
    async fn peek(#[context] gate: &Gate, #[context] journal: &Journal) -> usize {
        journal.add("peek");
        gate.open();
        journal.entries().len()
    }
    let held = |gate: &Gate| {
        let turn =
            call("peek", json!({})).call("note", json!({"text": "write"})).call("peek", json!({}));
        turn.fault(At::End, Fault::Wait(gate.clone()))
    };
    let (cut, whole) = (Gate::new(), Gate::new());
    let bench = Bench::with(
        MODEL,
        tools![peek, note],
        [held(&cut).stop("max_tokens"), held(&whole), say("Done.")],
    )
    .await;
    let agent = bench.agent.clone().start_calls_early();

    let error = agent.run("Go").context(cut).await.unwrap_err();
    assert!(error.conversation().results().is_empty());
    agent.resume(error.conversation()).context(whole).await.unwrap();
    assert_eq!(bench.journal.entries(), ["peek", "peek", "write", "peek"]);
    assert_eq!(bench.results(), ["2", "noted write", "4"]);
}

#[tokio::test(start_paused = true)]
async fn by_default_a_call_gets_a_minute_and_a_hundred_thousand_bytes() {
    /// Answer at length, after a while.
    #[tool(read_only)]
    async fn ponder(
        /// How long to take.
        seconds: u64,
    ) -> String {
        tokio::time::sleep(Duration::from_secs(seconds)).await;
        "雪".repeat(40_000)
    }
    let turn = call("ponder", json!({"seconds": 59})).call("ponder", json!({"seconds": 61}));
    let script = Script::new([turn, say("Done.")]);
    in_memory(tools![ponder], &script).run("Go").await.unwrap();
    let calls = script.calls();
    assert!(calls[0].result.contains("20001 more bytes"));
    assert_eq!(calls[1].result, "The call timed out after 60s.");
}

#[tokio::test]
async fn media_that_would_make_every_request_too_large_is_left_out() {
    /// Scan a book.
    #[tool]
    async fn scan() -> Document {
        Document::pdf([&b"%PDF-"[..], &vec![0; 8_500_000]].concat()).unwrap()
    }
    let scanning = || call("scan", json!({}));
    let turns = [scanning(), scanning().call("scan", json!({})), say("Done.")];
    let bench = Bench::with("claude-haiku-4-5", tools![scan], turns).await;
    bench.agent.run("Go").await.unwrap();
    assert!(bench.model.requests()[2].bytes().len() < 32_000_000);
    let left_out = bench.results().into_iter().map(|result| result.contains("no room"));
    assert_eq!(Vec::from_iter(left_out), [false, false, true]);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_timeout_holds_for_an_async_tool_that_blocks_its_thread() {
    // The tool is let go only after the run has ended, so the run cannot have waited for it.
    let (release, released) = std::sync::mpsc::channel::<()>();
    let released = std::sync::Arc::new(std::sync::Mutex::new(released));
    let blocks = tool_runtime::Tool::new("block", "Block.", json!({"type": "object"}), move |_| {
        let released = released.clone();
        async move { _ = released.lock().unwrap().recv() }
    });
    let tools = blocks.timeout(Duration::from_millis(50)).into();
    let bench =
        Bench::with("claude-sonnet-5-6", tools, [call("block", json!({})), say("Ok")]).await;
    bench.agent.run("Go").await.unwrap();
    drop(release);
    assert!(bench.results()[0].starts_with("The call timed out after 50ms; outcome unknown"));
}
