//! The rules. Each is a reactive system, so a frame without input runs none of them.

use crate::components::*;
use ecs_core::prelude::*;

const BLOCKERS: usize = 5;

pub fn feature() -> Feature<Contexts> {
    Feature::new("rules")
        .add(Feature::<Contexts>::new("input").add(deal).add(remove_clicked))
        .add(Feature::<Contexts>::new("board").add(fall).add(fill))
        .add(score)
        .add(InputContext::cleanup_systems())
        .add(GameContext::cleanup_systems())
}

/// Whether the rules can go on from this state, which may come from an edited file.
pub fn check(contexts: &Contexts) -> Result<(), String> {
    if !contexts.state.has_score() || !contexts.state.has_dice() {
        return Err("the score or the dice are missing".into());
    }
    for &cell in contexts.game.query::<&Position>() {
        if !cell.is_on_board() || contexts.pieces_at(cell).len() != 1 {
            return Err(format!("there is no room for a piece at {}, {}", cell.x, cell.y));
        }
    }
    Ok(())
}

#[reactive(entered(Restarting))]
fn deal(contexts: &mut Contexts, _: &[InputEntity]) {
    contexts.game.destroy_all();
    contexts.state.replace_score(0);

    // The top two rows have no blockers, so every column can be played for ever.
    let mut blocked = Vec::new();
    while blocked.len() < BLOCKERS {
        let x = roll(&mut contexts.state, COLUMNS);
        let cell = Position { x, y: roll(&mut contexts.state, ROWS - 2) };
        if !blocked.contains(&cell) {
            blocked.push(cell);
        }
    }
    for cell in Position::all() {
        if blocked.contains(&cell) {
            contexts.game.create_entity().add(cell).set_blocker(true);
        } else {
            create_gem(contexts, cell);
        }
    }
}

#[reactive(added(Click))]
fn remove_clicked(contexts: &mut Contexts, clicks: &[InputEntity]) {
    for &click in clicks {
        let cell = contexts.input.entity(click).click().0;
        if let Some(gem) = contexts.piece_at(cell).filter(|piece| piece.has_gem()) {
            let id = gem.id();
            contexts.game.entity_mut(id).set_destroyed(true);
        }
    }
}

#[reactive(entered(Destroyed), with(Position))]
fn fall(contexts: &mut Contexts, destroyed: &[GameEntity]) {
    for &id in destroyed {
        let x = contexts.game.entity(id).position().x;
        for y in 1..ROWS {
            let Some(piece) = contexts.piece_at(Position { x, y }) else { continue };
            let (id, falls) = (piece.id(), piece.has_gem());
            let floor = lowest_free_row(contexts, x, y);
            if falls && floor < y {
                contexts.game.entity_mut(id).replace_position(x, floor);
            }
        }
    }
}

/// New gems come from the top, so a gap under a blocker stays.
#[reactive(entered(Destroyed), with(Position))]
fn fill(contexts: &mut Contexts, destroyed: &[GameEntity]) {
    for &id in destroyed {
        let x = contexts.game.entity(id).position().x;
        for y in lowest_free_row(contexts, x, ROWS)..ROWS {
            create_gem(contexts, Position { x, y });
        }
    }
}

#[reactive(entered(Destroyed), with(Gem))]
fn score(contexts: &mut Contexts, gems: &[GameEntity]) {
    contexts.state.update_score(|score| score.0 = score.0.saturating_add(gems.len() as u32));
}

/// Where something in column `x` and row `y` would come to rest.
fn lowest_free_row(contexts: &Contexts, x: i32, y: i32) -> i32 {
    let is_free = |&y: &i32| contexts.piece_at(Position { x, y }).is_none();
    (0..y).rev().take_while(is_free).last().unwrap_or(y)
}

fn create_gem(contexts: &mut Contexts, cell: Position) {
    let gem = Gem::ALL[roll(&mut contexts.state, Gem::ALL.len() as i32) as usize];
    contexts.game.create_entity().add(cell).add_gem(gem);
}

fn roll(state: &mut StateContext, sides: i32) -> i32 {
    let mut random = fastrand::Rng::with_seed(state.dice().0);
    let number = random.i32(0..sides);
    state.replace_dice(random.get_seed());
    number
}
