//! Why a reactive system ran: its trigger, its batch, and the turns that fed that batch.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use ecs_core::by_name::View;
use ecs_core::delta::ChangeKind;
use ecs_core::{AnyEntity, SystemHandle, SystemInfo, SystemTurn};

use crate::id::{Id, Target};

/// When a turn comes. Unlike its position, this is known before it has been compared.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Moment {
    pub frame: u64,
    pub ordinal: u32,
}

pub(crate) struct Reaction<At = u64> {
    pub trigger: Arc<Trigger>,
    /// The positions, or the moments, of the turns during which its batch was collected.
    pub window: Range<At>,
    pub batch: Batch,
}

pub(crate) struct Trigger {
    pub text: String,
    /// The changes that can fire it: the place of a context, a component, and a kind.
    pub causes: Vec<(usize, String, ChangeKind)>,
}

/// The entities that a reactive system was handed, in runs that each have one context.
#[derive(Default)]
pub(crate) struct Batch {
    ids: Vec<Id>,
    /// The place of each run's context, and where the run starts in `ids`.
    runs: Vec<(usize, usize)>,
}

impl Batch {
    pub(crate) fn len(&self) -> usize {
        self.ids.len()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = Target> {
        self.runs.iter().enumerate().flat_map(|(nth, &(context, start))| {
            let end = self.runs.get(nth + 1).map_or(self.ids.len(), |next| next.1);
            self.ids[start..end].iter().map(move |&id| Target { context, id })
        })
    }

    pub(super) fn bytes(&self) -> usize {
        self.ids.capacity() * size_of::<Id>() + self.runs.capacity() * size_of::<(usize, usize)>()
    }

    /// `contexts` holds the contexts' names. The entities of any other are left out.
    fn of(entities: impl Iterator<Item = AnyEntity>, most: usize, contexts: &[String]) -> Self {
        let mut batch = Self { ids: Vec::with_capacity(most), runs: Vec::new() };
        let (mut name, mut is_known) = ("", false);
        entities.for_each(|entity| {
            // The entities come context by context, so a name is seldom searched for.
            if !std::ptr::eq(entity.context(), name) {
                let first = Target::of(entity, contexts);
                (name, is_known) = (entity.context(), first.is_some());
                batch.runs.extend(first.map(|first| (first.context, batch.ids.len())));
            }
            if is_known {
                batch.ids.push(entity.into());
            }
        });
        batch
    }
}

impl FromIterator<Target> for Batch {
    fn from_iter<I: IntoIterator<Item = Target>>(entities: I) -> Self {
        let mut batch = Self::default();
        for Target { context, id } in entities {
            if batch.runs.last().is_none_or(|run| run.0 != context) {
                batch.runs.push((context, batch.ids.len()));
            }
            batch.ids.push(id);
        }
        batch
    }
}

/// The reactive systems that a recording has met, each with its trigger and the window of its
/// latest batch. The next begins where that ends.
#[derive(Default)]
pub(super) struct ReactiveSystems(HashMap<SystemHandle, (Arc<Trigger>, Range<Moment>)>);

impl ReactiveSystems {
    /// Moves a system's window on, if it has just been handed a batch.
    pub(super) fn attend(
        &mut self,
        system: &SystemInfo,
        turn: &mut SystemTurn<'_>,
        now: Moment,
        contexts: &[String],
    ) {
        let first = || (trigger_of(system, turn, contexts).into(), Range::default());
        let (_, window) = self.0.entry(system.handle()).or_insert_with(first);
        if turn.phase() == "execute" {
            *window = window.end..now;
        }
    }

    /// Of the batch it keeps only the entity that is followed, if one is.
    pub(super) fn reaction(
        &self,
        system: &SystemInfo,
        turn: &SystemTurn<'_>,
        follows: Option<AnyEntity>,
        contexts: &[String],
    ) -> Option<Reaction<Moment>> {
        let (trigger, window) = self.0.get(&system.handle())?;
        let batch = match follows {
            None => Batch::of(turn.batch(), turn.batch().count(), contexts),
            Some(one) => Batch::of(turn.batch().filter(|&it| it == one), 1, contexts),
        };
        Some(Reaction { trigger: Arc::clone(trigger), window: window.clone(), batch })
    }

    /// The batches that wait again at the end of `frame` were collected after each system's turn
    /// in that frame.
    pub(super) fn go_back(&mut self, frame: u64) {
        let start = Moment { frame, ordinal: 0 };
        self.0.values_mut().for_each(|(_, window)| window.end = window.end.min(start));
    }
}

fn trigger_of(system: &SystemInfo, turn: &mut SystemTurn<'_>, contexts: &[String]) -> Trigger {
    let mut causes = Vec::new();
    turn.for_each_context_mut(&mut |context| {
        let view = View::from(context.as_readonly());
        let Some(place) = contexts.iter().position(|name| name == view.name()) else { return };
        for info in view.component_types().map(|component| component.info()) {
            for kind in [ChangeKind::Added, ChangeKind::Changed, ChangeKind::Removed] {
                if system.reacts_to(info, kind != ChangeKind::Added, kind != ChangeKind::Removed) {
                    causes.push((place, info.name().to_owned(), kind));
                }
            }
        }
    });
    Trigger { text: system.trigger().unwrap_or_default().to_owned(), causes }
}
