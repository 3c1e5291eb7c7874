//! Matchers and triggers as the model understands them.

use crate::components::{Game, GameMatcher};
use crate::kinds::{Mask, kind, kinds_in};
use ecs_core::prelude::*;
use std::fmt;

#[derive(Clone)]
pub enum Condition {
    Has(usize),
    Not(Box<Condition>),
    All(Vec<Condition>),
    Any(Vec<Condition>),
}

impl Condition {
    pub const ANYTHING: Self = Self::All(Vec::new());

    /// All of `with` and none of `without`.
    pub fn of(with: Mask, without: Mask) -> Self {
        let lacks = kinds_in(without).map(|kind| Self::Not(Self::Has(kind).into()));
        Self::All(kinds_in(with).map(Self::Has).chain(lacks).collect())
    }

    pub fn holds(&self, has: Mask) -> bool {
        match self {
            Self::Has(kind) => has >> kind & 1 == 1,
            Self::Not(inner) => !inner.holds(has),
            Self::All(terms) => terms.iter().all(|term| term.holds(has)),
            Self::Any(terms) => terms.iter().any(|term| term.holds(has)),
        }
    }

    /// `None` stands for an entity that is not alive, which matches nothing.
    pub fn admits(&self, has: Option<Mask>) -> bool {
        has.is_some_and(|has| self.holds(has))
    }

    pub fn names(&self) -> Mask {
        match self {
            Self::Has(kind) => 1 << kind,
            Self::Not(inner) => inner.names(),
            Self::All(terms) | Self::Any(terms) => {
                terms.iter().fold(0, |names, term| names | term.names())
            }
        }
    }

    pub fn matcher(&self) -> Matcher<Game> {
        match self {
            Self::Has(number) => (kind(*number).matcher)(),
            Self::Not(inner) => !inner.matcher(),
            Self::All(terms) if terms.len() == 2 => terms[0].matcher() & terms[1].matcher(),
            Self::Any(terms) if terms.len() == 2 => terms[0].matcher() | terms[1].matcher(),
            Self::All(terms) => GameMatcher::all_of(terms.iter().map(Self::matcher)),
            Self::Any(terms) => GameMatcher::any_of(terms.iter().map(Self::matcher)),
        }
    }
}

impl fmt::Debug for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Has(number) => f.write_str(kind(*number).name),
            Self::Not(inner) => write!(f, "!{inner:?}"),
            Self::All(terms) => write!(f, "all{terms:?}"),
            Self::Any(terms) => write!(f, "any{terms:?}"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fires {
    Entered,
    Changed,
    Added,
    Removed,
}

/// What happened to one entity: the components before and after, and those that were written.
#[derive(Clone, Copy)]
pub struct Change {
    pub before: Option<Mask>,
    pub after: Option<Mask>,
    pub written: Mask,
}

/// One alternative of a trigger.
#[derive(Clone, Debug)]
pub struct Clause {
    pub fires: Fires,
    pub matcher: Condition,
    pub gate: Option<Condition>,
    pub unfiltered: bool,
}

impl Clause {
    fn passes(&self, has: Option<Mask>) -> bool {
        self.matcher.admits(has) && self.gate.as_ref().is_none_or(|gate| gate.admits(has))
    }

    pub fn fires_for(&self, Change { before, after, written }: Change) -> bool {
        let entered = || self.passes(after) && !self.passes(before);
        let changed = || written != 0 && written & self.matcher.names() != 0 && self.passes(after);
        match self.fires {
            Fires::Entered => entered(),
            Fires::Changed => changed(),
            Fires::Added => entered() || changed(),
            Fires::Removed => self.passes(before) && !self.matcher.admits(after),
        }
    }

    /// Whether an entity that it fired for is still to be delivered.
    pub fn delivers(&self, now: Option<Mask>) -> bool {
        match self.fires {
            _ if self.unfiltered => true,
            Fires::Removed => !self.matcher.admits(now),
            _ => self.passes(now),
        }
    }

    fn trigger(&self) -> Trigger<Game> {
        let matcher = self.matcher.matcher();
        let mut trigger = match self.fires {
            Fires::Entered => matcher.entered(),
            Fires::Changed => matcher.changed(),
            Fires::Added => matcher.added(),
            Fires::Removed => matcher.removed(),
        };
        if let Some(gate) = &self.gate {
            trigger = trigger.with(gate.matcher());
        }
        if self.unfiltered { trigger.unfiltered() } else { trigger }
    }
}

pub fn trigger(clauses: &[Clause]) -> Trigger<Game> {
    clauses.iter().map(Clause::trigger).reduce(|a, b| a | b).expect("there is a clause")
}
