//! Real traffic, saved without its secrets and replayed as a script.

mod difference;
mod recorder;
mod redact;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Mutex;
use std::{fs, io};

pub use recorder::Recorder;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::script::lock;
use super::{At, Fault, Script, Turn};

/// Requests and their responses, as a [`Recorder`] saw them.
///
/// ```no_run
/// use tool_runtime::testing::{Recording, ScriptedModel};
///
/// # async fn test() -> std::io::Result<()> {
/// let model = ScriptedModel::start(Recording::load("tests/weather.json")?.replay()).await;
/// # Ok(()) }
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Recording {
    exchanges: Vec<Exchange>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Exchange {
    request: Asked,
    response: Answered,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Asked {
    path: String,
    headers: BTreeMap<String, String>,
    body: Value,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Answered {
    status: u16,
    content_type: String,
    #[serde(default)]
    headers: BTreeMap<String, String>,
    body: String,
    /// The connection was lost after `body`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    broken: bool,
}

impl Recording {
    /// Reads a file that [`save`](Self::save) wrote.
    ///
    /// # Errors
    /// The file cannot be read or is no recording. The message names it.
    pub fn load(path: impl AsRef<Path>) -> io::Result<Self> {
        let path = path.as_ref();
        let read = |text: String| Ok(serde_json::from_str(text.trim_start_matches('\u{feff}'))?);
        fs::read_to_string(path).and_then(read).map_err(|error| naming(path, &error))
    }

    /// Writes it as JSON, creating the folder if need be.
    ///
    /// # Errors
    /// The file cannot be written. The message names it.
    pub fn save(&self, path: impl AsRef<Path>) -> io::Result<()> {
        let path = path.as_ref();
        let json = serde_json::to_string_pretty(self)? + "\n";
        let folder = path.parent().map_or(Ok(()), fs::create_dir_all);
        folder.and_then(|()| fs::write(path, json)).map_err(|error| naming(path, &error))
    }

    /// A script that gives each recorded request its response, once, in any order.
    ///
    /// Any other request gets a 400 that says where it differs from the next recorded one, so a
    /// test fails when a prompt, a description or a tool's result has changed.
    pub fn replay(self) -> Script {
        let unused = Mutex::new(self.exchanges);
        Script::from_fn(move |request| {
            let mut unused = lock(&unused);
            let differs = |it: &Exchange| difference::first(&it.request.body, request.body());
            if let Some(found) = unused.iter().position(|it| differs(it).is_none()) {
                return unused.remove(found).response.into();
            }
            let why = unused.first().and_then(differs);
            let why = why.unwrap_or_else(|| "all its responses have been used".into());
            Turn::error(400, format!("this request is not in the recording: {why}"))
        })
    }

    /// The responses in order, for a script that does not compare requests.
    pub fn turns(self) -> Vec<Turn> {
        self.exchanges.into_iter().map(|exchange| exchange.response.into()).collect()
    }
}

impl From<Answered> for Turn {
    fn from(Answered { status, content_type, headers, body, broken }: Answered) -> Self {
        let mut turn = Self::raw(status, body).header("content-type", content_type);
        for (name, value) in headers {
            turn = turn.header(&name, value);
        }
        if broken { turn.fault(At::End, Fault::Reset) } else { turn }
    }
}

fn naming(path: &Path, error: &io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("recording {}: {error}", path.display()))
}
