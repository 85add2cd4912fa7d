//! Un-ignores the tests whose data is at hand, writes the tools that the leaderboard's data
//! describes, and turns the manual's snippets into doctests.

#[path = "bfcl/generate.rs"]
mod bfcl;

use std::error::Error;
use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    for (variable, cfg) in [
        ("TOOL_RUNTIME_RECORDINGS", "recordings"),
        ("TOOL_RUNTIME_BFCL", "bfcl"),
        ("TOOL_RUNTIME_JSON_SCHEMA_SUITE", "json_schema_suite"),
    ] {
        println!("cargo::rerun-if-env-changed={variable}");
        println!("cargo::rustc-check-cfg=cfg({cfg})");
        if env::var_os(variable).is_some() {
            println!("cargo::rustc-cfg={cfg}");
        }
    }

    if let Some(folder) = env::var_os("TOOL_RUNTIME_BFCL") {
        println!("cargo::rerun-if-changed={}", folder.display());
        fs::write(Path::new(&env::var("OUT_DIR")?).join("bfcl.rs"), bfcl::tools(folder.as_ref())?)?;
    }

    println!("cargo::rerun-if-changed=../docs");
    let root = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("..");
    let mut pages = vec![root.join("README.md"), root.join("CONTRIBUTING.md")];
    for entry in fs::read_dir(root.join("docs"))? {
        pages.push(entry?.path());
    }
    if env::var_os("CARGO_FEATURE_TEMPORAL").is_none() {
        pages.retain(|page| !page.ends_with("temporal.md"));
    }
    let mut modules = String::new();
    for page in pages.iter().filter(|page| page.extension().is_some_and(|end| end == "md")) {
        let name = page.file_stem().unwrap_or_default().to_string_lossy().replace('-', "_");
        writeln!(modules, "#[doc = include_str!({page:?})] mod {}_md {{}}", name.to_lowercase())?;
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("manual.rs"), modules)?)
}
