//! The id tables of a binary save: the generations, the free ids, and each column's holders.

use crate::base::id::RawId;
use crate::save::SaveError;
use crate::save::codec::{Encoder, encoder, put};
use crate::save::free::Run;
use crate::save::names::{self, MAX_GAPS};
use crate::save::state::State;
use crate::save::wire::Wire;
use crate::storage::Entities;
use std::num::NonZeroU32;

/// Whether each of `generations` is alive and takes one byte.
fn are_short(generations: impl Iterator<Item = u32>) -> bool {
    generations.fold(0, |all, generation| all | generation | generation.wrapping_sub(1)) < 0x80
}

/// The generations and the free ids in format 1, which has an entry for each dead index.
pub(super) fn write_format_1(state: &State<'_>) -> [Vec<u8>; 2] {
    let generations = state.entities.generations();
    let mut table = encoder(generations.len() + 1);
    for chunk in generations.chunks(256) {
        if chunk.iter().fold(0, |all, generation| all | generation) < 0x80 {
            table.output.0.extend(chunk.iter().map(|&generation| generation as u8));
        } else {
            chunk.iter().for_each(|generation| put(&mut table, generation));
        }
    }
    if state.first_after_retired().is_some() {
        put(&mut table, 0u32);
    }
    let mut list = encoder(state.entities.free().len() * 4);
    state.free().for_each(|id| put(&mut list, (id.index, id.generation)));
    [table.output.0, list.output.0]
}

/// The generations and the free ids, with dead indices as runs.
pub(super) fn write(state: &State<'_>) -> [Vec<u8>; 2] {
    let (mut table, mut dead) = (encoder(state.entities.len() + 16), 0u64);
    let end_run = |table: &mut Encoder, dead: &mut u64| {
        if *dead > 0 {
            put(table, (0u32, std::mem::take(dead)));
        }
    };
    for chunk in state.entities.generations().chunks(256) {
        if are_short(chunk.iter().copied()) {
            end_run(&mut table, &mut dead);
            table.output.0.extend(chunk.iter().map(|&generation| generation as u8));
            continue;
        }
        for &generation in chunk {
            if generation == 0 {
                dead += 1;
            } else {
                end_run(&mut table, &mut dead);
                put(&mut table, generation);
            }
        }
    }
    dead += u64::from(state.first_after_retired().is_some());
    end_run(&mut table, &mut dead);

    let mut list = encoder(0);
    put(&mut list, state.entities.floor());
    for Run { first, last, generation } in Run::all(state.free()) {
        put(&mut list, (first, i64::from(last) - i64::from(first), generation));
    }
    [table.output.0, list.output.0]
}

fn take_generation(from: &mut Wire<'_>) -> Result<NonZeroU32, SaveError> {
    NonZeroU32::new(from.take()?).ok_or_else(|| SaveError::invalid("a free id has generation 0"))
}

pub(super) fn read_format_1(table: &[u8], list: &[u8], limit: u32) -> Result<Entities, SaveError> {
    let extent = table.iter().filter(|&&byte| byte < 0x80).count();
    if extent > limit as usize {
        return Err(names::too_many(limit));
    }
    let (mut generations, mut table) = (Vec::with_capacity(extent), Wire::new(table));
    if extent == table.rest().len() {
        generations.extend(table.rest().iter().map(|&byte| u32::from(byte)));
    } else {
        while !table.rest().is_empty() {
            generations.push(table.take()?);
        }
    }
    let (mut free, mut list) = (Vec::new(), Wire::new(list));
    while !list.rest().is_empty() {
        free.push(RawId { index: list.take()?, generation: take_generation(&mut list)? });
    }
    free.reverse();
    Entities::from_parts(generations, free).map_err(names::not_free)
}

/// Calls `visit` with each generation, and with how many indices in a row have it.
fn for_each_generation(table: &[u8], mut visit: impl FnMut(u32, u32)) -> Result<(), SaveError> {
    let mut table = Wire::new(table);
    while !table.rest().is_empty() {
        let generation = table.take()?;
        visit(generation, if generation == 0 { table.take()? } else { 1 });
    }
    Ok(())
}

