//! Random operations on the hierarchy, against a model of plain lists.

use crate::{Game, GameContext, GameEntity, GameMatcher, Offset, Place, place};
use ecs_core::ChildOf;
use ecs_core::prelude::*;
use fastrand::Rng;
use std::collections::BTreeMap;

/// Each living entity, with its children.
#[derive(Clone, Default)]
struct Model(BTreeMap<GameEntity, Vec<GameEntity>>);

impl Model {
    fn parent(&self, id: GameEntity) -> Option<GameEntity> {
        self.0.iter().find(|(_, children)| children.contains(&id)).map(|(&parent, _)| parent)
    }

    fn subtree(&self, id: GameEntity) -> Vec<GameEntity> {
        let below = self.0[&id].iter().flat_map(|&child| self.subtree(child));
        [id].into_iter().chain(below).collect()
    }

    fn unlink(&mut self, id: GameEntity) {
        self.0.values_mut().for_each(|children| children.retain(|&child| child != id));
    }

    /// Whether it is allowed. With no position, a present child keeps its place.
    fn link(&mut self, child: GameEntity, parent: GameEntity, position: Option<usize>) -> bool {
        let allowed = !self.subtree(child).contains(&parent);
        if allowed && (position.is_some() || self.parent(child) != Some(parent)) {
            self.unlink(child);
            let children = self.0.get_mut(&parent).unwrap();
            children.insert(position.unwrap_or(usize::MAX).min(children.len()), child);
        }
        allowed
    }

    fn create(&mut self, id: GameEntity, parent: Option<GameEntity>) {
        self.0.insert(id, Vec::new());
        assert!(parent.is_none_or(|parent| self.link(id, parent, None)));
    }

    fn destroy(&mut self, id: GameEntity) {
        self.unlink(id);
        self.0.remove(&id);
    }

    fn place(&self, game: &GameContext, id: GameEntity) -> Place {
        let above = self.parent(id).map(|parent| self.place(game, parent));
        place(above.as_ref(), game.entity(id).offset())
    }

    fn check(&self, game: &GameContext) {
        let mut parents_first = Vec::new();
        for (&id, children) in &self.0 {
            assert_eq!(&game.children_of(id).collect::<Vec<_>>(), children);
            assert!(game.children_of(id).rev().eq(children.iter().rev().copied()));
            assert!(game.descendants_of(id).eq(self.subtree(id).into_iter().skip(1)));
            let ancestors = std::iter::successors(self.parent(id), |&id| self.parent(id));
            assert!(game.ancestors_of(id).eq(ancestors));
            assert_eq!(game.parent_of(id), self.parent(id));
            if self.parent(id).is_none() && !children.is_empty() {
                parents_first.extend(self.subtree(id));
            }
        }
        assert_eq!((game.len(), game.parents_first().collect()), (self.0.len(), parents_first));
    }
}

fn step(game: &mut GameContext, model: &mut Model, random: &mut Rng) {
    while model.0.len() < 8 {
        model.create(game.create_entity().add_offset(random.u64(..10)).id(), None);
    }
    let [a, b] = [(); 2].map(|()| *random.choice(model.0.keys()).unwrap());
    match random.u32(..18) {
        0..4 => assert_eq!(game.try_set_parent(a, b).is_ok(), model.link(a, b, None)),
        4..7 => {
            let (parent, at) = (model.parent(b).unwrap_or(b), random.usize(..4));
            assert_eq!(
                game.try_insert_child(parent, at, a).is_ok(),
                model.link(a, parent, Some(at))
            );
        }
        7 => {
            let applied = game.try_apply(Commands::new().replace(a, ChildOf::new(b)));
            assert_eq!(applied.is_ok(), model.link(a, b, None));
        }
        8 => {
            assert_eq!(game.clear_parent(a), model.parent(a));
            model.unlink(a);
        }
        9 => {
            // A link that is moved from one entity to another must not bring its place along.
            let (link, parent) = (game.entity_mut(a).take::<ChildOf<Game>>(), model.parent(a));
            model.unlink(a);
            assert_eq!(link.map(|link| link.parent()), parent);
            if let Some(link) = link {
                let written = game.entity_mut(b).try_replace(link).is_ok();
                assert_eq!(written, model.link(b, link.parent(), None));
            }
        }
        10 => {
            game.entity_mut(a).remove_all();
            game.entity_mut(a).add_offset(random.u64(..10));
            model.unlink(a);
        }
        11 | 12 => {
            game.destroy(a);
            model.destroy(a);
        }
        13 => {
            let subtree = model.subtree(a);
            assert_eq!(game.destroy_subtree(a), subtree.len());
            subtree.into_iter().for_each(|id| model.destroy(id));
        }
        14 => model.create(game.clone_entity(a), model.parent(a)),
        15 => {
            let batch = game.create_batch([(Offset(3), ChildOf::new(a)); 2]);
            batch.into_iter().for_each(|id| model.create(id, Some(a)));
        }
        16 => game.shrink_to_fit(),
        _ => _ = game.entity_mut(a).replace_offset(random.u64(..10)),
    }
}

#[test]
fn random_operations_agree_with_the_model() {
    for seed in 0..30 {
        let (mut game, mut model) = (GameContext::new(), Model::default());
        let (mut random, mut saved) = (Rng::with_seed(seed), None);
        let linked = GameMatcher::of::<ChildOf<Game>>();
        let moved =
            game.create_collector(linked.added_or_removed() | GameMatcher::offset().added());
        if seed % 3 == 0 {
            game.pack::<(Offset, ChildOf<Game>, Place)>();
        }
        for _ in 0..200 {
            step(&mut game, &mut model, &mut random);
            match (random.u32(..25), &saved) {
                (0, _) => saved = Some((game.snapshot().unwrap(), model.clone())),
                (1, Some((snapshot, then))) => {
                    game.restore(snapshot);
                    model = then.clone();
                }
                (2..8, _) => {
                    let batch = moved.entities(&game).to_vec();
                    moved.clear(&mut game);
                    match seed % 2 {
                        0 => game.propagate_from(&batch, place),
                        _ => game.propagate(place),
                    }
                    for &id in model.0.keys() {
                        assert_eq!(*game.entity(id).place(), model.place(&game, id), "seed {seed}");
                    }
                }
                _ => {}
            }
            model.check(&game);
        }
    }
}
