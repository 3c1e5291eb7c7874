//! Reactive systems that watch several contexts.
#![allow(missing_debug_implementations)]

use super::node::{Collecting, IntoSystem, Node, Over, Phase, Ran};
use super::reactive::Feed;
use super::{Failure, SystemInfo, SystemKind};
use crate::{Context, Entity, Has, Trigger};
use std::marker::PhantomData;

/// A reactive system with a trigger in each of two to four contexts. It runs when any of its
/// batches is not empty.
///
/// ```
/// # use ecs_core::prelude::*;
/// # context!(Game);
/// # context!(Ui);
/// # #[derive(Component)] #[context(Game, Ui)] struct Doomed;
/// #[derive(Contexts, Default)]
/// struct Contexts {
///     game: GameContext,
///     ui: UiContext,
/// }
///
/// struct Destroy;
///
/// impl MultiReactiveSystem<Contexts> for Destroy {
///     type Triggers = (Trigger<Game>, Trigger<Ui>);
///
///     fn triggers(&self) -> Self::Triggers {
///         (GameMatcher::doomed().entered(), UiMatcher::doomed().entered())
///     }
///
///     fn execute(&mut self, contexts: &mut Contexts, (game, ui): (&[GameEntity], &[UiEntity])) {
///         contexts.game.destroy_batch(game);
///         contexts.ui.destroy_batch(ui);
///     }
/// }
///
/// let mut contexts = Contexts::default();
/// contexts.ui.create_entity().set_doomed(true);
/// Feature::new("cleanup").add(Destroy).execute(&mut contexts);
/// assert!(contexts.ui.is_empty());
/// ```
#[allow(unused_variables)]
pub trait MultiReactiveSystem<W> {
    /// A tuple of triggers.
    type Triggers: Triggers;

    /// What it reacts to. This is asked once, when its feature attaches.
    fn triggers(&self) -> Self::Triggers;

    /// Reacts to a batch for each trigger, in the execute phase.
    fn execute(&mut self, contexts: &mut W, batches: <Self::Triggers as Triggers>::Batches<'_>);

    /// What the feature calls, and by default calls [`execute`](Self::execute). Implement it for
    /// a system that can fail.
    ///
    /// # Errors
    /// Whatever the system reports.
    #[inline]
    fn try_execute(
        &mut self,
        contexts: &mut W,
        batches: <Self::Triggers as Triggers>::Batches<'_>,
    ) -> Result<(), Failure> {
        self.execute(contexts, batches);
        Ok(())
    }

    /// Runs once, before the first frame.
    fn initialize(&mut self, contexts: &mut W) {}

    /// Runs every frame, after every system has executed.
    fn cleanup(&mut self, contexts: &mut W) {}

    /// Runs once, after the last frame.
    fn tear_down(&mut self, contexts: &mut W) {}

    /// [`initialize`](Self::initialize) for a system that can fail.
    ///
    /// # Errors
    /// Whatever the system reports.
    #[inline]
    fn try_initialize(&mut self, contexts: &mut W) -> Result<(), Failure> {
        self.initialize(contexts);
        Ok(())
    }

    /// [`cleanup`](Self::cleanup) for a system that can fail.
    ///
    /// # Errors
    /// Whatever the system reports.
    #[inline]
    fn try_cleanup(&mut self, contexts: &mut W) -> Result<(), Failure> {
        self.cleanup(contexts);
        Ok(())
    }

    /// [`tear_down`](Self::tear_down) for a system that can fail.
    ///
    /// # Errors
    /// Whatever the system reports.
    #[inline]
    fn try_tear_down(&mut self, contexts: &mut W) -> Result<(), Failure> {
        self.tear_down(contexts);
        Ok(())
    }
}

/// A tuple of two to four [`Trigger`]s.
pub trait Triggers: Sealed {
    /// A slice of entities for each.
    type Batches<'a>;
}

pub trait Sealed {
    type Feeds: 'static;
}

/// Triggers whose contexts are all in `W`.
pub trait TriggersIn<W>: Triggers {
    fn open(self, contexts: &mut W, info: &mut SystemInfo) -> Self::Feeds;

