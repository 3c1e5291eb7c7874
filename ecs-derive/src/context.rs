//! `context!`.
//!
//! A derive can add inherent methods only to a local type that it can name, and it knows only the
//! path `Game`. So `Game` is generic over its role, and `GameContext` and the rest are aliases.

use crate::inherited;
use crate::options::{Core, Errors, core_path, generated_at, generated_visibility, parse_list};
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::{Attribute, Token, Visibility};

struct Declaration {
    attributes: Vec<Attribute>,
    visibility: Visibility,
    name: Ident,
    options: TokenStream,
}

impl Parse for Declaration {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let (attributes, visibility) = (input.call(Attribute::parse_outer)?, input.parse()?);
        let usage = |error: syn::Error| {
            syn::Error::new(
                error.span(),
                "write `context!(pub Game)`, or `context!(pub Game, local)`",
            )
        };
        let name = input.parse().map_err(usage)?;
        if !input.is_empty() {
            input.parse::<Token![,]>().map_err(usage)?;
        }
        Ok(Self { attributes, visibility, name, options: input.parse()? })
    }
}

pub fn expand(input: TokenStream) -> TokenStream {
    let mut errors = Errors::default();
    let Some(declaration) = errors.keep(syn::parse2::<Declaration>(input)) else {
        return errors.before(TokenStream::new());
    };
    let (mut local, mut core) = (None, None);
    for option in parse_list(declaration.options.clone(), &mut errors) {
        match option.key().as_str() {
            "local" => option.set(&mut local, Some(option.word(&mut errors)), &mut errors),
            "crate" => option.set_core(&mut core, &mut errors),
            _ => option.unknown(&["local", "crate"], &mut errors),
        }
    }
    let core = core_path(core);
    let inherited = inherited::from_context(&declaration.attributes);
    let types = types(&declaration, &inherited, &core);
    let impls = impls(&declaration.name, local.is_some(), &core);
    errors.before(quote!(#types #inherited const _: () = { #impls };))
}

fn types(
    Declaration { attributes, visibility, name, .. }: &Declaration,
    inherited: &TokenStream,
    core: &Core,
) -> TokenStream {
    let (text, visibility) = (name.unraw().to_string(), generated_visibility(visibility));
    let alias = |suffix: &str, lifetime: TokenStream, target: TokenStream, doc: &str| {
        let alias = format_ident!("{text}{suffix}", span = generated_at(name.span()));
        let doc = doc.replace("{}", &text);
        quote!(#[doc = #doc] #inherited #visibility type #alias #lifetime = #target;)
    };
    let aliases = [
        alias(
            "Context",
            quote!(),
            quote!(#name<#core::Store<#name>>),
            "Owns the entities of the `{}` context. Its built-in methods are those of `Store`.",
        ),
        alias(
            "Entity",
            quote!(),
            quote!(#core::Entity<#name>),
            "The id of an entity in a `{}Context`.",
        ),
        alias(
            "EntityRef",
            quote!(<'a>),
            quote!(#name<#core::EntityRef<'a, #name>>),
            "Reads one entity of a `{}Context`.",
        ),
        alias(
            "EntityMut",
            quote!(<'a>),
            quote!(#name<#core::EntityMut<'a, #name>>),
            "Reads and changes one entity of a `{}Context`.",
        ),
        alias(
            "Matcher",
            quote!(),
            quote!(#name<#core::__private::Matchers>),
            "Where the matchers of the `{}` context come from.",
        ),
    ];
    let doc = format!(
        "\n\nThe marker of the `{text}` context. The methods that its components generate are listed \
         here, and are called on `{text}Context`, `{text}EntityRef`, `{text}EntityMut` and `{text}Matcher`."
    );
    // The parameter is shown in the user's documentation, so it has a plain name.
    let role = if text == "Role" { quote!(Part) } else { quote!(Role) };
    quote! {
        #(#attributes)*
        #[doc = #doc]
        #[derive(::core::clone::Clone, ::core::marker::Copy)]
        #visibility struct #name<#role = ()> {
            role: #role,
        }
        #(#aliases)*
    }
}

fn impls(name: &Ident, local: bool, core: &Core) -> TokenStream {
    let text = name.unraw().to_string();
    let threading = if local { quote!(#core::Local) } else { quote!(#core::Shared) };
    let store = quote!(#core::Store<#name>);
    quote! {
        impl #core::Context for #name {
            const NAME: &'static ::core::primitive::str = #text;
            type Threading = #threading;
            type Owner = #name<#store>;
            type EntityRef<'a> = #name<#core::EntityRef<'a, #name>>;
            type EntityMut<'a> = #name<#core::EntityMut<'a, #name>>;
        }

        impl #name<#store> {
            /// A context with no entities.
            #[must_use]
            #[track_caller]
            pub fn new() -> Self {
                Self { role: ::core::default::Default::default() }
            }
        }

        impl ::core::default::Default for #name<#store> {
            #[track_caller]
            fn default() -> Self {
                Self::new()
            }
        }

        static __CHILD_OF: #core::__private::Declared<#name, #core::ChildOf<#name>> =
            #core::__private::Declared::child_of();
        #core::__private::submit!(__CHILD_OF.registration());

        impl #core::Component<#name> for #core::ChildOf<#name> {
            const KEY: &'static ::core::primitive::str = "ChildOf";

            #[inline(always)]
            fn declared() -> &'static #core::__private::Declared<#name, Self> {
                &__CHILD_OF
            }
        }

        impl #core::ContextApi for #name<#store> {
            type Context = #name;
        }

        impl<'a> #core::EntityWrite<'a> for #name<#core::EntityMut<'a, #name>> {
            type Context = #name;
        }

        impl #core::MatcherApi for #name<#core::__private::Matchers> {
            type Context = #name;
        }

        impl #core::ContextSet for #name<#store> {
            #[inline]
            fn for_each_context<'a>(this: &'a Self, visit: &mut dyn ::core::ops::FnMut(#core::AnyContext<'a>)) {
                #core::ContextSet::for_each_context(&this.role, visit);
            }

            #[inline]
            fn for_each_context_mut<'a>(this: &'a mut Self, visit: &mut dyn ::core::ops::FnMut(#core::AnyContextMut<'a>)) {
                #core::ContextSet::for_each_context_mut(&mut this.role, visit);
            }
        }

        #core::__context_serde!(#name);

        impl<__Role> ::core::convert::From<__Role> for #name<__Role> {
            #[inline(always)]
            fn from(role: __Role) -> Self {
                Self { role }
            }
        }

        impl<__Role> ::core::ops::Deref for #name<__Role> {
            type Target = __Role;

            #[inline(always)]
            fn deref(&self) -> &__Role {
                &self.role
            }
        }

        impl<__Role> ::core::ops::DerefMut for #name<__Role> {
            #[inline(always)]
            fn deref_mut(&mut self) -> &mut __Role {
                &mut self.role
            }
        }

        impl<__Role: ::core::fmt::Debug> ::core::fmt::Debug for #name<__Role> {
            fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                ::core::fmt::Debug::fmt(&self.role, f)
            }
        }
    }
}
