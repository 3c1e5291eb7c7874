//! Queries and lookups.

use crate::components::{Age, Body, GameEntity, King, Sample};
use crate::episode::Episode;
use crate::items::Visit;
use crate::kinds::{Mask, Refusal, Write, kind, mask};
use crate::logic::Condition;
use crate::queries::{Case, QUERIES, Style};
use crate::reference::Model;
use ecs_core::prelude::*;

fn any_query(episode: &mut Episode) -> (&'static Case, Condition, Style) {
    let query = &QUERIES[*episode.rng.choice(&episode.plan.queries).expect("there are queries")];
    let filter = query.filter(|| episode.any_condition());
    // Most loops are sequential, since waking threads is slow.
    let styles = if episode.rng.u32(..4) == 0 { Style::ALL } else { Style::SEQUENTIAL };
    (query, filter, *episode.rng.choice(styles).expect("there are styles"))
}

fn ids(visits: &[Visit]) -> Vec<GameEntity> {
    visits.iter().map(|visit| visit.id).collect()
}

/// Has the callbacks hear of a loop whose items could outlive it. If there are none, the indices
/// are left to catch up at whatever comes next: a read, a write, a snapshot or a load.
fn call_back(episode: &mut Episode, written: Mask) {
    if written & episode.model.with_callbacks() != 0 {
        episode.game.apply(&mut Commands::new());
    }
}

/// Returns the order of the loop.
fn run(episode: &mut Episode, query: &Case, filter: &Condition, style: Style) -> Vec<GameEntity> {
    let salt = episode.rng.u32(..1000);
    episode.say(format_args!("{style:?} over {}, matching {filter:?}", query.text));
    if style.is_parallel() {
        // The order is read afterwards, so nothing may move.
        episode.refuel(0);
    }
    let real = (query.write)(&mut episode.game, filter, style, salt);
    if style == Style::Lending {
        episode.game.apply(&mut Commands::new());
    }
    if style.is_iterator() {
        call_back(episode, query.written);
    }
    let mut visits = real.expect("no loop is refused");
    query.check(&episode.model, filter, &visits, style);
    if style.is_parallel() {
        let order = ids(&(query.read)(&episode.game, filter, Style::ForEach));
        let place = |id| visits.binary_search_by_key(id, |visit| visit.id).expect("it was visited");
        visits = order.iter().map(|id| visits[place(id)].clone()).collect();
    }
    episode.model.as_one(|model| {
        visits.iter().for_each(|visit| model.edit(visit.id, &visit.written).unwrap());
    });
    episode.observe(&ids(&visits));
    ids(&visits)
}

pub fn query_mut(episode: &mut Episode) {
    let (query, filter, style) = any_query(episode);
    run(episode, query, &filter, style);
}

/// Writes the unique component after the loop that it was lent beside.
pub fn beside_unique(episode: &mut Episode) {
    let (salt, holder) = (episode.rng.u32(..1000), episode.model.holders(King::KIND).next());
    episode.say(format_args!("loop over Age beside the King"));
    let query = episode.game.query_mut::<(GameEntity, &mut Age)>().without::<King>();
    let lent = query.try_unique_mut::<King>();
    assert_eq!(lent.is_ok(), holder.is_some(), "whether there is a King to lend");
    let (Ok((query, king)), Some((holder, _))) = (lent, holder) else { return };
    let mut visits = Vec::new();
    query.for_each(|(id, age)| visits.push(Visit::of(id, age, salt)));
    visits.insert(0, Visit::of(holder, king, salt));
    call_back(episode, mask(&[Age::KIND, King::KIND]));
    episode.model.as_one(|model| {
        visits.iter().for_each(|visit| model.edit(visit.id, &visit.written).unwrap());
    });
    episode.observe(&ids(&visits));
}

/// Runs one query several times, as a frame loop does. Idle runs end windows cheaply.
pub fn repeat(episode: &mut Episode) {
    let (query, filter, style) = any_query(episode);
    episode.refuel(0);
    let first = ids(&(query.read)(&episode.game, &filter, Style::ForEach));
    for _ in 0..[0, 3, 17, 40][episode.rng.usize(..4)] {
        (query.idle)(&mut episode.game, &filter);
    }
    let last = run(episode, query, &filter, style);
    episode.tally.realignments += u64::from(first.len() == last.len() && first != last);

    // What the context remembers of the query must not outlast a change.
    for _ in 0..episode.rng.usize(..3) {
        disturb(episode, query);
        let visits = (query.read)(&episode.game, &filter, Style::ForEach);
        query.check(&episode.model, &filter, &visits, Style::ForEach);
    }
}

