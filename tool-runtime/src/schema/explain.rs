//! Puts validation errors into words that a model can act on, and spots the slips among them.

use std::fmt;

use jsonschema::ValidationError;
use jsonschema::error::ValidationErrorKind as Kind;
use jsonschema::paths::{Location, LocationSegment};
use serde_json::Value;

use super::node::{self, tag_of};

/// One thing wrong with a value or a schema.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub struct Problem {
    /// Where, such as `edits[2].text`. Empty for the whole.
    pub path: String,
    /// What is wrong there.
    pub message: String,
}

impl Problem {
    pub(crate) fn new(path: impl Into<String>, message: impl Into<String>) -> Self {
        Self { path: path.into(), message: message.into() }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.path.as_str() {
            "" => f.write_str(&self.message),
            path => write!(f, "`{path}` {}", self.message),
        }
    }
}

/// A change that loses nothing and may make a value valid.
pub(super) struct Mend {
    at: Location,
    /// `None` removes the property.
    value: Option<Value>,
}

impl Mend {
    pub(super) fn apply(self, root: &mut Value) {
        let pointer = self.at.as_str();
        if let Some(value) = self.value {
            root.pointer_mut(pointer).into_iter().for_each(|old| *old = value.clone());
        } else if let Some((parent, _)) = pointer.rsplit_once('/')
            && let Some(Value::Object(parent)) = root.pointer_mut(parent)
            && let Some(key) = self.at.segments().last()
        {
            parent.remove(&key.to_string());
        }
    }
}

pub(super) struct Explainer<'a> {
    root: &'a Value,
    pub(super) problems: Vec<Problem>,
    pub(super) mends: Vec<Mend>,
}

impl<'a> Explainer<'a> {
    pub(super) fn new(root: &'a Value) -> Self {
        Self { root, problems: Vec::new(), mends: Vec::new() }
    }

    pub(super) fn explain(&mut self, error: &ValidationError<'_>) {
        let (at, got) = (error.instance_path(), &**error.instance());
        let holder = error.schema_path().as_str().rsplit_once('/').map(|(holder, _)| holder);
        let schema = holder.and_then(|holder| self.root.pointer(holder)).unwrap_or(&Value::Null);
        if got.is_null() && is_declared_property(error) {
            self.mends.push(Mend { at: at.clone(), value: None });
        }
        let expected = match error.kind() {
            Kind::Required { property: Value::String(name) } => {
                let expected = self.summary(&schema["properties"][name]);
                return self.report(&at.join(name), format!("is missing; expected {expected}"));
            }
            Kind::AdditionalProperties { unexpected }
            | Kind::UnevaluatedProperties { unexpected } => {
                return self.unknown_keys(at, unexpected, schema);
            }
            Kind::AnyOf { context } | Kind::OneOfNotValid { context } => {
                return self.union(at, got, schema, context);
            }
            Kind::Enum { options } => {
                return self.not_listed(at, got, options.as_array().map_or(&[], Vec::as_slice));
            }
            Kind::Constant { expected_value } => {
                return self.not_listed(at, got, std::slice::from_ref(expected_value));
            }
            Kind::Type { .. } => return self.wrong_shape(at, got, schema),
            Kind::Minimum { limit } => format!("at least {limit}"),
            Kind::Maximum { limit } => format!("at most {limit}"),
            Kind::ExclusiveMinimum { limit } => format!("more than {limit}"),
            Kind::ExclusiveMaximum { limit } => format!("less than {limit}"),
            Kind::MinLength { limit } => format!("at least {limit} characters"),
            Kind::MaxLength { limit } => format!("at most {limit} characters"),
            Kind::MinItems { limit } => format!("at least {limit} items"),
            Kind::MaxItems { limit } => format!("at most {limit} items"),
            Kind::Pattern { pattern } => format!("a string that matches {pattern}"),
            Kind::Not { schema } if schema.get("const").is_some() => {
                format!("anything but {}", schema["const"])
            }
            Kind::Format { format } => format!("a valid {format}"),
            _ => return self.report(at, format!("is wrong: {}", error.masked_with(excerpt(got)))),
        };
        self.mismatch(at, got, &expected);
    }

    fn report(&mut self, at: &Location, message: String) {
        let mut path = String::new();
        for segment in at.segments() {
            path += &match segment {
                LocationSegment::Index(index) => format!("[{index}]"),
                LocationSegment::Property(name) if path.is_empty() => shorten(&name),
                LocationSegment::Property(name) => format!(".{}", shorten(&name)),
            };
        }
        self.problems.push(Problem::new(path, message));
    }

    fn mismatch(&mut self, at: &Location, got: &Value, expected: &str) {
        self.report(at, format!("is wrong: expected {expected}, got {}", excerpt(got)));
    }

    fn unknown_keys(&mut self, at: &Location, keys: &[String], schema: &Value) {
        let message = match property_names(schema).as_str() {
            "" => "is an unknown key; expected none".to_owned(),
            known => format!("is an unknown key; expected one of {known}"),
        };
        keys.iter().for_each(|key| self.report(&at.join(key), message.clone()));
    }

    fn not_listed(&mut self, at: &Location, got: &Value, options: &[Value]) {
        if let Some(got) = got.as_str().map(str::to_lowercase) {
            let mut alike =
                options.iter().filter(|o| o.as_str().is_some_and(|o| o.to_lowercase() == got));
            if let (Some(only), None) = (alike.next(), alike.next()) {
                self.mends.push(Mend { at: at.clone(), value: Some(only.clone()) });
            }
        }
        self.mismatch(at, got, &one_of(options));
    }

