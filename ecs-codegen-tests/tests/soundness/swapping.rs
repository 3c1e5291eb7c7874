//! Contexts that change places, and handles that meet the wrong one.

use crate::*;
use std::mem;
use std::sync::mpsc::channel;

#[test]
fn handles_follow_their_context_and_refuse_another() {
    let (mut a, mut b) = (GameContext::new(), GameContext::new());
    let ids = populate(&mut a, 3);
    let group = a.get_group(GameMatcher::text());
    let collector = a.create_collector(GameMatcher::text().added());
    let index = a.create_index(GameMatcher::text(), |entity| entity.text().0.clone());
    let removed = a.collect_removed::<Text>();
    // The same places are taken in `b`, by other types.
    let _others = (
        b.get_group(GameMatcher::count()),
        b.create_collector(GameMatcher::count().added()),
        b.create_index(GameMatcher::count(), |entity| entity.count().0),
        b.collect_removed::<Text>(),
    );
    mem::swap(&mut a, &mut b);
    assert_panics("another context", || group.entities(&a).len());
    assert_panics("another context", || collector.drain(&mut a));
    assert_panics("another context", || index.get(&a, "0").len());
    assert_panics("another context", || removed.drain(&mut a));
    assert_eq!((group.entities(&b), index.get(&b, "0")), (&ids[..], &ids[..1]));
}

#[test]
fn a_handle_may_outlive_its_context() {
    let mut game = GameContext::new();
    let kept = game.collect_removed::<Text>();
    populate(&mut game, 3);
    game.destroy_all();

    game = GameContext::new();
    assert_panics("another context", || kept.drain(&mut game));
}

#[test]
fn a_command_may_replace_the_context_under_a_handle() {
    let mut game = GameContext::new();
    let id = populate(&mut game, 1000)[999];
    game.get_group(GameMatcher::count()).subscribe(&mut game, |event| {
        event.commands.run(|game| *game = GameContext::new());
        event.commands.replace(event.id(), Text("late".into()));
    });
    let mut entity = game.entity_mut(id);
    entity.replace_count(0);
    assert!(!entity.is_alive() && entity.try_text().is_none());
    assert!(entity.try_replace(Text("later".into())).is_err());
    assert!(game.is_empty());
}

#[test]
fn a_context_that_a_command_swapped_out_goes_on_applying_commands() {
    let (mut game, (park, parked)) = (GameContext::new(), channel());
    game.get_group(GameMatcher::count()).subscribe(&mut game, move |event| {
        let park = park.clone();
        match event.new::<Count>() {
            Some(Count(0)) => event.commands.run(move |game| park.send(mem::take(game)).unwrap()),
            Some(_) => event.commands.destroy(event.id()),
            None => event.commands,
        };
    });
    game.create_entity().add_count(0);
    let mut old = parked.try_recv().unwrap();
    assert!(!old.create_entity().add_count(1).is_alive());
}

#[test]
fn a_context_that_a_subscriber_swapped_out_goes_on_delivering() {
    let (mut game, (park, parked)) = (GameContext::new(), channel());
    game.on_message(move |game, &(): &()| park.send(mem::take(game)).unwrap());
    game.on_message(|game, &count: &u32| _ = populate(game, count));
    game.send_now(());
    let mut old = parked.try_recv().unwrap();
    old.send_now(2_u32);
    assert_eq!((old.len(), game.len()), (2, 0));
}

#[test]
fn a_command_may_restore_in_the_middle_of_a_batch() {
    let mut game = GameContext::new();
    populate(&mut game, 2);
    let mut small = Some(game.snapshot().unwrap());
    populate(&mut game, 1000);
    game.on_entity_destroying(move |entity, commands| {
        if let Some(small) = small.take() {
            commands.run(move |game| {
                game.restore(&small);
                game.shrink_to_fit();
            });
        }
        commands.replace(entity.id(), Count(0)).replace(entity.id(), Text("0".into()));
    });
    game.destroy_all();
    assert_eq!((game.len(), consistent(&game)), (2, 2));
}

#[test]
fn a_snapshot_fits_a_context_with_another_layout() {
    let (mut packed, mut sorted) = (GameContext::new(), GameContext::new());
    packed.pack::<(Text, Count)>();
    packed.create_batch((0..50).map(|n| (Count(n),)));
    populate(&mut packed, 2000);
    populate(&mut sorted, 300);
    sorted.create_batch((0..50).map(|n| (Text(n.to_string()),)));
    sorted.sort_by_key(|text: &Text| text.0.clone());
    (0..3).for_each(|_| sorted.query_mut::<(&mut Count, &Text)>().for_each(|_| {}));

    let snapshots = [&packed, &sorted].map(|game| game.snapshot().unwrap());
    packed.restore(&snapshots[1]);
    sorted.restore(&snapshots[0]);
    assert_eq!([&packed, &sorted].map(consistent), [300, 2000]);
    for game in [&mut packed, &mut sorted] {
        game.destroy(GameEntity::from_bits(1 << 32 | 100));
        populate(game, 100);
    }
    assert_eq!([&packed, &sorted].map(consistent), [399, 2099]);
}
