//! The user's lint levels and conditions apply to what the macros generate.
#![deny(warnings)]

mod allowed {
    use ecs_core::prelude::*;

    context!(Game);

    #[deprecated]
    #[derive(Clone, Default, PartialEq, Eq, Hash)]
    struct Palette(u8);

    #[allow(deprecated)]
    #[derive(Component)]
    #[context(Game)]
    struct OnType(#[index] Palette);

    #[expect(deprecated, reason = "the palette is on its way out")]
    #[derive(Component)]
    #[context(extern Game)]
    struct Expected(Palette);

    #[derive(Component)]
    #[context(Game)]
    struct OnField {
        #[allow(deprecated)]
        palette: Palette,
    }

    #[allow(clippy::type_complexity)]
    #[derive(Component)]
    #[context(Game)]
    struct Nested(Option<Vec<Vec<Box<(u8, u8, u8, Vec<Box<(u8, u8, u8, u8)>>)>>>>);

    #[derive(Contexts, Default)]
    struct All {
        game: GameContext,
        #[allow(deprecated)]
        #[contexts(data)]
        palette: Palette,
    }

    #[test]
    #[allow(deprecated)]
    fn an_allow_covers_the_generated_code() {
        let All { mut game, palette } = All::default();
        let mut entity = game.create_entity();
        entity.add_on_type(palette).add_expected(Palette(1)).add_on_field(Palette(2));
        assert!(entity.add_nested(None).nested().0.is_none());
        assert_eq!((entity.expected().0.0, entity.on_field().palette.0), (1, 2));
        assert_eq!(game.entities_with_on_type(&Palette(0)).len(), 1);
    }
}

mod forbidden {
    #![forbid(deprecated, non_local_definitions)]

    use ecs_core::prelude::*;

    context!(Game);

    #[deprecated]
    #[derive(Component)]
    #[context(Game)]
    #[component(unique, event(self))]
    struct Old(#[index(ordered)] u8);

    #[deprecated]
    #[derive(Component)]
    #[context(extern Game)]
    struct OldFlag;

    #[deprecated]
    #[derive(Component)]
    #[context(Game)]
    #[component(aliases(Origin, Target))]
    struct OldPoint;

    #[deprecated]
    #[derive(Contexts)]
    #[expect(dead_code)]
    struct OldContexts(GameContext);

    #[derive(Component)]
    #[context(Game)]
    #[component(unique)]
    #[expect(dead_code)]
    pub(crate) struct Wide(pub u8, pub u8, pub u8, pub u8, pub u8, pub u8, pub u8, pub u8);

    #[derive(Component)]
    #[context(extern Game)]
    #[expect(dead_code)]
    struct WideExtern(u8, u8, u8, u8, u8, u8, u8, u8);

    #[test]
    fn the_derives_need_no_allow_of_their_own() {
        #[derive(Component)]
        #[context(Game)]
        #[component(unique)]
        struct InFunction(u8);

        #[derive(Component)]
        #[context(Game)]
        #[component(no_accessors)]
        struct Bare;

        let mut game = GameContext::new();
        let mut entity = game.create_entity();
        entity.add_old(1).set_old_flag(true).set_origin(true).add_in_function(2).add(Bare);
        assert!(entity.is_old_flag() && entity.is_origin() && entity.has::<Bare>());
        assert_eq!((game.entities_with_old(&1).len(), game.in_function().0), (1, 2));
    }
}

mod contexts {
    use ecs_core::context;

    context!(
        #[cfg(any())]
        Editor
    );
    context!(
        #[cfg_attr(all(), doc = "Absent too.", cfg_attr(all(), cfg(any())))]
        Editor
    );
    context!(
        #[cfg(all())]
        #[cfg_attr(any(), cfg(any()))]
        Editor,
        local
    );
    context!(
        #[deprecated]
        Old
    );
    context!(
        #[cfg_attr(all(), deprecated = "use `Editor`")]
        Older
    );
    context!(
        #[expect(non_camel_case_types)]
        lower_case
    );

    #[test]
    fn a_false_cfg_removes_the_whole_context() {
        let _: std::marker::PhantomData<<Editor as ecs_core::Context>::Threading> =
            std::marker::PhantomData::<ecs_core::Local>;
        assert!(EditorContext::new().is_empty());
    }
}
