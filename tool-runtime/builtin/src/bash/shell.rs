//! One running shell.
//!
//! Commands go in on standard input and output comes back on standard output, since a wrapper may
//! pass on nothing else. After each command the shell prints a mark: a control character, a random
//! id, `C` for the command's end or `S` for the shell's, and a status of three digits.

use std::ffi::OsStr;
use std::io;
use std::os::fd::OwnedFd;
use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use memchr::memmem;
use process_wrap::tokio::{ChildWrapper, CommandWrap, ProcessSession};
use rustix::process::Pid;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::{ChildStdin, ChildStdout, Command};
use tokio::sync::mpsc;
use tokio::time::{sleep, timeout};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::Bash;
use super::output::Ends;
use super::processes::{Processes, TAG};

/// The loop hands commands to the real shell. Its input closes when our process dies, however that
/// happens, and it then ends the process group, even from inside a container. Unlike `cat`, it is
/// there whatever the `PATH`.
const SUPERVISOR: &str = r#"
{ LC_ALL=C; while IFS= read -r line; do printf '%s\n' "$line"; done; kill -KILL 0; } |
{ (exec -a bash "$BASH" --noprofile --norc 87>&1 >/dev/null 2>&1); printf '\036%sS%03d' "$1" "$?"; }
"#;
const STATUS_BYTES: usize = 4;
/// How long to wait for the pipe to close, which a process that got away can prevent.
const LAST_OUTPUT: Duration = Duration::from_secs(1);
/// Between commands, keeps a noisy background job from taking a core of ours.
const IDLE_PACE: Duration = Duration::from_millis(20);

pub(super) struct Shell {
    input: ChildStdin,
    reports: mpsc::Receiver<Finished>,
    shared: Arc<Shared>,
    /// Dropping it calls off the idle timeout.
    idle: Option<DropGuard>,
}

struct Shared {
    id: String,
    processes: Processes,
    is_busy: AtomicBool,
}

pub(super) struct Finished {
    pub(super) output: String,
    pub(super) ending: Ending,
}

pub(super) enum Ending {
    Command(u8),
    /// With no status if it was ended from outside or never started.
    Shell(Option<u8>),
    TimedOut,
}

impl Shell {
    pub(super) fn start(bash: &Bash) -> io::Result<Self> {
        let id = uuid::Uuid::new_v4().simple().to_string();
        let own = ["bash", "--noprofile", "--norc", "-c", SUPERVISOR, "bash", &id].map(OsStr::new);
        let words: Vec<&OsStr> = bash.wrapper.iter().map(AsRef::as_ref).chain(own).collect();
        let (output, writer) = io::pipe()?;
        let output = ChildStdout::from_std(OwnedFd::from(output).into())?;
        let mut command = Command::new(words[0]);
        command.args(&words[1..]).current_dir(&bash.folder);
        command.env_clear().envs(&bash.environment).env(TAG, &id);
        command.stdin(Stdio::piped()).stdout(writer.try_clone()?).stderr(writer);
        // A session of its own also keeps it away from the app's terminal.
        let child = CommandWrap::from(command).wrap(ProcessSession).spawn().map_err(|error| {
            let (program, folder) = (words[0].display(), bash.folder.display());
            io::Error::other(format!("Cannot start `{program}` in `{folder}`: {error}"))
        })?;
        let mut child = child.into_inner();
        let leader = child.id().and_then(|id| Pid::from_raw(id.cast_signed()));
        let (leader, input) = leader.zip(child.stdin().take()).ok_or(io::ErrorKind::BrokenPipe)?;

        let processes = Processes::new(leader, &id);
        let shared = Arc::new(Shared { id, processes, is_busy: AtomicBool::new(true) });
        let (sender, reports) = mpsc::channel(2);
        let reader = Reader {
            mark: format!("\x1e{}", shared.id),
            unread: Vec::new(),
            ends: Ends::new(bash.max_output_bytes),
            reports: sender,
        };
        tokio::spawn(reader.run(child, output, EndOnDrop(Some(Arc::clone(&shared)))));
        Ok(Self { input, reports, shared, idle: None })
    }

    pub(super) fn is_alive(&self) -> bool {
        !self.shared.processes.have_ended()
    }

