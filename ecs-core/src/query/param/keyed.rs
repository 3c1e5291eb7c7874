//! The parameters that find entities without a loop: unique components, and indices.

use super::claim::{Claim, Use};
use super::lend::{Lend, Loan, SharedContext, Step, Steps};
use super::view::QueryView;
use super::write_log::WriteLog;
use crate::base::id::RawId;
use crate::base::panics::Panics;
use crate::base::type_name::short_name;
use crate::storage::component::info_of;
use crate::storage::typed_ids;
use crate::watch::{IndexList, Keyed};
use crate::world::World;
use crate::{Component, Context, Editable, Entity, Error, Mut, Store, Unique};
use std::borrow::Borrow;
use std::fmt;
use std::hash::Hash;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

/// A [parameter](crate::SystemParam) that reads the unique component `T`.
///
/// If no entity holds one, the system panics, unless it takes an `Option` of this.
pub struct UniqueRef<'a, C, T>(&'a T, PhantomData<fn() -> C>);

/// Like [`UniqueRef`], to write. It counts as a change only if it is written through.
pub struct UniqueMut<'a, C, T>(Mut<'a, T>, PhantomData<fn() -> C>);

impl<C: SharedContext, T: Component<C> + Unique> Lend for Option<UniqueRef<'static, C, T>> {
    type Part = C::Owner;
    type State = ();
    type Item<'a> = Option<UniqueRef<'a, C, T>>;

    fn declare(claims: &mut Vec<Claim>) -> Result<(), String> {
        claims.push(Claim::within::<C>(Use::Read(info_of::<C, T>())));
        Ok(())
    }

    fn lend<'a>((): &'a mut (), loan: Loan<'a, C::Owner>) -> Self::Item<'a> {
        // SAFETY: only the claimed pool is read.
        Some(UniqueRef(unsafe { loan.store::<C>() }.try_unique()?, PhantomData))
    }
}

impl<C: SharedContext, T: Component<C> + Unique + Editable> Lend
    for Option<UniqueMut<'static, C, T>>
{
    type Part = C::Owner;
    type State = WriteLog;
    type Item<'a> = Option<UniqueMut<'a, C, T>>;

    fn declare(claims: &mut Vec<Claim>) -> Result<WriteLog, String> {
        QueryView::<C, Mut<T>>::declare(claims)
    }

    fn lend<'a>(log: &'a mut WriteLog, loan: Loan<'a, C::Owner>) -> Self::Item<'a> {
        // SAFETY: finding the holder reads no value.
        let holder = unsafe { loan.store::<C>() }.unique_entity::<T>()?;
        Some(UniqueMut(QueryView::<C, Mut<T>>::lend(log, loan).into_item(holder)?, PhantomData))
    }

    #[inline(always)]
    fn due(log: &WriteLog) -> Steps {
        log.due()
    }

    fn step(
        step: Step,
        log: &mut WriteLog,
        context: &mut C::Owner,
        panics: &mut Panics,
    ) -> Result<(), Error> {
        QueryView::<C, Mut<T>>::step(step, log, context, panics)
    }
}

/// The parameter that insists on what its `Option` lends.
macro_rules! required {
    ($unique:ident, $action:literal $(, $bound:ident)?) => {
        impl<C: SharedContext, T: Component<C> + Unique $(+ $bound)?> Lend for $unique<'static, C, T> {
            type Part = C::Owner;
            type State = <Option<Self> as Lend>::State;
            type Item<'a> = $unique<'a, C, T>;

            fn declare(claims: &mut Vec<Claim>) -> Result<Self::State, String> {
                Option::<Self>::declare(claims)
            }

            fn lend<'a>(state: &'a mut Self::State, loan: Loan<'a, C::Owner>) -> Self::Item<'a> {
                Option::<Self>::lend(state, loan).unwrap_or_else(|| {
                    panic!(
                        "cannot {0} the unique `{1}` for a system: no entity holds it; set it \
                         first, or take an `Option<{2}<{3}, {1}>>`",
                        $action, info_of::<C, T>(), stringify!($unique), C::NAME
                    )
                })
            }

            #[inline(always)]
            fn due(state: &Self::State) -> Steps {
                Option::<Self>::due(state)
            }

            fn step(
                step: Step,
                state: &mut Self::State,
                context: &mut C::Owner,
                panics: &mut Panics,
            ) -> Result<(), Error> {
                Option::<Self>::step(step, state, context, panics)
            }
        }

        impl<C, T> Deref for $unique<'_, C, T> {
            type Target = T;

            #[inline]
            fn deref(&self) -> &T {
                &self.0
            }
        }

        impl<C, T: fmt::Debug> fmt::Debug for $unique<'_, C, T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    };
}

