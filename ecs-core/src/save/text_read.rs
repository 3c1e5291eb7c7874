//! Reads the readable layout, whose keys may come in any order.

use super::canonical::Target;
use super::draft::{Reading, Source, not_a_save};
use super::id::Written;
use super::ron_adapter::{Adapter, RonMode};
use super::text_write::{CONTEXTS, ENTITIES, EXACT, FLOOR, FREE, ID, MARK, VERSION};
use super::value::Data;
use super::{FORMAT, SaveError, names, template};
use crate::storage::{Column, Rows};
use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde::de::value::UnitDeserializer;
use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use std::borrow::Cow;
use std::fmt;

/// How much one pass over the text reads. Text that is at hand is read twice, so that the version
/// and every label are known before the first value, wherever they stand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pass {
    /// The syntax and the versions, to find the best explanation of a failure.
    Header,
    Ids,
    Values,
    /// Ids and values, from a deserializer that can be read only once.
    Both,
}

impl Pass {
    fn ids(self) -> bool {
        matches!(self, Self::Ids | Self::Both)
    }

    fn values(self) -> bool {
        matches!(self, Self::Values | Self::Both)
    }
}

pub(super) struct Reader<'r, 'a> {
    reading: &'r mut Reading<'a>,
    pass: Pass,
    /// 0 until it has been read.
    format: u64,
    /// Where the reader is: the context, the position of the entity, and the component.
    context: Option<usize>,
    entity: Option<usize>,
    component: Option<String>,
}

impl<'r, 'a> Reader<'r, 'a> {
    pub fn new(reading: &'r mut Reading<'a>, pass: Pass) -> Self {
        Self { reading, pass, format: 0, context: None, entity: None, component: None }
    }

    pub fn read<'de, D: Deserializer<'de>>(&mut self, from: D) -> Result<(), D::Error> {
        Level(self, Part::Save).deserialize(from)
    }

    /// The error with which a pass ended, with its place. `other` is the deserializer's own.
    pub fn explain(self, other: SaveError) -> SaveError {
        let mut error = self.reading.failure.take().unwrap_or(other);
        if let Some(at) = self.context {
            error = error.in_context(self.reading.drafts[at].world.name);
            if let Some(position) = self.entity {
                error = error.on_entity(names::with(at, |names| names.describe(position)));
            }
        }
        self.component.iter().fold(error, |error, name| error.in_component(name))
    }

    fn check<T, E: de::Error>(&mut self, result: Result<T, SaveError>) -> Result<T, E> {
        result.map_err(|error| self.reading.fail(error))
    }

    fn refuse<T, E: de::Error>(&mut self, cause: fmt::Arguments<'_>) -> Result<T, E> {
        self.check(Err(SaveError::invalid(cause)))
    }

    fn at(&self) -> usize {
        self.context.expect("a context is open")
    }

    /// The next key, which must be one of `keys` and new to `seen`.
    fn next_key<'de, A: MapAccess<'de>>(
        &mut self,
        map: &mut A,
        keys: &[&'static str],
        seen: &mut Vec<&'static str>,
    ) -> Result<Option<&'static str>, A::Error> {
        while let Some(key) = map.next_key_seed(Key)? {
            match keys.iter().find(|&&known| known == key) {
                Some(key) if seen.contains(key) => {
                    return self.refuse(format_args!("`{key}` is given twice"));
                }
                Some(key) => {
                    seen.push(key);
                    return Ok(Some(key));
                }
                None if self.pass == Pass::Header || key == "$schema" => skip_value(map)?,
                None => {
                    let keys = keys.join("`, `");
                    return self.refuse(format_args!("`{key}` is none of the keys `{keys}`"));
                }
            }
        }
        Ok(None)
    }

    fn save<'de, A: MapAccess<'de>>(&mut self, mut map: A) -> Result<(), A::Error> {
        let (keys, mut seen) = ([MARK, VERSION, CONTEXTS, ENTITIES], Vec::new());
        while let Some(key) = self.next_key(&mut map, &keys, &mut seen)? {
            match key {
                MARK => {
                    self.format = map.next_value()?;
                    self.check(Reading::check_format(self.format))?;
                }
                VERSION => {
                    let set = self.reading.set_version(map.next_value()?);
                    self.check(set)?;
                    let late = seen.contains(&CONTEXTS) || seen.contains(&ENTITIES);
                    let mut conversions = self.reading.options.conversions.iter();
                    if self.pass == Pass::Both
                        && late
                        && conversions.any(|conversion| conversion.before <= self.reading.version)
                    {
                        return self.refuse(format_args!(
                            "`{VERSION}` comes after the values that it decides how to read; \
                             put it first"
                        ));
                    }
                }
                _ if self.pass == Pass::Header => skip_value(&mut map)?,
                CONTEXTS => map.next_value_seed(Level(self, Part::Contexts))?,
                _ => {
                    let [only] = &self.reading.drafts[..] else {
                        return self.refuse(format_args!(
                            "`{ENTITIES}` does not say which context it is for; put it under \
                             `{CONTEXTS}` and the context's name, or load it into one context"
                        ));
                    };
                    self.open(only.world.name)?;
                    map.next_value_seed(Level(self, Part::Entities))?;
                    self.context = None;
                }
            }
        }
        if !seen.contains(&MARK) {
            return self
                .check(Err(not_a_save(&format!("it lacks the key `{MARK}`, set to {FORMAT}"))));
        }
        if self.pass != Pass::Header && !seen.contains(&CONTEXTS) && !seen.contains(&ENTITIES) {
            return self.refuse(format_args!("it has neither `{CONTEXTS}` nor `{ENTITIES}`"));
        }
        Ok(())
    }

