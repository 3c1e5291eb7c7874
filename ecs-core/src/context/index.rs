//! Looking entities up by key.

use super::group::single;
use crate::base::id::RawId;
use crate::storage::component::info_of;
use crate::storage::{Confined, Permit, Storage, typed_ids};
use crate::watch::{Few, Handle, Holders, Keyed};
use crate::{ClosureIn, Component, Context, Entity, EntityRef, Error, Matcher, Store, ValueIn};
use std::borrow::Borrow;
use std::fmt;
use std::hash::Hash;
use std::marker::PhantomData;
use std::ops::RangeBounds;

/// The entities that match, by a key that you compute. It is never stale.
///
/// This is a handle. The index ends when the last clone is dropped, and each method panics if
/// given another context.
///
/// ```
/// # use ecs_core::prelude::*;
/// # context!(Game);
/// # #[derive(Component)] #[context(Game)] struct Position { x: i32, y: i32 }
/// # #[derive(Component)] #[context(Game)] struct Captured;
/// let mut game = GameContext::new();
/// let board = game.create_index(GameMatcher::position() & !GameMatcher::captured(), |piece| {
///     (piece.position().x, piece.position().y)
/// });
/// let pawn = game.create_entity().add_position(4, 1).id();
/// assert_eq!(board.get(&game, &(4, 1)), [pawn]);
///
/// game.entity_mut(pawn).set_captured(true);
/// assert!(board.get(&game, &(4, 1)).is_empty());
/// ```
#[must_use = "an index ends when its last handle is dropped"]
pub struct Index<C, K> {
    handle: Handle,
    pub(crate) matcher: Matcher<C>,
    key: PhantomData<fn(K) -> K>,
}

impl<C: Context> Store<C> {
    /// An index of the entities that match, by `key`.
    ///
    /// `key` is called whenever a component that the matcher names changes. It may read only
    /// those, and panics if it reads another. To name one that is optional, write `a | !a`.
    pub fn create_index<K: Hash + Eq + Clone + ValueIn<C::Threading>>(
        &mut self,
        matcher: Matcher<C>,
        mut key: impl FnMut(C::EntityRef<'_>) -> K + ClosureIn<C::Threading>,
    ) -> Index<C, K> {
        self.index_over(Permit::for_closure::<C>(&key), matcher, false, move |entity, keys| {
            keys.push(key(entity.into()))
        })
    }

    /// Like [`create_index`](Self::create_index), with any number of keys for each entity: the
    /// cells that a large unit covers, say. A key that is repeated counts once.
    pub fn create_multi_key_index<
        K: Hash + Eq + Clone + ValueIn<C::Threading>,
        I: IntoIterator<Item = K>,
    >(
        &mut self,
        matcher: Matcher<C>,
        mut keys: impl FnMut(C::EntityRef<'_>) -> I + ClosureIn<C::Threading>,
    ) -> Index<C, K> {
        self.index_over(Permit::for_closure::<C>(&keys), matcher, true, move |entity, all| {
            all.extend(keys(entity.into()))
        })
    }

    fn index_over<K: Hash + Eq + Clone + ValueIn<C::Threading>>(
        &mut self,
        permit: Permit,
        matcher: Matcher<C>,
        several: bool,
        mut keys: impl FnMut(EntityRef<'_, C>, &mut Vec<K>) + 'static,
    ) -> Index<C, K> {
        let (world, scope) = (self.world_mut(), matcher.expr.clone());
        world.prepare_to_watch(&scope);
        let keys = move |storage: &Storage, id, found: &mut Vec<K>| {
            keys(EntityRef::new(storage, id).within(&scope), found);
        };
        let index = Keyed::over_closure(
            Permit::for_value::<C, K>(),
            Confined::new(permit, Box::new(keys)),
            several,
        );
        let handle = world.watch.add_match_index(&mut world.storage, matcher.expr.clone(), index);
        Index { handle, matcher, key: PhantomData }
    }
}

impl<C: Context, K: Hash + Eq + Clone + 'static> Index<C, K> {
    /// The entities that have `key`.
    #[inline]
    #[track_caller]
    #[must_use]
    pub fn get<'a, Q: Hash + Eq + ?Sized>(&self, context: &'a Store<C>, key: &Q) -> &'a [Entity<C>]
    where
        K: Borrow<Q>,
    {
        let world = context.world();
        let index = world.watch.match_index(world.watch.key_of(&self.handle, "index"));
        typed_ids(Keyed::<K>::get(index, &world.storage, key).expect("it was made for these keys"))
    }

    /// The only entity that has `key`, or `None` if there is none.
    ///
    /// # Errors
    /// [`Error::NotSingle`] if there are two or more.
    #[track_caller]
    pub fn single<Q: Hash + Eq + ?Sized>(
        &self,
        context: &Store<C>,
        key: &Q,
    ) -> Result<Option<Entity<C>>, Error>
    where
        K: Borrow<Q>,
    {
        single(self.get(context, key), &self.matcher.expr)
    }
}

impl<C, K> Clone for Index<C, K> {
    fn clone(&self) -> Self {
        Self { handle: self.handle.clone(), matcher: self.matcher.clone(), key: PhantomData }
    }
}

impl<C, K> fmt::Debug for Index<C, K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Index").field(&self.matcher).finish()
    }
}

/// The holders of a key in the `number`th index of `T`; none if `T` is so new that it has no pool.
#[inline(always)]
fn holders<'a, C: Context, T: Component<C>, K, H: Holders, Q>(
    store: &'a Store<C>,
    number: usize,
    key: &Q,
) -> &'a [Entity<C>]
where
    K: Hash + Eq + Clone + Borrow<Q> + 'static,
    Q: Hash + Eq + ?Sized,
{
    let world = store.world();
    let index = world.watch.indices_of(info_of::<C, T>().slot_hint()).get(number);
    typed_ids(index.map_or(&[], |index| {
        Keyed::<K, H>::get(index, &world.storage, key)
            .expect("the derive declares the key that it looks up")
    }))
}

#[doc(hidden)]
#[inline]
pub fn entity_with<C: Context, T: Component<C>, K, Q>(
    store: &Store<C>,
    number: usize,
    key: &Q,
) -> Option<Entity<C>>
where
    K: Hash + Eq + Clone + Borrow<Q> + 'static,
    Q: Hash + Eq + ?Sized,
{
    holders::<C, T, K, RawId, Q>(store, number, key).first().copied()
}

#[doc(hidden)]
#[inline]
pub fn entities_with<'a, C: Context, T: Component<C>, K, Q>(
    store: &'a Store<C>,
    number: usize,
    key: &Q,
) -> &'a [Entity<C>]
where
    K: Hash + Eq + Clone + Borrow<Q> + 'static,
    Q: Hash + Eq + ?Sized,
{
    holders::<C, T, K, Few<RawId>, Q>(store, number, key)
}

#[doc(hidden)]
pub fn entities_in<
    C: Context,
    T: Component<C>,
    K: Hash + Ord + Clone + 'static,
    R: RangeBounds<K>,
>(
    store: &Store<C>,
    number: usize,
    range: R,
) -> impl DoubleEndedIterator<Item = Entity<C>> {
    let indices = store.world().watch.indices_of(info_of::<C, T>().slot());
    (indices.get(number))
        .map(|index| Keyed::<K>::range(index, &store.world().storage, range))
        .into_iter()
        .flatten()
        .map(RawId::typed)
}
