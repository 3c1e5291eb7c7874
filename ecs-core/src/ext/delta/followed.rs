//! Compares the touched values of one component with its shadow, logs what differs, and brings the
//! shadow up to date.
//!
//! Plain data that an entity had before goes a block at a time, as short values. Whatever is left
//! goes one by one through a [`Writer`], which also reads values back.

use super::ChangeKind;
use super::log::{ChangeLog, ChangeLogWriter};
use super::shadow::{BLOCK, Shadow, shadow_for};
use crate::base::id::RawId;
use crate::save::short::width_for;
use crate::save::single::{self, Experience, Writer};
use crate::storage::{Place, Pool, Storage};
use crate::watch::{Handle, Touched};
use crate::{ComponentInfo, SaveError};
use std::mem;
use std::num::NonZeroU32;

pub(super) struct Followed {
    pub component: &'static ComponentInfo,
    pub touch_log: Handle,
    shadow: Box<dyn Shadow>,
    experience: Experience,
}

/// For each index, the generation of the entity that lived there at the last drain, or zero.
#[derive(Default)]
pub(super) struct Living(pub Vec<u32>);

impl Living {
    #[inline]
    pub fn at(&self, index: u32) -> Option<RawId> {
        Some(RawId { index, generation: NonZeroU32::new(*self.0.get(index as usize)?)? })
    }
}

/// The context at a drain.
#[derive(Clone, Copy)]
pub(super) struct Moment<'a> {
    pub storage: &'a Storage,
    pub living: &'a Living,
    /// Some entity lives at an index at which another did at the last drain.
    pub has_reused_index: bool,
}

/// The memory of one drain.
#[derive(Default)]
pub(super) struct Spare {
    pub log: ChangeLogWriter,
    /// The indices that are left to go one by one.
    singly: Vec<u32>,
    ids: Vec<RawId>,
    bytes: Vec<u8>,
    rows: Vec<Row>,
}

#[derive(Clone, Copy)]
struct Row {
    /// An id inside it has come to life, so a replica needs the value even if its bytes are the same.
    leads_to_created: bool,
    /// Where its value ends in the bytes, if the entity has one.
    end: Option<usize>,
}

impl Followed {
    pub fn new(component: &'static ComponentInfo, touch_log: Handle) -> Self {
        let (shadow, experience) = (shadow_for(component), Experience::default());
        Self { component, touch_log, shadow, experience }
    }

    /// How many holders it had at the last drain.
    pub fn holders(&self) -> usize {
        self.shadow.indices().len()
    }

    /// Runs user code. If that fails or panics, the shadow has changed by just what is logged.
    pub fn compare(
        &mut self,
        touched: Touched<'_>,
        now: Moment<'_>,
        spare: &mut Spare,
    ) -> Result<(), SaveError> {
        let pool = &now.storage.pools()[self.component.slot()];
        if pool.len() > 0 {
            single::check_traits(self.component)?;
        }
        spare.singly.clear();
        let is_plain = self.experience.is_plain_data();
        match touched {
            Touched::Indices(indices) if is_plain => self.compare_some(indices, pool, now, spare),
            Touched::Indices(indices) => spare.singly.extend(indices),
            Touched::All if is_plain => self.compare_all(pool, now, spare),
            Touched::All => {
                now.storage.holders_of(pool).ids().for_each(|id| spare.singly.push(id.index));
            }
        }
        self.compare_singly(pool, now, spare)?;
        if matches!(touched, Touched::All) && self.holders() > pool.len() {
            spare.singly.clear();
            spare.singly.extend(self.shadow.indices().iter().filter(|&&at| !pool.contains(at)));
            self.compare_singly(pool, now, spare)?;
        }
        self.shadow.shrink_if_mostly_empty();
        Ok(())
    }

    fn compare_all(&mut self, pool: &Pool, now: Moment<'_>, spare: &mut Spare) {
        for (first, ids) in now.storage.holders_of(pool).runs() {
            for (nth, ids) in ids.chunks(BLOCK).enumerate() {
                if now.has_reused_index && ids.iter().any(|&id| now.living.at(id.index) != Some(id))
                {
                    self.compare_some(ids.iter().map(|id| &id.index), pool, now, spare);
                } else {
                    self.compare_block(ids, [(first.plus(nth * BLOCK), ids.len())], pool, spare);
                }
            }
        }
    }

