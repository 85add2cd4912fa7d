//! The little that the macros need to know of a type's spelling.

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::ToTokens;
use syn::visit_mut::{self, VisitMut};
use syn::{GenericArgument, Generics, Lifetime, PathArguments, Type};

/// How a parameter holds its value.
#[derive(Clone, Copy)]
pub(crate) enum Passing<'a> {
    Owned(&'a Type),
    /// `&T`
    Borrowed(&'a Type),
    /// `Option<&T>`
    MaybeBorrowed(&'a Type),
}

impl<'a> Passing<'a> {
    pub(crate) fn of(ty: &'a Type) -> Self {
        if let Some(target) = referent(ty) {
            Self::Borrowed(target)
        } else if let Some(target) = option_content(ty).and_then(referent) {
            Self::MaybeBorrowed(target)
        } else {
            Self::Owned(ty)
        }
    }
}

/// Looks through parentheses, and the invisible ones around a `macro_rules!` fragment.
pub(crate) fn bare(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => bare(&group.elem),
        Type::Paren(paren) => bare(&paren.elem),
        _ => ty,
    }
}

fn referent(ty: &Type) -> Option<&Type> {
    let Type::Reference(reference) = bare(ty) else { return None };
    Some(bare(&reference.elem))
}

fn option_content(ty: &Type) -> Option<&Type> {
    let Type::Path(ty) = bare(ty) else { return None };
    let last = ty.path.segments.last().filter(|last| last.ident == "Option")?;
    let PathArguments::AngleBracketed(arguments) = &last.arguments else { return None };
    let GenericArgument::Type(content) = arguments.args.first()? else { return None };
    Some(content)
}

pub(crate) fn has_impl_trait(ty: &Type) -> bool {
    mentions(ty.to_token_stream(), &|word| word == "impl")
}

/// Whether the tokens only have a meaning inside the item that declares `generics`.
pub(crate) fn depends_on(tokens: impl ToTokens, generics: &Generics) -> bool {
    mentions(tokens.into_token_stream(), &|word| {
        word == "Self"
            || generics.type_params().any(|parameter| parameter.ident == *word)
            || generics.const_params().any(|parameter| parameter.ident == *word)
    })
}

pub(crate) fn has_type_parameter(ty: &Type, generics: &Generics) -> bool {
    mentions(ty.to_token_stream(), &|word| generics.type_params().any(|found| found.ident == *word))
}

pub(crate) fn names(ty: &Type, name: &Ident) -> bool {
    mentions(ty.to_token_stream(), &|word| word == name)
}

fn mentions(tokens: TokenStream, is_sought: &dyn Fn(&Ident) -> bool) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(word) => is_sought(&word),
        TokenTree::Group(group) => mentions(group.stream(), is_sought),
        _ => false,
    })
}

/// The type with the lifetimes of `generics` left to inference, for use outside their item.
pub(crate) fn without_lifetimes(ty: &Type, generics: &Generics) -> Type {
    struct Eraser<'a>(&'a Generics);
    impl VisitMut for Eraser<'_> {
        fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
            if self.0.lifetimes().any(|declared| declared.lifetime.ident == lifetime.ident) {
                *lifetime = Lifetime::new("'_", lifetime.apostrophe);
            }
        }
    }
    let mut ty = ty.clone();
    Eraser(generics).visit_type_mut(&mut ty);
    ty
}

/// The type with `Self` written out.
pub(crate) fn without_self(ty: &Type, own: &Type) -> Type {
    struct Speller<'a>(&'a Type);
    impl VisitMut for Speller<'_> {
        fn visit_type_mut(&mut self, ty: &mut Type) {
            match ty {
                Type::Path(named) if named.path.is_ident("Self") => *ty = self.0.clone(),
                _ => visit_mut::visit_type_mut(self, ty),
            }
        }
    }
    let mut ty = ty.clone();
    Speller(own).visit_type_mut(&mut ty);
    ty
}

/// The type as rustfmt would write it, near enough for a table.
pub(crate) fn display(ty: &Type) -> String {
    let spaced = ty.to_token_stream().to_string();
    let tight = [(" <", "<"), ("< ", "<"), (" >", ">"), (" ::", "::"), (":: ", "::")];
    let tight = tight.into_iter().chain([(" ,", ","), (" ;", ";"), ("& ", "&")]);
    tight.fold(spaced, |text, (from, to)| text.replace(from, to))
}
