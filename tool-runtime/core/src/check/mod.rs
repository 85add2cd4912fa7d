//! What each model is sent for a toolset, and advice on the definitions. Needs no key or network.
//!
//! ```
//! # use tool_runtime::{tool, tools};
//! /// Look up the current temperature in a city, in degrees Celsius.
//! #[tool(read_only)]
//! async fn get_temperature(
//!     /// The city's name in English.
//!     city: &str,
//! ) -> f64 {
//!     21.5
//! }
//!
//! tools![get_temperature].check().assert_clean();
//! ```

mod advice;
mod duplicates;
mod model;

use std::fmt;

pub use advice::{Advice, Concern};
pub use model::{ModelReport, Sent};

use crate::provider::Provider;
use crate::provider::openai::OpenAi;
use crate::{Anthropic, Toolset};

/// What [`Toolset::check`] found. `Display` writes all of it.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[must_use = "a report fails a test only through `assert_valid` or `assert_clean`"]
pub struct Report {
    /// What would stop an agent before its first request.
    pub errors: Vec<String>,
    /// What each model is sent.
    pub models: Vec<ModelReport>,
    /// What works, but could work better.
    pub advice: Vec<Advice>,
}

impl Toolset {
    /// Checks the tools against one model for each set of strict rules, whatever Cargo features
    /// are on.
    ///
    /// A provider that cannot offer these tools, because another one hosts some, is left out.
    pub fn check(&self) -> Report {
        let mut providers = usual_providers();
        let can_offer = |provider: &dyn Provider| provider.declare(self, None, 0).is_ok();
        if providers.iter().any(|provider| can_offer(&**provider)) {
            providers.retain(|provider| can_offer(&**provider));
        }
        self.check_for(&providers.iter().map(Box::as_ref).collect::<Vec<_>>())
    }

    /// Checks the tools against these models. Nothing is sent, so any key will do.
    pub fn check_for(&self, providers: &[&dyn Provider]) -> Report {
        let faults = self.iter().map(|tool| tool.verify()).chain([self.verify_names()]);
        let mut errors: Vec<_> =
            faults.filter_map(Result::err).map(|fault| fault.to_string()).collect();
        let mut models = Vec::new();
        for provider in providers {
            match ModelReport::new(self, *provider) {
                Ok(model) => models.push(model),
                Err(why) => errors.push(format!("{}: {why}", provider.model())),
            }
        }
        Report { errors, advice: advice::on(self, &models), models }
    }
}

/// Claude models have one of two strict budgets, so two of them stand for all.
fn usual_providers() -> Vec<Box<dyn Provider>> {
    vec![
        Box::new(Anthropic::new("claude-sonnet-5-6", "")),
        Box::new(Anthropic::new("claude-haiku-5-5", "")),
        Box::new(OpenAi::new("gpt-6-sol", "")),
    ]
}

impl Report {
    /// Drops the advice of one kind.
    pub fn allow(mut self, concern: Concern) -> Self {
        self.advice.retain(|advice| advice.concern != concern);
        self
    }

    /// Fails a test if a model would refuse the tools.
    ///
    /// # Panics
    /// With the whole report, if it has errors.
    #[track_caller]
    pub fn assert_valid(&self) {
        assert!(self.errors.is_empty(), "the tools cannot be offered\n\n{self}");
    }

    /// Fails a test if there is any error or advice.
    ///
    /// # Panics
    /// With the whole report, if it has errors or advice.
    #[track_caller]
    pub fn assert_clean(&self) {
        self.assert_valid();
        let fix = "follow it, or waive one kind with `.allow(Concern::..)`";
        assert!(self.advice.is_empty(), "there is advice on the tools; {fix}\n\n{self}");
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.models.iter().try_for_each(|model| writeln!(f, "{model}"))?;
        self.advice.iter().try_for_each(|advice| writeln!(f, "advice: {advice}"))?;
        self.errors.iter().try_for_each(|error| writeln!(f, "error: {error}"))?;
        write!(f, "errors: {}, advice: {}", self.errors.len(), self.advice.len())
    }
}
