//! Random games over a bad network, against what each client should have at each tick.

use crate::game::*;
use crate::network::{BadLink, Host, Player};
use crate::setting;
use fastrand::Rng;
use std::collections::BTreeMap;

const FRAMES: usize = 250;

struct Watched {
    player: Player,
    down: BadLink,
    up: BadLink,
    /// `None` if it sees everything.
    interest: Option<Vec<GameEntity>>,
    /// Its part of each tick that it may yet show.
    parts: BTreeMap<u64, Part>,
    /// Whether it has destroyed an entity of the tick that it shows.
    is_tampered: bool,
    shown_ticks: usize,
}

impl Watched {
    fn join(host: &mut Host, rng: &mut Rng) -> Self {
        Self {
            player: host.join(),
            down: BadLink::new(rng.u64(..)),
            up: BadLink::new(rng.u64(..)),
            interest: None,
            parts: BTreeMap::new(),
            is_tampered: false,
            shown_ticks: 0,
        }
    }

    fn act(&mut self, host: &mut Host, rng: &mut Rng, is_choosy: bool) {
        let Player { id, replica, .. } = &mut self.player;
        match rng.u8(..150) {
            0 => {
                host.server.remove_client(*id);
                *id = host.server.add_client();
                self.interest = None;
            }
            1..=3 => {
                host.server.show_everything(*id);
                self.interest = None;
            }
            4..=6 if !replica.is_empty() => {
                let victim = rng.choice(all_entities(replica)).unwrap();
                replica.destroy(victim);
                self.is_tampered = true;
            }
            7..=40 if is_choosy => {
                let mut ids = all_entities(&host.game);
                ids.retain(|_| rng.u8(..4) > 0);
                host.server.set_interest(*id, ids.clone());
                self.interest = Some(ids);
            }
            _ => {}
        }
    }

    fn exchange(&mut self, host: &mut Host, tick: u64, rng: &mut Rng) {
        let is_wanted = |id| self.interest.as_ref().is_none_or(|ids| ids.contains(&id));
        self.parts.insert(tick, Part::of(&host.game, is_wanted));
        let is_skipped = rng.u8(..10) == 0;
        let packets = (!is_skipped).then(|| host.server.packets(self.player.id));
        for packet in self.down.carry(packets.into_iter().flatten()) {
            let before = self.player.client.tick();
            self.player.receive(&[packet]);
            if self.player.client.tick() != before {
                assert!(self.player.client.tick() > before);
                self.is_tampered = false;
                self.shown_ticks += 1;
            }
            self.assert_is_a_whole_tick();
        }
        for packet in self.up.carry(self.player.client.packets()) {
            host.server.receive(self.player.id, &packet).unwrap();
        }
    }

    fn assert_is_a_whole_tick(&mut self) {
        let Player { client, replica, .. } = &self.player;
        let Some(tick) = client.tick() else { return assert!(replica.is_empty()) };
        self.parts = self.parts.split_off(&tick);
        if !self.is_tampered {
            self.parts[&tick].assert_is_in(replica, client);
        }
    }
}

fn episode(seed: u64) {
    let mut rng = Rng::with_seed(seed);
    let settings = [(1024, 64, 3000), (1024, 64, 20), (3, 8, 1500)];
    let (max_packets, window, longest) = settings[seed as usize % 3];
    let mut host = Host::with(|server| server.max_packets(max_packets).window(window));
    let mut snapshot = host.game.snapshot().unwrap();
    let mut all = Vec::new();
    let mut tick = 0;
    for frame in 0..FRAMES {
        match rng.u8(..40) {
            0 | 1 => snapshot = host.game.snapshot().unwrap(),
            2 => host.game.restore(&snapshot),
            _ => (0..rng.u8(..6)).for_each(|_| change(&mut host.game, &mut rng, longest)),
        }
        if [0, 1, 40].contains(&frame) {
            all.push(Watched::join(&mut host, &mut rng));
        }
        for (number, watched) in all.iter_mut().enumerate() {
            watched.act(&mut host, &mut rng, number > 0);
        }
        tick = host.tick();
        all.iter_mut().for_each(|watched| watched.exchange(&mut host, tick, &mut rng));
    }
    // From here on the game rests, and the network stays as bad.
    let last_change = tick;
    while all.iter().any(|it| it.player.client.tick() <= Some(last_change)) {
        tick = host.tick();
        assert!(tick < last_change + 400, "a client does not catch up");
        all.iter_mut().for_each(|watched| watched.exchange(&mut host, tick, &mut rng));
    }
    for Watched { player, parts, shown_ticks, .. } in &all {
        parts[&tick].assert_is_in(&player.replica, &player.client);
        assert!(*shown_ticks >= 3, "it showed only {shown_ticks} ticks");
    }
}

#[test]
fn each_client_is_its_part_of_a_whole_tick_at_all_times_and_of_the_last_in_the_end() {
    let first = setting("ECS_REPLICATION_SEED", 0);
    for seed in first..first + setting("ECS_REPLICATION_EPISODES", 6) {
        println!("ECS_REPLICATION_SEED={seed}");
        episode(seed);
    }
}
