//! How a feature executes when it holds systems with parameters.
//!
//! It goes through its list in stages. The functions of a stage run while the contexts are lent
//! out, and then what each wrote down is carried out, in the listed order. Unless the feature is
//! parallel, a stage is one system.
#![allow(missing_debug_implementations)]

use super::list::{observed, take_turn, timed};
use super::node::{Collecting, Executor, IntoSystem, Node, Phase, Ran};
use super::stages::remembered_stage_len;
use super::{Failure, SystemInfo, SystemKind};
use crate::ContextSet;
use crate::base::panics::Panics;
use crate::query::param::lend::Step;
use crate::query::task::{Call, Ending, Task, TaskFn, run_alone, run_together};
use std::marker::PhantomData;
use std::panic::resume_unwind;

/// Holds why the function was refused, if it was; such a node never gets into a feature.
pub struct TaskNode(Result<Task, String>);

impl<W: ContextSet + 'static> Node<W> for TaskNode {
    fn attach(&mut self, contexts: &mut W, _: &mut SystemInfo) {
        self.take(Step::Attach, contexts);
    }

    fn run(&mut self, _: Phase, _: &mut W, _: &mut SystemInfo) -> Ran {
        unreachable!("its feature runs its task")
    }

    fn collecting(&mut self, action: Collecting, contexts: &mut W) {
        if action == Collecting::Discard {
            self.take(Step::Discard, contexts);
        }
    }

    fn task(&mut self) -> Option<&mut Task> {
        self.0.as_mut().ok()
    }

    fn refusal(&self) -> Option<&str> {
        self.0.as_ref().err().map(String::as_str)
    }
}

impl TaskNode {
    /// Takes a step that is never refused.
    fn take<W: ContextSet + 'static>(&mut self, step: Step, contexts: &mut W) {
        let mut panics = Panics::default();
        self.0.iter_mut().for_each(|task| _ = task.step(step, contexts, &mut panics));
        panics.resume();
    }
}

pub struct TaskForm<Form>(PhantomData<Form>);

impl<W: ContextSet + 'static, Form, F: TaskFn<W, Form>> IntoSystem<W, TaskForm<Form>> for F {
    type Node = TaskNode;

    fn into_node(self) -> (TaskNode, SystemInfo) {
        let (task, mut info) = (self.into_task(), SystemInfo::of::<F>(SystemKind::Plain));
        info.claims = task.as_ref().ok().map(Task::claims);
        (TaskNode(task), info.without_phases())
    }

    fn executor<N: Node<W> + ?Sized>(&self) -> Option<Executor<W, N>> {
        Some(execute)
    }
}

/// One execute phase of one feature.
struct Run<'a, W, N: ?Sized> {
    nodes: &'a mut [Box<N>],
    contexts: &'a mut W,
    deferring: bool,
    /// The first failure and the first panic, in the listed order.
    ran: Ran,
    panics: Panics,
}

fn execute<W: ContextSet + 'static, N: Node<W> + ?Sized>(
    nodes: &mut [Box<N>],
    contexts: &mut W,
    info: &mut SystemInfo,
) -> Ran {
    let (deferring, mut panics) = (info.defers_commands, Panics::default());
    let mut run = Run { nodes, contexts, deferring, ran: Ok(()), panics: Panics::default() };
    panics.run(|| {
        let mut rest = &mut info.children[..];
        while !rest.is_empty() && run.is_well() {
            let stage;
            let len = run.prepare(rest, info.parallel);
            (stage, rest) = rest.split_at_mut(len);
            run.stage(stage);
        }
    });
    for step in deferring.then_some(Step::Apply).into_iter().chain([Step::File]) {
        info.children.iter_mut().for_each(|child| run.steps(&[step], child));
    }
    panics.resume();
    run.panics.resume();
    run.ran
}

fn call_observed(info: &mut SystemInfo, call: Call<'_>) -> Result<(), Failure> {
    observed(Phase::Execute, info, |_| call())
}

impl<W: ContextSet + 'static, N: Node<W> + ?Sized> Run<'_, W, N> {
    fn is_well(&self) -> bool {
        self.ran.is_ok() && !self.panics.any()
    }

    fn note(&mut self, ran: Ran) {
        self.ran = std::mem::replace(&mut self.ran, Ok(())).and(ran);
    }

    /// How many of these systems make the next stage.
    fn prepare(&mut self, rest: &mut [SystemInfo], parallel: bool) -> usize {
        if !rest[0].enabled || rest[0].claims.is_none() {
            return 1;
        }
        W::for_each_context_mut(self.contexts, &mut |context| context.0.flush());
        if !parallel {
            return 1;
        }
        let mut worlds = Vec::new();
        W::for_each_context(self.contexts, &mut |context| worlds.push(context.0));
        remembered_stage_len(rest, &worlds, self.deferring)
    }

    fn stage(&mut self, stage: &mut [SystemInfo]) {
        let (first, others) = stage.split_first_mut().expect("a stage is not empty");
        let node = &mut *self.nodes[first.at];
        if !first.enabled || first.claims.is_none() {
            let ran = take_turn(node, Phase::Execute, self.contexts, first);
            return self.note(ran);
        }
        if !node.admits(self.contexts) {
            observed(Phase::Execute, first, |_| {});
            return if others.is_empty() {
            } else {
                self.together(others)
            };
        }
        if !others.is_empty() {
            return self.together(stage);
        }
        let task = node.task().expect("it has claims");
        let ending = run_alone(self.contexts, task, |call| call_observed(first, call));
        self.conclude(ending, first);
    }

    fn together(&mut self, stage: &mut [SystemInfo]) {
        let mut enabled: Vec<_> =
            stage.iter_mut().filter(|info| info.enabled).enumerate().collect();
        // The nodes are borrowed in the order in which they are kept, skipping all the others.
        enabled.sort_unstable_by_key(|(_, info)| info.at);
        let (mut nodes, mut passed) = (self.nodes.iter_mut(), 0);
        let mut tasks = Vec::with_capacity(enabled.len());
        for (turn, info) in enabled {
            let node = nodes.nth(info.at - passed).expect("each system has a node");
            passed = info.at + 1;
            tasks.push((turn, (node.task().expect("it has claims"), info)));
        }
        tasks.sort_unstable_by_key(|&(turn, _)| turn);
        let tasks = tasks.into_iter().map(|(_, task)| task);
        let endings =
            run_together(self.contexts, tasks.collect(), |info, call| call_observed(info, call));

        let mut endings = endings.into_iter();
        for info in stage {
            if info.enabled {
                endings.next().flatten().into_iter().for_each(|ending| self.conclude(ending, info));
            } else if self.is_well() {
                let node = &mut *self.nodes[info.at];
                self.panics.run(|| take_turn(node, Phase::Execute, self.contexts, info));
            }
        }
    }

    /// Carries out what a system wrote down, however it ended.
    fn conclude(&mut self, ending: Ending, info: &mut SystemInfo) {
        match ending {
            Ok(result) => self.note(Phase::Execute.ran(info, result)),
            Err(payload) => _ = self.panics.run(|| resume_unwind(payload)),
        }
        let steps = [Step::Report, Step::Send, Step::Apply];
        self.steps(&steps[..if self.deferring { 2 } else { 3 }], info);
    }

    fn steps(&mut self, steps: &[Step], info: &mut SystemInfo) {
        let Some(task) = self.nodes[info.at].task() else { return };
        let mut take = |&step| task.step(step, self.contexts, &mut self.panics);
        let done = timed(info, |_| steps.iter().try_for_each(&mut take));
        self.note(Phase::Execute.ran(info, done.map_err(Failure::from)));
    }
}
