//! Plays the model when there is no key. It has no data of its own: it reads the tools' results.

use tool_runtime::testing::{Request, Turn, call, say};
use tool_runtime::{Value, json};

pub(crate) fn next_turn(request: &Request) -> Turn {
    match request.calls() {
        [] => call("search_customers", json!({ "query": company_in(request.prompt()) })),
        [.., last] if last.is_error => say(format!("{} failed: {}", last.name, last.result)),
        [search] => match rows(&search.json()) {
            [] => say(format!("No customer matches {}.", search.arguments["query"])),
            [customer] => call("list_open_deals", json!({ "customer_id": customer["id"] })),
            several => {
                let names: Vec<_> = several.iter().map(|row| text(&row["name"])).collect();
                say(format!("Which one do you mean: {}?", names.join(", ")))
            }
        },
        [search, .., deals] => say(summary(&search.json()[0], rows(&deals.json()))),
    }
}

/// A script cannot read, so it takes what follows the last preposition, or else everything.
fn company_in(question: &str) -> String {
    let prepositions = ["at", "with", "for", "about", "of", "אצל", "עם", "لدى", "مع", "با"];
    let words: Vec<_> = question.trim_end_matches(['?', '؟', '.', '!', ' ']).split(' ').collect();
    words.rsplit(|word| prepositions.contains(word)).next().unwrap_or_default().join(" ")
}

fn summary(customer: &Value, deals: &[Value]) -> String {
    let (name, contact) = (text(&customer["name"]), text(&customer["contact"]));
    let total: u64 = deals.iter().filter_map(|deal| deal["value_usd"].as_u64()).sum();
    let mut lines = vec![match deals.len() {
        0 => format!("{name} has no open deals."),
        1 => format!("{name} has one open deal:"),
        count => format!("{name} has {count} open deals, worth ${total} in all:"),
    }];
    lines.extend(deals.iter().map(|deal| {
        format!("- ${}, {}: {}", deal["value_usd"], text(&deal["stage"]), text(&deal["title"]))
    }));
    lines.push(format!("Your contact there is {contact}."));
    lines.join("\n")
}

fn rows(result: &Value) -> &[Value] {
    result.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
