//! The methods that a component generates in one context. Each body is one call into `ecs-core`.

use super::indices::Key;
use super::model::Component;
use super::parse::IndexKind;
use super::{names, variants};
use crate::options::Core;
use proc_macro2::TokenStream;
use quote::quote;

/// The type that a method is called on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Ref,
    Mut,
    Context,
    Matcher,
}

pub struct Method {
    pub role: Role,
    pub name: String,
    /// It is only as visible as the least visible field.
    pub takes_fields: bool,
    pub doc: String,
    /// All that follows the name. In an impl for `Role::Ref`, `'a` is the borrow of the context.
    pub signature: TokenStream,
    pub body: TokenStream,
}

struct Methods<'a> {
    component: &'a Component<'a>,
    core: &'a Core,
    context: &'a syn::Path,
    list: Vec<Method>,
}

pub fn of(component: &Component<'_>, context: &syn::Path) -> Vec<Method> {
    let attributes = component.attributes;
    let mut methods = Methods { component, core: &attributes.core, context, list: Vec::new() };
    if attributes.no_accessors.is_none() {
        methods.matcher();
        match &component.flag {
            Some((reader, writer)) => methods.flag(reader, writer),
            None => methods.value(),
        }
        if attributes.unique.is_some() {
            methods.unique();
        }
    }
    methods.variants();
    methods.lookups();
    methods.listeners();
    methods.list
}

