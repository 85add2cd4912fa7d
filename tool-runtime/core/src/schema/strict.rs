//! Renders a schema in a provider's strict dialect.

use serde_json::{Value, json};

use super::document::{self, CONSTRAINTS, Keywords, ORDER};
use super::tree::{Choice, Node, Object, Shape, Tree, join};
use super::{Data, DialectRules, Problem, write};

/// A schema in a strict dialect, and what it spends of a request's strict budget.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Strict {
    /// The schema as JSON text.
    pub json: String,
    /// Optional properties, nested ones included.
    pub optional: usize,
    /// Unions, nested ones included.
    pub unions: usize,
}

/// Stops references that multiply when inlined.
const MAX_NODES: usize = 20_000;
const MAX_DEPTH: usize = 100;

pub(super) fn render(
    document: &Value,
    tree: &Tree,
    dialect: &DialectRules,
) -> Result<Strict, Problem> {
    let has_words = |keyword: &&String| CONSTRAINTS.iter().any(|(known, _)| known == keyword);
    if let Some(keyword) = tree.left_out.iter().find(|keyword| !has_words(keyword)) {
        return Err(Problem::new("", format!("uses `{keyword}`")));
    }
    let mut renderer = Renderer { document, tree, dialect, open: vec![0], spent: Spent::default() };
    let json = write::schema(&renderer.render(tree.root(), "", 0)?.into());
    let Spent { optional, unions, properties, values, name_bytes, .. } = renderer.spent;
    if properties > dialect.max_properties
        || values > dialect.max_values
        || name_bytes > dialect.max_name_bytes
    {
        return Err(Problem::new("", "has more properties or enum values than strict mode takes"));
    }
    Ok(Strict { json, optional, unions })
}

#[derive(Default)]
struct Spent {
    nodes: usize,
    optional: usize,
    unions: usize,
    properties: usize,
    values: usize,
    name_bytes: usize,
}

struct Renderer<'a> {
    document: &'a Value,
    tree: &'a Tree,
    dialect: &'a DialectRules,
    /// The references being inlined.
    open: Vec<usize>,
    spent: Spent,
}

type Rendering = Result<Keywords, Problem>;

