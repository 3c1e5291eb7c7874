/**

The marker of the `Game` context. The methods that its components generate are listed here, and are called on `GameContext`, `GameEntityRef`, `GameEntityMut` and `GameMatcher`.*/
#[derive(::core::clone::Clone, ::core::marker::Copy)]
pub struct Game<Role = ()> {
    role: Role,
}
///Owns the entities of the `Game` context. Its built-in methods are those of `Store`.
pub type GameContext = Game<::ecs_core::Store<Game>>;
///The id of an entity in a `GameContext`.
pub type GameEntity = ::ecs_core::Entity<Game>;
///Reads one entity of a `GameContext`.
pub type GameEntityRef<'a> = Game<::ecs_core::EntityRef<'a, Game>>;
///Reads and changes one entity of a `GameContext`.
pub type GameEntityMut<'a> = Game<::ecs_core::EntityMut<'a, Game>>;
///Where the matchers of the `Game` context come from.
pub type GameMatcher = Game<::ecs_core::__private::Matchers>;
const _: () = {
    impl ::ecs_core::Context for Game {
        const NAME: &'static ::core::primitive::str = "Game";
        type Threading = ::ecs_core::Shared;
        type Owner = Game<::ecs_core::Store<Game>>;
        type EntityRef<'a> = Game<::ecs_core::EntityRef<'a, Game>>;
        type EntityMut<'a> = Game<::ecs_core::EntityMut<'a, Game>>;
    }
    impl Game<::ecs_core::Store<Game>> {
        /// A context with no entities.
        #[must_use]
        #[track_caller]
        pub fn new() -> Self {
            Self {
                role: ::core::default::Default::default(),
            }
        }
    }
    impl ::core::default::Default for Game<::ecs_core::Store<Game>> {
        #[track_caller]
        fn default() -> Self {
            Self::new()
        }
    }
    static __CHILD_OF: ::ecs_core::__private::Declared<
        Game,
        ::ecs_core::ChildOf<Game>,
    > = ::ecs_core::__private::Declared::child_of();
    ::ecs_core::__private::submit!(__CHILD_OF.registration());
    impl ::ecs_core::Component<Game> for ::ecs_core::ChildOf<Game> {
        const KEY: &'static ::core::primitive::str = "ChildOf";
        #[inline(always)]
        fn declared() -> &'static ::ecs_core::__private::Declared<Game, Self> {
            &__CHILD_OF
        }
    }
    impl ::ecs_core::ContextApi for Game<::ecs_core::Store<Game>> {
        type Context = Game;
    }
    impl<'a> ::ecs_core::EntityWrite<'a> for Game<::ecs_core::EntityMut<'a, Game>> {
        type Context = Game;
    }
    impl ::ecs_core::MatcherApi for Game<::ecs_core::__private::Matchers> {
        type Context = Game;
    }
    impl ::ecs_core::ContextSet for Game<::ecs_core::Store<Game>> {
        #[inline]
        fn for_each_context<'a>(
            this: &'a Self,
            visit: &mut dyn ::core::ops::FnMut(::ecs_core::AnyContext<'a>),
        ) {
            ::ecs_core::ContextSet::for_each_context(&this.role, visit);
        }
        #[inline]
        fn for_each_context_mut<'a>(
            this: &'a mut Self,
            visit: &mut dyn ::core::ops::FnMut(::ecs_core::AnyContextMut<'a>),
        ) {
            ::ecs_core::ContextSet::for_each_context_mut(&mut this.role, visit);
        }
    }
    ::ecs_core::__context_serde!(Game);
    impl<__Role> ::core::convert::From<__Role> for Game<__Role> {
        #[inline(always)]
        fn from(role: __Role) -> Self {
            Self { role }
        }
    }
    impl<__Role> ::core::ops::Deref for Game<__Role> {
        type Target = __Role;
        #[inline(always)]
        fn deref(&self) -> &__Role {
            &self.role
        }
    }
    impl<__Role> ::core::ops::DerefMut for Game<__Role> {
        #[inline(always)]
        fn deref_mut(&mut self) -> &mut __Role {
            &mut self.role
        }
    }
    impl<__Role: ::core::fmt::Debug> ::core::fmt::Debug for Game<__Role> {
        fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
            ::core::fmt::Debug::fmt(&self.role, f)
        }
    }
};
