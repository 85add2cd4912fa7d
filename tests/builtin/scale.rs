//! Prints the time and memory that large inputs take.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::time::Instant;

use serde_json::json;
use tool_runtime::Toolset;
use tool_runtime::builtin::Bash;

use crate::support::{Project, Told, assert_has, assert_refused, told};

fn megabytes(field: &str) -> u64 {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let value = status.lines().find_map(|line| line.strip_prefix(field)).unwrap();
    value.trim_end_matches("kB").trim().parse::<u64>().unwrap() / 1000
}

async fn measure(what: &str, work: impl Future<Output = Told>) -> Told {
    // Resets the process's peak memory; see proc_pid_clear_refs(5).
    fs::write("/proc/self/clear_refs", "5").unwrap();
    let (before, start) = (megabytes("VmRSS:"), Instant::now());
    let outcome = work.await;
    let (time, growth) = (start.elapsed(), megabytes("VmHWM:").saturating_sub(before));
    println!("{what:<32}{:>7} ms {growth:>5} MB", time.as_millis());
    outcome
}

/// Lines of 50 bytes, so that the last is number `20_000 * megabytes`.
fn project(megabytes: usize, ending: &str) -> Project {
    let project = Project::new();
    let mut file = BufWriter::new(File::create(project.path("a.txt")).unwrap());
    for line in 1..=20_000 * megabytes {
        write!(file, "{:<1$}{ending}", format!("<{line}>"), 50 - ending.len()).unwrap();
    }
    file.into_inner().unwrap().sync_all().unwrap();
    project
}

#[tokio::test]
#[ignore = "a measurement: run it alone, with --release and --nocapture"]
async fn large_files_and_long_output() {
    for (size, name, ending) in
        [(5, "LF", "\n"), (50, "LF", "\n"), (5, "CRLF", "\r\n"), (50, "CRLF", "\r\n")]
    {
        let (project, last) = (project(size, ending), 20_000 * size);
        let view = json!({"command": "view", "path": "a.txt", "view_range": [last, -1]});
        let shown = measure(&format!("view, {size} MB, {name}"), project.call(view)).await;
        let old = format!("<{last}>");
        assert_has(&shown.unwrap(), &old);
        let edit = project.replace(&old, "end");
        measure(&format!("str_replace, {size} MB, {name}"), edit).await.unwrap();
    }
    let project = project(65, "\n");
    assert_refused(measure("view, 65 MB, refused", project.view("a.txt")).await, "too large");

    let tools = Toolset::from(Bash::new(project.path("")).unwrap().unattended());
    for size in [100, 1000] {
        let call = tools.call("bash", json!({"command": format!("yes | head -c {size}000000")}));
        let output = measure(&format!("bash, {size} MB of output"), told(call)).await.unwrap();
        assert_has(&output, &format!("{} bytes left out", size * 1_000_000 - 30_000));
    }
}
