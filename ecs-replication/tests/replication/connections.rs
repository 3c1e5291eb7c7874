//! Large states, silence, reconnection and restarts.

use crate::game::*;
use crate::network::{BadLink, Host, Player, size};
use allocation_counter::measure;
use ecs_replication::Client;

/// Runs frames over a bad network until the player has a tick of at least `wanted`. Gives their
/// number, and that of the server's packets.
fn frames_until(
    wanted: u64,
    host: &mut Host,
    player: &mut Player,
    mut play: impl FnMut(&mut GameContext),
) -> (usize, usize) {
    let (mut down, mut up) = (BadLink::new(1), BadLink::new(2));
    let frames = (1..1000).find(|_| {
        play(&mut host.game);
        let packets = down.carry(host.packets(player));
        player.receive(&packets);
        for packet in up.carry(player.client.packets()) {
            host.server.receive(player.id, &packet).unwrap();
        }
        player.client.tick() >= Some(wanted)
    });
    (frames.expect("the tick never came"), down.sent)
}

#[test]
fn a_late_join_of_ten_thousand_entities_arrives_under_loss_and_is_not_restarted() {
    let mut host = Host::new();
    let ids = host.game.create_batch((0..10_000).map(|x| (Position { x, y: x << 12 },)));
    let bob = host.join();
    let whole = host.packets(&bob).len();
    assert!(whole > 64, "{whole}");

    let mut ada = host.join();
    let play = |game: &mut GameContext| _ = game.entity_mut(ids[0]).update_position(|it| it.y += 1);
    let (frames, packets) = frames_until(2, &mut host, &mut ada, play);
    assert!(frames < 60 && packets < 3 * whole, "{frames} frames, {packets} packets for {whole}");
    assert_eq!((ada.replica.len(), ada.client.tick()), (10_000, Some(2)));
    assert_eq!((ada.entity(ids[0]).position().y, ada.entity(ids[9999]).position().x), (1, 9999));
}

#[test]
fn a_value_of_many_packets_arrives_under_loss_although_it_changes_in_every_tick() {
    for (len, max_packets) in [(1200, 1024), (20_000, 1024), (200_000, 1024), (20_000, 1)] {
        let mut host = Host::with(|server| server.max_packets(max_packets));
        let mut ada = host.join();
        let id = host.game.create_entity().id();
        let mut tick = 0;
        let play = |game: &mut GameContext| {
            tick += 1;
            game.entity_mut(id).replace_notes(format!("{tick:04}").repeat(len / 4));
        };
        frames_until(20, &mut host, &mut ada, play);
        let expected = format!("{:04}", ada.client.tick().unwrap()).repeat(len / 4);
        assert!(ada.entity(id).notes().0 == expected);
    }
}

#[test]
fn one_call_gives_at_most_max_packets() {
    let mut host = Host::with(|server| server.max_packets(4));
    let mut ada = host.join();
    host.game.create_entity().add_notes("x".repeat(10_000));
    let counts = [(); 4].map(|()| (host.step(&mut ada).len(), ada.client.tick()));
    assert_eq!(counts, [(4, None), (4, None), (1, Some(1)), (1, Some(4))]);
}

#[test]
fn a_lost_small_update_is_made_good_by_the_next_with_no_round_trip() {
    let mut host = Host::new();
    let mut ada = host.join();
    host.step(&mut ada);
    host.game.create_entity().add_name("lost");
    host.packets(&ada);
    host.game.create_entity().add_name("next");
    let packets = host.packets(&ada);
    ada.receive(&packets);
    assert_eq!(ada.client.tick(), Some(3));
    host.assert_all_is_at(&ada);
}

