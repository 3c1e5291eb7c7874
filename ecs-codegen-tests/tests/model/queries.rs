//! A table of queries, each of which can be run in every way.

use crate::check::same_set;
use crate::components::*;
use crate::items::{Data, Item, Visit};
use crate::kinds::{Mask, Outcome, mask};
use crate::ledger::{self, Site};
use crate::logic::Condition;
use crate::reference::Model;
use ecs_core::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Style {
    For,
    /// A `for` loop that stops after a few items.
    Break,
    /// A few calls of `next`, and then `fold`.
    Fold,
    ForEach,
    Chunks,
    /// `for_each`, with a lookup of `Echo` at hand.
    Lending,
    #[cfg(feature = "parallel")]
    Parallel,
    #[cfg(feature = "parallel")]
    ParallelChunks,
}

impl Style {
    pub const ALL: &[Self] = &[
        Self::Break,
        Self::Lending,
        Self::For,
        Self::Fold,
        Self::ForEach,
        Self::Chunks,
        #[cfg(feature = "parallel")]
        Self::Parallel,
        #[cfg(feature = "parallel")]
        Self::ParallelChunks,
    ];
    pub const SEQUENTIAL: &[Self] = Self::ALL.split_at(6).0;
    /// Parallel reads are left to the steps, since waking threads for each check would be slow.
    pub const READING: &[Self] = &[Self::For, Self::Fold, Self::ForEach, Self::Chunks];

    pub fn is_parallel(self) -> bool {
        !Self::SEQUENTIAL.contains(&self)
    }

    pub fn is_iterator(self) -> bool {
        matches!(self, Self::For | Self::Break | Self::Fold)
    }
}

const FEW: usize = 3;

type Pair = Outcome<[Visit; 2]>;
type Looked = Outcome<Vec<Option<Visit>>>;

pub struct Case {
    pub text: &'static str,
    pub required: Mask,
    pub written: Mask,
    named: Mask,
    with: Mask,
    without: Mask,
    /// The pool whose order it follows.
    lead: Option<usize>,
    takes_matcher: bool,
    fetched: fn(Mask, &mut Vec<usize>),
    pub read: fn(&GameContext, &Condition, Style) -> Vec<Visit>,
    pub write: fn(&mut GameContext, &Condition, Style, u32) -> Outcome<Vec<Visit>>,
    /// Starts the query as one that may write, and takes no item.
    pub idle: fn(&mut GameContext, &Condition),
    pub lookup: fn(&GameContext, GameEntity) -> Option<Visit>,
    pub lookup_mut: fn(&mut GameContext, &[GameEntity], u32) -> Looked,
    pub update_pair: fn(&mut GameContext, [GameEntity; 2], u32) -> Pair,
}

impl Case {
    pub fn names(&self) -> Mask {
        self.named | self.with | self.without
    }

    /// The components that an entity needs in order to be visited.
    pub fn needs(&self) -> Mask {
        self.required | self.with
    }

    pub fn filter(&self, choose: impl FnOnce() -> Condition) -> Condition {
        if self.takes_matcher { choose() } else { Condition::ANYTHING }
    }

    /// Checks the entities of a loop, and their values, against the model as it was before.
    pub fn check(&self, model: &Model, filter: &Condition, visits: &[Visit], style: Style) {
        let all = Condition::All(vec![Condition::of(self.needs(), self.without), filter.clone()]);
        let mut expected = model.matching(&all);
        let ids: Vec<_> = visits.iter().map(|visit| visit.id).collect();
        if style == Style::Break {
            assert_eq!(ids.len(), expected.len().min(FEW));
            expected.retain(|id| ids.contains(id));
        }
        same_set(&ids, &expected, &(self.text, filter, style));
        visits.iter().for_each(|visit| self.check_visit(model, visit));
        if let Some(order) = self.lead.and_then(|lead| model.sorted.get(&lead)) {
            let in_order = order.iter().filter(|id| expected.binary_search(id).is_ok());
            assert!(style.is_parallel() || in_order.eq(&ids), "{} is out of order", self.text);
        }
    }

