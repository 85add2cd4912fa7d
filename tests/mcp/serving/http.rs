use axum::Router;
use axum::extract::Request;
use axum::http::StatusCode;
use axum::middleware::map_request;
use tool_runtime::mcp::{Client, Error, Server};
use tool_runtime::{json, tool, tools};

use crate::support::wire::{ERAS, HANDSHAKE, STATELESS, Wire, text};
use crate::support::{listen, serve, serve_app};

#[derive(Clone)]
struct User(String);

/// Names the signed-in user.
#[tool(read_only)]
async fn whoami(#[context] user: &User) -> String {
    user.0.clone()
}

/// Turns away requests without a token, and lets `guest` through without a user.
async fn sign_in(mut request: Request) -> Result<Request, StatusCode> {
    let token = request.headers().get("authorization").ok_or(StatusCode::UNAUTHORIZED)?;
    let name = token.to_str().unwrap().trim_start_matches("Bearer ").to_owned();
    if name != "guest" {
        request.extensions_mut().insert(User(name));
    }
    Ok(request)
}

fn per_user() -> Server {
    Server::new(tools![whoami].context(User("the default".into())))
        .context_from(|request| request.extensions.get::<User>().cloned())
}

async fn signed_in_app() -> String {
    let app = Router::new().route("/mcp", per_user().endpoint().unwrap());
    serve_app(app.layer(map_request(sign_in))).await
}

#[tokio::test]
async fn each_call_gets_the_user_of_its_own_request() {
    let url = signed_in_app().await;
    for era in ERAS {
        let mut client = Wire::new(&url, era);
        client.headers.push(("authorization", "Bearer ada".into()));
        let mut client = client.start(json!({})).await;
        for (token, expected) in
            [("ada", "ada"), ("bo", "bo"), ("guest", "Not run: the request is not authorised.")]
        {
            client.headers[0].1 = format!("Bearer {token}");
            assert_eq!(text(&client.call("whoami", json!({})).await), expected);
        }
    }
}

#[tokio::test]
async fn our_client_signs_in_or_says_why_it_cannot() {
    let url = signed_in_app().await;
    let tools = Client::url(&url).bearer_token("ada\n").connect().await.unwrap().tools();
    assert_eq!(tools.call("whoami", "{}").await.unwrap().text(), "ada");
    let refused = Client::url(&url).connect().await.unwrap_err().to_string();
    assert!(refused.contains("401"), "{refused}");
}

#[tokio::test]
async fn a_client_can_end_its_session() {
    let mut client = Wire::connect(&serve(Server::new(tools![])).await, HANDSHAKE).await;
    assert_eq!(client.end_session().await, 204);
    assert_eq!(client.send("tools/list", json!({})).await.response.status(), 404);
}

async fn status(url: &str, header: &'static str, value: &str) -> u16 {
    let mut client = Wire::new(url, STATELESS);
    client.headers.push((header, value.into()));
    client.send("tools/list", json!({})).await.response.status().as_u16()
}

#[tokio::test]
async fn only_loopback_and_listed_origins_and_hosts_get_in() {
    let closed = serve(Server::new(tools![])).await;
    let open = Server::new(tools![]).allow_origin("https://app.test/").allow_host("api.test");
    let open = serve(open).await;
    for (header, value, statuses) in [
        ("origin", "http://localhost:6274", [200, 200]),
        ("origin", "https://app.test", [403, 200]),
        ("origin", "https://app.test:8443", [403, 403]),
        ("origin", "http://localhost.other.test", [403, 403]),
        ("origin", "null", [403, 403]),
        ("host", "api.test", [403, 200]),
        ("host", "other.test", [403, 403]),
    ] {
        let seen = [status(&closed, header, value).await, status(&open, header, value).await];
        assert_eq!(seen, statuses, "{header}: {value}");
    }
}

#[tokio::test]
async fn a_setup_that_cannot_work_is_an_error() {
    let server = || Server::new(tools![]);
    for wrong in [server().allow_origin("app.test"), server().allow_host("https://api.test")] {
        assert!(matches!(wrong.endpoint::<()>(), Err(Error::Config(_))));
    }
    assert!(matches!(per_user().stdio().await, Err(Error::Config(_))));

    let (taken, _) = listen().await;
    let port = taken.local_addr().unwrap().port();
    let error = server().http(port).await.unwrap_err().to_string();
    assert!(error.starts_with(&format!("cannot serve MCP: port {port}: ")), "{error}");
}

#[test]
fn a_tool_whose_arguments_cannot_be_checked_is_not_served() {
    /// Has a bound that would never apply.
    #[tool_runtime::tool]
    async fn unbounded(#[arg(undocumented, max = 5)] _id: uuid::Uuid) {}
    let schema = json!({"type": "object", "properties": {"a": {"type": "int"}}});
    let invalid = tool_runtime::Tool::new("invalid", "Has a typo.", schema, |_| async {});

    let tools = tool_runtime::tools![unbounded].with(invalid);
    let error = Server::new(tools).endpoint::<()>().unwrap_err().to_string();
    assert!(error.contains("`max` does not fit") && error.contains("`invalid`"), "{error}");
}
