//! User code that panics or lies. The model test plants single panics at random; these are the rest.

use crate::*;
use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// Panics when dropped, if armed. The `Arc` counts how many there are.
#[derive(Clone)]
pub struct Mine(#[allow(dead_code)] Arc<()>, bool);

impl Drop for Mine {
    fn drop(&mut self) {
        assert!(!self.1 || std::thread::panicking(), "boom");
    }
}

#[derive(Component, Clone)]
#[context(Game)]
pub struct First(#[allow(dead_code)] Mine);

#[derive(Component, Clone)]
#[context(Game)]
pub struct Second(#[allow(dead_code)] Mine);

fn minefield(counter: &Arc<()>) -> GameContext {
    let mut game = GameContext::new();
    for id in populate(&mut game, 20) {
        let mine = || Mine(Arc::clone(counter), true);
        game.entity_mut(id).add_first(mine()).add_second(mine());
    }
    game
}

#[test]
fn when_every_drop_panics_each_still_runs_once() {
    let counter = Arc::new(());
    let mut game = minefield(&counter);
    let snapshot = game.snapshot().unwrap();
    assert_panics("boom", || game.restore(&snapshot));
    assert_eq!((Arc::strong_count(&counter), consistent(&game)), (81, 20));
    assert_panics("boom", || drop(snapshot));
    assert_panics("boom", || game.destroy_all());
    assert_eq!((Arc::strong_count(&counter), game.len()), (1, 0));

    assert_panics("boom", || drop(minefield(&counter)));
    assert_eq!(Arc::strong_count(&counter), 1);
}

#[test]
fn a_snapshot_that_a_panic_cut_short_is_refused() {
    #[derive(Component)]
    #[context(Game)]
    struct Shy(String);

    impl Clone for Shy {
        fn clone(&self) -> Self {
            assert!(self.0 != "no", "not this one");
            Self(self.0.clone())
        }
    }

    let mut game = GameContext::new();
    let ids = populate(&mut game, 20);
    let mut snapshot = game.snapshot().unwrap();
    game.entity_mut(ids[0]).add_shy("yes");
    game.entity_mut(ids[1]).add_shy("no");
    assert_panics("not this one", || game.snapshot_into(&mut snapshot));
    assert_panics("take it again", || game.restore(&snapshot));
    assert_eq!(consistent(&game), 20);

    game.destroy(ids[1]);
    game.snapshot_into(&mut snapshot).unwrap();
    game.restore(&snapshot);
    assert_eq!(consistent(&game), 19);
}

#[test]
fn a_comparison_that_lies_loses_no_row() {
    let (mut game, mut rng) = (GameContext::new(), fastrand::Rng::with_seed(1));
    populate(&mut game, 500);
    let answers = [Ordering::Less, Ordering::Equal, Ordering::Greater];
    // The standard library may notice, and panic.
    let _ = catch_unwind(AssertUnwindSafe(|| game.sort_by::<Text>(|_, _| answers[rng.usize(..3)])));
    assert_eq!(consistent(&game), 500);
}

#[test]
fn a_key_that_lies_gives_only_living_entities() {
    static CALLS: AtomicU32 = AtomicU32::new(0);

    #[derive(Clone, Eq)]
    struct Liar(#[allow(dead_code)] String);

    impl Hash for Liar {
        fn hash<H: Hasher>(&self, state: &mut H) {
            state.write_u32(CALLS.fetch_add(1, Relaxed) % 7);
        }
    }

    impl PartialEq for Liar {
        fn eq(&self, _: &Self) -> bool {
            CALLS.fetch_add(1, Relaxed).is_multiple_of(3)
        }
    }

    let mut game = GameContext::new();
    let index = game.create_multi_key_index(GameMatcher::text(), |entity| {
        [0; 3].map(|_| Liar(entity.text().0.clone()))
    });
    for (n, id) in populate(&mut game, 300).into_iter().enumerate() {
        game.entity_mut(id).update_text(|_| {});
        if !n.is_multiple_of(3) {
            game.destroy(id);
        }
        assert!(index.get(&game, &Liar(String::new())).iter().all(|&id| game.contains(id)));
    }
    assert_eq!(consistent(&game), 100);
}

#[test]
fn an_iterator_that_lies_about_its_length_is_believed_only_for_capacity() {
    struct Claims(std::ops::Range<u32>, usize);

    impl Iterator for Claims {
        type Item = (Text, Count);

        fn next(&mut self) -> Option<Self::Item> {
            self.0.next().map(|n| (Text(n.to_string()), Count(n)))
        }

        fn size_hint(&self) -> (usize, Option<usize>) {
            (self.1, Some(self.1))
        }
    }

    let mut game = GameContext::new();
    assert_eq!(game.create_batch(Claims(0..1000, 1)).len(), 1000);
    assert_eq!(game.create_batch(Claims(0..1, 5000)).len(), 1);
    assert_panics("", || game.create_batch(Claims(0..1, usize::MAX)));
    assert_eq!((game.len(), consistent(&game)), (1001, 1001));
}

#[test]
fn a_panic_whose_payload_panics_does_not_cut_an_operation_short() {
    #[derive(Component)]
    #[context(Game)]
    struct Thrower(bool);

    impl Drop for Thrower {
        fn drop(&mut self) {
            assert!(self.0, "the first");
            std::panic::panic_any(Mine(Arc::default(), true));
        }
    }

    let mut game = GameContext::new();
    game.create_batch([false, true, true].map(|throws| (Thrower(throws),)));
    assert_panics("the first", || game.destroy_all());
    assert!(game.is_empty());
}
