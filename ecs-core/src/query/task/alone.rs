//! Lends the contexts out, and runs one task on this thread.

use super::{Loans, Task};
use crate::query::param::claim::Claims;
use crate::{ContextSet, Failure};
use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// What a task returned, or its panic.
pub(crate) type Ending = std::thread::Result<Result<(), Failure>>;

/// The call of a task, for its caller to time.
pub(crate) type Call<'a> = &'a mut dyn FnMut() -> Result<(), Failure>;

/// Fills `loans` with pointers that are valid until `parts` is next used.
#[inline]
pub(super) fn borrow<'a, W: ContextSet + 'static>(
    parts: &mut W,
    claims: impl Iterator<Item = &'a Claims> + Clone,
    loans: &mut Loans,
) {
    loans.0.clear();
    W::__for_each_part(parts, &mut |part| {
        let id = Any::type_id(&*part);
        let within = claims.clone().find_map(|claims| {
            let mut own = claims.list.iter().filter(|claim| claim.part == id);
            own.find_map(|claim| Some((claim.part_name, claim.context?)))
        });
        if let Some((name, (_, is_store))) = within {
            assert!(is_store(part), "cannot lend `{name}` to a system: declare it with `context!`");
        }
        loans.0.push((id, std::ptr::from_mut(part).cast(), within.is_some()));
    });
}

/// Runs one task on this thread, inside `around`.
#[inline]
pub(crate) fn run_alone(
    parts: &mut (impl ContextSet + 'static),
    task: &mut Task,
    around: impl FnOnce(Call<'_>) -> Result<(), Failure>,
) -> Ending {
    let Task { claims, body, loans, .. } = task;
    catch_unwind(AssertUnwindSafe(|| {
        borrow(parts, [&**claims].into_iter(), loans);
        // SAFETY: `parts` is borrowed and unused until this function returns.
        around(&mut || unsafe { body.run(loans) })
    }))
}
