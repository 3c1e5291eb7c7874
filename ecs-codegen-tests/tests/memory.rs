//! Memory follows the handles and entities that are alive, not those that once were.

use ecs_core::prelude::*;

context!(Game);

#[derive(Component, Clone)]
#[context(Game)]
#[component(event(self, any))]
struct Health(i32);

#[derive(Component, Clone)]
#[context(Game)]
struct Corpse;

#[derive(Contexts, Default)]
struct Contexts {
    game: GameContext,
    #[contexts(skip)]
    running: bool,
    #[contexts(skip)]
    batch: Vec<GameEntity>,
}

#[reactive(added(Health), removed(Corpse))]
fn react(contexts: &mut Contexts, entities: &[GameEntity]) {
    contexts.batch = entities.to_vec();
}

/// Asserts that `work` leaves little more allocated than there was before.
#[track_caller]
fn assert_keeps_little(work: impl FnOnce()) {
    assert_keeps_less_than(16_000, work);
}

#[track_caller]
fn assert_keeps_less_than(bytes: i64, work: impl FnOnce()) {
    let kept = allocation_counter::measure(work).bytes_current;
    assert!(kept < bytes, "{kept} bytes were kept");
}

fn create_and_destroy(game: &mut GameContext, count: usize) {
    for _ in 0..count {
        let bullet = game.create_entity().add_health(1).id();
        game.destroy(bullet);
    }
}

#[test]
fn handles_that_are_made_and_dropped_are_forgotten() {
    let makers: [fn(&mut GameContext, GameEntity); 7] = [
        |game, _| drop(game.create_reader::<u32>()),
        |game, _| drop(game.create_collector(GameMatcher::health().added())),
        |game, _| drop(game.create_index(GameMatcher::health(), |entity| entity.health().0)),
        |game, _| drop(game.collect_removed::<Health>()),
        |game, _| {
            let id = game.on_message(|_, _: &u32| {});
            assert!(game.unsubscribe(id));
        },
        |game, _| {
            let id = game.on_entity_created(|_, _| {});
            assert!(game.unsubscribe(id));
        },
        |game, owner| {
            let mut owner = game.entity_mut(owner);
            let own = owner.add_health_listener(|_, _| {});
            let any = owner.add_any_health_listener(|_, _| {});
            assert!(game.remove_listener(own) && game.remove_listener(any));
        },
    ];
    for make in makers {
        let mut game = GameContext::new();
        let owner = game.create_entity().add_health(1).id();
        assert_keeps_little(|| (0..5000).for_each(|_| make(&mut game, owner)));
    }
}

#[test]
fn a_dropped_reader_holds_no_message_back() {
    let mut game = GameContext::new();
    let (idle, mut busy) = (game.create_reader::<u64>(), game.create_reader::<u64>());
    game.send(0_u64);
    std::thread::spawn(|| drop(idle)).join().unwrap();
    assert_keeps_little(|| {
        for message in 1..10_000_u64 {
            game.send(message);
            assert_eq!(busy.read(&mut game).last(), Some(&message));
        }
    });
}

#[test]
fn a_system_that_does_not_run_keeps_only_the_entities_that_it_is_owed() {
    let mut contexts = Contexts::default();
    let mut systems = Feature::new("game").add_if(|it: &Contexts| it.running, react);
    systems.set_statistics(true);
    systems.execute(&mut contexts);
    let game = &mut contexts.game;
    let first = game.create_entity().add_health(1).id();
    let corpse = game.create_entity().set_corpse(true).id();
    game.destroy(corpse);
    assert_keeps_little(|| create_and_destroy(game, 20_000));
    let last = game.create_entity().add_health(1).id();

    let snapshot = contexts.snapshot().unwrap();
    contexts.running = true;
    for run in 1..=2 {
        systems.execute(&mut contexts);
        assert_eq!(std::mem::take(&mut contexts.batch), [first, corpse, last]);
        assert_eq!(systems.system("react").statistics().unwrap().lost(), run * 20_000);
        contexts.restore(&snapshot);
    }
}

#[test]
fn event_systems_that_do_not_run_keep_no_destroyed_entity() {
    let (mut game, mut events) = (GameContext::new(), GameContext::event_systems());
    events.initialize(&mut game);
    assert_keeps_little(|| create_and_destroy(&mut game, 20_000));
}

#[test]
fn a_collector_that_a_user_reads_keeps_every_destroyed_entity() {
    let mut game = GameContext::new();
    let collector = game.create_collector(GameMatcher::health().added());
    create_and_destroy(&mut game, 1000);
    assert_eq!(collector.drain(&mut game).len(), 1000);
}

#[test]
fn dropped_collectors_give_their_bits_back_and_the_others_lose_nothing() {
    let mut contexts = Contexts::default();
    let mut systems = Feature::new("game").add(react);
    let last = (0..2000).map(|_| contexts.game.create_entity().id()).last().unwrap();
    let trigger = || GameMatcher::health().added();
    let crowd: Vec<_> = (0..1000).map(|_| contexts.game.create_collector(trigger())).collect();
    systems.initialize(&mut contexts);
    let corpse = contexts.game.create_entity().set_corpse(true).id();
    contexts.game.destroy(corpse);
    contexts.game.entity_mut(last).add_health(1);
    let snapshot = contexts.snapshot().unwrap();

    let bytes = |game: &GameContext| game.describe().collectors.last().unwrap().bytes;
    drop(crowd);
    assert!(bytes(&contexts.game) > 100 * 2000);
    systems.cleanup(&mut contexts);
    assert!(bytes(&contexts.game) < 2 * 2000);
    for _ in 0..2 {
        systems.execute(&mut contexts);
        assert_eq!(std::mem::take(&mut contexts.batch), [corpse, last]);
        contexts.restore(&snapshot);
    }
}

#[test]
fn after_a_spike_a_watched_context_and_its_snapshot_shrink_to_what_is_alive() {
    let mut kept = None;
    assert_keeps_less_than(100_000, || {
        let mut game = GameContext::new();
        let group = game.get_group(GameMatcher::health());
        let collector = game.create_collector(GameMatcher::health().added_or_removed());
        let index = game.create_index(GameMatcher::health(), |entity| entity.health().0 % 1000);
        let removed = game.collect_removed::<Health>();
        let ids = game.create_batch((0..50_000).map(|health| (Health(health),)));
        ids.iter().for_each(|&id| _ = game.entity_mut(id).add_health_listener(|_, _| {}));
        game.destroy_batch(&ids[100..]);
        collector.clear(&mut game);
        removed.drain(&mut game);
        game.shrink_to_fit();
        assert_eq!((group.entities(&game), index.get(&game, &7)), (&ids[..100], &ids[7..8]));
        kept = Some((game.snapshot().unwrap(), game, collector, index, removed));
    });
}
