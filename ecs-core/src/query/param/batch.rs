//! The batch of a reactive function that takes parameters.

use super::claim::Claim;
use super::lend::{Lend, Loan};
use crate::{Context, Entity};

/// The first parameter of the closure that `#[reactive]` puts around such a function.
#[allow(missing_debug_implementations)]
pub struct Batch<'a, C>(pub &'a [Entity<C>]);

impl<C: Context> Lend for Batch<'static, C> {
    type Part = C::Owner;
    type State = Vec<Entity<C>>;
    type Item<'a> = Batch<'a, C>;

    fn declare(_: &mut Vec<Claim>) -> Result<Self::State, String> {
        Ok(Vec::new())
    }

    #[inline]
    fn lend<'a>(batch: &'a mut Self::State, _: Loan<'a, C::Owner>) -> Self::Item<'a> {
        Batch(batch)
    }
}
