use serde_json::{Value, json};
use tool_runtime::testing::call;
use tool_runtime::tooling::Source;
use tool_runtime::{Content, Image, Output, ToolError, Toolset};

use crate::support::foreign::acting;
use crate::support::{PIXEL, run_agent};

async fn returning(result: Value) -> Toolset {
    acting(move |_| json!({"result": result})).await.connect().await.unwrap().tools()
}

async fn outcome(result: Value) -> Result<Output, ToolError> {
    returning(result).await.call("act", "{}").await
}

fn text(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

fn image(data: &str, media_type: &str) -> Value {
    json!({"type": "image", "data": data, "mimeType": media_type})
}

fn blob(data: &str, media_type: &str) -> Value {
    json!({"type": "resource", "resource": {"uri": "a:b", "mimeType": media_type, "blob": data}})
}

#[tokio::test]
async fn an_image_gets_the_media_type_of_its_bytes() {
    let blocks = [image(PIXEL, "image/jpeg"), blob(PIXEL, "image/gif")];
    let output = outcome(json!({"content": blocks})).await.unwrap();
    assert_eq!(output.content().len(), 2);
    for piece in output.content() {
        let Content::Image(Image { source, .. }) = piece else { panic!("{piece:?}") };
        assert_eq!(*source, Source::Base64 { media_type: "image/png".into(), data: PIXEL.into() });
    }
}

#[tokio::test]
async fn what_a_provider_might_refuse_becomes_a_note_and_the_rest_is_kept() {
    let page = json!({"type": "resource", "resource": {"uri": "a:b", "text": "words"}});
    let (blocks, expected): (Vec<_>, Vec<_>) = [
        (image("PHN2Zy8+", "image/svg+xml"), "[An image was left out: the image is not a PNG"),
        (image(&PIXEL[..60], "image/png"), "[An image was left out: the image file is cut off"),
        (image("not base64", "image/png"), "[An image was left out: it is not valid Base64"),
        (json!({"type": "audio", "data": "", "mimeType": "audio/wav"}), "[Audio was left out"),
        (blob("JVBERi0=", "application/pdf"), "[Resource a:b was left out: it is binary"),
        (json!({"type": "video"}), "[A block of type \"video\" was left out"),
        (json!({"type": "text"}), "[A block of type \"text\" was left out"),
        (blob("aGk=", "text/csv"), "Resource a:b:\nhi"),
        (page, "Resource a:b:\nwords"),
        (json!({"type": "resource_link", "uri": "a:b", "name": "log"}), "Resource log at a:b"),
    ]
    .into_iter()
    .unzip();
    let output = outcome(json!({"content": ([vec![text(" \n")], blocks].concat())})).await.unwrap();
    assert_eq!(output.content().len(), expected.len());
    for (piece, expected) in output.content().iter().zip(expected) {
        assert!(piece.as_text().unwrap().starts_with(expected), "{piece:?}");
    }
}

#[tokio::test]
async fn a_result_holds_at_most_twenty_images() {
    let output = outcome(json!({"content": vec![image(PIXEL, "image/png"); 21]})).await.unwrap();
    assert_eq!(output.text(), "[An image was left out: a result may hold 20.]");
    assert_eq!(output.content().len(), 21);
}

#[tokio::test]
async fn a_structured_result_reaches_the_model_once() {
    for (texts, structured, expected) in [
        (vec![], json!({"n": 1}), r#"{"n":1}"#),
        (vec![], json!({"rows": []}), r#"{"rows":[]}"#),
        (vec!["{\n  \"n\": 1\n}"], json!({"n": 1}), r#"{"n":1}"#),
        (vec!["a\nb"], json!({"result": "a\nb"}), "a\nb"),
        (vec!["1", "2"], json!({"result": [1, 2]}), "1\n2"),
        (vec!["Found one."], json!({"rows": [7]}), "{\"rows\":[7]}\nFound one."),
    ] {
        let content: Vec<_> = texts.into_iter().map(text).collect();
        let output = outcome(json!({"content": content, "structuredContent": structured})).await;
        assert_eq!(output.unwrap().text(), expected);
    }
}

#[tokio::test]
async fn an_error_result_is_an_error_and_an_empty_result_is_not() {
    let failed = outcome(json!({"content": [text("No such city.")], "isError": true})).await;
    assert_eq!(failed.unwrap_err().message(), "No such city.");
    for empty in [json!({}), json!({"content": []}), json!({"resultType": "complete"})] {
        assert_eq!(outcome(empty).await.unwrap().content(), []);
    }
}

#[tokio::test]
async fn a_conversation_goes_on_whatever_the_result() {
    let mixed = json!([text(""), image(PIXEL, "image/bmp"), image("", "image/png"), {"type": 1}]);
    for result in [
        json!({"content": mixed}),
        json!({"content": mixed, "isError": true}),
        json!({"content": [text(" ")]}),
        json!({"content": [], "isError": true}),
    ] {
        let is_error = result["isError"] == true;
        let request = run_agent(returning(result).await, call("act", json!({}))).await;
        assert_eq!(request.results()[0].is_error, is_error);
    }
}
