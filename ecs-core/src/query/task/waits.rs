//! Which tasks of a stage wait for which.

use crate::query::param::claim::Claims;
use std::sync::Arc;

/// It follows from the tasks' claims alone, and takes quadratic time to find, so the first task of
/// a stage keeps it from frame to frame.
pub(super) struct Waits {
    /// Holding them keeps their addresses from being reused.
    claims: Vec<Arc<Claims>>,
    /// For each task, the later ones that wait for it. A wait that follows from others is left out.
    pub next: Vec<Vec<usize>>,
    /// For each task, how many of those lists it is in.
    pub counts: Vec<usize>,
}

impl Waits {
    /// A task waits for each earlier one that it clashes with or that can fail.
    pub fn of(claims: Vec<Arc<Claims>>) -> Self {
        let (mut next, mut counts) = (vec![Vec::new(); claims.len()], vec![0; claims.len()]);
        // For each task, whether it waits for each earlier one, directly or not.
        let mut follows: Vec<Vec<bool>> = Vec::new();
        for (later, own) in claims.iter().enumerate() {
            let mut implied = vec![false; later];
            for (earlier, other) in claims[..later].iter().enumerate().rev() {
                let mut must_wait = other.can_fail;
                for (a, b) in other.pairs(own) {
                    assert!(
                        !a.undermines(b),
                        "a context that is lent whole is lent to nobody else"
                    );
                    must_wait |= a.clashes(b);
                }
                if must_wait && !implied[earlier] {
                    next[earlier].push(later);
                    counts[later] += 1;
                    implied[earlier] = true;
                    implied.iter_mut().zip(&follows[earlier]).for_each(|(own, &also)| *own |= also);
                }
            }
            follows.push(implied);
        }
        Self { claims, next, counts }
    }

    /// Whether it was found for exactly these claims.
    pub fn is_for<'a>(&self, claims: impl Iterator<Item = &'a Arc<Claims>>) -> bool {
        self.claims.iter().map(Arc::as_ptr).eq(claims.map(Arc::as_ptr))
    }
}
