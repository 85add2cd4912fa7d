//! Turns a server's list of tools into a toolset.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::hash::Hasher;
use std::sync::Arc;
use std::time::Duration;

use rmcp::model::CallToolRequestParams;
use serde_json::{Map, Value};
use tool_runtime_core::tooling::DefinitionError;
use tool_runtime_core::{Call, Tool, Toolset};

use super::adapt::Adapted;
use super::session::Session;
use crate::Error;

/// The longest name that every provider takes.
const MAX_NAME: usize = 64;

#[derive(Default)]
pub(super) struct Import {
    pub(super) prefix: String,
    pub(super) only: Option<BTreeSet<String>>,
    pub(super) except: BTreeSet<String>,
    pub(super) trusts_annotations: bool,
    pub(super) timeout: Option<Duration>,
}

impl Import {
    pub(super) fn toolset(
        &self,
        listed: &[Value],
        session: &Arc<Session>,
    ) -> Result<Toolset, Error> {
        let server = session.server.clone();
        // What has no name cannot be called.
        let mut listed: Vec<_> =
            listed.iter().filter_map(|tool| Some((tool["name"].as_str()?, tool))).collect();
        let offered: HashSet<&str> = listed.iter().map(|&(name, _)| name).collect();
        // A misspelt exception would hand the model the very tool that was to be kept from it.
        let mut chosen = self.only.iter().flatten().chain(&self.except);
        if let Some(name) = chosen.find(|name| !offered.contains(name.as_str())) {
            return Err(Error::Connect {
                server,
                reason: format!("it has no tool named `{name}`"),
            });
        }
        // Named before any is left out, so that a tool's name does not depend on the choice.
        let names = self.names(&offered);
        listed.retain(|(name, _)| self.wants(name));

        let (mut tools, mut faults) = (Toolset::new(), Vec::new());
        for (remote, definition) in listed {
            let name = &names[remote];
            match self.tool(name, remote, definition, session) {
                Ok(_) if tools.get(name).is_some() => {
                    faults.push(DefinitionError::new(remote, "two tools have this name"));
                }
                Ok(tool) => tools.extend([tool]),
                Err(mut fault) => {
                    fault.tool = remote.into();
                    faults.push(fault);
                }
            }
        }
        if faults.is_empty() { Ok(tools) } else { Err(Error::Unusable { server, tools: faults }) }
    }

    fn wants(&self, name: &str) -> bool {
        !self.except.contains(name) && self.only.as_ref().is_none_or(|only| only.contains(name))
    }

    /// A name that providers take for each of the server's, the same in every process.
    fn names(&self, remote: &HashSet<&str>) -> HashMap<String, String> {
        let plain = |remote: &str| {
            let allowed = |c: char| c.is_ascii_alphanumeric() || c == '-';
            format!("{}{remote}", self.prefix).replace(|c| !allowed(c), "_")
        };
        let mut uses = HashMap::<String, usize>::new();
        remote.iter().for_each(|remote| *uses.entry(plain(remote)).or_default() += 1);
        let local = |remote: &str| {
            let name = plain(remote);
            let is_its_own = uses[&name] == 1 || name[self.prefix.chars().count()..] == *remote;
            if is_its_own && (1..=MAX_NAME).contains(&name.len()) {
                return name;
            }
            let mut hasher = fnv::FnvHasher::default();
            hasher.write(remote.as_bytes());
            format!("{name:.*}_{:08x}", MAX_NAME - 9, hasher.finish() as u32)
        };
        remote.iter().map(|&remote| (remote.to_owned(), local(remote))).collect()
    }

    fn tool(
        &self,
        name: &str,
        remote: &str,
        definition: &Value,
        session: &Arc<Session>,
    ) -> Result<Tool, DefinitionError> {
        let schema = match &definition["inputSchema"] {
            Value::Object(schema) => schema.clone(),
            // The protocol wants one, but servers leave it out where there are no arguments.
            Value::Null => Map::new(),
            _ => return Err(DefinitionError::new(remote, "its `inputSchema` is not an object")),
        };
        let Adapted { schema, shape } = Adapted::new(schema);
        let (session, remote_name) = (Arc::clone(session), remote.to_owned());
        let description = definition["description"].as_str().or(definition["title"].as_str());
        let mut tool = Tool::new(name, description.unwrap_or(name), schema, move |call: Call| {
            let mut params = CallToolRequestParams::new(remote_name.clone());
            params.arguments = shape.remote_arguments(call.arguments());
            let session = Arc::clone(&session);
            async move { session.call(params, &call).await }
        });
        tool.verify()?;
        let says = |hint| self.trusts_annotations && definition["annotations"][hint] == true;
        if says("readOnlyHint") {
            tool = tool.read_only();
        } else if says("idempotentHint") {
            tool = tool.idempotent();
        }
        Ok(self.timeout.into_iter().fold(tool, Tool::timeout))
    }
}