/// Makes a component come and go, and then leaves it alone for several windows.
pub fn calm_down(episode: &mut Episode) {
    let number = [Age::KIND, Body::KIND][episode.rng.usize(..2)];
    super::bulk::scatter(episode, number, 60, false);
    super::bulk::scatter(episode, number, 100, true);
    episode.say(format_args!("start many loops"));
    (0..400).for_each(|_| _ = episode.game.query_mut::<&mut Age>().try_iter());
}

/// A small change to the pools of a query, which may leave their lengths as they were.
fn disturb(episode: &mut Episode, query: &Case) {
    let number = episode.kind_among(query.names());
    match episode.rng.u32(..8) {
        0 if !episode.replaying => super::layout::sort(episode),
        1 => {
            let (other, filter, _) = any_query(episode);
            episode.say(format_args!("start {} often", other.text));
            (0..20).for_each(|_| (other.idle)(&mut episode.game, &filter));
        }
        2 if !episode.replaying => {
            super::snapshots::take(episode);
            disturb(episode, query);
            super::snapshots::restore(episode);
        }
        _ => {
            let (id, other) = (episode.any_entity(), episode.any_entity());
            let other = if episode.rng.bool() { id } else { other };
            episode.say(format_args!("move {} from {id:?} to {other:?}", kind(number).name));
            let n = episode.any_value(number);
            episode.write(id, number, Write::Remove);
            episode.write(other, number, Write::Add(n));
        }
    }
}

pub fn read(episode: &mut Episode) {
    let (query, filter, style) = any_query(episode);
    episode.say(format_args!("read {style:?} over {}, matching {filter:?}", query.text));
    let visits = (query.read)(&episode.game, &filter, style);
    query.check(&episode.model, &filter, &visits, style);
    episode.observe(&ids(&visits));
    for _ in 0..4 {
        let id = episode.any_entity();
        check_found(&episode.model, query, id, (query.lookup)(&episode.game, id).as_ref());
    }
}

fn check_found(model: &Model, query: &Case, id: GameEntity, visit: Option<&Visit>) {
    let expected = Condition::of(query.required, 0).admits(model.has(id));
    assert_eq!(visit.is_some(), expected, "whether {} finds {id:?}", query.text);
    visit.into_iter().for_each(|visit| query.check_visit(model, visit));
}

pub fn lookup_mut(episode: &mut Episode) {
    let (query, salt) = (any_query(episode).0, episode.rng.u32(..1000));
    let mut ids: Vec<_> = (0..4).map(|_| episode.any_entity()).collect();
    if query.written & episode.model.with_callbacks() != 0 {
        // The model would call back for each write, and not once for each entity.
        let mut seen = std::collections::BTreeSet::new();
        ids.retain(|&id| seen.insert(id));
    }
    episode.say(format_args!("look up {} of {ids:?}", query.text));
    let real = (query.lookup_mut)(&mut episode.game, &ids, salt).expect("no lookup is refused");
    call_back(episode, query.written);
    episode.model.as_one(|model| {
        for (id, visit) in ids.into_iter().zip(real) {
            check_found(model, query, id, visit.as_ref());
            visit.into_iter().for_each(|visit| model.edit(id, &visit.written).unwrap());
        }
    });
}

pub fn update_pair(episode: &mut Episode) {
    let (query, salt) = (any_query(episode).0, episode.rng.u32(..1000));
    let pair = [episode.any_entity(), episode.any_entity()];
    episode.say(format_args!("update {} of {pair:?}", query.text));
    let real = (query.update_pair)(&mut episode.game, pair, salt);
    let refusal = |id| match episode.model.has(id) {
        _ if pair[0] == pair[1] => Some(Refusal::SameEntity),
        None => Some(Refusal::Dead),
        Some(has) => (query.required & !has != 0).then_some(Refusal::Missing),
    };
    episode.agree(real.as_ref().err().copied(), refusal(pair[0]).or(refusal(pair[1])));
    episode.model.as_one(|model| {
        for visit in real.iter().flatten() {
            query.check_visit(model, visit);
            model.edit(visit.id, &visit.written).unwrap();
        }
    });
}
