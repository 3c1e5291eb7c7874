//! What has been read of a save so far. The contexts are only borrowed, so nothing can change them.

use super::id::Written;
use super::names::{self, Names, Scope};
use super::options::Conversion;
use super::report::Skipped;
use super::ron_adapter::RonMode;
use super::shape::Checker;
use super::template::Outline;
use super::wire::Wire;
use super::{FORMAT, LoadOptions, SaveError, SaveErrorKind};
use crate::ComponentInfo;
use crate::storage::{Column, Entities, Rows};
use crate::world::World;
use indexmap::IndexMap;
use serde::Deserializer;
use std::collections::{BTreeMap, HashMap};

/// What has been read for one context.
pub(super) struct Draft<'a> {
    pub world: &'a World,
    /// Its components by name and by former name. Filled when the save names the context.
    known: Option<HashMap<&'static str, &'static ComponentInfo>>,
    /// By name. A holder is its position in the file's list of entities, or with `exact` its index.
    pub columns: BTreeMap<&'static str, Rows>,
    /// The ids of a binary save that replaces the context's.
    pub exact: Option<Entities>,
    /// What an exact save adds.
    pub section: Option<Vec<u8>>,
}

pub(super) struct Reading<'a> {
    pub options: &'a LoadOptions,
    pub drafts: Vec<Draft<'a>>,
    pub version: u32,
    /// How often each context, or each component of one, was skipped.
    skipped: IndexMap<(String, Option<String>), usize>,
    /// Why the save was refused, which a deserializer's error cannot carry.
    pub failure: Option<SaveError>,
    /// The names whose values are read from RON in another than the first mode.
    pub ron_modes: HashMap<String, RonMode>,
    /// Only for a prefab, whose text is read entity by entity and not into the drafts.
    pub outline: Option<Outline>,
    scope: Scope,
}

/// A save that has been read to its end.
pub(super) struct Read<'a> {
    pub contexts: Vec<(Draft<'a>, Names)>,
    pub version: u32,
    pub skipped: Vec<Skipped>,
}

/// How to read the values that a save has under one name.
#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    pub info: &'static ComponentInfo,
    pub conversion: Option<&'a Conversion>,
}

impl Source<'_> {
    /// For a component that is `Deserialize`.
    pub fn unconverted(info: &'static ComponentInfo) -> Self {
        Self { info, conversion: None }
    }

    /// Whether the save has a flag, which is written as `true`.
    pub fn is_flag(self) -> bool {
        self.conversion.map_or(self.info.is_flag(), |conversion| conversion.from_flag)
    }

    /// Appends one value to `column`.
    pub fn read_value<'de>(
        self,
        from: impl Deserializer<'de>,
        column: &mut Column,
    ) -> Result<(), erased_serde::Error> {
        let from = &mut <dyn erased_serde::Deserializer>::erase(from);
        match self.conversion {
            Some(conversion) => (conversion.read)(from, column),
            None => (self.info.loader().expect("`source` has checked").erased)(from, column),
        }
    }

    /// Like `read_value`. Erasure would hide from the checker which variants the type reads.
    pub fn read_sample(self, from: Checker<'_, '_>, column: &mut Column) -> Result<(), SaveError> {
        match self.conversion {
            Some(conversion) => (conversion.read_sample)(from, column),
            None => {
                (self.info.loader().expect("`source` has checked").readers.sample)(from, column)
            }
        }
    }

    pub fn read_column(
        self,
        from: &mut Wire<'_>,
        count: usize,
        column: &mut Column,
    ) -> Result<(), SaveError> {
        match self.conversion {
            Some(_) => (0..count)
                .try_for_each(|_| self.read_value(&mut *from, column).map_err(SaveError::invalid)),
            None => (self.info.loader().expect("`source` has checked").readers.column)(
                from, count, column,
            ),
        }
    }
}

