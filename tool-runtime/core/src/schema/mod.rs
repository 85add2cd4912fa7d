//! One schema per tool: what judges its arguments, and its renderings for each target.

mod data;
pub(crate) mod derive;
mod dialect;
pub mod document;
mod judge;
mod limit;
mod strict;
mod tree;
mod write;

use std::sync::{Arc, OnceLock};

pub(crate) use data::Data;
#[cfg(feature = "agent")]
pub(crate) use data::MAX_DEPTH;
use derive::{Doubt, Parser};
pub use dialect::{Dialect, DialectRules};
use document::mark;
use judge::General;
pub use judge::Problem;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};
pub use strict::Strict;
use tree::Tree;

/// A JSON Schema: what arguments are checked against, and what a model is shown.
///
/// Make one from JSON with [`From`], which keeps its meaning as written, or from a type with
/// [`Schema::of`]. Cheap to clone.
#[derive(Clone, Debug)]
pub struct Schema(Arc<Inner>);

#[derive(Debug)]
struct Inner {
    source: Source,
    parsed: OnceLock<Result<Parsed, Problem>>,
    plain: OnceLock<String>,
    strict: OnceLock<Box<Rendering>>,
}

/// A list that only grows, so that each rendering can be lent out.
#[derive(Debug)]
struct Rendering {
    dialect: Dialect,
    strict: Result<Strict, Problem>,
    next: OnceLock<Box<Self>>,
}

#[derive(Clone, Debug, Default)]
struct Source {
    document: Value,
    is_derived: bool,
    /// Why values cannot be held to it, if its maker found a reason.
    flaw: Option<Problem>,
    doubts: Vec<Doubt>,
}

#[derive(Debug)]
struct Parsed {
    tree: Tree,
    /// Judges what the tree leaves out.
    general: Option<General>,
    flaw: Option<Problem>,
}

impl Schema {
    /// The schema of what `T` is parsed from, with objects closed and types written inline.
    pub fn of<T: JsonSchema + ?Sized>() -> Self {
        Self::derived(|| derive::document::<T>(derive::generator()), &[])
    }

    /// The schema of what `T` is serialised to.
    pub fn of_result<T: JsonSchema + ?Sized>() -> Self {
        let generator = || SchemaSettings::draft2020_12().for_serialize().into_generator();
        Self::new(derive::unchecked(|| derive::document::<T>(generator())))
    }

    /// Takes what schemars writes, with its definitions under `$defs`, and the `parsers` that will
    /// read the values.
    pub(crate) fn derived(generate: impl Fn() -> Value, parsers: &[Parser]) -> Self {
        Self::new(derive::checked(generate, parsers))
    }

    fn new(source: Source) -> Self {
        let (parsed, plain, strict) = Default::default();
        Self(Arc::new(Inner { source, parsed, plain, strict }))
    }

    /// The same schema, which then fails [`verify`](Self::verify).
    pub(crate) fn with_flaw(&self, flaw: Problem) -> Self {
        Self::new(Source { flaw: Some(flaw), ..self.0.source.clone() })
    }

    fn document(&self) -> &Value {
        &self.0.source.document
    }

    /// The schema as JSON text, for targets that take all of JSON Schema.
    ///
    /// Required properties come first, and the text is the same in every process.
    pub fn json(&self) -> &str {
        self.0.plain.get_or_init(|| {
            let mut schema = self.shown();
            // OpenAI refuses a list without `items`, even in a tool that is not strict.
            document::for_each_node(&mut schema, &mut |node| {
                if document::has_type(node, "array") {
                    node.entry("items").or_insert(json!({}));
                }
            });
            write::schema(&schema)
        })
    }

    /// What a model or a reader is shown, as a value to walk through.
    ///
    /// A `Value` may sort its keys, so objects can have the extra keyword `propertyOrder`, which
    /// [`document::properties`] reads. To send the schema, use [`json`](Self::json).
    pub fn shown(&self) -> Value {
        self.without(document::is_noise)
    }

    /// What values are held to. Unlike [`json`](Self::json), it keeps the limits that tell a model
    /// nothing, such as the range of an `i64`.
    pub fn enforced(&self) -> Value {
        let mut schema = self.without(document::is_empty);
        document::for_each_node(&mut schema, &mut |node| _ = node.remove(document::ORDER));
        schema
    }

    /// A derived schema loses the `unwanted` keywords, and a written one only our own.
    fn without(&self, unwanted: fn(&str, &Value) -> bool) -> Value {
        let (mut schema, is_derived) = (self.document().clone(), self.0.source.is_derived);
        document::for_each_node(&mut schema, &mut |node| {
            node.retain(|keyword, value| {
                !(mark::is_mark(keyword) || is_derived && unwanted(keyword, value))
            });
        });
        if let Value::Object(root) = &mut schema
            && document::has_type(root, "object")
        {
            root.remove("$schema");
            root.entry("properties").or_insert(json!({}));
        }
        schema
    }

    /// The `$schema` that it was written with, which [`json`](Self::json) leaves out.
    pub fn declared_draft(&self) -> Option<&Value> {
        self.document().get("$schema")
    }

    /// The schema in a provider's strict dialect, with the constraints that the provider refuses
    /// moved into descriptions.
    ///
    /// # Errors
    /// Names the part that the dialect cannot express.
    pub fn strict(&self, dialect: Dialect) -> Result<&Strict, &Problem> {
        let (tree, mut slot) = (&self.parsed()?.tree, &self.0.strict);
        loop {
            let known = slot.get_or_init(|| {
                let strict = strict::render(self.document(), tree, dialect.rules());
                Box::new(Rendering { dialect, strict, next: OnceLock::new() })
            });
            if known.dialect == dialect {
                return known.strict.as_ref();
            }
            slot = &known.next;
        }
    }

