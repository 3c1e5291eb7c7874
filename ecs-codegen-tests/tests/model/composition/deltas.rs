//! Deltas of a context with relations, requirements and variants: to a replica, and as undo.

use super::*;
use ecs_core::delta::{Delta, IdMap};

impl Row {
    fn mapped(&self, map: impl Fn(Id) -> Id) -> Self {
        let mut row = self.clone();
        row.ids_mut().for_each(|id| *id = map(*id));
        row
    }

    /// Takes each component from `to` that differs between `from` and `to`.
    fn follow(&mut self, from: &Self, to: &Self, mapped: Self) {
        macro_rules! follow {
            ($($field:ident)*) => {$(
                if from.$field != to.$field {
                    self.$field = mapped.$field;
                }
            )*};
        }
        follow!(target owned_by spouse bag road brain legs speed);
    }
}

impl Model {
    fn mapped(&self, ids: &IdMap<Town>) -> Self {
        let map = |id| ids.get(id).expect("it is mapped");
        Self(self.0.iter().map(|(&id, row)| (map(id), row.mapped(map))).collect())
    }

    /// This state after the change from `from` to `to`, or `None` if that must be refused.
    fn after(&self, from: &Self, to: &Self, map: impl Fn(Id) -> Id) -> Option<Self> {
        let (mut after, blank) = (self.clone(), Row::default());
        for (&id, row) in &to.0 {
            match from.0.get(&id) {
                Some(old) if old == row => {}
                Some(old) => after.0.get_mut(&map(id))?.follow(old, row, row.mapped(&map)),
                None => after.0.insert(map(id), row.mapped(&map)).map_or(Some(()), |_| None)?,
            }
        }
        let gone =
            Vec::from_iter(from.0.keys().filter(|id| !to.0.contains_key(id)).map(|&id| map(id)));
        for id in &gone {
            *after.0.get_mut(id)? = blank.clone();
        }
        let mut written = to.0.iter().map(|(id, row)| {
            let mut changed = blank.clone();
            changed.follow(from.0.get(id).unwrap_or(&blank), row, row.mapped(&map));
            changed
        });
        if written.any(|row| row.targets().iter().any(|id| gone.contains(id))) {
            return None;
        }
        for (id, row) in &to.0 {
            let (old, Some(now)) = (from.0.get(id).unwrap_or(&blank), after.0.get_mut(&map(*id)))
            else {
                continue;
            };
            let present = self.0.get(&map(*id)).unwrap_or(&blank);
            let loses_legs = old.legs.is_some() && row.legs.is_none() && present.legs.is_some();
            let loses_speed = old.speed.is_some() && row.speed.is_none() && present.speed.is_some();
            if (loses_legs && now.brain.is_some()) || (loses_speed && now.legs.is_some()) {
                return None;
            }
            now.add_required();
        }
        after.is_valid().then(|| {
            gone.iter().for_each(|&id| after.destroy(id));
            after
        })
    }
}

/// Takes a few steps, some of which panic.
fn advance(run: &mut Run) {
    for _ in 0..run.random.usize(1..25) {
        run.fuse.store(run.random.i32(-24..3), Relaxed);
        if let Err(payload) = catch_unwind(AssertUnwindSafe(|| run.step())) {
            assert!(payload.is::<Planted>());
        }
        run.fuse.store(-1, Relaxed);
        read_again(run);
    }
}

fn read_again(run: &mut Run) {
    run.model = Model::read(&run.town);
    run.ids.drain(..run.ids.len().saturating_sub(2));
    run.ids.extend(run.model.0.keys());
}

fn seeds() -> std::ops::Range<u64> {
    let first = setting("ECS_MODEL_SEED", 1);
    first..first + (setting("ECS_MODEL_OPS", 20_000) / 2000).max(10)
}

#[test]
fn a_replica_equals_its_source_after_every_drain() {
    for seed in seeds() {
        let (mut run, mut replica, mut ids) = (Run::new(seed), Run::new(seed + 1), IdMap::new());
        replica.town.destroy_all();
        let mut journal = run.town.create_journal();
        for round in 0..25 {
            advance(&mut run);
            let delta =
                Delta::from_bytes(&journal.drain(&mut run.town).unwrap().to_bytes()).unwrap();
            replica.fuse.store(run.random.i32(-40..8), Relaxed);
            let applied =
                catch_unwind(AssertUnwindSafe(|| delta.apply(&mut replica.town, &mut ids)));
            replica.fuse.store(-1, Relaxed);
            read_again(&mut replica);
            let place = format!("ECS_MODEL_SEED={seed}, round {round}");
            match applied {
                Ok(applied) => {
                    applied.unwrap();
                    assert_eq!(replica.model, run.model.mapped(&ids), "{place}");
                }
                // It may be partly applied, so the replica starts again.
                Err(payload) => {
                    assert!(payload.is::<Planted>() && replica.model.is_valid(), "{place}");
                    replica.check_lookups();
                    replica.town.destroy_all();
                    (journal, ids) = (run.town.create_journal(), IdMap::new());
                    continue;
                }
            }
            replica.check_lookups();
        }
    }
}

#[test]
fn an_inverse_undoes_its_own_change_alone_or_is_refused_whole() {
    let mut outcomes = [0; 2];
    for seed in seeds() {
        let mut run = Run::new(seed);
        let journal = run.town.create_journal().with_old_values();
        for round in 0..20 {
            let place = format!("ECS_MODEL_SEED={seed}, round {round}");
            let (before, mut ids) = (run.model.clone(), IdMap::same_context());
            // A restore would bring ids back that the model takes for those of new entities.
            run.past = None;
            journal.drain(&mut run.town).unwrap();
            advance(&mut run);
            let (after, delta) = (run.model.clone(), journal.drain(&mut run.town).unwrap());
            let is_at_once = run.random.bool();
            if !is_at_once {
                run.past = None;
                advance(&mut run);
            }
            let (present, checksum) = (run.model.clone(), run.town.checksum().unwrap());
            let undone = delta.inverse().unwrap().apply(&mut run.town, &mut ids);
            read_again(&mut run);
            run.check_lookups();
            outcomes[usize::from(undone.is_ok())] += 1;
            if undone.is_err() {
                // No context has these ids.
                let fresh = |id: Id| Id::from_bits(id.to_bits() | 1 << 30);
                let map = |id| if after.0.contains_key(&id) { id } else { fresh(id) };
                assert_eq!(present.after(&after, &before, map), None, "{place}: {undone:?}");
                assert_eq!(run.town.checksum(), Ok(checksum), "{place}");
                continue;
            }
            let expected = present.after(&after, &before, |id| ids.get(id).unwrap());
            assert_eq!(Some(&run.model), expected.as_ref(), "{place}");
            if is_at_once {
                assert_eq!(run.model, before.mapped(&ids), "{place}");
                delta.apply(&mut run.town, &mut ids).unwrap();
                read_again(&mut run);
                assert_eq!(run.model, after.mapped(&ids), "{place}, redone");
            }
        }
    }
    assert!(outcomes[0] > 0 && outcomes[1] > 0, "refused and applied: {outcomes:?}");
}
