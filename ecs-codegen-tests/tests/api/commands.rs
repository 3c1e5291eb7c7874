//! The command buffer.

use crate::schema::*;
use ecs_codegen_tests::support::{panic_of, refuses};

#[test]
fn commands_wait_and_apply_in_order() {
    let (mut game, mut commands) = (GameContext::new(), Commands::new());
    let [weak, strong] = [0, 5].map(|health| game.create_entity().add_health(health).id());
    for (id, health) in game.query_mut::<(GameEntity, &mut Health)>() {
        if health.0 == 0 {
            commands.destroy(id);
        } else {
            commands.add(id, Team(1)).replace(id, Team(2)).remove::<Health>(id).add(id, Health(7));
            commands
                .run(move |game: &mut GameContext| game.set_score(game.entity(id).team().0.into()));
        }
    }
    assert_eq!((commands.len(), game.len()), (6, 2));
    assert_eq!(game.apply(&mut commands), 0);
    assert!(commands.is_empty() && !game.contains(weak));
    assert_eq!((game.entity(strong).health().0, game.score().value), (7, 2));
    assert_eq!(game.entities_with_team(&2), [strong]);
}

#[test]
fn later_commands_can_use_a_created_entity() {
    let (mut game, mut commands) = (GameContext::new(), Commands::<Game>::new());
    let (kept, dropped) = (commands.create(), commands.create());
    commands.add(kept, Health(1)).destroy(dropped).add(dropped, Health(2));
    commands.run_on(kept, |game, id| _ = game.entity_mut(id).add_name(format!("{id:?}")));
    assert_eq!(commands.created(kept), None);
    assert_eq!(game.apply(&mut commands), 1);
    assert_eq!(commands.created(kept), game.entity_with_name("GameEntity(0v1)"));
    assert_eq!(game.entities(GameMatcher::health()), [commands.created(kept).unwrap()]);

    commands.create();
    refuses(&["NewEntity", "`created`"], || _ = commands.destroy(kept));
}

#[test]
fn a_new_entity_of_another_buffer_is_refused() {
    let (mut ours, mut theirs) = (Commands::<Game>::new(), Commands::<Game>::new());
    let (_, stranger) = (ours.create(), theirs.create());
    refuses(&["another buffer"], || _ = ours.add(stranger, Health(1)));
    GameContext::new().apply(&mut ours);
    assert_eq!(ours.created(stranger), None);
}

#[test]
fn commands_on_the_dead_are_skipped_and_counted() {
    let (mut game, mut commands) = (GameContext::new(), Commands::<Game>::new());
    let id = game.create_entity().id();
    commands.add(id, Health(1)).replace(id, Team(1)).remove::<Team>(id).destroy(id);
    commands.run_on(id, |_, _| unreachable!());
    game.destroy(id);
    let newcomer = game.create_entity().id();
    commands.add(newcomer, Health(2));
    assert_eq!(game.apply(&mut commands), 5);
    assert_eq!(format!("{:?}", game.entity(newcomer)), "GameEntity(0v2) {Health(2)}");
}

#[test]
fn a_refused_command_names_its_line_and_keeps_the_rest() {
    let (mut game, mut commands) = (GameContext::new(), Commands::new());
    let id = game.create_entity().id();
    let (line, _) = (line!(), commands.add(id, Health(1)).add(id, Health(2)).add(id, Team(1)));
    let queued_at = format!("commands.rs:{line}");
    refuses(&["`Health`", "already has", &queued_at], || game.apply(&mut commands));
    assert_eq!((game.entity(id).health().0, commands.len()), (1, 1));
    assert_eq!(game.try_apply(&mut commands), Ok(0));
    assert!(game.entity(id).has_team());
}

#[test]
fn a_closure_that_panics_leaves_the_context_whole() {
    let (mut game, mut commands) = (GameContext::new(), Commands::<Game>::new());
    let id = game.create_entity().add_name("orc").id();
    commands.run(|_| panic!("boom")).add(id, Frozen);
    assert_eq!(panic_of(|| game.apply(&mut commands)), "boom");
    game.apply(&mut commands);
    assert!(game.entity(game.entity_with_name("orc").unwrap()).is_frozen());
}

#[test]
fn a_callbacks_commands_cascade_without_recursion() {
    let mut game = GameContext::new();
    game.get_group(GameMatcher::health()).subscribe(&mut game, |event| {
        let id = event.id();
        match event.new::<Health>() {
            Some(Health(0)) => _ = event.commands.destroy(id).add(id, Frozen),
            Some(health) => _ = event.commands.replace(id, Health(health.0 - 1)),
            None => {}
        }
    });
    assert!(!game.create_entity().add_health(20_000).is_alive());
    assert_eq!(game.skipped_commands(), 1);
}

#[test]
fn new_entities_can_be_keys() {
    let (mut ours, mut theirs) = (Commands::<Game>::new(), Commands::<Game>::new());
    let first = ours.create();
    let all = std::collections::HashSet::from([first, first, ours.create(), theirs.create()]);
    assert_eq!(all.len(), 3);
}

#[test]
fn a_removal_if_present_may_be_queued_twice() {
    let (mut game, mut commands) = (GameContext::new(), Commands::new());
    let orc = game.create_entity().add_health(1).id();
    commands.remove_if_present::<Health>(orc).remove_if_present::<Health>(orc);
    assert_eq!(game.apply(&mut commands), 0);
    assert!(!game.entity(orc).has_health());

    commands.destroy(orc).remove_if_present::<Health>(orc);
    assert_eq!(game.apply(&mut commands), 1);
}
