//! Running one system in a test.

use crate::*;
use ecs_core::testing::{run_frame, try_run_frame};

#[test]
fn a_frame_initializes_then_changes_then_runs() {
    let mut contexts = Contexts::default();
    run_frame(&mut contexts, Phases, |contexts| contexts.log.push("change".into()));
    assert_eq!(contexts.said(), "initialize change execute cleanup");
}

#[test]
fn an_inbox_has_the_messages_of_the_change() {
    #[derive(Clone)]
    struct Spawn;

    fn spawn(orders: Inbox<Game, Spawn>, commands: &mut Commands<Game>) {
        orders.iter().for_each(|_| _ = commands.create());
    }

    let mut game = GameContext::new();
    run_frame(&mut game, spawn, |game| game.send(Spawn));
    assert_eq!(game.len(), 1);
}

#[test]
fn a_failure_is_returned() {
    let fail = |_: &mut GameContext| Err::<(), _>("no level");
    let error = try_run_frame(&mut GameContext::new(), fail, |_| {}).unwrap_err();
    assert!(error.to_string().contains("no level"), "{error}");
}

#[test]
fn a_reactive_function_can_be_called_by_hand() {
    let mut contexts = Contexts::default();
    let orc = contexts.game.create_entity().add_health(3).id();
    hurt().execute(&mut contexts, &[orc]);
    assert_eq!(contexts.said(), "3");
}
