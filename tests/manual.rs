//! The README and the pages under `docs/`, so that `cargo test` compiles their snippets.

#[cfg(doctest)]
include!(concat!(env!("OUT_DIR"), "/manual.rs"));