impl<'a> Renderer<'a> {
    fn written(&self, node: &Node) -> &'a Value {
        self.document.pointer(&node.at).unwrap_or(&Value::Null)
    }

    fn render(&mut self, node: &Node, path: &str, depth: usize) -> Rendering {
        let written = self.written(node);
        let mut out = match node.options() {
            Some(_) => self.options(node, path)?,
            None => self.shape(node, path, depth)?,
        };
        if let Some(own) = written.get("description")
            && let Some(Value::String(inner)) = out.insert("description".into(), own.clone())
        {
            document::describe(&mut out, &inner);
        }
        // The branches of a list of types have taken the constraints that are about them.
        let is_shared =
            node.options().is_none() && matches!(node.shape, Shape::Union(_, Choice::Types));
        let is_note = |keyword: &str| matches!(keyword, "default" | "examples");
        self.place_constraints(written, &mut out, |keyword| !is_shared || is_note(keyword));
        Ok(out)
    }

    fn shape(&mut self, node: &Node, path: &str, depth: usize) -> Rendering {
        let refuse = |reason: &str| Err(Problem::new(path, reason));
        self.spent.nodes += 1;
        if self.spent.nodes > MAX_NODES || depth + self.open.len() > MAX_DEPTH {
            return refuse("is too large when written inline");
        }
        let mut out = match &node.shape {
            Shape::Any | Shape::Never => return refuse("is free-form JSON"),
            Shape::All(_) => return refuse("combines a type, a union or a reference with another"),
            Shape::Reference(target) => self.inline(*target, path, depth)?,
            Shape::Union(branches, choice) => {
                let branches = branches.iter().map(|branch| match choice {
                    Choice::Types => self.one_of_its_types(branch, path, depth),
                    _ => self.render(branch, path, depth),
                });
                let branches = branches.collect::<Result<_, _>>()?;
                self.union(branches)
            }
            Shape::List(list) if !list.first.is_empty() => return refuse("is a tuple"),
            Shape::List(list) => {
                let items = self.render(&list.rest, &format!("{path}[]"), depth + 1)?;
                Keywords::from_iter([("items".into(), items.into())])
            }
            Shape::Object(object) => self.object(object, path, depth + 1)?,
            _ => Keywords::new(),
        };
        out.extend(node.shape.name().map(|name| ("type".into(), name.into())));
        Ok(out)
    }

    fn one_of_its_types(&mut self, branch: &Node, path: &str, depth: usize) -> Rendering {
        let (mut out, kind) =
            (self.shape(branch, path, depth)?, branch.shape.name().unwrap_or_default());
        let is_about_it = |keyword: &str| {
            !matches!(keyword, "default" | "examples") && document::applies(keyword, kind)
        };
        self.place_constraints(self.written(branch), &mut out, is_about_it);
        Ok(out)
    }

    fn union(&mut self, mut branches: Vec<Keywords>) -> Keywords {
        if branches.len() == 1 {
            return branches.remove(0);
        }
        self.spent.unions += 1;
        Keywords::from_iter([("anyOf".into(), branches.into())])
    }

    /// An `enum` goes beside one type only, so the values of each type get a branch.
    fn options(&mut self, node: &Node, path: &str) -> Rendering {
        let options =
            node.options().into_iter().flatten().filter(|one| self.tree.allows(node, one));
        let mut by_type = Vec::<(&str, Vec<Value>)>::new();
        for option in options {
            let kind = match option {
                Data::Bool(_) => "boolean",
                Data::Number(_) if matches!(node.shape, Shape::Number) => "number",
                Data::Number(number) => {
                    if number.is_f64() {
                        "number"
                    } else {
                        "integer"
                    }
                }
                Data::Text(text) => {
                    self.spent.name_bytes += text.len();
                    "string"
                }
                null if null.is_null() => "null",
                _ => return Err(Problem::new(path, "has an array or object as an enum value")),
            };
            match by_type.iter_mut().find(|(known, _)| *known == kind) {
                Some((_, values)) => values.push(option.to_value()),
                None => by_type.push((kind, vec![option.to_value()])),
            }
        }
        let values = || by_type.iter().flat_map(|(_, values)| values);
        let (count, bytes) =
            (values().count(), values().filter_map(Value::as_str).map(str::len).sum::<usize>());
        self.spent.values += count;
        if count == 0 {
            return Err(Problem::new(path, "allows no value"));
        } else if count > self.dialect.long_enum.0 && bytes > self.dialect.long_enum.1 {
            return Err(Problem::new(path, "has longer enum values than strict mode takes"));
        }
        let is_constant = self.written(node).get("const").is_some();
        let branches = by_type.into_iter().map(|(kind, mut values)| {
            let listed =
                if is_constant { ("const", values.remove(0)) } else { ("enum", values.into()) };
            let keywords =
                [("type", kind.into())].into_iter().chain((kind != "null").then_some(listed));
            keywords.map(|(keyword, value)| (keyword.into(), value)).collect()
        });
        Ok(self.union(branches.collect()))
    }

    fn inline(&mut self, target: usize, path: &str, depth: usize) -> Rendering {
        let node = &self.tree.targets[target];
        if self.open.contains(&target) {
            let name = node.at.rsplit_once('/').map_or("#", |(_, name)| name);
            return Err(Problem::new(path, format!("is recursive (through `{name}`)")));
        }
        self.open.push(target);
        let rendered = self.render(node, path, depth);
        self.open.pop();
        rendered
    }

    fn object(&mut self, object: &Object, path: &str, depth: usize) -> Rendering {
        let all_required = self.dialect.requires_all;
        if !object.is_closed() {
            return Err(Problem::new(path, "is a map, or an object that takes unlisted keys"));
        } else if !object.also_required.is_empty() {
            return Err(Problem::new(path, "requires a property that it does not list"));
        } else if depth > self.dialect.max_depth {
            let why = format!("is nested more than {} levels deep", self.dialect.max_depth);
            return Err(Problem::new(path, why));
        }
        let (mut properties, mut order, mut required) = (Keywords::new(), Vec::new(), Vec::new());
        for property in &object.properties {
            let (name, path) = (&*property.name, join(path, &property.name));
            let mut rendered = self.render(&property.node, &path, depth)?;
            if all_required && !property.is_required {
                if !self.tree.allows(&property.node, &Data::Null) {
                    allow_null(&mut rendered);
                } else if property.null.is_some() {
                    return Err(Problem::new(path, "may be absent or null, which would be merged"));
                }
            }
            self.spent.optional += usize::from(!property.is_required);
            self.spent.properties += 1;
            self.spent.name_bytes += name.len();
            required.extend((all_required || property.is_required).then_some(name));
            order.push(name);
            properties.insert(name.to_owned(), rendered.into());
        }
        let mut out = Keywords::new();
        if all_required || !required.is_empty() {
            out.insert("required".into(), required.into());
        }
        out.insert("properties".into(), properties.into());
        out.insert(ORDER.into(), order.into());
        out.insert("additionalProperties".into(), false.into());
        Ok(out)
    }

    /// Keeps the constraints that the dialect takes, and puts the others into words.
    fn place_constraints(
        &self,
        written: &Value,
        out: &mut Keywords,
        is_wanted: impl Fn(&str) -> bool,
    ) {
        let mut notes = Vec::new();
        for (keyword, words) in CONSTRAINTS.into_iter().filter(|(keyword, _)| is_wanted(keyword)) {
            let may_stand = keyword == "default" || !out.contains_key("anyOf");
            match written.get(keyword).filter(|value| !document::is_noise(keyword, value)) {
                Some(value) if may_stand && (self.dialect.keeps)(keyword, value) => {
                    out.insert(keyword.into(), value.clone());
                }
                Some(Value::String(text)) => notes.push(format!("{words}: {text}")),
                Some(value) => {
                    notes.push(format!("{words}: {}", write::instance(&Value::Null, value)))
                }
                None => {}
            }
        }
        if !notes.is_empty() {
            document::describe(out, &format!("({})", notes.join(", ")));
        }
    }
}

fn allow_null(property: &mut Keywords) {
    let null = json!({"type": "null"});
    if let Some(Value::Array(branches)) = property.get_mut("anyOf") {
        return branches.push(null);
    }
    let description = property.remove_entry("description");
    let branches = vec![std::mem::take(property).into(), null].into();
    property.extend(description.into_iter().chain([("anyOf".into(), branches)]));
}
