//! Acts out a script's responses without a socket.

use std::io;

use futures_util::{StreamExt, stream};
use tool_runtime::provider::Transport;
use tool_runtime::testing::{Script, Step};
use tool_runtime::{ApiError, ApiErrorKind};

use crate::offline::{Answer, Offline, body};

pub(crate) fn scripted(script: &Script) -> impl Transport {
    let script = script.clone();
    Offline(move |request| answer(&script, &request))
}

fn answer(script: &Script, request: &reqwest::Request) -> Answer {
    let headers = request.headers().iter().map(|(k, v)| (k.as_str(), v.to_str().unwrap()));
    let plan = script.respond(request.url().path(), headers, body(request));
    Box::pin(async move {
        for step in plan.before {
            perform(step).await.map_err(|_| ApiError::new(ApiErrorKind::Connection, "reset"))?;
        }
        let head = axum::http::Response::builder().status(plan.status);
        let head = plan.headers.into_iter().fold(head, |head, (k, v)| head.header(k, v));
        let body = reqwest::Body::wrap_stream(stream::iter(plan.body).then(perform));
        Ok(head.body(body).unwrap().into())
    })
}

async fn perform(step: Step) -> io::Result<Vec<u8>> {
    match step {
        Step::Send(bytes) => return Ok(bytes),
        Step::Sleep(pause) => tokio::time::sleep(pause).await,
        Step::Wait(gate) => gate.pass().await,
        Step::Stall => std::future::pending().await,
        Step::Reset => return Err(io::ErrorKind::ConnectionReset.into()),
    }
    Ok(Vec::new())
}
