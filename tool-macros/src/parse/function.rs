//! A function or method marked `#[tool]`.

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::{
    Attribute, Error, FnArg, GenericParam, Ident, Pat, PatType, Receiver, ReceiverKind, Result,
    ReturnType, Safety, Signature, Type, Visibility,
};

use super::arg::Arg;
use super::docs::Docs;
use super::options::{Example, Options};
use super::{WireName, all, listed, refuse};
use crate::types;

/// A function with its body left as tokens, so that a half-typed one is the compiler's to explain.
pub(crate) struct Function {
    pub(crate) attributes: Vec<Attribute>,
    pub(crate) visibility: Visibility,
    pub(crate) signature: Signature,
    body: TokenStream,
}

impl Parse for Function {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        Ok(Self {
            attributes: input.call(Attribute::parse_outer)?,
            visibility: input.parse()?,
            signature: input.parse()?,
            body: input.parse()?,
        })
    }
}

impl ToTokens for Function {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let Self { attributes, visibility, signature, body } = self;
        tokens.extend(quote::quote!(#(#attributes)* #visibility #signature #body));
    }
}

/// Removes from the parameters what only `#[tool]` understands.
pub(crate) fn strip_marks(signature: &mut Signature) {
    for input in &mut signature.inputs {
        let (FnArg::Typed(PatType { attrs, .. }) | FnArg::Receiver(Receiver { attrs, .. })) = input;
        attrs.retain(|mark| {
            !["doc", "arg", "context"].iter().any(|ours| mark.path().is_ident(ours))
        });
    }
}

pub(crate) struct Tool {
    pub(crate) function: Ident,
    pub(crate) name: WireName,
    pub(crate) docs: Docs,
    pub(crate) options: Options,
    pub(crate) is_async: bool,
    pub(crate) is_deprecated: bool,
    pub(crate) receiver: Option<Receiver>,
    pub(crate) inputs: Vec<Input>,
    pub(crate) result: Option<Type>,
}

pub(crate) enum Input {
    /// What the app supplies.
    Context(Box<Type>),
    /// What the model supplies.
    Parameter(Box<Parameter>),
}

pub(crate) struct Parameter {
    pub(crate) name: WireName,
    pub(crate) ty: Type,
    pub(crate) docs: Docs,
    pub(crate) arg: Arg,
}

impl Tool {
    pub(crate) fn parse(
        options: TokenStream,
        attributes: &[Attribute],
        signature: &Signature,
    ) -> Result<Self> {
        let mut options = Options::parse(options)?;
        check_signature(signature)?;
        let function = signature.ident.clone();
        let own_name = || WireName { text: function.unraw().to_string(), span: function.span() };
        let name = options.name.take().map_or_else(own_name, WireName::from);
        name.check("tool", &["_", "-"], "#[tool(name = \"..\")]")?;
        let docs = Docs::of(attributes);
        if docs.is_empty() {
            let fix = "add a `///` comment that tells the model what it does and when to use it";
            return refuse(&function, format!("tool `{}` has no description; {fix}", name.text));
        }
        let inputs = all(signature.inputs.iter().filter_map(|input| match input {
            FnArg::Typed(input) => Some(Input::parse(input, signature)),
            FnArg::Receiver(_) => None,
        }))?;
        let result = match &signature.output {
            ReturnType::Type(_, ty) => Some(types::without_lifetimes(ty, &signature.generics)),
            ReturnType::Default => None,
        };
        let tool = Self {
            is_async: signature.asyncness.is_some(),
            is_deprecated: attributes.iter().any(|mark| mark.path().is_ident("deprecated")),
            receiver: signature.receiver().cloned(),
            function,
            name,
            docs,
            options,
            inputs,
            result,
        };
        tool.check_parameter_names()?;
        all(tool.options.examples.iter().map(|example| tool.check_example_keys(example)))?;
        Ok(tool)
    }

    pub(crate) fn parameters(&self) -> impl Iterator<Item = &Parameter> {
        self.inputs.iter().filter_map(|input| match input {
            Input::Parameter(parameter) => Some(&**parameter),
            Input::Context(_) => None,
        })
    }

    /// The parameters that the model sends under their own names.
    pub(crate) fn named(&self) -> impl Iterator<Item = &Parameter> {
        self.parameters().filter(|parameter| parameter.arg.flatten.is_none())
    }

    pub(crate) fn flattened(&self) -> impl Iterator<Item = &Parameter> {
        self.parameters().filter(|parameter| parameter.arg.flatten.is_some())
    }

    pub(crate) fn contexts(&self) -> impl Iterator<Item = &Type> {
        self.inputs.iter().filter_map(|input| match input {
            Input::Context(ty) => Some(&**ty),
            Input::Parameter(_) => None,
        })
    }

