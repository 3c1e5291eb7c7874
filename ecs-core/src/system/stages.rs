//! Where a parallel feature's list of systems is cut into stages.

use super::SystemInfo;
use crate::query::param::claim::Claims;
use crate::query::param::hold::Wait;
use crate::watch::WiringVersion;
use crate::world::World;
use std::sync::Arc;

/// How many of these systems, from the first, can run before any one's effects are carried out.
pub(super) fn stage_len(systems: &[SystemInfo], worlds: &[&World], deferring: bool) -> usize {
    let joins = |at: usize| match (&systems[at].claims, &systems[0].claims) {
        (_, None) => false,
        _ if !systems[at].enabled => true,
        (Some(claims), _) if !systems[at].may_sit_out() => {
            let earlier = systems[..at].iter().filter(|earlier| earlier.enabled);
            (earlier.filter_map(|it| it.claims.as_ref()?.holds_up(claims, worlds, deferring)))
                .all(|hold| hold.wait < Wait::Effects)
        }
        _ => false,
    };
    (1..systems.len()).find(|&at| !joins(at)).unwrap_or(systems.len())
}

/// A result of [`stage_len`], which compares every pair of systems, with all that it depended on.
#[derive(Clone, Debug)]
pub(super) struct KnownStage {
    len: usize,
    /// The claims of the stage's systems and of the one after them, and whether each was enabled.
    systems: Vec<(Option<Arc<Claims>>, bool)>,
    wiring: Vec<WiringVersion>,
    deferring: bool,
}

impl KnownStage {
    fn holds_for(&self, systems: &[SystemInfo], worlds: &[&World], deferring: bool) -> bool {
        let address = |claims: &Option<Arc<Claims>>| claims.as_ref().map(Arc::as_ptr);
        let known = self.systems.iter().map(|(claims, enabled)| (address(claims), *enabled));
        let present = systems.iter().take(self.len + 1).map(|it| (address(&it.claims), it.enabled));
        self.deferring == deferring
            && worlds
                .iter()
                .map(|world| world.watch.wiring_version())
                .eq(self.wiring.iter().copied())
            && known.eq(present)
    }
}

/// [`stage_len`], which the first system remembers until the systems or the watchers change.
pub(super) fn remembered_stage_len(
    systems: &mut [SystemInfo],
    worlds: &[&World],
    deferring: bool,
) -> usize {
    if let Some(known) = &systems[0].stage
        && known.holds_for(systems, worlds, deferring)
    {
        return known.len;
    }
    let len = stage_len(systems, worlds, deferring);
    let compared = systems.iter().take(len + 1).map(|it| (it.claims.clone(), it.enabled));
    let wiring = worlds.iter().map(|world| world.watch.wiring_version()).collect();
    let known = KnownStage { len, systems: compared.collect(), wiring, deferring };
    systems[0].stage = Some(Box::new(known));
    len
}
