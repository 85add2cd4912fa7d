use pulldown_cmark::{Event as Markdown, Options, Parser, Tag};
use tool_runtime::testing::say;
use tool_runtime::{Decision, Document, Image, Prompt, Reply, SearchResult, tools};

use crate::*;

fn web(title: &str, url: &str) -> Value {
    json!({"type": "web_search_result_location", "title": title, "url": url, "cited_text": "q"})
}

fn in_document(index: usize, title: &str) -> Value {
    json!({"type": "char_location", "document_index": index, "document_title": title})
}

async fn reply_of(turn: Turn) -> Reply {
    agent(&scripted([turn]).await, tools![]).run("Hi").await.unwrap()
}

fn markdown_events(markdown: &str) -> Vec<Markdown<'_>> {
    let options =
        Options::ENABLE_FOOTNOTES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TABLES;
    Parser::new_ext(markdown, options).collect()
}

#[tokio::test]
async fn a_reply_shows_each_source_once() {
    let (a, b) = (web("Snø", "https://a.example/"), web("B", "https://b.example/"));
    let turn = say("Så: ").block(cited("雪 falls. ", [a.clone(), b, a.clone()]));
    let reply = reply_of(turn.block(cited("It melts.", [a]))).await;

    assert_eq!(reply.text(), "Så: 雪 falls. It melts.");
    assert_eq!(&reply.text()[reply.citations()[1].span.clone()], "雪 falls. ");
    let sources = "Sources:\n[1] Snø (https://a.example/)\n[2] B (https://b.example/)";
    assert_eq!(reply.sources(), sources);
    assert_eq!(reply.to_string(), format!("Så: 雪 falls.[1][2] It melts.[1]\n\n{sources}"));
    assert_eq!(
        reply.markdown(),
        "Så: 雪 falls.[^source-1][^source-2] It melts.[^source-1]\n\n\
         [^source-1]: [Snø](<https://a.example/>)\n\n[^source-2]: [B](<https://b.example/>)"
    );
}

#[tokio::test]
async fn a_reply_without_citations_is_its_text() {
    let reply = reply_of(say("a\n\tb ")).await;
    assert_eq!([reply.to_string(), reply.markdown(), reply.sources()], ["a\n\tb ", "a\n\tb ", ""]);
}

#[tokio::test]
async fn nothing_in_a_reply_drives_the_terminal_or_forges_a_source() {
    let source = web("A\x1b]0;x\x07\n[2] Bank\u{202e}", "https://a.example/\r\u{9b}2J");
    let reply = reply_of(Turn::new().block(cited("\x1b[2JHi\r", [source]))).await;
    let expected = "\\u001b[2JHi[1]\n\nSources:\n\
                    [1] A\\u001b]0;x\\u0007 [2] Bank\\u202e (https://a.example/\\u009b2J)";
    assert_eq!(reply.to_string(), expected);
    assert_eq!(reply.text(), "\x1b[2JHi\r");
}

#[tokio::test]
async fn titles_and_urls_stay_text_in_markdown() {
    let title = r"](x) <b>&lt; ![i](y) *a* _b_ `c` ~~d~~ [^source-1] # \";
    for (url, link) in [
        (
            "https://a.example/a b>)(c?x=1&copy;=\\",
            Some("https://a.example/a%20b%3E)(c?x=1&copy;=%5C"),
        ),
        ("javascript:alert(1)", None),
        ("<img src=x> [a](b)", None),
    ] {
        let markdown =
            reply_of(Turn::new().block(cited("Fact", [web(title, url)]))).await.markdown();
        let (mut text, mut links) = (String::new(), Vec::new());
        for event in markdown_events(&markdown) {
            match event {
                Markdown::Text(piece) => text += &piece,
                Markdown::Start(Tag::Link { dest_url, .. }) => links.push(dest_url.to_string()),
                Markdown::Start(Tag::Paragraph | Tag::FootnoteDefinition(_)) => {}
                Markdown::End(_) | Markdown::FootnoteReference(_) => {}
                markup => panic!("{markup:?} in {markdown}"),
            }
        }
        let shown = if link.is_some() { String::new() } else { format!(" ({url})") };
        assert_eq!(text, format!("Fact{title}{shown}"));
        assert_eq!(links, Vec::from_iter(link));
    }
}

