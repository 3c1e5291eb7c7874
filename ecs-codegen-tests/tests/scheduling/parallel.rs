//! Systems with parameters: overlap, refusals, failures and the printed schedule.

use crate::*;
use ecs_codegen_tests::support::panic_of;
use ecs_core::{Error, SystemKind};
use std::sync::mpsc::channel;
use std::time::Duration;

#[derive(Component, Clone)]
#[context(Game)]
struct Armor(i32);

#[derive(Component, Clone)]
#[context(Game)]
struct Tag {
    #[primary_index]
    name: String,
    #[index]
    team: u8,
    #[index]
    squad: u8,
}

#[derive(Component, Clone)]
#[context(Game)]
#[component(unique)]
struct Wind(i32);

#[derive(Clone)]
struct Hit;

pub fn pool(threads: usize) -> rayon::ThreadPool {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap()
}

fn heal(healths: QueryView<Game, &mut Health>) {
    healths.for_each(|health| health.0 += 1);
}

fn harden(armors: QueryView<Game, &mut Armor>) {
    armors.for_each(|armor| armor.0 += 1);
}

#[test]
fn systems_that_do_not_conflict_overlap() {
    // Each can end only once the other has begun. The timeout turns a hang into a failure.
    let ((to_a, at_a), (to_b, at_b), patience) = (channel(), channel(), Duration::from_secs(60));
    let mut systems = Feature::new("g")
        .parallel()
        .defer_commands()
        .add(move |_: QueryView<Game, (&mut Health, &Tag)>, _: &mut Commands<Game>| {
            to_b.send(()).unwrap();
            at_a.recv_timeout(patience).unwrap();
        })
        .add(move |_: QueryView<Game, (&mut Armor, &Tag)>, _: &mut Commands<Game>| {
            to_a.send(()).unwrap();
            at_b.recv_timeout(patience).unwrap();
        });
    systems.set_statistics(true);
    pool(2).install(|| systems.execute(&mut GameContext::new()));
    assert_eq!(systems.info().kind(), SystemKind::Parallel);
    assert!(systems.info().children().iter().all(|it| it.statistics().unwrap().runs() == 1));
}

#[test]
fn a_conflict_within_one_system_is_refused_when_it_is_added() {
    fn twice(_: QueryView<Game, &mut Health>, _: QueryView<Game, Option<&Health>>) {}

    let mut systems = Feature::<Contexts>::new("g");
    assert_eq!(
        systems.try_add(twice).unwrap_err().to_string(),
        "cannot add the system `twice`: it writes `Health` and also reads `Health`; name what is \
         written in one parameter only"
    );
    let refused = [
        systems.try_add(|_: QueryView<Game, Mut<Health>>, _: QueryView<Game, Mut<Health>>| {}),
        systems.try_add(|_: &GameContext, _: QueryView<Game, &mut Health>| {}),
        systems.try_add(|_: UniqueMut<Game, Wind>, _: Option<UniqueRef<Game, Wind>>| {}),
        systems.try_add(|_: UniqueRef<Game, Wind>, _: QueryView<Game, &mut Wind>| {}),
        systems.try_add(|_: DataMut<GameContext>, _: QueryView<Game, GameEntity>| {}),
        systems.try_add(|_: DataMut<GameContext>, _: Inbox<Game, Hit>| {}),
        systems.try_add(|_: DataMut<GameContext>, _: DataRef<GameContext>| {}),
        systems.try_add(|_: Indexed<Game, Tag, u16>| {}),
        systems.try_add(|_: Indexed<Game, Tag, u8, 2>| {}),
    ];
    assert!(refused.iter().all(|it| matches!(it, Err(Error::SystemRefused { .. }))), "{refused:?}");
    assert!(systems.info().children().is_empty());
    systems
        .try_add(|_: QueryView<Game, &mut Health>, _: QueryView<Input, &mut Health>| {})
        .unwrap();
    assert!(panic_of(|| drop(systems.add_if(|_| true, twice))).contains("`twice`"));
}

