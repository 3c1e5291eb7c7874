//! Conditions on which components an entity has.

pub(crate) mod trigger;

use crate::base::id::RawId;
use crate::storage::component::info_of;
use crate::storage::{Mask, Storage};
use crate::{Component, ComponentInfo, Context};
use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::ops::{BitAnd, BitOr, Not};
use std::sync::Arc;

/// A matcher in normal form: `!` only on components, no list within one of its own kind, and each
/// list sorted and free of repeats. So the order of the terms does not affect equality.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Expr {
    Has(Leaf),
    Lacks(Leaf),
    All(Arc<[Expr]>),
    Any(Arc<[Expr]>),
}

#[derive(Clone, Copy)]
pub(crate) struct Leaf {
    pub info: &'static ComponentInfo,
    pub slot: usize,
}

impl PartialEq for Leaf {
    fn eq(&self, other: &Self) -> bool {
        self.slot == other.slot
    }
}

impl Eq for Leaf {}

impl PartialOrd for Leaf {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Leaf {
    fn cmp(&self, other: &Self) -> Ordering {
        (self.info.name, self.slot).cmp(&(other.info.name, other.slot))
    }
}

impl Hash for Leaf {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.slot.hash(state);
    }
}

impl Expr {
    pub fn has(info: &'static ComponentInfo) -> Self {
        Self::Has(Leaf { info, slot: info.slot() })
    }

    pub fn join(all: bool, terms: impl IntoIterator<Item = Self>) -> Self {
        let mut list = Vec::new();
        for term in terms {
            match term {
                Self::All(inner) if all => list.extend_from_slice(&inner),
                Self::Any(inner) if !all => list.extend_from_slice(&inner),
                other => list.push(other),
            }
        }
        list.sort_unstable();
        list.dedup();
        match list.len() {
            1 => list.swap_remove(0),
            _ if all => Self::All(list.into()),
            _ => Self::Any(list.into()),
        }
    }

    pub fn negated(&self) -> Self {
        match self {
            Self::Has(leaf) => Self::Lacks(*leaf),
            Self::Lacks(leaf) => Self::Has(*leaf),
            Self::All(terms) => Self::join(false, terms.iter().map(Self::negated)),
            Self::Any(terms) => Self::join(true, terms.iter().map(Self::negated)),
        }
    }

    /// Whether an entity matches, given which slots it has.
    #[inline]
    pub fn eval(&self, has: &impl Fn(usize) -> bool) -> bool {
        let term = |term: &Self| match term {
            Self::Has(leaf) => has(leaf.slot),
            Self::Lacks(leaf) => !has(leaf.slot),
            list => list.eval_nested(has),
        };
        match self {
            Self::All(terms) => terms.iter().all(term),
            Self::Any(terms) => terms.iter().any(term),
            leaf => term(leaf),
        }
    }

    #[inline(never)]
    fn eval_nested(&self, has: &impl Fn(usize) -> bool) -> bool {
        self.eval(has)
    }

    /// Whether the living entity at `index` matches.
    #[inline]
    pub fn matches(&self, storage: &Storage, index: u32) -> bool {
        self.eval(&|slot| storage.has(slot, index))
    }

    /// Whether the members of a family match, if its slots decide that for all of them.
    pub fn matches_family(&self, storage: &Storage, slots: &[u32]) -> Option<bool> {
        let has = |slot: usize| slots.contains(&(slot as u32));
        let mut is_decided = true;
        self.for_each_leaf(&mut |leaf| {
            is_decided &= has(leaf.slot) || storage.pools()[leaf.slot].is_all_filed();
        });
        is_decided.then(|| self.eval(&has))
    }

    /// Its form for the storage's present layout.
    pub fn mask(&self, storage: &Storage) -> Mask {
        let slot = |term: &Self| if let Self::Has(leaf) = term { Some(leaf.slot) } else { None };
        self.conjuncts().iter().fold(Mask::EVERYTHING, |mask, term| match term {
            Self::Has(leaf) => mask.and(storage, leaf.slot, true),
            Self::Lacks(leaf) => mask.and(storage, leaf.slot, false),
            Self::Any(terms) if terms.iter().all(|term| slot(term).is_some()) => {
                mask.and_any(storage, terms.iter().filter_map(slot))
            }
            _ => Mask::UNKNOWN,
        })
    }

