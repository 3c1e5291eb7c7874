//! Packets that are damaged, or that lie. A liar can work out a checksum, so these tests can too.

use crate::game::*;
use crate::network::{Host, Player};
use crate::setting;
use allocation_counter::measure;
use ecs_replication::{Error, MAX_PACKET_BYTES};
use fastrand::Rng;
use serde::Serialize;
use std::collections::BTreeSet;

const FRAGMENT_BYTES: usize = 1150;

fn sealed(mut bytes: Vec<u8>) -> Vec<u8> {
    bytes.extend((xxhash_rust::xxh3::xxh3_64(&bytes) as u32).to_le_bytes());
    bytes
}

/// A packet of the same direction and connection as `genuine`.
fn forge(genuine: &[u8], message: impl Serialize, payload: &[u8]) -> Vec<u8> {
    sealed([&genuine[..5], &postcard::to_stdvec(&message).unwrap(), payload].concat())
}

fn fragment(genuine: &[u8], [tick, span, position, count]: [u64; 4], payload: &[u8]) -> Vec<u8> {
    forge(genuine, [0, 1, tick, span, position, count], payload)
}

fn ack(genuine: &[u8], sequence: u64, held: u64) -> Vec<u8> {
    forge(genuine, [0, sequence, held, 0, 0, 0], &[])
}

/// A game of one entity at tick 1, with a packet of the server and one of the client.
fn connected() -> (Host, Player, Vec<u8>, Vec<u8>) {
    let mut host = Host::new();
    let mut ada = host.join();
    host.game.create_entity().add_team(1);
    let down = host.packets(&ada).remove(0);
    ada.receive(&[&down]);
    let up = ada.client.packets().next().unwrap();
    host.server.receive(ada.id, &up).unwrap();
    (host, ada, down.into(), up.into())
}

/// The number of a component in an update.
fn number(game: &GameContext, name: &str) -> u8 {
    let all = game.by_name().component_types().map(|it| it.info());
    let mut sent = all.filter(|info| info.is_replicated() || info.type_name() == "ChildOf");
    sent.position(|info| info.name() == name).unwrap() as u8
}

#[test]
fn each_bad_packet_for_a_client_is_named_and_changes_nothing() {
    let (mut host, mut ada, down, up) = connected();
    let [team, name, weather] = ["team", "name", "weather"].map(|it| number(&host.game, it));
    let update = |records: &[u8]| fragment(&down, [2, 1, 0, 1], records);
    let before = ada.replica.checksum().unwrap();
    for (packet, cause) in [
        (vec![], "checksum"),
        (down[..down.len() - 1].to_vec(), "checksum"),
        (vec![0; MAX_PACKET_BYTES + 1], "1201 bytes"),
        (up.clone(), "other end"),
        (sealed([&[200], &down[1..9]].concat()), "another version"),
        (forge(&down, 9, &[]), "header cannot be read"),
        (fragment(&down, [2, 3, 0, 1], &[]), "contradicts itself"),
        (fragment(&down, [2, 1, 1, 1], &[]), "contradicts itself"),
        (fragment(&down, [2, 1, 0, 2], &[0]), "contradicts itself"),
        (fragment(&down, [2, 1, 0, 1 << 31], &[0; FRAGMENT_BYTES]), "past the limit"),
        (fragment(&down, [2, 2, 0, 1], &[0, 255, 255, 255, 127]), "65,536 components"),
        (update(&[0x80]), "cut off"),
        (update(&[255, 255, 255, 255, 127]), "no context can have"),
        (update(&[0]), "none of its components"),
        (update(&[1, 1, 99, 1]), "component is unknown"),
        (update(&[1, 1, team, 100]), "longer than its update"),
        (update(&[5, 1, team, 3, 0, 2]), "never sent"),
        (update(&[7, 1, 1, team, 0]), "removes a component"),
        // Each of these begins with a good change.
        (update(&[1, 1, team, 3, 0, 2, 3, 1, 1, name, 4, 0, 1, 255]), "not UTF-8"),
        (update(&[1, 1, weather, 3, 0, 2, 2, 1, 0, 3]), "unique"),
    ] {
        let error = ada.client.receive(&mut ada.replica, &packet).expect_err(cause).to_string();
        assert!(error.contains(cause), "no {cause:?} in: {error}");
        assert_eq!((ada.client.tick(), ada.replica.checksum().unwrap()), (Some(1), before));
    }
    host.game.create_entity().add_name("next");
    host.step(&mut ada);
    host.assert_all_is_at(&ada);
}

