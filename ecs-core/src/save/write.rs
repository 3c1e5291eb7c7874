//! Writing a save.

use super::binary::{Document, column};
use super::canonical::Target;
use super::replace::replace;
use super::stack::with_large_stack;
use super::state::{Holders, State, check_distinct};
use super::text_write::Text;
use super::verify::{Limits, Verifier};
use super::{MAX_BYTES, MAX_DEPTH, MAX_ENTITIES, SaveError, SaveErrorKind, exact, file};
use crate::ContextSet;
use crate::world::World;
use serde::ser::{Error as _, Serialize, Serializer};
use std::fmt;
use std::path::Path;

/// Contexts, borrowed to be written as a save. [`Store::save`](crate::Store::save) makes one.
///
/// It is `Serialize`, so any serde format can write it. The same entities, components and ids to
/// come give the same bytes, whatever led to them, unless it is [`exact`](Self::exact).
///
/// Each way of writing reads the save back before it reports success, unless it is
/// [`unchecked`](Self::unchecked).
///
/// # Errors
/// Each way of writing fails with [`SaveErrorKind::Unsupported`] if a component in use is neither
/// `transient` nor both `Serialize` and `Deserialize`, or if the format cannot hold a value. It
/// fails with [`SaveErrorKind::TooLarge`] if a load would refuse the save for its size.
#[derive(Clone)]
#[must_use = "nothing is written until `to_file`, `to_json` or the like is called"]
pub struct Save<'a> {
    pub(super) worlds: Vec<&'a World>,
    version: u32,
    is_checked: bool,
    is_exact: bool,
    limits: Limits,
}

impl<'a> Save<'a> {
    pub(crate) fn of<S: ContextSet>(set: &'a S) -> Self {
        let mut worlds = Vec::new();
        S::for_each_context(set, &mut |context| worlds.push(context.0));
        worlds.sort_by_key(|world| world.name);
        let limits = Limits { entities: MAX_ENTITIES, bytes: MAX_BYTES };
        Self { worlds, version: 0, is_checked: true, is_exact: false, limits }
    }

    /// Records your own version number, which is 0 otherwise. See
    /// [`LoadOptions::version`](crate::LoadOptions::version).
    pub fn version(self, version: u32) -> Self {
        Self { version, ..self }
    }

    /// Skips reading the save back and comparing it with the limits, which makes it quicker. A value
    /// that does not survive its format then gives a save that fails to load, or loads wrong.
    ///
    /// Test your types with this very call. In a binary format, only reading back shows that an
    /// enum with `tag`, `untagged` or a skipped variant needs another encoding than plain postcard.
    pub fn unchecked(self) -> Self {
        Self { is_checked: false, ..self }
    }

    /// Also saves every order and all that is pending, so that a context which loads it runs on
    /// exactly as this one does. This one is not disturbed.
    ///
    /// Such a load is like a [restore](crate::Store::restore): it fires nothing. The loader must have
    /// the same collectors and indices as the saver, so `initialize` its systems first.
    /// [`LoadReport::is_exact`](crate::LoadReport::is_exact) says whether the load was exact.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # use serde::{Deserialize, Serialize};
    /// # context!(Game);
    /// #[derive(Component, Serialize, Deserialize)]
    /// #[context(Game)]
    /// struct Health(i32);
    ///
    /// let mut host = GameContext::new();
    /// let ids = host.create_batch([(Health(1),), (Health(2),), (Health(3),)]);
    /// let _hurt = host.create_collector(GameMatcher::health().changed());
    /// host.entity_mut(ids[2]).replace_health(0);
    ///
    /// let mut guest = GameContext::new();
    /// let hurt = guest.create_collector(GameMatcher::health().changed());
    /// assert!(guest.load(host.save().exact().to_postcard()?)?.is_exact());
    /// assert_eq!(hurt.entities(&guest), [ids[2]]);
    /// # Ok::<(), ecs_core::SaveError>(())
    /// ```
    ///
    /// Writing it fails with [`SaveErrorKind::Unsupported`], which names the cause, if something
    /// cannot be carried: a pending message of a type that is not
    /// [registered](crate::Store::register_message), a value in `collect_removed`, or an order that
    /// a `transient` component decides.
    pub fn exact(self) -> Self {
        Self { is_exact: true, ..self }
    }

    /// For a program that loads with a higher [`LoadOptions::max_entities`](crate::LoadOptions::max_entities).
    pub fn max_entities(mut self, limit: u32) -> Self {
        self.limits.entities = limit;
        self
    }

