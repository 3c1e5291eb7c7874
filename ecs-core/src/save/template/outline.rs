//! The entities of a prefab's text, which may extend each other in any order.
//!
//! The first pass over the text keeps every value as a tree. The second has all the bases at hand,
//! and reads each value where it stands, so that an error has its line.

use super::layers::{Dialect, Shared};
use super::recipe::{Layer, Parsed, Recipe, node_of};
use crate::ComponentInfo;
use crate::save::draft::{Reading, Source};
use crate::save::id::Written;
use crate::save::text_read::{Value, mode_for, skip_value};
use crate::save::value::{Data, Error};
use crate::save::{SaveError, SaveErrorKind, names};
use crate::storage::Column;
use indexmap::IndexMap;
use serde::de::{DeserializeSeed, Deserializer, Error as _, MapAccess};
use std::cell::OnceCell;
use std::collections::HashMap;
use std::sync::Arc;

/// The key that names an entity's base.
pub(in crate::save) const EXTENDS: &str = "extends";

/// How many bases an entity may have, counting those of its base.
const MAX_BASES: usize = 32;

#[derive(Default)]
pub(in crate::save) struct Outline {
    pub dialect: Dialect,
    /// In the order of the file, as far as the last that has an entry.
    pub(super) entities: Vec<Entries>,
    positions: OnceCell<HashMap<Written, usize>>,
    /// An error that seemed to be a base's, for the case that the base does not report it.
    pub(super) deferred: Option<SaveError>,
}

#[derive(Default)]
pub(super) struct Entries {
    pub base: Option<Written>,
    /// By key.
    written: IndexMap<String, Layer>,
    /// By the component's name. `None` takes out what a base has.
    pub values: IndexMap<&'static str, (&'static ComponentInfo, Option<Parsed>)>,
}

struct Tree;

impl<'de> DeserializeSeed<'de> for Tree {
    type Value = Layer;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<Layer, D::Error> {
        Data::buffer(from).map(|data| Arc::new(data.to_static()))
    }
}

fn outline<'r>(reading: &'r mut Reading<'_>) -> &'r mut Outline {
    reading.outline.as_mut().expect("a prefab is being read")
}

/// The first pass: keeps the value of `key`, which is next in `map`.
pub(in crate::save) fn note_entry<'de, A: MapAccess<'de>>(
    reading: &mut Reading<'_>,
    position: usize,
    key: &str,
    map: &mut A,
) -> Result<(), A::Error> {
    let entities = &mut outline(reading).entities;
    entities.resize_with(position + 1, Entries::default);
    let Entries { base, written, .. } = &mut entities[position];
    let is_repeated = match key {
        EXTENDS => base.replace(map.next_value()?).is_some(),
        _ => written.insert(key.into(), map.next_value_seed(Tree)?).is_some(),
    };
    if is_repeated {
        return Err(A::Error::custom(format_args!("the entity has `{key}` twice")));
    }
    Ok(())
}

/// The second pass: reads the value of `key`, which is next in `map`.
pub(in crate::save) fn read_entry<'de, A: MapAccess<'de>>(
    reading: &mut Reading<'_>,
    position: usize,
    key: &str,
    map: &mut A,
) -> Result<(), A::Error> {
    let bases = match outline(reading).bases_of(position) {
        Ok(bases) if key != EXTENDS => bases,
        // The fault is reported where it stands, and no value that depends on it can be judged.
        Err((culprit, error)) if key == EXTENDS && culprit == position => {
            return skip_value(map).and_then(|()| Err(reading.fail(error)));
        }
        _ => return skip_value(map),
    };
    let Some(source) = reading.source(0, key).map_err(|error| reading.fail(error))? else {
        return skip_value(map);
    };
    let layers = layers_of(reading, position, &bases, source.info).map_err(A::Error::custom)?;
    let (own, overrides) = (Arc::clone(&layers[0]), layers.len() > 1);
    let shared = Shared { dialect: outline(reading).dialect, ..Shared::default() };
    let layered = Recipe::parse(source, layers.clone(), &shared);
    if let Some(cause) = misspelling(&own, &shared, layered.as_ref().ok()) {
        return skip_value(map).and_then(|()| Err(A::Error::custom(cause)));
    }
    let parsed = match layered {
        Err(_) if matches!(*own, Data::Bool(false)) && (source.is_flag() || !bases.is_empty()) => {
            skip_value(map).map(|()| None)?
        }
        Ok(parsed) if overrides => skip_value(map).map(|()| Some(parsed))?,
        Err(cause) if overrides => {
            skip_value(map)?;
            let is_base_at_fault = !matches!(*layers[1], Data::Bool(false))
                && Recipe::parse(source, layers[1..].to_vec(), &shared).is_err();
            if !is_base_at_fault {
                return Err(A::Error::custom(cause));
            }
            let entity = names::with(0, |names| names.describe(position));
            let error = SaveError::invalid(cause).on_entity(entity).in_component(key);
            outline(reading).deferred.get_or_insert(error);
            None
        }
        layered => {
            let recipe = layered.ok().and_then(|parsed| parsed.recipe);
            read_as_in_a_load(reading, source, key, map, recipe)?
        }
    };
    outline(reading).entities[position].values.insert(source.info.name, (source.info, parsed));
    Ok(())
}

