//! The rules of a restore. The model test checks its exactness at random.

use crate::world::*;
use ecs_core::Error;
use ecs_core::prelude::*;

#[test]
fn a_struct_of_contexts_goes_back_but_for_its_skipped_fields() {
    let mut contexts = sample();
    let mut snapshot = Contexts::default().snapshot().unwrap();
    contexts.snapshot_into(&mut snapshot).unwrap();
    contexts.game.destroy_all();
    let issued = contexts.input.create_entity().id();
    contexts.frame = 5;

    contexts.restore(&snapshot);
    assert_eq!((contexts.checksum(), contexts.frame), (sample().checksum(), 5));
    assert_eq!(contexts.input.create_entity().id(), issued);
}

#[test]
fn a_restore_fires_nothing_and_brings_back_what_was_pending() {
    let (mut game, log) = (sample().game, Log::default());
    let (wolf, heard) = (game.entity_with_name("wolf").unwrap(), log.clone());
    let pending = game.create_collector(GameMatcher::health().added_or_removed());
    game.entity_mut(wolf).replace_health(1);
    let snapshot = game.snapshot().unwrap();

    let later = game.create_collector(GameMatcher::health().added_or_removed());
    let by_health = game.create_index(GameMatcher::health(), |unit| unit.health().0);
    game.destroy_all();
    pending.clear(&mut game);
    let group = game.get_group(GameMatcher::health());
    group.subscribe(&mut game, move |event| heard.add(format!("{:?}", event.change())));

    game.restore(&snapshot);
    assert_eq!((pending.entities(&game), later.entities(&game)), (&[wolf][..], &[][..]));
    assert_eq!((by_health.get(&game, &1), group.entities(&game).len()), (&[wolf][..], 2));
    assert_eq!(log.take(), [""; 0]);
    game.destroy(wolf);
    assert_eq!(log.take(), ["Removed"]);
}

#[test]
fn only_entities_that_live_on_both_sides_keep_their_transients() {
    let mut game = GameContext::new();
    let freed = game.collect_removed::<View>();
    let [stays, returns] = [1, 2].map(|view| game.create_entity().add_view(view).id());
    let snapshot = game.snapshot().unwrap();
    game.destroy(returns);
    let goes = game.create_entity().add_view(3).id();

    game.restore(&snapshot);
    assert_eq!([stays, returns].map(|id| game.entity(id).try_view()), [Some(&View(1)), None]);
    assert_eq!(freed.drain(&mut game), [(returns, View(2)), (goes, View(3))]);
}

#[test]
fn a_component_that_cannot_be_cloned_is_named() {
    context!(Net);

    #[derive(Component)]
    #[context(Net)]
    struct Socket;

    let mut net = NetContext::new();
    let mut snapshot = net.snapshot().unwrap();
    net.create_entity().set_socket(true);
    let error = net.snapshot_into(&mut snapshot).unwrap_err();
    assert!(matches!(error, Error::NotClone { .. }) && error.to_string().contains("Socket"));
    net.restore(&snapshot);
    assert!(net.is_empty());
}
