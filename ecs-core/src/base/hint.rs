//! Hints to the optimiser.

/// Tells the compiler to give its registers and its straight path to the other branch.
#[cold]
#[inline(always)]
pub(crate) fn unlikely() {}
