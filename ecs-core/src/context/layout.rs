//! How components lie in memory: packs, sorting and capacity. None of it changes which entities a
//! query visits.

use crate::error::OrRaise;
use crate::matcher::Expr;
use crate::storage::PackSpec;
use crate::storage::component::info_of;
use crate::{Bundle, Component, Context, Error, Matcher, MatcherApi, Store};
use std::cmp::Ordering;

impl<C: Context> Store<C> {
    /// Declares that the components of the tuple `B` are looped over together, like an owning group
    /// of EnTT.
    ///
    /// It is never needed: a context keeps all its pools in step by itself, and a pack changes
    /// neither speed nor order. A pack is listed by [`describe`](Self::describe), refuses to let its
    /// pools be sorted, and lasts as long as its context.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # context!(Game);
    /// # #[derive(Component)] #[context(Game)] struct Position(f32);
    /// # #[derive(Component)] #[context(Game)] struct Velocity(f32);
    /// # #[derive(Component)] #[context(Game)] struct Sprite(u32);
    /// # #[derive(Component)] #[context(Game)] struct Frozen;
    /// let mut game = GameContext::new();
    /// game.pack::<(Position, Velocity)>();
    /// // Nested within the first: those that also are not frozen.
    /// game.pack_matching::<(Position, Velocity)>(!GameMatcher::frozen());
    /// // This one would need another order for `Position`.
    /// assert!(game.try_pack::<(Position, Sprite)>().is_err());
    /// ```
    ///
    /// # Panics
    /// If it conflicts with another pack; see [`try_pack`](Self::try_pack).
    #[track_caller]
    pub fn pack<B: Bundle<C>>(&mut self) {
        self.try_pack::<B>().or_raise();
    }

    /// Like [`pack`](Self::pack).
    ///
    /// # Errors
    /// [`Error::PackConflict`] if it shares a pool with another pack, and neither of the two names
    /// all that the other does.
    pub fn try_pack<B: Bundle<C>>(&mut self) -> Result<(), Error> {
        self.try_pack_matching::<B>(Matcher::all_of([]))
    }

    /// Like [`pack`](Self::pack), for the entities that also match: `!frozen` is an exclusion, and
    /// `sprite` a component that is only looked up, whose own order stays free.
    ///
    /// # Panics
    /// If that is refused; see [`try_pack_matching`](Self::try_pack_matching).
    #[track_caller]
    pub fn pack_matching<B: Bundle<C>>(&mut self, matcher: Matcher<C>) {
        self.try_pack_matching::<B>(matcher).or_raise();
    }

    /// Like [`pack_matching`](Self::pack_matching).
    ///
    /// # Errors
    /// [`Error::PackConflict`], as for [`try_pack`](Self::try_pack), or if the matcher has a `|`
    /// or excludes what the pack needs.
    pub fn try_pack_matching<B: Bundle<C>>(&mut self, matcher: Matcher<C>) -> Result<(), Error> {
        let (world, mut spec) = (self.world_mut(), PackSpec::default());
        B::for_each_info(&mut |info| spec.owned.push(world.slot(info) as u32));
        spec.required.clone_from(&spec.owned);
        for term in matcher.expr.conjuncts() {
            match term {
                Expr::Has(leaf) => spec.required.push(world.slot(leaf.info) as u32),
                Expr::Lacks(leaf) => spec.excluded.push(world.slot(leaf.info) as u32),
                choice => {
                    let reason =
                        format!("`{choice:?}` is a choice, and a pack takes only `&` and `!`");
                    return Err(Error::PackConflict {
                        pack: world.storage.print_pack(&spec),
                        reason,
                    });
                }
            }
        }
        let added = world.storage.add_pack(spec.clone());
        added
            .map_err(|reason| Error::PackConflict { pack: world.storage.print_pack(&spec), reason })
    }

    /// Sorts the pool of `T` by a key, for draw order, say. Equal keys keep their order.
    ///
    /// A query over `T` alone then runs in that order, and any other does with
    /// [`in_order_of`](crate::Query::in_order_of). Later additions go last and removals move the
    /// last entity forward, so sort again when needed: it is quick if little has changed. The pool
    /// keeps an order of its own until a load replaces the context, so a query that names `T` with
    /// other components then looks them up one entity at a time.
    ///
    /// # Panics
    /// If a pack keeps the pool in order; see [`try_sort_by`](Self::try_sort_by).
    #[track_caller]
    pub fn sort_by_key<T: Component<C>, K: Ord>(&mut self, mut key: impl FnMut(&T) -> K) {
        self.sort_by(|a, b| key(a).cmp(&key(b)));
    }

    /// Like [`sort_by_key`](Self::sort_by_key), with a comparison such as `f32::total_cmp`.
    ///
    /// # Panics
    /// If a pack keeps the pool in order; see [`try_sort_by`](Self::try_sort_by).
    #[track_caller]
    pub fn sort_by<T: Component<C>>(&mut self, compare: impl FnMut(&T, &T) -> Ordering) {
        self.try_sort_by(compare).or_raise();
    }

    /// Like [`sort_by`](Self::sort_by).
    ///
    /// # Errors
    /// [`Error::Packed`].
    pub fn try_sort_by<T: Component<C>>(
        &mut self,
        compare: impl FnMut(&T, &T) -> Ordering,
    ) -> Result<(), Error> {
        let slot = self.slot_to_sort::<T>()?;
        self.world_mut().storage.sort_by(slot, compare);
        Ok(())
    }

    fn slot_to_sort<T: Component<C>>(&mut self) -> Result<usize, Error> {
        let (world, component) = (self.world_mut(), info_of::<C, T>());
        let slot = world.slot(component);
        if world.storage.is_packed(slot) { Err(Error::Packed { component }) } else { Ok(slot) }
    }

    /// Sorts the pool of `T` like that of `Leader`: the entities that have both come first, in
    /// `Leader`'s order.
    ///
    /// # Panics
    /// If a pack keeps `T` in order; see [`try_sort_like`](Self::try_sort_like).
    #[track_caller]
    pub fn sort_like<T: Component<C>, Leader: Component<C>>(&mut self) {
        self.try_sort_like::<T, Leader>().or_raise();
    }

    /// Like [`sort_like`](Self::sort_like).
    ///
    /// # Errors
    /// [`Error::Packed`].
    pub fn try_sort_like<T: Component<C>, Leader: Component<C>>(&mut self) -> Result<(), Error> {
        let slot = self.slot_to_sort::<T>()?;
        let leader = self.world_mut().slot(info_of::<C, Leader>());
        self.world_mut().storage.sort_like(slot, leader);
        Ok(())
    }

    /// Makes room for `additional` more entities.
    pub fn reserve_entities(&mut self, additional: usize) {
        self.world_mut().storage.reserve_entities(additional);
    }

    /// Makes room for `additional` more values of `T` to be added. Memory may still be allocated when
    /// they are later moved to lie beside others of their kind.
    pub fn reserve<T: Component<C>>(&mut self, additional: usize) {
        let slot = self.world_mut().slot(info_of::<C, T>());
        self.world_mut().storage.reserve(slot, additional);
    }

    /// Gives back the memory that the pools do not use. A dead index below the highest living one
    /// keeps a few bytes.
    ///
    /// If at least half of the indices are dead, and at least 4,096, this changes which ids come
    /// next, and so the checksum: peers in lockstep must all call it. No stale id comes back.
    pub fn shrink_to_fit(&mut self) {
        self.world_mut().shrink_to_fit();
    }
}
