//! An agent with the tools of servers that the protocol's authors make.

use std::process::Command;

use tool_runtime::json;
use tool_runtime::mcp::Client;
use tool_runtime::testing::{Turn, call};

use crate::support::run_agent;
use crate::support::wire::{HANDSHAKE, STATELESS};

#[tokio::test]
#[ignore = "needs Node packages: run tests/mcp/peers/run servers"]
async fn an_agent_calls_the_tools_of_server_everything() {
    let client = Client::command(Command::new("mcp-server-everything").arg("stdio"));
    let server = client.prefixed("demo").connect().await.unwrap();
    assert_eq!((server.protocol_version(), server.tools().iter().len()), (HANDSHAKE, 13));

    let turn = Turn::new()
        .call("demo_echo", json!({"message": "שלום"}))
        .call("demo_get-sum", json!({"a": 2, "b": 3.5}))
        .call("demo_get-sum", json!({"a": "two"}))
        .call("demo_get-structured-content", json!({"location": "Chicago"}))
        .call("demo_get-resource-links", json!({"count": 1}))
        .call("demo_get-resource-reference", json!({"resourceType": "Blob"}))
        .call("demo_trigger-long-running-operation", json!({"duration": 0.1, "steps": 2}))
        .call("demo_get-tiny-image", json!({}));
    let request = run_agent(server.tools(), turn).await;
    let [echo, sum, wrong, weather, links, blob, slow, _] = request.results() else { panic!() };
    assert_eq!(echo.result, "Echo: שלום");
    assert_eq!(sum.result, "The sum of 2 and 3.5 is 5.5.");
    assert!(wrong.result.starts_with("Invalid arguments; the tool did not run"));
    assert!(weather.json()["temperature"].is_number(), "{weather:?}");
    assert!(links.result.contains(" at demo://"), "{links:?}");
    assert!(blob.result.contains("This is a base64 blob"), "{blob:?}");
    assert!(slow.result.contains("completed"), "{slow:?}");
    assert!(request.body().to_string().contains(r#""media_type":"image/png""#));
    server.close().await;
}

#[tokio::test]
#[ignore = "needs Python packages: run tests/mcp/peers/run servers"]
async fn an_agent_calls_a_python_server_in_both_eras() {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/mcp/peers/server.py");
    let client = || Client::command(Command::new("python").arg(script));
    for (client, era) in [(client(), STATELESS), (client().legacy_handshake(), HANDSHAKE)] {
        let server = client.connect().await.unwrap();
        assert_eq!(server.protocol_version(), era);
        let turn = call("geometry_mirror", json!({"point": {"x": 1, "y": 2}, "label": null}))
            .call("greet", json!({"name": "Ada"}));
        let request = run_agent(server.tools(), turn).await;
        let [mirrored, greeting] = request.results() else { panic!() };
        assert_eq!(mirrored.json(), json!({"x": 2, "y": 1}));
        assert_eq!(greeting.result, "Hello, Ada");
        server.close().await;
    }
}
