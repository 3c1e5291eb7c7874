//! An update: all that differs between a **base** tick and a later one.
//!
//! It is right for a replica at the base or at any tick in between, since it has the present value
//! of everything that changed meanwhile. A **full state** has the base zero, begins with the schema,
//! and lists every entity.
//!
//! It is a series of records by ascending entity index. All numbers are varints.
//!
//! ```text
//! record = gap << 2 | WHOLE | NEW_LAYOUT, [generation], [layout], the bytes of the values
//! layout = count, then for each value by ascending component: component, length + 1 (0 if removed)
//! ```
//!
//! The gap counts the indices since the last record. A `WHOLE` record has a generation and all of
//! the entity's values; with the generation zero the entity is gone, and the record ends there. Any
//! other record has only what changed. Without `NEW_LAYOUT`, the last layout holds.

use crate::Error;
use ecs_core::Entity;
use serde::Deserialize;
use smallvec::SmallVec;

const NEW_LAYOUT: u64 = 1;
const WHOLE: u64 = 2;

/// No context has this many entities.
pub(crate) const INDEX_BOUND: u32 = 1 << 31;

/// An encoded value, as both ends keep it.
pub(crate) type Bytes = SmallVec<[u8; 16]>;

/// A component's number, and the length of its value unless it is removed.
type Layout = Vec<(u32, Option<usize>)>;

/// An id's index and generation.
pub(crate) fn split<C>(id: Entity<C>) -> (u32, u32) {
    (id.to_bits() as u32, (id.to_bits() >> 32) as u32)
}

pub(crate) fn join<C>(index: u32, generation: u32) -> Entity<C> {
    Entity::from_bits(u64::from(generation) << 32 | u64::from(index))
}

/// Keeps the memory of `value` only if all of it is needed.
#[inline]
pub(crate) fn overwrite(value: &mut Bytes, new: &[u8]) {
    if value.len() == new.len() {
        value.copy_from_slice(new);
    } else {
        *value = Bytes::from_slice(new);
    }
}

pub(crate) fn take<'a, T: Deserialize<'a>>(bytes: &mut &'a [u8]) -> Result<T, Error> {
    let (value, rest) = postcard::take_from_bytes(bytes)
        .map_err(|_| Error::bad("its update is cut off, or has a number that is out of range"))?;
    *bytes = rest;
    Ok(value)
}

pub(crate) struct Writer {
    pub bytes: Vec<u8>,
    next_index: u32,
    layout: Layout,
}

impl Writer {
    pub fn after(bytes: Vec<u8>) -> Self {
        Self { bytes, next_index: 0, layout: Layout::new() }
    }

    #[inline]
    fn put(&mut self, mut number: u64) {
        while number >= 0x80 {
            self.bytes.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.bytes.push(number as u8);
    }

    #[inline]
    fn begin(&mut self, index: u32, flags: u64) {
        self.put(u64::from(index - self.next_index) << 2 | flags);
        self.next_index = index + 1;
    }

    pub fn gone(&mut self, index: u32) {
        self.begin(index, WHOLE);
        self.put(0);
    }

    /// With a generation, the record is `WHOLE`.
    #[inline]
    pub fn record<'a>(
        &mut self,
        index: u32,
        generation: Option<u32>,
        values: impl Iterator<Item = (u32, Option<&'a [u8]>)> + Clone,
    ) {
        let layout = values.clone().map(|(component, bytes)| (component, bytes.map(<[u8]>::len)));
        let is_new = !layout.clone().eq(self.layout.iter().copied());
        self.begin(index, generation.map_or(0, |_| WHOLE) | if is_new { NEW_LAYOUT } else { 0 });
        if let Some(generation) = generation {
            self.put(generation.into());
        }
        if is_new {
            self.layout.clear();
            self.layout.extend(layout.clone());
            self.put(self.layout.len() as u64);
            for (component, len) in layout {
                self.put(component.into());
                self.put(len.map_or(0, |len| len as u64 + 1));
            }
        }
        for (_, bytes) in values {
            self.bytes.extend_from_slice(bytes.unwrap_or_default());
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Gone,
    Whole { generation: u32 },
    Changes,
}

pub(crate) struct Record<'a, 'reader> {
    pub index: u32,
    pub kind: Kind,
    layout: &'reader [(u32, Option<usize>)],
    bytes: &'a [u8],
}

impl<'a> Record<'a, '_> {
    /// By ascending component.
    pub fn values(&self) -> impl Iterator<Item = (u32, Option<&'a [u8]>)> {
        let mut rest = self.bytes;
        self.layout.iter().map(move |&(component, len)| {
            (component, len.map(|len| rest.split_off(..len).expect("the reader has measured it")))
        })
    }

    pub fn names(&self, component: u32) -> bool {
        self.layout.binary_search_by_key(&component, |entry| entry.0).is_ok()
    }
}

/// Reads records that may be damaged.
pub(crate) struct Reader<'a> {
    rest: &'a [u8],
    component_count: usize,
    next_index: u64,
    layout: Layout,
    /// The sum of the layout's lengths.
    record_bytes: usize,
}

impl<'a> Reader<'a> {
    pub fn new(records: &'a [u8], component_count: usize) -> Self {
        Self { rest: records, component_count, next_index: 0, layout: vec![], record_bytes: 0 }
    }

    pub fn next_record(&mut self) -> Result<Option<Record<'a, '_>>, Error> {
        if self.rest.is_empty() {
            return Ok(None);
        }
        let head: u64 = take(&mut self.rest)?;
        let index = u32::try_from(self.next_index + (head >> 2)).ok();
        let index = index.filter(|&index| index < INDEX_BOUND);
        let index =
            index.ok_or_else(|| Error::bad("it names an entity that no context can have"))?;
        self.next_index = u64::from(index) + 1;
        let kind = match (head & WHOLE != 0).then(|| take(&mut self.rest)).transpose()? {
            Some(0) => {
                return Ok(Some(Record { index, kind: Kind::Gone, layout: &[], bytes: &[] }));
            }
            Some(generation) => Kind::Whole { generation },
            None => Kind::Changes,
        };
        if head & NEW_LAYOUT != 0 {
            self.read_layout()?;
        }
        if self.layout.is_empty() {
            return Err(Error::bad("it names an entity, and none of its components"));
        }
        let bytes = self.rest.split_off(..self.record_bytes);
        let bytes = bytes.ok_or_else(|| Error::bad("a value is longer than its update"))?;
        Ok(Some(Record { index, kind, layout: &self.layout, bytes }))
    }

    fn read_layout(&mut self) -> Result<(), Error> {
        self.layout.clear();
        self.record_bytes = 0;
        for _ in 0..take::<u32>(&mut self.rest)? {
            let (component, len): (u32, usize) = take(&mut self.rest)?;
            let is_next = self.layout.last().is_none_or(|last| last.0 < component);
            if !is_next || component as usize >= self.component_count {
                return Err(Error::bad("a component is unknown, repeated or out of order"));
            }
            self.layout.push((component, len.checked_sub(1)));
            self.record_bytes = self.record_bytes.saturating_add(len.saturating_sub(1));
        }
        Ok(())
    }
}
