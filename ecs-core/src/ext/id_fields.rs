//! The fields of a component that are ids, for code that must rewrite them without knowing its type.
#![allow(missing_docs)]

use crate::base::id::RawId;
use crate::storage::OwnedValue;
use crate::storage::component::{Declared, Table};
use crate::{Context, Entity};
use std::any::Any;

/// A component with fields that may be ids of the context `C`.
pub trait IdFields<C>: 'static {
    /// Calls [`visit_ids`] on each.
    fn visit_ids(&mut self, visit: &mut dyn FnMut(&mut Entity<C>));
}

/// Visits nothing unless `field` is an id of `C`, or an `Option` or a `Vec` of those.
#[inline]
pub fn visit_ids<C: Context>(field: &mut dyn Any, visit: &mut dyn FnMut(&mut Entity<C>)) {
    if let Some(id) = field.downcast_mut::<Entity<C>>() {
        visit(id);
    } else if let Some(Some(id)) = field.downcast_mut::<Option<Entity<C>>>() {
        visit(id);
    } else if let Some(ids) = field.downcast_mut::<Vec<Entity<C>>>() {
        ids.iter_mut().for_each(visit);
    }
}

type IdVisitor<'a> = &'a mut dyn FnMut(&mut RawId);

/// The table by which a component's description leads to its `IdFields`.
#[derive(Clone, Copy)]
pub(super) struct IdAccess(pub fn(&mut OwnedValue<'_>, IdVisitor<'_>));

impl<C: Context, T: IdFields<C>> Declared<C, T> {
    pub const fn id_fields(self) -> Self {
        self.attach(Table::of(
            &const {
                IdAccess(|value, visit| {
                    value.expect_mut::<T>().visit_ids(&mut |id| visit(&mut id.raw));
                })
            },
        ))
    }
}
