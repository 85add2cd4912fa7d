//! Files and folders as a model reads them.

use std::io;
use std::path::Path;

use super::disk::Entry;
use super::text::Text;
use super::{Root, refusal};

/// How many entries of one folder are read, so that a huge one answers quickly.
const MAX_ENTRIES: usize = 5_000;
/// How many entries of each inner folder are shown.
const MAX_INNER_ENTRIES: usize = 50;

/// How much one view may show.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Budget {
    Bytes(usize),
    Characters(usize),
}

impl Budget {
    /// Fits in a result, so that it is we who cut a view and say how to go on.
    pub(crate) const DEFAULT: Self = Self::Bytes(90_000);

    /// Spends as much as `text` takes, and returns the part that fits.
    fn take<'a>(&mut self, text: &'a str) -> &'a str {
        let (left, fits, cost) = match self {
            Self::Bytes(left) => {
                let fits = text.floor_char_boundary(*left);
                (left, fits, text.len())
            }
            Self::Characters(left) => {
                let fits = text.char_indices().nth(*left).map_or(text.len(), |(at, _)| at);
                (left, fits, text.chars().count())
            }
        };
        *left = left.saturating_sub(cost);
        &text[..fits]
    }

    /// More bytes than can still fit.
    fn ceiling(self) -> usize {
        let (Self::Bytes(left) | Self::Characters(left)) = self;
        left.saturating_add(2).saturating_mul(4)
    }
}

/// Shows the file or folder at `path`.
pub(crate) fn view(
    root: &Root,
    path: &str,
    range: Option<[i64; 2]>,
    budget: Budget,
    max_file_bytes: u64,
) -> io::Result<String> {
    let path = root.locate(path)?;
    if root.dir.is_dir(&path) {
        return folder(root, &path, budget);
    }
    let bytes = root.read(&path, max_file_bytes)?;
    file(&Text::decode(&bytes)?, range, budget)
}

fn file(text: &Text, range: Option<[i64; 2]>, budget: Budget) -> io::Result<String> {
    let count = text.line_count();
    if count == 0 {
        return Ok("[The file is empty.]".into());
    }
    let [first, last] = range.unwrap_or([1, -1]);
    if !(1..=count as i64).contains(&first) || (last != -1 && last < first) {
        return Err(refusal(format!(
            "`view_range` is [{first}, {last}]. It must start at a line from 1 to {count}, and \
             end at that line or later, or at -1 for the end"
        )));
    }
    let end = usize::try_from(last).map_or(count, |last| last.min(count));
    let first = first as usize;
    let lines = &text.bytes()[text.after_line(first - 1)..text.after_line(end)];
    let Numbered { text: mut out, next, is_whole } = numbered(lines, first, budget);
    if !is_whole {
        out += &format!("[Truncated; the file has {count} lines.");
        if next == first + 1 {
            out += &format!(" Line {first} may be longer than shown.");
        }
        if next <= end {
            out += &format!(" Go on with `view_range` [{next}, {last}].");
        }
        out += "]\n";
    }
    if !text.is_unicode() {
        out += "[The file is not UTF-8. Bytes that are not are shown as \\xNN.]\n";
    }
    Ok(out)
}

pub(super) struct Numbered {
    pub(super) text: String,
    /// The number of the first line that is not shown.
    next: usize,
    pub(super) is_whole: bool,
}

/// As many whole lines as fit, or else the start of the first.
pub(super) fn numbered(bytes: &[u8], first: usize, mut budget: Budget) -> Numbered {
    let mut out = Numbered { text: String::new(), next: first, is_whole: true };
    let within_reach = &bytes[..bytes.len().min(budget.ceiling())];
    for line in within_reach.split_inclusive(|&byte| byte == b'\n') {
        let line = line.strip_suffix(b"\n").unwrap_or(line);
        let line = format!("{:>6}\t{}\n", out.next, readable(line));
        let fits = budget.take(&line);
        out.is_whole = fits.len() == line.len();
        if out.is_whole || out.next == first {
            out.text.extend([fits, if out.is_whole { "" } else { "\n" }]);
            out.next += 1;
        }
        if !out.is_whole {
            break;
        }
    }
    out
}

fn readable(line: &[u8]) -> String {
    let mut out = String::with_capacity(line.len());
    for chunk in line.utf8_chunks() {
        out += chunk.valid();
        out.extend(chunk.invalid().iter().map(|byte| format!("\\x{byte:02X}")));
    }
    out
}

/// Lists two levels.
fn folder(root: &Root, path: &Path, mut budget: Budget) -> io::Result<String> {
    let (entries, more) = sorted(root, path, MAX_ENTRIES)?;
    if entries.is_empty() {
        return Ok(format!("The folder `{}` is empty.", root.name(path)));
    }
    let mut out = format!("The folder `{}`, two levels deep:\n", root.name(path));
    // The first level is paid for first, so that a crowded inner folder cannot hide it.
    let mut fits = |line: &String| budget.take(line).len() == line.len();
    let lines = entries.iter().map(|entry| line(root, entry));
    let lines: Vec<_> = lines.take_while(&mut fits).collect();
    let mut is_whole = !more && lines.len() == entries.len();
    for (entry, line) in entries.iter().zip(lines) {
        out += &line;
        if is_whole && is_worth_opening(entry) {
            let inner = inner_lines(root, &entry.path);
            is_whole = fits(&inner);
            out += if is_whole { &inner } else { "" };
        }
    }
    if !is_whole {
        out += "[Truncated; there are more entries than fit.]\n";
    }
    Ok(out)
}

fn inner_lines(root: &Root, folder: &Path) -> String {
    match sorted(root, folder, MAX_INNER_ENTRIES) {
        Ok((entries, more)) => {
            let lines = entries.iter().map(|entry| line(root, entry));
            lines.chain(more.then(|| "[More; view that folder to see them.]\n".into())).collect()
        }
        Err(error) => format!("[That folder cannot be listed: {error}.]\n"),
    }
}

/// At most `limit` entries, and whether there are more.
fn sorted(root: &Root, folder: &Path, limit: usize) -> io::Result<(Vec<Entry>, bool)> {
    let mut entries: Vec<_> = root.entries(folder)?.take(MAX_ENTRIES + 1).collect();
    entries.sort_by(|a, b| a.path.cmp(&b.path));
    let more = entries.len() > limit;
    entries.truncate(limit);
    Ok((entries, more))
}

fn is_worth_opening(entry: &Entry) -> bool {
    let name = entry.path.file_name().unwrap_or_default();
    entry.metadata.is_dir() && name != "node_modules" && !name.as_encoded_bytes().starts_with(b".")
}

fn line(root: &Root, Entry { path, metadata }: &Entry) -> String {
    let name = root.name(path);
    // A name with a line break in it must not pass for two entries.
    let name = if name.contains(char::is_control) { format!("{name:?}") } else { name };
    if metadata.is_dir() {
        format!("{name}/\n")
    } else if metadata.is_symlink() {
        format!("{name} (link)\n")
    } else {
        format!("{name} ({} bytes)\n", metadata.len())
    }
}
