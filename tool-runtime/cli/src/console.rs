//! Files, standard streams and the person at the terminal.
//!
//! Results go to standard output, and everything else to standard error. Text is made inert on
//! its way out, so the only escape sequences that reach a terminal are our colours.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufRead, IsTerminal, Read, Write};
use std::path::Path;

use clap::builder::styling::{AnsiColor, Style};
use tokio::sync::mpsc;
use tool_runtime_catalogue::indent_json;
use tool_runtime_core::text::inert;

use super::Failure;

pub(super) const PLAIN: Style = Style::new();
pub(super) const BOLD: Style = Style::new().bold();
pub(super) const DIM: Style = Style::new().dimmed();
pub(super) const RED: Style = AnsiColor::Red.on_default().bold();
pub(super) const YELLOW: Style = AnsiColor::Yellow.on_default().bold();
pub(super) const GREEN: Style = AnsiColor::Green.on_default().bold();

const MAX_FILE_BYTES: u64 = 64_000_000;

pub(super) fn print(style: Style, text: &str) -> io::Result<()> {
    styled(anstream::stdout(), style, text)
}

/// A remark that cannot be written is no reason to stop.
pub(super) fn remark(style: Style, text: &str) {
    let _ = styled(anstream::stderr(), style, text);
}

pub(super) fn error(message: &str) {
    remark(RED, "error:");
    remark(PLAIN, &format!(" {message}\n"));
}

fn styled(mut stream: impl Write, style: Style, text: &str) -> io::Result<()> {
    write!(stream, "{style}{}{style:#}", inert(text))?;
    stream.flush()
}

/// The text of a file, or of standard input for `-`. A byte order mark decides its encoding.
pub(super) fn read(path: &Path) -> Result<String, Failure> {
    let unreadable = |why: &str| Failure::Usage(format!("cannot read {}: {why}", path.display()));
    let mut bytes = Vec::new();
    let source: io::Result<Box<dyn Read>> = match path == "-" {
        true => Ok(Box::new(io::stdin())),
        false => File::open(path).map(|file| Box::new(file) as _),
    };
    let read = source.and_then(|source| source.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes));
    if read.map_err(|error| unreadable(&error.to_string()))? as u64 > MAX_FILE_BYTES {
        return Err(unreadable("it is over 64 MB"));
    }
    decode(&bytes).ok_or_else(|| unreadable("it is not UTF-8; save it as that"))
}

fn decode(bytes: &[u8]) -> Option<String> {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    (!is_malformed).then(|| text.into_owned())
}

/// Standard input, line by line.
pub(super) struct Keyboard {
    lines: mpsc::Receiver<io::Result<Vec<u8>>>,
    /// Lines that were typed before a question, and so do not answer it.
    typed_ahead: VecDeque<io::Result<Vec<u8>>>,
}

impl Keyboard {
    /// Reads on a thread of its own, since a read on tokio's would keep the process from exiting.
    pub(super) fn new() -> Self {
        let (sender, lines) = mpsc::channel(1024);
        std::thread::spawn(move || {
            io::stdin().lock().split(b'\n').try_for_each(|line| sender.blocking_send(line))
        });
        Self { lines, typed_ahead: VecDeque::new() }
    }

    pub(super) fn is_attended() -> bool {
        io::stdin().is_terminal()
    }

    /// The next line, or `None` at the end of the input.
    pub(super) async fn line(&mut self) -> Result<Option<String>, Failure> {
        match self.typed_ahead.pop_front() {
            Some(line) => text_of(line).map(Some),
            None => self.fresh_line().await,
        }
    }

    async fn fresh_line(&mut self) -> Result<Option<String>, Failure> {
        tokio::select! {
            line = self.lines.recv() => line.map(text_of).transpose(),
            Ok(()) = tokio::signal::ctrl_c() => Err(Failure::Interrupted),
        }
    }

    /// Shows a call in full, and takes nothing but `y` or `yes` for approval.
    pub(super) async fn approves(&mut self, name: &str, arguments: &str) -> Result<bool, Failure> {
        self.typed_ahead.extend(std::iter::from_fn(|| self.lines.try_recv().ok()));
        // Parsed first, so that padding cannot push an argument off the screen.
        let parsed = serde_json::from_str::<serde_json::Value>(arguments);
        let arguments = parsed.map_or(arguments.into(), |value| indent_json(&value.to_string()));
        remark(PLAIN, &format!("{arguments}\n"));
        remark(YELLOW, &format!("Run `{name}` with these arguments? [y/N] "));
        let answer = self.fresh_line().await?.unwrap_or_default();
        Ok(matches!(&*answer.to_lowercase(), "y" | "yes"))
    }
}

fn text_of(line: io::Result<Vec<u8>>) -> Result<String, Failure> {
    let unreadable = |why: &str| Failure::Usage(format!("cannot read standard input: {why}"));
    let line = line.map_err(|error| unreadable(&error.to_string()))?;
    Ok(decode(&line).ok_or_else(|| unreadable("it is not UTF-8"))?.trim().to_owned())
}
