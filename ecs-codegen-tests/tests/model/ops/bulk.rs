//! Operations on many entities.

use super::{layout, systems, watchers};
use crate::components::*;
use crate::episode::{Episode, Size};
use crate::kinds::{EXCLUSIVE, MAIN, MAIN_KINDS, Outcome, Refusal, Write, fit, kind, kinds_in};
use crate::ledger::{self, Site};
use crate::logic::Condition;
use crate::queries::QUERIES;

type CreateBatch = fn(&mut GameContext, &mut dyn Iterator<Item = u32>) -> Outcome<Vec<GameEntity>>;

macro_rules! bundle {
    ($($part:ident),+) => {
        (&[$($part::KIND),+], |game, values| {
            Ok(game.try_create_batch(values.map(|n| ($($part::make(fit($part::KIND, n)),)+)))?)
        })
    };
}

static BUNDLES: &[(&[usize], CreateBatch)] = &[
    bundle!(Age, Body),
    bundle!(Cargo, Body, Age),
    bundle!(Dense, Mark, Ghost),
    bundle!(Team, Cargo, Body),
    bundle!(Frozen, Age, Hit),
    bundle!(Body, Label),
    bundle!(Age, King),
];

fn create_bundles(episode: &mut Episode, bundle: usize, count: usize) {
    let (kinds, create) = BUNDLES[bundle];
    let values: Vec<_> = (0..count).map(|_| episode.rng.u32(..VALUES)).collect();
    // The size hint may be exact, too low or too high.
    let shortfall = if episode.rng.bool() { 0 } else { episode.rng.usize(..=2 * count) };
    episode.say(format_args!("create {count} of bundle {bundle}"));
    let items = values.iter().copied().inspect(|_| ledger::trip(Site::Closure));
    let claimed = if shortfall == 0 { count } else { shortfall - 1 };
    let real = create(&mut episode.game, &mut Claiming(items, claimed));

    let mut expected = Ok(());
    for (at, &n) in values.iter().enumerate() {
        for &kind in kinds {
            let repeated = || values[..at].iter().any(|other| other % LABELS == n % LABELS);
            expected = expected.and(match kind {
                King::KIND if at > 0 => Err(Refusal::UniqueTaken),
                Label::KIND if repeated() => Err(Refusal::DuplicateKey),
                _ => episode.model.admits(None, kind, n),
            });
        }
    }
    episode.agree(real.as_ref().map(Vec::len).map_err(|error| *error), expected.map(|()| count));
    episode.observe(&real);
    episode.model.as_one(|model| {
        for (id, n) in real.into_iter().flatten().zip(values) {
            model.spawn(id, kinds.iter().map(|&kind| (kind, fit(kind, n))));
        }
    });
}

/// An iterator that claims a length.
struct Claiming<I>(I, usize);

impl<I: Iterator> Iterator for Claiming<I> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        self.0.next()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.1, Some(self.1))
    }
}

pub fn create_batch(episode: &mut Episode) {
    let room = episode.plan.population.saturating_sub(episode.model.len).max(2);
    let (bundle, count) = (episode.rng.usize(..BUNDLES.len()), episode.rng.usize(..=room));
    create_bundles(episode, bundle, count);
}

pub fn destroy_batch(episode: &mut Episode) {
    let count = episode.rng.usize(..3 + episode.model.len / 8);
    let ids: Vec<_> = (0..count).map(|_| episode.any_entity()).collect();
    episode.say(format_args!("destroy {ids:?}"));
    let real =
        episode.game.destroy_batch(ids.iter().copied().inspect(|_| ledger::trip(Site::Closure)));
    let expected =
        episode.model.as_one(|model| ids.iter().filter(|&&id| model.destroy(id).is_ok()).count());
    episode.agree(real, expected);
}

/// Removes a component from all entities, or destroys them all.
pub fn clear(episode: &mut Episode) {
    if episode.rng.u32(..4) == 0 {
        episode.say(format_args!("destroy all"));
        episode.game.destroy_all();
        let ids = episode.model.matching(&Condition::ANYTHING);
        episode.model.as_one(|model| ids.iter().for_each(|&id| model.destroy(id).unwrap()));
        if episode.plan.size != Size::Small {
            fill(episode);
        }
        return;
    }
    let number = episode.main_kind();
    episode.say(format_args!("remove {} from all", kind(number).name));
    let ids = (MAIN[number].pool)(&episode.game);
    (MAIN[number].remove_from_all)(&mut episode.game);
    episode.model.as_one(|model| {
        ids.iter().for_each(|&id| model.write(id, number, Write::Remove).unwrap());
    });
}

/// Gives a component to some of the entities, or takes it from them, in scattered order.
pub fn scatter(episode: &mut Episode, number: usize, percent: usize, add: bool) {
    let mut ids = episode.model.matching(&Condition::ANYTHING);
    episode.rng.shuffle(&mut ids);
    ids.truncate((ids.len() * percent).div_ceil(100));
    let verb = if add { "give" } else { "take" };
    episode.say(format_args!("{verb} {}: {} entities", kind(number).name, ids.len()));
    for id in ids {
        let write = if add { Write::Replace(episode.any_value(number)) } else { Write::Remove };
        episode.write(id, number, write);
    }
}

pub fn sprinkle(episode: &mut Episode) {
    let (number, add) = (episode.kind_among(!EXCLUSIVE), episode.rng.u32(..4) > 0);
    let percent = [1, 3, 10, 50, 100][episode.rng.usize(..5)];
    scatter(episode, number, percent, add);
}

/// Fills a large world, so that its queries have enough rows to be filed.
fn fill(episode: &mut Episode) {
    let needed = episode.plan.queries.iter().fold(0, |all, &query| all | QUERIES[query].needs());
    // A pool that is made while the world is tiny becomes rare as it grows.
    (0..episode.rng.usize(..2) * 4).for_each(|_| super::entity::create(episode));
    let is_paged = episode.plan.size == Size::Paged;
    if is_paged || episode.rng.bool() {
        let bundle = episode.rng.usize(..4);
        let most = episode.plan.population;
        let count = if is_paged { most } else { episode.rng.usize(most / 2..most * 2).min(most) };
        create_bundles(episode, bundle, count);
    }
    for _ in episode.model.len..episode.plan.population {
        episode.create_entity();
    }
    for number in kinds_in(episode.plan.kinds & !EXCLUSIVE) {
        let percent = match number {
            _ if needed >> number & 1 == 1 => [85, 95, 100, 100][episode.rng.usize(..4)],
            MAIN_KINDS.. => [1, 9, 9, 9, 9, 9, 9, 9, 9, 12][episode.rng.usize(..10)],
            _ => [0, 1, 10, 40][episode.rng.usize(..4)],
        };
        scatter(episode, number, percent, true);
    }
}

/// The first step of a large world.
pub fn populate(episode: &mut Episode) {
    if episode.rng.u32(..3) == 0 {
        layout::pack(episode);
    }
    fill(episode);
    if episode.plan.size == Size::Wide && episode.rng.u32(..3) > 0 {
        (0..episode.rng.usize(8..40)).for_each(|_| watchers::new_collector(episode));
        systems::reactive(episode);
    }
}
