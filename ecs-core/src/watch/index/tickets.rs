//! Lasting numbers for the keys that entities share. The table moves its buckets now and then, and
//! this way only the keys need be told, and not each of their holders.

/// A key's hash, and the place of its bucket in the table.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Home {
    pub hash: u32,
    pub bucket: u32,
}

#[derive(Clone, Default)]
pub(super) struct Tickets {
    homes: Vec<Home>,
    /// The ticket that was given back last. Its `hash` names the one before it, and so on.
    unused: u32,
    unused_count: usize,
}

impl Tickets {
    /// The ticket that `issue` will give next.
    #[inline]
    pub fn next(&self) -> u32 {
        if self.unused_count > 0 { self.unused } else { self.homes.len() as u32 }
    }

    #[inline]
    pub fn issue(&mut self, home: Home) {
        if self.unused_count > 0 {
            self.unused = std::mem::replace(&mut self.homes[self.unused as usize], home).hash;
            self.unused_count -= 1;
        } else {
            self.homes.push(home);
        }
    }

    #[inline]
    pub fn give_back(&mut self, ticket: u32) {
        self.homes[ticket as usize].hash = std::mem::replace(&mut self.unused, ticket);
        self.unused_count += 1;
    }

    #[inline(always)]
    pub fn home(&self, ticket: u32) -> Home {
        self.homes[ticket as usize]
    }

    #[inline]
    pub fn set_home(&mut self, ticket: u32, home: Home) {
        self.homes[ticket as usize] = home;
    }

    /// Exchanges the highest tickets for those given back, so that none is unused. Tells of each
    /// key's home, its old ticket and its new one.
    pub fn close_gaps(&mut self, mut exchanged: impl FnMut(Home, u32, u32)) {
        let (len, used) = (self.homes.len(), self.homes.len() - self.unused_count);
        let mut is_unused = vec![false; len];
        for _ in 0..std::mem::take(&mut self.unused_count) {
            is_unused[self.unused as usize] = true;
            self.unused = self.homes[self.unused as usize].hash;
        }
        let gaps = (0..used).filter(|&ticket| is_unused[ticket]);
        for (old, new) in (used..len).filter(|&ticket| !is_unused[ticket]).zip(gaps) {
            self.homes[new] = self.homes[old];
            exchanged(self.homes[new], old as u32, new as u32);
        }
        self.homes.truncate(used);
        self.homes.shrink_to_fit();
    }

    pub fn bytes(&self) -> usize {
        self.homes.capacity() * size_of::<Home>()
    }
}
