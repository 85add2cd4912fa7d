//! A tool whose results the model can cite.

use std::cmp::Reverse;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use tool_runtime::{SearchResult, tool};

/// Every paragraph of the notes, with the name of its file.
pub(crate) struct Notes(Vec<(String, String)>);

impl Notes {
    pub(crate) fn read(folder: &Path) -> Result<Self> {
        let unreadable = |path: &Path| format!("cannot read {}", path.display());
        let mut paragraphs = Vec::new();
        for entry in fs::read_dir(folder).with_context(|| unreadable(folder))? {
            let path = entry?.path();
            if path.extension().is_some_and(|extension| extension == "md") {
                let file = path.file_name().unwrap_or_default().to_string_lossy();
                let text = fs::read_to_string(&path).with_context(|| unreadable(&path))?;
                let lines: Vec<_> = text.trim_start_matches('\u{feff}').lines().collect();
                let pieces = lines.split(|line| line.trim().is_empty());
                paragraphs.extend(pieces.map(|lines| (file.to_string(), lines.join("\n"))));
            }
        }
        paragraphs.sort();
        Ok(Self(paragraphs))
    }
}

/// Search the user's own notes, and return the paragraphs that match best.
#[tool(read_only)]
pub(crate) async fn search_notes(
    #[context] notes: &Notes,
    /// The words to look for.
    query: &str,
    /// How many paragraphs to return.
    #[arg(default = 5, min = 1, max = 20)]
    limit: usize,
) -> Vec<SearchResult> {
    let query = query.to_lowercase();
    let words: Vec<_> = query.split(|c: char| !c.is_alphanumeric()).collect();
    let score = |text: &str| {
        let text = text.to_lowercase();
        words.iter().filter(|word| text.contains(**word)).map(|word| word.len()).sum::<usize>()
    };
    let mut scored: Vec<_> = notes.0.iter().map(|note| (score(&note.1), note)).collect();
    scored.sort_by_key(|(score, _)| Reverse(*score));
    let best = scored.into_iter().take_while(|(score, _)| *score > 0).take(limit);
    best.map(|(_, (file, text))| SearchResult::new(file, title(file), text)).collect()
}

fn title(file: &str) -> String {
    format!("Notes on {}", file.trim_end_matches(".md").replace('-', " "))
}
