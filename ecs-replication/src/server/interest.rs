//! The entities that one client may see, and which of them it has been sent.

use super::table::Table;
use crate::update::Writer;

#[derive(Default)]
pub(super) struct Interest {
    /// By index: those that are wanted, and those whose leaving the client has yet to acknowledge.
    entries: Vec<Entry>,
    /// The tick at which the wanted ids last changed.
    changed: u64,
}

/// A generation of zero stands for no entity.
#[derive(Clone, Copy, Default)]
struct Entry {
    index: u32,
    /// The generation that the client may see at this index.
    wanted: u32,
    /// The one that the last update gave it.
    sent: u32,
    /// The tick of the update in which `sent` last changed.
    since: u64,
}

impl Interest {
    /// Takes the index and generation of living entities, ascending and each once. `held` is the
    /// client's tick.
    pub fn replace(&mut self, ids: &[(u32, u32)], tick: u64, held: u64) {
        let wanted = self.entries.iter().filter(|entry| entry.wanted != 0);
        if !wanted.map(|entry| (entry.index, entry.wanted)).eq(ids.iter().copied()) {
            self.changed = tick;
            self.entries.iter_mut().for_each(|entry| entry.wanted = 0);
            let entry = |&(index, wanted)| Entry { index, wanted, ..Entry::default() };
            self.entries.extend(ids.iter().map(entry));
            // The sort is stable, so a new entry comes after the old one of its index.
            self.entries.sort_by_key(|entry| entry.index);
            self.entries.dedup_by(|new, old| {
                let is_same = new.index == old.index;
                if is_same {
                    old.wanted = new.wanted;
                }
                is_same
            });
        }
        self.entries.retain(|entry| entry.wanted != 0 || entry.sent != 0 || entry.since > held);
    }

    fn position(&self, index: u32) -> Option<usize> {
        self.entries.binary_search_by_key(&index, |entry| entry.index).ok()
    }

    pub fn wants(&self, index: u32, generation: u32) -> bool {
        self.position(index).is_some_and(|at| self.entries[at].wanted == generation)
    }

    /// Writes the client's part of what has changed after `base`. It walks the entries or the table's
    /// changes, whichever are fewer.
    pub fn write(&mut self, table: &Table, base: u64, tick: u64, to: &mut Writer) {
        let is_unchanged = self.changed <= base;
        match is_unchanged.then(|| table.changed_since(base, self.entries.len() / 4)).flatten() {
            Some(indices) => {
                for index in indices {
                    if let Some(position) = self.position(index) {
                        self.entries[position].write(table, base, tick, to);
                    }
                }
            }
            None => self.entries.iter_mut().for_each(|entry| entry.write(table, base, tick, to)),
        }
    }
}

impl Entry {
    fn write(&mut self, table: &Table, base: u64, tick: u64, to: &mut Writer) {
        let visible = if table.generation(self.index) == self.wanted { self.wanted } else { 0 };
        if visible != self.sent {
            self.sent = visible;
            self.since = tick;
        }
        let has_entered_or_left = self.since > base;
        if visible != 0 {
            table.write(self.index, if has_entered_or_left { 0 } else { base }, to);
        } else if has_entered_or_left && base != 0 {
            to.gone(self.index);
        }
    }
}
