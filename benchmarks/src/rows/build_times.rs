//! Wall time of the compiler on a crate of derived components, with each library's default
//! features (for bevy_ecs, only `std`).
//!
//! `build` is a clean debug build with 500 components, dependencies included. `rebuild` is
//! `cargo check` after an edit to a function, with 500 components and with 1,000.

use crate::child::{cargo, scratch_folder};
use crate::options::Options;
use crate::row::{Against, Role, Row, Sample};
use std::path::{Path, PathBuf};
use std::time::Instant;
use std::{fs, io};

super::rows!(Compiler, rows);

fn rows(_: &Options) -> Vec<Row> {
    let row = |name| Row { scales: false, ..Row::new(name, "s") };
    let build = row("build")
        .try_contender("ours", Role::Ours, |_| build(&OURS))
        .try_contender("bevy", Role::Peer, |_| build(&BEVY))
        .target("ours", 1.0, Against::BestPeer)
        .rounds(1);
    let rebuild = row("rebuild")
        .try_contender("ours", Role::Ours, |_| rebuild(&OURS, 500))
        .try_contender("ours_1000", Role::Ours, |_| rebuild(&OURS, 1000))
        .try_contender("bevy", Role::Peer, |_| rebuild(&BEVY, 500))
        .try_contender("bevy_1000", Role::Reference, |_| rebuild(&BEVY, 1000))
        .target("ours", 3.49, Against::BestPeer)
        .target("ours_1000", 3.94, Against::Contender("bevy_1000"))
        .rounds(3);
    vec![build, rebuild]
}

struct Library {
    name: &'static str,
    dependency: &'static str,
    preamble: &'static str,
    attributes: &'static str,
}

const OURS: Library = Library {
    name: "ours",
    dependency: concat!("ecs-core = { path = '''", env!("CARGO_MANIFEST_DIR"), "/../ecs-core''' }"),
    preamble: "use ecs_core::prelude::*;\ncontext!(pub Game);",
    attributes: "#[derive(Component)] #[context(Game)]",
};

const BEVY: Library = Library {
    name: "bevy",
    dependency: "bevy_ecs = { version = '=0.20.1', default-features = false, features = ['std'] }",
    preamble: "use bevy_ecs::prelude::*;",
    attributes: "#[derive(Component)]",
};

fn build(library: &Library) -> Result<Option<Sample>, String> {
    let probe = Probe::new(library, 500)?;
    probe.cargo("clean")?;
    probe.time("build")
}

fn rebuild(library: &Library, components: u32) -> Result<Option<Sample>, String> {
    let probe = Probe::new(library, components)?;
    probe.cargo("check")?;
    probe.write_source(1).map_err(|error| probe.failed(error))?;
    probe.time("check")
}

/// A crate on disk. A library's probes share one target directory.
struct Probe<'a> {
    library: &'a Library,
    components: u32,
    folder: PathBuf,
}

impl<'a> Probe<'a> {
    fn new(library: &'a Library, components: u32) -> Result<Self, String> {
        let folder = scratch_folder(library.name)?.join(components.to_string());
        let probe = Self { library, components, folder };
        probe.write().map_err(|error| probe.failed(error))?;
        probe.cargo("fetch")?;
        Ok(probe)
    }

    fn write(&self) -> io::Result<()> {
        let (components, dependency) = (self.components, self.library.dependency);
        let manifest = format!(
            "[package]\nname = 'probe{components}'\nedition = '2024'\n\
             [dependencies]\n{dependency}\n[workspace]\n"
        );
        fs::create_dir_all(self.folder.join("src"))?;
        fs::write(self.folder.join("Cargo.toml"), manifest)?;
        let lock = Path::new(env!("CARGO_MANIFEST_DIR")).join("Cargo.lock");
        fs::copy(lock, self.folder.join("Cargo.lock"))?;
        self.write_source(0)
    }

    fn write_source(&self, revision: u32) -> io::Result<()> {
        let Library { preamble, attributes, .. } = self.library;
        let components: String = (0..self.components)
            .map(|i| format!("{attributes} pub struct C{i} {{ pub a: f32, pub b: i32 }}\n"))
            .collect();
        let source = format!("{preamble}\n{components}pub fn revision() -> u32 {{ {revision} }}\n");
        fs::write(self.folder.join("src/lib.rs"), source)
    }

    fn failed(&self, error: io::Error) -> String {
        format!("cannot write to {}: {error}", self.folder.display())
    }

    fn cargo(&self, command: &str) -> Result<(), String> {
        let target = self.folder.with_file_name("target");
        cargo(|cargo| cargo.current_dir(&self.folder).env("CARGO_TARGET_DIR", target).arg(command))
    }

    /// There is no result to take a checksum of: a build that fails is an error.
    fn time(&self, command: &str) -> Result<Option<Sample>, String> {
        let start = Instant::now();
        self.cargo(command)?;
        Ok(Some(Sample { value: start.elapsed().as_secs_f64(), checksum: 0 }))
    }
}