    /// `None` if all are empty.
    fn receive<'a>(
        feeds: &'a mut Self::Feeds,
        contexts: &mut W,
        info: &mut SystemInfo,
    ) -> Option<Self::Batches<'a>>;

    fn collecting(feeds: &Self::Feeds, action: Collecting, contexts: &mut W);
}

macro_rules! triggers {
    ($($context:ident $at:tt),+) => {
        impl<$($context: Context),+> Sealed for ($(Trigger<$context>,)+) {
            type Feeds = ($(Feed<$context>,)+);
        }

        impl<$($context: Context),+> Triggers for ($(Trigger<$context>,)+) {
            type Batches<'a> = ($(&'a [Entity<$context>],)+);
        }

        impl<W, $($context: Context),+> TriggersIn<W> for ($(Trigger<$context>,)+)
        where
            $(W: Has<$context::Owner>,)+
        {
            fn open(self, contexts: &mut W, info: &mut SystemInfo) -> Self::Feeds {
                info.trigger = Some([$(format!("{}: {:?}", $context::NAME, self.$at)),+].join("; "));
                $(info.clauses.extend_from_slice(&self.$at.clauses);)+
                ($(Feed::new(<W as Has<$context::Owner>>::part_mut(contexts), self.$at),)+)
            }

            fn receive<'a>(feeds: &'a mut Self::Feeds, contexts: &mut W, info: &mut SystemInfo) -> Option<Self::Batches<'a>> {
                $(feeds.$at.receive(<W as Has<$context::Owner>>::part_mut(contexts));)+
                $(feeds.$at.account(info);)+
                ($(!feeds.$at.batch.is_empty())||+).then_some(($(&feeds.$at.batch[..],)+))
            }

            fn collecting(feeds: &Self::Feeds, action: Collecting, contexts: &mut W) {
                $(feeds.$at.collecting(action, <W as Has<$context::Owner>>::part_mut(contexts));)+
            }
        }
    };
}

triggers!(A 0, B 1);
triggers!(A 0, B 1, C 2);
triggers!(A 0, B 1, C 2, D 3);

pub struct Multi<S, T: Triggers> {
    system: S,
    feeds: Option<T::Feeds>,
}

impl<V, T: TriggersIn<V> + 'static, S: MultiReactiveSystem<V, Triggers = T> + 'static> Node<V>
    for Multi<S, T>
{
    fn attach(&mut self, contexts: &mut V, info: &mut SystemInfo) {
        self.feeds.get_or_insert_with(|| self.system.triggers().open(contexts, info));
    }

    fn run(&mut self, phase: Phase, contexts: &mut V, info: &mut SystemInfo) -> Ran {
        let result = match phase {
            Phase::Initialize => self.system.try_initialize(contexts),
            Phase::Execute => {
                let feeds = self.feeds.as_mut().expect("a feature attaches before it runs");
                let Some(batches) = T::receive(feeds, contexts, info) else { return Ok(()) };
                self.system.try_execute(contexts, batches)
            }
            Phase::Cleanup => self.system.try_cleanup(contexts),
            Phase::TearDown => self.system.try_tear_down(contexts),
        };
        phase.ran(info, result)
    }

    fn collecting(&mut self, action: Collecting, contexts: &mut V) {
        self.feeds.iter().for_each(|feeds| T::collecting(feeds, action, contexts));
    }
}

pub struct MultiForm<V>(PhantomData<V>);

impl<W: Has<V>, V: 'static, S: MultiReactiveSystem<V> + 'static> IntoSystem<W, MultiForm<V>> for S
where
    S::Triggers: TriggersIn<V> + 'static,
{
    type Node = Over<V, Multi<S, S::Triggers>>;

    fn into_node(self) -> (Self::Node, SystemInfo) {
        (Over::new(Multi { system: self, feeds: None }), SystemInfo::of::<S>(SystemKind::Reactive))
    }
}