    fn wrong_shape(&mut self, at: &Location, got: &Value, schema: &Value) {
        let decoded = got.as_str().and_then(|text| serde_json::from_str::<Value>(text).ok());
        if let Some(decoded) = decoded
            && (decoded.is_object() && self.admits(schema, "object")
                || decoded.is_array() && self.admits(schema, "array"))
        {
            self.mends.push(Mend { at: at.clone(), value: Some(decoded) });
        }
        // The `enum` or `const` beside this `type` fails too, and says more.
        if schema.get("enum").or(schema.get("const")).is_none() {
            self.mismatch(at, got, &self.summary(schema));
        }
    }

    /// Explains the branch that the value was meant for, or else lists them all.
    fn union(
        &mut self,
        at: &Location,
        got: &Value,
        schema: &Value,
        tried: &[Vec<ValidationError<'_>>],
    ) {
        let here = |error: &&ValidationError<'_>| error.instance_path() == at;
        let other_shape = |error: &ValidationError<'_>| {
            matches!(error.kind(), Kind::Type { .. } | Kind::FalseSchema)
        };
        let weight = |error: &ValidationError<'_>| match error.kind() {
            Kind::AdditionalProperties { unexpected } => unexpected.len(),
            _ => 1,
        };
        let mut ranked: Vec<_> = (tried.iter())
            .filter(|errors| !errors.iter().filter(here).any(other_shape))
            .map(|errors| {
                ((errors.iter().filter(here).map(weight).sum::<usize>(), errors.len()), errors)
            })
            .collect();
        ranked.sort_by_key(|(rank, _)| *rank);
        if let Some((best, errors)) = ranked.first()
            && ranked.get(1).is_none_or(|(next, _)| next > best || best.0 == 0)
        {
            return errors.iter().for_each(|error| self.explain(error));
        }
        let tags: Vec<_> = self.branches(schema).filter_map(tag_of).collect();
        match tags.first().and_then(|(name, _)| Some((name, got.get(name)?))) {
            Some((name, tag)) if ranked.is_empty() => {
                let options: Vec<_> = tags.iter().map(|(_, tag)| (*tag).clone()).collect();
                self.not_listed(&at.join(*name), tag, &options);
            }
            _ => self.wrong_shape(at, got, schema),
        }
    }

    /// The schema behind a reference or a tag guard.
    fn plain<'s>(&self, schema: &'s Value) -> &'s Value
    where
        'a: 's,
    {
        let target = schema["$ref"].as_str().and_then(|to| node::resolve(self.root, to));
        target.or(schema.get("then").filter(|_| schema["else"] == false)).unwrap_or(schema)
    }

    /// The alternatives of a union, or the schema itself.
    fn branches<'s>(&self, schema: &'s Value) -> impl Iterator<Item = &'s Value>
    where
        'a: 's,
    {
        let alternatives = move |schema| {
            let schema = self.plain(schema);
            let union = schema["anyOf"].as_array().or(schema["oneOf"].as_array());
            union.map_or(std::slice::from_ref(schema), Vec::as_slice)
        };
        // Twice, for an `Option` of a recursive enum.
        alternatives(schema).iter().flat_map(alternatives).map(|branch| self.plain(branch))
    }

    fn admits(&self, schema: &Value, kind: &str) -> bool {
        self.branches(schema)
            .filter_map(Value::as_object)
            .any(|branch| node::has_type(branch, kind))
    }

    /// A schema in a few words, without the names of types.
    fn summary(&self, schema: &Value) -> String {
        self.branches(schema).map(summarise_branch).collect::<Vec<_>>().join(" or ")
    }
}

fn summarise_branch(schema: &Value) -> String {
    if let Some(options) = schema["enum"].as_array() {
        return one_of(options);
    }
    match (&schema["type"], tag_of(schema), property_names(schema)) {
        (_, Some((name, tag)), _) => format!("an object with `{name}`: {tag}"),
        (_, _, names) if !names.is_empty() => format!("an object with {names}"),
        (Value::String(kind), ..) if kind == "null" => kind.clone(),
        (Value::String(kind), ..) if kind.starts_with(['a', 'i', 'o']) => format!("an {kind}"),
        (Value::String(kind), ..) => format!("a {kind}"),
        (Value::Array(kinds), ..) => format!("a value whose type is {}", one_of(kinds)),
        _ => "a value".to_owned(),
    }
}

/// Whether the failing value sits under a listed property, as opposed to a map's key.
fn is_declared_property(error: &ValidationError<'_>) -> bool {
    let Some((_, key)) = error.instance_path().as_str().rsplit_once('/') else { return false };
    let below = error.evaluation_path().as_str().rsplit_once(&format!("/properties/{key}/"));
    below.is_some_and(|(_, below)| !below.contains("Properties/"))
}

fn property_names(schema: &Value) -> String {
    let properties = schema.as_object().map(node::properties).unwrap_or_default();
    properties.iter().map(|(name, _)| format!("`{name}`")).collect::<Vec<_>>().join(", ")
}

fn one_of(options: &[Value]) -> String {
    let listed: Vec<_> = options.iter().take(50).map(Value::to_string).collect();
    match options.len() {
        1 => listed.concat(),
        ..=50 => format!("one of {}", listed.join(", ")),
        all => format!("one of {all} values, such as {}", listed.join(", ")),
    }
}

fn excerpt(value: &Value) -> String {
    shorten(&value.to_string())
}

fn shorten(text: &str) -> String {
    match text.char_indices().nth(120) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
