//! Descriptions, cut down to the Markdown that cannot load, run or pose as anything.

use pulldown_cmark::{CodeBlockKind, Event, LinkType, Parser, Tag, TagEnd, TextMergeStream};
use tool_runtime_core::text::inert;

/// Paragraphs, lists, emphasis and code. Everything else has become text.
pub(super) fn events(text: &str) -> Vec<Event<'_>> {
    let (mut events, mut addresses) = (Vec::new(), Vec::new());
    for event in Parser::new(text) {
        match event {
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => {
                events.push(Event::Text(inert(&text).into()));
            }
            Event::Code(code) => events.push(Event::Code(inert(&code).into())),
            Event::SoftBreak | Event::HardBreak => events.push(Event::Text(" ".into())),
            Event::Start(Tag::Link { link_type, dest_url, .. })
            | Event::Start(Tag::Image { link_type, dest_url, .. }) => {
                let is_shown = matches!(link_type, LinkType::Autolink | LinkType::Email);
                addresses.push((!is_shown).then(|| format!(" ({})", inert(&dest_url))));
            }
            Event::End(TagEnd::Link | TagEnd::Image) => {
                events.extend(addresses.pop().flatten().map(|text| Event::Text(text.into())));
            }
            Event::Start(Tag::Heading { .. }) => {
                events.extend([Tag::Paragraph, Tag::Strong].map(Event::Start));
            }
            Event::End(TagEnd::Heading(_)) => {
                events.extend([TagEnd::Strong, TagEnd::Paragraph].map(Event::End));
            }
            Event::Start(Tag::HtmlBlock) => events.push(Event::Start(Tag::Paragraph)),
            Event::End(TagEnd::HtmlBlock) => events.push(Event::End(TagEnd::Paragraph)),
            Event::Start(Tag::CodeBlock(_)) => {
                events.push(Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)));
            }
            Event::Start(ref tag) if is_kept(tag.to_end()) => events.push(event),
            Event::End(tag) if is_kept(tag) => events.push(event),
            _ => {}
        }
    }
    TextMergeStream::new(events.into_iter()).collect()
}

fn is_kept(tag: TagEnd) -> bool {
    use TagEnd::{CodeBlock, Emphasis, Item, List, Paragraph, Strong};
    matches!(tag, Paragraph | List(_) | Item | CodeBlock | Emphasis | Strong)
}

/// The first paragraph, without its markup.
pub(super) fn summary(text: &str) -> String {
    let events = events(text).into_iter();
    let first = events.take_while(|event| {
        !matches!(event, Event::End(TagEnd::Paragraph | TagEnd::Item | TagEnd::CodeBlock))
    });
    let pieces = first.filter_map(|event| match event {
        Event::Text(text) | Event::Code(text) => Some(text.into_string()),
        _ => None,
    });
    pieces.collect()
}
