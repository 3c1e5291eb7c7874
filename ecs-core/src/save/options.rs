//! The choices of a load.

use super::draft::Reading;
use super::id::Written;
use super::names::Binding;
use super::shape::Checker;
use super::{LoadReport, MAX_BYTES, MAX_ENTITIES, SaveError, file, load, parse};
use crate::storage::Column;
use crate::storage::component::info_of;
use crate::world::World;
use crate::{Component, ComponentInfo, Context, ContextSet, Entity, Store};
use serde::de::value::UnitDeserializer;
use serde::de::{DeserializeOwned, Deserializer};
use std::any::TypeId;
use std::error::Error;
use std::fmt;
use std::path::Path;
use std::sync::Arc;

type ReadValue = dyn Fn(&mut dyn erased_serde::Deserializer<'_>, &mut Column) -> Result<(), erased_serde::Error>
    + Send
    + Sync;

type ReadSample = dyn Fn(Checker<'_, '_>, &mut Column) -> Result<(), SaveError> + Send + Sync;

#[derive(Clone)]
pub(super) struct Conversion {
    pub before: u32,
    pub name: &'static str,
    pub info: &'static ComponentInfo,
    pub from_flag: bool,
    pub read: Arc<ReadValue>,
    pub read_sample: Arc<ReadSample>,
}

type Step = dyn Fn(&mut World) -> Result<(), Box<dyn Error>> + Send + Sync;

#[derive(Clone)]
pub(super) struct Migration {
    pub before: u32,
    pub context: TypeId,
    pub run: Arc<Step>,
}

/// How to load a save: beside what is there, from an older version, or within other limits.
///
/// Each `load` method takes one context or a struct of them, and is all or nothing.
///
/// ```
/// # use ecs_core::prelude::*;
/// # use serde::{Deserialize, Serialize};
/// # context!(Game);
/// #[derive(Component, Serialize, Deserialize)]
/// #[context(Game)]
/// struct Rider(GameEntity);
///
/// let prefab = r#"{"ecs_save": 1, "entities": [{"id": "horse", "rider": "knight"}, {"id": "knight"}]}"#;
/// let mut game = GameContext::new();
/// for _ in 0..3 {
///     let loaded = LoadOptions::new().additive().load(&mut game, prefab)?;
///     let horse = loaded.entity("horse").unwrap();
///     assert_eq!(Some(game.entity(horse).rider().0), loaded.entity("knight"));
/// }
/// assert_eq!(game.len(), 6);
/// # Ok::<(), ecs_core::SaveError>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct LoadOptions {
    pub(super) additive: bool,
    pub(super) restart: bool,
    pub(super) skip_unknown: bool,
    pub(super) version: u32,
    pub(super) max_entities: u32,
    pub(super) max_bytes: u64,
    pub(super) bound: Vec<Binding>,
    pub(super) former_contexts: Vec<(TypeId, &'static str)>,
    pub(super) conversions: Vec<Conversion>,
    /// In the order in which they run.
    pub(super) migrations: Vec<Migration>,
}

impl Default for LoadOptions {
    fn default() -> Self {
        Self::new()
    }
}

impl LoadOptions {
    /// Replaces the entities, refuses what is unknown, and reads version 0.
    pub const fn new() -> Self {
        Self {
            additive: false,
            restart: false,
            skip_unknown: false,
            version: 0,
            max_entities: MAX_ENTITIES,
            max_bytes: MAX_BYTES,
            bound: Vec::new(),
            former_contexts: Vec::new(),
            conversions: Vec::new(),
            migrations: Vec::new(),
        }
    }

    /// Keeps the present entities, and gives the loaded ones fresh ids, inside components too.
    ///
    /// An id that names no entity of the save becomes one that is dead for good. Ids of contexts
    /// that are not being loaded stay as they are.
    pub fn additive(self) -> Self {
        Self { additive: true, ..self }
    }

    /// Also drops what is pending: unread and undelivered messages, the batches of collectors and
    /// reactive systems, and the values that `collect_removed` holds, unless they are transient.
    ///
    /// So every context that loads the save runs on alike, whatever it did before: no `removed`
    /// trigger fires for the entities that the load replaces. `entered` fires for those that it
    /// brings. Callbacks hear of both, as in any load.
    ///
    /// An [exact](crate::Save::exact) save is loaded as an ordinary one.
    pub fn restart(self) -> Self {
        Self { restart: true, ..self }
    }

    /// Leaves out components and contexts that the program lacks, and lists them in
    /// [`LoadReport::skipped`].
    pub fn skip_unknown(self) -> Self {
        Self { skip_unknown: true, ..self }
    }

    /// Lets a hand-written save refer to an entity outside it by `label`, which may also be an id
    /// such as `"7v2"`. A save that has an entity of that name itself is refused.
    pub fn bind<C: Context>(mut self, label: &str, id: Entity<C>) -> Self {
        self.bound.insert(0, (TypeId::of::<C>(), Written::parse(label), id.raw));
        self
    }

    /// Reads what a save has under `name` into the context `C`.
    pub fn former_context_name<C: Context>(mut self, name: &'static str) -> Self {
        self.former_contexts.push((TypeId::of::<C>(), name));
        self
    }

    /// The version that the program gives to [`Save::version`](crate::Save::version) now. A save
    /// with a higher one is refused. [`convert`](Self::convert) and [`migrate`](Self::migrate)
    /// raise it to theirs.
    pub fn version(self, version: u32) -> Self {
        Self { version: self.version.max(version), ..self }
    }

    /// In a save older than `version`, reads the component `name` as an `Old` and makes a `New`
    /// of it.
    ///
    /// If a component has changed several times, give a conversion from each of its old types to
    /// today's. The one with the lowest `version` that fits is used.
    pub fn convert<C: Context, Old: DeserializeOwned, New: Component<C>>(
        mut self,
        version: u32,
        name: &'static str,
        convert: impl Fn(Old) -> New + Send + Sync + 'static,
    ) -> Self {
        let unit = UnitDeserializer::<serde::de::value::Error>::new();
        let convert = Arc::new(convert);
        let convert_sample = Arc::clone(&convert);
        self.conversions.push(Conversion {
            before: version,
            name,
            info: info_of::<C, New>(),
            from_flag: size_of::<Old>() == 0 && Old::deserialize(unit).is_ok(),
            read_sample: Arc::new(move |from, column| {
                Old::deserialize(from).map(|old| column.push(convert_sample(old)))
            }),
            read: Arc::new(move |from, column| {
                column.push(convert(erased_serde::deserialize(from)?));
                Ok(())
            }),
        });
        self.version(version)
    }

    /// For a save older than `version`, runs `step` on a context of its own that holds just the
    /// loaded entities. If it fails, the load is refused.
    ///
    /// Steps run after all conversions, by ascending `version`. If a relation or a parent's link
    /// leads to a [bound](Self::bind) entity, the bound ones are alive there too, without their
    /// components, and a step must leave them so.
    pub fn migrate<C: Context>(
        mut self,
        version: u32,
        step: impl Fn(&mut C::Owner) -> Result<(), Box<dyn Error>> + Send + Sync + 'static,
    ) -> Self {
        let run = Arc::new(move |world: &mut World| Store::<C>::as_owner(world, &step));
        self.migrations.push(Migration { before: version, context: TypeId::of::<C>(), run });
        self.migrations.sort_by_key(|migration| migration.before);
        self.version(version)
    }

    /// The most entities that a save may have in one context, and the bound on their indices.
    /// It is 16,777,216 unless you set it.
    pub fn max_entities(self, limit: u32) -> Self {
        Self { max_entities: limit, ..self }
    }

    /// The most bytes that [`load`](Self::load) and [`load_file`](Self::load_file) take. It is
    /// 1 GiB unless you set it.
    pub fn max_bytes(self, limit: u64) -> Self {
        Self { max_bytes: limit, ..self }
    }

    /// Loads a save in JSON, RON or postcard.
    ///
    /// Text may be UTF-8 or UTF-16, with a byte-order mark, any line ends, and keys in any order.
    ///
    /// # Errors
    /// If the save is refused, and then nothing has changed.
    pub fn load(
        &self,
        into: &mut impl ContextSet,
        save: impl AsRef<[u8]>,
    ) -> Result<LoadReport, SaveError> {
        self.load_bytes(worlds_of(into), save.as_ref(), None)
    }

    /// Like [`load`](Self::load), from a file.
    ///
    /// # Errors
    /// If the file cannot be read or is refused, and then nothing has changed.
    pub fn load_file(
        &self,
        into: &mut impl ContextSet,
        path: impl AsRef<Path>,
    ) -> Result<LoadReport, SaveError> {
        let path = path.as_ref();
        file::read(path, self.max_bytes)
            .and_then(|bytes| self.load_bytes(worlds_of(into), &bytes, Some(path)))
            .map_err(|error| error.in_file(path))
    }

    /// Loads a save from any serde format.
    ///
    /// A deserializer can be read only once. So where there are conversions, `version` must come
    /// before the entities; and entities that have numbers must come before the first label. In
    /// format 2 they cannot refer to a later label either.
    ///
    /// # Errors
    /// If the save is refused, and then nothing has changed.
    pub fn load_from<'de>(
        &self,
        into: &mut impl ContextSet,
        from: impl Deserializer<'de>,
    ) -> Result<LoadReport, SaveError> {
        let mut from = Some(from);
        load::run(self, worlds_of(into), usize::MAX, &mut |reading: &mut Reading<'_>| {
            parse::any(reading, from.take().expect("it is read once"))
        })
    }

    fn load_bytes(
        &self,
        worlds: Vec<&mut World>,
        bytes: &[u8],
        path: Option<&Path>,
    ) -> Result<LoadReport, SaveError> {
        file::check_size(bytes.len() as u64, self.max_bytes)?;
        let named = path.and_then(file::text_format);
        load::run(self, worlds, bytes.len(), &mut |reading| parse::bytes(reading, bytes, named))
    }
}

fn worlds_of<S: ContextSet>(set: &mut S) -> Vec<&mut World> {
    let mut worlds = Vec::new();
    S::for_each_context_mut(set, &mut |context| worlds.push(context.0));
    worlds
}

impl fmt::Debug for LoadOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LoadOptions")
            .field("additive", &self.additive)
            .field("restart", &self.restart)
            .field("skip_unknown", &self.skip_unknown)
            .field("version", &self.version)
            .field("max_entities", &self.max_entities)
            .field("max_bytes", &self.max_bytes)
            .finish_non_exhaustive()
    }
}
