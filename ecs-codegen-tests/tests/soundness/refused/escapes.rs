//! Borrows that would outlive what lends them.

use ecs_core::prelude::*;

context!(Game);

#[derive(Component)]
#[context(Game)]
struct Text(String);

fn item_of_for_each(game: &mut GameContext) {
    let mut kept = Vec::new();
    game.query_mut::<Mut<'static, Text>>().for_each(|text| kept.push(text));
}

fn chunk(game: &mut GameContext) {
    let mut kept = Vec::new();
    game.query_mut::<&'static mut Text>().for_each_chunk(|texts| kept.push(texts));
}

fn item_of_a_pair(game: &mut GameContext, a: GameEntity, b: GameEntity) {
    let mut kept = Vec::new();
    game.update_pair::<&'static mut Text>(a, b, |text, _| kept.push(text));
}

fn item_of_a_loop(game: &mut GameContext) -> String {
    let kept = game.query_mut::<&'static mut Text>().iter().next().unwrap();
    game.destroy_all();
    kept.0.clone()
}

fn lent_lookup(game: &mut GameContext, id: GameEntity) -> bool {
    let (_, texts) = game.query_mut::<GameEntity>().lookup::<&'static Text>();
    game.destroy_all();
    texts.get(id).is_some()
}

fn one_entity_twice(game: &mut GameContext, id: GameEntity) {
    let mut texts = game.lookup_mut::<&'static mut Text>();
    let (first, second) = (texts.get_mut(id), texts.get_mut(id));
    drop((first, second));
}

fn old_value(game: &mut GameContext) {
    let mut kept = Vec::new();
    game.get_group(GameMatcher::text()).subscribe(game, move |event| kept.push(event.old::<Text>()));
}

fn main() {}