    pub fn matches_empty(&self) -> bool {
        self.eval(&|_| false)
    }

    /// Visits the components that it names, with or without `!`.
    pub fn for_each_leaf(&self, visit: &mut impl FnMut(Leaf)) {
        match self {
            Self::Has(leaf) | Self::Lacks(leaf) => visit(*leaf),
            Self::All(terms) | Self::Any(terms) => {
                terms.iter().for_each(|term| term.for_each_leaf(visit));
            }
        }
    }

    /// Whether `test` holds for a component that it names. `test` is told if that comes without `!`.
    pub fn any_leaf(&self, test: &impl Fn(&ComponentInfo, bool) -> bool) -> bool {
        match self {
            Self::Has(leaf) => test(leaf.info, true),
            Self::Lacks(leaf) => test(leaf.info, false),
            Self::All(terms) | Self::Any(terms) => terms.iter().any(|term| term.any_leaf(test)),
        }
    }

    /// # Panics
    /// If its slots are not those of `storage`, which would make it match the wrong entities.
    #[inline]
    pub fn check_slots(&self, storage: &Storage) {
        self.for_each_leaf(&mut |leaf| _ = storage.pool(leaf.info));
    }

    pub fn names(&self, slot: usize) -> bool {
        let mut found = false;
        self.for_each_leaf(&mut |leaf| found |= leaf.slot == slot);
        found
    }

    /// The terms that must all hold.
    pub fn conjuncts(&self) -> &[Self] {
        match self {
            Self::All(terms) => terms,
            other => std::slice::from_ref(other),
        }
    }

    /// How many pool rows `for_each_candidate` would visit; `None` if no pools bound the matches.
    fn bound(&self, storage: &Storage) -> Option<usize> {
        match self {
            Self::Has(leaf) => Some(storage.pools().get(leaf.slot).map_or(0, |pool| pool.len())),
            Self::Lacks(_) => None,
            Self::All(terms) => terms.iter().filter_map(|term| term.bound(storage)).min(),
            Self::Any(terms) => terms.iter().map(|term| term.bound(storage)).sum(),
        }
    }

    fn for_each_candidate(&self, storage: &Storage, visit: &mut impl FnMut(RawId)) {
        match self {
            Self::Has(leaf) => storage.holders(leaf.slot).for_each(visit),
            Self::Lacks(_) => {}
            Self::All(terms) => {
                let best =
                    terms.iter().min_by_key(|term| term.bound(storage).unwrap_or(usize::MAX));
                best.into_iter().for_each(|term| term.for_each_candidate(storage, visit));
            }
            Self::Any(terms) => {
                terms.iter().for_each(|term| term.for_each_candidate(storage, visit))
            }
        }
    }

    /// The matching entities, by index: an order that nothing but the ids decides.
    pub fn select<T: Ord>(&self, storage: &Storage, convert: impl Fn(RawId) -> T) -> Vec<T> {
        self.check_slots(storage);
        let entities = storage.entities();
        let (mask, mut found) = (self.mask(storage), Vec::new());
        let ask = |index| self.matches(storage, index);
        if self.bound(storage).is_none_or(|rows| rows >= entities.extent() / 16) {
            storage.select(mask, ask, convert, &mut found);
            found.shrink_to(2 * found.len());
            return found;
        }
        let matching =
            |id: &RawId| mask.test(storage.word(id.index)).unwrap_or_else(|| ask(id.index));
        self.for_each_candidate(storage, &mut |id| {
            found.extend(Some(id).filter(matching).map(&convert));
        });
        found.sort_unstable();
        found.dedup();
        found
    }
}

