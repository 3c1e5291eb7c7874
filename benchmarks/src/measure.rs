//! Samples one row's contenders in interleaved rounds, and checks that their results agree.

use crate::row::{Role, Row, Sampler};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy)]
pub struct Rounds {
    pub timed: usize,
    /// Whether a round that is thrown away comes first.
    pub warm_up: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Figure {
    pub contender: String,
    pub role: Role,
    pub value: f64,
}

pub struct Measurement {
    pub name: String,
    pub unit: &'static str,
    pub rounds: usize,
    /// The median sample of each contender that ran.
    pub figures: Vec<Figure>,
    /// The widest interquartile range, as a fraction of its median.
    pub spread: f64,
    /// The last round's.
    pub checksum: u64,
    pub details: Vec<Detail>,
}

/// One of [`Sampler::details`], for each contender that has it.
pub struct Detail {
    pub name: &'static str,
    pub figures: Vec<Figure>,
}

/// Each round starts one contender later than the round before.
pub fn measure(row: &Row, scale: u32, rounds: Rounds) -> Result<Measurement, String> {
    let name = if scale == 1 { row.name.into() } else { format!("{} x{scale}", row.name) };
    let mut samples = vec![Vec::new(); row.contenders.len()];
    let mut samplers = Vec::from_iter(row.contenders.iter().map(|c| (c.start)(scale)));
    let mut first = None;
    for round in usize::from(!rounds.warm_up)..=rounds.timed {
        first = None;
        for turn in 0..row.contenders.len() {
            let index = (round + turn) % row.contenders.len();
            let contender = &row.contenders[index];
            let sample = samplers[index]
                .sample()
                .map_err(|cause| format!("{name}: {}: {cause}", contender.name))?;
            let Some(sample) = sample else { continue };
            let (other, expected) = *first.get_or_insert((contender.name, sample.checksum));
            if sample.checksum != expected {
                return Err(format!(
                    "{name}: {} has checksum {:016x}, but {other} has {expected:016x}",
                    contender.name, sample.checksum
                ));
            }
            if round > 0 {
                samples[index].push(sample.value);
            }
        }
    }
    let (mut figures, mut spread) = (Vec::new(), 0.0_f64);
    for (contender, mut values) in row.contenders.iter().zip(samples) {
        let Some(value) = median(&mut values) else { continue };
        let n = values.len();
        spread = spread.max((values[n * 3 / 4] - values[n / 4]) / value);
        figures.push(Figure { contender: contender.name.into(), role: contender.role, value });
    }
    let checksum = first.map_or(0, |(_, checksum)| checksum);
    let details = details(row, &mut samplers);
    Ok(Measurement {
        name,
        unit: row.unit,
        rounds: rounds.timed,
        figures,
        spread,
        checksum,
        details,
    })
}

fn details(row: &Row, samplers: &mut [Box<dyn Sampler>]) -> Vec<Detail> {
    let mut details: Vec<Detail> = Vec::new();
    for (contender, sampler) in row.contenders.iter().zip(samplers) {
        for (name, value) in sampler.details() {
            let figure = Figure { contender: contender.name.into(), role: contender.role, value };
            match details.iter_mut().find(|detail| detail.name == name) {
                Some(detail) => detail.figures.push(figure),
                None => details.push(Detail { name, figures: vec![figure] }),
            }
        }
    }
    details
}

/// Leaves `values` sorted.
pub fn median(values: &mut [f64]) -> Option<f64> {
    values.sort_by(f64::total_cmp);
    let upper = values.get(values.len() / 2)?;
    Some(upper.midpoint(values[(values.len() - 1) / 2]))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::row::Sample;
    use std::cell::Cell;

    const ROUNDS: Rounds = Rounds { timed: 3, warm_up: true };

    #[test]
    fn differing_checksums_fail_the_row() {
        let row = Row::new("spawn", "ns")
            .contender("ours", Role::Ours, |_| Sample { value: 1.0, checksum: 1 })
            .contender("hecs", Role::Peer, |_| Sample { value: 1.0, checksum: 2 });
        let error = measure(&row, 1, ROUNDS).err().unwrap();
        assert!(error.starts_with("spawn: hecs has checksum 0000000000000002, but ours"));
    }

    #[test]
    fn stateful_contenders_must_agree_in_every_round() {
        let counting = |limit: u64| {
            move |_| {
                let mut round = 0;
                move || {
                    round += 1;
                    Ok(Some(Sample { value: 1.0, checksum: round.min(limit) }))
                }
            }
        };
        let row = |limit| {
            Row::new("aged", "ns")
                .stateful_contender("ours", Role::Ours, counting(4))
                .stateful_contender("hecs", Role::Peer, counting(limit))
        };
        assert_eq!(measure(&row(4), 1, ROUNDS).unwrap().checksum, 4);
        assert!(measure(&row(3), 1, ROUNDS).is_err());
    }

    #[test]
    fn the_figure_is_the_median_after_the_warm_up() {
        let turn = Cell::new(0);
        let row = Row::new("spawn", "ns").contender("ours", Role::Ours, move |_| Sample {
            value: [100.0, 9.0, 1.0, 2.0][turn.replace(turn.get() + 1)],
            checksum: 0,
        });
        assert_eq!(measure(&row, 1, ROUNDS).unwrap().figures[0].value, 2.0);
    }
}
