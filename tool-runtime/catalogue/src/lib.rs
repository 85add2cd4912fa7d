//! Documentation made from a toolset: pages for people, and a manifest for CI.
//!
//! ```no_run
//! use tool_runtime::catalogue::{Catalogue, Manifest};
//!
//! # fn example(tools: tool_runtime::Toolset) -> std::io::Result<()> {
//! std::fs::write("tools.html", Catalogue::new(&tools).title("CRM tools").html())?;
//! std::fs::write("tools.json", Manifest::new(&tools).to_string())
//! # }
//! ```

#![warn(missing_docs, missing_debug_implementations)]

mod manifest;
mod page;
mod text;

pub use manifest::{Change, Diff, Manifest, ManifestError};
pub use page::{Catalogue, labels};
pub use text::indent_json;