    fn open<E: de::Error>(&mut self, name: &str) -> Result<(), E> {
        self.context = if self.pass.ids() {
            let opened = self.reading.open_context(name);
            self.check(opened)?
        } else {
            self.reading.find_context(name)
        };
        Ok(())
    }

    fn contexts<'de, A: MapAccess<'de>>(&mut self, mut map: A) -> Result<(), A::Error> {
        while let Some(name) = map.next_key_seed(Key)? {
            self.open(&name)?;
            match self.context {
                Some(_) => map.next_value_seed(Level(self, Part::Context))?,
                None => skip_value(&mut map)?,
            }
            self.context = None;
        }
        Ok(())
    }

    fn context<'de, A: MapAccess<'de>>(&mut self, mut map: A) -> Result<(), A::Error> {
        let mut seen = Vec::new();
        while let Some(key) = self.next_key(&mut map, &[ENTITIES, FREE, FLOOR, EXACT], &mut seen)? {
            match key {
                ENTITIES => map.next_value_seed(Level(self, Part::Entities))?,
                FLOOR => {
                    let floor = map.next_value()?;
                    names::with(self.at(), |names| names.set_floor(floor));
                }
                EXACT if self.pass.ids() => {
                    // Text that is not Base64 gives a section that is damaged, if it is asked for.
                    let section = BASE64_STANDARD.decode(map.next_value::<String>()?);
                    let at = self.at();
                    self.reading.drafts[at].section = Some(section.unwrap_or_default());
                }
                _ if self.pass.ids() => map.next_value_seed(Level(self, Part::Free))?,
                _ => skip_value(&mut map)?,
            }
        }
        Ok(())
    }

    fn entities<'de, A: SeqAccess<'de>>(&mut self, mut list: A) -> Result<(), A::Error> {
        let mut position = 0;
        while list.next_element_seed(Level(self, Part::Entity(position)))?.is_some() {
            (position, self.entity) = (position + 1, None);
        }
        Ok(())
    }

    fn free<'de, A: SeqAccess<'de>>(&mut self, mut list: A) -> Result<(), A::Error> {
        while let Some(run) = list.next_element()? {
            self.check(names::with(self.at(), |names| names.list_free(run)))?;
        }
        Ok(())
    }

    fn entity<'de, A: MapAccess<'de>>(&mut self, mut map: A) -> Result<(), A::Error> {
        let (mut named, mut seen) = (false, Vec::new());
        names::set_strict(false);
        while let Some(key) = map.next_key_seed(Key)? {
            if key == ID && self.pass.ids() {
                if std::mem::replace(&mut named, true) {
                    return self.refuse(format_args!("`{ID}` is given twice"));
                }
                self.name(map.next_value()?)?;
            } else if key != ID && self.reading.outline.is_some() {
                let position = self.entity.expect("an entity is open");
                let read = match self.pass {
                    Pass::Ids => template::note_entry(self.reading, position, &key, &mut map),
                    _ => template::read_entry(self.reading, position, &key, &mut map),
                };
                let component = (key != template::EXTENDS).then_some(key);
                read.inspect_err(|_| self.component = component.map(Cow::into_owned))?;
            } else if key != ID && self.pass.values() {
                let read = self.component(&mut map, &key, &mut seen);
                read.inspect_err(|_| self.component = Some(key.into_owned()))?;
            } else {
                skip_value(&mut map)?;
            }
        }
        Ok(())
    }

    fn name<E: de::Error>(&mut self, written: Written) -> Result<(), E> {
        let (at, bound) = (self.at(), &self.reading.options.bound);
        let context = self.reading.drafts[at].world.context;
        // One pass cannot know which labels will come, and would take any string that an untagged
        // enum offers to an id for one. An entity with a number, as all saved ones have, uses none.
        let has_number = matches!(written, Written::Id(_));
        names::set_strict(has_number && self.pass == Pass::Both && self.format >= 2);
        let is_bound = bound.iter().any(|binding| binding.0 == context && binding.1 == written);
        self.check(names::with(at, |names| names.name(written)))?;
        if is_bound {
            return self.check(Err(names::bound_already()));
        }
        Ok(())
    }

