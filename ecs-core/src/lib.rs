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
//! | Making entities from others, or from a file | [`prefab::Prefab`] |
//! | Loops | [`Query`], [`QueryMut`], [`Lookup`], [`Commands`] |
//! | Watching | [`Matcher`], [`Trigger`], [`Group`], [`Collector`], [`Index`] |
//! | What is near | [`spatial::SpatialIndex`] |
//! | Systems | [`System`], [`ReactiveSystem`], [`#[reactive]`](macro@reactive), [`Feature`] |
//! | Rollback and saves | [`Store::snapshot`], [`ContextsApi`], and `Store::save` |
//! | Undo, views that follow a rollback, and replicas | The module `delta` |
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
//! | `parallel` | `par_for_each`, and features whose systems run at the same time, on rayon |
//! | `serde` | Saves, levels, checksums, differences, deltas, and access by name |
//! | `tracing` | A span for each system |
#![cfg_attr(docsrs, feature(doc_cfg))]

// The layers, from the bottom up. Each imports only those before it.
mod base;

mod storage;

mod error;

mod matcher;

mod watch;

mod world;

mod context;

mod query;

#[cfg(feature = "serde")]
mod save;

#[cfg(feature = "serde")]
pub mod by_name;

mod system;

pub mod testing;

mod ext;

pub use base::id::{AnyEntity, Entity};
pub use base::marker::{ClosureIn, Context, Local, Shared, Threading, ValueIn};
pub use context::commands::{CommandTarget, Commands, NewEntity};
pub use context::describe::{
    AnyComponent, ComponentDescription, ContextDescription, PackDescription,
};
pub use context::snapshot::{AnySnapshot, Snapshot};
pub use context::{
    AnyContext, AnyContextMut, Bundle, Collector, ContextSet, EntityMut, EntityRef, EntityWrite,
    Group, GroupEvent, Has, Index, ListenerId, RemovedCollector, Store, SubscriptionId,
};
pub use ecs_derive::{Bundle, Component, Contexts, context, reactive};
#[cfg(feature = "serde")]
pub use error::save::{SaveError, SaveErrorKind};
pub use error::{Error, Failure};
#[cfg(feature = "serde")]
pub use ext::delta;
pub use ext::hierarchy::ChildOf;
pub use ext::message::{Inbox, Outbox};
pub use ext::message::{Message, Reader};
pub use ext::resource::{ResourceCache, ResourceError, ResourceHandle, ResourceLoader};
pub use ext::{prefab, relation, spatial};
pub use matcher::trigger::Trigger;
pub use matcher::{Matcher, MatcherApi};
pub use query::param::{
    DataMut, DataRef, Indexed, QueryView, QueryViewIter, SystemParam, UniqueMut, UniqueRef,
};
pub use query::{
    ChunkData, EntityChunk, Lookup, LookupMut, Mut, Query, QueryData, QueryFilter, QueryIter,
    QueryMut, ReadOnlyData,
};
#[cfg(feature = "serde")]
pub use save::{Difference, LoadOptions, LoadReport, Save, Skipped};
pub use storage::component::{Component, ComponentInfo, Editable, Unique};
#[cfg(feature = "parallel")]
pub use system::Schedule;
pub use system::{
    ContextApi, ContextsApi, Feature, FixedStep, IntoSystem, LocalFeature, MultiReactiveSystem,
    ReactiveFn, ReactiveParamFn, ReactiveSystem, System, SystemHandle, SystemInfo, SystemKey,
    SystemKind, SystemStatistics, SystemTurn, Triggers,
};
pub use watch::{CollectorDescription, GroupChange, GroupDescription, IndexDescription, IndexKind};

pub mod prelude;

#[cfg(test)]
mod plug_in_tests;

#[doc(hidden)]
#[path = "private.rs"]
pub mod __private;
