//! The client's copy of the server's encoded values, at the tick that the replica holds.
//!
//! An update repeats whatever changed after its base. Comparing it with the shadow leaves only what
//! is new to this client, so a reactive system hears of each change once. All ids here are the server's.

use crate::Error;
use crate::update::{Bytes, Kind, Reader, Record, join, overwrite, split};
use ecs_core::Entity;
use foldhash::HashMap;

/// What each entity and each value counts against the client's limit, beside the value's bytes.
const OVERHEAD: u64 = 64;

/// A value's place: its entity, and its component's number.
pub(super) type Key<C> = (Entity<C>, u32);

#[derive(Default)]
pub(super) struct Shadow {
    /// By index. The order of the table decides nothing.
    entities: HashMap<u32, Held>,
    /// What all of it counts against the limit.
    size: u64,
}

struct Held {
    generation: u32,
    /// By component.
    values: Vec<(u32, Bytes)>,
}

/// What to change, with each list ascending.
pub(super) struct Difference<'a, C> {
    pub created: Vec<Entity<C>>,
    pub destroyed: Vec<Entity<C>>,
    /// The new value, or `None` for a removal. A destroyed entity has no edits.
    pub edits: Vec<(Key<C>, Option<&'a [u8]>)>,
    /// The size of what is new, and of what it replaces.
    gained: u64,
    freed: u64,
}

impl<C> Difference<'_, C> {
    pub fn is_empty(&self) -> bool {
        self.created.is_empty() && self.destroyed.is_empty() && self.edits.is_empty()
    }

    pub fn is_edited(&self, key: Key<C>) -> bool {
        self.edits.binary_search_by_key(&key, |edit| edit.0).is_ok()
    }

    pub fn destroys(&self, id: Entity<C>) -> bool {
        self.destroyed.binary_search(&id).is_ok()
    }
}

impl<C> Clone for Difference<'_, C> {
    fn clone(&self) -> Self {
        let Self { created, destroyed, edits, .. } = self;
        Self {
            created: created.clone(),
            destroyed: destroyed.clone(),
            edits: edits.clone(),
            ..*self
        }
    }
}

fn size_of_value(bytes: Option<&[u8]>) -> u64 {
    bytes.map_or(0, |bytes| OVERHEAD + bytes.len() as u64)
}

fn find(values: &[(u32, Bytes)], component: u32) -> Result<usize, usize> {
    values.binary_search_by_key(&component, |value| value.0)
}

impl<'a, C> Difference<'a, C> {
    fn destroy(&mut self, index: u32, held: &Held) {
        self.destroyed.push(join(index, held.generation));
        let values = held.values.iter().map(|value| size_of_value(Some(&value.1)));
        self.freed += OVERHEAD + values.sum::<u64>();
    }

    fn edit(&mut self, key: Key<C>, old: Option<&[u8]>, new: Option<&'a [u8]>) {
        if old != new {
            self.edits.push((key, new));
            self.gained += size_of_value(new);
            self.freed += size_of_value(old);
        }
    }

    /// `held` is what the shadow has at the record's index.
    fn add(&mut self, record: &Record<'a, '_>, held: Option<&Held>) -> Result<(), Error> {
        let (generation, old) = match (record.kind, held) {
            (Kind::Changes, None) => {
                return Err(Error::bad("it changes an entity that the client was never sent"));
            }
            (Kind::Changes, Some(held)) => (held.generation, &held.values[..]),
            (Kind::Whole { generation }, Some(held)) if generation == held.generation => {
                (generation, &held.values[..])
            }
            (kind, held) => {
                held.inspect(|held| self.destroy(record.index, held));
                let Kind::Whole { generation } = kind else { return Ok(()) };
                self.created.push(join(record.index, generation));
                self.gained += OVERHEAD;
                (generation, &[][..])
            }
        };
        let id = join(record.index, generation);
        let first_edit = self.edits.len();
        for (component, new) in record.values() {
            if new.is_none() && record.kind != Kind::Changes {
                return Err(Error::bad(
                    "it removes a component from an entity that it sends whole",
                ));
            }
            self.edit((id, component), find(old, component).ok().map(|at| &old[at].1[..]), new);
        }
        if record.kind != Kind::Changes {
            for (component, bytes) in old.iter().filter(|value| !record.names(value.0)) {
                self.edit((id, *component), Some(bytes), None);
            }
            self.edits[first_edit..].sort_unstable_by_key(|edit| edit.0);
        }
        Ok(())
    }
}

impl Shadow {
    fn held<C>(&self, id: Entity<C>) -> Option<&Held> {
        let (index, generation) = split(id);
        self.entities.get(&index).filter(|held| held.generation == generation)
    }

    pub fn contains<C>(&self, id: Entity<C>) -> bool {
        self.held(id).is_some()
    }

    pub fn keys_of<C>(&self, id: Entity<C>) -> impl Iterator<Item = Key<C>> {
        self.held(id).into_iter().flat_map(|held| &held.values).map(move |value| (id, value.0))
    }

    pub fn value<C>(&self, (id, component): Key<C>) -> Option<&[u8]> {
        let values = &self.held(id)?.values;
        Some(&values[find(values, component).ok()?].1)
    }

    /// What an update changes. It stops as soon as it knows that the result is past `max_bytes`.
    pub fn compare<'a, C>(
        &self,
        mut records: Reader<'a>,
        is_full_state: bool,
        max_bytes: usize,
    ) -> Result<Difference<'a, C>, Error> {
        let check = |size| match size <= max_bytes as u64 {
            true => Ok(()),
            false => Err(Error::TooLarge { limit: max_bytes }),
        };
        let mut difference =
            Difference { created: vec![], destroyed: vec![], edits: vec![], gained: 0, freed: 0 };
        let mut listed = Vec::new();
        while let Some(record) = records.next_record()? {
            let held = self.entities.get(&record.index);
            difference.add(&record, held)?;
            check(difference.gained)?;
            listed.extend((is_full_state && held.is_some()).then_some(record.index));
        }
        if is_full_state {
            let unlisted = self.entities.iter().filter(|it| listed.binary_search(it.0).is_err());
            unlisted.for_each(|(&index, held)| difference.destroy(index, held));
            difference.destroyed.sort_unstable();
        }
        check(self.size + difference.gained - difference.freed).map(|()| difference)
    }

    pub fn commit<C>(&mut self, difference: &Difference<'_, C>) {
        self.size = self.size + difference.gained - difference.freed;
        for &id in &difference.destroyed {
            self.entities.remove(&split(id).0);
        }
        for edits in difference.edits.chunk_by(|a, b| a.0.0 == b.0.0) {
            let (index, generation) = split(edits[0].0.0);
            let new = || Held { generation, values: Vec::with_capacity(edits.len()) };
            let values = &mut self.entities.entry(index).or_insert_with(new).values;
            for &((_, component), bytes) in edits {
                match (find(values, component), bytes) {
                    (Ok(at), Some(bytes)) => overwrite(&mut values[at].1, bytes),
                    (Err(at), Some(bytes)) => values.insert(at, (component, bytes.into())),
                    (Ok(at), None) => _ = values.remove(at),
                    (Err(_), None) => {}
                }
            }
        }
    }
}
