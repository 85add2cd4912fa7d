//! Tools that write what they do into a file, which outlives their process.

use std::fs::{self, File};
use std::future::pending;
use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tool_runtime::{Call, Toolset, tool, tools};

#[derive(Clone)]
pub(crate) struct Ledger(pub(super) PathBuf);

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub(crate) tool: String,
    pub(crate) order: String,
    pub(crate) key: String,
    pub(crate) process: u32,
}

impl Ledger {
    fn write(&self, tool: &str, order: &str, call: &Call) {
        let (key, process) = (call.idempotency_key().into(), std::process::id());
        let entry = Entry { tool: tool.into(), order: order.into(), key, process };
        let mut file = File::options().create(true).append(true).open(&self.0).unwrap();
        file.write_all((serde_json::to_string(&entry).unwrap() + "\n").as_bytes()).unwrap();
    }

    pub(crate) fn entries(&self, tool: &str) -> Vec<Entry> {
        let text = fs::read_to_string(&self.0).unwrap_or_default();
        let whole_lines = text.split_inclusive('\n').filter(|line| line.ends_with('\n'));
        let entries = whole_lines.map(|line| serde_json::from_str::<Entry>(line).unwrap());
        entries.filter(|entry| entry.tool == tool).collect()
    }

    pub(crate) fn orders(&self, tool: &str) -> Vec<String> {
        self.entries(tool).into_iter().map(|entry| entry.order).collect()
    }
}

pub(crate) fn toolset() -> Toolset {
    tools![fill, reserve, charge, refund, nap]
}

/// Give this much text.
#[tool(read_only)]
async fn fill(
    /// How much.
    bytes: usize,
) -> String {
    "x".repeat(bytes)
}

/// Reserve the goods of an order.
#[tool(idempotent, timeout = "10m")]
async fn reserve(
    #[context] ledger: &Ledger,
    #[context] call: &Call,
    /// The order.
    order: &str,
) -> &'static str {
    let hangs = order == "hang-in-reserve" && !ledger.orders("reserve").contains(&order.into());
    ledger.write("reserve", order, call);
    if hangs { pending().await } else { "reserved" }
}

/// Take the money for an order.
#[tool(timeout = "10m")]
async fn charge(
    #[context] ledger: &Ledger,
    #[context] call: &Call,
    /// The order.
    order: &str,
) -> &'static str {
    ledger.write("charge", order, call);
    if order != "hang-in-charge" {
        return "charged";
    }
    let (ledger, call) = (ledger.clone(), call.clone());
    tokio::spawn(async move {
        call.cancellation().cancelled().await;
        ledger.write("cancellation", "hang-in-charge", &call);
    });
    pending().await
}

/// Pay the money for an order back.
#[tool(confirm)]
async fn refund(
    #[context] ledger: &Ledger,
    #[context] call: &Call,
    /// The order.
    order: &str,
) -> &'static str {
    ledger.write("refund", order, call);
    "refunded"
}

/// Take a while.
#[tool]
async fn nap(
    /// How long.
    seconds: u64,
) -> &'static str {
    tokio::time::sleep(Duration::from_secs(seconds)).await;
    "rested"
}
