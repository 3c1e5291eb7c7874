//! A component whose default value an extension can add, without knowing its type.

use crate::storage::OwnedValue;
use crate::storage::component::info_of;
use crate::{Component, ComponentInfo, Context};

type Receiver<'a> = &'a mut dyn FnMut(OwnedValue<'_>);

#[derive(Debug)]
pub(super) struct DefaultValue {
    component: fn() -> &'static ComponentInfo,
    give: fn(Receiver<'_>),
}

impl DefaultValue {
    pub const fn of<C: Context, T: Component<C> + Default>() -> Self {
        Self {
            component: info_of::<C, T>,
            give: |receiver| OwnedValue::with(T::declared(), T::default(), receiver),
        }
    }

    pub fn component(&self) -> &'static ComponentInfo {
        (self.component)()
    }

    pub fn give(&self, mut receiver: impl FnMut(OwnedValue<'_>)) {
        (self.give)(&mut receiver);
    }
}
