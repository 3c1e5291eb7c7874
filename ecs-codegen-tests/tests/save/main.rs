//! Snapshots, saves, checksums and differences.

mod additive;
mod changed_types;
mod checksums;
mod damage;
mod deltas;
mod editors;
mod exact;
mod files;
mod hash_order;
mod journals;
mod loading;
mod panics;
mod peer;
mod read_back;
mod replays;
mod round_trip;
mod shapes;
mod snapshots;
mod spikes;
mod values;
mod versions;
mod world;
