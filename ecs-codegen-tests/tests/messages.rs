//! Messages, their readers and their subscribers.

use ecs_codegen_tests::support::panic_of;
use ecs_core::prelude::*;
use std::rc::Rc;
use std::sync::{Arc, Mutex};

context!(Game);
context!(Ui, local);

#[derive(Component, Clone, Default)]
#[context(Game)]
#[component(unique)]
struct Heard(Vec<u32>);

#[derive(Clone, Debug, PartialEq)]
struct Hit(u32);

#[derive(Clone, Debug, PartialEq)]
struct Heal(u32);

fn hear(game: &mut GameContext, number: u32) {
    game.update_heard(|heard| heard.0.push(number));
}

fn listening() -> GameContext {
    let mut game = GameContext::new();
    game.set_heard(Vec::new());
    game.on_message(|game, hit: &Hit| hear(game, hit.0));
    game.on_message(|game, heal: &Heal| hear(game, heal.0));
    game
}

#[test]
fn each_reader_sees_each_message_once_however_rarely_it_reads() {
    let mut game = GameContext::new();
    let (mut often, mut rarely) = (game.create_reader::<Hit>(), game.create_reader::<Hit>());
    for frame in 0..100 {
        game.send(Hit(frame));
        assert_eq!(often.read(&mut game), [Hit(frame)]);
    }
    let late = game.create_reader::<Hit>();
    assert_eq!(late.unread(&game), []);
    assert_eq!(rarely.read(&mut game), (0..100).map(Hit).collect::<Vec<_>>());
    assert_eq!(rarely.read(&mut game), []);
}

#[test]
fn a_message_is_dropped_once_nobody_is_left_to_get_it() {
    let (mut game, token) = (GameContext::new(), Arc::new(()));
    game.send(Arc::clone(&token));
    assert_eq!(Arc::strong_count(&token), 1);

    let [first, second, third] = [(); 3].map(|()| game.create_reader::<Arc<()>>());
    game.send(Arc::clone(&token));
    first.clear(&mut game);
    drop(second);
    assert_eq!(Arc::strong_count(&token), 2);
    third.clear(&mut game);
    assert_eq!(Arc::strong_count(&token), 1);

    game.send(Arc::clone(&token));
    drop((first, third));
    game.send(Arc::clone(&token));
    assert_eq!(Arc::strong_count(&token), 1);
}

#[test]
fn queued_messages_of_all_types_are_delivered_in_the_order_of_sending() {
    let mut game = listening();
    let mut hits = game.create_reader::<Hit>();
    game.send(Heal(1));
    game.send_batch([Hit(2), Hit(3)]);
    game.send(Heal(4));
    game.send_now(Hit(0));
    assert_eq!(game.heard().0, [0]);
    game.deliver_all();
    game.deliver_all();
    assert_eq!(game.heard().0, [0, 1, 2, 3, 4]);
    assert_eq!(hits.read(&mut game), [Hit(2), Hit(3), Hit(0)]);
}

#[test]
fn one_type_can_be_delivered_alone() {
    let mut game = listening();
    game.send(Heal(1));
    game.send(Hit(2));
    game.deliver::<Hit>();
    assert_eq!(game.heard().0, [2]);
    game.deliver_all();
    assert_eq!(game.heard().0, [2, 1]);
}

#[test]
fn what_a_subscriber_sends_comes_next_or_in_the_next_delivery() {
    let mut game = listening();
    game.on_message(|game, hit: &Hit| {
        game.send(Heal(hit.0 + 20));
        game.send_now(Heal(hit.0 + 10));
        game.deliver_all();
    });
    game.send_batch([Hit(1), Hit(2)]);
    game.deliver_all();
    assert_eq!(game.heard().0, [1, 11, 2, 12]);
    game.deliver_all();
    assert_eq!(game.heard().0, [1, 11, 2, 12, 21, 22]);
}

