//! Results as text, as a file, and as the table and the chart drawn from that file.

mod chart;
mod table;

pub use table::summary;

use crate::measure::Measurement;
use crate::outcome::Outcome;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{fs, io, thread};

/// Every contender's figure in one row, and the details if there are any.
pub fn figures(measurement: &Measurement, took: Duration) -> String {
    let Measurement { name, unit, rounds, figures, spread, checksum, details } = measurement;
    let spread = spread * 100.0;
    let mut text = format!(
        "{name}: {unit}, rounds {rounds}, ±{spread:.0}%, checksum {checksum:016x}, took {took:.1?}"
    );
    if !details.is_empty() {
        return text + "\n" + &table::details(measurement);
    }
    for line in figures.chunks(5) {
        text.push('\n');
        for figure in line {
            text += &format!("  {:>12} {:<6}", figure.contender, number(figure.value));
        }
        text.truncate(text.trim_end().len());
    }
    text
}

/// To three significant figures, or all the whole ones.
fn number(value: f64) -> String {
    let decimals = if value == 0.0 { 0.0 } else { 2.0 - value.abs().log10().floor() };
    format!("{value:.*}", decimals.max(0.0) as usize)
}

/// A target, as short as it was written.
fn limit(value: f64) -> String {
    ((value * 1000.0).round() / 1000.0).to_string()
}

/// The content of `results.json`.
#[derive(Serialize, Deserialize)]
struct Results {
    machine: String,
    outcomes: Vec<Outcome>,
}

impl Results {
    fn read(folder: &Path) -> Result<Option<Self>, String> {
        let path = folder.join("results.json");
        let results = match fs::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            Err(error) => Err(error.to_string()),
            Ok(bytes) => serde_json::from_slice(&bytes).map_err(|error| error.to_string()),
        };
        results.map_err(|cause| format!("cannot read {}: {cause}", path.display()))
    }

    fn draw(&self, folder: &Path) -> Result<(), String> {
        write(&folder.join("table.md"), &table::markdown(self))?;
        write(&folder.join("chart.svg"), &chart::svg(&self.outcomes))
    }
}

/// Draws the table and the chart from the results in `folder`.
pub fn render(folder: &Path) -> Result<(), String> {
    let missing = || format!("there is no results.json in {}", folder.display());
    Results::read(folder)?.ok_or_else(missing)?.draw(folder)
}

/// A folder of results, opened before a run so that a bad one does not waste it.
pub struct Saved {
    folder: PathBuf,
    results: Results,
}

impl Saved {
    pub fn open(folder: &Path) -> Result<Self, String> {
        let shown = folder.display();
        fs::create_dir_all(folder).map_err(|error| format!("cannot make {shown}: {error}"))?;
        let machine = machine();
        let results = match Results::read(folder)? {
            Some(old) if old.machine != machine => {
                return Err(format!(
                    "the results in {shown} are from {}, and this is {machine}: \
                     delete results.json, or save to another folder",
                    old.machine
                ));
            }
            Some(old) => old,
            None => Results { machine, outcomes: Vec::new() },
        };
        Ok(Self { folder: folder.into(), results })
    }

    /// Replaces the rows that were measured, and keeps the rest. The rows named in `order` come
    /// first, in that order.
    pub fn update(mut self, outcomes: Vec<Outcome>, order: &[&str]) -> Result<(), String> {
        for outcome in outcomes {
            match self.results.outcomes.iter_mut().find(|old| old.row == outcome.row) {
                Some(old) => *old = outcome,
                None => self.results.outcomes.push(outcome),
            }
        }
        self.results.outcomes.sort_by_key(|outcome| {
            // Without a suffix such as ` x10`.
            let row = outcome.row.split(' ').next();
            order.iter().position(|&name| Some(name) == row).unwrap_or(order.len())
        });
        let json =
            serde_json::to_string_pretty(&self.results).map_err(|error| error.to_string())?;
        write(&self.folder.join("results.json"), &(json + "\n"))?;
        self.results.draw(&self.folder)
    }
}

/// Through a second file, so that a failure leaves the old one whole.
fn write(path: &Path, text: &str) -> Result<(), String> {
    let draft = path.with_extension("draft");
    let written = fs::write(&draft, text).and_then(|()| fs::rename(&draft, path));
    written.map_err(|error| format!("cannot write {}: {error}", path.display()))
}

fn machine() -> String {
    let info = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let model = info.lines().find_map(|line| line.strip_prefix("model name")?.split_once(':'));
    let model = model.map_or(std::env::consts::ARCH, |(_, model)| model.trim());
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let rustc = Command::new("rustc").arg("-V").output().map(|output| output.stdout);
    let rustc = String::from_utf8(rustc.unwrap_or_default()).unwrap_or_default();
    format!("{model}, {cores} cores, rustc {}", rustc.split(' ').nth(1).unwrap_or("unknown"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::measure::Figure;
    use crate::outcome::{Check, Line};
    use crate::row::Role;

    fn outcome(row: &str, value: f64) -> Outcome {
        let check = Some(Check { against: Some("best peer".into()), value, at_most: Some(1.0) });
        let line = Line {
            contender: "ours".into(),
            value,
            to_best_peer: None,
            to_plain: None,
            growth: None,
            check,
        };
        let figures = [("ours", Role::Ours, value), ("slowest", Role::Peer, 77.0)]
            .map(|(name, role, value)| Figure { contender: name.into(), role, value })
            .into();
        let (row, unit) = (row.into(), "ns".into());
        Outcome { row, unit, runs: 1, rounds: 1, figures, lines: vec![line] }
    }

    #[test]
    fn saving_replaces_measured_rows_and_keeps_the_rest() {
        let folder = std::env::temp_dir().join(format!("ecs-benchmarks-{}", std::process::id()));
        let save =
            |outcomes| Saved::open(&folder).unwrap().update(outcomes, &["aged", "spawn"]).unwrap();
        save(vec![outcome("spawn", 2.0), outcome("a<b", 3.0)]);
        save(vec![outcome("spawn", 0.5), outcome("aged p99", 4.0)]);
        let read = |file| fs::read_to_string(folder.join(file)).unwrap();
        let (table, chart) = (read("table.md"), read("chart.svg"));
        fs::remove_dir_all(&folder).unwrap();
        assert!(table.contains("0.500 × best peer | 1 | met"), "{table}");
        assert!(table.contains("3.00 × best peer | 1 | missed"), "{table}");
        assert!(table.contains("| `spawn` | ns | ours 0.500, slowest 77.0 |"), "{table}");
        assert!(!table.contains("2.00"));
        assert!(["`aged p99`", "`spawn`", "`a<b`"].map(|row| table.find(row).unwrap()).is_sorted());
        assert!(chart.contains("a&lt;b"));
    }
}
