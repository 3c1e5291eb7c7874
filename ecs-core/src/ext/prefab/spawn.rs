//! Makes copies of a prefab in a context: all that can be refused first, and then the writes.
//!
//! The copies of the first member get the first ids, those of the second the next, and so on.

use super::plan::Plan;
use super::value::{Destination, Entry};
use crate::base::id::RawId;
use crate::base::panics::Panics;
use crate::context::bundle::{Adder, check_shape};
use crate::error::OrRaise;
use crate::ext::requirement::requirements_of;
use crate::storage::{Column, OwnedValue, PartRef, Parts, ValueRef, raw_ids};
use crate::world::{Mode, Proposed, Recipients, World};
use crate::{Bundle, ComponentInfo, Context, Entity, Error};
use std::iter;
use std::sync::Arc;

/// A spawn that is being prepared.
pub(super) struct Spawn<'a> {
    plan: &'a Plan,
    /// How many copies.
    count: usize,
    is_foreign: bool,
    /// The components of the first member that the caller gives in place of the prefab's.
    overridden: Vec<&'static ComponentInfo>,
    /// Values that were made in advance, since they had to be checked or could fail: a position in
    /// `Plan::rest`, and a value for each copy. In order of position.
    made: Vec<(usize, Column)>,
}

type GiveOverrides<'a> = &'a mut dyn FnMut(&mut World, RawId, &mut Panics);

impl<'a> Spawn<'a> {
    #[inline]
    pub fn new(plan: &'a Plan, world: &World, count: usize) -> Self {
        let is_foreign = plan
            .home
            .as_ref()
            .is_some_and(|home| home.as_ptr() != Arc::as_ptr(world.watch.token()));
        Self { plan, count, is_foreign, overridden: Vec::new(), made: Vec::new() }
    }

    /// Lets no id lead out of the prefab.
    #[cfg(feature = "serde")]
    pub fn isolated(self) -> Self {
        Self { is_foreign: true, ..self }
    }

    /// Gives the ids of all the new entities.
    pub fn run<C>(mut self, world: &mut World) -> Result<Vec<Entity<C>>, Error> {
        if let Err(error) = self.check(world, &[]) {
            // First, or a panic in a `Drop` would leak the error.
            drop(self);
            return Err(error);
        }
        Ok(self.write(world, &mut |_, _, _| {}))
    }

    /// Like `run` for one copy. Gives the id of its first entity.
    pub fn run_once(self, world: &mut World) -> Result<RawId, Error> {
        let ([values], []) = (&self.plan.constants[..], &self.plan.rest[..]) else {
            return Ok(self.run::<()>(world)?[0].raw);
        };
        let values = values.iter().map(|entry| entry.value.get());
        let is_watched = world.watch.hears_creation()
            || !values.clone().all(|value| world.storage.is_unwatched(value.info()));
        if is_watched {
            return Ok(self.run::<()>(world)?[0].raw);
        }
        // One entity that nothing can refuse and nobody hears of.
        let (id, mut panics) = (world.create(), Panics::default());
        write_clones(world, id, values, &mut panics);
        world.finish(panics);
        Ok(id)
    }

    /// Like `run` for one copy, whose first entity gets `overrides`. Gives that one's id.
    pub fn run_with<C: Context, B: Bundle<C>>(
        mut self,
        world: &mut World,
        overrides: B,
    ) -> Result<RawId, Error> {
        const { check_shape::<C, B>() };
        let mut values = Vec::with_capacity(B::COUNT);
        overrides.for_each_value(&mut |PartRef(value)| values.push(value));
        self.overridden.extend(values.iter().map(|value| value.info()));
        if let Err(error) = self.check(world, &values) {
            // First, or a panic in a `Drop` would leak the error.
            drop((overrides, self));
            return Err(error);
        }
        let mut overrides = Some(overrides);
        let ids = self.write::<C>(world, &mut |world, id, panics| {
            let overrides = overrides.take().expect("they are given once");
            Parts::give(overrides, &mut Adder { world, id, panics });
        });
        Ok(ids[0].raw)
    }

