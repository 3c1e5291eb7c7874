//! The steps of a load: read, check, migrate, and only then change the contexts.

mod check;
mod commit;
mod migrate;
mod staged;

pub(super) use check::{check_keys, has_keys};

use super::draft::{Read, Reading};
use super::state::check_distinct;
use super::{LoadOptions, LoadReport, SaveError};
use crate::panics::Panics;
use crate::world::World;
use staged::Staged;

/// The save names at most `most` ids.
pub(super) fn run(
    options: &LoadOptions,
    mut worlds: Vec<&mut World>,
    most: usize,
    read: &mut dyn FnMut(&mut Reading<'_>) -> Result<(), SaveError>,
) -> Result<LoadReport, SaveError> {
    check_distinct(worlds.iter().map(|world| world.name))?;
    for conversion in &options.conversions {
        conversion.info.slot();
    }
    worlds.iter_mut().for_each(|world| world.add_new_pools());
    let shared: Vec<&World> = worlds.iter().map(|world| &**world).collect();
    let mut reading = Reading::new(options, &shared, most);
    read(&mut reading)?;
    let Read { contexts, version, skipped } = reading.finish()?;

    let mut staged = Vec::new();
    for (draft, names) in contexts {
        let world = draft.world;
        let stage = || {
            let mut staged = Staged::new(draft, names, options.additive)?;
            staged.migrate(world, options, version)?;
            staged.check(world, options.additive).map(|()| staged)
        };
        staged.push(stage().map_err(|error: SaveError| error.in_context(world.name))?);
    }

    let (mut panics, mut contexts) = (Panics::default(), Vec::new());
    for (world, staged) in worlds.into_iter().zip(staged) {
        contexts.extend(panics.run(|| staged.commit(world, options.additive)));
    }
    panics.resume();
    Ok(LoadReport { version, skipped, contexts })
}
