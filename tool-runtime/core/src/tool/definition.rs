//! What a tool is.

use std::any::{TypeId, type_name};
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};

use super::execute::Handler;
use super::{Call, Context, IntoOutput, Native, ToolError, ToolErrorKind};
use crate::schema::{Dialect, Problem, Schema};

/// A function that a model can call, with its name, description and schema.
///
/// [`#[tool]`](macro@crate::tool) makes one from a function. [`Tool::new`] makes one at run time:
///
/// ```
/// use tool_runtime::{Call, Tool, ToolError, json};
///
/// let schema = json!({
///     "type": "object",
///     "properties": {"text": {"type": "string"}},
///     "required": ["text"],
///     "additionalProperties": false,
/// });
/// let shout = Tool::new("shout", "Repeat text in capitals.", schema, |call: Call| async move {
///     Ok::<_, ToolError>(call.argument::<&str>("text")?.to_uppercase())
/// })
/// .read_only();
/// ```
#[derive(Clone)]
pub struct Tool(pub(super) Arc<Definition>);

#[derive(Clone)]
pub(super) struct Definition {
    name: String,
    description: String,
    schema: Schema,
    result_schema: Option<Schema>,
    examples: Vec<Value>,
    effects: Effects,
    /// `None` is strict where that loses nothing.
    strict: Option<bool>,
    deferred: bool,
    programmatic: bool,
    timeout: Option<Duration>,
    native: Option<Native>,
    needs: Vec<Need>,
    pub(super) context: Context,
    pub(super) handler: Handler,
}

#[derive(Clone)]
struct Need {
    type_name: &'static str,
    advice: &'static str,
    is_met: fn(&Context) -> bool,
}

/// What a tool does to the world, which decides how its calls are scheduled and repeated.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Effects {
    /// Changes nothing.
    pub read_only: bool,
    /// A second identical call changes nothing more.
    pub idempotent: bool,
    /// May run beside the other calls of one reply.
    pub concurrent: bool,
    /// Never runs without approval.
    pub confirm: bool,
}

impl Effects {
    /// Whether a call may be repeated when its outcome is unknown.
    pub fn is_repeatable(self) -> bool {
        self.read_only || self.idempotent
    }

    /// Whether a call may run beside others.
    pub fn may_overlap(self) -> bool {
        self.read_only || self.concurrent
    }
}

/// A tool that cannot be offered as it is defined.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("tool `{tool}`: {problem}")]
#[non_exhaustive]
pub struct DefinitionError {
    /// The tool's name.
    pub tool: String,
    /// What is wrong, and where in its arguments.
    pub problem: Problem,
}

impl DefinitionError {
    /// A fault of the tool as a whole, not of one of its arguments.
    pub fn new(tool: &str, message: impl Into<String>) -> Self {
        Self { tool: tool.to_owned(), problem: Problem::new("", message) }
    }

    /// For a call that was made without a check of the tool.
    pub(super) fn for_model(self) -> ToolError {
        ToolError::of(ToolErrorKind::Misconfigured, self.to_string())
    }
}

/// Making a tool.
impl Tool {
    /// A tool that runs `handler` on arguments that have passed `schema`.
    ///
    /// It goes out strict if the schema allows that without a change of meaning, which needs
    /// `"additionalProperties": false` on every object.
    pub fn new<F, R>(
        name: impl Into<String>,
        description: impl Into<String>,
        schema: impl Into<Schema>,
        handler: F,
    ) -> Self
    where
        F: Fn(Call) -> R + Send + Sync + 'static,
        R: Future<Output: IntoOutput> + Send + 'static,
    {
        Self::assemble(name.into(), description.into(), schema.into(), Handler::future(handler))
    }

    /// Like [`new`](Self::new) for a handler that blocks, which runs off the executor.
    pub fn blocking<R: IntoOutput>(
        name: impl Into<String>,
        description: impl Into<String>,
        schema: impl Into<Schema>,
        handler: impl Fn(Call) -> R + Send + Sync + 'static,
    ) -> Self {
        Self::assemble(name.into(), description.into(), schema.into(), Handler::blocking(handler))
    }

    /// A tool that the provider runs on its own servers. Other providers refuse it.
    pub fn hosted(name: impl Into<String>, description: impl Into<String>, native: Native) -> Self {
        let schema = json!({"type": "object"}).into();
        Self::assemble(name.into(), description.into(), schema, Handler::Hosted).native(native)
    }

