//! Lends disjoint parts of the contexts to systems that run at the same time.
//!
//! A [`Task`] is a function with its parameters' state, and each parameter makes [`Claim`]s. While
//! tasks run, no context changes but for the values in its pools, and two tasks whose claims clash
//! never overlap. All else that they do is written down, and carried out afterwards in [`Step`]s.

mod claim;
mod journal;
mod keyed;
mod param;
mod queued;
mod stage;
mod task;
mod view;
mod waits;

pub(crate) use claim::{Claims, Wait};
pub use keyed::{Indexed, UniqueMut, UniqueRef};
pub(crate) use param::Step;
pub use param::{DataMut, DataRef, SystemParam};
pub use queued::{Inbox, Outbox};
pub(crate) use stage::{Call, Ending, run_alone, run_together};
pub(crate) use task::{Task, TaskFn};
pub use view::{QueryView, QueryViewIter};
