//! The operations. Each makes a call on the context, tells the model, and compares the answers.

mod bulk;
mod commands;
#[cfg(feature = "serde")]
mod deltas;
mod entity;
mod hierarchy;
mod layout;
mod loops;
mod messages;
mod prefabs;
#[cfg(feature = "serde")]
mod saves;
mod snapshots;
mod spatial;
mod systems;
mod watchers;

pub use snapshots::Saved;
pub use watchers::{INDEX_KEYS, index_keys};

use crate::components::Game;
use crate::episode::Episode;
use crate::kinds::Drain;
use crate::ledger::{Key, Site};
use ecs_core::prelude::*;
use std::collections::BTreeMap;
use systems::Attached;

/// The handles of the watchers, under the same keys as in the model.
#[derive(Default)]
pub struct Handles {
    pub groups: Vec<Group<Game>>,
    pub collectors: BTreeMap<u32, Collector<Game>>,
    pub indices: BTreeMap<u32, Index<Game, Key>>,
    spatial: BTreeMap<u32, spatial::Spatial>,
    pub removed: BTreeMap<usize, Drain>,
    pub readers: BTreeMap<u32, Box<dyn messages::AnyReader>>,
    pub commands: Commands<Game>,
    subscriptions: BTreeMap<u32, SubscriptionId<Game>>,
    subscribers: BTreeMap<u32, SubscriptionId<Game>>,
    listeners: BTreeMap<u32, ListenerId<Game>>,
    reactive: Vec<Attached>,
    events: Option<Attached>,
    last_number: u32,
    #[cfg(feature = "serde")]
    file: Option<saves::File>,
    #[cfg(feature = "serde")]
    journals: BTreeMap<u32, deltas::Follower>,
}

impl Handles {
    pub fn features(&mut self) -> impl Iterator<Item = &mut Attached> {
        self.reactive.iter_mut().chain(&mut self.events)
    }

    /// How many counted values the replicas have.
    pub fn counted(&self) -> isize {
        #[cfg(feature = "serde")]
        return self.journals.values().map(|follower| follower.counted).sum();
        #[cfg(not(feature = "serde"))]
        0
    }

    fn next_number(&mut self) -> u32 {
        self.last_number += 1;
        self.last_number
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    /// It changes only what a restore puts back.
    Contents,
    /// It makes or ends a watcher or a pack, or loads a save. Many episodes do without it.
    Setup,
    Snapshots,
}

pub struct Operation {
    pub run: fn(&mut Episode),
    pub weight: usize,
    pub scope: Scope,
    /// Where a panic may be planted.
    pub sites: &'static [Site],
}

const WRITES: &[Site] = &[Site::Drop, Site::Key, Site::Callback];
const CLOSURES: &[Site] = &[Site::Closure, Site::Drop, Site::Key, Site::Callback];

const fn contents(weight: usize, sites: &'static [Site], run: fn(&mut Episode)) -> Operation {
    Operation { run, weight, scope: Scope::Contents, sites }
}

const fn setup(weight: usize, run: fn(&mut Episode)) -> Operation {
    Operation { run, weight, scope: Scope::Setup, sites: &[] }
}

const fn on_snapshots(weight: usize, run: fn(&mut Episode)) -> Operation {
    Operation { run, weight, scope: Scope::Snapshots, sites: &[] }
}

impl Operation {
    pub const POPULATE: Self = contents(0, &[], bulk::populate);
    pub const REPEAT: Self = contents(3, &[], loops::repeat);
    pub const LOOK: Self = contents(2, &[], |episode| {
        episode.say(format_args!("look at every order"));
        episode.observe(&episode.orders());
    });
}

pub static OPERATIONS: &[Operation] = &[
    contents(14, WRITES, entity::create),
    contents(8, WRITES, entity::destroy),
    contents(50, WRITES, entity::write),
    contents(10, &[Site::Closure, Site::Key, Site::Callback], entity::update),
    contents(12, CLOSURES, entity::convenience),
    contents(4, CLOSURES, entity::unique),
    contents(3, &[Site::Clone, Site::Key, Site::Callback], entity::clone),
    contents(4, CLOSURES, bulk::create_batch),
    contents(3, &[Site::Clone, Site::Key, Site::Callback], prefabs::spawn),
    contents(3, CLOSURES, bulk::destroy_batch),
    contents(1, WRITES, bulk::clear),
    contents(3, WRITES, bulk::sprinkle),
    contents(6, CLOSURES, commands::apply),
    contents(14, CLOSURES, loops::query_mut),
    Operation::REPEAT,
    contents(1, &[], loops::calm_down),
    contents(3, &[], loops::read),
    contents(3, &[], loops::lookup_mut),
    contents(2, &[], loops::beside_unique),
    contents(4, CLOSURES, loops::update_pair),
    contents(3, &[], layout::capacity),
    contents(8, &[], watchers::use_collector),
    contents(3, &[], watchers::drain_removed),
    contents(10, CLOSURES, systems::run_reactive),
    contents(5, &[Site::Listener], systems::run_events),
    contents(2, &[], systems::switch),
    contents(2, WRITES, systems::clean_up),
    contents(12, WRITES, hierarchy::change),
    contents(5, &[], messages::send),
    contents(4, &[], messages::deliver),
    contents(3, &[], messages::read),
    Operation::LOOK,
    setup(2, layout::pack),
    Operation { sites: &[Site::Closure], ..setup(2, layout::sort) },
    setup(2, watchers::group),
    setup(4, watchers::collector),
    setup(3, watchers::subscription),
    Operation { sites: &[Site::Key], ..setup(2, watchers::index) },
    setup(2, spatial::index),
    setup(2, watchers::collect_removed),
    setup(2, systems::reactive),
    setup(5, systems::listener),
    setup(3, messages::reader),
    setup(3, messages::subscriber),
    on_snapshots(2, snapshots::take),
    on_snapshots(2, snapshots::restore),
    on_snapshots(2, snapshots::replay),
    #[cfg(feature = "serde")]
    setup(2, saves::load),
    #[cfg(feature = "serde")]
    setup(3, deltas::journal),
    #[cfg(feature = "serde")]
    setup(12, deltas::drain),
    #[cfg(feature = "serde")]
    setup(1, saves::load_after_two_pasts),
    #[cfg(feature = "serde")]
    on_snapshots(2, saves::load_exactly),
];
