//! A model that says anything, over a network that does anything.

use tool_runtime::testing::{At, Fault, Request, Turn};
use tool_runtime::{Value, json};

use crate::tools::{NAMES, is_large_write, serial_and_amount};
use crate::world::World;

pub(crate) fn next_turn(request: &Request) -> Turn {
    let world = World::current();
    world.count("total", "requests");
    check_results(&world, request);
    let turn = reply(&world, request).fragments(64);

    let mild = [("none", 80), ("429", 2), ("529", 2), ("500", 1), ("400", 1), ("garbage", 2)];
    let in_stream = [("reset", 3), ("stall", 3), ("cut", 3), ("overload in stream", 3)];
    let at = [At::Start, At::Event(world.below(8)), At::Block(1), At::End][world.below(4)];
    match world.pick("network", &[&mild[..], &in_stream].concat()) {
        "none" => turn.fault(at, Fault::Delay(world.moment(1000))),
        "429" => Turn::status(429).header("retry-after", "2"),
        "garbage" => Turn::raw(200, "data: {\"type\":\n\n"),
        "reset" => turn.fault(at, Fault::Reset),
        "stall" => turn.fault(at, Fault::Stall),
        "cut" => turn.fault(at, Fault::Cut),
        "overload in stream" => turn.fault(at, Fault::Error(529)),
        status => Turn::status(status.parse().unwrap()),
    }
}

/// A model that is told "not run" will try again, so that has to be true in every copy.
fn check_results(world: &World, request: &Request) {
    for call in request.results().iter().filter(|call| call.result.starts_with("Not run")) {
        let (serial, _) = serial_and_amount(&call.arguments);
        let ran = world.facts().effects.get(&serial) == Some(&call.id);
        world
            .expect(!ran, || format!("{} ran, and the model was told: {}", call.name, call.result));
    }
}

fn reply(world: &World, request: &Request) -> Turn {
    let mut turn = Turn::new();
    let search = open_search(request.body());
    if let Some(id) = search {
        turn =
            turn.block(json!({"type": "web_search_tool_result", "tool_use_id": id, "content": []}));
    }
    if world.below(2) == 0 {
        turn = turn.think("Hm.");
    }
    let usable =
        [("answer", 16), ("calls", 62), ("empty", 3), ("pause", 4), ("pause with calls", 1)];
    let unusable = [
        ("max_tokens", 3),
        ("refusal", 2),
        ("model_context_window_exceeded", 1),
        ("schema_enforcement_failed", 3),
        ("end_turn", 1),
        ("novel_reason", 1),
    ];
    match world.pick("reply", &[&usable[..], &unusable].concat()) {
        "answer" => turn.say("Done."),
        "calls" => with_calls(world, request, turn.say("")),
        "empty" => turn.say(" "),
        // Only Anthropic has tools on its servers.
        "pause" if !request.path().ends_with("/messages") => turn.stop("pause_turn"),
        "pause" => {
            let id = format!("srvtoolu_{}", serial(world));
            let search =
                json!({"type": "server_tool_use", "id": id, "name": "web_search", "input": {}});
            turn.block(search).stop("pause_turn")
        }
        "pause with calls" => with_calls(world, request, turn).stop("pause_turn"),
        stop => with_calls(world, request, turn).stop(stop),
    }
}

/// The id of the provider's own search, if the history ends in the middle of one.
fn open_search(body: &Value) -> Option<&Value> {
    let last = body["messages"].as_array()?.last()?["content"].as_array()?.last()?;
    (last["type"] == "server_tool_use").then(|| &last["id"])
}

fn with_calls(world: &World, request: &Request, mut turn: Turn) -> Turn {
    // An approved repeat is the user's choice. Any other is for the library to refuse.
    let unknown = request.results().iter().find(|call| {
        let is_approved = call.name == "confirm" || is_large_write(&call.name, &call.arguments);
        call.result.contains("outcome unknown") && !is_approved
    });
    if let Some(call) = unknown {
        world.count("call", "repeat of an unknown outcome");
        turn = turn.call_as(format!("call_{}", serial(world)), &call.name, call.arguments.clone());
    }
    let kinds =
        [("valid", 80), ("invalid", 4), ("broken JSON", 3), ("unknown tool", 8), ("reused id", 5)];
    for _ in 0..=world.below(3) {
        let (name, serial) = (NAMES[world.below(NAMES.len())], serial(world));
        let (id, arguments) =
            (format!("call_{serial}"), json!({"serial": serial, "amount": world.below(100)}));
        turn = match world.pick("call", &kinds) {
            "valid" => turn.call_as(id, name, arguments),
            "invalid" => turn.call_as(id, name, json!({"serial": serial, "amount": 101})),
            "broken JSON" => turn.call_raw(name, r#"{"serial":"#),
            "unknown tool" => turn.call_as(id, "imagined", json!({})),
            _ => turn.call_as("reused", name, arguments),
        };
    }
    turn
}

fn serial(world: &World) -> u64 {
    let mut facts = world.facts();
    facts.serials += 1;
    facts.serials
}
