//! A server and its clients in one process, over a perfect network or a bad one.

use crate::game::{Game, GameContext, GameEntity, GameEntityRef, Part};
use ecs_replication::{Client, ClientId, MAX_PACKET_BYTES, Packet, Server};
use fastrand::Rng;

pub struct Host {
    pub game: GameContext,
    pub server: Server<Game>,
}

pub struct Player {
    pub id: ClientId,
    pub client: Client<Game>,
    pub replica: GameContext,
}

impl Host {
    pub fn new() -> Self {
        Self::with(|server| server)
    }

    pub fn with(options: impl FnOnce(Server<Game>) -> Server<Game>) -> Self {
        let mut game = GameContext::new();
        Self { server: options(Server::new(&mut game).with_hierarchy()), game }
    }

    pub fn join(&mut self) -> Player {
        let mut replica = GameContext::new();
        Player { id: self.server.add_client(), client: Client::new(&mut replica), replica }
    }

    pub fn tick(&mut self) -> u64 {
        self.server.tick(&mut self.game).unwrap()
    }

    /// A tick, and its packets for the player.
    pub fn packets(&mut self, player: &Player) -> Vec<Packet> {
        self.tick();
        self.server.packets(player.id).collect()
    }

    /// A tick, its packets, and the player's answer. Gives the packets.
    #[track_caller]
    pub fn step(&mut self, player: &mut Player) -> Vec<Packet> {
        let packets = self.packets(player);
        player.receive(&packets);
        self.hear(player);
        packets
    }

    #[track_caller]
    pub fn hear(&mut self, player: &mut Player) {
        player.client.packets().for_each(|it| self.server.receive(player.id, &it).unwrap());
    }

    #[track_caller]
    pub fn assert_all_is_at(&self, player: &Player) {
        Part::of(&self.game, |_| true).assert_is_in(&player.replica, &player.client);
    }
}

impl Player {
    #[track_caller]
    pub fn receive(&mut self, packets: &[impl AsRef<[u8]>]) {
        for packet in packets {
            assert!(packet.as_ref().len() <= MAX_PACKET_BYTES);
            self.client.receive(&mut self.replica, packet.as_ref()).unwrap();
        }
    }

    #[track_caller]
    pub fn local(&self, server_id: GameEntity) -> GameEntity {
        self.client.local_id(server_id).unwrap()
    }

    #[track_caller]
    pub fn entity(&self, server_id: GameEntity) -> GameEntityRef<'_> {
        self.replica.entity(self.local(server_id))
    }
}

pub fn size(packets: &[Packet]) -> usize {
    packets.iter().map(|packet| packet.len()).sum()
}

pub fn mentions(packets: &[Packet], text: &str) -> bool {
    packets.iter().any(|packet| packet.windows(text.len()).any(|part| part == text.as_bytes()))
}

/// One direction, which loses 30% of the packets, repeats 10%, and reorders them.
pub struct BadLink {
    rng: Rng,
    /// Each with the number of frames until it arrives.
    travelling: Vec<(u8, Packet)>,
    pub sent: usize,
}

impl BadLink {
    pub fn new(seed: u64) -> Self {
        Self { rng: Rng::with_seed(seed), travelling: Vec::new(), sent: 0 }
    }

    /// Takes one frame's packets, and gives those that arrive in this frame.
    pub fn carry(&mut self, packets: impl IntoIterator<Item = Packet>) -> Vec<Packet> {
        for packet in packets {
            self.sent += 1;
            let copies = [0, 0, 0, 1, 1, 1, 1, 1, 1, 2][self.rng.usize(..10)];
            for _ in 0..copies {
                let delay = if self.rng.u8(..50) == 0 { 40 } else { self.rng.u8(1..4) };
                self.travelling.push((delay, packet.clone()));
            }
        }
        self.rng.shuffle(&mut self.travelling);
        self.travelling.iter_mut().for_each(|entry| entry.0 -= 1);
        self.travelling.extract_if(.., |entry| entry.0 == 0).map(|entry| entry.1).collect()
    }
}
