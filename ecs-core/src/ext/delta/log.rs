//! What a comparison finds of one component, in the form that is quickest to write and smallest to keep.
//!
//! Its rows are in no order, and are sorted only when somebody reads them.
//!
//! | Part of a row | Bytes, with numbers in little-endian order |
//! |---|---|
//! | Index | 4 |
//! | Generation | 1; or a zero, and then 4 |
//! | The old value, and then the new | Its length in 1, and its bytes; or `LONG`, its length in 8, and its bytes; or `ABSENT` |

use super::table::{Changes, Entry};
use super::{ChangeKind, DeltaSize};
use crate::ComponentInfo;
use crate::base::id::RawId;
use crate::save::short::{LONG, len_of, width_for};
use std::mem;
use std::num::NonZeroU32;

const ABSENT: u8 = u8::MAX;
const MOST_ID_BYTES: usize = 9;
const LONGEST_SHORT_ROW: usize = MOST_ID_BYTES + 2 * width_for(usize::MAX);
/// Rows are gathered in about this many bytes, which stay in the nearest cache.
const CHUNK: usize = 8 * 1024;

#[derive(Clone)]
pub(super) struct ChangeLog {
    component: &'static ComponentInfo,
    /// Each holds whole rows.
    chunks: Vec<Box<[u8]>>,
}

/// Writes one log after another.
pub(super) struct ChangeLogWriter {
    chunks: Vec<Box<[u8]>>,
    /// The rows that are in no chunk yet, up to `end`, which is below `CHUNK`.
    buffer: Box<[u8; CHUNK + LONGEST_SHORT_ROW]>,
    end: usize,
    /// Memory for one row of any length.
    row: Vec<u8>,
    /// Of all that it has written since this was taken.
    pub size: DeltaSize,
}

impl Default for ChangeLogWriter {
    fn default() -> Self {
        Self {
            chunks: Vec::new(),
            buffer: Box::new([0; _]),
            end: 0,
            row: Vec::new(),
            size: DeltaSize::default(),
        }
    }
}

/// Starts a row, and returns how many bytes that took.
#[inline(always)]
fn put_id(row: &mut [u8], RawId { index, generation }: RawId) -> usize {
    row[..4].copy_from_slice(&index.to_le_bytes());
    if let Ok(small) = u8::try_from(generation.get()) {
        row[4] = small;
        return 5;
    }
    row[4] = 0;
    row[5..MOST_ID_BYTES].copy_from_slice(&generation.get().to_le_bytes());
    MOST_ID_BYTES
}

fn put_value(row: &mut Vec<u8>, value: Option<&[u8]>) {
    match value.map(<[u8]>::len) {
        None => row.push(ABSENT),
        Some(len) if len < LONG.into() => row.push(len as u8),
        Some(len) => {
            row.push(LONG);
            row.extend_from_slice(&(len as u64).to_le_bytes());
        }
    }
    row.extend_from_slice(value.unwrap_or_default());
}

impl ChangeLogWriter {
    pub fn push(&mut self, id: RawId, old: Option<&[u8]>, new: Option<&[u8]>) {
        let row = &mut self.row;
        row.resize(MOST_ID_BYTES, 0);
        let id_len = put_id(row, id);
        row.truncate(id_len);
        put_value(row, old);
        put_value(row, new);
        if let Some(room) = self.buffer[self.end..].get_mut(..row.len()) {
            room.copy_from_slice(row);
            self.end += row.len();
        } else {
            self.chunks.push(mem::take(row).into());
        }
        if self.end >= CHUNK {
            self.end_chunk();
        }
        self.size.changes += 1;
        self.size.added += usize::from(old.is_none());
        self.size.removed += usize::from(new.is_none());
        self.size.old_bytes += old.map_or(0, <[u8]>::len);
        self.size.new_bytes += new.map_or(0, <[u8]>::len);
    }

