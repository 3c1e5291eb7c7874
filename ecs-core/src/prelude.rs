//! What most programs need: `use ecs_core::prelude::*;`.

pub use crate::{
    Collector, Commands, Component, Contexts, Failure, Feature, FixedStep, Group, GroupChange,
    GroupEvent, Has, Index, ListenerId, LocalFeature, Matcher, MultiReactiveSystem, Mut,
    ReactiveSystem, Reader, RemovedCollector, Snapshot, SubscriptionId, System, Trigger, reactive,
};
pub use crate::{ContextApi as _, ContextsApi as _, EntityWrite as _, MatcherApi as _};
pub use crate::{DataMut, DataRef, Inbox, Indexed, Outbox, QueryView, UniqueMut, UniqueRef};
#[cfg(feature = "serde")]
pub use crate::{LoadOptions, SaveError};
pub use ecs_derive::context;
