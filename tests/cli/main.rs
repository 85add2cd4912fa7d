//! The command line, as a process.

mod app;
mod call;
mod chat;
mod inspect;
mod terminal;
