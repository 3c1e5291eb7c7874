//! Turns figures into ratios and verdicts. Every ratio is taken within one row of one run.

use crate::measure::{Figure, Measurement, median};
use crate::row::{Against, Role, Row, Target};
use serde::{Deserialize, Serialize};
use std::slice;

#[derive(Clone, Serialize, Deserialize)]
pub struct Outcome {
    pub row: String,
    pub unit: String,
    pub runs: usize,
    pub rounds: usize,
    pub figures: Vec<Figure>,
    pub lines: Vec<Line>,
}

/// How one of our contenders did, against one target if it has any.
#[derive(Clone, Serialize, Deserialize)]
pub struct Line {
    pub contender: String,
    pub value: f64,
    pub to_best_peer: Option<f64>,
    pub to_plain: Option<f64>,
    /// At ten times the size: `value` over the figure at the base size.
    pub growth: Option<f64>,
    pub check: Option<Check>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Check {
    /// What `value` is a multiple of; `None` when it is in the row's unit.
    pub against: Option<String>,
    pub value: f64,
    pub at_most: Option<f64>,
}

impl Check {
    pub fn is_met(&self) -> Option<bool> {
        self.at_most.map(|limit| self.value <= limit)
    }
}

pub fn best(figures: &[Figure], role: Role) -> Option<&Figure> {
    figures.iter().filter(|figure| figure.role == role).min_by(|a, b| a.value.total_cmp(&b.value))
}

fn named<'a>(figures: &'a [Figure], name: &str) -> Option<&'a Figure> {
    figures.iter().find(|figure| figure.contender == name)
}

/// `None` if the target's yardstick did not run.
fn check(ours: &Figure, target: &Target, figures: &[Figure]) -> Option<Check> {
    let (against, divisor) = match target.against {
        Against::BestPeer => (Some("best peer"), best(figures, Role::Peer)?.value),
        Against::Contender(name) => (Some(name), named(figures, name)?.value),
        Against::Nothing => (None, 1.0),
    };
    let against = against.map(String::from);
    Some(Check { against, value: ours.value / divisor, at_most: target.at_most })
}

impl Outcome {
    pub fn new(row: &Row, measurement: &Measurement) -> Self {
        Self::judge(measurement.name.clone(), &measurement.figures, &row.targets, measurement)
    }

    /// An outcome for each of the measurement's details that has a target.
    pub fn of_details(row: &Row, measurement: &Measurement) -> Vec<Self> {
        let outcomes = row.detail_targets.iter().filter_map(|(name, target)| {
            let detail = measurement.details.iter().find(|detail| detail.name == *name)?;
            let name = format!("{} {name}", measurement.name);
            Some(Self::judge(name, &detail.figures, slice::from_ref(target), measurement))
        });
        outcomes.collect()
    }

    /// Records how each of our figures has grown from the one in `base`.
    pub fn with_growth_from(mut self, base: &Measurement) -> Self {
        for line in &mut self.lines {
            let before = named(&base.figures, &line.contender).filter(|figure| figure.value > 0.0);
            line.growth = before.map(|before| line.value / before.value);
        }
        self
    }

    fn judge(row: String, figures: &[Figure], targets: &[Target], of: &Measurement) -> Self {
        let mut lines = Vec::new();
        for ours in figures.iter().filter(|figure| figure.role == Role::Ours) {
            let ratio = |role| best(figures, role).map(|other| ours.value / other.value);
            let line = |check| Line {
                contender: ours.contender.clone(),
                value: ours.value,
                to_best_peer: ratio(Role::Peer),
                to_plain: ratio(Role::Plain),
                growth: None,
                check,
            };
            let targets = targets.iter().filter(|target| target.contender == ours.contender);
            let checks: Vec<_> =
                targets.filter_map(|target| check(ours, target, figures)).collect();
            if checks.is_empty() {
                lines.push(line(None));
            }
            lines.extend(checks.into_iter().map(Some).map(line));
        }
        let figures = figures.to_vec();
        Self { row, unit: of.unit.into(), runs: 1, rounds: of.rounds, figures, lines }
    }
}