required!(UniqueRef, "read");
required!(UniqueMut, "update", Editable);

impl<C, T> DerefMut for UniqueMut<'_, C, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

/// A [parameter](crate::SystemParam) that reads the index which the component `T` declares with
/// keys of type `K`, by default the whole value. Of several such, `N` picks one, from 0.
///
/// It counts as reading `T`. A system is refused when it is added if there is no such index.
///
/// ```
/// # use ecs_core::prelude::*;
/// # context!(Game);
/// # #[derive(Component)] #[context(Game)] struct Name { #[primary_index] value: String }
/// # #[derive(Component)] #[context(Game)] struct Health(i32);
/// fn heal_hero(names: Indexed<Game, Name, String>, mut healths: QueryView<Game, &mut Health>) {
///     for &id in names.get("hero") {
///         healths.get_mut(id).unwrap().0 += 1;
///     }
/// }
///
/// let mut game = GameContext::new();
/// let hero = game.create_entity().add_name("hero").add_health(1).id();
/// Feature::new("care").add(heal_hero).execute(&mut game);
/// assert_eq!(game.entity(hero).health().0, 2);
/// ```
pub struct Indexed<'a, C, T, K = T, const N: usize = 0> {
    store: &'a Store<C>,
    /// Its place among all the indices of `T`.
    number: usize,
    /// Invariant, since a subtype of `T` is another component, which was not claimed.
    key: PhantomData<fn(T, K) -> T>,
}

impl<'a, C: Context, T: Component<C>, K: Hash + Eq + Clone + 'static, const N: usize>
    Indexed<'a, C, T, K, N>
{
    /// The entities that have `key`: one at most, for a primary index.
    #[inline]
    #[must_use]
    pub fn get<R: Hash + Eq + ?Sized>(&self, key: &R) -> &'a [Entity<C>]
    where
        K: Borrow<R>,
    {
        let World { watch, storage, .. } = self.store.world();
        let indices = watch.indices_of(info_of::<C, T>().slot());
        let Some(index) = indices.get(self.number) else { return &[] };
        let holders = Keyed::<K>::get(index, storage, key)
            .or_else(|| Keyed::<K, RawId>::get(index, storage, key));
        typed_ids(holders.expect("`declare` found it"))
    }
}

impl<C: SharedContext, T: Component<C>, K: 'static, const N: usize> Lend
    for Indexed<'static, C, T, K, N>
{
    type Part = C::Owner;
    type State = usize;
    type Item<'a> = Indexed<'a, C, T, K, N>;

    fn declare(claims: &mut Vec<Claim>) -> Result<usize, String> {
        let component = info_of::<C, T>();
        claims.push(Claim::within::<C>(Use::Read(component)));
        let indices = IndexList::declared_by(component);
        let mut fitting = (0..indices.len())
            .filter(|&at| Keyed::<K>::fits(&indices[at]) || Keyed::<K, RawId>::fits(&indices[at]));
        fitting.nth(N).ok_or_else(|| {
            let key = short_name(std::any::type_name::<K>());
            let which = if N == 0 { String::new() } else { format!(" number {N}") };
            format!(
                "`{component}` has no index{which} with keys of type `{key}`; write \
                 `Indexed<{}, {component}, K>` with the type of an indexed field",
                C::NAME
            )
        })
    }

    fn lend<'a>(number: &'a mut usize, loan: Loan<'a, C::Owner>) -> Self::Item<'a> {
        // SAFETY: an index reads no value but its component's.
        Indexed { store: unsafe { loan.store::<C>() }, number: *number, key: PhantomData }
    }
}

impl<C, T, K, const N: usize> fmt::Debug for Indexed<'_, C, T, K, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Indexed").finish_non_exhaustive()
    }
}
