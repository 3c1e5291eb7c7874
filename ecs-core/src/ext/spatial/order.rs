//! Sorts for entity indices. A comparison sort would take longer than the query that found them.

/// The most indices for which [`rank`] is quicker than [`radix_sort`].
pub(super) const MOST_RANKED: usize = 128;

/// How many indices are ranked together, in vector registers.
const LANES: usize = 16;

/// Calls `place` with each of the first `len` indices, which must differ, and its position in
/// ascending order. That takes quadratic time, but no comparison branches.
#[inline(always)]
pub(super) fn rank(indices: &[u32], len: usize, mut place: impl FnMut(u32, usize)) {
    // SSE2 compares only signed numbers.
    let signed = |index: u32| (index ^ 1 << 31) as i32;
    let blocks = indices[..len.next_multiple_of(LANES)].as_chunks::<LANES>().0;
    for (block, used) in blocks.iter().zip(indices[..len].chunks(LANES)) {
        let (block, mut ranks) = (block.map(signed), [0_u32; LANES]);
        for &other in &indices[..len] {
            for lane in 0..LANES {
                ranks[lane] += u32::from(signed(other) < block[lane]);
            }
        }
        used.iter().zip(ranks).for_each(|(&index, rank)| place(index, rank as usize));
    }
}

/// How many bits a number below `limit` needs.
pub(super) fn bits_below(limit: usize) -> u32 {
    usize::BITS - limit.leading_zeros()
}

/// Sorts keys of at most `bits` bits.
pub(super) fn radix_sort<T: Copy + Ord + Into<u64>>(keys: &mut Vec<T>, bits: u32) {
    if keys.len() <= MOST_RANKED {
        return keys.sort_unstable();
    }
    let passes = bits.div_ceil((bits_below(keys.len()) + 1).min(12));
    let width = bits.div_ceil(passes);
    let (mut sorted, mut starts) = (keys.clone(), vec![0_u32; 1 << width]);
    for pass in 0..passes {
        let digit = |key: T| (key.into() >> (pass * width)) as usize & ((1 << width) - 1);
        starts.fill(0);
        keys.iter().for_each(|&key| starts[digit(key)] += 1);
        starts.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
        for &key in keys.iter() {
            let start = &mut starts[digit(key)];
            sorted[*start as usize] = key;
            *start += 1;
        }
        std::mem::swap(keys, &mut sorted);
    }
}