impl Methods<'_> {
    /// In `name`, `{}` stands for the component's name, and in `doc` for its type.
    fn push(
        &mut self,
        role: Role,
        name: &str,
        doc: &str,
        signature: TokenStream,
        body: TokenStream,
    ) -> &mut Method {
        let (name, doc) = (
            name.replace("{}", &self.component.name),
            doc.replace("{}", &format!("`{}`", self.component.ty.label)),
        );
        self.list.push(Method { role, name, takes_fields: false, doc, signature, body });
        self.list.last_mut().expect("one was just pushed")
    }

    fn matcher(&mut self) {
        let (core, context, ty) = (self.core, self.context, &self.component.ty);
        let (signature, body) = (
            quote!(() -> #core::Matcher<#context>),
            quote!(<Self as #core::MatcherApi>::of::<#ty>()),
        );
        self.push(Role::Matcher, "{}", "Matches the entities that have {}.", signature, body);
    }

    fn has(&mut self, name: &str) {
        let (core, ty) = (self.core, &self.component.ty);
        for (role, owner) in [(Role::Ref, quote!(EntityRef)), (Role::Mut, quote!(EntityMut))] {
            let (signature, body) =
                (quote!((&self) -> bool), quote!(#core::#owner::has::<#ty>(self)));
            self.push(role, name, "Whether the entity has {}.", signature, body);
        }
    }

    fn flag(&mut self, reader: &str, writer: &str) {
        let (core, value) = (self.core, &self.component.constructor.value);
        self.has(reader);
        self.push(
            Role::Mut,
            writer,
            "Adds or removes the flag {}. Nobody is told if that changes nothing.",
            quote!((&mut self, on: bool) -> &mut Self),
            quote!(#core::__private::set_flag(self, #value, on); self),
        );
    }

    fn value(&mut self) {
        let (core, ty) = (self.core, &self.component.ty);
        self.has("has_{}");
        let readers = [
            (Role::Ref, quote!(&'a #ty), quote!(read), quote!(EntityRef)),
            (Role::Mut, quote!(&#ty), quote!(read_mut), quote!(EntityMut)),
        ];
        for (role, borrow, read, owner) in readers {
            let doc = "The entity's {}. Panics if it has none.";
            self.push(
                role,
                "{}",
                doc,
                quote!((&self) -> #borrow),
                quote!(#core::__private::#read(self)),
            );
            let (signature, body) = (
                quote!((&self) -> ::core::option::Option<#borrow>),
                quote!(#core::#owner::get(self)),
            );
            self.push(role, "try_{}", "The entity's {}, if it has one.", signature, body);
        }
        let (parameters, value) =
            (&self.component.constructor.parameters, &self.component.constructor.value);
        let writers = [
            ("add_{}", "Adds {}. Panics if the entity has one.", quote!(add)),
            ("replace_{}", "Overwrites {}, or adds it if the entity has none.", quote!(replace)),
        ];
        for (name, doc, write) in writers {
            let (signature, body) = (
                quote!((&mut self, #(#parameters),*) -> &mut Self),
                quote!(#core::EntityWrite::#write(self, #value)),
            );
            self.push(Role::Mut, name, doc, signature, body).takes_fields = true;
        }
        if self.component.is_editable() {
            self.push(
                Role::Mut,
                "update_{}",
                "Changes {} in place. Panics if the entity has none.",
                quote!((&mut self, change: impl ::core::ops::FnOnce(&mut #ty)) -> &mut Self),
                quote!(#core::EntityWrite::update(self, change)),
            );
        }
        let (signature, body) =
            (quote!((&mut self) -> &mut Self), quote!(#core::EntityWrite::remove::<#ty>(self)));
        self.push(
            Role::Mut,
            "remove_{}",
            "Removes {}. Panics if the entity has none.",
            signature,
            body,
        );
    }

    fn unique(&mut self) {
        let (core, context, component) = (self.core, self.context, self.component);
        let (ty, parameters, value) =
            (&component.ty, &component.constructor.parameters, &component.constructor.value);
        let (store, option) = (quote!(#core::Store), quote!(::core::option::Option));
        let mut push = |name: &str, doc: &str, signature, body| {
            let method = self.push(Role::Context, name, doc, signature, body);
            method.takes_fields = name == "set_{}" || name == "replace_{}";
        };
        let holder = quote!(#store::unique_entity::<#ty>(self));
        push(
            "{}_entity",
            "The entity that holds the unique {}.",
            quote!((&self) -> #option<#core::Entity<#context>>),
            holder.clone(),
        );
        let has = component.flag.as_ref().map_or("has_{}", |(reader, _)| reader);
        push(
            has,
            "Whether an entity holds the unique {}.",
            quote!((&self) -> bool),
            quote!(#holder.is_some()),
        );
        if let Some((_, writer)) = &component.flag {
            let doc = "Creates an entity that holds the unique flag {}, or destroys the one that does. It does nothing if that is so already.";
            return push(
                writer,
                doc,
                quote!((&mut self, on: bool)),
                quote!(#core::__private::set_unique_flag(self, #value, on)),
            );
        }
        push(
            "{}",
            "The unique {}. Panics if no entity holds it.",
            quote!((&self) -> &#ty),
            quote!(#store::unique(self)),
        );
        push(
            "try_{}",
            "The unique {}, if an entity holds it.",
            quote!((&self) -> #option<&#ty>),
            quote!(#store::try_unique(self)),
        );
        let takes_fields = quote!((&mut self, #(#parameters),*));
        push(
            "set_{}",
            "Creates an entity that holds the unique {}. Panics if there is one.",
            takes_fields.clone(),
            quote!(#store::set_unique(self, #value);),
        );
        push(
            "replace_{}",
            "Overwrites the unique {}, creating its holder if there is none.",
            takes_fields,
            quote!(#store::replace_unique(self, #value);),
        );
        if component.is_editable() {
            let signature = quote!((&mut self, change: impl ::core::ops::FnOnce(&mut #ty)));
            push(
                "update_{}",
                "Changes the unique {} in place. Panics if no entity holds it.",
                signature,
                quote!(#store::update_unique(self, change)),
            );
        }
        push(
            "remove_{}",
            "Destroys the entity that holds the unique {}. Panics if there is none.",
            quote!((&mut self)),
            quote!(#store::remove_unique::<#ty>(self)),
        );
    }

    fn variants(&mut self) {
        let (core, context, component) = (self.core, self.context, self.component);
        let Component { ty, inner, prefix, .. } = component;
        for (position, variant) in component.variants.iter().enumerate() {
            let name = variants::flag_name(component, variant);
            self.push(
                Role::Matcher,
                &name,
                &format!("Matches the entities whose {{}} is `{variant}`."),
                quote!(() -> #core::Matcher<#context>),
                quote!(<Self as #core::MatcherApi>::of::<__Flag<#position>>()),
            );
            for (role, owner) in [(Role::Ref, quote!(EntityRef)), (Role::Mut, quote!(EntityMut))] {
                self.push(
                    role,
                    &format!("is_{name}"),
                    &format!("Whether the entity has {{}}, and that is `{variant}`."),
                    quote!((&self) -> bool),
                    quote!(#core::#owner::get::<#ty>(self).is_some_and(|value| ::core::matches!((*value) #prefix, #inner::#variant { .. }))),
                );
            }
        }
    }

    fn lookups(&mut self) {
        let (core, context, component) = (self.core, self.context, self.component);
        let (ty, entity) = (&component.ty, quote!(#core::Entity<#context>));
        for (number, index) in component.indices.iter().enumerate() {
            let (name, key) = (component.index_name(index), &index.ty);
            let checked_key = names::key_alias(number);
            let (function, doc, output) = match index.kind {
                IndexKind::Primary => (
                    quote!(entity_with),
                    "The entity whose {} has this primary key.",
                    quote!(::core::option::Option<#entity>),
                ),
                _ => (
                    quote!(entities_with),
                    "The entities whose {} has this key.",
                    quote!(&[#entity]),
                ),
            };
            if let Key::Symmetric(half, _) = &index.key {
                let (a, b) = (
                    quote!(::core::clone::Clone::clone(&key.0)),
                    quote!(::core::clone::Clone::clone(&key.1)),
                );
                let body = quote!(#core::__private::#function::<#context, #ty, #checked_key, #checked_key>(self, #number, &#core::relation::Unordered::new(#a, #b)));
                let signature = quote!((&self, key: &(#half, #half)) -> #output);
                self.push(Role::Context, &format!("{function}_{name}"), doc, signature, body);
                continue;
            }
            let signature = quote! {
                <__Key>(&self, key: &__Key) -> #output
                where
                    #key: ::core::borrow::Borrow<__Key>,
                    __Key: ::core::hash::Hash + ::core::cmp::Eq + ?::core::marker::Sized
            };
            let body = quote!(#core::__private::#function::<#context, #ty, #checked_key, __Key>(self, #number, key));
            self.push(Role::Context, &format!("{function}_{name}"), doc, signature, body);
            if index.kind == IndexKind::Ordered {
                self.push(
                    Role::Context,
                    &format!("entities_with_{name}_in"),
                    "The entities whose {} has a key in this range, by ascending key.",
                    quote!(<'s>(&'s self, range: impl ::core::ops::RangeBounds<#key> + 's) -> impl ::core::iter::DoubleEndedIterator<Item = #entity> + 's),
                    quote!(#core::__private::entities_in::<#context, #ty, #checked_key, _>(self, #number, range)),
                );
            }
        }
    }

    fn listeners(&mut self) {
        let (core, context, ty) = (self.core, self.context, &self.component.ty);
        for event in &self.component.attributes.events {
            let (any, removed) = (event.any, event.removed);
            let name = format!(
                "add_{}{{}}{}_listener",
                if any { "any_" } else { "" },
                if removed { "_removed" } else { "" }
            );
            let doc = format!(
                "Calls `listener`, when the event systems run, if {} has {} {{}}.",
                if any { "any entity" } else { "this entity" },
                if removed { "lost its" } else { "gained or changed its" },
            );
            let has_value = !removed && self.component.flag.is_none();
            let (value_type, value) = (
                has_value.then(|| quote!(&#ty)),
                has_value.then(|| quote!(#core::__private::read(&entity))),
            );
            let signature = quote! {(
                &mut self,
                listener: impl ::core::ops::FnMut(#context<#core::EntityRef<'_, #context>>, #value_type)
                    + #core::ClosureIn<<#context as #core::Context>::Threading>,
            ) -> #core::ListenerId<#context>};
            let arguments = quote! {
                ::<#context, #ty, _>(self, #core::__private::EventKind { any: #any, removed: #removed }, listener, |listener, entity| listener(entity, #value))
            };
            self.push(
                Role::Mut,
                &name,
                &format!("{doc} The listener goes with this entity."),
                signature.clone(),
                quote!(#core::__private::listen_on_entity #arguments),
            );
            if any {
                self.push(
                    Role::Context,
                    &name,
                    &doc,
                    signature,
                    quote!(#core::__private::listen_on_context #arguments),
                );
            }
        }
    }
}
