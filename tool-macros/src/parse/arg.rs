//! `#[arg(..)]`, on a parameter or on a field of an `#[input]` type.

use syn::meta::ParseNestedMeta;
use syn::{Attribute, Ident, LitStr, Result};

use super::literal::{Literal, Value};
use super::{Given, flag, has_value, refuse};

const OPTIONS: &[&str] = &[
    "default",
    "min",
    "max",
    "min_length",
    "max_length",
    "min_items",
    "max_items",
    "pattern",
    "rename",
    "undocumented",
    "flatten",
];

#[derive(Default)]
pub(crate) struct Arg {
    pub(crate) default: Option<Fallback>,
    pub(crate) bounds: Vec<Bound>,
    pub(crate) rename: Option<LitStr>,
    pub(crate) undocumented: Option<Ident>,
    pub(crate) flatten: Option<Ident>,
}

/// What a value is when the model leaves it out.
pub(crate) enum Fallback {
    /// `default`, for the type's `Default`.
    OfType(Ident),
    /// `default = ..`
    Written(Literal),
}

pub(crate) struct Bound {
    pub(crate) option: Ident,
    pub(crate) literal: Literal,
}

impl Bound {
    /// The bound as the user wrote it.
    pub(crate) fn text(&self) -> String {
        format!("{} = {}", self.option, self.literal.original)
    }
}

impl Arg {
    pub(crate) fn of(attributes: &[Attribute]) -> Result<Self> {
        let (mut arg, mut given) = (Self::default(), Given::new("arg", OPTIONS));
        for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("arg")) {
            attribute.parse_nested_meta(|meta| arg.read(given.admit(&meta)?, &meta))?;
        }
        let other = given.seen.iter().find(|option| *option != "flatten");
        if let Some(other) = other.filter(|_| arg.flatten.is_some()) {
            return refuse(
                other,
                format!("`{other}` does not go with `flatten`; put it on the fields"),
            );
        }
        Ok(arg)
    }

    fn read(&mut self, option: Ident, meta: &ParseNestedMeta<'_>) -> Result<()> {
        match option.to_string().as_str() {
            "default" if !has_value(meta) => self.default = Some(Fallback::OfType(option)),
            "default" => self.default = Some(Fallback::Written(meta.value()?.parse()?)),
            "rename" => self.rename = Some(meta.value()?.parse()?),
            "flatten" => {
                flag(meta, &option)?;
                self.flatten = Some(option);
            }
            "undocumented" => {
                flag(meta, &option)?;
                self.undocumented = Some(option);
            }
            _ => {
                let literal = meta.value()?.parse::<Literal>()?;
                if option == "pattern" {
                    check_pattern(&literal)?;
                }
                self.bounds.push(Bound { option, literal });
            }
        }
        Ok(())
    }

    pub(crate) fn written_default(&self) -> Option<&Literal> {
        let Some(Fallback::Written(literal)) = &self.default else { return None };
        Some(literal)
    }
}

fn check_pattern(literal: &Literal) -> Result<()> {
    let Value::Text(pattern) = &literal.value else {
        return refuse(&literal.original, "`pattern` takes a string, such as `\"^[a-z]+$\"`");
    };
    let fault = match regex_syntax::parse(pattern) {
        Ok(_) => return Ok(()),
        Err(regex_syntax::Error::Parse(error)) => error.kind().to_string(),
        Err(regex_syntax::Error::Translate(error)) => error.kind().to_string(),
        Err(error) => error.to_string(),
    };
    refuse(&literal.original, format!("this pattern is not a valid regular expression: {fault}"))
}
