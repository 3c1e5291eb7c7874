//! One context and its model, from empty to dropped.

use crate::calls::{Call, CallLog, call_log};
use crate::components::*;
use crate::kinds::{EXCLUSIVE, KINDS, MAIN_KINDS, Mask, fit, kinds_in, mask};
use crate::ledger::{self, Injected, Site};
use crate::logic::Condition;
use crate::ops::{Handles, OPERATIONS, Operation, Saved, Scope};
use crate::queries::QUERIES;
use crate::reference::Model;
use fastrand::Rng;
use std::collections::{BTreeMap, VecDeque};
use std::fmt::{self, Debug};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Size {
    /// Up to a few dozen entities.
    Small,
    /// Enough for many families, and for some pools to be rare.
    Large,
    /// Just large enough for that, and mostly looped over, as by a game's frames.
    Looping,
    /// Large, with eighty types of component and dozens of collectors.
    Wide,
    /// Thousands of entities, so that a family has several pages.
    Paged,
}

#[derive(Debug, Default)]
pub struct Tally {
    pub operations: u64,
    pub panics: u64,
    pub replays: u64,
    /// How many of those followed the load of an exact save.
    pub exact_loads: u64,
    /// How often a repeated `query_mut` changed its order.
    pub realignments: u64,
    /// How many calls of `set_parent` were accepted.
    pub links: u64,
    /// How many messages reached a reader or a subscriber.
    pub messages: u64,
    /// How many deltas with some change were applied to a replica.
    pub deltas: u64,
    /// Each state that the storage can be in, and after how many steps it was.
    pub states: BTreeMap<&'static str, u64>,
    /// Of every id and order. One release gives the same in every build.
    pub digest: u64,
}

/// What an episode concentrates on. Each leaves out much, so that unwatched paths are taken too.
pub struct Plan {
    pub size: Size,
    pub population: usize,
    pub kinds: Mask,
    pub queries: Vec<usize>,
    /// Each as often as it is to be chosen.
    operations: Vec<&'static Operation>,
}

pub struct Episode<'a> {
    pub game: GameContext,
    pub model: Model,
    pub handles: Handles,
    pub snapshots: Vec<Saved>,
    pub plan: Plan,
    pub rng: Rng,
    pub tally: &'a mut Tally,
    /// For each step, a digest of the ids and orders that it saw.
    pub trace: Vec<u64>,
    /// Set between a snapshot and its replay, when only what a restore undoes may happen.
    pub replaying: bool,
    /// Chooses what to check. `None` in a run in which nothing is read between steps.
    pub reader: Option<Rng>,
    seen: DefaultHasher,
    log: VecDeque<String>,
    echo: bool,
}

impl Plan {
    fn new(size: Size, rng: &mut Rng) -> Self {
        let mut kinds = mask(&[Age::KIND, Body::KIND]);
        let queries: Vec<_> = (0..rng.usize(2..5)).map(|_| rng.usize(..QUERIES.len())).collect();
        queries.iter().for_each(|&query| kinds |= QUERIES[query].names());
        (0..rng.usize(..6)).for_each(|_| kinds |= 1 << rng.usize(..MAIN_KINDS));
        (0..rng.usize(..3)).for_each(|_| kinds |= 1 << rng.usize(..KINDS));
        kinds |= Mask::from(rng.u32(..8) == 0) << View::KIND;
        kinds |= Mask::from(rng.u32(..3) == 0) << Link::KIND;
        if size == Size::Wide {
            kinds |= (1 << KINDS) - (1 << MAIN_KINDS);
        }
        let population = match size {
            Size::Small => rng.usize(3..40),
            Size::Large => rng.usize(200..700),
            Size::Looping => rng.usize(160..220),
            Size::Wide => rng.usize(200..400),
            Size::Paged => rng.usize(16_400..16_700),
        };
        let appetite = rng.u32(1..=4);
        let mut operations = Vec::new();
        for operation in OPERATIONS {
            if operation.scope != Scope::Setup || rng.u32(..4) < appetite {
                operations.extend(std::iter::repeat_n(operation, operation.weight));
            }
        }
        if size == Size::Looping {
            operations.extend(std::iter::repeat_n(&Operation::REPEAT, 60));
        }
        Self { size, population, kinds, queries, operations }
    }
}

