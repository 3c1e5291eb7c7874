//! The model's operations.

use super::{Model, Reaction, Row, index_of};
use crate::calls::call_log;
use crate::components::{GameEntity, King, LABELS, Label, Link, Sample, linked_id};
use crate::kinds::{Outcome, Refusal, Write, kinds_in};
use crate::logic::Change;

impl Model {
    pub fn assert_fresh(&self, id: GameEntity) {
        if let Some(Some(last)) = self.rows.get(index_of(id)) {
            assert!(!last.alive && last.id < id, "{id:?} was issued after {:?}", last.id);
        }
    }

    /// `id` is the one that the context chose.
    pub fn create(&mut self, id: GameEntity) {
        self.assert_fresh(id);
        self.place(Row { branch: self.branch, ..Row::new(id) });
        self.len += 1;
        self.notify(id, Change { before: None, after: Some(0), written: 0 }, None);
        self.finish();
    }

    pub fn destroy(&mut self, id: GameEntity) -> Outcome {
        self.row(id).ok_or(Refusal::Dead)?;
        self.as_one(|model| {
            model.orphan_children(id);
            model.destroy_childless(id);
        });
        Ok(())
    }

    fn destroy_childless(&mut self, id: GameEntity) {
        let old = self.row_mut(id).clone();
        self.before_destroying(id);
        self.relink(id, None);
        *self.row_mut(id) = Row { alive: false, ..Row::new(id) };
        self.len -= 1;
        self.notify(id, Change { before: Some(old.has), after: None, written: 0 }, Some(&old));
        kinds_in(old.has).for_each(|kind| self.offer(&old, kind));
        self.listeners.retain(|_, listener| listener.owner != Some(id));
    }

    /// Whether `id`, or else a new entity, may hold this value beside the others.
    pub fn admits(&self, id: Option<GameEntity>, kind: usize, n: u32) -> Outcome {
        let mut others = self.holders(kind).filter(|&(other, _)| Some(other) != id);
        match kind {
            Link::KIND => self.admits_parent(id, linked_id(n)),
            King::KIND if others.next().is_some() => Err(Refusal::UniqueTaken),
            Label::KIND if others.any(|(_, m)| m % LABELS == n % LABELS) => {
                Err(Refusal::DuplicateKey)
            }
            _ => Ok(()),
        }
    }

    pub fn write(&mut self, id: GameEntity, kind: usize, write: Write) -> Outcome {
        let present = self.row(id).ok_or(Refusal::Dead)?.get(kind).is_some();
        let value = match write {
            Write::Add(_) if present => return Err(Refusal::AlreadyPresent),
            Write::Remove if !present => return Err(Refusal::Missing),
            Write::Add(n) | Write::Replace(n) => {
                self.admits(Some(id), kind, n).map(|()| Some(n))?
            }
            Write::Remove => None,
        };
        let old = self.exchange(id, kind, value);
        self.offer(&old, kind);
        self.finish();
        Ok(())
    }

    pub fn take(&mut self, id: GameEntity, kind: usize) -> Option<u32> {
        let value = self.get(id, kind)?;
        self.exchange(id, kind, None);
        self.finish();
        Some(value)
    }

    /// Changes components of one entity in place.
    pub fn edit(&mut self, id: GameEntity, values: &[(usize, u32)]) -> Outcome {
        let has = self.has(id).ok_or(Refusal::Dead)?;
        let written = values.iter().fold(0, |written, (kind, _)| written | 1 << kind);
        if written & !has != 0 {
            return Err(Refusal::Missing);
        }
        values.iter().for_each(|&(kind, n)| self.row_mut(id).set(kind, Some(n)));
        self.notify(id, Change { before: Some(has), after: Some(has), written }, None);
        self.finish();
        Ok(())
    }

    /// Callbacks' commands wait until `operation` is over.
    pub fn as_one<R>(&mut self, operation: impl FnOnce(&mut Self) -> R) -> R {
        let was_holding = std::mem::replace(&mut self.holding, true);
        let result = operation(self);
        self.holding = was_holding;
        self.finish();
        result
    }

    /// Creates an entity with components that nothing refuses.
    pub fn spawn(&mut self, id: GameEntity, values: impl IntoIterator<Item = (usize, u32)>) {
        self.as_one(|model| {
            model.create(id);
            for (kind, n) in values {
                model.write(id, kind, Write::Add(n)).expect("the context accepted it");
            }
        });
    }

    fn exchange(&mut self, id: GameEntity, kind: usize, value: Option<u32>) -> Row {
        let old = self.row_mut(id).clone();
        if kind == Link::KIND {
            self.relink(id, value.map(linked_id));
        }
        self.row_mut(id).set(kind, value);
        self.used |= 1 << kind;
        let written = if value.is_some() { old.has & 1 << kind } else { 0 };
        self.notify(id, Change { before: Some(old.has), after: self.has(id), written }, Some(&old));
        old
    }

    fn offer(&mut self, old: &Row, kind: usize) {
        if let (Some(removed), Some(n)) = (self.removed.get_mut(&kind), old.get(kind)) {
            removed.values.push((old.id, n));
        }
    }

    /// Applies the callbacks' commands, oldest first.
    fn finish(&mut self) {
        if self.holding {
            return;
        }
        self.holding = true;
        while let Some((reaction, id)) = self.queued.pop_front() {
            let outcome = match reaction {
                Reaction::Destroy => self.destroy(id),
                Reaction::Replace(kind, n) => self.write(id, kind, Write::Replace(n)),
                Reaction::Spawn(kind, n) => {
                    let id = call_log(|log| log.spawned.pop_front());
                    self.spawn(id.expect("a queued creation was not applied"), [(kind, n)]);
                    Ok(())
                }
            };
            self.skipped_commands += usize::from(outcome.is_err());
        }
        self.holding = false;
    }
}
