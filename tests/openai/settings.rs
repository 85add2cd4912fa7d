//! Keys and addresses.

use tokio::process::Command;
use tool_runtime::testing::{ScriptedModel, Turn, say};
use tool_runtime::{Agent, OpenAi, tools};

const KEY: &str = "sk-secret-0123456789";

/// Not a test of its own: `the_environment_is_read_by_from_env_alone` runs it in a new process.
#[tokio::test]
#[ignore = "runs as a child process"]
async fn child() {
    let Ok(other) = std::env::var("OTHER_SERVER") else { return };
    for provider in [OpenAi::compatible(other, "local"), OpenAi::from_env("gpt-6-sol")] {
        match provider {
            Ok(provider) => drop(Agent::new(provider, tools![]).run("Go").await.unwrap()),
            Err(error) => println!("{error}"),
        }
    }
}

#[tokio::test]
async fn the_environment_is_read_by_from_env_alone() {
    let model = ScriptedModel::from_fn(|_| say("Hello.")).await;
    let child = async |key: &str| {
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.args(["settings::child", "--exact", "--ignored", "--nocapture"]).envs([
            ("OTHER_SERVER", &*format!("{}/other/v1", model.url())),
            ("OPENAI_BASE_URL", &format!("{}/v1/", model.url())),
            ("OPENAI_API_KEY", key),
            ("OPENAI_ORG_ID", "org-1"),
            ("OPENAI_PROJECT_ID", ""),
        ]);
        String::from_utf8(command.output().await.unwrap().stdout).unwrap()
    };
    child(&format!("{KEY}\r\n")).await;
    let requests = model.requests();
    let seen = Vec::from_iter(requests.iter().map(|request| {
        let headers = ["authorization", "openai-organization", "openai-project"];
        (request.path(), headers.map(|name| request.header(name)))
    }));
    let bearer = format!("Bearer {KEY}");
    let expected = [
        ("/other/v1/chat/completions", [None; 3]),
        ("/v1/responses", [Some(&*bearer), Some("org-1"), None]),
    ];
    assert_eq!(seen, expected);

    assert!(child(" ").await.contains("set the environment variable OPENAI_API_KEY"));
    let malformed = child("sk-\nsecret").await;
    assert!(malformed.contains("authorization") && !malformed.contains("secret"), "{malformed}");
}

#[tokio::test]
async fn a_key_goes_to_its_server_and_nowhere_else() {
    let model = ScriptedModel::start([Turn::error(401, format!("Incorrect key: {KEY}"))]).await;
    let url = format!("{}/v1?token=hidden", model.url());
    let provider = OpenAi::compatible(url, "m").unwrap().responses().key(KEY);
    let error = Agent::new(provider.clone(), tools![]).run("Go").await.unwrap_err();

    let request = &model.requests()[0];
    assert_eq!(request.path(), "/v1/responses?token=hidden");
    assert!(request.header("authorization").unwrap().ends_with(KEY));
    let shown = format!("{error} {provider:?} {}", serde_json::json!(error.conversation()));
    assert!(!shown.contains(KEY) && !shown.contains("hidden"), "{shown}");
}

#[test]
fn a_malformed_address_is_an_error_at_once() {
    for url in ["localhost:11434/v1", "", "http://user:secret@localhost/v1"] {
        let error = OpenAi::compatible(url, "m").unwrap_err().to_string();
        assert!(error.contains("base URL") && !error.contains("secret"), "{error}");
    }
}
