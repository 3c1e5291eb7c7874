//! Misuse names the entity, the component and the remedy, points at its line, and changes nothing.

use crate::schema::*;
use ecs_codegen_tests::support::{Log, located_panic_of, panic_of, refuses};
use ecs_core::Error;

const ORC: &str = "GameEntity(0v1)";
const ELF: &str = "GameEntity(1v1)";
const DEAD: &str = "GameEntity(2v1)";

/// Hands `misuse` an orc, an elf and a dead id, and checks that it leaves no trace.
fn changes_nothing(misuse: impl FnOnce(&mut GameContext, [GameEntity; 3])) {
    let (mut game, log) = (GameContext::new(), Log::new());
    let orc = game.create_entity().add_name("orc").add_health(1).add_score(5).set_paused(true).id();
    let elf = game.create_entity().add_name("elf").add_team(1).id();
    let dead = game.create_entity().id();
    game.destroy(dead);
    let any = GameMatcher::any_of([
        GameMatcher::name(),
        GameMatcher::health(),
        GameMatcher::score(),
        GameMatcher::team(),
    ]);
    let (write, collector) = (log.writer(), game.create_collector(any.added_or_removed()));
    game.on_entity_created(move |entity, _| write(entity.id()));
    let state = |game: &GameContext| {
        let keys = ["orc", "elf"].map(|name| game.entity_with_name(name));
        format!("{game:?} {:?} {:?} {keys:?}", game.entity(orc), game.entity(elf))
    };
    let before = state(&game);
    misuse(&mut game, [orc, elf, dead]);
    assert_eq!((state(&game), collector.drain(&mut game), log.take()), (before, vec![], vec![]));
    assert_eq!(format!("{:?}", game.create_entity().id()), "GameEntity(2v2)");
}

#[test]
fn adding_twice() {
    changes_nothing(|game, [orc, ..]| {
        let (mut orc, words) =
            (game.entity_mut(orc), &["add", ORC, "`Health`", "`replace_health`"]);
        refuses(words, || _ = orc.add_health(2));
        refuses(words, || _ = orc.add(Health(2)));
        let error = orc.try_add(Health(2)).unwrap_err();
        assert!(matches!(error, Error::AlreadyPresent { .. }));
        assert_eq!(error.to_string(), panic_of(|| _ = orc.add_health(2)));
    });
}

#[test]
fn reading_changing_or_removing_what_is_absent() {
    changes_nothing(|game, [_, id, _]| {
        let words = |action| [action, ELF, "`Health`", "`has_health`"];
        refuses(&words("read"), || game.entity(id).health());
        let mut elf = game.entity_mut(id);
        refuses(&words("read"), || elf.health().0);
        refuses(&words("remove"), || _ = elf.remove_health());
        refuses(&words("remove"), || _ = elf.remove::<Health>());
        refuses(&words("update"), || _ = elf.update_health(|_| {}));
        refuses(&words("update"), || _ = elf.update::<Health>(|_| {}));
        refuses(&[ELF, "`Frozen`", "`is_frozen`"], || _ = elf.remove::<Frozen>());
        assert!(matches!(elf.try_remove::<Health>(), Err(Error::Missing { .. })));
        assert!(matches!(elf.try_update::<Health>(|_| {}), Err(Error::Missing { .. })));
    });
}

#[test]
fn a_dead_id() {
    changes_nothing(|game, [orc, _, dead]| {
        refuses(&["read", DEAD, "`try_entity`"], || game.entity(dead));
        refuses(&["change", DEAD, "`try_entity_mut`"], || _ = game.entity_mut(dead));
        refuses(&["destroy", DEAD, "`try_destroy`"], || game.destroy(dead));
        refuses(&["clone", DEAD, "`contains`"], || game.clone_entity(dead));
        refuses(&[DEAD], || game.update_pair::<&Health>(orc, dead, |_, _| {}));
        assert!(matches!(game.try_destroy(dead), Err(Error::Dead { .. })));
    });
}

#[test]
fn a_handle_whose_entity_was_destroyed() {
    let mut game = GameContext::new();
    let mut entity = game.create_entity();
    entity.add_health(1).destroy();
    let words = &[ORC, "not alive"];
    refuses(words, || entity.health().0);
    refuses(words, || _ = entity.add_health(1));
    refuses(words, || _ = entity.replace_health(1));
    refuses(words, || _ = entity.update_health(|_| {}));
    refuses(words, || _ = entity.remove_health());
    refuses(words, || _ = entity.set_frozen(true));
    refuses(words, || _ = entity.set_frozen(false));
    refuses(words, || entity.add_health_listener(|_, _| {}));
    refuses(words, || entity.get_or_add(|| Health(1)).0);
    refuses(words, || entity.remove_all());
    refuses(words, || entity.destroy());
    assert!(matches!(entity.try_replace(Health(1)), Err(Error::Dead { .. })));
    assert!(!entity.has_health() && entity.take::<Health>().is_none());
    assert!(!game.create_entity().has_health());
}

