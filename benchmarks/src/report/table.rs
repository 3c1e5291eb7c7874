//! The tables of figures, ratios and verdicts, for a terminal and in Markdown.

use super::{Results, limit, number};
use crate::measure::{Figure, Measurement};
use crate::outcome::{Check, Line, Outcome, best};
use crate::row::Role;
use std::collections::BTreeSet;
use std::iter::once;

const COLUMNS: usize = 10;
const HEADER: [&str; COLUMNS] = [
    "Row",
    "Contender",
    "Figure",
    "Best peer",
    "÷ peer",
    "÷ Vecs",
    "Growth",
    "Judged on",
    "Target",
    "Result",
];

fn cells(outcome: &Outcome, line: &Line) -> [String; COLUMNS] {
    let or_dash = |text: Option<String>| text.unwrap_or_else(|| "-".into());
    let (peer, check) = (best(&outcome.figures, Role::Peer), line.check.as_ref());
    let judged = |check: &Check| match &check.against {
        Some(against) => format!("{} × {against}", number(check.value)),
        None => format!("{} {}", number(check.value), outcome.unit),
    };
    [
        outcome.row.clone(),
        line.contender.clone(),
        format!("{} {}", number(line.value), outcome.unit),
        or_dash(peer.map(|peer| format!("{} {}", peer.contender, number(peer.value)))),
        or_dash(line.to_best_peer.map(number)),
        or_dash(line.to_plain.map(number)),
        or_dash(line.growth.map(number)),
        or_dash(check.map(judged)),
        or_dash(check.and_then(|check| check.at_most).map(limit)),
        or_dash(check.and_then(Check::is_met).map(|met| if met { "met" } else { "missed" }.into())),
    ]
}

fn lines(outcomes: &[Outcome]) -> impl Iterator<Item = [String; COLUMNS]> {
    outcomes.iter().flat_map(|outcome| outcome.lines.iter().map(move |line| cells(outcome, line)))
}

fn tally(outcomes: &[Outcome]) -> String {
    let lines = outcomes.iter().flat_map(|outcome| &outcome.lines);
    let verdicts: Vec<_> = lines.filter_map(|line| line.check.as_ref()?.is_met()).collect();
    format!("Targets met: {} of {}.", verdicts.iter().filter(|&&met| met).count(), verdicts.len())
}

fn aligned(lines: &[Vec<String>]) -> String {
    let width = |column: usize| lines.iter().map(|line| line[column].chars().count()).max();
    let mut text = String::new();
    for line in lines {
        for (column, cell) in line.iter().enumerate() {
            text += &format!("{cell:<0$}  ", width(column).unwrap_or(0));
        }
        text.truncate(text.trim_end().len());
        text.push('\n');
    }
    text
}

/// Our ratios and verdicts, in aligned columns.
pub fn summary(outcomes: &[Outcome]) -> String {
    let lines = once(HEADER.map(String::from)).chain(lines(outcomes));
    aligned(&Vec::from_iter(lines.map(Vec::from))) + &tally(outcomes)
}

/// A line for each detail and one for the row's own figure, with a column for each contender.
pub(super) fn details(measurement: &Measurement) -> String {
    let names = || measurement.figures.iter().map(|figure| figure.contender.as_str());
    let line = |label: &str, figures: &[Figure]| {
        let value = |name| Some(figures.iter().find(|figure| figure.contender == name)?.value);
        let ratio =
            value("ours").zip(best(figures, Role::Peer)).map(|(ours, peer)| ours / peer.value);
        let cells = names().map(value).chain([ratio]).map(|cell| cell.map_or("-".into(), number));
        once(format!("  {label}")).chain(cells).collect()
    };
    let mut lines = vec![once("").chain(names()).chain(["÷ peer"]).map(String::from).collect()];
    lines.extend(measurement.details.iter().map(|detail| line(detail.name, &detail.figures)));
    lines.push(line("median", &measurement.figures));
    aligned(&lines).trim_end().into()
}

pub(super) fn markdown(Results { machine, outcomes }: &Results) -> String {
    let runs: BTreeSet<_> = outcomes.iter().map(|outcome| outcome.runs).collect();
    let runs = Vec::from_iter(runs.iter().map(usize::to_string)).join(" or ");
    let tally = tally(outcomes);
    let mut text = format!(
        "# Results\n\nLower is better. {tally} Whole runs behind each median: {runs}. {machine}.\n"
    );
    text += &format!("\n## Targets\n\n| {} |\n{}|\n", HEADER.join(" | "), "|---".repeat(COLUMNS));
    for [row, rest @ ..] in lines(outcomes) {
        text += &format!("| `{row}` | {} |\n", rest.join(" | "));
    }
    text += "\n## Every contender\n\n| Row | Unit | Figures, best first |\n|---|---|---|\n";
    for Outcome { row, unit, figures, .. } in outcomes {
        let mut figures = Vec::from_iter(figures);
        figures.sort_by(|a, b| a.value.total_cmp(&b.value));
        let cells =
            figures.iter().map(|figure| format!("{} {}", figure.contender, number(figure.value)));
        text += &format!("| `{row}` | {unit} | {} |\n", Vec::from_iter(cells).join(", "));
    }
    text
}