/// Each number is the median of that number over `runs`, which all have the same shape.
pub fn median_of_runs(runs: &[Vec<Outcome>]) -> Vec<Outcome> {
    let mut outcomes = runs[0].clone();
    for (row, outcome) in outcomes.iter_mut().enumerate() {
        let middle = |number: &dyn Fn(&Outcome) -> Option<f64>| {
            median(&mut runs.iter().filter_map(|run| number(&run[row])).collect::<Vec<_>>())
        };
        outcome.runs = runs.len();
        for (i, figure) in outcome.figures.iter_mut().enumerate() {
            figure.value = middle(&|run| Some(run.figures[i].value)).unwrap_or(figure.value);
        }
        for (i, line) in outcome.lines.iter_mut().enumerate() {
            line.value = middle(&|run| Some(run.lines[i].value)).unwrap_or(line.value);
            line.to_best_peer = middle(&|run| run.lines[i].to_best_peer);
            line.to_plain = middle(&|run| run.lines[i].to_plain);
            line.growth = middle(&|run| run.lines[i].growth);
            if let Some(check) = &mut line.check {
                let value = middle(&|run| Some(run.lines[i].check.as_ref()?.value));
                check.value = value.unwrap_or(check.value);
            }
        }
    }
    outcomes
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::measure::Detail;

    fn row() -> Row {
        Row::new("spawn", "ns").target("ours", 0.8, Against::BestPeer)
    }

    fn measured(ours: f64, hecs: f64, bevy: f64) -> Measurement {
        let figures = [
            ("ours", Role::Ours, ours),
            ("vecs", Role::Plain, 1.0),
            ("hecs", Role::Peer, hecs),
            ("bevy", Role::Peer, bevy),
        ]
        .map(|(name, role, value)| Figure { contender: name.into(), role, value })
        .into();
        Measurement {
            name: "spawn".into(),
            unit: "ns",
            rounds: 1,
            figures,
            spread: 0.0,
            checksum: 0,
            details: Vec::new(),
        }
    }

    fn verdict(outcome: &Outcome) -> (f64, Option<bool>) {
        let check = outcome.lines[0].check.as_ref().unwrap();
        (check.value, check.is_met())
    }

    #[test]
    fn a_target_is_held_against_the_fastest_peer() {
        let outcome = Outcome::new(&row(), &measured(4.0, 8.0, 2.0));
        assert_eq!(verdict(&outcome), (2.0, Some(false)));
        assert_eq!(outcome.lines[0].to_plain, Some(4.0));
    }

    #[test]
    fn runs_give_the_median_ratio_and_not_the_ratio_of_medians() {
        let runs = [(1.0, 2.0), (4.0, 1.0), (8.0, 32.0)]
            .map(|(ours, hecs)| vec![Outcome::new(&row(), &measured(ours, hecs, 99.0))]);
        assert_eq!(verdict(&median_of_runs(&runs)[0]), (0.5, Some(true)));
    }

    #[test]
    fn ten_times_the_size_has_the_same_target_and_shows_growth() {
        let large = Outcome::new(&row(), &measured(3.0, 8.0, 6.0));
        let outcome = large.with_growth_from(&measured(1.0, 2.0, 3.0));
        assert_eq!(verdict(&outcome), (0.5, Some(true)));
        assert_eq!(outcome.lines[0].growth, Some(3.0));
    }

    #[test]
    fn a_detail_is_judged_on_its_own_figures() {
        let mut measurement = measured(1.0, 2.0, 3.0);
        measurement.details.push(Detail { name: "p99", figures: measured(6.0, 9.0, 4.0).figures });
        let outcomes = Outcome::of_details(&row().detail_target("p99", 1.25), &measurement);
        assert_eq!(outcomes[0].row, "spawn p99");
        assert_eq!(verdict(&outcomes[0]), (1.5, Some(false)));
    }
}
