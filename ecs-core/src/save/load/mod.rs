//! The steps of a load: read, check, migrate, and only then change the contexts.

mod check;
mod commit;
mod converted;
mod exact;
mod migrate;

pub(super) use check::check_keys;
pub(super) use exact::rehearse;

use super::draft::{Read, Reading};
use super::state::check_distinct;
use super::{LoadOptions, LoadReport, SaveError};
use crate::base::panics::Panics;
use crate::world::World;
use converted::Converted;
use std::mem;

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
    let mut tables = Vec::from_iter(worlds.iter_mut().map(|at| mem::take(&mut at.spare.tables)));
    let shared: Vec<&World> = worlds.iter().map(|world| &**world).collect();
    let mut reading = Reading::new(options, &shared, most);
    read(&mut reading)?;
    let read = reading.finish()?;
    let why_not_exact = match exact::sections(options, &read)? {
        Ok(sections) => {
            let Read { contexts, version, skipped } = read;
            let prepared = exact::prepare(contexts, sections, exact::for_a_load)?;
            let contexts = exact::commit(worlds, prepared);
            return Ok(LoadReport { version, skipped, contexts, why_not_exact: None });
        }
        Err(reason) => Some(reason),
    };
    let Read { contexts, version, skipped } = read;

    let mut converted = Vec::new();
    for ((draft, names), tables) in contexts.into_iter().zip(&mut tables) {
        let world = draft.world;
        let convert = || {
            let mut converted = Converted::new(draft, names, options.additive)?;
            world.complete_install(&mut converted.columns);
            converted.migrate(world, options, version, tables)?;
            converted.check(world, options.additive).map(|()| converted)
        };
        converted.push(convert().map_err(|error: SaveError| error.in_context(world.name))?);
    }

    let (mut panics, mut contexts) = (Panics::default(), Vec::new());
    for ((world, converted), tables) in worlds.into_iter().zip(converted).zip(tables) {
        world.spare.tables = tables;
        contexts.extend(panics.run(|| converted.commit(world, options)));
    }
    panics.resume();
    Ok(LoadReport { version, skipped, contexts, why_not_exact })
}