#[test]
fn each_bad_packet_for_the_server_is_named_and_changes_nothing() {
    let (mut host, mut ada, down, up) = connected();
    host.tick();
    for (packet, cause) in [
        (up[1..].to_vec(), "checksum"),
        (vec![0; 5000], "5000 bytes"),
        (down, "other end"),
        (ack(&up, 2, 1), "a packet that has not been sent"),
        (ack(&up, 1, 2), "a tick that has not been sent"),
        (ack(&up, 1, u64::MAX), "a tick that has not been sent"),
        (forge(&up, [0u8, 1, 1, 0, 0, 0], &[0; 1100]), "its length"),
        (forge(&up, [2u8, 2], b"two\nlines\x1b[2J"), r"`two\nlines\u{1b}[2J`"),
    ] {
        let error = host.server.receive(ada.id, &packet).expect_err(cause).to_string();
        assert!(error.contains(cause), "no {cause:?} in: {error}");
        assert_eq!(host.server.acknowledged_tick(ada.id), Some(1));
    }
    host.step(&mut ada);
    assert_eq!(ada.client.tick(), Some(3));
}

#[test]
fn a_client_that_lies_gets_bounded_work_and_stalls_no_other() {
    let mut host = Host::with(|server| server.max_packets(8));
    let (mut liar, mut bob) = (host.join(), host.join());
    let id = host.game.create_entity().add_team(0).add_notes("x".repeat(30_000)).id();
    for _ in 0..4 {
        host.step(&mut bob);
    }
    liar.receive(&host.packets(&liar));
    let up = liar.client.packets().next().unwrap();

    // It claims every tick, and then to have lost its state.
    let mut sequence = 8;
    let memory = measure(|| {
        for team in 0..100 {
            host.game.entity_mut(id).replace_team(team);
            host.step(&mut bob);
            let tick = bob.client.tick().unwrap();
            assert_eq!((tick, bob.entity(id).team().0), (u64::from(team) + 6, team));
            let count = host.server.packets(liar.id).len() as u64;
            assert!(count <= 8);
            sequence += count;
            for held in 0..=tick {
                _ = host.server.receive(liar.id, &ack(&up, sequence - 1, held));
            }
            host.server.receive(liar.id, &ack(&up, sequence, 0)).unwrap();
        }
    });
    assert!(memory.bytes_max < 300_000, "{memory:?}");
}

#[test]
fn a_client_that_claims_a_tick_which_it_lacks_recovers() {
    let (mut host, mut ada, _, up) = connected();
    host.game.create_entity().add_name("lost");
    host.packets(&ada);
    host.server.receive(ada.id, &ack(&up, 2, 2)).unwrap();
    host.step(&mut ada);
    assert_eq!(ada.client.tick(), Some(1));
    host.step(&mut ada);
    host.assert_all_is_at(&ada);
}

#[test]
fn a_state_past_the_limit_is_refused_whether_it_comes_at_once_or_bit_by_bit() {
    for (bytes_per_tick, good_ticks) in [(30_000, 0), (6000, 3)] {
        let mut host = Host::with(|server| server.window(1));
        let mut ada = host.join();
        ada.client = ada.client.max_bytes(20_000);
        let mut grow = |ada: &mut Player| {
            host.game.create_entity().add_notes("x".repeat(bytes_per_tick));
            let packets = host.packets(ada);
            let result = packets.iter().try_for_each(|it| ada.client.receive(&mut ada.replica, it));
            host.hear(ada);
            result
        };
        (0..good_ticks).for_each(|_| grow(&mut ada).unwrap());
        assert!(matches!(grow(&mut ada), Err(Error::TooLarge { limit: 20_000 })));
        assert_eq!(ada.replica.len(), good_ticks);

        let small = host.game.create_entity().add_team(1).id();
        host.server.set_interest(ada.id, [small]);
        host.step(&mut ada);
        assert_eq!((ada.replica.len(), ada.entity(small).team().0), (1, 1));
    }
}

#[test]
fn what_the_server_removes_no_longer_counts_against_the_limit() {
    let mut host = Host::new();
    let mut ada = host.join();
    ada.client = ada.client.max_bytes(2000);
    for len in 400..450 {
        host.game.destroy_all();
        let id = host.game.create_entity().add_notes("x".repeat(len)).add_team(1).id();
        host.step(&mut ada);
        host.game.entity_mut(id).replace_notes("y".repeat(len + 1)).remove_team();
        host.step(&mut ada);
    }
    host.assert_all_is_at(&ada);
}

#[test]
fn updates_that_never_end_take_bounded_memory() {
    let (_, mut ada, down, _) = connected();
    ada.client = ada.client.max_bytes(100_000);
    let memory = measure(|| {
        for (tick, position) in (2..200).flat_map(|tick| (0..tick % 9).map(move |it| (tick, it))) {
            ada.receive(&[fragment(&down, [tick, tick, position, 80], &[0; FRAGMENT_BYTES])]);
        }
    });
    assert!(memory.bytes_max < 150_000, "{memory:?}");
    let other_count = fragment(&down, [199, 199, 0, 70], &[0; FRAGMENT_BYTES]);
    let error = ada.client.receive(&mut ada.replica, &other_count).unwrap_err();
    assert!(error.to_string().contains("contradicts another packet"), "{error}");
}

