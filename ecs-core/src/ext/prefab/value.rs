//! One component of a prefab's entity, and the ids inside it.

use crate::base::id::RawId;
use crate::ext::hierarchy::Link;
use crate::ext::id_fields::IdAccess;
use crate::ext::relation;
#[cfg(feature = "serde")]
use crate::save::template::{Parsed, Recipe};
use crate::storage::{Column, Confined, OwnedValue, Permit, ValueRef};
use crate::{ComponentInfo, Error};
use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::sync::Arc;

/// What an id means to the component that holds it.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Role {
    /// It may be dead.
    #[default]
    Plain,
    /// It must be alive.
    Target,
    /// It must be alive, and the holder is a part of it: its child, or destroyed with it.
    Owner,
}

/// An id that a value holds, once or more.
#[derive(Clone, Copy)]
pub(super) struct Reference {
    /// As the kept value has it.
    pub id: RawId,
    pub role: Role,
    /// Whether it lies anywhere that only serde reaches.
    is_nested: bool,
}

/// What is shared by all the entities that inherit a value, and by the prefabs picked from a file.
pub(super) struct Value {
    /// It holds the one value.
    kept: Confined<Column>,
    /// By id.
    pub references: Vec<Reference>,
    pub link: Option<Link>,
    fields: Option<IdAccess>,
    #[cfg(feature = "serde")]
    recipe: Option<Recipe>,
}

/// A value, and where its ids lead for one entity.
#[derive(Clone)]
pub(super) struct Entry {
    pub value: Arc<Value>,
    /// For each of its references, the position of an entity of the prefab, or `None` for outside.
    pub members: Vec<Option<usize>>,
}

/// One entity of a prefab.
#[derive(Clone, Default)]
pub(super) struct Member {
    /// Each component once.
    pub entries: Vec<Entry>,
}

/// Where the ids of one copy of a prefab lead.
#[derive(Clone, Copy)]
pub(super) struct Destination<'a> {
    /// The id of the member at a position.
    pub id_of: &'a dyn Fn(usize) -> RawId,
    /// Whether the ids that lead outside the prefab are another context's, and so must become dead.
    pub is_foreign: bool,
}

impl Value {
    /// `value` is of a type that is `Clone`.
    pub fn clone_of(value: ValueRef<'_>) -> Self {
        let mut column = Column::new(value.info());
        column.push_clone(value);
        #[cfg(feature = "serde")]
        return Self::parsed(Parsed::of(column));
        #[cfg(not(feature = "serde"))]
        Self::new(column, &[])
    }

    #[cfg(feature = "serde")]
    pub fn parsed(Parsed { value, ids, recipe }: Parsed) -> Self {
        let mut value = Self::new(value, &ids);
        if value.needs_recipe() {
            value.recipe = recipe.or_else(|| {
                let spare = Column::new(value.info());
                let Parsed { value: kept, recipe, .. } =
                    Parsed::of(std::mem::replace(&mut *value.kept, spare));
                *value.kept = kept;
                recipe
            });
        }
        value
    }

    /// `serialized` lists the ids that serde sees in the one value of `column`.
    fn new(mut column: Column, serialized: &[RawId]) -> Self {
        let info = column.info();
        let (mut value, fields) = (column.pop().expect("it has a value"), info.tables().next());
        // For each id, how many more of it serde sees than the fields hold.
        let mut found = BTreeMap::<RawId, (isize, Role)>::new();
        serialized.iter().for_each(|&id| found.entry(id).or_default().0 += 1);
        if let Some(IdAccess(visit)) = fields {
            visit(&mut value, &mut |id| found.entry(*id).or_default().0 -= 1);
        }
        let mut note = |id, is_owner| {
            let role = &mut found.entry(id).or_default().1;
            *role = (*role).max(if is_owner { Role::Owner } else { Role::Target });
        };
        relation::each_target_and_fate(value.as_ref(), &mut note);
        let link = Link::of(value.as_ref()).inspect(|link| note(link.parent, true));
        let reference = |(id, (unreached, role))| Reference { id, role, is_nested: unreached > 0 };
        let mut kept = Column::new(info);
        kept.push_owned(value);
        kept.shrink_to_fit();
        Self {
            kept: Confined::new(Permit::for_component(info), kept),
            references: found.into_iter().map(reference).collect(),
            link,
            fields: fields.copied(),
            #[cfg(feature = "serde")]
            recipe: None,
        }
    }

