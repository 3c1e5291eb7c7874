//! A journal's copy of one component's values, as they were at the last drain.

use super::log::ChangeLogWriter;
use crate::ComponentInfo;
use crate::base::id::RawId;
use crate::save::short::{LONG, len_of, width_for};
use crate::storage::SparseMap;

/// The most values in one `update`.
pub(super) const BLOCK: usize = 128;

/// By entity index. The order of its rows decides nothing.
pub(super) trait Shadow: Send {
    fn indices(&self) -> &[u32];
    fn get(&self, index: u32) -> Option<&[u8]>;
    fn set(&mut self, index: u32, value: Option<&[u8]>);
    /// Takes the short `values` of `ids`, and logs those that differ. Where a value or its old one is
    /// not short, or there is no old one, it only adds the index to `singly`.
    fn update(
        &mut self,
        ids: &[RawId],
        values: &[u8],
        log: &mut ChangeLogWriter,
        singly: &mut Vec<u32>,
    );
    fn shrink_if_mostly_empty(&mut self);
}

pub(super) fn shadow_for(component: &ComponentInfo) -> Box<dyn Shadow> {
    match width_for(component.value.size()) {
        8 => Box::<ShadowOf<8>>::default(),
        16 => Box::<ShadowOf<16>>::default(),
        32 => Box::<ShadowOf<32>>::default(),
        _ => Box::<ShadowOf<64>>::default(),
    }
}

#[derive(Default)]
struct ShadowOf<const WIDTH: usize> {
    short: SparseMap<[u8; WIDTH]>,
    /// Those that are `LONG` in `short`.
    long: SparseMap<Vec<u8>>,
}

#[inline(always)]
fn differ<const WIDTH: usize>(a: &[u8; WIDTH], b: &[u8; WIDTH]) -> bool {
    let words = a.as_chunks().0.iter().zip(b.as_chunks().0);
    words.fold(0, |bits, (a, b)| bits | (u64::from_ne_bytes(*a) ^ u64::from_ne_bytes(*b))) != 0
}

#[cold]
#[inline(never)]
fn push_cold(singly: &mut Vec<u32>, index: u32) {
    singly.push(index);
}

impl<const WIDTH: usize> Shadow for ShadowOf<WIDTH> {
    fn indices(&self) -> &[u32] {
        self.short.indices()
    }

    fn get(&self, index: u32) -> Option<&[u8]> {
        match self.short.get(index)? {
            value if value[0] == LONG => self.long.get(index).map(Vec::as_slice),
            value => Some(&value[1..=len_of(value)]),
        }
    }

    fn set(&mut self, index: u32, value: Option<&[u8]>) {
        let long = self.long.remove(index);
        let Some(value) = value else {
            self.short.remove(index);
            return;
        };
        let mut short = [0; WIDTH];
        if value.len() < WIDTH {
            short[0] = value.len() as u8;
            short[1..=value.len()].copy_from_slice(value);
        } else {
            short[0] = LONG;
            let mut long = long.filter(|long| long.len() == value.len()).unwrap_or_default();
            value.clone_into(&mut long);
            self.long.insert(index, long);
        }
        match self.short.get_mut(index) {
            Some(old) => *old = short,
            None => self.short.insert(index, short),
        }
    }

    fn update(
        &mut self,
        ids: &[RawId],
        values: &[u8],
        log: &mut ChangeLogWriter,
        singly: &mut Vec<u32>,
    ) {
        let (values, (rows, kept)) = (values.as_chunks::<WIDTH>().0, self.short.rows_and_values());
        let (mut differing, mut count) = ([(0, 0); BLOCK], 0);
        for (position, (id, new)) in (0..).zip(ids.iter().zip(values)) {
            let row = rows.get(id.index);
            match kept.get(row as usize) {
                Some(old) if old[0] != LONG && new[0] != LONG => {
                    // Written either way, since nothing would predict a branch on `differ`.
                    differing[count % BLOCK] = (position, row);
                    count += usize::from(differ(old, new));
                }
                _ => push_cold(singly, id.index),
            }
        }
        let change =
            |&(at, row): &(u32, u32)| (ids[at as usize], row as usize, &values[at as usize]);
        log.push_short(kept, differing[..count].iter().map(change));
    }

    fn shrink_if_mostly_empty(&mut self) {
        self.short.shrink_if_mostly_empty();
        self.long.shrink_if_mostly_empty();
    }
}