/// Reads a value that overrides nothing from the text itself, which knows its format best.
fn read_as_in_a_load<'de, A: MapAccess<'de>>(
    reading: &Reading<'_>,
    source: Source<'_>,
    key: &str,
    map: &mut A,
    recipe: Option<Recipe>,
) -> Result<Option<Parsed>, A::Error> {
    let (mut value, mode) = (Column::new(source.info), mode_for::<A::Error>(reading, key));
    let (read, bindings) = names::record(|| map.next_value_seed(Value(source, &mut value, mode)));
    read?;
    Ok((value.len() > 0).then(|| Parsed::new(value, &bindings, recipe)))
}

/// What the entity at `position` has written for a component, and then what its `bases` have.
fn layers_of(
    reading: &Reading<'_>,
    position: usize,
    bases: &[usize],
    info: &'static ComponentInfo,
) -> Result<Vec<Layer>, String> {
    let entities = &reading.outline.as_ref().expect("a prefab is being read").entities;
    let names_it = |key: &str| {
        key == info.name
            || matches!(reading.source(0, key), Ok(Some(source)) if source.info == info)
    };
    let written = |position: usize| {
        let entries = entities.get(position).into_iter().flat_map(|entity| &entity.written);
        entries.filter(|entry| names_it(entry.0)).map(|entry| Arc::clone(entry.1))
    };
    let mut layers = Vec::from_iter(written(position));
    if layers.len() > 1 {
        return Err(format!("the entity has `{}` twice", info.name));
    }
    layers.extend(bases.iter().flat_map(|&base| written(base)));
    Ok(layers)
}

/// The first field in `own` that its struct lacks. One that the struct writes and never reads is
/// none.
fn misspelling(own: &Data<'_>, shared: &Shared, parsed: Option<&Parsed>) -> Option<Error> {
    let is_written = |key: &str| {
        let node = parsed.and_then(|parsed| node_of(parsed.value.get(0)));
        node.is_some_and(|node| Data::from(&node).has_key(key))
    };
    let mut unknown = shared.unknown.take().into_iter();
    let (key, fields) = unknown.find(|(key, _)| own.has_key(key) && !is_written(key))?;
    Some(Error::unknown_field(&key, fields))
}

impl Outline {
    /// The position of the entity that has this label or id.
    pub(super) fn position_of(&self, name: &Written) -> Option<usize> {
        let all = || {
            names::with(0, |names| {
                names
                    .listed
                    .iter()
                    .zip(0..)
                    .filter_map(|(name, at)| Some((name.clone()?, at)))
                    .collect()
            })
        };
        self.positions.get_or_init(all).get(name).copied()
    }

    /// The positions of an entity's bases, nearest first. An error comes with the position of the
    /// entity whose `extends` is at fault.
    fn bases_of(&self, position: usize) -> Result<Vec<usize>, (usize, SaveError)> {
        let (mut bases, mut last) = (Vec::new(), position);
        while let Some(name) = self.entities.get(last).and_then(|entity| entity.base.as_ref()) {
            let Some(base) = self.position_of(name) else {
                let cause = format!(
                    "it extends `{name}`, and no entity of the file has that label; correct it, \
                     or add that entity"
                );
                return Err((last, SaveError::new(SaveErrorKind::UnknownName, cause)));
            };
            let is_cycle = base == position || bases.contains(&base);
            bases.push(base);
            if is_cycle {
                let describe = |&at: &usize| names::with(0, |names| names.describe(at));
                let path = Vec::from_iter([position].iter().chain(&bases).map(describe));
                let cause = format!(
                    "`{}`, which is a cycle; take one `extends` out",
                    path.join("` extends `")
                );
                return Err((base, SaveError::invalid(cause)));
            }
            if bases.len() > MAX_BASES {
                let cause =
                    format!("its chain of `extends` is longer than the limit of {MAX_BASES}");
                return Err((position, SaveError::new(SaveErrorKind::TooLarge, cause)));
            }
            last = base;
        }
        Ok(bases)
    }
}
