//! The tools of these tests.

use std::sync::Mutex;

use tool_runtime::testing::Gate;
use tool_runtime::{Toolset, input, tool, tools};

#[derive(Default)]
pub(crate) struct Ledger {
    pub(crate) entries: Mutex<Vec<String>>,
    pub(crate) gate: Gate,
}

impl Ledger {
    fn note(&self, entry: String) -> String {
        self.entries.lock().unwrap().push(entry.clone());
        entry
    }
}

pub(crate) fn toolset() -> Toolset {
    tools![search, ping, ship, refund, order, wait, tag]
}

/// Search the catalogue.
#[tool(read_only, example(query = "teak stool", limit = 3))]
async fn search(
    #[context] ledger: &Ledger,
    /// Words in English.
    query: &str,
    /// Only this colour.
    colour: Option<String>,
    /// How many to return.
    #[arg(default = 10, min = 1, max = 20)]
    limit: u8,
) -> String {
    ledger.note(format!("{query} {colour:?} {limit}"))
}

/// See whether the shop is open.
#[tool(read_only)]
async fn ping(#[context] ledger: &Ledger) -> String {
    ledger.note("open".into())
}

/// Where a parcel goes.
#[input]
struct Address {
    /// The city.
    city: String,
    /// The floor.
    floor: Option<u8>,
    /// Whether to ring.
    #[serde(default)]
    ring: bool,
}

/// Send parcels.
#[tool]
async fn ship(
    #[context] ledger: &Ledger,
    /// One address per parcel.
    to: Vec<Address>,
) -> String {
    let stops = to.iter().map(|to| format!("{} {:?} {}", to.city, to.floor, to.ring));
    ledger.note(Vec::from_iter(stops).join(", "))
}

/// Pay money back.
#[tool(confirm)]
async fn refund(
    #[context] ledger: &Ledger,
    /// How much.
    cents: u32,
) -> String {
    ledger.note(format!("refunded {cents}"))
}

/// Look up an order.
#[tool(read_only)]
async fn order(
    /// Its number.
    id: u64,
) -> Result<u64, String> {
    if id == 0 { Err("no such order".into()) } else { Ok(id) }
}

/// Wait for the courier.
#[tool]
async fn wait(#[context] ledger: &Ledger) -> String {
    ledger.note("waiting".into());
    ledger.gate.pass().await;
    "arrived".into()
}

/// Label the shelf.
#[tool(strict = false)]
async fn tag(
    /// Any names and values.
    labels: std::collections::BTreeMap<String, String>,
) -> usize {
    labels.len()
}
