//! A small crate with a bug, in a temporary folder.

use std::{fs, io};

use tempfile::TempDir;

const MANIFEST: &str = r#"[package]
name = "paging"
edition = "2024"

[lib]
doctest = false

[workspace]
"#;

const SOURCE: &str = "/// How many pages it takes to show `items`.
pub fn page_count(items: usize, per_page: usize) -> usize {
    items / per_page
}

#[test]
fn a_partly_filled_page_counts() {
    assert_eq!(page_count(21, 10), 3);
}
";

pub(crate) fn create() -> io::Result<TempDir> {
    let folder = TempDir::with_prefix("paging-")?;
    fs::create_dir(folder.path().join("src"))?;
    fs::write(folder.path().join("Cargo.toml"), MANIFEST)?;
    fs::write(folder.path().join("src/lib.rs"), SOURCE)?;
    Ok(folder)
}
