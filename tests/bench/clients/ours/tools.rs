//! The same tools as the peers have.

use tool_runtime::{Call, Image, Output, Tool, ToolError, Toolset, tool, tools};

macro_rules! define {
    ($($name:ident)*) => {$(
        /// Look up records of one kind.
        #[tool(read_only)]
        async fn $name(
            /// Name, email or id to look for.
            query: &str,
            /// How many to return.
            limit: u32,
            /// Whether the whole name must match.
            exact: bool,
        ) -> String {
            workload::look_up(query, limit, exact).await
        }
    )*};
}
workload::hundred!(define);

macro_rules! list {
    ($($name:ident)*) => { tools![$($name),*] };
}

pub fn twenty() -> Toolset {
    workload::twenty!(list)
}

pub fn hundred() -> Toolset {
    workload::hundred!(list)
}

/// `count` tools, each built anew from its function and given a name of its own.
pub fn numbered(count: usize) -> Toolset {
    (0..count / 20)
        .fold(Toolset::new(), |all, group| all.with(twenty().prefixed(&format!("g{group}"))))
}

/// The twenty, each adding an image of `bytes` to its text.
pub fn with_images(bytes: usize) -> Toolset {
    let mut gif = b"GIF89a\x10\0\x10\0".to_vec();
    gif.resize(bytes, b';');
    let gif: &[u8] = gif.leak();
    twenty().map(|tool| {
        Tool::new(
            tool.name(),
            tool.description(),
            tool.schema().clone(),
            move |call: Call| async move {
                let text =
                    workload::look_up(call.argument("query")?, call.argument("limit")?, false)
                        .await;
                Ok::<_, ToolError>(Output::new(text).with(Image::new(gif)?))
            },
        )
    })
}
