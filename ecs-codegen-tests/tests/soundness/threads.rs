//! What may cross threads, and what may not.

use crate::*;
use ecs_core::prefab::Prefab;
use ecs_core::{AnyContext, EntityChunk, Lookup, LookupMut, Query, QueryIter, QueryMut};
use std::marker::PhantomData;
use std::rc::Rc;

context!(pub Ui, local);

#[derive(Component, Clone)]
#[context(Ui)]
pub struct Widget(#[allow(dead_code)] Rc<()>);

/// Has the inherent constants where `T` has the traits, and else those of `Neither`.
struct Crosses<T>(PhantomData<T>);

trait Neither {
    const SEND: bool = false;
    const SYNC: bool = false;
}

impl<T> Neither for Crosses<T> {}

impl<T: Send> Crosses<T> {
    const SEND: bool = true;
}

impl<T: Sync> Crosses<T> {
    const SYNC: bool = true;
}

macro_rules! assert_crosses {
    ($expected:literal: $($type:ty),+ $(,)?) => {$(
        let found = (Crosses::<$type>::SEND, Crosses::<$type>::SYNC);
        assert_eq!(found, ($expected, $expected), "{}", stringify!($type));
    )+};
}

#[test]
fn nothing_that_reaches_a_local_context_crosses_threads() {
    assert_crosses!(false:
        UiContext, UiEntityRef, UiEntityMut, Commands<Ui>, Snapshot<UiContext>, AnyContext,
        Query<Ui, &Widget>, QueryMut<Ui, &Widget>, Lookup<Ui, &Widget>, LookupMut<Ui, &Widget>,
        QueryIter<Ui, &Widget>, GroupEvent<Ui>, Prefab<Ui>,
    );
}

#[test]
fn nothing_that_reports_a_write_crosses_threads() {
    assert_crosses!(false: Mut<Count>, QueryIter<Game, Mut<Count>>, LookupMut<Game, &mut Count>);
    assert_crosses!(false: GroupEvent<Game>, EntityChunk<Game>);
}

#[test]
fn a_shared_context_and_its_readers_cross_threads() {
    assert_crosses!(true:
        GameContext, GameEntityRef, GameEntityMut, Commands<Game>, Snapshot<GameContext>,
        Query<Game, &Count>, Lookup<Game, &Count>, Collector<Game>, Index<Game, String>, Prefab<Game>,
    );
}

#[test]
fn a_local_snapshot_smuggled_to_another_thread_is_not_touched_there() {
    use ecs_core::{AnyContextMut, ContextSet, ContextsApi};

    /// Is `Send`, and shows a local context all the same.
    struct Smuggler;

    /// A context that lives for ever, and that a leak checker can still reach.
    fn leaked() -> &'static mut UiContext {
        static ADDRESSES: std::sync::Mutex<Vec<usize>> = std::sync::Mutex::new(Vec::new());
        let ui = Box::leak(Box::new(UiContext::new()));
        ui.create_entity().add_widget(Rc::default());
        ADDRESSES.lock().unwrap().push(std::ptr::from_ref(ui).addr());
        ui
    }

    impl ContextSet for Smuggler {
        fn for_each_context<'a>(_: &'a Self, visit: &mut dyn FnMut(AnyContext<'a>)) {
            ContextSet::for_each_context(leaked(), visit);
        }

        fn for_each_context_mut<'a>(_: &'a mut Self, visit: &mut dyn FnMut(AnyContextMut<'a>)) {
            ContextSet::for_each_context_mut(leaked(), visit);
        }
    }

    impl ContextsApi for Smuggler {}

    let mut snapshot = Smuggler.snapshot().unwrap();
    std::thread::scope(|scope| {
        scope.spawn(|| {
            assert_panics("another thread", || Smuggler.restore(&snapshot));
            assert_panics("another thread", || Smuggler.snapshot_into(&mut snapshot));
        });
    });
}

#[test]
fn readers_on_many_threads_share_a_key_closure_that_is_not_sync() {
    let mut game = GameContext::new();
    let calls = std::cell::Cell::new(0);
    let index = game.create_index(GameMatcher::count(), move |entity| {
        assert!(calls.replace(calls.get() + 1) > 0, "the first call");
        entity.count().0
    });
    assert_panics("the first call", || _ = game.create_entity().add_count(5));
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                assert_eq!(index.get(&game, &5).len(), 1);
                assert!(game.snapshot().is_ok());
            });
        }
    });
}

#[test]
fn handles_are_dropped_on_one_thread_while_another_writes() {
    let mut game = GameContext::new();
    let handles: Vec<_> =
        (0..50).map(|_| game.create_collector(GameMatcher::text().added())).collect();
    let kept = handles[25].clone();
    std::thread::scope(|scope| {
        scope.spawn(|| drop(handles));
        (0..50).for_each(|_| _ = populate(&mut game, 2));
    });
    assert_eq!(kept.entities(&game).len(), 100);
}
