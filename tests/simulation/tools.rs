//! One tool of each kind. They fail at random, and check that they were allowed to run.

use std::panic::resume_unwind;

use tool_runtime::{Call, Output, Tool, ToolError, Toolset, Value, json};

use crate::world::World;

pub(crate) const NAMES: [&str; 6] = ["read", "write", "concurrent", "idempotent", "confirm", "new"];
/// The app's rule: a `write` above this amount needs approval.
pub(crate) const LARGE: u64 = 70;

pub(crate) fn toolset(names: &[&str]) -> Toolset {
    let schema = json!({
        "type": "object",
        "properties": {"serial": {"type": "integer"}, "amount": {"type": "integer", "maximum": 100}},
        "required": ["serial", "amount"],
        "additionalProperties": false,
    });
    let tool = |name: &&str| {
        let tool = Tool::new(*name, "Act.", schema.clone(), act);
        match *name {
            "read" => tool.read_only(),
            "concurrent" => tool.concurrent(),
            "idempotent" => tool.idempotent(),
            "confirm" => tool.confirm(),
            _ => tool,
        }
    };
    names.iter().map(tool).collect()
}

pub(crate) fn serial_and_amount(arguments: &Value) -> (u64, u64) {
    let number = |name| arguments[name].as_u64().unwrap_or_default();
    (number("serial"), number("amount"))
}

pub(crate) fn is_large_write(tool: &str, arguments: &Value) -> bool {
    tool == "write" && serial_and_amount(arguments).1 > LARGE
}

async fn act(call: Call) -> Result<Output, ToolError> {
    let (world, name) = (World::current(), call.tool().name());
    let (serial, amount) = serial_and_amount(call.arguments());
    world.expect(amount <= 100, || format!("{name} ran on invalid arguments"));
    if name == "confirm" || is_large_write(name, call.arguments()) {
        let approved = world.facts().approved.contains(&(serial, amount));
        world.expect(approved, || format!("{name} ran without approval"));
    }
    if !matches!(name, "read" | "idempotent") {
        world.count("total", "side effects");
        let earlier = world.facts().effects.insert(serial, call.id().into());
        world.expect(earlier.is_none(), || format!("a side effect of {name} happened twice"));
    }

    tokio::time::sleep(world.moment(1500)).await;
    let fates = [
        ("succeeds", 70),
        ("fails", 10),
        ("panics", 5),
        ("hangs", 5),
        ("unsure", 5),
        ("ends the run", 5),
    ];
    match world.pick("tool", &fates) {
        "succeeds" => Ok(Output::new("done")),
        "fails" => Err(ToolError::new("It failed.")),
        // Unlike `panic!`, this prints nothing.
        "panics" => resume_unwind(Box::new("planned")),
        "hangs" => std::future::pending().await,
        "unsure" => Err(ToolError::outcome_unknown("The answer was lost")),
        _ if serial % 2 == 0 => Ok(Output::new("done").end_run()),
        _ => Err(ToolError::new("Stop.").end_run()),
    }
}
