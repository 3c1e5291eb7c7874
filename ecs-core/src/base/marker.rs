//! The type that names a context, and what a context may hold.

use crate::{EntityMut, EntityRef, Store};
use std::fmt::Debug;
use std::ops::{Deref, DerefMut};

/// The marker of a context, such as `Game`. [`context!`](crate::context!) implements it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a context",
    note = "declare one with `context!(pub Game);` and name it as `Game`"
)]
pub trait Context: Sized + 'static {
    /// The marker's name.
    const NAME: &'static str;
    /// [`Shared`], or [`Local`] for `context!(Ui, local)`.
    type Threading: Threading;
    /// `GameContext`.
    type Owner: DerefMut<Target = Store<Self>> + From<Store<Self>> + 'static;
    /// `GameEntityRef`.
    type EntityRef<'a>: Deref<Target = EntityRef<'a, Self>>
        + From<EntityRef<'a, Self>>
        + Copy
        + Debug;
    /// `GameEntityMut`.
    type EntityMut<'a>: DerefMut<Target = EntityMut<'a, Self>> + From<EntityMut<'a, Self>> + Debug;
}

/// Whether a context may cross threads: [`Shared`] or [`Local`].
pub trait Threading: sealed::Threading + 'static {}

/// A context that is `Send + Sync`. Its components must be too, and its closures `Send`.
#[derive(Debug)]
pub enum Shared {}

/// A context that stays on its thread, and so may hold anything.
#[derive(Debug)]
pub enum Local {}

impl Threading for Shared {}
impl Threading for Local {}

/// A component or key that a context of threading `M` may hold: `Send + Sync`, unless it is local.
pub trait ValueIn<M>: sealed::Value<M> + 'static {}

impl<T: Send + Sync + 'static> ValueIn<Shared> for T {}
impl<T: 'static> ValueIn<Local> for T {}

/// A closure that a context of threading `M` may hold: `Send`, unless it is local.
pub trait ClosureIn<M>: sealed::Closure<M> + 'static {}

impl<T: Send + 'static> ClosureIn<Shared> for T {}
impl<T: 'static> ClosureIn<Local> for T {}

/// A context's `Send` and `Sync` rest on these bounds, so nobody may add an impl.
mod sealed {
    use super::{Local, Shared};

    pub trait Threading {}
    impl Threading for Shared {}
    impl Threading for Local {}

    pub trait Value<M> {}
    impl<T: Send + Sync> Value<Shared> for T {}
    impl<T> Value<Local> for T {}

    pub trait Closure<M> {}
    impl<T: Send> Closure<Shared> for T {}
    impl<T> Closure<Local> for T {}
}
