//! Reads the type that a derive is on.

use crate::options::generated_at;
use proc_macro2::TokenStream;
use syn::DeriveInput;

const TOO_RICH: &str = "a derive cannot read this expression in a type; name it with a `const`";

pub fn derive(input: TokenStream, expand: fn(DeriveInput) -> TokenStream) -> TokenStream {
    match syn::parse2(input) {
        Ok(input) => expand(without_deprecation_warnings(input)),
        // Without `full`, which is slow to compile, `syn` reads no control flow.
        Err(error) if error.to_string().starts_with("unsupported expression") => {
            syn::Error::new(error.span(), TOO_RICH).into_compile_error()
        }
        Err(error) => error.into_compile_error(),
    }
}

/// Makes a deprecated type's name a token of the derive, whose uses the lint passes over.
fn without_deprecation_warnings(mut input: DeriveInput) -> DeriveInput {
    if input.attrs.iter().any(|attribute| attribute.path().is_ident("deprecated")) {
        input.ident.set_span(generated_at(input.ident.span()));
    }
    input
}

#[cfg(test)]
mod tests {
    use super::*;
    use quote::quote;

    #[test]
    fn an_array_length_is_read_or_the_way_out_is_named() {
        let read = |len| derive(quote!(struct A([u8; #len]);), |_| quote!(read)).to_string();
        assert_eq!(read(quote!(size_of::<u64>() * N + 1)), "read");
        // Another crate of the build may have switched `full` on.
        let branching = read(quote!(if A { 1 } else { 2 }));
        assert!(branching == "read" || branching.contains(TOO_RICH), "{branching}");
    }
}