pub(super) fn read(table: &[u8], list: &[u8], limit: u32) -> Result<Entities, SaveError> {
    let (mut runs, mut list) = (Vec::new(), Wire::new(list));
    let floor = take_generation(&mut list)?;
    while !list.rest().is_empty() {
        let (first, step): (u32, i64) = list.take()?;
        let last = step.saturating_add(first.into()).try_into();
        let last = last.map_err(|_| SaveError::invalid("a free id's index is out of range"))?;
        runs.push(Run { first, last, generation: take_generation(&mut list)? });
    }

    // Both tables count the dead. They must agree before any memory is spent on that claim.
    let is_dense = are_short(table.iter().map(|&byte| byte.into()));
    let (mut alive, mut dead) = (0u64, 0u64);
    if is_dense {
        alive = table.len() as u64;
    } else {
        for_each_generation(table, |generation, count| match generation {
            0 => dead = dead.saturating_add(count.into()),
            _ => alive += 1,
        })?;
    }
    let free = runs.iter().fold(0u64, |sum, run| sum.saturating_add(run.len()));
    if dead.checked_sub(free).is_none_or(|retired| retired > MAX_GAPS as u64) {
        return Err(SaveError::invalid(format_args!(
            "it has {dead} dead indices, and {free} free ids"
        )));
    }
    if alive.saturating_add(dead) > limit.into() {
        return Err(names::too_many(limit));
    }

    let mut generations = Vec::with_capacity((alive + dead) as usize);
    if is_dense {
        generations.extend(table.iter().map(|&byte| u32::from(byte)));
    } else {
        for_each_generation(table, |generation, count| match count {
            1 => generations.push(generation),
            _ => generations.resize(generations.len() + count as usize, generation),
        })?;
    }
    let mut ids = Vec::with_capacity(free as usize);
    runs.iter().rev().for_each(|run| ids.extend(run.ids().rev()));
    Ok(Entities::from_parts(generations, ids).map_err(names::not_free)?.with_floor(floor))
}

/// Pairs of numbers: how many indices lack the component, and how many then have it.
pub(super) fn write_holders(mut indices: &[u32]) -> Vec<u8> {
    let (mut to, mut end) = (encoder(0), 0);
    while let Some(&first) = indices.first() {
        // Indices ascend, so a run that reaches a position has no gap before it.
        let reaches =
            |at: usize| indices.get(at).is_some_and(|&last| (last - first) as usize == at);
        let mut len = 1;
        for step in [64, 1] {
            while reaches(len + step - 1) {
                len += step;
            }
        }
        put(&mut to, (first - end, len as u32));
        (end, indices) = (first + len as u32, &indices[len..]);
    }
    to.output.0
}

pub(super) fn read_holders(runs: &[u8], ids: &Entities) -> Result<Vec<u32>, SaveError> {
    let (mut indices, mut runs, mut end) = (Vec::new(), Wire::new(runs), 0usize);
    while !runs.rest().is_empty() {
        let (gap, len): (u32, u32) = runs.take()?;
        let start = end.saturating_add(gap as usize);
        end = start.saturating_add(len as usize);
        let run = ids.generations().get(start..end);
        if run.is_none_or(|run| run.iter().fold(false, |dead, &at| dead | (at == 0))) {
            return Err(SaveError::invalid("it is given to an entity that the save does not list"));
        }
        indices.extend(start as u32..end as u32);
    }
    Ok(indices)
}

/// Listing the holders of each of many skipped columns would take quadratic time.
pub(super) fn count_holders(runs: &[u8]) -> Result<usize, SaveError> {
    let (mut runs, mut count) = (Wire::new(runs), 0usize);
    while !runs.rest().is_empty() {
        count = count.saturating_add(runs.take::<(u32, u32)>()?.1 as usize);
    }
    Ok(count)
}