    #[inline]
    pub fn info(&self) -> &'static ComponentInfo {
        self.kept.info()
    }

    #[inline]
    pub fn get(&self) -> ValueRef<'_> {
        self.kept.get(0)
    }

    #[cfg(feature = "serde")]
    fn needs_recipe(&self) -> bool {
        !self.info().value.is_clone() || self.references.iter().any(|at| at.is_nested)
    }

    /// Whether it can be made with any ids inside.
    #[cfg(feature = "serde")]
    pub fn can_be_copied(&self) -> bool {
        !self.needs_recipe() || self.recipe.is_some()
    }
}

impl Entry {
    /// `position_of` finds the member that has an id.
    pub fn new(value: Value, position_of: impl Fn(RawId) -> Option<usize>) -> Self {
        let members = value.references.iter().map(|at| position_of(at.id)).collect();
        Self { value: Arc::new(value), members }
    }

    #[inline]
    pub fn info(&self) -> &'static ComponentInfo {
        self.value.info()
    }

    pub fn references(&self) -> impl Iterator<Item = (&Reference, Option<usize>)> {
        self.value.references.iter().zip(self.members.iter().copied())
    }

    /// The member that an id of the kept value leads to.
    #[inline]
    pub fn member_for(&self, id: RawId) -> Option<usize> {
        self.members[self.value.references.binary_search_by_key(&id, |at| at.id).ok()?]
    }

    /// Whether it links its entity to a parent that is not in the prefab.
    pub fn has_outside_parent(&self) -> bool {
        self.value.link.is_some_and(|link| self.member_for(link.parent).is_none())
    }

    /// Whether every copy is a plain clone.
    pub fn is_constant(&self) -> bool {
        self.members.is_empty() && self.info().value.is_clone()
    }

    /// Whether a copy can be made by a clone and a change of its fields, which cannot fail.
    pub fn is_cloned(&self, is_foreign: bool) -> bool {
        let mut references = self.references();
        self.info().value.is_clone()
            && !references.any(|(at, member)| at.is_nested && (is_foreign || member.is_some()))
    }

    #[inline]
    fn map(&self, id: RawId, to: Destination<'_>) -> RawId {
        match self.member_for(id) {
            Some(member) => (to.id_of)(member),
            None if to.is_foreign => RawId { generation: NonZeroU32::MAX, ..id },
            None => id,
        }
    }

    /// Hands a copy to `receiver`. It must be one that `is_cloned`.
    #[inline]
    pub fn with_copy(&self, to: Destination<'_>, receiver: impl FnOnce(OwnedValue<'_>)) {
        self.value.get().with_clone(|mut copy| {
            if let Some(IdAccess(visit)) = self.value.fields {
                visit(&mut copy, &mut |id| *id = self.map(*id, to));
            }
            receiver(copy);
        });
    }

    /// Appends a copy to `column`.
    #[cfg_attr(not(feature = "serde"), allow(clippy::unnecessary_wraps))]
    pub fn push_copy(&self, to: Destination<'_>, column: &mut Column) -> Result<(), Error> {
        #[cfg(feature = "serde")]
        if let Some(recipe) = self.value.recipe.as_ref().filter(|_| !self.is_cloned(to.is_foreign))
        {
            return Ok(recipe.make(&|id| self.map(id, to), column)?);
        }
        self.with_copy(to, |copy| column.push_owned(copy));
        Ok(())
    }
}
