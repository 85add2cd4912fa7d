//! A list of tools, found by name.

use std::fmt;
use std::sync::Arc;

use fnv::FnvHashMap;

use super::{Arguments, DefinitionError, Dispatch, Tool, ToolError, ToolErrorKind};

/// The tools of an agent, in the order that a model sees them. Cheap to clone.
///
/// [`tools![]`](crate::tools) makes one from functions. It also works without a model: see
/// [`call`](Self::call).
#[derive(Clone, Default)]
pub struct Toolset(Arc<Inner>);

#[derive(Clone, Default)]
struct Inner {
    tools: Vec<Tool>,
    positions: FnvHashMap<String, usize>,
    /// The first mistake in putting the set together.
    fault: Option<DefinitionError>,
}

impl Toolset {
    /// No tools.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a tool, another toolset, a `#[toolset]` value or a built-in.
    #[must_use]
    pub fn with(mut self, more: impl Into<Self>) -> Self {
        let more = more.into();
        self.extend(more.iter().cloned());
        self.with_fault(more.0.fault.clone())
    }

    /// Puts `prefix` and an underscore before each name.
    #[must_use]
    pub fn prefixed(self, prefix: &str) -> Self {
        self.map(|tool| tool.prefixed(prefix))
    }

    /// Keeps the app's tools out of the model's context until a tool search finds them.
    #[must_use]
    pub fn deferred(self) -> Self {
        self.map(|tool| if tool.is_hosted() { tool } else { tool.deferred() })
    }

    /// Supplies a `#[context]` value to the tools now in the set, for callers that supply none.
    #[must_use]
    pub fn context<T: Send + Sync + 'static>(self, value: T) -> Self {
        let value = Arc::new(value);
        self.map(|tool| tool.change(|tool| tool.context.insert_shared(Arc::clone(&value))))
    }

    /// Changes each tool, as in `toolset.map(Tool::confirm)`.
    #[must_use]
    pub fn map(self, change: impl FnMut(Tool) -> Tool) -> Self {
        let Inner { tools, fault, .. } = Arc::unwrap_or_clone(self.0);
        tools.into_iter().map(change).collect::<Self>().with_fault(fault)
    }

    /// Changes one tool, as in `toolset.edit("assign", |tool| tool.allow_only("queue", queues))`.
    /// A name that no tool has fails [`verify`](Self::verify).
    #[must_use]
    pub fn edit(self, name: &str, change: impl FnOnce(Tool) -> Tool) -> Self {
        let Some(tool) = self.get(name).cloned().map(change) else {
            let fault =
                DefinitionError::new(name, "`edit` names it, but the toolset has no such tool");
            return self.with_fault(Some(fault));
        };
        self.map(|old| if old.name() == name { tool.clone() } else { old })
    }

    fn with_fault(mut self, fault: Option<DefinitionError>) -> Self {
        if let Some(fault) = fault {
            Arc::make_mut(&mut self.0).fault.get_or_insert(fault);
        }
        self
    }

    /// The tools, in order.
    pub fn iter(&self) -> std::slice::Iter<'_, Tool> {
        self.0.tools.iter()
    }

    /// The tool with this name.
    pub fn get(&self, name: &str) -> Option<&Tool> {
        self.0.positions.get(name).map(|&position| &self.0.tools[position])
    }

    /// Calls a tool by name, with arguments as JSON text or a [`Value`](serde_json::Value).
    ///
    /// Await the result, after any options. The call is checked, timed and guarded as it is for a
    /// model.
    pub fn call<'a>(&'a self, name: &'a str, arguments: impl Into<Arguments>) -> Dispatch<'a> {
        Dispatch::new(self, name, arguments.into())
    }

    /// Checks what the compiler could not see. An agent does this before its first request.
    ///
    /// # Errors
    /// The first tool that no provider would accept, with the path of its fault.
    pub fn verify(&self) -> Result<(), DefinitionError> {
        self.verify_names()?;
        self.iter().try_for_each(Tool::verify)
    }

    pub(crate) fn verify_names(&self) -> Result<(), DefinitionError> {
        self.0.fault.clone().map_or(Ok(()), Err)
    }

    /// Like [`get`](Self::get), for a name that a model or a person chose.
    ///
    /// # Errors
    /// No tool has this name. The message lists the tools, unless there are many.
    pub fn find(&self, name: &str) -> Result<&Tool, ToolError> {
        self.get(name).ok_or_else(|| {
            let listed = self.iter().filter(|tool| !tool.is_deferred() && !tool.is_hosted());
            let names: Vec<_> = listed.map(Tool::name).collect();
            let mut message = format!("There is no tool named `{name:.100}`.");
            if (1..=40).contains(&names.len()) {
                message += &format!(" The tools are: {}.", names.join(", "));
            }
            ToolError::of(ToolErrorKind::UnknownTool, message)
        })
    }
}

impl Extend<Tool> for Toolset {
    fn extend<I: IntoIterator<Item = Tool>>(&mut self, tools: I) {
        let inner = Arc::make_mut(&mut self.0);
        for tool in tools {
            if inner.positions.insert(tool.name().to_owned(), inner.tools.len()).is_some() {
                let fix =
                    "two tools have this name; rename one, or use `.prefixed(..)` on its toolset";
                inner.fault.get_or_insert_with(|| DefinitionError::new(tool.name(), fix));
            }
            inner.tools.push(tool);
        }
    }
}

impl FromIterator<Tool> for Toolset {
    fn from_iter<I: IntoIterator<Item = Tool>>(tools: I) -> Self {
        let mut toolset = Self::new();
        toolset.extend(tools);
        toolset
    }
}

impl From<Tool> for Toolset {
    fn from(tool: Tool) -> Self {
        Self::from_iter([tool])
    }
}

impl<'a> IntoIterator for &'a Toolset {
    type Item = &'a Tool;
    type IntoIter = std::slice::Iter<'a, Tool>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl fmt::Debug for Toolset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter().map(Tool::name)).finish()
    }
}
