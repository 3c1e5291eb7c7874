//! The command line.

use crate::measure::Rounds;
use crate::row::{Group, Row};
use std::ops::RangeInclusive;
use std::path::PathBuf;

pub const USAGE: &str = "\
usage: benchmarks/run [OPTION..] [ROW or GROUP..]

Names match exactly, or by their start when they end in `*`. The groups are games, suite, common,
features and compiler. With no name, every group but compiler runs.

  --list           print the groups, rows and contenders
  --only=NAME,..   run only these contenders
  --skip=ROW,..    leave these rows out
  --scale          also run each row at ten times its size, unless it is a game
  --large          run those rows at ten times their size only
  --entities=N     play the games with N entities; the rows aged_2k to aged_1m become one, aged
  --systems        also print the time of each system of a game
  --build          also run the rows that time the compiler
  --all            --scale and --build
  --runs=N         report the median of N whole runs' ratios
  --rounds=N       take N samples of each contender, whatever the row's own number
  --short          take three samples, and age the games for 130 frames and not 300
  --once           take one sample and no warm-up: for checksums and profilers
  --save=FOLDER    update results.json there, and draw table.md and chart.svg from it
  --render=FOLDER  draw those two again, and measure nothing
  --entt=PROGRAM   add EnTT, given the compiled entt.cpp
  --serve          take samples for another run of this program";

/// What `--entities` accepts.
const ENTITIES: RangeInclusive<u32> = 100..=10_000_000;

#[derive(Default)]
pub enum Mode {
    #[default]
    Measure,
    Render(PathBuf),
    Serve,
    List,
    Help,
}

#[derive(Default)]
pub struct Options {
    pub mode: Mode,
    pub runs: usize,
    pub entities: Option<u32>,
    pub systems: bool,
    pub short: bool,
    pub save: Option<PathBuf>,
    pub entt: Option<PathBuf>,
    scale: bool,
    large: bool,
    build: bool,
    once: bool,
    rounds: Option<usize>,
    rows: Vec<String>,
    only: Vec<String>,
    skip: Vec<String>,
}

impl Options {
    pub fn parse(arguments: impl Iterator<Item = String>) -> Result<Self, String> {
        let mut options = Self { runs: 1, ..Self::default() };
        for argument in arguments {
            let count = |text: &str| {
                let count = text.parse().ok().filter(|&count: &usize| count > 0);
                count.ok_or_else(|| format!("`{argument}` needs a whole number above zero"))
            };
            match argument.split_once('=').unwrap_or((&argument, "")) {
                ("--help" | "-h", "") => options.mode = Mode::Help,
                ("--list", "") => options.mode = Mode::List,
                ("--serve", "") => options.mode = Mode::Serve,
                ("--scale", "") => options.scale = true,
                ("--large", "") => options.large = true,
                ("--systems", "") => options.systems = true,
                ("--short", "") => options.short = true,
                ("--entities", text) => {
                    let entities = text.parse().ok().filter(|count| ENTITIES.contains(count));
                    let refusal = || format!("`{argument}` needs a whole number in {ENTITIES:?}");
                    options.entities = Some(entities.ok_or_else(refusal)?);
                }
                ("--build", "") => options.build = true,
                ("--all", "") => (options.scale, options.build) = (true, true),
                ("--once", "") => options.once = true,
                ("--runs", text) => options.runs = count(text)?,
                ("--rounds", text) => options.rounds = Some(count(text)?),
                (name @ ("--only" | "--skip" | "--save" | "--render" | "--entt"), "") => {
                    return Err(format!("`{name}` needs a value, as in `{name}=VALUE`"));
                }
                ("--only", names) => options.only.extend(names.split(',').map(String::from)),
                ("--skip", names) => options.skip.extend(names.split(',').map(String::from)),
                ("--save", folder) => options.save = Some(folder.into()),
                ("--render", folder) => options.mode = Mode::Render(folder.into()),
                ("--entt", program) => options.entt = Some(program.into()),
                _ if argument.starts_with('-') => {
                    return Err(format!("unknown option `{argument}`\n{USAGE}"));
                }
                _ => options.rows.push(argument),
            }
        }
        let changes_rows = [
            ("--only", !options.only.is_empty()),
            ("--entities", options.entities.is_some()),
            ("--systems", options.systems),
            ("--short", options.short),
        ];
        match changes_rows.iter().find(|(_, given)| *given && options.save.is_some()) {
            Some((name, _)) => Err(format!("`--save` keeps whole rows: leave out `{name}`")),
            None => Ok(options),
        }
    }

