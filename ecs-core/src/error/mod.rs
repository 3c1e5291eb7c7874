//! Why an operation was refused.

mod failure;
#[cfg(feature = "serde")]
pub(crate) mod save;

pub use failure::{Failure, Outcome};

use crate::{AnyEntity, ComponentInfo};
use std::borrow::Borrow;
use std::fmt;
use std::panic::Location;

/// Why an operation was refused. A refused operation has changed nothing, but the commands or
/// systems that ran before it stay done.
///
/// The `try_` methods return it; their twins panic with the same message. That includes the cause,
/// so there is no [`source`](std::error::Error::source).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// The entity has been destroyed.
    #[non_exhaustive]
    Dead {
        /// What was attempted, as a verb.
        action: &'static str,
        /// The stale id.
        entity: AnyEntity,
        /// The component concerned, if any.
        component: Option<&'static ComponentInfo>,
    },
    /// The entity already has the component.
    #[non_exhaustive]
    AlreadyPresent {
        /// The entity.
        entity: AnyEntity,
        /// The component.
        component: &'static ComponentInfo,
    },
    /// The entity lacks the component, or no entity holds the unique.
    #[non_exhaustive]
    Missing {
        /// What was attempted, as a verb.
        action: &'static str,
        /// The entity; `None` for a unique that was asked of the context.
        entity: Option<AnyEntity>,
        /// The component.
        component: &'static ComponentInfo,
    },
    /// A unique component would get a second holder.
    #[non_exhaustive]
    UniqueTaken {
        /// The entity that would get it; `None` if it was yet to be created.
        entity: Option<AnyEntity>,
        /// The entity that has it; `None` if that is another one of the same batch.
        holder: Option<AnyEntity>,
        /// The component.
        component: &'static ComponentInfo,
    },
    /// A primary key would get a second holder.
    #[non_exhaustive]
    DuplicateKey {
        /// The entity that would get it; `None` if it was yet to be created.
        entity: Option<AnyEntity>,
        /// The entity that has it; `None` if that is another one of the same batch.
        holder: Option<AnyEntity>,
        /// The component.
        component: &'static ComponentInfo,
        /// The key, if it is `Debug`.
        key: Option<Box<str>>,
    },
    /// `single` found two or more entities.
    #[non_exhaustive]
    NotSingle {
        /// How many there are.
        count: usize,
        /// The matcher of the group or index.
        matcher: String,
    },
    /// A component would have to be copied, and is not `Clone`.
    #[non_exhaustive]
    NotClone {
        /// The entity being cloned; `None` for a snapshot.
        entity: Option<AnyEntity>,
        /// The component.
        component: &'static ComponentInfo,
    },
    /// One entity was given as both halves of a pair.
    #[non_exhaustive]
    SameEntity {
        /// The entity.
        entity: AnyEntity,
    },
    /// A new parent would close a cycle in the hierarchy.
    #[non_exhaustive]
    OwnAncestor {
        /// The entity that would get the parent.
        child: AnyEntity,
        /// That entity itself, or one of its descendants.
        parent: AnyEntity,
    },
    /// A relation would lead to an entity that is not alive.
    #[non_exhaustive]
    DeadTarget {
        /// The entity that would get it; `None` if it was yet to be created.
        entity: Option<AnyEntity>,
        /// The component.
        component: &'static ComponentInfo,
        /// The stale id.
        target: AnyEntity,
    },
    /// An `acyclic` relation would close a cycle.
    #[non_exhaustive]
    RelationCycle {
        /// The entity that would get it.
        entity: AnyEntity,
        /// The component.
        component: &'static ComponentInfo,
        /// That entity itself, or one whose relations lead to it.
        target: AnyEntity,
    },
    /// A component would be removed while another requires it.
    #[non_exhaustive]
    Required {
        /// The entity.
        entity: AnyEntity,
        /// The component that must stay.
        component: &'static ComponentInfo,
        /// The one that requires it.
        by: &'static ComponentInfo,
    },
    /// A prefab would have no entity.
    #[non_exhaustive]
    EmptyPrefab,
    /// A pack cannot be kept, by itself or beside another.
    #[non_exhaustive]
    PackConflict {
        /// The pack that was asked for.
        pack: String,
        /// What stands in its way.
        reason: String,
    },
    /// A pool cannot be sorted, because a pack names it.
    #[non_exhaustive]
    Packed {
        /// The component.
        component: &'static ComponentInfo,
    },
    /// The removed values of a component are being collected already.
    #[non_exhaustive]
    AlreadyCollected {
        /// The component.
        component: &'static ComponentInfo,
    },
    /// Nothing returns this: any loop may write any component, whoever watches it.
    #[non_exhaustive]
    NeedsForEach {
        /// The component.
        component: &'static ComponentInfo,
    },
    /// No system or feature has this name.
    #[non_exhaustive]
    UnknownSystem {
        /// The name.
        name: Box<str>,
        /// The path of the feature that gave it to `before` or `after`, if one did.
        wanted_by: Option<Box<str>>,
        /// The paths that there are.
        known: Box<[String]>,
    },
    /// Several systems or features have this name.
    #[non_exhaustive]
    AmbiguousSystem {
        /// The name.
        name: Box<str>,
        /// Their paths.
        paths: Box<[String]>,
    },
    /// No order satisfies every `before` and `after`.
    #[non_exhaustive]
    OrderCycle {
        /// The constraints that contradict each other, in words.
        steps: Box<[String]>,
    },
    /// A feature was asked to remove itself.
    #[non_exhaustive]
    Outermost {
        /// Its name.
        name: Box<str>,
    },
    /// A function's parameters conflict with each other, or ask for what cannot exist.
    #[non_exhaustive]
    SystemRefused {
        /// Its name.
        name: Box<str>,
        /// What is wrong, in words.
        reason: Box<str>,
    },
    /// A system returned an error. What it had done by then, and the systems before it, stays done.
    #[non_exhaustive]
    SystemFailed {
        /// The system's [path](crate::SystemInfo::path).
        path: Box<str>,
        /// The phase, such as `execute`.
        phase: &'static str,
        /// What it returned.
        cause: Failure,
    },
    /// A save could not be written or loaded.
    #[cfg(feature = "serde")]
    Save(crate::SaveError),
    /// A queued command was refused.
    #[non_exhaustive]
    Command {
        /// The line that queued it.
        queued_at: &'static Location<'static>,
        /// Why it was refused.
        cause: Box<Error>,
    },
}

