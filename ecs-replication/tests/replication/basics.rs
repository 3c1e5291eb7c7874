//! One server and a perfect network: what arrives, and what it costs.

use crate::game::*;
use crate::network::{Host, mentions, size};
use ecs_core::prelude::*;
use ecs_replication::{Client, Error, Server};
use std::panic::{AssertUnwindSafe, catch_unwind};

#[test]
fn only_replicated_components_and_their_entities_leave_the_server() {
    let mut host = Host::new();
    let mut ada = host.join();
    let orc = host.game.create_entity().add_name("grishnak").add_secret("treasure").id();
    let trap = host.game.create_entity().add_secret("treasure").id();
    assert_eq!(ada.client.tick(), None);

    let packets = host.step(&mut ada);
    assert!(mentions(&packets, "grishnak") && !mentions(&packets, "treasure"));
    assert_eq!((ada.client.tick(), host.server.acknowledged_tick(ada.id)), (Some(1), Some(1)));
    assert!(ada.replica.len() == 1 && !ada.entity(orc).has_secret());
    assert_eq!(ada.client.local_id(trap), None);

    host.game.entity_mut(orc).remove_name();
    host.game.entity_mut(trap).set_frozen(true);
    host.step(&mut ada);
    assert!(ada.replica.len() == 1 && ada.entity(trap).is_frozen());
}

#[test]
fn ids_are_mapped_both_ways_and_inside_components() {
    let mut host = Host::new();
    let mut ada = host.join();
    let own = ada.replica.create_entity().id();
    let hare = host.game.create_entity().add_team(1).id();
    let order = Order::Follow { leader: hare };
    let wolf = host.game.create_entity().add_target(hare).add_last_seen(hare).add_order(order).id();
    host.step(&mut ada);

    let local = ada.local(hare);
    assert_ne!(local, hare);
    assert_eq!((ada.client.server_id(local), ada.client.server_id(own)), (Some(hare), None));
    assert_eq!((ada.entity(wolf).target().0, ada.entity(wolf).last_seen().0), (local, local));
    assert_eq!(*ada.entity(wolf).order(), Order::Follow { leader: local });
    assert_eq!(ada.replica.entities_with_target(&local), [ada.local(wolf)]);
}

#[test]
fn watchers_hear_each_change_once_although_updates_repeat_it() {
    let mut host = Host::new();
    let mut ada = host.join();
    let [a, b] = ["a", "b"].map(|name| host.game.create_entity().add_name(name).add_team(0).id());
    host.step(&mut ada);
    let changed = ada.replica.create_collector(GameMatcher::team().changed());

    host.game.entity_mut(a).replace_team(7);
    swap_names(&mut host.game, a, b);
    let first = host.packets(&ada);
    ada.receive(&first);
    assert_eq!(changed.drain(&mut ada.replica), [ada.local(a)]);
    assert_eq!(ada.replica.entities_with_team(&7), [ada.local(a)]);
    assert_eq!(ada.replica.entity_with_name("a"), Some(ada.local(b)));

    let unacknowledged = host.packets(&ada);
    assert_eq!(size(&unacknowledged), size(&first));
    ada.receive(&unacknowledged);
    assert_eq!((ada.client.tick(), changed.drain(&mut ada.replica)), (Some(3), vec![]));
}

#[test]
fn what_the_client_adds_is_left_alone() {
    let mut host = Host::new();
    let mut ada = host.join();
    let orc = host.game.create_entity().add_position(0, 0).add_team(1).id();
    host.step(&mut ada);
    let local = ada.local(orc);
    ada.replica.entity_mut(local).add_sprite(5).replace_team(9);
    let cursor = ada.replica.create_entity().add_position(8, 8).id();

    host.game.entity_mut(orc).remove_position();
    host.step(&mut ada);
    assert!(!ada.entity(orc).has_position() && ada.replica.contains(cursor));
    assert_eq!((ada.entity(orc).sprite().0, ada.entity(orc).team().0), (5, 9));

    host.game.entity_mut(orc).replace_team(2);
    host.step(&mut ada);
    assert_eq!(ada.entity(orc).team().0, 2);
}

