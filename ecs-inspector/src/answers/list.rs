//! One page of the entities that pass a filter, in the order of their ids.
//!
//! It is found by a scan that can stop after each stretch of entities and go on in a later frame.
//! The scan makes no group, so the game cannot tell that it happened.

use std::collections::BTreeSet;
use std::ops::Range;
use std::time::{Duration, Instant};

use ecs_core::by_name::{ComponentType, View};
use ecs_core::{AnyComponent, AnyEntity};
use serde::Serialize;

use crate::game::Game;
use crate::id::{self, Id};
use crate::request::{Listing, Refusal, Reply};
use crate::slow::{Form, SlowValues};
use crate::value;

pub(super) const PAGE: usize = 50;
/// How many entity indices are looked at in one go. A multiple of 64.
const STRETCH: u32 = 4096;
/// A component with no more holders than this narrows the scan to them.
const FEW_HOLDERS: usize = 16 * 1024;
pub(super) const COMPONENTS_IN_ROW: usize = 12;
pub(super) const VALUE_BYTES: usize = 96;

pub(crate) struct Scan {
    context: usize,
    with: Vec<String>,
    without: Vec<String>,
    /// A bit for each entity index that is worth a look; `None` if all are.
    candidates: Option<Vec<u64>>,
    /// How many pass, if that is known without counting them.
    known_total: Option<usize>,
    /// How many entities come before the end of the page that is asked for.
    page_end: usize,
    began: Instant,
    next_index: u32,
    passed: usize,
    /// The last page, of those met so far, that is not beyond the one asked for.
    page: Vec<u32>,
}

#[derive(Serialize)]
struct Page {
    total: usize,
    /// Whether the scan ran out of time, so that `total` counts only part of the context.
    partial: bool,
    offset: usize,
    size: usize,
    rows: Vec<Row>,
}

#[derive(Serialize)]
struct Row {
    id: Id,
    components: Vec<Glimpse>,
    more: usize,
}

#[derive(Serialize)]
struct Glimpse {
    name: &'static str,
    text: Option<String>,
}

impl Scan {
    pub(crate) fn new(game: &Game<'_>, listing: &Listing, now: Instant) -> Result<Self, Refusal> {
        let view = game.view(listing.context)?;
        let distinct = |names: &[String]| Vec::from_iter(BTreeSet::from_iter(names.to_vec()));
        let (wanted, unwanted) = (distinct(&listing.with), distinct(&listing.without));
        let Filter { with, without, .. } = Filter::new(view, &wanted, &unwanted)?;
        let rarest = with.iter().min_by_key(|component| component.holder_count());
        let candidates = match rarest.filter(|component| component.holder_count() <= FEW_HOLDERS) {
            _ if !listing.search.is_empty() => Some(search(view, &listing.search, &listing.by)?),
            Some(component) => Some(bits(view, component.holders())),
            None => None,
        };
        let known_total = match (&*with, &*without) {
            _ if !listing.search.is_empty() => None,
            ([], []) => Some(view.entity_count()),
            ([only], []) => Some(only.holder_count()),
            ([], [only]) => Some(view.entity_count() - only.holder_count()),
            _ => None,
        };
        Ok(Self {
            context: listing.context,
            with: wanted,
            without: unwanted,
            candidates,
            known_total,
            page_end: (listing.offset - listing.offset % PAGE).saturating_add(PAGE),
            began: now,
            next_index: 0,
            passed: 0,
            page: Vec::new(),
        })
    }

    /// Looks at one more stretch, and gives the page once it has it. With a `timeout`, it gives
    /// what it has in good time.
    pub(crate) fn advance(
        &mut self,
        game: &Game<'_>,
        slow: &mut SlowValues,
        now: Instant,
        timeout: Option<Duration>,
    ) -> Result<Option<Reply>, Refusal> {
        let view = game.view(self.context)?;
        let filter = Filter::new(view, &self.with, &self.without)?;
        let passing = self.next_stretch(&filter);
        let wanted = &passing[..passing.len().min(self.page_end.saturating_sub(self.passed))];
        if let Some(last) = (self.passed + wanted.len()).checked_sub(1)
            && !wanted.is_empty()
        {
            self.page.extend(wanted);
            self.page.drain(..self.page.len() - (last % PAGE + 1));
        }
        self.passed += passing.len();

        let has_page = self.passed >= self.page_end;
        let total = if self.next_index >= view.index_bound() {
            Some(self.passed)
        } else {
            self.known_total.filter(|_| has_page)
        };
        let patience = timeout.map(|timeout| if has_page { timeout / 5 } else { timeout / 2 });
        let is_late = patience.is_some_and(|patience| now - self.began > patience);
        Ok((total.is_some() || is_late).then(|| Reply::new(self.finish(&filter, slow, total))))
    }

    /// The indices in the next stretch that pass.
    fn next_stretch(&mut self, filter: &Filter<'_>) -> Vec<u32> {
        let mut passing = Vec::new();
        let mut select = |indices: Range<u32>| {
            passing.extend(indices.filter(|&at| filter.entity_at(at).is_some()))
        };
        let mut start = self.next_index;
        if let Some(candidates) = &self.candidates {
            let rest = candidates.get(start as usize / 64..).unwrap_or_default();
            let Some(empty) = rest.iter().position(|&word| word != 0) else {
                self.next_index = u32::MAX;
                return Vec::new();
            };
            start += empty as u32 * 64;
            for (&word, first) in rest[empty..].iter().zip((0..STRETCH).step_by(64)) {
                let mut left = word;
                while left != 0 {
                    let index = start + first + left.trailing_zeros();
                    select(index..index + 1);
                    left &= left - 1;
                }
            }
        } else {
            select(start..start.saturating_add(STRETCH).min(filter.view.index_bound()));
        }
        self.next_index = start.saturating_add(STRETCH);
        passing
    }

