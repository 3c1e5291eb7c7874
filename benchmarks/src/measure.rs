//! Samples one row's contenders in interleaved rounds, and checks that their results agree.

use crate::row::{Role, Row};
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
    pub checksum: u64,
}

/// Each round starts one contender later than the round before.
pub fn measure(row: &Row, scale: u32, rounds: Rounds) -> Result<Measurement, String> {
    let name = if scale == 1 { row.name.into() } else { format!("{} x{scale}", row.name) };
    let mut samples = vec![Vec::new(); row.contenders.len()];
    let mut first = None;
    for round in usize::from(!rounds.warm_up)..=rounds.timed {
        for turn in 0..row.contenders.len() {
            let index = (round + turn) % row.contenders.len();
            let contender = &row.contenders[index];
            let sample = (contender.sample)(scale)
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
    Ok(Measurement { name, unit: row.unit, rounds: rounds.timed, figures, spread, checksum })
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
    fn the_figure_is_the_median_after_the_warm_up() {
        let turn = Cell::new(0);
        let row = Row::new("spawn", "ns").contender("ours", Role::Ours, move |_| Sample {
            value: [100.0, 9.0, 1.0, 2.0][turn.replace(turn.get() + 1)],
            checksum: 0,
        });
        assert_eq!(measure(&row, 1, ROUNDS).unwrap().figures[0].value, 2.0);
    }
}