pub(super) fn not_a_save(why: &str) -> SaveError {
    SaveError::new(SaveErrorKind::NotASave, format_args!("it is not a save: {why}"))
}

/// What to do about a component that is declared, but not in the program.
const IF_DROPPED: &str = "; if it is declared in a crate that the program never names, the linker \
    has dropped that crate: add `use that_crate as _;`, or call `register::<T>()` before the load";

/// What to say of a name that is not among `known`.
fn unknown<'a>(
    what: &str,
    name: &str,
    remedy: &str,
    known: impl Iterator<Item = &'a str>,
) -> SaveError {
    let bare = |name: &str| name.replace(['_', '-', ' '], "").to_lowercase();
    let wanted: Vec<char> = bare(name).chars().collect();
    // The same but for case, separators, and a slip in one place.
    let is_near = |other: &&str| {
        let other: Vec<char> = bare(other).chars().collect();
        let head = wanted.iter().zip(&other).take_while(|(a, b)| a == b).count();
        let tails = wanted[head..].iter().rev().zip(other[head..].iter().rev());
        let same = head + tails.take_while(|(a, b)| a == b).count();
        same >= 2 && wanted.len().max(other.len()) - same <= 2.min(same / 2)
    };
    let hint = known.filter(is_near).min().map(|near| format!(" (is it `{near}`?)"));
    let cause = format!(
        "the program has no such {what}{}; correct the name, declare it as a former name, \
         or load with `skip_unknown`{remedy}",
        hint.unwrap_or_default()
    );
    SaveError::new(SaveErrorKind::UnknownName, cause)
}

