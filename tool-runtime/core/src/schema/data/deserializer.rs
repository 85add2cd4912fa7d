//! Hands [`Data`] to a type's `Deserialize`.

use std::any::type_name;

use serde::de::value::{BorrowedStrDeserializer, MapAccessDeserializer, SeqDeserializer};
use serde::de::{
    DeserializeSeed, Deserializer, Error as _, IntoDeserializer, MapAccess, Unexpected, Visitor,
};
use serde::forward_to_deserialize_any;
use serde_json::{Error, Result};

use super::{Data, Entry, MARKER, PRIVATE};
use crate::schema::Problem;

const MARKED_TYPE: &str = "a byte array is no ";

/// The Rust type of the field that refused a [`Data::Marker`] with this error. serde hides it
/// inside flattened fields and enums without an outer tag.
pub(in crate::schema) fn marked_type(error: &str) -> Option<&str> {
    error.strip_prefix(MARKED_TYPE)
}

impl Data {
    /// The value as a `T`, or serde's words for why not.
    pub(crate) fn to<'de, T: serde::Deserialize<'de>>(
        &'de self,
    ) -> std::result::Result<T, Problem> {
        // Tracking the path costs time, so only a failure pays for it.
        T::deserialize(self).or_else(|_| serde_path_to_error::deserialize(self)).map_err(|error| {
            let path = Some(error.path().to_string()).filter(|path| path != ".");
            Problem::new(path.unwrap_or_default(), error.inner().to_string())
        })
    }
}

impl<'de> Deserializer<'de> for &'de Data {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self {
            Data::Null => visitor.visit_unit(),
            Data::Bool(flag) => visitor.visit_bool(*flag),
            Data::Number(number) => number.deserialize_any(visitor),
            Data::Text(text) => visitor.visit_borrowed_str(text),
            Data::List(items) => SeqDeserializer::new(items.iter()).deserialize_any(visitor),
            Data::Object(entries) => visitor.visit_map(Fields::new(entries)),
            Data::Cleared => visitor.visit_some(&Data::Null),
            Data::Marker => visitor.visit_borrowed_bytes(MARKER),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self {
            Data::Null => visitor.visit_none(),
            Data::Cleared => visitor.visit_some(&Data::Null),
            _ => visitor.visit_some(self),
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        match self {
            Data::Text(word) => visitor.visit_enum(BorrowedStrDeserializer::new(word)),
            Data::Object(entries) if entries.len() == 1 => {
                visitor.visit_enum(MapAccessDeserializer::new(Fields::new(entries)))
            }
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value> {
        match self {
            _ if !name.starts_with(PRIVATE) => visitor.visit_newtype_struct(self),
            Data::Marker => self.deserialize_bytes(visitor),
            // Only serde_json can make a `RawValue`.
            _ => self.to_value().deserialize_newtype_struct(name, visitor),
        }
    }

    fn deserialize_bytes<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self {
            Data::Marker => Err(Error::invalid_value(Unexpected::Bytes(MARKER), &"no marker")),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_byte_buf<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.deserialize_bytes(visitor)
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string unit unit_struct seq
        tuple tuple_struct map struct identifier ignored_any
    }
}

impl<'de> IntoDeserializer<'de, Error> for &'de Data {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

struct Fields<'de> {
    rest: std::slice::Iter<'de, Entry>,
    value: &'de Data,
}

impl<'de> Fields<'de> {
    fn new(entries: &'de [Entry]) -> Self {
        Self { rest: entries.iter(), value: &Data::Null }
    }
}

impl<'de> MapAccess<'de> for Fields<'de> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        let Some((key, value)) = self.rest.next() else { return Ok(None) };
        self.value = value;
        seed.deserialize(Key(key)).map(Some)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value> {
        seed.deserialize(self.value).map_err(|error| match self.value {
            Data::Marker => Error::custom(format_args!("{MARKED_TYPE}{}", type_name::<S::Value>())),
            _ => error,
        })
    }
}

/// A key, which is also how JSON writes the numbers and flags that a map is keyed by.
struct Key<'de>(&'de str);

macro_rules! keys_as_json {
    ($($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            match Data::parse(self.0) {
                // Two spellings of one number would be one key, and lose a value.
                Ok(Data::Number(key)) if key.to_string() == self.0 => key.deserialize_any(visitor),
                Ok(Data::Bool(key)) if key.to_string() == self.0 => visitor.visit_bool(key),
                _ => self.deserialize_any(visitor),
            }
        }
    )*};
}

impl<'de> Deserializer<'de> for Key<'de> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_borrowed_str(self.0)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_some(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, _: &[&str], to: V) -> Result<V::Value> {
        to.visit_enum(BorrowedStrDeserializer::new(self.0))
    }

    keys_as_json! {
        deserialize_bool deserialize_f32 deserialize_f64 deserialize_i8 deserialize_i16
        deserialize_i32 deserialize_i64 deserialize_i128 deserialize_u8 deserialize_u16
        deserialize_u32 deserialize_u64 deserialize_u128
    }

    forward_to_deserialize_any! {
        char str string bytes byte_buf unit unit_struct seq tuple tuple_struct map struct identifier
        ignored_any
    }
}
