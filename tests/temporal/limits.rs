//! Long runs and large content.

use futures_util::future::join_all;
use tool_runtime::testing::{Script, Turn, call, say};
use tool_runtime::{Conversation, Decision, Image, Message, Prompt, json, tool, tools};

use crate::support::{History, Site, tools, with};

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "run tests/temporal.sh"]
async fn five_hundred_turns_continue_as_new_and_grow_linearly() {
    let script = Script::from_fn(|request| match request.calls().len() {
        499 => say("Done."),
        _ => call("fill", json!({ "bytes": 100 })),
    });
    let site = Site::new(script.unlogged()).await;
    let id = site.id("long");
    let reply = with(site.temporal.worker(site.agent().max_turns(500)), async {
        site.temporal.start(&id, "Go.").await?.reply().await
    });
    let conversation = reply.await.unwrap().into_conversation();
    assert_eq!(conversation.messages().len(), 1_000);
    assert_eq!(site.model.refusals(), [""; 0]);
    let saved = serde_json::to_string(&conversation).unwrap();
    serde_json::from_str::<Conversation>(&saved).unwrap();

    let histories = History::all(&id).await;
    let sizes: Vec<_> = histories.iter().map(|history| (history.events, history.bytes())).collect();
    let stored = site.stored_bytes(&id).len();
    println!("events and bytes: {sizes:?}; {stored} bytes stored, of {} saved", saved.len());
    assert!(sizes.len() >= 3 && sizes.iter().all(|&(events, _)| events < 2_100), "{sizes:?}");
    // With growth by the square, the third would be five times the first.
    let per_event = |(events, bytes): (usize, usize)| bytes / events;
    assert!(per_event(sizes[2]) < per_event(sizes[0]) * 5 / 4, "{sizes:?}");
    assert!(stored < 3 * saved.len());
}

/// A PNG's beginning and end, around 3 MB.
fn large_image() -> Image {
    let start = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\x04\0\0\0\x04\0\x08\x02\0\0\0";
    Image::new([start, &*vec![7; 3_000_000], b"\0\0\0\0IEND\xaeB`\x82"].concat()).unwrap()
}

/// Take a photo.
#[tool]
async fn photo() -> Image {
    large_image()
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "run tests/temporal.sh"]
async fn megabytes_of_images_and_results_cross_a_continue_as_new_whole() {
    // The workflow continues as new in the middle of these calls, with their results in hand.
    let sizes = (0..350).map(|number| if number < 25 { 100_000 } else { 1 });
    let calls = sizes.fold(call("photo", json!({})), |turn: Turn, bytes| {
        turn.call("fill", json!({ "bytes": bytes }))
    });
    let site = Site::new([calls, say("Done.")]).await;
    let agent = site.agent().with_tools(tools::toolset().with(tools![photo])).max_parallel_calls(1);
    let (id, prompt) = (site.id("large"), Prompt::from(large_image()).with("Go."));
    let reply = with(site.temporal.worker(agent), async {
        site.temporal.start(&id, prompt).await?.reply().await
    });
    let reply = reply.await.unwrap();

    let image = serde_json::to_value(large_image()).unwrap()["source"].take();
    let last = site.model.requests().pop().unwrap();
    let messages = &last.body()["messages"];
    assert!(messages[0]["content"][0]["source"] == image);
    assert!(messages[2]["content"][0]["content"][0]["source"] == image);
    assert!(last.calls()[1..=25].iter().all(|call| call.result.len() == 100_000));
    assert_eq!(reply.conversation().results().len(), 351);

    let histories = History::all(&id).await;
    assert!(histories.len() >= 2);
    assert!(
        histories.iter().flat_map(|history| &history.pieces).all(|piece| piece.len() <= 16_000)
    );
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "run tests/temporal.sh"]
async fn no_update_is_lost_or_doubled_while_the_workflow_continues_as_new() {
    let site = Site::new([call("refund", json!({ "order": "a" })), say("Done.")]).await;
    let (id, texts) = (site.id("busy"), Vec::from_iter((0..600).map(|n| format!("{n:03}"))));
    let reply = with(site.worker(), async {
        let run = site.temporal.start(&id, "Go.").await.unwrap();
        let call = run.next_pending().await.unwrap().unwrap();
        let send = async |texts: &[String]| {
            for text in texts {
                assert!(run.add_message(text).await.unwrap());
            }
        };
        join_all(texts.chunks(300).map(send)).await;
        run.decide(&call, Decision::Approve).await.unwrap();
        run.reply().await.unwrap()
    })
    .await;

    let mut added = Vec::from_iter(reply.conversation().messages()[3..].iter().map(Message::text));
    assert_eq!(added.pop().unwrap(), "Done.");
    added.sort();
    assert_eq!(added, texts);
    assert!(History::all(&id).await.len() >= 2);
}
