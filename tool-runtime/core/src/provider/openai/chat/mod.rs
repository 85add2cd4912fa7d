//! Chat Completions, as its many servers speak it.

mod calls;
mod decode;
mod encode;
mod extras;

pub(super) use decode::Reply;
pub(super) use encode::body;
