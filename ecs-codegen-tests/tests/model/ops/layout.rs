//! Packs, sorting and capacity.

use crate::components::*;
use crate::episode::Episode;
use crate::kinds::{MAIN, Mask, Outcome, Refusal, kind, mask};
use crate::ledger::{self, Site};
use crate::logic::Condition;
use crate::reference::Pack;
use ecs_core::prelude::*;

type MakePack = fn(&mut GameContext, Matcher<Game>) -> Outcome;

macro_rules! owning {
    ($($part:ident),+) => {
        (mask(&[$($part::KIND),+]), |game, matcher| {
            Ok(game.try_pack_matching::<($($part,)+)>(matcher)?)
        })
    };
}

static PACKS: &[(Mask, MakePack)] = &[
    owning!(Age),
    owning!(Body),
    owning!(Cargo),
    owning!(Age, Body),
    owning!(Body, Age),
    owning!(Age, Body, Cargo),
    owning!(Body, Dense),
    owning!(Dense, Mark),
    owning!(Dense, Ghost, Mark),
    owning!(Cargo, Team),
    owning!(Age, View),
];

fn nests(inner: &Pack, outer: &Pack) -> bool {
    let (owned, required) = (outer.owned & !inner.owned, outer.required & !inner.required);
    owned | required | (outer.excluded & !inner.excluded) == 0
}

pub fn pack(episode: &mut Episode) {
    let (owned, make) = *episode.rng.choice(PACKS).expect("there are packs");
    if owned & !episode.plan.kinds & 1 << View::KIND != 0 {
        return capacity(episode);
    }
    let mut pack = Pack { owned, required: owned, excluded: 0 };
    // A pack outlasts a restore, so a replay's choices must not depend on the packs.
    let known = if episode.replaying { &[][..] } else { &episode.model.packs };
    if let Some(outer) = episode.rng.choice(known).filter(|_| episode.rng.bool()) {
        (pack.required, pack.excluded) = (owned | outer.required, outer.excluded);
    }
    match episode.rng.u32(..6) {
        0 => pack.required |= 1 << episode.any_kind(),
        1 => pack.excluded |= 1 << episode.any_kind(),
        2 => pack.excluded |= 1 << Frozen::KIND,
        _ => {}
    }
    let condition = Condition::of(pack.required & !owned, pack.excluded);
    episode.say(format_args!("pack {:?} matching {condition:?}", Condition::of(owned, 0)));
    let real = make(&mut episode.game, condition.matcher());

    let packs = &episode.model.packs;
    let clashes = |other: &Pack| !nests(&pack, other) && !nests(other, &pack);
    let sharing: Vec<_> = packs.iter().filter(|other| other.owned & owned != 0).collect();
    let joins_rivals = sharing.iter().any(|a| sharing.iter().any(|b| !nests(a, b) && !nests(b, a)));
    if pack.required & pack.excluded != 0 || joins_rivals || sharing.iter().copied().any(clashes) {
        assert_eq!(real, Err(Refusal::PackConflict));
    } else if sharing.is_empty() || !packs.iter().any(clashes) {
        assert_eq!(real, Ok(()));
    }
    if real.is_ok() && !packs.contains(&pack) {
        episode.model.packs.push(pack);
    }
}

/// The kind, how to sort it by a remainder, and how to sort it like `Age`.
type Sortable = (usize, fn(&mut GameContext, u32) -> Outcome, fn(&mut GameContext) -> Outcome);

const fn sortable<T: Sample>() -> Sortable {
    let by = |game: &mut GameContext, divisor: u32| {
        Ok(game.try_sort_by(|a: &T, b: &T| {
            ledger::trip(Site::Closure);
            (a.get() % divisor).cmp(&(b.get() % divisor))
        })?)
    };
    (T::KIND, by, |game| Ok(game.try_sort_like::<T, Age>()?))
}

pub fn sort(episode: &mut Episode) {
    let sortable = [sortable::<Age>(), sortable::<Body>(), sortable::<Cargo>(), sortable::<Mark>()];
    let (number, by, like) = sortable[episode.rng.usize(..sortable.len())];
    let divisor = [0, 3, VALUES][episode.rng.usize(..3)];
    episode.say(format_args!("sort {} by {divisor}, or like Age if 0", kind(number).name));
    let Episode { game, model, .. } = episode;
    let mut expected = (MAIN[if divisor == 0 { Age::KIND } else { number }].pool)(game);
    let real = if divisor == 0 {
        expected.retain(|&id| model.get(id, number).is_some());
        like(game)
    } else {
        expected.sort_by_key(|&id| model.get(id, number).map(|n| n % divisor));
        by(game, divisor)
    };
    assert_eq!(real.err(), model.is_packed(number).then_some(Refusal::Packed));
    if real.is_ok() {
        let order = (MAIN[number].pool)(game);
        assert_eq!(order[..expected.len()], expected, "the order after sorting");
        model.sorted.insert(number, order);
    }
}

pub fn capacity(episode: &mut Episode) {
    let (number, additional) = (episode.main_kind(), [0, 1, 20, 300][episode.rng.usize(..4)]);
    match episode.rng.u32(..4) {
        0 => {
            episode.say(format_args!("reserve {additional} entities"));
            episode.game.reserve_entities(additional);
        }
        1 => {
            episode.say(format_args!("reserve {additional} of {}", kind(number).name));
            (MAIN[number].reserve)(&mut episode.game, additional);
        }
        _ => {
            episode.say(format_args!("shrink to fit"));
            episode.game.shrink_to_fit();
        }
    }
}
