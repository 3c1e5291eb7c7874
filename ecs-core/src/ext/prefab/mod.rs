//! Entities as a value, from which a context gets any number of copies.
//!
//! A [`Prefab`] comes from a bundle, from living entities, or from a file. Any context of its type
//! can spawn it.

#[cfg(feature = "serde")]
mod file;
#[cfg(feature = "serde")]
mod library;
mod plan;
mod spawn;
mod value;

#[cfg(feature = "serde")]
pub use file::Save;

use super::hierarchy;
use crate::base::id::RawId;
use crate::context::bundle::check_shape;
use crate::error::OrRaise;
use crate::storage::{PartRef, Permit, SendIfShared};
use crate::world::World;
use crate::{Bundle, Commands, Context, Entity, EntityMut, Error, NewEntity, Store, ValueIn};
use indexmap::IndexSet;
use plan::Plan;
use spawn::Spawn;
use std::borrow::Borrow;
use std::fmt;
use std::sync::Arc;
use value::{Entry, Member, Value};

/// One or more entities, outside any context. Cloning it is cheap.
///
/// A spawn makes all of them or none. Ids that lead to an entity of the prefab lead to its copy:
/// relations, parents, and any field that is a `GameEntity`, or an `Option` or a `Vec` of it. An id
/// that lies deeper, or behind a type alias, is found if its component is `Serialize` and
/// `Deserialize`, or comes from a file. Otherwise it stays as it is.
///
/// ```
/// use ecs_core::{prefab::Prefab, prelude::*};
/// # context!(Game);
/// # #[derive(Component, Clone)] #[context(Game)] struct Health(i32);
/// # #[derive(Component, Clone)] #[context(Game)] struct Enemy;
///
/// let orc = Prefab::new((Health(30), Enemy));
/// let mut game = GameContext::new();
/// orc.spawn_batch(&mut game, 100);
///
/// let chief = orc.spawn_with(&mut game, (Health(90),));
/// assert!(chief.is_enemy() && chief.health().0 == 90);
/// ```
pub struct Prefab<C>(SendIfShared<C, Arc<Plan>>);

impl<C: Context> Prefab<C> {
    fn of(plan: Plan) -> Self {
        Self(SendIfShared::new(Arc::new(plan)))
    }

    fn plan(&self) -> &Plan {
        &self.0.0
    }

    /// One entity with the components of a bundle. Ids inside those stay as they are.
    ///
    /// # Panics
    /// If one of the components is not `Clone`.
    #[track_caller]
    #[must_use]
    pub fn new<B: Bundle<C>>(bundle: B) -> Self {
        const { check_shape::<C, B>() };
        let mut values = Vec::new();
        bundle.for_each_value(&mut |PartRef(value)| values.push(value));
        if let Some(value) = values.iter().find(|value| !value.info().value.is_clone()) {
            panic!(
                "cannot make a prefab with `{}`: it is not `Clone`; derive `Clone` for it, or give \
                 it to `spawn_with`",
                value.info()
            );
        }
        let entries = values.into_iter().map(|value| Entry::new(Value::clone_of(value), |_| None));
        let member = Member { entries: entries.collect() };
        // First, or a panic in a `Drop` would leak the prefab.
        drop(bundle);
        Self::of(Plan::new(&[member]))
    }

    /// Copies of some entities, in the order given, and then of their other descendants.
    ///
    /// A copy whose parent is not among them has none. Listeners are left out, and so are transient
    /// components that are not `Clone`. Any other id that leads outside keeps its meaning in
    /// `context`. In another context it is dead, and so a relation that holds it is refused.
    ///
    /// # Errors
    /// [`Error::Dead`], [`Error::NotClone`], or [`Error::EmptyPrefab`] if there is no id.
    pub fn extract(
        context: &Store<C>,
        ids: impl IntoIterator<Item: Borrow<Entity<C>>>,
    ) -> Result<Self, Error> {
        extract(context.world(), ids.into_iter().map(|id| id.borrow().raw).collect()).map(Self::of)
    }

    /// How many entities one spawn makes. It is at least one.
    #[must_use]
    #[expect(clippy::len_without_is_empty, reason = "no prefab is empty")]
    pub fn len(&self) -> usize {
        self.plan().len()
    }

