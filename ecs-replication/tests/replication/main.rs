//! Replication, through its public API.

mod basics;
mod connections;
mod game;
mod interest;
mod lossy;
mod network;
mod programs;
#[cfg(feature = "renet")]
mod udp;
mod untrusted;

/// The whole number in an environment variable, or `default` if that is not set.
fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().expect("a setting is a whole number"))
}
