//! Turns a turn into the steps of an HTTP response.

use std::time::Duration;

use super::turn::Instead;
use super::{At, Fault, Gate, Request, Turn};
use crate::wire::{Events, Failure, Wire};

/// An HTTP response as a plan, for a server or a simulation to act out.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Response {
    /// What happens before the status line is sent.
    pub before: Vec<Step>,
    /// The HTTP status.
    pub status: u16,
    /// The headers, with names in lower case.
    pub headers: Vec<(String, String)>,
    /// What happens after the headers.
    pub body: Vec<Step>,
}

/// One step of a [`Response`].
#[derive(Clone, Debug)]
pub enum Step {
    /// Write these bytes.
    Send(Vec<u8>),
    /// Pause for this long.
    Sleep(Duration),
    /// Pause until the gate is open.
    Wait(Gate),
    /// Keep the connection open and never go on.
    Stall,
    /// Drop the connection.
    Reset,
}

impl Response {
    /// All the bytes that the body sends.
    pub fn bytes(&self) -> Vec<u8> {
        let sent = self.body.iter().filter_map(|step| match step {
            Step::Send(bytes) => Some(bytes.as_slice()),
            _ => None,
        });
        sent.collect::<Vec<_>>().concat()
    }

    pub(super) fn not_found() -> Self {
        Self { before: Vec::new(), status: 404, headers: Vec::new(), body: Vec::new() }
    }

    pub(super) fn plan(wire: &dyn Wire, request: &Request, turn: Turn) -> Self {
        let request_id = format!("req_scripted_{}", request.index());
        let (status, body) = match turn.instead {
            None => (200, Body::from(wire.stream(request, &turn.reply))),
            Some(Instead::Raw { status, body }) => (status, Body::whole(body)),
            Some(Instead::Error(failure)) => {
                let body = wire.error_body(&failure, &request_id).to_string();
                (failure.status, Body::whole(body.into()))
            }
        };

        let content_type = if status == 200 { "text/event-stream" } else { "application/json" };
        let mut headers = turn.headers;
        for (name, value) in
            [("content-type", content_type), (wire.request_id_header(), &request_id)]
        {
            if headers.iter().all(|(given, _)| given != name) {
                headers.push((name.into(), value.into()));
            }
        }
        headers.retain(|(_, value)| !value.is_empty());

        let (before, body) = body.with_faults(wire, &turn.faults);
        Self { before, status, headers, body: rechunk(body, &turn.chunk_sizes) }
    }
}

struct Body {
    events: Vec<Vec<u8>>,
    /// The number of events sent once no block is complete, once one is, and so on.
    boundaries: Vec<usize>,
    content_end: usize,
}

impl From<Events> for Body {
    fn from(Events { opening: mut events, blocks, closing }: Events) -> Self {
        let mut boundaries = vec![events.len()];
        for block in blocks {
            events.extend(block);
            boundaries.push(events.len());
        }
        let content_end = events.len();
        let events = events.into_iter().chain(closing).map(String::into_bytes).collect();
        Self { events, boundaries, content_end }
    }
}

impl Body {
    fn whole(bytes: Vec<u8>) -> Self {
        Self { events: vec![bytes], boundaries: Vec::new(), content_end: 1 }
    }

    /// How many events precede a point of the body.
    fn position(&self, at: At) -> Option<usize> {
        match at {
            At::Start => None,
            At::Event(count) if count < self.events.len() => Some(count),
            At::Block(count) if count < self.boundaries.len() => Some(self.boundaries[count]),
            _ => Some(self.content_end),
        }
    }

    /// The steps before and after the headers.
    fn with_faults(self, wire: &dyn Wire, faults: &[(At, Fault)]) -> (Vec<Step>, Vec<Step>) {
        let mut faults: Vec<_> = faults.iter().map(|(at, f)| (self.position(*at), f)).collect();
        faults.sort_by_key(|(position, _)| *position);

        let (mut before, mut body) = (Vec::new(), Vec::new());
        let mut events = self.events.into_iter().map(Step::Send);
        let mut sent = 0;
        for (position, fault) in faults {
            body.extend(events.by_ref().take(position.unwrap_or(0) - sent));
            sent = position.unwrap_or(0);
            let writes = matches!(fault, Fault::Error(_) | Fault::Pings(..));
            let steps = if position.is_none() && !writes { &mut before } else { &mut body };
            steps.extend(steps_of(wire, fault));
            if matches!(fault, Fault::Reset | Fault::Stall | Fault::Cut | Fault::Error(_)) {
                return (before, body);
            }
        }
        body.extend(events);
        (before, body)
    }
}

fn steps_of(wire: &dyn Wire, fault: &Fault) -> Vec<Step> {
    match fault {
        Fault::Reset => vec![Step::Reset],
        Fault::Stall => vec![Step::Stall],
        Fault::Cut => Vec::new(),
        Fault::Error(status) => {
            let failure = Failure::new(*status, format!("Scripted error {status}"));
            vec![Step::Send(wire.error_event(&failure).into())]
        }
        Fault::Delay(pause) => vec![Step::Sleep(*pause)],
        Fault::Pings(count, pause) => (0..*count)
            .flat_map(|_| [Step::Sleep(*pause), Step::Send(wire.ping().into())])
            .collect(),
        Fault::Wait(gate) => vec![Step::Wait(gate.clone())],
    }
}

/// Cuts each unbroken run of bytes anew, into pieces of the given sizes.
fn rechunk(steps: Vec<Step>, sizes: &[usize]) -> Vec<Step> {
    if sizes.is_empty() {
        return steps;
    }
    let mut sizes = sizes.iter().copied().cycle();
    let mut room = 0;
    let mut chunks = Vec::new();
    for step in steps {
        let Step::Send(bytes) = step else {
            chunks.push(step);
            room = 0;
            continue;
        };
        for byte in bytes {
            match chunks.last_mut() {
                Some(Step::Send(chunk)) if room > 0 => chunk.push(byte),
                _ => {
                    chunks.push(Step::Send(vec![byte]));
                    room = sizes.next().unwrap_or(usize::MAX);
                }
            }
            room -= 1;
        }
    }
    chunks
}
