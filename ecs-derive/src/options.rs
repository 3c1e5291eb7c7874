//! Comma-separated options, read so that a mistake in one does not hide those in the others.

use proc_macro2::{Delimiter, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, TokenStreamExt, quote};
use std::fmt::Display;
use syn::parse::Parse;
use syn::{Attribute, Meta, Visibility};

/// The mistakes found so far.
#[derive(Default)]
pub struct Errors(Vec<syn::Error>);

impl Errors {
    pub fn at(&mut self, tokens: impl ToTokens, message: impl Display) {
        self.0.push(syn::Error::new_spanned(tokens, message));
    }

    pub fn at_call_site(&mut self, message: impl Display) {
        self.0.push(syn::Error::new(Span::call_site(), message));
    }

    pub fn keep<T>(&mut self, result: syn::Result<T>) -> Option<T> {
        result.map_err(|error| self.0.push(error)).ok()
    }

    /// `output`, after an error for each mistake.
    pub fn before(self, output: impl ToTokens) -> TokenStream {
        let errors = self.0.into_iter().map(syn::Error::into_compile_error);
        quote!(#(#errors)* #output)
    }
}

enum Value {
    None,
    /// `name = value`
    Assigned(TokenStream),
    /// `name(value)`
    List(TokenStream),
}

pub struct Opt {
    pub name: Ident,
    value: Value,
    all: TokenStream,
}

impl ToTokens for Opt {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        self.all.to_tokens(tokens);
    }
}

/// Splits at the commas that are outside brackets, angle brackets included.
pub fn split(tokens: TokenStream) -> Vec<TokenStream> {
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    let (mut depth, mut previous) = (0_usize, None);
    let parts = tokens.split(|token| {
        let sign = if let TokenTree::Punct(punct) = token { Some(punct.as_char()) } else { None };
        match (std::mem::replace(&mut previous, sign), sign) {
            (Some('-'), Some('>')) => {}
            (_, Some('>')) => depth = depth.saturating_sub(1),
            (_, Some('<')) => depth += 1,
            _ => {}
        }
        sign == Some(',') && depth == 0
    });
    parts.filter(|part| !part.is_empty()).map(|part| part.iter().cloned().collect()).collect()
}

/// A token, without the invisible brackets that `macro_rules!` puts around its fragments.
fn bare(token: TokenTree) -> Vec<TokenTree> {
    match token {
        TokenTree::Group(group) if group.delimiter() == Delimiter::None => {
            group.stream().into_iter().flat_map(bare).collect()
        }
        other => vec![other],
    }
}

pub fn parse_list(tokens: TokenStream, errors: &mut Errors) -> Vec<Opt> {
    let parse = |all: TokenStream| {
        let tokens: Vec<TokenTree> = all.clone().into_iter().flat_map(bare).collect();
        let (name, value) = match &tokens[..] {
            [TokenTree::Ident(name)] => (name, Value::None),
            [TokenTree::Ident(name), TokenTree::Group(list)]
                if list.delimiter() == Delimiter::Parenthesis =>
            {
                (name, Value::List(list.stream()))
            }
            [TokenTree::Ident(name), TokenTree::Punct(sign), value @ ..]
                if sign.as_char() == '=' =>
            {
                (name, Value::Assigned(value.iter().cloned().collect()))
            }
            _ => {
                errors.at(
                    all,
                    "expected an option: `name`, `name = value` or `name(..)`, with commas between",
                );
                return None;
            }
        };
        Some(Opt { name: name.clone(), value, all })
    };
    split(tokens).into_iter().filter_map(parse).collect()
}

/// What is between the brackets of each attribute called `name`.
pub fn arguments(
    attributes: &[Attribute],
    name: &str,
    example: &str,
    errors: &mut Errors,
) -> TokenStream {
    let mut all = TokenStream::new();
    for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident(name)) {
        match &attribute.meta {
            Meta::List(list) if !list.tokens.is_empty() => {
                let tokens = &list.tokens;
                all.extend(quote!(#tokens,));
            }
            _ => errors.at(
                attribute,
                format!("this attribute takes a list, as in `#[{name}({example})]`"),
            ),
        }
    }
    all
}

impl Opt {
    pub fn key(&self) -> String {
        self.name.to_string()
    }

    /// Checks that it has no value.
    pub fn word(&self, errors: &mut Errors) -> Ident {
        if !matches!(self.value, Value::None) {
            errors.at(self, format!("`{0}` takes no value; write just `{0}`", self.name));
        }
        self.name.clone()
    }

    pub fn assigned<T: Parse>(&self, example: &str, errors: &mut Errors) -> Option<T> {
        let parsed = match &self.value {
            Value::Assigned(value) => syn::parse2(value.clone()).ok(),
            _ => None,
        };
        if parsed.is_none() {
            errors.at(self, format!("write this as `{} = {example}`", self.name));
        }
        parsed
    }

    /// What is between its brackets, which must not be empty.
    pub fn list(&self, example: &str, errors: &mut Errors) -> TokenStream {
        match &self.value {
            Value::List(list) if !list.is_empty() => return list.clone(),
            _ => errors.at(self, format!("write this as `{}({example})`", self.name)),
        }
        TokenStream::new()
    }

    /// What is between its brackets, if it has any.
    pub fn listed(&self) -> Option<TokenStream> {
        if let Value::List(list) = &self.value { Some(list.clone()) } else { None }
    }

    pub fn is_word(&self) -> bool {
        matches!(self.value, Value::None)
    }

    /// Stores the value of an option that may be given only once.
    pub fn set<T>(&self, place: &mut Option<T>, value: Option<T>, errors: &mut Errors) {
        if place.is_some() {
            errors.at(self, format!("`{}` is given twice; remove one", self.name));
        } else {
            *place = value;
        }
    }

    pub fn unknown(&self, known: &[&str], errors: &mut Errors) {
        let known: Vec<String> = known.iter().map(|name| format!("`{name}`")).collect();
        errors.at(
            &self.name,
            format!("unknown option `{}`; expected {}", self.name, known.join(", ")),
        );
    }

    /// Reads `crate = path`.
    pub fn set_core(&self, core: &mut Option<syn::Path>, errors: &mut Errors) {
        let path = self.assigned("path::to::ecs_core", errors);
        self.set(core, path, errors);
    }
}

/// The path of `ecs-core`.
///
/// It is written dozens of times for each component, and each use of a `TokenStream` would cost
/// several calls into the compiler.
#[derive(Default)]
pub struct Core(Option<syn::Path>);

impl ToTokens for Core {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        match &self.0 {
            Some(path) => path.to_tokens(tokens),
            None => {
                <syn::Token![::]>::default().to_tokens(tokens);
                tokens.append(Ident::new("ecs_core", Span::call_site()));
            }
        }
    }
}

pub fn core_path(given: Option<syn::Path>) -> Core {
    Core(given)
}

/// Points at the user's token in errors and editors, but belongs to the macro, so that lints such
/// as `dead_code` pass over it.
pub fn generated_at(user: Span) -> Span {
    Span::call_site().located_at(user)
}

/// The user's visibility, as tokens of the macro. An item's span begins with these, and lints pass
/// over the item only if that span is the macro's.
pub fn generated_visibility(visibility: &Visibility) -> TokenStream {
    match visibility {
        Visibility::Inherited => TokenStream::new(),
        Visibility::Public(_) => quote!(pub),
        Visibility::Restricted(restricted) => {
            let (within, path) = (&restricted.in_token, &restricted.path);
            quote!(pub(#within #path))
        }
    }
}
