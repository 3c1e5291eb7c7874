//! The rows. Each file registers its own with [`rows!`], so it needs only its `mod` line here.

mod build_times;
mod common;
mod debug;
#[cfg(feature = "flecs")]
mod edges;
mod games;
#[cfg(feature = "bevy")]
mod hierarchy;
mod index;
#[cfg(feature = "inspector")]
mod inspector;
mod journal;
mod parallel;
mod prefab;
#[cfg(feature = "bevy")]
mod relations;
#[cfg(feature = "replication")]
mod replicate;
mod save;
mod snapshot;
mod spatial;
mod suite;
mod systems;
mod watched;
#[cfg(feature = "wide")]
mod wide;

use crate::options::Options;
use crate::row::{Group, Row};

struct Source {
    group: Group,
    file: &'static str,
    rows: fn(&Options) -> Vec<Row>,
}

inventory::collect!(Source);

/// Registers a `fn(&Options) -> Vec<Row>` in a [`Group`].
macro_rules! rows {
    ($group:ident, $rows:expr) => {
        inventory::submit!($crate::rows::Source {
            group: $crate::row::Group::$group,
            file: file!(),
            rows: $rows
        });
    };
}
use rows;

/// By group, and then in the order of their files' names.
pub fn all(options: &Options) -> Vec<Row> {
    let mut sources = Vec::from_iter(inventory::iter::<Source>);
    sources.sort_by_key(|source| (source.group, source.file));
    let rows = sources.iter().flat_map(|source| {
        (source.rows)(options).into_iter().map(|row| Row { group: source.group, ..row })
    });
    rows.collect()
}
