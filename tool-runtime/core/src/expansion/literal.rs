//! JSON that the compiler can read.

use std::sync::OnceLock;

use serde::Deserialize;
use serde_json::Value;

use super::{Deepest, Described, Probe, check};

#[derive(Clone, Copy)]
pub enum Literal {
    Null,
    Bool(bool),
    Integer(i128),
    Float(f64),
    Text(&'static str),
    List(&'static [Literal]),
    Object(Entries),
}

pub(super) type Entries = &'static [(&'static str, Literal)];

impl Literal {
    pub fn to_json(self) -> Value {
        match self {
            Self::Null => Value::Null,
            Self::Bool(flag) => flag.into(),
            Self::Integer(number) => serde_json::Number::from_i128(number).into(),
            Self::Float(number) => number.into(),
            Self::Text(text) => text.into(),
            Self::List(items) => items.iter().map(|item| item.to_json()).collect(),
            Self::Object(entries) => {
                entries.iter().map(|(key, value)| (*key, value.to_json())).collect()
            }
        }
    }
}

/// The default of a field. It lives in a `static`, so that the field may borrow from it.
pub struct FieldDefault(Literal, OnceLock<Value>);

impl FieldDefault {
    pub const fn new(literal: Literal) -> Self {
        Self(literal, OnceLock::new())
    }

    /// # Panics
    /// It does not fit a type that the compiler could not see into. Making the schema calls this,
    /// and `parameters::generate` turns the panic into a fault of the tool.
    pub fn parse<'a, T: Deserialize<'a>>(&'a self) -> T {
        let (json, ty) = (self.1.get_or_init(|| self.0.to_json()), std::any::type_name::<T>());
        T::deserialize(json)
            .unwrap_or_else(|error| panic!("`#[arg(default = {json})]` is no `{ty}`: {error}"))
    }
}

/// Turns a constant or a variant into a [`Literal`], by its type. Each is given the last part of
/// its path.
pub struct Constant<'a, T>(pub &'a T);

/// An `#[input]` enum.
pub trait Enumeration: Described {}

impl<T: Enumeration> Constant<'_, T> {
    /// It alone takes `self`, so it is tried first, and a misspelt path adds no error of ambiguity.
    pub const fn literal(self, name: &str) -> Option<Literal> {
        check::word(Probe::<T, Deepest>::SHAPE, Some(name))
    }
}

macro_rules! constants {
    ($($($ty:ty),+ => |$value:ident| $literal:expr;)+) => {$($(
        impl Constant<'_, $ty> {
            pub const fn literal(&self, _: &str) -> Option<Literal> {
                let $value = *self.0;
                Some($literal)
            }
        }
    )+)+};
}

/// The shortest decimal that stands for `number`. A cast makes 0.10000000149 of 0.1, and as a
/// minimum that would refuse 0.1.
const fn as_written(number: f32) -> f64 {
    let mut scale = 1.0;
    // Larger powers of ten are not exact.
    while scale <= 1e22 {
        let rounded = (number as f64 * scale).round() / scale;
        if rounded as f32 == number {
            return rounded;
        }
        scale *= 10.0;
    }
    number as f64
}

constants! {
    u8, u16, u32, u64, usize, i8, i16, i32, i64, isize => |number| Literal::Integer(number as i128);
    f32 => |number| Literal::Float(as_written(number));
    f64 => |number| Literal::Float(number);
    bool => |flag| Literal::Bool(flag);
    &'static str => |text| Literal::Text(text);
}

#[diagnostic::on_unimplemented(
    message = "a value of type `{Self}` cannot be shown to a model",
    label = "not a number, `bool`, `&str` or plain variant of an `#[input]` enum",
    note = "write the value as in JSON"
)]
pub trait Scalar {}

pub trait AnyConstant<T> {
    fn literal(&self, _: &str) -> Option<Literal>
    where
        T: Scalar,
    {
        None
    }
}

impl<T> AnyConstant<T> for Constant<'_, T> {}
