//! What every client shares: the job that it is given, the work of its tools, and the measuring.

use std::hint::black_box;
use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;
use serde::{Deserialize, Serialize};

pub const MODEL: &str = "claude-sonnet-4-6";
pub const OPENAI_MODEL: &str = "gpt-5.4";
pub const PROMPT: &str = "Look up the records, one after another.";
/// The arguments of the dispatch benchmark, and what the tool makes of them.
pub const ARGUMENTS: &str = r#"{"query":"BioTech IL","limit":0,"exact":false}"#;

/// What a client is asked to do. It gets this as JSON in its first argument.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Job {
    pub task: Task,
    pub protocol: Protocol,
    pub url: String,
    /// The mock's certificate, if it speaks TLS.
    pub certificate: Option<PathBuf>,
    /// Conversations, or repetitions of a task without a model.
    pub count: usize,
    pub at_once: bool,
    pub two_threads: bool,
    /// Tools, turns or bytes, for the tasks that need one.
    pub size: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Task {
    /// Conversations with 20 tools.
    #[default]
    Loop,
    /// The same, with calls started while the reply streams.
    Early,
    /// The same, read as events with a view of the arguments so far.
    Events,
    /// The same, ending in a typed answer.
    Answer,
    /// The same, with an image of `size` bytes in each result.
    Image,
    /// The same, with `size` tools behind a tool search.
    Deferred,
    /// One request with the `search` tool alone.
    Definition,
    /// From the start of the process to the first reply, with `size` tools.
    StartUp,
    /// JSON text to result text, among 100 tools.
    Dispatch,
    /// Serves 100 tools on standard input and output.
    Mcp,
    /// Saves and loads a conversation of `size` turns.
    Store,
    /// Builds a toolset of `size` tools, and its docs.
    Catalogue,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Protocol {
    #[default]
    Anthropic,
    Chat,
    Responses,
}

/// What a client reports, as the last line of its standard error.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Report {
    /// User and system time.
    pub cpu_seconds: f64,
    pub wall_seconds: f64,
    pub peak_mib: f64,
    /// The size of a definition, from a client that sends no request.
    pub bytes: usize,
}

/// The body of a client's `main`.
pub fn main(client: impl AsyncFnOnce(Job) -> Result<Report>) -> Result<()> {
    let job: Job =
        serde_json::from_str(&std::env::args().nth(1).context("the harness runs this")?)?;
    let runtime = match job.two_threads {
        true => tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build(),
        false => tokio::runtime::Builder::new_current_thread().enable_all().build(),
    };
    let report = runtime?.block_on(client(job))?;
    eprintln!("{}", serde_json::to_string(&report)?);
    Ok(())
}

/// Everything since the process began.
pub fn so_far() -> Result<Report> {
    let usage = getrusage(UsageWho::RUSAGE_SELF)?;
    let cpu_seconds = (usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e6;
    // The peak that `getrusage` gives includes the parent's.
    let status = std::fs::read_to_string("/proc/self/status")?;
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).context("no VmHWM")?;
    let peak_mib = peak.trim_end_matches("kB").trim().parse::<f64>()? / 1024.0;
    Ok(Report { cpu_seconds, peak_mib, ..Report::default() })
}

pub async fn measure(work: impl Future<Output = Result<()>>) -> Result<Report> {
    let (before, since) = (so_far()?, Instant::now());
    work.await?;
    let after = so_far()?;
    let wall_seconds = since.elapsed().as_secs_f64();
    Ok(Report { cpu_seconds: after.cpu_seconds - before.cpu_seconds, wall_seconds, ..after })
}

/// Measures the job's conversations, after one more that warms up.
pub async fn conversations<F>(job: &Job, converse: impl Fn() -> F) -> Result<Report>
where
    F: Future<Output = Result<()>> + Send + 'static,
{
    converse().await?;
    measure(async {
        let mut live = tokio::task::JoinSet::new();
        for _ in 0..job.count {
            live.spawn(converse());
            if !job.at_once {
                live.join_next().await.context("no task")???;
            }
        }
        live.join_all().await.into_iter().collect()
    })
    .await
}

