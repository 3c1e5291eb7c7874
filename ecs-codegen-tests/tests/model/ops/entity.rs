//! Operations on one entity.

use crate::components::*;
use crate::episode::Episode;
use crate::kinds::{MAIN, Outcome, Refusal, Write, kind, kinds_in};
use crate::ledger::{self, Site, Token};
use ecs_core::prelude::*;

impl Episode<'_> {
    pub fn create_entity(&mut self) -> GameEntity {
        let id = self.game.create_entity().id();
        self.model.create(id);
        self.observe(&id);
        id
    }

    pub fn write(&mut self, id: GameEntity, number: usize, write: Write) {
        let real = self.on(id, |entity| (kind(number).write)(entity, write));
        let expected = self.model.write(id, number, write);
        self.agree(real, expected);
    }

    /// Like `write`, through serde. Says whether the kind's values are plain enough for that.
    #[cfg(feature = "serde")]
    fn write_by_name(&mut self, id: GameEntity, number: usize, write: Write) -> bool {
        use serde_json::json;
        let component = self.game.by_name().component_types().nth(number).unwrap();
        let (info, name) = (component.info(), component.info().name());
        // A flag is made without `Sample::make`, so the ledger would miss a `Ghost`.
        if [Link::KIND, Ghost::KIND].contains(&number) || !info.can_deserialize() {
            return false;
        }
        let value = |n| if info.is_flag() { json!(true) } else { json!(n) };
        let mut editor = self.game.by_name_mut();
        let real = match write {
            Write::Add(n) => editor.add(id, name, value(n)),
            Write::Replace(n) => editor.replace(id, name, value(n)),
            Write::Remove => editor.remove(id, name),
        };
        let real = real.map_err(|error| match error {
            ecs_core::by_name::Error::Refused(error) => Refusal::from(*error),
            other => panic!("the name and the value are valid: {other}"),
        });
        let expected = self.model.write(id, number, write);
        self.agree(real, expected);
        true
    }

    pub fn any_write(&mut self, kind: usize) -> Write {
        match self.rng.u32(..10) {
            0..3 => Write::Add(self.any_value(kind)),
            3..7 => Write::Replace(self.any_value(kind)),
            _ => Write::Remove,
        }
    }

    fn on<T>(
        &mut self,
        id: GameEntity,
        work: impl FnOnce(&mut GameEntityMut) -> Outcome<T>,
    ) -> Outcome<T> {
        work(&mut self.game.try_entity_mut(id).ok_or(Refusal::Dead)?)
    }

    pub(super) fn is_crowded(&self) -> bool {
        self.model.len >= self.plan.population
    }
}

pub fn create(episode: &mut Episode) {
    if episode.is_crowded() {
        return destroy(episode);
    }
    episode.say(format_args!("create"));
    let id = episode.create_entity();
    for _ in 0..episode.rng.usize(..6) {
        let number = episode.any_kind();
        let write = Write::Add(episode.any_value(number));
        episode.say(format_args!("  {write:?} {} on {id:?}", kind(number).name));
        episode.write(id, number, write);
    }
}

pub fn destroy(episode: &mut Episode) {
    let id = episode.any_entity();
    episode.say(format_args!("destroy {id:?}"));
    if episode.rng.bool() {
        let real = episode.game.try_destroy(id).map_err(Refusal::from);
        let expected = episode.model.destroy(id);
        return episode.agree(real, expected);
    }
    // The handle outlives its entity, whose index a callback's command may have used again.
    let number = episode.any_kind();
    let write = episode.any_write(number);
    let real = episode.on(id, |entity| {
        entity.try_destroy()?;
        Ok(((kind(number).read)(entity.as_readonly()), (kind(number).write)(entity, write)))
    });
    let expected = episode.model.destroy(id).map(|()| (None, Err(Refusal::Dead)));
    episode.agree(real, expected);
}

pub fn write(episode: &mut Episode) {
    let (id, number) = (episode.any_entity(), episode.any_kind());
    let write = episode.any_write(number);
    episode.say(format_args!("{write:?} {} on {id:?}", kind(number).name));
    #[cfg(feature = "serde")]
    if id.to_bits() % 4 == 0 && episode.write_by_name(id, number, write) {
        return;
    }
    episode.write(id, number, write);
}

