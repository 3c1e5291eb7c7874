//! What fires each trigger, what a collector keeps, and what a reactive system is handed.

use crate::schema::*;
use ecs_codegen_tests::support::Log;

/// For each trigger, `x` if it fires when `step` follows `before`, and else `.`.
fn fired(triggers: &[Trigger<Game>], before: Step, step: Step) -> String {
    let fires = |trigger: &Trigger<Game>| {
        let mut game = GameContext::new();
        let id = game.create_entity().id();
        before(&mut game.entity_mut(id));
        let collector = game.create_collector(trigger.clone());
        step(&mut game.entity_mut(id));
        if collector.entities(&game) == [id] { 'x' } else { '.' }
    };
    triggers.iter().map(fires).collect()
}

fn five(matcher: &Matcher<Game>) -> [Trigger<Game>; 5] {
    let m = matcher;
    [m.entered(), m.changed(), m.removed(), m.added(), m.added_or_removed()]
}

const EMPTY: Step = |_| {};
const HEALTHY: Step = |it| _ = it.add_health(1);
const FROZEN: Step = |it| _ = it.add_health(1).set_frozen(true);
const WRITE: Step = |it| _ = it.replace_health(1);
const REMOVE: Step = |it| _ = it.remove_health();
const FREEZE: Step = |it| _ = it.set_frozen(true);
const THAW: Step = |it| _ = it.set_frozen(false);
const DESTROY: Step = |it| it.destroy();

#[test]
fn the_truth_table_holds() {
    let triggers = five(&(GameMatcher::health() & !GameMatcher::frozen()));
    let rows: [(Step, Step, &str); 12] = [
        (EMPTY, HEALTHY, "x..xx"),
        (EMPTY, WRITE, "x..xx"),
        (HEALTHY, WRITE, ".x.xx"),
        (HEALTHY, |it| _ = it.update_health(|_| {}), ".x.xx"),
        (HEALTHY, |it| _ = it.add_team(1).replace_team(2), "....."),
        (HEALTHY, REMOVE, "..x.x"),
        (HEALTHY, FREEZE, "..x.x"),
        (HEALTHY, DESTROY, "..x.x"),
        (FROZEN, THAW, "x..xx"),
        (FROZEN, WRITE, "....."),
        (FROZEN, REMOVE, "....."),
        (FROZEN, DESTROY, "....."),
    ];
    for (row, (before, step, expected)) in rows.into_iter().enumerate() {
        assert_eq!(fired(&triggers, before, step), expected, "row {row}");
    }
}

#[test]
fn the_truth_table_of_a_gate_holds() {
    let triggers = five(&GameMatcher::health()).map(|trigger| trigger.with(GameMatcher::frozen()));
    let rows: [(Step, Step, &str); 10] = [
        (FREEZE, HEALTHY, "x..xx"),
        (EMPTY, HEALTHY, "....."),
        (HEALTHY, FREEZE, "x..xx"),
        (FROZEN, WRITE, ".x.xx"),
        (HEALTHY, WRITE, "....."),
        (FROZEN, |it| _ = it.replace(Frozen), "....."),
        (FROZEN, THAW, "....."),
        (FROZEN, REMOVE, "..x.x"),
        (FROZEN, DESTROY, "..x.x"),
        (HEALTHY, DESTROY, "....."),
    ];
    for (row, (before, step, expected)) in rows.into_iter().enumerate() {
        assert_eq!(fired(&triggers, before, step), expected, "row {row}");
    }
}

#[test]
fn a_collector_starts_empty_and_keeps_first_trigger_order() {
    let mut game = GameContext::new();
    let [a, b, c] = [1, 2, 3].map(|health| game.create_entity().add_health(health).id());
    let collector = game.create_collector(GameMatcher::health().added());
    assert_eq!(collector.entities(&game), NOBODY);
    for id in [c, a, c, b] {
        game.entity_mut(id).replace_health(0);
    }
    game.destroy(a);
    game.entity_mut(b).remove_health();
    assert_eq!(collector.entities(&game), [c, a, b]);
    assert_eq!(collector.drain(&mut game), [c, a, b]);
    assert_eq!(collector.entities(&game), NOBODY);
}