    /// Writes a row for each of `changes`: an id, the position of its old short value in `kept`,
    /// and the new one, which then replaces that.
    #[inline(always)]
    pub fn push_short<'a, const WIDTH: usize>(
        &mut self,
        kept: &mut [[u8; WIDTH]],
        changes: impl ExactSizeIterator<Item = (RawId, usize, &'a [u8; WIDTH])>,
    ) {
        self.size.changes += changes.len();
        let (mut end, mut old_bytes, mut new_bytes) = (self.end, 0, 0);
        for (id, position, new) in changes {
            let (row, old) =
                (&mut self.buffer[end % CHUNK..][..LONGEST_SHORT_ROW], &mut kept[position]);
            let (id_len, old_len, new_len) = (put_id(row, id), len_of(old), len_of(new));
            // Whole widths are quicker to copy, and what is too much is overwritten next.
            row[id_len..][..WIDTH].copy_from_slice(old);
            row[id_len + 1 + old_len..][..WIDTH].copy_from_slice(new);
            *old = *new;
            old_bytes += old_len;
            new_bytes += new_len;
            end += id_len + 2 + old_len + new_len;
            if end >= CHUNK {
                self.end = mem::take(&mut end);
                self.end_chunk();
            }
        }
        self.end = end;
        self.size.old_bytes += old_bytes;
        self.size.new_bytes += new_bytes;
    }

    #[cold]
    fn end_chunk(&mut self) {
        if self.end > 0 {
            self.chunks.push(self.buffer[..mem::take(&mut self.end)].into());
        }
    }

    /// The rows since the last call, if there are any.
    pub fn finish(&mut self, component: &'static ComponentInfo) -> Option<ChangeLog> {
        self.end_chunk();
        let chunks = Some(mem::take(&mut self.chunks)).filter(|chunks| !chunks.is_empty())?;
        self.size.components += 1;
        Some(ChangeLog { component, chunks })
    }
}

fn take<const N: usize>(bytes: &mut &[u8]) -> [u8; N] {
    let (first, rest) = bytes.split_first_chunk().expect("a chunk holds whole rows");
    *bytes = rest;
    *first
}

fn take_value<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let len = match take(bytes) {
        [ABSENT] => return None,
        [LONG] => u64::from_le_bytes(take(bytes)) as usize,
        [len] => len.into(),
    };
    bytes.split_off(..len)
}

fn take_row<'a>(bytes: &mut &'a [u8]) -> Entry<'a> {
    let index = u32::from_le_bytes(take(bytes));
    let generation = match take(bytes) {
        [0] => u32::from_le_bytes(take(bytes)),
        [small] => small.into(),
    };
    let id = RawId { index, generation: NonZeroU32::new(generation).expect("it is of an id") };
    let (kind, old, new) = match (take_value(bytes), take_value(bytes)) {
        (Some(old), Some(new)) => (ChangeKind::Changed, old, new),
        (Some(old), None) => (ChangeKind::Removed, old, &[][..]),
        (None, new) => (ChangeKind::Added, &[][..], new.unwrap_or_default()),
    };
    Entry { id, kind, old, new }
}

impl ChangeLog {
    fn entries(&self) -> impl Iterator<Item = Entry<'_>> {
        self.chunks.iter().flat_map(|chunk| {
            let mut rest = &chunk[..];
            std::iter::from_fn(move || (!rest.is_empty()).then(|| take_row(&mut rest)))
        })
    }

    pub fn sorted(&self, has_old_values: bool) -> Changes {
        let mut entries = Vec::from_iter(self.entries());
        entries.sort_by_key(|entry| entry.id);
        if !has_old_values {
            entries.iter_mut().for_each(|entry| entry.old = &[]);
        }
        let mut changes = Changes::new(self.component);
        changes.reserve(entries.len(), entries.iter().map(|it| it.old.len() + it.new.len()).sum());
        entries.into_iter().for_each(|entry| changes.push(entry));
        changes
    }
}
