//! The description of a tree of features.
//!
//! It is also the tree's state: each feature keeps its nodes in the order of addition, and runs
//! them as their descriptions say.

use super::SystemHandle;
use super::observer::Observed;
use super::order::Constraint;
use super::stats::SystemStatistics;
use crate::base::type_name::short_name;
use crate::matcher::trigger::Clause;
use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

/// What sort of thing a [`SystemInfo`] describes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SystemKind {
    /// A function, a closure or a [`System`](crate::System).
    Plain,
    /// A system that runs on what has changed.
    Reactive,
    /// A feature that runs its systems in order.
    Feature,
    /// A feature with a [fixed step](crate::Feature::fixed_step).
    FixedStep,
    /// A feature that runs its systems at the same time where it can, and has no fixed step.
    Parallel,
}

/// A read-only description of a system, or of a feature and everything in it.
/// [`Feature::info`](crate::Feature::info) gives it, and it prints as an indented tree.
///
/// ```
/// # use ecs_core::prelude::*;
/// # context!(Game);
/// fn decay(_: &mut GameContext) {}
///
/// let combat = Feature::<GameContext>::new("combat").add(decay);
/// let mut systems = Feature::<GameContext>::new("game").add(combat);
/// systems.disable("decay");
///
/// assert_eq!(systems.info().children()[0].children()[0].path(), "game/combat/decay");
/// assert_eq!(systems.info().to_string(), "game\n  combat\n    decay (disabled)\n");
/// ```
#[derive(Clone, Debug)]
pub struct SystemInfo {
    /// Where its feature keeps its node.
    pub(super) at: usize,
    pub(super) enabled: bool,
    /// Whether it does anything outside the execute phase.
    pub(super) has_phases: bool,
    pub(super) stats: Option<Box<SystemStatistics>>,
    pub(super) observed: Option<Box<Observed>>,
    /// In running order.
    pub(super) children: Vec<SystemInfo>,
    pub(super) kind: SystemKind,
    /// Holds the name that it was given.
    pub(super) handle: SystemHandle,
    /// Counts the siblings that were given the same name, from 1.
    ordinal: usize,
    name: String,
    path: String,
    child_names: Option<Box<ChildNames>>,
    pub(super) trigger: Option<String>,
    /// Those of its triggers.
    pub(super) clauses: Vec<Clause>,
    pub(super) conditional: bool,
    /// Whether a `tear_down` is owed to it.
    pub(super) initialized: bool,
    pub(super) skips_initialize: bool,
    pub(super) constraints: Vec<Constraint>,
    pub(super) parallel: bool,
    pub(super) defers_commands: bool,
    /// What a system with parameters touches.
    pub(super) claims: Option<Arc<crate::query::param::claim::Claims>>,
    /// The stage that it last began.
    #[cfg(feature = "parallel")]
    pub(super) stage: Option<Box<super::stages::KnownStage>>,
}

/// What a feature needs to give a new child a name of its own, without looking at the others.
#[derive(Clone, Debug, Default)]
struct ChildNames {
    taken: BTreeSet<String>,
    /// Each child's given name, with its ordinal.
    ordinals: BTreeSet<(Arc<str>, usize)>,
}

impl SystemInfo {
    pub(super) fn new(name: &str, kind: SystemKind) -> Self {
        Self {
            at: 0,
            enabled: true,
            has_phases: true,
            stats: None,
            observed: None,
            children: Vec::new(),
            kind,
            handle: SystemHandle(name.into()),
            ordinal: 1,
            name: name.to_owned(),
            path: name.to_owned(),
            child_names: None,
            trigger: None,
            clauses: Vec::new(),
            conditional: false,
            initialized: false,
            skips_initialize: false,
            constraints: Vec::new(),
            parallel: false,
            defers_commands: false,
            claims: None,
            #[cfg(feature = "parallel")]
            stage: None,
        }
    }

    /// Named after the function or type `T`.
    pub(super) fn of<T>(kind: SystemKind) -> Self {
        Self::new(&short_name(std::any::type_name::<T>()), kind)
    }

    pub(super) fn renamed(self, name: &str) -> Self {
        Self { handle: SystemHandle(name.into()), ..self }
    }

    pub(super) fn without_phases(self) -> Self {
        Self { has_phases: false, ..self }
    }

    /// Appends the description of the node that comes last in this feature.
    pub(super) fn adopt(&mut self, mut child: Self) {
        let given = &child.handle.0;
        let names = self.child_names.get_or_insert_default();
        let namesakes = (Arc::clone(given), 0)..=(Arc::clone(given), usize::MAX);
        child.ordinal = names.ordinals.range(namesakes).next_back().map_or(0, |last| last.1) + 1;
        child.name = loop {
            let name = match child.ordinal {
                1 => given.to_string(),
                ordinal => format!("{given}#{ordinal}"),
            };
            if names.taken.insert(name.clone()) {
                break name;
            }
            child.ordinal += 1;
        };
        names.ordinals.insert((Arc::clone(given), child.ordinal));
        child.at = self.children.len();
        child.move_under(&self.path);
        child.set_statistics(self.stats.is_some());
        child.set_observers(self.observed.as_deref());
        self.children.push(child);
    }