#[test]
fn each_declared_index_can_be_read() {
    let mut game = GameContext::new();
    let orc = game.create_entity().add_tag("orc", 1, 2).id();
    let check = move |names: Indexed<Game, Tag, String>,
                      teams: Indexed<Game, Tag, u8>,
                      squads: Indexed<Game, Tag, u8, 1>| {
        let found = [names.get("orc"), teams.get(&1), squads.get(&2), teams.get(&2)];
        Err::<(), _>(format!("{}", found == [&[orc][..], &[orc], &[orc], &[]]))
    };
    let error = Feature::new("g").add(check).try_execute(&mut game).unwrap_err();
    assert!(error.to_string().ends_with("true"));
}

#[test]
fn an_index_is_read_only_through_a_view_of_all_that_it_follows() {
    let mut game = GameContext::new();
    let index = game.create_index(GameMatcher::health() & GameMatcher::armor(), |it| it.armor().0);
    let read = move |view: QueryView<Game, &Health>| _ = view.entities_with(&index, &1);
    let panic = panic_of(|| Feature::new("g").add(read).execute(&mut game));
    assert!(panic.contains("add `Option<&Armor>` to the view"), "{panic}");
}

#[test]
fn a_missing_unique_is_a_panic_unless_it_is_optional() {
    fn blow(wind: Option<UniqueMut<Game, Wind>>) {
        wind.into_iter().for_each(|mut wind| wind.0 += 1);
    }

    let (mut game, mut systems) = (GameContext::new(), Feature::new("g").add(blow));
    systems.execute(&mut game);
    systems = systems.add(|_: UniqueRef<Game, Wind>| {});
    assert!(panic_of(|| systems.execute(&mut game)).contains("Option<UniqueRef<Game, Wind>>"));
    game.set_wind(1);
    systems.execute(&mut game);
    assert_eq!(game.wind().0, 2);
}

#[test]
fn items_kept_after_their_loop_still_report_their_writes() {
    let mut game = GameContext::new();
    let ids = game.create_batch((0..100).map(|health| (Health(health),)));
    let changed = game.create_collector(GameMatcher::health().changed());
    let by_health = game.create_index(GameMatcher::health(), |it| it.health().0);
    let last = ids[99];
    let system = move |mut view: QueryView<Game, Mut<Health>>| {
        let mut all = Vec::from_iter(&mut view);
        all[3].0 = -1;
        view.iter_mut().next();
        _ = view.get_mut(last).unwrap().0;
        view.get_mut(last).unwrap().0 = -1;
    };
    Feature::new("g").add(system).execute(&mut game);
    assert_eq!(changed.entities(&game), [ids[3], last]);
    assert_eq!(by_health.get(&game, &-1), [ids[3], last]);
}

#[test]
fn a_failure_keeps_every_later_system_from_running() {
    fn load(_: QueryView<Game, &Tag>, commands: &mut Commands<Game>) -> Result<(), Failure> {
        commands.create();
        Err("no file".into())
    }

    for threads in [1, 2, 8] {
        let mut game = GameContext::new();
        let id = game.create_entity().add_health(0).add_armor(0).id();
        let mut systems =
            Feature::new("g").parallel().defer_commands().add(heal).add(load).add(harden);
        let error = pool(threads).install(|| systems.try_execute(&mut game)).unwrap_err();
        assert_eq!(error.to_string(), "system `g/load` failed in `execute`: no file");
        assert_eq!((game.entity(id).health().0, game.entity(id).armor().0, game.len()), (1, 0, 2));
    }
}

#[test]
fn after_a_panic_the_watchers_agree_and_the_first_listed_panic_goes_on() {
    fn crash(healths: QueryView<Game, &mut Health>) {
        healths.for_each(|health| {
            health.0 += 10;
            assert!(health.0 != 11, "first");
        });
    }

    for threads in [1, 2, 8] {
        let mut game = GameContext::new();
        let ids = game.create_batch((0..3).map(|health| (Health(health), Armor(0))));
        let changed = game.create_collector(GameMatcher::health().changed());
        let mut systems = Feature::new("g")
            .parallel()
            .add(crash)
            .add_named("too", |_: QueryView<Game, &Tag>| {
                assert!(std::hint::black_box(false), "second")
            })
            .add(heal)
            .add(harden);
        let pool = pool(threads);
        assert_eq!(panic_of(|| pool.install(|| systems.execute(&mut game))), "first");
        assert_eq!(changed.entities(&game), &ids[..2]);

        systems.disable("crash");
        systems.disable("too");
        pool.install(|| systems.execute(&mut game));
        let values = game.query::<(&Health, &Armor)>().iter().map(|(a, b)| (a.0, b.0));
        assert_eq!(Vec::from_iter(values), [(11, 2), (12, 2), (3, 2)]);
    }
}

