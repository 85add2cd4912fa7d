//! The shapes of the standard library's types, and of JSON values.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet, LinkedList, VecDeque};
use std::marker::PhantomData;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::{Bound, Depth, Described, Found, Limit, Literal, Named, Shape};

/// Holds the shape of a type whose shape does not depend on what it contains.
pub struct Leaf<T: ?Sized>(PhantomData<T>);

macro_rules! leaves {
    ($($(<$($generic:ident),+>)? for $ty:ty => $shape:expr;)+) => {$(
        impl $(<$($generic),+>)? Described for $ty {
            type At<D: Depth> = Leaf<Self>;
        }
        impl $(<$($generic),+>)? Found for Leaf<$ty> {
            const SHAPE: &'static Shape = &$shape;
        }
    )+};
}

macro_rules! integers {
    ($($ty:ty),+) => {$(leaves! {
        for $ty => integer(<$ty>::MIN as i128, <$ty>::MAX as i128);
        for NonZero<$ty> => integer(NonZero::<$ty>::MIN.get() as i128, <$ty>::MAX as i128);
    })+};
}

macro_rules! tuples {
    () => {};
    ($first:ident $($rest:ident)*) => {
        leaves! { <$first $(, $rest)*> for ($first, $($rest,)*) => Shape::Tuple; }
        tuples!($($rest)*);
    };
}

const fn integer(min: i128, max: i128) -> Shape {
    Shape::Integer { min, max }
}

const fn exactly(count: usize, lower: Limit, upper: Limit) -> [Bound; 2] {
    let value = Literal::Integer(count as i128);
    [Bound { limit: lower, value, text: "" }, Bound { limit: upper, value, text: "" }]
}

/// Named, so that it is not taken for a plain string where those are refused.
const PATH: Shape = Shape::Named(&Named {
    name: "Path",
    place: "std",
    is_generic: false,
    body: &Shape::Text,
    is_cut: false,
});

integers!(u8, u16, u32, u64, usize, i8, i16, i32, i64, isize);
tuples!(T0 T1 T2 T3 T4 T5 T6 T7 T8 T9 T10 T11);
leaves! {
    for u128 => integer(0, u64::MAX as i128);
    for i128 => integer(i64::MIN as i128, u64::MAX as i128);
    for f32 => Shape::Number;
    for f64 => Shape::Number;
    for bool => Shape::Bool;
    for () => Shape::Null;
    for char => Shape::Bounded(&Shape::Text, &exactly(1, Limit::MIN_LENGTH, Limit::MAX_LENGTH));
    for str => Shape::Text;
    for String => Shape::Text;
    for Path => PATH;
    for PathBuf => PATH;
    for Value => Shape::Any;
    for RawValue => Shape::Any;
    for Map<String, Value> => Shape::Map;
    <K, V> for BTreeMap<K, V> => Shape::Map;
    <K, V, S> for HashMap<K, V, S> => Shape::Map;
}

pub struct Optional<F>(PhantomData<F>);
pub struct List<F>(PhantomData<F>);
pub struct Array<F, const N: usize>(PhantomData<F>);

impl<F: Found> Found for Optional<F> {
    const SHAPE: &'static Shape = &Shape::Optional(F::SHAPE);
}

impl<F: Found> Found for List<F> {
    const SHAPE: &'static Shape = &Shape::List(F::SHAPE);
}

impl<F: Found, const N: usize> Found for Array<F, N> {
    const SHAPE: &'static Shape =
        &Shape::Bounded(&Shape::List(F::SHAPE), &exactly(N, Limit::MIN_ITEMS, Limit::MAX_ITEMS));
}

macro_rules! containers {
    ($([$($generics:tt)*] for $ty:ty => $found:ty;)+) => {$(
        impl<$($generics)*> Described for $ty {
            type At<D: Depth> = $found;
        }
    )+};
}

containers! {
    [T: Described] for Option<T> => Optional<D::Of<T>>;
    [T: Described, const N: usize] for [T; N] => Array<D::Of<T>, N>;
    [T: Described] for [T] => List<D::Of<T>>;
    [T: Described] for Vec<T> => List<D::Of<T>>;
    [T: Described] for VecDeque<T> => List<D::Of<T>>;
    [T: Described] for LinkedList<T> => List<D::Of<T>>;
    [T: Described] for BinaryHeap<T> => List<D::Of<T>>;
    [T: Described] for BTreeSet<T> => List<D::Of<T>>;
    [T: Described, S] for HashSet<T, S> => List<D::Of<T>>;
    [T: Described + ?Sized] for &T => T::At<D>;
    [T: Described + ?Sized] for Box<T> => T::At<D>;
    [T: Described + ?Sized] for Rc<T> => T::At<D>;
    [T: Described + ?Sized] for Arc<T> => T::At<D>;
    [T: Described + ToOwned + ?Sized] for Cow<'_, T> => T::At<D>;
}
