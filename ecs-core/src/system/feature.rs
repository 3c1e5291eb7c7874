//! Named, ordered lists of systems.

use super::generated::report_missing_systems;
use super::node::{Collecting, IntoSystem, Node, Over, Phase};
use crate::{ContextSet, Has};
use std::fmt;

/// The inside of a feature. `N` is the type of its nodes, which may or may not be `Send`.
#[allow(missing_debug_implementations)]
pub struct List<N: ?Sized> {
    name: String,
    nodes: Vec<Box<N>>,
    attached: bool,
    /// Whether it has executed as the outermost feature.
    has_run: bool,
}

impl<W, N: Node<W> + ?Sized> Node<W> for List<N> {
    fn attach(&mut self, contexts: &mut W) {
        if !self.attached {
            self.nodes.iter_mut().for_each(|node| node.attach(contexts));
            self.attached = true;
        }
    }

    fn run(&mut self, phase: Phase, contexts: &mut W) {
        self.nodes.iter_mut().for_each(|node| node.run(phase, contexts));
    }

    fn collecting(&mut self, action: Collecting, contexts: &mut W) {
        self.nodes.iter_mut().for_each(|node| node.collecting(action, contexts));
    }
}

impl<N: ?Sized> List<N> {
    fn run_outermost<W: ContextSet>(&mut self, phase: Phase, contexts: &mut W)
    where
        N: Node<W>,
    {
        self.attach(contexts);
        // Not in the first frame, during which another feature may still attach.
        if cfg!(debug_assertions)
            && phase == Phase::Execute
            && std::mem::replace(&mut self.has_run, true)
        {
            W::for_each_context_mut(contexts, &mut |context| report_missing_systems(context.0));
        }
        self.run(phase, contexts);
        W::for_each_context_mut(contexts, &mut |context| context.0.settle());
    }
}

macro_rules! feature {
    ($(#[$doc:meta])* $feature:ident $(, $send:ident)?) => {
        $(#[$doc])*
        #[must_use]
        pub struct $feature<W>(List<dyn Node<W> $(+ $send)?>);

        impl<W: ContextSet + 'static> $feature<W> {
            /// An empty feature.
            pub fn new(name: impl Into<String>) -> Self {
                Self(List { name: name.into(), nodes: Vec::new(), attached: false, has_run: false })
            }

            /// Its name.
            #[must_use]
            pub fn name(&self) -> &str {
                &self.0.name
            }

            /// Appends a system or a feature, over `W` or over one of its fields.
            #[allow(clippy::should_implement_trait)]
            pub fn add<Form>(self, system: impl IntoSystem<W, Form $(, Node: $send)?>) -> Self {
                self.add_node(Box::new(system.into_node()))
            }

            pub(super) fn add_node(mut self, node: Box<dyn Node<W> $(+ $send)?>) -> Self {
                self.0.nodes.push(node);
                self.0.attached = false;
                self
            }

            /// Runs each system's `initialize`, depth first in the order of addition.
            pub fn initialize(&mut self, contexts: &mut W) {
                self.0.run_outermost(Phase::Initialize, contexts);
            }

            /// Runs each system's `execute`, in the same order.
            pub fn execute(&mut self, contexts: &mut W) {
                self.0.run_outermost(Phase::Execute, contexts);
            }

            /// Runs each system's `cleanup`, in the same order.
            pub fn cleanup(&mut self, contexts: &mut W) {
                self.0.run_outermost(Phase::Cleanup, contexts);
            }

            /// Runs each system's `tear_down`, in the same order.
            pub fn tear_down(&mut self, contexts: &mut W) {
                self.0.run_outermost(Phase::TearDown, contexts);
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
                self.0.attach(contexts);
                self.0.collecting(action, contexts);
            }
        }

        impl<W: Has<V>, V: 'static> IntoSystem<W, $feature<V>> for $feature<V> {
            type Node = Over<V, List<dyn Node<V> $(+ $send)?>>;

            fn into_node(self) -> Self::Node {
                Over::new(self.0)
            }
        }

        impl<W> fmt::Debug for $feature<W> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                let mut out = f.debug_struct(stringify!($feature));
                out.field("name", &self.0.name).field("systems", &self.0.nodes.len()).finish()
            }
        }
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
