//! The libraries that run the common workloads. To add one, implement [`Peer`] in a new file and
//! list it in [`enter_all`].

#[cfg(feature = "bevy")]
mod bevy;
#[cfg(feature = "flecs")]
mod flecs;
mod hecs;
pub mod ours;
#[cfg(feature = "peers")]
mod shipyard;
#[cfg(feature = "peers")]
mod sparsey;
mod vecs;

use crate::row::{Role, Row};
use crate::workloads::{Peer, Workload, sample};

/// Enters each library that runs `workload` in `row`.
pub fn enter_all(mut row: Row, workload: Workload) -> Row {
    let entries = [
        entry::<ours::Ours>("ours", Role::Ours),
        entry::<ours::Ours<{ ours::ENTITY }>>("ours_entity", Role::Ours),
        entry::<ours::Ours<{ ours::LOOKUP }>>("ours_lookup", Role::Ours),
        entry::<ours::Ours<{ ours::MATCHER }>>("ours_matcher", Role::Ours),
        entry::<vecs::Vecs<false>>("vecs", Role::Plain),
        entry::<vecs::Vecs<true>>("vecs_flat", Role::Reference),
        #[cfg(feature = "bevy")]
        entry::<bevy::Bevy<false>>("bevy", Role::Peer),
        #[cfg(feature = "bevy")]
        entry::<bevy::Bevy<true>>("bevy_alt", Role::Peer),
        #[cfg(feature = "bevy")]
        entry::<bevy::Bevy<false, true>>("bevy_summary", Role::Peer),
        entry::<hecs::Hecs<false>>("hecs", Role::Peer),
        entry::<hecs::Hecs<true>>("hecs_slices", Role::Peer),
        #[cfg(feature = "peers")]
        entry::<shipyard::Shipyard>("shipyard", Role::Peer),
        #[cfg(feature = "peers")]
        entry::<sparsey::Sparsey<false>>("sparsey", Role::Peer),
        #[cfg(feature = "peers")]
        entry::<sparsey::Sparsey<true>>("sparsey_grp", Role::Peer),
        #[cfg(feature = "flecs")]
        entry::<flecs::Flecs<false, false>>("flecs", Role::Peer),
        #[cfg(feature = "flecs")]
        entry::<flecs::Flecs<false, true>>("flecs_slices", Role::Peer),
        #[cfg(feature = "flecs")]
        entry::<flecs::Flecs<true, true>>("flecs_sparse", Role::Peer),
    ];
    for enter in entries {
        row = enter(row, workload);
    }
    row
}

fn entry<P: Peer>(name: &'static str, role: Role) -> Box<dyn Fn(Row, Workload) -> Row> {
    Box::new(move |row, workload| {
        if P::runs(workload) {
            row.contender(name, role, move |scale| sample::<P>(workload, scale))
        } else {
            row
        }
    })
}