impl Episode<'_> {
    /// Plays the episode of `seed`, and returns its trace.
    pub fn play(size: Size, seed: u64, reading: bool, tally: &mut Tally) -> Vec<u64> {
        ledger::reset();
        let mut rng = Rng::with_seed(seed);
        let mut episode = Episode {
            game: GameContext::new(),
            model: Model::default(),
            handles: Handles::default(),
            snapshots: Vec::new(),
            plan: Plan::new(size, &mut rng),
            reader: Some(rng.fork()).filter(|_| reading),
            rng,
            tally,
            trace: Vec::new(),
            replaying: false,
            seen: DefaultHasher::new(),
            log: VecDeque::new(),
            echo: std::env::var_os("ECS_MODEL_TRACE").is_some(),
        };
        let played = catch_unwind(AssertUnwindSafe(|| episode.run()));
        let (log, trace) = (std::mem::take(&mut episode.log), std::mem::take(&mut episode.trace));
        let ended = match played {
            Ok(()) => catch_unwind(AssertUnwindSafe(|| {
                drop(episode);
                ledger::assert_all_dropped();
            })),
            // A context that is broken may not survive being dropped.
            Err(failure) => {
                std::mem::forget(episode);
                Err(failure)
            }
        };
        if let Err(failure) = ended {
            ledger::reset();
            eprintln!("\nThe last operations:\n  {}", Vec::from(log).join("\n  "));
            eprintln!("To repeat this {size:?} episode: ECS_MODEL_SEED={seed} ECS_MODEL_OPS=1\n");
            resume_unwind(failure);
        }
        trace
    }

    fn run(&mut self) {
        if self.plan.size != Size::Small {
            self.perform(&Operation::POPULATE);
        }
        let steps = self.rng.usize(match self.plan.size {
            Size::Looping | Size::Paged => 20..60,
            _ => 150..350,
        });
        while self.trace.len() < steps {
            self.step();
        }
        self.check_everything(&mut Rng::with_seed(0));
        self.perform(&Operation::LOOK);
    }

    pub fn step(&mut self) {
        let operation = loop {
            let operation = self.plan.operations[self.rng.usize(..self.plan.operations.len())];
            if !self.replaying || operation.scope == Scope::Contents {
                break operation;
            }
        };
        self.perform(operation);
    }

    pub fn perform(&mut self, operation: &Operation) {
        self.refuel(6);
        let site = self.rng.choice(operation.sites).copied().filter(|_| self.rng.u32(..4) == 0);
        match site {
            // A restore does not bring listeners back, so their calls are not repeated.
            Some(site) if !(self.replaying && site == Site::Listener) => {
                let before = self.model.clone();
                if self.with_fuse(site, operation.run) {
                    self.recover(before);
                    if site == Site::Key {
                        // As in `with_fuse`. A loop can put off dropping this copy until a later fuse.
                        self.check_indices();
                    }
                }
            }
            _ => (operation.run)(self),
        }
        let calls = self.compare_calls();
        calls.iter().filter(|call| !matches!(call, Call::Listener { .. })).for_each(|call| {
            self.observe(call);
        });
        self.observe(&ledger::take_drops());
        let seen = std::mem::take(&mut self.seen).finish();
        self.trace.push(seen);
        self.tally.digest = self.tally.digest.rotate_left(1) ^ seen;
        self.tally.operations += 1;
        if let Some(mut reader) = self.reader.take() {
            self.check(&mut reader);
            for (state, reached) in ecs_core::__private::audit(&self.game) {
                *self.tally.states.entry(state).or_default() += u64::from(reached);
            }
            self.reader = Some(reader);
        }
    }

    /// Takes the calls to user code since the last time, which must be those of the model.
    pub fn compare_calls(&mut self) -> Vec<Call> {
        let CallLog { calls, spawned, .. } = call_log(std::mem::take);
        assert_eq!(calls, std::mem::take(&mut self.model.calls), "the calls to user code differ");
        assert_eq!(spawned, [], "these were created unasked");
        calls
    }

    /// Runs `work` with a panic waiting at `site`, and says whether that was reached.
    pub fn with_fuse(&mut self, site: Site, work: impl FnOnce(&mut Self)) -> bool {
        let calls = if self.rng.bool() { 0 } else { self.rng.u32(..6) };
        self.say(format_args!("(panic in {site:?} after {calls} calls)"));
        if site == Site::Key {
            // Reading an index in which a key has panicked makes a copy, whose keys burn the fuse
            // as they are dropped. So the run that reads nothing needs that copy too.
            self.check_indices();
        }
        ledger::arm(site, calls);
        let result = catch_unwind(AssertUnwindSafe(|| work(self)));
        let blown = ledger::disarm();
        match result {
            Err(failure) if !failure.is::<Injected>() => resume_unwind(failure),
            // An index tries a key that panicked again, and reports only the first panic.
            Ok(()) => assert!(!blown || site == Site::Key, "the panic did not reach the caller"),
            Err(_) => {}
        }
        self.tally.panics += u64::from(blown);
        blown
    }

    /// Sets how many times callbacks may queue commands from here to the end of the step.
    pub fn refuel(&mut self, fuel: u32) {
        self.model.fuel = fuel;
        call_log(|log| log.fuel = fuel);
    }

    pub fn say(&mut self, what: fmt::Arguments) {
        if self.echo {
            eprintln!("{}: {what}", self.trace.len());
        }
        if self.log.len() == 30 {
            self.log.pop_front();
        }
        self.log.push_back(format!("{}: {what}", self.trace.len()));
    }

    /// Notes something that must be the same whenever this step is repeated.
    pub fn observe(&mut self, what: &impl Hash) {
        what.hash(&mut self.seen);
    }

    pub fn forget_observations(&mut self) {
        self.seen = DefaultHasher::new();
    }

    #[track_caller]
    pub fn agree<T: PartialEq + Debug + Hash>(&mut self, real: T, expected: T) {
        assert_eq!(real, expected, "the context (left) and the model (right) differ");
        self.observe(&real);
    }

    /// Mostly a living entity; sometimes one that is dead, or that has not been created yet.
    pub fn any_entity(&mut self) -> GameEntity {
        let (rows, mut id) = (&self.model.rows, GameEntity::from_bits(1 << 32));
        for _ in 0..if self.rng.u32(..16) == 0 { 1 } else { 8 } {
            if let Some(Some(row)) = self.rng.choice(rows) {
                id = row.id;
                if row.alive {
                    break;
                }
            }
        }
        let bits = id.to_bits();
        match self.rng.u32(..48) {
            0 => GameEntity::from_bits(bits + (1 << 32)),
            1 => GameEntity::try_from_bits(bits - (1 << 32)).unwrap_or(id),
            2 => GameEntity::from_bits(bits + rows.len() as u64),
            _ => id,
        }
    }

    /// A component of this episode that is in `among`.
    pub fn kind_among(&mut self, among: Mask) -> usize {
        pick(&mut self.rng, self.plan.kinds & among)
    }

    pub fn any_kind(&mut self) -> usize {
        if self.rng.bool() { self.main_kind() } else { self.kind_among(Mask::MAX) }
    }

    pub fn main_kind(&mut self) -> usize {
        self.kind_among((1 << MAIN_KINDS) - 1)
    }

    /// A main component that any number of entities can have.
    pub fn free_kind(&mut self) -> usize {
        self.kind_among(((1 << MAIN_KINDS) - 1) & !EXCLUSIVE)
    }

    pub fn any_value(&mut self, kind: usize) -> u32 {
        if kind == Link::KIND {
            return link_to(self.any_entity());
        }
        fit(kind, if self.rng.bool() { self.rng.u32(..4) } else { self.rng.u32(..) })
    }

    pub fn any_condition(&mut self) -> Condition {
        condition(&mut self.rng, self.plan.kinds, 2)
    }
}

fn pick(rng: &mut Rng, kinds: Mask) -> usize {
    kinds_in(kinds).nth(rng.usize(..kinds.count_ones() as usize)).expect("there are that many")
}

pub fn condition(rng: &mut Rng, kinds: Mask, depth: u32) -> Condition {
    let terms = |rng: &mut Rng| {
        let count = [0, 1, 2, 2, 2, 2, 2, 2, 3, 3][rng.usize(..10)];
        (0..count).map(|_| condition(rng, kinds, depth - 1)).collect()
    };
    match rng.u32(..if depth == 0 { 4 } else { 9 }) {
        0..3 => {
            let among = if rng.bool() { kinds } else { kinds & ((1 << MAIN_KINDS) - 1) };
            Condition::Has(pick(rng, among))
        }
        3 => Condition::Not(condition(rng, kinds, depth.saturating_sub(1)).into()),
        4..8 => Condition::All(terms(rng)),
        _ => Condition::Any(terms(rng)),
    }
}
