//! Narrows a parameter to values that are known only at run time.

use serde_json::Value;

use super::document::mark;
use super::tree::{Node, Shape, Tree};
use super::{Data, Problem, Schema, Source};

impl Schema {
    /// The same schema with only `values` allowed at `path`, or with a flaw that says why not.
    pub(crate) fn limited(&self, path: &str, values: &[Value]) -> Self {
        let mut source = self.0.source.clone();
        let tree = self.parsed().map(|parsed| &parsed.tree).map_err(Problem::clone);
        if let Err(flaw) = tree.and_then(|tree| limit(&mut source, tree, path, values)) {
            source.flaw.get_or_insert(flaw);
        }
        Self::new(source)
    }
}

fn limit(source: &mut Source, tree: &Tree, path: &str, values: &[Value]) -> Result<(), Problem> {
    let mut set = |node: &Node, keyword: &str, value: Value| {
        let written = source.document.pointer_mut(&node.at)?;
        if !written.is_object() {
            *written = Value::Object(Default::default());
        }
        written.as_object_mut()?.insert(keyword.into(), value)
    };
    let (mut leaves, mut needed) = (Vec::new(), Vec::new());
    for (at, property) in tree.properties() {
        let at = at.replace("[]", "");
        if at == path {
            if !tree.is_derived && !property.node.at.starts_with("/properties/") {
                return Err(Problem::new(path, "is in a shared definition; list its values there"));
            }
            collect_leaves(&property.node, &mut leaves);
        } else if !path.starts_with(&format!("{at}.")) {
            continue;
        }
        // A default would get past the list, so one that is known has to fit, and no other is used.
        set(&property.node, mark::WRITTEN, true.into());
        needed.extend(tree.has_hidden_default(property).then_some(property));
    }
    if leaves.is_empty() {
        return Err(Problem::new(path, "is not a parameter, so it cannot have allowed values"));
    }
    let fits =
        |leaf: &Node, value: &Value| Data::read(value).is_ok_and(|it| tree.allows(leaf, &it));
    if let Some(value) = values.iter().find(|value| !leaves.iter().any(|leaf| fits(leaf, value))) {
        return Err(Problem::new(path, format!("cannot be {value}, which is listed as allowed")));
    }
    for leaf in leaves {
        let null = (!values.is_empty()).then_some(&Value::Null);
        let mut allowed = Vec::from_iter(values.iter().chain(null).filter(|it| fits(leaf, it)));
        let mut seen = std::collections::HashSet::new();
        allowed.retain(|value| seen.insert(value.to_string()));
        set(leaf, "enum", allowed.into_iter().cloned().collect());
    }
    for property in needed {
        let owner = property.node.at.rsplit_once("/properties/").map_or("", |(owner, _)| owner);
        if let Some(Value::Object(owner)) = source.document.pointer_mut(owner)
            && let Value::Array(required) =
                owner.entry("required").or_insert(Vec::<Value>::new().into())
        {
            required.push(property.name.as_str().into());
        }
    }
    Ok(())
}

/// The nodes that a list of values belongs on: for a list, its items.
fn collect_leaves<'t>(node: &'t Node, leaves: &mut Vec<&'t Node>) {
    let is_list = |node: &&Node| matches!(node.shape, Shape::List(_));
    match &node.shape {
        Shape::List(list) => collect_leaves(&list.rest, leaves),
        Shape::Union(branches, _) if branches.iter().any(|branch| is_list(&branch)) => {
            let others = branches.iter().filter(|branch| !matches!(branch.shape, Shape::Null));
            others.for_each(|branch| collect_leaves(branch, leaves));
        }
        _ => leaves.push(node),
    }
}
