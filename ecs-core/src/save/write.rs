//! Writing a save, and hashing one.

use super::canonical::Target;
use super::replace::replace;
use super::state::{State, check_distinct};
use super::text_write::Text;
use super::{MAX_DEPTH, SaveError, SaveErrorKind, binary, file};
use crate::world::World;
use crate::{ContextSet, Snapshot};
use serde::ser::{Error as _, Serialize, Serializer};
use std::fmt;
use std::path::Path;

/// Contexts, borrowed to be written as a save. [`Store::save`](crate::Store::save) makes one.
///
/// It is `Serialize`, so any serde format can write it. The same entities, components and ids to
/// come give the same bytes, whatever led to them.
///
/// # Errors
/// Each way of writing fails with [`SaveErrorKind::Unsupported`] if a component in use is neither
/// `transient` nor both `Serialize` and `Deserialize`, or if the format cannot hold a value.
#[derive(Clone)]
#[must_use = "nothing is written until `to_file`, `to_json` or the like is called"]
pub struct Save<'a> {
    worlds: Vec<&'a World>,
    version: u32,
    checked: bool,
}

impl<'a> Save<'a> {
    pub(crate) fn of<S: ContextSet>(set: &'a S) -> Self {
        let mut worlds = Vec::new();
        S::for_each_context(set, &mut |context| worlds.push(context.0));
        worlds.sort_by_key(|world| world.name);
        Self { worlds, version: 0, checked: true }
    }

    /// Records your own version number, which is 0 otherwise. See
    /// [`LoadOptions::version`](crate::LoadOptions::version).
    pub fn version(self, version: u32) -> Self {
        Self { version, ..self }
    }

    /// Skips reading the save back, for a program whose component types are known to survive its
    /// format. A value that does not survive then gives a save that fails to load, or loads wrong.
    pub fn unchecked(self) -> Self {
        Self { checked: false, ..self }
    }

    /// The save as indented JSON.
    ///
    /// # Errors
    /// See [`Save`]. JSON cannot hold an infinity, a NaN, or a map whose keys are structs.
    pub fn to_json(&self) -> Result<String, SaveError> {
        self.to_text(Target::Json, |text| serde_json::to_string_pretty(text))
    }

    /// The save as RON, with a line for each entity.
    ///
    /// # Errors
    /// See [`Save`].
    pub fn to_ron(&self) -> Result<String, SaveError> {
        let layout = ron::ser::PrettyConfig::new()
            .new_line("\n")
            .depth_limit(4)
            .extensions(ron::extensions::Extensions::UNWRAP_NEWTYPES);
        self.to_text(Target::Ron, |text| ron_options().to_string_pretty(text, layout))
    }

    /// The save as postcard, which is the smallest and by far the quickest.
    ///
    /// # Errors
    /// See [`Save`]. Postcard cannot hold `#[serde(flatten)]` or `skip_serializing_if`.
    pub fn to_postcard(&self) -> Result<Vec<u8>, SaveError> {
        Ok(self.to_binary().map_err(saving)?.to_bytes())
    }

    /// Writes a file: JSON if its name ends in `.json`, RON for `.ron`, and else postcard.
    ///
    /// The bytes go to a new file beside it, which takes its place once it is safely on the disk.
    ///
    /// # Errors
    /// See [`Save`]; or [`SaveErrorKind::Io`]. The old file is then as it was.
    pub fn to_file(&self, path: impl AsRef<Path>) -> Result<(), SaveError> {
        let path = path.as_ref();
        let bytes = match file::text_format(path) {
            Some(Target::Json) => self.to_json().map(String::into_bytes),
            Some(_) => self.to_ron().map(String::into_bytes),
            None => self.to_postcard(),
        };
        let write = |bytes: Vec<u8>| replace(path, &bytes).map_err(|at| SaveError::io(&at));
        bytes.and_then(write).map_err(|error| saving(error).in_file(path))
    }

    fn states(&self) -> Result<Vec<State<'a>>, SaveError> {
        check_distinct(self.worlds.iter().map(|world| world.name))?;
        let states: Vec<_> = self.worlds.iter().map(|world| State::of_world(world)).collect();
        states.iter().try_for_each(|state| state.check(true))?;
        Ok(states)
    }

    fn to_binary(&self) -> Result<binary::Document<'static>, SaveError> {
        binary::Document::of(&self.states()?, self.version, Target::Postcard, self.checked)
    }

    fn to_text<E: fmt::Display>(
        &self,
        target: Target,
        write: impl FnOnce(&Text<'_>) -> Result<String, E>,
    ) -> Result<String, SaveError> {
        let text = Text::new(self.states().map_err(saving)?, self.version, target);
        let written = write(&text).map_err(|error| {
            let other = || SaveError::new(SaveErrorKind::Unsupported, error);
            saving(text.failure.take().unwrap_or_else(other))
        });
        Ok(written? + "\n")
    }
}

fn saving(error: SaveError) -> SaveError {
    error.during("save")
}

/// RON counts up to three steps for each level of a value.
pub(super) fn ron_options() -> ron::Options {
    ron::Options::default().with_recursion_limit(3 * MAX_DEPTH as usize)
}

impl Serialize for Save<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let refuse = |error| S::Error::custom(saving(error));
        if to.is_human_readable() {
            let text = Text::new(self.states().map_err(refuse)?, self.version, Target::Other);
            text.serialize(to).map_err(|error| text.failure.take().map_or(error, refuse))
        } else {
            self.to_binary().map_err(refuse)?.serialize(to)
        }
    }
}

impl fmt::Debug for Save<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let contexts: Vec<_> = self.worlds.iter().map(|world| world.name).collect();
        f.debug_struct("Save").field("contexts", &contexts).field("version", &self.version).finish()
    }
}

fn checksum(states: &[State<'_>]) -> Result<u64, SaveError> {
    let checked = states.iter().try_for_each(|state| state.check(false));
    let document = checked.and_then(|()| binary::Document::of(states, 0, Target::Checksum, false));
    let bytes = document.map_err(|error| error.during("hash"))?.to_bytes();
    Ok(xxhash_rust::xxh3::xxh3_64(&bytes))
}

pub(crate) fn checksum_of(set: &impl ContextSet) -> Result<u64, SaveError> {
    checksum(&Vec::from_iter(Save::of(set).worlds.into_iter().map(State::of_world)))
}

impl<W> Snapshot<W> {
    /// The [checksum](crate::Store::checksum) that the contexts had when this was taken.
    ///
    /// # Errors
    /// If a component in use is neither `Serialize` nor `transient`, or its `Serialize` fails.
    ///
    /// # Panics
    /// If a `Clone` panicked while the snapshot was being taken.
    #[track_caller]
    pub fn checksum(&self) -> Result<u64, SaveError> {
        let mut states: Vec<_> = self.whole_parts("hash").map(State::of_part).collect();
        states.sort_by_key(|state| state.name);
        checksum(&states)
    }
}
