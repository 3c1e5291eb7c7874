//! What a parameter of a system is, and those that lend a whole part.

use super::claim::{Claim, Use};
use crate::base::panics::Panics;
use crate::watch::ContextToken;
use crate::world::extension::Extensions;
use crate::{Context, Error, Shared, Store};
use std::any::Any;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

/// A parameter by which a function borrows a part of the contexts. With the Cargo feature
/// `parallel`, such functions can run beside each other.
///
/// | Parameter | Lends |
/// |---|---|
/// | [`QueryView<Game, Q>`](crate::QueryView) | the components of the query `Q` |
/// | [`UniqueRef<Game, T>`](crate::UniqueRef), [`UniqueMut`](crate::UniqueMut), or an `Option` of one | a unique component |
/// | [`Indexed<Game, T>`](crate::Indexed) | an index that `T` declares |
/// | [`&mut Commands<Game>`](crate::Commands) | a buffer that is applied after the system |
/// | [`Inbox<Game, M>`](crate::Inbox), [`Outbox`](crate::Outbox) | messages |
/// | [`DataRef<T>`], [`DataMut`] | a field marked `#[contexts(data)]` |
/// | `&GameContext` | all of a context, to read |
///
/// A function takes up to twelve, from any contexts that are not local. It cannot keep one:
///
/// ```compile_fail
/// # use ecs_core::prelude::*;
/// # context!(Game);
/// # #[derive(Component)] #[context(Game)] struct Health(i32);
/// fn keep(_: QueryView<'static, Game, &mut Health>) {}
/// Feature::<GameContext>::new("game").add(keep);
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a parameter of a system",
    note = "see `ecs_core::SystemParam` for those that can"
)]
pub trait SystemParam: Lend {}

impl<P: Lend> SystemParam for P {}

/// What is done for a system while nothing runs. Each step is taken for all its parameters before
/// the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// Once, before it first runs.
    Attach,
    /// In place of a run, while it is disabled.
    Discard,
    /// Tell the watchers of its writes. Entities must not change until all have been told.
    Report,
    /// Send its messages, and apply what callbacks have queued.
    Send,
    /// Apply its commands.
    Apply,
    /// Let the storage file new rows, if its loops wrote. This waits for the end of the feature, so
    /// that no loop's order depends on what ran beside it.
    File,
}

/// Some of the steps that follow a run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Steps(u8);

impl Steps {
    /// With `step` as well, if it `is_due`.
    #[inline(always)]
    pub(crate) fn with(self, step: Step, is_due: bool) -> Self {
        Self(self.0 | u8::from(is_due) << step as u8)
    }

    #[inline(always)]
    pub(crate) fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    #[inline(always)]
    pub(crate) fn has(self, step: Step) -> bool {
        self.0 & 1 << step as u8 != 0
    }
}

/// Seals [`SystemParam`].
pub trait Lend: 'static {
    /// The context or the data that it is a loan of.
    type Part: Any;
    /// What it keeps from run to run.
    type State: Send + 'static;
    /// Itself, with a shorter lifetime.
    type Item<'a>;

    /// # Errors
    /// Why the system cannot be added, in words.
    fn declare(claims: &mut Vec<Claim>) -> Result<Self::State, String>;

    /// Borrows what `declare` has claimed. This may be on any thread.
    fn lend<'a>(state: &'a mut Self::State, loan: Loan<'a, Self::Part>) -> Self::Item<'a>;

    /// The steps that a run has left it work for. Others may be left out.
    #[inline(always)]
    fn due(_: &Self::State) -> Steps {
        Steps::default()
    }

    fn step(_: Step, _: &mut Self::State, _: &mut Self::Part, _: &mut Panics) -> Result<(), Error> {
        Ok(())
    }
}

/// A context that may be lent to other threads.
pub trait SharedContext: Context<Threading = Shared, Owner: Sync> {}

impl<C: Context<Threading = Shared, Owner: Sync>> SharedContext for C {}

/// A part, lent for `'a` under the claims of one system. Meanwhile other systems may use it under
/// claims that do not clash with those.
#[allow(missing_debug_implementations)]
pub struct Loan<'a, P> {
    part: *mut P,
    /// Some system has a claim within the part, which has been found to be a `Store` and nothing
    /// more. So nobody has it mutably.
    is_store: bool,
    borrow: PhantomData<&'a ()>,
}

