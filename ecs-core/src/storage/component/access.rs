//! Finds, during compilation, a component that a query or a tuple names twice.

/// What a query borrows, as far as the compiler can tell. Components are named by their keys.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub enum Access {
    Read(&'static str),
    Write(&'static str),
    All(&'static [Access]),
}

pub(crate) const fn same(a: &str, b: &str) -> bool {
    let (a, b, mut at) = (a.as_bytes(), b.as_bytes(), 0);
    while at < a.len() && at < b.len() && a[at] == b[at] {
        at += 1;
    }
    at == a.len() && at == b.len()
}

impl Access {
    pub(crate) const NONE: Self = Self::All(&[]);

    /// Whether one of the two writes what the other borrows.
    pub const fn conflicts_with(self, other: Self) -> bool {
        match (self, other) {
            (Self::All([]), _) | (_, Self::All([])) | (Self::Read(_), Self::Read(_)) => false,
            (Self::All([first, rest @ ..]), other) | (other, Self::All([first, rest @ ..])) => {
                first.conflicts_with(other) || Self::All(rest).conflicts_with(other)
            }
            (Self::Read(a) | Self::Write(a), Self::Read(b) | Self::Write(b)) => same(a, b),
        }
    }

    /// Whether it writes something that it also borrows elsewhere.
    pub const fn conflicts(self) -> bool {
        match self {
            Self::All([first, rest @ ..]) => {
                first.conflicts()
                    || first.conflicts_with(Self::All(rest))
                    || Self::All(rest).conflicts()
            }
            _ => false,
        }
    }
}