/// Measures calls by name that go round all of `names`, and checks each result.
pub async fn dispatches(
    job: &Job,
    names: &[String],
    mut call: impl AsyncFnMut(&str, &str) -> Result<String>,
) -> Result<Report> {
    ensure!(names.len() == 100);
    let expected = result("BioTech IL".len(), 0, false);
    let mut repeat = async |count| {
        for name in names.iter().cycle().take(count) {
            ensure!(call(black_box(name), black_box(ARGUMENTS)).await? == expected);
        }
        Ok(())
    };
    repeat(names.len()).await?;
    measure(repeat(job.count)).await
}

/// What every tool does: `limit` bytes of text, in Hebrew and Japanese if `exact`.
pub async fn look_up(query: &str, limit: u32, exact: bool) -> String {
    if let Some(milliseconds) = query.strip_prefix("sleep ").and_then(|rest| rest.parse().ok()) {
        tokio::time::sleep(Duration::from_millis(milliseconds)).await;
    }
    result(query.len(), limit as usize, exact)
}

pub fn result(query_bytes: usize, bytes: usize, other_scripts: bool) -> String {
    static ROWS: LazyLock<[String; 2]> = LazyLock::new(|| {
        ["Order 1042, BioTech IL, 3 pumps, due in May; ", "הזמנה 1042, 注文の確認, שלוש משאבות; "]
            .map(|row| row.repeat(1000))
    });
    let rows = if bytes == 0 { "" } else { &ROWS[usize::from(other_scripts)] };
    format!("[found {query_bytes}] {}.", &rows[..rows.floor_char_boundary(bytes)])
}

/// Calls a macro with the names of the loop's 20 tools.
#[macro_export]
macro_rules! twenty {
    ($with:ident $($more:ident)*) => {
        $with! { t00 t01 t02 t03 t04 t05 t06 t07 t08 t09 t10 t11 t12 t13 t14 t15 t16 t17 t18 t19 $($more)* }
    };
}

/// Calls a macro with the names of 100 tools.
#[macro_export]
macro_rules! hundred {
    ($with:ident) => {
        $crate::twenty! { $with
            t20 t21 t22 t23 t24 t25 t26 t27 t28 t29 t30 t31 t32 t33 t34 t35 t36 t37 t38 t39
            t40 t41 t42 t43 t44 t45 t46 t47 t48 t49 t50 t51 t52 t53 t54 t55 t56 t57 t58 t59
            t60 t61 t62 t63 t64 t65 t66 t67 t68 t69 t70 t71 t72 t73 t74 t75 t76 t77 t78 t79
            t80 t81 t82 t83 t84 t85 t86 t87 t88 t89 t90 t91 t92 t93 t94 t95 t96 t97 t98 t99
        }
    };
}

/// The parameters of the numbered tools, for the peers that take them as a struct.
#[macro_export]
macro_rules! look_up_struct {
    () => {
        #[derive(serde::Deserialize, schemars::JsonSchema)]
        pub struct LookUp {
            /// Name, email or id to look for.
            pub query: String,
            /// How many to return.
            pub limit: u32,
            /// Whether the whole name must match.
            pub exact: bool,
        }
    };
}

/// Declares the `search` tool's types, each under the given attribute, so that all clients have the same.
#[macro_export]
macro_rules! argument_types {
    (#[$derive:meta]) => {
        #[$derive]
        #[serde(rename_all = "snake_case")]
        pub enum Status {
            /// Still buying from us.
            Active,
            /// No order in the past year.
            Inactive,
        }

        #[$derive]
        pub struct Filter {
            /// City of the head office.
            pub city: String,
            /// First year of trade.
            pub since: u32,
        }

        #[$derive]
        #[serde(tag = "kind", rename_all = "snake_case")]
        pub enum Shape {
            /// Within a distance of the city.
            Circle { radius: f64 },
            /// Within a box around the city.
            Rectangle { width: f64, height: f64 },
        }
    };
}

/// The `search` tool's parameters, for the peers that take them as a struct.
#[macro_export]
macro_rules! search_struct {
    () => {
        #[derive(serde::Deserialize, schemars::JsonSchema)]
        pub struct Search {
            /// Name, email or id to look for.
            pub query: String,
            /// Only customers with this status.
            pub status: Status,
            /// The area to search in.
            pub shape: Shape,
            /// Labels that must match.
            pub tags: std::collections::HashMap<String, String>,
            /// How many to return.
            pub limit: Option<u32>,
            /// Further conditions.
            pub filter: Option<Filter>,
        }
    };
}