pub fn update(episode: &mut Episode) {
    let (id, number) = (episode.any_entity(), episode.main_kind());
    let Some(update) = MAIN[number].update else { return write(episode) };
    let n = episode.any_value(number);
    episode.say(format_args!("update {} on {id:?} to {n}", kind(number).name));
    let real = episode.on(id, |entity| update(entity, n));
    let expected = episode.model.edit(id, &[(number, n)]);
    episode.agree(real, expected);
}

pub fn convenience(episode: &mut Episode) {
    let (id, number) = (episode.any_entity(), episode.main_kind());
    let (n, main, name) = (episode.any_value(number), &MAIN[number], kind(number).name);
    let Some(has) = episode.model.has(id) else { return write(episode) };
    let (old, allowed) = (episode.model.get(id, number), episode.model.admits(Some(id), number, n));
    match episode.rng.u32(..9) {
        0..2 if allowed.is_ok() => {
            episode.say(format_args!("get or add {name} {n} on {id:?}"));
            // A command could take the component away again before it is read.
            episode.refuel(0);
            let real = (main.get_or_add)(&mut episode.game.entity_mut(id), n);
            let _ = episode.model.write(id, number, Write::Add(n));
            episode.agree(real, old.unwrap_or(n));
        }
        2..4 if allowed.is_ok() => {
            episode.say(format_args!("replace {name} on {id:?} if it is not {n}"));
            let real = (main.replace_if_different)(&mut episode.game.entity_mut(id), n);
            let wrote =
                old != Some(n) && episode.model.write(id, number, Write::Replace(n)).is_ok();
            episode.agree(real, wrote);
        }
        4 => {
            episode.say(format_args!("remove all from {id:?}"));
            episode.game.entity_mut(id).remove_all();
            episode.model.as_one(|model| {
                kinds_in(has).for_each(|kind| model.write(id, kind, Write::Remove).unwrap());
            });
        }
        5..7 => {
            let on = episode.rng.bool();
            episode.say(format_args!("set Frozen on {id:?} to {on}"));
            episode.game.entity_mut(id).set_frozen(on);
            let write = if on { Write::Add(0) } else { Write::Remove };
            let _ = episode.model.write(id, Frozen::KIND, write);
        }
        _ => {
            episode.say(format_args!("take {name} from {id:?}"));
            let real = (main.take)(&mut episode.game.entity_mut(id));
            let expected = episode.model.take(id, number);
            episode.agree(real, expected);
        }
    }
}

pub fn unique(episode: &mut Episode) {
    let (n, choice) = (episode.any_value(King::KIND), episode.rng.usize(..4));
    episode.say(format_args!("{} the King, {n}", ["set", "replace", "update", "remove"][choice]));
    let Episode { game, model, .. } = episode;
    let holder = model.holders(King::KIND).next().map(|(id, _)| id).ok_or(Refusal::Missing);
    let (real, expected) = match (choice, holder) {
        (0, Ok(_)) => (game.try_set_unique(King::make(n)).map(drop), Err(Refusal::UniqueTaken)),
        (1, Ok(id)) => {
            game.replace_king(Token::new(n));
            (Ok(()), model.write(id, King::KIND, Write::Replace(n)))
        }
        (0 | 1, Err(_)) => {
            model.spawn(game.replace_unique(King::make(n)), [(King::KIND, n)]);
            (Ok(()), Ok(()))
        }
        (2, _) => (
            game.try_update_unique(|king: &mut King| {
                king.set(n);
                ledger::trip(Site::Closure);
            }),
            holder.and_then(|id| model.edit(id, &[(King::KIND, n)])),
        ),
        _ => (game.try_remove_unique::<King>(), holder.and_then(|id| model.destroy(id))),
    };
    episode.agree(real.map_err(Refusal::from), expected);
}

pub fn clone(episode: &mut Episode) {
    let id = episode.any_entity();
    episode.say(format_args!("clone {id:?}"));
    let real = episode.game.try_clone_entity(id).map_err(Refusal::from);
    let values = episode.model.row(id).ok_or(Refusal::Dead).and_then(|row| {
        let copy = |kind| match (kind, row.get(kind).expect("it has it")) {
            (View::KIND, _) => Err(Refusal::NotClone),
            (kind, n) => episode.model.admits(None, kind, n).map(|()| (kind, n)),
        };
        kinds_in(row.has).map(copy).collect::<Outcome<Vec<_>>>()
    });
    episode.agree(real.err(), values.as_ref().err().copied());
    if let (Ok(clone), Ok(values)) = (real, values) {
        episode.model.spawn(clone, values);
    }
}
