//! Runs one client on one job, in a process of its own.

use std::process::Stdio;

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, Command};
use workload::{Job, Report, Task};

use crate::mock::{Log, Mock, Script};

/// What came of it, by the client's account and by the mock's.
pub struct Outcome {
    pub report: Report,
    pub log: Log,
}

pub async fn run(client: &str, job: &Job, script: &Script) -> Result<Outcome> {
    let mock = Mock::start(script.clone())?;
    let job = Job {
        url: mock.url.clone(),
        certificate: mock.certificate.clone(),
        protocol: script.protocol,
        ..job.clone()
    };
    let program = std::env::current_exe()?.with_file_name(format!("client-{client}"));
    // Such as `perf record -o perf.data`, to profile the clients.
    let wrapper = std::env::var("BENCH_WRAPPER").unwrap_or_default();
    let mut child = Command::new("env")
        .args(wrapper.split_whitespace())
        .arg(program)
        .arg(serde_json::to_string(&job)?)
        .env("ANTHROPIC_BASE_URL", &mock.url)
        .env("OPENAI_BASE_URL", format!("{}/v1", mock.url))
        .envs(["ANTHROPIC_API_KEY", "OPENAI_API_KEY"].map(|name| (name, "k".repeat(108))))
        .env("NO_PROXY", "127.0.0.1")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .kill_on_drop(true)
        .spawn()?;
    if job.task == Task::Mcp {
        call_over_mcp(&mut child, &job).await?;
    }
    let (output, log) = (child.wait_with_output().await?, mock.take_log());
    let said = String::from_utf8_lossy(&output.stderr);
    if let Some(fault) = &log.fault {
        bail!("{client} skipped work: {fault}");
    }
    ensure!(output.status.success(), "{client} failed: {said}");
    let report: Report =
        said.lines().find_map(|line| serde_json::from_str(line).ok()).context("no report")?;

    // There is always one conversation more, to warm up.
    let expected = if script.turns == 0 || report.bytes > 0 { 0 } else { job.count + 1 };
    let (seen, whole) =
        ((log.finished, log.answered), (expected, expected * script.turns.saturating_sub(1)));
    ensure!(seen == whole, "{client} finished and answered {seen:?} instead of {whole:?}");
    Ok(Outcome { report, log })
}

async fn call_over_mcp(child: &mut Child, job: &Job) -> Result<()> {
    let mut input = child.stdin.take().context("no stdin")?;
    let mut output = BufReader::new(child.stdout.take().context("no stdout")?).lines();
    let mut send = async |id: Option<usize>, method: &str, params: Value| {
        let mut message = json!({"jsonrpc": "2.0", "method": method, "params": params});
        id.into_iter().for_each(|id| message["id"] = id.into());
        input.write_all(format!("{message}\n").as_bytes()).await?;
        match id {
            Some(_) => {
                anyhow::Ok(serde_json::from_str(&output.next_line().await?.context("no answer")?)?)
            }
            None => Ok(Value::Null),
        }
    };
    let client = json!({"name": "bench", "version": "1"});
    send(
        Some(0),
        "initialize",
        json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}),
    )
    .await?;
    send(None, "notifications/initialized", json!({})).await?;
    let (arguments, expected) = (
        json!({"query": "IL", "limit": job.size, "exact": false}),
        workload::result(2, job.size, false),
    );
    for id in 1..=job.count {
        let answer = send(
            Some(id),
            "tools/call",
            json!({"name": format!("t{:02}", id % 100), "arguments": arguments}),
        )
        .await?;
        ensure!(answer["result"]["content"][0]["text"] == expected, "wrong answer: {answer}");
    }
    Ok(())
}
