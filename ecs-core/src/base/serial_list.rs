//! A list in order of registration, from which any item can be removed quickly.

/// Items under ascending serial numbers. Finding or removing one takes logarithmic time.
pub(crate) struct SerialList<T> {
    /// A removed item leaves `None` behind, until those make up more than half of the entries.
    entries: Vec<(u64, Option<T>)>,
    len: usize,
}

impl<T> Default for SerialList<T> {
    fn default() -> Self {
        Self { entries: Vec::new(), len: 0 }
    }
}

impl<T> SerialList<T> {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// `serial` must be higher than any before it.
    pub fn push(&mut self, serial: u64, item: T) {
        debug_assert!(self.entries.last().is_none_or(|entry| entry.0 < serial));
        self.entries.push((serial, Some(item)));
        self.len += 1;
    }

    #[inline]
    fn position(&self, serial: u64) -> Option<usize> {
        self.entries.binary_search_by_key(&serial, |entry| entry.0).ok()
    }

    #[inline]
    pub fn get(&self, serial: u64) -> Option<&T> {
        self.entries[self.position(serial)?].1.as_ref()
    }

    #[inline]
    pub fn get_mut(&mut self, serial: u64) -> Option<&mut T> {
        let position = self.position(serial)?;
        self.entries[position].1.as_mut()
    }

    pub fn remove(&mut self, serial: u64) -> Option<T> {
        let position = self.position(serial)?;
        let item = self.entries[position].1.take()?;
        self.len -= 1;
        if self.entries.len() > 2 * self.len {
            self.entries.retain(|entry| entry.1.is_some());
            self.entries.shrink_to(4 * self.len + 4);
        }
        Some(item)
    }

    /// No item has a higher serial than this.
    #[inline]
    pub fn highest_serial(&self) -> u64 {
        self.entries.last().map_or(0, |entry| entry.0)
    }

    /// The first item whose serial is higher than `serial`.
    #[inline]
    pub fn next_after(&mut self, serial: u64) -> Option<(u64, &mut T)> {
        let start = self.entries.partition_point(|entry| entry.0 <= serial);
        self.entries[start..].iter_mut().find_map(|(serial, item)| Some((*serial, item.as_mut()?)))
    }

    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = (u64, &T)> {
        self.entries.iter().filter_map(|(serial, item)| Some((*serial, item.as_ref()?)))
    }

    #[inline]
    pub fn iter_mut(&mut self) -> impl Iterator<Item = (u64, &mut T)> {
        self.entries.iter_mut().filter_map(|(serial, item)| Some((*serial, item.as_mut()?)))
    }

    pub fn into_items(self) -> impl Iterator<Item = (u64, T)> {
        self.entries.into_iter().filter_map(|(serial, item)| Some((serial, item?)))
    }
}
