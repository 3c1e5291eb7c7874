//! How a feature executes when it holds systems with parameters.
//!
//! It goes through its list in stages. The functions of a stage run while the contexts are lent
//! out, and then what each wrote down is carried out, in the listed order. Unless the feature is
//! parallel, a stage is one system.
#![allow(missing_debug_implementations)]

use super::list::{observed, take_turn, timed};
use super::node::{Collecting, Executor, IntoSystem, Node, Phase, Ran};
use super::observer::{COMMANDS, after_turn};
use super::{Failure, SystemInfo, SystemKind};
use crate::ContextSet;
use crate::base::panics::Panics;
use crate::query::param::lend::{Step, Steps};
use crate::query::task::{Call, Ending, Task, TaskFn, run_alone};
use std::marker::PhantomData;
use std::panic::resume_unwind;

/// Holds why the function was refused, if it was; such a node never gets into a feature.
pub struct TaskNode(pub(super) Result<Task, String>);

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
    pub(super) fn described(
        task: Result<Task, String>,
        mut info: SystemInfo,
    ) -> (Self, SystemInfo) {
        info.claims = task.as_ref().ok().map(Task::claims);
        (Self(task), info.without_phases())
    }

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
        TaskNode::described(self.into_task(), SystemInfo::of::<F>(SystemKind::Plain))
    }

    fn executor<N: Node<W> + ?Sized>(&self) -> Option<Executor<W, N>> {
        Some(execute)
    }
}

/// One execute phase of one feature.
struct Execution<'a, W, N: ?Sized> {
    nodes: &'a mut [Box<N>],
    contexts: &'a mut W,
    deferring: bool,
    /// All that the systems so far have left work for.
    due: Steps,
    /// The first failure and the first panic, in the listed order.
    ran: Ran,
    panics: Panics,
}

pub(super) fn execute<W: ContextSet + 'static, N: Node<W> + ?Sized>(
    nodes: &mut [Box<N>],
    contexts: &mut W,
    info: &mut SystemInfo,
) -> Ran {
    let (deferring, mut panics) = (info.defers_commands, Panics::default());
    let mut run = Execution {
        nodes,
        contexts,
        deferring,
        due: Steps::default(),
        ran: Ok(()),
        panics: Panics::default(),
    };
    panics.run(|| {
        let mut rest = &mut info.children[..];
        while !rest.is_empty() && run.is_well() {
            let len = run.stage(rest, info.parallel);
            rest = &mut rest[len..];
        }
    });
    for step in deferring.then_some(Step::Apply).into_iter().chain([Step::File]) {
        if run.due.has(step) {
            for child in &mut info.children {
                run.steps(&[step], child);
                if step == Step::Apply && child.claims.is_some() {
                    after_turn(COMMANDS, run.contexts, child);
                }
            }
        }
    }
    panics.resume();
    run.panics.resume();
    run.ran
}

#[inline]
fn call_observed(info: &mut SystemInfo, call: Call<'_>) -> Result<(), Failure> {
    observed(Phase::Execute, info, |_| call())
}

impl<W: ContextSet + 'static, N: Node<W> + ?Sized> Execution<'_, W, N> {
    fn is_well(&self) -> bool {
        self.ran.is_ok() && !self.panics.any()
    }

    #[inline]
    fn note(&mut self, ran: Ran) {
        if ran.is_err() && self.ran.is_ok() {
            self.ran = ran;
        }
    }

    /// Runs the stage that begins with the first of these systems, and returns its length.
    #[inline]
    #[cfg_attr(not(feature = "parallel"), expect(unused_variables))]
    fn stage(&mut self, rest: &mut [SystemInfo], parallel: bool) -> usize {
        let first = &mut rest[0];
        if !first.enabled || first.claims.is_none() {
            let ran = take_turn(&mut *self.nodes[first.at], Phase::Execute, self.contexts, first);
            self.note(ran);
            return 1;
        }
        W::for_each_context_mut(self.contexts, &mut |context| context.0.flush());
        #[cfg(feature = "parallel")]
        if parallel
            && first.observed.is_none()
            && let len @ 2.. = self.stage_len(rest)
        {
            let skipped = usize::from(!self.admits(&mut rest[0]));
            self.together(&mut rest[skipped..len]);
            return len;
        }
        let first = &mut rest[0];
        if self.admits(first) {
            let task = self.nodes[first.at].task().expect("it has claims");
            let ending = run_alone(self.contexts, task, |call| call_observed(first, call));
            let due = task.due();
            if !matches!(ending, Ok(Ok(()))) || due != Steps::default() || first.is_accounted() {
                self.conclude(ending, due, first);
                after_turn(Phase::Execute.name(), self.contexts, first);
            }
        } else if first.observed.as_ref().is_some_and(|observed| observed.has_new_batch) {
            after_turn(Phase::Execute.name(), self.contexts, first);
        }
        1
    }

    /// Whether a system with parameters is to run. If not, its turn is over.
    #[inline]
    fn admits(&mut self, info: &mut SystemInfo) -> bool {
        if !info.may_sit_out() || self.nodes[info.at].admits(self.contexts) {
            return true;
        }
        observed(Phase::Execute, info, |info| self.nodes[info.at].account(info));
        false
    }

    #[cfg(feature = "parallel")]
    fn stage_len(&self, rest: &mut [SystemInfo]) -> usize {
        let mut worlds = Vec::new();
        W::for_each_context(self.contexts, &mut |context| worlds.push(context.0));
        super::stages::remembered_stage_len(rest, &worlds, self.deferring)
    }

    #[cfg(feature = "parallel")]
    fn together(&mut self, stage: &mut [SystemInfo]) {
        use crate::query::task::run_together;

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
                let Some(ending) = endings.next().flatten() else { continue };
                let due = self.nodes[info.at].task().expect("it has claims").due();
                self.conclude(ending, due, info);
            } else if self.is_well() {
                let node = &mut *self.nodes[info.at];
                self.panics.run(|| take_turn(node, Phase::Execute, self.contexts, info));
            }
        }
    }

    /// Carries out what a system wrote down, however it ended.
    fn conclude(&mut self, ending: Ending, due: Steps, info: &mut SystemInfo) {
        self.due = self.due.union(due);
        if info.is_accounted() {
            self.nodes[info.at].account(info);
        }
        match ending {
            Ok(result) => self.note(Phase::Execute.ran(info, result)),
            Err(payload) => _ = self.panics.run(|| resume_unwind(payload)),
        }
        let steps = [Step::Report, Step::Send, Step::Apply];
        let steps = &steps[..if self.deferring { 2 } else { 3 }];
        if steps.iter().any(|&step| due.has(step)) {
            self.steps(steps, info);
        }
    }

    fn steps(&mut self, steps: &[Step], info: &mut SystemInfo) {
        let Some(task) = self.nodes[info.at].task() else { return };
        let due = task.due();
        let take = |&step| task.step(step, self.contexts, &mut self.panics);
        let done = timed(info, |_| steps.iter().filter(|&&step| due.has(step)).try_for_each(take));
        self.note(Phase::Execute.ran(info, done.map_err(Failure::from)));
    }
}
