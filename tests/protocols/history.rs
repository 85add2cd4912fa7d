//! Saving a conversation, and going on with it here or on another provider.

use tool_runtime::testing::{Turn, call, say, think};
use tool_runtime::{Conversation, Decision, ErrorKind, Output, json};

use crate::{Protocol, Scene, saved_and_loaded};

on_every_protocol![
    thinking_goes_back_also_after_loading,
    each_request_extends_the_last_byte_for_byte,
    a_cancelled_call_has_one_result,
    data_for_the_app_is_in_no_request,
    a_finished_conversation_moves_to_any_provider_and_back,
    a_call_that_awaits_approval_moves_to_any_provider,
];

fn thoughtful_refund() -> Turn {
    think("First thought.").think("Second thought.").call("refund", json!({"cents": 5}))
}

async fn approved(scene: &Scene) -> Conversation {
    let error = scene.agent().run("Refund me").await.unwrap_err();
    assert_eq!(error.kind(), &ErrorKind::AwaitingApproval(vec!["refund".into()]));
    assert!(scene.done().is_empty());
    let mut conversation = saved_and_loaded(error.conversation());
    conversation.decide(&conversation.pending()[0], Decision::Approve).unwrap();
    conversation
}

async fn thinking_goes_back_also_after_loading(protocol: Protocol) {
    let scene = protocol.start([thoughtful_refund(), say("Refunded.")]).await;
    scene.agent().resume(approved(&scene).await).await.unwrap();
    assert_eq!(scene.results(), ["refunded 5"]);
    let body = scene.last_body();
    assert!(body.find("First thought.").unwrap() < body.find("Second thought.").unwrap());
}

async fn each_request_extends_the_last_byte_for_byte(protocol: Protocol) {
    let scene =
        protocol.start([think("Hm.").call("ping", json!({})), say("Open."), say("Yes.")]).await;
    let reply = scene.agent().system("Be brief.").run("Open?").await.unwrap();
    let agent = scene.agent().system("Be brief.");
    agent.resume(saved_and_loaded(reply.conversation())).prompt("Sure?").await.unwrap();
    for pair in scene.requests().windows(2) {
        assert!(pair[1].bytes().starts_with(pair[0].bytes().strip_suffix(b"]}").unwrap()));
    }
}

async fn a_cancelled_call_has_one_result(protocol: Protocol) {
    let scene = protocol.start([call("wait", json!({})), say("All right.")]).await;
    let run = scene.agent().run("Wait");
    let handle = run.handle();
    let cancel = async {
        scene.ledger.gate.reached().await;
        handle.cancel();
    };
    let error = tokio::join!(run.into_future(), cancel).0.unwrap_err();
    scene.agent().resume(error.conversation()).prompt("Never mind").await.unwrap();

    assert_eq!(scene.done(), ["waiting"]);
    assert!(matches!(&scene.results()[..], [result] if result.contains("interrupted")));
    assert_eq!(scene.requests()[1].prompt(), "Never mind");
}

async fn a_finished_conversation_moves_to_any_provider_and_back(from: Protocol) {
    for to in Protocol::ALL.into_iter().filter(|to| *to != from) {
        let round = |thought, id: u64| {
            let calls = think(thought).say("\n").call("order", json!({"id": id}));
            [calls.call("order", json!({"id": 0})), say(format!("Order {id}."))]
        };
        let there = to.start(round("Thought there.", 2)).await;
        let here = from.start(round("Thought here.", 1).into_iter().chain([say("Bye.")])).await;

        let first = here.agent().run("One").await.unwrap();
        let second = there.agent().resume(first.conversation()).prompt("Two").await.unwrap();
        let last = here.agent().resume(saved_and_loaded(second.conversation())).prompt("Three");
        assert_eq!(last.await.unwrap().text(), "Bye.");

        for (scene, own, other) in [
            (&here, "Thought here.", "Thought there."),
            (&there, "Thought there.", "Thought here."),
        ] {
            assert_eq!(scene.results(), ["1", "no such order", "2", "no such order"], "to {to:?}");
            assert!(scene.calls()[1].is_error && scene.calls()[3].is_error);
            let body = scene.last_body();
            assert!(
                body.contains("Order 1.") && body.contains(own) && !body.contains(other),
                "{body}"
            );
        }
    }
}

async fn a_call_that_awaits_approval_moves_to_any_provider(from: Protocol) {
    for to in Protocol::ALL.into_iter().filter(|to| *to != from) {
        let (here, there) =
            (from.start([thoughtful_refund()]).await, to.start([say("Done.")]).await);
        there.agent().resume(approved(&here).await).await.unwrap();
        assert_eq!(there.results(), ["refunded 5"], "to {to:?}");
        assert!(!there.last_body().contains("thought"));
    }
}

async fn data_for_the_app_is_in_no_request(protocol: Protocol) {
    let scene = protocol.start([thoughtful_refund(), say("Refunded."), say("Bye.")]).await;
    let answer = Decision::Answer(Ok(Output::new("Paid in cash").for_app("for the app")));
    let agent = scene.agent().approver(move |_| std::future::ready(answer.clone()));
    let reply = agent.run("Refund me").await.unwrap();
    let first = scene.last_body();
    agent.resume(saved_and_loaded(reply.conversation())).prompt("Thanks").await.unwrap();
    for body in [first, scene.last_body()] {
        assert!(body.contains("Paid in cash") && !body.contains("for the app"), "{body}");
    }
}
