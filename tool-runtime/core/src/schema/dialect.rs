//! The subsets of JSON Schema that providers take for strict tools.

use serde_json::Value;

/// A provider's subset of JSON Schema for strict tools.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Dialect {
    /// Optional properties are left out of `required`; bounds go into descriptions.
    Anthropic,
    /// Every property is required and optional ones are nullable; most bounds stay.
    OpenAi,
    /// Another provider's.
    Other(&'static DialectRules),
}

/// What sets one dialect apart. In all of them objects are closed, and references are written inline.
///
/// ```
/// use tool_runtime::schema::{Dialect, DialectRules, Schema};
///
/// static MINE: DialectRules = DialectRules::new("mine", |keyword, _| keyword == "maximum");
/// let strict = Schema::of::<u8>().strict(Dialect::Other(&MINE)).unwrap().json.clone();
/// assert_eq!(strict, r#"{"type":"integer","description":"(minimum: 0)","maximum":255}"#);
/// ```
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct DialectRules {
    /// Tells it from the others.
    pub name: &'static str,
    /// Whether it takes a constraint with this value. Any other goes into the description.
    pub keeps: fn(&str, &Value) -> bool,
    /// Every property has to be required, so optional ones become nullable.
    pub requires_all: bool,
    /// Levels of objects and lists.
    pub max_depth: usize,
    /// Properties in one schema.
    pub max_properties: usize,
    /// Enum values in one schema.
    pub max_values: usize,
    /// Bytes of property names and enum values in one schema.
    pub max_name_bytes: usize,
    /// No enum may be past both this many values and this many bytes.
    pub long_enum: (usize, usize),
}

impl DialectRules {
    /// A dialect with optional properties and no limits. Set the other fields where it differs.
    pub const fn new(name: &'static str, keeps: fn(&str, &Value) -> bool) -> Self {
        Self {
            name,
            keeps,
            requires_all: false,
            max_depth: usize::MAX,
            max_properties: usize::MAX,
            max_values: usize::MAX,
            max_name_bytes: usize::MAX,
            long_enum: (usize::MAX, usize::MAX),
        }
    }
}

const COMMON_FORMATS: [&str; 9] =
    ["date", "date-time", "duration", "email", "hostname", "ipv4", "ipv6", "time", "uuid"];

// Neither keeps patterns: each compiles its own loosely documented subset of them.
static ANTHROPIC: DialectRules = DialectRules::new("anthropic", |keyword, value| match keyword {
    "format" => value == "uri" || COMMON_FORMATS.iter().any(|format| value == format),
    "minItems" => value == 0 || value == 1,
    _ => keyword == "default",
});

static OPENAI: DialectRules = DialectRules {
    requires_all: true,
    max_depth: 10,
    max_properties: 5_000,
    max_values: 1_000,
    max_name_bytes: 120_000,
    long_enum: (250, 15_000),
    ..DialectRules::new("openai", |keyword, value| match keyword {
        "format" => COMMON_FORMATS.iter().any(|format| value == format),
        "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" | "multipleOf" => true,
        _ => matches!(keyword, "minItems" | "maxItems"),
    })
};

impl Dialect {
    pub(super) fn rules(self) -> &'static DialectRules {
        match self {
            Self::Anthropic => &ANTHROPIC,
            Self::OpenAi => &OPENAI,
            Self::Other(rules) => rules,
        }
    }
}

impl PartialEq for Dialect {
    fn eq(&self, other: &Self) -> bool {
        self.rules().name == other.rules().name
    }
}

impl Eq for Dialect {}
