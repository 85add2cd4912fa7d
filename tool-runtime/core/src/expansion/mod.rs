//! What the macros' output calls. None of it is public API.
//!
//! Several types here ask "does `T` have this trait?" in one way: an inherent item exists only if
//! it does, and hides an item of the same name in one of the [`fallbacks`].

#![allow(missing_docs, missing_debug_implementations)]

pub mod check;
mod context;
mod fields;
mod kind;
mod literal;
mod parameters;
mod reader;
mod registry;
mod rules;
mod shape;
mod standard_shapes;

pub use context::{borrowed, cloned};
pub use fields::{AllOrNone, FieldNotes, field_type, none_if_absent};
pub use kind::Kind;
pub use literal::{Constant, Enumeration, FieldDefault, Literal};
pub use parameters::{Parameters, description};
pub use reader::{Reader, default_of, parses};
pub use registry::{Declared, Entry, HasToolset, Key, entry, toolset};
pub use rules::{Bound, Fallback, Limit, Rules};
pub use schemars;
pub use serde;
pub use shape::{
    Deepest, Depth, Described, Field, Found, Named, Outline, Presence, Probe, Pruner, Shape,
};
pub use tool_runtime_macros::Described;

pub use crate::schema::derive::Variants;
pub use crate::{__not_a_tool as not_a_tool, __shape as shape, Call, Tool};

pub mod fallbacks {
    pub use super::kind::AnyKind as _;
    pub use super::literal::AnyConstant as _;
    pub use super::shape::AnyShape as _;
}
