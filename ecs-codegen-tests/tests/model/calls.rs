//! What the context's callbacks, listeners, subscribers and systems saw during one step.

use crate::components::GameEntity;
use crate::reference::Sent;
use ecs_core::GroupChange;
use std::cell::RefCell;
use std::collections::VecDeque;

/// A call to user code. `by` is the number that the test gave that watcher.
#[derive(Clone, Debug, PartialEq, Hash)]
pub enum Call {
    Group {
        by: u32,
        change: GroupChange,
        id: GameEntity,
        alive: bool,
        cause: Option<&'static str>,
        old: Option<u32>,
        new: Option<u32>,
    },
    /// A creation or a destruction, with the entity's `Age`.
    Lifecycle {
        by: u32,
        id: GameEntity,
        age: Option<u32>,
    },
    Listener {
        by: u32,
        id: GameEntity,
        value: Option<u32>,
    },
    Message {
        by: u32,
        message: Sent,
    },
    System {
        by: u32,
        batch: Vec<GameEntity>,
    },
}

#[derive(Default)]
pub struct CallLog {
    pub calls: Vec<Call>,
    /// The entities that callbacks' commands created.
    pub spawned: VecDeque<GameEntity>,
    /// How many more times a callback may queue commands. It ends every cascade.
    pub fuel: u32,
}

thread_local! {
    static CALL_LOG: RefCell<CallLog> = RefCell::default();
}

pub fn call_log<R>(work: impl FnOnce(&mut CallLog) -> R) -> R {
    CALL_LOG.with_borrow_mut(work)
}

pub fn record(call: Call) {
    call_log(|log| log.calls.push(call));
}

/// Takes one unit of fuel, if there is any.
pub fn burn(fuel: &mut u32) -> bool {
    fuel.checked_sub(1).map(|rest| *fuel = rest).is_some()
}
