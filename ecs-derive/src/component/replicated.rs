//! `#[component(replicated)]`.

use super::model::Component;
use crate::options::generated_at;
use proc_macro2::TokenStream;
use quote::quote_spanned;

/// An item that stops the compilation, at the option, if the component's values cannot be sent.
pub fn check(component: &Component<'_>) -> Option<TokenStream> {
    let option = component.attributes.replicated.as_ref().filter(|_| component.flag.is_none())?;
    let (core, ty) = (&component.attributes.core, &component.ty);
    let refusal = format!(
        "`{}` cannot be replicated without `Serialize` and `Deserialize`; derive both, and turn on the feature `serde` of ecs-core",
        component.inner.label
    );
    Some(quote_spanned! {generated_at(option.span())=>
        const _: () = {
            use #core::__private::{check_replicable as __check, declaring::*};

            __check(__Probe::<#ty>::SAVER, __Probe::<#ty>::LOADER, #refusal);
        };
    })
}
