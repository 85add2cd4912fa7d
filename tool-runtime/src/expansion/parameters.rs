//! A function's parameters: their schema, and their values in one call.

use schemars::transform::Transform;
use schemars::{JsonSchema, SchemaGenerator};
use serde::de::{self, Deserialize, Deserializer, Visitor};
use serde_json::{Map, Value, json};

use super::{Fallback, Rules, foreign};
use crate::schema::{self, Problem, Schema};
use crate::{Call, Output, ToolError, ToolErrorKind};

/// `Written` is the type to name in the error: `T` where `Self` is the `Box<T>` behind a `&T`.
#[diagnostic::on_unimplemented(
    message = "a model cannot supply `{Written}`",
    label = "not an argument type",
    note = "if it is your own type, put `#[input]` on it; if the app supplies it, put `#[context]` on the parameter",
    note = "another crate's type needs `Deserialize` and `JsonSchema`: look for a `serde` feature of that crate, and a feature of `schemars` named after it"
)]
pub trait Argument<'a, Written: ?Sized>: Deserialize<'a> + JsonSchema {}

#[diagnostic::do_not_recommend]
impl<'a, T: Deserialize<'a> + JsonSchema, Written: ?Sized> Argument<'a, Written> for T {}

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

/// The schema of a flattened `Option`. Given only some of its required fields, serde would read
/// `None` and drop them without a word.
pub fn all_or_none(schema: &mut schemars::Schema) {
    if ["required", "oneOf", "anyOf"].iter().any(|keyword| schema.get(*keyword).is_some()) {
        *schema = schemars::json_schema!({"anyOf": [schema, {}]});
    }
}

/// A doc comment, which may hold a whole file, as a description.
pub fn description(docs: &str) -> String {
    docs.replace('\u{feff}', "").replace("\r\n", "\n").trim().to_owned()
}

pub struct Parameters {
    generator: SchemaGenerator,
    properties: Map<String, Value>,
    order: Vec<&'static str>,
    required: Vec<&'static str>,
    defaults: Map<String, Value>,
    flaw: Option<Problem>,
}

impl Parameters {
    #[expect(clippy::new_without_default, reason = "only generated code calls it")]
    pub fn new() -> Self {
        let (properties, order, required, defaults, flaw) = Default::default();
        Self { generator: schema::generator(), properties, order, required, defaults, flaw }
    }

    pub fn with<'a, T: Argument<'a, Written>, Written: ?Sized>(
        mut self,
        name: &'static str,
        docs: &str,
        rules: Rules,
    ) -> Self {
        let property = self.generate(name, SchemaGenerator::subschema_for::<T>);
        self.add(name, docs, rules, property, T::deserialize(Absent).is_ok())
    }

    fn generate(
        &mut self,
        name: &str,
        make: fn(&mut SchemaGenerator) -> schemars::Schema,
    ) -> schemars::Schema {
        foreign::generate(|| make(&mut self.generator)).unwrap_or_else(|why| {
            self.flaw.get_or_insert(Problem::new(name, format!("has no schema: {why}")));
            schemars::Schema::default()
        })
    }

    fn add(
        mut self,
        name: &'static str,
        docs: &str,
        mut rules: Rules,
        mut property: schemars::Schema,
        may_be_absent: bool,
    ) -> Self {
        let description = description(docs);
        if !description.is_empty() {
            property.insert("description".into(), description.into());
        }
        rules.transform(&mut property);
        match rules.default {
            Fallback::None if !may_be_absent => self.required.push(name),
            Fallback::Written(value) => _ = self.defaults.insert(name.into(), value.to_json()),
            Fallback::None | Fallback::OfType => {}
        }
        self.order.push(name);
        self.properties.insert(name.into(), property.to_value());
        self
    }

    pub fn schema(mut self) -> Schema {
        let root = json!({
            "type": "object",
            "properties": self.properties,
            "required": self.required,
            "propertyOrder": self.order,
            "$defs": self.generator.take_definitions(false),
        });
        let misfit = self.flaw.or_else(|| foreign::misfit_rule(&root, &root));
        let schema = Schema::derived(root);
        match misfit.or_else(|| foreign::misfit_default(&schema, self.defaults)) {
            Some(problem) => schema.with_flaw(problem),
            None => schema,
        }
    }
}

/// A missing key as serde's derives see it: only an `Option`, under any name, can be made of it.
struct Absent;

impl<'de> Deserializer<'de> for Absent {
    type Error = de::value::Error;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Self::Error> {
        Err(de::Error::custom("absent"))
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Self::Error> {
        visitor.visit_none()
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf unit
        unit_struct newtype_struct seq tuple tuple_struct map struct enum identifier ignored_any
    }
}

/// Parses a call's arguments one by one, and keeps the errors to tell them all at once.
pub struct Reader<'a> {
    call: &'a Call,
    errors: Vec<ToolError>,
}

impl<'a> Reader<'a> {
    pub fn new(call: &'a Call) -> Self {
        Self { call, errors: Vec::new() }
    }

    pub fn read<T: Argument<'a, Written>, Written: ?Sized>(&mut self, name: &str) -> Option<T> {
        self.call.argument(name).map_err(|error| self.errors.push(error)).ok()
    }

    pub fn read_or<T: Argument<'a, Written>, Written: ?Sized>(
        &mut self,
        name: &str,
        default: &'a Value,
    ) -> Option<T> {
        if self.is_given(name) {
            return self.read(name);
        }
        let unfit = |error| {
            let message = format!("The tool's default for `{name}` is wrong: {error}.");
            self.errors.push(ToolError::of(ToolErrorKind::Misconfigured, message));
        };
        T::deserialize(default).map_err(unfit).ok()
    }

    pub fn read_or_else<T: Argument<'a, Written>, Written: ?Sized>(
        &mut self,
        name: &str,
        default: fn() -> T,
    ) -> Option<T> {
        if self.is_given(name) { self.read(name) } else { Some(default()) }
    }

    fn is_given(&self, name: &str) -> bool {
        !self.call.arguments()[name].is_null()
    }

    pub fn refusal(self) -> Result<Output, ToolError> {
        Err(ToolError::invalid_arguments(self.errors))
    }
}

#[diagnostic::on_unimplemented(
    message = "`{Self}` has no default",
    label = "needs `Default`",
    note = "derive `Default` for it, or give the value: `default = ..`"
)]
pub trait HasDefault: Default {}

#[diagnostic::do_not_recommend]
impl<T: Default> HasDefault for T {}

pub fn default_of<T: HasDefault>() -> T {
    T::default()
}

#[diagnostic::on_unimplemented(
    message = "each call needs its own `{Self}`, which cannot be cloned",
    label = "taken by value",
    note = "take it as `&{Self}`, or as `Arc<{Self}>`"
)]
pub trait OwnedContext: Clone + 'static {}

#[diagnostic::do_not_recommend]
impl<T: Clone + 'static> OwnedContext for T {}

pub fn cloned<T: OwnedContext>(call: &Call) -> Result<T, ToolError> {
    call.context().cloned()
}
