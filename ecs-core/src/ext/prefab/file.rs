//! Prefabs from files, and to files.

use super::Prefab;
use super::library::Library;
use super::plan::Plan;
use super::spawn::Spawn;
use super::value::Destination;
use crate::base::id::RawId;
use crate::save::template::{self, Listing};
use crate::storage::{Column, Entities, Rows};
use crate::world::{Incoming, World};
use crate::{Context, Error, LoadOptions, SaveError, SaveErrorKind, Store};
use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::path::Path;

/// Files. These need the feature `serde`.
impl<C: Context> Prefab<C> {
    /// Reads a level, or any save of one context, in JSON, RON or postcard. The prefab has all its
    /// entities, in its order; [`pick`](Self::pick) chooses among them.
    ///
    /// An entity with `"extends": "creature"` starts from the entity that has that label. It may
    /// override whole components or single fields, and take a component out with `false`.
    ///
    /// ```
    /// # use ecs_core::{prefab::Prefab, prelude::*};
    /// # context!(Game);
    /// #[derive(Component, Clone, serde::Deserialize)]
    /// #[context(Game)]
    /// struct Health { max: i32, regained: i32 }
    ///
    /// let units = Prefab::load(r#"{ "ecs_save": 2, "entities": [
    ///     { "id": "creature", "health": { "max": 10, "regained": 1 } },
    ///     { "id": "troll", "extends": "creature", "health": { "max": 80 } }
    /// ] }"#)?;
    ///
    /// let mut game = GameContext::new();
    /// let troll = units.pick("troll")?.spawn(&mut game);
    /// assert_eq!((troll.health().max, troll.health().regained), (80, 1));
    /// # Ok::<(), ecs_core::SaveError>(())
    /// ```
    ///
    /// # Errors
    /// Whatever an additive load would refuse, apart from keys and unique components, which a
    /// spawn checks. Also a file with no entities, an unknown base, a cycle of `extends`, and a
    /// field that its struct lacks.
    pub fn load(bytes: impl AsRef<[u8]>) -> Result<Self, SaveError> {
        Self::load_with(&LoadOptions::new(), bytes)
    }

    /// Like [`load`](Self::load), from a file.
    ///
    /// # Errors
    /// If the file cannot be read or is refused.
    pub fn load_file(path: impl AsRef<Path>) -> Result<Self, SaveError> {
        Self::load_file_with(&LoadOptions::new(), path)
    }

    /// Like [`load`](Self::load), with the bindings, conversions, version and limits of `options`.
    ///
    /// # Errors
    /// Also if a [`migrate`](LoadOptions::migrate) step applies to the file.
    pub fn load_with(options: &LoadOptions, bytes: impl AsRef<[u8]>) -> Result<Self, SaveError> {
        read(Store::<C>::default().world_mut(), options, bytes.as_ref(), None).map(Self::of)
    }

    /// Like [`load_with`](Self::load_with), from a file.
    ///
    /// # Errors
    /// If the file cannot be read or is refused.
    pub fn load_file_with(
        options: &LoadOptions,
        path: impl AsRef<Path>,
    ) -> Result<Self, SaveError> {
        let (path, mut scratch) = (path.as_ref(), Store::<C>::default());
        let plan = template::read_file(options, path)
            .and_then(|bytes| read(scratch.world_mut(), options, &bytes, Some(path)));
        plan.map(Self::of).map_err(|error| error.in_file(path))
    }

    /// The labels that its file gives to entities, in the file's order.
    pub fn labels(&self) -> impl Iterator<Item = &str> {
        let library = self.plan().library.iter();
        library.flat_map(|library| library.labelled.iter().map(|&at| &*library.names[at]))
    }

    /// A prefab of the entity that has `label` in the file, which comes first.
    ///
    /// It also has that entity's parts, which are its children and whatever is destroyed with it,
    /// and the entities that any of these refer to, with their parts in turn. A parent does not
    /// come along. Pick once, and keep the result.
    ///
    /// # Errors
    /// [`SaveErrorKind::UnknownName`] if it is none of the [`labels`](Self::labels).
    pub fn pick(&self, label: &str) -> Result<Self, SaveError> {
        let library = self.plan().library.as_ref();
        if let Some((library, nth)) = library.zip(self.labels().position(|known| known == label)) {
            return Ok(Self::of(Plan::new(&library.pick(library.labelled[nth]))));
        }
        let known = match Vec::from_iter(self.labels()).join("`, `") {
            known if known.is_empty() => "only a prefab that is read from a file has labels".into(),
            known => format!("there are `{known}`"),
        };
        let cause = format!("no entity has the label `{label}`; {known}");
        let error = SaveError::new(SaveErrorKind::UnknownName, cause);
        Err(match library.and_then(|library| library.path.as_ref()) {
            Some(path) => error.during("pick from").in_file(path),
            None => error.during("pick from a prefab"),
        })
    }

