//! Traffic recorded from Anthropic's API, read from `$TOOL_RUNTIME_RECORDINGS/anthropic`.

mod errors;
mod replies;
mod scripted_rules;

use std::path::PathBuf;
use std::{env, fs};

use serde_json::Value;
use tool_runtime::testing::Turn;

struct Exchange {
    /// `null` where only the response was kept.
    request: Value,
    status: u16,
    content_type: String,
    body: String,
}

impl Exchange {
    fn turn(&self) -> Turn {
        Turn::raw(self.status, self.body.clone()).header("content-type", &self.content_type)
    }
}

/// Each file's name without its extension, and its exchanges.
fn recordings() -> Vec<(String, Vec<Exchange>)> {
    let folder = PathBuf::from(env::var_os("TOOL_RUNTIME_RECORDINGS").unwrap()).join("anthropic");
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|it| it.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "json"));
    paths.sort();
    let read = |path: &PathBuf| {
        let file: Value = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
        let exchanges = file["exchanges"].as_array().unwrap().iter().map(|exchange| Exchange {
            request: exchange["request"]["body"].clone(),
            status: exchange["response"]["status"].as_u64().unwrap().try_into().unwrap(),
            content_type: text(&exchange["response"]["content_type"]).into(),
            body: text(&exchange["response"]["body"]).into(),
        });
        (path.file_stem().unwrap().to_string_lossy().into(), exchanges.collect())
    };
    paths.iter().map(read).collect()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
