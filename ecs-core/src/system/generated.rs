//! The systems behind `cleanup = ..` and `event(..)`, and the report when they are missing.
//!
//! They ask the context what there is to do each time that they run, so they also serve
//! components that registered after they were made.

use super::node::{Collecting, Flushing, Node, Phase, Ran};
use super::{SystemInfo, SystemKind};
use crate::watch::Handle;
use crate::world::World;
use crate::{ContextApi, Feature};

struct CleanupSystems(Option<Handle>);

impl<W: ContextApi> Node<W> for CleanupSystems {
    fn attach(&mut self, context: &mut W, _: &mut SystemInfo) {
        let world = context.world_mut();
        let renewed = || {
            world
                .cleanup_systems
                .upgrade()
                .unwrap_or_else(|| Handle::unwatched(world.watch.token(), 0))
        };
        world.cleanup_systems = self.0.get_or_insert_with(renewed).downgrade();
    }

    fn run(&mut self, phase: Phase, context: &mut W, _: &mut SystemInfo) -> Ran {
        if phase == Phase::Cleanup {
            context.world_mut().clean_up();
        }
        Ok(())
    }
}

struct EventSystems(Option<Handle>);

impl EventSystems {
    fn own<'a>(&self, world: &'a mut World) -> &'a mut World {
        self.0.iter().for_each(|handle| _ = world.watch.key_of(handle, "feature"));
        world
    }
}

impl<W: ContextApi> Node<W> for EventSystems {
    fn attach(&mut self, context: &mut W, _: &mut SystemInfo) {
        let world = context.world_mut();
        self.0.get_or_insert_with(|| world.watch.attach_events(&mut world.storage));
    }

    fn run(&mut self, phase: Phase, context: &mut W, _: &mut SystemInfo) -> Ran {
        if phase == Phase::Execute {
            let world = self.own(context.world_mut());
            world.watch.deliver_events(&world.storage);
        }
        Ok(())
    }

    fn collecting(&mut self, action: Collecting, context: &mut W) {
        let World { storage, watch, .. } = self.own(context.world_mut());
        for collector in watch.event_collectors() {
            match action {
                Collecting::Clear | Collecting::Discard => watch.clear_collector(collector),
                _ => watch.set_collecting(storage, collector, action == Collecting::Activate),
            }
        }
    }
}

pub(crate) fn cleanup_systems<W: ContextApi>() -> Feature<W> {
    let info = SystemInfo::new("clean_up", SystemKind::Plain);
    Feature::new("cleanup_systems").add_node(Box::new(Flushing(CleanupSystems(None))), info)
}

pub(crate) fn event_systems<W: ContextApi>() -> Feature<W> {
    let info = SystemInfo::new("call_listeners", SystemKind::Plain);
    Feature::new("event_systems").add_node(Box::new(Flushing(EventSystems(None))), info)
}

/// Says, once for each context, that its cleanup components or its listeners have no system.
pub(super) fn report_missing_systems(world: &mut World) {
    let name = world.name;
    if !world.warned_of_cleanup
        && world.cleanup_systems.has_ended()
        && let Some(component) = world.next_to_clean(None)
    {
        world.warned_of_cleanup = true;
        eprintln!(
            "warning: `{component}` has a `cleanup` option, but no system cleans it up; \
             add `.add({name}Context::cleanup_systems())` to a feature"
        );
    }
    if !world.warned_of_events && world.watch.has_unheard_listeners() {
        world.warned_of_events = true;
        eprintln!(
            "warning: a `{name}` context has listeners, but no system calls them; \
             add `.add({name}Context::event_systems())` to a feature"
        );
    }
}
