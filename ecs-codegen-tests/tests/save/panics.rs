//! Loads during which user code panics.

use crate::world::*;
use ecs_core::prelude::*;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Panics when it is dropped.
#[derive(Component)]
#[context(Game)]
#[component(transient)]
struct Mine;

impl Drop for Mine {
    fn drop(&mut self) {
        panic!("a mine went off");
    }
}

/// Destroying its holder ends the collector, whose values the next destruction drops.
#[derive(Component)]
#[context(Game)]
#[component(transient, whole)]
struct Sweeper(#[allow(dead_code)] RemovedCollector<Game, Mine>);

/// The sample, in which a mine goes off between the destruction of two entities.
fn mined() -> GameContext {
    let mut game = sample_with_family().game;
    let (sweeper, first) = (Sweeper(game.collect_removed::<Mine>()), everyone(&game)[0]);
    game.entity_mut(first).add(Mine).remove::<Mine>().add(sweeper);
    game
}

#[test]
fn a_panic_as_a_watcher_ends_spares_no_entity() {
    let mut game = mined();
    assert!(catch_unwind(AssertUnwindSafe(|| game.destroy_all())).is_err());
    assert_eq!(everyone(&game), []);
}

#[test]
fn nor_does_it_cut_a_load_short() {
    for format in FORMATS {
        let mut game = mined();
        let teams = game.get_group(GameMatcher::team());
        let (save, before) = (format.write(game.save()), contents(&game));
        assert!(catch_unwind(AssertUnwindSafe(|| game.load(save))).is_err());
        assert_eq!(contents(&game), before);
        assert_eq!(teams.entities(&game), game.entities(GameMatcher::team()));
    }
}

#[test]
fn callbacks_that_panic_do_not_cut_a_load_short() {
    let (saved, mut game) = (sample_with_family().game, sample_with_family().game);
    game.pack::<(Position, Team)>();
    let teams = game.get_group(GameMatcher::team());
    teams.subscribe(&mut game, |_| panic!("a callback failed"));
    game.on_entity_destroying(|entity, commands| _ = commands.destroy(entity.id()));
    let save = saved.save().to_postcard().unwrap();
    assert!(catch_unwind(AssertUnwindSafe(|| game.load(save))).is_err());
    assert_eq!(contents(&game), contents(&saved));
    assert!(game.parents_first().eq(saved.parents_first()));
    assert_eq!(teams.entities(&game), saved.entities(GameMatcher::team()));
    assert_eq!(game.query::<(&Position, &Team)>().count(), 3);
    assert_eq!(game.entities_with_team(&2).len(), 2);
}
