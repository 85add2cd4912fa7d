//! Requests to a connected server.

use std::collections::HashMap;
use std::fmt::Display;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use rmcp::model::{
    CallToolRequest, CallToolRequestParams, CancelledNotificationParam, ClientCapabilities,
    ClientConfig, ErrorCode, ListToolsRequest, PaginatedRequestParams, ProgressNotificationParam,
    ProgressToken, ProtocolVersion, RequestId, ServerResult,
};
use rmcp::service::{NotificationContext, PeerRequestOptions, RunningService};
use rmcp::{ClientHandler, Peer, RoleClient, ServiceError};
use serde_json::Value;
use tool_runtime_core::{Call, Output, Progress, ToolError};

use super::decode;
use super::transport::SendFailure;

const MAX_PAGES: usize = 1_000;
/// How often, and how soon, a call is sent again when the server says to come back.
const MAX_ROUNDS: u32 = 10;
const ROUND_PAUSE: Duration = Duration::from_millis(50);

pub(super) type Service = RunningService<RoleClient, Listener>;

/// Hands progress to the calls that are waiting.
#[derive(Clone, Default)]
pub(super) struct Listener(Arc<Mutex<HashMap<ProgressToken, Call>>>);

impl Listener {
    fn calls(&self) -> MutexGuard<'_, HashMap<ProgressToken, Call>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl ClientHandler for Listener {
    fn get_info(&self) -> ClientConfig {
        ClientConfig::new(ClientCapabilities::default(), crate::implementation())
            .with_protocol_version(ProtocolVersion::LATEST_WITH_INITIALIZE)
    }

    async fn on_progress(
        &self,
        report: ProgressNotificationParam,
        _: NotificationContext<RoleClient>,
    ) {
        let Some(call) = self.calls().get(&report.progress_token).cloned() else { return };
        let steps = report.total.map(|total| match total > 1.0 || report.progress.fract() == 0.0 {
            true => (report.progress as u64, total as u64),
            false => ((report.progress / total * 100.0) as u64, 100),
        });
        let mut progress = Progress::from(report.message.unwrap_or_default());
        progress.steps = steps;
        call.progress(progress);
    }
}

pub(super) struct Session {
    pub(super) server: String,
    pub(super) protocol_version: String,
    pub(super) instructions: Option<String>,
    peer: Peer<RoleClient>,
    listener: Listener,
    /// Dropping it closes the connection.
    service: tokio::sync::Mutex<Service>,
}

impl Session {
    pub(super) fn new(server: String, service: Service) -> Self {
        let info = service.peer_info();
        Self {
            server,
            protocol_version: info.iter().map(|info| info.protocol_version.as_str()).collect(),
            instructions: info.and_then(|info| info.instructions.clone()),
            peer: service.peer().clone(),
            listener: service.service().clone(),
            service: service.into(),
        }
    }

    /// The tools as JSON, because rmcp's own list fails whole if one of them is malformed.
    pub(super) async fn list(&self) -> Result<Vec<Value>, String> {
        let failed = |reason: String| format!("listing its tools failed: {reason:.2000}");
        let (mut tools, mut cursor) = (Vec::new(), None);
        for _ in 0..MAX_PAGES {
            let mut page = self.page(cursor).await.map_err(failed)?;
            let listed = page.get_mut("tools").and_then(Value::as_array_mut);
            tools.append(listed.ok_or_else(|| failed("its reply is no list of tools".into()))?);
            cursor = page["nextCursor"].as_str().map(str::to_owned);
            if cursor.is_none() {
                return Ok(tools);
            }
        }
        Err(failed(format!("it did not finish within {MAX_PAGES} pages")))
    }

    async fn page(&self, cursor: Option<String>) -> Result<Value, String> {
        let request =
            ListToolsRequest::with_param(PaginatedRequestParams::default().with_cursor(cursor));
        match self.peer.send_request(request.into()).await {
            Ok(page) => serde_json::to_value(page).map_err(|error| error.to_string()),
            Err(ServiceError::TransportSend(error)) => Err(SendFailure::from(error).reason),
            Err(error) => Err(error.to_string()),
        }
    }

    pub(super) async fn close(&self) {
        // The only error is a panic of the connection's task, which has then ended too.
        _ = self.service.lock().await.close().await;
    }

    pub(super) async fn call(
        &self,
        mut params: CallToolRequestParams,
        call: &Call,
    ) -> Result<Output, ToolError> {
        for round in 1..=MAX_ROUNDS {
            match self.request(params.clone(), call).await? {
                ServerResult::InputRequiredResult(more) => {
                    if more.input_requests.is_some_and(|requests| !requests.is_empty()) {
                        let why = "The MCP server asks for input that this client cannot give.";
                        return Err(ToolError::new(why));
                    }
                    params.request_state = more.request_state;
                    tokio::time::sleep(ROUND_PAUSE * round).await;
                }
                result => {
                    let outcome = decode::result(result);
                    return outcome
                        .unwrap_or_else(|| Err(lost(call, "its reply is no tool result")));
                }
            }
        }
        Err(lost(call, format!("it put the call off {MAX_ROUNDS} times")))
    }

    async fn request(
        &self,
        params: CallToolRequestParams,
        call: &Call,
    ) -> Result<ServerResult, ToolError> {
        let request = CallToolRequest::new(params).into();
        let sent = self.peer.send_cancellable_request(request, PeerRequestOptions::no_options());
        let handle = sent.await.map_err(|_| not_run("the connection is closed"))?;
        let (id, token) = (Some(handle.id.clone()), handle.progress_token.clone());
        self.listener.calls().insert(token.clone(), call.clone());
        let mut waiting = Waiting { session: self, id, token };
        let response = handle.await_response().await;
        waiting.id = None;
        response.map_err(|error| explain(error, call))
    }
}

/// Tells the server to stop when a call is given up, on a timeout or with its run.
struct Waiting<'a> {
    session: &'a Session,
    /// `None` once the reply has come.
    id: Option<RequestId>,
    token: ProgressToken,
}

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        self.session.listener.calls().remove(&self.token);
        if let (Some(id), Ok(runtime)) = (self.id.take(), tokio::runtime::Handle::try_current()) {
            let peer = self.session.peer.clone();
            let notice = CancelledNotificationParam::new(Some(id), None);
            runtime.spawn(async move { peer.notify_cancelled(notice).await });
        }
    }
}

fn explain(error: ServiceError, call: &Call) -> ToolError {
    match error {
        ServiceError::McpError(error) if error.code == ErrorCode::INTERNAL_ERROR => {
            lost(call, error.message)
        }
        ServiceError::McpError(error) => ToolError::new(error.message),
        ServiceError::TransportSend(error) => match SendFailure::from(error) {
            SendFailure { reason, may_have_arrived: true } => lost(call, reason),
            SendFailure { reason, may_have_arrived: false } => not_run(reason),
        },
        ServiceError::TransportClosed => lost(call, "the connection closed"),
        ServiceError::ResponseTooLarge { max_line_length } => {
            lost(call, format!("its reply is over {max_line_length} bytes"))
        }
        other => lost(call, other),
    }
}

fn not_run(reason: impl Display) -> ToolError {
    ToolError::new(format!("Not run: the tool's MCP server is unavailable: {reason}."))
}

/// The server may have got the call, and gave no result.
fn lost(call: &Call, reason: impl Display) -> ToolError {
    let message = format!("The tool's MCP server failed during the call: {reason}");
    match call.tool().effects().read_only {
        true => ToolError::new(message),
        false => ToolError::outcome_unknown(message),
    }
}
