//! Named, ordered lists of systems.

use super::generated::report_missing_systems;
use super::list::{Conditional, List, take_turn};
use super::node::{Collecting, Flushing, IntoSystem, Node, Over, Phase, Ran};
use super::observer::{after_turn, before_phase};
use super::order::{Constraint, arrange};
use super::{SystemInfo, SystemKey, SystemKind, SystemTurn};
use crate::error::OrRaise;
use crate::{ContextSet, Error, Has};
use std::fmt;
use std::ops::ControlFlow;

/// What a feature has done as the outermost one, since a system was last added to it.
#[derive(Default)]
struct Progress {
    arranged: bool,
    attached: bool,
    executed: bool,
}

macro_rules! feature {
    ($(#[$doc:meta])* $feature:ident $(, $send:ident)?) => {
        $(#[$doc])*
        #[must_use]
        pub struct $feature<W> {
            list: list_of!(W $(, $send)?),
            info: SystemInfo,
            progress: Progress,
        }

        /// Building.
        impl<W: ContextSet + 'static> $feature<W> {
            /// An empty feature.
            pub fn new(name: impl Into<String>) -> Self {
                let info = SystemInfo::new(&name.into(), SystemKind::Feature);
                Self { list: List::new(), info, progress: Progress::default() }
            }

            /// Appends a system or a feature, over `W` or over one of its fields.
            ///
            /// An inner feature could be over either, so it must say which, as in
            /// `Feature::<GameContext>::new("combat")`.
            ///
            /// # Panics
            /// Where [`try_add`](Self::try_add) returns an error.
            #[allow(clippy::should_implement_trait)]
            #[track_caller]
            pub fn add<Form>(mut self, system: impl IntoSystem<W, Form $(, Node: $send)?>) -> Self {
                self.try_add(system).or_raise();
                self
            }

            /// Like [`add`](Self::add), in place. If the feature has been initialized, call
            /// [`initialize_added`](Self::initialize_added) next.
            ///
            /// # Errors
            /// [`Error::SystemRefused`], only for a function of several parameters or of an index.
            pub fn try_add<Form>(
                &mut self,
                system: impl IntoSystem<W, Form $(, Node: $send)?>,
            ) -> Result<(), Error> {
                let (executor, (node, info)) = (system.executor(), system.into_node());
                self.push(Box::new(Flushing(node)), info)?;
                self.list.executor = self.list.executor.or(executor);
                Ok(())
            }

            /// Like [`add`](Self::add), under a name of your choice. A closure has none of its own.
            #[track_caller]
            pub fn add_named<Form>(
                mut self,
                name: impl Into<String>,
                system: impl IntoSystem<W, Form $(, Node: $send)?>,
            ) -> Self {
                self.list.executor = self.list.executor.or(system.executor());
                let (node, info) = system.into_node();
                self.add_node(Box::new(Flushing(node)), info.renamed(&name.into()))
            }

            /// Like [`add`](Self::add), with a [run condition](Self::run_if) for that system alone.
            #[track_caller]
            pub fn add_if<Form>(
                mut self,
                condition: impl FnMut(&W) -> bool $(+ $send)? + 'static,
                system: impl IntoSystem<W, Form $(, Node: $send)?>,
            ) -> Self {
                self.list.executor = self.list.executor.or(system.executor());
                let (node, mut info) = system.into_node();
                info.conditional = true;
                self.add_node(Box::new(Conditional::new(condition, Flushing(node))), info)
            }

            #[track_caller]
            pub(super) fn add_node(
                mut self,
                node: Box<dyn Node<W> $(+ $send)?>,
                info: SystemInfo,
            ) -> Self {
                self.push(node, info).or_raise();
                self
            }

            fn push(&mut self, node: Box<dyn Node<W> $(+ $send)?>, info: SystemInfo) -> Result<(), Error> {
                if let Some(reason) = node.refusal() {
                    let name = (*info.handle.0).into();
                    return Err(Error::SystemRefused { name, reason: reason.into() });
                }
                self.list.nodes.push(node);
                self.info.adopt(info);
                self.progress = Progress::default();
                Ok(())
            }

            /// Makes the whole feature execute only while `condition` holds, and any earlier one.
            ///
            /// It is asked at the feature's turn in the execute phase, and its answer stands for
            /// the cleanup phase. Meanwhile reactive systems go on collecting, so they miss nothing.
            pub fn run_if(mut self, condition: impl FnMut(&W) -> bool $(+ $send)? + 'static) -> Self {
                self.list.conditions.push(Box::new(condition));
                self.info.conditional = true;
                self
            }

            /// Makes the whole feature run as many times in a frame as `steps` says, which is
            /// usually the answer of [`FixedStep::advance`](crate::FixedStep::advance).
            ///
            /// Each step is a frame of its own to the systems inside: their `execute`, then their
            /// `cleanup`. `steps` is not called while the feature is disabled or its run condition
            /// fails, so a pause leaves nothing to catch up on.
            pub fn fixed_step(mut self, steps: impl FnMut(&mut W) -> u32 $(+ $send)? + 'static) -> Self {
                self.list.steps = Some(Box::new(steps));
                self.info.kind = SystemKind::FixedStep;
                self
            }

            /// Makes this feature run before the system or feature of that [name](SystemKey),
            /// anywhere under the outermost feature. The nearest of that name is meant.
            ///
            /// A feature runs as one block, so the features around this one move with it if need
            /// be. An unknown name or a cycle is an error in the first phase, before anything runs.
            pub fn before(self, name: impl Into<String>) -> Self {
                self.constrain(Constraint::new(name.into(), true))
            }

            /// Like [`before`](Self::before), but after it.
            pub fn after(self, name: impl Into<String>) -> Self {
                self.constrain(Constraint::new(name.into(), false))
            }

            /// Applies the [commands](crate::Commands) that this feature's own systems queue
            /// through a parameter when all have executed, in the listed order.
            ///
            /// Otherwise they are applied after each system, so the next must wait for them.
            pub fn defer_commands(mut self) -> Self {
                self.info.defers_commands = true;
                self
            }

            fn constrain(mut self, constraint: Constraint) -> Self {
                self.info.constraints.push(constraint);
                self.progress.arranged = false;
                self
            }
        }

        /// Running systems at the same time.
        #[cfg(feature = "parallel")]
        impl<W: ContextSet + 'static> $feature<W> {
            /// Runs this feature's systems at the same time, on rayon's threads, wherever their
            /// [parameters](crate::SystemParam) allow. The result is the same as without this
            /// call, the order of collectors and the ids of new entities included.
            ///
            /// Any other kind of system, and a feature inside this one, runs alone at its place.
            /// [`schedule`](Self::schedule) shows who waits for whom.
            ///
            /// After a panic or a refused command, later systems that did not have to wait for
            /// that one may have run: the same ones, however many threads there are.
            pub fn parallel(mut self) -> Self {
                self.info.parallel = true;
                self
            }

            /// Who waits for whom in each [parallel](Self::parallel) feature, at any depth. That
            /// depends on the indices and callbacks that `contexts` have now.
            #[must_use]
            pub fn schedule(&self, contexts: &W) -> crate::Schedule {
                let (mut info, mut worlds) = (self.info.clone(), Vec::new());
                // If there is no order, the first phase says why.
                _ = arrange(&mut info);
                W::for_each_context(contexts, &mut |context| worlds.push(context.0));
                crate::Schedule::of(&info, &worlds)
            }
        }

        /// Running.
        impl<W: ContextSet + 'static> $feature<W> {
            /// Runs each system's `initialize`, depth first in the order of addition.
            ///
            /// # Panics
            /// Where [`try_initialize`](Self::try_initialize) returns an error.
            #[track_caller]
            pub fn initialize(&mut self, contexts: &mut W) {
                self.try_initialize(contexts).or_raise();
            }

            /// Like [`initialize`](Self::initialize).
            ///
            /// # Errors
            /// As for [`try_execute`](Self::try_execute).
            pub fn try_initialize(&mut self, contexts: &mut W) -> Result<(), Error> {
                self.info.skip_initialized(false);
                self.run(Phase::Initialize, contexts).map_err(|error| *error)
            }

            /// Runs the `initialize` of each system that has not had one, or has been torn down
            /// since. Call it after adding systems to a feature that is running.
            ///
            /// # Panics
            /// Where [`try_initialize_added`](Self::try_initialize_added) returns an error.
            #[track_caller]
            pub fn initialize_added(&mut self, contexts: &mut W) {
                self.try_initialize_added(contexts).or_raise();
            }

            /// Like [`initialize_added`](Self::initialize_added).
            ///
            /// # Errors
            /// As for [`try_execute`](Self::try_execute). The system that failed has had its turn.
            pub fn try_initialize_added(&mut self, contexts: &mut W) -> Result<(), Error> {
                self.info.skip_initialized(true);
                self.run(Phase::Initialize, contexts).map_err(|error| *error)
            }

            /// Runs each system's `execute`, in the same order.
            ///
            /// # Panics
            /// Where [`try_execute`](Self::try_execute) returns an error.
            #[track_caller]
            pub fn execute(&mut self, contexts: &mut W) {
                self.run(Phase::Execute, contexts).or_raise();
            }

            /// Like [`execute`](Self::execute).
            ///
            /// # Errors
            /// [`Error::SystemFailed`], which ends the phase at that system. [`Error::UnknownSystem`],
            /// [`Error::AmbiguousSystem`] or [`Error::OrderCycle`] for a `before` or an `after`.
            pub fn try_execute(&mut self, contexts: &mut W) -> Result<(), Error> {
                self.run(Phase::Execute, contexts).map_err(|error| *error)
            }

            /// Runs each system's `cleanup`, in the same order.
            ///
            /// # Panics
            /// Where [`try_cleanup`](Self::try_cleanup) returns an error.
            #[track_caller]
            pub fn cleanup(&mut self, contexts: &mut W) {
                self.run(Phase::Cleanup, contexts).or_raise();
            }

            /// Like [`cleanup`](Self::cleanup).
            ///
            /// # Errors
            /// As for [`try_execute`](Self::try_execute).
            pub fn try_cleanup(&mut self, contexts: &mut W) -> Result<(), Error> {
                self.run(Phase::Cleanup, contexts).map_err(|error| *error)
            }

            /// Runs each system's `tear_down`, in the same order.
            ///
            /// # Panics
            /// Where [`try_tear_down`](Self::try_tear_down) returns an error.
            #[track_caller]
            pub fn tear_down(&mut self, contexts: &mut W) {
                self.run(Phase::TearDown, contexts).or_raise();
            }

            /// Like [`tear_down`](Self::tear_down).
            ///
            /// # Errors
            /// As for [`try_execute`](Self::try_execute), but every system has its turn, and the
            /// first failure is returned.
            pub fn try_tear_down(&mut self, contexts: &mut W) -> Result<(), Error> {
                self.run(Phase::TearDown, contexts).map_err(|error| *error)
            }

            fn run(&mut self, phase: Phase, contexts: &mut W) -> Ran {
                if !self.progress.arranged {
                    arrange(&mut self.info)?;
                    self.progress.arranged = true;
                }
                self.attach(contexts);
                // Not in the first frame, during which another feature may still attach.
                if cfg!(debug_assertions)
                    && phase == Phase::Execute
                    && std::mem::replace(&mut self.progress.executed, true)
                {
                    W::for_each_context_mut(contexts, &mut |context| report_missing_systems(context.0));
                }
                W::for_each_context_mut(contexts, &mut |context| context.0.flush_backlog());
                before_phase(phase.name(), contexts, &mut self.info);
                let ran = take_turn(&mut self.list, phase, contexts, &mut self.info);
                W::for_each_context_mut(contexts, &mut |context| context.0.flush());
                after_turn(phase.name(), contexts, &mut self.info);
                ran
            }

            fn attach(&mut self, contexts: &mut W) {
                if !self.progress.attached {
                    self.list.attach(contexts, &mut self.info);
                    self.progress.attached = true;
                }
            }

            /// Makes every reactive and event system in it collect again, from now on.
            pub fn activate_reactive_systems(&mut self, contexts: &mut W) {
                self.collecting(Collecting::Activate, contexts);
            }

            /// Makes every reactive and event system in it stop collecting, and forget its batch.
            pub fn deactivate_reactive_systems(&mut self, contexts: &mut W) {
                self.collecting(Collecting::Deactivate, contexts);
            }

            /// Makes every reactive and event system in it forget its batch.
            pub fn clear_reactive_systems(&mut self, contexts: &mut W) {
                self.collecting(Collecting::Clear, contexts);
            }

            fn collecting(&mut self, action: Collecting, contexts: &mut W) {
                self.attach(contexts);
                self.list.collecting(action, contexts);
            }
        }

        /// Looking in, and control at run time.
        impl<W: ContextSet + 'static> $feature<W> {
            /// Its name.
            #[must_use]
            pub fn name(&self) -> &str {
                self.info.name()
            }

            /// The description of this feature and everything in it.
            #[must_use]
            pub fn info(&self) -> &SystemInfo {
                &self.info
            }

            /// The description of one system or feature in it, at any depth.
            ///
            /// # Panics
            /// Where [`try_system`](Self::try_system) returns an error.
            #[must_use]
            #[track_caller]
            pub fn system(&self, system: impl SystemKey) -> &SystemInfo {
                self.try_system(system).or_raise()
            }

            /// Like [`system`](Self::system).
            ///
            /// # Errors
            /// [`Error::UnknownSystem`] or [`Error::AmbiguousSystem`].
            pub fn try_system(&self, system: impl SystemKey) -> Result<&SystemInfo, Error> {
                Ok(self.info.follow(&system.route(&self.info)?))
            }

            /// Makes `execute` and `cleanup` pass over a system or a feature.
            ///
            /// A reactive system's batch is dropped at each turn that it misses. `initialize` and
            /// `tear_down` still run. The switch is no part of a snapshot.
            ///
            /// # Panics
            /// Where [`try_disable`](Self::try_disable) returns an error.
            #[track_caller]
            pub fn disable(&mut self, system: impl SystemKey) {
                self.try_disable(system).or_raise();
            }

            /// Like [`disable`](Self::disable).
            ///
            /// # Errors
            /// [`Error::UnknownSystem`] or [`Error::AmbiguousSystem`].
            pub fn try_disable(&mut self, system: impl SystemKey) -> Result<(), Error> {
                system.route(&self.info).map(|route| self.info.follow_mut(&route).enabled = false)
            }

            /// Undoes [`disable`](Self::disable).
            ///
            /// # Panics
            /// Where [`try_enable`](Self::try_enable) returns an error.
            #[track_caller]
            pub fn enable(&mut self, system: impl SystemKey) {
                self.try_enable(system).or_raise();
            }

            /// Like [`enable`](Self::enable).
            ///
            /// # Errors
            /// [`Error::UnknownSystem`] or [`Error::AmbiguousSystem`].
            pub fn try_enable(&mut self, system: impl SystemKey) -> Result<(), Error> {
                system.route(&self.info).map(|route| self.info.follow_mut(&route).enabled = true)
            }

            /// Drops a system or a feature, after its `tear_down` if it has been initialized. The
            /// others keep their order.
            ///
            /// # Panics
            /// Where [`try_remove`](Self::try_remove) returns an error.
            #[track_caller]
            pub fn remove(&mut self, contexts: &mut W, system: impl SystemKey) {
                self.try_remove(contexts, system).or_raise();
            }

            /// Like [`remove`](Self::remove).
            ///
            /// # Errors
            /// [`Error::UnknownSystem`], [`Error::AmbiguousSystem`] or [`Error::Outermost`].
            /// [`Error::SystemFailed`] from its `tear_down`, in which case it is gone all the same.
            pub fn try_remove(&mut self, contexts: &mut W, system: impl SystemKey) -> Result<(), Error> {
                let route = system.route(&self.info)?;
                if route.is_empty() {
                    return Err(Error::Outermost { name: self.name().into() });
                }
                before_phase(Phase::TearDown.name(), contexts, &mut self.info);
                let ran = self.list.remove(&route, contexts, &mut self.info);
                W::for_each_context_mut(contexts, &mut |context| context.0.flush());
                ran.map_err(|error| *error)
            }

            /// Starts or stops keeping [statistics](SystemInfo::statistics) for everything in it.
            /// Stopping forgets them. While they are off, which they are at first, no clock is read.
            pub fn set_statistics(&mut self, on: bool) {
                self.info.set_statistics(on);
            }

            /// Calls `observer` as each phase begins and after each system's [turn](SystemTurn), until
            /// it returns `Break`. With a journal, that tells which system changed what.
            ///
            /// Call this on the outermost feature, which may have any number of observers. While it
            /// has one, parallel features run their systems one at a time, with the same result.
            pub fn observe(
                &mut self,
                observer: impl FnMut(&mut SystemTurn<'_>) -> ControlFlow<()> + Send + 'static,
            ) {
                self.info.add_observer(Box::new(observer));
            }
        }

        #[diagnostic::do_not_recommend]
        impl<W: Has<V>, V: 'static> IntoSystem<W, $feature<V>> for $feature<V> {
            type Node = Over<V, list_of!(V $(, $send)?)>;

            fn into_node(self) -> (Self::Node, SystemInfo) {
                (Over::new(self.list), self.info)
            }
        }

        impl<W> fmt::Debug for $feature<W> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                let mut out = f.debug_struct(stringify!($feature));
                out.field("name", &self.info.name()).field("systems", &self.list.nodes.len()).finish()
            }
        }
    };
}

