//! Three factions, of which one attacks another. Nothing here clears an id when its entity dies.

mod components;
mod rules;
#[cfg(test)]
mod tests;

use components::*;
use ecs_core::prefab::Prefab;
use ecs_core::prelude::*;

/// The kinds of unit, each with what it carries.
struct Units {
    colonist: Prefab<Game>,
    soldier: Prefab<Game>,
    captain: Prefab<Game>,
}

impl Units {
    fn load() -> Result<Self, SaveError> {
        let file = Prefab::load(include_str!("units.json"))?;
        Ok(Self {
            colonist: file.pick("colonist")?,
            soldier: file.pick("soldier")?,
            captain: file.pick("captain")?,
        })
    }
}

/// Creates a faction, with so many units of each kind.
fn found_faction(
    game: &mut GameContext,
    name: &str,
    units: &[(usize, &Prefab<Game>)],
) -> GameEntity {
    let faction = game.create_entity().add_name(name).id();
    for &(count, unit) in units {
        for _ in 0..count {
            unit.spawn_with(game, (Member(faction),));
        }
    }
    faction
}

fn main() -> Result<(), SaveError> {
    let (mut game, mut systems) = (GameContext::new(), rules::systems());
    let Units { colonist, soldier, captain } = &Units::load()?;
    let raiders = found_faction(&mut game, "raiders", &[(1, captain), (3, soldier)]);
    let farmers = found_faction(&mut game, "farmers", &[(4, soldier), (2, colonist)]);
    let traders = found_faction(&mut game, "traders", &[(2, colonist)]);
    rules::change_regard(&mut game, raiders, farmers, -10);
    for turn in 1..=12 {
        systems.execute(&mut game);
        let counts = [raiders, farmers, traders].map(|id| {
            format!("{} {}", game.entities_with_member(&id).len(), game.entity(id).name().0)
        });
        println!("turn {turn:2}: {}", counts.join(", "));
    }
    Ok(())
}
