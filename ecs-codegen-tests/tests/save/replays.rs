//! A replay after a restore, and a context after a load, do not depend on what came before.

use ecs_core::prelude::*;
use serde::{Deserialize, Serialize};

context!(Game);

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[context(Game)]
#[component(event(self))]
struct Health(i32);

#[derive(Component, Clone, Serialize, Deserialize)]
#[context(Game)]
struct Shield;

#[derive(Component, Debug, PartialEq)]
#[context(Game)]
#[component(transient)]
struct Sprite(&'static str);

fn army() -> GameContext {
    let mut game = GameContext::new();
    for health in (0..200).rev() {
        game.create_entity().add_health(health).set_shield(health % 3 == 0);
    }
    game
}

fn order_of_a_loop(game: &mut GameContext) -> Vec<GameEntity> {
    game.query_mut::<(GameEntity, &mut Health)>().iter().map(|(id, _)| id).collect()
}

#[test]
fn a_group_that_is_first_asked_for_after_the_snapshot_has_one_order() {
    let play = |game: &mut GameContext| {
        game.destroy(game.entities(GameMatcher::health())[0]);
        let group = game.get_group(GameMatcher::health());
        game.destroy(group.entities(game)[5]);
        game.get_group(GameMatcher::health()).entities(game).to_vec()
    };
    let mut game = army();
    let snapshot = game.snapshot().unwrap();
    let first_run = play(&mut game);
    assert!(!first_run.is_sorted());
    game.restore(&snapshot);
    assert_eq!(play(&mut game), first_run);
}

#[test]
fn an_entity_of_another_history_passes_on_neither_transients_nor_listeners() {
    let mut game = GameContext::new();
    let freed = game.collect_removed::<Sprite>();
    let start = game.snapshot().unwrap();
    let orc = game.create_entity().add_health(3).id();
    let quicksave = game.snapshot().unwrap();
    game.restore(&start);
    let mut chest = game.create_entity();
    let listener = chest.add_sprite("chest").add_health_listener(|_, _| {});
    assert_eq!(chest.id(), orc);

    game.restore(&quicksave);
    assert_eq!(game.entity(orc).try_sprite(), None);
    assert_eq!(freed.drain(&mut game), [(orc, Sprite("chest"))]);
    assert!(!game.remove_listener(listener));
}

#[test]
fn a_load_forgets_a_sort() {
    let mut host = army();
    host.sort_by_key::<Health, _>(|health| health.0);
    let save = host.save().to_postcard().unwrap();
    let [host, joiner] = [host, GameContext::new()].map(|mut peer| {
        peer.load(&save).unwrap();
        order_of_a_loop(&mut peer)
    });
    assert_eq!(host, joiner);
}

#[test]
fn only_a_restart_drops_what_is_pending() {
    for restart in [false, true] {
        let mut game = GameContext::new();
        let orc = game.create_entity().add_health(3).id();
        let save = game.save().to_postcard().unwrap();
        let gone = game.create_collector(GameMatcher::health().removed());
        let entered = game.create_collector(GameMatcher::health().entered());
        let (healths, sprites) =
            (game.collect_removed::<Health>(), game.collect_removed::<Sprite>());
        let reader = game.create_reader::<u8>();
        game.on_message(|game, _: &u8| _ = game.create_entity());
        game.entity_mut(orc).add_sprite("orc");
        game.send(7_u8);

        let options = if restart { LoadOptions::new().restart() } else { LoadOptions::new() };
        options.load(&mut game, &save).unwrap();
        game.deliver_all();
        let pending = [
            gone.entities(&game).len(),
            healths.drain(&mut game).len(),
            reader.unread(&game).len(),
            game.len() - 1,
        ];
        assert_eq!(pending, [usize::from(!restart); 4]);
        assert_eq!(entered.entities(&game), [orc]);
        assert_eq!(sprites.drain(&mut game), [(orc, Sprite("orc"))]);
    }
}
