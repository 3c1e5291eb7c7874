//! The first half of a drain, which needs the context and runs user code.
//!
//! One touch log notes creations and destructions, and one for each component notes its holders.
//! A capture copies what they have noted, and clears them only once all of that has succeeded.

use super::Capture;
use super::followed::{Followed, Spare};
use crate::storage::{Entities, Storage};
use crate::watch::{Handle, TouchScope, Touched};
use crate::world::World;
use crate::{ComponentInfo, SaveError};
use std::mem;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

const WHAT: &str = "journal";

type Choice = Box<dyn Fn(&'static ComponentInfo) -> bool + Send>;

pub(super) struct Follower {
    /// No other journal of this process has it.
    pub identity: u64,
    /// How many captures it has made that were not empty.
    pub captures: u64,
    /// If there is none, all components that are not transient are followed.
    choices: Vec<Choice>,
    /// How many of the context's components `followed` has been chosen from.
    known: usize,
    /// Both by name.
    followed: Vec<Followed>,
    components: Arc<[&'static ComponentInfo]>,
    lifecycle_log: Handle,
    spare: Spare,
}

/// Beyond this many touches, looking at all `len` holders costs little more than at those.
fn most_touches(len: usize, storage: &Storage) -> usize {
    (len / 4).max(storage.entities().extent() / 64).max(16)
}

impl Follower {
    pub fn new(world: &mut World) -> Self {
        static JOURNALS: AtomicU64 = AtomicU64::new(0);
        world.sweep();
        let scope = TouchScope { structure: vec![], values: vec![], lifecycle: true };
        Self {
            identity: JOURNALS.fetch_add(1, Ordering::Relaxed),
            captures: 0,
            choices: Vec::new(),
            known: 0,
            followed: Vec::new(),
            components: Arc::default(),
            lifecycle_log: world.watch.add_touch_log(&mut world.storage, scope, Box::new(())),
            spare: Spare::default(),
        }
    }

    pub fn is_of(&self, world: &World) -> bool {
        self.lifecycle_log.is_of(world.watch.token())
    }

    pub fn choose(&mut self, choice: Choice) {
        self.choices.push(choice);
        self.known = 0;
    }

    /// Takes account of new choices, and of components that have registered late.
    fn follow_chosen(&mut self, world: &mut World) {
        world.add_new_pools();
        let is_chosen = |component: &'static ComponentInfo| match &self.choices[..] {
            _ if component.derived => false,
            [] => !component.transient,
            choices => choices.iter().any(|choice| choice(component)),
        };
        let pools = world.storage.pools_by_name().map(|(_, pool)| pool.info());
        let chosen: Vec<_> = pools.filter(|&component| is_chosen(component)).collect();
        let earlier = mem::take(&mut self.followed).into_iter();
        let mut earlier = earlier.filter(|it| chosen.contains(&it.component)).peekable();
        for &component in &chosen {
            self.followed.push(earlier.next_if(|it| it.component == component).unwrap_or_else(
                || {
                    let slots = vec![component.slot()];
                    let scope =
                        TouchScope { structure: slots.clone(), values: slots, lifecycle: false };
                    let log = world.watch.add_touch_log(&mut world.storage, scope, Box::new(()));
                    Followed::new(component, log)
                },
            ));
        }
        (self.components, self.known) = (chosen.into(), world.storage.pools().len());
    }

    /// After an error or a panic, the next capture still has all that this one would have had.
    #[track_caller]
    pub fn capture(&mut self, world: &mut World) -> Result<Capture, SaveError> {
        let lifecycle_log = world.watch.key_of(&self.lifecycle_log, WHAT);
        world.sweep();
        if self.known != world.storage.pools().len() {
            self.follow_chosen(world);
        }
        let (World { storage, watch, name, .. }, mut written) = (world, Vec::new());
        for followed in &mut self.followed {
            let touched = watch.touches(watch.key_of(&followed.touch_log, WHAT));
            if !matches!(touched, Touched::Indices([])) {
                let values = followed.capture(touched, storage, &mut self.spare);
                written.push(values.map_err(|it| it.in_context(name).during("drain a journal,"))?);
            }
        }
        let mut captured = written.iter().map(|written| written.component).peekable();
        let was_captured =
            |followed: &&Followed| captured.next_if_eq(&followed.component).is_some();
        for Followed { component, touch_log, .. } in self.followed.iter().filter(was_captured) {
            let most = most_touches(storage.pools()[component.slot()].len(), storage);
            watch.clear_touches(watch.key_of(touch_log, WHAT), most);
        }
        written.shrink_to_fit();
        let (touched, extent) = (watch.touches(lifecycle_log), storage.entities().extent());
        let capture = Capture {
            journal: self.identity,
            number: self.captures,
            followed: Arc::clone(&self.components),
            generations: generations(touched, storage.entities()),
            has_all_generations: matches!(touched, Touched::All),
            extent,
            written,
        };
        watch.clear_touches(lifecycle_log, most_touches(extent, storage));
        if capture.has_all_generations {
            // Many entities may have gone, and their pages with them.
            self.spare.pages = Vec::new();
        }
        self.captures += u64::from(!capture.is_empty());
        Ok(capture)
    }
}

fn generations(touched: Touched<'_>, entities: &Entities) -> Vec<(u32, u32)> {
    let at = |index: u32| (index, entities.generations().get(index as usize).map_or(0, |&it| it));
    match touched {
        Touched::Indices(indices) => indices.iter().copied().map(at).collect(),
        Touched::All => (0..entities.extent() as u32).map(at).collect(),
    }
}