#[test]
fn a_collector_is_cleared_and_switched() {
    let mut game = GameContext::new();
    let collector = game.create_collector(GameMatcher::health().added());
    let id = game.create_entity().add_health(1).id();
    collector.activate(&mut game);
    assert_eq!(collector.entities(&game), [id]);
    collector.clear(&mut game);
    assert_eq!(collector.entities(&game), NOBODY);

    game.entity_mut(id).replace_health(2);
    collector.deactivate(&mut game);
    game.entity_mut(id).replace_health(3);
    collector.activate(&mut game);
    assert_eq!(collector.entities(&game), NOBODY);
    game.entity_mut(id).replace_health(4);
    assert_eq!(collector.entities(&game), [id]);
}

/// Logs how many entities each batch has, and whether its filter sees `Health`.
struct Count(Trigger<Game>);

impl ReactiveSystem<Contexts> for Count {
    type Context = Game;

    fn trigger(&self) -> Trigger<Game> {
        self.0.clone()
    }

    fn filter(&self, entity: GameEntityRef) -> bool {
        assert!(entity.is_alive() || !entity.has_health());
        true
    }

    fn execute(&mut self, contexts: &mut Contexts, entities: &[GameEntity]) {
        contexts.log.push(entities.len().to_string());
    }
}

fn is_delivered(trigger: Trigger<Game>, before: Step, steps: [Step; 2]) -> bool {
    let (mut contexts, mut systems) =
        (Contexts::default(), Feature::new("count").add(Count(trigger)));
    let id = contexts.game.create_entity().id();
    before(&mut contexts.game.entity_mut(id));
    systems.clear_reactive_systems(&mut contexts);
    steps.iter().for_each(|step| step(&mut contexts.game.entity_mut(id)));
    systems.execute(&mut contexts);
    assert!(contexts.log.is_empty() || contexts.log == ["1"]);
    !contexts.log.is_empty()
}

#[test]
fn a_batch_holds_only_what_still_holds_unless_it_is_unfiltered() {
    let health = GameMatcher::health();
    let cases: [(Trigger<Game>, Step, [Step; 2], bool); 9] = [
        (health.entered(), EMPTY, [HEALTHY, WRITE], true),
        (health.entered(), EMPTY, [HEALTHY, REMOVE], false),
        (health.entered(), EMPTY, [HEALTHY, DESTROY], false),
        (health.changed(), HEALTHY, [WRITE, DESTROY], false),
        (health.added().with(!GameMatcher::frozen()), EMPTY, [HEALTHY, FREEZE], false),
        (health.removed(), HEALTHY, [REMOVE, HEALTHY], false),
        (health.removed(), HEALTHY, [REMOVE, DESTROY], true),
        (health.added_or_removed(), EMPTY, [HEALTHY, DESTROY], true),
        // The entity lacks `Team`, but that trigger never fired.
        (health.entered() | GameMatcher::team().removed(), EMPTY, [HEALTHY, REMOVE], false),
    ];
    for (trigger, before, steps, expected) in cases {
        assert_eq!(is_delivered(trigger.clone(), before, steps), expected, "{trigger:?}");
        assert!(is_delivered(trigger.unfiltered(), before, steps));
    }
}

#[reactive(added(Health))]
fn hurt(contexts: &mut Contexts, entities: &[GameEntity]) {
    contexts.log.extend(entities.iter().map(|id| format!("{id:?}")));
}