impl fmt::Debug for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (terms, joiner) = match self {
            Self::Has(leaf) => return write!(f, "{}", leaf.info),
            Self::Lacks(leaf) => return write!(f, "!{}", leaf.info),
            Self::All(terms) if terms.is_empty() => return f.write_str("anything"),
            Self::Any(terms) if terms.is_empty() => return f.write_str("nothing"),
            Self::All(terms) => (terms, " & "),
            Self::Any(terms) => (terms, " | "),
        };
        for (at, term) in terms.iter().enumerate() {
            f.write_str(if at == 0 { "" } else { joiner })?;
            match term {
                Self::Has(_) | Self::Lacks(_) => write!(f, "{term:?}")?,
                _ => write!(f, "({term:?})")?,
            }
        }
        Ok(())
    }
}

/// A condition on which components an entity has. Combine matchers with `&`, `|` and `!`.
///
/// Matchers are plain values: keep them in components, send them to other threads, build them at
/// run time. Two that differ only in the order or repetition of their terms are equal. Combining
/// allocates and cloning does not.
///
/// ```
/// # use ecs_core::prelude::*;
/// # context!(Game);
/// # #[derive(Component)] #[context(Game)] struct Health(i32);
/// # #[derive(Component)] #[context(Game)] struct Frozen;
/// let mut game = GameContext::new();
/// let orc = game.create_entity().add_health(3).id();
/// game.create_entity().add_health(5).set_frozen(true);
///
/// let active = GameMatcher::health() & !GameMatcher::frozen();
/// assert_eq!(format!("{active:?}"), "Health & !Frozen");
/// assert_eq!(game.entities(active), [orc]);
/// ```
#[must_use]
pub struct Matcher<C> {
    pub(crate) expr: Expr,
    context: PhantomData<fn(C) -> C>,
}

impl<C> Matcher<C> {
    pub(crate) fn new(expr: Expr) -> Self {
        Self { expr, context: PhantomData }
    }
}

/// Where matchers come from, beside the generated `GameMatcher::position()`.
pub trait MatcherApi {
    /// The context whose entities they match.
    type Context: Context;

    /// Entities that have a `T`.
    fn of<T: Component<Self::Context>>() -> Matcher<Self::Context> {
        Matcher::new(Expr::has(info_of::<Self::Context, T>()))
    }

    /// Entities that match every one of `matchers`; all entities, if there are none.
    fn all_of(
        matchers: impl IntoIterator<Item = Matcher<Self::Context>>,
    ) -> Matcher<Self::Context> {
        Matcher::new(Expr::join(true, matchers.into_iter().map(|matcher| matcher.expr)))
    }

    /// Entities that match at least one of `matchers`.
    fn any_of(
        matchers: impl IntoIterator<Item = Matcher<Self::Context>>,
    ) -> Matcher<Self::Context> {
        Matcher::new(Expr::join(false, matchers.into_iter().map(|matcher| matcher.expr)))
    }

    /// Entities that match none of `matchers`.
    fn none_of(
        matchers: impl IntoIterator<Item = Matcher<Self::Context>>,
    ) -> Matcher<Self::Context> {
        !Self::any_of(matchers)
    }
}

impl<C: Context> MatcherApi for Matcher<C> {
    type Context = C;
}

impl<C> BitAnd for Matcher<C> {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self::new(Expr::join(true, [self.expr, other.expr]))
    }
}

impl<C> BitOr for Matcher<C> {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self::new(Expr::join(false, [self.expr, other.expr]))
    }
}

impl<C> Not for Matcher<C> {
    type Output = Self;

    fn not(self) -> Self {
        Self::new(self.expr.negated())
    }
}

impl<C> Clone for Matcher<C> {
    fn clone(&self) -> Self {
        Self::new(self.expr.clone())
    }
}

impl<C> PartialEq for Matcher<C> {
    fn eq(&self, other: &Self) -> bool {
        self.expr == other.expr
    }
}

impl<C> Eq for Matcher<C> {}

impl<C> Hash for Matcher<C> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.expr.hash(state);
    }
}

impl<C> fmt::Debug for Matcher<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.expr.fmt(f)
    }
}

/// The same as `Debug`: `Health & !Frozen`.
impl<C> fmt::Display for Matcher<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{:?}", self.expr))
    }
}
