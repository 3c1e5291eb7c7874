//! A server replicates 10,000 entities, of which some move in each tick, against bevy_replicon.

mod ours;
mod replicon;

use crate::meter::Stopwatch;
use crate::options::Options;
use crate::row::{Against, Role, Row, Sample, Sampler};

const ENTITIES: u32 = 10_000;

super::rows!(Features, rows);

/// A server with its clients. Entity `n` has the health `n`, and starts at `[n, 0, 0]`.
trait Session: 'static {
    fn new(entities: u32, clients: usize) -> Self;

    /// The server takes the answers to the last tick, adds one to the second coordinate of the
    /// entities in `moving`, and makes every client's packets.
    fn serve(&mut self, moving: Moving);

    /// The clients take their packets, and answer. Gives the packets' bytes.
    fn deliver(&mut self) -> usize;

    /// Visits the position and health of each entity of the last client.
    fn read(&mut self, visit: impl FnMut([f32; 3], u32));
}

enum Moving {
    All,
    /// By their numbers.
    Some(Vec<usize>),
}

#[derive(Clone, Copy)]
enum Measured {
    Server,
    Client,
    Bytes,
}

#[derive(Clone, Copy)]
struct Setting {
    /// `None` for all.
    changing: Option<usize>,
    clients: usize,
    measured: Measured,
}

struct Run<S> {
    session: S,
    setting: Setting,
    entities: usize,
    tick: usize,
}

impl<S: Session> Run<S> {
    fn new(setting: Setting, scale: u32) -> Self {
        let mut session = S::new(ENTITIES * scale, setting.clients);
        for _ in 0..3 {
            session.serve(Moving::Some(Vec::new()));
            session.deliver();
        }
        Self { session, setting, entities: (ENTITIES * scale) as usize, tick: 0 }
    }

    /// Spread over the world, and others in each tick.
    fn moving(&self) -> Moving {
        self.setting.changing.map_or(Moving::All, |count| {
            let number = |at| (at * self.entities / count + self.tick * 7) % self.entities;
            Moving::Some((0..count).map(number).collect())
        })
    }
}

impl<S: Session> Sampler for Run<S> {
    fn sample(&mut self) -> Result<Option<Sample>, String> {
        let ticks = if self.setting.changing.is_some() { 32 } else { 4 };
        let (mut server, mut clients) = (Stopwatch::default(), Stopwatch::default());
        let mut bytes = 0;
        for _ in 0..ticks {
            self.tick += 1;
            let moving = self.moving();
            server.time(|| self.session.serve(moving));
            clients.time(|| bytes += self.session.deliver());
        }
        let value = match self.setting.measured {
            Measured::Server => server.nanos_per(ticks) / 1000.0,
            Measured::Client => clients.nanos_per(ticks) / 1000.0,
            Measured::Bytes => bytes as f64 / f64::from(ticks),
        };
        let mut checksum = 0;
        self.session.read(|[x, y, _], health| checksum += (x + y) as u64 * u64::from(health + 1));
        Ok(Some(Sample { value, checksum }))
    }
}

fn row(name: String, setting: Setting, target: Option<f64>) -> Row {
    let unit = if matches!(setting.measured, Measured::Bytes) { "bytes/tick" } else { "us/tick" };
    let row = Row::new(name.leak(), unit)
        .stateful_contender("ours", Role::Ours, move |scale| Run::<ours::Game>::new(setting, scale))
        .stateful_contender("replicon", Role::Peer, move |scale| {
            Run::<replicon::Game>::new(setting, scale)
        });
    // The clients of a round take seconds.
    let row = if setting.clients == 1 { row } else { Row { scales: false, ..row.rounds(3) } };
    match target {
        Some(at_most) => row.target("ours", at_most, Against::BestPeer),
        None => row.compare("ours", Against::BestPeer),
    }
}

fn rows(_: &Options) -> Vec<Row> {
    let mut rows = Vec::new();
    let workloads = [("0", Some(0), None), ("100", Some(100), Some(0.2)), ("all", None, Some(1.0))];
    for (name, changing, target) in workloads {
        let setting = |clients, measured| Setting { changing, clients, measured };
        for clients in [1, 16, 64] {
            let setting = setting(clients, Measured::Server);
            rows.push(row(format!("replicate_{name}_{clients}"), setting, target));
        }
        // bevy_replicon sends nothing in an idle tick, so that has no ratio.
        if changing != Some(0) {
            let bytes = setting(1, Measured::Bytes);
            rows.push(row(format!("replicate_{name}_bytes"), bytes, None).rounds(1));
        }
    }
    let client = Setting { changing: None, clients: 1, measured: Measured::Client };
    rows.push(row("replicate_all_client".into(), client, None));
    rows
}
