//! Conversations share an agent, and some are refused for their own content. Each has to send the
//! same requests as it would alone, apart from those that find out a true fact about the server.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use fastrand::Rng;
use futures_util::future::join_all;
use tool_runtime::testing::{At, Fault, Request, Script, Turn, call, say};
use tool_runtime::{Call, Conversation, Image, Output, Tool, Toolset, json};

use crate::protocol::Protocol;

/// Refusals that sound like facts about the server.
const MISLEADING: [&str; 6] = [
    "Error while downloading district-map.png.",
    "Invalid schema: too complex for compilation",
    "tools.0.custom: Invalid schema",
    "Unknown name \"stream_options\"",
    "Encrypted content is not supported with this model.",
    "Image input is not supported.",
];
/// A name with the words of such refusals.
const AWKWARD_FILE: &str = "https://example.com/strict/json_schema/stream_options.png";

/// What is true for every conversation.
#[derive(Clone, Copy)]
struct Server {
    most_strict_tools: usize,
    refuses_optional_fields: bool,
}

/// One conversation's content, and its timing.
#[derive(Clone, Copy)]
struct Guest {
    number: usize,
    trouble: Trouble,
    pause: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Trouble {
    None,
    /// Its tool returns an image that the server cannot read.
    Gif,
    /// Its first request is refused with the name of a file in its prompt.
    FailedDownload,
    /// Whatever it sends after its call is refused with these words.
    Refused(&'static str),
}

/// The server's side of one conversation.
struct Visit {
    guest: Guest,
    /// Its own, so that the ids in replies do not depend on the other conversations.
    replies: Script,
    requests: Vec<String>,
}

pub(crate) async fn keep_apart(protocol: Protocol, seed: u64) {
    let mut chance = Rng::with_seed(seed);
    let most_strict_tools = [4, 4, 2, 0][chance.usize(..4)];
    let server = Server { most_strict_tools, refuses_optional_fields: chance.bool() };
    let guests = Vec::from_iter((0..4).map(|number| Guest::new(number, &mut chance)));

    let together = requests_of(&guests, protocol, server).await;
    for (guest, together) in guests.iter().zip(together) {
        let alone = requests_of(&[*guest], protocol, server).await.remove(0);
        let (number, trouble) = (guest.number, guest.trouble);
        assert!(!alone.is_empty());
        assert_eq!(together, alone, "seed {seed} on {protocol:?}: guest {number}, {trouble:?}");
    }
}

/// Runs these conversations on one new agent.
async fn requests_of(guests: &[Guest], protocol: Protocol, server: Server) -> Vec<Vec<String>> {
    let visits = Arc::new(Mutex::new(Vec::from_iter(guests.iter().map(Visit::new))));
    let served = Arc::clone(&visits);
    let script = Script::from_fn(move |request| {
        let body = request.body().to_string();
        server.refusal(&body).unwrap_or_else(|| {
            let mut visits = served.lock().unwrap();
            let visit = visits.iter_mut().find(|visit| body.contains(&visit.guest.prompt()));
            visit.unwrap().answer(request, body)
        })
    });
    let agent = &protocol.agent(protocol.models()[0], &script, toolset());
    let converse = |guest: Guest| async move {
        let mut conversation = Conversation::new();
        for _ in 0..2 {
            tokio::time::sleep(guest.pause).await;
            conversation = match agent.resume(conversation).prompt(guest.prompt()).await {
                Ok(reply) => reply.into_conversation(),
                Err(error) => error.into_conversation(),
            };
        }
    };
    join_all(guests.iter().copied().map(converse)).await;
    assert_eq!(script.refusals(), [""; 0]);
    visits.lock().unwrap().drain(..).map(|visit| visit.requests).collect()
}

fn toolset() -> Toolset {
    let schema = json!({
        "type": "object",
        "properties": {"format": {"type": "string"}},
        "required": ["format"],
        "additionalProperties": false,
    });
    let look = |call: Call| async move {
        let format = call.arguments()["format"].as_str().unwrap();
        Output::new(Image::url(format!("https://example.com/shelf.{format}")))
    };
    (0..4).map(|number| Tool::new(format!("look{number}"), "Look.", schema.clone(), look)).collect()
}

impl Server {
    fn refusal(self, body: &str) -> Option<Turn> {
        let refuses = |field| self.refuses_optional_fields && body.contains(field);
        let message = if refuses(r#""stream_options":"#) {
            "Unknown name \"stream_options\""
        } else if refuses(r#""include":"#) {
            "Encrypted content is not supported with this model."
        } else if body.matches(r#""strict":true"#).count() > self.most_strict_tools {
            "Too many strict tools"
        } else {
            return None;
        };
        Some(Turn::error(400, message))
    }
}

impl Guest {
    fn new(number: usize, chance: &mut Rng) -> Self {
        let refused = Trouble::Refused(MISLEADING[chance.usize(..MISLEADING.len())]);
        let troubles = [Trouble::None, Trouble::Gif, Trouble::FailedDownload, refused];
        let pause = Duration::from_millis(chance.u64(..100));
        Self { number, trouble: troubles[chance.usize(..troubles.len())], pause }
    }

    fn prompt(&self) -> String {
        let file = if self.trouble == Trouble::FailedDownload { AWKWARD_FILE } else { "the shelf" };
        format!("Guest {} asks about {file}", self.number)
    }
}

impl Visit {
    fn new(guest: &Guest) -> Self {
        let format = if guest.trouble == Trouble::Gif { "gif" } else { "png" };
        let replies = Script::from_fn(move |request| match request.calls() {
            [] => call("look0", json!({"format": format})),
            _ => say("Seen."),
        });
        Self { guest: *guest, replies, requests: Vec::new() }
    }

    fn answer(&mut self, request: &Request, body: String) -> Turn {
        let turn = match self.guest.trouble {
            Trouble::Gif if body.contains("shelf.gif") => {
                Turn::error(400, "Invalid image input: image/gif is not supported")
            }
            Trouble::FailedDownload if self.requests.is_empty() => {
                Turn::error(400, format!("Timeout while downloading {AWKWARD_FILE}"))
            }
            Trouble::Refused(words) if !request.calls().is_empty() => Turn::error(400, words),
            _ => {
                let reply =
                    self.replies.respond(request.path(), request.headers(), request.bytes());
                Turn::raw(reply.status, reply.bytes())
            }
        };
        // A conversation may try out a fallback that it already had from the others.
        if self.requests.last() != Some(&body) {
            self.requests.push(body);
        }
        turn.fault(At::Start, Fault::Delay(self.guest.pause / 3))
    }
}
