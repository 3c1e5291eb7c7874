//! bevy_replicon. A tick runs only the two schedules that hold its systems, and none of the rest of
//! an app's frame.

use super::{Moving, Session};
use bevy_ecs::prelude::*;
use bevy_engine::MinimalPlugins;
use bevy_engine::app::{App, PluginGroup, PostUpdate, PreUpdate};
use bevy_engine::state::app::StatesPlugin;
use bevy_replicon::bytes::Bytes;
use bevy_replicon::prelude::*;
use bevy_replicon::test_app::{ServerTestAppExt, TestClientEntity};
use serde::{Deserialize, Serialize};

#[derive(Component, Serialize, Deserialize)]
struct Position([f32; 3]);

#[derive(Component, Serialize, Deserialize)]
struct Health(u32);

pub struct Game {
    server: App,
    positions: QueryState<&'static mut Position>,
    ids: Vec<Entity>,
    /// Each with its entity on the server, by that.
    clients: Vec<(Entity, App)>,
    /// On their way, in either direction, each with its client and channel.
    packets: Vec<(Entity, usize, Bytes)>,
}

fn app() -> App {
    let mut app = App::new();
    app.add_plugins((
        MinimalPlugins,
        StatesPlugin,
        RepliconPlugins.set(ServerPlugin::new(PostUpdate)),
    ));
    app.replicate::<Position>().replicate::<Health>().finish();
    app
}

impl Session for Game {
    fn new(entities: u32, clients: usize) -> Self {
        let mut server = app();
        let join = |_| {
            let mut client = app();
            server.connect_client(&mut client);
            (**client.world().resource::<TestClientEntity>(), client)
        };
        let mut clients = Vec::from_iter((0..clients).map(join));
        clients.sort_by_key(|client| client.0);
        let world = server.world_mut();
        let entity = |n| (Replicated, Position([n as f32, 0.0, 0.0]), Health(n));
        let ids = world.spawn_batch((0..entities).map(entity)).collect();
        Self { positions: world.query(), server, ids, clients, packets: Vec::new() }
    }

    fn serve(&mut self, moving: Moving) {
        let world = self.server.world_mut();
        let mut messages = world.resource_mut::<ServerMessages>();
        for (client, channel, bytes) in self.packets.drain(..) {
            messages.insert_received(client, channel, bytes);
        }
        world.run_schedule(PreUpdate);
        let mut positions = self.positions.query_mut(&mut *world);
        match moving {
            Moving::All => positions.iter_mut().for_each(|mut at| at.0[1] += 1.0),
            Moving::Some(numbers) => {
                for number in numbers {
                    positions.get_mut(self.ids[number]).expect("it lives").0[1] += 1.0;
                }
            }
        }
        world.run_schedule(PostUpdate);
        self.packets.extend(world.resource_mut::<ServerMessages>().drain_sent());
    }

    fn deliver(&mut self) -> usize {
        let mut size = 0;
        for (client, channel, bytes) in self.packets.drain(..) {
            size += bytes.len();
            let at = self.clients.binary_search_by_key(&client, |it| it.0).expect("it has joined");
            let world = self.clients[at].1.world_mut();
            world.resource_mut::<ClientMessages>().insert_received(channel, bytes);
        }
        for (client, app) in &mut self.clients {
            let world = app.world_mut();
            world.run_schedule(PreUpdate);
            world.run_schedule(PostUpdate);
            let mut messages = world.resource_mut::<ClientMessages>();
            self.packets
                .extend(messages.drain_sent().map(|(channel, bytes)| (*client, channel, bytes)));
        }
        size
    }

    fn read(&mut self, mut visit: impl FnMut([f32; 3], u32)) {
        let world = self.clients.last_mut().expect("there is a client").1.world_mut();
        let mut all = world.query::<(&Position, &Health)>();
        all.iter(world).for_each(|(at, health)| visit(at.0, health.0));
    }
}
