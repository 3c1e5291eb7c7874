const _: () = {
    type __Local<T> = T;
    #[automatically_derived]
    impl ::ecs_core::Component<Game> for Position {
        const KEY: &str = "position";
        #[inline(always)]
        fn declared() -> &'static ::ecs_core::__private::Declared<Game, Self> {
            use ::ecs_core::__private::declaring::*;
            static __D: __Declared<Game, Position> = __Declared::new(
                    "position",
                    "Position",
                    __Probe::<Position>::CLONER,
                )
                .hooks(
                    __Probe::<Position>::PRINTER,
                    __Probe::<Position>::SAVER,
                    __Probe::<Position>::LOADER,
                );
            ::ecs_core::__private::submit!(__D.registration());
            &__D
        }
    }
    impl<'a> Game<__Local<::ecs_core::EntityRef<'a, Game>>> {
        ///Whether the entity has `Position`.
        #[inline]
        #[track_caller]
        pub fn r#has_position(&self) -> bool {
            ::ecs_core::EntityRef::has::<Position>(self)
        }
        ///The entity's `Position`. Panics if it has none.
        #[inline]
        #[track_caller]
        pub fn r#position(&self) -> &'a Position {
            ::ecs_core::__private::read(self)
        }
        ///The entity's `Position`, if it has one.
        #[inline]
        #[track_caller]
        pub fn r#try_position(&self) -> ::core::option::Option<&'a Position> {
            ::ecs_core::EntityRef::get(self)
        }
    }
    impl Game<__Local<::ecs_core::EntityMut<'_, Game>>> {
        ///Whether the entity has `Position`.
        #[inline]
        #[track_caller]
        pub fn r#has_position(&self) -> bool {
            ::ecs_core::EntityMut::has::<Position>(self)
        }
        ///The entity's `Position`. Panics if it has none.
        #[inline]
        #[track_caller]
        pub fn r#position(&self) -> &Position {
            ::ecs_core::__private::read_mut(self)
        }
        ///The entity's `Position`, if it has one.
        #[inline]
        #[track_caller]
        pub fn r#try_position(&self) -> ::core::option::Option<&Position> {
            ::ecs_core::EntityMut::get(self)
        }
        ///Adds `Position`. Panics if the entity has one.
        #[inline]
        #[track_caller]
        pub fn r#add_position(&mut self, x: f32, y: f32) -> &mut Self {
            ::ecs_core::EntityWrite::add(self, Position { x: x, y: y })
        }
        ///Overwrites `Position`, or adds it if the entity has none.
        #[inline]
        #[track_caller]
        pub fn r#replace_position(&mut self, x: f32, y: f32) -> &mut Self {
            ::ecs_core::EntityWrite::replace(self, Position { x: x, y: y })
        }
        ///Changes `Position` in place. Panics if the entity has none.
        #[inline]
        #[track_caller]
        pub fn r#update_position(
            &mut self,
            change: impl ::core::ops::FnOnce(&mut Position),
        ) -> &mut Self {
            ::ecs_core::EntityWrite::update(self, change)
        }
        ///Removes `Position`. Panics if the entity has none.
        #[inline]
        #[track_caller]
        pub fn r#remove_position(&mut self) -> &mut Self {
            ::ecs_core::EntityWrite::remove::<Position>(self)
        }
    }
    impl Game<__Local<::ecs_core::__private::Matchers>> {
        ///Matches the entities that have `Position`.
        #[inline]
        pub fn r#position() -> ::ecs_core::Matcher<Game> {
            <Self as ::ecs_core::MatcherApi>::of::<Position>()
        }
    }
    impl ::ecs_core::__private::IsComponent for Position {}
    impl ::ecs_core::Editable for Position {}
};
