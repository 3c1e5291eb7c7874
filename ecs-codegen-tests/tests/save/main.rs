//! Snapshots, saves, checksums and differences.

mod round_trip;
mod world;
