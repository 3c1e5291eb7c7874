//! The table of our figures, ratios and verdicts, for a terminal and in Markdown.

use super::{Results, limit, number};
use crate::outcome::{Check, Line, Outcome, best};
use crate::row::Role;
use std::collections::BTreeSet;

const COLUMNS: usize = 9;
const HEADER: [&str; COLUMNS] = [
    "Row",
    "Contender",
    "Figure",
    "Best peer",
    "÷ peer",
    "÷ Vecs",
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

/// The table in aligned columns.
pub fn summary(outcomes: &[Outcome]) -> String {
    let lines: Vec<_> = [HEADER.map(String::from)].into_iter().chain(lines(outcomes)).collect();
    let width = |column: usize| lines.iter().map(|line| line[column].chars().count()).max();
    let mut text = String::new();
    for line in &lines {
        for (column, cell) in line.iter().enumerate() {
            text += &format!("{cell:<0$}  ", width(column).unwrap_or(0));
        }
        text.truncate(text.trim_end().len());
        text.push('\n');
    }
    text + &tally(outcomes)
}

pub(super) fn markdown(Results { machine, outcomes }: &Results) -> String {
    let mut text = format!("| {} |\n{}|\n", HEADER.join(" | "), "|---".repeat(COLUMNS));
    for [row, rest @ ..] in lines(outcomes) {
        text += &format!("| `{row}` | {} |\n", rest.join(" | "));
    }
    let runs: BTreeSet<_> = outcomes.iter().map(|outcome| outcome.runs).collect();
    let runs = Vec::from_iter(runs.iter().map(usize::to_string)).join(" or ");
    let tally = tally(outcomes);
    text + &format!(
        "\nLower is better. {tally} Whole runs behind each median: {runs}. {machine}.\n"
    )
}