    /// Creates a copy of each of its entities, and gives the first.
    ///
    /// Watchers hear of it as if each were made by `create_entity` and `add`.
    ///
    /// # Panics
    /// If that is refused; see [`try_spawn`](Self::try_spawn).
    #[track_caller]
    pub fn spawn<'a>(&self, context: &'a mut Store<C>) -> C::EntityMut<'a> {
        self.try_spawn(context).or_raise()
    }

    /// Like [`spawn`](Self::spawn).
    ///
    /// # Errors
    /// [`Error::UniqueTaken`] or [`Error::DuplicateKey`]; or [`Error::DeadTarget`] if a relation or
    /// a link leads out of the prefab, to an entity that is not alive in this context. Then no
    /// entity has been created.
    pub fn try_spawn<'a>(&self, context: &'a mut Store<C>) -> Result<C::EntityMut<'a>, Error> {
        let world = context.world_mut();
        world.defaults.settle();
        let first = Spawn::new(self.plan(), world, 1).run_once(world)?;
        Ok(EntityMut::continuing(world, first).into())
    }

    /// Like [`spawn`](Self::spawn), but gives the ids of all the copies, in the prefab's order.
    ///
    /// # Panics
    /// If that is refused; see [`try_spawn`](Self::try_spawn).
    #[track_caller]
    pub fn spawn_all(&self, context: &mut Store<C>) -> Vec<Entity<C>> {
        self.try_spawn_all(context).or_raise()
    }

    /// Like [`spawn_all`](Self::spawn_all).
    ///
    /// # Errors
    /// As [`try_spawn`](Self::try_spawn).
    pub fn try_spawn_all(&self, context: &mut Store<C>) -> Result<Vec<Entity<C>>, Error> {
        let world = context.world_mut();
        world.defaults.settle();
        Spawn::new(self.plan(), world, 1).run(world)
    }

    /// Like [`spawn`](Self::spawn), but the first entity gets the components of `overrides`, in place
    /// of the prefab's or beside them. What they replace is neither checked nor ever written.
    ///
    /// # Panics
    /// If that is refused; see [`try_spawn_with`](Self::try_spawn_with).
    #[track_caller]
    pub fn spawn_with<'a>(
        &self,
        context: &'a mut Store<C>,
        overrides: impl Bundle<C>,
    ) -> C::EntityMut<'a> {
        self.try_spawn_with(context, overrides).or_raise()
    }

    /// Like [`spawn_with`](Self::spawn_with).
    ///
    /// # Errors
    /// As [`try_spawn`](Self::try_spawn), or whatever
    /// [`try_create_with`](Store::try_create_with) would say of `overrides`.
    pub fn try_spawn_with<'a>(
        &self,
        context: &'a mut Store<C>,
        overrides: impl Bundle<C>,
    ) -> Result<C::EntityMut<'a>, Error> {
        let world = context.world_mut();
        world.defaults.settle();
        let first = Spawn::new(self.plan(), world, 1).run_with(world, overrides)?;
        Ok(EntityMut::continuing(world, first).into())
    }

    /// Spawns it `count` times, and gives the first entity of each copy.
    ///
    /// # Panics
    /// If that is refused; see [`try_spawn_batch`](Self::try_spawn_batch).
    #[track_caller]
    pub fn spawn_batch(&self, context: &mut Store<C>, count: usize) -> Vec<Entity<C>> {
        self.try_spawn_batch(context, count).or_raise()
    }

    /// Like [`spawn_batch`](Self::spawn_batch).
    ///
    /// # Errors
    /// As [`try_spawn`](Self::try_spawn), if any copy is refused. Then none has been made.
    pub fn try_spawn_batch(
        &self,
        context: &mut Store<C>,
        count: usize,
    ) -> Result<Vec<Entity<C>>, Error> {
        if count == 0 {
            return Ok(Vec::new());
        }
        let world = context.world_mut();
        world.defaults.settle();
        let mut ids = Spawn::new(self.plan(), world, count).run(world)?;
        ids.truncate(count);
        Ok(ids)
    }
}

fn extract(world: &World, mut ids: IndexSet<RawId>) -> Result<Plan, Error> {
    ids.iter().try_for_each(|&id| world.check_alive(id, "extract", None))?;
    let mut pending = Vec::new();
    for given in 0..ids.len() {
        pending.extend(hierarchy::children(world, ids[given]).rev());
        while let Some(id) = pending.pop() {
            // One that was given has its own turn.
            if ids.insert(id) {
                pending.extend(hierarchy::children(world, id).rev());
            }
        }
    }
    let mut members = Vec::with_capacity(ids.len());
    for &id in &ids {
        let mut entries = Vec::new();
        for value in world.storage.components_of(id) {
            let component = value.info();
            if component.value.is_clone() {
                entries.push(Entry::new(Value::clone_of(value), |id| ids.get_index_of(&id)));
            } else if !component.transient {
                return Err(Error::NotClone { entity: Some(world.entity(id)), component });
            }
        }
        entries.retain(|entry| !entry.has_outside_parent());
        members.push(Member { entries });
    }
    if members.is_empty() {
        return Err(Error::EmptyPrefab);
    }
    Ok(Plan { home: Some(Arc::downgrade(world.watch.token())), ..Plan::new(&members) })
}

/// Prefabs. A spawn that needs an entity which has died is skipped and counted, and creates nothing.
impl<C: Context> Commands<C> {
    /// Queues [`Prefab::spawn`], and names the first entity.
    #[track_caller]
    pub fn spawn(&mut self, prefab: &Prefab<C>) -> NewEntity<C> {
        let plan = Arc::clone(&prefab.0.0);
        self.create_by(Permit::for_confined(), move |world| {
            Ok(Spawn::new(&plan, world, 1).run_once(world)?)
        })
    }

    /// Queues [`Prefab::spawn_with`], and names the first entity.
    #[track_caller]
    pub fn spawn_with<B: Bundle<C> + ValueIn<C::Threading>>(
        &mut self,
        prefab: &Prefab<C>,
        overrides: B,
    ) -> NewEntity<C> {
        let plan = Arc::clone(&prefab.0.0);
        self.create_by(Permit::for_value::<C, B>(), move |world| {
            Ok(Spawn::new(&plan, world, 1).run_with(world, overrides)?)
        })
    }
}

impl<C> Clone for Prefab<C> {
    fn clone(&self) -> Self {
        Self(SendIfShared::new(Arc::clone(&self.0.0)))
    }
}

impl<C: Context> fmt::Debug for Prefab<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Prefab");
        fields.field("len", &self.len()).field("components", &self.plan().components).finish()
    }
}
