//! What a parameter of a system is, and those that lend a whole part.

use super::claim::{Claim, Use};
use crate::base::panics::Panics;
use crate::{Context, ContextApi, Error, Shared, Store};
use std::any::Any;
use std::ops::{Deref, DerefMut};

/// A parameter by which a function declares what it touches, so that a
/// [parallel feature](crate::Feature::parallel) can run it beside others.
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

    /// # Safety
    /// `part` must come from a mutable borrow that lasts for `'a`, and have passed the test of each
    /// claim that `declare` made. Meanwhile it may be used only under claims that do not clash
    /// with those. This may be any thread.
    unsafe fn lend<'a>(state: &'a mut Self::State, part: *mut Self::Part) -> Self::Item<'a>;

    fn step(_: Step, _: &mut Self::State, _: &mut Self::Part, _: &mut Panics) -> Result<(), Error> {
        Ok(())
    }
}

/// A context that may be lent to other threads.
pub trait SharedContext: Context<Threading = Shared, Owner: Sync> {}

impl<C: Context<Threading = Shared, Owner: Sync>> SharedContext for C {}

/// # Safety
/// As for `Lend::lend`, with a claim within the context.
#[inline]
pub(super) unsafe fn store_of<'a, C: SharedContext>(part: *mut C::Owner) -> &'a Store<C> {
    // SAFETY: the claim's test found that the part is its store and nothing more. Being `Sync` as
    // well, it has no cell through which a shared borrow could change the store.
    unsafe { &*part.cast::<Store<C>>() }
}

impl<G: ContextApi<Context: SharedContext>> Lend for &'static G {
    type Part = G;
    type State = ();
    type Item<'a> = &'a G;

    fn declare(claims: &mut Vec<Claim>) -> Result<(), String> {
        claims.push(Claim::within::<G::Context>(Use::ReadAll));
        Ok(())
    }

    unsafe fn lend<'a>((): &'a mut (), part: *mut G) -> Self::Item<'a> {
        // SAFETY: every write clashes with the claim, and the context is `Sync`.
        unsafe { &*part }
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

    unsafe fn lend<'a>((): &'a mut (), part: *mut T) -> Self::Item<'a> {
        // SAFETY: every write clashes with the claim, and `T` is `Sync`.
        DataRef(unsafe { &*part })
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

    unsafe fn lend<'a>((): &'a mut (), part: *mut T) -> Self::Item<'a> {
        // SAFETY: every other use clashes with the claim, and `T` is `Send`.
        DataMut(unsafe { &mut *part })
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
