//! Workloads that others wrote, with our target in each. The code is in `src/suite/`.

use crate::options::Options;
use crate::row::Against::{BestPeer, Contender};
use crate::row::{Role, Row};
use crate::suite::{self, FRAGMENTS};

super::rows!(Suite, rows);

/// A row of `$n` entities, where we run `$ours` and the peers `$theirs`.
macro_rules! row {
    ($name:literal, $n:expr, $ours:ident, $theirs:ident, hecs as $role:ident) => {{
        let row = Row::new($name, "ns/entity")
            .rounds(15)
            .contender("ours", Role::Ours, |scale| suite::ours::$ours($n * scale))
            .contender("hecs", Role::$role, |scale| suite::hecs::$theirs($n * scale));
        #[cfg(feature = "bevy")]
        let row = row.contender("bevy", Role::Peer, |scale| suite::bevy::$theirs($n * scale));
        Row { scales: false, ..row }
    }};
    ($name:literal, $n:expr, $workload:ident) => {
        row!($name, $n, $workload, $workload, hecs as Peer)
    };
}

fn rows(_: &Options) -> Vec<Row> {
    vec![
        row!("simple_insert", 10_000, simple_insert).target("ours", 0.25, BestPeer),
        row!("simple_iter", 10_000, simple_iter).target("ours", 1.0, BestPeer),
        row!("frag_iter", FRAGMENTS * 20, frag_iter).target("ours", 0.8, BestPeer),
        row!("simple_add_remove", 10_000, add_remove).target("ours", 0.15, BestPeer),
        row!("tiny_iter", 8, simple_iter).target("ours", 1.0, Contender("hecs")),
        row!("all_move_react", 100_000, all_move_react, all_move_react, hecs as Reference).target(
            "ours",
            1.0,
            Contender("bevy"),
        ),
        row!("entitas_loop", 10_000, entitas_loop, simple_iter, hecs as Peer)
            .target("ours", 8.0, BestPeer),
    ]
}
