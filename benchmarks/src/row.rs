//! What a row is made of: contenders that take samples, and targets that compare them.

use serde::{Deserialize, Serialize};
use std::rc::Rc;

/// One timing or count.
pub struct Sample {
    /// In the row's unit. Lower is better.
    pub value: f64,
    /// Of the work's result. The contenders must agree in each round.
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

/// One contender's state while a row is measured.
pub trait Sampler {
    /// Takes one round's sample. `None` is a contender that skips the row.
    fn sample(&mut self) -> Result<Option<Sample>, String>;

    /// Further named figures in the row's unit, asked for after the last round.
    fn details(&mut self) -> Vec<(&'static str, f64)> {
        Vec::new()
    }
}

impl<F: FnMut() -> Result<Option<Sample>, String>> Sampler for F {
    fn sample(&mut self) -> Result<Option<Sample>, String> {
        self()
    }
}

pub struct Contender {
    pub name: &'static str,
    pub role: Role,
    /// Takes the factor on the row's size, 1 or 10.
    pub start: Box<dyn Fn(u32) -> Box<dyn Sampler>>,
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

/// Rows that can be run together by name, in the order in which they are reported.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Group {
    Games,
    Suite,
    Common,
    Features,
    /// These rows time the compiler, and so run only when asked for.
    Compiler,
}

impl Group {
    pub fn name(self) -> &'static str {
        match self {
            Self::Games => "games",
            Self::Suite => "suite",
            Self::Common => "common",
            Self::Features => "features",
            Self::Compiler => "compiler",
        }
    }
}

pub struct Row {
    pub name: &'static str,
    pub unit: &'static str,
    /// Set when the row's file is registered.
    pub group: Group,
    pub contenders: Vec<Contender>,
    pub targets: Vec<Target>,
    /// Each of these [`Sampler::details`] is reported as a row of its own, with its target.
    pub detail_targets: Vec<(&'static str, Target)>,
    pub rounds: usize,
    /// Whether `--scale` repeats it at ten times its size.
    pub scales: bool,
}

impl Row {
    pub fn new(name: &'static str, unit: &'static str) -> Self {
        Self {
            name,
            unit,
            group: Group::Features,
            contenders: Vec::new(),
            targets: Vec::new(),
            detail_targets: Vec::new(),
            rounds: 7,
            scales: true,
        }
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
        self,
        name: &'static str,
        role: Role,
        sample: impl Fn(u32) -> Result<Option<Sample>, String> + 'static,
    ) -> Self {
        let sample = Rc::new(sample);
        self.stateful_contender(name, role, move |scale| {
            let sample = Rc::clone(&sample);
            move || sample(scale)
        })
    }

    /// Adds a contender that keeps the state made by `start` from one round to the next.
    pub fn stateful_contender<S: Sampler + 'static>(
        mut self,
        name: &'static str,
        role: Role,
        start: impl Fn(u32) -> S + 'static,
    ) -> Self {
        let start = Box::new(move |scale| Box::new(start(scale)) as Box<dyn Sampler>);
        self.contenders.push(Contender { name, role, start });
        self
    }

    /// `contender`'s figure over that of `against` should be `at_most`.
    pub fn target(mut self, contender: &'static str, at_most: f64, against: Against) -> Self {
        self.targets.push(Target { contender, against, at_most: Some(at_most) });
        self
    }

    /// The figure named `detail` of the contender `ours` over the best peer's should be `at_most`.
    pub fn detail_target(mut self, detail: &'static str, at_most: f64) -> Self {
        let (against, at_most) = (Against::BestPeer, Some(at_most));
        self.detail_targets.push((detail, Target { contender: "ours", against, at_most }));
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
