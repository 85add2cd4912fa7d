//! Providers that are written outside the library, with its public API alone.

use std::convert::Infallible;
use std::error::Error as _;
use std::future::ready;

use futures_util::future::BoxFuture;
use futures_util::stream;
use tool_runtime::provider::{
    Block, Declaration, Decoder, Delta, Endpoint, Framing, Http, ModelOptions, Provider, Request,
    Stop, StrictBudget, StrictPlan, Turn, reqwest,
};
use tool_runtime::schema::{Dialect, DialectRules, Schema};
use tool_runtime::testing::{self, ScriptedModel, say};
use tool_runtime::{
    Agent, Anthropic, ApiError, ApiErrorKind, ErrorKind, Prompt, Toolset, Usage, Value, json, tool,
    tools,
};

use crate::offline::{Answer, Offline, body};

/// A protocol with a dialect of its own, whose replies are lines of JSON.
struct Lines(Endpoint);

static DIALECT: DialectRules = DialectRules::new("lines", |keyword, _| keyword == "maximum");

impl Provider for Lines {
    fn name(&self) -> &str {
        "lines"
    }

    fn model(&self) -> &str {
        "one"
    }

    fn declare(
        &self,
        tools: &Toolset,
        _: Option<&Schema>,
        fallbacks: u8,
    ) -> Result<Declaration, ErrorKind> {
        let plan =
            StrictPlan::new(tools, Dialect::Other(&DIALECT), StrictBudget::UNLIMITED, fallbacks);
        Ok(Declaration::new("lines", "one", plan.define(|_, schema, _| schema.to_owned())))
    }

    fn encode(&self, request: &Request<'_>) -> Result<reqwest::Request, ErrorKind> {
        let tools = Vec::from_iter(request.tools.entries());
        self.0.post(
            &["talk"],
            json!({"tools": tools, "messages": request.messages.len()}).to_string(),
        )
    }

    fn send<'a>(
        &'a self,
        http: &'a Http,
        request: reqwest::Request,
    ) -> BoxFuture<'a, Result<reqwest::Response, ApiError>> {
        self.0.send(http, request)
    }

    fn decoder(&self) -> Box<dyn Decoder> {
        Box::new(Reply(Turn::new(Vec::new(), Stop::Finished, Usage::default())))
    }

    fn error(&self, status: u16, body: &str) -> ApiError {
        ApiError::new(ApiErrorKind::of_status(status), body)
    }
}

struct Reply(Turn);

impl Decoder for Reply {
    fn framing(&self) -> Option<Box<dyn Framing>> {
        Some(Box::new(Line(String::new())))
    }

