//! The parameters of systems, which borrow disjoint parts of the contexts.
//!
//! Each parameter makes [`Claim`](claim::Claim)s. While systems with parameters run, no context
//! changes but for the values in its pools, and two whose claims clash never overlap. All else that
//! they do is written down, and carried out afterwards in [`Step`](lend::Step)s.

mod batch;
pub(crate) mod claim;
mod commands;
#[cfg(feature = "parallel")]
pub(crate) mod hold;
mod keyed;
pub(crate) mod lend;
mod view;
mod write_log;

pub use batch::Batch;
pub use keyed::{Indexed, UniqueMut, UniqueRef};
pub use lend::{DataMut, DataRef, SystemParam};
pub use view::{QueryView, QueryViewIter};