/// Changes a packet anywhere behind its connection, and gives it a good checksum.
fn mutated(packet: &[u8], rng: &mut Rng) -> Vec<u8> {
    let mut bytes = packet[..packet.len() - 4].to_vec();
    for _ in 0..rng.u8(1..4) {
        // Half of them hit the last bytes, which in a full state come after the schema.
        let first = if rng.bool() { 5 } else { bytes.len().saturating_sub(40).max(5) };
        let at = rng.usize(first..=bytes.len());
        let end = (at + rng.usize(1..6)).min(bytes.len());
        match rng.u8(..8) {
            0..=2 if at < end => bytes[at] ^= 1 << rng.u8(..8),
            3 if at < end => bytes[at] = rng.choice([0, 1, 2, 127, 128, 255]).unwrap(),
            4 => drop(bytes.drain(at..end)),
            5 => drop(bytes.splice(at..at, bytes[at..end].to_vec())),
            6 => drop(bytes.splice(at..end, vec![255; rng.usize(..10)].into_iter().chain([1]))),
            _ if rng.u8(..4) == 0 => bytes.truncate(at),
            _ => bytes.insert(at, rng.u8(..)),
        }
    }
    sealed(bytes)
}

/// What came of mutated packets.
#[derive(Debug, Default)]
struct Outcomes {
    packets: u64,
    applied: u64,
    refused_by_replica: u64,
    causes: BTreeSet<&'static str>,
}

impl Outcomes {
    /// Whether `receive` refused the packet.
    fn of(&mut self, receive: impl FnOnce() -> Result<(), Error>) -> bool {
        let mut result = Ok(());
        let memory = measure(|| result = receive());
        assert!(memory.bytes_max < 1 << 20, "{memory:?}");
        self.packets += 1;
        match &result {
            Err(Error::BadPacket { cause }) => _ = self.causes.insert(cause),
            Err(Error::Refused(_)) => self.refused_by_replica += 1,
            _ => {}
        }
        result.is_err()
    }
}

/// A few ticks in which a new client, and the server, get mutated packets before the true ones.
fn mutate_a_connection(host: &mut Host, bob: &mut Player, rng: &mut Rng, outcomes: &mut Outcomes) {
    let Player { id, mut client, mut replica } = host.join();
    let writes = replica.create_journal().follow_if(|info| info.can_serialize());
    for _ in 0..8 {
        (0..3).for_each(|_| change(&mut host.game, rng, 400));
        if rng.u8(..4) == 0 {
            host.server
                .set_interest(id, all_entities(&host.game).into_iter().filter(|_| rng.bool()));
        }
        host.step(bob);
        for packet in host.server.packets(id) {
            let tick = client.tick();
            for _ in 0..12 {
                let lie = mutated(&packet, rng);
                let is_refused = outcomes.of(|| client.receive(&mut replica, &lie));
                let is_unchanged = writes.drain(&mut replica).unwrap().is_empty();
                if client.tick() != tick {
                    assert!(!is_refused);
                    outcomes.applied += 1;
                    break;
                }
                assert!(is_unchanged);
            }
            _ = client.receive(&mut replica, &packet);
            writes.drain(&mut replica).unwrap();
        }
        for packet in client.packets() {
            for _ in 0..3 {
                let (lie, before) = (mutated(&packet, rng), host.server.acknowledged_tick(id));
                let is_refused = outcomes.of(|| host.server.receive(id, &lie));
                assert!(!is_refused || host.server.acknowledged_tick(id) == before);
            }
            _ = host.server.receive(id, &packet);
        }
    }
    host.server.remove_client(id);
    host.assert_all_is_at(bob);
}

#[test]
fn mutated_packets_give_no_panic_and_no_large_allocation() {
    let mut rng = Rng::with_seed(setting("ECS_REPLICATION_SEED", 0));
    let mut host = Host::new();
    let mut bob = host.join();
    let mut outcomes = Outcomes::default();
    while outcomes.packets < setting("ECS_PACKET_MUTATIONS", 5000) {
        mutate_a_connection(&mut host, &mut bob, &mut rng, &mut outcomes);
    }
    println!("{outcomes:#?}");
    assert!(
        outcomes.applied > 20 && outcomes.refused_by_replica > 20 && outcomes.causes.len() >= 8
    );
}

#[test]
fn any_damaged_bit_is_an_error() {
    let (mut host, mut ada, down, up) = connected();
    let damaged = |packet: Vec<u8>| {
        (0..packet.len() * 8).map(move |bit| {
            let mut bytes = packet.clone();
            bytes[bit / 8] ^= 1 << (bit % 8);
            bytes
        })
    };
    assert!(damaged(down).all(|packet| ada.client.receive(&mut ada.replica, &packet).is_err()));
    assert!(damaged(up).all(|packet| host.server.receive(ada.id, &packet).is_err()));
}
