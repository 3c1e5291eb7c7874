//! What a pool knows of its watchers: enough to tell whether a write can skip them.

use super::bits::Bit;

/// Who must hear when a component's value changes. Each level includes those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Audience {
    #[default]
    Nobody,
    /// The one clause of one collector, whatever else the entity has: [`Hooks::sole_collector`].
    OneCollector,
    /// Collectors, which need only the entity. Up to here, telling runs no user code.
    Collectors,
    /// `collect_removed`, which needs the value that a `replace` pushes out.
    OldValues,
    /// Indices and callbacks, which need the new value.
    NewValues,
}

/// What the watchers want to hear of one pool.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Hooks {
    /// Whether anybody must hear of additions and removals.
    pub structure: bool,
    pub values: Audience,
    pub sole_collector: SoleCollector,
    /// All who hear of a new value are collectors and one index that the component declares.
    pub sole_index: bool,
    /// Whether any collector hears of a new value.
    pub collected: bool,
    pub interest: Interest,
}

/// The changes to a pool that extensions must hear of at once, and may refuse.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Interest {
    pub additions: bool,
    /// A change in place is not heard, and yet loops that write the component get slower.
    pub replacements: bool,
    pub removals: bool,
}

impl Interest {
    pub const ALL: Self = Self { additions: true, replacements: true, removals: true };

    pub fn with(self, other: Self) -> Self {
        Self {
            additions: self.additions || other.additions,
            replacements: self.replacements || other.replacements,
            removals: self.removals || other.removals,
        }
    }
}

/// A collector, and the bit that says which entities it holds.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct SoleCollector {
    pub collector: u32,
    pub held: Bit,
}
