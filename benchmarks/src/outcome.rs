//! Turns figures into ratios and verdicts. Every ratio is taken within one row of one run.

use crate::measure::{Figure, Measurement, median};
use crate::row::{Against, Role, Row, Target};
use serde::{Deserialize, Serialize};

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

fn named<'a>(measurement: &'a Measurement, name: &str) -> Option<&'a Figure> {
    measurement.figures.iter().find(|figure| figure.contender == name)
}

impl Outcome {
    pub fn new(row: &Row, measurement: &Measurement) -> Self {
        Self::with_checks(row, measurement, |ours, target| {
            let (against, divisor) = match target.against {
                Against::BestPeer => {
                    (Some("best peer"), best(&measurement.figures, Role::Peer)?.value)
                }
                Against::Contender(name) => (Some(name), named(measurement, name)?.value),
                Against::Nothing => (None, 1.0),
            };
            let (against, value) = (against.map(String::from), ours.value / divisor);
            Some(Check { against, value, at_most: target.at_most })
        })
    }

    /// Compares our growth from `base` to `large` with that of each target's yardstick. The best
    /// peer is the one that was best at the base size.
    pub fn growth(row: &Row, base: &Measurement, large: &Measurement) -> Self {
        let growth = |name: &str| Some(named(large, name)?.value / named(base, name)?.value);
        Self::with_checks(row, large, |ours, target| {
            let (name, label) = match (target.against, best(&base.figures, Role::Peer)) {
                (Against::Contender(name), _) => (name, name),
                (_, Some(peer)) => (peer.contender.as_str(), "best peer"),
                (Against::BestPeer, None) => return None,
                (Against::Nothing, None) => {
                    let at_most = target.at_most;
                    return Some(Check { against: None, value: ours.value, at_most });
                }
            };
            Some(Check {
                against: Some(format!("growth of {label}")),
                // To the hundredth, so that equal growth is not a miss by a few fixed bytes.
                value: (growth(&ours.contender)? / growth(name)? * 100.0).round() / 100.0,
                at_most: target.at_most.and(Some(1.0)),
            })
        })
    }

    fn with_checks(
        row: &Row,
        measurement: &Measurement,
        check: impl Fn(&Figure, &Target) -> Option<Check>,
    ) -> Self {
        let figures = measurement.figures.clone();
        let mut lines = Vec::new();
        for ours in figures.iter().filter(|figure| figure.role == Role::Ours) {
            let ratio = |role| best(&figures, role).map(|other| ours.value / other.value);
            let line = |check| Line {
                contender: ours.contender.clone(),
                value: ours.value,
                to_best_peer: ratio(Role::Peer),
                to_plain: ratio(Role::Plain),
                check,
            };
            let targets = row.targets.iter().filter(|target| target.contender == ours.contender);
            let checks: Vec<_> = targets.filter_map(|target| check(ours, target)).collect();
            if checks.is_empty() {
                lines.push(line(None));
            }
            lines.extend(checks.into_iter().map(Some).map(line));
        }
        let (row, unit) = (measurement.name.clone(), measurement.unit.into());
        Self { row, unit, runs: 1, rounds: measurement.rounds, figures, lines }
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
    fn growth_follows_the_peer_that_was_best_at_the_base_size() {
        let outcome = Outcome::growth(&row(), &measured(1.0, 2.0, 3.0), &measured(2.0, 8.0, 3.0));
        assert_eq!(verdict(&outcome), (0.5, Some(true)));
    }
}
