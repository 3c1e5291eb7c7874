//! Refuses a write that would close a cycle of `acyclic` relations.

use super::declare::Rule;
use super::upkeep::Kind;
use crate::Error;
use crate::base::id::RawId;
use crate::storage::ValueRef;
use crate::world::World;
use foldhash::HashSet;

/// Walks what `value` leads to, unless nothing leads to `holder`. So a chain grows at either end
/// in constant time.
pub(super) fn check(
    world: &World,
    kind: Kind,
    holder: RawId,
    value: ValueRef<'_>,
) -> Result<(), Error> {
    let is_target = kind.any_holder(world, holder).is_some();
    let (mut seen, mut pending, mut closing) = (HashSet::default(), Vec::new(), None);
    (kind.access.each_target)(value, &mut |rule, target| {
        if !rule.is_acyclic || closing.is_some() {
            return;
        }
        let mut next = Some(target);
        while let Some(id) = next {
            if id == holder {
                return closing = Some(target);
            }
            if is_target && seen.insert(id) {
                kind.each_target(&world.storage, id.index, |Rule { is_acyclic, .. }, further| {
                    pending.extend(is_acyclic.then_some(further));
                });
            }
            next = pending.pop();
        }
    });
    closing.map_or(Ok(()), |target| {
        let (entity, target) = (world.entity(holder), world.entity(target));
        Err(Error::RelationCycle { entity, component: kind.component, target })
    })
}
