//! What a `#[context]` parameter may be.

use crate::{Call, ToolError};

#[diagnostic::on_unimplemented(
    message = "context must be `Sync`, because calls share it across threads, and `{Self}` is not",
    label = "not `Sync`",
    note = "supply it in a `Mutex`, or supply a pool"
)]
pub trait SharedContext: Sync + 'static {}

#[diagnostic::do_not_recommend]
impl<T: Sync + ?Sized + 'static> SharedContext for T {}

#[diagnostic::on_unimplemented(
    message = "each call needs its own `{Self}`, which cannot be cloned",
    label = "taken by value",
    note = "take it as `&{Self}`, or as `Arc<{Self}>`"
)]
pub trait OwnedContext: Clone {}

#[diagnostic::do_not_recommend]
impl<T: Clone> OwnedContext for T {}

pub fn borrowed<T: SharedContext + ?Sized>(call: &Call) -> Result<&T, ToolError> {
    call.context()
}

pub fn cloned<T: SharedContext + OwnedContext>(call: &Call) -> Result<T, ToolError> {
    call.context().cloned()
}
