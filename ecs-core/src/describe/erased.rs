//! Reading and writing a context whose type is not known, for `ecs-inspector`. It is not public
//! API: that crate names this one's exact version.
//!
//! Reading changes nothing, and writing takes the ordinary write path.
#![allow(missing_debug_implementations)]

use super::{AnyComponent, Sink};
use crate::id::RawId;
use crate::storage::Column;
use crate::world::{Mode, World};
use crate::{AnyContext, AnyContextMut, AnyEntity, ComponentInfo, ContextDescription, Error};
use std::io;
use std::ops::Range;

/// Reads a context.
#[derive(Clone, Copy)]
pub struct View<'a>(&'a World);

impl<'a> From<AnyContext<'a>> for View<'a> {
    fn from(context: AnyContext<'a>) -> Self {
        Self(context.0)
    }
}

impl<'a> View<'a> {
    /// The name of its marker.
    pub fn name(self) -> &'static str {
        self.0.name
    }

    /// See [`AnyContext::describe`].
    pub fn describe(self) -> ContextDescription {
        AnyContext(self.0).describe()
    }

    /// How many entities are alive.
    pub fn entity_count(self) -> usize {
        self.0.storage.entities().len()
    }

    /// Every entity's index is below this.
    pub fn extent(self) -> u32 {
        self.0.storage.entities().extent() as u32
    }

    /// The entity that lives at `index`.
    pub fn entity_at(self, index: u32) -> Option<AnyEntity> {
        self.0.storage.entities().at(index).map(|id| self.0.entity(id))
    }

    /// The id with these bits, alive or not.
    pub fn id(self, bits: u64) -> Option<AnyEntity> {
        RawId::from_bits(bits).map(|id| self.0.entity(id))
    }

    /// Whether the entity is alive.
    pub fn contains(self, entity: AnyEntity) -> bool {
        self.0.storage.entities().contains(entity.raw)
    }

    /// Each component type and the number of its holders, by slot. Types are only ever appended.
    pub fn pools(self) -> impl Iterator<Item = (&'static ComponentInfo, usize)> {
        self.0.storage.pools().iter().map(|pool| (pool.info(), pool.len()))
    }

    /// The indices of the holders of the component of `slot`.
    pub fn holders(self, slot: usize) -> impl Iterator<Item = u32> {
        self.0.storage.holders(slot).map(|id| id.index)
    }

    /// An entity's components, by name.
    pub fn components(self, entity: AnyEntity) -> Vec<AnyComponent<'a>> {
        self.0.storage.components_of(entity.raw).into_iter().map(AnyComponent).collect()
    }

    /// Appends those of `indices` where an entity lives that has the components of the slots
    /// `with`, and none of `without`.
    pub fn select(self, indices: Range<u32>, with: &[usize], without: &[usize], to: &mut Vec<u32>) {
        let storage = &self.0.storage;
        to.extend(indices.filter(|&index| {
            with.iter().all(|&slot| storage.has(slot, index))
                && storage.entities().at(index).is_some()
                && !without.iter().any(|&slot| storage.has(slot, index))
        }));
    }

    /// The members of the group at this place in the description.
    pub fn group(self, place: usize) -> impl Iterator<Item = AnyEntity> {
        self.entities(self.0.watch.group_at(place))
    }

    /// What waits in the collector at this place in the description.
    pub fn collector(self, place: usize) -> impl Iterator<Item = AnyEntity> {
        self.entities(self.0.watch.collector_at(place))
    }

    /// The names of the indices whose keys can be read from text.
    pub fn searchable(self) -> impl Iterator<Item = &'static str> {
        let indices = self.0.watch.declared_indices(&self.0.storage);
        indices.filter(|index| index.is_searchable()).map(|index| index.name())
    }

    /// The holders of the key that `text` spells, in the index of this name.
    pub fn search(self, index: &str, text: &str) -> impl Iterator<Item = AnyEntity> + use<'a> {
        let storage = &self.0.storage;
        let found = self.0.watch.declared_indices(storage).find(|each| each.name() == index);
        self.entities(found.map_or(&[], |index| index.find_text(storage, text)))
    }

    fn entities(self, ids: &'a [RawId]) -> impl Iterator<Item = AnyEntity> + use<'a> {
        ids.iter().map(move |&id| self.0.entity(id))
    }
}