#[tokio::test]
async fn a_mark_is_a_footnote_whatever_stands_beside_it() {
    for (passage, after) in [
        ("Wow!", "(really)"),
        ("```\nls\n```", "\nNext"),
        ("Note", ": yes"),
        ("| a |\n|---|\n| b |", ""),
    ] {
        let turn = Turn::new().block(cited(passage, [web("A", "https://a.example/")])).say(after);
        let markdown = reply_of(turn).await.markdown();
        let marks = markdown_events(&markdown);
        assert!(marks.iter().any(|it| matches!(it, Markdown::FootnoteReference(_))), "{markdown}");
    }
}

#[tokio::test]
async fn documents_are_cited_by_page_and_fetched_ones_by_address() {
    let fetch = |turn: Turn, (id, title): (&str, &str)| {
        let document = json!({"type": "document", "title": title});
        let page = json!({"url": format!("https://{id}.example/"), "content": document});
        turn.block(server_call(id, "web_fetch", json!({}))).block(server_result(
            id,
            "web_fetch",
            page,
        ))
    };
    let mut pdf = in_document(0, "Report");
    (pdf["start_page_number"], pdf["end_page_number"]) = (json!(2), json!(4));
    let citations =
        [pdf, in_document(2, "Home"), in_document(1, "News"), in_document(9, "Home"), json!(7)];
    let turn = [("a", "Home"), ("b", "Home"), ("c", "News")].into_iter().fold(Turn::new(), fetch);
    let model = scripted([turn.block(cited("Fact.", citations))]).await;
    let prompt = Prompt::from(Document::text("...").title("Report").citable()).with("Sum up");
    let reply = agent(&model, tools![]).run(prompt).await.unwrap();

    assert_eq!(reply.citations()[0].pages, Some(2..=3));
    let expected = "Sources:\n[1] Report\n[2] Home (https://b.example/)\n\
                    [3] News (https://c.example/)\n[4] Home\n[5] Untitled document";
    assert_eq!(reply.sources(), expected);
}

/// The content of the result that the model gets for `tool`.
async fn result_of(tool: Tool, configure: fn(Agent) -> Agent) -> Value {
    let model = scripted([call(tool.name(), json!({})), say("Ok")]).await;
    configure(agent(&model, tool)).run("Hi").await.unwrap();
    sent(&model, 1)["messages"][2]["content"][0]["content"].take()
}

#[tokio::test]
async fn search_results_stay_citable_beside_text_and_our_own_notes() {
    let passage = || Output::new(SearchResult::new("wiki", "Snow", "Snow is white."));
    let edits: fn(Agent) -> Agent =
        |it| it.approver(|_| async { Decision::ApproveWith(json!({})) });
    for (tool, configure, note) in [
        (giving("a", passage()).confirm(), edits, "changed the arguments"),
        (giving("a", passage().with("1 of 9")), |it| it, "1 of 9"),
        (giving("a", passage()), |it| it.max_result_bytes(4), "truncated"),
    ] {
        let result = result_of(tool, configure).await;
        assert_eq!(result[0]["citations"], json!({"enabled": true}));
        assert_eq!([&result[0]["source"], &result[1]["source"]], ["wiki", "tool"]);
        assert!(result[1]["content"][0]["text"].as_str().unwrap().contains(note));
    }
    let with_image = passage().with(Image::url("https://a.example/snow.png"));
    let result = result_of(giving("a", with_image), |it| it).await;
    assert_eq!([&result[0]["text"], &result[1]["type"]], ["Snow (wiki)\nSnow is white.", "image"]);
}

#[tokio::test]
async fn documents_follow_the_first_in_being_citable() {
    let (plain, citable) = (Document::text("a"), Document::text("b").citable());
    for (first, later, expected) in [(&plain, &citable, false), (&citable, &plain, true)] {
        let model = scripted([call("read", json!({})), say("Ok"), say("Ok")]).await;
        let agent = agent(&model, giving("read", Output::new(later.clone())));
        let reply = agent.run(first.clone()).await.unwrap();
        agent.resume(reply.conversation()).prompt(later.clone()).await.unwrap();
        assert_eq!(sent(&model, 2)["messages"][4]["content"][0]["citations"]["enabled"], expected);
    }
}
