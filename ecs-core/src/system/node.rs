//! The one form that every kind of system takes inside a feature.
#![allow(missing_debug_implementations)]

use super::observer::after_turn;
use super::{Failure, Outcome, SystemInfo, SystemKind};
use crate::{ContextSet, Error, Has, System};
use std::marker::PhantomData;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Initialize,
    Execute,
    Cleanup,
    TearDown,
}

impl Phase {
    pub fn name(self) -> &'static str {
        match self {
            Self::Initialize => "initialize",
            Self::Execute => "execute",
            Self::Cleanup => "cleanup",
            Self::TearDown => "tear_down",
        }
    }

    /// Puts a system's name to its failure.
    #[inline(always)]
    pub fn ran(self, info: &SystemInfo, result: Result<(), Failure>) -> Ran {
        result.map_err(|cause| self.failed(info, cause))
    }

    #[cold]
    fn failed(self, info: &SystemInfo, cause: Failure) -> Box<Error> {
        Box::new(Error::SystemFailed { path: info.path().into(), phase: self.name(), cause })
    }
}

/// Boxed, so that success is returned in a register.
pub type Ran = Result<(), Box<Error>>;

/// Runs the execute phase of a feature's nodes.
pub type Executor<W, N> = fn(&mut [Box<N>], &mut W, &mut SystemInfo) -> Ran;

/// What can be done to a reactive system's collector.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Collecting {
    Activate,
    Deactivate,
    Clear,
    /// Drop whatever has come for a disabled system.
    Discard,
}

/// Each method that takes a description is given the node's own.
pub trait Node<W>: 'static {
    /// Makes the collectors that it lacks. It comes before the first call of any other method.
    fn attach(&mut self, _: &mut W, _: &mut SystemInfo) {}

    fn run(&mut self, phase: Phase, contexts: &mut W, info: &mut SystemInfo) -> Ran;

    fn collecting(&mut self, _: Collecting, _: &mut W) {}

    /// Tears down and drops what a route, which is not empty, leads to.
    fn remove(&mut self, _: &[usize], _: &mut W, _: &mut SystemInfo) -> Ran {
        unreachable!("routes lead only through features")
    }

    /// Why it cannot be added, if it cannot.
    fn refusal(&self) -> Option<&str> {
        None
    }

    /// For a system with parameters, what its feature runs in place of `run`.
    fn task(&mut self) -> Option<&mut crate::query::task::Task> {
        None
    }

    /// Whether its task is to run now.
    fn admits(&mut self, _: &mut W) -> bool {
        true
    }

    /// Adds the batch that `admits` has taken, if any, to the statistics of its turn.
    fn account(&mut self, _: &mut SystemInfo) {}
}

/// Anything that a feature over `W` can take: a [`System`], a function or closure, a
/// [`ReactiveSystem`](crate::ReactiveSystem), a `#[reactive]` function, a
/// [`MultiReactiveSystem`](crate::MultiReactiveSystem), a function of
/// [parameters](crate::SystemParam), or another feature. Each may be over `W` or over one of its fields.
/// `Form` only tells these apart, and is inferred.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a system that can run over `{W}`",
    note = "a system is a function of `&mut W`, or implements `System<W>` or `ReactiveSystem<W>`, where `W` is the feature's type or one of its contexts",
    note = "a function that also takes `&[GameEntity]` needs `#[reactive(..)]`",
    note = "a function of parameters takes a buffer as `&mut Commands<Game>` and a whole context as `&GameContext`; see `ecs_core::SystemParam` for the rest"
)]
pub trait IntoSystem<W, Form> {
    #[doc(hidden)]
    type Node: Node<W>;

    #[doc(hidden)]
    fn into_node(self) -> (Self::Node, SystemInfo);

    /// What must run the execute phase of a feature that holds it, if the plain loop cannot.
    #[doc(hidden)]
    fn executor<N: Node<W> + ?Sized>(&self) -> Option<Executor<W, N>> {
        None
    }
}

/// A node over `V`, run over a `W` that has one.
pub struct Over<V, N>(pub N, PhantomData<fn(&mut V)>);

