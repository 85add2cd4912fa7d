//! Spells out the numbers that JSON lacks, which serde_json would write as `null`.

use std::fmt::Display;

use serde::ser::{self, Serialize, Serializer};

/// Wraps a value so that NaN and the infinities become strings, at any depth.
///
/// It also wraps the serializer and its parts, to reach nested values. All else is forwarded.
pub(super) struct SpeltOut<T>(pub(super) T);

impl<T: Serialize + ?Sized> Serialize for SpeltOut<&T> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(SpeltOut(out))
    }
}

#[inline]
fn spelling(number: f64) -> Option<&'static str> {
    match number {
        _ if number.is_finite() => None,
        f64::INFINITY => Some("Infinity"),
        f64::NEG_INFINITY => Some("-Infinity"),
        _ => Some("NaN (not a number)"),
    }
}

/// Methods that write a whole value. A nested one comes after the `;`.
macro_rules! forward_values {
    ($($method:ident($($name:ident: $type:ty),* $(; $nested:ident: &$T:ident)?);)*) => {$(
        fn $method<$($T: Serialize + ?Sized)?>(
            self, $($name: $type,)* $($nested: &$T)?
        ) -> Result<S::Ok, S::Error> {
            self.0.$method($($name,)* $(&SpeltOut($nested))?)
        }
    )*};
}

/// Methods that begin a list, a map or a struct.
macro_rules! forward_openings {
    ($($method:ident($($name:ident: $type:ty),*) -> $Part:ident;)*) => {$(
        type $Part = SpeltOut<S::$Part>;

        fn $method(self, $($name: $type),*) -> Result<Self::$Part, S::Error> {
            self.0.$method($($name),*).map(SpeltOut)
        }
    )*};
}

type Name = &'static str;

impl<S: Serializer> Serializer for SpeltOut<S> {
    type Ok = S::Ok;
    type Error = S::Error;

    fn serialize_f32(self, number: f32) -> Result<S::Ok, S::Error> {
        match spelling(number.into()) {
            Some(words) => self.0.serialize_str(words),
            None => self.0.serialize_f32(number),
        }
    }

    fn serialize_f64(self, number: f64) -> Result<S::Ok, S::Error> {
        match spelling(number) {
            Some(words) => self.0.serialize_str(words),
            None => self.0.serialize_f64(number),
        }
    }

    fn collect_str<T: Display + ?Sized>(self, value: &T) -> Result<S::Ok, S::Error> {
        self.0.collect_str(value)
    }

    forward_values! {
        serialize_bool(value: bool);
        serialize_i8(value: i8);
        serialize_i16(value: i16);
        serialize_i32(value: i32);
        serialize_i64(value: i64);
        serialize_i128(value: i128);
        serialize_u8(value: u8);
        serialize_u16(value: u16);
        serialize_u32(value: u32);
        serialize_u64(value: u64);
        serialize_u128(value: u128);
        serialize_char(value: char);
        serialize_str(value: &str);
        serialize_bytes(value: &[u8]);
        serialize_none();
        serialize_some(; value: &T);
        serialize_unit();
        serialize_unit_struct(name: Name);
        serialize_unit_variant(name: Name, index: u32, variant: Name);
        serialize_newtype_struct(name: Name; value: &T);
        serialize_newtype_variant(name: Name, index: u32, variant: Name; value: &T);
    }

    forward_openings! {
        serialize_seq(len: Option<usize>) -> SerializeSeq;
        serialize_tuple(len: usize) -> SerializeTuple;
        serialize_tuple_struct(name: Name, len: usize) -> SerializeTupleStruct;
        serialize_tuple_variant(name: Name, index: u32, variant: Name, len: usize)
            -> SerializeTupleVariant;
        serialize_map(len: Option<usize>) -> SerializeMap;
        serialize_struct(name: Name, len: usize) -> SerializeStruct;
        serialize_struct_variant(name: Name, index: u32, variant: Name, len: usize)
            -> SerializeStructVariant;
    }
}

/// The traits that write the members of a list, a map or a struct.
macro_rules! forward_members {
    ($($Part:ident: $($method:ident($($key:ident)?)),*;)*) => {$(
        impl<S: ser::$Part> ser::$Part for SpeltOut<S> {
            type Ok = S::Ok;
            type Error = S::Error;

            $(fn $method<T: Serialize + ?Sized>(
                &mut self, $($key: Name,)? value: &T
            ) -> Result<(), S::Error> {
                self.0.$method($($key,)? &SpeltOut(value))
            })*

            fn end(self) -> Result<S::Ok, S::Error> {
                self.0.end()
            }
        }
    )*};
}

forward_members! {
    SerializeSeq: serialize_element();
    SerializeTuple: serialize_element();
    SerializeTupleStruct: serialize_field();
    SerializeTupleVariant: serialize_field();
    SerializeMap: serialize_key(), serialize_value();
    SerializeStruct: serialize_field(key);
    SerializeStructVariant: serialize_field(key);
}
