//! Snapshots, saves, checksums and differences.

mod additive;
mod checksums;
mod damage;
mod editors;
mod files;
mod loading;
mod panics;
mod round_trip;
mod snapshots;
mod versions;
mod world;
