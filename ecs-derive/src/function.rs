//! The head of a function. Its body is left as tokens, so `syn` is not needed in `full`, which is
//! slow to compile.

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::ToTokens;
use syn::parse::{Parse, ParseStream};
use syn::{Abi, Attribute, Generics, Token, Type, Visibility, parenthesized};

pub struct Function {
    pub attributes: Vec<Attribute>,
    pub visibility: Visibility,
    /// All that follows the visibility.
    pub rest: TokenStream,
    pub asyncness: Option<Token![async]>,
    pub unsafety: Option<Token![unsafe]>,
    pub name: Ident,
    pub generics: Generics,
    pub arguments: Vec<Argument>,
}

pub struct Argument {
    pub tokens: TokenStream,
    /// `None` for `self`.
    pub ty: Option<Type>,
}

impl Parse for Function {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let (attributes, visibility) = (input.call(Attribute::parse_outer)?, input.parse()?);
        let rest = input.cursor().token_stream();
        input.parse::<Option<Token![const]>>()?;
        let (asyncness, unsafety) = (input.parse()?, input.parse()?);
        input.parse::<Option<Abi>>()?;
        input.parse::<Token![fn]>()?;
        let (name, generics, list) = (input.parse()?, input.parse()?, arguments(input)?);
        let Some(TokenTree::Group(_)) = input.parse::<TokenStream>()?.into_iter().last() else {
            return Err(input.error("expected a body"));
        };
        Ok(Self {
            attributes,
            visibility,
            rest,
            asyncness,
            unsafety,
            name,
            generics,
            arguments: list,
        })
    }
}

fn arguments(input: ParseStream<'_>) -> syn::Result<Vec<Argument>> {
    let list;
    parenthesized!(list in input);
    Ok(list.parse_terminated(Argument::parse, Token![,])?.into_iter().collect())
}

impl Parse for Argument {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let (mut tokens, mut is_self) = (TokenStream::new(), false);
        while !input.is_empty() && !input.peek(Token![,]) {
            if let Some(separator) = input.parse::<Option<Token![::]>>()? {
                separator.to_tokens(&mut tokens);
            } else if let Some(colon) = input.parse::<Option<Token![:]>>()? {
                let ty: Type = input.parse()?;
                colon.to_tokens(&mut tokens);
                ty.to_tokens(&mut tokens);
                return Ok(Self { tokens, ty: (!is_self).then_some(ty) });
            } else {
                is_self = input.peek(Token![self]);
                input.parse::<TokenTree>()?.to_tokens(&mut tokens);
            }
        }
        Ok(Self { tokens, ty: None })
    }
}
