//! What `#[tool]`, `#[toolset]`, `#[input]` and `tools![]` make of code that compiles.

mod context;
mod descriptions;
mod existing_code;
mod inputs;
mod names;
mod options;
mod parameters;
mod results;
mod toolsets;

use tool_runtime::{Tool, Toolset, Value};

/// The one tool of a toolset, which has to be fit to send.
fn only(tools: &Toolset) -> &Tool {
    tools.verify().unwrap();
    let [tool] = tools.iter().as_slice() else { panic!("expected one tool") };
    tool
}

fn schema(tools: &Toolset) -> Value {
    serde_json::from_str(only(tools).schema().json()).unwrap()
}

fn names(tools: &Toolset) -> Vec<&str> {
    tools.iter().map(Tool::name).collect()
}

/// What the model would read after calling the one tool: its result, or its error.
async fn call(tools: &Toolset, arguments: Value) -> Result<String, String> {
    let result = tools.call(only(tools).name(), arguments).await;
    result.map(|output| output.text().into_owned()).map_err(|error| error.to_string())
}
