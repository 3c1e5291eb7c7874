//! The systems, callbacks and listeners of a trace. They only report what they are handed.

use super::schema::{Game, GameContext, GameEntity, GameEntityMut, GameEntityRef, Kind, Value};
use super::words::{Action, Fault, Filter, Phase, expected};
use ecs_core::Error;
use ecs_core::prelude::*;
use std::sync::mpsc::Sender;

/// Something to print. Entities get their names afterwards, as a new one may have none yet.
pub enum Note {
    System(String),
    Batch(String, Vec<GameEntity>),
    /// A log word: what comes before the entity, and the values after it.
    Log(String, GameEntity, Vec<Value>),
    Refused(Error),
}

/// A named source of notes.
pub struct Voice {
    pub name: String,
    pub notes: Sender<Note>,
}

impl Voice {
    fn say(&self, note: Note) {
        self.notes.send(note).expect("the replayer outlives its context's watchers");
    }

    fn log(&self, sign: char, id: GameEntity, values: impl IntoIterator<Item = Option<Value>>) {
        self.say(Note::Log(
            format!("{}{sign}", self.name),
            id,
            values.into_iter().flatten().collect(),
        ));
    }

    /// Logs a group's event as Entitas would, where a replacement is three.
    pub fn group_event(&self, event: &GroupEvent<'_, Game>, names_one: bool) {
        let kind = event.component().and_then(|component| Kind::named(component.type_name()));
        let [old, new] = kind.map(|kind| kind.values(event)).unwrap_or_default();
        let (id, change) = (event.id(), event.change());
        if change != GroupChange::Entered {
            self.log('-', id, [old.clone().filter(|_| names_one)]);
        }
        if change != GroupChange::Removed {
            self.log('+', id, [new.clone().or(old.clone())]);
        }
        if change == GroupChange::Changed {
            self.log('~', id, [old, new]);
        }
    }
}

pub type Listen = fn(Voice, &mut GameEntityMut<'_>) -> ListenerId<Game>;

/// How to add a listener for an event.
pub fn listener(event: &str) -> Result<Listen, Fault> {
    Ok(match event {
        "health_added" => |voice, owner| {
            owner.add_health_listener(move |entity, health| {
                voice.log(':', entity.id(), [Some(Value::Health(health.clone()))]);
            })
        },
        "movable_added" => {
            |voice, owner| owner.add_movable_listener(move |entity| voice.log(':', entity.id(), []))
        }
        "movable_removed" => |voice, owner| {
            owner.add_movable_removed_listener(move |entity| voice.log(':', entity.id(), []))
        },
        "any_health_removed" => |voice, owner| {
            owner.add_any_health_removed_listener(move |entity| voice.log(':', entity.id(), []))
        },
        _ => {
            let events =
                "`health_added`, `movable_added`, `movable_removed` or `any_health_removed`";
            return Err(expected(events, event));
        }
    })
}

pub struct Plain {
    pub voice: Voice,
    pub phases: Vec<Phase>,
}

impl Plain {
    fn run(&self, phase: Phase) {
        if self.phases.contains(&phase) {
            self.voice.say(Note::System(self.voice.name.clone()));
        }
    }
}

impl System<GameContext> for Plain {
    fn initialize(&mut self, _: &mut GameContext) {
        self.run(Phase::Initialize);
    }

    fn execute(&mut self, _: &mut GameContext) {
        self.run(Phase::Execute);
    }

    fn cleanup(&mut self, _: &mut GameContext) {
        self.run(Phase::Cleanup);
    }

    fn tear_down(&mut self, _: &mut GameContext) {
        self.run(Phase::TearDown);
    }
}

pub struct Reactive {
    pub voice: Voice,
    pub filter: Filter,
    pub action: Action,
    pub trigger: Trigger<Game>,
}

impl ReactiveSystem<GameContext> for Reactive {
    type Context = Game;

    fn trigger(&self) -> Trigger<Game> {
        self.trigger.clone().unfiltered()
    }

    fn filter(&self, entity: GameEntityRef<'_>) -> bool {
        match &self.filter {
            Filter::Everything => true,
            Filter::Alive => entity.is_alive(),
            Filter::Matching(matcher) => entity.matches(matcher),
        }
    }

    fn execute(&mut self, game: &mut GameContext, entities: &[GameEntity]) {
        self.voice.say(Note::Batch(self.voice.name.clone(), entities.to_vec()));
        for &id in entities {
            let Some(mut entity) = game.try_entity_mut(id) else { continue };
            match &self.action {
                Action::Nothing => {}
                Action::Destroy => entity.destroy(),
                Action::Set(set, on) => set(&mut entity, *on),
                Action::Replace(value) => {
                    if let Err(error) = value.clone().replace(&mut entity) {
                        return self.voice.say(Note::Refused(error));
                    }
                }
            }
        }
    }
}
