//! The rows. Each file registers its own with [`rows!`], so it needs only its `mod` line here.

mod build_times;
mod common;
mod debug;
#[cfg(feature = "peers")]
mod hierarchy;
mod index;
#[cfg(feature = "inspector")]
mod inspector;
mod parallel;
mod save;
mod snapshot;
mod systems;
mod watched;
#[cfg(feature = "wide")]
mod wide;

use crate::options::Options;
use crate::row::Row;

struct Source {
    file: &'static str,
    rows: fn(&Options) -> Vec<Row>,
}

inventory::collect!(Source);

/// Registers a `fn(&Options) -> Vec<Row>`.
macro_rules! rows {
    ($rows:expr) => {
        inventory::submit!($crate::rows::Source { file: file!(), rows: $rows });
    };
}
use rows;

/// In the order of their files' names, with those that time the compiler last.
pub fn all(options: &Options) -> Vec<Row> {
    let mut sources = Vec::from_iter(inventory::iter::<Source>);
    sources.sort_by_key(|source| source.file);
    let mut rows: Vec<_> = sources.iter().flat_map(|source| (source.rows)(options)).collect();
    rows.sort_by_key(|row| row.compiles);
    rows
}
