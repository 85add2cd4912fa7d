//! Failed requests.

use std::time::Duration;

use tokio::time::Instant;
use tool_runtime::testing::{At, Fault, Script, Turn, say};
use tool_runtime::{Agent, Anthropic, ApiErrorKind, Event, tools};

use crate::{Bench, events, in_memory, noting};

/// The wait that the agent announces after `failure`, or its error if it gives up.
async fn wait_after(failure: Turn) -> Result<Duration, tool_runtime::Error> {
    let bench = Bench::new([failure]).await;
    let mut events = bench.agent.run("Go").stream();
    loop {
        if let Event::Retry { delay, .. } = events.next().await.unwrap()? {
            return Ok(delay);
        }
    }
}

#[tokio::test]
async fn only_what_can_pass_is_tried_again() {
    for status in [408, 409, 429, 500, 504, 529] {
        let wait = wait_after(Turn::status(status)).await.unwrap();
        assert!((375..=500).contains(&wait.as_millis()), "{status}: {wait:?}");
    }
    use ApiErrorKind::{
        Authentication, Billing, InvalidRequest, NotFound, Permission, RequestTooLarge,
    };
    for (status, kind) in [
        (400, InvalidRequest),
        (401, Authentication),
        (402, Billing),
        (403, Permission),
        (404, NotFound),
        (413, RequestTooLarge),
    ] {
        let error =
            wait_after(Turn::error(status, "the API's words").header("request-id", "req_7"))
                .await
                .unwrap_err();
        let api = error.api().unwrap();
        assert_eq!((api.kind, api.status, &*api.message), (kind, Some(status), "the API's words"));
        assert_eq!(
            (api.request_id.as_deref(), error.conversation().messages().len()),
            (Some("req_7"), 1)
        );
    }
    assert!(wait_after(Turn::status(400).header("x-should-retry", "true")).await.is_ok());
    assert!(wait_after(Turn::status(500).header("x-should-retry", "false")).await.is_err());
}

#[tokio::test]
async fn the_wait_is_never_shorter_than_the_server_asks() {
    for (header, value, least, most) in [
        ("retry-after", "90", 90_000, 90_250),
        ("retry-after", "1.5", 1500, 1750),
        ("retry-after-ms", "40", 40, 50),
        ("retry-after", "Wed, 21 Oct 2015 07:28:00 GMT", 375, 500),
        ("retry-after", "-1", 375, 500),
        ("retry-after", "NaN", 375, 500),
    ] {
        let wait = wait_after(Turn::status(429).header(header, value)).await.unwrap();
        assert!((least..=most).contains(&wait.as_millis()), "{value}: {wait:?}");
    }
    for far in ["86400", "Fri, 01 Jan 2100 00:00:00 GMT"] {
        let error = wait_after(Turn::status(429).header("retry-after", far)).await.unwrap_err();
        assert!(error.api().unwrap().retry_after >= Some(Duration::from_secs(86_400)));
    }
}

#[tokio::test]
async fn retries_end() {
    let bench = Bench::new((0..9).map(|_| Turn::status(529).header("retry-after", "0"))).await;
    let error = bench.agent.run("Go").await.unwrap_err();
    assert_eq!(
        (error.api().unwrap().kind, bench.model.requests().len()),
        (ApiErrorKind::Overloaded, 5)
    );
}

#[tokio::test]
async fn a_reply_that_breaks_off_is_discarded_and_asked_for_again() {
    for (fault, cause) in [
        (Fault::Error(529), "overloaded"),
        (Fault::Cut, "connection"),
        (Fault::Reset, "connection"),
    ] {
        let broken =
            say("Half").call("note", tool_runtime::json!({"text": "lost"})).fault(At::End, fault);
        let bench =
            Bench::new([noting("once"), broken.header("retry-after", "0"), say("Whole.")]).await;
        let seen = events(bench.agent.run("Go")).await;

        let shown =
            seen.iter().position(|event| matches!(event, Event::Text(text) if text == "Half"));
        let retry = seen.iter().position(
            |event| matches!(event, Event::Retry { reason, .. } if reason.contains(cause)),
        );
        assert!(shown.unwrap() < retry.unwrap());
        assert_eq!(bench.model.requests()[1].bytes(), bench.model.requests()[2].bytes());
        assert_eq!(bench.journal.entries(), ["once"]);
    }
}

#[tokio::test]
async fn silence_times_out_wherever_it_falls() {
    for at in [At::Start, At::Event(1), At::End] {
        let bench = Bench::new([say("Hi").fault(at, Fault::Stall)]).await;
        let error = bench
            .agent
            .run("Go")
            .idle_timeout(Duration::from_millis(30))
            .max_retries(0)
            .await
            .unwrap_err();
        let api = error.api().unwrap();
        assert_eq!((api.kind, api.retryable), (ApiErrorKind::Timeout, true));
    }
}

#[tokio::test(start_paused = true)]
async fn pings_keep_a_stream_alive_and_five_silent_minutes_do_not() {
    let silent = say("Lost").fault(At::Event(1), Fault::Stall);
    let pinging = say("At last.").fault(At::Event(1), Fault::Pings(12, Duration::from_secs(299)));
    let (script, start) = (Script::new([silent, pinging]), Instant::now());
    let reply = in_memory(tools![], &script).run("Go").await.unwrap();
    assert_eq!((reply.text(), script.requests().len()), ("At last.", 2));
    assert_eq!(start.elapsed().as_secs(), 300 + 12 * 299);
}

#[tokio::test(start_paused = true)]
async fn the_wait_doubles_up_to_eight_seconds_and_varies() {
    let script = Script::new((0..20).map(|_| Turn::status(529)).chain([say("Hi.")]));
    let start = Instant::now();
    let seen = events(in_memory(tools![], &script).run("Go").max_retries(20)).await;
    let waits = Vec::from_iter(seen.iter().filter_map(|event| match event {
        Event::Retry { delay, .. } => Some(*delay),
        _ => None,
    }));
    for (wait, most) in waits.iter().zip([500, 1000, 2000, 4000].into_iter().chain([8000; 16])) {
        assert!((most * 3 / 4..=most).contains(&wait.as_millis()), "{waits:?}");
    }
    assert!(waits[4..].iter().any(|wait| *wait != waits[4]), "{waits:?}");
    assert!(start.elapsed() >= waits.iter().sum());
}

#[tokio::test(start_paused = true)]
async fn connecting_may_take_ten_seconds() {
    // It never answers the TLS handshake.
    let mute = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("https://{}", mute.local_addr().unwrap());
    let agent = Agent::new(Anthropic::new("claude-sonnet-5-6", "key").base_url(url), tools![]);
    let run = agent.run("Go").configure_http(|client| client.no_proxy().tls_certs_only([]));
    let start = Instant::now();
    let error = run.max_retries(0).await.unwrap_err();
    assert_eq!((error.api().unwrap().kind, start.elapsed().as_secs()), (ApiErrorKind::Timeout, 10));
}

#[tokio::test(start_paused = true)]
async fn a_reply_that_is_stopped_halfway_is_counted() {
    let stalled = say("Never").usage(1_000, 5).fault(At::End, Fault::Stall);
    let agent = crate::in_memory(tools![], &Script::new([stalled]));
    let error = agent.run("Go").max_time(Duration::from_secs(1)).await.unwrap_err();
    assert_eq!(error.usage().input_tokens, 1_000);
}
