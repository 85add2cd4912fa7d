//! Calling, merging and naming toolsets.

use std::sync::{Arc, Mutex};

use tool_runtime::{
    Call, Content, Document, Image, Output, Progress, ToolErrorKind, Toolset, json, tool, tools,
};

use crate::tool_of;

struct Db(&'static str);

/// Name the database.
#[tool]
async fn which(#[context] db: &Db) -> String {
    db.0.into()
}

#[tokio::test]
async fn merged_toolsets_keep_their_order_prefixes_and_context() {
    let tools = (tools![which].context(Db("sales")).prefixed("crm"))
        .with(tools![which].context(Db("stock")).prefixed("erp"));
    tools.verify().unwrap();
    assert_eq!(format!("{tools:?}"), r#"["crm_which", "erp_which"]"#);
    assert_eq!(tools.call("crm_which", "{}").await.unwrap().text(), "sales");
    assert_eq!(tools.call("erp_which", "{}").await.unwrap().text(), "stock");
    assert_eq!(tools.call("erp_which", "{}").context(Db("mine")).await.unwrap().text(), "mine");

    let unknown = tools.call("which", "{}").await.unwrap_err();
    assert_eq!(unknown.kind(), ToolErrorKind::UnknownTool);
    assert_eq!(
        unknown.message(),
        "There is no tool named `which`. The tools are: crm_which, erp_which."
    );
}

#[tokio::test]
async fn a_clash_or_a_bad_name_is_refused_and_replaces_nothing() {
    let twice = tools![which].with(tool_of("which", async |_| "second"));
    assert!(twice.verify().unwrap_err().to_string().starts_with("tool `which`: two tools"));
    assert_eq!(twice.call("which", "{}").await.unwrap_err().kind(), ToolErrorKind::Misconfigured);
    for prefix in ["a.b", &"a".repeat(60)] {
        assert!(
            tools![which].prefixed(prefix).verify().unwrap_err().to_string().contains("1 to 64")
        );
    }
}

#[tokio::test]
async fn a_confirm_tool_runs_only_once_approved() {
    let tools = Toolset::from(tool_of("pay", async |_| "paid").confirm());
    assert_eq!(tools.call("pay", "{}").await.unwrap_err().kind(), ToolErrorKind::Refused);
    assert_eq!(tools.call("pay", "{}").approved().await.unwrap().text(), "paid");
}

#[tokio::test]
async fn a_direct_call_reports_progress_and_has_its_own_key() {
    let tools = Toolset::from(tool_of("work", async |call: Call| {
        call.progress(Progress::steps(1, 2, "half"));
        call.idempotency_key().to_owned()
    }));
    let seen = Arc::new(Mutex::new(Vec::new()));
    let log = Arc::clone(&seen);
    let first =
        tools.call("work", "{}").on_progress(move |step| log.lock().unwrap().push(step)).await;
    assert_ne!(first.unwrap(), tools.call("work", "{}").await.unwrap());
    assert_eq!(*seen.lock().unwrap(), [Progress::steps(1, 2, "half")]);
}

#[tokio::test]
async fn a_long_result_is_cut_between_characters_with_a_note() {
    let tools = Toolset::from(tool_of("novel", async |_| "雪".repeat(8_000_000 / 3)));
    let default = tools.call("novel", "{}").await.unwrap().to_string();
    assert!(default.starts_with(&"雪".repeat(33_333)) && default.len() < 100_100);

    let small = tools.call("novel", "{}").max_result_bytes(10).await.unwrap().to_string();
    assert!(small.starts_with("雪雪雪\n[Result truncated: 7999989 more bytes"), "{small}");
}

#[tokio::test]
async fn the_cap_covers_all_pieces_of_a_result_and_errors_too() {
    let tools = Toolset::new()
        .with(tool_of("pieces", async |_| {
            Output::new("abcdef").with(Document::text("ghijkl")).with("mn")
        }))
        .with(tool_of("data", async |_| json!(["abcdef", "ghijkl"])))
        .with(tool_of("fail", async |_| Err::<(), _>("e".repeat(1000))));
    let call = async |name| tools.call(name, "{}").max_result_bytes(8).await;

    let pieces = call("pieces").await.unwrap();
    assert_eq!(pieces.content()[..2], [Content::from("abcdef"), Document::text("gh").into()]);
    assert!(pieces.text().contains("6 more bytes"));
    assert_eq!(call("data").await.unwrap().as_json(), None, "cut JSON is no longer JSON");
    assert!(
        call("fail").await.unwrap_err().message().starts_with("eeeeeeee\n[Result truncated: 992")
    );
}

#[tokio::test]
async fn media_that_no_request_could_carry_is_refused_or_left_out() {
    let gif =
        |side: u16| [&b"GIF89a"[..], &side.to_le_bytes(), &side.to_le_bytes(), &[0; 8]].concat();
    assert!(Image::new(gif(10)).is_ok());
    assert!(Image::new(gif(9000)).unwrap_err().to_string().contains("9000x9000"));
    assert!(Image::new(b"not an image at all").is_err() && Image::new([]).is_err());
    assert!(Document::pdf(b"plain").is_err());

    let tools = Toolset::from(tool_of("scan", async |_| {
        Document::pdf([&b"%PDF-"[..], &vec![0; 16_000_000]].concat())
    }));
    let output = tools.call("scan", "{}").await.unwrap();
    assert!(matches!(output.content(), [Content::Text { text }] if text.contains("left out")));
}