/// Changes a context.
pub struct Editor<'a>(&'a mut World);

impl<'a> From<AnyContextMut<'a>> for Editor<'a> {
    fn from(context: AnyContextMut<'a>) -> Self {
        Self(context.0)
    }
}

#[allow(missing_docs)]
impl Editor<'_> {
    pub fn view(&self) -> View<'_> {
        View(self.0)
    }

    pub fn create(&mut self) -> AnyEntity {
        let id = self.0.create();
        self.0.entity(id)
    }

    pub fn destroy(&mut self, entity: AnyEntity) -> Result<(), Box<Error>> {
        self.0.destroy(entity.raw)
    }

    pub fn add(&mut self, entity: AnyEntity, value: Value) -> Result<(), Box<Error>> {
        self.write(entity, value, Mode::Add)
    }

    pub fn replace(&mut self, entity: AnyEntity, value: Value) -> Result<(), Box<Error>> {
        self.write(entity, value, Mode::Replace)
    }

    pub fn remove(
        &mut self,
        entity: AnyEntity,
        component: &'static ComponentInfo,
    ) -> Result<(), Box<Error>> {
        self.assert_owns(component);
        self.0.remove(entity.raw, component, None)
    }

    fn write(&mut self, entity: AnyEntity, mut value: Value, mode: Mode) -> Result<(), Box<Error>> {
        self.assert_owns(value.0.info());
        self.0.write(entity.raw, value.0.pop().expect("a `Value` holds one"), mode)
    }

    fn assert_owns(&self, component: &ComponentInfo) {
        assert!((component.context)() == self.0.context, "`{component}` is of another context");
    }
}

/// One component value that belongs to no entity.
pub struct Value(Column);

impl Value {
    /// A flag's one value, or else the one that `from` holds. `None` if there is no way to make one.
    pub fn read<'de, D: serde::Deserializer<'de>>(
        component: &'static ComponentInfo,
        from: D,
    ) -> Option<Result<Self, String>> {
        let mut column = Column::new(component);
        let outcome = match component.flag_value {
            Some(make) => {
                make(Sink(&mut column));
                Ok(())
            }
            None => {
                component.loader?.0(&mut <dyn erased_serde::Deserializer>::erase(from), &mut column)
            }
        };
        Some(outcome.map(|()| Self(column)).map_err(|cause| cause.to_string()))
    }

    /// The value, to read.
    pub fn get(&self) -> AnyComponent<'_> {
        AnyComponent(self.0.get(0))
    }
}

/// Whether [`Value::read`] can make one.
pub fn is_makeable(component: &ComponentInfo) -> bool {
    component.flag_value.is_some() || component.loader.is_some()
}

/// Whether its type is `Debug`.
pub fn is_printable(component: &ComponentInfo) -> bool {
    component.printer.is_some()
}

/// Writes a value as JSON. `None` if its type is not `Serialize`.
pub fn write_json(
    value: AnyComponent<'_>,
    to: &mut dyn io::Write,
) -> Option<serde_json::Result<()>> {
    Some(serde_json::to_writer(to, value.info().saver?.0(value.0)))
}

/// Reads an index's key from what someone typed: JSON, a string without its quotes, or a list
/// without its brackets, which also stands for a struct.
pub(crate) fn parse_key<K: serde::de::DeserializeOwned>(text: &str) -> Option<K> {
    let mut key = None;
    let whole = try_spellings(text, &mut |from| {
        key = erased_serde::deserialize(from).ok();
        key.is_some()
    });
    key.filter(|_| whole)
}

/// Not generic, so that each key's type adds little code.
fn try_spellings(
    text: &str,
    read: &mut dyn FnMut(&mut dyn erased_serde::Deserializer<'_>) -> bool,
) -> bool {
    let quoted = serde_json::Value::from(text).to_string();
    [text, &quoted, &format!("[{text}]")].into_iter().any(|json| {
        let mut from = serde_json::Deserializer::from_str(json);
        read(&mut <dyn erased_serde::Deserializer>::erase(&mut from)) && from.end().is_ok()
    })
}
