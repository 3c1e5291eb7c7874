//! What the attributes mean to snapshots and saves.

use crate::components::*;
use ecs_core::prelude::*;

#[test]
fn a_former_name_loads() {
    for name in ["hp", "life", "vigour"] {
        let mut game = GameContext::new();
        game.load(format!(r#"{{"ecs_save": 1, "entities": [{{"{name}": 5}}]}}"#)).unwrap();
        assert_eq!(game.query::<&HitPoints>().iter().collect::<Vec<_>>(), [&HitPoints(5)]);
    }
}

#[test]
fn a_save_holds_every_context_and_nothing_transient() {
    let (mut saved, mut loaded) = (Contexts::default(), Contexts::default());
    let id = saved.game.create_entity().add_origin(Point(1, 2)).set_frozen(true).add_sprite(1).id();
    let click = saved.input.create_entity().add_position(3, 4).id();
    loaded.load(saved.save().to_json().unwrap()).unwrap();
    let entity = loaded.game.entity(id);
    assert!(**entity.origin() == Point(1, 2) && entity.is_frozen() && !entity.has_sprite());
    assert_eq!(loaded.input.entity(click).position().y, 4);
}

#[test]
fn a_restore_leaves_transient_components_and_other_fields_alone() {
    let mut contexts = Contexts::default();
    let id = contexts.game.create_entity().add_hp(1).add_sprite(1).id();
    let snapshot = contexts.snapshot().unwrap();
    contexts.game.entity_mut(id).replace_hp(2).replace_sprite(2);
    contexts.speed = 2;
    contexts.restore(&snapshot);
    let entity = contexts.game.entity(id);
    assert_eq!((entity.hp().0, entity.sprite().0, contexts.speed), (1, 2, 2));
}