impl<'a, P> Loan<'a, P> {
    /// # Safety
    /// `part` must come from a mutable borrow that lasts for `'a`, and all must be as the type says.
    #[inline]
    pub(in crate::query) unsafe fn new(part: *mut P, is_store: bool) -> Self {
        Self { part, is_store, borrow: PhantomData }
    }

    /// # Safety
    /// The result may be used for no values but those that the parameter has claimed.
    #[inline]
    pub(super) unsafe fn store<C: SharedContext<Owner = P>>(&self) -> &'a Store<C> {
        assert!(self.is_store, "a parameter that looks into a context must claim so");
        // SAFETY: the part is its store and nothing more. Being `Sync` as well, it has no cell
        // through which a shared borrow could change the store.
        unsafe { &*self.part.cast::<Store<C>>() }
    }

    /// The context's extensions and its token, which nobody changes while it is lent.
    #[inline]
    pub(crate) fn extensions<C: SharedContext<Owner = P>>(
        &self,
    ) -> (&'a Extensions, &'a Arc<ContextToken>) {
        // SAFETY: neither leads to a component.
        let world = unsafe { self.store::<C>() }.world();
        (&world.extensions, world.watch.token())
    }
}

impl<C: SharedContext<Owner = G>, G: Deref<Target = Store<C>>> Lend for &'static G {
    type Part = G;
    type State = ();
    type Item<'a> = &'a G;

    fn declare(claims: &mut Vec<Claim>) -> Result<(), String> {
        claims.push(Claim::within::<C>(Use::ReadAll));
        Ok(())
    }

    fn lend<'a>((): &'a mut (), loan: Loan<'a, G>) -> Self::Item<'a> {
        // SAFETY: every write clashes with the claim, and the context is `Sync`.
        unsafe { &*loan.part }
    }
}

/// A [parameter](SystemParam) that reads the field of type `T` marked `#[contexts(data)]`.
///
/// ```
/// # use ecs_core::prelude::*;
/// # context!(Game);
/// #[derive(Contexts, Default)]
/// struct Contexts {
///     game: GameContext,
///     #[contexts(data)]
///     dt: f32,
///     #[contexts(data)]
///     log: Vec<f32>,
/// }
///
/// fn record(dt: DataRef<f32>, mut log: DataMut<Vec<f32>>) {
///     log.push(*dt);
/// }
///
/// let mut contexts = Contexts { dt: 0.5, ..Default::default() };
/// Feature::new("game").add(record).execute(&mut contexts);
/// assert_eq!(contexts.log, [0.5]);
/// ```
#[derive(Debug)]
pub struct DataRef<'a, T>(&'a T);

/// Like [`DataRef`], to write.
#[derive(Debug)]
pub struct DataMut<'a, T>(&'a mut T);

impl<T: Sync> Lend for DataRef<'static, T> {
    type Part = T;
    type State = ();
    type Item<'a> = DataRef<'a, T>;

    fn declare(claims: &mut Vec<Claim>) -> Result<(), String> {
        claims.push(Claim::whole::<T>(Use::ReadAll));
        Ok(())
    }

    fn lend<'a>((): &'a mut (), loan: Loan<'a, T>) -> Self::Item<'a> {
        // SAFETY: every write clashes with the claim, and `T` is `Sync`.
        DataRef(unsafe { &*loan.part })
    }
}

impl<T: Send> Lend for DataMut<'static, T> {
    type Part = T;
    type State = ();
    type Item<'a> = DataMut<'a, T>;

    fn declare(claims: &mut Vec<Claim>) -> Result<(), String> {
        claims.push(Claim::whole::<T>(Use::WriteAll));
        Ok(())
    }

    fn lend<'a>((): &'a mut (), loan: Loan<'a, T>) -> Self::Item<'a> {
        // SAFETY: every other use clashes with the claim, and `T` is `Send`.
        DataMut(unsafe { &mut *loan.part })
    }
}

impl<T> Deref for DataRef<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        self.0
    }
}

impl<T> Deref for DataMut<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        self.0
    }
}

impl<T> DerefMut for DataMut<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        self.0
    }
}