    /// Takes out the description of a node that is about to leave this feature.
    pub(super) fn disown(&mut self, position: usize) -> Self {
        let child = self.children.remove(position);
        let names = self.child_names.as_mut().expect("it had a child");
        names.taken.remove(&child.name);
        names.ordinals.remove(&(Arc::clone(&child.handle.0), child.ordinal));
        self.children.iter_mut().for_each(|later| later.at -= usize::from(later.at > child.at));
        child
    }

    fn move_under(&mut self, parent: &str) {
        self.path = format!("{parent}/{}", self.name);
        self.children.iter_mut().for_each(|child| child.move_under(&self.path));
    }

    pub(super) fn set_statistics(&mut self, on: bool) {
        self.stats =
            on.then(|| self.stats.take().unwrap_or_else(|| Box::new(SystemStatistics::new())));
        self.children.iter_mut().for_each(|child| child.set_statistics(on));
    }

    /// Whether statistics or observers want to hear of each turn.
    #[inline]
    pub(super) fn is_accounted(&self) -> bool {
        self.stats.is_some() || self.observed.is_some()
    }

    /// Whether its turn begins by asking a run condition or a collector.
    #[inline]
    pub(super) fn may_sit_out(&self) -> bool {
        self.conditional || self.kind == SystemKind::Reactive
    }

    /// Says whether the next `initialize` passes over the systems that have had theirs.
    pub(super) fn skip_initialized(&mut self, skips: bool) {
        let is_system = matches!(self.kind, SystemKind::Plain | SystemKind::Reactive);
        self.skips_initialize = skips && is_system && self.initialized;
        self.children.iter_mut().for_each(|child| child.skip_initialized(skips));
    }

    /// Notes that it, and everything in it, sits this frame out.
    #[inline]
    pub(super) fn rest(&mut self) {
        if let Some(stats) = &mut self.stats {
            stats.rest();
            self.children.iter_mut().for_each(Self::rest);
        }
    }

    /// The name of its function or type without the module, `closure` for a closure, or the name
    /// that it was given. The second of one name in a feature is `name#2`.
    #[must_use]
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The names of the features around it, from the outermost, and its own, joined by `/`.
    #[must_use]
    pub fn path(&self) -> &str {
        &self.path
    }

    /// What sort of thing it is.
    #[must_use]
    pub fn kind(&self) -> SystemKind {
        match self.kind {
            SystemKind::Feature if self.parallel => SystemKind::Parallel,
            kind => kind,
        }
    }

    /// A handle that stands for it.
    #[must_use]
    pub fn handle(&self) -> SystemHandle {
        self.handle.clone()
    }

    /// Its own switch. It runs only if the features around it are enabled too.
    #[must_use]
    pub fn is_enabled(&self) -> bool {
        self.enabled
    }

    /// Whether it has a run condition.
    #[must_use]
    pub fn is_conditional(&self) -> bool {
        self.conditional
    }

    /// A reactive system's trigger in words, once its feature has attached.
    #[must_use]
    pub fn trigger(&self) -> Option<&str> {
        self.trigger.as_deref()
    }

    /// Its statistics, while they are [switched on](crate::Feature::set_statistics).
    #[must_use]
    pub fn statistics(&self) -> Option<&SystemStatistics> {
        self.stats.as_deref()
    }

    /// What a feature holds, in running order. `before` and `after` have taken effect once the
    /// outermost feature has run a phase.
    #[must_use]
    pub fn children(&self) -> &[SystemInfo] {
        &self.children
    }

    fn print(&self, depth: usize, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:1$}{2}", "", depth * 2, printable(&self.name))?;
        let notes = [
            (self.kind == SystemKind::FixedStep, "fixed step"),
            (self.parallel, "parallel"),
            (self.conditional, "conditional"),
            (!self.enabled, "disabled"),
        ];
        notes.iter().filter(|note| note.0).try_for_each(|(_, note)| write!(f, " ({note})"))?;
        self.trigger.iter().try_for_each(|trigger| write!(f, " on {trigger}"))?;
        writeln!(f)?;
        self.children.iter().try_for_each(|child| child.print(depth + 1, f))
    }
}

impl fmt::Display for SystemInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.print(0, f)
    }
}

/// Spells out control characters, so that a name stays on its line.
pub(super) fn printable(name: &str) -> String {
    let spelled = |c: char| if c.is_control() { c.escape_debug().to_string() } else { c.into() };
    name.chars().map(spelled).collect()
}
