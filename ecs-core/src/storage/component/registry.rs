//! Gives each component its slot: the only global state, and none of it is observable.
//!
//! `inventory` lists the components before `main`. One that it misses registers on first use.

use super::ComponentInfo;
use super::info::UNASSIGNED;
use indexmap::IndexMap;
use std::any::TypeId;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

/// What the derive submits to `inventory`.
#[derive(Debug)]
pub struct Registration(pub(super) &'static ComponentInfo);

inventory::collect!(Registration);

/// For each context, its components by type. A component's position is its slot.
#[derive(Default)]
struct Registry(IndexMap<TypeId, IndexMap<TypeId, &'static ComponentInfo>>);

impl Registry {
    fn add(&mut self, info: &'static ComponentInfo) -> u32 {
        let entry = self.0.entry((info.context)()).or_default().entry(info.value.id());
        let slot = u32::try_from(entry.index()).ok().filter(|&slot| slot != UNASSIGNED);
        let slot = slot.expect("there are fewer than 2^32 component types");
        entry.or_insert(info);
        info.slot.store(slot, Relaxed);
        slot
    }
}

fn lock() -> MutexGuard<'static, Registry> {
    static REGISTRY: LazyLock<Mutex<Registry>> = LazyLock::new(|| {
        let mut registry = Registry::default();
        for Registration(info) in inventory::iter::<Registration> {
            registry.add(info);
        }
        Mutex::new(registry)
    });
    REGISTRY.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cold]
pub(super) fn register(info: &'static ComponentInfo) -> u32 {
    lock().add(info)
}

/// The components of `context` that are known so far, by slot.
pub(crate) fn components(context: TypeId) -> Vec<&'static ComponentInfo> {
    lock().0.get(&context).map(|known| known.values().copied().collect()).unwrap_or_default()
}

/// For a component whose slot is not its pool's position. Each copy of this crate in a process has
/// a registry of its own, and two may give different slots.
#[cold]
pub(crate) fn foreign(info: &ComponentInfo) -> ! {
    panic!(
        "cannot use `{info}` here: it belongs to another context, or to another copy of ecs-core, \
         such as the one in a `cdylib` plug-in; link the plug-in into the program, or let it reach \
         the context only through functions of the program"
    )
}
