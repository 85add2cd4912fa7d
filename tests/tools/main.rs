//! Toolsets without a model: schemas, validation and dispatch.

/// A toolset whose one tool takes `x`, and returns what `Debug` makes of it.
macro_rules! taking {
    ($kind:ty) => {{
        /// Show a value.
        #[tool_runtime::tool(strict = false)]
        async fn show(#[arg(undocumented)] x: $kind) -> String {
            format!("{x:?}")
        }
        tool_runtime::tools![show]
    }};
}

mod arguments;
mod dispatch;
mod failures;
mod log;
mod one_judge;
mod run_time;
mod schemas;

use tool_runtime::{Call, Tool, ToolError, Toolset, Value, json};

fn only(tools: &Toolset) -> &Tool {
    let [tool] = tools.iter().as_slice() else { panic!("expected one tool") };
    tool
}

/// A tool without parameters that runs `handler`.
fn tool_of<F>(name: &str, handler: impl Fn(Call) -> F + Send + Sync + 'static) -> Tool
where
    F: Future<Output: tool_runtime::tooling::IntoOutput> + Send + 'static,
{
    log::start();
    Tool::new(name, "A test tool.", json!({"type": "object"}), handler)
}

/// A tool that returns the arguments that reach it.
fn echo(schema: Value) -> Toolset {
    Tool::new("echo", "Echo.", schema, |call: Call| async move { call.arguments().clone() }).into()
}

async fn text(tools: &Toolset, arguments: Value) -> String {
    tools.call(only(tools).name(), arguments).await.unwrap().to_string()
}

async fn error(tools: &Toolset, arguments: Value) -> ToolError {
    tools.call(only(tools).name(), arguments).await.unwrap_err()
}
