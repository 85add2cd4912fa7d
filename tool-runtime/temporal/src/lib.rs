//! Runs that outlive their process, on any number of workers, through [Temporal](https://temporal.io).
//!
//! A workflow drives the same state machine as a local run. Requests to the model and calls of
//! tools are activities, which each [`Worker`] does with its own [`Agent`](tool_runtime_core::Agent).
//!
//! ```no_run
//! use tool_runtime::temporal::{Directory, Error, Temporal};
//! use tool_runtime::{Agent, Decision};
//!
//! # async fn example(agent: Agent) -> Result<(), Error> {
//! let temporal = Temporal::connect("support", Directory::new("/mnt/shared/agent")).await?;
//!
//! // In any number of processes:
//! temporal.worker(agent).run().await?;
//!
//! // In any other:
//! let run = temporal.start("ticket-4711", "Refund my last order.").await?;
//! while let Some(call) = run.next_pending().await? {
//!     run.decide(&call, Decision::Approve).await?;
//! }
//! println!("{}", run.reply().await?);
//! # Ok(()) }
//! ```

#![cfg(feature = "sdk")]
#![warn(missing_docs, missing_debug_implementations)]

mod client;
mod error;
mod store;
mod wire;
mod worker;
mod workflow;

pub use client::{Execution, Start, Temporal};
pub use error::Error;
pub use store::{Directory, Store};
pub use wire::Status;
pub use worker::Worker;
pub use {temporalio_client, temporalio_common};
