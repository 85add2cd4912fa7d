//! What JSON a type is read from, as a constant.
//!
//! A plain constant per type would be a cycle (E0391) for a recursive type, whether or not anyone
//! asked for it. So each type has one constant per remaining [`Depth`], and the last is a
//! [`Shape::Cut`].

use std::marker::PhantomData;

use super::Bound;

pub enum Shape {
    /// A type that only has `Deserialize` and `JsonSchema`. It is checked before the first request.
    Unknown,
    /// Nested too deeply to follow.
    Cut,
    Null,
    Bool,
    Integer {
        min: i128,
        max: i128,
    },
    Number,
    Text,
    /// The name of a variant.
    Word {
        wire: &'static str,
        rust: &'static str,
        is_default: bool,
    },
    Optional(&'static Shape),
    List(&'static Shape),
    Object(&'static [Field]),
    Union(&'static [&'static Shape]),
    Map,
    Tuple,
    /// Free-form JSON.
    Any,
    Bounded(&'static Shape, &'static [Bound]),
    Named(&'static Named),
}

pub struct Named {
    pub name: &'static str,
    /// Tells apart types of one name.
    pub place: &'static str,
    pub is_generic: bool,
    pub body: &'static Shape,
    /// Whether `body` leads to a [`Shape::Cut`].
    pub is_cut: bool,
}

pub struct Field {
    pub name: &'static str,
    pub shape: &'static Shape,
    pub presence: Presence,
}

pub enum Presence {
    /// Required, unless it is an `Option`.
    ByType,
    Optional,
    /// Its own fields stand in its place.
    Flattened,
}

impl Shape {
    pub const fn or(&'static self, other: &'static Self) -> &'static Self {
        if matches!(self, Self::Unknown) { other } else { self }
    }

    /// Without the layers that do not change what kind of JSON it is.
    pub(super) const fn bare(&self) -> &Self {
        match self {
            Self::Bounded(inner, _) | Self::Named(Named { body: inner, .. }) => inner.bare(),
            _ => self,
        }
    }

    /// Like [`bare`](Self::bare), for a value that is not `null`.
    pub(super) const fn present(&self) -> &Self {
        match self.bare() {
            Self::Optional(inner) => inner.present(),
            bare => bare,
        }
    }

    const fn is_cut(&self) -> bool {
        match self {
            Self::Optional(inner) | Self::List(inner) | Self::Bounded(inner, _) => inner.is_cut(),
            Self::Named(named) => named.is_cut,
            _ => matches!(self, Self::Cut),
        }
    }

    pub(super) const fn may_be_absent(&self) -> bool {
        match self {
            Self::Bounded(inner, _) => inner.may_be_absent(),
            // A newtype of an `Option` is optional only if it is transparent.
            _ => matches!(self.bare(), Self::Optional(_) | Self::Cut),
        }
    }
}

/// Keeps the shape of a recursive type from doubling at every level, which would hang the compiler:
/// it walks a constant as a tree, however much of it is shared.
pub struct Pruner {
    pub is_cut: bool,
}

impl Pruner {
    /// Of one type's fields that lead to a cut, only the first is kept, which is enough to show
    /// the recursion.
    pub const fn field(&mut self, shape: &'static Shape) -> &'static Shape {
        if shape.is_cut() && std::mem::replace(&mut self.is_cut, true) {
            &Shape::Cut
        } else {
            shape
        }
    }
}

/// A type whose shape is known: a standard one, or one marked `#[input]`.
pub trait Described {
    /// `D` is the depth that is left for what it holds.
    type At<D: Depth>: Found;
}

pub trait Found {
    const SHAPE: &'static Shape;
}

pub trait Depth {
    type Of<T: Described + ?Sized>: Found;
}

pub struct Bottom;
pub struct Above<D>(PhantomData<D>);

type Four<D> = Above<Above<Above<Above<D>>>>;
type Twenty<D> = Four<Four<Four<Four<Four<D>>>>>;

/// Each `#[input]` type, `Option` and list takes one level and at most two nested constants. The
/// compiler follows 128 of those.
pub type Deepest = Twenty<Twenty<Bottom>>;

impl Found for Bottom {
    const SHAPE: &'static Shape = &Shape::Cut;
}

impl Depth for Bottom {
    type Of<T: Described + ?Sized> = Self;
}

impl<D: Depth> Depth for Above<D> {
    type Of<T: Described + ?Sized> = T::At<D>;
}

/// The shape of a type that is [`Described`].
pub struct Probe<T: ?Sized, D>(PhantomData<(D, T)>);

impl<T: Described + ?Sized, D: Depth> Probe<T, D> {
    pub const SHAPE: &'static Shape = <D::Of<T> as Found>::SHAPE;
}

/// The outermost layer of a container whose content is not [`Described`].
pub struct Outline<T: ?Sized>(PhantomData<T>);

impl<T> Outline<Option<T>> {
    pub const SHAPE: &'static Shape = &Shape::Optional(&Shape::Unknown);
}

impl<T> Outline<Vec<T>> {
    pub const SHAPE: &'static Shape = &Shape::List(&Shape::Unknown);
}

pub trait AnyShape {
    const SHAPE: &'static Shape = &Shape::Unknown;
}

impl<T: ?Sized, D> AnyShape for Probe<T, D> {}
impl<T: ?Sized> AnyShape for Outline<T> {}

/// As much of any type's shape as is known.
#[doc(hidden)]
#[macro_export]
macro_rules! __shape {
    ($ty:ty) => {
        $crate::__shape!($ty, $crate::__private::Deepest)
    };
    ($ty:ty, $depth:ty) => {
        $crate::__private::Probe::<$ty, $depth>::SHAPE.or($crate::__private::Outline::<$ty>::SHAPE)
    };
}
