///What `Paused` adds to `GameEntityRef`. Import this module with `*` to call it.
pub trait PausedGameEntityRefMethods<'a> {
    ///Whether the entity has `Paused`.
    fn r#is_paused(&self) -> bool;
}
///What `Paused` adds to `GameEntityMut`. Import this module with `*` to call it.
pub trait PausedGameEntityMutMethods {
    ///Whether the entity has `Paused`.
    fn r#is_paused(&self) -> bool;
    ///Adds or removes the flag `Paused`. Nobody is told if that changes nothing.
    fn r#set_paused(&mut self, on: bool) -> &mut Self;
}
///What `Paused` adds to `GameContext`. Import this module with `*` to call it.
pub trait PausedGameContextMethods {
    ///The entity that holds the unique `Paused`.
    fn r#paused_entity(&self) -> ::core::option::Option<::ecs_core::Entity<Game>>;
    ///Whether an entity holds the unique `Paused`.
    fn r#is_paused(&self) -> bool;
    ///Creates an entity that holds the unique flag `Paused`, or destroys the one that does. It does nothing if that is so already.
    fn r#set_paused(&mut self, on: bool);
}
///What `Paused` adds to `GameMatcher`. Import this module with `*` to call it.
pub trait PausedGameMatcherMethods {
    ///Matches the entities that have `Paused`.
    fn r#paused() -> ::ecs_core::Matcher<Game>;
}
const _: () = {
    type __Local<T> = T;
    #[automatically_derived]
    impl ::ecs_core::Component<Game> for Paused {
        const KEY: &str = "paused";
        const __CAN_BE_REQUIRED: ::core::primitive::bool = false;
        #[inline(always)]
        fn declared() -> &'static ::ecs_core::__private::Declared<Game, Self> {
            use ::ecs_core::__private::declaring::*;
            static __D: __Declared<Game, Paused> = __Declared::new(
                    "paused",
                    "Paused",
                    __Probe::<Paused>::CLONER,
                )
                .hooks(
                    __Probe::<Paused>::PRINTER,
                    __Probe::<Paused>::SAVER,
                    __Probe::<Paused>::LOADER,
                )
                .unique()
                .flag("is_paused", "set_paused")
                .flag_value(|__sink| __sink.put(Paused));
            ::ecs_core::__private::submit!(__D.registration());
            &__D
        }
    }
    impl<'a> PausedGameEntityRefMethods<'a>
    for Game<__Local<::ecs_core::EntityRef<'a, Game>>> {
        #[inline]
        #[track_caller]
        fn r#is_paused(&self) -> bool {
            ::ecs_core::EntityRef::has::<Paused>(self)
        }
    }
    impl PausedGameEntityMutMethods for Game<__Local<::ecs_core::EntityMut<'_, Game>>> {
        #[inline]
        #[track_caller]
        fn r#is_paused(&self) -> bool {
            ::ecs_core::EntityMut::has::<Paused>(self)
        }
        #[inline]
        #[track_caller]
        fn r#set_paused(&mut self, on: bool) -> &mut Self {
            ::ecs_core::__private::set_flag(self, Paused {}, on);
            self
        }
    }
    impl PausedGameContextMethods for Game<__Local<::ecs_core::Store<Game>>> {
        #[inline]
        #[track_caller]
        fn r#paused_entity(&self) -> ::core::option::Option<::ecs_core::Entity<Game>> {
            ::ecs_core::Store::unique_entity::<Paused>(self)
        }
        #[inline]
        #[track_caller]
        fn r#is_paused(&self) -> bool {
            ::ecs_core::Store::unique_entity::<Paused>(self).is_some()
        }
        #[inline]
        #[track_caller]
        fn r#set_paused(&mut self, on: bool) {
            ::ecs_core::__private::set_unique_flag(self, Paused {}, on)
        }
    }
    impl PausedGameMatcherMethods for Game<__Local<::ecs_core::__private::Matchers>> {
        #[inline]
        #[track_caller]
        fn r#paused() -> ::ecs_core::Matcher<Game> {
            <Self as ::ecs_core::MatcherApi>::of::<Paused>()
        }
    }
    impl ::ecs_core::__private::IsComponent for Paused {}
    impl ::ecs_core::Editable for Paused {}
    impl ::ecs_core::Unique for Paused {}
};
