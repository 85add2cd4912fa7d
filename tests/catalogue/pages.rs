use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TextMergeStream};
use serde_json::{Value, json};
use tool_runtime::Toolset;
use tool_runtime::catalogue::Catalogue;

use crate::samples::{HOSTILE, made, many, object, saying, shop};

fn catalogue_saying(text: &str) -> Catalogue {
    Catalogue::new(&saying("sly", text).into()).title(text).about(text)
}

/// The markup of a Markdown page that a description must not be able to add.
fn structure(markdown: &str) -> Vec<String> {
    let events = Parser::new_ext(markdown, Options::ENABLE_TABLES | Options::ENABLE_TASKLISTS);
    let structural = events.filter_map(|event| match event {
        Event::Html(html) | Event::InlineHtml(html) => Some(html.into_string()),
        Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
            Some(dest_url.into_string())
        }
        Event::Start(Tag::Heading { level, .. }) => Some(HeadingLevel::to_string(&level)),
        Event::Start(Tag::TableCell | Tag::BlockQuote(_)) | Event::Rule => {
            Some(format!("{event:?}"))
        }
        _ => None,
    });
    structural.collect()
}

/// The opening tags of an HTML page, without the ones that prose may have.
fn tags(html: &str) -> BTreeSet<&str> {
    let tags = html.split('<').filter_map(|rest| Some(rest.split_once('>')?.0));
    let prose =
        ["p dir=\"auto\"", "ul dir=\"auto\"", "ol dir=\"auto\"", "li", "em", "strong", "code"];
    let is_ours = |tag: &&str| tag.starts_with(['/', '!']) || tag.starts_with("ol start=\"");
    tags.filter(|tag| !prose.contains(tag) && !is_ours(tag)).collect()
}

fn assert_stays_text(text: &str) {
    let (sly, plain) = (catalogue_saying(&format!("{text}.")), catalogue_saying("plain"));
    let (markdown, html, plain_html) = (sly.markdown(), sly.html(), plain.html());
    assert_eq!(structure(&markdown), structure(&plain.markdown()), "{markdown}");
    assert!(tags(&html).is_subset(&tags(&plain_html)), "{html}");
    assert!(!(markdown + &html).contains(['\u{1b}', '\u{202e}', '\0', '\r']));
}

#[test]
fn hostile_text_stays_text() {
    HOSTILE.into_iter().for_each(assert_stays_text);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 100, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn any_mix_of_markup_stays_text(
        text in r"(`|``|```|\n|\n\n|  |- |1\. |\*|_|\\|<b>|<i |\[|\]\(x\)|!|# |> |\||=|&#10;|&#96;|a){1,25}"
    ) {
        assert_stays_text(&text);
    }
}

#[test]
fn markdown_lays_out_nested_types_and_their_constraints() {
    let page = Catalogue::new(&shop()).markdown();
    for expected in [
        "| [refund_order](#refund_order) | Refund some lines of an order. | may write, needs approval, idempotent, timeout 30s |",
        "Look the order up with `search_orders` first. Refunds **cannot be undone**.",
        "- **`lines`**: array of object; required; minimum items `1`",
        "  - **`quantity`**: integer; optional; minimum `1`; maximum `99`; default `1`",
        "- **`reason`**: string; required; one of `\"damaged\"`, `\"lost\"`",
        "  - damaged: It arrived broken.",
        "  - **`method = \"transfer\"`**: object",
        "    - **`iban`**: string; required",
        "  - **`reference`**: string; required; format `uuid`",
        "  - **`equals`**: map to string; required",
        "  - **`any_of`**: array of Filter; required",
        "  - **`[1]`**: string; format `date`",
    ] {
        assert!(page.lines().any(|line| line == expected), "{expected}\n\n{page}");
    }
}

#[test]
fn the_json_shown_is_the_json_sent() {
    let text = r#"a "quoted", {braced}: [list] \ and \" more"#;
    let odd = made("odd", text, object(json!({"a": {"type": "string", "default": text}})));
    let tools = shop().with(odd);
    let page = Catalogue::new(&tools).markdown();
    let shown: Vec<Value> = TextMergeStream::new(Parser::new(&page))
        .filter_map(|event| match event {
            Event::Text(text) => serde_json::from_str(&text).ok(),
            _ => None,
        })
        .collect();
    for sent in tools.check().models.iter().flat_map(|model| &model.tools) {
        assert!(shown.contains(&serde_json::from_str(&sent.definition.json).unwrap()), "{sent:?}");
    }
}

#[test]
fn a_page_grows_in_step_with_its_tools() {
    let size = |count| Catalogue::new(&many(count)).html().len();
    assert!(size(1_000) < 11 * size(100));
}

#[test]
#[ignore = "writes the pages for browser/run.sh"]
fn write_pages() {
    let Some(folder) = std::env::var_os("TOOL_RUNTIME_PAGES") else { return };
    let hostile = HOSTILE.iter().enumerate().map(|(n, text)| saying(&format!("sly_{n}"), text));
    let hostile = Toolset::from_iter(hostile).with(made(HOSTILE[2], &"x".repeat(300), json!({})));
    let about = "What the support assistant can do with orders and refunds.";
    for (name, catalogue) in [
        ("shop.html", Catalogue::new(&shop()).title("Shop tools").about(about)),
        ("hostile.html", Catalogue::new(&hostile).title(HOSTILE[0]).about(HOSTILE[1])),
        ("large.html", Catalogue::new(&many(1_000))),
    ] {
        fs::write(Path::new(&folder).join(name), catalogue.html()).unwrap();
    }
}

#[test]
#[ignore = "a measurement"]
fn time_for_many_tools() {
    for count in [100, 1_000, 10_000] {
        let (tools, start) = (many(count), std::time::Instant::now());
        let catalogue = Catalogue::new(&tools);
        let bytes = catalogue.html().len() + catalogue.markdown().len();
        println!("{count} tools: {bytes} bytes in {:.2?}", start.elapsed());
    }
}