    pub fn check_visit(&self, model: &Model, visit: &Visit) {
        let (row, mut kinds) = (model.row(visit.id).expect("it was visited"), Vec::new());
        (self.fetched)(row.has, &mut kinds);
        let expected = kinds.iter().map(|&kind| (kind, row.get(kind)));
        let same = expected.eq(visit.seen.iter().map(|&(kind, n)| (kind, Some(n))));
        assert!(visit.echo.is_none_or(|echo| echo == row.get(Echo::KIND)), "a wrong lookup");
        assert!(same, "{} saw wrong values: {visit:?}", self.text);
    }
}

fn visit(id: GameEntity, item: impl Item, salt: u32, visits: &mut Vec<Visit>) {
    visits.push(Visit::of(id, item, salt));
    ledger::trip(Site::Closure);
}

fn iterate<I: Item>(
    mut items: impl Iterator<Item = (GameEntity, I)>,
    style: Style,
    salt: u32,
) -> Vec<Visit> {
    let ((least, most), mut visits) = (items.size_hint(), Vec::new());
    for (id, item) in items.by_ref().take(if style == Style::For { usize::MAX } else { FEW }) {
        visit(id, item, salt, &mut visits);
    }
    if style != Style::Break {
        items.for_each(|(id, item)| visit(id, item, salt, &mut visits));
        assert!((least..=most.unwrap_or(usize::MAX)).contains(&visits.len()), "a wrong size hint");
    }
    visits
}

/// Gathers what the threads of a parallel loop saw, by id.
#[cfg(feature = "parallel")]
fn gather(run: impl FnOnce(&(dyn Fn(Vec<Visit>) + Sync))) -> Vec<Visit> {
    let visits = std::sync::Mutex::new(Vec::new());
    run(&|more| visits.lock().unwrap().extend(more));
    let mut visits = visits.into_inner().unwrap();
    visits.sort_by_key(|visit| visit.id);
    visits
}

/// Runs a query by slices, or else item by item if `Mut` is among its data.
macro_rules! by_chunks {
    (chunks, $query:ident, $style:ident, $salt:expr) => {
        match $style {
            #[cfg(feature = "parallel")]
            Style::ParallelChunks => gather(|keep| {
                $query.par_for_each_chunk(|(ids, chunk)| keep(Visit::of_chunk(&ids, chunk, $salt)));
            }),
            _ => {
                let mut visits = Vec::new();
                $query.for_each_chunk(|(ids, chunk)| {
                    visits.extend(Visit::of_chunk(&ids, chunk, $salt));
                    ledger::trip(Site::Closure);
                });
                visits
            }
        }
    };
    (items, $query:ident, $style:ident, $salt:expr) => {
        unreachable!("{:?} was replaced", $style)
    };
}

macro_rules! run {
    ($by:ident, $query:ident, $style:ident, $salt:expr) => {
        match $style {
            Style::ForEach | Style::Lending => {
                let mut visits = Vec::new();
                $query.for_each(|(id, item)| visit(id, item, $salt, &mut visits));
                visits
            }
            #[cfg(feature = "parallel")]
            Style::Parallel => gather(|keep| {
                $query.par_for_each(|(id, item)| keep(vec![Visit::of(id, item, $salt)]));
            }),
            _ => by_chunks!($by, $query, $style, $salt),
        }
    };
}

/// The nearest style that hands out single items.
fn by_items(style: Style) -> Style {
    match style {
        Style::Chunks => Style::ForEach,
        #[cfg(feature = "parallel")]
        Style::ParallelChunks => Style::Parallel,
        other => other,
    }
}

