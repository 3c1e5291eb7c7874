//! Shares a tool between its owner and the features that call it after each system.

use std::ops::ControlFlow;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ecs_core::{AnyContextMut, SystemHandle, SystemTurn};

use crate::game::Systems;

/// Hands some contexts to a visitor, one by one.
pub(crate) type Visit<'a> = &'a mut dyn FnMut(&mut dyn FnMut(AnyContextMut<'_>));

pub(crate) trait Observer: Send + 'static {
    /// Returns whether it wants to be called again.
    fn after_turn(&mut self, turn: &mut SystemTurn<'_>) -> bool;
}

/// Once this is dropped, the features forget the tool at their next phase.
pub(crate) struct Observing<T> {
    tool: Arc<Mutex<T>>,
    features: Vec<SystemHandle>,
}

fn lock<T>(tool: &Mutex<T>) -> MutexGuard<'_, T> {
    tool.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<T: Observer> Observing<T> {
    pub(crate) fn new(tool: T) -> Self {
        Self { tool: Arc::new(Mutex::new(tool)), features: Vec::new() }
    }

    pub(crate) fn lock(&self) -> MutexGuard<'_, T> {
        lock(&self.tool)
    }

    /// Has the feature call the tool, unless it does already.
    pub(crate) fn attach(&mut self, systems: &mut dyn Systems) {
        let feature = systems.tree().handle();
        if self.features.contains(&feature) {
            return;
        }
        self.features.push(feature);
        let tool = Arc::downgrade(&self.tool);
        systems.add_observer(Box::new(move |turn| match tool.upgrade() {
            Some(tool) if lock(&tool).after_turn(turn) => ControlFlow::Continue(()),
            _ => ControlFlow::Break(()),
        }));
    }
}
