//! Compares what the macros emit with the files in `expansions/`, so that a review shows each
//! change in the generated code. `UPDATE_EXPECT=1 cargo test -p ecs-derive --lib` records them anew.

use crate::{component, context, contexts, reactive};
use proc_macro2::TokenStream;
use quote::quote;
use syn::parse_quote;

fn assert_recorded(name: &str, expansion: TokenStream) {
    let file = syn::parse2(expansion).expect("an expansion is a list of items");
    let path = format!("{}/expansions/{name}.rs", env!("CARGO_MANIFEST_DIR"));
    expect_test::expect_file![path].assert_eq(&prettyplease::unparse(&file));
}

#[test]
fn a_context() {
    assert_recorded("context", context::expand(quote!(pub Game)));
}

#[test]
fn a_struct_of_contexts() {
    let input = parse_quote! {
        pub struct Contexts {
            pub game: GameContext,
            #[contexts(data)]
            pub clock: Clock,
        }
    };
    assert_recorded("contexts", contexts::expand(input));
}

#[test]
fn a_component_with_fields() {
    let input = parse_quote! {
        #[context(Game)]
        pub struct Position {
            pub x: f32,
            pub y: f32,
        }
    };
    assert_recorded("component", component::expand(&input));
}

#[test]
fn a_unique_flag_of_another_crates_context() {
    let input = parse_quote! {
        #[context(extern Game)]
        #[component(unique)]
        pub struct Paused;
    };
    assert_recorded("extern_unique_flag", component::expand(&input));
}

#[test]
fn a_component_with_an_index_and_an_event() {
    let input = parse_quote! {
        #[context(Game)]
        #[component(event(self))]
        pub struct Team(#[index] pub u8);
    };
    assert_recorded("index_and_event", component::expand(&input));
}

#[test]
fn a_reactive_function() {
    let function = quote! {
        fn death(game: &mut GameContext, entities: &[GameEntity]) {
            game.destroy_batch(entities);
        }
    };
    let options = quote!(added(Health), without(Immortal));
    assert_recorded("reactive", reactive::expand(options, function));
}
