//! A read of one component, through a whole context or through a system's view.

use super::{Lookup, Query};
use crate::storage::Entities;
use crate::storage::component::info_of;
use crate::watch::Watchers;
use crate::{Component, ComponentInfo, Context, Entity, Matcher, Store};
use std::ops::Deref;

/// Lends a context's structure, and the values of one component. Other threads may be writing the
/// other components, so it never hands out the `Store`.
#[allow(missing_debug_implementations)]
pub struct ReadScope<'a, C> {
    store: &'a Store<C>,
    component: &'static ComponentInfo,
}

impl<C> Clone for ReadScope<'_, C> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<C> Copy for ReadScope<'_, C> {}

impl<'a, C: Context> ReadScope<'a, C> {
    /// # Safety
    /// During `'a` the store must keep its structure, and nothing may write the component.
    #[inline(always)]
    pub(super) unsafe fn new(store: &'a Store<C>, component: &'static ComponentInfo) -> Self {
        Self { store, component }
    }

    #[inline(always)]
    pub(crate) fn entities(self) -> &'a Entities {
        self.store.world().storage.entities()
    }

    #[inline(always)]
    pub(crate) fn watch(self) -> &'a Watchers {
        &self.store.world().watch
    }

    /// Whether the living entity at `index` matches.
    #[inline]
    pub(crate) fn matches(self, matcher: &Matcher<C>, index: u32) -> bool {
        matcher.expr.matches(&self.store.world().storage, index)
    }

    fn store_for<T: Component<C>>(self) -> &'a Store<C> {
        assert!(info_of::<C, T>() == self.component, "a scope lends only its own component");
        self.store
    }

    pub(crate) fn query<T: Component<C>>(self) -> Query<'a, C, (Entity<C>, &'static T)> {
        self.store_for::<T>().query()
    }

    pub(crate) fn lookup<T: Component<C>>(self) -> Lookup<'a, C, &'static T> {
        self.store_for::<T>().lookup()
    }
}

/// What can lend a [`ReadScope`]. Users cannot name it.
pub trait Readable<C> {
    /// # Panics
    /// If this may not read the component, which the message says that a `reader` needs.
    #[track_caller]
    fn read_scope(&self, component: &'static ComponentInfo, reader: &str) -> ReadScope<'_, C>;
}

impl<C: Context> Readable<C> for Store<C> {
    #[inline(always)]
    fn read_scope(&self, component: &'static ComponentInfo, _: &str) -> ReadScope<'_, C> {
        // SAFETY: the whole store is borrowed.
        unsafe { ReadScope::new(self, component) }
    }
}

/// `GameContext`, and references.
impl<C, P: Deref<Target: Readable<C>>> Readable<C> for P {
    #[inline(always)]
    fn read_scope(&self, component: &'static ComponentInfo, reader: &str) -> ReadScope<'_, C> {
        P::Target::read_scope(self, component, reader)
    }
}