impl Error {
    #[cold]
    #[inline(never)]
    #[track_caller]
    pub(crate) fn raise(&self) -> ! {
        panic!("{self}")
    }
}

/// Turns a refusal into a panic at the user's line.
pub(crate) trait OrRaise<T> {
    fn or_raise(self) -> T;
}

impl<T, E: Borrow<Error>> OrRaise<T> for Result<T, E> {
    #[inline(always)]
    #[track_caller]
    fn or_raise(self) -> T {
        match self {
            Ok(value) => value,
            Err(error) => error.borrow().raise(),
        }
    }
}

/// An entity, or the words to use in its absence.
struct Or(Option<AnyEntity>, &'static str);

impl fmt::Display for Or {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Some(entity) => write!(f, "{entity:?}"),
            None => f.write_str(self.1),
        }
    }
}

const NEW: &str = "a new entity";
const SIBLING: &str = "another entity of the batch";

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Dead { action, entity, component } => {
                write!(f, "cannot {action} ")?;
                if let Some(component) = component {
                    write!(f, "`{component}` on ")?;
                }
                write!(
                    f,
                    "{entity:?}: it is not alive (destroyed, or from another context); \
                     check with `contains`, or use `try_entity`, `try_entity_mut` or `try_destroy`"
                )
            }
            Self::AlreadyPresent { entity, component } => write!(
                f,
                "cannot add `{component}` to {entity:?}: it already has one; use `{}` to overwrite it",
                component.replacer()
            ),
            Self::Missing { action, entity: Some(entity), component } => write!(
                f,
                "cannot {action} `{component}` on {entity:?}: it has none; \
                 add it first, or check with `{}`",
                component.checker()
            ),
            Self::Missing { action, entity: None, component } => write!(
                f,
                "cannot {action} the unique `{component}`: no entity holds it; \
                 set it first, or check with `{}`",
                component.checker()
            ),
            Self::UniqueTaken { entity, holder, component } => write!(
                f,
                "cannot add `{component}` to {}: it is unique, and {} already holds it; \
                 remove it there first, or use `{}` on the holder or the context",
                Or(*entity, NEW),
                Or(*holder, SIBLING),
                component.replacer()
            ),
            Self::DuplicateKey { entity, holder, component, key } => {
                write!(f, "cannot give `{component}` to {}: its primary key ", Or(*entity, NEW))?;
                if let Some(key) = key {
                    write!(f, "{key} ")?;
                }
                write!(
                    f,
                    "already belongs to {}; choose another key, remove that one first, \
                     or use `#[index]` to let entities share keys",
                    Or(*holder, SIBLING)
                )
            }
            Self::NotSingle { count, matcher } => write!(
                f,
                "cannot pick the single entity of `{matcher}`: there are {count}; \
                 read them all with `entities` or `get`"
            ),
            Self::NotClone { entity: Some(entity), component } => write!(
                f,
                "cannot clone {entity:?}: its `{component}` is not `Clone`; derive `Clone` for it"
            ),
            Self::NotClone { entity: None, component } => write!(
                f,
                "cannot take a snapshot: `{component}` is in use and is not `Clone`; derive `Clone` \
                 for it, or leave it out with `#[component(transient)]`"
            ),
            Self::SameEntity { entity } => {
                write!(f, "cannot borrow {entity:?} twice as a pair; compare the two ids first")
            }
            Self::OwnAncestor { child, parent } if child == parent => {
                write!(f, "cannot make {child:?} its own parent; compare the two ids first")
            }
            Self::OwnAncestor { child, parent } => write!(
                f,
                "cannot make {child:?} a child of its own descendant {parent:?}: that would be a \
                 cycle; call `clear_parent` on the descendant first, or use `try_set_parent`"
            ),
            Self::DeadTarget { entity, component, target } => write!(
                f,
                "cannot give `{component}` to {}: its target {target:?} is not alive (destroyed, \
                 or from another context); check with `contains`, or queue it in `Commands`, \
                 which skips it",
                Or(*entity, NEW)
            ),
            Self::RelationCycle { entity, component, target } => write!(
                f,
                "cannot give `{component}` to {entity:?}: its target {target:?} leads back to it, \
                 and the relation is `acyclic`; remove a relation of that cycle first, or use \
                 `try_replace`"
            ),
            Self::Required { entity, component, by } => write!(
                f,
                "cannot remove `{component}` from {entity:?}: its `{by}` requires it; \
                 remove `{by}` first"
            ),
            Self::EmptyPrefab => {
                f.write_str("cannot make a prefab of no entities; give at least one id")
            }
            Self::PackConflict { pack, reason } => write!(f, "cannot pack `{pack}`: {reason}"),
            Self::Packed { component } => write!(
                f,
                "cannot sort `{component}`: a pack names it; \
                 name it in the matcher of `pack_matching`, which leaves its order free"
            ),
            Self::AlreadyCollected { component } => write!(
                f,
                "cannot collect the removed values of `{component}` twice: each value can go to \
                 one place only; clone the first handle, or drop it"
            ),
            Self::NeedsForEach { component } => write!(
                f,
                "cannot lend `{component}` mutably for an unknown time: an index or a group \
                 callback must see each new value; use `for_each` in place of `for` or `iter`, \
                 or `update` in place of `lookup_mut`"
            ),
            Self::UnknownSystem { name, wanted_by, known } => {
                match wanted_by {
                    Some(path) => write!(f, "cannot place `{path}` relative to `{name}`")?,
                    None => write!(f, "cannot find `{name}`")?,
                }
                write!(
                    f,
                    ": there is no such system or feature; there are `{}`",
                    known.join("`, `")
                )
            }
            Self::AmbiguousSystem { name, paths } => write!(
                f,
                "cannot tell which system or feature `{name}` means: `{}`; give more of its path",
                paths.join("` or `")
            ),
            Self::OrderCycle { steps } => write!(
                f,
                "cannot order the systems: {}; a feature runs as one block, so drop a `before` \
                 or an `after`, or split a feature",
                steps.join(", and ")
            ),
            Self::Outermost { name } => {
                write!(f, "cannot remove `{name}` from itself; call its `tear_down`, and drop it")
            }
            Self::SystemRefused { name, reason } => {
                write!(f, "cannot add the system `{name}`: {reason}")
            }
            Self::SystemFailed { path, phase, cause } => {
                write!(f, "system `{path}` failed in `{phase}`: {cause}")
            }
            #[cfg(feature = "serde")]
            Self::Save(error) => error.fmt(f),
            Self::Command { queued_at, cause } => write!(f, "{cause} (queued at {queued_at})"),
        }
    }
}

impl std::error::Error for Error {}
