//! Reads an untagged `#[input]` enum as the variant that the walk picks.

use std::cell::Cell;
use std::sync::OnceLock;

use schemars::JsonSchema;
use serde::de::value::{MapAccessDeserializer, MapDeserializer};
use serde::de::{Deserialize, Deserializer, Error as _};
use serde_json::json;

use super::{document, generator, unchecked};
use crate::schema::Data;
use crate::schema::document::mark;
use crate::schema::tree::{Node, Shape, Tree};

/// A value as `{index: value}`, from which serde reads one variant of an enum and tries no other.
type Picked<'a> = MapAccessDeserializer<
    MapDeserializer<'a, std::iter::Once<(usize, &'a Data)>, serde_json::Error>,
>;

/// The schemas of one enum's variants, as the items of a tuple.
#[derive(Debug, Default)]
pub struct Variants(OnceLock<Option<Tree>>);

thread_local! {
    /// Making a schema parses its defaults, and one may be of the very same enum.
    static IS_MAKING_SCHEMA: Cell<bool> = const { Cell::new(false) };
}

impl Variants {
    /// The schemas are made on first use.
    pub const fn new() -> Self {
        Self(OnceLock::new())
    }

    /// Tells the checks of a schema that its variant needs none against the others.
    pub fn note_exact(variant: &mut schemars::Schema) {
        variant.insert(mark::EXACT.into(), true.into());
    }

    /// A value that fits no variant exactly is none of a model's, so serde's own order decides.
    pub fn read<'de, T: JsonSchema, D: Deserializer<'de>>(
        &self,
        input: D,
        count: usize,
        read: fn(Picked<'_>) -> serde_json::Result<T>,
    ) -> Result<T, D::Error> {
        let value = Data::deserialize(input)?;
        let read = |index| {
            read(MapAccessDeserializer::new(MapDeserializer::new(std::iter::once((index, &value)))))
        };
        let fitting = self.tree::<T>().map_or_else(Vec::new, |tree| fitting(tree, &value));
        // Later ones get a turn only at a scalar, or a recursive enum would double its work at each level.
        let turns = if matches!(value, Data::Object(_) | Data::List(_)) { 1 } else { count };
        match fitting
            .into_iter()
            .take(turns)
            .map(read)
            .reduce(|first, next| first.or_else(|error| next.map_err(|_| error)))
        {
            Some(read) => read.map_err(D::Error::custom),
            None => (0..count).find_map(|index| read(index).ok()).ok_or_else(|| {
                let name = T::schema_name();
                D::Error::custom(format!("data did not match any variant of untagged enum {name}"))
            }),
        }
    }

    fn tree<T: JsonSchema>(&self) -> Option<&Tree> {
        if self.0.get().is_none() && !IS_MAKING_SCHEMA.replace(true) {
            let source = std::panic::catch_unwind(|| {
                unchecked(|| {
                    let mut root = document::<T>(generator());
                    let (variants, definitions) = (root["anyOf"].take(), root["$defs"].take());
                    json!({"type": "array", "prefixItems": variants, "$defs": definitions})
                })
            });
            IS_MAKING_SCHEMA.set(false);
            let _ = self.0.set(source.ok().and_then(|it| Tree::parse(&it.document, true).ok()));
        }
        self.0.get()?.as_ref()
    }
}

/// The variants whose schemas take `value` as it is.
fn fitting(tree: &Tree, value: &Data) -> Vec<usize> {
    let Shape::List(variants) = &tree.root().shape else { return Vec::new() };
    let fitting = tree.fitting(&variants.first, value);
    if !fitting.is_empty() || !matches!(value, Data::Object(_)) {
        return fitting;
    }
    // A flattened enum is also shown the keys of its neighbours.
    let shapes = Vec::from_iter(variants.first.iter().flat_map(|it| tree.alternatives(it)));
    let is_own = |key: &str| {
        shapes.iter().copied().filter_map(Node::object).any(|it| it.property(key).is_some())
    };
    let own = Data::object(value.entries().iter().filter(|(key, _)| is_own(key)).cloned());
    tree.fitting(&variants.first, &own)
}