#[test]
fn a_second_unique() {
    changes_nothing(|game, [_, id, _]| {
        let words = &[ORC, "`Score`", "unique", "`replace_score`"];
        refuses(words, || game.set_score(1));
        refuses(words, || game.create_batch([(Score { value: 1 },)]));
        assert!(matches!(game.try_set_unique(Paused), Err(Error::UniqueTaken { .. })));
        let mut elf = game.entity_mut(id);
        refuses(words, || _ = elf.add_score(1));
        refuses(words, || _ = elf.replace_score(1));
        refuses(&[ORC, ELF, "`Paused`"], || _ = elf.set_paused(true));
        assert!(matches!(elf.try_replace(Paused), Err(Error::UniqueTaken { .. })));
    });
}

#[test]
fn a_unique_that_nobody_holds() {
    let mut game = GameContext::new();
    let words = |action| [action, "`Score`", "`has_score`"];
    refuses(&words("read"), || game.score().value);
    refuses(&words("update"), || game.update_score(|_| {}));
    refuses(&words("remove"), || game.remove_score());
    assert!(game.try_update_unique::<Score>(|_| {}).is_err());
    assert!(game.try_remove_unique::<Score>().is_err() && game.is_empty());
}

#[test]
fn a_duplicate_key() {
    changes_nothing(|game, [orc, elf, _]| {
        let words = &[ELF, ORC, "`Name`", "\"orc\"", "`#[index]`"];
        refuses(words, || _ = game.entity_mut(elf).replace_name("orc"));
        refuses(&["`Name`", "\"elf\""], || game.clone_entity(elf));
        let error = game.entity_mut(orc).try_replace(Name { value: "elf".into() }).unwrap_err();
        assert!(matches!(error, Error::DuplicateKey { .. }));
    });
}

#[test]
fn a_unique_whose_key_is_a_primary_one_replaces_itself() {
    context!(Solo);

    #[derive(Component)]
    #[context(Solo)]
    #[component(unique)]
    struct Hero(#[primary_index] String);

    let mut solo = SoloContext::new();
    solo.set_hero("ada");
    solo.replace_hero("ada");
    assert_eq!(solo.entity_with_hero(&solo.hero().0), solo.hero_entity());
}

#[test]
fn a_pair_that_is_one_entity_or_lacks_a_component() {
    changes_nothing(|game, [orc, elf, _]| {
        refuses(&[ORC, "twice"], || game.update_pair::<&mut Health>(orc, orc, |_, _| {}));
        refuses(&[ELF, "`Health`"], || game.update_pair::<&mut Health>(orc, elf, |_, _| {}));
    });
}

#[test]
fn cloning_what_is_not_clone() {
    let mut game = GameContext::new();
    let id = game.create_entity().add_health(1).add_view(1).id();
    refuses(&[ORC, "`View`", "derive `Clone`"], || game.clone_entity(id));
    assert_eq!(game.len(), 1);
}

#[test]
fn a_handle_of_another_context() {
    let (mut home, mut away) = (GameContext::new(), GameContext::new());
    let group = home.get_group(GameMatcher::health());
    let collector = home.create_collector(GameMatcher::health().added());
    let index = home.create_index(GameMatcher::health(), |entity| entity.health().0);
    let removed = home.collect_removed::<View>();
    refuses(&["group", "another context"], || group.entities(&away).len());
    refuses(&["group", "another context"], || group.subscribe(&mut away, |_| {}));
    refuses(&["collector", "another context"], || collector.drain(&mut away));
    refuses(&["collector", "another context"], || collector.deactivate(&mut away));
    refuses(&["index", "another context"], || index.get(&away, &1).len());
    refuses(&["another context"], || removed.drain(&mut away));
    refuses(&["`View`", "clone the first"], || home.collect_removed::<View>());
}

#[test]
fn an_id_of_another_context_removes_no_listener_or_callback() {
    let ([mut home, mut away], log) = ([GameContext::new(), GameContext::new()], Log::<()>::new());
    let [(listener, subscription), _] = [&mut home, &mut away].map(|game| {
        let (hear, call) = (log.writer(), log.writer());
        let listener = game.add_any_health_listener(move |_, _| hear(()));
        (listener, game.on_entity_created(move |_, _| call(())))
    });
    refuses(&["listener", "another context"], || away.remove_listener(listener));
    refuses(&["subscription", "another context"], || away.unsubscribe(subscription));
    assert_eq!(log.writers(), 4);
}

#[test]
fn a_key_that_reads_outside_its_matcher() {
    let mut game = GameContext::new();
    let _index = game.create_index(GameMatcher::health(), |entity| entity.is_frozen());
    let (message, (file, _)) = located_panic_of(|| _ = game.create_entity().add_health(1));
    assert!([ORC, "`Frozen`", "name it in the matcher"].iter().all(|word| message.contains(word)));
    assert_eq!(file, file!());
}

#[test]
fn a_panic_in_a_closure_leaves_indices_in_step() {
    let mut game = GameContext::new();
    let id = game.create_entity().add_team(1).id();
    let half_done = |team: &mut Team| {
        team.0 += 1;
        panic!("boom");
    };
    assert_eq!(panic_of(|| _ = game.entity_mut(id).update_team(half_done)), "boom");
    assert_eq!(game.entities_with_team(&2), [id]);
    assert_eq!(panic_of(|| game.query_mut::<&mut Team>().for_each(half_done)), "boom");
    assert_eq!(game.entities_with_team(&3), [id]);
}
