//! The server's replicated state at the last tick, with the tick at which each part of it changed.
//!
//! An update from any base can be written from it, so nothing is kept for a client that lags.

use crate::schema::Schema;
use crate::update::{Bytes, Writer, overwrite, split};
use ecs_core::delta::Delta;
use ecs_core::{ComponentInfo, Context};
use std::collections::VecDeque;

#[derive(Default)]
pub(super) struct Table {
    /// By entity index.
    slots: Vec<Slot>,
    /// The tick and the index of recent changes, oldest first. It only saves a scan of the slots.
    log: VecDeque<(u64, u32)>,
    /// The log has every change after this tick.
    log_start: u64,
}

#[derive(Default)]
struct Slot {
    /// Zero unless an entity with a replicated component lives at this index.
    generation: u32,
    /// When that entity came.
    since: u64,
    changed: u64,
    /// By component. One that the entity has lost stays, so that its removal can be sent.
    values: Vec<Value>,
}

struct Value {
    component: u32,
    is_present: bool,
    changed: u64,
    bytes: Bytes,
}

impl Slot {
    #[inline]
    fn set(&mut self, component: u32, bytes: Option<&[u8]>, tick: u64) {
        let found = self.values.binary_search_by_key(&component, |value| value.component);
        let position = found.unwrap_or_else(|position| {
            let value = Value { component, is_present: false, changed: 0, bytes: Bytes::new() };
            self.values.reserve_exact(1);
            self.values.insert(position, value);
            position
        });
        let value = &mut self.values[position];
        value.is_present = bytes.is_some();
        value.changed = tick;
        overwrite(&mut value.bytes, bytes.unwrap_or_default());
    }

    fn vacate(&mut self) {
        *self = Self { changed: self.changed, ..Self::default() };
    }
}

impl Table {
    /// That of the replicated entity at `index`, or zero.
    #[inline]
    pub fn generation(&self, index: u32) -> u32 {
        self.slots.get(index as usize).map_or(0, |slot| slot.generation)
    }

    pub fn record<C: Context>(&mut self, delta: &Delta<C>, schema: &Schema, tick: u64) {
        for (index, generation) in delta.destroyed().map(split) {
            if self.generation(index) == generation {
                self.touch(index, tick).vacate();
            }
        }
        let mut column: Option<(&ComponentInfo, u32)> = None;
        let mut losers = Vec::new();
        delta.changes().for_each(|change| {
            let info = change.component();
            let same_column = column.filter(|column| std::ptr::eq(column.0, info));
            let (_, component) =
                *column.insert(same_column.unwrap_or_else(|| (info, schema.number(info))));
            let (index, generation) = split(change.entity());
            if let Some(value) = change.value() {
                let slot = self.touch(index, tick);
                if slot.generation != generation {
                    slot.generation = generation;
                    slot.since = tick;
                }
                slot.set(component, Some(value.bytes()), tick);
            } else if self.generation(index) == generation {
                self.touch(index, tick).set(component, None, tick);
                losers.push(index);
            }
        });
        for index in losers {
            let slot = &mut self.slots[index as usize];
            if !slot.values.iter().any(|value| value.is_present) {
                slot.vacate();
            }
        }
        self.trim_log();
    }

    #[inline]
    fn touch(&mut self, index: u32, tick: u64) -> &mut Slot {
        if index as usize >= self.slots.len() {
            self.slots.resize_with(index as usize + 1, Slot::default);
        }
        let slot = &mut self.slots[index as usize];
        if slot.changed != tick {
            slot.changed = tick;
            self.log.push_back((tick, index));
        }
        slot
    }

    /// Sorting a longer log would take more time than a scan.
    fn trim_log(&mut self) {
        let excess = self.log.len().saturating_sub(16 + self.slots.len() / 8);
        if let Some((tick, _)) = self.log.drain(..excess).next_back() {
            self.log_start = tick;
        }
    }

    /// The indices that have changed after `base`, ascending, if the log has them in `most` entries.
    pub fn changed_since(&self, base: u64, most: usize) -> Option<Vec<u32>> {
        let recent = self.log.range(self.log.partition_point(|entry| entry.0 <= base)..);
        (base >= self.log_start && recent.len() <= most).then(|| {
            let mut indices = Vec::from_iter(recent.map(|entry| entry.1));
            indices.sort();
            indices.dedup();
            indices
        })
    }

    /// Writes all that has changed after `base`.
    pub fn write_all(&self, base: u64, to: &mut Writer) {
        match self.changed_since(base, usize::MAX) {
            Some(indices) => indices.into_iter().for_each(|index| self.write(index, base, to)),
            None => (0..self.slots.len() as u32).for_each(|index| self.write(index, base, to)),
        }
    }

    /// Writes what has changed at `index` after `base`, if anything has.
    #[inline]
    pub fn write(&self, index: u32, base: u64, to: &mut Writer) {
        let slot = &self.slots[index as usize];
        if slot.changed <= base {
            return;
        }
        if slot.generation != 0 {
            let is_whole = slot.since > base;
            let is_sent = |it: &&Value| if is_whole { it.is_present } else { it.changed > base };
            let values = slot.values.iter().filter(is_sent);
            let values = values.map(|it| (it.component, it.is_present.then_some(&it.bytes[..])));
            to.record(index, is_whole.then_some(slot.generation), values);
        } else if base != 0 {
            to.gone(index);
        }
    }
}
