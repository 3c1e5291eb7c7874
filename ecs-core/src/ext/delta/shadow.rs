//! A journal's copy of one component's values, as they were at the last comparison.

use super::capture::{BLOCK, Block};
use super::lives::{Life, Lives, id_of};
use super::log::ChangeLogWriter;
use crate::ComponentInfo;
use crate::save::short::{LONG, len_of, unpack, width_for};
use crate::storage::SparseMap;

/// By entity index. The order of its rows decides nothing.
pub(super) trait Shadow: Send {
    fn indices(&self) -> &[u32];

    /// Takes the `value` at an index, and logs it if it differs. One that `leads_to_created` holds
    /// an id that has come to life, so a replica needs it even if its bytes are the same.
    fn update(
        &mut self,
        index: u32,
        life: Life,
        value: Option<&[u8]>,
        leads_to_created: bool,
        log: &mut ChangeLogWriter,
    );

    /// `update` for each value of a block whose index the pass of `lives` has yet to visit. That
    /// must have visited those whose length is `LONG`.
    fn update_block(
        &mut self,
        block: &Block,
        lives: &mut Lives,
        log: &mut ChangeLogWriter,
        spare: &mut [Vec<u8>; 2],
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

impl<const WIDTH: usize> ShadowOf<WIDTH> {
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
}

impl<const WIDTH: usize> Shadow for ShadowOf<WIDTH> {
    fn indices(&self) -> &[u32] {
        self.short.indices()
    }

    #[inline(never)]
    fn update(
        &mut self,
        index: u32,
        life: Life,
        value: Option<&[u8]>,
        leads_to_created: bool,
        log: &mut ChangeLogWriter,
    ) {
        let old = id_of(index, life.before).zip(self.get(index));
        let new = id_of(index, life.after).zip(value);
        match (old, new) {
            _ if old == new && !leads_to_created => return,
            (Some((before, old)), Some((now, new))) if before == now => {
                log.push(now, Some(old), Some(new));
            }
            _ => {
                old.inspect(|&(before, old)| log.push(before, Some(old), None));
                new.inspect(|&(now, new)| log.push(now, None, Some(new)));
            }
        }
        self.set(index, new.map(|(_, new)| new));
    }

    fn update_block(
        &mut self,
        Block { indices, len, bytes }: &Block,
        lives: &mut Lives,
        log: &mut ChangeLogWriter,
        spare: &mut [Vec<u8>; 2],
    ) {
        let values = match *len {
            Some(len) => unpack::<WIDTH>(&[len; BLOCK][..indices.len()], bytes, spare),
            None => unpack(&bytes[..indices.len()], &bytes[indices.len()..], spare),
        };
        let (mut differing, mut count) = ([(0, 0, 0); BLOCK], 0);
        for (position, (&index, new)) in (0u32..).zip(indices.iter().zip(values)) {
            let Some(&mut life) = lives.visit(index) else { continue };
            let (rows, kept) = self.short.rows_and_values();
            let row = rows.get(index);
            match kept.get(row as usize) {
                Some(old) if old[0] != LONG && life.before == life.after => {
                    // Written either way, since nothing would predict a branch on `differ`.
                    differing[count % BLOCK] = (position, life.after, row);
                    count += usize::from(differ(old, new));
                }
                // This removes no row, so those in `differing` stay where they are.
                _ => self.update(index, life, Some(&new[1..=len_of(new)]), false, log),
            }
        }
        let change = |&(position, generation, row): &(u32, u32, u32)| {
            let id = id_of(indices[position as usize], generation).expect("a holder lives");
            (id, row as usize, &values[position as usize])
        };
        log.push_short(self.short.rows_and_values().1, differing[..count].iter().map(change));
    }

    fn shrink_if_mostly_empty(&mut self) {
        self.short.shrink_if_mostly_empty();
        self.long.shrink_if_mostly_empty();
    }
}
