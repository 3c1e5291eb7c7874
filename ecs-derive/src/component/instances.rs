//! `#[component(instances(..))]`: the uses of a generic type that are components.

use super::names;
use crate::options::{Errors, Opt, parse_list, split};
use proc_macro2::{Group, Ident, Spacing, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::parse::{Parse, ParseStream};
use syn::{
    Data, DeriveInput, GenericArgument, GenericParam, LitStr, Path, PathArguments, Token, Type,
    parenthesized,
};

/// One entry of the option: `Cooldown<Fire> = "fire_cooldown"`.
pub struct Instance {
    pub ty: ConcreteType,
    pub name: LitStr,
    pub former_names: Vec<LitStr>,
}

/// The derive's type, with an argument for each of its parameters.
#[derive(Clone)]
pub struct ConcreteType {
    /// It has a turbofish, so that it is valid in an expression too.
    pub path: TokenStream,
    /// For messages and the inspector: `Cooldown<Fire>`.
    pub label: String,
    /// Each parameter, and its argument.
    arguments: Vec<(Ident, TokenStream)>,
}

impl ToTokens for ConcreteType {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        self.path.to_tokens(tokens);
    }
}

impl ConcreteType {
    /// A type that has no parameters.
    pub fn plain(ident: &Ident) -> Self {
        let path = ident.to_token_stream();
        Self { label: names::label(&path), path, arguments: Vec::new() }
    }

    /// A field's type as it is written outside its struct, without `Self` and the parameters.
    pub fn substitute(&self, ty: &impl ToTokens) -> TokenStream {
        replace_names(ty.to_token_stream(), &mut |name, _| {
            let argument = self.arguments.iter().find(|(parameter, _)| parameter == name);
            argument
                .map(|(_, argument)| argument.clone())
                .or_else(|| (name == "Self").then(|| self.path.clone()))
        })
    }

    fn has_arguments_of(&self, other: &Self) -> bool {
        let mut pairs = self.arguments.iter().zip(&other.arguments);
        pairs.all(|((_, ours), (_, theirs))| names::label(ours) == names::label(theirs))
    }
}

/// Refuses `T::Item` in a struct's field: only the bounds of `T` say which trait that means, and
/// they do not apply to its argument.
pub fn check_fields(input: &DeriveInput, errors: &mut Errors) -> bool {
    let Data::Struct(data) = &input.data else { return true };
    let mut is_valid = true;
    for parameter in input.generics.type_params() {
        for field in &data.fields {
            replace_names(field.ty.to_token_stream(), &mut |name, starts_path| {
                if starts_path && *name == parameter.ident {
                    is_valid = false;
                    errors.at(name, format!("the derive cannot tell which trait this type is from; name it, as in `<{name} as Trait>::Item`"));
                }
                None
            });
        }
    }
    is_valid
}

/// Offers `replace` each identifier that could name a parameter, and whether `::` follows it.
fn replace_names(
    tokens: TokenStream,
    replace: &mut dyn FnMut(&Ident, bool) -> Option<TokenStream>,
) -> TokenStream {
    let tokens = Vec::from_iter(tokens);
    let punct = |at: usize| match tokens.get(at) {
        Some(TokenTree::Punct(punct)) => Some((punct.as_char(), punct.spacing())),
        _ => None,
    };
    let is_separator = |at: usize| punct(at) == Some((':', Spacing::Joint));
    let mut output = TokenStream::new();
    for (at, token) in tokens.iter().enumerate() {
        let replacement = match token {
            // Neither the `T` of `module::T` nor the `Item` of `Item = u8` is a parameter.
            TokenTree::Ident(_) if at >= 2 && is_separator(at - 2) => None,
            TokenTree::Ident(_) if matches!(punct(at + 1), Some(('=', _))) => None,
            TokenTree::Ident(name) => replace(name, is_separator(at + 1)),
            TokenTree::Group(group) => {
                let mut new = Group::new(group.delimiter(), replace_names(group.stream(), replace));
                new.set_span(group.span());
                Some(new.into_token_stream())
            }
            _ => None,
        };
        output.extend(replacement.unwrap_or_else(|| token.to_token_stream()));
    }
    output
}