    fn finish(&self, filter: &Filter<'_>, slow: &mut SlowValues, total: Option<usize>) -> Page {
        // Frames may have passed since they were found.
        let entities = self.page.iter().filter_map(|&index| filter.entity_at(index));
        Page {
            total: total.unwrap_or(self.passed),
            partial: total.is_none(),
            offset: self.passed.min(self.page_end) - self.page.len(),
            size: PAGE,
            rows: entities.map(|entity| row(filter.view, slow, entity)).collect(),
        }
    }
}

/// The components that an entity must have, and those that it must lack.
struct Filter<'a> {
    view: View<'a>,
    with: Vec<ComponentType<'a>>,
    without: Vec<ComponentType<'a>>,
}

impl<'a> Filter<'a> {
    fn new(view: View<'a>, with: &[String], without: &[String]) -> Result<Self, Refusal> {
        let find = |names: &[String]| {
            names.iter().map(|name| view.component_type(name)).collect::<Result<_, _>>()
        };
        Ok(Self { view, with: find(with)?, without: find(without)? })
    }

    /// The entity that lives at `index`, if it passes.
    fn entity_at(&self, index: u32) -> Option<AnyEntity> {
        self.view.entity_at(index).filter(|&entity| {
            self.with.iter().all(|component| component.is_on(entity))
                && !self.without.iter().any(|component| component.is_on(entity))
        })
    }
}

fn bits(view: View<'_>, entities: impl Iterator<Item = AnyEntity>) -> Vec<u64> {
    let mut words = vec![0; view.index_bound().div_ceil(64) as usize];
    let indices = entities.map(|entity| Id::from(entity).index());
    indices.for_each(|index| words[index as usize / 64] |= 1 << (index % 64));
    words
}

/// The entities whose id or key `text` spells. `by` is `id`, an index's name, or empty for all.
fn search(view: View<'_>, text: &str, by: &str) -> Result<Vec<u64>, Refusal> {
    let indices =
        Vec::from_iter(view.searchable_indices().filter(|&name| by.is_empty() || name == by));
    let by_id = by.is_empty() || by == "id";
    if indices.is_empty() && !by_id {
        let (context, remedy) = (view.name(), "its key must be `FromStr` or `Deserialize`");
        return Err(format!("`{context}` has no index `{by}` to search; {remedy}").into());
    }
    // A key may itself begin or end with a space, so the text is tried both ways.
    let holders = indices
        .into_iter()
        .flat_map(|index| view.search(index, text).chain(view.search(index, text.trim())));
    let found = holders.chain(id::search(view, text).filter(|_| by_id));
    Ok(bits(view, found))
}

fn row(view: View<'_>, slow: &mut SlowValues, entity: AnyEntity) -> Row {
    let components = Vec::from_iter(view.components(entity));
    let glimpse = |&component: &AnyComponent<'_>| Glimpse {
        name: component.info().name(),
        text: (!component.info().is_flag())
            .then(|| {
                slow.text(entity, component, Form::Row, || value::glimpse(component, VALUE_BYTES))
            })
            .flatten(),
    };
    Row {
        id: entity.into(),
        components: components.iter().take(COMPONENTS_IN_ROW).map(glimpse).collect(),
        more: components.len().saturating_sub(COMPONENTS_IN_ROW),
    }
}

#[cfg(test)]
mod tests {
    use ecs_core::prelude::*;
    use serde_json::Value;

    use super::*;

    const TIMEOUT: Duration = Duration::from_secs(5);

    context!(Crowd);

    #[derive(Component)]
    #[context(Crowd)]
    struct Near;

    #[derive(Component)]
    #[context(Crowd)]
    struct Far;

    /// How many calls a scan of ten stretches takes if they come `gap` apart, and its page.
    fn scan(offset: usize, gap: Duration) -> (u32, Value) {
        let (mut crowd, mut systems) = (CrowdContext::new(), Feature::<CrowdContext>::new("none"));
        crowd.create_batch((0..STRETCH * 10).map(|_| (Near,)));
        let game = Game { contexts: &mut crowd, systems: &mut systems };
        let (with, without) = (vec!["near".to_owned()], vec!["far".to_owned()]);
        let (listing, start) =
            (Listing { with, without, offset, ..Listing::default() }, Instant::now());
        let mut scan = Scan::new(&game, &listing, start).unwrap();
        let (calls, reply) = (1..)
            .find_map(|calls| {
                Some((
                    calls,
                    scan.advance(
                        &game,
                        &mut SlowValues::default(),
                        start + gap * calls,
                        Some(TIMEOUT),
                    )
                    .unwrap()?,
                ))
            })
            .unwrap();
        (calls, serde_json::from_slice(&reply.into_bytes().unwrap()).unwrap())
    }

    #[test]
    fn each_call_looks_at_one_stretch() {
        let (calls, page) = scan(0, Duration::ZERO);
        assert_eq!((calls, &page["total"], &page["partial"]), (10, &40_960.into(), &false.into()));
    }

    #[test]
    fn a_late_scan_says_that_it_is_partial() {
        for (offset, expected_calls) in [(0, 2), (40_000, 3)] {
            let (calls, page) = scan(offset, Duration::from_secs(1));
            assert_eq!((calls, &page["partial"]), (expected_calls, &true.into()));
            assert_eq!(page["total"], calls * STRETCH);
        }
    }
}