    #[inline]
    fn is_used(&self, member: usize, component: &'static ComponentInfo) -> bool {
        member > 0 || !self.overridden.contains(&component)
    }

    fn check(&mut self, world: &mut World, overrides: &[ValueRef<'_>]) -> Result<(), Error> {
        let (plan, mut has_keys) = (self.plan, false);
        for &component in &plan.components {
            if !world.storage.is_unwatched(component) {
                world.slot(component);
                has_keys |= world.has_keys(component);
            }
        }
        for &value in overrides {
            let component = value.info();
            world.check_addition(&Proposed { component, values: &[value], to: Recipients::New })?;
        }
        for target in plan.outside.iter().filter(|at| self.is_used(at.holder, at.component)) {
            if self.is_foreign || !world.storage.entities().contains(target.id) {
                let (component, target) = (target.component, world.entity(target.id));
                return Err(Error::DeadTarget { entity: None, component, target });
            }
        }
        if !plan.rest.is_empty() {
            self.make_in_advance(world, has_keys)?;
        }
        if has_keys { self.check_keys(world, overrides) } else { Ok(()) }
    }

    fn make_in_advance(&mut self, world: &World, has_keys: bool) -> Result<(), Error> {
        let Self { plan, count, is_foreign, .. } = *self;
        let mut ids = Vec::new();
        for (position, (member, entry)) in plan.rest.iter().enumerate() {
            let is_checked = has_keys && world.has_keys(entry.info());
            if !self.is_used(*member, entry.info()) || (!is_checked && entry.is_cloned(is_foreign))
            {
                continue;
            }
            if ids.is_empty() {
                ids.extend(world.storage.entities().upcoming().take(self.total()));
            }
            let mut column = Column::new(entry.info());
            // Last first, since they are taken from the end.
            for copy in (0..count).rev() {
                let id_of = &|member| ids[member * count + copy];
                entry.push_copy(Destination { id_of, is_foreign }, &mut column)?;
            }
            self.made.push((position, column));
        }
        Ok(())
    }

    fn check_keys(&self, world: &World, overrides: &[ValueRef<'_>]) -> Result<(), Error> {
        for &component in self.plan.components.iter().filter(|&&info| world.has_keys(info)) {
            let mut values = overrides.to_vec();
            values.retain(|value| value.info() == component);
            for member in 0..self.plan.len() {
                let own = self.constants_of(member).filter(|value| value.info() == component);
                // A second copy of a constant clashes already.
                values.extend(own.flat_map(|value| iter::repeat_n(value, self.count.min(2))));
            }
            for (_, column) in self.made.iter().filter(|made| made.1.info() == component) {
                values.extend((0..self.count).map(|row| column.get(row)));
            }
            world.check_keys(&Proposed { component, values: &values, to: Recipients::New })?;
        }
        Ok(())
    }

    fn total(&self) -> usize {
        self.plan.len().saturating_mul(self.count)
    }

    #[inline]
    fn constants_of(&self, member: usize) -> impl Iterator<Item = ValueRef<'a>> {
        let values = self.plan.constants[member].iter().map(|entry| entry.value.get());
        values.filter(move |value| self.is_used(member, value.info()))
    }

    /// A panic in user code stops no other write, unless it leaves entities uncreated.
    fn write<C>(mut self, world: &mut World, overrides: GiveOverrides<'_>) -> Vec<Entity<C>> {
        // Whichever side requires the other's components goes second, so that no default comes between.
        let overrides_last =
            self.overridden.iter().any(|info| requirements_of(info).next().is_some());
        if self.count > 1 {
            world.storage.reserve_entities(self.total());
        }
        let mut ids = Vec::with_capacity(self.total());
        world.storage.file_if_overdue();
        world.as_one(|world, panics| {
            for member in 0..self.plan.len() {
                if self.count > 1 {
                    self.create_many(world, member, &mut ids, panics);
                    continue;
                }
                let id = create(world, panics);
                ids.push(id.typed());
                if member == 0 && !overrides_last {
                    overrides(world, id, panics);
                }
                write_clones(world, id, self.constants_of(member), panics);
            }
            if !self.plan.rest.is_empty() && ids.len() == self.total() {
                self.write_rest(world, raw_ids(&ids), panics);
            }
            if overrides_last {
                overrides(world, ids[0].raw, panics);
            }
        });
        ids
    }

    /// Creates all copies of one member, with its constants.
    fn create_many<C>(
        &self,
        world: &mut World,
        member: usize,
        ids: &mut Vec<Entity<C>>,
        panics: &mut Panics,
    ) {
        let (values, start) = (Vec::from_iter(self.constants_of(member)), ids.len());
        if !world.watch.hears_creation()
            && world.storage.quick_clone_many(&values, self.count, ids, panics)
        {
            return;
        }
        let (mut columns, made) = world.storage.clone_in_advance(&values, self.count, panics);
        for _ in 0..made {
            let id = create(world, panics);
            ids.push(id.typed());
            world.defaults.settle();
            for clone in columns.iter_mut().filter_map(Column::pop) {
                panics.run(|| put(world, id, clone));
            }
        }
        let new = &raw_ids(ids)[start..];
        let is_whole =
            |id: &RawId| values.iter().all(|at| world.storage.has(at.info().slot(), id.index));
        if !panics.any() || new.iter().all(is_whole) {
            world.storage.file_clones(&values, self.count, new);
        }
    }

    fn write_rest(&mut self, world: &mut World, ids: &[RawId], panics: &mut Panics) {
        let mut made = std::mem::take(&mut self.made).into_iter().peekable();
        let Self { plan, count, is_foreign, .. } = *self;
        for (position, (member, entry)) in plan.rest.iter().enumerate() {
            if !self.is_used(*member, entry.info()) {
                continue;
            }
            let mut column = made.next_if(|made| made.0 == position).map(|made| made.1);
            for (copy, &id) in ids[member * count..][..count].iter().enumerate() {
                let id_of = &|member| ids[member * count + copy];
                let made = column.as_mut().and_then(Column::pop);
                panics
                    .run(|| write_copy(world, id, entry, Destination { id_of, is_foreign }, made));
            }
        }
    }
}

/// Creates an entity, even if a callback panics on hearing of it.
#[inline]
fn create(world: &mut World, panics: &mut Panics) -> RawId {
    if !world.watch.hears_creation() {
        return world.storage.create();
    }
    panics.run(|| world.sweep());
    let id = world.storage.create();
    world.announce_created(id, panics);
    id
}

/// Only a `Clone` that changes a key or a relation can get past the checks, and be refused here.
#[inline]
fn put(world: &mut World, id: RawId, value: OwnedValue<'_>) {
    // A requirement may have added a default value.
    world.write(id, value, Mode::Replace).or_raise();
}

#[inline(never)]
fn put_clone(world: &mut World, id: RawId, value: ValueRef<'_>) {
    value.with_clone(|clone| put(world, id, clone));
}

#[inline]
fn write_clones<'v>(
    world: &mut World,
    id: RawId,
    values: impl Iterator<Item = ValueRef<'v>>,
    panics: &mut Panics,
) {
    for value in values {
        panics.run(|| {
            if !world.storage.quick_add_clone(id, value) {
                put_clone(world, id, value);
            }
        });
    }
}

#[inline]
fn write_copy(
    world: &mut World,
    id: RawId,
    entry: &Entry,
    to: Destination<'_>,
    made: Option<OwnedValue<'_>>,
) {
    match made {
        Some(value) => put(world, id, value),
        None => entry.with_copy(to, |copy| put(world, id, copy)),
    }
}
