//! What JavaScript can call. Only numbers cross, so no binding generator is needed.

#![expect(unsafe_code, reason = "an export needs `no_mangle`; the prefix keeps its name unique")]

use snake::{Heading, SIDE, Snake};
use std::cell::RefCell;

thread_local! {
    static GAME: RefCell<Snake> = RefCell::new(Snake::new(0));
}

/// A cell as one number, row by row, with a border for a head that has hit the wall. -1 is none.
fn pack(cell: Option<(i32, i32)>) -> i32 {
    cell.map_or(-1, |(x, y)| (y + 1) * (SIDE + 2) + x + 1)
}

#[unsafe(no_mangle)]
extern "C" fn snake_side() -> i32 {
    SIDE
}

#[unsafe(no_mangle)]
extern "C" fn snake_start(seed: u64) {
    GAME.set(Snake::new(seed));
}

#[unsafe(no_mangle)]
extern "C" fn snake_turn(heading: usize) {
    if let Some(&heading) = Heading::ALL.get(heading) {
        GAME.with_borrow_mut(|game| game.turn(heading));
    }
}

#[unsafe(no_mangle)]
extern "C" fn snake_step() {
    GAME.with_borrow_mut(Snake::step);
}

#[unsafe(no_mangle)]
extern "C" fn snake_score() -> u32 {
    GAME.with_borrow(Snake::score)
}

#[unsafe(no_mangle)]
extern "C" fn snake_is_over() -> bool {
    GAME.with_borrow(Snake::is_over)
}

#[unsafe(no_mangle)]
extern "C" fn snake_part(from_head: usize) -> i32 {
    pack(GAME.with_borrow(Snake::body).get(from_head).copied())
}

#[unsafe(no_mangle)]
extern "C" fn snake_apple() -> i32 {
    pack(GAME.with_borrow(Snake::apple))
}

#[unsafe(no_mangle)]
extern "C" fn snake_checksum(seed: u64, steps: u32) -> u64 {
    snake::checksum(seed, steps)
}
