//! The CRM's tools. They know nothing of models, so any front end can offer them.

mod db;

use anyhow::{Result, ensure};
use db::Db;
use serde::Serialize;
use tool_runtime::{Toolset, input, tool, tools};

/// The tools, bound to a sample database.
pub(crate) fn toolset() -> Result<Toolset> {
    Ok(tools![search_customers, list_open_deals].context(Db::sample()?))
}

/// Whether a customer still buys from us.
#[input]
#[serde(rename_all = "snake_case")]
enum Status {
    Active,
    Inactive,
}

#[derive(Serialize)]
struct Customer {
    id: u32,
    name: String,
    local_name: Option<String>,
    contact: String,
    email: String,
    status: String,
}

#[derive(Serialize)]
struct Deal {
    title: String,
    stage: String,
    value_usd: u32,
}

// These are plain functions because SQLite blocks: the runtime keeps them off the executor.

/// Search customers by name, contact, email or id.
///
/// Use it whenever a question is about one customer. Names match in English and in the
/// customer's own language.
#[tool(read_only, example(query = "BioTech IL", limit = 5))]
fn search_customers(
    #[context] db: &Db,
    /// Part of a name or an email address, or a whole id.
    query: &str,
    /// Only customers with this status.
    status: Option<Status>,
    /// How many to return.
    #[arg(default = 10, min = 1, max = 20)]
    limit: u32,
) -> Result<Vec<Customer>> {
    let status = status.map(|status| match status {
        Status::Active => "active",
        Status::Inactive => "inactive",
    });
    let sql = "SELECT * FROM customers
               WHERE (id = ?1 OR instr(lower(concat_ws(' ', name, local_name, contact, email)), lower(?1)))
                 AND (?2 IS NULL OR status = ?2)
               ORDER BY name LIMIT ?3";
    Ok(db.query(sql, (query.trim(), status, limit), |row| {
        Ok(Customer {
            id: row.get("id")?,
            name: row.get("name")?,
            local_name: row.get("local_name")?,
            contact: row.get("contact")?,
            email: row.get("email")?,
            status: row.get("status")?,
        })
    })?)
}

/// List a customer's deals that are neither won nor lost, largest first.
#[tool(read_only)]
fn list_open_deals(
    #[context] db: &Db,
    /// The customer's id, from `search_customers`.
    customer_id: u32,
) -> Result<Vec<Deal>> {
    let known = db.query("SELECT 1 FROM customers WHERE id = ?", [customer_id], |_| Ok(()))?;
    ensure!(!known.is_empty(), "no customer has id {customer_id}; find it with search_customers");

    let sql = "SELECT * FROM deals
               WHERE customer_id = ? AND stage NOT IN ('won', 'lost')
               ORDER BY value_usd DESC";
    Ok(db.query(sql, [customer_id], |row| {
        Ok(Deal {
            title: row.get("title")?,
            stage: row.get("stage")?,
            value_usd: row.get("value_usd")?,
        })
    })?)
}
