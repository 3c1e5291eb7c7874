//! ecs-replication.

use super::{Moving, Session};
use ecs_core::prelude::*;
use ecs_replication::{Client, ClientId, Packet, Server};
use serde::{Deserialize, Serialize};

context!(Field);

#[derive(Component, Serialize, Deserialize)]
#[context(Field)]
#[component(replicated)]
struct Position([f32; 3]);

#[derive(Component, Serialize, Deserialize)]
#[context(Field)]
#[component(replicated)]
struct Health(u32);

pub struct Game {
    field: FieldContext,
    server: Server<Field>,
    ids: Vec<FieldEntity>,
    players: Vec<Player>,
}

struct Player {
    id: ClientId,
    client: Client<Field>,
    replica: FieldContext,
    /// On their way, in either direction.
    packets: Vec<Packet>,
}

impl Session for Game {
    fn new(entities: u32, clients: usize) -> Self {
        let mut field = FieldContext::new();
        // Ten times the entities take more packets than one call gives by default.
        let mut server = Server::new(&mut field).max_packets(usize::MAX);
        let ids =
            field.create_batch((0..entities).map(|n| (Position([n as f32, 0.0, 0.0]), Health(n))));
        let join = |_| {
            let mut replica = FieldContext::new();
            let client = Client::new(&mut replica);
            Player { id: server.add_client(), client, replica, packets: Vec::new() }
        };
        let players = (0..clients).map(join).collect();
        Self { field, server, ids, players }
    }

    fn serve(&mut self, moving: Moving) {
        for Player { id, packets, .. } in &mut self.players {
            for packet in packets.drain(..) {
                self.server.receive(*id, &packet).expect("the packet is good");
            }
        }
        match moving {
            Moving::All => self.field.query_mut::<&mut Position>().for_each(|at| at.0[1] += 1.0),
            Moving::Some(numbers) => {
                for number in numbers {
                    self.field.entity_mut(self.ids[number]).update_position(|at| at.0[1] += 1.0);
                }
            }
        }
        self.server.tick(&mut self.field).expect("the values can be encoded");
        for Player { id, packets, .. } in &mut self.players {
            packets.extend(self.server.packets(*id));
        }
    }

    fn deliver(&mut self) -> usize {
        let mut bytes = 0;
        for Player { client, replica, packets, .. } in &mut self.players {
            for packet in packets.drain(..) {
                bytes += packet.len();
                client.receive(replica, &packet).expect("the packet is good");
            }
            packets.extend(client.packets());
        }
        bytes
    }

    fn read(&mut self, mut visit: impl FnMut([f32; 3], u32)) {
        let replica = &self.players.last().expect("there is a client").replica;
        replica.query::<(&Position, &Health)>().for_each(|(at, health)| visit(at.0, health.0));
    }
}
