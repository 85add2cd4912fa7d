//! A toolset's interface as JSON, and what changed between two of them.

mod schemas;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::str::FromStr;

use schemas::Flow;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tool_runtime_core::text::inert;
use tool_runtime_core::{Tool, Toolset};

const VERSION: u64 = 1;

/// What callers of a toolset rely on. `Display` writes it as JSON, and [`str::parse`] reads that.
///
/// ```
/// # use tool_runtime::{catalogue::Manifest, tools};
/// # let (tools, released) = (tools![], r#"{"manifest_version": 1, "tools": []}"#);
/// let diff = released.parse::<Manifest>()?.diff(&Manifest::new(&tools));
/// assert!(!diff.is_breaking(), "{diff}");
/// # Ok::<(), tool_runtime::catalogue::ManifestError>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Manifest(Document);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Document {
    manifest_version: u64,
    tools: Vec<Entry>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    name: String,
    description: String,
    flags: BTreeSet<Flag>,
    parameters: Value,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    result: Option<Value>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    examples: Vec<Value>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    native: Option<Value>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Flag {
    ReadOnly,
    Idempotent,
    Concurrent,
    Confirm,
    Strict,
    Deferred,
    Programmatic,
}

/// Text that is not a manifest.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("not a manifest: {0}")]
pub struct ManifestError(String);

/// The changes from one manifest to another. `Display` lists them.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diff {
    /// The breaking ones, then the safe ones.
    pub changes: Vec<Change>,
}

/// One difference between two manifests.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Change {
    /// Whether a call that worked may now fail or do something else.
    pub breaking: bool,
    /// The tool's name.
    pub tool: String,
    /// What changed, and where.
    pub message: String,
}

impl Manifest {
    /// The manifest of these tools.
    pub fn new(tools: &Toolset) -> Self {
        Self(Document { manifest_version: VERSION, tools: tools.iter().map(Entry::new).collect() })
    }

    /// What changed from this manifest to `newer`. A change that cannot be judged is breaking.
    pub fn diff(&self, newer: &Self) -> Diff {
        let (old, new) = (self.by_name(), newer.by_name());
        let mut changes = Vec::new();
        for name in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
            let found = match (old.get(name), new.get(name)) {
                (Some(old), Some(new)) => old.changes(new),
                (Some(_), None) => vec![(true, "was removed".into())],
                (None, _) => vec![(false, "was added".into())],
            };
            let change = |(breaking, message)| Change { breaking, tool: name.to_string(), message };
            changes.extend(found.into_iter().map(change));
        }
        changes.sort_by_key(|change| !change.breaking);
        Diff { changes }
    }

    fn by_name(&self) -> BTreeMap<&str, &Entry> {
        self.0.tools.iter().map(|entry| (&*entry.name, entry)).collect()
    }
}

impl Entry {
    fn new(tool: &Tool) -> Self {
        let sorted = |mut value: Value| {
            value.sort_all_objects();
            value
        };
        let effects = tool.effects();
        let flags = [
            (Flag::ReadOnly, effects.read_only),
            (Flag::Idempotent, effects.is_repeatable()),
            (Flag::Concurrent, effects.may_overlap()),
            (Flag::Confirm, effects.confirm),
            (Flag::Strict, tool.wants_strict()),
            (Flag::Deferred, tool.is_deferred()),
            (Flag::Programmatic, tool.is_programmatic()),
        ];
        Self {
            name: tool.name().to_owned(),
            description: tool.description().to_owned(),
            flags: flags.into_iter().filter_map(|(flag, set)| set.then_some(flag)).collect(),
            parameters: sorted(tool.schema().enforced()),
            result: tool.result_schema().map(|schema| sorted(schema.enforced())),
            examples: tool.examples().iter().cloned().map(sorted).collect(),
            native: tool.native_form().map(|native| sorted(native.definition.clone())),
        }
    }

    /// Each change, after whether it is breaking.
    fn changes(&self, new: &Self) -> Vec<(bool, String)> {
        let mut found = schemas::compare(&self.parameters, &new.parameters, Flow::In);
        match (&self.result, &new.result) {
            (Some(old), Some(new)) => found.extend(schemas::compare(old, new, Flow::Out)),
            (Some(_), None) => found.push((true, "no longer has a result schema".into())),
            (None, Some(_)) => found.push((false, "now has a result schema".into())),
            (None, None) => {}
        }
        for flag in self.flags.symmetric_difference(&new.flags) {
            let gained = new.flags.contains(flag);
            let breaking = match flag {
                // Gained, it stops callers that cannot ask. Lost, it runs what used to be reviewed.
                Flag::Confirm => true,
                Flag::Strict | Flag::Deferred => false,
                _ => !gained,
            };
            let (verb, flag) =
                (if gained { "is now" } else { "is no longer" }, serde_json::json!(flag));
            found.push((breaking, format!("{verb} `{}`", flag.as_str().unwrap_or_default())));
        }
        let others = [
            (self.native != new.native, true, "has another provider's definition than before"),
            (self.description != new.description, false, "has a new description"),
            (self.examples != new.examples, false, "has other examples"),
        ];
        let others = others.into_iter().filter(|(changed, ..)| *changed);
        found.extend(others.map(|(_, breaking, message)| (breaking, message.into())));
        found
    }
}

impl FromStr for Manifest {
    type Err = ManifestError;

    fn from_str(text: &str) -> Result<Self, ManifestError> {
        /// Read first, since another version may have other fields.
        #[derive(Deserialize)]
        #[serde(expecting = "an object with `manifest_version` and `tools`")]
        struct Versioned {
            manifest_version: u64,
        }

        let text = text.trim_start_matches('\u{feff}');
        let unreadable = |error: serde_json::Error| ManifestError(error.to_string());
        let Versioned { manifest_version } = serde_json::from_str(text).map_err(unreadable)?;
        if manifest_version != VERSION {
            let why =
                format!("it has version {manifest_version}, and this release reads {VERSION}");
            return Err(ManifestError(why));
        }
        let document: Document = serde_json::from_str(text).map_err(unreadable)?;
        let mut names = BTreeSet::new();
        match document.tools.iter().find(|entry| !names.insert(&entry.name)) {
            Some(entry) => Err(ManifestError(format!("it lists `{}` twice", entry.name))),
            None => Ok(Self(document)),
        }
    }
}

impl fmt::Display for Manifest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let json = serde_json::to_string_pretty(&self.0).map_err(|_| fmt::Error)?;
        writeln!(f, "{}", inert(&json))
    }
}

impl Diff {
    /// Whether any change is breaking.
    pub fn is_breaking(&self) -> bool {
        self.changes.iter().any(|change| change.breaking)
    }
}

impl fmt::Display for Diff {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Change { breaking, tool, message } in &self.changes {
            writeln!(f, "{}: `{tool}` {message}", if *breaking { "breaking" } else { "safe" })?;
        }
        let breaking = self.changes.iter().filter(|change| change.breaking).count();
        write!(f, "{breaking} breaking, {} safe", self.changes.len() - breaking)
    }
}
