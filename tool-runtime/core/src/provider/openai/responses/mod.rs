//! The Responses API, without state on the server.

mod decode;
mod encode;

pub(super) use decode::Reply;
pub(super) use encode::body;
