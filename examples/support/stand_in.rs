//! Plays the model when there is no key. It has no data of its own: it reads the tools' results.

use tool_runtime::testing::{Request, Turn, call, say};
use tool_runtime::{Value, json};

pub(crate) fn next_turn(request: &Request) -> Turn {
    let prompt = request.prompt().to_lowercase();
    let Some(last) = request.results().last() else {
        let about_orders = prompt.contains("refund") || prompt.contains("order");
        return call(if about_orders { "list_orders" } else { "check_stock" }, json!({}));
    };
    let rows = last.json().as_array().cloned().unwrap_or_default();
    let named: Vec<_> = rows.iter().filter(|row| is_named(row, &prompt)).collect();
    let shown = if named.is_empty() { rows.iter().collect() } else { named.clone() };
    let lines = |line: fn(&Value) -> String| Vec::from_iter(shown.into_iter().map(line)).join("\n");
    match (last.name.as_str(), &named[..]) {
        ("refund_order", _) if last.is_error => say(format!("No refund was made. {}", last.result)),
        ("list_orders", [order]) if prompt.contains("refund") => refund(order, &prompt),
        ("list_orders", _) => say(lines(|order| {
            let (paid, refunded) = (cents(order, "paid"), cents(order, "refunded"));
            let (id, product) = (&order["id"], product(order));
            format!("Order {id}, {product}: ${} paid, ${} refunded.", paid / 100, refunded / 100)
        })),
        ("check_stock", _) => {
            say(lines(|stock| format!("{}: {} in stock.", product(stock), stock["in_stock"])))
        }
        _ => say(&last.result),
    }
}

/// Refunds the dollars that the prompt names, or else all that is left.
fn refund(order: &Value, prompt: &str) -> Turn {
    let dollars = prompt.split(' ').find_map(|word| word.strip_prefix('$')?.parse::<u32>().ok());
    let left = cents(order, "paid") - cents(order, "refunded");
    let amount = dollars.map_or(left, |dollars| u64::from(dollars) * 100);
    say(format!("I found your order for the {}.", product(order)))
        .call("refund_order", json!({ "order_id": order["id"], "amount_cents": amount }))
}

fn is_named(row: &Value, prompt: &str) -> bool {
    let name = product(row).to_lowercase();
    let id = row.get("id").map(Value::to_string);
    name.split(' ').chain(id.as_deref()).any(|word| prompt.contains(word))
}

fn product(row: &Value) -> &str {
    row["product"].as_str().unwrap_or_default()
}

fn cents(order: &Value, kind: &str) -> u64 {
    order[format!("{kind}_cents")].as_u64().unwrap_or_default()
}
