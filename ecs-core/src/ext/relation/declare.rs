//! How the derive describes a component's relations.
#![allow(missing_docs)]

use super::Targets;
use super::upkeep::Relations;
use crate::base::id::RawId;
use crate::storage::ValueRef;
use crate::storage::component::{Declared, Table, info_of};
use crate::watch::{Few, IndexList, Keyed, Naming};
use crate::world::World;
use crate::world::extension::Attached;
use crate::{Component, Context, Entity, ValueIn};

/// What becomes of a holder when its target is destroyed. Where several of its fields lead to
/// that target, the last of these decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum OnDestroy {
    /// For a field that is one id, this means `Remove`.
    TakeOut,
    Remove,
    Destroy,
}

/// What one `#[relation]` says.
#[derive(Clone, Copy, Debug)]
pub struct Rule {
    /// The position of its index among the component's.
    pub index: usize,
    pub on_destroy: OnDestroy,
    pub is_acyclic: bool,
}

/// Is shown the relation fields of a value.
pub trait Visitor<C: Context> {
    fn field<F: Targets<C>>(&mut self, rule: Rule, field: &F);
}

/// A component with relations.
pub trait Related<C: Context>: Component<C> {
    /// The positions of their indices, each with whether a value always has exactly one key there.
    const INDICES: &'static [(usize, bool)];

    fn visit(&self, visitor: &mut impl Visitor<C>);
    /// Calls [`take_out`] on each.
    fn take_out(&mut self, target: Entity<C>);
}

pub fn take_out<C: Context, F: Targets<C>>(field: &mut F, target: Entity<C>) {
    field.take_out(target);
}

pub const fn is_one_id<C: Context, F: Targets<C>>() -> bool {
    F::IS_ONE
}

struct EachTarget<F>(F);

impl<C: Context, F: FnMut(Rule, Entity<C>)> Visitor<C> for EachTarget<F> {
    #[inline(always)]
    fn field<T: Targets<C>>(&mut self, mut rule: Rule, field: &T) {
        if T::IS_ONE {
            rule.on_destroy = rule.on_destroy.max(OnDestroy::Remove);
        }
        field.ids().iter().for_each(|&target| self.0(rule, target));
    }
}

/// Calls `visit` with each target that `value` has in the index at `position`.
fn each_key<C: Context, T: Related<C>>(
    value: &T,
    position: usize,
    mut visit: impl FnMut(Entity<C>),
) {
    value.visit(&mut EachTarget(|rule: Rule, target| {
        if rule.index == position {
            visit(target);
        }
    }));
}

impl IndexList {
    /// Declares the index of a relation, which is at `position`.
    pub fn relation<C: Context, T: Related<C>>(
        &mut self,
        naming: Naming<Entity<C>>,
        position: usize,
        is_primary: bool,
    ) where
        Entity<C>: ValueIn<C::Threading>,
    {
        let sole_target = move |value: &T| {
            let mut sole = None;
            each_key(value, position, |target| sole = Some(target));
            sole.expect("the field is one id")
        };
        if is_primary {
            self.computed::<C, T, _, RawId>(naming, sole_target);
        } else if T::INDICES.contains(&(position, true)) {
            self.computed::<C, T, _, Few<RawId>>(naming, sole_target);
        } else {
            self.several::<C, T, _>(naming, move |value, keys| {
                each_key(value, position, |target| keys.push(target));
            });
        }
    }
}

type TargetVisitor<'a> = &'a mut dyn FnMut(Rule, RawId);

/// How code that does not know a component's type handles its relations.
pub(super) struct RelationAccess {
    pub indices: &'static [(usize, bool)],
    pub each_target: fn(ValueRef<'_>, TargetVisitor<'_>),
    /// Those that lead to a target, in the index at a position.
    pub holders: fn(&World, usize, RawId) -> &[RawId],
    /// Takes a holder, and then the target.
    pub take_out: fn(&mut World, RawId, RawId),
}

fn holders<C: Context, T: Related<C>>(world: &World, index: usize, target: RawId) -> &[RawId] {
    let (index, key) = (&world.watch.indices_of(info_of::<C, T>().slot())[index], target.typed());
    Keyed::<Entity<C>, Few<RawId>>::get(index, &world.storage, &key)
        .or_else(|| Keyed::<Entity<C>, RawId>::get(index, &world.storage, &key))
        .expect("the derive declares an index for each relation")
}

impl<C: Context, T: Related<C>> Declared<C, T> {
    pub const fn relations(self) -> Self {
        self.attach(Table::of(&const { Attached(&Relations) })).attach(Table::of(
            &const {
                RelationAccess {
                    indices: T::INDICES,
                    each_target: |value, visit| {
                        let visit = |rule, target: Entity<C>| visit(rule, target.raw);
                        value.expect::<T>().visit(&mut EachTarget(visit));
                    },
                    holders: holders::<C, T>,
                    take_out: |world, holder, target| {
                        let change = |value: &mut T| value.take_out(target.typed());
                        world.update(T::declared(), holder, change).expect("the index lists it");
                    },
                }
            },
        ))
    }
}