impl<'a> Reading<'a> {
    /// The save names at most `most` ids.
    pub fn new(options: &'a LoadOptions, worlds: &[&'a World], most: usize) -> Self {
        let names = worlds.iter().map(|world| {
            let beside = options.additive.then(|| world.storage.entities());
            Names::new(world.context, options.max_entities, beside, most)
        });
        let draft = |&world| Draft {
            world,
            known: None,
            columns: BTreeMap::new(),
            exact: None,
            section: None,
        };
        Self {
            options,
            drafts: worlds.iter().map(draft).collect(),
            version: 0,
            skipped: IndexMap::new(),
            failure: None,
            ron_modes: HashMap::new(),
            outline: None,
            scope: Scope::enter(names.collect(), options.bound.clone()),
        }
    }

    /// Keeps `error`, and gives one that stops the deserializer.
    pub fn fail<E: serde::de::Error>(&mut self, error: SaveError) -> E {
        E::custom(self.failure.get_or_insert(error).cause())
    }

    pub fn check_format(format: u64) -> Result<(), SaveError> {
        match format {
            0 => Err(not_a_save("there is no format 0")),
            _ if format <= FORMAT.into() => Ok(()),
            _ => Err(SaveError::new(
                SaveErrorKind::NewerVersion,
                format_args!(
                    "it has format {format}, and this release of ecs-core reads up to {FORMAT}; \
                     update the program"
                ),
            )),
        }
    }

    pub fn set_version(&mut self, version: u32) -> Result<(), SaveError> {
        if version > self.options.version {
            let cause = format!(
                "it has version {version}, and the program reads up to version {}; update the \
                 program, or give its version to `LoadOptions::version`",
                self.options.version
            );
            return Err(SaveError::new(SaveErrorKind::NewerVersion, cause));
        }
        self.version = version;
        Ok(())
    }

    /// The position of the context that a save calls `name`.
    pub fn find_context(&self, name: &str) -> Option<usize> {
        let position = |found: &dyn Fn(&World) -> bool| {
            self.drafts.iter().position(|draft| found(draft.world))
        };
        let former = &self.options.former_contexts;
        position(&|world| world.name == name)
            .or_else(|| position(&|world| former.contains(&(world.context, name))))
    }

    /// Like `find_context`, once for each context in a save. `None` if it is to be skipped.
    pub fn open_context(&mut self, name: &str) -> Result<Option<usize>, SaveError> {
        let Some(at) = self.find_context(name) else {
            if !self.options.skip_unknown {
                let known = self.drafts.iter().map(|draft| draft.world.name);
                return Err(unknown("context to load", name, "", known).in_context(name));
            }
            self.skipped.insert((name.into(), None), 1);
            return Ok(None);
        };
        let draft = &mut self.drafts[at];
        let infos = draft.world.storage.pools().iter().map(|pool| pool.info());
        let names = infos.filter(|info| !info.derived).flat_map(|info| {
            info.former_names.iter().chain([&info.name]).map(move |&name| (name, info))
        });
        match draft.known.replace(names.collect()) {
            Some(_) => Err(SaveError::invalid("the save has it twice").in_context(name)),
            None => Ok(Some(at)),
        }
    }

    /// Refuses a binary save that has an entity whose id the program has bound.
    pub fn check_unbound(&self, at: usize, ids: &Entities) -> Result<(), SaveError> {
        let context = self.drafts[at].world.context;
        self.options.bound.iter().try_for_each(|binding| match binding.1 {
            Written::Id(id) if binding.0 == context && ids.contains(id) => {
                Err(names::bound_already().on_entity(id))
            }
            _ => Ok(()),
        })
    }

    /// How to read what a context has under `name`. `None` if it is to be skipped.
    pub fn source(&self, at: usize, name: &str) -> Result<Option<Source<'a>>, SaveError> {
        let Draft { world, known, .. } = &self.drafts[at];
        let known = known.as_ref().expect("the context is open");
        let info = known.get(name).copied();
        let conversions = self.options.conversions.iter().filter(|conversion| {
            let is_own = conversion.name == conversion.info.name && info == Some(conversion.info);
            (conversion.info.context)() == world.context
                && self.version < conversion.before
                && (conversion.name == name || is_own)
        });
        if let Some(conversion) = conversions.min_by_key(|conversion| conversion.before) {
            return Ok(Some(Source { info: conversion.info, conversion: Some(conversion) }));
        }
        match info {
            Some(info) if !info.transient && info.loader().is_some() => {
                Ok(Some(Source::unconverted(info)))
            }
            Some(info) if !info.transient => Err(SaveError::new(
                SaveErrorKind::Unsupported,
                format_args!("`{info}` lacks `Deserialize`; derive that"),
            )),
            _ if self.options.skip_unknown => Ok(None),
            Some(info) => Err(SaveError::new(
                SaveErrorKind::UnknownName,
                format_args!("`{info}` is transient; take it out, or load with `skip_unknown`"),
            )),
            None => {
                let known = known.keys().copied().chain([super::text_write::ID]);
                Err(unknown("component", name, IF_DROPPED, known))
            }
        }
    }

    pub fn skip(&mut self, at: usize, component: &str, count: usize) {
        let key = (self.drafts[at].world.name.into(), Some(component.into()));
        let total = self.skipped.entry(key).or_default();
        *total = total.saturating_add(count);
    }

    /// Comes before the values are read a second time.
    pub fn forget_values(&mut self) {
        self.drafts.iter_mut().for_each(|draft| draft.columns.clear());
        self.skipped.retain(|(_, component), _| component.is_none());
    }

    /// Gives every entity that has been listed its id.
    pub fn settle(&self) -> Result<(), SaveError> {
        self.drafts.iter().enumerate().try_for_each(|(at, draft)| {
            names::with(at, Names::settle).map_err(|error| error.in_context(draft.world.name))
        })
    }

    pub fn finish(mut self) -> Result<Read<'a>, SaveError> {
        self.settle()?;
        self.skipped.sort_unstable_keys();
        let skipped = self.skipped.into_iter();
        Ok(Read {
            contexts: self.drafts.into_iter().zip(self.scope.leave()).collect(),
            version: self.version,
            skipped: skipped
                .map(|((context, component), count)| Skipped { context, component, count })
                .collect(),
        })
    }
}
