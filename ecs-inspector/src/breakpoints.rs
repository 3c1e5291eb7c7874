//! Pauses the game when a value changes, or an entity is created or destroyed.

use ecs_core::{AnyContextMut, SystemTurn};
use serde::{Deserialize, Serialize};

use crate::game::{Contexts, Game};
use crate::id::{self, Id, Target};
use crate::observing::{Observer, Visit};
use crate::recording::{Author, Changes, Source, Value};
use crate::request::Refusal;
use crate::value::shielded;

const MAX_BREAKPOINTS: usize = 32;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "when", rename_all = "snake_case", deny_unknown_fields)]
pub(crate) enum Breakpoint {
    /// The component is added, changed or removed.
    Changed {
        context: usize,
        id: String,
        component: String,
    },
    Created {
        context: usize,
    },
    /// That entity, or any.
    Destroyed {
        context: usize,
        id: Option<String>,
    },
}

/// What made the game pause.
#[derive(Clone, Serialize)]
pub(crate) struct Hit {
    breakpoint: Breakpoint,
    entity: Target,
    #[serde(flatten)]
    author: Author,
    old: Option<String>,
    new: Option<String>,
}

#[derive(Default)]
pub(crate) struct Breakpoints {
    list: Vec<(Breakpoint, Source)>,
    /// The first since it was last taken.
    hit: Option<Hit>,
}

impl Breakpoint {
    fn source(&self, game: &mut Game<'_>) -> Result<Source, Refusal> {
        let (Self::Changed { context, .. }
        | Self::Created { context }
        | Self::Destroyed { context, .. }) = *self;
        let view = game.view(context)?;
        let mut source = match self {
            Self::Changed { id, component, .. } => {
                let info = view.component_type(component)?.info();
                if !info.can_serialize() && !info.is_debug() {
                    return Err(format!("to watch `{info}`, derive `Debug` or `Serialize`").into());
                }
                Some(Source::of_entity(context, id::entity(view, id)?, move |it| it == info))
            }
            Self::Destroyed { id: Some(id), .. } => {
                Some(Source::of_entity(context, id::entity(view, id)?, |_| false))
            }
            _ => None,
        };
        let (mut place, mut drained) = (0, Ok(()));
        game.contexts.visit(&mut |mut each| {
            if place == context {
                let of_all = || Source::of_context(context, &mut each, |_| false);
                // The first drain has all that is there, which is no news.
                drained = source.get_or_insert_with(of_all).drain(&mut each).map(drop);
            }
            place += 1;
        });
        drained?;
        Ok(source.expect("the context has been found before"))
    }

    /// The first entity that meets it, with the old and the new value.
    fn met_by(&self, changes: &Changes) -> Option<(Id, Option<String>, Option<String>)> {
        match self {
            Self::Changed { .. } => {
                let change = changes.iter().next()?;
                Some((change.id, change.old.map(Value::text), change.new.map(Value::text)))
            }
            Self::Created { .. } => Some((*changes.created.first()?, None, None)),
            Self::Destroyed { .. } => Some((*changes.destroyed.first()?, None, None)),
        }
    }
}

impl Breakpoints {
    pub(crate) fn list(&self) -> Vec<Breakpoint> {
        self.list.iter().map(|(breakpoint, _)| breakpoint.clone()).collect()
    }

    pub(crate) fn add(
        &mut self,
        breakpoint: Breakpoint,
        game: &mut Game<'_>,
    ) -> Result<(), Refusal> {
        self.remove(&breakpoint);
        if self.list.len() == MAX_BREAKPOINTS {
            return Err(format!("there can be at most {MAX_BREAKPOINTS} breakpoints").into());
        }
        let source = breakpoint.source(game)?;
        self.list.push((breakpoint, source));
        Ok(())
    }

    pub(crate) fn remove(&mut self, breakpoint: &Breakpoint) {
        self.list.retain(|(other, _)| other != breakpoint);
    }

    /// The first hit since the last call, counting what has changed outside the systems.
    pub(crate) fn take_hit(&mut self, contexts: &mut dyn Contexts) -> Option<Hit> {
        self.check(&|| Author::OUTSIDE, &mut |visit| contexts.visit(visit));
        self.hit.take()
    }

    /// A breakpoint whose component's code panics is dropped.
    fn check(&mut self, author: &dyn Fn() -> Author, contexts: Visit<'_>) {
        contexts(&mut |mut context: AnyContextMut<'_>| {
            self.list.retain_mut(|(breakpoint, source)| {
                if !source.is_of(context.as_readonly()) {
                    return true;
                }
                let Ok(Ok(changes)) = shielded(|| source.drain(&mut context)) else { return false };
                if let (None, Some((id, old, new))) = (&self.hit, breakpoint.met_by(&changes)) {
                    let (breakpoint, author) = (breakpoint.clone(), author());
                    let entity = Target { context: changes.context, id };
                    self.hit = Some(Hit { breakpoint, entity, author, old, new });
                }
                true
            });
        });
    }
}

impl Observer for Breakpoints {
    fn after_turn(&mut self, turn: &mut SystemTurn<'_>) -> bool {
        let (system, phase) = (turn.system(), turn.phase());
        self.check(&|| Author::new(system, phase), &mut |visit| turn.for_each_context_mut(visit));
        true
    }
}
