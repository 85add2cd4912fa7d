//! Arguments in memory: JSON that is cheap to build and to clone.
//!
//! serde_json parses it. A `serde_json::Value` would allocate for every key and string, which is
//! half the time of a small call.

mod deserializer;

use std::borrow::Cow;
use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

pub(super) use deserializer::marked_type;
use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Number, Value};
use smol_str::SmolStr;

/// Leaves room for the levels that a request adds, under the 128 that JSON parsers commonly take.
pub(crate) const MAX_DEPTH: usize = 120;
/// Starts the keys under which serde_json passes raw text, and numbers of arbitrary precision.
const PRIVATE: &str = "$serde_json::private::";
/// No string, path or id can be made of these bytes.
const MARKER: &[u8] = b"\0\xff marker";

pub(super) type Entry = (SmolStr, Data);

/// A JSON value. Objects keep their order, and have no key twice.
#[derive(Clone, Debug)]
// A one-byte tag has each move copy unaligned pieces, which stalls the processor.
#[repr(u64)]
pub enum Data {
    Null,
    Bool(bool),
    Number(Number),
    Text(SmolStr),
    List(Arc<[Data]>),
    Object(Arc<[Entry]>),
    /// A `null` that clears a patch field: serde reads it as `Some(None)`.
    Cleared,
    /// Fits every schema and no Rust type, which shows whether a parser looks at a field.
    Marker,
}

impl Data {
    /// Reads JSON as JSON Schema sees it, with `5.0` as the integer 5.
    pub(crate) fn read<'de, D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        Builder { levels: 128, makes_integers: true }.deserialize(input)
    }

    pub(crate) fn parse(text: &str) -> serde_json::Result<Self> {
        let mut input = serde_json::Deserializer::from_str(text);
        let data = Self::read(&mut input)?;
        input.end().map(|()| data)
    }

    pub(crate) fn object(entries: impl IntoIterator<Item = Entry>) -> Self {
        Self::Object(entries.into_iter().collect())
    }

    /// Empty for anything but an object.
    pub(crate) fn entries(&self) -> &[Entry] {
        if let Self::Object(entries) = self { entries } else { &[] }
    }

    pub(crate) fn get(&self, name: &str) -> Option<&Self> {
        self.entries().iter().find(|(key, _)| key == name).map(|(_, value)| value)
    }

    pub(crate) fn is_null(&self) -> bool {
        matches!(self, Self::Null | Self::Cleared)
    }

    pub(crate) fn is_deeper_than(&self, levels: usize) -> bool {
        let within = |inner: &Self| inner.is_deeper_than(levels - 1);
        match self {
            Self::List(items) => levels == 0 || items.iter().any(within),
            Self::Object(entries) => levels == 0 || entries.iter().any(|(_, inner)| within(inner)),
            _ => false,
        }
    }

    pub(crate) fn to_value(&self) -> Value {
        serde_json::to_value(self).expect("keys are strings")
    }

    /// Equality, in which a [`Marker`](Self::Marker) stands for any value.
    #[cfg(feature = "agent")]
    pub(super) fn matches(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Marker, _) | (_, Self::Marker) => true,
            (Self::List(mine), Self::List(theirs)) => {
                mine.len() == theirs.len() && mine.iter().zip(&**theirs).all(|(a, b)| a.matches(b))
            }
            (Self::Object(mine), Self::Object(theirs)) => {
                let theirs = std::collections::HashMap::<_, _>::from_iter(theirs.iter().cloned());
                let is_there =
                    |(key, one): &Entry| theirs.get(key).is_some_and(|it| one.matches(it));
                mine.len() == theirs.len() && mine.iter().all(is_there)
            }
            _ => self == other,
        }
    }

    /// The same text for equal values, whatever the order of their keys.
    pub(super) fn sorted_text(&self) -> String {
        let mut value = self.to_value();
        value.sort_all_objects();
        value.to_string()
    }
}

impl PartialEq for Data {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Bool(one), Self::Bool(other)) => one == other,
            (Self::Number(one), Self::Number(other)) => compare(one, other).is_eq(),
            (Self::Text(one), Self::Text(other)) => one == other,
            (Self::List(one), Self::List(other)) => one == other,
            (Self::Object(mine), Self::Object(theirs)) => {
                mine.len() == theirs.len() && self.sorted_text() == other.sorted_text()
            }
            _ => self.is_null() && other.is_null(),
        }
    }
}

