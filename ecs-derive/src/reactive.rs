//! `#[reactive]`. The function becomes one that takes nothing and returns the system.

use crate::function::{Argument, Function};
use crate::options::{Errors, core_path, generated_at, parse_list, split};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::Type;
use syn::ext::IdentExt;

const OPTIONS: [&str; 7] = ["added", "entered", "changed", "removed", "with", "without", "crate"];
/// The attributes that go on the generated function. Its lint levels reach the user's, inside it.
const OUTER_ATTRIBUTES: [&str; 8] =
    ["doc", "cfg", "deprecated", "allow", "expect", "warn", "deny", "forbid"];
const SIGNATURE: &str = "a reactive function is written `fn name(game: &mut GameContext, entities: &[GameEntity])`, \
     or `fn name(entities: &[GameEntity], ..)` with parameters such as `QueryView`";
/// A system takes twelve parameters, and the batch is one.
const MAX_PARAMETERS: usize = 11;

#[derive(Default)]
struct Options {
    /// Each trigger's verb and components.
    triggers: Vec<(Ident, Vec<Type>)>,
    with: Vec<Type>,
    without: Vec<Type>,
    core: Option<syn::Path>,
}

fn parse_options(tokens: TokenStream, errors: &mut Errors) -> Options {
    let (mut options, mut unclear) = (Options::default(), false);
    for option in parse_list(tokens, errors) {
        let components = |errors: &mut Errors| -> Vec<Type> {
            let list = split(option.list("Component, ..", errors));
            let parse = |tokens: TokenStream| {
                let refuse =
                    |_| errors.at(&tokens, "expected the type of a component, as in `Health`");
                syn::parse2(tokens.clone()).map_err(refuse).ok()
            };
            list.into_iter().filter_map(parse).collect()
        };
        match option.key().as_str() {
            "added" | "entered" | "changed" | "removed" => {
                options.triggers.push((option.name.clone(), components(errors)))
            }
            "with" => options.with.extend(components(errors)),
            "without" => options.without.extend(components(errors)),
            "crate" => option.set_core(&mut options.core, errors),
            _ => {
                unclear = true;
                option.unknown(&OPTIONS, errors);
            }
        }
    }
    if options.triggers.is_empty() && !unclear {
        errors.at_call_site(
            "this system has no trigger; give it one, as in `#[reactive(added(Health))]`",
        );
    }
    options
}

fn ungrouped(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => ungrouped(&group.elem),
        other => other,
    }
}

/// The enum and the variant in `Brain::Flee`. A path through a module has a small letter there.
fn as_variant(ty: &Type) -> Option<(syn::Path, Ident)> {
    let Type::Path(syn::TypePath { qself: None, path, .. }) = ungrouped(ty) else { return None };
    let mut owner = path.clone();
    let variant = owner.segments.last()?.ident.clone();
    owner.segments = path.segments.iter().take(path.segments.len() - 1).cloned().collect();
    let name = owner.segments.last()?.ident.unraw().to_string();
    (name.starts_with(char::is_uppercase) && name != "Self").then_some((owner, variant))
}

/// What an argument refers to, if it is a reference of that mutability.
fn referent(argument: &Argument, mutable: bool) -> Option<&Type> {
    match ungrouped(argument.ty.as_ref()?) {
        Type::Reference(reference) if reference.mutability.is_some() == mutable => {
            Some(ungrouped(&reference.elem))
        }
        _ => None,
    }
}

