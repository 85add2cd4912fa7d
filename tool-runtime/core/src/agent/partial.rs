//! A view of arguments that are still being written.

use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

/// A new view is due once this share of the text is new, so that all views together read the text
/// about this many times, however finely it is cut.
const STEP: usize = 64;

/// Collects the fragments of [`Event::CallArguments`](crate::Event::CallArguments) for one call.
///
/// The views are for showing progress. They are not validated, and their last string or number may
/// be cut short. No tool runs on them.
///
/// ```
/// use tool_runtime::{PartialArguments, json};
///
/// let mut arguments = PartialArguments::new();
/// let view = arguments.push(r#"{"path": "notes.md", "text": "Dear Ann"#);
/// assert_eq!(view, Some(json!({"path": "notes.md", "text": "Dear Ann"})));
/// ```
#[derive(Clone, Debug, Default)]
pub struct PartialArguments {
    text: String,
    /// How much of the text the last view was made from.
    viewed: usize,
}

impl PartialArguments {
    /// No arguments yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a fragment, and gives a new [`view`](Self::view) if 1/64 of the text has come since the
    /// last. That keeps the total time linear.
    pub fn push(&mut self, fragment: &str) -> Option<Value> {
        self.text.push_str(fragment);
        if (self.text.len() - self.viewed).saturating_mul(STEP) < self.text.len() {
            return None;
        }
        self.viewed = self.text.len();
        self.view()
    }

    /// All of the arguments so far, or `None` if the text is not the start of a JSON object. Each
    /// call reads the whole text.
    pub fn view(&self) -> Option<Value> {
        let (mut view, mut error) = read(&self.text);
        if error.as_ref().is_some_and(|it| it.to_string().starts_with("EOF while parsing a string"))
        {
            // Half an escape is left out. The longest is a pair of surrogates.
            let ends = (self.text.len().saturating_sub(12)..=self.text.len()).rev();
            let mut closed =
                ends.filter_map(|end| Some(read(&format!("{}\"", self.text.get(..end)?))));
            let is_closed =
                |it: &serde_json::Error| it.is_eof() && !it.to_string().contains("a string");
            (view, error) = closed.find(|(_, error)| error.as_ref().is_some_and(is_closed))?;
        }
        view.filter(|view| view.is_object() && error.is_none_or(|error| error.is_eof()))
    }
}

/// As much of a value as serde_json gets through, and the error that stops it.
fn read(text: &str) -> (Option<Value>, Option<serde_json::Error>) {
    let (mut value, mut input) = (None, serde_json::Deserializer::from_str(text));
    let error = SoFar(&mut value).deserialize(&mut input).and_then(|()| input.end()).err();
    (value, error)
}

/// Builds a value in place, so that what has been read outlives an error.
struct SoFar<'a>(&'a mut Option<Value>);

impl<'de> DeserializeSeed<'de> for SoFar<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<(), D::Error> {
        input.deserialize_any(self)
    }
}

macro_rules! scalars {
    ($($method:ident($kind:ty)),*) => {$(
        fn $method<E>(self, value: $kind) -> Result<(), E> {
            *self.0 = Some(value.into());
            Ok(())
        }
    )*};
}

impl<'de> Visitor<'de> for SoFar<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    scalars!(visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64), visit_str(&str));

    fn visit_unit<E>(self) -> Result<(), E> {
        *self.0 = Some(Value::Null);
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut input: A) -> Result<(), A::Error> {
        let (mut items, mut item, mut read) = (Vec::new(), None, Ok(Some(())));
        while let Ok(Some(())) = read {
            read = input.next_element_seed(SoFar(&mut item));
            items.extend(item.take());
        }
        *self.0 = Some(items.into());
        read.map(drop)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut input: A) -> Result<(), A::Error> {
        let (mut entries, mut value) = (Map::new(), None);
        let mut read_all = || {
            while let Some(key) = input.next_key::<String>()? {
                let read = input.next_value_seed(SoFar(&mut value));
                entries.extend(value.take().map(|value| (key, value)));
                read?;
            }
            Ok(())
        };
        let read = read_all();
        *self.0 = Some(entries.into());
        read
    }
}
