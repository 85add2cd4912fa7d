//! JSON that is read without being copied, and written from pieces that are JSON already.

use std::borrow::{Borrow, Cow};
use std::collections::BTreeMap;
use std::ops::Deref;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::errors::malformed;
use crate::conversation::ApiError;

/// A string that is borrowed unless it has escapes. Inside an `Option` or a map, a `Cow` never is.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
pub(super) struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

impl Deref for Text<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl Borrow<str> for Text<'_> {
    fn borrow(&self) -> &str {
        self
    }
}

/// An object whose values are not parsed yet.
pub(super) type Fields<'a> = BTreeMap<Text<'a>, &'a RawValue>;

pub(super) fn parse<'a, T: Deserialize<'a>>(json: &'a str) -> Result<T, ApiError> {
    serde_json::from_str(json).map_err(malformed)
}

/// A field's value, where a missing one and `null` are empty.
pub(super) fn read<'a, T>(value: Option<&'a RawValue>) -> Result<T, ApiError>
where
    T: Deserialize<'a> + Default,
{
    Ok(parse::<Option<T>>(value.map_or("null", RawValue::get))?.unwrap_or_default())
}

/// A call's arguments, which should be a string of JSON but can be the JSON itself.
pub(super) fn arguments(value: Option<&RawValue>) -> Result<Text<'_>, ApiError> {
    match value.map(RawValue::get) {
        Some(json) if json != "null" && !json.starts_with('"') => Ok(Text(json.into())),
        _ => read(value),
    }
}

/// Servers have several ways to say that a call has no arguments.
pub(super) fn or_empty_object(arguments: &str) -> &str {
    if matches!(arguments.trim(), "" | "null") { "{}" } else { arguments }
}

pub(super) fn write(value: &(impl Serialize + ?Sized)) -> String {
    serde_json::to_string(value).expect("keys are strings")
}

/// An object under construction.
pub(super) struct Object(String);

impl Object {
    pub(super) fn new() -> Self {
        Self("{".into())
    }

    pub(super) fn field(self, name: &str, value: &(impl Serialize + ?Sized)) -> Self {
        self.raw(name, &write(value))
    }

    pub(super) fn raw(mut self, name: &str, json: &str) -> Self {
        let comma = if self.0.len() == 1 { "" } else { "," };
        self.0.extend([comma, &write(name), ":", json]);
        self
    }

    /// Adds a list. An element can be several values with commas between them, or none.
    pub(super) fn list(self, name: &str, elements: &[impl AsRef<str>]) -> Self {
        let Self(mut json) = self.raw(name, "[");
        let elements = elements.iter().map(AsRef::as_ref).filter(|element| !element.is_empty());
        json.reserve(elements.clone().map(|element| element.len() + 1).sum::<usize>() + 2);
        for (index, element) in elements.enumerate() {
            json.extend([if index == 0 { "" } else { "," }, element]);
        }
        Self(json + "]")
    }

    /// Adds all of `fields` but those named in `except`.
    pub(super) fn rest(self, fields: &Fields<'_>, except: &[&str]) -> Self {
        let kept = fields.iter().filter(|(name, _)| !except.contains(&&***name));
        kept.fold(self, |object, (name, value)| object.raw(name, value.get()))
    }

    pub(super) fn end(self) -> String {
        self.0 + "}"
    }
}
