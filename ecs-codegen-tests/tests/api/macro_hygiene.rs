//! Ordinary Rust that the macros must take without a warning.
#![deny(warnings)]

mod names {
    use ecs_core::prelude::*;

    context!(Café);

    #[derive(Component)]
    #[context(Café)]
    #[component(unique, event(self))]
    struct Move(u8);

    #[derive(Component)]
    #[context(Café)]
    struct Type {
        #[index]
        r#type: u8,
        #[index]
        _hidden: u8,
    }

    #[derive(Component)]
    #[context(Café)]
    struct Loop;

    #[derive(Component)]
    #[context(Café)]
    #[component(name = "box")]
    struct Crate(u8);

    #[derive(Component)]
    #[context(Café)]
    struct GrößeÄnderung {
        höhe: u8,
    }

    #[derive(Component)]
    #[context(Café)]
    struct 位置(u8);

    /// Its fields are named like the parameters that the derive uses.
    #[derive(Component)]
    #[context(Café)]
    #[component(unique, event(any))]
    struct Vec3D {
        #[index]
        key: u8,
        #[index(ordered)]
        value: u8,
        change: Option<Box<Self>>,
    }

    #[test]
    fn keywords_underscores_and_other_scripts() {
        let mut café = CaféContext::new();
        let mut entity = café.create_entity();
        entity
            .add_move(1)
            .add_type(2, 3)
            .set_loop(true)
            .add_box(4)
            .add_größe_änderung(5)
            .add_位置(6);
        let values = [entity.r#move().0, entity.r#type().r#type, entity.r#box().0];
        assert_eq!((values, entity.größe_änderung().höhe, entity.位置().0), ([1, 2, 4], 5, 6));
        let id = entity.add_vec3_d(7, 8, None).id();
        assert_eq!(café.entities(CaféMatcher::r#loop() & CaféMatcher::r#move()), [id]);
        assert_eq!(
            [café.entities_with_type_type(&2), café.entities_with_type_hidden(&3)],
            [[id]; 2]
        );
        assert!(café.r#move().0 == 1 && café.vec3_d().change.is_none());
    }
}

mod namesakes {
    use ecs_core::prelude::*;

    context!(pub Land);
    context!(pub Sea);

    mod land {
        #[derive(ecs_core::Component)]
        #[context(super::Land)]
        pub struct Speed(pub u8);
    }

    mod sea {
        #[derive(ecs_core::Component)]
        #[context(super::Sea)]
        pub struct Speed(pub u8);
    }

    mod air {
        #[derive(ecs_core::Component)]
        #[context(super::Land)]
        #[component(name = "air_speed")]
        pub struct Speed(pub u8);
    }

    macro_rules! like_ours {
        ($($name:ident)*) => {$(
            #[derive(Component)]
            #[context(Land)]
            #[component(event(any))]
            pub struct $name(#[index] pub u8);
        )*};
    }

    like_ours!(Entity Context Feature Result Store Matcher Error Group Index Declared Probe Role);

    #[reactive(added(Feature, Result))]
    fn react(land: &mut LandContext, entities: &[LandEntity]) {
        land.destroy(entities[0]);
    }

    mod contexts {
        ecs_core::context!(pub Role);
        ecs_core::context!(pub Part);
        ecs_core::context!(pub T);

        #[derive(ecs_core::Component)]
        #[context(Role, Part, T)]
        pub struct Rank(pub u8);

        #[test]
        fn a_context_may_be_named_like_a_type_parameter() {
            assert_eq!(RoleContext::new().create_entity().add_rank(1).rank().0, 1);
            assert_eq!(PartContext::new().create_entity().add_rank(2).rank().0, 2);
            assert_eq!(TContext::new().create_entity().add_rank(3).rank().0, 3);
        }
    }

    #[test]
    fn types_may_share_names_with_each_other_and_with_ours() {
        let (mut land, mut sea) = (LandContext::new(), SeaContext::new());
        let id =
            land.create_entity().add_speed(1).add_air_speed(2).add_entity(3).add_context(4).id();
        for (ground, air) in land.query_mut::<(&mut land::Speed, &air::Speed)>() {
            ground.0 += air.0;
        }
        assert_eq!((land.entity(id).speed().0, sea.create_entity().add_speed(9).speed().0), (3, 9));
        assert_eq!(land.entities_with_entity(&3), [id]);
        land.entity_mut(id).add_feature(5).add_result(6);
        ecs_core::Feature::new("react").add(react).execute(&mut land);
        assert!(land.is_empty());
    }
}

/// Uses every macro and option, in a module whose scope is unusual.
macro_rules! everything {
    () => {
        ::ecs_core::context!(pub Game);
        ::ecs_core::context!(pub Ui, local);

        #[derive(::ecs_core::Contexts)]
        pub struct All(pub GameContext, pub UiContext, #[contexts(skip)] pub u8);

        #[derive(::ecs_core::Component)]
        #[context(Game, extern Ui)]
        #[component(unique, event(self, any, added, removed), cleanup = remove, former_name = "old")]
        pub struct Value(#[index(ordered)] pub u8, #[primary_index] pub ::std::string::String);

        #[derive(::ecs_core::Component)]
        #[context(Game)]
        #[component(unique, event(self), transient, aliases(Left, Right))]
        pub struct Flag;

        #[::ecs_core::reactive(added(Value), removed(Left), with(Value), without(Right))]
        pub fn react(all: &mut All, _: &[GameEntity]) {
            all.2 += 1;
        }

        #[::core::prelude::v1::test]
        fn the_macros_need_nothing_in_scope() {
            let mut all = All(GameContext::new(), UiContext::new(), 0);
            all.0.create_entity().add_value(1, "one").set_left(true);
            all.1.set_value(2, "two");
            ::ecs_core::Feature::new("all").add(react).execute(&mut all);
            ::core::assert_eq!((all.2, all.1.value().0), (1, 2));
        }
    };
}

mod without_prelude {
    #![no_implicit_prelude]

    everything!();
}

#[expect(dead_code)]
mod shadowing {
    struct Vec;
    struct Option;
    struct Some;
    struct None;
    struct Ok;
    struct Err;
    struct Box;
    struct Into;
    struct FnMut;
    struct FnOnce;
    struct Default;
    struct Send;
    struct Sized;
    type Result = ();
    mod core {}
    mod std {}
    mod ecs_core {}

    everything!();
}

mod attributes {
    use ecs_core::Component;

    ecs_core::context!(Game);

    /// Documented.
    #[derive(Component, Debug, Default)]
    #[context(Game)]
    #[non_exhaustive]
    #[must_use]
    #[repr(C)]
    struct Body {
        /// Documented too.
        #[rustfmt::skip]
        #[doc(alias = "weight")]
        mass: u8,
        #[cfg(any())]
        #[index]
        absent: Unknown,
        #[cfg_attr(all(), index)]
        layer: u8,
    }

    #[derive(Component, Default, PartialEq, Debug)]
    #[context(Game)]
    enum Mood {
        #[default]
        Calm,
        #[cfg(any())]
        Absent(Unknown),
    }

    #[derive(Component)]
    #[context(Game)]
    struct Pair(#[cfg(any())] Unknown, #[index] u8);

    #[derive(Component)]
    #[context(Game)]
    struct Hook(&'static str, Box<dyn Fn(&str) -> usize + Send + Sync>);

    #[derive(Component)]
    #[context(Game)]
    #[deprecated]
    struct Old(#[index] u8);

    #[derive(Component)]
    #[context(Game)]
    struct Aging {
        #[deprecated]
        #[index]
        years: u8,
    }

    #[test]
    fn only_the_derive_is_imported_and_fields_have_attributes() {
        let mut game = GameContext::new();
        let mut entity = game.create_entity();
        entity
            .add_body(1, 2)
            .add_mood(Mood::default())
            .add_pair(3)
            .add_hook("four", Box::new(str::len));
        let Hook(text, measure) = entity.hook();
        assert_eq!((entity.body().mass, entity.mood(), measure(text)), (1, &Mood::Calm, 4));
        assert_eq!(game.entities_with_body(&2), game.entities_with_pair(&3).to_vec());
    }

    #[test]
    fn a_component_is_declared_inside_a_function() {
        #[derive(Component)]
        #[context(Game)]
        #[component(unique)]
        struct Inner(u8);

        let mut game = GameContext::new();
        game.set_inner(7);
        assert_eq!(game.inner().0, 7);
    }
}

mod fragments {
    use ecs_core::prelude::*;

    context!(pub Game);

    macro_rules! declare {
        ($context:path, $other:ty, $option:meta, $name:literal, $field:ty) => {
            #[derive(Component)]
            #[context($context)]
            #[component($option, name = $name)]
            pub struct First(pub $field);

            #[derive(Component)]
            #[context($other)]
            pub struct Second;

            #[derive(Component)]
            #[context($crate::macro_hygiene::fragments::Game)]
            pub(in crate::macro_hygiene) struct Third(pub(super) u8);
        };
    }

    declare!(Game, self::Game, unique, "title", String);

    #[test]
    fn macro_rules_may_pass_every_part() {
        let mut game = GameContext::new();
        let third = game.create_entity().add_title("hi").set_second(true).add_third(3).third().0;
        assert_eq!((game.title().0.as_str(), third), ("hi", 3));
    }
}