#[test]
fn a_silent_client_costs_bounded_memory_and_then_gets_the_present_state() {
    for has_interest in [false, true] {
        let mut host = Host::new();
        let mut ada = host.join();
        let mut ids = host.game.create_batch((0..8).map(|team| (Team(team),)));
        host.step(&mut ada);
        let mut play = |ticks| {
            let mut bytes = 0;
            for tick in 0..ticks {
                host.game.destroy(ids[tick % 8]);
                ids[tick % 8] = host.game.create_entity().add_notes("x".repeat(500)).id();
                if has_interest {
                    host.server.set_interest(ada.id, ids.clone());
                }
                bytes += size(&host.packets(&ada));
            }
            bytes
        };
        let at_first = measure(|| _ = play(400));
        assert!(at_first.bytes_max < 200_000 && at_first.bytes_current < 30_000, "{at_first:?}");
        let later = measure(|| assert!(play(800) < 800 * 16));
        assert!(later.bytes_current <= 0, "{later:?}");

        (0..2).for_each(|_| _ = host.step(&mut ada));
        assert_eq!(ada.client.tick(), Some(1203));
        host.assert_all_is_at(&ada);
    }
}

#[test]
fn a_client_that_reconnects_keeps_its_entities_and_ignores_its_old_connection() {
    let mut host = Host::new();
    let mut ada = host.join();
    let [stays, goes] = [1, 2].map(|team| host.game.create_entity().add_team(team).id());
    let old_state = host.step(&mut ada);
    let local = ada.local(stays);
    ada.replica.entity_mut(local).add_sprite(7);
    let old_update = host.packets(&ada);
    ada.receive(&old_state);
    let old_answers = Vec::from_iter(ada.client.packets());

    host.server.remove_client(ada.id);
    host.game.destroy(goes);
    ada.id = host.server.add_client();
    old_answers.iter().for_each(|packet| host.server.receive(ada.id, packet).unwrap());
    assert_eq!(host.server.acknowledged_tick(ada.id), None);
    (0..2).for_each(|_| _ = host.step(&mut ada));
    assert_eq!((ada.client.tick(), ada.entity(stays).sprite().0), (Some(4), 7));

    ada.receive(&[old_state, old_update].concat());
    host.assert_all_is_at(&ada);
    host.step(&mut ada);
    assert_eq!(ada.client.tick(), Some(5));
}

#[test]
fn after_a_restart_of_the_server_equal_ids_are_other_entities() {
    let mut old = Host::new();
    let mut ada = old.join();
    let orc = old.game.create_entity().add_name("same key").id();
    let old_packets = Vec::from_iter((0..9).flat_map(|_| old.step(&mut ada)));
    let local = ada.local(orc);

    let mut new = Host::new();
    assert_eq!(new.game.create_entity().add_name("same key").id(), orc);
    ada.id = new.server.add_client();
    for _ in 0..4 {
        new.step(&mut ada);
        ada.receive(&old_packets);
    }
    assert!(ada.client.tick() == Some(4) && !ada.replica.contains(local));
    new.assert_all_is_at(&ada);
}

#[test]
fn a_new_client_that_first_hears_a_dead_server_finds_the_living_one() {
    let (mut dead, mut host) = (Host::new(), Host::new());
    dead.game.create_entity().add_name("ghost");
    let ghost = dead.join();
    let mut ada = host.join();
    ada.receive(&dead.packets(&ghost));
    host.game.create_entity().add_team(1);
    (0..2).for_each(|_| _ = host.step(&mut ada));
    host.assert_all_is_at(&ada);
}

#[test]
fn a_client_that_has_lost_its_state_gets_a_full_one() {
    let mut host = Host::new();
    let mut ada = host.join();
    host.game.create_entity().add_name("orc");
    host.step(&mut ada);

    ada.replica = GameContext::new();
    ada.client = Client::new(&mut ada.replica);
    (0..2).for_each(|_| _ = host.step(&mut ada));
    host.assert_all_is_at(&ada);

    let own = ada.replica.create_entity().id();
    ada.client.clear(&mut ada.replica);
    assert_eq!((all_entities(&ada.replica), ada.client.tick()), (vec![own], None));
    ada.replica.destroy(own);
    (0..2).for_each(|_| _ = host.step(&mut ada));
    host.assert_all_is_at(&ada);
}
