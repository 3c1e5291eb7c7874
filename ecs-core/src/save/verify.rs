//! Reads a new save back, and refuses it if a load would fail or give other values.

use super::binary::{Document, column};
use super::canonical::{Rules, Target};
use super::draft::Reading;
use super::load::{check_keys, rehearse};
use super::names::{MAX_GAPS, Scope};
use super::state::{Holders, State};
use super::value::Node;
use super::{LoadOptions, SaveError, SaveErrorKind, parse};
use crate::storage::{Column, ValueRef};
use crate::world::World;

/// The limits of the load that a save is meant for.
#[derive(Clone, Copy)]
pub(super) struct Limits {
    pub entities: u32,
    pub bytes: u64,
}

pub(super) struct Verifier<'a> {
    pub worlds: &'a [&'a World],
    /// One for each of `worlds`.
    pub states: &'a [State<'a>],
    pub version: u32,
    pub limits: Limits,
}

fn too_large(cause: std::fmt::Arguments<'_>) -> SaveError {
    SaveError::new(SaveErrorKind::TooLarge, cause)
}

impl Verifier<'_> {
    pub fn check_entities(&self) -> Result<(), SaveError> {
        let limit = self.limits.entities;
        for state in self.states {
            let used = state.entities.extent() + usize::from(state.first_after_retired().is_some());
            let error = match state.retired() {
                _ if used > limit as usize => too_large(format_args!(
                    "it has {used} entity indices, and a load takes {limit}; call `shrink_to_fit` \
                     if most are dead, or raise `max_entities` on both the save and the load"
                )),
                retired if retired > MAX_GAPS => too_large(format_args!(
                    "it has {retired} indices that are never issued, and a load takes {MAX_GAPS}"
                )),
                _ => continue,
            };
            return Err(error.in_context(state.name));
        }
        Ok(())
    }

    fn check_bytes(&self, size: usize) -> Result<(), SaveError> {
        match self.limits.bytes {
            limit if size as u64 > limit => Err(too_large(format_args!(
                "it has {size} bytes, and a load takes {limit}; raise `max_bytes` on both the \
                 save and the load"
            ))),
            _ => Ok(()),
        }
    }

    /// Writes a binary save. Reading each column back also chooses its encoding.
    pub fn write_binary(&self) -> Result<Document<'static>, SaveError> {
        self.check_entities()?;
        // Ids stand for themselves, even if this save is made during a load.
        let _scope = Scope::enter(Vec::new(), Vec::new());
        let document = Document::new(self.states, self.version, |at, holders| {
            let encoded = column::write(&self.states[at], holders, true)?;
            if self.worlds[at].has_keys(holders.info()) {
                self.check_keys(at, holders, &encoded.read(holders)?)?;
            }
            Ok(encoded)
        })?;
        self.check_bytes(document.size()).map(|()| document)
    }

    /// Checks that a context like the saver would take the sections of an exact save.
    pub fn check_exact(&self, document: &Document<'_>) -> Result<(), SaveError> {
        let options = self.options();
        let mut reading = Reading::new(&options, self.worlds, 0);
        reading.version = self.version;
        document.decode(&mut reading).and_then(|()| rehearse(reading)).map_err(|error| {
            let cause = format!("it would not load exactly, since {}", error.cause());
            error.with_cause(SaveErrorKind::Unsupported, cause)
        })
    }

    fn options(&self) -> LoadOptions {
        LoadOptions::new().version(self.version).max_entities(self.limits.entities)
    }

    /// A primary key that is skipped or normalised may load as the same key on two entities.
    fn check_keys(&self, at: usize, saved: &Holders<'_>, loaded: &Column) -> Result<(), SaveError> {
        let state = &self.states[at];
        let describe =
            |index| state.entities.at(index).map(|id| id.to_string()).unwrap_or_default();
        check_keys(self.worlds[at], &saved.indices, loaded, false, &describe).map_err(|error| {
            let cause =
                format!("no format could load it, since once it is loaded {}", error.cause());
            error.in_context(state.name).with_cause(SaveErrorKind::Unsupported, cause)
        })
    }

    /// Checks text that will be given to `load`.
    pub fn check_text(&self, text: &str) -> Result<(), SaveError> {
        self.check_bytes(text.len())?;
        self.compare(&|reading| parse::bytes(reading, text.as_bytes(), None))
    }

    /// Checks text that may also be read in one pass, as a field of the user's own struct is.
    pub fn check_streamed(&self, text: &str, target: Target) -> Result<(), SaveError> {
        self.check_bytes(text.len())?;
        self.compare(&|reading| match target {
            Target::Ron => {
                let options = super::write::ron_options();
                let from = ron::Deserializer::from_str_with_options(text, &options);
                parse::any(reading, &mut from.map_err(SaveError::invalid)?)
            }
            _ => parse::any(reading, &mut serde_json::Deserializer::from_str(text)),
        })
    }

    fn compare(
        &self,
        read: &dyn Fn(&mut Reading<'_>) -> Result<(), SaveError>,
    ) -> Result<(), SaveError> {
        let options = self.options();
        let mut reading = Reading::new(&options, self.worlds, 0);
        let loaded = read(&mut reading).and_then(|()| reading.finish()).map_err(|error| {
            let cause = format!("this format could not load it again ({})", error.cause());
            error.with_cause(SaveErrorKind::Unsupported, cause)
        })?;
        for (at, (state, (draft, _))) in self.states.iter().zip(&loaded.contexts).enumerate() {
            for saved in state.columns.iter().filter(|column| !column.info().is_flag()) {
                let loaded = &draft.columns[saved.info().name].values;
                let is_lost = |&at: &usize| is_lost(saved.value(at), loaded.get(at));
                if let Some(position) = (0..saved.indices.len()).find(is_lost) {
                    let cause = "this format would load it as another value";
                    return Err(state.refuse(saved, Some(position), cause));
                }
                self.check_keys(at, saved, loaded)?;
            }
        }
        Ok(())
    }

    /// Adds to the refusal of a readable format whether a binary one would hold the component.
    pub fn advise(&self, error: SaveError) -> SaveError {
        let state = self.states.iter().find(|state| Some(state.name) == error.context());
        let is_named = |column: &&Holders<'_>| Some(column.info().name) == error.component();
        let Some((state, holders)) =
            state.and_then(|at| Some((at, at.columns.iter().find(is_named)?)))
        else {
            return error;
        };
        if error.cause().ends_with("postcard") || error.cause().starts_with("no format") {
            return error;
        }
        let _scope = Scope::enter(Vec::new(), Vec::new());
        match column::write(state, holders, true) {
            Ok(_) => {
                let cause = format!("{}; use postcard", error.cause());
                error.with_cause(SaveErrorKind::Unsupported, cause)
            }
            Err(in_any_format) => in_any_format,
        }
    }
}

/// Whether the format has changed a value. What its own type changes on the way does not count.
fn is_lost(saved: ValueRef<'_>, loaded: ValueRef<'_>) -> bool {
    let tree = |value: ValueRef<'_>| Node::of(value, Rules::new(Target::Other), true).ok();
    let (Some(before), Some(after)) = (tree(saved), tree(loaded)) else { return true };
    before != after && {
        let expected = before.read_as(saved.info(), true).and_then(|column| tree(column.get(0)));
        expected.is_none_or(|expected| before.is_lost_in(&after, &expected))
    }
}
