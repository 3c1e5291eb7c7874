//! Reactive functions that take parameters.
//!
//! Such a system is a task whose first parameter is its batch. Its feature takes the batch where it
//! would ask a run condition, so it begins a stage.
#![allow(missing_debug_implementations)]

use super::node::{Collecting, Executor, IntoSystem, Node, Phase, Ran};
use super::reactive::Feed;
use super::tasks::{TaskNode, execute};
use super::{SystemInfo, SystemKind};
use crate::error::OrRaise;
use crate::query::task::{IntoTask, Task};
use crate::{Context, ContextSet, Entity, Error, Feature, Has, Trigger};
use std::fmt;

/// The system that a [`#[reactive]`](macro@crate::reactive) function stands for, if it takes its
/// batch and then [parameters](crate::SystemParam).
pub struct ReactiveParamFn<C> {
    name: &'static str,
    trigger: Trigger<C>,
    task: Result<Task, String>,
}

impl<C: Context> ReactiveParamFn<C> {
    #[doc(hidden)]
    pub fn new<Form>(
        name: &'static str,
        trigger: Trigger<C>,
        function: impl IntoTask<Form>,
    ) -> Self {
        Self { name, trigger, task: function.into_task() }
    }

    /// Calls the function once with these entities, whatever its trigger, and carries out its
    /// commands and messages.
    ///
    /// # Panics
    /// Where [`try_execute`](Self::try_execute) returns an error.
    #[track_caller]
    pub fn execute<W: ContextSet + Has<C::Owner> + 'static>(
        self,
        contexts: &mut W,
        entities: &[Entity<C>],
    ) {
        self.try_execute(contexts, entities).or_raise();
    }

    /// Like [`execute`](Self::execute).
    ///
    /// # Errors
    /// [`Error::SystemRefused`] or [`Error::SystemFailed`].
    pub fn try_execute<W: ContextSet + Has<C::Owner> + 'static>(
        self,
        contexts: &mut W,
        entities: &[Entity<C>],
    ) -> Result<(), Error> {
        let (mut node, info) =
            TaskNode::described(self.task, SystemInfo::new(self.name, SystemKind::Plain));
        set_batch(&mut node, entities);
        let mut feature = Feature::<W>::new("call");
        feature.try_add::<OneCall>(OneCall(node, info))?;
        feature.try_execute(contexts)
    }
}

fn set_batch<C: Context>(node: &mut TaskNode, entities: &[Entity<C>]) {
    if let Some(batch) = node.0.as_mut().ok().and_then(Task::batch) {
        entities.clone_into(batch);
    }
}

/// A task that has been given its batch by hand.
pub struct OneCall(TaskNode, SystemInfo);

#[diagnostic::do_not_recommend]
impl<W: ContextSet + 'static> IntoSystem<W, OneCall> for OneCall {
    type Node = TaskNode;

    fn into_node(self) -> (TaskNode, SystemInfo) {
        (self.0, self.1)
    }

    fn executor<N: Node<W> + ?Sized>(&self) -> Option<Executor<W, N>> {
        Some(execute)
    }
}

pub struct ReactiveTask<C: Context> {
    task: TaskNode,
    trigger: Trigger<C>,
    feed: Option<Feed<C>>,
    /// The statistics have yet to hear of the feed's batch.
    is_unaccounted: bool,
}

impl<W: ContextSet + Has<C::Owner> + 'static, C: Context> Node<W> for ReactiveTask<C> {
    fn attach(&mut self, contexts: &mut W, info: &mut SystemInfo) {
        self.feed.get_or_insert_with(|| {
            info.trigger = Some(format!("{:?}", self.trigger));
            info.clauses.clone_from(&self.trigger.clauses);
            Feed::new(<W as Has<C::Owner>>::part_mut(contexts), self.trigger.clone())
        });
        self.task.attach(contexts, info);
    }

    fn run(&mut self, phase: Phase, contexts: &mut W, info: &mut SystemInfo) -> Ran {
        self.task.run(phase, contexts, info)
    }

    fn collecting(&mut self, action: Collecting, contexts: &mut W) {
        if let Some(feed) = &self.feed {
            feed.collecting(action, <W as Has<C::Owner>>::part_mut(contexts));
        }
        self.task.collecting(action, contexts);
    }

    fn refusal(&self) -> Option<&str> {
        Node::<W>::refusal(&self.task)
    }

    fn task(&mut self) -> Option<&mut Task> {
        self.task.0.as_mut().ok()
    }

    fn admits(&mut self, contexts: &mut W) -> bool {
        let feed = self.feed.as_mut().expect("a feature attaches before it runs");
        feed.receive(<W as Has<C::Owner>>::part_mut(contexts));
        set_batch(&mut self.task, &feed.batch);
        self.is_unaccounted = true;
        !feed.batch.is_empty()
    }

    fn account(&mut self, info: &mut SystemInfo) {
        if std::mem::take(&mut self.is_unaccounted) {
            self.feed.iter().for_each(|feed| feed.account(info));
        }
    }
}

impl<W, C, F> IntoSystem<W, ReactiveParamFn<C>> for F
where
    W: ContextSet + Has<C::Owner> + 'static,
    C: Context,
    F: FnOnce() -> ReactiveParamFn<C>,
{
    type Node = ReactiveTask<C>;

    fn into_node(self) -> (Self::Node, SystemInfo) {
        let ReactiveParamFn { name, trigger, task } = self();
        let (task, info) = TaskNode::described(task, SystemInfo::new(name, SystemKind::Reactive));
        (ReactiveTask { task, trigger, feed: None, is_unaccounted: false }, info)
    }

    fn executor<N: Node<W> + ?Sized>(&self) -> Option<Executor<W, N>> {
        Some(execute)
    }
}

impl<C> fmt::Debug for ReactiveParamFn<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut out = f.debug_struct("ReactiveParamFn");
        out.field("name", &self.name).field("trigger", &self.trigger).finish_non_exhaustive()
    }
}
