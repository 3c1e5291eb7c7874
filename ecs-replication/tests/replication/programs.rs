//! Programs whose components differ, and the ways to declare a replicated component.

use ecs_core::{Context, EntityWrite, Store};
use ecs_replication::{Client, Error, Mismatch, Server};

/// A module with a context and these items, of which `Thing` is a replicated component.
macro_rules! program {
    ($name:ident: $thing:item $($other:item)*) => {
        #[allow(dead_code)]
        mod $name {
            use ecs_core::prelude::*;
            use serde::{Deserialize, Serialize};

            context!(pub Game);

            #[derive(Component, Serialize, Deserialize)]
            #[context(Game)]
            #[component(replicated, no_accessors)]
            $thing

            $(#[derive(Serialize, Deserialize)] $other)*
        }
    };
}

/// What the client and the server each refuse, if anything.
fn meet<S: Context, C: Context>(game: &mut Store<S>, replica: &mut Store<C>) -> [Option<Error>; 2] {
    let (mut server, mut client) = (Server::new(game), Client::new(replica));
    let ada = server.add_client();
    server.tick(game).unwrap();
    let of_client = server.packets(ada).find_map(|packet| client.receive(replica, &packet).err());
    assert_eq!(client.tick().is_none(), of_client.is_some());
    [of_client, client.packets().find_map(|packet| server.receive(ada, &packet).err())]
}

macro_rules! meet {
    ($server:ident, $client:ident) => {
        meet(&mut $server::GameContext::new(), &mut $client::GameContext::new())
    };
}

#[track_caller]
fn assert_refused(errors: [Option<Error>; 2], name: &str, expected: Mismatch) {
    for error in errors.map(|error| error.expect("it was not refused")) {
        assert!(error.to_string().contains(&format!("`{name}`")), "{error}");
        assert!(matches!(error, Error::Mismatch { kind, .. } if kind == expected), "{error}");
    }
}

program!(plain: struct Thing { a: u8, b: u8 });
program!(renamed_type: #[component(name = "thing")] struct Renamed { a: u8, b: u8 }
    #[derive(Component)] #[context(Game)] struct NotReplicated(u8););
program!(more: struct Thing { a: u8, b: u8 }
    #[derive(Component)] #[context(Game)] #[component(replicated)] struct Extra;);

#[test]
fn a_component_in_only_one_program_is_named_at_both_ends() {
    assert_refused(meet!(more, plain), "extra", Mismatch::OnlyOnServer);
    assert_refused(meet!(plain, more), "extra", Mismatch::OnlyOnClient);
}

#[test]
fn the_names_of_types_and_other_components_do_not_count() {
    assert!(matches!(meet!(plain, renamed_type), [None, None]));
}

program!(swapped: struct Thing { b: u8, a: u8 });
program!(wider: struct Thing { a: u8, b: u16 });
program!(longer: struct Thing { a: u8, b: u8, c: () });
program!(unique: #[component(unique)] struct Thing { a: u8, b: u8 });

#[test]
fn a_changed_field_is_refused_although_no_value_exists() {
    for errors in
        [meet!(plain, swapped), meet!(plain, wider), meet!(plain, longer), meet!(plain, unique)]
    {
        assert_refused(errors, "thing", Mismatch::Type);
    }
}

/// The type that differs lies behind all that could stop a walk through the component.
macro_rules! deep {
    ($name:ident, $leaf:ty) => {
        program!($name:
            struct Thing { loose: Loose, address: std::net::IpAddr, odd: Odd, tree: Tree }
            #[serde(untagged)] enum Loose { Pair(u8, u8), Text(String) }
            #[serde(try_from = "u8")] pub struct Odd(u8);
            enum Tree { Fork(Box<Tree>, Box<Tree>), Leaf, Nest(Wrapper<Wrapper<Last>>) }
            struct Wrapper<T>(Vec<Option<T>>);
            struct Last(std::num::NonZeroU8, std::collections::BTreeMap<String, $leaf>);
        );

        impl TryFrom<u8> for $name::Odd {
            type Error = &'static str;

            fn try_from(_: u8) -> Result<Self, Self::Error> {
                Err("no number will do")
            }
        }
    };
}

deep!(with_number, u64);
deep!(with_number_too, u64);
deep!(with_id, GameEntity);

#[test]
fn so_is_one_deep_in_a_recursive_type_behind_fields_that_refuse_made_up_values() {
    assert!(matches!(meet!(with_number, with_number_too), [None, None]));
    assert_refused(meet!(with_number, with_id), "thing", Mismatch::Type);
}

program!(states: enum Thing { Idle, Flee { from: u8 } });
program!(other_states: enum Thing { Idle, Flee { to: u8 } });
program!(reordered_states: enum Thing { Flee { from: u8 }, Idle });

#[test]
fn so_is_a_changed_variant() {
    assert_refused(meet!(states, other_states), "thing", Mismatch::Type);
    assert_refused(meet!(states, reordered_states), "thing", Mismatch::Type);
}

program!(tagged: #[serde(tag = "kind")] pub enum Thing { Idle, Flee { from: u8 } });
program!(other_tagged: #[serde(tag = "kind")] enum Thing { Idle, Flee { to: u8 } });

#[test]
fn a_change_inside_a_tagged_enum_is_refused_once_a_value_does_not_fit() {
    let mut game = tagged::GameContext::new();
    game.create_entity().add(tagged::Thing::Flee { from: 1 });
    assert!(matches!(meet(&mut game, &mut tagged::GameContext::new()), [None, None]));
    let [error, _] = meet(&mut game, &mut other_tagged::GameContext::new());
    assert!(
        matches!(&error, Some(it @ Error::Refused(_)) if it.to_string().contains("`thing`")),
        "{error:?}"
    );
}

mod declarations {
    use ecs_core::prelude::*;
    use serde::{Deserialize, Serialize};

    context!(Game);

    #[derive(Component, Serialize, Deserialize)]
    #[context(extern Game)]
    #[component(replicated)]
    struct Foreign(u8);

    #[derive(Component, Serialize, Deserialize)]
    #[context(Game)]
    #[component(replicated, instances(Slot<u8> = "small", Slot<String> = "text"))]
    struct Slot<T>(T);

    #[derive(Component, Serialize, Deserialize)]
    #[context(Game)]
    #[component(replicated, aliases(Origin, Goal))]
    struct Point(u8);

    #[derive(Component, Serialize, Deserialize)]
    #[context(Game)]
    #[component(replicated, variants, transient)]
    enum Brain {
        Idle,
        Flee,
    }

    #[test]
    fn extern_components_instances_aliases_and_variants_are_replicated() {
        let (mut game, mut replica) = (GameContext::new(), GameContext::new());
        let mut entity = game.create_entity();
        entity
            .add_foreign(1)
            .add_small(2)
            .add_text(String::from("three"))
            .add_goal(Point(4))
            .add_brain(Brain::Flee);
        assert!(matches!(super::meet(&mut game, &mut replica), [None, None]));

        let entity = replica.entity(replica.entities(GameMatcher::brain_flee())[0]);
        assert_eq!((entity.foreign().0, entity.small().0, entity.goal().0.0), (1, 2, 4));
        assert_eq!(entity.text().0, "three");
        let types = game.by_name().component_types().map(|it| it.info());
        let others = types.filter(|info| !info.is_replicated()).map(|info| info.type_name());
        assert_eq!(Vec::from_iter(others), ["ChildOf"]);
    }
}