#[test]
fn a_component_of_the_client_goes_with_one_that_it_requires() {
    let mut host = Host::new();
    let mut ada = host.join();
    let [orc, elf] = [(); 2].map(|()| host.game.create_entity().add_team(1).add_speed(3).id());
    host.step(&mut ada);
    for local in [ada.local(orc), ada.local(elf)] {
        ada.replica.entity_mut(local).set_gait(true);
    }
    host.game.entity_mut(orc).remove_speed();
    host.step(&mut ada);
    assert!(
        !ada.entity(orc).has_speed() && !ada.entity(orc).is_gait() && ada.entity(elf).is_gait()
    );
}

#[test]
fn an_entity_that_the_client_destroys_is_back_with_the_next_tick() {
    let mut host = Host::new();
    let mut ada = host.join();
    let hare = host.game.create_entity().add_name("hare").id();
    host.game.create_entity().add_target(hare).add_last_seen(hare);
    host.game.create_entity().add_owned_by(hare);
    host.step(&mut ada);
    for idle_ticks in [0, 2] {
        (0..idle_ticks).for_each(|_| _ = host.step(&mut ada));
        ada.replica.destroy(ada.local(hare));
        assert_eq!(ada.replica.len(), 1);
        host.step(&mut ada);
        host.assert_all_is_at(&ada);
    }
    ada.replica.destroy_all();
    host.game.destroy(hare);
    host.step(&mut ada);
    host.assert_all_is_at(&ada);
}

#[test]
fn a_tick_that_the_replica_refuses_changes_nothing_and_a_later_one_arrives() {
    let mut host = Host::with(|server| server.window(1));
    let mut ada = host.join();
    let orc = host.game.create_entity().add_team(1).id();
    host.step(&mut ada);
    ada.replica.create_entity().add_name("taken");

    host.game.entity_mut(orc).replace_team(2).add_name("taken");
    let packets = host.packets(&ada);
    let error = ada.client.receive(&mut ada.replica, &packets[0]).unwrap_err();
    assert!(matches!(error, Error::Refused(ecs_core::Error::DuplicateKey { .. })), "{error}");
    assert_eq!((ada.client.tick(), ada.entity(orc).team().0), (Some(1), 1));

    host.hear(&mut ada);
    host.game.entity_mut(orc).replace_name("free");
    host.step(&mut ada);
    assert_eq!((ada.client.tick(), ada.entity(orc).team().0), (Some(3), 2));
}

#[test]
fn after_a_panic_in_a_callback_the_client_gets_a_full_state() {
    let mut host = Host::new();
    let mut ada = host.join();
    host.game.create_entity().add_name("first");
    host.step(&mut ada);
    let callback = ada.replica.on_entity_created(|_, _| panic!("in a callback"));
    host.game.create_entity().add_name("second");
    assert!(catch_unwind(AssertUnwindSafe(|| host.step(&mut ada))).is_err());
    assert_eq!(ada.client.tick(), None);

    ada.replica.unsubscribe(callback);
    (0..2).for_each(|_| _ = host.step(&mut ada));
    host.assert_all_is_at(&ada);
}

#[test]
fn the_hierarchy_is_sent_only_on_request() {
    let mut game = GameContext::new();
    let mut host = Host { server: Server::new(&mut game), game };
    let mut ada = host.join();
    let [ship, bow, stern] = [(); 3].map(|()| host.game.create_entity().add_team(0).id());
    host.game.set_parent(stern, ship);
    host.game.insert_child(ship, 0, bow);
    host.step(&mut ada);
    assert_eq!(ada.entity(bow).parent(), None);

    host.server = host.server.with_hierarchy();
    host.step(&mut ada);
    assert!(ada.replica.children_of(ada.local(ship)).eq([ada.local(bow), ada.local(stern)]));
}

