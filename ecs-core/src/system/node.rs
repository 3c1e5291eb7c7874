//! The one form that every kind of system takes inside a feature.
#![allow(missing_debug_implementations)]

use crate::{Has, System};
use std::marker::PhantomData;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Initialize,
    Execute,
    Cleanup,
    TearDown,
}

/// What can be done to a reactive system's collector.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Collecting {
    Activate,
    Deactivate,
    Clear,
}

pub trait Node<W>: 'static {
    /// Makes the collectors that it lacks. It comes before the first call of any other method.
    fn attach(&mut self, _: &mut W) {}

    fn run(&mut self, phase: Phase, contexts: &mut W);

    fn collecting(&mut self, _: Collecting, _: &mut W) {}
}

/// Anything that a feature over `W` can take: a [`System`], a function or closure, a
/// [`ReactiveSystem`](crate::ReactiveSystem), a `#[reactive]` function, a
/// [`MultiReactiveSystem`](crate::MultiReactiveSystem), or another feature. Each may be over `W`
/// or over one of its fields. `Form` only tells these apart, and is inferred.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a system that can run over `{W}`",
    note = "a system is a function of `&mut W`, or implements `System<W>` or `ReactiveSystem<W>`, where `W` is the feature's type or one of its contexts"
)]
pub trait IntoSystem<W, Form> {
    #[doc(hidden)]
    type Node: Node<W>;

    #[doc(hidden)]
    fn into_node(self) -> Self::Node;
}

/// A node over `V`, run over a `W` that has one.
pub struct Over<V, N>(pub N, PhantomData<fn(&mut V)>);

impl<V, N> Over<V, N> {
    pub fn new(node: N) -> Self {
        Self(node, PhantomData)
    }
}

impl<W: Has<V>, V: 'static, N: Node<V>> Node<W> for Over<V, N> {
    fn attach(&mut self, contexts: &mut W) {
        self.0.attach(W::part_mut(contexts));
    }

    #[inline]
    fn run(&mut self, phase: Phase, contexts: &mut W) {
        self.0.run(phase, W::part_mut(contexts));
    }

    fn collecting(&mut self, action: Collecting, contexts: &mut W) {
        self.0.collecting(action, W::part_mut(contexts));
    }
}

pub struct Plain<S>(S);

impl<V, S: System<V> + 'static> Node<V> for Plain<S> {
    #[inline]
    fn run(&mut self, phase: Phase, contexts: &mut V) {
        match phase {
            Phase::Initialize => self.0.initialize(contexts),
            Phase::Execute => self.0.execute(contexts),
            Phase::Cleanup => self.0.cleanup(contexts),
            Phase::TearDown => self.0.tear_down(contexts),
        }
    }
}

impl<W: Has<V>, V: 'static, S: System<V> + 'static> IntoSystem<W, Plain<V>> for S {
    type Node = Over<V, Plain<S>>;

    fn into_node(self) -> Self::Node {
        Over::new(Plain(self))
    }
}

pub struct Function<F>(F);

impl<V, F: FnMut(&mut V) + 'static> Node<V> for Function<F> {
    #[inline]
    fn run(&mut self, phase: Phase, contexts: &mut V) {
        if phase == Phase::Execute {
            self.0(contexts);
        }
    }
}

impl<W: Has<V>, V: 'static, F: FnMut(&mut V) + 'static> IntoSystem<W, Function<V>> for F {
    type Node = Over<V, Function<F>>;

    fn into_node(self) -> Self::Node {
        Over::new(Function(self))
    }
}
