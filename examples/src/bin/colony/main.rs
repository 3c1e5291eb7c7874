//! Three factions, of which one attacks another. Nothing here clears an id when its entity dies.

mod components;
mod rules;
#[cfg(test)]
mod tests;

use components::*;
use ecs_core::prelude::*;

const SOLDIER: &str = include_str!("soldier.json");

fn found_faction(
    game: &mut GameContext,
    name: &str,
    soldiers: usize,
) -> Result<GameEntity, SaveError> {
    let faction = game.create_entity().add_name(name).id();
    let recruit = LoadOptions::new().additive().bind("faction", faction);
    for _ in 0..soldiers {
        recruit.load(game, SOLDIER)?;
    }
    Ok(faction)
}

fn main() -> Result<(), SaveError> {
    let (mut game, mut systems) = (GameContext::new(), rules::systems());
    let raiders = found_faction(&mut game, "raiders", 4)?;
    let farmers = found_faction(&mut game, "farmers", 5)?;
    let traders = found_faction(&mut game, "traders", 2)?;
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