/// What a function takes beside its batch.
enum Borrowed<'a> {
    Contexts(&'a Type),
    Parameters(Vec<&'a Type>),
}

/// What it borrows, and the type of an entity id.
fn check_signature<'a>(
    signature: &'a Function,
    errors: &mut Errors,
) -> Option<(Borrowed<'a>, &'a Type)> {
    let mut usable = true;
    let mut refuse = |tokens: &dyn quote::ToTokens, why: &str| {
        errors.at(tokens, format!("{why}; {SIGNATURE}"));
        usable = false;
    };
    if let Some(token) = &signature.asyncness {
        refuse(token, "a system cannot be `async`");
    }
    if let Some(token) = &signature.unsafety {
        refuse(token, "a system cannot be `unsafe`");
    }
    if !signature.generics.params.is_empty() {
        refuse(&signature.generics, "a reactive function cannot be generic");
    }
    if let [batch, parameters @ ..] = &signature.arguments[..]
        && let Some(Type::Slice(ids)) = referent(batch, false)
    {
        if let Some(extra) = parameters.get(MAX_PARAMETERS) {
            refuse(&extra.tokens, &format!("expected at most {MAX_PARAMETERS} parameters"));
        }
        let types = parameters.iter().filter_map(|parameter| parameter.ty.as_ref());
        return usable.then(|| (Borrowed::Parameters(types.collect()), &*ids.elem));
    }
    let [contexts, batch] = &signature.arguments[..] else {
        refuse(&signature.name, "expected two arguments");
        return None;
    };
    let world = referent(contexts, true);
    if world.is_none() {
        refuse(
            &contexts.tokens,
            "expected a mutable reference to a context, or to a struct of them",
        );
    }
    let Some(Type::Slice(ids)) = referent(batch, false) else {
        refuse(&batch.tokens, "expected a slice of entity ids");
        return None;
    };
    Some((Borrowed::Contexts(world?), &*ids.elem)).filter(|_| usable)
}

pub fn expand(options: TokenStream, item: TokenStream) -> TokenStream {
    let mut errors = Errors::default();
    let Options { triggers, with, without, core } = parse_options(options, &mut errors);
    let Ok(function) = syn::parse2::<Function>(item.clone()) else {
        errors.at_call_site(
            "`#[reactive]` goes on a function; for a struct, implement `ReactiveSystem`",
        );
        return errors.before(item);
    };
    let Some((borrowed, id)) = check_signature(&function, &mut errors) else {
        return errors.before(item);
    };

    let core = core_path(core);
    let context = quote!(<#id as #core::__private::EntityId>::Context);
    let matchers = quote!(<#core::Matcher<#context> as #core::MatcherApi>);
    let matcher = |component: &Type| match as_variant(component) {
        Some((owner, variant)) => {
            let text = variant.unraw().to_string();
            quote_spanned!(generated_at(variant.span())=> const { #core::__private::Flag::named::<#context, #owner>(#text) }.matcher())
        }
        None => quote!(#matchers::of::<#component>()),
    };
    let join = |method: TokenStream, components: &[Type]| {
        let each = components.iter().map(matcher);
        quote!(#matchers::#method([#(#each),*]))
    };
    let mut triggers: Vec<TokenStream> = (triggers.iter())
        .map(|(verb, components)| {
            let matcher = join(quote!(all_of), components);
            quote!(#matcher.#verb())
        })
        .collect();
    if triggers.is_empty() {
        // An error has been reported. This only keeps the function usable.
        triggers.push(quote!(#matchers::any_of([]).entered()));
    }
    let (with, without) = (join(quote!(all_of), &with), join(quote!(none_of), &without));

    let is_outer = |attribute: &&syn::Attribute| {
        OUTER_ATTRIBUTES.iter().any(|name| attribute.path().is_ident(name))
    };
    let Function { attributes, visibility, rest, name, .. } = &function;
    let (outer, inner): (Vec<_>, Vec<_>) = attributes.iter().partition(is_outer);
    let text = name.unraw().to_string();
    let (kind, arguments, call) = match borrowed {
        Borrowed::Contexts(world) => (quote!(ReactiveFn), quote!(#world, #context), quote!(#name)),
        Borrowed::Parameters(types) => {
            let local = |name: String| Ident::new(&name, Span::mixed_site());
            let batch = local("__batch".into());
            let names: Vec<_> = (0..types.len()).map(|at| local(format!("__param{at}"))).collect();
            let call = quote! {
                |#batch: #core::__private::Batch<'_, #context> #(, #names: #types)*| #name(#batch.0 #(, #names)*)
            };
            (quote!(ReactiveParamFn), context, call)
        }
    };
    let body = quote! {
        #(#inner)*
        #rest
        #core::#kind::new(#text, #core::Trigger::with(#(#triggers)|*, #with & #without), #call)
    };
    // With the user's span, since `dead_code` passes over a function that is a macro's.
    let system = quote_spanned! {name.span()=>
        #visibility fn #name() -> #core::#kind<#arguments> { #body }
    };
    errors.before(quote!(#(#outer)* #[must_use] #system))
}
