//! What the macros generate may go unused without a warning, however it was declared.
#![forbid(dead_code, unused_imports, unsafe_code)]

use ecs_core::prelude::*;

macro_rules! contexts {
    ($($name:ident)*) => {$( context!(pub(crate) $name); )*};
}

contexts!(Game Idle);

macro_rules! flags {
    ($context:tt $($name:ident)*) => {$(
        #[derive(Component)]
        #[context $context]
        #[component(unique, event(self), event(any, removed))]
        pub(crate) struct $name;
    )*};
}

flags!((Game) Near Far);
flags!((extern Game) Left Right);

macro_rules! values {
    ($($visibility:vis $name:ident)*) => {$(
        #[derive(Component)]
        #[context(Game)]
        $visibility struct $name(#[index(ordered)] pub u8);
    )*};
}

values!(pub Rank pub(super) Level);

macro_rules! aliased {
    () => {
        #[derive(Component)]
        #[context(Game)]
        #[component(aliases(Origin, Target))]
        pub struct Mark;
    };
}

aliased!();

#[test]
fn one_method_of_many_is_enough() {
    let mut game = GameContext::new();
    let id = game.create_entity().set_near(true).set_left(true).add_rank(3).id();
    assert_eq!(game.entities_with_rank(&3), [id]);
}
