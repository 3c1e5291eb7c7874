//! Runs operations. It remembers what the trace's names stand for, and nothing of their state.

use super::schema::{Game, GameContext, GameEntity, GameEntityMut, GameMatcher, Kind, Value};
use super::watchers::{self, Note, Plain, Reactive, Voice};
use super::words::{self, Fault, Phase, expected};
use ecs_core::Error;
use ecs_core::prelude::*;
use std::collections::HashMap;
use std::sync::mpsc::{Receiver, Sender, channel};

/// Why an operation has no result.
enum Stop {
    /// The library refused it: the `KIND` of `error KIND`.
    Refused(String),
    Malformed(Fault),
}

impl From<Fault> for Stop {
    fn from(fault: Fault) -> Self {
        Self::Malformed(fault)
    }
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Refused(match error {
            Error::Dead { .. } => "dead".into(),
            Error::AlreadyPresent { .. } => "already_has".into(),
            Error::Missing { .. } => "missing".into(),
            Error::UniqueTaken { .. } => "unique_taken".into(),
            Error::DuplicateKey { .. } => "duplicate_key".into(),
            Error::NotSingle { .. } => "not_single".into(),
            other => other.to_string(),
        })
    }
}

fn refused(kind: &str) -> Stop {
    Stop::Refused(kind.into())
}

