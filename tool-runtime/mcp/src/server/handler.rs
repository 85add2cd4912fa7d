//! Answers one client's requests, whatever the transport.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use axum::http::request::Parts;
use rmcp::model::{
    self, CallToolRequestParams, CallToolResponse, ListToolsResult, PaginatedRequestParams,
    ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::Value;
use tool_runtime_core::tooling::{DefinitionError, Dispatch};
use tool_runtime_core::{Context, Tool};
use uuid::Uuid;

use super::confirm::{Decision, Questions};
use super::{Server, encode, progress};
use crate::Error;

pub(super) type Incoming = RequestContext<RoleServer>;

/// What all clients share.
pub(super) struct Shared {
    server: Server,
    definitions: HashMap<String, model::Tool>,
    questions: Questions,
}

impl Shared {
    pub(super) fn new(server: Server) -> Result<Arc<Self>, Error> {
        let (mut definitions, mut faults, mut names) = (HashMap::new(), Vec::new(), HashSet::new());
        for tool in &server.tools {
            if !names.insert(tool.name()) {
                faults.push(DefinitionError::new(tool.name(), "two tools have this name"));
            }
            match verify_context(&server, tool).and_then(|()| encode::definition(tool)) {
                Ok(definition) => _ = definitions.insert(tool.name().to_owned(), definition),
                Err(fault) => faults.push(fault),
            }
        }
        if !faults.is_empty() {
            return Err(Error::Unservable(faults));
        }
        Ok(Arc::new(Self { server, definitions, questions: Questions::default() }))
    }
}

/// What requests will supply is only known once they come.
fn verify_context(server: &Server, tool: &Tool) -> Result<(), DefinitionError> {
    if server.suppliers.is_empty() { tool.verify_context(&Context::default()) } else { Ok(()) }
}

/// Lives as long as a stdio connection, an HTTP session, or an HTTP request without a session.
pub(super) struct Handler {
    shared: Arc<Shared>,
    /// Keeps what tools hold per conversation, such as a shell, from other clients.
    conversation: String,
}

impl Handler {
    pub(super) fn new(shared: Arc<Shared>) -> Self {
        Self { shared, conversation: Uuid::new_v4().to_string() }
    }

    /// The call with its context and limits, unless the request lacks some of the context.
    fn prepare<'a>(
        &'a self,
        tool: &'a Tool,
        arguments: Value,
        request: &Incoming,
    ) -> Option<Dispatch<'a>> {
        let server = &self.shared.server;
        let mut call = server
            .tools
            .call(tool.name(), arguments)
            .tool_timeout(server.tool_timeout)
            .max_result_bytes(server.max_result_bytes);
        let http = request.extensions.get::<Parts>();
        // Without a session no later call could find the state again, so tools are to keep none.
        if http.is_none_or(|http| http.headers.contains_key("mcp-session-id")) {
            call = call.conversation_id(&self.conversation);
        }
        server.suppliers.iter().try_fold(call, |call, supply| supply(call, http?))
    }

    async fn call(
        &self,
        tool: &Tool,
        mut params: CallToolRequestParams,
        request: &Incoming,
    ) -> CallToolResponse {
        let mut arguments = Value::Object(params.arguments.take().unwrap_or_default());
        let trusted = self.shared.server.trusts_client;
        // The user sees the arguments as the tool would get them, and is not asked about bad ones.
        let to_confirm = tool.effects().confirm && !trusted;
        let shown = (to_confirm && tool.schema().check(&mut arguments).is_ok())
            .then(|| tool.schema().write(&arguments));
        let Some(mut call) = self.prepare(tool, arguments, request) else {
            return encode::failure("Not run: the request is not authorised.").into();
        };
        if let Some(shown) = shown {
            match self.shared.questions.decide(tool.name(), &shown, &params, request).await {
                Decision::Approved => call = call.approved(),
                Decision::Refused(why) => {
                    return encode::failure(format!("Not run: {why}.")).into();
                }
                Decision::Ask(question) => return question.into(),
            }
        } else if trusted {
            call = call.approved();
        }
        match progress::run_reporting(call, request).await {
            Ok(output) => encode::result(&output, &self.shared.definitions[tool.name()]).into(),
            Err(error) => encode::failure(error.to_string()).into(),
        }
    }
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        self.shared.server.info.clone()
    }

    fn get_tool(&self, name: &str) -> Option<model::Tool> {
        self.shared.definitions.get(name).cloned()
    }

    async fn list_tools(
        &self,
        page: Option<PaginatedRequestParams>,
        _: Incoming,
    ) -> Result<ListToolsResult, ErrorData> {
        if page.is_some_and(|page| page.cursor.is_some()) {
            return Err(ErrorData::invalid_params("unknown cursor: the list has one page", None));
        }
        let tools = self.shared.server.tools.iter().filter_map(|tool| self.get_tool(tool.name()));
        Ok(ListToolsResult::with_all_items(tools.collect()))
    }

    async fn call_tool(
        &self,
        params: CallToolRequestParams,
        request: Incoming,
    ) -> Result<CallToolResponse, ErrorData> {
        let tool = self.shared.server.tools.find(&params.name);
        let tool = tool.map_err(|unknown| ErrorData::invalid_params(unknown.to_string(), None))?;
        // Dropping the call fires its `Call::cancellation`. Nobody reads the reply after that.
        let response = request.ct.run_until_cancelled(self.call(tool, params, &request)).await;
        Ok(response.unwrap_or_else(|| encode::failure("The call was cancelled.").into()))
    }
}
