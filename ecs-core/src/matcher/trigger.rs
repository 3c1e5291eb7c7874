//! What a collector or a reactive system reacts to.

use crate::matcher::Expr;
use crate::storage::Storage;
use crate::{ComponentInfo, Matcher};
use std::fmt;
use std::marker::PhantomData;
use std::ops::BitOr;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fires {
    Entered,
    Changed,
    /// Both of the above.
    Added,
    Removed,
}

/// One alternative of a trigger.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Clause {
    pub matcher: Expr,
    /// `matcher` and every gate.
    pub gated: Expr,
    pub fires: Fires,
    pub unfiltered: bool,
}

impl Clause {
    pub fn on_entry(&self) -> bool {
        matches!(self.fires, Fires::Entered | Fires::Added)
    }

    pub fn on_change(&self) -> bool {
        matches!(self.fires, Fires::Changed | Fires::Added)
    }

    /// Whether a living entity that it fired for is still to be delivered.
    pub fn holds(&self, storage: &Storage, index: u32) -> bool {
        match self.fires {
            _ if self.unfiltered => true,
            Fires::Removed => !self.matcher.matches(storage, index),
            _ => self.gated.matches(storage, index),
        }
    }

    /// Whether it can fire at a write to `component`, which the entity `had` before and `has` after.
    pub fn may_fire(&self, component: &ComponentInfo, had: bool, has: bool) -> bool {
        let on_exit = self.fires == Fires::Removed;
        let by_entry = |leaf: &ComponentInfo, wanted: bool| {
            if leaf.is_variant_of(component) {
                // Any value of an enum may be another variant than the last.
                return if wanted == on_exit { had } else { has };
            }
            leaf == component && had != has && (has == wanted) != on_exit
        };
        let by_change = |leaf: &ComponentInfo, wanted: bool| {
            wanted && had && has && (leaf == component || leaf.is_variant_of(component))
        };
        (self.on_entry() && self.gated.any_leaf(&by_entry))
            || (on_exit && self.matcher.any_leaf(&by_entry))
            || (self.on_change() && self.matcher.any_leaf(&by_change))
    }

    /// Whether an entity that it fired for is delivered even once destroyed.
    pub fn outlives_entity(&self) -> bool {
        self.unfiltered || self.fires == Fires::Removed
    }
}

impl fmt::Debug for Clause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verb = match self.fires {
            Fires::Entered => "entered",
            Fires::Changed => "changed",
            Fires::Added => "added",
            Fires::Removed => "removed",
        };
        write!(f, "{verb}({:?})", self.matcher)?;
        if self.gated != self.matcher {
            write!(f, " among ({:?})", self.gated)?;
        }
        f.write_str(if self.unfiltered { " unfiltered" } else { "" })
    }
}

/// What a collector or a reactive system reacts to. A [`Matcher`]'s methods make one, and `a | b`
/// fires when either does.
#[must_use]
pub struct Trigger<C> {
    pub(crate) clauses: Vec<Clause>,
    context: PhantomData<fn(C) -> C>,
}

impl<C> Matcher<C> {
    fn trigger(&self, fires: Fires) -> Trigger<C> {
        let (matcher, gated) = (self.expr.clone(), self.expr.clone());
        let clause = Clause { matcher, gated, fires, unfiltered: false };
        Trigger { clauses: vec![clause], context: PhantomData }
    }

    /// Fires when an entity starts to match.
    pub fn entered(&self) -> Trigger<C> {
        self.trigger(Fires::Entered)
    }

    /// Fires when an entity matches and a component that the matcher names is replaced, updated
    /// or written by a query. Values are not compared.
    pub fn changed(&self) -> Trigger<C> {
        self.trigger(Fires::Changed)
    }

    /// Fires when an entity stops matching, or is destroyed while it matches.
    pub fn removed(&self) -> Trigger<C> {
        self.trigger(Fires::Removed)
    }

    /// [`entered`](Self::entered) or [`changed`](Self::changed), as in Entitas.
    pub fn added(&self) -> Trigger<C> {
        self.trigger(Fires::Added)
    }

    /// [`added`](Self::added) or [`removed`](Self::removed).
    pub fn added_or_removed(&self) -> Trigger<C> {
        self.added() | self.removed()
    }
}

impl<C> Trigger<C> {
    /// Fires only for entities that match `gate`; for `removed`, that did just before.
    ///
    /// Passing the gate later counts as entering. Changes to the gate's components never count as
    /// `changed`, and leaving the gate is not `removed`.
    pub fn with(mut self, gate: Matcher<C>) -> Self {
        for clause in &mut self.clauses {
            clause.gated = Expr::join(true, [clause.gated.clone(), gate.expr.clone()]);
        }
        self
    }

    /// Hands a reactive system every entity that was collected, even if it has since been
    /// destroyed or the change undone.
    pub fn unfiltered(mut self) -> Self {
        self.clauses.iter_mut().for_each(|clause| clause.unfiltered = true);
        self
    }
}

impl<C> BitOr for Trigger<C> {
    type Output = Self;

    fn bitor(mut self, other: Self) -> Self {
        for clause in other.clauses {
            if !self.clauses.contains(&clause) {
                self.clauses.push(clause);
            }
        }
        self
    }
}

impl<C> Clone for Trigger<C> {
    fn clone(&self) -> Self {
        Self { clauses: self.clauses.clone(), context: PhantomData }
    }
}

/// Prints a trigger's clauses.
pub(crate) fn print_clauses(clauses: &[Clause]) -> String {
    clauses.iter().map(|clause| format!("{clause:?}")).collect::<Vec<_>>().join(" | ")
}

impl<C> fmt::Debug for Trigger<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&print_clauses(&self.clauses))
    }
}

impl<C> fmt::Display for Trigger<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&print_clauses(&self.clauses))
    }
}
