//! Prefabs from bundles and from living entities. The model test has their random combinations.

use ecs_codegen_tests::support::{Log, panic_of, refuses};
use ecs_core::prefab::Prefab;
use ecs_core::prelude::*;
use ecs_core::{ChildOf, Error};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

context!(Game);
context!(Input);

macro_rules! components {
    ($($item:item)*) => {$(
        #[derive(Component, Clone, Debug, PartialEq)]
        #[context(Game)]
        $item
    )*};
}

components! {
    #[derive(Default)]
    struct Health(i32);
    struct Name(#[primary_index] String);
    #[component(unique)]
    struct Leader;
    #[component(variants, requires(Health))]
    enum Brain { Idle, Guard(#[relation] GameEntity) }
    struct Wields(#[relation] #[primary_index] GameEntity);
    struct Memory { friend: GameEntity, foe: Option<GameEntity>, seen: Vec<GameEntity>, key: InputEntity }
    #[repr(align(64))]
    struct Aligned([u8; 300]);
}

#[derive(Component)]
#[context(Game)]
struct Socket;

#[derive(Component)]
#[context(Game)]
#[component(transient)]
struct View;

#[derive(Component, Clone, Copy)]
#[context(Game)]
#[repr(C, packed)]
struct Packed(u8, GameEntity);

fn entities<const N: usize>(game: &mut GameContext) -> [GameEntity; N] {
    [(); N].map(|()| game.create_entity().id())
}

#[test]
fn a_spawn_adds_requirements_and_variants_and_the_handle_overwrites_a_default() {
    let (mut game, orc) = (GameContext::new(), Prefab::new((Brain::Idle, Aligned([7; 300]))));
    assert_eq!(orc.spawn(&mut game).health().0, 0);
    assert_eq!(orc.spawn(&mut game).add_health(5).aligned().0, [7; 300]);
    let horde = orc.spawn_batch(&mut game, 20);
    assert!(horde.iter().all(|&id| game.entity(id).health().0 == 0));
    assert_eq!(game.entities(GameMatcher::brain_idle()).len(), 22);
    assert_eq!(orc.spawn_batch(&mut game, 0), []);
}

#[test]
fn no_default_comes_before_a_required_value() {
    let (mut game, seen) = (GameContext::new(), Log::new());
    let write = seen.writer();
    let group = game.get_group(GameMatcher::health());
    group.subscribe(&mut game, move |event| write(event.entity().health().0));
    Prefab::new((Brain::Idle, Health(1))).spawn(&mut game);
    Prefab::new((Brain::Idle,)).spawn_with(&mut game, (Health(2),));
    Prefab::new((Health(3),)).spawn_with(&mut game, (Brain::Idle,));
    assert_eq!(seen.take(), [1, 2, 3]);
}

#[test]
fn overrides_apply_before_keys_are_checked_and_a_refusal_changes_nothing() {
    let (mut game, grok) = (GameContext::new(), Prefab::new((Name("Grok".into()), Health(3))));
    assert!(matches!(grok.try_spawn_batch(&mut game, 2), Err(Error::DuplicateKey { .. })));
    grok.spawn(&mut game);
    refuses(&["`Name`", "\"Grok\"", "GameEntity(0v1)"], || _ = grok.spawn(&mut game));
    let brother = grok.spawn_with(&mut game, (Name("Brok".into()), Leader, Socket));
    assert_eq!((brother.id().to_string().as_str(), brother.health().0), ("1v1", 3));
    let second_leader = grok.try_spawn_with(&mut game, (Name("Drok".into()), Leader));
    assert!(matches!(second_leader, Err(Error::UniqueTaken { .. })));
    assert_eq!(game.len(), 2);
}

#[test]
fn an_override_cannot_take_the_key_of_another_entity_of_the_prefab() {
    let mut game = GameContext::new();
    let knight = game.create_entity().id();
    game.create_entity().add_name("squire").set_parent(knight);
    let (pair, mut other) = (Prefab::extract(&game, [knight]).unwrap(), GameContext::new());
    assert!(pair.try_spawn_with(&mut other, (Name("squire".into()),)).is_err());
    assert!(other.is_empty());
}

#[test]
fn ids_that_lead_inside_lead_to_the_copies() {
    let (mut game, key) = (GameContext::new(), InputContext::new().create_entity().id());
    let [knight, sword, shield, gem, stranger] = entities(&mut game);
    for (child, parent) in [(knight, stranger), (shield, knight), (sword, knight), (gem, sword)] {
        game.set_parent(child, parent);
    }
    game.entity_mut(knight).add_wields(sword).add_memory(
        gem,
        Some(knight),
        vec![stranger, shield],
        key,
    );
    game.entity_mut(gem).add_brain(Brain::Guard(knight)).set_view(true).add_packed(1, gem);
    let prefab = Prefab::extract(&game, [knight, sword, knight]).unwrap();
    assert_eq!(prefab.len(), 4);

    let mut knights = prefab.spawn_batch(&mut game, 9);
    knights.push(prefab.spawn(&mut game).id());
    for copy in knights {
        let [shield, sword, gem] = Vec::from_iter(game.descendants_of(copy)).try_into().unwrap();
        let expected = Memory { friend: gem, foe: Some(copy), seen: vec![stranger, shield], key };
        assert_eq!(*game.entity(copy).memory(), expected);
        assert_eq!(game.entity_with_wields(&sword), Some(copy));
        assert_eq!(game.entities_with_brain(&copy), [gem]);
        assert_eq!(game.parent_of(copy), None);
        assert!(game.entity(gem).has_packed() && !game.entity(gem).is_view());
    }
}

#[test]
fn an_id_that_leads_outside_means_something_only_in_its_own_context() {
    let (mut game, key) = (GameContext::new(), InputContext::new().create_entity().id());
    let [king, guard] = entities(&mut game);
    game.entity_mut(guard).add_brain(Brain::Guard(king)).add_memory(king, None, vec![], key);
    let prefab = Prefab::extract(&game, [guard]).unwrap();
    assert_eq!(*prefab.spawn(&mut game).brain(), Brain::Guard(king));

    let mut other = GameContext::new();
    assert_eq!(other.create_entity().id(), king, "an unrelated entity has that id there");
    refuses(&["`Brain`", "GameEntity(0v1)", "another context"], || _ = prefab.spawn(&mut other));
    let friend = prefab.spawn_with(&mut other, (Brain::Idle,)).memory().friend;
    assert!(!other.contains(friend));

    game.destroy(king);
    assert!(matches!(prefab.try_spawn(&mut game), Err(Error::DeadTarget { .. })));
}

#[test]
fn what_cannot_be_copied_is_refused_by_name() {
    let mut game = GameContext::new();
    let [plug, dead] = entities(&mut game);
    game.entity_mut(plug).set_socket(true);
    game.destroy(dead);
    assert!(matches!(Prefab::extract(&game, [plug]), Err(Error::NotClone { .. })));
    assert!(matches!(Prefab::extract(&game, [dead]), Err(Error::Dead { .. })));
    assert!(matches!(Prefab::extract(&game, [plug; 0]), Err(Error::EmptyPrefab { .. })));
    refuses(&["`Socket`", "`Clone`"], || Prefab::<Game>::new((Health(1), Socket)));
}

#[test]
fn commands_spawn_and_skip_what_needs_a_dead_entity() {
    let (mut game, mut commands) = (GameContext::new(), Commands::new());
    let [king, castle] = entities(&mut game);
    let guard = Prefab::new((Brain::Guard(king),));
    let first = commands.spawn_with(&guard, (ChildOf::new(castle),));
    commands.add(first, Health(9)).destroy(king);
    let late = commands.spawn(&guard);
    assert_eq!(game.apply(&mut commands), 1);
    let first = game.entity(commands.created(first).unwrap());
    assert_eq!((first.parent(), first.health().0), (Some(castle), 9));
    assert_eq!((commands.created(late), game.len()), (None, 2));
}

#[test]
fn a_watcher_changes_no_id_and_no_order_of_a_batch() {
    let orders = [false, true].map(|is_watched| {
        let mut game = GameContext::new();
        let [top, gone, child] = entities(&mut game);
        game.entity_mut(top).add_health(1);
        game.entity_mut(child).add_health(2).set_parent(top);
        game.destroy(gone);
        let collector = is_watched.then(|| game.create_collector(GameMatcher::health().added()));
        let tops = Prefab::extract(&game, [top]).unwrap().spawn_batch(&mut game, 17_000);
        assert!(collector.is_none_or(|it| it.entities(&game).len() == 34_000));
        ecs_core::__private::audit(&game);
        let rows = game.query::<(GameEntity, &Health)>().iter().map(|(id, it)| (id, it.0));
        (tops, Vec::from_iter(rows))
    });
    assert_eq!(orders[0].1.iter().map(|row| row.1).sum::<i32>(), 3 * 17_001);
    assert!(orders[0] == orders[1]);
}

/// Its clones share a count, and the one that brings that to zero panics.
#[derive(Component)]
#[context(Game)]
struct Fuse(Arc<AtomicUsize>);

impl Clone for Fuse {
    fn clone(&self) -> Self {
        assert!(self.0.fetch_sub(1, Relaxed) != 1, "planted");
        Self(Arc::clone(&self.0))
    }
}

#[test]
fn a_clone_that_panics_in_a_batch_leaks_nothing_and_leaves_the_same_entities_whoever_watches() {
    for clones in [2, 30, 16_500] {
        let [unwatched, watched] = [false, true].map(|is_watched| {
            let (mut game, fuse) = (GameContext::new(), Arc::new(AtomicUsize::new(clones)));
            let _group = is_watched.then(|| game.get_group(GameMatcher::health()));
            let prefab = Prefab::new((Health(1), Fuse(Arc::clone(&fuse))));
            assert_eq!(panic_of(|| prefab.spawn_batch(&mut game, 17_000)), "planted");
            ecs_core::__private::audit(&game);
            assert_eq!(Arc::strong_count(&fuse), 2 + game.entities(GameMatcher::fuse()).len());
            prefab.spawn_batch(&mut game, 20);
            Vec::from_iter(game.query::<GameEntity>().with::<Health>())
        });
        assert_eq!(unwatched, watched);
    }
}

#[test]
fn a_prefab_crosses_threads_and_holds_a_deep_tree() {
    let mut game = GameContext::new();
    let root = game.create_entity().id();
    (0..20_000).fold(root, |parent, _| game.create_entity().set_parent(parent).id());
    let prefab = Prefab::extract(&game, [root]).unwrap();
    let spawn = move || {
        let mut other = GameContext::new();
        let ids = prefab.spawn_all(&mut other);
        other.descendants_of(ids[0]).eq(ids[1..].iter().copied())
    };
    let thread = std::thread::Builder::new().stack_size(256 << 10).spawn(spawn);
    assert!(thread.unwrap().join().unwrap());
}
