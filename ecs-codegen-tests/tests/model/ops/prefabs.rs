//! Prefabs of one entity, in every state of the storage. `composition` has those of several.

use crate::components::*;
use crate::episode::Episode;
use crate::kinds::{Outcome, Refusal, fit};
use ecs_core::prefab::Prefab;

type MakePrefab = fn(u32) -> Prefab<Game>;

macro_rules! prefab {
    ($($part:ident),+) => {
        (&[$($part::KIND),+], |n| Prefab::new(($($part::make(fit($part::KIND, n)),)+)))
    };
}

/// The components of each are in order of name, in which a spawn adds them.
static PREFABS: &[(&[usize], MakePrefab)] = &[
    prefab!(Age, Body),
    prefab!(Age, Body, Cargo),
    prefab!(Dense, Ghost, Mark),
    prefab!(Body, Cargo, Team),
    prefab!(Age, Frozen, Hit),
    prefab!(Body, Label),
    prefab!(Age, King),
];

pub fn spawn(episode: &mut Episode) {
    let room = episode.plan.population.saturating_sub(episode.model.len).max(2);
    let (which, n) = (episode.rng.usize(..PREFABS.len()), episode.rng.u32(..VALUES));
    let (kinds, make) = PREFABS[which];
    let count = if episode.rng.bool() { 1 } else { episode.rng.usize(2..=room) };
    episode.say(format_args!("spawn {count} of prefab {which}"));
    let prefab = make(n);
    let real: Outcome<Vec<_>> = match count {
        1 => prefab.try_spawn(&mut episode.game).map(|first| vec![first.id()]),
        _ => prefab.try_spawn_batch(&mut episode.game, count),
    }
    .map_err(Refusal::from);
    drop(prefab);

    let expected = kinds.iter().try_for_each(|&kind| match kind {
        King::KIND if count > 1 => Err(Refusal::UniqueTaken),
        Label::KIND if count > 1 => Err(Refusal::DuplicateKey),
        _ => episode.model.admits(None, kind, n),
    });
    episode.agree(real.as_ref().map(Vec::len).map_err(|error| *error), expected.map(|()| count));
    episode.observe(&real);
    episode.model.as_one(|model| {
        for id in real.into_iter().flatten() {
            model.spawn(id, kinds.iter().map(|&kind| (kind, fit(kind, n))));
        }
    });
}
