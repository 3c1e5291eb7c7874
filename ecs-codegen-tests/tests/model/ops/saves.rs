//! Saves, and loads of them in place of the entities or beside them.

use crate::components::*;
use crate::episode::Episode;
use crate::kinds::{EXCLUSIVE, MAIN, kinds_in};
use crate::ledger::Site;
use crate::reference::{Collected, Row};
use ecs_core::prelude::*;
use std::collections::{HashMap, HashSet};

/// A save, and the rows that it holds.
pub struct File {
    bytes: Vec<u8>,
    rows: Vec<Option<Row>>,
}

fn write(save: ecs_core::Save<'_>, format: u32) -> Result<Vec<u8>, SaveError> {
    match format {
        0 => save.to_json().map(String::into_bytes),
        1 => save.to_ron().map(String::into_bytes),
        _ => save.to_postcard(),
    }
}

fn save(episode: &mut Episode) -> File {
    let format = episode.rng.u32(..6);
    let bytes = write(episode.game.save(), format);
    episode.say(format_args!("save in format {format}"));
    let mut rows = episode.model.rows.clone();
    rows.iter_mut().flatten().for_each(|row| row.set(View::KIND, None));
    File { bytes: bytes.unwrap(), rows }
}

pub fn load(episode: &mut Episode) {
    let earlier = episode.handles.file.take().filter(|_| episode.rng.bool());
    let is_earlier = earlier.is_some();
    let file = earlier.unwrap_or_else(|| save(episode));
    let mut options = LoadOptions::new();
    if episode.rng.u32(..4) == 0 {
        episode.say(format_args!("(with a migration that does nothing)"));
        options = options.migrate::<Game>(1, |_| Ok(()));
    }
    if episode.model.len <= episode.plan.population && episode.rng.u32(..3) == 0 {
        add(episode, &file, &options.additive());
    } else {
        // What a load keeps depends on which clauses fired.
        clear_collectors(episode, |collector| collector.guessed);
        let restart = episode.rng.u32(..4) == 0;
        replace(episode, &file, options, restart);
        // Ids that were issued since the save are issued again, and a collector's own list would
        // then have an entry for each of the two entities.
        clear_collectors(episode, |_| is_earlier);
    }
    episode.handles.file = Some(file);
}

/// Loads one save before and after some steps and a sort. What follows must be the same.
pub fn load_after_two_pasts(episode: &mut Episode) {
    let file = save(episode);
    let restart = |episode: &mut Episode| {
        super::systems::activate_all(episode);
        episode.refuel(0);
        replace(episode, &file, LoadOptions::new(), true);
        if let Some(drain) = episode.handles.removed.get(&View::KIND) {
            drain(&mut episode.game);
            episode.model.removed.entry(View::KIND).and_modify(|removed| removed.values.clear());
        }
        episode.compare_calls();
    };
    super::snapshots::run_twice(episode, restart, |episode| {
        super::layout::sort(episode);
        restart(episode);
    });
}

/// Runs on from an exact save without loading it. Then gives the context yet another past, loads
/// the save, and runs on again. Both runs must see the same.
pub fn load_exactly(episode: &mut Episode) {
    let format = episode.rng.u32(..8);
    episode.say(format_args!("save exactly in format {format}"));
    super::messages::register(&mut episode.game);
    for (&kind, removed) in episode.model.removed.iter_mut().filter(|at| *at.0 != View::KIND) {
        let refused = episode.game.save().exact().unchecked().to_postcard().is_err();
        assert!(refused || removed.values.is_empty());
        let drained = episode.handles.removed[&kind](&mut episode.game);
        assert_eq!(drained, std::mem::take(&mut removed.values));
    }
    let has_views = episode.plan.kinds >> View::KIND & 1 == 1;
    let bytes = match write(episode.game.save().exact(), format) {
        Ok(bytes) => bytes,
        Err(error) if has_views && error.to_string().contains("the transient `View`") => return,
        Err(error) => return assert!(error.to_string().contains("has panicked"), "{error}"),
    };
    let mut saved = episode.model.clone();
    let load_it = |episode: &mut Episode| {
        episode.refuel(0);
        super::layout::sort(episode);
        if episode.rng.bool() {
            load(episode);
        }
        episode.compare_calls();
        episode.say(format_args!("load the exact save"));
        let views = (MAIN[View::KIND].pool)(&episode.game);
        let load = |episode: &mut Episode| assert!(episode.game.load(&bytes).unwrap().is_exact());
        // A panic in `Drop` comes too late to stop it.
        match episode.rng.u32(..4) {
            0 => _ = episode.with_fuse(Site::Drop, load),
            _ => load(episode),
        }
        // It is a restore in which no entity lives on.
        saved.rows.iter_mut().flatten().for_each(|row| row.branch = episode.model.branch + 1);
        for group in episode.model.restore(&saved, &views) {
            episode.adopt_group(group);
        }
    };
    // No save holds transient components, so the runs would differ.
    if has_views {
        return { load_it }(episode);
    }
    super::snapshots::run_twice(episode, |_| {}, load_it);
    episode.tally.exact_loads += 1;
}

fn replace(episode: &mut Episode, file: &File, options: LoadOptions, restart: bool) {
    episode.say(format_args!("load the last save, restarting: {restart}"));
    let options = if restart { options.restart() } else { options };
    let load = |episode: &mut Episode| _ = options.load(&mut episode.game, &file.bytes).unwrap();
    // A panic in `Drop` comes too late to stop it.
    match episode.rng.u32(..4) {
        0 => _ = episode.with_fuse(Site::Drop, load),
        _ => load(episode),
    }
    episode.model.load(&file.rows, restart);
}

fn clear_collectors(episode: &mut Episode, chosen: impl Fn(&Collected) -> bool) {
    for (number, handle) in &episode.handles.collectors {
        let expected = episode.model.collectors.get_mut(number).expect("the model has it");
        if !chosen(expected) {
            continue;
        }
        let mut seen = HashSet::new();
        let real = handle.drain(&mut episode.game).into_iter().filter(|&id| seen.insert(id));
        assert_eq!(real.collect::<Vec<_>>(), expected.order, "{:?}", expected.clauses);
        expected.clear();
    }
}

fn add(episode: &mut Episode, file: &File, options: &LoadOptions) {
    episode.say(format_args!("load the last save additively"));
    let rows: Vec<_> = file.rows.iter().flatten().filter(|row| row.alive).collect();
    let fits = |row: &&Row| {
        let admitted = |kind| episode.model.admits(None, kind, row.get(kind).unwrap()).is_ok();
        kinds_in(row.has & EXCLUSIVE & !(1 << Link::KIND)).all(admitted)
    };
    let expected = rows.iter().all(fits).then_some(rows.len());
    let ids = options.load(&mut episode.game, &file.bytes).ok();
    let ids = ids.map(|report| report.entities::<Game>().to_vec());
    episode.agree(ids.as_ref().map(Vec::len), expected);
    episode.observe(&ids);
    let Some(ids) = ids else { return };
    let fresh: HashMap<_, _> = rows.iter().map(|row| row.id).zip(ids).collect();
    episode.model.as_one(|model| {
        for row in rows {
            let children = row.children.iter().map(|child| fresh[child]).collect();
            let mut copy = Row { id: fresh[&row.id], children, ..row.clone() };
            copy.set(Link::KIND, row.get(Link::KIND).map(|n| link_to(fresh[&linked_id(n)])));
            model.assert_fresh(copy.id);
            model.arrive(copy);
        }
    });
}
