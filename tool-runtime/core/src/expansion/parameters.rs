//! The schema of a function's parameters.

use std::any::type_name;
use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};

use schemars::transform::Transform;
use schemars::{JsonSchema, SchemaGenerator};
use serde::de::{self, Deserialize, Deserializer, Visitor};
use serde_json::{Map, Value, json};

use super::{Fallback, FieldNotes, Rules};
use crate::schema::derive::{self, Parser};
use crate::schema::{Data, Problem, Schema};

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

/// A doc comment, which may hold a whole file, as a description.
pub fn description(docs: &str) -> String {
    docs.replace('\u{feff}', "").replace("\r\n", "\n").trim().to_owned()
}

/// Makes a schema, or says why not. serde and schemars get a field's default from a function that
/// cannot fail, so one that does not parse can only unwind.
pub(super) fn generate<T>(make: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(make))
        .map_err(|panic| panic.downcast().map_or_else(|_| "it panicked".into(), |text| *text))
}

type Parse = fn(&Data) -> Result<(), Problem>;
type Generate = fn(&mut SchemaGenerator) -> schemars::Schema;

pub struct Parameters {
    generator: SchemaGenerator,
    properties: Map<String, Value>,
    order: Vec<&'static str>,
    required: Vec<&'static str>,
    flattened: Vec<(&'static str, Value)>,
    parsers: Vec<Parser>,
    flaw: Option<Problem>,
}

impl Parameters {
    /// `declare` runs a second time if there are defaults, to see which of them change.
    pub fn schema(declare: fn(&mut Self)) -> Schema {
        let declared = || {
            let (properties, order, required, flattened, parsers, flaw) = Default::default();
            let generator = derive::generator();
            let mut all = Self { generator, properties, order, required, flattened, parsers, flaw };
            declare(&mut all);
            all
        };
        let mut first = declared();
        let (parsers, flaw) = (first.parsers.clone(), first.flaw.take().or_else(|| first.clash()));
        let first = Cell::new(Some(first));
        let schema = Schema::derived(|| first.take().unwrap_or_else(declared).document(), &parsers);
        flaw.into_iter().fold(schema, |schema, flaw| schema.with_flaw(flaw))
    }

    /// `own_default` is the value of `Default::default()`, if it has one and that can be written.
    pub fn add<'a, T: Argument<'a, Written>, Written: ?Sized>(
        &mut self,
        name: &'static str,
        docs: &str,
        rules: Rules,
        own_default: Option<Value>,
        parse: Parse,
    ) {
        let mut property = self.generate(name, SchemaGenerator::subschema_for::<T>);
        FieldNotes::of::<T>(false, None).transform(&mut property);
        if let Some(default) = own_default.filter(|default| !default.is_null()) {
            property.insert("default".into(), default);
        }
        if matches!(rules.default, Fallback::None) && T::deserialize(Absent).is_err() {
            self.required.push(name);
        }
        self.add_property(name, docs, rules, property, parse);
    }

    fn add_property(
        &mut self,
        name: &'static str,
        docs: &str,
        mut rules: Rules,
        mut property: schemars::Schema,
        parse: Parse,
    ) {
        let description = description(docs);
        if !description.is_empty() {
            property.insert("description".into(), description.into());
        }
        rules.transform(&mut property);
        if let Fallback::Written(default) = rules.default
            && let Ok(Err(refusal)) = Data::read(&default.to_json()).map(|default| parse(&default))
        {
            let Problem { path, message } = refusal.under(name);
            self.flaw
                .get_or_insert(Problem::new(path, format!("is wrong: {message} (in its default)")));
        }
        self.order.push(name);
        self.properties.insert(name.into(), property.to_value());
        self.parsers.push(Parser { name: Some(name), member: None, parse });
    }

    pub fn flatten<'a, T: Argument<'a, Written>, Written: ?Sized>(
        &mut self,
        name: &'static str,
        parse: Parse,
    ) {
        let mut fields = self.generate(name, T::json_schema);
        // A newtype's schema only refers to what it holds.
        let held = fields.get("$ref").and_then(Value::as_str).and_then(|to| to.rsplit('/').next());
        if let Some(Value::Object(held)) =
            held.and_then(|held| self.generator.definitions().get(held))
        {
            fields = held.clone().into();
        }
        // The tool's own description says what the whole is.
        fields.ensure_object().retain(|keyword, _| keyword != "title" && keyword != "description");
        let is_union = ["anyOf", "oneOf", "allOf"].iter().any(|it| fields.get(*it).is_some());
        if is_union || fields.get("type").is_none_or(|kind| kind != "object") {
            let (ty, fix) =
                (type_name::<Written>(), "remove `flatten`, and describe the parameter");
            let message =
                format!("cannot be flattened, because `{ty}` is not one plain struct; {fix}");
            self.flaw.get_or_insert(Problem::new(name, message));
        }
        self.parsers.push(Parser { name: None, member: Some(self.flattened.len()), parse });
        self.flattened.push((name, fields.to_value()));
    }

    fn generate(&mut self, name: &str, make: Generate) -> schemars::Schema {
        generate(|| make(&mut self.generator)).unwrap_or_else(|why| {
            self.flaw.get_or_insert(Problem::new(name, format!("has no schema: {why}")));
            schemars::Schema::default()
        })
    }

    /// A flattened field with the name of a parameter or of another such field, or a flattened
    /// struct that would refuse or take the fields of another.
    fn clash(&self) -> Option<Problem> {
        let minds_others = |fields: &Value| fields.get("additionalProperties").is_some();
        if let [_, _, ..] = self.flattened[..]
            && let Some((name, _)) = self.flattened.iter().find(|(_, it)| minds_others(it))
        {
            let why = "refuses or takes unknown fields, so no other parameter can be flattened";
            return Some(Problem::new(*name, format!("{why}; remove `flatten` from one")));
        }
        let mut names = std::collections::BTreeSet::from_iter(self.properties.keys());
        self.flattened.iter().find_map(|(owner, fields)| {
            let name = fields["properties"].as_object()?.keys().find(|name| !names.insert(name))?;
            Some(Problem::new(
                name,
                format!("is a field of `{owner}` and another parameter too; rename one"),
            ))
        })
    }

    fn document(mut self) -> Value {
        let mut root =
            json!({"type": "object", "required": self.required, "propertyOrder": self.order});
        root["properties"] = self.properties.into();
        root["$defs"] = self.generator.take_definitions(false).into();
        if !self.flattened.is_empty() {
            root["allOf"] = self.flattened.into_iter().map(|(_, fields)| fields).collect();
        }
        root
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
