//! A reactive entity-component-system in the style of Entitas.
//!
//! Its goals, in order:
//!
//! 1. **Nothing goes stale.** Every write reaches the groups, collectors, indices and listeners
//!    that watch it, and safe code cannot cause undefined behaviour.
//! 2. **The same operations give the same result**: ids and orders, in every run and on every
//!    platform, and again after a [restore](Store::restore).
//! 3. **Misuse is loud**, at compile time where it can be.
//! 4. **Speed.** What nobody watches costs next to nothing, and a reaction costs what changed.
//!
//! ```
//! use ecs_core::prelude::*;
//!
//! context!(pub Game);
//!
//! #[derive(Component)]
//! #[context(Game)]
//! pub struct Health(pub i32);
//!
//! #[reactive(added(Health))]
//! fn death(game: &mut GameContext, entities: &[GameEntity]) {
//!     for &id in entities {
//!         if game.entity(id).health().0 <= 0 {
//!             game.destroy(id);
//!         }
//!     }
//! }
//!
//! let mut game = GameContext::new();
//! let mut systems = Feature::new("combat").add(death);
//! let orc = game.create_entity().add_health(2).id();
//!
//! game.entity_mut(orc).replace_health(0);
//! systems.execute(&mut game);
//! assert!(!game.contains(orc));
//! ```
//!
//! # Where things are
//!
//! | For | See |
//! |---|---|
//! | Declaring a context | [`context!`], [`#[derive(Contexts)]`](macro@Contexts) |
//! | Declaring a component, and the methods that it generates | [`#[derive(Component)]`](macro@Component) |
//! | The built-in methods of `GameContext` | [`Store`], [`ContextApi`] |
//! | Those of `GameEntityRef` and `GameEntityMut` | [`EntityRef`], [`EntityMut`], [`EntityWrite`] |
//! | Loops | [`Query`], [`QueryMut`], [`Lookup`], [`Commands`] |
//! | Watching | [`Matcher`], [`Trigger`], [`Group`], [`Collector`], [`Index`] |
//! | Systems | [`System`], [`ReactiveSystem`], [`#[reactive]`](macro@reactive), [`Feature`] |
//! | Rollback and saves | [`Store::snapshot`], [`ContextsApi`], and `Store::save` |
//! | Around the systems | [`Store::send`], [`ChildOf`], [`ResourceCache`], [`FixedStep`] |
//! | Tools | [`Store::describe`], [`EntityRef::components`], [`Feature::info`], and the module `by_name` |
//!
//! Generated methods are documented in your own crate, on the type `Game`: run `cargo doc --open`
//! there. The compiler calls `GameContext` by its full name, `Game<Store<Game>>`.
//!
//! # Stability
//!
//! The traits for you to implement are [`System`], [`ReactiveSystem`], [`MultiReactiveSystem`],
//! [`ResourceLoader`] and, where the derive does not fit, [`Has`] and [`ContextSet`]. The others
//! are sealed or are implemented by the macros. Use them as bounds: they may gain items in any
//! release. What this reference does not show is private, even if it can be named.
//!
//! # Features
//!
//! None is on by default.
//!
//! | Feature | Adds |
//! |---|---|
//! | `parallel` | `par_for_each`, and systems that run at the same time, on rayon |
//! | `serde` | Saves, levels, checksums, differences, and access by name |
//! | `tracing` | A span for each system |
#![cfg_attr(docsrs, feature(doc_cfg))]

mod commands;
mod component;
mod context;
mod describe;
mod error;
mod hierarchy;
mod hint;
mod id;
mod marker;
mod matcher;
mod message;
mod origin;
mod panics;
mod query;
mod resource;
#[cfg(feature = "serde")]
mod save;
mod serial_list;
mod snapshot;
mod storage;
mod system;
mod trigger;
mod watch;
mod world;

pub use commands::{CommandTarget, Commands, NewEntity};
pub use component::{Component, ComponentInfo, Editable, Unique};
pub use context::{
    AnyContext, AnyContextMut, Bundle, Collector, ContextApi, ContextSet, EntityMut, EntityRef,
    EntityWrite, Group, GroupEvent, Has, Index, ListenerId, RemovedCollector, Store,
    SubscriptionId,
};
pub use describe::{
    AnyComponent, CollectorDescription, ComponentDescription, ContextDescription, GroupDescription,
    IndexDescription, IndexKind, PackDescription,
};
pub use ecs_derive::{Component, Contexts, context, reactive};
pub use error::Error;
pub use hierarchy::ChildOf;
pub use id::{AnyEntity, Entity};
pub use marker::{ClosureIn, Context, Local, Shared, Threading, ValueIn};
pub use matcher::{Matcher, MatcherApi};
pub use message::{Message, Reader};
#[cfg(feature = "parallel")]
pub use query::lend::{
    DataMut, DataRef, Inbox, Indexed, Outbox, QueryView, QueryViewIter, SystemParam, UniqueMut,
    UniqueRef,
};
pub use query::{
    ChunkData, EntityChunk, Lookup, LookupMut, Mut, Query, QueryData, QueryFilter, QueryIter,
    QueryMut, ReadOnlyData,
};
pub use resource::{ResourceCache, ResourceError, ResourceHandle, ResourceLoader};
#[cfg(feature = "serde")]
pub use save::{Difference, LoadOptions, LoadReport, Save, SaveError, SaveErrorKind, Skipped};
pub use snapshot::{ContextsApi, Snapshot};
#[cfg(feature = "parallel")]
pub use system::Schedule;
pub use system::{
    Failure, Feature, FixedStep, IntoSystem, LocalFeature, MultiReactiveSystem, ReactiveFn,
    ReactiveSystem, System, SystemHandle, SystemInfo, SystemKey, SystemKind, SystemStatistics,
    Triggers,
};
pub use trigger::Trigger;
pub use watch::GroupChange;

#[cfg(feature = "serde")]
pub mod by_name;
pub mod prelude;

#[doc(hidden)]
#[path = "private.rs"]
pub mod __private;

/// Calls a macro for each length of tuple, with each element's type parameter and position.
macro_rules! for_each_tuple {
    ($each:ident) => {
        $crate::for_each_tuple!($each [] T0 0, T1 1, T2 2, T3 3, T4 4, T5 5, T6 6, T7 7, T8 8, T9 9, T10 10, T11 11,);
    };
    ($each:ident [$($done:ident $at:tt,)*] $next:ident $position:tt, $($rest:tt)*) => {
        $each!($($done $at,)* $next $position);
        $crate::for_each_tuple!($each [$($done $at,)* $next $position,] $($rest)*);
    };
    ($each:ident [$($done:tt)*]) => {};
}
use for_each_tuple;