impl<V, N> Over<V, N> {
    pub fn new(node: N) -> Self {
        Self(node, PhantomData)
    }
}

impl<W: Has<V>, V: 'static, N: Node<V>> Node<W> for Over<V, N> {
    fn attach(&mut self, contexts: &mut W, info: &mut SystemInfo) {
        self.0.attach(W::part_mut(contexts), info);
    }

    #[inline]
    fn run(&mut self, phase: Phase, contexts: &mut W, info: &mut SystemInfo) -> Ran {
        self.0.run(phase, W::part_mut(contexts), info)
    }

    fn collecting(&mut self, action: Collecting, contexts: &mut W) {
        self.0.collecting(action, W::part_mut(contexts));
    }

    fn remove(&mut self, route: &[usize], contexts: &mut W, info: &mut SystemInfo) -> Ran {
        self.0.remove(route, W::part_mut(contexts), info)
    }
}

/// A node after whose turn the callbacks hear of what its `for` loops wrote, and then the observers.
pub(super) struct Flushing<N>(pub N);

impl<W: ContextSet, N: Node<W>> Node<W> for Flushing<N> {
    fn attach(&mut self, contexts: &mut W, info: &mut SystemInfo) {
        self.0.attach(contexts, info);
    }

    #[inline]
    fn run(&mut self, phase: Phase, contexts: &mut W, info: &mut SystemInfo) -> Ran {
        let ran = self.0.run(phase, contexts, info);
        W::for_each_context_mut(contexts, &mut |context| context.0.flush_backlog());
        after_turn(phase.name(), contexts, info);
        ran
    }

    fn collecting(&mut self, action: Collecting, contexts: &mut W) {
        self.0.collecting(action, contexts);
    }

    fn remove(&mut self, route: &[usize], contexts: &mut W, info: &mut SystemInfo) -> Ran {
        self.0.remove(route, contexts, info)
    }

    fn refusal(&self) -> Option<&str> {
        self.0.refusal()
    }

    fn task(&mut self) -> Option<&mut crate::query::task::Task> {
        self.0.task()
    }

    fn admits(&mut self, contexts: &mut W) -> bool {
        self.0.admits(contexts)
    }

    fn account(&mut self, info: &mut SystemInfo) {
        self.0.account(info);
    }
}

pub struct Plain<S>(S);

impl<V, S: System<V> + 'static> Node<V> for Plain<S> {
    #[inline]
    fn run(&mut self, phase: Phase, contexts: &mut V, info: &mut SystemInfo) -> Ran {
        let result = match phase {
            Phase::Initialize => self.0.try_initialize(contexts),
            Phase::Execute => self.0.try_execute(contexts),
            Phase::Cleanup => self.0.try_cleanup(contexts),
            Phase::TearDown => self.0.try_tear_down(contexts),
        };
        phase.ran(info, result)
    }
}

impl<W: Has<V>, V: 'static, S: System<V> + 'static> IntoSystem<W, Plain<V>> for S {
    type Node = Over<V, Plain<S>>;

    fn into_node(self) -> (Self::Node, SystemInfo) {
        (Over::new(Plain(self)), SystemInfo::of::<S>(SystemKind::Plain))
    }
}

/// It is only ever given the execute phase.
pub struct Function<F>(F);

impl<V, R: Outcome, F: FnMut(&mut V) -> R + 'static> Node<V> for Function<F> {
    #[inline]
    fn run(&mut self, phase: Phase, contexts: &mut V, info: &mut SystemInfo) -> Ran {
        phase.ran(info, self.0(contexts).into_result())
    }
}

impl<W: Has<V>, V: 'static, R: Outcome, F: FnMut(&mut V) -> R + 'static> IntoSystem<W, Function<V>>
    for F
{
    type Node = Over<V, Function<F>>;

    fn into_node(self) -> (Self::Node, SystemInfo) {
        (Over::new(Function(self)), SystemInfo::of::<F>(SystemKind::Plain).without_phases())
    }
}
