//! Filters and sorts that do not branch on each comparison, since those branches are unpredictable.

/// The most items that [`for_each_passing`] takes.
pub(super) const MOST_FILTERED: usize = 64;

/// Tests all items, and then visits those that passed, last first.
#[inline(always)]
pub(super) fn for_each_passing<T>(
    items: &[T],
    test: impl Fn(&T) -> bool,
    mut visit: impl FnMut(&T),
) {
    debug_assert!(items.len() <= MOST_FILTERED);
    let mut passed = items.iter().fold(0_u64, |bits, item| 2 * bits + u64::from(test(item)));
    while passed != 0 {
        visit(&items[items.len() - 1 - passed.trailing_zeros() as usize]);
        passed &= passed - 1;
    }
}

/// The most indices for which [`rank`] is quicker than [`radix_sort`].
pub(super) const MOST_RANKED: usize = 128;

/// [`rank`] reads a multiple of this many indices.
const LANES: usize = 8;

/// Calls `place` with each of the first `len` indices, which must differ, and its position in
/// ascending order. That takes quadratic time, in vector instructions. Those after `len` are spoilt.
#[inline(always)]
pub(super) fn rank(indices: &mut [u32], len: usize, mut place: impl FnMut(u32, usize)) {
    indices[len..len + LANES].fill(u32::MAX);
    let padded = &indices[..len.next_multiple_of(LANES)];
    for &index in &padded[..len] {
        place(index, padded.iter().map(|&other| u32::from(other < index)).sum::<u32>() as usize);
    }
}

/// Copies each item to the position that `place` gives for its number.
///
/// It takes four at a time, because on some processors a load waits until the address of each
/// earlier store is known.
#[inline(always)]
pub(super) fn scatter<T: Copy>(items: &[T], into: &mut [T], mut place: impl FnMut(usize) -> u32) {
    let (blocks, rest) = items.as_chunks::<4>();
    for (nth, &block) in blocks.iter().enumerate() {
        let at = 4 * nth;
        let positions = [place(at), place(at + 1), place(at + 2), place(at + 3)];
        (0..4).for_each(|lane| into[positions[lane] as usize] = block[lane]);
    }
    rest.iter().zip(4 * blocks.len()..).for_each(|(&item, at)| into[place(at) as usize] = item);
}

/// How many bits a number below `limit` needs.
pub(super) fn bits_below(limit: usize) -> u32 {
    usize::BITS - limit.leading_zeros()
}

/// Sorts keys of at most `bits` bits.
pub(super) fn radix_sort<T: Copy + Default + Ord + Into<u64>>(keys: &mut Vec<T>, bits: u32) {
    if keys.len() <= MOST_RANKED {
        return keys.sort_unstable();
    }
    let passes = bits.div_ceil((bits_below(keys.len()) + 1).min(9));
    let width = bits.div_ceil(passes);
    let (mut sorted, mut starts) = (vec![T::default(); keys.len()], vec![0_u32; 1 << width]);
    for pass in 0..passes {
        let digit = |key: T| (key.into() >> (pass * width)) as usize & ((1 << width) - 1);
        starts.fill(0);
        keys.iter().for_each(|&key| starts[digit(key)] += 1);
        starts.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
        let (unsorted, starts) = (&keys[..], &mut starts[..]);
        scatter(unsorted, &mut sorted, |at| {
            let start = &mut starts[digit(unsorted[at])];
            std::mem::replace(start, *start + 1)
        });
        std::mem::swap(keys, &mut sorted);
    }
}
