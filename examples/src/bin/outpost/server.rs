//! The server has the whole map, obeys orders, and shows each client what is near its unit.

use crate::game::*;
use crate::options::Options;
use ecs_core::prelude::*;
use ecs_core::spatial::SpatialIndex;
use ecs_replication::udp::{Event, ServerTransport};
use ecs_replication::{ClientId, Server};
use std::collections::BTreeMap;
use std::error::Error;

const SUPPLIES: usize = 120;

/// Where a unit is walking to. It is not replicated, so no client learns another's plans from it.
#[derive(Component)]
#[context(Game)]
struct Destination(Position);

fn walk(game: &mut GameContext) {
    game.query_mut::<(&mut Position, &Destination)>().for_each(|(at, Destination(to))| {
        at.x += (to.x - at.x).signum();
        at.y += (to.y - at.y).signum();
    });
}

fn pick_up(game: &mut GameContext) {
    for unit in game.entities(GameMatcher::fetching()) {
        // Another unit may have taken the supply just now, which removes the relation.
        if let Some(&Fetching(supply)) = game.entity(unit).try_fetching()
            && game.entity(supply).position() == game.entity(unit).position()
        {
            game.destroy(supply);
            game.entity_mut(unit).update_score(|score| score.0 += 1);
        }
    }
}

fn count_down(game: &mut GameContext) {
    game.update_round(|round| round.ticks_left -= 1);
}

struct Outpost {
    game: GameContext,
    grid: SpatialIndex<Game>,
    server: Server<Game>,
    transport: ServerTransport,
    /// Those of the clients that are connected.
    units: BTreeMap<ClientId, GameEntity>,
    rng: fastrand::Rng,
}

impl Outpost {
    fn new(options: &Options) -> Result<Self, Box<dyn Error>> {
        let mut game = GameContext::new();
        let point = |at: &Position| [at.x.into(), at.y.into()];
        let grid = game.create_spatial_index(GameMatcher::position(), SIGHT.into(), point);
        let server = Server::new(&mut game).max_packets(64);
        let transport = ServerTransport::bind(options.listen, options.players as usize)?;
        let rng = fastrand::Rng::with_seed(1);
        let mut outpost = Self { game, grid, server, transport, units: BTreeMap::new(), rng };
        outpost.game.set_round(options.ticks);
        for _ in 0..SUPPLIES {
            outpost.create_anywhere().set_supply(true);
        }
        Ok(outpost)
    }

    fn create_anywhere(&mut self) -> GameEntityMut<'_> {
        let mut entity = self.game.create_entity();
        entity.add_position(self.rng.i16(0..WIDTH), self.rng.i16(0..HEIGHT));
        entity
    }

    fn listen(&mut self) -> Result<(), Box<dyn Error>> {
        for event in self.transport.receive(&mut self.server)? {
            match event {
                Event::Connected { client, user } => {
                    let earlier = self.game.entity_with_unit(&user);
                    let unit = earlier
                        .unwrap_or_else(|| self.create_anywhere().add_unit(user).add_score(0).id());
                    self.units.insert(client, unit);
                    self.transport
                        .send_message(client, &postcard::to_stdvec(&Welcome { unit })?)?;
                }
                Event::Message { client, bytes } => match postcard::from_bytes(&bytes) {
                    Ok(order) => self.obey(client, &order),
                    Err(_) => _ = self.server.remove_client(client),
                },
                Event::Disconnected { client, error } => {
                    self.units.remove(&client);
                    error.inspect(|error| eprintln!("{client} is refused: {error}"));
                }
                _ => {}
            }
        }
        self.units.retain(|&client, _| self.server.has_client(client));
        Ok(())
    }

    /// An order may be a lie, or only late.
    fn obey(&mut self, client: ClientId, order: &Order) {
        let unit = self.units[&client];
        match *order {
            Order::WalkTo(Position { x, y }) => {
                let to = Position { x: x.clamp(0, WIDTH - 1), y: y.clamp(0, HEIGHT - 1) };
                self.game.entity_mut(unit).replace_destination(to).take::<Fetching>();
            }
            Order::Fetch(id) => {
                let seen = self.game.try_entity(id).filter(|_| self.server.can_see(client, id));
                if let Some(to) = seen.filter(|it| it.is_supply()).map(|it| *it.position()) {
                    self.game.entity_mut(unit).replace_destination(to).replace_fetching(id);
                }
            }
        }
    }

    fn near(&self, unit: GameEntity) -> impl Iterator<Item = GameEntity> + use<> {
        let at = self.game.entity(unit).position();
        self.grid.within(&self.game, [at.x.into(), at.y.into()], SIGHT.into())
    }

    fn replicate(&mut self) -> Result<(), Box<dyn Error>> {
        let round = self.game.unique_entity::<Round>();
        for (&client, &unit) in &self.units {
            self.server.set_interest(client, self.near(unit).chain(round));
        }
        self.server.tick(&mut self.game)?;
        self.transport.send(&mut self.server);
        Ok(())
    }
}

/// The round begins once every player has joined. The server ends when all have left again.
pub fn run(options: &Options) -> Result<(), Box<dyn Error>> {
    let mut outpost = Outpost::new(options)?;
    println!("listening on {}", outpost.transport.address());
    for player in 0..options.players {
        let token = outpost.transport.token(player)?;
        let digits: String = token.iter().map(|byte| format!("{byte:02x}")).collect();
        println!("token of player {player}: {digits}");
    }
    let mut rules = Feature::new("rules").add(walk).add(pick_up).add(count_down);
    loop {
        outpost.listen()?;
        let has_begun = outpost.game.entities(GameMatcher::unit()).len() as u64 == options.players;
        if has_begun && outpost.units.is_empty() {
            break;
        }
        if has_begun && outpost.game.round().ticks_left > 0 {
            rules.execute(&mut outpost.game);
        }
        outpost.replicate()?;
        std::thread::sleep(FRAME);
    }
    println!("server: the map has {}", outpost.game.entities(GameMatcher::position()).len());
    for unit in (0..options.players).filter_map(|player| outpost.game.entity_with_unit(&player)) {
        println!("server: {}", report(&outpost.game, unit, outpost.near(unit)));
    }
    Ok(())
}