    fn assemble(name: String, description: String, schema: Schema, handler: Handler) -> Self {
        Self(Arc::new(Definition {
            name,
            description,
            schema,
            result_schema: None,
            examples: Vec::new(),
            effects: Effects::default(),
            strict: None,
            deferred: false,
            programmatic: false,
            timeout: None,
            native: None,
            needs: Vec::new(),
            context: Context::default(),
            handler,
        }))
    }

    pub(super) fn change(mut self, change: impl FnOnce(&mut Definition)) -> Self {
        change(Arc::make_mut(&mut self.0));
        self
    }

    /// Gives it a description that is known only at run time.
    #[must_use]
    pub fn describe(self, description: impl Into<String>) -> Self {
        self.change(|tool| tool.description = description.into())
    }

    /// Allows only these values for a parameter. The model is shown them, and no call with another
    /// runs.
    ///
    /// `path` is the parameter's name, or leads into a struct, as `ticket.queue` does. On a list it
    /// limits the items. A wrong path, no values, or a value or default that does not fit fails
    /// [`verify`](Self::verify).
    #[must_use]
    pub fn allow_only(self, path: &str, values: impl IntoIterator<Item: Into<Value>>) -> Self {
        let values = Vec::from_iter(values.into_iter().map(Into::into));
        self.change(|tool| tool.schema = tool.schema.limited(path, &values))
    }

    /// Declares that it changes nothing, so its calls may overlap and be repeated.
    #[must_use]
    pub fn read_only(self) -> Self {
        self.change(|tool| tool.effects.read_only = true)
    }

    /// Declares that a call is safe to repeat.
    #[must_use]
    pub fn idempotent(self) -> Self {
        self.change(|tool| tool.effects.idempotent = true)
    }

    /// Declares that it may run beside the other calls of one reply.
    #[must_use]
    pub fn concurrent(self) -> Self {
        self.change(|tool| tool.effects.concurrent = true)
    }

    /// Makes every call wait for approval.
    #[must_use]
    pub fn confirm(self) -> Self {
        self.change(|tool| tool.effects.confirm = true)
    }

    /// Keeps the definition out of the model's context until a tool search finds it.
    #[must_use]
    pub fn deferred(self) -> Self {
        self.change(|tool| tool.deferred = true)
    }

    /// Lets code that the provider runs call it. Such a tool goes out without the strict flag.
    #[must_use]
    pub fn programmatic(self) -> Self {
        self.change(|tool| tool.programmatic = true)
    }

    /// With `true`, a schema that strict mode cannot express is an error. With `false`, the tool
    /// never goes out strict. Arguments are checked locally either way.
    #[must_use]
    pub fn strict(self, strict: bool) -> Self {
        self.change(|tool| tool.strict = Some(strict))
    }

    /// How long a call may take, in place of the caller's default.
    #[must_use]
    pub fn timeout(self, timeout: Duration) -> Self {
        self.change(|tool| tool.timeout = Some(timeout))
    }

    /// Adds arguments to show the model as an example.
    #[must_use]
    pub fn example(self, arguments: Value) -> Self {
        self.change(|tool| tool.examples.push(arguments))
    }

    /// Documents the JSON that it returns.
    #[must_use]
    pub fn returns(self, schema: impl Into<Schema>) -> Self {
        self.change(|tool| tool.result_schema = Some(schema.into()))
    }

    /// Gives one provider its own definition. Others still get the name, description and schema.
    #[must_use]
    pub fn native(self, native: Native) -> Self {
        self.change(|tool| tool.native = Some(native))
    }

    /// Declares that it reads a `T` from the context, so that a run without one is refused before
    /// its first request.
    #[must_use]
    pub fn needs<T: ?Sized + 'static>(self) -> Self {
        self.needs_with_advice::<T>(SUPPLY_IT)
    }

    /// Like [`needs`](Self::needs), with your own words for how to mend such a run.
    #[must_use]
    pub fn needs_with_advice<T: ?Sized + 'static>(self, advice: &'static str) -> Self {
        if TypeId::of::<T>() == TypeId::of::<Call>() {
            return self;
        }
        let need = Need { type_name: type_name::<T>(), advice, is_met: Context::has::<T> };
        self.change(|tool| tool.needs.push(need))
    }

    /// A provider's definition has a fixed name, so a prefixed tool uses its plain form.
    pub(super) fn prefixed(self, prefix: &str) -> Self {
        if self.is_hosted() {
            return self;
        }
        self.change(|tool| {
            tool.name = format!("{prefix}_{}", tool.name);
            tool.native = None;
        })
    }
}