    /// A new context that holds one copy of the prefab and nothing else, as it is saved.
    ///
    /// Its entities have the indices from 0 on, in the prefab's order. Ids that lead out of the
    /// prefab are dead there.
    ///
    /// # Errors
    /// If a relation or a link leads out of the prefab, or two of its entities have the same key.
    pub fn to_context(&self) -> Result<C::Owner, SaveError> {
        let (plan, mut store) = (self.plan(), Store::<C>::default());
        let refuse = |kind, cause: &dyn std::fmt::Display| {
            SaveError::new(kind, cause).during("save").in_context(C::NAME)
        };
        if let Some(target) = plan.outside.first() {
            let cause = format!(
                "it leads to `{}`, which is not in the prefab; extract that too, or take the \
                 relation out",
                target.id
            );
            let error = refuse(SaveErrorKind::Invalid, &cause).in_component(target.component.name);
            return Err(error.on_entity(format_args!("#{}", target.holder + 1)));
        }
        let world = store.world_mut();
        Spawn::new(plan, world, 1).isolated().run::<C>(world).map_err(|error| match error {
            Error::DuplicateKey { .. } => refuse(SaveErrorKind::DuplicateKey, &error),
            Error::UniqueTaken { .. } => refuse(SaveErrorKind::UniqueTaken, &error),
            _ => refuse(SaveErrorKind::Invalid, &error),
        })?;
        Ok(store.into())
    }

    /// The prefab, ready to be written in any format. A file has every value in full, and no labels.
    pub fn save(&self) -> Save<'_, C> {
        Save { prefab: self, version: 0 }
    }
}

/// A prefab that is to be written as a save, which [`Prefab::load`] and any other load can read.
///
/// # Errors
/// Each way of writing fails where [`Prefab::to_context`] or that of a [context's
/// save](crate::Save) does.
#[must_use = "nothing is written until `to_file`, `to_json` or the like is called"]
pub struct Save<'a, C> {
    prefab: &'a Prefab<C>,
    version: u32,
}

#[expect(clippy::missing_errors_doc, reason = "the type has them")]
impl<C: Context> Save<'_, C> {
    /// Records your own version number, which is 0 otherwise.
    pub fn version(self, version: u32) -> Self {
        Self { version, ..self }
    }

    /// The save as indented JSON.
    pub fn to_json(&self) -> Result<String, SaveError> {
        self.prefab.to_context()?.save().version(self.version).to_json()
    }

    /// The save as RON.
    pub fn to_ron(&self) -> Result<String, SaveError> {
        let text = self.prefab.to_context()?.save().version(self.version).to_ron()?;
        // A prefab keeps RON's values as trees, which hold less than a context's load can read.
        Prefab::<C>::load_with(&LoadOptions::new().version(self.version), &text).map_err(
            |error| {
                let cause = format!(
                    "RON cannot hold it for a prefab ({}); use JSON or postcard",
                    error.cause()
                );
                error.with_cause(SaveErrorKind::Unsupported, cause).during("save")
            },
        )?;
        Ok(text)
    }

    /// The save as postcard.
    pub fn to_postcard(&self) -> Result<Vec<u8>, SaveError> {
        self.prefab.to_context()?.save().version(self.version).to_postcard()
    }

    /// Writes a file, as [`Save::to_file`](crate::Save::to_file) does.
    pub fn to_file(&self, path: impl AsRef<Path>) -> Result<(), SaveError> {
        let path = path.as_ref();
        if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("ron")) {
            self.to_ron().map_err(|error| error.in_file(path))?;
        }
        let context = self.prefab.to_context().map_err(|error| error.in_file(path))?;
        context.save().version(self.version).to_file(path)
    }
}

impl<C: Context> std::fmt::Debug for Save<'_, C> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Save").field("prefab", self.prefab).field("version", &self.version).finish()
    }
}

/// `world` is a new one, of the prefab's context.
fn read(
    world: &mut World,
    options: &LoadOptions,
    bytes: &[u8],
    path: Option<&Path>,
) -> Result<Plan, SaveError> {
    let Listing { entities, strays, bound } = template::read(world, options, bytes, path)?;
    if entities.is_empty() {
        return Err(SaveError::invalid("it has no entities, and a prefab needs at least one"));
    }
    let checked = Library::new(entities)
        .and_then(|library| check(world, &library, &strays, &bound).map(|()| library));
    let mut library = checked.map_err(|error| error.in_context(world.name))?;
    library.path = path.map(Path::to_owned);
    let plan = Plan::new(&library.members);
    Ok(Plan { library: Some(library), ..plan })
}

/// Refuses relations that dangle, and cycles, by the rules for a load.
fn check(
    world: &World,
    library: &Library,
    strays: &[(RawId, String)],
    bound: &Entities,
) -> Result<(), SaveError> {
    // The strays have the last generation.
    let generation = NonZeroU32::new(u32::MAX - 1).expect("it is not zero");
    let id_of = &|member: usize| RawId { index: member as u32, generation };
    let mut columns = BTreeMap::new();
    for (position, member) in library.members.iter().enumerate() {
        for entry in member.entries.iter().filter(|entry| !entry.members.is_empty()) {
            let empty = || Rows { indices: Vec::new(), values: Column::new(entry.info()) };
            let rows = columns.entry(entry.info().name).or_insert_with(empty);
            entry
                .push_copy(Destination { id_of, is_foreign: false }, &mut rows.values)
                .map_err(|error| SaveError::invalid(error).on_entity(&library.names[position]))?;
            rows.indices.push(position as u32);
        }
    }
    let columns = &Vec::from_iter(columns.into_values());
    let arrivals = &Vec::from_iter((0..library.members.len()).map(id_of));
    world.check_install(&Incoming { columns, arrivals, present: Some(bound) }).map_err(|refusal| {
        let name =
            |id| strays.iter().find(|at| at.0 == id).map_or(id.to_string(), |at| at.1.clone());
        let error = SaveError::invalid(refusal.explain(name));
        error.on_entity(&library.names[refusal.index as usize]).in_component(refusal.component.name)
    })
}
