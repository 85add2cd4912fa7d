//! One canonical schema per tool, and its renderings for each target.

mod derive;
pub(crate) mod effort;
mod explain;
pub(crate) mod node;
mod render;
mod validate;
mod write;

use std::sync::{Arc, OnceLock};

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, SchemaGenerator};
use serde_json::Value;

pub use explain::Problem;
#[cfg(feature = "catalogue")]
pub(crate) use render::CONSTRAINTS;
pub use render::{Dialect, Strict};
use validate::Validator;

/// A JSON Schema: what arguments are checked against, and what a model is shown.
///
/// Make one from JSON with [`From`], which keeps its meaning as written, or from a type with
/// [`Schema::of`]. Cheap to clone.
#[derive(Clone, Debug)]
pub struct Schema(Arc<Inner>);

#[derive(Debug)]
struct Inner {
    canonical: Value,
    /// Comes from Rust types, where a missing optional value and `null` mean the same.
    derived: bool,
    /// Why it cannot stand for a tool's arguments, if its maker found a reason.
    flaw: Option<Problem>,
    validator: OnceLock<Result<Validator, Problem>>,
    plain: OnceLock<String>,
    strict: [OnceLock<Result<Strict, Problem>>; 2],
}

impl Schema {
    /// The schema of what `T` is parsed from, with objects closed and types written inline.
    pub fn of<T: JsonSchema + ?Sized>() -> Self {
        Self::generated::<T>(generator())
    }

    /// The schema of what `T` is serialised to.
    pub fn of_result<T: JsonSchema + ?Sized>() -> Self {
        Self::generated::<T>(SchemaSettings::draft2020_12().for_serialize().into_generator())
    }

    fn generated<T: JsonSchema + ?Sized>(mut generator: SchemaGenerator) -> Self {
        let mut root = T::json_schema(&mut generator);
        root.insert("$defs".into(), generator.take_definitions(false).into());
        Self::derived(root.to_value())
    }

    /// Takes what schemars wrote, with its definitions under `$defs`.
    pub(crate) fn derived(root: Value) -> Self {
        Self::new(derive::canonical(root), true)
    }

    fn new(canonical: Value, derived: bool) -> Self {
        let (validator, plain, strict) = Default::default();
        Self(Arc::new(Inner { canonical, derived, flaw: None, validator, plain, strict }))
    }

    /// The same schema, which then fails [`verify_as_arguments`](Self::verify_as_arguments).
    pub(crate) fn with_flaw(self, flaw: Problem) -> Self {
        let (validator, plain, strict) = Default::default();
        let (canonical, derived) = (self.0.canonical.clone(), self.0.derived);
        Self(Arc::new(Inner { canonical, derived, flaw: Some(flaw), validator, plain, strict }))
    }

    /// The schema as JSON text, for targets that take all of JSON Schema.
    ///
    /// Required properties come first, and the text is the same in every process.
    pub fn json(&self) -> &str {
        self.0.plain.get_or_init(|| write::schema(&self.shown()))
    }

    /// What [`json`](Self::json) writes, with the order of properties noted in it.
    pub(crate) fn shown(&self) -> Value {
        render::plain(&self.0.canonical, self.0.derived, render::is_noise)
    }

    /// Like [`json`](Self::json), but with the limits of wide number types.
    #[cfg(feature = "catalogue")]
    pub(crate) fn enforced(&self) -> Value {
        let mut schema = render::plain(&self.0.canonical, self.0.derived, render::is_empty);
        node::forget_order(&mut schema);
        schema
    }

    /// The `$schema` that it was written with, which [`json`](Self::json) leaves out.
    #[cfg(feature = "mcp")]
    pub(crate) fn declared_draft(&self) -> Option<&Value> {
        self.0.canonical.get("$schema")
    }

    /// The schema in a provider's strict dialect, with the constraints that the provider refuses
    /// moved into descriptions.
    ///
    /// # Errors
    /// Names the part that the dialect cannot express.
    pub fn strict(&self, dialect: Dialect) -> Result<&Strict, &Problem> {
        let render = || render::strict(&self.0.canonical, self.0.derived, dialect);
        self.0.strict[dialect as usize].get_or_init(render).as_ref()
    }

    /// Checks a value, after mending the slips that lose nothing: `5.0` for `5`, `null` for an
    /// absent property, an enum value in another letter case, an object or array sent as a string.
    ///
    /// # Errors
    /// Every problem that remains.
    pub fn check(&self, value: &mut Value) -> Result<(), Vec<Problem>> {
        self.validator().map_err(|problem| vec![problem.clone()])?.check(value)
    }

    /// What is wrong with a value exactly as it is.
    pub(crate) fn problems(&self, value: &Value) -> Vec<Problem> {
        match self.validator() {
            Ok(validator) => validator.explain(value).problems,
            Err(problem) => vec![problem.clone()],
        }
    }

    /// Checks that this schema can stand for a tool's arguments on any provider.
    pub(crate) fn verify_as_arguments(&self) -> Result<(), Problem> {
        self.validator().map_err(Problem::clone)?;
        validate::argument_root(&self.0.canonical)?;
        self.0.flaw.clone().map_or(Ok(()), Err)
    }

    /// Checks that values can be held to this schema as its maker meant.
    #[cfg(feature = "mcp")]
    pub(crate) fn verify(&self) -> Result<(), Problem> {
        self.validator().map_err(Problem::clone)?;
        self.0.flaw.clone().map_or(Ok(()), Err)
    }

    /// Whether every valid value is an object of one shape.
    pub fn is_object(&self) -> bool {
        self.0.canonical["type"] == "object"
    }

    /// A value of this schema as JSON text, with its keys in the schema's order.
    pub fn write(&self, value: &Value) -> String {
        write::instance(&self.0.canonical, value)
    }

    fn validator(&self) -> Result<&Validator, &Problem> {
        self.0.validator.get_or_init(|| Validator::new(&self.0.canonical)).as_ref()
    }
}

impl From<Value> for Schema {
    fn from(schema: Value) -> Self {
        Self::new(schema, false)
    }
}

/// The generator whose output [`Schema::derived`] takes.
pub(crate) fn generator() -> SchemaGenerator {
    SchemaSettings::draft2020_12().into_generator()
}
