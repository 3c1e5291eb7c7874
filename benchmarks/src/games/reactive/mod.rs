//! `aged` as Entitas's users write it: with groups, two indices and five reactive systems.
//!
//! One index is by team and one by sprite sheet, and both are read in every frame. `transform`
//! becomes reactive, and the other four reactive systems are added to the game.

#[cfg(feature = "bevy")]
pub mod bevy;
pub mod ours;

use super::aged::{Battle, Mix, World};
use super::components::{SHEETS, Sprite, TEAMS, Team};
use super::{Game, System};

/// What a library adds to its [`World`]. The reactive systems run together at the frame's end.
pub trait Reactions: Sized {
    type World: World;

    /// Starts watching the empty `world`.
    fn new(world: &mut Self::World) -> Self;
    /// The systems of the plain game that this library writes in another way.
    fn replacements() -> Vec<System<Reactive<Self>>> {
        Vec::new()
    }

    /// `rules::transform` where Position or Rotation is new or was written.
    fn transform(&mut self, world: &mut Self::World);
    /// The wrapping sum of each Health that is new or was written.
    fn health_bars(&mut self, world: &mut Self::World) -> u32;
    /// The wrapping sum of [`view`] over the Sprites that are new.
    fn add_views(&mut self, world: &mut Self::World) -> u32;
    /// How many Sprites have gone.
    fn remove_views(&mut self, world: &mut Self::World) -> u32;
    /// Moves each soldier that has lost Stunned, and not regained it, to the [`next_team`].
    fn defect(&mut self, world: &mut Self::World);

    /// From the index by team.
    fn team_size(&self, world: &Self::World, team: u8) -> usize;
    /// From the index by sprite sheet.
    fn sheet_size(&self, world: &Self::World, sheet: u32) -> usize;
}

fn view(sprite: &Sprite) -> u32 {
    sprite.0 * 8 + sprite.1
}

fn next_team(team: &Team) -> Team {
    Team((team.0 + 1) % TEAMS)
}

pub struct Reactive<R: Reactions> {
    battle: Battle<R::World>,
    reactions: R,
}

impl<R: Reactions> Reactive<R> {
    pub fn new(mut world: R::World, entities: u32) -> Self {
        let reactions = R::new(&mut world);
        Self { battle: Battle::new(world, Mix::Aged, entities), reactions }
    }

    /// Runs a reactive system, and adds its sum to the checksum.
    fn react(&mut self, system: impl FnOnce(&mut R, &mut R::World) -> u32) {
        self.battle.read(|world| system(&mut self.reactions, world));
    }

    fn read_indices(&mut self) {
        self.react(|reactions, world| {
            let teams = (0..TEAMS).map(|team| reactions.team_size(world, team));
            let sheets = (0..SHEETS).map(|sheet| reactions.sheet_size(world, sheet));
            teams.chain(sheets).fold(0, |hash: u32, size| hash.wrapping_mul(31) ^ size as u32)
        });
    }
}

impl<R: Reactions> Game for Reactive<R> {
    fn systems(&self) -> Vec<System<Self>> {
        let mut systems: Vec<System<Self>> = vec![
            ("accelerate", |game| game.battle.world.accelerate()),
            ("advance", |game| game.battle.world.advance()),
            ("spin", |game| game.battle.world.spin()),
            ("regenerate", |game| game.battle.world.regenerate()),
            ("burn", |game| game.battle.world.burn()),
            ("think", |game| game.battle.world.think()),
            ("collide", |game| game.battle.read(World::collide)),
            ("aim", |game| game.battle.read(World::aim)),
            ("draw", |game| game.battle.read(World::draw)),
            ("expire", |game| game.battle.world.expire(&mut game.battle.expired)),
            ("churn", |game| game.battle.churn()),
            ("transform", |game| game.reactions.transform(&mut game.battle.world)),
            ("health_bars", |game| game.react(R::health_bars)),
            ("add_views", |game| game.react(R::add_views)),
            ("remove_views", |game| game.react(R::remove_views)),
            ("defect", |game| game.reactions.defect(&mut game.battle.world)),
            ("indices", Self::read_indices),
        ];
        for (name, replacement) in R::replacements() {
            let system = systems.iter_mut().find(|system| system.0 == name);
            system.expect("a replacement has the name of a system").1 = replacement;
        }
        systems
    }

    fn checksum(&mut self) -> u64 {
        self.battle.checksum()
    }
}
