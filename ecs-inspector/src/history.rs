//! Entity counts over the game's running time. They are kept with no page open too, so that a
//! leak shows as soon as someone looks.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use ecs_core::ComponentInfo;
use ecs_core::by_name::{ComponentType, View};
use serde::Serialize;

use crate::game::Contexts;
use crate::request::{Range, Reply};

const INTERVAL: Duration = Duration::from_millis(250);
const MINUTE: Duration = Duration::from_secs(60);
/// The whole run has between half this many samples and all of them.
const RUN_SAMPLES: usize = 480;
/// A component's graph is the size of a word.
const COMPONENT_SAMPLES: usize = 40;

struct Sample {
    time: Duration,
    /// For each context, its number of entities and that of each component, by name.
    contexts: Vec<(usize, Vec<Count>)>,
}

type Count = (&'static ComponentInfo, u32);

impl Sample {
    fn take(time: Duration, views: &[View<'_>]) -> Arc<Self> {
        let count = |each: ComponentType<'_>| (each.info(), each.holder_count() as u32);
        let counts =
            |view: &View<'_>| (view.entity_count(), view.component_types().map(count).collect());
        Arc::new(Self { time, contexts: views.iter().map(counts).collect() })
    }
}

#[derive(Default)]
pub(crate) struct History {
    minute: VecDeque<Arc<Sample>>,
    run: Vec<Arc<Sample>>,
    /// The least time between the samples of `run`.
    spacing: Duration,
}

#[derive(Serialize)]
struct Graph {
    seconds: Vec<f32>,
    entities: Vec<usize>,
    components: Vec<ComponentGraph>,
}

#[derive(Serialize)]
struct ComponentGraph {
    name: &'static str,
    counts: Vec<u32>,
}

impl History {
    /// Takes a sample if one is due at `time`.
    pub(crate) fn record(&mut self, time: Duration, contexts: &dyn Contexts) {
        if self.minute.back().is_none_or(|last| time >= last.time + INTERVAL) {
            self.push(Sample::take(time, &contexts.views()));
        }
    }

    fn push(&mut self, sample: Arc<Sample>) {
        if self.run.last().is_none_or(|last| sample.time >= last.time + self.spacing) {
            if self.run.len() == RUN_SAMPLES {
                self.run = self.run.iter().step_by(2).cloned().collect();
                self.spacing = sample.time / self.run.len() as u32;
            }
            self.run.push(Arc::clone(&sample));
        }
        while self.minute.front().is_some_and(|first| first.time + MINUTE < sample.time) {
            self.minute.pop_front();
        }
        self.minute.push_back(sample);
    }

    /// A graph for each context, up to `now`.
    pub(crate) fn graphs(&self, range: Range, now: Duration, views: &[View<'_>]) -> Reply {
        let mut samples = match range {
            Range::Minute => Vec::from_iter(self.minute.iter().cloned()),
            Range::Run => self.run.clone(),
        };
        samples.push(Sample::take(now, views));
        let names =
            |view: &View<'_>| Vec::from_iter(view.component_types().map(|each| each.info().name()));
        let names = Vec::from_iter(views.iter().map(names));
        Reply::later(move || {
            Vec::from_iter(names.iter().enumerate().map(|(at, names)| graph(&samples, at, names)))
        })
    }
}

fn graph(samples: &[Arc<Sample>], context: usize, names: &[&'static str]) -> Graph {
    let counts = Vec::from_iter(samples.iter().map(|sample| sample.contexts.get(context)));
    let few = counts.len().min(COMPONENT_SAMPLES);
    let component = |&name: &&'static str| {
        // A component may have been registered since an earlier sample.
        let find = |all: &[Count]| {
            Some(all[all.binary_search_by_key(&name, |each| each.0.name()).ok()?].1)
        };
        let spread = (0..few).map(|step| counts[step * (counts.len() - 1) / (few - 1).max(1)]);
        let counts = spread.map(|counts| counts.and_then(|counts| find(&counts.1)));
        ComponentGraph { name, counts: counts.map(Option::unwrap_or_default).collect() }
    };
    let mut components = Vec::from_iter(names.iter().map(component));
    components.sort_unstable_by_key(|component| component.name);
    Graph {
        seconds: samples.iter().map(|sample| sample.time.as_secs_f32()).collect(),
        entities: counts.iter().map(|counts| counts.map_or(0, |counts| counts.0)).collect(),
        components,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_run_is_kept_whole_and_evenly_in_bounded_memory() {
        let (mut history, end) = (History::default(), INTERVAL * 100_000);
        for step in 0..=100_000 {
            history.push(Arc::new(Sample { time: INTERVAL * step, contexts: Vec::new() }));
        }
        assert_eq!((history.minute.len(), history.minute[0].time), (241, end - MINUTE));
        assert!((RUN_SAMPLES / 2..=RUN_SAMPLES).contains(&history.run.len()));
        assert_eq!(history.run[0].time, Duration::ZERO);
        assert!(history.run.windows(2).all(|pair| pair[1].time - pair[0].time < end / 200));
    }
}