    /// Checks a value and makes it canonical, as it would reach a function.
    ///
    /// That mends the slips that lose nothing: `5.0` for `5`, `null` for an absent property, an
    /// enum value in another letter case, an object or array sent as a string. The schema of a
    /// Rust type also fills in defaults.
    ///
    /// # Errors
    /// Every problem that remains.
    pub fn check(&self, value: &mut Value) -> Result<(), Vec<Problem>> {
        *value = self.judge(read(value)?)?.to_value();
        Ok(())
    }

    pub(crate) fn judge(&self, value: Data) -> Result<Data, Vec<Problem>> {
        let parsed = self.parsed().map_err(|problem| vec![problem.clone()])?;
        let value = parsed.tree.judge(value)?;
        let mut problems = parsed.general.as_ref().map_or(Vec::new(), |it| it.problems(&value));
        problems.extend(self.0.source.doubts.iter().filter_map(|doubt| doubt.confirmed_by(&value)));
        if problems.is_empty() { Ok(value) } else { Err(problems) }
    }

    /// Whether two canonical values may give the function the same.
    #[cfg(feature = "agent")]
    pub(crate) fn may_be_same(&self, values: [&Data; 2]) -> bool {
        self.parsed().is_ok_and(|parsed| parsed.tree.may_be_same(values))
    }

    /// What is wrong with a value exactly as it is.
    pub(crate) fn problems(&self, value: &Value) -> Vec<Problem> {
        match (self.parsed(), read(value)) {
            (Err(problem), _) => vec![problem.clone()],
            (_, Err(problems)) => problems,
            (Ok(Parsed { tree, general, .. }), Ok(value)) => {
                let mut problems = tree.problems(tree.root(), &value);
                problems.extend(general.iter().flat_map(|general| general.problems(&value)));
                problems
            }
        }
    }

    /// Checks that values can be held to this schema as its maker meant.
    ///
    /// [`Tool::verify`](crate::Tool::verify) also checks what providers demand of a schema.
    ///
    /// # Errors
    /// The first fault, such as a keyword that needs the feature `json-schema`.
    pub fn verify(&self) -> Result<(), Problem> {
        let flaw = self.parsed().map_or_else(Some, |parsed| parsed.flaw.as_ref());
        self.0.source.flaw.as_ref().or(flaw).cloned().map_or(Ok(()), Err)
    }

    /// Also checks what providers demand of the root of a tool's schema, strict or not.
    pub(crate) fn verify_as_arguments(&self) -> Result<(), Problem> {
        self.verify()?;
        let root = self.document();
        if !self.is_object() || ["anyOf", "oneOf", "allOf"].iter().any(|it| root.get(it).is_some())
        {
            let fix = "must be a plain `\"type\": \"object\"`; put a union or other value under a property";
            return Err(Problem::new("", fix));
        }
        let allowed = |c: char| c.is_ascii_alphanumeric() || "_-.".contains(c);
        let mut names = root["properties"].as_object().into_iter().flat_map(|all| all.keys());
        match names.find(|name| !(1..=64).contains(&name.len()) || !name.chars().all(allowed)) {
            Some(name) => {
                Err(Problem::new(name, "needs a name of 1 to 64 letters, digits, `_`, `-` or `.`"))
            }
            None => Ok(()),
        }
    }

    /// Whether it has a keyword, such as `if`, that is judged only with the feature `json-schema`.
    pub fn needs_json_schema(&self) -> bool {
        Tree::parse(self.document(), false).is_ok_and(|tree| !tree.left_out.is_empty())
    }

    /// Whether every valid value is an object of one shape.
    pub fn is_object(&self) -> bool {
        self.document()["type"] == "object"
    }

    /// A value of this schema as JSON text, with its keys in the schema's order.
    pub fn write(&self, value: &Value) -> String {
        let tree = self.parsed().ok().map(|parsed| &parsed.tree).filter(|tree| tree.is_derived);
        let bare = tree.and_then(|tree| tree.without_needless_nulls(&read(value).ok()?));
        write::instance(self.document(), bare.map(|bare| bare.to_value()).as_ref().unwrap_or(value))
    }

    fn parsed(&self) -> Result<&Parsed, &Problem> {
        self.0.parsed.get_or_init(|| Parsed::new(&self.0.source)).as_ref()
    }
}

impl Parsed {
    fn new(Source { document, is_derived, .. }: &Source) -> Result<Self, Problem> {
        let tree = Tree::parse(document, *is_derived)?;
        let general = tree.left_out.first().map(|it| General::new(document, it)).transpose()?;
        let empty =
            tree.nodes().into_iter().find(|(_, node)| node.options().is_some_and(<[_]>::is_empty));
        let empty =
            empty.map(|(path, _)| Problem::new(path, "has an empty list of allowed values"));
        let flaw = empty.or_else(|| misfit_default(document, &tree));
        Ok(Self { tree, general, flaw })
    }
}

fn misfit_default(document: &Value, tree: &Tree) -> Option<Problem> {
    tree.properties().find_map(|(path, property)| {
        let default = property.default.as_ref()?;
        document.pointer(&property.node.at)?.get(mark::WRITTEN)?;
        let Problem { path, message } = tree.problems(&property.node, default).pop()?.under(&path);
        Some(Problem::new(path, format!("{message} (in its default)")))
    })
}

fn read(value: &Value) -> Result<Data, Vec<Problem>> {
    Data::read(value).map_err(|error| vec![Problem::new("", format!("cannot be read: {error}"))])
}

impl From<Value> for Schema {
    fn from(document: Value) -> Self {
        Self::new(Source { document, ..Source::default() })
    }
}
