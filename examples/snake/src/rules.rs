//! The rules. One run of the feature is one step of the snake.

use crate::components::*;
use ecs_core::prelude::*;

pub fn feature() -> Feature<GameContext> {
    Feature::new("snake").add(steer).add(advance).add(eat).add(shed).add(crash)
}

/// Clears the board and begins again.
pub fn start(game: &mut GameContext, seed: u64) {
    game.destroy_all();
    game.set_dice(seed);
    game.set_score(0);
    let y = SIDE / 2;
    let mut head = game.create_entity();
    head.add_head(2).add_cell(3, y).add_heading(Heading::Right).add_turns([].into());
    game.create_entity().add_segment(1).add_cell(2, y);
    game.create_entity().add_segment(2).add_cell(1, y);
    place_apple(game);
}

/// Whether the head can be in this cell.
pub fn is_safe(game: &GameContext, cell: Cell) -> bool {
    let mut there = game.entities_with_cell(&cell).iter();
    cell.is_on_board() && !there.any(|&id| game.entity(id).has_segment())
}

fn steer(game: &mut GameContext) {
    for (heading, turns) in game.query_mut::<(&mut Heading, &mut Turns)>() {
        *heading = turns.0.pop_front().unwrap_or(*heading);
    }
}

fn advance(game: &mut GameContext) {
    for id in game.entities(GameMatcher::head()) {
        let mut head = game.entity_mut(id);
        let from = *head.cell();
        head.replace(from.towards(*head.heading()));
        game.create_entity().add(from).add_segment(0);
    }
}

#[reactive(added(Cell), with(Head))]
fn eat(game: &mut GameContext, heads: &[GameEntity]) {
    for &id in heads {
        let mut there = game.entities_with_cell(game.entity(id).cell()).iter();
        if there.any(|&other| game.entity(other).is_apple()) {
            game.set_apple(false);
            game.update_head(|head| head.length += 1);
            game.update_score(|score| score.0 += 1);
            place_apple(game);
        }
    }
}

fn shed(game: &mut GameContext) {
    let (length, mut commands) = (game.head().length, Commands::new());
    for (id, segment) in game.query_mut::<(GameEntity, &mut Segment)>() {
        segment.age += 1;
        if segment.age > length {
            commands.destroy(id);
        }
    }
    game.apply(&mut commands);
}

/// It runs after `shed`, so the head may take the cell that the tail has just left.
#[reactive(added(Cell), with(Head))]
fn crash(game: &mut GameContext, heads: &[GameEntity]) {
    if heads.iter().any(|&id| !is_safe(game, *game.entity(id).cell())) {
        game.set_over(true);
    }
}

fn place_apple(game: &mut GameContext) {
    let cells = (0..SIDE).flat_map(|y| (0..SIDE).map(move |x| Cell { x, y }));
    let free: Vec<_> = cells.filter(|cell| game.entities_with_cell(cell).is_empty()).collect();
    if free.is_empty() {
        game.set_over(true);
        return;
    }
    // A random `usize` would differ between a 64-bit host and wasm32.
    let mut random = fastrand::Rng::with_seed(game.dice().0);
    let cell = free[random.u32(..free.len() as u32) as usize];
    game.replace_dice(random.get_seed());
    game.create_entity().add(cell).set_apple(true);
}
