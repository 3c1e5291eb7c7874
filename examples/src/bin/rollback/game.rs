//! The rules: two players gather coins and drop bombs. Nothing here knows about rollback.

use crate::components::*;
use ecs_core::prelude::*;
use fastrand::Rng;

const COINS: usize = 12;
const FUSE: u8 = 20;

/// `explode` runs before `burn`, so a fuse that runs out waits in a collector until the next
/// frame. A snapshot holds that too.
pub fn systems() -> Feature<GameContext> {
    Feature::new("rules")
        .add(act)
        .add(pick_up)
        .add(explode)
        .add(burn)
        .add(replace_coins)
        .add(GameContext::cleanup_systems())
}

pub fn set_up(game: &mut GameContext, seed: u64) {
    game.set_dice(seed);
    for player in 0..2 {
        let cell = random_cell(game);
        game.create_entity().add_player(player).add_points(0).add(cell);
    }
    (0..COINS).for_each(|_| place_coin(game));
}

fn random_cell(game: &mut GameContext) -> Cell {
    let mut dice = Rng::with_seed(game.dice().0);
    let cell = Cell(dice.u8(..SIZE), dice.u8(..SIZE));
    game.replace_dice(dice.get_seed());
    cell
}

fn place_coin(game: &mut GameContext) {
    let cell = random_cell(game);
    game.create_entity().set_coin(true).add(cell);
}

#[reactive(added(Action), with(Cell))]
fn act(game: &mut GameContext, players: &[GameEntity]) {
    for &id in players {
        let cell = *game.entity(id).cell();
        match *game.entity(id).action() {
            Action::Wait => {}
            Action::Walk(direction) => _ = game.entity_mut(id).replace(cell.step(direction)),
            Action::DropBomb => _ = game.create_entity().add_fuse(FUSE).add(cell),
        }
    }
}

/// A player takes the first coin in its cell, so even the order within the index matters.
#[reactive(changed(Cell), with(Points))]
fn pick_up(game: &mut GameContext, players: &[GameEntity]) {
    for &id in players {
        let here = game.entities_with_cell(game.entity(id).cell());
        if let Some(&coin) = here.iter().find(|&&other| game.entity(other).is_coin()) {
            game.destroy(coin);
            game.entity_mut(id).update_points(|points| points.0 += 5);
        }
    }
}

/// A blast reaches the four cells around it: it costs points, melts coins and sets off bombs.
#[reactive(entered(Exploding), with(Cell))]
fn explode(game: &mut GameContext, bombs: &[GameEntity]) {
    for &bomb in bombs {
        let centre = *game.entity(bomb).cell();
        game.destroy(bomb);
        for cell in (0..4).map(|direction| centre.step(direction)).chain([centre]) {
            for id in game.entities_with_cell(&cell).to_vec() {
                let mut victim = game.entity_mut(id);
                if victim.has_points() {
                    victim.update_points(|points| points.0 -= 1);
                } else if victim.has_fuse() {
                    victim.set_exploding(true);
                } else {
                    victim.destroy();
                }
            }
        }
    }
}

fn burn(game: &mut GameContext) {
    for id in game.entities(GameMatcher::fuse() & !GameMatcher::exploding()) {
        let mut bomb = game.entity_mut(id);
        let left = bomb.fuse().0 - 1;
        bomb.replace_fuse(left).set_exploding(left == 0);
    }
}

#[reactive(removed(Coin))]
fn replace_coins(game: &mut GameContext, gone: &[GameEntity]) {
    gone.iter().for_each(|_| place_coin(game));
}

/// Stands in for a keyboard. Like a person, it often repeats what it did last.
pub fn bot(seed: u64, player: usize, frame: i32) -> Action {
    let moment = u64::from(frame.unsigned_abs() / 2) * 2 + player as u64;
    match Rng::with_seed(Rng::with_seed(seed).u64(..) ^ moment).u8(..10) {
        0 => Action::Wait,
        1 => Action::DropBomb,
        direction => Action::Walk(direction),
    }
}
