//! Operations on many entities or components. Each is a loop over the write path, during which
//! callbacks' commands wait, and a panic in user code does not stop the rest.

use super::{Mode, Proposed, Recipients, World};
use crate::base::id::RawId;
use crate::base::panics::Panics;
use crate::storage::component::Cleanup;
use crate::storage::{AHEAD, Column, ValueRef};
use crate::{ComponentInfo, Error};
use std::mem;

/// How many ids of a batch to destroy are taken from its iterator at a time.
const BLOCK: usize = 1024;

impl World {
    /// Runs `operation` on each entity that `select` lists, and that still lives at its turn. It
    /// must not be refused.
    fn for_each_selected(
        &mut self,
        select: impl FnOnce(&Self, &mut Vec<RawId>),
        mut operation: impl FnMut(&mut Self, RawId) -> Result<(), Box<Error>>,
    ) {
        let mut ids = mem::take(&mut self.spare.ids);
        ids.clear();
        select(self, &mut ids);
        self.as_one(|world, panics| {
            for &id in &ids {
                if world.storage.entities().contains(id) {
                    panics.run(|| operation(world, id).expect("it qualified when it was selected"));
                }
            }
            world.spare.ids = ids;
        });
    }

    pub fn destroy_all(&mut self) {
        let mut ids = mem::take(&mut self.spare.ids);
        ids.clear();
        ids.extend(self.storage.entities().iter());
        self.as_one(|world, panics| {
            world.destroy_each(&ids, panics);
            world.spare.ids = ids;
        });
    }

    /// Skips the ids that are dead when their turn comes, and returns how many it destroyed.
    pub fn destroy_batch(&mut self, ids: impl Iterator<Item = RawId>) -> usize {
        let (before, mut destroyed) = (self.storage.entities().len(), 0);
        let (mut ids, mut block) = (ids.fuse(), mem::take(&mut self.spare.ids));
        self.as_one(|world, panics| {
            loop {
                block.clear();
                let filled = panics.run(|| block.extend(ids.by_ref().take(BLOCK)));
                world.destroy_each(&block, panics);
                if filled.is_none() || block.len() < BLOCK {
                    break;
                }
            }
            world.spare.ids = block;
            destroyed = before - world.storage.entities().len();
        });
        destroyed
    }

    fn destroy_each(&mut self, ids: &[RawId], panics: &mut Panics) {
        for (at, &id) in ids.iter().enumerate() {
            if let Some(&later) = ids.get(at + AHEAD) {
                self.storage.prefetch_destroy(later, ids[at + AHEAD / 2]);
            }
            if self.storage.entities().contains(id) {
                panics.run(|| self.destroy_prefetched(id));
            }
        }
    }

    fn holders(&self, component: &'static ComponentInfo, ids: &mut Vec<RawId>) {
        self.storage.holders(component.slot()).for_each(|id| ids.push(id));
    }

    pub fn remove_from_all(&mut self, component: &'static ComponentInfo) -> Result<(), Error> {
        if !self.extensions.followers(component.slot()).is_empty() {
            let mut holders = self.storage.holders(component.slot());
            holders.try_for_each(|id| self.check_removal(id, component))?;
        }
        self.remove_from_holders(component);
        Ok(())
    }

    fn remove_from_holders(&mut self, component: &'static ComponentInfo) {
        self.for_each_selected(
            |world, ids| world.holders(component, ids),
            |world, id| world.remove(id, component, None),
        );
    }

    /// Does what each component's `cleanup` option says, in order of name.
    pub fn clean_up(&mut self) {
        let mut after = None;
        while let Some(component) = self.next_to_clean(after) {
            match component.cleanup {
                Some(Cleanup::Destroy) => {
                    self.for_each_selected(
                        |world, ids| world.holders(component, ids),
                        Self::destroy,
                    );
                }
                _ => self.remove_from_holders(component),
            }
            after = Some(component.name);
        }
    }

    /// The first component whose name comes after `after` and that has something to clean up.
    pub fn next_to_clean(&self, after: Option<&str>) -> Option<&'static ComponentInfo> {
        let pools = self.cleanup_slots.iter().map(|&slot| &self.storage.pools()[slot]);
        pools
            .filter(|pool| pool.len() > 0)
            .map(|pool| pool.info())
            .find(|info| Some(info.name) > after)
    }

    pub fn remove_all(&mut self, id: RawId) -> Result<(), Error> {
        self.check_alive(id, "remove the components of", None)?;
        let mut components: Vec<_> =
            self.storage.components_of(id).into_iter().map(ValueRef::info).collect();
        self.as_one(|world, panics| {
            // One that is refused while another is there is tried again.
            let mut left = usize::MAX;
            while mem::replace(&mut left, components.len()) > components.len() {
                components.retain(|&info| {
                    matches!(panics.run(|| world.remove(id, info, None)), Some(Err(_)))
                });
            }
        });
        Ok(())
    }

    pub fn clone_entity(&mut self, id: RawId) -> Result<RawId, Error> {
        self.check_alive(id, "clone", None)?;
        let values = self.storage.components_of(id);
        for &value in &values {
            let component = value.info();
            if !component.value.is_clone() {
                return Err(Error::NotClone { entity: Some(self.entity(id)), component });
            }
            self.check(&Proposed { component, values: &[value], to: Recipients::New })?;
        }
        let copy = |value: ValueRef<'_>| {
            let mut column = Column::new(value.info());
            column.push_clone(value);
            column
        };
        let copies: Vec<Column> = values.into_iter().map(copy).collect();
        let mut clone = id;
        self.as_one(|world, panics| {
            clone = world.create();
            world.defaults.settle();
            for mut column in copies {
                let written = column
                    .pop()
                    .and_then(|value| panics.run(|| world.write(clone, value, Mode::Add)));
                if let Some(Err(error)) = written {
                    // Only a `Clone` that changes a primary key can get past the check above.
                    panics.run(|| error.raise());
                }
            }
        });
        Ok(clone)
    }
}
