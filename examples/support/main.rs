//! A shop's support service: stock lookup, and refunds that wait for approval across restarts.
//!
//! ```sh
//! cargo run --example support
//! ```

#[path = "../common/model.rs"]
mod model;
mod shop;
mod stand_in;
mod store;
mod web;

use std::net::Ipv4Addr;
use std::path::PathBuf;

use anyhow::Context;
use clap::Parser;
use tokio::net::TcpListener;

/// Serves a support chat on loopback
#[derive(Parser)]
struct Arguments {
    /// The port, or 0 for any free one
    #[arg(long, default_value_t = 8080)]
    port: u16,
    /// The SQLite file, which is made if it is missing
    #[arg(long, default_value = "target/support.db")]
    database: PathBuf,
    #[command(flatten)]
    model: model::ModelChoice,
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let Arguments { port, database, model } = Arguments::parse();
    database.parent().map(std::fs::create_dir_all).transpose()?;
    let db = shop::Db::open(&database)?;
    let store = store::Store::new(db.clone())?;
    let agent = model.agent(shop::toolset(db), stand_in::next_turn).await?;
    let agent = agent.system(shop::SYSTEM_PROMPT).claims(store.clone());

    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await;
    let listener = listener.with_context(|| format!("port {port} is not free; try --port 0"))?;
    println!("Open http://{}", listener.local_addr()?);
    Ok(axum::serve(listener, web::routes(agent, store)).await?)
}
