//! Which systems of a parallel feature wait for which, and why.

use super::SystemInfo;
use super::info::printable;
use super::stages::stage_len;
use crate::query::param::hold::Wait;
use crate::world::World;
use std::fmt::{self, Write};

/// Who waits for whom in each parallel feature. [`Feature::schedule`](crate::Feature::schedule)
/// gives it. It prints as a list of stages, and [`to_dot`](Self::to_dot) draws it.
///
/// A stage starts when the one before it is over. Within a stage, a system waits only for those
/// that are listed under it. A wait that follows from others is left out, as are disabled systems.
///
/// ```
/// # use ecs_core::prelude::*;
/// # context!(Game);
/// # #[derive(Component)] #[context(Game)] struct Position(f32);
/// fn walk(_: QueryView<Game, &mut Position>) {}
/// fn draw(_: QueryView<Game, &Position>) {}
///
/// let systems = Feature::new("frame").parallel().add(walk).add(draw);
/// let schedule = systems.schedule(&GameContext::new()).to_string();
/// assert!(schedule.contains("after walk: `walk` writes `Position`, and `draw` reads `Position`"));
/// ```
#[derive(Clone, Debug)]
pub struct Schedule(Vec<Plan>);

/// The schedule of one feature.
#[derive(Clone, Debug)]
struct Plan {
    path: String,
    entries: Vec<Entry>,
}

#[derive(Clone, Debug)]
struct Entry {
    name: String,
    stage: usize,
    /// The position of each entry that it waits for, and why.
    waits: Vec<(usize, String)>,
}

impl Schedule {
    pub(super) fn of(root: &SystemInfo, worlds: &[&World]) -> Self {
        let features = root.routes(&|info| info.parallel);
        Self(features.iter().map(|route| Plan::of(root.follow(route), worlds)).collect())
    }

    /// The same in Graphviz's language, with a box for each stage and the reason on each edge.
    /// Draw it with `dot -Tsvg`.
    #[must_use]
    pub fn to_dot(&self) -> String {
        let mut dot = String::from("digraph schedule {\n  node [shape=box];\n");
        for (number, plan) in self.0.iter().enumerate() {
            plan.draw(number, &mut dot).expect("a string takes any text");
        }
        dot + "}\n"
    }
}

impl Plan {
    fn of(feature: &SystemInfo, worlds: &[&World]) -> Self {
        let systems = Vec::from_iter(feature.children.iter().filter(|it| it.enabled).cloned());
        let (mut entries, mut stage, mut stage_end) = (Vec::new(), 0, 0);
        // For each system, whether it waits for each earlier one, at any remove.
        let mut follows: Vec<Vec<bool>> = Vec::new();
        for (at, system) in systems.iter().enumerate() {
            let opens = at == stage_end;
            let stage_start = entries.partition_point(|entry: &Entry| entry.stage < stage);
            if opens {
                stage_end += stage_len(&systems[at..], worlds, feature.defers_commands);
                stage += 1;
            }
            let (mut waits, mut implied) = (Vec::new(), vec![false; at]);
            for earlier in (0..at).rev() {
                let Some((wait, why)) = reason(&systems[earlier], system, feature, worlds) else {
                    continue;
                };
                // Whatever else is left out, a new stage is explained.
                let explains = opens && earlier >= stage_start && wait == Wait::Effects;
                if !implied[earlier] || (explains && waits.iter().all(|&(_, w, _)| w < wait)) {
                    waits.push((earlier, wait, why));
                }
                implied.iter_mut().zip(&follows[earlier]).for_each(|(own, &theirs)| *own |= theirs);
                implied[earlier] = true;
            }
            follows.push(implied);
            let waits = waits.into_iter().rev().map(|(earlier, _, why)| (earlier, printable(&why)));
            entries.push(Entry { name: printable(system.name()), stage, waits: waits.collect() });
        }
        Self { path: printable(feature.path()), entries }
    }

    fn draw(&self, number: usize, dot: &mut String) -> fmt::Result {
        writeln!(dot, "  subgraph cluster_{number} {{\n    label={};", quoted(&self.path))?;
        let entries = Vec::from_iter(self.entries.iter().enumerate());
        for stage in entries.chunk_by(|(_, a), (_, b)| a.stage == b.stage) {
            let count = stage[0].1.stage;
            writeln!(dot, "    subgraph cluster_{number}_{count} {{")?;
            writeln!(dot, "      label=\"stage {count}\";")?;
            for (at, entry) in stage {
                writeln!(dot, "      s{number}_{at} [label={}];", quoted(&entry.name))?;
            }
            writeln!(dot, "    }}")?;
        }
        for (at, entry) in entries {
            for (earlier, why) in &entry.waits {
                writeln!(
                    dot,
                    "    s{number}_{earlier} -> s{number}_{at} [label={}];",
                    quoted(why)
                )?;
            }
        }
        writeln!(dot, "  }}")
    }
}

fn reason(
    earlier: &SystemInfo,
    later: &SystemInfo,
    feature: &SystemInfo,
    worlds: &[&World],
) -> Option<(Wait, String)> {
    let (first, second) = (earlier.name(), later.name());
    let why = match (&earlier.claims, &later.claims) {
        (None, _) => format!("`{first}` may change anything"),
        (_, None) => format!("`{second}` may change anything"),
        _ if later.conditional => format!("the run condition of `{second}` may read anything"),
        _ if later.may_sit_out() => format!("the batch of `{second}` may follow from any change"),
        (Some(own), Some(theirs)) => {
            let hold = own.holds_up(theirs, worlds, feature.defers_commands)?;
            return Some((hold.wait, hold.in_words(first, second)));
        }
    };
    Some((Wait::Effects, why))
}

/// A string that Graphviz shows as it is.
fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;"))
}

impl fmt::Display for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Plan { path, entries } in &self.0 {
            writeln!(f, "{path}")?;
            for stage in entries.chunk_by(|a, b| a.stage == b.stage) {
                writeln!(f, "  stage {}", stage[0].stage)?;
                for Entry { name, waits, .. } in stage {
                    writeln!(f, "    {name}")?;
                    for (earlier, why) in waits {
                        writeln!(f, "      after {}: {why}", entries[*earlier].name)?;
                    }
                }
            }
        }
        Ok(())
    }
}