macro_rules! case {
    ($by:ident $data:ty $(, with $with:ty)* $(, without $without:ty)* $(, in_order_of $lead:ty)?
        $(, matching $filter:ident)?) => {
        Case {
            text: stringify!($data $(, with $with)* $(, without $without)* $(, in_order_of $lead)?),
            required: <$data>::REQUIRED,
            written: <$data>::WRITTEN,
            named: <$data>::NAMED,
            with: mask(&[$(<$with>::KIND,)* $(<$lead>::KIND)?]),
            without: mask(&[$(<$without>::KIND),*]),
            lead: [$(Some(<$lead>::KIND),)? None][0],
            takes_matcher: !stringify!($($filter)?).is_empty(),
            fetched: <$data>::fetched,
            read: |game, _filter, style| {
                $(let $filter = _filter.matcher();)?
                let query = game.query::<(GameEntity, <$data as Data>::Read)>()
                    $(.with::<$with>())* $(.without::<$without>())*
                    $(.in_order_of::<$lead>())? $(.matching($filter))?;
                if style.is_iterator() {
                    return iterate(query.iter(), style, 0);
                }
                run!(chunks, query, style, 0)
            },
            write: |game, _filter, style, salt| {
                $(let $filter = _filter.matcher();)?
                let mut query = game.query_mut::<(GameEntity, $data)>()
                    $(.with::<$with>())* $(.without::<$without>())*
                    $(.in_order_of::<$lead>())? $(.matching($filter))?;
                if style.is_iterator() {
                    return Ok(iterate(query.try_iter()?, style, salt));
                }
                let mut echoes = None;
                if style == Style::Lending {
                    let (same, lookup) = query.lookup::<&Echo>();
                    (query, echoes) = (same, Some(lookup));
                }
                let style = if stringify!($by) == "items" { by_items(style) } else { style };
                let mut visits = run!($by, query, style, salt);
                for visit in &mut visits {
                    visit.echo = echoes.as_ref().map(|echoes| echoes.get(visit.id).map(Echo::get));
                }
                Ok(visits)
            },
            idle: |game, _filter| {
                $(let $filter = _filter.matcher();)?
                let _ = game.query_mut::<$data>()
                    $(.with::<$with>())* $(.without::<$without>())*
                    $(.in_order_of::<$lead>())? $(.matching($filter))?.try_iter();
            },
            lookup: |game, id| {
                Some(Visit::of(id, game.lookup::<<$data as Data>::Read>().get(id)?, 0))
            },
            lookup_mut: |game, ids, salt| {
                let mut lookup = game.try_lookup_mut::<$data>()?;
                Ok(ids.iter().map(|&id| Some(Visit::of(id, lookup.get_mut(id)?, salt))).collect())
            },
            update_pair: |game, [a, b], salt| {
                let mut visits = None;
                game.try_update_pair::<$data>(a, b, |first, second| {
                    visits = Some([Visit::of(a, first, salt), Visit::of(b, second, salt)]);
                    ledger::trip(Site::Closure);
                })?;
                Ok(visits.expect("the closure was called"))
            },
        }
    };
}

#[rustfmt::skip]
pub static QUERIES: &[Case] = &[
    case!(chunks &mut Body, matching filter),
    case!(chunks &mut Age),
    case!(chunks (&mut Age, &Body)),
    case!(chunks (&mut Body, &Age), without Frozen),
    case!(chunks (&mut Age, &mut Body, &Cargo)),
    case!(chunks (&mut Dense, &Mark, Option<&mut Age>), with Ghost),
    case!(chunks (&mut Team, &mut Cargo), in_order_of Body),
    case!(chunks (&mut Mark, &Age), matching filter),
    case!(chunks (Option<&mut Patch>, Option<(&Ghost, &mut Body)>), without W00),
    case!(chunks (&mut Age, &mut View)),
    case!(items (Mut<Body>, &Dense)),
    case!(items (Mut<Cargo>, &mut Age, Option<Mut<Owner>>), with W01, without Hit),
];
