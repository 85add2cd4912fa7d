#![cfg(feature = "sdk")]
//! Runs that outlive their process, on any number of workers, through [Temporal](https://temporal.io).
//!
//! A workflow drives the same state machine as a local run. Requests to the model and calls of
//! tools are activities, which each [`Worker`] does with its own [`Agent`](tool_runtime_core::Agent).
//! It starts with [`Temporal::connect`].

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
pub use temporalio_client;
pub use temporalio_common;
pub use wire::Status;
pub use worker::Worker;
