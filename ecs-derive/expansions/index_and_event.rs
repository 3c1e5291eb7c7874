const _: () = {
    type __Local<T> = T;
    type __Key0 = <[u8; {
        struct __Probe<K>(K);
        impl<K: ::core::clone::Clone + ::core::cmp::Eq + ::core::hash::Hash> __Probe<K> {
            const IS_KEY: ::core::primitive::bool = true;
        }
        trait __Fallback {
            const IS_KEY: ::core::primitive::bool = false;
        }
        impl<K> __Fallback for __Probe<K> {}
        if __Probe::<u8>::IS_KEY {
            1
        } else {
            ::core::panic!(
                "{}",
                "`u8` cannot be the key of an index, which needs `Clone + Eq + Hash`; derive `Clone, PartialEq, Eq, Hash` for it, with no float inside"
            )
        }
    }] as ::core::iter::IntoIterator>::Item;
    #[automatically_derived]
    impl ::ecs_core::Component<Game> for Team {
        const KEY: &str = "team";
        #[inline(always)]
        fn declared() -> &'static ::ecs_core::__private::Declared<Game, Self> {
            use ::ecs_core::__private::declaring::*;
            static __D: __Declared<Game, Team> = __Declared::new(
                    "team",
                    "Team",
                    __Probe::<Team>::CLONER,
                )
                .hooks(
                    __Probe::<Team>::PRINTER,
                    __Probe::<Team>::SAVER,
                    __Probe::<Team>::LOADER,
                )
                .events(
                    &[
                        (
                            ::ecs_core::__private::EventKind {
                                any: false,
                                removed: false,
                            },
                            0i32,
                        ),
                    ],
                )
                .indices(
                    &::ecs_core::__private::Indices(|list| {
                        list.plain::<
                                Game,
                                Team,
                                __Key0,
                            >((
                            "team",
                            |value, _| &(*value).0,
                            ::ecs_core::__private::Probe::<__Key0>::KEY_PRINTER,
                            ::ecs_core::__private::Probe::<__Key0>::KEY_PARSER
                                .or(::ecs_core::__private::Probe::<__Key0>::KEY_LOADER),
                        ));
                    }),
                );
            ::ecs_core::__private::submit!(__D.registration());
            &__D
        }
        #[inline(always)]
        fn __rekey(
            __value: &Self,
            __index: impl ::ecs_core::__private::SoleIndex,
        ) -> bool {
            __index.plain::<__Key0>(&(*__value).0)
        }
    }
    impl<'a> Game<__Local<::ecs_core::EntityRef<'a, Game>>> {
        ///Whether the entity has `Team`.
        #[inline]
        #[track_caller]
        pub fn r#has_team(&self) -> bool {
            ::ecs_core::EntityRef::has::<Team>(self)
        }
        ///The entity's `Team`. Panics if it has none.
        #[inline]
        #[track_caller]
        pub fn r#team(&self) -> &'a Team {
            ::ecs_core::__private::read(self)
        }
        ///The entity's `Team`, if it has one.
        #[inline]
        #[track_caller]
        pub fn r#try_team(&self) -> ::core::option::Option<&'a Team> {
            ::ecs_core::EntityRef::get(self)
        }
    }
    impl Game<__Local<::ecs_core::EntityMut<'_, Game>>> {
        ///Whether the entity has `Team`.
        #[inline]
        #[track_caller]
        pub fn r#has_team(&self) -> bool {
            ::ecs_core::EntityMut::has::<Team>(self)
        }
        ///The entity's `Team`. Panics if it has none.
        #[inline]
        #[track_caller]
        pub fn r#team(&self) -> &Team {
            ::ecs_core::__private::read_mut(self)
        }
        ///The entity's `Team`, if it has one.
        #[inline]
        #[track_caller]
        pub fn r#try_team(&self) -> ::core::option::Option<&Team> {
            ::ecs_core::EntityMut::get(self)
        }
        ///Adds `Team`. Panics if the entity has one.
        #[inline]
        #[track_caller]
        pub fn r#add_team(&mut self, value: u8) -> &mut Self {
            ::ecs_core::EntityWrite::add(self, Team { 0: value })
        }
        ///Overwrites `Team`, or adds it if the entity has none.
        #[inline]
        #[track_caller]
        pub fn r#replace_team(&mut self, value: u8) -> &mut Self {
            ::ecs_core::EntityWrite::replace(self, Team { 0: value })
        }
        ///Changes `Team` in place. Panics if the entity has none.
        #[inline]
        #[track_caller]
        pub fn r#update_team(
            &mut self,
            change: impl ::core::ops::FnOnce(&mut Team),
        ) -> &mut Self {
            ::ecs_core::EntityWrite::update(self, change)
        }
        ///Removes `Team`. Panics if the entity has none.
        #[inline]
        #[track_caller]
        pub fn r#remove_team(&mut self) -> &mut Self {
            ::ecs_core::EntityWrite::remove::<Team>(self)
        }
        ///Calls `listener`, when the event systems run, if this entity has gained or changed its `Team`. The listener goes with this entity.
        #[inline]
        #[track_caller]
        pub fn r#add_team_listener(
            &mut self,
            listener: impl ::core::ops::FnMut(
                Game<::ecs_core::EntityRef<'_, Game>>,
                &Team,
            ) + ::ecs_core::ClosureIn<<Game as ::ecs_core::Context>::Threading>,
        ) -> ::ecs_core::ListenerId<Game> {
            ::ecs_core::__private::listen_on_entity::<
                Game,
                Team,
                _,
            >(
                self,
                ::ecs_core::__private::EventKind {
                    any: false,
                    removed: false,
                },
                listener,
                |listener, entity| listener(entity, ::ecs_core::__private::read(&entity)),
            )
        }
    }
    impl Game<__Local<::ecs_core::Store<Game>>> {
        ///The entities whose `Team` has this key.
        #[inline]
        #[track_caller]
        pub fn r#entities_with_team<__Key>(
            &self,
            key: &__Key,
        ) -> &[::ecs_core::Entity<Game>]
        where
            u8: ::core::borrow::Borrow<__Key>,
            __Key: ::core::hash::Hash + ::core::cmp::Eq + ?::core::marker::Sized,
        {
            ::ecs_core::__private::entities_with::<
                Game,
                Team,
                __Key0,
                __Key,
            >(self, 0usize, key)
        }
    }
    impl Game<__Local<::ecs_core::__private::Matchers>> {
        ///Matches the entities that have `Team`.
        #[inline]
        pub fn r#team() -> ::ecs_core::Matcher<Game> {
            <Self as ::ecs_core::MatcherApi>::of::<Team>()
        }
    }
    impl ::ecs_core::__private::IsComponent for Team {}
    impl ::ecs_core::Editable for Team {}
};
