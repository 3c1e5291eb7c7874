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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::matcher::Expr;
    use crate::storage::Cloner;
    use crate::storage::component::{Declared, info_of};
    use crate::{Component, Matcher, MatcherApi};
    use std::panic::{AssertUnwindSafe, catch_unwind};

    crate::context!(Game, crate = crate);

    #[derive(Component)]
    #[context(Game)]
    #[component(crate = crate)]
    struct Frozen;

    #[derive(Component)]
    #[context(Game)]
    #[component(crate = crate)]
    struct Burning;

    /// A matcher of `Frozen` as a plug-in makes it, whose own registry has given it `slot`.
    fn from_plug_in(slot: usize) -> Matcher<Game> {
        let copy =
            Box::leak(Box::new(Declared::<Game, Frozen>::new("frozen", "Frozen", Cloner::NONE)));
        copy.info.slot.store(slot as u32, Relaxed);
        let mut matcher = GameMatcher::of::<Frozen>();
        matcher.expr = Expr::has(&copy.info);
        matcher
    }

    #[test]
    fn a_matcher_from_another_registry_works_or_is_refused() {
        let mut game = GameContext::new();
        let id = game.create_entity().set_frozen(true).id();
        assert_eq!(game.entities(from_plug_in(info_of::<Game, Frozen>().slot())), [id]);

        let uses: [fn(&mut GameContext, Matcher<Game>, GameEntity); 5] = [
            |game, matcher, _| drop(game.entities(matcher)),
            |game, matcher, _| drop(game.get_group(matcher)),
            |game, matcher, _| drop(game.create_collector(matcher.added())),
            |game, matcher, _| _ = game.query::<GameEntity>().matching(matcher).count(),
            |game, matcher, id| _ = game.entity(id).matches(&matcher),
        ];
        for slot in [info_of::<Game, Burning>().slot(), 99] {
            for use_it in uses {
                let run = AssertUnwindSafe(|| use_it(&mut game, from_plug_in(slot), id));
                let message = catch_unwind(run).unwrap_err().downcast::<String>().unwrap();
                assert!(message.contains("`Frozen`") && message.contains("`cdylib`"), "{message}");
            }
        }
    }
}