    fn check_parameter_names(&self) -> Result<()> {
        for (index, Parameter { name, .. }) in self.named().enumerate() {
            if self.named().take(index).any(|earlier| earlier.name.text == name.text) {
                let fix = "give one another name with `#[arg(rename = \"..\")]`";
                let message = format!("two parameters are sent as `{}`; {fix}", name.text);
                return Err(Error::new(name.span, message));
            }
        }
        Ok(())
    }

    fn check_example_keys(&self, example: &Example) -> Result<()> {
        let names: Vec<&str> = self.parameters().map(|known| known.name.text.as_str()).collect();
        // Only the compiler knows the fields of a flattened parameter.
        let mut keys = example
            .entries
            .iter()
            .map(|entry| &entry.key)
            .filter(|_| self.flattened().count() == 0);
        let Some(WireName { text, span }) = keys.find(|key| !names.contains(&&*key.text)) else {
            return Ok(());
        };
        let known = if names.is_empty() { "none".to_owned() } else { listed(names) };
        Err(Error::new(*span, format!("`{text}` is not a parameter of this tool; it has {known}")))
    }
}

const GENERIC: &str = "a tool cannot be generic, because the model needs one schema; \
    name a concrete type, make it a method of a generic `#[toolset]`, \
    or make it at run time with `Tool::new`";

fn check_signature(signature: &Signature) -> Result<()> {
    if let Safety::Unsafe(keyword) = &signature.safety {
        return refuse(keyword, "a tool cannot be `unsafe`, because a model chooses its arguments");
    }
    let is_lifetime = |parameter: &&GenericParam| matches!(parameter, GenericParam::Lifetime(_));
    if let Some(parameter) = signature.generics.params.iter().find(|found| !is_lifetime(found)) {
        return refuse(parameter, GENERIC);
    }
    let Some(receiver) = signature.receiver() else { return Ok(()) };
    match &receiver.kind {
        ReceiverKind::Reference(_, _, None) => Ok(()),
        ReceiverKind::Typed(_, ty) if types::display(ty).ends_with("Arc<Self>") => Ok(()),
        _ => refuse(
            receiver,
            "a tool takes `&self`, because its calls can overlap; \
            keep what changes in a `Mutex` or an atomic",
        ),
    }
}

impl Input {
    fn parse(input: &PatType, signature: &Signature) -> Result<Self> {
        let mark = |name: &str| input.attrs.iter().find(|mark| mark.path().is_ident(name));
        if let Some(condition) = mark("cfg") {
            return refuse(
                condition,
                "a parameter cannot have `#[cfg]`; put it on the whole tool, or make the tool at run time with `Tool::new`",
            );
        }
        if types::has_impl_trait(&input.ty) {
            return refuse(&input.ty, GENERIC);
        }
        if matches!(types::bare(&input.ty), Type::Reference(to) if to.mutability.is_some()) {
            let fix = "take it by value or by `&`, and keep shared state in a `Mutex`";
            return refuse(&input.ty, format!("a tool cannot take `&mut`; {fix}"));
        }
        let ty = types::without_lifetimes(&input.ty, &signature.generics);
        match (mark("context"), mark("arg")) {
            (None, _) => Parameter::parse(input, ty).map(Box::new).map(Self::Parameter),
            (Some(_), Some(arg)) => {
                refuse(arg, "the model never sees a `#[context]` parameter; remove `#[arg]`")
            }
            (Some(context), None) if context.meta.require_path_only().is_err() => {
                refuse(context, "`#[context]` takes no options: the type says which value it gets")
            }
            (Some(_), None) => Ok(Self::Context(Box::new(ty))),
        }
    }
}

impl Parameter {
    fn parse(input: &PatType, ty: Type) -> Result<Self> {
        let binding = match &*input.pat {
            Pat::Ident(binding) if binding.subpat.is_none() => &binding.ident,
            pattern => {
                let fix = "write `name: Type`, and take it apart in the body";
                return refuse(
                    pattern,
                    format!("the model needs a name for this parameter; {fix}"),
                );
            }
        };
        let mut arg = Arg::of(&input.attrs)?;
        // A leading underscore only says that the body does not use the value yet.
        let text = binding.unraw().to_string();
        let text = text.strip_prefix('_').unwrap_or(&text).to_owned();
        let name = arg.rename.take().map_or(WireName { text, span: binding.span() }, Into::into);
        name.check("parameter", &["_", "-", "."], "#[arg(rename = \"..\")]")?;

        let docs = Docs::of(&input.attrs);
        match &arg.undocumented {
            None if docs.is_empty() && arg.flatten.is_none() => refuse(
                binding,
                format!(
                    "parameter `{}` has no description; add a `///` comment above it, \
                    `#[context]` if the app supplies it, or `#[arg(undocumented)]`",
                    name.text
                ),
            ),
            Some(option) if !docs.is_empty() => {
                refuse(option, "this parameter has a description; remove `undocumented`")
            }
            _ => Ok(Self { name, ty, docs, arg }),
        }
    }
}
