//! Who is asking.

use axum::Json;
use axum::extract::{FromRequestParts, Request, State};
use axum::http::header::{AUTHORIZATION, HOST};
use axum::http::request::Parts;
use axum::http::uri::Authority;
use axum::http::{HeaderValue, StatusCode};
use axum::middleware::Next;
use axum::response::Response;

use super::{App, Failure, Result};
use crate::shop::Customer;

pub(super) async fn sign_in(
    State(app): State<App>,
    Json(name): Json<String>,
) -> Result<Json<String>> {
    app.store.sign_in(&name)?.map(Json).ok_or(Failure(StatusCode::UNAUTHORIZED))
}

impl FromRequestParts<App> for Customer {
    type Rejection = Failure;

    async fn from_request_parts(request: &mut Parts, app: &App) -> Result<Self> {
        let header = request.headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok());
        let token = header.and_then(|value| value.strip_prefix("Bearer ")).unwrap_or_default();
        app.store.customer(token)?.ok_or(Failure(StatusCode::UNAUTHORIZED))
    }
}

/// Keeps out other sites, whose names can be made to point at loopback.
pub(super) async fn loopback_only(request: Request, next: Next) -> Result<Response> {
    let host = request.headers().get(HOST).map(HeaderValue::as_bytes).unwrap_or_default();
    match Authority::try_from(host).as_ref().map(Authority::host) {
        Ok("127.0.0.1" | "localhost") => Ok(next.run(request).await),
        _ => Err(Failure(StatusCode::FORBIDDEN)),
    }
}
