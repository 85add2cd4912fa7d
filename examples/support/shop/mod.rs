//! The assistant's tools. Each acts for the signed-in customer, whom the model cannot choose.

mod db;

use anyhow::{Result, ensure};
pub(crate) use db::Db;
use rusqlite::params;
use serde::Serialize;
use tool_runtime::{Toolset, tool, tools};

pub(crate) const SYSTEM_PROMPT: &str = "You are the support assistant of an outdoor shop. Answer \
    briefly, from the shop's records only. The customer confirms each refund before it is made.";

/// Who is signed in, by the name in the `customers` table.
#[derive(Clone)]
pub(crate) struct Customer(pub(crate) String);

/// Each run has to supply a [`Customer`] as context.
pub(crate) fn toolset(db: Db) -> Toolset {
    tools![check_stock, list_orders, refund_order].context(db)
}

#[derive(Serialize)]
struct Stock {
    product: String,
    in_stock: u32,
}

/// Look up how many of a product are in stock.
#[tool(read_only)]
fn check_stock(
    #[context] db: &Db,
    /// A word from the product's name, or nothing for all products.
    product: Option<&str>,
) -> Result<Vec<Stock>> {
    let sql = "SELECT name, in_stock FROM products WHERE instr(lower(name), lower(?))";
    Ok(db.query(sql, [product.unwrap_or_default()], |row| {
        Ok(Stock { product: row.get(0)?, in_stock: row.get(1)? })
    })?)
}

#[derive(Serialize)]
struct Order {
    id: u32,
    product: String,
    paid_cents: u32,
    refunded_cents: u32,
}

/// List the customer's orders, with what was paid and refunded.
#[tool(read_only)]
fn list_orders(#[context] db: &Db, #[context] customer: &Customer) -> Result<Vec<Order>> {
    let sql = "SELECT id, product, paid_cents, refunded_cents FROM balances WHERE customer = ?";
    Ok(db.query(sql, [&customer.0], |row| {
        let (id, product, paid_cents, refunded_cents) = row.try_into()?;
        Ok(Order { id, product, paid_cents, refunded_cents })
    })?)
}

/// Pay money back for one of the customer's orders.
#[tool(confirm)]
fn refund_order(
    #[context] db: &Db,
    #[context] customer: &Customer,
    /// The order's id, from `list_orders`.
    order_id: u32,
    /// How much to pay back. At most what has not been refunded yet.
    #[arg(min = 1)]
    amount_cents: u32,
) -> Result<String> {
    let sql = "INSERT INTO refunds (order_id, cents) SELECT id, ?3 FROM balances
               WHERE id = ?1 AND customer = ?2 AND paid_cents - refunded_cents >= ?3";
    let refunded = db.execute(sql, params![order_id, customer.0, amount_cents])?;
    ensure!(refunded, "the customer has no order {order_id} with that much left to refund");
    Ok(format!("Refunded ${:.2} for order {order_id}.", f64::from(amount_cents) / 100.0))
}
