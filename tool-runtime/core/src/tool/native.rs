//! Tools that a provider defines.

use serde_json::Value;

/// A provider's own definition of a tool, which that provider is sent in place of a schema.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Native {
    /// The API that knows the definition, such as `anthropic`.
    pub api: String,
    /// The entry in the request's list of tools.
    pub definition: Value,
    /// The beta features that the definition needs.
    pub betas: Vec<String>,
}

impl Native {
    /// A definition for the API named `api`.
    ///
    /// Tools that share one definition declare it once. A call to the member `click` of the
    /// provider's toolset `computer` goes to the tool named `computer_click`.
    pub fn new(api: impl Into<String>, definition: Value) -> Self {
        Self { api: api.into(), definition, betas: Vec::new() }
    }

    /// Names a beta feature that the definition needs.
    #[must_use]
    pub fn beta(mut self, name: impl Into<String>) -> Self {
        self.betas.push(name.into());
        self
    }
}
