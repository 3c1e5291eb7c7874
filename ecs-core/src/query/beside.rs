//! What a query lends beside its items: lookups and unique components.

use super::borrows::Borrows;
use super::data::{QueryData, ReadOnlyData};
use super::filter::QueryFilter;
use super::lookup::{Lookup, Resolved};
use super::report::Report;
use super::write::QueryMut;
use crate::error::OrRaise;
use crate::storage::component::info_of;
use crate::world::World;
use crate::{Component, Context, Editable, Entity, Error, Unique};

/// The most that a query has lent. A loan can outlive the loop.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Lent {
    Nothing,
    /// The storage must not be changed, nor borrowed mutably, by anything that the query does.
    ToRead,
    /// Nor may it run an index or a callback, which could read what is lent.
    ToWrite,
}

impl<'a, C: Context, Q: QueryData<C>, F: QueryFilter> QueryMut<'a, C, Q, F> {
    /// Notes a loan of what `L` borrows.
    ///
    /// # Panics
    /// If that clashes with the query or with an earlier loan.
    #[inline]
    #[track_caller]
    fn lend<L: QueryData<C>>(&mut self) {
        L::borrow(&mut Borrows::of::<C, Q>(), false);
        let loans = &mut self.world.0.spare.loans;
        if self.lent == Lent::Nothing {
            loans.clear();
        }
        for (slot, writes) in Borrows::of::<C, L>().each() {
            if loans.iter().any(|&(other, written)| other == slot && (writes || written)) {
                lent_twice(self.world.0, slot);
            }
            loans.push((slot, writes));
        }
        self.lent = self.lent.max(if L::WRITES { Lent::ToWrite } else { Lent::ToRead });
    }

    /// Lends other components, of any entity, for the time of the loop.
    ///
    /// While the lookup may be in use nothing can be added or removed, so commands that group
    /// callbacks queue during the loop wait for the next `query_mut`, `apply` or watched write, or
    /// for the end of the phase.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # context!(Game);
    /// # #[derive(Component)] #[context(Game)] struct Position(f32);
    /// # #[derive(Component)] #[context(Game)] struct Velocity(f32);
    /// # #[derive(Component)] #[context(Game)] struct Target(GameEntity);
    /// let mut game = GameContext::new();
    /// let prey = game.create_entity().add_position(9.0).id();
    /// let wolf = game.create_entity().add_position(4.0).add_velocity(0.0).add_target(prey).id();
    ///
    /// let (query, others) =
    ///     game.query_mut::<(&mut Velocity, &Position, &Target)>().lookup::<&Position>();
    /// for (velocity, position, target) in query {
    ///     velocity.0 = others.get(target.0).map_or(0.0, |goal| goal.0 - position.0);
    /// }
    /// assert_eq!(game.entity(wolf).velocity().0, 5.0);
    /// ```
    ///
    /// Looking up what the query writes does not build:
    ///
    /// ```compile_fail,E0080
    /// # use ecs_core::prelude::*;
    /// # context!(Game);
    /// # #[derive(Component)] #[context(Game)] struct Position(f32);
    /// let _ = GameContext::new().query_mut::<Mut<Position>>().lookup::<&Position>();
    /// ```
    ///
    /// # Panics
    /// If it reads a component that [`unique_mut`](Self::unique_mut) has lent.
    #[inline]
    #[track_caller]
    pub fn lookup<L: ReadOnlyData<C>>(mut self) -> (Self, Lookup<'a, C, L>) {
        const {
            assert!(
                !Q::ACCESS.conflicts_with(L::ACCESS),
                "this lookup reads a component that the query writes"
            )
        };
        self.lend::<L>();
        // SAFETY: the world is borrowed for `'a` by this query alone, which now has a lookup, and
        // `lend` has just checked that neither it nor another loan writes what `L` reads.
        let lookup = unsafe { Lookup::new(&self.world.0.storage) };
        (self, lookup)
    }

