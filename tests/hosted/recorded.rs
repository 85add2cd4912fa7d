//! Replays recorded traffic, and compares each of our requests with the recorded one.

use std::path::PathBuf;
use std::{env, fs};

use tool_runtime::hosted::{
    CodeExecution, HostedError, HostedOutput, ToolSearch, WebFetch, WebSearch,
};
use tool_runtime::{Compaction, Reply, Thinking, input, tools};

use crate::*;

struct Recording {
    requests: Vec<Value>,
    model: ScriptedModel,
}

impl Recording {
    async fn serve(name: &str) -> Self {
        let folder = PathBuf::from(env::var_os("TOOL_RUNTIME_RECORDINGS").unwrap());
        let bytes = fs::read(folder.join(format!("anthropic/{name}.json"))).unwrap();
        let file: Value = serde_json::from_slice(&bytes).unwrap();
        let exchanges = items(&file["exchanges"]);
        let turns = exchanges.iter().map(|exchange| &exchange["response"]).map(|response| {
            Turn::raw(200, text(&response["body"]))
                .header("content-type", text(&response["content_type"]))
        });
        let requests = exchanges.iter().map(|it| it["request"]["body"].clone()).collect();
        Self { requests, model: scripted(turns).await }
    }

    fn provider(&self) -> Anthropic {
        self.model.anthropic(text(&self.requests[0]["model"]))
    }

    /// An agent with the recorded options and these tools.
    fn agent_on(&self, provider: Anthropic, tools: impl Into<Toolset>) -> Agent {
        let first = &self.requests[0];
        let number = |value: &Value| value.as_u64().map(|n| u32::try_from(n).unwrap());
        let agent = Agent::new(provider, tools)
            .max_tokens(number(&first["max_tokens"]).unwrap())
            .system(text(&first["system"][0]["text"]));
        match number(&first["thinking"]["budget_tokens"]) {
            Some(budget) => agent.thinking(Thinking::Budget(budget)),
            None => agent,
        }
    }

    fn agent(&self, tools: impl Into<Toolset>) -> Agent {
        self.agent_on(self.provider(), tools)
    }

    /// The recorded app's tool at this position, with a fixed result.
    fn tool(&self, position: usize, result: &'static str) -> Tool {
        let tool = &self.requests[0]["tools"][position];
        let (name, about) = (text(&tool["name"]), text(&tool["description"]));
        Tool::new(name, about, tool["input_schema"].clone(), move |_: Call| async move { result })
            .strict(tool["strict"] == true)
    }

    fn prompt(&self, request: usize) -> &str {
        let content = &items(&self.requests[request]["messages"]).last().unwrap()["content"];
        content.as_str().unwrap_or_else(|| text(&content[0]["text"]))
    }

    async fn run(&self, tools: impl Into<Toolset>) -> Reply {
        self.agent(tools).run(self.prompt(0)).await.unwrap()
    }

