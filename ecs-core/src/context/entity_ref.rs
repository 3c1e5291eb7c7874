//! Reading one entity.

use crate::base::id::RawId;
use crate::matcher::Expr;
use crate::storage::component::info_of;
use crate::storage::{SendIfShared, Storage};
use crate::{AnyComponent, AnyEntity, Component, ComponentInfo, Context, Entity, Error, Matcher};
use std::fmt;

/// Reads one entity. `GameEntityRef` dereferences to it, and adds the generated readers.
///
/// Filters, listeners and callbacks may be handed one whose entity has been destroyed. It has no
/// components. `Debug` lists the components, with their values where those are `Debug`.
pub struct EntityRef<'a, C> {
    storage: SendIfShared<C, &'a Storage>,
    id: RawId,
    alive: bool,
    /// For the key of an index: the matcher whose components it may read.
    scope: Option<&'a Expr>,
}

impl<'a, C: Context> EntityRef<'a, C> {
    #[inline(always)]
    pub(crate) fn new(storage: &'a Storage, id: RawId) -> Self {
        Self {
            storage: SendIfShared::new(storage),
            id,
            alive: storage.entities().contains(id),
            scope: None,
        }
    }

    pub(crate) fn within(self, scope: &'a Expr) -> Self {
        Self { scope: Some(scope), ..self }
    }

    /// Its id.
    #[inline(always)]
    #[must_use]
    pub fn id(&self) -> Entity<C> {
        self.id.typed()
    }

    /// Whether it has not been destroyed.
    #[inline(always)]
    #[must_use]
    pub fn is_alive(&self) -> bool {
        self.alive
    }

    /// Whether it has a `T`.
    #[inline(always)]
    #[track_caller]
    #[must_use]
    pub fn has<T: Component<C>>(&self) -> bool {
        self.get::<T>().is_some()
    }

    /// Its `T`, if it has one.
    #[inline(always)]
    #[track_caller]
    #[must_use]
    pub fn get<T: Component<C>>(&self) -> Option<&'a T> {
        let declared = T::declared();
        if let Some(scope) = self.scope {
            check_scope(scope, &declared.info, self.id().into());
        }
        if self.alive { self.storage.0.get(declared, self.id.index) } else { None }
    }

    /// All its components, in the order of their names.
    ///
    /// # Panics
    /// In the key of an index, if it has a component that the index's matcher does not name.
    #[track_caller]
    pub fn components(&self) -> impl ExactSizeIterator<Item = AnyComponent<'a>> + use<'a, C> {
        let components = self.storage.0.components_of(self.id);
        if let Some(scope) = self.scope {
            for component in &components {
                check_scope(scope, component.info(), self.id().into());
            }
        }
        components.into_iter().map(AnyComponent)
    }

    /// Whether it matches. One that was destroyed matches as if it had no components.
    #[track_caller]
    #[must_use]
    pub fn matches(&self, matcher: &Matcher<C>) -> bool {
        if let Some(scope) = self.scope {
            matcher.expr.for_each_leaf(&mut |leaf| check_scope(scope, leaf.info, self.id().into()));
        }
        matcher.expr.check_slots(self.storage.0);
        matcher.expr.eval(&|slot| self.alive && self.storage.0.has(slot, self.id.index))
    }
}

#[track_caller]
fn check_scope(scope: &Expr, component: &'static ComponentInfo, entity: AnyEntity) {
    assert!(
        scope.names(component.slot()),
        "cannot read `{component}` on {entity:?} for the key of an index over `{scope:?}`: the \
         index would not hear when it changes; name it in the matcher"
    );
}

#[doc(hidden)]
#[inline(always)]
#[track_caller]
pub fn read<'a, C: Context, T: Component<C>>(entity: &EntityRef<'a, C>) -> &'a T {
    match entity.get() {
        Some(value) => value,
        None => unreadable(entity.id().into(), entity.alive, info_of::<C, T>()),
    }
}

#[cold]
#[inline(never)]
#[track_caller]
fn unreadable(entity: AnyEntity, alive: bool, component: &'static ComponentInfo) -> ! {
    if alive {
        Error::Missing { action: "read", entity: Some(entity), component }.raise()
    }
    Error::Dead { action: "read", entity, component: Some(component) }.raise()
}

impl<C> Clone for EntityRef<'_, C> {
    #[inline]
    fn clone(&self) -> Self {
        *self
    }
}

impl<C> Copy for EntityRef<'_, C> {}

impl<C: Context> fmt::Debug for EntityRef<'_, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} ", self.id())?;
        if !self.alive {
            return f.write_str("(destroyed)");
        }
        // Other components may be lent to a system while the key of an index is computed.
        let mut components = self.storage.0.components_of(self.id);
        components.retain(|value| self.scope.is_none_or(|scope| scope.names(value.info().slot())));
        f.debug_set().entries(components).finish()
    }
}
