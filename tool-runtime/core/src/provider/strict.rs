//! Chooses the tools that go out strict, within a request's budget, and tells when a server has
//! refused them.

use super::Definition;
use crate::schema::{Dialect, Strict};
use crate::tool::Tool;

/// How much strictness one request may hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StrictBudget {
    /// Strict tools.
    pub tools: usize,
    /// Optional properties in all strict schemas.
    pub optional: usize,
    /// Unions in all strict schemas.
    pub unions: usize,
}

impl StrictBudget {
    /// No limits.
    pub const UNLIMITED: Self =
        Self { tools: usize::MAX, optional: usize::MAX, unions: usize::MAX };

    /// What is left after `schema`, if it fits.
    pub fn after(self, schema: &Strict) -> Option<Self> {
        let optional = self.optional.checked_sub(schema.optional)?;
        Some(Self { optional, unions: self.unions.checked_sub(schema.unions)?, ..self })
    }
}

/// For each of a list of tools, its strict schema or the reason why it has none.
#[derive(Debug)]
pub struct StrictPlan<'a>(Vec<(&'a Tool, Result<&'a Strict, String>)>);

impl<'a> StrictPlan<'a> {
    /// Admits the cheapest schemas first, and among equals the tools that change something, then
    /// the earlier ones. After one fallback half of them stay strict, and after two none.
    pub fn new(
        tools: impl IntoIterator<Item = &'a Tool>,
        dialect: Dialect,
        budget: StrictBudget,
        fallbacks: u8,
    ) -> Self {
        let mut plan: Vec<_> =
            tools.into_iter().map(|tool| (tool, candidate(tool, dialect))).collect();
        let mut order: Vec<_> = (plan.iter().enumerate())
            .filter_map(|(index, (tool, schema))| Some((index, *tool, *schema.as_ref().ok()?)))
            .collect();
        order.sort_by_key(|(_, tool, schema)| {
            (schema.optional + schema.unions, tool.is_deferred(), tool.effects().read_only)
        });

        let (mut left, mut admitted) = (budget, Vec::new());
        for (index, _, schema) in order {
            match left.after(schema).filter(|_| admitted.len() < budget.tools) {
                Some(rest) => {
                    left = rest;
                    admitted.push(index);
                }
                None => plan[index].1 = Err(over_budget(schema, left, budget)),
            }
        }
        let kept =
            [admitted.len(), admitted.len() / 2].get(usize::from(fallbacks)).copied().unwrap_or(0);
        for &index in &admitted[kept..] {
            plan[index].1 = Err("the server found the strict schemas too complex".into());
        }
        Self(plan)
    }

    /// Writes each tool with `write`, which gets the schema as JSON text and whether it is strict.
    pub fn define(self, write: impl Fn(&Tool, &str, bool) -> String) -> Vec<Definition> {
        let define = |(tool, schema): (&Tool, Result<&Strict, String>)| {
            let mut plain = Definition::new(tool.name(), write(tool, tool.schema().json(), false));
            match schema {
                Ok(strict) => return plain.into_strict(write(tool, &strict.json, true)),
                Err(why) => plain.not_strict_because = tool.wants_strict().then_some(why),
            }
            plain
        };
        self.0.into_iter().map(define).collect()
    }
}

fn candidate(tool: &Tool, dialect: Dialect) -> Result<&Strict, String> {
    if !tool.wants_strict() {
        return Err(String::new());
    }
    if tool.is_programmatic() && dialect == Dialect::Anthropic {
        return Err("tools that code may call cannot be strict".into());
    }
    tool.schema().strict(dialect).map_err(|problem| match problem.path.as_str() {
        "" => format!("its schema {problem}"),
        _ => problem.to_string(),
    })
}

fn over_budget(schema: &Strict, left: StrictBudget, whole: StrictBudget) -> String {
    if schema.optional > left.optional {
        let (needed, most) = (schema.optional, whole.optional);
        format!("its {needed} optional properties do not fit in the request's {most}")
    } else if schema.unions > left.unions {
        format!("its {} unions do not fit in the request's {}", schema.unions, whole.unions)
    } else {
        format!("a request takes {} strict tools", whole.tools)
    }
}

/// Whether a refusal may not come again if less of the request is strict.
///
/// Servers have no code for this. Only whole words count, because a refusal can also quote a URL or
/// a file name from the conversation.
pub(super) fn blames_strictness(message: &str) -> bool {
    const PHRASES: [&str; 10] = [
        "strict",
        "grammar",
        "invalid schema",
        "json schema",
        "json_schema",
        "schema conversion",
        "structured output",
        "structured outputs",
        "output_format",
        "response_format",
    ];
    let message = message.to_lowercase();
    let words: Vec<_> = (message.split_whitespace().filter(|word| !word.contains("://")))
        .flat_map(|word| word.split(['\'', '"', '`', ',', ':', ';', '=', '(', ')', '\\']))
        .map(|word| word.trim_end_matches(['.', '!']))
        .filter(|word| !word.is_empty())
        .collect();
    let text = format!(" {} ", words.join(" "));
    !words.iter().any(|word| is_path_in_history(word))
        && (words.iter().any(|word| is_path_in_schemas(word))
            || PHRASES.iter().any(|phrase| text.contains(&format!(" {phrase} "))))
}

fn is_path_in_history(word: &str) -> bool {
    ["messages.", "messages[", "input["].iter().any(|root| word.starts_with(root))
}

fn is_path_in_schemas(word: &str) -> bool {
    let answers = ["output_config.format", "output_format.", "response_format.", "text.format"];
    let in_tool = [".custom", ".parameters"].iter().any(|field| word.contains(field));
    answers.iter().any(|root| word.starts_with(root))
        || in_tool && (word.contains("tools.") || word.contains("tools["))
        || word.ends_with(".strict")
}