    /// Runs a command. If the caller stops waiting, the shell ends.
    pub(super) async fn run(&mut self, command: &str, bash: &Bash) -> Finished {
        let mut abandoned = EndOnDrop(Some(Arc::clone(&self.shared)));
        self.idle = None;
        self.shared.is_busy.store(true, Relaxed);
        // As one quoted word for `eval`, broken syntax cannot swallow the mark, and with its own
        // input and output the command can neither read the next one nor redirect the mark.
        let script = format!(
            "\\builtin eval -- '{}' </dev/null >&87 2>&1 87>&-\n\
             \\builtin printf '\\036%sC%03d' {} \"$?\" >&87\n",
            command.replace('\'', r"'\''"),
            self.shared.id,
        );
        let exchange = async {
            // If the shell has gone, the reader says so.
            _ = self.input.write_all(script.as_bytes()).await;
            self.reports.recv().await
        };
        let report = match timeout(bash.timeout, exchange).await {
            Ok(Some(report)) => report,
            Ok(None) => Finished { output: String::new(), ending: Ending::Shell(None) },
            Err(_) => {
                self.shared.processes.end();
                let output = self.reports.recv().await.map(|report| report.output);
                Finished { output: output.unwrap_or_default(), ending: Ending::TimedOut }
            }
        };
        abandoned.0 = None;
        self.rest(bash.idle_timeout);
        report
    }

    fn rest(&mut self, idle_timeout: Duration) {
        self.shared.is_busy.store(false, Relaxed);
        let (needed, shared) = (CancellationToken::new(), Arc::clone(&self.shared));
        self.idle = Some(needed.clone().drop_guard());
        tokio::spawn(async move {
            if timeout(idle_timeout, needed.cancelled()).await.is_err() {
                shared.processes.end();
            }
        });
    }
}

impl Drop for Shell {
    fn drop(&mut self) {
        self.shared.processes.end();
    }
}

struct EndOnDrop(Option<Arc<Shared>>);

impl Drop for EndOnDrop {
    fn drop(&mut self) {
        self.0.iter().for_each(|shared| shared.processes.end());
    }
}

/// Reads all the time, so that a background job never blocks on a full pipe.
struct Reader {
    mark: String,
    /// What may yet turn out to be the start of a mark.
    unread: Vec<u8>,
    ends: Ends,
    reports: mpsc::Sender<Finished>,
}

impl Reader {
    async fn run(
        mut self,
        mut child: Box<dyn ChildWrapper>,
        mut pipe: ChildStdout,
        end: EndOnDrop,
    ) {
        let is_busy = || end.0.as_ref().is_some_and(|shared| shared.is_busy.load(Relaxed));
        let mut status = tokio::select! {
            status = self.read(&mut pipe, is_busy) => status,
            _ = child.wait() => None,
        };
        drop(end);
        if status.is_none() {
            status = timeout(LAST_OUTPUT, self.read(&mut pipe, || true)).await.unwrap_or(None);
        }
        self.ends.push(&self.unread);
        self.report(Ending::Shell(status));
        _ = child.wait().await;
    }

    /// Reads until the shell ends, and returns its status if it gave one.
    async fn read(&mut self, pipe: &mut ChildStdout, is_busy: impl Fn() -> bool) -> Option<u8> {
        loop {
            self.unread.reserve(1 << 16);
            pipe.read_buf(&mut self.unread).await.ok().filter(|&count| count > 0)?;
            while let Some(ending) = self.next_mark() {
                match ending {
                    Ending::Shell(status) => return status,
                    ending => self.report(ending),
                }
            }
            if !is_busy() {
                sleep(IDLE_PACE).await;
            }
        }
    }

    /// Moves the output before the next mark, or all that cannot be part of one, into `ends`.
    fn next_mark(&mut self) -> Option<Ending> {
        let length = self.mark.len() + STATUS_BYTES;
        let found = memmem::find(&self.unread, self.mark.as_bytes());
        let output = found.unwrap_or(self.unread.len().saturating_sub(length));
        self.ends.push(&self.unread[..output]);
        self.unread.drain(..output);
        let (kind, digits) = found.and(self.unread.get(self.mark.len()..length))?.split_first()?;
        let status = str::from_utf8(digits).ok().and_then(|digits| digits.parse().ok());
        let ending = match (kind, status) {
            (b'C', Some(status)) => Ending::Command(status),
            _ => Ending::Shell(status),
        };
        self.unread.drain(..length);
        Some(ending)
    }

    fn report(&mut self, ending: Ending) {
        // There is room for a command's report and the shell's; any more were forged.
        _ = self.reports.try_send(Finished { output: self.ends.take(), ending });
    }
}
