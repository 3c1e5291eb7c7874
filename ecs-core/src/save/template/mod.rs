//! Reads a file for a prefab: into values that belong to no context, with `extends` resolved.
//!
//! `outline` follows the text, `layers` reads a value that overrides others, and `recipe` keeps what
//! is needed to make a value again.

mod layers;
mod outline;
mod recipe;

pub(super) use outline::{EXTENDS, Outline, note_entry, read_entry};
pub(crate) use recipe::{Parsed, Recipe};

use super::draft::{Read, Reading};
use super::id::Written;
use super::{LoadOptions, SaveError, SaveErrorKind, file, parse};
use crate::ComponentInfo;
use crate::base::id::RawId;
use crate::storage::{Column, Entities, Rows};
use crate::world::World;
use std::num::NonZeroU32;
use std::path::Path;

/// One entity of a file.
pub(crate) struct Listed {
    /// What a message calls it: its label, its id, or `#3`.
    pub name: String,
    pub has_label: bool,
    /// The position of the entity that it extends. Following these leads to no cycle.
    pub base: Option<usize>,
    /// The components that it names itself. `None` takes out what its base has.
    pub values: Vec<(&'static ComponentInfo, Option<Parsed>)>,
}

/// A file that has been read.
pub(crate) struct Listing {
    /// Inside values, each has the id whose index is its position, in the last generation.
    pub entities: Vec<Listed>,
    /// The ids that lead out of the file and are not bound, each with what the file has for it.
    pub strays: Vec<(RawId, String)>,
    /// The ids that the program has bound.
    pub bound: Entities,
}

pub(crate) fn read_file(options: &LoadOptions, path: &Path) -> Result<Vec<u8>, SaveError> {
    file::read(path, options.max_bytes)
}

/// `world` is a new one, of the prefab's context.
pub(crate) fn read(
    world: &mut World,
    options: &LoadOptions,
    bytes: &[u8],
    path: Option<&Path>,
) -> Result<Listing, SaveError> {
    file::check_size(bytes.len() as u64, options.max_bytes)?;
    let options = options.clone().additive();
    options.conversions.iter().for_each(|conversion| _ = conversion.info.slot());
    world.add_new_pools();
    // No bound id is then the same as one of the file's.
    world.storage.adopt_entities(Entities::default().with_floor(NonZeroU32::MAX));

    let mut reading = Reading::new(&options, &[world], bytes.len());
    reading.outline = Some(Outline::default());
    parse::bytes(&mut reading, bytes, path.and_then(file::text_format))?;
    let mut outline = reading.outline.take().expect("it was put there");
    if let Some(error) = outline.deferred.take() {
        return Err(error.in_context(world.name));
    }
    let bases = outline.entities.iter().map(|entity| outline.position_of(entity.base.as_ref()?));
    let bases = Vec::from_iter(bases);
    let Read { mut contexts, version, .. } = reading.finish()?;
    if options.migrations.iter().any(|step| step.context == world.context && version < step.before)
    {
        let cause = "it needs a migration, which runs only in a context; load it into a new one, \
                     and `extract` the prefab from that";
        return Err(SaveError::new(SaveErrorKind::Migration, cause));
    }

    let (draft, names) = contexts.pop().expect("one context was read");
    let listed = |(position, written): (usize, &Option<Written>)| Listed {
        name: names.describe(position),
        has_label: matches!(written, Some(Written::Label(_))),
        base: bases.get(position).copied().flatten(),
        values: Vec::new(),
    };
    let mut entities = Vec::from_iter(names.listed.iter().enumerate().map(listed));
    for (entity, entries) in entities.iter_mut().zip(outline.entities) {
        entity.values.extend(entries.values.into_values());
    }
    // A binary save has no outline.
    for Rows { indices, mut values } in draft.columns.into_values() {
        for &position in indices.iter().rev() {
            let mut one = Column::new(values.info());
            one.push_owned(values.pop().expect("each holder has a value"));
            entities[position as usize].values.push((one.info(), Some(Parsed::of(one))));
        }
    }
    let strays = names.mapped.iter().filter(|at| at.1.index as usize >= entities.len());
    let strays = strays.map(|(written, &id)| (id, written.to_string())).collect();
    Ok(Listing { entities, strays, bound: bound_ids(&options, world) })
}

fn bound_ids(options: &LoadOptions, world: &World) -> Entities {
    let mut generations = Vec::new();
    for &(_, _, id) in options.bound.iter().filter(|at| at.0 == world.context) {
        let index = id.index as usize;
        generations.resize(generations.len().max(index + 1), 0);
        generations[index] = id.generation.get().max(generations[index]);
    }
    Entities::from_parts(generations, Vec::new()).expect("no id is listed as free")
}
