//! Tools that are called after each system, to find out what it did.

use super::SystemInfo;
use crate::base::id::RawId;
use crate::matcher::trigger::Clause;
use crate::{AnyContextMut, AnyEntity, ComponentInfo, Context, ContextSet, Entity};
use std::fmt;
use std::ops::ControlFlow;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub(super) type Observer = Box<dyn FnMut(&mut SystemTurn<'_>) -> ControlFlow<()> + Send>;

/// The phase in which a feature applies the commands that it has deferred.
pub(super) const COMMANDS: &str = "commands";

/// What each system of an observed feature holds.
#[derive(Clone, Default)]
pub(super) struct Observed {
    /// The whole tree shares this list.
    observers: Arc<Mutex<Vec<Observer>>>,
    /// Each context's part of the latest batch.
    batch: Vec<(&'static str, Vec<RawId>)>,
    /// Whether the observers have yet to hear of that batch.
    pub has_new_batch: bool,
}

impl Observed {
    pub fn observers(&self) -> MutexGuard<'_, Vec<Observer>> {
        self.observers.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The same observers, for another system.
    pub fn share(&self) -> Box<Self> {
        Box::new(Self { observers: Arc::clone(&self.observers), ..Self::default() })
    }

    /// Notes one context's part of a batch.
    #[cold]
    pub fn receive<C: Context>(&mut self, batch: &[Entity<C>]) {
        if !std::mem::replace(&mut self.has_new_batch, true) {
            self.batch.clear();
        }
        self.batch.push((C::NAME, batch.iter().map(|id| id.raw).collect()));
    }
}

impl fmt::Debug for Observed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Observed").finish_non_exhaustive()
    }
}

/// Tells the observers, if there are any, that a system has had its turn.
#[inline(always)]
pub(super) fn after_turn<W: ContextSet>(
    phase: &'static str,
    contexts: &mut W,
    info: &mut SystemInfo,
) {
    if info.observed.is_some() {
        call_observers(phase, contexts, info, true);
    }
}

/// Tells the observers of the outermost feature that a phase begins, or notices that none is left.
#[inline(always)]
pub(super) fn before_phase<W: ContextSet>(
    phase: &'static str,
    contexts: &mut W,
    root: &mut SystemInfo,
) {
    if root.observed.is_some() {
        root.forget_unheard_batches();
        call_observers(phase, contexts, root, false);
        root.drop_unused_observers();
    }
}

#[cold]
#[inline(never)]
fn call_observers<W: ContextSet>(
    phase: &'static str,
    contexts: &mut W,
    info: &mut SystemInfo,
    has_run: bool,
) {
    let Some(observed) = &mut info.observed else { return };
    let has_batch = std::mem::take(&mut observed.has_new_batch) || phase == COMMANDS;
    let Some(observed) = &info.observed else { return };
    let mut turn = SystemTurn {
        system: has_run.then_some(info),
        phase,
        batch: if has_batch { &observed.batch } else { &[] },
        contexts: &mut |visit| W::for_each_context_mut(contexts, &mut |context| visit(context)),
    };
    observed.observers().retain_mut(|observer| observer(&mut turn).is_continue());
}

type Visit<'a> = &'a mut dyn FnMut(AnyContextMut<'_>);

/// What an observer is told after a system has had its turn. See
/// [`Feature::observe`](crate::Feature::observe).
pub struct SystemTurn<'a> {
    system: Option<&'a SystemInfo>,
    phase: &'static str,
    batch: &'a [(&'static str, Vec<RawId>)],
    contexts: &'a mut dyn FnMut(Visit<'_>),
}

impl<'a> SystemTurn<'a> {
    /// The system, or a feature after its own work, such as counting its fixed steps. It is `None`
    /// as a phase begins, when all that has changed was changed outside the feature.
    #[must_use]
    pub fn system(&self) -> Option<&'a SystemInfo> {
        self.system
    }

    /// `initialize`, `execute`, `cleanup` or `tear_down`; or `commands`, once the system's
    /// [deferred commands](crate::Feature::defer_commands) have been applied.
    #[must_use]
    pub fn phase(&self) -> &'static str {
        self.phase
    }

    /// The entities that a reactive system was handed.
    pub fn batch(&self) -> impl Iterator<Item = AnyEntity> + use<'a> {
        (self.batch.iter())
            .flat_map(|&(context, ref ids)| ids.iter().map(move |&raw| AnyEntity { context, raw }))
    }

    /// Visits the contexts that the system's feature runs over, which are all that it can change.
    pub fn for_each_context_mut(&mut self, visit: &mut dyn FnMut(AnyContextMut<'_>)) {
        (self.contexts)(visit);
    }
}

impl fmt::Debug for SystemTurn<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut out = f.debug_struct("SystemTurn");
        out.field("system", &self.system.map(SystemInfo::path)).field("phase", &self.phase).finish()
    }
}

impl SystemInfo {
    /// A system that panics ends its turn before the observers hear of its batch.
    #[cold]
    fn forget_unheard_batches(&mut self) {
        self.observed.iter_mut().for_each(|observed| observed.has_new_batch = false);
        self.children.iter_mut().for_each(Self::forget_unheard_batches);
    }

    /// Whether a write to `component` can fire a reactive system's trigger, if the entity `had` the
    /// component before it and `has` it afterwards. It is false until the feature has attached.
    #[must_use]
    pub fn reacts_to(&self, component: &ComponentInfo, had: bool, has: bool) -> bool {
        self.clauses.iter().any(|clause: &Clause| clause.may_fire(component, had, has))
    }

    pub(super) fn add_observer(&mut self, observer: Observer) {
        let observed = self.observed.take().unwrap_or_default();
        observed.observers().push(observer);
        self.set_observers(Some(&observed));
    }

    pub(super) fn set_observers(&mut self, observed: Option<&Observed>) {
        self.observed = observed.map(Observed::share);
        self.children.iter_mut().for_each(|child| child.set_observers(observed));
    }

    fn drop_unused_observers(&mut self) {
        if self.observed.as_ref().is_some_and(|observed| observed.observers().is_empty()) {
            self.set_observers(None);
        }
    }
}
