//! Writes a component's declaration and its methods.

use super::indices::{Index, Key};
use super::methods::{self, Method, Role};
use super::model::Component;
use super::names;
use super::parse::{Attributes, ContextRef, IndexKind};
use super::{id_fields, keys, relations, replicated, requires, variants};
use crate::options::{Core, Errors};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::ext::IdentExt;

pub fn component(component: &Component<'_>, errors: &mut Errors) -> TokenStream {
    let (core, ty) = (&component.attributes.core, &component.ty);
    let (mut traits, mut impls) = (TokenStream::new(), TokenStream::new());
    for (number, context) in component.attributes.contexts.iter().enumerate() {
        let mut methods = methods::of(component, &context.path);
        refuse_bad_names(component, &mut methods, (number == 0).then_some(&mut *errors));
        impls.extend(declaration(component, &context.path));
        impls.extend(variants::impls(component, &context.path));
        impls.extend(relations::related_impl(component, &context.path));
        impls.extend(id_fields::implementation(component, &context.path));
        for role in [Role::Ref, Role::Mut, Role::Context, Role::Matcher] {
            let methods: Vec<&Method> =
                methods.iter().filter(|method| method.role == role).collect();
            if context.is_extern {
                extension_traits(component, context, role, &methods, &mut traits, &mut impls);
            } else {
                impls.extend(inherent_impl(component, &context.path, role, &methods));
            }
        }
    }
    let editable = component.is_editable().then(|| quote!(impl #core::Editable for #ty {}));
    let unique =
        component.attributes.unique.as_ref().map(|_| quote!(impl #core::Unique for #ty {}));
    let flag_type = variants::flag_type(component);
    let keys =
        component.indices.iter().enumerate().map(|(at, index)| keys::checked_alias(at, index));
    let replicable = replicated::check(component);
    let allow = &component.attributes.allow;
    quote! {
        #traits
        #allow
        const _: () = {
            // An impl that names a type of this block is not a `non_local_definitions`, even when
            // the component is declared in a function and its context outside.
            type __Local<T> = T;
            #(#keys)*
            #flag_type
            #impls
            impl #core::__private::IsComponent for #ty {}
            #editable
            #unique
            #replicable
        };
    }
}

/// Drops the methods that cannot be generated, and reports the first.
fn refuse_bad_names(
    component: &Component<'_>,
    methods: &mut Vec<Method>,
    mut errors: Option<&mut Errors>,
) {
    methods.retain(|Method { role, name, .. }| {
        let problem = if names::is_built_in(*role, name) {
            "which would hide the built-in method of that name"
        } else if !names::can_spell(name) {
            "which Rust cannot spell"
        } else {
            return true;
        };
        let fix = match (&component.attributes.instances, &component.attributes.aliases) {
            (Some(_), _) => "give the instance another name",
            (None, Some(_)) => "rename the alias",
            (None, None) => "choose another name with `#[component(name = \"..\")]`",
        };
        if let Some(errors) = errors.take() {
            errors.at(
                &component.name_source,
                format!("this component would generate `{name}`, {problem}; {fix}"),
            );
        }
        false
    });
}

fn declaration(component: &Component<'_>, context: &syn::Path) -> TokenStream {
    let Component { attributes, ty, name, .. } = component;
    let (core, type_name) = (&attributes.core, &ty.label);
    let private = quote!(#core::__private);
    let mut options = TokenStream::new();
    let Attributes { unique, transient, replicated, no_accessors, .. } = attributes;
    for word in [unique, transient, replicated, no_accessors].into_iter().flatten() {
        options.extend(quote!(.#word()));
    }
    options.extend(component.flag.iter().map(
        |(reader, writer)| quote!(.flag(#reader, #writer).flag_value(|__sink| __sink.put(#ty))),
    ));
    options.extend(
        attributes.cleanup.iter().map(|action| quote!(.cleanup(#private::Cleanup::#action))),
    );
    options.extend(attributes.allocator.iter().map(|path| quote!(.allocator(&#path))));
    if let names @ [_, ..] = component.former_names {
        options.extend(quote!(.former_names(&[#(#names),*])));
    }
    if !attributes.events.is_empty() {
        let events = attributes.events.iter().map(|&super::parse::Event { any, removed, priority }| {
            quote!((#private::EventKind { any: #any, removed: #removed }, #priority))
        });
        options.extend(quote!(.events(&[#(#events),*])));
    }
    if !component.indices.is_empty() {
        let indices = component.indices.iter().enumerate().map(|(number, index)| {
            let (name, key) = (component.index_name(index), names::key_alias(number));
            let kind = match index.kind {
                IndexKind::Primary => quote!(primary),
                IndexKind::Plain => quote!(plain),
                IndexKind::Ordered => quote!(ordered),
            };
            let probe = quote!(#private::Probe::<#key>);
            let text = quote!(#probe::KEY_PRINTER, #probe::KEY_PARSER.or(#probe::KEY_LOADER));
            let field = |path: &TokenStream| quote!(::core::clone::Clone::clone(&(*value) #path));
            let read = match &index.key {
                Key::At(path) => quote!(|value, _| &(*value) #path),
                Key::Tuple(paths) => {
                    let fields = paths.iter().map(field);
                    quote!(|value, __owned| __owned.insert((#(#fields),*)))
                }
                Key::Symmetric(_, paths) => {
                    let fields = paths.iter().map(field);
                    quote!(|value, __owned| __owned.insert(#core::relation::Unordered::new(#(#fields),*)))
                }
                Key::Targets => {
                    let is_primary = index.kind == IndexKind::Primary;
                    return quote!(list.relation::<#context, #ty>((#name, #text), #number, #is_primary););
                }
            };
            quote!(list.#kind::<#context, #ty, #key>((#name, #read, #text));)
        });
        options.extend(quote!(.indices(&#private::Indices(|list| { #(#indices)* }))));
    }
    options.extend(component.relations.first().map(|_| quote!(.relations())));
    options.extend(component.id_fields.first().map(|_| quote!(.id_fields())));
    options.extend(component.variants.first().map(|_| quote!(.variants())));
    options.extend(requires::declaration(component, context));
    let not_requirable = (!component.can_be_required()).then(|| {
        quote!(
            const __CAN_BE_REQUIRED: ::core::primitive::bool = false;
        )
    });
    let sole_field = match &component.indices[..] {
        [index @ Index { key: Key::At(path), .. }] => Some((index, path)),
        _ => None,
    };
    let rekey = sole_field.map(|(index, path)| {
        let key = names::key_alias(0);
        let kind = if index.kind == IndexKind::Primary { quote!(primary) } else { quote!(plain) };
        quote! {
            #[inline(always)]
            fn __rekey(__value: &Self, __index: impl #private::SoleIndex) -> bool {
                __index.#kind::<#key>(&(*__value) #path)
            }
        }
    });
    quote! {
        #[automatically_derived]
        impl #core::Component<#context> for #ty {
            const KEY: &str = #name;
            #not_requirable

            #[inline(always)]
            fn declared() -> &'static #core::__private::Declared<#context, Self> {
                use #core::__private::declaring::*;

                static __D: __Declared<#context, #ty> = __Declared::new(#name, #type_name, __Probe::<#ty>::CLONER)
                    .hooks(__Probe::<#ty>::PRINTER, __Probe::<#ty>::SAVER, __Probe::<#ty>::LOADER)
                    #options;
                #core::__private::submit!(__D.registration());
                &__D
            }

            #rekey
        }
    }
}

/// The generics of an impl for a role, and the type that it is for.
fn target(core: &Core, context: &syn::Path, role: Role) -> (TokenStream, TokenStream) {
    let (generics, role) = match role {
        Role::Ref => (quote!(<'a>), quote!(#core::EntityRef<'a, #context>)),
        Role::Mut => (quote!(), quote!(#core::EntityMut<'_, #context>)),
        Role::Context => (quote!(), quote!(#core::Store<#context>)),
        Role::Matcher => (quote!(), quote!(#core::__private::Matchers)),
    };
    (generics, quote!(#context<__Local<#role>>))
}

fn head(component: &Component<'_>, method: &Method) -> TokenStream {
    let (name, signature) = (names::spell(&method.name, component.span), &method.signature);
    quote!(fn #name #signature)
}

fn inherent_impl(
    component: &Component<'_>,
    context: &syn::Path,
    role: Role,
    methods: &[&Method],
) -> TokenStream {
    let mut items = TokenStream::new();
    for &method in methods {
        let visibility = if method.takes_fields {
            &component.constructor.visibility
        } else {
            &component.visibility
        };
        let (name, Method { doc, signature, body, .. }) =
            (names::spell(&method.name, component.span), method);
        let track = (role != Role::Matcher).then(|| quote!(#[track_caller]));
        items.extend(
            quote!(#[doc = #doc] #[inline] #track #visibility fn #name #signature { #body }),
        );
    }
    if role == Role::Matcher && component.attributes.no_accessors.is_some() {
        // Takes the name, so that a clash with another component's is still a compile error.
        let name = names::spell(&component.name, component.span);
        let name = name.filter(|_| !names::is_built_in(role, &component.name));
        items.extend(name.map(|name| quote!(const #name: () = ();)));
    }
    let (generics, ty) = target(&component.attributes.core, context, role);
    if items.is_empty() { items } else { quote!(impl #generics #ty { #items }) }
}

/// A type from another crate can get methods only through traits.
fn extension_traits(
    component: &Component<'_>,
    context: &ContextRef,
    role: Role,
    methods: &[&Method],
    traits: &mut TokenStream,
    impls: &mut TokenStream,
) {
    let (generics, ty) = target(&component.attributes.core, &context.path, role);
    let marker = context
        .path
        .segments
        .last()
        .map(|segment| segment.ident.unraw().to_string())
        .unwrap_or_default();
    let on = match role {
        Role::Ref => "EntityRef",
        Role::Mut => "EntityMut",
        Role::Context => "Context",
        Role::Matcher => "Matcher",
    };
    let kinds = [
        (false, "Methods", &component.visibility),
        (true, "Writers", &component.constructor.visibility),
    ];
    for (takes_fields, kind, visibility) in kinds {
        let methods: Vec<_> =
            methods.iter().filter(|method| method.takes_fields == takes_fields).collect();
        if methods.is_empty() {
            continue;
        }
        let name =
            format_ident!("{}{marker}{on}{kind}", component.trait_prefix, span = component.span);
        let doc = format!(
            "What `{}` adds to `{marker}{on}`. Import this module with `*` to call it.",
            component.ty.label
        );
        let heads: Vec<_> = methods.iter().map(|method| head(component, method)).collect();
        let (docs, bodies) =
            (methods.iter().map(|method| &method.doc), methods.iter().map(|method| &method.body));
        let allow = &component.attributes.allow;
        traits.extend(quote! {
            #[doc = #doc]
            #allow
            #visibility trait #name #generics { #(#[doc = #docs] #heads;)* }
        });
        impls.extend(quote! {
            impl #generics #name #generics for #ty { #(#[inline] #[track_caller] #heads { #bodies })* }
        });
    }
}
