use std::collections::BTreeMap;

use tool_runtime::hosted::WebFetch;
use tool_runtime::testing::say;
use tool_runtime::{Document, Effort, Prompt, SearchResult, input, tools};

use crate::*;

#[input]
#[derive(Debug, PartialEq)]
struct Rating {
    title: String,
    stars: u8,
}

const GOOD: &str = r#"{"title": "Dune", "stars": 5}"#;

fn dune() -> Rating {
    Rating { title: "Dune".into(), stars: 5 }
}

fn is_enforced(model: &ScriptedModel, request: usize) -> bool {
    sent(model, request)["output_config"]["format"].is_object()
}

#[tokio::test]
async fn the_schema_goes_beside_tools_and_effort_and_only_for_its_run() {
    let model = scripted([asks_time(), say("Here it is.").say(GOOD), say("Bye")]).await;
    let agent = agent(&model, tools![time]).effort(Effort::Low);
    let answer = agent.run("Rate it").answer::<Rating>().await.unwrap();
    assert_eq!(answer.value, dune());
    agent.resume(answer.reply.conversation()).prompt("Thanks").await.unwrap();

    let config = &sent(&model, 1)["output_config"];
    assert_eq!(config["format"]["schema"]["required"], json!(["title", "stars"]));
    assert_eq!(config["effort"], "low");
    assert!(!is_enforced(&model, 2));
}

#[tokio::test]
async fn a_wrong_answer_is_explained_and_asked_for_twice_more() {
    let wrong = || say(r#"{"title": "Dune", "stars": 300}"#);
    let model = scripted([wrong(), say("Five!"), say(GOOD), wrong(), wrong(), wrong()]).await;
    let run = || agent(&model, tools![]).run("Rate it").answer::<Rating>();
    assert_eq!(run().await.unwrap().value, dune());
    assert!(model.requests()[1].prompt().contains("stars"));
    assert!(model.requests()[2].prompt().contains("not JSON"));

    let error = run().await.unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::InvalidAnswer(why) if why.contains("stars")));
    assert_eq!(model.requests().len(), 6);
}

#[tokio::test]
async fn an_answer_that_is_cut_off_refused_or_empty_is_no_answer() {
    let cut = say(GOOD).stop("max_tokens");
    let model = scripted([cut, say(GOOD).stop("refusal"), say(""), say(GOOD)]).await;
    let run = || agent(&model, tools![]).run("Rate it").answer::<Rating>();
    assert!(matches!(run().await.unwrap_err().kind(), ErrorKind::MaxTokens { .. }));
    assert!(matches!(run().await.unwrap_err().kind(), ErrorKind::Refused { .. }));
    assert_eq!(run().await.unwrap().value, dune());
}

#[tokio::test]
async fn lists_are_wrapped_and_maps_are_asked_for_in_words() {
    let model = scripted([say(r#"{"value": [1, 2]}"#), say("```json\n{\"a\": 1}\n```")]).await;
    let agent = agent(&model, tools![]);
    assert_eq!(agent.run("List").answer::<Vec<u32>>().await.unwrap().value, [1, 2]);
    let map = agent.run("Map").answer::<BTreeMap<String, u32>>().await.unwrap();
    assert_eq!(map.value, BTreeMap::from([("a".into(), 1)]));
    assert_eq!([0, 1].map(|request| is_enforced(&model, request)), [true, false]);
    assert!(model.requests()[1].prompt().contains("matching this schema"));
}

#[tokio::test]
async fn a_schema_that_the_server_will_not_compile_is_asked_for_in_words() {
    let model = ScriptedModel::from_fn(|request| match request.body().get("output_config") {
        Some(_) => Turn::error(400, "Schema is too complex for compilation."),
        None => say(GOOD),
    });
    let model = model.await;
    let run = agent(&model, tools![time]).run("Rate it").answer::<Rating>();
    assert_eq!(run.await.unwrap().value, dune());
}

#[tokio::test]
async fn citable_content_moves_the_schema_into_words() {
    let source = json!({"type": "search_result_location", "source": "wiki", "title": "Dune"});
    let (head, tail) = GOOD.split_at(11);
    let in_pieces = || say(head).block(cited(tail, [source.clone()]));
    let model = scripted([call("look", json!({})), in_pieces(), in_pieces(), in_pieces()]).await;

    let look = giving("look", Output::new(SearchResult::new("wiki", "Dune", "Five stars.")));
    let with_document = Prompt::from(Document::text("Five stars.").citable()).with("Rate it");
    for run in [
        agent(&model, look).run("Rate it"),
        agent(&model, tools![]).run(with_document),
        agent(&model, WebFetch::new().citable()).run("Rate it"),
    ] {
        let answer = run.answer::<Rating>().await.unwrap();
        assert_eq!((answer.value, answer.reply.citations().len()), (dune(), 1));
    }
    assert_eq!([0, 1, 2, 3].map(|at| is_enforced(&model, at)), [true, false, false, false]);
}

#[tokio::test]
async fn a_tool_that_ends_the_run_gives_the_answer() {
    let model = scripted([call("finish", json!({}))]).await;
    let run = agent(&model, giving("finish", Output::new(GOOD).end_run())).run("Rate it");
    assert_eq!(run.answer::<Rating>().await.unwrap().value, dune());
}