#[test]
fn a_tick_costs_what_changed_and_an_idle_one_next_to_nothing() {
    let cost = |entities, has_interest| {
        let mut host = Host::new();
        let mut ada = host.join();
        let ids = host.game.create_batch((0..entities).map(|x| (Position { x, y: 0 },)));
        if has_interest {
            host.server.set_interest(ada.id, ids.clone());
        }
        host.step(&mut ada);
        let idle = host.step(&mut ada);
        host.game.entity_mut(ids[5]).replace_position(5, 1);
        let one_write = host.step(&mut ada);
        assert_eq!((idle.len(), one_write.len()), (1, 1));
        assert_eq!(ada.entity(ids[5]).position().y, 1);
        let memory = allocation_counter::measure(|| _ = host.packets(&ada));
        (size(&idle), size(&one_write), memory.bytes_total)
    };
    let small = cost(20, false);
    assert!(small.0 <= 20 && small.1 <= 30 && small.2 < 1000, "{small:?}");
    assert_eq!(cost(500, false), small);
    assert_eq!(cost(500, true), cost(20, true));
}

#[test]
fn a_removed_client_is_named() {
    let mut host = Host::new();
    let (ada, bob) = (host.join(), host.join());
    assert!(host.server.remove_client(ada.id) && !host.server.remove_client(ada.id));
    assert!(host.server.clients().eq([bob.id]));
    let strangers = [ada.id, Host::new().join().id];
    for stranger in strangers {
        assert!(matches!(host.server.receive(stranger, &[]), Err(Error::UnknownClient(_))));
        assert!(host.server.try_set_interest(stranger, []).is_err());
        assert!(host.server.try_show_everything(stranger).is_err());
    }
    let panic = catch_unwind(AssertUnwindSafe(|| host.server.packets(ada.id).len())).unwrap_err();
    assert!(panic.downcast::<String>().unwrap().contains("client 0 has been removed"));
}

#[test]
fn all_of_it_can_move_to_another_thread() {
    let mut host = Host::new();
    let mut ada = host.join();
    host.game.set_weather(3);
    let client: Client<Game> = std::thread::spawn(move || {
        host.step(&mut ada);
        assert_eq!(ada.replica.weather().0, 3);
        Ok::<_, Error>(ada.client)
    })
    .join()
    .unwrap()
    .unwrap();
    assert_eq!(client.tick(), Some(1));
}

mod encoding {
    use ecs_core::prelude::*;
    use ecs_replication::{Client, Error, Server};
    use serde::{Deserialize, Serialize, Serializer, ser::Error as _};
    use std::cell::Cell;

    context!(Counted);

    thread_local!(static ENCODINGS: Cell<u32> = const { Cell::new(0) });

    /// Zero cannot be written.
    #[derive(Component, Deserialize)]
    #[context(Counted)]
    #[component(replicated)]
    struct Coins(u8);

    impl Serialize for Coins {
        fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
            ENCODINGS.set(ENCODINGS.get() + 1);
            match self.0 {
                0 => Err(S::Error::custom("no coins")),
                coins => to.serialize_newtype_struct("Coins", &coins),
            }
        }
    }

    #[test]
    fn a_value_is_encoded_once_for_any_number_of_clients() {
        for client_count in [1, 20] {
            let mut game = CountedContext::new();
            let mut server = Server::new(&mut game);
            let id = game.create_entity().add_coins(1).id();
            server.tick(&mut game).unwrap();
            let clients = Vec::from_iter((0..client_count).map(|_| server.add_client()));
            server.set_interest(clients[0], [id]);

            ENCODINGS.set(0);
            (2..9).for_each(|coins| _ = game.entity_mut(id).replace_coins(coins));
            for _ in 0..3 {
                server.tick(&mut game).unwrap();
                assert!(clients.iter().all(|&client| server.packets(client).len() == 1));
            }
            assert_eq!(ENCODINGS.get(), 1);
        }
    }

    #[test]
    fn a_value_that_cannot_be_encoded_is_named_and_loses_no_other_change() {
        let (mut game, mut replica) = (CountedContext::new(), CountedContext::new());
        let (mut server, mut client) = (Server::new(&mut game), Client::new(&mut replica));
        let ada = server.add_client();
        let [_, poor] = [5, 0].map(|coins| game.create_entity().add_coins(coins).id());
        let error = server.tick(&mut game).unwrap_err();
        assert!(matches!(error, Error::Unencodable(_)) && error.to_string().contains("coins"));

        game.entity_mut(poor).replace_coins(1);
        assert_eq!(server.tick(&mut game).unwrap(), 1);
        server.packets(ada).for_each(|packet| client.receive(&mut replica, &packet).unwrap());
        assert_eq!(replica.len(), 2);
    }
}
