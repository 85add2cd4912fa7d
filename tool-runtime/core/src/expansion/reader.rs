//! A function's parameters in one call.

use super::parameters::Argument;
use crate::schema::{Data, Problem};
use crate::tool::parse;
use crate::{Call, Output, ToolError};

/// Parses a call's arguments one by one, and keeps the errors to tell them all at once.
pub struct Reader<'a> {
    arguments: &'a Data,
    problems: Vec<Problem>,
}

impl<'a> Reader<'a> {
    pub fn new(call: &'a Call) -> Self {
        Self { arguments: call.data(), problems: Vec::new() }
    }

    pub fn read<T: Argument<'a, Written>, Written: ?Sized>(&mut self, name: &str) -> Option<T> {
        self.read_from(name, self.arguments.get(name).unwrap_or(&Data::Null))
    }

    pub fn read_or_else<T: Argument<'a, Written>, Written: ?Sized>(
        &mut self,
        name: &str,
        default: fn() -> T,
    ) -> Option<T> {
        self.arguments
            .get(name)
            .map_or_else(|| Some(default()), |value| self.read_from(name, value))
    }

    pub fn read_from<'b, T: Argument<'b, Written>, Written: ?Sized>(
        &mut self,
        name: &str,
        value: &'b Data,
    ) -> Option<T> {
        parse(name, value).map_err(|problem| self.problems.push(problem)).ok()
    }

    /// What flattened parameters are read from.
    pub fn all_but(&self, names: &[&str]) -> Data {
        let entries = self.arguments.entries().iter();
        Data::object(entries.filter(|(key, _)| !names.contains(&key.as_str())).cloned())
    }

    pub fn refusal(self) -> Result<Output, ToolError> {
        Err(ToolError::problems(&self.problems))
    }
}

pub fn parses<'a, T: Argument<'a, Written>, Written: ?Sized>(
    value: &'a Data,
) -> Result<(), Problem> {
    value.to::<T>().map(drop)
}

#[diagnostic::on_unimplemented(
    message = "`{Self}` has no default",
    label = "needs `Default`",
    note = "derive `Default` for it, or give the value: `default = ..`"
)]
pub trait HasDefault: Default {}

#[diagnostic::do_not_recommend]
impl<T: Default> HasDefault for T {}

pub fn default_of<T: HasDefault>() -> T {
    T::default()
}
