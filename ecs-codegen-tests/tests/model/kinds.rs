//! The typed API as tables of functions, so that a component can be chosen at run time.

use crate::components::*;
use crate::ledger::{self, Site};
use ecs_core::prelude::*;
use ecs_core::{Editable, Error, NewEntity};

/// A set of components, with a bit for each kind.
pub type Mask = u128;

/// The components that can do more than the fillers come first.
pub const MAIN_KINDS: usize = 17;
pub const KINDS: usize = MAIN_KINDS + FILLERS.len();

pub const COUNTED: Mask =
    mask(&[Cargo::KIND, Ghost::KIND, Hit::KIND, King::KIND, Team::KIND, View::KIND]);
/// Those that can be refused although the entity lives and lacks them.
pub const EXCLUSIVE: Mask = mask(&[Link::KIND, King::KIND, Label::KIND]);

pub const fn mask(kinds: &[usize]) -> Mask {
    match kinds {
        [] => 0,
        [first, rest @ ..] => 1 << *first | mask(rest),
    }
}

/// The kinds in a mask, in the order of their names.
pub fn kinds_in(mut mask: Mask) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let kind = (mask != 0).then_some(mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        kind
    })
}

/// The value nearest to `n` that a kind can hold.
pub fn fit(kind: usize, n: u32) -> u32 {
    match kind {
        Frozen::KIND | Ghost::KIND | Junk::KIND => 0,
        Patch::KIND => n % KEYS,
        _ => n % VALUES,
    }
}

/// An error without its details.
#[derive(Clone, Copy, Debug, PartialEq, Hash)]
pub enum Refusal {
    Dead,
    AlreadyPresent,
    Missing,
    UniqueTaken,
    DuplicateKey,
    NotClone,
    SameEntity,
    Packed,
    PackConflict,
    AlreadyCollected,
    OwnAncestor,
}

pub type Outcome<T = ()> = Result<T, Refusal>;

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        match error {
            Error::Dead { .. } => Self::Dead,
            Error::AlreadyPresent { .. } => Self::AlreadyPresent,
            Error::Missing { .. } => Self::Missing,
            Error::UniqueTaken { .. } => Self::UniqueTaken,
            Error::DuplicateKey { .. } => Self::DuplicateKey,
            Error::NotClone { .. } => Self::NotClone,
            Error::SameEntity { .. } => Self::SameEntity,
            Error::Packed { .. } => Self::Packed,
            Error::PackConflict { .. } => Self::PackConflict,
            Error::AlreadyCollected { .. } => Self::AlreadyCollected,
            Error::OwnAncestor { .. } => Self::OwnAncestor,
            Error::Command { cause, .. } => (*cause).into(),
            other => panic!("no operation here should give this: {other}"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Write {
    Add(u32),
    Replace(u32),
    Remove,
}

type OldAndNew = (Option<u32>, Option<u32>);

/// What every component can do.
pub struct Kind {
    pub name: &'static str,
    pub matcher: fn() -> Matcher<Game>,
    pub read: fn(GameEntityRef) -> Option<u32>,
    pub write: fn(&mut GameEntityMut, Write) -> Outcome,
    pub old_and_new: fn(&GroupEvent<Game>) -> OldAndNew,
}

impl Kind {
    pub const fn of<T: Sample>() -> Self {
        Self {
            name: T::NAME,
            matcher: GameMatcher::of::<T>,
            read: |entity| entity.get().map(T::get),
            write: |entity, write| {
                match write {
                    Write::Add(n) => entity.try_add(T::make(n))?,
                    Write::Replace(n) => entity.try_replace(T::make(n))?,
                    Write::Remove => entity.try_remove::<T>()?,
                };
                Ok(())
            },
            old_and_new: |event| (event.old().map(T::get), event.new().map(T::get)),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Target {
    Existing(GameEntity),
    New(NewEntity<Game>),
}

/// Drains a `RemovedCollector`, which it owns.
pub type Drain = Box<dyn Fn(&mut GameContext) -> Vec<(GameEntity, u32)>>;
type Update = fn(&mut GameEntityMut, u32) -> Outcome;

/// What the first `MAIN_KINDS` components can do too.
pub struct Main {
    kind: Kind,
    pub update: Option<Update>,
    pub take: fn(&mut GameEntityMut) -> Option<u32>,
    pub get_or_add: fn(&mut GameEntityMut, u32) -> u32,
    pub replace_if_different: fn(&mut GameEntityMut, u32) -> bool,
    pub queue: fn(&mut Commands<Game>, Target, Write),
    pub remove_from_all: fn(&mut GameContext),
    pub collect_removed: fn(&mut GameContext) -> Outcome<Drain>,
    pub reserve: fn(&mut GameContext, usize),
    /// The holders, in the order of the pool.
    pub pool: fn(&GameContext) -> Vec<GameEntity>,
}

impl Main {
    const fn of<T: Sample>() -> Self {
        Self {
            kind: Kind::of::<T>(),
            update: None,
            take: |entity| entity.take().as_ref().map(T::get),
            get_or_add: |entity, n| {
                T::get(entity.get_or_add(|| {
                    ledger::trip(Site::Closure);
                    T::make(n)
                }))
            },
            replace_if_different: |entity, n| entity.replace_if_different(T::make(n)),
            queue: |commands, target, write| {
                match (target, write) {
                    (Target::Existing(id), Write::Add(n)) => commands.add(id, T::make(n)),
                    (Target::Existing(id), Write::Replace(n)) => commands.replace(id, T::make(n)),
                    (Target::Existing(id), Write::Remove) => commands.remove::<T>(id),
                    (Target::New(id), Write::Add(n)) => commands.add(id, T::make(n)),
                    (Target::New(id), Write::Replace(n)) => commands.replace(id, T::make(n)),
                    (Target::New(id), Write::Remove) => commands.remove::<T>(id),
                };
            },
            remove_from_all: |game| game.remove_from_all::<T>(),
            collect_removed: |game| {
                let removed = game.try_collect_removed::<T>()?;
                Ok(Box::new(move |game| {
                    removed.drain(game).iter().map(|(id, value)| (*id, value.get())).collect()
                }))
            },
            reserve: |game, additional| game.reserve::<T>(additional),
            pool: |game| {
                let mut ids = Vec::new();
                game.query::<(GameEntity, &T)>().for_each(|(id, _)| ids.push(id));
                ids
            },
        }
    }

    const fn editable<T: Sample + Editable>() -> Self {
        let update: Update = |entity, n| {
            entity.try_update::<T>(|value| {
                value.set(n);
                ledger::trip(Site::Closure);
            })?;
            Ok(())
        };
        Self { update: Some(update), ..Self::of::<T>() }
    }
}

pub static MAIN: [Main; MAIN_KINDS] = [
    Main::editable::<Age>(),
    Main::editable::<Body>(),
    Main::editable::<Cargo>(),
    Main::editable::<Dense>(),
    Main::editable::<Echo>(),
    Main::of::<Link>(),
    Main::of::<Frozen>(),
    Main::of::<Ghost>(),
    Main::editable::<Hit>(),
    Main::of::<Junk>(),
    Main::editable::<King>(),
    Main::of::<Label>(),
    Main::editable::<Mark>(),
    Main::editable::<Owner>(),
    Main::editable::<Patch>(),
    Main::editable::<Team>(),
    Main::editable::<View>(),
];

pub fn kind(number: usize) -> &'static Kind {
    MAIN.get(number).map_or_else(|| &FILLERS[number - MAIN_KINDS], |main| &main.kind)
}
