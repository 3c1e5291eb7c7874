//! What a row is made of: contenders that take samples, and targets that compare them.

use serde::{Deserialize, Serialize};

/// One timing or count, taken on a fresh world.
pub struct Sample {
    /// In the row's unit. Lower is better.
    pub value: f64,
    /// Of the work's result. All samples of a row must agree.
    pub checksum: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// This library, as the subject of the row.
    Ours,
    /// Another library, which can be the row's best peer.
    Peer,
    /// The same work on plain `Vec`s, with no ECS.
    Plain,
    /// Any other yardstick.
    Reference,
}

/// Takes the factor on the row's size, 1 or 10. `None` is a contender that skips the row.
type Sampler = dyn Fn(u32) -> Result<Option<Sample>, String>;

pub struct Contender {
    pub name: &'static str,
    pub role: Role,
    pub sample: Box<Sampler>,
}

#[derive(Clone, Copy)]
pub enum Against {
    BestPeer,
    Contender(&'static str),
    /// The figure itself, in the row's unit.
    Nothing,
}

pub struct Target {
    pub contender: &'static str,
    pub against: Against,
    /// `None` only reports the ratio.
    pub at_most: Option<f64>,
}

pub struct Row {
    pub name: &'static str,
    pub unit: &'static str,
    pub contenders: Vec<Contender>,
    pub targets: Vec<Target>,
    pub rounds: usize,
    /// Whether `--scale` repeats it at ten times its size.
    pub scales: bool,
    /// Whether it times the compiler, and so runs only when asked for.
    pub compiles: bool,
}

impl Row {
    pub fn new(name: &'static str, unit: &'static str) -> Self {
        let (contenders, targets) = (Vec::new(), Vec::new());
        Self { name, unit, contenders, targets, rounds: 7, scales: true, compiles: false }
    }

    /// Adds a contender. `sample` takes the factor on the row's size, 1 or 10.
    pub fn contender(
        self,
        name: &'static str,
        role: Role,
        sample: impl Fn(u32) -> Sample + 'static,
    ) -> Self {
        self.try_contender(name, role, move |scale| Ok(Some(sample(scale))))
    }

    /// Adds a contender that may fail, or skip the row.
    pub fn try_contender(
        mut self,
        name: &'static str,
        role: Role,
        sample: impl Fn(u32) -> Result<Option<Sample>, String> + 'static,
    ) -> Self {
        self.contenders.push(Contender { name, role, sample: Box::new(sample) });
        self
    }

    /// `contender`'s figure over that of `against` should be `at_most`.
    pub fn target(mut self, contender: &'static str, at_most: f64, against: Against) -> Self {
        self.targets.push(Target { contender, against, at_most: Some(at_most) });
        self
    }

    /// Reports a ratio that has no target.
    pub fn compare(mut self, contender: &'static str, against: Against) -> Self {
        self.targets.push(Target { contender, against, at_most: None });
        self
    }

    /// Fewer rounds, for a row that is slow or exact.
    pub fn rounds(self, rounds: usize) -> Self {
        Self { rounds, ..self }
    }
}