#[test]
fn a_refused_command_fails_its_system_and_leaves_nothing_for_the_next_frame() {
    let mut game = GameContext::new();
    let id = game.create_entity().add_health(1).id();
    let mut systems =
        Feature::new("g").parallel().add_named("add", move |it: &mut Commands<Game>| {
            it.add(id, Health(2)).create();
        });
    let error = systems.try_execute(&mut game).unwrap_err().to_string();
    assert!(error.starts_with("system `g/add` failed") && error.contains("parallel.rs"), "{error}");
    game.entity_mut(id).remove_health();
    systems.execute(&mut game);
    assert_eq!((game.entity(id).health().0, game.len()), (2, 2));
}

#[test]
fn a_replay_from_a_snapshot_gives_the_same_messages_and_ids() {
    fn strike(healths: QueryView<Game, &Health>, mut hits: Outbox<Game, Hit>) {
        hits.send_batch(healths.iter().map(|_| Hit));
    }

    fn breed(hits: Inbox<Game, Hit>, commands: &mut Commands<Game>) {
        for _ in hits {
            let new = commands.create();
            commands.add(new, Health(0));
        }
    }

    let mut systems = Feature::new("g").parallel().defer_commands().add(breed).add(strike);
    let mut game = GameContext::new();
    game.create_entity().add_health(0);
    systems.execute(&mut game);
    let snapshot = game.snapshot().unwrap();
    let [first, second] = [(); 2].map(|()| {
        game.restore(&snapshot);
        (0..4).for_each(|_| systems.execute(&mut game));
        game.entities(GameMatcher::health())
    });
    assert_eq!((first.len(), &first), (8, &second));
}

fn sample() -> (Feature<GameContext>, GameContext) {
    fn shield(_: QueryView<Game, (&Health, &Armor)>, _: Outbox<Game, Hit>) {}
    fn bleed(_: Inbox<Game, Hit>, _: &mut Commands<Game>) {}
    fn save(_: &GameContext) -> Result<(), Failure> {
        Ok(())
    }

    let inner = Feature::new("fight")
        .parallel()
        .add(heal)
        .add(harden)
        .add(shield)
        .add(bleed)
        .add(save)
        .add(|_: Outbox<Game, Hit>| {})
        .add_named("say \"hi\"\n", |_: &mut GameContext| {});
    (Feature::new("g").add::<Feature<GameContext>>(inner), GameContext::new())
}

#[test]
fn the_schedule_gives_each_wait_its_reason() {
    let (systems, mut game) = sample();
    let expected = r#"g/fight
  stage 1
    heal
    harden
    shield
      after heal: `heal` writes `Health`, and `shield` reads `Health`
      after harden: `harden` writes `Armor`, and `shield` reads `Armor`
  stage 2
    bleed
      after shield: `shield` sends `Hit`, and `bleed` receives `Hit`
  stage 3
    save
      after bleed: `bleed` queues commands for `Game`, and `save` reads all of `Game`
    closure
      after save: `save` can fail
  stage 4
    say "hi"\n
      after closure: `say "hi"\n` may change anything
"#;
    assert_eq!(systems.schedule(&game).to_string(), expected);

    game.get_group(GameMatcher::health()).subscribe(&mut game, |_| {});
    let why = "`heal` writes `Health`, which has a group callback, and `harden` writes `Armor`";
    assert!(systems.schedule(&game).to_string().contains(why));
}

#[test]
fn the_drawing_has_the_same_edges_and_keeps_names_as_text() {
    let (systems, game) = sample();
    let dot = systems.schedule(&game).to_dot();
    assert_eq!(dot.matches(" -> ").count(), 6);
    assert!(dot.contains("s0_4 -> s0_5 [label=\"`save` can fail\"];"), "{dot}");
    assert!(dot.contains(r#"s0_6 [label="say \"hi\"\\n"];"#), "{dot}");
    assert_eq!(dot.matches('{').count(), dot.matches('}').count());
}