/// `Type = "name"`, or `Type = ("name", options)`.
struct Entry {
    path: Path,
    name: LitStr,
    options: TokenStream,
}

impl Parse for Entry {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let path = input.parse()?;
        input.parse::<Token![=]>()?;
        if !input.peek(syn::token::Paren) {
            return Ok(Self { path, name: input.parse()?, options: TokenStream::new() });
        }
        let list;
        parenthesized!(list in input);
        Ok(Self { path, name: list.parse()?, options: list.parse()? })
    }
}

/// An entry that fits the type, for messages.
pub fn example(input: &DeriveInput) -> String {
    let arguments = input.generics.params.iter().map(|parameter| match parameter {
        GenericParam::Const(_) => "1",
        _ => "u32",
    });
    let arguments = Vec::from_iter(arguments);
    let name = format!("{}_{}", names::of_type(&input.ident), arguments.join("_"));
    format!("{}<{}> = \"{name}\"", input.ident, arguments.join(", "))
}

/// Adds the entries of one `instances(..)` option.
pub fn parse(
    option: &Opt,
    input: &DeriveInput,
    instances: &mut Vec<Instance>,
    errors: &mut Errors,
) {
    let example = example(input);
    for tokens in split(option.list(&example, errors)) {
        let Ok(Entry { path, name, options }) = syn::parse2(tokens.clone()) else {
            errors.at(tokens, format!("expected a type and its name, as in `{example}`"));
            continue;
        };
        let mut former_names = Vec::new();
        for option in parse_list(options, errors) {
            match option.key().as_str() {
                "former_name" => former_names.extend(option.assigned("\"life\"", errors)),
                _ => option.unknown(&["former_name"], errors),
            }
        }
        let Some(ty) = errors.keep(concrete_type(&path, input, &example)) else { continue };
        if instances.iter().any(|other| other.ty.has_arguments_of(&ty)) {
            errors.at(path, "this instance is listed twice; remove one");
        } else if instances.iter().any(|other| other.name.value() == name.value()) {
            errors.at(name, "another instance has this name; give each its own");
        } else if names::check_word(&name, errors) {
            instances.push(Instance { ty, name, former_names });
        }
    }
}

fn concrete_type(path: &Path, input: &DeriveInput, example: &str) -> syn::Result<ConcreteType> {
    let refuse = |tokens: &dyn ToTokens, problem: String| {
        Err(syn::Error::new_spanned(tokens, format!("{problem}, as in `{example}`")))
    };
    let own = &input.ident;
    let given = match path.segments.first().filter(|first| first.ident == *own) {
        Some(only) if path.segments.len() == 1 => match &only.arguments {
            PathArguments::AngleBracketed(list) => Vec::from_iter(&list.args),
            _ => Vec::new(),
        },
        _ => return refuse(path, format!("an instance is `{own}` with its arguments")),
    };
    if let Some(extra) = given.get(input.generics.params.len()) {
        return refuse(extra, format!("`{own}` has no parameter for this; remove it"));
    }
    // The entry's own token, so that the compiler's errors point at the entry.
    let written = &path.segments[0].ident;
    let mut ty = ConcreteType {
        path: quote_spanned!(written.span()=> #written::<#(#given),*>),
        label: names::label(&quote!(#own<#(#given),*>)),
        arguments: Vec::new(),
    };
    for (at, parameter) in input.generics.params.iter().enumerate() {
        let (name, default) = match parameter {
            GenericParam::Type(it) => (&it.ident, it.default.as_ref().map(|(_, ty)| quote!(#ty))),
            GenericParam::Const(it) => (&it.ident, it.default.as_ref().map(|(_, n)| quote!(#n))),
            GenericParam::Lifetime(_) => continue,
        };
        let argument = match (given.get(at), default) {
            (Some(GenericArgument::Type(Type::Infer(_))), _) | (None, None) => {
                return refuse(path, format!("this instance lacks its `{name}`; give it"));
            }
            (Some(it @ (GenericArgument::Type(_) | GenericArgument::Const(_))), _) => quote!(#it),
            (Some(other), _) => return refuse(other, "expected a type or a constant".to_owned()),
            (None, Some(default)) => ty.substitute(&default),
        };
        ty.arguments.push((name.clone(), argument));
    }
    Ok(ty)
}
