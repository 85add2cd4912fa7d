//! Answers of the app's own type.

use std::borrow::Cow;

use schemars::{JsonSchema, SchemaGenerator, json_schema};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;

use super::Reply;
use crate::conversation::machine::{Finish, Machine};
use crate::conversation::{Error, ErrorKind, Message, Part};
use crate::schema::derive::{self, Parser};
use crate::schema::{Data, Problem, Schema};

/// A finished answer of the type `T`: see [`Run::answer`](crate::Run::answer).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Answer<T> {
    /// The answer, which has passed `T`'s schema.
    pub value: T,
    /// The reply that it was read from, with the conversation and usage.
    pub reply: Reply,
}

/// The form that a run's answer must have.
#[derive(Clone)]
pub(super) struct Format {
    pub(super) schema: Schema,
    /// Providers want an object, so any other type travels under the key `value`.
    wrapped: bool,
    parse: fn(&Data) -> Result<(), Problem>,
}

struct Wrapped<T>(T);

impl<T: JsonSchema> JsonSchema for Wrapped<T> {
    fn schema_name() -> Cow<'static, str> {
        "Answer".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> schemars::Schema {
        json_schema!({"type": "object", "properties": {"value": generator.subschema_for::<T>()}, "required": ["value"]})
    }
}

impl Format {
    pub(super) fn of<T: DeserializeOwned + JsonSchema>() -> Self {
        let (bare, parse) =
            (Schema::of::<T>(), (|value| value.to::<T>().map(drop)) as fn(&Data) -> _);
        let wrapped = !bare.is_object();
        let generate = || match wrapped {
            true => derive::document::<Wrapped<T>>(derive::generator()),
            false => derive::document::<T>(derive::generator()),
        };
        let parser = Parser { name: wrapped.then_some("value"), member: None, parse };
        Self { schema: Schema::derived(generate, &[parser]), wrapped, parse }
    }

    pub(super) fn verify(&self) -> Result<(), Problem> {
        self.schema.verify()
    }

    /// For a provider that cannot enforce the schema.
    pub(super) fn instruction(&self) -> String {
        format!(
            "Give your final answer as JSON alone, matching this schema: {}",
            self.schema.json()
        )
    }

    /// The answer as a value that parses, or what is wrong with it.
    pub(super) fn read(&self, machine: &Machine) -> Result<Value, String> {
        match &machine.ending {
            Some(Ok(Finish::Tool(text))) if self.wrapped => {
                self.check(&format!(r#"{{"value":{text}}}"#))
            }
            Some(Ok(Finish::Tool(text))) => self.check(text),
            _ => {
                let parts: Vec<_> =
                    machine.conversation().last_reply().iter().flat_map(Message::parts).collect();
                let texts = parts.iter().rev().map(|part| match part {
                    Part::Content(content) => content.as_text(),
                    _ => None,
                });
                let mut texts: Vec<_> =
                    texts.skip_while(Option::is_none).map_while(|text| text).collect();
                texts.reverse();
                // The answer is the last block, unless citations have cut it into several.
                let whole = texts.concat();
                match serde_json::from_str::<IgnoredAny>(unfenced(&whole)) {
                    Ok(_) => self.check(&whole),
                    Err(_) => self.check(texts.last().unwrap_or(&"")),
                }
            }
        }
    }

    fn check(&self, text: &str) -> Result<Value, String> {
        let value =
            Data::parse(unfenced(text)).map_err(|error| format!("it is not JSON ({error})"))?;
        let value = self.schema.judge(value).map_err(|problems| {
            problems.iter().take(50).map(ToString::to_string).collect::<Vec<_>>().join("; ")
        })?;
        let value = value.get("value").filter(|_| self.wrapped).unwrap_or(&value);
        (self.parse)(value).map(|()| value.to_value()).map_err(|problem| problem.to_string())
    }
}

fn unfenced(text: &str) -> &str {
    let fenced = text.trim().strip_prefix("```").and_then(|rest| rest.strip_suffix("```"));
    fenced.map_or(text, |inner| inner.trim_start_matches("json"))
}

impl Machine {
    /// Like [`take_reply`](Self::take_reply), for a run that was asked for a `T`.
    ///
    /// # Errors
    /// The run ended without such an answer.
    pub fn take_answer<T: DeserializeOwned>(&mut self) -> Result<Answer<T>, Error> {
        let reply = self.take_reply()?;
        match serde_path_to_error::deserialize(self.answer.take()) {
            Ok(value) => Ok(Answer { value, reply }),
            Err(why) => {
                let (why, usage) = (ErrorKind::InvalidAnswer(why.to_string()), reply.usage());
                Err(Error::new(why, reply.into_conversation(), usage))
            }
        }
    }
}
