//! The inside of a feature, and how a phase goes through it.
#![allow(missing_debug_implementations)]

use super::SystemInfo;
use super::node::{Collecting, Executor, Node, Phase, Ran};
use super::stats::Stopwatch;

/// Gives a node its turn in a phase.
#[inline(always)]
pub(super) fn take_turn<W, N: Node<W> + ?Sized>(
    node: &mut N,
    phase: Phase,
    contexts: &mut W,
    info: &mut SystemInfo,
) -> Ran {
    if phase == Phase::Execute && info.enabled && info.stats.is_none() {
        #[cfg(feature = "tracing")]
        let _span = span(phase, info);
        return node.run(phase, contexts, info);
    }
    if phase != Phase::Execute && !info.has_phases {
        return Ok(());
    }
    take_unusual_turn(node, phase, contexts, info)
}

#[inline(never)]
fn take_unusual_turn<W, N: Node<W> + ?Sized>(
    node: &mut N,
    phase: Phase,
    contexts: &mut W,
    info: &mut SystemInfo,
) -> Ran {
    match phase {
        Phase::Initialize if info.skips_initialize => return Ok(()),
        Phase::Initialize | Phase::TearDown => info.initialized = phase == Phase::Initialize,
        _ if info.enabled => {}
        Phase::Cleanup => return Ok(()),
        Phase::Execute => {
            // Its collectors stay active. A snapshot holds their switches and not this one, so
            // a restore could otherwise leave an enabled system deaf.
            node.collecting(Collecting::Discard, contexts);
            info.rest();
            return Ok(());
        }
    }
    observed(phase, info, |info| node.run(phase, contexts, info))
}

/// Runs a system's phase inside its span, and times it if statistics are on.
#[inline]
pub(super) fn observed<R>(
    phase: Phase,
    info: &mut SystemInfo,
    run: impl FnOnce(&mut SystemInfo) -> R,
) -> R {
    #[cfg(feature = "tracing")]
    let _span = span(phase, info);
    match (&mut info.stats, phase) {
        (Some(stats), Phase::Execute) => stats.begin_run(),
        (Some(_), Phase::Cleanup) => {}
        _ => return run(info),
    }
    timed(info, run)
}

/// Adds the time of `run` to a system's latest turn, if it is enabled and statistics are on.
#[inline]
pub(super) fn timed<R>(info: &mut SystemInfo, run: impl FnOnce(&mut SystemInfo) -> R) -> R {
    if info.stats.is_none() || !info.enabled {
        return run(info);
    }
    let stopwatch = Stopwatch::start();
    let result = run(info);
    let time = stopwatch.stop();
    info.stats.iter_mut().for_each(|stats| stats.spend(time));
    result
}

#[cfg(feature = "tracing")]
#[inline]
fn span(phase: Phase, info: &SystemInfo) -> tracing::span::EnteredSpan {
    tracing::info_span!(target: "ecs_core", "system", name = info.path(), phase = phase.name())
        .entered()
}

/// Remembers a run condition's verdict from the execute phase to the cleanup phase.
#[derive(Default)]
struct Gate {
    shut: bool,
}

impl Gate {
    #[inline]
    fn admits(&mut self, phase: Phase, info: &mut SystemInfo, ask: impl FnOnce() -> bool) -> bool {
        if phase == Phase::Execute {
            self.shut = !ask();
            if self.shut {
                info.children.iter_mut().for_each(SystemInfo::rest);
            }
        }
        !self.shut || matches!(phase, Phase::Initialize | Phase::TearDown)
    }
}

/// A node with a run condition.
pub(super) struct Conditional<F, N> {
    condition: F,
    gate: Gate,
    node: N,
}

impl<F, N> Conditional<F, N> {
    pub fn new(condition: F, node: N) -> Self {
        Self { condition, gate: Gate::default(), node }
    }
}

impl<W, F: FnMut(&W) -> bool + 'static, N: Node<W>> Node<W> for Conditional<F, N> {
    fn attach(&mut self, contexts: &mut W, info: &mut SystemInfo) {
        self.node.attach(contexts, info);
    }

    fn run(&mut self, phase: Phase, contexts: &mut W, info: &mut SystemInfo) -> Ran {
        if !self.gate.admits(phase, info, || (self.condition)(contexts)) {
            return Ok(());
        }
        self.node.run(phase, contexts, info)
    }

    fn collecting(&mut self, action: Collecting, contexts: &mut W) {
        self.node.collecting(action, contexts);
    }

    fn remove(&mut self, route: &[usize], contexts: &mut W, info: &mut SystemInfo) -> Ran {
        self.node.remove(route, contexts, info)
    }

    fn refusal(&self) -> Option<&str> {
        self.node.refusal()
    }

    fn task(&mut self) -> Option<&mut crate::query::task::Task> {
        self.node.task()
    }

    fn admits(&mut self, contexts: &mut W) -> bool {
        (self.condition)(contexts) && self.node.admits(contexts)
    }

    fn account(&mut self, info: &mut SystemInfo) {
        self.node.account(info);
    }
}

