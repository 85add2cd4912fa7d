//! What one model is sent.

use std::fmt;

use crate::provider::{Definition, Provider, StrictBudget};
use crate::schema::Dialect;
use crate::{ErrorKind, Toolset};

/// A toolset as one model is sent it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ModelReport {
    /// The model's id.
    pub model: String,
    /// The entries of a request's list of tools.
    pub tools: Vec<Sent>,
    /// How much strictness a request to this model may hold.
    pub budget: StrictBudget,
    /// How much of that the tools take.
    pub spent: StrictBudget,
}

/// One tool as one model is sent it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Sent {
    /// Its name, exact JSON and strictness.
    pub definition: Definition,
    /// An estimate: a token for every four ASCII characters, and one for any other character.
    pub tokens: usize,
    /// Whether it stays out of the context until a tool search finds it.
    pub deferred: bool,
}

impl ModelReport {
    pub(super) fn new(tools: &Toolset, provider: &dyn Provider) -> Result<Self, ErrorKind> {
        let declaration = provider.declare(tools, None, 0)?;
        let (dialect, budget) =
            declaration.abilities.strict.unwrap_or((Dialect::Anthropic, StrictBudget::UNLIMITED));
        let mut spent = StrictBudget { tools: 0, optional: 0, unions: 0 };
        let mut sent = Vec::new();
        for definition in declaration.tools {
            let tool = tools.get(&definition.name);
            let strict = tool.filter(|_| definition.strict);
            if let Some(schema) = strict.and_then(|tool| tool.schema().strict(dialect).ok()) {
                spent.optional += schema.optional;
                spent.unions += schema.unions;
            }
            spent.tools += usize::from(definition.strict);
            let deferred = declaration.abilities.deferred.contains(&definition.name);
            sent.push(Sent { tokens: estimate_tokens(&definition.json), deferred, definition });
        }
        Ok(Self { model: provider.model().to_owned(), tools: sent, budget, spent })
    }

    /// The estimated tokens that the tools add to every request. Deferred ones add none.
    pub fn tokens(&self) -> usize {
        self.tools.iter().filter(|tool| !tool.deferred).map(|tool| tool.tokens).sum()
    }

    /// Each limit that the model has: what it counts, how much is spent, and the most.
    pub fn limits(&self) -> Vec<(&'static str, usize, usize)> {
        let (spent, most) = (self.spent, self.budget);
        let mut limits = vec![
            ("tools", spent.tools, most.tools),
            ("optional properties", spent.optional, most.optional),
            ("unions", spent.unions, most.unions),
        ];
        limits.retain(|&(_, _, most)| most != usize::MAX);
        limits
    }

    /// The [`limits`](Self::limits) as text, such as `3 of 20 tools`, or `no limit`.
    pub fn budget_in_words(&self) -> String {
        let limits = self.limits().into_iter();
        let limits: Vec<_> =
            limits.map(|(what, spent, most)| format!("{spent} of {most} {what}")).collect();
        if limits.is_empty() { "no limit".into() } else { limits.join(", ") }
    }
}

impl Sent {
    /// `strict` or `not strict`, with the reason if there is one.
    pub fn strictness(&self) -> String {
        match (self.definition.strict, &self.definition.not_strict_because) {
            (true, _) => "strict".into(),
            (false, Some(why)) => format!("not strict: {why}"),
            (false, None) => "not strict".into(),
        }
    }
}

fn estimate_tokens(text: &str) -> usize {
    text.chars().map(|c| if c.is_ascii() { 1 } else { 4 }).sum::<usize>().div_ceil(4)
}

impl fmt::Display for ModelReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (strict, all, tokens) = (self.spent.tools, self.tools.len(), self.tokens());
        writeln!(f, "{}: {strict} of {all} strict, an estimated {tokens} tokens", self.model)?;
        writeln!(f, "  strict budget: {}", self.budget_in_words())?;
        let width = self.tools.iter().map(|tool| tool.definition.name.len()).max().unwrap_or(0);
        for tool in &self.tools {
            let (name, tokens) = (&tool.definition.name, format!("~{}", tool.tokens));
            let (width, deferred) = (width.min(64), if tool.deferred { "deferred, " } else { "" });
            writeln!(f, "  {name:width$}  {tokens:>6} tokens  {deferred}{}", tool.strictness())?;
        }
        Ok(())
    }
}
