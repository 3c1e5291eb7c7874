use ecs_core::prelude::*;

context!(Game);

#[derive(Component)]
#[context(Game)]
#[index]
struct Cell(i32);

#[derive(Component)]
#[context(Game)]
struct Owner {
    #[index]
    #[primary_index]
    player: u8,
    #[index(sorted)]
    team: u8,
    #[primary_index(ordered)]
    serial: u8,
    #[index = "rank"]
    rank: u8,
}

#[derive(Component)]
#[context(Game)]
enum State {
    Chasing(#[index] u8),
}

fn main() {}