/// `N` is the type of the nodes, `C` of a condition and `S` of what counts the steps. All three
/// are `Send`, or none.
pub struct List<W, N: ?Sized, C: ?Sized, S: ?Sized> {
    pub(super) nodes: Vec<Box<N>>,
    pub(super) conditions: Vec<Box<C>>,
    pub(super) steps: Option<Box<S>>,
    /// Runs the execute phase once there are systems with parameters. It is a pointer so that
    /// other features do not compile it.
    pub(super) executor: Option<Executor<W, N>>,
    /// Calls the observers, which takes a bound on `W` that a node lacks.
    after_turn: fn(&'static str, &mut W, &mut SystemInfo),
    gate: Gate,
}

impl<W, N: ?Sized, C: ?Sized, S: ?Sized> List<W, N, C, S> {
    pub(super) fn new() -> Self
    where
        W: crate::ContextSet,
    {
        Self {
            nodes: Vec::new(),
            conditions: Vec::new(),
            steps: None,
            executor: None,
            after_turn: super::observer::after_turn,
            gate: Gate::default(),
        }
    }

    /// The phase of every frame has a loop of its own, which need not ask for the phase.
    fn execute_each(&mut self, contexts: &mut W, info: &mut SystemInfo) -> Ran
    where
        N: Node<W>,
    {
        if let Some(execute) = self.executor {
            return execute(&mut self.nodes, contexts, info);
        }
        let nodes = &mut self.nodes[..];
        for child in &mut info.children {
            take_turn(&mut *nodes[child.at], Phase::Execute, contexts, child)?;
        }
        Ok(())
    }

    /// For any other phase.
    fn run_each(&mut self, phase: Phase, contexts: &mut W, info: &mut SystemInfo) -> Ran
    where
        N: Node<W>,
    {
        let mut turns = (info.children.iter_mut().filter(|child| child.has_phases))
            .map(|child| take_turn(&mut *self.nodes[child.at], phase, contexts, child));
        match phase {
            // One system's failure must not keep the others from letting go of what they hold.
            Phase::TearDown => turns.collect::<Vec<_>>().into_iter().collect(),
            _ => turns.try_for_each(|ran| ran),
        }
    }
}

impl<W, N, C, S> Node<W> for List<W, N, C, S>
where
    W: 'static,
    N: Node<W> + ?Sized,
    C: FnMut(&W) -> bool + ?Sized + 'static,
    S: FnMut(&mut W) -> u32 + ?Sized + 'static,
{
    fn attach(&mut self, contexts: &mut W, info: &mut SystemInfo) {
        info.children.iter_mut().for_each(|child| self.nodes[child.at].attach(contexts, child));
    }

    fn run(&mut self, phase: Phase, contexts: &mut W, info: &mut SystemInfo) -> Ran {
        let ask = || self.conditions.iter_mut().all(|condition| condition(contexts));
        if !self.gate.admits(phase, info, ask) {
            return Ok(());
        }
        match (&mut self.steps, phase) {
            (Some(steps), Phase::Execute) => {
                info.children.iter_mut().for_each(SystemInfo::rest);
                let count = steps(contexts);
                (self.after_turn)(phase.name(), contexts, info);
                (0..count).try_for_each(|_| {
                    self.execute_each(contexts, info)?;
                    self.run_each(Phase::Cleanup, contexts, info)
                })
            }
            (Some(_), Phase::Cleanup) => Ok(()),
            (None, Phase::Execute) => self.execute_each(contexts, info),
            _ => self.run_each(phase, contexts, info),
        }
    }

    fn collecting(&mut self, action: Collecting, contexts: &mut W) {
        self.nodes.iter_mut().for_each(|node| node.collecting(action, contexts));
    }

    fn remove(&mut self, route: &[usize], contexts: &mut W, info: &mut SystemInfo) -> Ran {
        if let [step, rest @ ..] = route
            && !rest.is_empty()
        {
            let child = &mut info.children[*step];
            return self.nodes[child.at].remove(rest, contexts, child);
        }
        let mut child = info.disown(route[0]);
        let mut node = self.nodes.remove(child.at);
        if !child.initialized {
            return Ok(());
        }
        take_turn(&mut *node, Phase::TearDown, contexts, &mut child)
    }
}
