//! `#[reactive]`, and the fields of a struct of contexts.

use crate::components::*;
use crate::sorted;
use ecs_core::prelude::*;

fn log(contexts: &mut Contexts, what: &'static str, entities: &[GameEntity]) {
    contexts.log.extend(entities.iter().map(|&id| (what, id)));
}

#[reactive(added(Position, HitPoints))]
fn added(contexts: &mut Contexts, entities: &[GameEntity]) {
    log(contexts, "added", entities);
}

#[reactive(entered(Position), with(HitPoints), without(Frozen))]
fn entered(contexts: &mut Contexts, entities: &[GameEntity]) {
    log(contexts, "entered", entities);
}

#[reactive(changed(Position), changed(HitPoints))]
fn changed(contexts: &mut Contexts, entities: &[GameEntity]) {
    log(contexts, "changed", entities);
}

#[reactive(removed(Position), crate = engine::ecs)]
fn removed(contexts: &mut Contexts, entities: &[GameEntity]) {
    log(contexts, "removed", entities);
}

#[reactive(added(Key))]
fn parse_keys(input: &mut InputContext, entities: &[InputEntity]) -> Result<(), Failure> {
    for &id in entities {
        input.entity(id).key().0.to_string().parse::<u8>()?;
    }
    Ok(())
}

#[test]
fn each_trigger_gives_its_batch() {
    let mut systems = Feature::new("game").add(added).add(entered).add(changed).add(removed);
    let mut contexts = Contexts::default();
    let mut frame = |contexts: &mut Contexts| {
        systems.execute(contexts);
        sorted(contexts.log.drain(..))
    };
    let [orc, ice] = [false, true].map(|frozen| {
        contexts.game.create_entity().set_frozen(frozen).add_position(0, 0).add_hp(1).id()
    });
    assert_eq!(frame(&mut contexts), sorted([("added", orc), ("added", ice), ("entered", orc)]));

    contexts.game.entity_mut(orc).replace_hp(2);
    contexts.game.destroy(ice);
    assert_eq!(frame(&mut contexts), [("added", orc), ("changed", orc), ("removed", ice)]);
}

#[test]
fn a_reactive_function_runs_over_one_field_and_may_fail() {
    let (mut contexts, mut systems) = (Contexts::default(), Feature::new("input").add(parse_keys));
    contexts.input.create_entity().add_key('1');
    assert!(systems.try_execute(&mut contexts).is_ok());
    contexts.input.create_entity().add_key('x');
    assert!(systems.try_execute(&mut contexts).is_err());
}

fn walk(positions: QueryView<Game, &mut Position>, speed: DataRef<i32>) {
    positions.for_each(|position| position.x += *speed);
}

fn count(team: Indexed<Game, Team, u8>, mut score: UniqueMut<Game, Score>) {
    score.0 += team.get(&1).len() as u32;
}

#[test]
fn parameters_borrow_data_fields_indices_and_uniques() {
    let mut contexts = Contexts { speed: 3, ..Contexts::default() };
    let id = contexts.game.create_entity().add_position(1, 0).add_team(1).id();
    contexts.game.set_score(0);
    Feature::new("game").parallel().add(walk).add(count).execute(&mut contexts);
    assert_eq!((contexts.game.entity(id).position().x, contexts.game.score().0), (4, 1));
}