#[test]
fn a_newcomer_in_a_reused_slot_inherits_no_reaction_and_no_listener() {
    for (triggers, expected) in [(false, &[][..]), (true, &["GameEntity(0v2)"])] {
        let mut contexts = Contexts::default();
        let mut systems = Feature::new("game").add(hurt).add(GameContext::event_systems());
        systems.initialize(&mut contexts);
        let mut old = contexts.game.create_entity();
        old.add_health(1).add_health_listener(|_, _| panic!("its entity is gone"));
        old.destroy();
        let mut newcomer = contexts.game.create_entity();
        triggers.then(|| newcomer.add_health(2).replace_health(3));
        systems.execute(&mut contexts);
        assert_eq!(contexts.log, expected);
    }
}

#[test]
fn a_second_alternative_is_no_second_entry() {
    let (mut game, either) = (GameContext::new(), GameMatcher::health() | GameMatcher::team());
    let [entered, changed] =
        [either.entered(), either.changed()].map(|it| game.create_collector(it));
    let id = game.create_entity().add_health(1).id();
    assert_eq!(entered.drain(&mut game), [id]);
    game.entity_mut(id).add_team(1).remove_team().add_team(2);
    assert_eq!(changed.entities(&game), NOBODY);
    game.entity_mut(id).replace_team(3);
    assert_eq!((entered.entities(&game), changed.entities(&game)), (&[][..], &[id][..]));
}

#[test]
fn several_triggers_of_one_collector_collect_once() {
    let mut game = GameContext::new();
    let collector = game
        .create_collector(GameMatcher::health().added() | GameMatcher::team().added_or_removed());
    let id = game.create_entity().add_health(1).replace_health(2).add_team(1).id();
    game.destroy(id);
    assert_eq!(collector.entities(&game), [id]);
}

#[reactive(removed(View))]
fn vanished(contexts: &mut Contexts, entities: &[GameEntity]) {
    contexts.log.extend(entities.iter().map(|id| format!("{id:?}")));
}

#[test]
fn a_reader_that_runs_rarely_or_first_sees_every_removal_once() {
    let (mut contexts, mut reader) = (Contexts::default(), Feature::new("reader").add(vanished));
    let (gone, mut values, mut ids) = (contexts.game.collect_removed::<View>(), vec![], vec![]);
    for frame in 0..=30 {
        if frame % 10 == 0 {
            reader.execute(&mut contexts);
            values.extend(gone.drain(&mut contexts.game).into_iter().map(|(_, view)| view.0));
        }
        let mut entity = contexts.game.create_entity();
        ids.push(format!("{:?}", entity.add_view(frame).id()));
        if frame % 3 == 0 { _ = entity.remove_view() } else { entity.destroy() }
    }
    assert_eq!((&contexts.log[..], values), (&ids[..30], (0..30).collect()));
}

#[test]
fn a_level_restarts_under_live_watchers() {
    let (mut contexts, log) = (Contexts::default(), Log::new());
    let mut systems = Feature::new("game").add(hurt).add(GameContext::event_systems());
    let (game, write) = (&mut contexts.game, log.writer());
    let group = game.get_group(GameMatcher::health());
    let removed = game.create_collector(GameMatcher::health().removed());
    let index = game.create_index(GameMatcher::health(), |entity| entity.health().0);
    game.add_any_health_listener(move |entity, _| write(entity.id()));
    for _ in 0..3 {
        let orc = contexts.game.create_entity().add_name("orc").add_health(1).add_team(1).id();
        contexts.game.set_score(0);
        systems.execute(&mut contexts);
        assert_eq!(std::mem::take(&mut contexts.log), [format!("{orc:?}")]);
        let game = &mut contexts.game;
        assert_eq!(
            [group.entities(game), index.get(game, &1), game.entities_with_team(&1)],
            [[orc]; 3]
        );

        game.entity_mut(orc).replace_health(1);
        game.destroy_all();
        assert_eq!((removed.drain(game), log.take()), (vec![orc], vec![orc]));
        assert!(game.is_empty() && !game.has_score() && game.entity_with_name("orc").is_none());
        assert!(group.entities(game).is_empty() && index.get(game, &1).is_empty());
    }
}