macro_rules! list_of {
    ($over:ident $(, $send:ident)?) => {
        List<
            $over,
            dyn Node<$over> $(+ $send)?,
            dyn FnMut(&$over) -> bool $(+ $send)?,
            dyn FnMut(&mut $over) -> u32 $(+ $send)?,
        >
    };
}

feature! {
    /// A named, ordered list of systems over `W`, which may hold other features.
    ///
    /// It attaches the collectors of all its reactive systems at the first call that is given
    /// `&mut W`, before any system runs, and belongs to those contexts from then on. Entities that
    /// already match an `entered` or `added` trigger are in the first batch, so the order of
    /// set-up cannot lose one.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # context!(Game);
    /// fn spawn(game: &mut GameContext) {
    ///     game.create_entity();
    /// }
    ///
    /// let mut game = GameContext::new();
    /// let mut systems = Feature::new("game").add(spawn).add(GameContext::cleanup_systems());
    /// systems.initialize(&mut game);
    /// for _ in 0..3 {
    ///     systems.execute(&mut game);
    ///     systems.cleanup(&mut game);
    /// }
    /// systems.tear_down(&mut game);
    /// assert_eq!(game.len(), 3);
    /// ```
    Feature, Send
}

feature! {
    /// A [`Feature`] that is not `Send`, and so also takes systems that are not.
    LocalFeature
}
