//! Sorts the pieces of calls into calls. Servers leave out, repeat and reuse both `id` and `index`,
//! so neither is trusted alone.

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::extras::Extras;
use crate::conversation::{ApiError, Block};
use crate::provider::openai::Listener;
use crate::provider::openai::errors::malformed;
use crate::provider::openai::json::{self, Fields, Text};
use crate::provider::{Delta, Labels, Tally};

#[derive(Default)]
pub(super) struct Calls {
    calls: Vec<Call>,
    /// How many the listener has been told are complete.
    reported: usize,
    labels: Labels,
}

#[derive(Default)]
struct Call {
    index: Option<i64>,
    id: String,
    /// What the listener knows it by, once it has a name.
    label: String,
    name: String,
    arguments: String,
    nesting: Nesting,
    extras: Extras,
}

struct Piece<'a> {
    index: Option<i64>,
    id: Text<'a>,
    name: Text<'a>,
    arguments: Text<'a>,
}

#[derive(Default, Deserialize)]
struct Function<'a> {
    #[serde(borrow)]
    name: Option<Text<'a>>,
    arguments: Option<&'a RawValue>,
}

impl Calls {
    /// Takes an entry of `tool_calls`: a piece from a stream, or a `whole` call.
    pub(super) fn add(
        &mut self,
        mut entry: Fields<'_>,
        whole: bool,
        tally: &mut Tally,
        listener: Listener<'_>,
    ) -> Result<(), ApiError> {
        let function: Function<'_> = json::read(entry.remove("function"))?;
        let piece = Piece {
            index: json::read(entry.remove("index"))?,
            id: json::read(entry.remove("id"))?,
            name: function.name.unwrap_or_default(),
            arguments: json::arguments(function.arguments)?,
        };
        let position = match self.owner(&piece).filter(|_| !whole) {
            Some(position) => position,
            None => {
                tally.add_block()?;
                self.calls.push(Call { index: piece.index, ..Call::default() });
                self.calls.len() - 1
            }
        };
        let call = &mut self.calls[position];
        call.extend(&piece, &mut self.labels, tally, listener)?;
        entry.into_iter().try_for_each(|(name, value)| call.extras.merge(&name, value, tally))?;
        self.report(|call| call.nesting.closed && !call.name.is_empty(), listener);
        Ok(())
    }

    /// The call that `piece` goes on with, unless it begins one.
    fn owner(&self, piece: &Piece<'_>) -> Option<usize> {
        // A signature can come on its own, under any index.
        let is_bare = piece.id.is_empty() && piece.name.is_empty() && piece.arguments.is_empty();
        let in_place = |call: &Call| piece.index.is_none() || piece.index == call.index;
        let has_id = |call: &Call| piece.id.is_empty() || call.id == *piece.id;
        let position = (self.calls.iter().rposition(|call| in_place(call) && has_id(call)))
            .or_else(|| self.calls.iter().rposition(|call| in_place(call) || is_bare))?;

        let call = &self.calls[position];
        let begins = if !has_id(call) && !call.id.is_empty() {
            !piece.name.is_empty() || call.nesting.closed
        } else {
            let starts_over = call.nesting.closed && piece.arguments.trim_start().starts_with('{');
            !piece.name.is_empty()
                && !call.name.is_empty()
                && (call.name != *piece.name || starts_over && !call.is_restated_by(piece))
        };
        (!begins).then_some(position)
    }

    /// Tells the listener, in order, of the calls that are `complete`.
    fn report(&mut self, complete: fn(&Call) -> bool, listener: Listener<'_>) {
        while let Some(call) = self.calls.get(self.reported).filter(|call| complete(call)) {
            let arguments = json::or_empty_object(&call.arguments);
            listener(Delta::CallComplete { id: &call.label, name: &call.name, arguments });
            self.reported += 1;
        }
    }

    /// The model has stopped of its own accord, so even calls without arguments are complete.
    pub(super) fn close(&mut self, listener: Listener<'_>) {
        self.report(|call| !call.name.is_empty(), listener);
    }

    /// Whether there are calls, and the arguments of each are a whole object.
    pub(super) fn are_whole(&self) -> bool {
        !self.calls.is_empty() && self.calls.iter().all(|call| call.nesting.closed)
    }

    /// Each call's block, and what has to be echoed beside it.
    pub(super) fn finish(self) -> Result<(Vec<Block>, Vec<Value>), ApiError> {
        let finish = |mut call: Call| {
            if call.name.is_empty() {
                return Err(malformed("a call has no name"));
            }
            let arguments = json::or_empty_object(&call.arguments).to_owned();
            let block = Block::call(&call.label, &call.name, arguments);
            call.extras.set("id", call.id.into());
            Ok((block, call.extras.into_value()))
        };
        let is_something = |call: &Call| !call.name.is_empty() || !call.arguments.is_empty();
        self.calls.into_iter().filter(is_something).map(finish).collect()
    }
}

impl Call {
    fn extend(
        &mut self,
        piece: &Piece<'_>,
        labels: &mut Labels,
        tally: &mut Tally,
        listener: Listener<'_>,
    ) -> Result<(), ApiError> {
        if self.is_restated_by(piece) {
            return Ok(());
        }
        if self.id.is_empty() {
            tally.add_bytes(piece.id.len())?;
            self.id.push_str(&piece.id);
        }
        // What came before the name goes to the listener after it.
        let mut told = self.arguments.len();
        if self.name.is_empty() && !piece.name.is_empty() {
            tally.add_bytes(piece.name.len())?;
            self.name.push_str(&piece.name);
            self.label = labels.next(&self.id);
            listener(Delta::CallStarted { id: &self.label, name: &self.name });
            told = 0;
        }
        tally.add_bytes(piece.arguments.len())?;
        self.arguments.push_str(&piece.arguments);
        self.nesting.advance(&piece.arguments);
        if !self.name.is_empty() && told < self.arguments.len() {
            listener(Delta::CallArguments { id: &self.label, fragment: &self.arguments[told..] });
        }
        Ok(())
    }

    /// A finished call that is sent once more must not run twice.
    fn is_restated_by(&self, piece: &Piece<'_>) -> bool {
        self.nesting.closed && !self.id.is_empty() && self.arguments == *piece.arguments
    }
}

/// Follows JSON text just far enough to see it end, reading each byte once.
#[derive(Default)]
struct Nesting {
    depth: usize,
    in_string: bool,
    escaped: bool,
    closed: bool,
}

impl Nesting {
    fn advance(&mut self, more: &str) {
        for byte in more.bytes() {
            match (self.in_string, byte) {
                _ if self.escaped => self.escaped = false,
                (true, b'\\') => self.escaped = true,
                (_, b'"') => self.in_string = !self.in_string,
                (false, b'{') => self.depth += 1,
                (false, b'}') => {
                    self.closed |= self.depth == 1;
                    self.depth = self.depth.saturating_sub(1);
                }
                _ => {}
            }
        }
    }
}
