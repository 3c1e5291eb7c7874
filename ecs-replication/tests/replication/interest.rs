//! Clients that see a part of the game.

use crate::game::*;
use crate::network::{Host, mentions, size};

#[test]
fn entities_enter_and_leave_with_a_spatial_query() {
    let mut host = Host::new();
    let mut ada = host.join();
    let point = |it: &Position| [it.x as f32, it.y as f32];
    let grid = host.game.create_spatial_index(GameMatcher::position(), 8.0, point);
    let [near, far] = [3, 50].map(|x| host.game.create_entity().add_position(x, 0).id());
    let entered = ada.replica.create_collector(GameMatcher::position().entered());
    let left = ada.replica.create_collector(GameMatcher::position().removed());

    host.server.set_interest(ada.id, grid.within(&host.game, [0.0, 0.0], 10.0));
    host.step(&mut ada);
    let first = ada.local(near);
    assert_eq!(entered.drain(&mut ada.replica), [first]);
    assert!(host.server.can_see(ada.id, near) && !host.server.can_see(ada.id, far));

    host.server.set_interest(ada.id, grid.within(&host.game, [45.0, 0.0], 10.0));
    host.step(&mut ada);
    assert_eq!(entered.drain(&mut ada.replica), [ada.local(far)]);
    assert_eq!(left.drain(&mut ada.replica), [first]);
    assert_eq!((ada.replica.len(), ada.client.local_id(near)), (1, None));
}

#[test]
fn nothing_of_a_hidden_entity_reaches_the_client_not_even_that_it_changes() {
    let mut host = Host::new();
    let mut ada = host.join();
    let [scout, spy] = ["scout", "the spy"].map(|it| host.game.create_entity().add_name(it).id());
    host.server.set_interest(ada.id, [scout]);
    let first = host.step(&mut ada);
    assert!(mentions(&first, "scout") && !mentions(&first, "the spy"));
    host.game.destroy(scout);
    host.step(&mut ada);
    let idle = size(&host.step(&mut ada));

    host.game.entity_mut(spy).add_team(1);
    let at_the_scouts_index = host.game.create_entity().add_name("heir").id();
    assert_eq!(at_the_scouts_index.to_bits() as u32, scout.to_bits() as u32);
    assert_eq!(size(&host.step(&mut ada)), idle);
    host.game.destroy_all();
    assert_eq!(size(&host.step(&mut ada)), idle);
}

#[test]
fn an_interest_and_a_new_client_count_from_the_next_tick() {
    let mut host = Host::new();
    let [seen, hidden] = ["seen", "hidden"].map(|it| host.game.create_entity().add_name(it).id());
    host.tick();
    let mut ada = host.join();
    host.server.set_interest(ada.id, [seen, seen]);
    assert!(host.server.packets(ada.id).len() == 0 && !host.server.can_see(ada.id, hidden));

    host.tick();
    host.server.show_everything(ada.id);
    ada.receive(&Vec::from_iter(host.server.packets(ada.id)));
    assert_eq!(ada.replica.len(), 1);
    let local = ada.local(seen);
    host.step(&mut ada);
    assert_eq!((ada.replica.len(), ada.local(seen)), (2, local));
    assert!(host.server.can_see(ada.id, hidden));
}

#[test]
fn a_relation_is_withheld_while_its_target_is_hidden() {
    let mut host = Host::new();
    let mut ada = host.join();
    let hare = host.game.create_entity().add_team(1).id();
    let mut carrot = host.game.create_entity();
    let carrot = carrot.add_owned_by(hare).add_last_seen(hare).set_parent(hare).id();
    host.server.set_interest(ada.id, [carrot]);
    host.step(&mut ada);
    let local = ada.local(carrot);

    for is_visible in [false, true, false, true] {
        host.server.set_interest(ada.id, [carrot].into_iter().chain(is_visible.then_some(hare)));
        host.step(&mut ada);
        let (carrot, hare) = (ada.replica.entity(local), ada.client.local_id(hare));
        assert_eq!(hare.is_some(), is_visible);
        assert_eq!((carrot.get::<OwnedBy>().map(|it| it.0), carrot.parent()), (hare, hare));
        assert_eq!(Some(carrot.last_seen().0).filter(|&id| ada.replica.contains(id)), hare);
    }
}

#[test]
fn siblings_are_in_order_once_all_have_come_into_sight() {
    for seed in 0..20 {
        let mut host = Host::new();
        let mut ada = host.join();
        let parent = host.game.create_entity().add_team(0).id();
        let child = |_| host.game.create_entity().set_parent(parent).id();
        let mut children = Vec::from_iter((0..7).map(child));
        fastrand::Rng::with_seed(seed).shuffle(&mut children);
        for count in 1..=children.len() {
            host.server.set_interest(ada.id, children[..count].iter().copied().chain([parent]));
            host.step(&mut ada);
        }
        host.assert_all_is_at(&ada);
    }
}
