//! `#[derive(Component)]`: `parse` reads the attributes, `model` resolves and checks them,
//! `methods` lists what is generated, and `emit` writes it.

mod aliases;
mod emit;
mod id_fields;
mod indices;
mod instances;
mod keys;
mod methods;
mod model;
mod names;
mod parse;
mod relations;
mod replicated;
mod requires;
mod variants;

pub use parse::contexts as contexts_of;

use crate::options::Errors;
use proc_macro2::TokenStream;

pub fn expand(input: &syn::DeriveInput) -> TokenStream {
    let mut errors = Errors::default();
    let attributes = parse::attributes(input, &mut errors);
    let mut output = aliases::declare(input, &attributes);
    for component in model::components(input, &attributes, &mut errors) {
        output.extend(emit::component(&component, &mut errors));
    }
    errors.before(output)
}