    fn compare_some<'a>(
        &mut self,
        indices: impl IntoIterator<Item = &'a u32>,
        pool: &Pool,
        now: Moment<'_>,
        spare: &mut Spare,
    ) {
        let (mut ids, mut indices) = (mem::take(&mut spare.ids), indices.into_iter().peekable());
        while indices.peek().is_some() {
            ids.clear();
            for &index in indices.by_ref().take(BLOCK) {
                match now.living.at(index) {
                    Some(id) if now.storage.entities().contains(id) && pool.contains(index) => {
                        ids.push(id);
                    }
                    _ => spare.singly.push(index),
                }
            }
            self.compare_block(
                &ids,
                ids.iter().map(|id| (pool.place_of(id.index), 1)),
                pool,
                spare,
            );
        }
        spare.ids = ids;
    }

    /// No other entity had the index of any of `ids` at the last drain. Their values lie in `runs`,
    /// each a place and a length.
    fn compare_block(
        &mut self,
        ids: &[RawId],
        runs: impl IntoIterator<Item = (Place, usize)>,
        pool: &Pool,
        Spare { log, singly, bytes, .. }: &mut Spare,
    ) {
        let len = ids.len() * width_for(self.component.value.size());
        bytes.resize(bytes.len().max(len), 0);
        if single::write_short(pool.values(), runs, &mut bytes[..len]) {
            self.shadow.update(ids, &bytes[..len], log, singly);
        } else {
            singly.extend(ids.iter().map(|id| id.index));
        }
    }

    fn compare_singly(
        &mut self,
        pool: &Pool,
        Moment { storage, living, .. }: Moment<'_>,
        Spare { log, singly, bytes, rows, .. }: &mut Spare,
    ) -> Result<(), SaveError> {
        if singly.is_empty() {
            return Ok(());
        }
        // So that an error names the same entity in every run.
        singly.sort_unstable();
        (_, _) = (rows.clear(), bytes.clear());
        let entities = storage.entities();
        let is_created = |&id: &RawId| entities.contains(id) && living.at(id.index) != Some(id);
        let values = singly.iter().map(|&index| (index, pool.value(index)));
        let written = Writer::new(self.component, &mut self.experience, mem::take(bytes))
            .write_all(values, |_, end, ids| {
                rows.push(Row { end, leads_to_created: ids.iter().any(is_created) });
            });
        *bytes = written.map_err(|(index, error)| {
            let error = error.in_component(self.component.name);
            entities.at(index).into_iter().fold(error, SaveError::on_entity)
        })?;

        let mut start = 0;
        for (&index, &Row { end, leads_to_created }) in singly.iter().zip(&*rows) {
            let old = living.at(index).zip(self.shadow.get(index));
            let new =
                entities.at(index).zip(end.map(|end| &bytes[mem::replace(&mut start, end)..end]));
            match (old, new) {
                _ if old == new && !leads_to_created => continue,
                (Some((before, old)), Some((now, new))) if before == now => {
                    log.push(now, Some(old), Some(new));
                }
                _ => {
                    old.inspect(|&(before, old)| log.push(before, Some(old), None));
                    new.inspect(|&(now, new)| log.push(now, None, Some(new)));
                }
            }
            self.shadow.set(index, new.map(|(_, new)| new));
        }
        Ok(())
    }

    /// Takes the shadow back to before the changes of `log`.
    pub fn undo(&mut self, log: &ChangeLog) {
        // An index can have an addition and a removal, and then its old value stays.
        let is_added = |kind| kind == ChangeKind::Added;
        for entry in log.entries().filter(|entry| is_added(entry.kind)) {
            self.shadow.set(entry.id.index, None);
        }
        for entry in log.entries().filter(|entry| !is_added(entry.kind)) {
            self.shadow.set(entry.id.index, Some(entry.old));
        }
    }
}

impl Spare {
    /// Gives back the memory of an earlier drain that was far larger than this one.
    pub fn trim(&mut self) {
        fn trim<T>(list: &mut Vec<T>) {
            list.shrink_to((4 * list.len()).max((1 << 20) / size_of::<T>()));
        }

        trim(&mut self.rows);
        trim(&mut self.bytes);
        trim(&mut self.singly);
    }
}
