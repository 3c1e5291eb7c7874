//! `frame` in an unoptimised build of this same program, with only ecs-core and hecs in it.

use crate::child::{Child, cargo, scratch_folder};
use crate::options::Options;
use crate::row::{Against, Role, Row};
use std::process::Command;

super::rows!(Features, rows);

fn rows(_: &Options) -> Vec<Row> {
    let unoptimised = Child::new(build);
    let row = Row::new("debug", "ns/entity")
        .try_contender("ours", Role::Ours, unoptimised.sampler("ours", "frame"))
        .try_contender("hecs", Role::Peer, unoptimised.sampler("hecs", "frame"))
        .target("ours", 1.0, Against::BestPeer)
        .rounds(3);
    vec![row]
}

fn build() -> Result<Command, String> {
    let target = scratch_folder("unoptimised")?;
    cargo(|cargo| {
        cargo.current_dir(env!("CARGO_MANIFEST_DIR"));
        cargo.args(["build", "--no-default-features", "--target-dir"]).arg(&target)
    })?;
    let mut command = Command::new(target.join("debug").join(env!("CARGO_PKG_NAME")));
    command.arg("--serve");
    Ok(command)
}
