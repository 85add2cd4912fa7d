//! Chooses by trait how a function's result reaches the model.

use std::any::type_name;
use std::convert::Infallible;
use std::fmt::Display;
use std::marker::PhantomData;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::value::RawValue;

use crate::schema::Schema;
use crate::tooling::IntoOutput;
use crate::{Json, Output, Tool, ToolError};

/// A type, without a value whose own methods could interfere.
pub struct Kind<T>(PhantomData<T>);

impl<T> Kind<T> {
    pub const NEW: Self = Self(PhantomData);

    pub fn of(_: &T) -> Self {
        Self::NEW
    }
}

impl<T, E> Kind<Result<T, E>> {
    pub fn split(self, result: Result<T, E>) -> Result<T, E> {
        result
    }

    pub fn content(self) -> Kind<T> {
        Kind::NEW
    }
}

impl<T> Kind<Json<T>> {
    pub fn content(self) -> Kind<T> {
        Kind::NEW
    }
}

impl<T: IntoOutput> Kind<T> {
    pub fn output(self, value: T) -> Result<Output, ToolError> {
        value.into_output()
    }

    /// Text and media have no schema.
    pub fn data(self) -> Kind<Output> {
        Kind::NEW
    }
}

impl<E: Into<ToolError>> Kind<E> {
    pub fn failure(self, error: E) -> Result<Output, ToolError> {
        Err(error.into())
    }
}

impl<T: JsonSchema> Kind<T> {
    pub fn describe(self, tool: Tool) -> Tool {
        // A result is only ever written, so a faulty default in it costs no more than its schema.
        super::parameters::generate(Schema::of_result::<T>).into_iter().fold(tool, Tool::returns)
    }
}

impl<T: Default + Serialize> Kind<T> {
    pub fn own_default(self) -> Option<serde_json::Value> {
        serde_json::to_value(T::default()).ok()
    }
}

pub trait AnyKind<T>: Sized {
    fn split(self, value: T) -> Result<T, Infallible> {
        Ok(value)
    }

    fn output(self, value: T) -> Result<Output, ToolError>
    where
        T: Returnable,
    {
        // A generic or nested type can turn out to be a `Result`, and serde writes its `Err` as data.
        if type_name::<T>().contains("::result::Result<") {
            return unwrapped(serde_json::from_str(&Output::json(&value)?.text())?);
        }
        Json(value).into_output()
    }

    fn failure(self, error: T) -> Result<Output, ToolError>
    where
        T: Reportable,
    {
        Err(ToolError::new(error))
    }

    fn content(self) -> Self {
        self
    }

    fn data(self) -> Self {
        self
    }

    fn describe(self, tool: Tool) -> Tool {
        tool
    }

    fn own_default(self) -> Option<serde_json::Value> {
        None
    }
}

impl<T> AnyKind<T> for Kind<T> {}

fn unwrapped(json: &RawValue) -> Result<Output, ToolError> {
    match serde_json::from_str::<Result<&RawValue, &RawValue>>(json.get()) {
        Ok(Ok(value)) => unwrapped(value),
        Ok(Err(error)) => {
            let text = serde_json::from_str::<String>(error.get());
            Err(ToolError::new(text.as_deref().unwrap_or(error.get())))
        }
        Err(_) => Json(json).into_output(),
    }
}

#[diagnostic::on_unimplemented(
    message = "a tool cannot return `{Self}` to a model",
    label = "not a result type",
    note = "derive `serde::Serialize` for it, or return text, `()`, an `Image` or a `Document`, alone or in a `Result`",
    note = "a tool that awaits is an `async fn`"
)]
pub trait Returnable: Serialize {}

#[diagnostic::do_not_recommend]
impl<T: Serialize> Returnable for T {}

#[diagnostic::on_unimplemented(
    message = "the model cannot be told of an error of type `{Self}`",
    label = "its error has no message",
    note = "implement `Display` for it, or use `ToolError`"
)]
pub trait Reportable: Display {}

#[diagnostic::do_not_recommend]
impl<T: Display> Reportable for T {}
