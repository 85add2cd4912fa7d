//! Measures the build of a one-tool app.

use std::collections::{BTreeMap, BTreeSet};
use std::process::{Command, Stdio};

use anyhow::{Result, ensure};
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;

use crate::table::{Goal, Row};

fn cargo(arguments: &str, target: Option<&std::path::Path>) -> Result<String> {
    let mut command = Command::new("cargo");
    command
        .args(arguments.split_whitespace())
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .stderr(Stdio::inherit());
    let output = command.envs(target.map(|target| ("CARGO_TARGET_DIR", target))).output()?;
    ensure!(output.status.success(), "cargo {arguments} failed");
    Ok(String::from_utf8(output.stdout)?)
}

fn crates(app: &str) -> Result<f64> {
    let tree =
        cargo(&format!("tree --edges normal,build --prefix none --format {{p}} {app}"), None)?;
    let names: BTreeSet<_> = tree.lines().map(|line| line.trim_end_matches(" (*)")).collect();
    Ok((names.len() - 1) as f64)
}

fn clean_build_seconds(app: &str) -> Result<f64> {
    let seconds = || {
        getrusage(UsageWho::RUSAGE_CHILDREN)
            .map(|used| (used.user_time() + used.system_time()).num_milliseconds() as f64 / 1e3)
    };
    let (target, before) = (std::env::current_exe()?.with_file_name("clean-build"), seconds()?);
    let built = cargo(&format!("build --quiet {app}"), Some(&target));
    let after = seconds()?;
    std::fs::remove_dir_all(target)?;
    built.map(|_| after - before)
}

fn binary_megabytes(client: &str) -> Result<f64> {
    cargo(&format!("build --quiet --release -p app-{client}"), None)?;
    Ok(std::fs::metadata(std::env::current_exe()?.with_file_name(format!("app-{client}")))?.len()
        as f64
        / 1e6)
}

pub fn rows() -> Result<Vec<Row>> {
    let beside_rig = |label: &str, goal, measure: &dyn Fn(&str) -> Result<f64>| {
        let figures = BTreeMap::from([("ours", measure("ours")?), ("rig", measure("rig")?)]);
        anyhow::Ok(Row { label: format!("One-tool app: {label}"), goals: vec![goal], figures })
    };
    let native = |label: &str, measure: fn(&str) -> Result<f64>| {
        let figures = BTreeMap::from([(
            "ours",
            measure("-p app-ours --no-default-features --features native-tls")?,
        )]);
        anyhow::Ok(Row {
            label: format!("One-tool app with `native-tls`: {label}"),
            goals: Vec::new(),
            figures,
        })
    };
    let shown = |row: Row| {
        print!("{}", row.markdown());
        row
    };
    Ok(vec![
        shown(beside_rig("crates", Goal::Value(140.0), &|client| {
            crates(&format!("-p app-{client}"))
        })?),
        shown(beside_rig("clean debug build, CPU s", Goal::Client("rig", 0.8), &|client| {
            clean_build_seconds(&format!("-p app-{client}"))
        })?),
        shown(beside_rig("stripped binary, MB", Goal::Client("rig", 0.85), &binary_megabytes)?),
        shown(native("crates", crates)?),
        shown(native("clean debug build, CPU s", clean_build_seconds)?),
    ])
}
