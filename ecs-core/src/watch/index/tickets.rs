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

    pub fn bytes(&self) -> usize {
        self.homes.capacity() * size_of::<Home>()
    }
}