/// Reading a tool.
impl Tool {
    /// The name that a model calls it by.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// What a model is told about it.
    pub fn description(&self) -> &str {
        &self.0.description
    }

    /// The schema of its arguments.
    pub fn schema(&self) -> &Schema {
        &self.0.schema
    }

    /// The schema of its result, where known.
    pub fn result_schema(&self) -> Option<&Schema> {
        self.0.result_schema.as_ref()
    }

    /// Its example arguments.
    pub fn examples(&self) -> &[Value] {
        &self.0.examples
    }

    /// What it does to the world.
    pub fn effects(&self) -> Effects {
        self.0.effects
    }

    /// Its own timeout, if it has one.
    pub fn time_limit(&self) -> Option<Duration> {
        self.0.timeout
    }

    /// A provider's own definition of it, if it has one.
    pub fn native_form(&self) -> Option<&Native> {
        self.0.native.as_ref()
    }

    /// Whether it goes out strict where the provider allows.
    pub fn wants_strict(&self) -> bool {
        self.0.strict != Some(false)
    }

    /// See [`deferred`](Self::deferred).
    pub fn is_deferred(&self) -> bool {
        self.0.deferred
    }

    /// See [`programmatic`](Self::programmatic).
    pub fn is_programmatic(&self) -> bool {
        self.0.programmatic
    }

    /// See [`hosted`](Self::hosted).
    pub fn is_hosted(&self) -> bool {
        matches!(self.0.handler, Handler::Hosted)
    }

    /// Checks the name, schema and examples against what providers accept.
    ///
    /// # Errors
    /// The first fault, with its path.
    pub fn verify(&self) -> Result<(), DefinitionError> {
        let name = self.name();
        let fault = |path: &str, message: String| DefinitionError {
            tool: name.to_owned(),
            problem: Problem::new(path, message),
        };
        let allowed = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
        if !(1..=64).contains(&name.len()) || !name.chars().all(allowed) {
            return Err(fault("", "a name is 1 to 64 ASCII letters, digits, `_` or `-`".into()));
        }
        self.schema().verify_as_arguments().map_err(|problem| self.schema_fault(&problem, ""))?;
        if self.0.strict == Some(true) {
            let advice = ", which strict mode cannot express; change it, or set `strict = false`";
            self.schema()
                .strict(Dialect::Anthropic)
                .map_err(|problem| self.schema_fault(problem, advice))?;
        }
        for (index, example) in self.examples().iter().enumerate() {
            if let Some(Problem { path, message }) = self.schema().problems(example).first() {
                return Err(fault(path, format!("{message} (in example {})", index + 1)));
            }
        }
        Ok(())
    }

    pub(super) fn schema_fault(&self, problem: &Problem, advice: &str) -> DefinitionError {
        let subject = if problem.path.is_empty() { "its schema " } else { "" };
        let problem = Problem::new(&problem.path, format!("{subject}{}{advice}", problem.message));
        DefinitionError { tool: self.name().to_owned(), problem }
    }

    /// Checks that `context`, or the tool's own, holds all that it [`needs`](Self::needs).
    ///
    /// # Errors
    /// Names the first type that is missing.
    pub fn verify_context(&self, context: &Context) -> Result<(), DefinitionError> {
        let unmet = |need: &&Need| !(need.is_met)(context) && !(need.is_met)(&self.0.context);
        match self.0.needs.iter().find(unmet) {
            Some(Need { type_name, advice, .. }) => {
                Err(DefinitionError::new(self.name(), missing_context(type_name, advice)))
            }
            None => Ok(()),
        }
    }
}

pub(super) const SUPPLY_IT: &str = "supply one with `.context(value)`";

pub(super) fn missing_context(type_name: &str, advice: &str) -> String {
    format!("needs a `{type_name}` from the app; {advice}")
}

impl fmt::Debug for Tool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut out = f.debug_struct("Tool");
        out.field("name", &self.name()).field("effects", &self.effects()).finish_non_exhaustive()
    }
}
