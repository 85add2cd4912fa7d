//! Trouble that a turn can meet on its way to the client.

use std::time::Duration;

use tokio_util::sync::CancellationToken;

/// A point in a response. One that the response does not have means its [`End`](At::End).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum At {
    /// Before the status line.
    Start,
    /// After this many events; `Event(0)` is right after the headers. A raw or error body counts
    /// as one event.
    Event(usize),
    /// After this many content blocks are complete.
    Block(usize),
    /// After all content, before the events that carry the stop reason and end the reply.
    End,
}

/// What happens at a point in a response.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Fault {
    /// The connection is dropped.
    Reset,
    /// Nothing more is sent, and the connection stays open.
    Stall,
    /// The body ends early, with no sign of trouble at the HTTP level.
    Cut,
    /// The stream ends with an error event of the type that goes with this status: 529 is an
    /// overload.
    Error(u16),
    /// The response pauses, then goes on.
    Delay(Duration),
    /// The response goes on after this many pings, with this pause before each.
    Pings(usize, Duration),
    /// The response goes on once the gate is open.
    Wait(Gate),
}

/// Holds a response until the test lets it go, so that no test has to sleep.
#[derive(Clone, Debug, Default)]
pub struct Gate {
    reached: CancellationToken,
    opened: CancellationToken,
}

impl Gate {
    /// A closed gate. Its clones are the same gate.
    pub fn new() -> Self {
        Self::default()
    }

    /// Lets everything through, now and later.
    pub fn open(&self) {
        self.opened.cancel();
    }

    /// Waits until something has arrived at the gate.
    pub async fn reached(&self) {
        self.reached.cancelled().await;
    }

    /// Arrives at the gate and waits until it is open. A tool under test can call this too.
    pub async fn pass(&self) {
        self.reached.cancel();
        self.opened.cancelled().await;
    }
}
