//! JSON that is read without being copied.

use std::borrow::{Borrow, Cow};
use std::collections::BTreeMap;
use std::ops::Deref;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::errors::malformed;
use crate::conversation::ApiError;

/// A string that is borrowed unless it has escapes. Inside an `Option` or a map, a `Cow` never is.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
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