/// Exact for whole numbers, which a comparison of floats is not.
pub(super) fn compare(one: &Number, other: &Number) -> std::cmp::Ordering {
    let float = |number: &Number| number.as_f64().unwrap_or_default();
    let whole = |number: &Number| number.as_i128().unwrap_or_else(|| float(number) as i128);
    whole(one).cmp(&whole(other)).then_with(|| float(one).total_cmp(&float(other)))
}

impl fmt::Display for Data {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&serde_json::to_string(self).map_err(|_| fmt::Error)?)
    }
}

impl Serialize for Data {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null | Self::Cleared | Self::Marker => out.serialize_unit(),
            Self::Bool(flag) => flag.serialize(out),
            Self::Number(number) => number.serialize(out),
            Self::Text(text) => out.serialize_str(text),
            Self::List(items) => out.collect_seq(items.iter()),
            Self::Object(entries) => out.collect_map(entries.iter().map(|(key, v)| (&**key, v))),
        }
    }
}

/// Takes any value as it is, to read it again later.
impl<'de> Deserialize<'de> for Data {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        Builder { levels: usize::MAX, makes_integers: false }.deserialize(input)
    }
}

#[derive(Clone, Copy)]
struct Builder {
    levels: usize,
    makes_integers: bool,
}

impl Builder {
    fn inner<E: de::Error>(self) -> Result<Self, E> {
        let levels = self.levels.checked_sub(1);
        Ok(Self { levels: levels.ok_or_else(|| E::custom("recursion limit exceeded"))?, ..self })
    }

    fn number(self, number: Number) -> Data {
        // From 2^53 on, a float may already have lost digits.
        let is_exact = |float: &f64| float.fract() == 0.0 && float.abs() < (1_u64 << 53) as f64;
        let whole = number.as_f64().filter(|float| self.makes_integers && is_exact(float));
        Data::Number(whole.map_or(number, |whole| (whole as i64).into()))
    }
}

impl<'de> DeserializeSeed<'de> for Builder {
    type Value = Data;

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<Data, D::Error> {
        input.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Builder {
    type Value = Data;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Data, E> {
        Ok(Data::Null)
    }

    fn visit_none<E>(self) -> Result<Data, E> {
        Ok(Data::Null)
    }

    fn visit_some<D: Deserializer<'de>>(self, inner: D) -> Result<Data, D::Error> {
        self.deserialize(inner).map(|inner| if inner.is_null() { Data::Cleared } else { inner })
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, inner: D) -> Result<Data, D::Error> {
        self.deserialize(inner)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Data, E> {
        Ok(Data::Bool(flag))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Data, E> {
        Ok(Data::Number(number.into()))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Data, E> {
        Ok(Data::Number(number.into()))
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<Data, E> {
        let finite = Number::from_f64(number).ok_or_else(|| E::custom("a number is not finite"))?;
        Ok(self.number(finite))
    }

    fn visit_str<E>(self, text: &str) -> Result<Data, E> {
        Ok(Data::Text(text.into()))
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Data, E> {
        let numbers = bytes.iter().map(|&byte| Data::Number(byte.into()));
        Ok(if bytes == MARKER { Data::Marker } else { Data::List(numbers.collect()) })
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut input: A) -> Result<Data, A::Error> {
        let (inner, mut items) = (self.inner()?, Vec::new());
        while let Some(item) = input.next_element_seed(inner)? {
            items.push(item);
        }
        Ok(Data::List(items.into()))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut input: A) -> Result<Data, A::Error> {
        let (inner, mut entries) = (self.inner()?, Vec::new());
        while let Some(Key(key)) = input.next_key()? {
            match key.strip_prefix(PRIVATE) {
                None => {
                    let value = input.next_value_seed(inner)?;
                    entries.push((SmolStr::new(key), value))
                }
                Some("Number") => {
                    let number = input.next_value::<String>()?.parse();
                    return Ok(self.number(number.map_err(de::Error::custom)?));
                }
                // A `Value` would read something else from it than was checked.
                Some(_) => return Err(de::Error::custom(format_args!("`{key}` is reserved"))),
            }
        }
        keep_last_of_each_key(&mut entries);
        Ok(Data::Object(entries.into()))
    }
}

/// A key that is borrowed where the input allows.
#[derive(Deserialize)]
#[serde(transparent)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

fn keep_last_of_each_key(entries: &mut Vec<Entry>) {
    let repeats = |at: usize| entries[..at].iter().any(|(key, _)| *key == entries[at].0);
    // Comparing all pairs is quicker than a set, for a few.
    if entries.len() > 16 || (1..entries.len()).any(repeats) {
        let mut seen = HashSet::new();
        entries.reverse();
        entries.retain(|(key, _)| seen.insert(key.clone()));
        entries.reverse();
    }
}
