//! Finds tools that a model could take for each other, without comparing every pair.

use std::collections::{BTreeSet, HashMap};

use super::advice::{is_among, words};
use crate::Tool;

const SYNONYMS: [&str; 5] = [
    "get fetch retrieve lookup",
    "search find query",
    "create add new",
    "delete remove",
    "update edit modify change",
];

/// Similar descriptions share their rarest words, so a tool is compared only with the first few
/// others that use one of those.
const RARE_WORDS: usize = 4;
const USERS_PER_WORD: usize = 8;

/// Each tool that resembles an earlier one, that one, and what is alike.
pub(super) fn among<'a>(tools: &[&'a Tool]) -> Vec<(&'a str, &'a str, &'static str)> {
    let texts: Vec<BTreeSet<_>> =
        tools.iter().map(|tool| words(tool.description()).into_iter().collect()).collect();
    let mut users = HashMap::<&str, Vec<usize>>::new();
    for (index, text) in texts.iter().enumerate() {
        text.iter().for_each(|word| users.entry(word).or_default().push(index));
    }

    let (mut names, mut found) = (HashMap::new(), Vec::new());
    for (index, (tool, text)) in tools.iter().zip(&texts).enumerate() {
        let namesake = *names.entry(gist(tool.name())).or_insert(tool.name());
        let mut shared: Vec<_> = text.iter().map(|word| &users[&**word]).collect();
        shared.retain(|users| users[0] < index);
        shared.sort_by_key(|users| users.len());
        let twin = (shared.iter().take(RARE_WORDS))
            .flat_map(|users| users.iter().take(USERS_PER_WORD))
            .find(|&&other| other < index && are_alike(text, &texts[other]));
        if namesake != tool.name() {
            found.push((tool.name(), namesake, "name"));
        } else if let Some(&twin) = twin {
            found.push((tool.name(), tools[twin].name(), "description"));
        }
    }
    found
}

/// A name without its spelling: `fetchUser` and `user_get` have the same.
fn gist(name: &str) -> Vec<String> {
    let usual = |word: String| {
        SYNONYMS.iter().find(|group| is_among(group, &word)).map_or(word, |group| group.to_string())
    };
    let mut gist: Vec<_> = words(name).into_iter().map(usual).collect();
    gist.sort();
    gist
}

/// Whether 85% of the words that either has are in both.
fn are_alike(one: &BTreeSet<String>, other: &BTreeSet<String>) -> bool {
    let shared = one.intersection(other).count();
    shared * 100 >= (one.len() + other.len() - shared) * 85
}
