//! Serving and using MCP. `peers/run` tries both against the official SDKs.

mod serving {
    mod calls;
    mod confirm;
    mod http;
    #[cfg(unix)]
    mod stdio;
}
mod support;
mod using {
    #[cfg(unix)]
    mod child;
    mod failures;
    mod import;
    mod official;
    mod results;
}
