//! What `#[input]` adds to a type's fields, for serde and schemars.

use std::any::type_name;

use schemars::JsonSchema;
use schemars::transform::Transform;
use serde::{Deserialize, Deserializer};

use super::{Depth, Described, Literal};
use crate::schema::derive::note_field;
use crate::schema::document::mark;

#[diagnostic::on_unimplemented(
    message = "a model cannot supply `{Self}`",
    label = "not an argument type",
    note = "if it is your own type, put `#[input]` on it too"
)]
pub trait FieldType<'a>: Deserialize<'a> + JsonSchema {}

#[diagnostic::do_not_recommend]
impl<'a, T: Deserialize<'a> + JsonSchema> FieldType<'a> for T {}

/// Gives the fix ahead of the errors of serde and schemars, which suggest their own derives.
pub const fn field_type<'a, T: FieldType<'a>>() {}

/// What schemars does not write of a field.
pub struct FieldNotes {
    type_name: &'static str,
    has_own_parser: bool,
    default: Option<Literal>,
}

impl FieldNotes {
    pub fn of<T: ?Sized>(has_own_parser: bool, default: Option<Literal>) -> Self {
        Self { type_name: type_name::<T>(), has_own_parser, default }
    }
}

impl Transform for FieldNotes {
    fn transform(&mut self, schema: &mut schemars::Schema) {
        let node = schema.ensure_object();
        note_field(node, self.type_name, self.has_own_parser);
        if let Some(default) = self.default {
            node.entry("default").or_insert(default.to_json());
        }
    }
}

/// The schema of a flattened `Option`. Given only some of its required fields, serde would read
/// `None` and drop them without a word.
#[derive(JsonSchema)]
#[schemars(inline, description = "", transform = or_none)]
pub struct AllOrNone<T> {
    #[serde(flatten)]
    #[schemars(required)]
    _all: T,
}

fn or_none(all: &mut schemars::Schema) {
    if ["required", "oneOf", "anyOf"].iter().any(|keyword| all.get(*keyword).is_some()) {
        *all = schemars::json_schema!({"anyOf": [all, {"properties": {}, mark::EXACT: true}]});
    }
}

impl<T: Described> Described for AllOrNone<T> {
    type At<D: Depth> = T::At<D>;
}

/// The parser of a flattened `Option`. serde's own takes any error for `None`.
pub fn none_if_absent<'de, T: Deserialize<'de>, D: Deserializer<'de>>(
    fields: D,
) -> Result<Option<T>, D::Error> {
    // With [`AllOrNone`], these arise only if none of its fields is there.
    const ABSENT: [&str; 3] = ["missing field", "no variant of enum", "data did not match any"];
    match T::deserialize(fields) {
        Err(error) if ABSENT.iter().any(|words| error.to_string().starts_with(words)) => Ok(None),
        read => read.map(Some),
    }
}
