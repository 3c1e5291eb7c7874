//! Copies the touched values of one component as bytes.
//!
//! Plain data goes a block at a time. Whatever is left goes one by one through a [`Writer`], which
//! also reads values back.

use super::capture::{BLOCK, Block, Single, Singles, Written};
use crate::base::id::RawId;
use crate::save::short::{LONG, Run, width_for};
use crate::save::single::{self, Experience, Writer};
use crate::storage::{Place, Pool, Storage};
use crate::watch::{Handle, Touched};
use crate::{ComponentInfo, SaveError};
use std::mem;
use std::sync::Arc;

pub(super) struct Followed {
    pub component: &'static ComponentInfo,
    pub touch_log: Handle,
    experience: Experience,
}

/// The memory that one capture leaves to the next.
#[derive(Default)]
pub(super) struct Spare {
    /// The indices that are left to go one by one.
    singly: Vec<u32>,
    indices: Vec<u32>,
    runs: Vec<Run>,
    packed: Vec<u8>,
    /// By page: the entities of each of its blocks, when that was last copied. It is checked before
    /// each use.
    pub pages: Vec<Vec<Arc<[u32]>>>,
}

impl Followed {
    pub fn new(component: &'static ComponentInfo, touch_log: Handle) -> Self {
        Self { component, touch_log, experience: Experience::default() }
    }

    /// Runs user code. If that fails or panics, it can be called again.
    pub fn capture(
        &mut self,
        touched: Touched<'_>,
        storage: &Storage,
        spare: &mut Spare,
    ) -> Result<Written, SaveError> {
        let (component, pool) = (self.component, &storage.pools()[self.component.slot()]);
        if pool.len() > 0 {
            single::check_traits(component)?;
        }
        spare.singly.clear();
        if matches!(touched, Touched::All) && pool.len() > BLOCK && !self.experience.is_plain_data()
        {
            // One value may show that all can go in blocks. An error is met again below.
            let mut first = storage.holders_of(pool).ids().next().map(|id| id.index);
            _ = self.write_singly(first.as_mut_slice(), pool);
        }
        let (is_plain, mut blocks) = (self.experience.is_plain_data(), Vec::new());
        match touched {
            Touched::Indices(indices) if is_plain => spare.pack_some(indices, pool, &mut blocks),
            Touched::Indices(indices) => spare.singly.extend(indices),
            Touched::All if is_plain => spare.pack_all(pool, storage, &mut blocks),
            Touched::All => {
                storage.holders_of(pool).ids().for_each(|id| spare.singly.push(id.index));
            }
        }
        let singles = self.write_singly(&mut spare.singly, pool).map_err(|(index, error)| {
            let error = error.in_component(component.name);
            storage.entities().at(index).into_iter().fold(error, SaveError::on_entity)
        })?;
        spare.singly.clear();
        spare.singly.shrink_to(1 << 16);
        let all_holders = matches!(touched, Touched::All).then(|| pool.len());
        Ok(Written { component, all_holders, blocks, singles })
    }

    fn write_singly(
        &mut self,
        indices: &mut [u32],
        pool: &Pool,
    ) -> Result<Singles, (u32, SaveError)> {
        if indices.is_empty() {
            return Ok(Singles::default());
        }
        // So that an error names the same entity in every run.
        indices.sort_unstable();
        let (mut rows, mut ids, mut end) = (Vec::with_capacity(indices.len()), Vec::new(), 0);
        let values = indices.iter().map(|&index| (index, pool.value(index)));
        let writer = Writer::new(self.component, &mut self.experience, Vec::new());
        let bytes = writer.write_all(values, |index, value_end, ids_inside| {
            ids.extend_from_slice(ids_inside);
            end = value_end.unwrap_or(end);
            rows.push(Single { index, has_value: value_end.is_some(), end, ids_end: ids.len() });
        })?;
        Ok(Singles { rows, bytes, ids })
    }
}

/// It has no early exit, so that it vectorises.
fn have_indices(ids: &[RawId], indices: &[u32]) -> bool {
    let pairs = ids.iter().zip(indices);
    ids.len() == indices.len() && pairs.fold(0, |bits, (id, index)| bits | (id.index ^ index)) == 0
}

impl Spare {
    fn pack_all(&mut self, pool: &Pool, storage: &Storage, to: &mut Vec<Block>) {
        let runs = storage.holders_of(pool).runs();
        to.reserve_exact(runs.clone().map(|(_, ids)| ids.len().div_ceil(BLOCK)).sum());
        for (first, ids) in runs {
            let mut known =
                first.filed_page().map(|page| mem::take(self.page(page))).unwrap_or_default();
            known.resize_with(ids.len().div_ceil(BLOCK), Arc::default);
            for ((nth, ids), indices) in ids.chunks(BLOCK).enumerate().zip(&mut known) {
                if !have_indices(ids, indices) {
                    *indices = ids.iter().map(|id| id.index).collect();
                }
                self.runs.clear();
                self.runs.push((first.plus(nth * BLOCK), ids.len()));
                to.extend(self.pack(Arc::clone(indices), pool));
            }
            if let Some(page) = first.filed_page() {
                self.pages[page] = known;
            }
        }
    }

    fn page(&mut self, page: usize) -> &mut Vec<Arc<[u32]>> {
        self.pages.resize(self.pages.len().max(page + 1), Vec::new());
        &mut self.pages[page]
    }

    fn pack_some(&mut self, touched: &[u32], pool: &Pool, to: &mut Vec<Block>) {
        for touched in touched.chunks(BLOCK) {
            self.indices.clear();
            self.runs.clear();
            for &index in touched {
                match pool.place_of(index) {
                    Place::NONE => self.singly.push(index),
                    place => {
                        self.indices.push(index);
                        self.runs.push((place, 1));
                    }
                }
            }
            if !self.indices.is_empty() {
                to.extend(self.pack(self.indices[..].into(), pool));
            }
        }
    }

    /// The values of `indices` lie in `runs`. Those that cannot be packed are left to go one by one.
    fn pack(&mut self, indices: Arc<[u32]>, pool: &Pool) -> Option<Block> {
        let room = indices.len() * (1 + width_for(pool.info().value.size()));
        self.packed.resize(self.packed.len().max(room), 0);
        let (lens, values) = self.packed.split_at_mut(indices.len());
        let end = single::pack(pool.values(), &self.runs, lens, values);
        let range = |(least, most): (u8, u8), &len: &u8| (least.min(len), most.max(len));
        let (least, most) = lens.iter().fold((LONG, 0), range);
        let Some(end) = end.filter(|_| least != LONG) else {
            self.singly.extend(&*indices);
            return None;
        };
        if most == LONG {
            let long = indices.iter().zip(&*lens).filter(|&(_, &len)| len == LONG);
            self.singly.extend(long.map(|(&index, _)| index));
        }
        let len = (least == most).then_some(most);
        let bytes = self.packed[len.map_or(0, |_| indices.len())..indices.len() + end].into();
        Some(Block { indices, len, bytes })
    }
}