    fn event(&mut self, data: &str, _: &mut dyn FnMut(Delta<'_>)) -> Result<bool, ApiError> {
        let line: Value = data.parse().unwrap();
        self.0.blocks.extend(line["text"].as_str().map(Block::text));
        if let Some(name) = line["call"].as_str() {
            self.0.blocks.push(Block::call("", name, line["with"].to_string()));
            self.0.stop = Stop::ToolUse;
        }
        Ok(false)
    }

    fn body(&mut self, _: &str, _: &mut dyn FnMut(Delta<'_>)) -> Result<(), ApiError> {
        unreachable!("its framing takes every response")
    }

    fn finish(self: Box<Self>) -> Result<Turn, ApiError> {
        Ok(self.0)
    }
}

struct Line(String);

impl Framing for Line {
    fn feed(
        &mut self,
        bytes: &[u8],
        take: &mut dyn FnMut(&str) -> Result<bool, ApiError>,
    ) -> Result<bool, ApiError> {
        self.0.push_str(str::from_utf8(bytes).unwrap());
        while let Some((line, rest)) = self.0.split_once('\n') {
            take(line)?;
            self.0 = rest.into();
        }
        Ok(false)
    }
}

/// Double a number.
#[tool]
async fn double(#[arg(undocumented, min = 1, max = 9)] n: u8) -> u8 {
    n * 2
}

#[test]
fn a_protocol_encodes_without_an_agent_and_in_its_own_dialect() {
    let provider = Lines(Endpoint::new("http://localhost/api").header("x-key", "secret"));
    let (tools, options) =
        (provider.declare(&tools![double], None, 0).unwrap(), ModelOptions::default());
    let messages = [Prompt::from("Hi").into_message().unwrap()];
    let request = provider.encode(&Request::new(&options, &tools, &messages)).unwrap();
    assert_eq!(
        (request.url().as_str(), &request.headers()["x-key"]),
        ("http://localhost/api/talk", &"secret".parse().unwrap())
    );
    let schema: Value = tools.tools[0].json.parse().unwrap();
    assert_eq!(
        schema["properties"]["n"],
        json!({"type": "integer", "description": "(minimum: 1)", "maximum": 9})
    );
}

#[tokio::test]
async fn a_protocol_with_its_own_framing_runs_the_loop() {
    let answer = |request: reqwest::Request| -> Answer {
        let chunks = match serde_json::from_slice::<Value>(body(&request)).unwrap()["messages"] == 1
        {
            true => ["{\"text\":\"Wait.\"}\n{\"call\":\"dou", "ble\",\"with\":{\"n\":4}}\n"],
            false => ["{\"text\":", "\"Done.\"}\n"],
        };
        let body = reqwest::Body::wrap_stream(stream::iter(chunks.map(Ok::<_, Infallible>)));
        Box::pin(ready(Ok(axum::http::Response::new(body).into())))
    };
    let provider: std::sync::Arc<dyn Provider> =
        std::sync::Arc::new(Lines(Endpoint::new("http://localhost").transport(Offline(answer))));
    let reply = Agent::new(provider, tools![double]).run("Double 4").await.unwrap();
    assert_eq!(reply.text(), "Done.");
    assert!(reply.conversation().messages()[2].json().contains(r#""content":"8""#));
}

/// It forwards only the methods that it has to.
struct Wrapper(Anthropic);

impl Provider for Wrapper {
    fn name(&self) -> &str {
        "wrapper"
    }

    fn model(&self) -> &str {
        self.0.model()
    }

    fn declare(
        &self,
        tools: &Toolset,
        answer: Option<&Schema>,
        fallbacks: u8,
    ) -> Result<Declaration, ErrorKind> {
        self.0.declare(tools, answer, fallbacks)
    }

    fn encode(&self, request: &Request<'_>) -> Result<reqwest::Request, ErrorKind> {
        self.0.encode(request)
    }

    fn decoder(&self) -> Box<dyn Decoder> {
        self.0.decoder()
    }

    fn error(&self, status: u16, body: &str) -> ApiError {
        self.0.error(status, body)
    }
}

#[tokio::test]
async fn a_wrapper_keeps_recovery_counting_and_enforced_answers() {
    let first = say("1").field("container", json!({"id": "box"}));
    let lost = testing::Turn::error(404, "Container not found");
    let model = ScriptedModel::start([first, lost, say(r#"{"value": 2}"#)]).await;
    let agent = Agent::new(Wrapper(model.anthropic("claude-sonnet-5-6")), tools![]);
    let reply = agent.run("Hi").await.unwrap();
    let answer = agent.resume(reply.conversation()).prompt("More").answer::<u8>().await.unwrap();
    assert_eq!(answer.value, 2);
    assert!(model.requests()[2].body()["output_config"]["format"].is_object());
    assert!(agent.run("Hi").count_tokens().await.unwrap() > 0);
}

#[tokio::test]
async fn an_error_keeps_its_cause() {
    let model = ScriptedModel::start([say("Hi.")]).await;
    let provider = || model.anthropic("claude-sonnet-5-6");
    let full = |_| ready(Err(std::io::Error::from(std::io::ErrorKind::StorageFull)));
    let store = Agent::new(provider(), tools![]).checkpoint(full).run("Hi").await.unwrap_err();
    let cause = store.source().unwrap().downcast_ref::<std::io::Error>().unwrap();
    assert_eq!(cause.kind(), std::io::ErrorKind::StorageFull);

    let twice =
        Agent::new(provider(), tools![double].with(tools![double])).run("Hi").await.unwrap_err();
    assert!(twice.source().unwrap().is::<tool_runtime::tooling::DefinitionError>());

    let url = format!("https{}", &model.url()["http".len()..]);
    let tls =
        Agent::new(provider().base_url(url), tools![]).max_retries(0).run("Hi").await.unwrap_err();
    assert!(tls.source().unwrap().is::<reqwest::Error>());
}
