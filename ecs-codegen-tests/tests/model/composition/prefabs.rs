//! Prefabs that are extracted at one step, and spawned at later ones by every route.

use super::{Brain, Friend, Id, Row, Run, Spouse, Town};
use ecs_core::Error;
use ecs_core::prefab::Prefab;
use ecs_core::prelude::*;

/// Spawns stop at this many entities, since the model's checks take cubic time.
const CROWDED: usize = 12;

pub struct Kept {
    prefab: Prefab<Town>,
    /// What it was extracted from, in its order.
    rows: Vec<(Id, Row)>,
}

impl Row {
    pub(super) fn ids_mut(&mut self) -> impl Iterator<Item = &mut Id> {
        let brain = match &mut self.brain {
            Some(Brain::Flee(from)) => from.as_mut(),
            Some(Brain::Chase { prey }) => Some(prey),
            _ => None,
        };
        let single = [
            self.target.as_mut().map(|it| &mut it.0),
            self.owned_by.as_mut().map(|it| &mut it.0),
            self.spouse.as_mut().map(|it| &mut it.0),
            self.friend.as_mut().map(|it| &mut it.0),
            brain,
        ];
        let bag = self.bag.iter_mut().flat_map(|bag| bag.items.iter_mut().chain(&mut bag.held));
        let road = self.road.iter_mut().flat_map(|road| [&mut road.a, &mut road.b]);
        single.into_iter().flatten().chain(bag).chain(road)
    }
}

impl Run {
    pub(super) fn step_or_use_a_prefab(&mut self) {
        let ids @ [id, friend, _] = [(); 3].map(|()| self.any_id());
        match self.random.u8(..24) {
            0 if self.model.0.contains_key(&id) => {
                self.write(id, Friend(friend), |row| &mut row.friend)
            }
            1 => self.extract(ids),
            2 | 3 => self.spawn(),
            _ => self.step(),
        }
    }

    fn extract(&mut self, ids: [Id; 3]) {
        let extracted = Prefab::extract(&self.town, ids);
        assert_eq!(extracted.is_ok(), ids.iter().all(|id| self.model.0.contains_key(id)));
        let Ok(prefab) = extracted else { return };
        let mut rows = Vec::<(Id, Row)>::new();
        for id in ids {
            if rows.iter().all(|row| row.0 != id) {
                rows.push((id, self.model.0[&id].clone()));
            }
        }
        let leads_inside = |id: &mut Id| ids.contains(id);
        let is_closed = rows.clone().iter_mut().all(|(_, row)| row.ids_mut().all(leads_inside));
        let prefab = if is_closed { self.through_a_file(prefab) } else { prefab };
        self.prefab = Some(Kept { prefab, rows });
    }

    #[cfg(feature = "serde")]
    fn through_a_file(&mut self, prefab: Prefab<Town>) -> Prefab<Town> {
        match self.random.u8(..4) {
            0 => Prefab::load(prefab.save().to_json().unwrap()).unwrap(),
            1 => Prefab::load(prefab.save().to_ron().unwrap()).unwrap(),
            2 => Prefab::load(prefab.save().to_postcard().unwrap()).unwrap(),
            _ => prefab,
        }
    }

    #[cfg(not(feature = "serde"))]
    fn through_a_file(&mut self, prefab: Prefab<Town>) -> Prefab<Town> {
        prefab
    }

    /// The ids that the next `count` entities get, as a copy of the context shows.
    fn upcoming(&self, count: usize) -> Vec<Id> {
        let mut copy = super::TownContext::new();
        copy.restore(&self.town.snapshot().unwrap());
        (0..count).map(|_| copy.create_entity().id()).collect()
    }

    fn spawn(&mut self) {
        let (route, spouse) = (self.random.u8(..5), Spouse(self.any_id()));
        let Some(Kept { prefab, rows }) = &self.prefab else { return };
        if self.model.0.len() > CROWDED {
            return;
        }
        let count = if route == 4 { [2, 8][usize::from(rows.len() == 1)] } else { 1 };
        let ids = self.upcoming(count * rows.len());
        let (mut model, mut lives) = (self.model.clone(), true);
        for (position, &id) in ids.iter().enumerate() {
            let (member, copy) = (position / count, position % count);
            let mut row = rows[member].1.clone();
            let is_overridden = member == 0 && matches!(route, 1 | 3);
            row.spouse.take_if(|_| is_overridden);
            // After a restore, an id outside the prefab may be one that the spawn is about to issue.
            let is_inside = |id: &Id| rows.iter().any(|row| row.0 == *id);
            lives &= row.targets().iter().all(|id| is_inside(id) || self.model.0.contains_key(id));
            for id in row.ids_mut() {
                let member = rows.iter().position(|row| row.0 == *id);
                *id = member.map_or(*id, |member| ids[member * count + copy]);
            }
            if is_overridden {
                lives &= self.model.0.contains_key(&spouse.0);
                row.spouse = Some(spouse.clone());
            }
            model.0.insert(id, row);
        }

        let (town, mut commands) = (&mut self.town, Commands::new());
        let firsts = match route {
            0 => prefab.try_spawn(town).ok().map(|first| vec![first.id()]),
            1 => prefab.try_spawn_with(town, (spouse,)).ok().map(|first| vec![first.id()]),
            2 | 3 => {
                let new = match route {
                    2 => commands.spawn(prefab),
                    _ => commands.spawn_with(prefab, (spouse,)),
                };
                if let Err(Error::Command { cause, .. }) = town.try_apply(&mut commands) {
                    assert!(matches!(*cause, Error::DuplicateKey { .. }), "{cause}");
                }
                commands.created(new).map(|first| vec![first])
            }
            _ => prefab.try_spawn_batch(town, count).ok(),
        };
        let is_allowed = lives && model.is_valid();
        assert_eq!(firsts.as_deref(), is_allowed.then(|| &ids[..count]));
        if is_allowed {
            self.spawns += usize::from(rows.len() > 1);
            self.model = model;
        }
    }
}