    /// For a program that loads with a higher [`LoadOptions::max_bytes`](crate::LoadOptions::max_bytes).
    pub fn max_bytes(mut self, limit: u64) -> Self {
        self.limits.bytes = limit;
        self
    }

    /// The save as indented JSON.
    ///
    /// # Errors
    /// See [`Save`]. JSON cannot hold an infinity, a NaN, or a map whose keys are structs.
    pub fn to_json(&self) -> Result<String, SaveError> {
        self.to_text(
            Target::Json,
            |text| serde_json::to_string_pretty(text),
            |verifier, text| verifier.check_text(text),
        )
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
        let write = |text: &Text<'_>| {
            // RON leaves a `char` unescaped, and tools that change line ends would change these two.
            let written = ron_options().to_string_pretty(text, layout);
            written.map(|text| text.replace("'\r'", r"'\r'").replace("'\n'", r"'\n'"))
        };
        self.to_text(Target::Ron, write, |verifier, text| verifier.check_text(text))
    }

    /// The save as postcard, which is the smallest and by far the quickest.
    ///
    /// # Errors
    /// See [`Save`].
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
        let mut states: Vec<_> = self.worlds.iter().map(|world| State::of_world(world)).collect();
        states.iter().try_for_each(|state| state.check(true))?;
        for (state, world) in states.iter_mut().zip(&self.worlds).filter(|_| self.is_exact) {
            state.section = Some(exact::write(world)?);
        }
        Ok(states)
    }

    fn verifier<'s>(&'s self, states: &'s [State<'s>]) -> Option<Verifier<'s>> {
        let Self { worlds, version, limits, is_checked, is_exact: _ } = self;
        is_checked.then(|| Verifier { worlds, states, version: *version, limits: *limits })
    }

    fn to_binary(&self) -> Result<Document<'static>, SaveError> {
        let states = self.states()?;
        let Some(verifier) = self.verifier(&states) else {
            let write =
                |at: usize, holders: &Holders<'_>| column::write(&states[at], holders, false);
            return Document::new(&states, self.version, write);
        };
        let document = verifier.write_binary()?;
        if self.is_exact {
            verifier.check_exact(&document)?;
        }
        Ok(document)
    }

    fn to_text<E: fmt::Display>(
        &self,
        target: Target,
        write: impl FnOnce(&Text<'_>) -> Result<String, E>,
        check: impl FnOnce(&Verifier<'_>, &str) -> Result<(), SaveError>,
    ) -> Result<String, SaveError> {
        let states = self.states().map_err(saving)?;
        let (text, verifier) = (Text::new(&states, self.version, target), self.verifier(&states));
        let written = with_large_stack(|| {
            verifier.iter().try_for_each(Verifier::check_entities)?;
            let written = write(&text).map_err(|error| {
                let other = || SaveError::new(SaveErrorKind::Unsupported, error);
                text.failure.take().unwrap_or_else(other)
            })? + "\n";
            verifier
                .iter()
                .zip([check])
                .try_for_each(|(verifier, check)| check(verifier, &written))?;
            if self.is_exact && self.is_checked {
                self.to_binary()?;
            }
            Ok(written)
        });
        written.map_err(|error| saving(verifier.iter().fold(error, |error, by| by.advise(error))))
    }

    /// Refuses what a readable format of the user's would not give back. Its serializer offers no
    /// way to read, so the save is written once more in that format, if it is a known one.
    fn check_for(&self, target: Target) -> Result<(), SaveError> {
        let as_a_field =
            |verifier: &Verifier<'_>, text: &str| verifier.check_streamed(text, target);
        match target {
            Target::Json => {
                self.to_text(target, |text| serde_json::to_string(text), as_a_field).map(drop)
            }
            Target::Ron => {
                self.to_text(target, |text| ron_options().to_string(text), as_a_field).map(drop)
            }
            _ => self.to_binary().map(drop).map_err(saving),
        }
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
        if !to.is_human_readable() {
            return self.to_binary().map_err(refuse)?.serialize(to);
        }
        let target = Target::of::<S::Error>();
        if self.is_checked {
            self.check_for(target).map_err(refuse)?;
        }
        let states = self.states().map_err(refuse)?;
        let text = Text::new(&states, self.version, target);
        with_large_stack(|| text.serialize(to))
            .map_err(|error| text.failure.take().map_or(error, refuse))
    }
}

impl fmt::Debug for Save<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let contexts: Vec<_> = self.worlds.iter().map(|world| world.name).collect();
        f.debug_struct("Save").field("contexts", &contexts).field("version", &self.version).finish()
    }
}