    fn component<'de, A: MapAccess<'de>>(
        &mut self,
        map: &mut A,
        name: &str,
        seen: &mut Vec<&'static str>,
    ) -> Result<(), A::Error> {
        let at = self.at();
        let Some(source) = self.check(self.reading.source(at, name))? else {
            self.reading.skip(at, name, 1);
            return skip_value(map);
        };
        let info = source.info;
        if seen.contains(&info.name) {
            return self.refuse(format_args!("the entity has `{}` twice", info.name));
        }
        seen.push(info.name);
        let mode = mode_for::<A::Error>(self.reading, name);
        let empty = || Rows { indices: Vec::new(), values: Column::new(info) };
        let rows = self.reading.drafts[at].columns.entry(info.name).or_insert_with(empty);
        map.next_value_seed(Value(source, &mut rows.values, mode))?;
        rows.indices.resize(rows.values.len(), self.entity.expect("an entity is open") as u32);
        Ok(())
    }
}

/// How to read the component `name` from the format whose errors are of type `E`.
pub(super) fn mode_for<E>(reading: &Reading<'_>, name: &str) -> RonMode {
    match Target::of::<E>() {
        Target::Ron => reading.ron_modes.get(name).copied().unwrap_or(RonMode::Adapted),
        _ => RonMode::Direct,
    }
}

pub(super) fn skip_value<'de, A: MapAccess<'de>>(map: &mut A) -> Result<(), A::Error> {
    map.next_value::<IgnoredAny>().map(drop)
}

#[derive(Clone, Copy)]
enum Part {
    Save,
    Contexts,
    Context,
    Entities,
    Free,
    Entity(usize),
}

/// Reads one part of the layout. RON may give each map as a struct or as a map.
struct Level<'x, 'r, 'a>(&'x mut Reader<'r, 'a>, Part);

impl<'de> DeserializeSeed<'de> for Level<'_, '_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<(), D::Error> {
        if let Part::Entity(position) = self.1 {
            self.0.entity = Some(position);
            if self.0.pass.ids() {
                self.0.check(names::with(self.0.at(), names::Names::list))?;
            }
        }
        from.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Level<'_, '_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.1 {
            Part::Save => "a save: a map with the key `ecs_save`",
            Part::Contexts => "a map from names to contexts",
            Part::Context => "a context: a map with the key `entities`",
            Part::Entities => "a list of entities",
            Part::Free => "a list of ids",
            Part::Entity(_) => "an entity: a map from names to components",
        })
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<(), A::Error> {
        match self.1 {
            Part::Save => self.0.save(map),
            Part::Contexts => self.0.contexts(map),
            Part::Context => self.0.context(map),
            Part::Entity(_) => self.0.entity(map),
            _ => Err(de::Error::invalid_type(de::Unexpected::Map, &self)),
        }
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<(), A::Error> {
        match self.1 {
            Part::Entities => self.0.entities(list),
            Part::Free => self.0.free(list),
            _ => Err(de::Error::invalid_type(de::Unexpected::Seq, &self)),
        }
    }
}

/// A key, which RON gives as an identifier in a struct and as a string in a map.
struct Key;

impl<'de> DeserializeSeed<'de> for Key {
    type Value = Cow<'de, str>;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<Self::Value, D::Error> {
        from.deserialize_str(self)
    }
}

impl<'de> Visitor<'de> for Key {
    type Value = Cow<'de, str>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a name")
    }

    fn visit_borrowed_str<E>(self, name: &'de str) -> Result<Self::Value, E> {
        Ok(name.into())
    }

    fn visit_str<E>(self, name: &str) -> Result<Self::Value, E> {
        Ok(name.to_owned().into())
    }
}

/// Appends one value to a column, or none for a flag that is `false`.
pub(super) struct Value<'x>(pub Source<'x>, pub &'x mut Column, pub RonMode);

impl<'de> DeserializeSeed<'de> for Value<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<(), D::Error> {
        if self.0.is_flag() {
            return from.deserialize_any(self);
        }
        let Self(source, column, mode) = self;
        match mode {
            RonMode::Adapted => source.read_value(Adapter(from), column),
            RonMode::Direct => source.read_value(from, column),
            RonMode::Buffered => source.read_value(Data::buffer(from)?.reader(true), column),
        }
        .map_err(de::Error::custom)
    }
}

impl Visitor<'_> for Value<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a flag: `true` or `false`")
    }

    fn visit_bool<E: de::Error>(self, is_set: bool) -> Result<(), E> {
        if is_set { self.visit_unit() } else { Ok(()) }
    }

    /// What serde itself writes for a unit struct.
    fn visit_unit<E: de::Error>(self) -> Result<(), E> {
        self.0.read_value(UnitDeserializer::<E>::new(), self.1).map_err(E::custom)
    }
}
