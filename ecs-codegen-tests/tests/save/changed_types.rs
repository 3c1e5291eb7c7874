//! A game changes a component's type, and loads a binary save from before.

use crate::values::data;
use crate::world::saved;
use ecs_core::SaveErrorKind::Invalid;
use ecs_core::prelude::*;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// Saves values as the first type, and loads them as the second.
macro_rules! update {
    ($old:ty => $new:ty, $values:expr) => {
        update!($old => $new, $values, |options| options)
    };
    ($old:ty => $new:ty, $values:expr, |$options:ident| $choose:expr) => {{
        let bytes = {
            context!(Game);
            saved!(#[context(Game)] struct Item($old););
            let mut game = GameContext::new();
            game.create_batch($values.map(|value| (Item(value),)));
            let bytes = game.save().to_postcard().unwrap();
            assert_eq!(game.save().unchecked().to_postcard().unwrap(), bytes);
            bytes
        };
        context!(Game);
        saved!(#[context(Game)] struct Item($new););
        let (mut game, $options) = (GameContext::new(), LoadOptions::new());
        let report = $choose.load(&mut game, bytes);
        let item = |id: &GameEntity| game.entity(*id).get::<Item>().unwrap().0.clone();
        report.map(|report| Vec::<$new>::from_iter(report.entities::<Game>().iter().map(item)))
    }};
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T, SaveError>, cause: &str) {
    let error = result.unwrap_err();
    let message = error.to_string();
    assert_eq!((error.kind(), error.component()), (Invalid, Some("item")), "{message}");
    assert!(message.contains(cause) && message.contains("`convert`"), "{message}");
}

data! {
    struct Purse { gold: u32, debt: u32 }
    struct Swapped { debt: u32, gold: u32 }
    struct Shifted { debt: u32, loan: u32 }
    struct Signed { gold: i32, debt: u32 }
    struct Longer { gold: u32, debt: u32, #[serde(default)] gems: u32 }
    struct Shorter { gold: u32 }
    struct Renamed { coins: u64, #[serde(alias = "debt", alias = "arrears")] owed: u32 }
    struct Wrapped { #[serde(alias = "wallet")] purse: Purse }

    enum Gait { Idle, Walking, Running(u8) }
    enum Inserted { Idle, Swimming, Walking, Running(u8) }
    enum Removed { Idle, Sneaking, Running(u8) }
    enum Reordered { Walking, Idle, Running(u8) }
    enum Merged { Idle, #[serde(alias = "Running")] Moving(u8), Dead(u8) }
    enum Refilled { Idle, Walking, Running(i8) }
    enum Appended { Idle, Walking, Running(u8), Flying }
    enum Aliased { Idle, #[serde(alias = "Walking")] Strolling, Running(u8) }

    enum Tree { Leaf(u32), Fork(Box<Tree>, Box<Tree>) }
    enum SignedTree { Leaf(i32), Fork(Box<SignedTree>, Box<SignedTree>) }
}

const PURSE: Purse = Purse { gold: 7, debt: 2 };

#[test]
fn changed_fields_are_refused() {
    assert_refused(update!(Purse => Swapped, [PURSE]), "`gold` has moved");
    assert_refused(update!(Purse => Shifted, [PURSE]), "`debt` has moved");
    assert_refused(update!(Purse => Signed, [PURSE]), "now has a signed integer");
    assert_refused(update!(Purse => Longer, [PURSE; 3]), "more fields");
    assert_refused(update!(Purse => Shorter, [PURSE]), "2 fields");
    assert_refused(update!(f32 => [u8; 4], [1.0]), "an `f32`");
    assert_refused(update!(u8 => bool, [1]), "a `u8`");
    assert_refused(update!(u64 => GameEntity, [1]), "an entity id");
}

#[test]
fn so_are_changed_variants() {
    assert_refused(update!(Gait => Inserted, [Gait::Idle, Gait::Walking]), "`Walking` has moved");
    assert_refused(update!(Gait => Removed, [Gait::Walking]), "the variant `Walking`");
    assert_refused(update!(Gait => Reordered, [Gait::Idle]), "`Idle` has moved");
    assert_refused(update!(Gait => Merged, [Gait::Running(1)]), "`Running` has moved");
    assert_refused(update!(Gait => Refilled, [Gait::Idle, Gait::Running(200)]), "an `i8`");
}

#[test]
fn a_change_is_found_wherever_it_lies() {
    let late =
        (0..1000).map(|at| if at == 900 { vec![None, None, Some(PURSE)] } else { vec![None] });
    assert_refused(update!(Vec<Option<Purse>> => Vec<Option<Swapped>>, late.clone()), "moved");
    let maps = [[].into(), [(1, Gait::Idle), (2, Gait::Idle), (3, Gait::Walking)].into()];
    assert_refused(update!(BTreeMap<u8, Gait> => BTreeMap<u8, Inserted>, maps.clone()), "moved");
    let tree = (0..50).fold(Tree::Leaf(1), |tree, _| Tree::Fork(tree.into(), Tree::Leaf(2).into()));
    assert_refused(update!(Tree => SignedTree, [tree.clone()]), "signed");
}

#[test]
fn a_change_that_keeps_the_meaning_loads() {
    assert_eq!(update!(Purse => Renamed, [PURSE]), Ok(vec![Renamed { coins: 7, owed: 2 }]));
    assert_eq!(update!(Purse => (u32, u32), [PURSE]), Ok(vec![(7, 2)]));
    assert_eq!(update!(u32 => Shorter, [7]), Ok(vec![Shorter { gold: 7 }]));
    assert_eq!(update!(Shorter => u32, [Shorter { gold: 7 }]), Ok(vec![7]));
    assert_eq!(
        update!(Wrapped => Wrapped, [Wrapped { purse: PURSE }]),
        Ok(vec![Wrapped { purse: PURSE }])
    );
    assert_eq!(update!(Gait => Appended, [Gait::Running(3)]), Ok(vec![Appended::Running(3)]));
    assert_eq!(
        update!(Gait => Aliased, [Gait::Walking, Gait::Running(3)]),
        Ok(vec![Aliased::Strolling, Aliased::Running(3)])
    );
}

#[test]
fn a_conversion_reads_the_old_type_and_no_other() {
    let converted = update!(Purse => Swapped, [PURSE], |options| {
        options.convert::<Game, _, _>(1, "item", |Purse { gold, debt }| Item(Swapped { debt, gold }))
    });
    assert_eq!(converted, Ok(vec![Swapped { debt: 2, gold: 7 }]));
    let mistaken = update!(Purse => Swapped, [PURSE], |options| options.convert::<Game, _, _>(1, "item", Item));
    assert_refused(mistaken, "moved");
}

#[test]
fn a_load_makes_each_value_once() {
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
    static DROPS: AtomicUsize = AtomicUsize::new(0);
    context!(Herd);
    saved!(
        #[context(Herd)]
        struct Counted(Aliased);
    );
    impl Drop for Counted {
        fn drop(&mut self) {
            DROPS.fetch_add(1, Relaxed);
        }
    }

    let (mut saved, mut loaded) = (HerdContext::new(), HerdContext::new());
    saved.create_batch([Aliased::Running(1), Aliased::Idle].map(|gait| (Counted(gait),)));
    let (bytes, before) = (saved.save().to_postcard().unwrap(), DROPS.load(Relaxed));
    loaded.load(bytes).unwrap();
    assert_eq!((loaded.len(), DROPS.load(Relaxed)), (2, before));
}

#[test]
fn the_shape_of_a_type_that_holds_itself_stays_small() {
    context!(Forest);
    saved!(
        #[context(Forest)]
        struct Planted(Tree);
    );

    let tree = (0..12).fold(Tree::Leaf(1), |tree, _| Tree::Fork(tree.clone().into(), tree.into()));
    let (plain, mut forest) = (postcard::to_stdvec(&tree).unwrap().len(), ForestContext::new());
    forest.create_entity().add(Planted(tree));
    assert!(forest.save().to_postcard().unwrap().len() < plain + 400);
}
