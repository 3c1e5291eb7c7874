//! The load of an exact save. Each context is built and checked on the side, and then takes the
//! place of the present one as in a restore.

use super::converted::Converted;
use crate::base::panics::Panics;
use crate::save::draft::{Draft, Read, Reading};
use crate::save::names::Names;
use crate::save::report::Loaded;
use crate::save::{LoadOptions, SaveError, exact};
use crate::world::{Export, Import, World};
use std::mem;

/// Each context's export, or else why this is an ordinary load.
type Sections = Result<Vec<Export>, &'static str>;

/// What becomes of a refusal's cause, since a user who loads has other remedies than one who saves.
type Explain = fn(String) -> String;

pub(super) fn for_a_load(cause: String) -> String {
    format!(
        "its exact section is refused, since {cause}; make the saver's systems and watchers before \
         the load, or do without the section by `LoadOptions::restart`"
    )
}

pub(super) fn sections(options: &LoadOptions, read: &Read<'_>) -> Result<Sections, SaveError> {
    let drafts = read.contexts.iter().map(|(draft, _)| draft);
    let reasons = [
        (drafts.clone().any(|draft| draft.section.is_none()), "the save is not exact"),
        (options.additive, "the load is additive"),
        (options.restart, "the load restarts"),
        (read.version < options.version, "the save is from an earlier version of the program"),
        (!read.skipped.is_empty(), "the load leaves something out"),
    ];
    if let Some((_, reason)) = reasons.into_iter().find(|reason| reason.0) {
        return Ok(Err(reason));
    }
    let exports = drafts.map(|draft| {
        exact::read(draft.section.as_deref().unwrap_or_default())
            .map_err(|cause| SaveError::invalid(for_a_load(cause)).in_context(draft.world.name))
    });
    let exports = exports.collect::<Result<Option<_>, _>>()?;
    Ok(exports.ok_or("the save is from another release of ecs-core"))
}

pub(super) fn prepare(
    contexts: Vec<(Draft<'_>, Names)>,
    exports: Vec<Export>,
    explain: Explain,
) -> Result<Vec<(Import, Loaded)>, SaveError> {
    let prepare = |(draft, names): (Draft<'_>, _), export| {
        let world = draft.world;
        let mut converted = Converted::new(draft, names, false)?;
        world.complete_install(&mut converted.columns);
        converted.check(world, false)?;
        let mut scratch = World::new(world.context, world.name, world.locality);
        scratch.as_one(|scratch, panics| converted.install(scratch, panics));
        match world.import(mem::take(&mut scratch.storage), export) {
            Ok(import) => Ok((import, converted.into_report(world))),
            Err(cause) => Err(SaveError::invalid(explain(cause))),
        }
    };
    let prepared = contexts.into_iter().zip(exports).map(|(context, export)| {
        let name = context.0.world.name;
        prepare(context, export).map_err(|error| error.in_context(name))
    });
    prepared.collect()
}

pub(super) fn commit(mut worlds: Vec<&mut World>, prepared: Vec<(Import, Loaded)>) -> Vec<Loaded> {
    worlds.iter_mut().zip(&prepared).for_each(|(world, (import, _))| world.prepare_import(import));
    let (imports, loaded): (Vec<_>, _) = prepared.into_iter().unzip();
    let mut panics = Panics::default();
    worlds.into_iter().zip(imports).for_each(|(world, import)| world.adopt(import, &mut panics));
    panics.resume();
    loaded
}

/// Does all that can refuse an exact save which has just been written and read, and changes nothing.
pub(in crate::save) fn rehearse(reading: Reading<'_>) -> Result<(), SaveError> {
    let options = reading.options;
    let read = reading.finish()?;
    let exports = sections(options, &read)?.expect("the save is exact, and of this release");
    prepare(read.contexts, exports, |cause| cause).map(drop)
}
