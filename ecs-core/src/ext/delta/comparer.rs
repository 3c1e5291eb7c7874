//! The second half of a drain: compares captures with the shadows, logs what differs, and brings
//! the shadows up to date. It needs no context, runs no user code and cannot fail.

use super::capture::Written;
use super::lives::Lives;
use super::log::{ChangeLog, ChangeLogWriter};
use super::shadow::{Shadow, shadow_for};
use super::table::Table;
use super::{Capture, DeltaSize};
use crate::ComponentInfo;
use std::mem;
use std::sync::Arc;

pub(super) struct Comparer {
    context: &'static str,
    pub gives_old_values: bool,
    /// The followed components by name, and the shadow of each.
    components: Arc<[&'static ComponentInfo]>,
    shadows: Vec<Box<dyn Shadow>>,
    lives: Lives,
    log: ChangeLogWriter,
    /// Memory for unpacking a block.
    spare: [Vec<u8>; 2],
}

/// What a comparison has found, with the changes to components still unsorted.
#[derive(Clone)]
pub(super) struct Compared {
    /// It has no columns.
    pub entities: Table,
    /// By name.
    logs: Vec<ChangeLog>,
    pub size: DeltaSize,
}

impl Compared {
    pub fn to_table(&self) -> Table {
        let columns = self.logs.iter().map(|log| log.sorted(self.entities.has_old_values));
        Table { columns: columns.collect(), ..self.entities.clone() }
    }
}

impl Comparer {
    pub fn new(context: &'static str) -> Self {
        Self {
            context,
            gives_old_values: false,
            components: Arc::default(),
            shadows: Vec::new(),
            lives: Lives::default(),
            log: ChangeLogWriter::default(),
            spare: Default::default(),
        }
    }

    /// The net change over `captures`, which must be the next in order. None may be empty.
    pub fn compare(&mut self, captures: &[Capture]) -> Compared {
        let (mut entities, mut logs) = (Table::new(self.context, self.gives_old_values), vec![]);
        if let Some(last) = captures.last() {
            self.follow(&last.followed);
            self.lives.begin(captures, &mut entities);
            // The sort is stable, so the latest of each component comes first.
            let mut written = Vec::from_iter(captures.iter().rev().flat_map(|it| &it.written));
            written.sort_by_key(|written| written.component.name);
            for written in written.chunk_by(|a, b| a.component == b.component) {
                logs.extend(self.compare_component(written));
            }
            self.lives.end(&entities, last.extent);
        }
        Compared { entities, logs, size: mem::take(&mut self.log.size) }
    }

    /// Keeps a shadow for just these components.
    fn follow(&mut self, components: &Arc<[&'static ComponentInfo]>) {
        if Arc::ptr_eq(&self.components, components) {
            return;
        }
        let earlier = self.components.iter().zip(mem::take(&mut self.shadows));
        let mut earlier = earlier.filter(|it| components.contains(it.0)).peekable();
        for component in components.iter() {
            let kept = earlier.next_if(|it| it.0 == component);
            self.shadows.push(kept.map_or_else(|| shadow_for(component), |it| it.1));
        }
        drop(earlier);
        self.components = Arc::clone(components);
    }

    /// Of each entity's values in `latest_first`, only the latest counts.
    fn compare_component(&mut self, latest_first: &[&Written]) -> Option<ChangeLog> {
        let Self { components, shadows, lives, log, spare, .. } = self;
        let component = latest_first[0].component;
        let position = components.binary_search_by_key(&component.name, |it| it.name).ok()?;
        let shadow = &mut shadows[position];
        lives.begin_pass();
        for (nth, written) in latest_first.iter().enumerate() {
            for (index, value, ids) in written.singles.iter() {
                let leads_to_created = ids.iter().any(|&id| lives.is_created(id));
                if let Some(&mut life) = lives.visit(index) {
                    shadow.update(index, life, value, leads_to_created, log);
                }
            }
            written.blocks.iter().for_each(|block| shadow.update_block(block, lives, log, spare));
            let Some(holders) = written.all_holders else { continue };
            // Any index that is still unvisited has lost the component. If no later capture has
            // added or removed a value, the count says whether there is one.
            if nth > 0 || shadow.indices().len() > holders {
                let unvisited = |&index: &u32| Some((index, *lives.visit(index)?));
                let lost = Vec::from_iter(shadow.indices().iter().filter_map(unvisited));
                lost.into_iter().for_each(|it| shadow.update(it.0, it.1, None, false, log));
            }
            break;
        }
        shadow.shrink_if_mostly_empty();
        log.finish(component)
    }
}
