//! The hierarchy's own calls. `ChildOf` is also written by every operation that takes any component.

use crate::components::*;
use crate::episode::Episode;
use crate::kinds::{Refusal, Write};
use crate::logic::Condition;
use ecs_core::ChildOf;

pub fn change(episode: &mut Episode) {
    if episode.plan.kinds >> Link::KIND & 1 == 0 {
        return super::entity::write(episode);
    }
    match episode.rng.u32(..12) {
        0..4 => {
            let (child, parent) = (episode.any_entity(), episode.any_entity());
            set_parent(episode, child, parent);
        }
        4..8 => insert_child(episode),
        8 => clear_parent(episode),
        9 => destroy_subtree(episode),
        10 if !episode.is_crowded() => create_children(episode),
        _ => link_many(episode),
    }
}

fn set_parent(episode: &mut Episode, child: GameEntity, parent: GameEntity) {
    episode.say(format_args!("make {child:?} a child of {parent:?}"));
    let real = episode.game.try_set_parent(child, parent).map_err(Refusal::from);
    let expected = episode.model.write(child, Link::KIND, Write::Replace(link_to(parent)));
    episode.tally.links += u64::from(expected.is_ok());
    episode.agree(real, expected);
}

fn insert_child(episode: &mut Episode) {
    let (child, other) = (episode.any_entity(), episode.any_entity());
    let parent = episode.model.parent(other).unwrap_or(other);
    let position = episode.rng.usize(..4);
    episode.say(format_args!("insert {child:?} under {parent:?} at {position}"));
    let real = episode.game.try_insert_child(parent, position, child).map_err(Refusal::from);
    let expected = episode.model.as_one(|model| {
        model.write(child, Link::KIND, Write::Replace(link_to(parent)))?;
        model.move_child(parent, position, child);
        Ok(())
    });
    episode.agree(real, expected);
}

fn clear_parent(episode: &mut Episode) {
    let child = episode.any_entity();
    episode.say(format_args!("clear the parent of {child:?}"));
    let (real, expected) = (episode.game.clear_parent(child), episode.model.parent(child));
    let _ = episode.model.write(child, Link::KIND, Write::Remove);
    episode.agree(real, expected);
}

fn destroy_subtree(episode: &mut Episode) {
    let root = episode.any_entity();
    episode.say(format_args!("destroy the subtree of {root:?}"));
    let real = episode.game.destroy_subtree(root);
    let expected = episode.model.as_one(|model| {
        model.subtree(root).into_iter().rev().filter(|&id| model.destroy(id).is_ok()).count()
    });
    episode.agree(real, expected);
}

fn create_children(episode: &mut Episode) {
    let (parent, count) = (episode.any_entity(), episode.rng.u32(1..5));
    episode.say(format_args!("create {count} children of {parent:?}"));
    let bundles = (0..count).map(|n| (Age::make(n), ChildOf::new(parent)));
    let real = episode.game.try_create_batch(bundles).map_err(Refusal::from);
    let expected = episode.model.admits(None, Link::KIND, link_to(parent));
    episode.agree(real.as_ref().err().copied(), expected.err());
    episode.observe(&real);
    episode.model.as_one(|model| {
        for (id, n) in real.into_iter().flatten().zip(0..) {
            model.spawn(id, [(Age::KIND, n), (Link::KIND, link_to(parent))]);
        }
    });
}

/// Links up to half of the entities to each other, so that a large world has trees too.
fn link_many(episode: &mut Episode) {
    let mut ids = episode.model.matching(&Condition::ANYTHING);
    episode.rng.shuffle(&mut ids);
    for at in 1..episode.rng.usize(..=ids.len() / 2) {
        let parent = ids[episode.rng.usize(..at)];
        set_parent(episode, ids[at], parent);
    }
}