#[test]
fn a_long_chain_of_immediate_messages_needs_no_stack() {
    let mut game = listening();
    game.on_message(|game, hit: &Hit| {
        if hit.0 > 0 {
            game.send_now(Hit(hit.0 - 1));
        }
    });
    game.send_now(Hit(50_000));
    assert_eq!(game.heard().0.len(), 50_001);
}

#[test]
fn a_subscriber_may_unsubscribe_itself_and_subscribe_another() {
    let (mut game, own_id) = (GameContext::new(), Arc::new(Mutex::new(None)));
    game.set_heard(Vec::new());
    let shared = Arc::clone(&own_id);
    let id = game.on_message(move |game, _: &Hit| {
        assert!(game.unsubscribe(shared.lock().unwrap().unwrap()));
        game.on_message(|game, hit: &Hit| hear(game, hit.0));
    });
    *own_id.lock().unwrap() = Some(id);
    game.send_batch([Hit(1), Hit(2)]);
    game.deliver_all();
    assert_eq!(game.heard().0, [2]);
    assert!(!game.unsubscribe(id));
}

#[test]
fn a_panicking_subscriber_costs_the_others_nothing() {
    let mut game = GameContext::new();
    game.set_heard(Vec::new());
    game.on_message(|_, hit: &Hit| assert!(hit.0 != 1, "ouch"));
    game.on_message(|game, hit: &Hit| hear(game, hit.0));
    game.send_batch([Hit(1), Hit(2)]);
    assert_eq!(panic_of(|| game.deliver_all()), "ouch");
    game.send_now(Hit(3));
    assert_eq!(game.heard().0, [1, 2, 3]);
}

#[test]
fn a_restore_puts_back_messages_and_positions() {
    let mut game = listening();
    let (mut ahead, mut behind) = (game.create_reader::<Hit>(), game.create_reader::<Hit>());
    game.send(Hit(1));
    ahead.read(&mut game);
    game.send(Hit(2));
    let snapshot = game.snapshot().unwrap();

    let (mut since, mut words) = (game.create_reader::<Hit>(), game.create_reader::<&str>());
    for _ in 0..2 {
        game.send(Hit(3));
        game.deliver_all();
        assert_eq!(game.heard().0, [1, 2, 3]);
        assert_eq!(ahead.read(&mut game), [Hit(2), Hit(3)]);
        assert_eq!(behind.read(&mut game), [Hit(1), Hit(2), Hit(3)]);
        assert_eq!(since.read(&mut game), [Hit(3)]);
        game.send(Hit(4));
        game.send("undone");
        game.restore(&snapshot);
        assert!(words.read(&mut game).is_empty());
    }
}

#[test]
fn another_contexts_snapshot_brings_its_queue_but_not_its_readers() {
    let (mut source, mut target) = (listening(), listening());
    let (_theirs, ours) = (source.create_reader::<Hit>(), target.create_reader::<Hit>());
    source.send_batch([Hit(1), Hit(2)]);
    target.restore(&source.snapshot().unwrap());
    assert_eq!(ours.unread(&target), []);
    target.send(Heal(3));
    target.deliver_all();
    assert_eq!(target.heard().0, [1, 2, 3]);
}

#[test]
fn clearing_drops_what_is_pending_and_keeps_the_receivers() {
    let mut game = listening();
    let mut hits = game.create_reader::<Hit>();
    game.send(Hit(1));
    game.clear_messages();
    game.shrink_to_fit();
    game.send(Hit(2));
    game.deliver_all();
    assert_eq!(game.heard().0, [2]);
    assert_eq!(hits.read(&mut game), [Hit(2)]);
}

#[test]
fn a_reader_refuses_another_context() {
    let mut hits = GameContext::new().create_reader::<Hit>();
    let message = panic_of(|| hits.read(&mut GameContext::new()).len());
    assert!(message.contains("message reader here: it belongs to another context"), "{message}");
}

#[test]
fn a_local_context_sends_what_cannot_cross_threads() {
    let mut ui = UiContext::new();
    let mut clicks = ui.create_reader::<Rc<str>>();
    ui.send(Rc::<str>::from("play"));
    assert_eq!(&*clicks.read(&mut ui)[0], "play");
}
