//! The shell.

mod output;
mod processes;
mod sessions;
mod shell;

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use std::{env, fmt, io};

use serde_json::json;
use sessions::Sessions;
use tool_runtime_core::{Call, Native, Tool, Toolset};

use super::files::about;

const INHERITED: [&str; 9] =
    ["HOME", "LANG", "LC_ALL", "LC_CTYPE", "LOGNAME", "PATH", "TMPDIR", "TZ", "USER"];
/// Nobody is there to page, and colours only cost tokens.
const PRESET: [(&str, &str); 3] = [("NO_COLOR", "1"), ("PAGER", "cat"), ("TERM", "dumb")];
/// Our own timeout has to come first, because only it returns the output so far.
const TIME_TO_CLEAN_UP: Duration = Duration::from_secs(30);

/// Lets a model run commands, in one lasting Bash shell per conversation. Unix only.
///
/// **It is no sandbox**: a command can do all that your process can. So each call waits for
/// approval until you say [`unattended`](Self::unattended), which is best done together with a
/// [`wrapper`](Self::wrapper).
///
/// When the toolset is dropped, so are its shells and all that they started.
pub struct Bash {
    folder: PathBuf,
    environment: BTreeMap<OsString, OsString>,
    wrapper: Vec<OsString>,
    unattended: bool,
    timeout: Duration,
    idle_timeout: Duration,
    max_output_bytes: usize,
    max_shells: usize,
}

impl Bash {
    /// Shells that start in `folder`.
    ///
    /// # Errors
    /// `folder` is not a folder.
    pub fn new(folder: impl AsRef<Path>) -> io::Result<Self> {
        let given = folder.as_ref();
        let folder = given.canonicalize().map_err(about(given))?;
        if !folder.is_dir() {
            return Err(about(given)(io::ErrorKind::NotADirectory.into()));
        }
        let inherited = INHERITED.iter().filter_map(|name| Some((name.into(), env::var_os(name)?)));
        let preset = PRESET.iter().map(|(name, value)| (name.into(), value.into()));
        Ok(Self {
            folder,
            environment: inherited.chain(preset).collect(),
            wrapper: Vec::new(),
            unattended: false,
            timeout: Duration::from_secs(120),
            idle_timeout: Duration::from_secs(30 * 60),
            max_output_bytes: 30_000,
            max_shells: 100,
        })
    }

    /// Runs commands without asking for approval.
    #[must_use]
    pub fn unattended(self) -> Self {
        Self { unattended: true, ..self }
    }

    /// Starts each shell through a program such as `bwrap` or `docker run -i`: the words of the
    /// command line that come before `bash`. It has to pass standard input and output through.
    #[must_use]
    pub fn wrapper(self, words: impl IntoIterator<Item: AsRef<OsStr>>) -> Self {
        Self { wrapper: words.into_iter().map(|word| word.as_ref().into()).collect(), ..self }
    }

    /// Sets an environment variable.
    ///
    /// From your process a shell gets only `HOME`, `LANG`, `LC_ALL`, `LC_CTYPE`, `LOGNAME`, `PATH`,
    /// `TMPDIR`, `TZ` and `USER`.
    #[must_use]
    pub fn env(mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> Self {
        self.environment.insert(name.into(), value.into());
        self
    }

    /// How long a command may run before its shell is ended. The default is two minutes.
    #[must_use]
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// How long a shell, with its background jobs, outlasts its latest command. The default is
    /// 30 minutes.
    #[must_use]
    pub fn idle_timeout(self, idle_timeout: Duration) -> Self {
        Self { idle_timeout, ..self }
    }

    /// How much of a command's output is kept, half from each end. The default is 30,000 bytes.
    #[must_use]
    pub fn max_output_bytes(self, bytes: usize) -> Self {
        Self { max_output_bytes: bytes, ..self }
    }

    /// How many shells may be open. A new one ends the longest idle. The default is 100.
    #[must_use]
    pub fn max_shells(self, shells: usize) -> Self {
        Self { max_shells: shells.max(1), ..self }
    }
}

impl From<Bash> for Toolset {
    fn from(bash: Bash) -> Self {
        let description = format!(
            "Run a command in Bash, and get its output and exit code.\n\n\
             The shell lasts between calls, with its folder and variables. There is no terminal \
             and standard input is empty, so interactive programs do not work. A command is ended \
             after {:?}; start longer jobs with `&`. Long output is cut in the middle.",
            bash.timeout
        );
        let schema = json!({
            "type": "object",
            "properties": {
                "command": {"type": "string", "description": "The command line or script."},
                "restart": {
                    "type": "boolean",
                    "description": "End the shell and its jobs, and start a fresh one.",
                },
            },
            "additionalProperties": false,
        });
        let (unattended, timeout) = (bash.unattended, bash.timeout);
        let sessions = Arc::new(Sessions::new(bash));
        let run = move |call: Call| {
            let sessions = Arc::clone(&sessions);
            async move { sessions.run(&call).await }
        };
        let tool = Tool::new("bash", description, schema, run)
            .timeout(timeout.saturating_add(TIME_TO_CLEAN_UP))
            .native(Native::new("anthropic", json!({"type": "bash_20250124", "name": "bash"})));
        if unattended { tool } else { tool.confirm() }.into()
    }
}

/// Leaves out the environment and the wrapper, which may hold secrets.
impl fmt::Debug for Bash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut out = f.debug_struct("Bash");
        out.field("folder", &self.folder).field("unattended", &self.unattended);
        out.finish_non_exhaustive()
    }
}