    /// Lends the unique `T`, to read during the loop. It is a [`lookup`](Self::lookup) of its holder.
    ///
    /// # Panics
    /// If no entity holds it; see [`try_unique`](Self::try_unique).
    #[inline]
    #[track_caller]
    pub fn unique<T: Component<C> + Unique>(self) -> (Self, &'a T) {
        self.try_unique().or_raise()
    }

    /// Like [`unique`](Self::unique).
    ///
    /// # Errors
    /// [`Error::Missing`].
    #[inline]
    #[track_caller]
    pub fn try_unique<T: Component<C> + Unique>(self) -> Result<(Self, &'a T), Error> {
        let holder = self.holder::<T>("read")?;
        let (query, lookup) = self.lookup::<&'static T>();
        Ok((query, lookup.get(holder).expect("it is the holder")))
    }

    /// Lends the unique `T`, to write during the loop. That counts as one change, made before the
    /// loop's own.
    ///
    /// However the loop is run, group callbacks hear of its writes later, as they do for
    /// [`iter`](Self::iter).
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # context!(Game);
    /// # #[derive(Component)] #[context(Game)] struct Ticket(u32);
    /// # #[derive(Component)] #[context(Game)] #[component(unique)] struct Counter(u32);
    /// let mut game = GameContext::new();
    /// game.set_counter(0);
    /// game.create_batch([(Ticket(0),), (Ticket(0),)]);
    ///
    /// let (tickets, counter) = game.query_mut::<&mut Ticket>().unique_mut::<Counter>();
    /// for ticket in tickets {
    ///     counter.0 += 1;
    ///     ticket.0 = counter.0;
    /// }
    /// assert_eq!(game.counter().0, 2);
    /// ```
    ///
    /// Lending what the query names does not build:
    ///
    /// ```compile_fail,E0080
    /// # use ecs_core::prelude::*;
    /// # context!(Game);
    /// # #[derive(Component)] #[context(Game)] #[component(unique)] struct Counter(u32);
    /// let _ = GameContext::new().query_mut::<&Counter>().unique_mut::<Counter>();
    /// ```
    ///
    /// # Panics
    /// If this query has lent `T` already. If no entity holds it; see
    /// [`try_unique_mut`](Self::try_unique_mut).
    #[inline]
    #[track_caller]
    pub fn unique_mut<T: Component<C> + Unique + Editable>(self) -> (Self, &'a mut T) {
        self.try_unique_mut().or_raise()
    }

    /// Like [`unique_mut`](Self::unique_mut).
    ///
    /// # Errors
    /// [`Error::Missing`].
    #[inline]
    #[track_caller]
    pub fn try_unique_mut<T: Component<C> + Unique + Editable>(
        mut self,
    ) -> Result<(Self, &'a mut T), Error> {
        const {
            assert!(
                !Q::ACCESS.conflicts_with(<&'static mut T as super::data::Fetch<C>>::ACCESS),
                "this query names the unique component that it is to lend"
            )
        };
        let holder = self.holder::<T>("update")?;
        self.lend::<&'static mut T>();
        let World { storage, watch, .. } = &mut *self.world.0;
        let pools = Resolved::<C, &'static mut T>::new(storage);
        // SAFETY: the world is borrowed for `'a` by this query alone. `lend` has checked that neither
        // the loop nor another loan names `T`, and keeps all user code that could read it from
        // running. A `&mut T` uses its report only here.
        let value = unsafe {
            let report = Report::lasting(storage, watch, pools.audience());
            pools.item(holder, || report)
        };
        Ok((self, value.expect("it is the holder")))
    }

    fn holder<T: Component<C>>(&self, action: &'static str) -> Result<Entity<C>, Error> {
        let component = info_of::<C, T>();
        let holder = self.world.0.holder(component).map(|id| id.typed());
        holder.ok_or(Error::Missing { action, entity: None, component })
    }
}

#[cold]
#[track_caller]
fn lent_twice(world: &World, slot: usize) -> ! {
    let component = world.storage.pools()[slot].info();
    panic!(
        "cannot lend `{component}` twice beside one loop when one loan is mutable; ask for it once"
    )
}
