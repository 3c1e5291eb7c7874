//! The unused places of a list whose items cannot move, because handles hold their positions.

/// The unused places, highest first.
#[derive(Default)]
pub(super) struct Vacancies(Vec<usize>);

impl Vacancies {
    /// Cuts the unused places off the end of `list`, and notes the others.
    pub fn trim<T>(list: &mut Vec<T>, is_unused: impl Fn(&T) -> bool) -> Self {
        list.truncate(list.iter().rposition(|item| !is_unused(item)).map_or(0, |last| last + 1));
        list.shrink_to(4 * list.len() + 16);
        Self::among(list, is_unused)
    }

    pub fn among<T>(list: &[T], is_unused: impl Fn(&T) -> bool) -> Self {
        Self((0..list.len()).rev().filter(|&place| is_unused(&list[place])).collect())
    }

    /// The lowest unused place of `list`, which grows if it has none.
    pub fn take<T: Default>(&mut self, list: &mut Vec<T>) -> usize {
        self.0.pop().unwrap_or_else(|| {
            list.push(T::default());
            list.len() - 1
        })
    }
}
