//! Component values whose types are known only at run time.

use crate::ComponentInfo;
use crate::storage::ValueRef;
use std::any::TypeId;
use std::fmt;

/// A borrowed component of any type, from [`EntityRef::components`](crate::EntityRef::components).
///
/// `Debug` prints the value if its type is `Debug`, and else the type's name.
///
/// ```
/// # use ecs_core::prelude::*;
/// # context!(Game);
/// #[derive(Component, Debug)]
/// #[context(Game)]
/// struct Health(i32);
///
/// let mut game = GameContext::new();
/// let orc = game.create_entity().add_health(3).id();
/// let lines: Vec<String> = (game.entity(orc).components())
///     .map(|component| format!("{}: {component:?}", component.info().name()))
///     .collect();
/// assert_eq!(lines, ["health: Health(3)"]);
/// ```
#[derive(Clone, Copy)]
pub struct AnyComponent<'a>(pub(crate) ValueRef<'a>);

impl<'a> AnyComponent<'a> {
    /// What is known about its type.
    #[must_use]
    pub fn info(self) -> &'static ComponentInfo {
        self.0.info()
    }

    /// The value, if it is a `T`.
    #[must_use]
    pub fn downcast_ref<T: 'static>(self) -> Option<&'a T> {
        (self.info().value.id() == TypeId::of::<T>()).then(|| self.0.expect())
    }
}

impl fmt::Debug for AnyComponent<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