    #[track_caller]
    fn assert_same_requests(&self) {
        assert_eq!(self.model.requests().len(), self.requests.len());
        for (index, recorded) in self.requests.iter().enumerate() {
            let (ours, recorded) = (essence(&sent(&self.model, index)), essence(recorded));
            for field in [&ours, &recorded].iter().flat_map(|it| it.as_object().unwrap().keys()) {
                assert_eq!(ours[field], recorded[field], "`{field}` of request {index}");
            }
        }
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Leaves out caching, streaming, and other spellings of a default.
fn essence(value: &Value) -> Value {
    let Value::Object(fields) = value else {
        return value.as_array().map_or(value.clone(), |list| list.iter().map(essence).collect());
    };
    let kept = fields.iter().filter(|(name, value)| match name.as_str() {
        "cache_control" | "stream" => false,
        "tool_choice" => **value != json!({"type": "auto"}),
        "caller" => **value != json!({"type": "direct"}),
        "is_error" => **value != false,
        "description" => **value != "",
        _ => !value.is_null(),
    });
    let spelt_out = kept.map(|(name, field)| match name.as_str() {
        "content" if field.is_string() => (name, json!([{"type": "text", "text": field}])),
        // Our programmatic tools can be called directly as well.
        "allowed_callers" => {
            (name, items(field).iter().filter(|by| *by != "direct").cloned().collect())
        }
        _ => (name, essence(field)),
    });
    spelt_out.map(|(name, field)| (name.clone(), field)).collect()
}

fn outputs(reply: &Reply) -> Vec<HostedOutput> {
    reply.hosted_calls().into_iter().map(|call| call.result.unwrap().unwrap()).collect()
}

#[tokio::test]
#[cfg_attr(not(recordings), ignore = "set TOOL_RUNTIME_RECORDINGS")]
async fn web_search_with_citations() {
    let recording = Recording::serve("web-search-citations-stream").await;
    let reply = recording.run(WebSearch::new().version("20250305")).await;
    recording.assert_same_requests();

    assert_eq!(reply.usage().web_searches, 2);
    let hits = outputs(&reply).into_iter().flat_map(|output| match output {
        HostedOutput::Search(hits) => hits,
        other => panic!("{other:?}"),
    });
    let hits: Vec<_> = hits.collect();
    assert_eq!((hits.len(), hits[0].page_age.as_deref()), (20, Some("6 days ago")));
    assert!(!reply.citations().is_empty());
    for citation in reply.citations() {
        let url = citation.source.as_deref().unwrap();
        assert!(hits.iter().any(|hit| hit.url == url));
        assert!(reply.to_string().contains(url) && !reply.text().contains(url));
        let passage = reply.text()[citation.span.clone()].trim_end();
        assert!(reply.to_string().contains(&format!("{passage}[")), "{passage}");
    }
}

#[tokio::test]
#[cfg_attr(not(recordings), ignore = "set TOOL_RUNTIME_RECORDINGS")]
async fn a_paused_search_goes_on_by_itself() {
    let recording = Recording::serve("pause-turn-web-search").await;
    let reply = recording.run(WebSearch::new().version("20250305")).await;
    recording.assert_same_requests();
    // One search is asked for in the first reply and answered in the second.
    assert_eq!((reply.usage().web_searches, outputs(&reply).len()), (15, 15));
    assert!(reply.text().starts_with("I'll run these") && reply.sources().contains("yahoo.com"));
}

#[tokio::test]
#[cfg_attr(not(recordings), ignore = "set TOOL_RUNTIME_RECORDINGS")]
async fn web_fetch_over_two_runs() {
    let recording = Recording::serve("web-fetch-two-turns").await;
    let agent = recording.agent(WebFetch::new().version("20250910"));
    let first = agent.run(recording.prompt(0)).await.unwrap();
    let second = agent.resume(reloaded(first.conversation())).prompt(recording.prompt(1));
    assert_eq!(second.await.unwrap().hosted_calls(), []);
    recording.assert_same_requests();

    let [HostedOutput::Page(page)] = &outputs(&first)[..] else { panic!() };
    assert_eq!(page.url, "https://ai.pydantic.dev");
    assert_eq!(page.document.title.as_deref(), Some("Pydantic AI"));
    assert_eq!(first.usage().web_fetches, 1);
}

#[tokio::test]
#[cfg_attr(not(recordings), ignore = "set TOOL_RUNTIME_RECORDINGS")]
async fn the_default_web_tools_run_inside_code() {
    let recording = Recording::serve("web-tools-20260209-dynamic-filtering").await;
    let reply = recording.run(tools![].with(WebSearch::new()).with(WebFetch::new())).await;
    recording.assert_same_requests();
    let exit_codes = outputs(&reply).into_iter().map(|output| match output {
        HostedOutput::Code(run) => Some(run.exit_code),
        HostedOutput::Page(_) => None,
        other => panic!("{other:?}"),
    });
    assert_eq!(Vec::from_iter(exit_codes), [Some(0), None, Some(1), Some(0), Some(0)]);
}

#[tokio::test]
#[cfg_attr(not(recordings), ignore = "set TOOL_RUNTIME_RECORDINGS")]
async fn code_execution_with_its_editor() {
    let recording = Recording::serve("code-execution-text-editor-stream").await;
    let calls = recording.run(CodeExecution::new()).await.hosted_calls();
    recording.assert_same_requests();
    assert_eq!(calls[0].arguments["command"], "create");
    assert_eq!(calls[1].result, Some(Err(HostedError::Unavailable)));
    let Some(Ok(HostedOutput::Other(view))) = &calls[2].result else { panic!() };
    assert_eq!(view["content"], "Hello, world!");
}

#[tokio::test]
#[cfg_attr(not(recordings), ignore = "set TOOL_RUNTIME_RECORDINGS")]
async fn a_call_from_code_carries_the_container() {
    let recording = Recording::serve("programmatic-tool-calling").await;
    let weather = recording.tool(0, "It's sunny.").programmatic();
    let tools = tools![].with(weather).with(CodeExecution::new().version("20250825"));
    let reply = recording.run(tools).await;
    recording.assert_same_requests();
    let [HostedOutput::Code(run)] = &outputs(&reply)[..] else { panic!() };
    assert_eq!(run.stdout.as_deref(), Some("It's sunny.\n"));
}

#[tokio::test]
#[cfg_attr(not(recordings), ignore = "set TOOL_RUNTIME_RECORDINGS")]
async fn code_calls_a_tool_in_a_loop() {
    /// Roll a die.
    #[tool(name = "rollDie", programmatic)]
    async fn roll_die(
        /// Who rolls.
        player: &str,
    ) -> usize {
        player.len()
    }
    let Recording { model, .. } =
        Recording::serve("programmatic-tool-calling-stream-response-only").await;
    let tools = tools![roll_die].with(CodeExecution::new().version("20250825"));
    let reply = agent(&model, tools).run("Play").await.unwrap();
    assert_eq!((model.calls().len(), outputs(&reply).len()), (14, 1));
    assert!(model.calls().iter().all(|call| call.result == "7"));
    assert_eq!(sent(&model, 14)["container"], "container_011CWHPPTDTn1XufeRB9uHeH");
}

#[tokio::test]
#[cfg_attr(not(recordings), ignore = "set TOOL_RUNTIME_RECORDINGS")]
async fn tool_search_declared_or_implied() {
    for search in [ToolSearch::bm25().into(), tools![]] {
        let recording = Recording::serve("tool-search-bm25-stream").await;
        let own = [recording.tool(0, "1 USD = 0.92 EUR"), recording.tool(1, "")];
        let reply = recording.run(Toolset::from_iter(own).deferred().with(search)).await;
        recording.assert_same_requests();
        assert_eq!(outputs(&reply), [HostedOutput::Tools(vec!["get_exchange_rate".into()])]);
    }
}

#[tokio::test]
#[cfg_attr(not(recordings), ignore = "set TOOL_RUNTIME_RECORDINGS")]
async fn compaction() {
    let recording = Recording::serve("compaction-stream").await;
    let provider = recording.provider().compact(Compaction::new().above_tokens(50_000));
    let reply = recording.agent_on(provider, tools![]).run(recording.prompt(0)).await.unwrap();
    recording.assert_same_requests();
    assert!(reply.text().starts_with("Hello!"));
    assert!(reply.conversation().messages()[1].json().contains("The user provided a very long"));
    // The summary's tokens are billed, and are missing from the top-level counts.
    assert_eq!((reply.usage().output_tokens, reply.usage().cache_read_tokens), (83 + 8, 55_096));
}

#[tokio::test]
#[cfg_attr(not(recordings), ignore = "set TOOL_RUNTIME_RECORDINGS")]
async fn a_typed_answer_beside_tools() {
    #[input]
    struct City {
        city: String,
        country: String,
        population: i64,
    }
    let recording = Recording::serve("strict-parallel-tools-with-structured-output").await;
    let tools = Toolset::from_iter([recording.tool(0, "Japan"), recording.tool(1, "1457")]);
    let answer = recording.agent(tools).run(recording.prompt(0)).answer::<City>().await.unwrap();
    recording.assert_same_requests();
    let City { city, country, population } = answer.value;
    assert_eq!((&*city, &*country, population), ("Tokyo", "Japan", 14_000_000));
}

#[tokio::test]
#[cfg_attr(not(recordings), ignore = "set TOOL_RUNTIME_RECORDINGS")]
async fn an_added_tool_is_announced_in_the_recorded_form() {
    let recorded = &Recording::serve("mid-conversation-tool-addition").await.requests[0];
    let hello = || tool_runtime::testing::say("Hello.");
    let model = scripted([hello(), hello()]).await;
    let before = Agent::new(model.anthropic(text(&recorded["model"])), tools![]);
    let reply = before.run("Hi").await.unwrap();
    let schema = json!({"type": "object", "properties": {}});
    let tool = Tool::new("get_time", "Get the current time.", schema, |_: Call| async {});
    before.with_tools(tool).resume(reply.conversation()).prompt("What time is it?").await.unwrap();
    let ours = essence(&sent(&model, 1));
    assert_eq!(items(&ours["messages"])[2..], *items(&essence(recorded)["messages"]));
    assert_eq!(ours.get("tools"), None);
}
