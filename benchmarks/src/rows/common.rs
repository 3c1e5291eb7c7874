//! The rows that every library runs, with our target in each.

use crate::child::Child;
use crate::options::Options;
use crate::peers;
use crate::row::Against::{BestPeer, Nothing};
use crate::row::{Role, Row};
use crate::workloads::Workload::*;
use std::process::Command;

super::rows!(Common, rows);

fn rows(options: &Options) -> Vec<Row> {
    let entt = options.entt.clone().map(|program| Child::new(move || Ok(Command::new(&program))));
    let row = |name, unit, workload| {
        let mut row = peers::enter_all(Row::new(name, unit), workload);
        // EnTT does not use Rust's allocator, so its bytes cannot be counted.
        if let Some(entt) = entt.as_ref().filter(|_| workload != Bytes) {
            for contender in ["entt", "entt_grp"] {
                row = row.try_contender(contender, Role::Peer, entt.sampler(contender, name));
            }
        }
        row
    };
    let per_entity = |name, workload| row(name, "ns/entity", workload);
    let per_write = |name, workload| row(name, "ns/write", workload);
    vec![
        per_entity("iterate_10k", Iterate10k).target("ours", 1.0, BestPeer).rounds(21),
        per_entity("iterate_1m", Iterate1m).target("ours", 1.0, BestPeer),
        per_entity("iterate_mixed", IterateMixed).target("ours", 1.05, BestPeer),
        per_entity("spawn", Spawn).target("ours", 1.0, BestPeer),
        per_entity("spawn_batch", SpawnBatch).target("ours", 1.0, BestPeer),
        per_entity("destroy", Destroy).target("ours", 1.17, BestPeer),
        per_entity("destroy_batch", DestroyBatch).target("ours", 1.0, BestPeer).rounds(5),
        per_entity("add_remove", AddRemove).target("ours", 1.0, BestPeer),
        per_entity("random_get", RandomGet).target("ours", 1.1, BestPeer).target(
            "ours_entity",
            1.1,
            BestPeer,
        ),
        per_write("react_1pct", React1pct).target("ours", 1.0, BestPeer),
        per_write("react_all", ReactAll).target("ours", 3.45, BestPeer),
        per_write("react_sparse", ReactSparse).target("ours", 1.0, BestPeer).rounds(3),
        per_entity("frame", Frame).target("ours", 1.0, BestPeer),
        row("bytes", "bytes/entity", Bytes).target("ours", 55.0, Nothing).rounds(1),
    ]
}
