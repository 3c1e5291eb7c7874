//! What a save holds, borrowed from a context or a snapshot, in the one order in which it is written.

use super::{SaveError, SaveErrorKind};
use crate::ComponentInfo;
use crate::base::id::RawId;
use crate::storage::{self, Entities, Place, ValueRef, Values};
use crate::world::World;
use crate::world::WorldImage;

pub(super) struct State<'a> {
    pub name: &'static str,
    pub entities: &'a Entities,
    /// The components in use that are not transient, by name.
    pub columns: Vec<Holders<'a>>,
    /// What an exact save adds.
    pub section: Option<Vec<u8>>,
}

/// One component's holders, by ascending index.
pub(super) struct Holders<'a> {
    pub indices: Vec<u32>,
    /// Where the value of each lies.
    pub places: Vec<Place>,
    pub values: &'a Values,
}

impl<'a> Holders<'a> {
    fn new(pool: storage::Holders<'a>, extent: usize) -> Self {
        let len = pool.values.len();
        let (mut indices, mut places) = (Vec::with_capacity(len), Vec::with_capacity(len));
        for (first, ids) in pool.runs() {
            indices.extend(ids.iter().map(|id| id.index));
            places.extend((0..ids.len()).map(|row| first.plus(row)));
        }
        // Not `is_sorted`, which stops early and so is not vectorised.
        let is_sorted =
            indices.iter().zip(&indices[1..]).fold(true, |sorted, (a, b)| sorted & (a < b));
        if !is_sorted && len < extent / 16 {
            let mut pairs: Vec<_> = indices.into_iter().zip(places).collect();
            pairs.sort_unstable_by_key(|pair| pair.0);
            (indices, places) = pairs.into_iter().unzip();
        } else if !is_sorted {
            let mut by_index = vec![Place::NONE; extent];
            indices
                .drain(..)
                .zip(places)
                .for_each(|(index, place)| by_index[index as usize] = place);
            indices.extend((0..).zip(&by_index).filter(|at| *at.1 != Place::NONE).map(|at| at.0));
            by_index.retain(|&place| place != Place::NONE);
            places = by_index;
        }
        Self { indices, places, values: pool.values }
    }

    pub fn info(&self) -> &'static ComponentInfo {
        self.values.info()
    }

    pub fn value(&self, position: usize) -> ValueRef<'a> {
        self.values.get(self.places[position])
    }
}

impl<'a> State<'a> {
    pub fn of_world(world: &'a World) -> Self {
        let pools = world.storage.pools_by_name().map(|(_, pool)| world.storage.holders_of(pool));
        Self::new(world.name, world.storage.entities(), pools)
    }

    pub fn of_part(part: &'a WorldImage) -> Self {
        Self::new(part.name, part.storage.entities(), part.storage.holders_by_name())
    }

    fn new(
        name: &'static str,
        entities: &'a Entities,
        pools: impl Iterator<Item = storage::Holders<'a>>,
    ) -> Self {
        let saved = pools.filter(|pool| {
            let info = pool.values.info();
            pool.values.len() > 0 && !info.transient && !info.derived
        });
        let columns = saved.map(|pool| Holders::new(pool, entities.extent()));
        Self { name, entities, columns: columns.collect(), section: None }
    }

    /// The ids that are issued next, in order. The indices above all others follow, so the first
    /// of those is listed only if it comes after a retired one, which nothing else would show.
    pub fn free(&self) -> impl Iterator<Item = RawId> {
        self.entities.free().iter().rev().copied().chain(self.first_after_retired())
    }

    /// The id at the first new index, if the index before it is retired.
    pub fn first_after_retired(&self) -> Option<RawId> {
        let (ids, index) = (self.entities, self.entities.extent() as u32);
        let last = index.checked_sub(1).filter(|_| self.retired() > 0)?;
        let is_retired = ids.at(last).is_none() && ids.free().iter().all(|id| id.index != last);
        is_retired.then(|| RawId { index, generation: ids.floor() })
    }

    /// How many indices have used up their generations.
    pub fn retired(&self) -> usize {
        self.entities.extent() - self.entities.len() - self.entities.free().len()
    }

    /// The error for a component, or for its value at a position, that cannot be written.
    pub fn refuse(&self, column: &Holders<'_>, position: Option<usize>, cause: &str) -> SaveError {
        let error = SaveError::new(SaveErrorKind::Unsupported, cause);
        let error = error.in_context(self.name).in_component(column.info().name);
        match position.and_then(|position| self.entities.at(column.indices[position])) {
            Some(id) => error.on_entity(id),
            None => error,
        }
    }

    /// Refuses a state that would be saved with something left out, or could not be loaded.
    pub fn check(&self, to_be_loaded: bool) -> Result<(), SaveError> {
        for column in &self.columns {
            let info = column.info();
            let lacks = match (info.saver(), info.loader()) {
                (None, None) if to_be_loaded => "`Serialize` and `Deserialize`",
                (None, _) => "`Serialize`",
                (_, None) if to_be_loaded => "`Deserialize`",
                _ if to_be_loaded && info.name == super::text_write::ID => {
                    let cause = "an entity's own id is saved under that name; \
                                 choose another with `#[component(name = \"..\")]`";
                    return Err(self.refuse(column, None, cause));
                }
                _ => continue,
            };
            let cause = format!(
                "`{info}` is in use and lacks {lacks}; derive that, \
                 or leave it out with `#[component(transient)]`"
            );
            return Err(self.refuse(column, None, &cause));
        }
        Ok(())
    }
}

/// Refuses contexts that a save could not tell apart.
pub(super) fn check_distinct(names: impl Iterator<Item = &'static str>) -> Result<(), SaveError> {
    let mut names: Vec<_> = names.collect();
    names.sort_unstable();
    match names.windows(2).find(|pair| pair[0] == pair[1]) {
        Some(pair) => {
            let cause = "two of the contexts have this name; rename one, or save them apart";
            Err(SaveError::new(SaveErrorKind::Unsupported, cause).in_context(pair[0]))
        }
        None => Ok(()),
    }
}