/// The things of one kind that a trace has named.
struct Names<T>(&'static str, HashMap<String, T>);

impl<T> Names<T> {
    fn of(kind: &'static str) -> Self {
        Self(kind, HashMap::new())
    }

    fn get(&mut self, name: &str) -> Result<&mut T, Fault> {
        self.1
            .get_mut(name)
            .ok_or_else(|| expected(&format!("{} from an earlier line", self.0), name))
    }

    fn declare(&mut self, name: &str, thing: T) -> Result<(), Fault> {
        match self.1.insert(name.to_owned(), thing) {
            Some(_) => Err(expected(&format!("a new name for {}", self.0), name)),
            None => Ok(()),
        }
    }
}

pub struct Player {
    game: GameContext,
    entities: Names<GameEntity>,
    numbers: HashMap<GameEntity, usize>,
    groups: Names<(Group<Game>, bool)>,
    collectors: Names<Collector<Game>>,
    features: Names<Feature<GameContext>>,
    listeners: Names<ListenerId<Game>>,
    generated_systems: Names<()>,
    /// The feature blocks that are open, outermost first.
    blocks: Vec<Feature<GameContext>>,
    /// Attached and never executed, so that a trace without these systems draws no warning.
    idle: Vec<Feature<GameContext>>,
    notes: (Sender<Note>, Receiver<Note>),
}

impl Player {
    pub fn new() -> Self {
        let mut player = Self {
            game: GameContext::new(),
            entities: Names::of("an entity"),
            numbers: HashMap::new(),
            groups: Names::of("a group"),
            collectors: Names::of("a collector"),
            features: Names::of("an outermost feature"),
            listeners: Names::of("a listener"),
            generated_systems: Names::of("generated systems"),
            blocks: Vec::new(),
            idle: Vec::new(),
            notes: channel(),
        };
        player.attach_idle(GameContext::cleanup_systems());
        player
    }

    fn attach_idle(&mut self, mut systems: Feature<GameContext>) {
        if self.idle.iter().all(|idle| idle.name() != systems.name()) {
            systems.initialize(&mut self.game);
            self.idle.push(systems);
        }
    }

    /// The name of the innermost feature block that is open.
    pub fn open_block(&self) -> Option<&str> {
        self.blocks.last().map(Feature::name)
    }

    /// Runs one operation, and returns its output.
    pub fn play(&mut self, words: &[&str]) -> Result<String, Fault> {
        let mut result =
            if self.blocks.is_empty() { self.on_entities(words) } else { self.in_block(words) };
        let (mut systems, mut log) = (Vec::new(), Vec::new());
        for note in self.notes.1.try_iter() {
            match note {
                Note::System(name) => systems.push(name),
                Note::Batch(name, ids) => {
                    systems.push(format!("{name}:{}", self.set(&ids).replace(' ', ",")))
                }
                Note::Log(start, id, values) => {
                    let values: String = values.iter().map(|value| format!(":{value}")).collect();
                    log.push(format!("{start}{}{values}", self.set(&[id])));
                }
                Note::Refused(error) => {
                    result = Err(error.into());
                    log.clear();
                    systems.clear();
                    break;
                }
            }
        }
        let result = match result {
            Ok(result) => result,
            Err(Stop::Refused(kind)) => format!("error {kind}"),
            Err(Stop::Malformed(fault)) => return Err(fault),
        };
        log.sort_unstable();
        let all =
            [result].into_iter().filter(|result| !result.is_empty()).chain(systems).chain(log);
        Ok(all.collect::<Vec<_>>().join(" "))
    }

    fn voice(&self, name: &str) -> Voice {
        Voice { name: name.to_owned(), notes: self.notes.0.clone() }
    }

    /// An entity's name, which is the next one if it has none.
    fn name(&mut self, id: GameEntity) -> String {
        let next = self.numbers.len();
        let name = format!("e{}", self.numbers.entry(id).or_insert(next));
        self.entities.1.insert(name.clone(), id);
        name
    }

    fn set(&self, ids: &[GameEntity]) -> String {
        let mut numbers: Vec<_> = ids.iter().map(|id| self.numbers[id]).collect();
        numbers.sort_unstable();
        list(numbers.iter().map(|number| format!("e{number}")))
    }

    fn id(&mut self, name: &str) -> Result<GameEntity, Fault> {
        self.entities.get(name).copied()
    }

    fn living(&mut self, name: &str) -> Result<GameEntityMut<'_>, Stop> {
        let id = self.id(name)?;
        self.game.try_entity_mut(id).ok_or_else(|| refused("dead"))
    }

    fn on_entities(&mut self, words: &[&str]) -> Result<String, Stop> {
        match *words {
            ["create"] => {
                let id = self.game.create_entity().id();
                return Ok(self.name(id));
            }
            ["destroy", entity] => {
                let id = self.id(entity)?;
                self.game.try_destroy(id)?;
            }
            ["destroy_all"] => self.game.destroy_all(),
            ["add", entity, value] => words::value(value)?.add(&mut self.living(entity)?)?,
            ["replace", entity, value] => {
                words::value(value)?.replace(&mut self.living(entity)?)?
            }
            ["remove", entity, kind] => words::kind(kind)?.remove(&mut self.living(entity)?)?,
            [verb @ ("set" | "unset"), entity, flag] => {
                words::flag(flag)?(&mut self.living(entity)?, verb == "set");
            }
            _ => return self.read(words),
        }
        Ok(String::new())
    }

    fn read(&mut self, words: &[&str]) -> Result<String, Stop> {
        Ok(match *words {
            ["count"] => self.game.len().to_string(),
            ["entities"] => self.set(&self.game.entities(GameMatcher::all_of([]))),
            ["alive", entity] => self.id(entity).map(|id| self.game.contains(id))?.to_string(),
            ["has", entity, kind] => {
                let (id, kind) = (self.id(entity)?, words::kind(kind)?);
                self.game.try_entity(id).is_some_and(|entity| kind.is_on(entity)).to_string()
            }
            ["get", entity, kind] => {
                let (id, kind) = (self.id(entity)?, words::kind(kind)?);
                let value = self.game.try_entity(id).and_then(|entity| kind.get(entity));
                value.ok_or_else(|| refused("missing"))?.to_string()
            }
            ["dump", entity] => {
                let entity = self.id(entity).map(|id| self.game.try_entity(id))?;
                list(Kind::ALL.iter().filter_map(|kind| kind.get(entity?)))
            }
            ["lookup", key] => match words::value(key)? {
                Value::Name(name) => self.set(self.game.entity_with_name(&name.0).as_slice()),
                Value::Team(team) => self.set(self.game.entities_with_team(&team.0)),
                _ => return Err(expected("`Name=WORD` or `Team=N`", key).into()),
            },
            _ => return self.on_uniques(words),
        })
    }

    fn on_uniques(&mut self, words: &[&str]) -> Result<String, Stop> {
        let game = &mut self.game;
        let holder = match *words {
            [verb @ ("unique_set" | "unique_replace"), value] => match (verb, words::value(value)?)
            {
                ("unique_set", Value::Score(score)) => Some(game.try_set_unique(score)?),
                ("unique_set", Value::Paused(_)) => {
                    game.set_paused(true);
                    game.paused_entity()
                }
                (_, Value::Score(score)) => {
                    game.replace_score(score.0);
                    game.score_entity()
                }
                _ => return Err(expected("`Score=N`, or `Paused` for `unique_set`", value).into()),
            },
            ["unique_get", "Score"] => {
                let found = game.score_entity().zip(game.try_score().cloned().map(Value::Score));
                return Ok(list(found.map(|(id, score)| format!("{} {score}", self.set(&[id])))));
            }
            ["unique_get", "Paused"] => {
                return Ok(list(
                    game.paused_entity().map(|id| format!("{} Paused", self.set(&[id]))),
                ));
            }
            ["unique_remove", "Score"] => {
                game.try_remove_unique::<super::schema::Score>()?;
                None
            }
            ["unique_remove", "Paused"] => {
                game.set_paused(false);
                None
            }
            ["unique_get" | "unique_remove", other] => {
                return Err(expected("`Score` or `Paused`", other).into());
            }
            _ => return self.on_watchers(words),
        };
        Ok(holder.map(|id| self.name(id)).unwrap_or_default())
    }

    fn on_watchers(&mut self, words: &[&str]) -> Result<String, Stop> {
        match *words {
            ["group", name, matcher] => {
                let terms = words::terms(matcher)?;
                self.groups.declare(name, (self.game.get_group(terms.matcher), terms.names_one))?;
            }
            ["watch", name] => {
                let (voice, &mut (ref group, names_one)) =
                    (self.voice(name), self.groups.get(name)?);
                group.subscribe(&mut self.game, move |event| voice.group_event(event, names_one));
            }
            ["members", name] => {
                let members = self.groups.get(name)?.0.entities(&self.game);
                return Ok(self.set(members));
            }
            ["single", name] => {
                let member = self.groups.get(name)?.0.single(&self.game)?;
                return Ok(self.set(member.as_slice()));
            }
            ["collector", name, ref triggers @ ..] => {
                let collector = self.game.create_collector(words::trigger(triggers)?);
                self.collectors.declare(name, collector)?;
            }
            ["read", name] => {
                let collected = self.collectors.get(name)?.entities(&self.game);
                return Ok(self.set(collected));
            }
            ["listen", name, entity, event] => {
                self.attach_idle(GameContext::event_systems());
                let listener =
                    watchers::listener(event)?(self.voice(name), &mut self.living(entity)?);
                self.listeners.1.insert(name.to_owned(), listener);
            }
            ["unlisten", name] => {
                if !self.game.remove_listener(*self.listeners.get(name)?) {
                    return Err(refused("dead"));
                }
            }
            _ => self.on_systems(words)?,
        }
        Ok(String::new())
    }

    fn on_systems(&mut self, words: &[&str]) -> Result<(), Fault> {
        let game = &mut self.game;
        match *words {
            ["feature", name] => self.blocks.push(Feature::new(name)),
            [verb @ ("clear" | "activate" | "deactivate"), name] => {
                match (verb, self.collectors.get(name), self.features.get(name)) {
                    ("clear", Ok(collector), _) => collector.clear(game),
                    ("activate", Ok(collector), _) => collector.activate(game),
                    (_, Ok(collector), _) => collector.deactivate(game),
                    ("clear", _, Ok(feature)) => feature.clear_reactive_systems(game),
                    ("activate", _, Ok(feature)) => feature.activate_reactive_systems(game),
                    (_, _, Ok(feature)) => feature.deactivate_reactive_systems(game),
                    _ => return Err(expected("a collector or an outermost feature", name)),
                }
            }
            ["initialize", name] => self.features.get(name)?.initialize(game),
            ["execute", name] => self.features.get(name)?.execute(game),
            ["cleanup", name] => self.features.get(name)?.cleanup(game),
            ["tear_down", name] => self.features.get(name)?.tear_down(game),
            _ => return Err(words::unknown(words, false)),
        }
        Ok(())
    }

    fn in_block(&mut self, words: &[&str]) -> Result<String, Stop> {
        let mut block = self.blocks.pop().expect("a block is open");
        let block = match *words {
            ["feature", name] => {
                self.blocks.push(block);
                Feature::new(name)
            }
            ["end"] => match self.blocks.pop() {
                Some(outer) => outer.add(block),
                None => {
                    // Entitas never sees what happened before a system was declared.
                    block.clear_reactive_systems(&mut self.game);
                    let name = block.name().to_owned();
                    self.features.declare(&name, block)?;
                    return Ok(String::new());
                }
            },
            ["system", name, ref phases @ ..] => {
                let phases =
                    phases.iter().map(|word| Phase::named(word)).collect::<Result<_, _>>()?;
                block.add(Plain { voice: self.voice(name), phases })
            }
            ["reactive", name, filter, action, ref triggers @ ..] => block.add(Reactive {
                voice: self.voice(name),
                filter: words::filter(filter)?,
                action: words::action(action)?,
                trigger: words::trigger(triggers)?,
            }),
            [which @ ("event_systems" | "cleanup_systems")] => {
                let once = self.generated_systems.declare(which, ());
                once.map_err(|_| format!("`{which}` may appear only once in a trace"))?;
                match which {
                    "event_systems" => block.add(GameContext::event_systems()),
                    _ => block.add(GameContext::cleanup_systems()),
                }
            }
            _ => return Err(words::unknown(words, true).into()),
        };
        self.blocks.push(block);
        Ok(String::new())
    }
}

/// Words with spaces between them, or `none`.
fn list(words: impl IntoIterator<Item = impl ToString>) -> String {
    let words: Vec<_> = words.into_iter().map(|word| word.to_string()).collect();
    if words.is_empty() { "none".into() } else { words.join(" ") }
}
