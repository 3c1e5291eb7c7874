//! Once warm, a frame allocates nothing, whoever watches it.

use crate::schema::*;
use std::hint::black_box;

const UNITS: i32 = 600;

#[derive(Clone)]
struct Died;

/// Every lifetime divides 20, so the game repeats itself and no list keeps reaching new peaks.
fn unit(number: i32) -> (Position, Health, Team) {
    let health = Health([4, 5, 10, 20][number as usize % 4]);
    (Position { x: number, y: 0 }, health, Team((number % 5) as u8))
}

fn walk(game: &mut GameContext) {
    for (position, team) in game.query_mut::<(&mut Position, &Team)>().without::<Frozen>() {
        position.y += i32::from(team.0);
    }
    game.query_mut::<Mut<Team>>().for_each(|mut team| team.0 = (team.0 + 1) % 5);
}

fn decay() -> impl FnMut(&mut GameContext) {
    let mut commands = Commands::new();
    move |game| {
        game.query_mut::<(GameEntity, &mut Health)>().for_each(|(id, health)| {
            health.0 -= 1;
            if health.0 == 3 {
                commands.add(id, Frozen);
            }
        });
        game.apply(&mut commands);
    }
}

#[reactive(changed(Health))]
fn respawn(game: &mut GameContext, hurt: &[GameEntity]) {
    for &id in hurt {
        if game.entity(id).health().0 <= 0 {
            let (position, health, team) = unit(game.entity(id).position().x);
            game.destroy(id);
            game.create_entity().add(position).add(health).add(team);
            game.send(Died);
        }
    }
}

#[reactive(entered(Frozen), removed(Position))]
fn look(_: &mut GameContext, entities: &[GameEntity]) {
    black_box(entities);
}

#[test]
fn a_warm_frame_allocates_nothing() {
    for packed in [false, true] {
        let mut game = GameContext::new();
        game.create_batch((0..UNITS).map(unit));
        game.set_score(0);
        if packed {
            game.pack::<(Position, Team)>();
        }
        let active = game.get_group(GameMatcher::health() & !GameMatcher::frozen());
        active.subscribe(&mut game, |event| _ = black_box(event.id()));
        let by_health = game.create_index(GameMatcher::health(), |unit| unit.health().0);
        game.add_any_health_listener(|_, health| _ = black_box(health));
        game.on_message(|game, _: &Died| game.update_score(|score| score.value += 1));
        let mut systems = Feature::<GameContext>::new("game")
            .add(walk)
            .add(decay())
            .add(respawn)
            .add(look)
            .add(|game: &mut GameContext| game.deliver_all())
            .add(GameContext::event_systems())
            .add(GameContext::cleanup_systems());

        let mut frames = |count| {
            for _ in 0..count {
                systems.execute(&mut game);
                systems.cleanup(&mut game);
                black_box((active.entities(&game), by_health.get(&game, &2)));
            }
        };
        assert!(allocation_counter::measure(|| frames(150)).count_total > 0);
        assert_eq!(allocation_counter::measure(|| frames(60)).count_total, 0, "packed: {packed}");
        assert!(game.score().value > 10_000);
    }
}