    /// Narrows `rows` to what was asked for. A name that matches nothing is an error.
    pub fn select(&self, mut rows: Vec<Row>) -> Result<Vec<Row>, String> {
        let names = rows.iter().flat_map(|row| [row.name, row.group.name()]);
        all_match("row or group", &self.rows, names.clone())?;
        all_match("row or group", &self.skip, names)?;
        rows.retain(|row| {
            let is_in =
                |names| any_matches(names, row.name) || any_matches(names, row.group.name());
            let is_implied = match row.group {
                Group::Compiler => self.build,
                _ => self.rows.is_empty(),
            };
            (is_implied || is_in(&self.rows)) && !is_in(&self.skip)
        });
        if !self.only.is_empty() {
            let names = rows.iter().flat_map(|row| &row.contenders).map(|c| c.name);
            all_match("contender of these rows", &self.only, names)?;
            for row in &mut rows {
                row.contenders.retain(|contender| any_matches(&self.only, contender.name));
            }
            rows.retain(|row| !row.contenders.is_empty());
        }
        Ok(rows)
    }

    /// The factors on the size of `row` at which to measure it.
    pub fn scales_of(&self, row: &Row) -> Vec<u32> {
        match (row.scales, self.large, self.scale) {
            (true, true, _) => vec![10],
            (true, _, true) => vec![1, 10],
            _ => vec![1],
        }
    }

    pub fn rounds_of(&self, row: &Row, scale: u32) -> Rounds {
        if self.once {
            return Rounds { timed: 1, warm_up: false };
        }
        let usual = if scale > 1 || self.short { row.rounds.min(3) } else { row.rounds };
        Rounds { timed: self.rounds.unwrap_or(usual), warm_up: row.rounds > 1 && scale == 1 }
    }
}

fn matches(pattern: &str, name: &str) -> bool {
    pattern.strip_suffix('*').map_or(name == pattern, |start| name.starts_with(start))
}

fn any_matches(patterns: &[String], name: &str) -> bool {
    patterns.iter().any(|pattern| matches(pattern, name))
}

fn all_match<'a>(
    kind: &str,
    patterns: &[String],
    names: impl Iterator<Item = &'a str> + Clone,
) -> Result<(), String> {
    match patterns.iter().find(|pattern| !names.clone().any(|name| matches(pattern, name))) {
        Some(pattern) => Err(format!("no {kind} is named `{pattern}`; `--list` prints them")),
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::row::Role;

    fn selected(line: &str) -> Result<String, String> {
        let row = |name| {
            let row = Row::new(name, "ns").try_contender("ours", Role::Ours, |_| Ok(None));
            row.try_contender("ours_for", Role::Ours, |_| Ok(None))
        };
        let rows =
            vec![row("spawn"), row("spawn_batch"), Row { group: Group::Compiler, ..row("build") }];
        let rows = Options::parse(line.split_whitespace().map(String::from))?.select(rows)?;
        Ok(rows.iter().map(|row| format!("{}:{} ", row.name, row.contenders.len())).collect())
    }

    #[test]
    fn names_match_exactly_unless_starred() {
        assert_eq!(selected("--only=ours spawn").unwrap(), "spawn:1 ");
        assert_eq!(selected("--only=ours* spawn*").unwrap(), "spawn:2 spawn_batch:2 ");
    }

    #[test]
    fn compiler_rows_run_only_when_asked_for() {
        assert_eq!(selected("").unwrap(), "spawn:2 spawn_batch:2 ");
        assert_eq!(selected("build").unwrap(), "build:2 ");
        assert_eq!(selected("--all").unwrap(), "spawn:2 spawn_batch:2 build:2 ");
    }

    #[test]
    fn groups_are_chosen_and_skipped_like_rows() {
        assert_eq!(selected("features --skip=spawn").unwrap(), "spawn_batch:2 ");
        assert_eq!(selected("--all --skip=features").unwrap(), "build:2 ");
    }

    #[test]
    fn bad_arguments_are_named() {
        for (line, cause) in [
            ("spawn spwan", "`spwan`"),
            ("--only=ours,hec", "`hec`"),
            ("--runs=0", "`--runs=0`"),
            ("--save", "`--save` needs a value"),
            ("--save=x --only=ours", "leave out `--only`"),
            ("--save=x --short", "leave out `--short`"),
            ("--skip=spwan", "`spwan`"),
            ("--entities=5", "`--entities=5`"),
            ("--fast", "`--fast`"),
        ] {
            assert!(selected(line).unwrap_err().contains(cause), "{line}");
        }
    }
}
