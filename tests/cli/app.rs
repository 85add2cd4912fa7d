//! This test program as an app with a command line.

use std::io::Write;
use std::process::{Command, ExitCode, Stdio};
use std::{env, process};

use tool_runtime::cli::Cli;
use tool_runtime::{Output, Toolset, tool, tools};

const ARGUMENTS: &str = "TOOL_RUNTIME_TEST_CLI";
/// Set, it gives the app two tools of one name.
pub(crate) const BROKEN: &str = "TOOL_RUNTIME_TEST_CLI_BROKEN";
/// The test harness prints before the app starts. This line ends that.
const READY: &str = "the app starts\n";
pub(crate) const HARNESS_ARGUMENTS: [&str; 4] =
    ["--exact", "app::main", "--ignored", "--no-capture"];
/// What `delete_note` writes to standard error, so that a test can tell whether it ran.
pub(crate) const DELETED: &str = "[the note is gone]";

/// Repeat a text, as often as asked.
#[tool(read_only)]
async fn echo_text(
    /// What to repeat.
    text: &str,
    /// How often.
    #[arg(default = 1, min = 1)]
    times: usize,
) -> String {
    text.repeat(times)
}

/// Delete one of the user's notes for good.
#[tool(confirm)]
async fn delete_note(
    /// The note's number.
    id: u32,
) -> Result<&'static str, &'static str> {
    eprintln!("{DELETED}");
    if id == 0 { Err("there is no note 0") } else { Ok("deleted") }
}

/// Ends it.
#[tool(read_only)]
async fn hang_up() -> Output {
    Output::new("Goodbye from the tool.").end_run()
}

pub(crate) fn toolset() -> Toolset {
    tools![echo_text, delete_note, hang_up]
}

#[tokio::test]
#[ignore = "the other tests start it as a process"]
async fn main() {
    let Ok(arguments) = env::var(ARGUMENTS) else { return };
    let arguments: Vec<String> = serde_json::from_str(&arguments).unwrap();
    print!("\n{READY}");
    let more = if env::var_os(BROKEN).is_some() { tools![hang_up] } else { tools![] };
    let cli = Cli::new(toolset().with(more)).title("Notes").about("Keeps notes.");
    let cli = cli.agent(|agent| agent.system("Be brief.").max_retries(0));
    let code = cli.run_from(["notes".to_owned()].into_iter().chain(arguments)).await;
    process::exit((0..=255).find(|&number| ExitCode::from(number) == code).unwrap().into());
}

pub(crate) struct App {
    variables: Vec<(&'static str, String)>,
    input: Vec<u8>,
}

#[derive(Debug)]
pub(crate) struct Ended {
    pub(crate) code: i32,
    pub(crate) out: String,
    pub(crate) err: String,
}

pub(crate) fn app(arguments: &[&str]) -> App {
    App {
        variables: vec![(ARGUMENTS, serde_json::to_string(arguments).unwrap())],
        input: Vec::new(),
    }
}

impl App {
    pub(crate) fn variable(mut self, name: &'static str, value: &str) -> Self {
        self.variables.push((name, value.into()));
        self
    }

    pub(crate) fn model_at(self, url: &str) -> Self {
        self.variable("ANTHROPIC_BASE_URL", url).variable("ANTHROPIC_API_KEY", "test-key")
    }

    pub(crate) fn input(self, input: impl Into<Vec<u8>>) -> Self {
        Self { input: input.into(), ..self }
    }

    /// Gives `command` the app's environment, and none of the developer's keys or proxies.
    pub(crate) fn prepare<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        let kept =
            ["PATH", "SYSTEMROOT"].into_iter().filter_map(|name| Some((name, env::var_os(name)?)));
        command.env_clear().envs(kept).envs(self.variables.clone());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped())
    }

    pub(crate) fn run(self) -> Ended {
        let mut command = Command::new(env::current_exe().unwrap());
        let mut child = self.prepare(&mut command).args(HARNESS_ARGUMENTS).spawn().unwrap();
        // The app may be gone before it reads.
        let _ = child.stdin.take().unwrap().write_all(&self.input);
        let ended = child.wait_with_output().unwrap();
        let out = String::from_utf8(ended.stdout).unwrap();
        Ended {
            code: ended.status.code().unwrap(),
            out: out.split_once(READY).unwrap().1.to_owned(),
            err: String::from_utf8(ended.stderr).unwrap(),
        }
    }
}

impl Ended {
    #[track_caller]
    pub(crate) fn success(self) -> String {
        assert_eq!(self.code, 0, "{self:?}");
        self.out
    }

    #[track_caller]
    pub(crate) fn assert_fails(&self, code: i32, words: &str) {
        assert!(self.code == code && self.err.contains(words), "{self:?}");
    }
}

/// The text as editors and shells on Windows save it.
pub(crate) fn windows_forms(text: &str) -> [Vec<u8>; 2] {
    let text = format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n"));
    [text.encode_utf16().flat_map(u16::to_le_bytes).collect(), text.into_bytes()]
}
