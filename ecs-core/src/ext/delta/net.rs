//! Works out the net change since the last drain.
//!
//! One touch log notes creations and destructions, and one for each component notes its holders.
//! A drain first encodes the touched values, which runs user code and may fail. Only then does it
//! compare them with its shadows and bring those up to date, which cannot.

use super::ChangeKind;
use super::shadow::{Kept, Shadow};
use super::table::{Changes, Entry, Table};
use crate::base::id::RawId;
use crate::save::single::{self, Experience, Writer};
use crate::storage::Storage;
use crate::watch::{Handle, TouchScope, Touched};
use crate::world::World;
use crate::{ComponentInfo, SaveError};
use std::mem;
use std::num::NonZeroU32;

const WHAT: &str = "journal";

type Choice = Box<dyn Fn(&'static ComponentInfo) -> bool + Send>;

pub(super) struct Follower {
    pub gives_old_values: bool,
    /// If there is none, all components that are not transient are followed.
    choices: Vec<Choice>,
    /// How many of the context's components `followed` has been chosen from.
    known: usize,
    /// By name.
    followed: Vec<Followed>,
    lifecycle_log: Handle,
    living: Living,
    spare: Spare,
}

struct Followed {
    component: &'static ComponentInfo,
    log: Handle,
    shadow: Shadow,
    experience: Experience,
}

/// For each index, the generation of the entity that lived there at the last drain, or zero.
#[derive(Default)]
struct Living(Vec<u32>);

impl Living {
    #[inline]
    fn at(&self, index: u32) -> Option<RawId> {
        Some(RawId { index, generation: NonZeroU32::new(*self.0.get(index as usize)?)? })
    }
}

/// The memory of one drain.
#[derive(Default)]
struct Spare {
    indices: Vec<u32>,
    bits: Vec<u64>,
    /// The touched values of one component after another.
    rows: Vec<Row>,
    bytes: Vec<u8>,
    /// A position in `followed`, and where its rows end.
    columns: Vec<(usize, usize)>,
}

#[derive(Clone, Copy)]
struct Row {
    index: u32,
    /// An id inside it has come to life, so a replica needs the value even if its bytes are the same.
    leads_to_created: bool,
    /// Where its value ends in the bytes, if the entity has one.
    end: Option<usize>,
}

/// Beyond this many touches, looking at all `len` holders costs little more than at those.
fn most_touches(len: usize, storage: &Storage) -> usize {
    (len / 4).max(storage.entities().extent() / 64).max(16)
}

impl Follower {
    pub fn new(world: &mut World) -> Self {
        world.sweep();
        let scope = TouchScope { structure: vec![], values: vec![], lifecycle: true };
        Self {
            gives_old_values: false,
            choices: Vec::new(),
            known: 0,
            followed: Vec::new(),
            lifecycle_log: world.watch.add_touch_log(&mut world.storage, scope, Box::new(())),
            living: Living::default(),
            spare: Spare::default(),
        }
    }

    pub fn is_of(&self, world: &World) -> bool {
        self.lifecycle_log.is_of(world.watch.token())
    }

    pub fn choose(&mut self, choice: Choice) {
        self.choices.push(choice);
        self.known = 0;
    }

    /// Takes account of new choices, and of components that have registered late.
    fn follow_chosen(&mut self, world: &mut World) {
        world.add_new_pools();
        let is_chosen = |component: &'static ComponentInfo| match &self.choices[..] {
            _ if component.derived => false,
            [] => !component.transient,
            choices => choices.iter().any(|choice| choice(component)),
        };
        let pools = world.storage.pools_by_name().map(|(_, pool)| pool.info());
        let chosen: Vec<_> = pools.filter(|&component| is_chosen(component)).collect();
        let earlier = mem::take(&mut self.followed).into_iter();
        let mut earlier = earlier.filter(|it| chosen.contains(&it.component)).peekable();
        for &component in &chosen {
            self.followed.push(earlier.next_if(|it| it.component == component).unwrap_or_else(
                || {
                    let slots = vec![component.slot()];
                    let scope =
                        TouchScope { structure: slots.clone(), values: slots, lifecycle: false };
                    let log = world.watch.add_touch_log(&mut world.storage, scope, Box::new(()));
                    let (shadow, experience) = Default::default();
                    Followed { component, log, shadow, experience }
                },
            ));
        }
        self.known = world.storage.pools().len();
    }

    #[track_caller]
    pub fn drain(&mut self, world: &mut World) -> Result<Table, SaveError> {
        let lifecycle_log = world.watch.key_of(&self.lifecycle_log, WHAT);
        world.sweep();
        if self.known != world.storage.pools().len() {
            self.follow_chosen(world);
        }
        let encoded = self.encode_touched(world);
        encoded.map_err(|error| error.in_context(world.name).during("drain a journal,"))?;

        let mut table = Table::new(world.name, self.gives_old_values);
        let (mut first_row, mut first_byte) = (0, 0);
        for &(position, end) in &self.spare.columns {
            let followed = &mut self.followed[position];
            let rows = &self.spare.rows[mem::replace(&mut first_row, end)..end];
            let values = Values { rows, bytes: &self.spare.bytes, start: &mut first_byte };
            let changes = followed.compare(values, &self.living, &world.storage, &table);
            table.columns.extend(Some(changes).filter(|changes| !changes.is_empty()));
            let key = world.watch.key_of(&followed.log, WHAT);
            let holders = followed.shadow.indices().len();
            world.watch.clear_touches(key, most_touches(holders, &world.storage));
        }
        self.compare_entities(world, lifecycle_log, &mut table);
        self.spare.trim();
        Ok(table)
    }

    /// Fills `spare` with the present value, or the lack of one, of all that has been touched.
    fn encode_touched(&mut self, world: &mut World) -> Result<(), SaveError> {
        let World { storage, watch, .. } = world;
        let Spare { indices, bits, rows, bytes, columns } = &mut self.spare;
        (_, _, _) = (rows.clear(), bytes.clear(), columns.clear());
        for (position, followed) in self.followed.iter_mut().enumerate() {
            let Followed { component, log, shadow, experience } = followed;
            let touched = watch.touches(watch.key_of(log, WHAT));
            if matches!(touched, Touched::Indices([])) {
                continue;
            }
            let (slot, entities) = (component.slot(), storage.entities());
            let pool = &storage.pools()[slot];
            let all =
                storage.holders(slot).map(|id| id.index).chain(shadow.indices().iter().copied());
            list_ascending(touched, all, indices, bits);
            if pool.len() > 0 {
                single::check_traits(component)?;
            }
            let is_created =
                |&id: &RawId| entities.contains(id) && self.living.at(id.index) != Some(id);
            let values = indices.iter().map(|&index| (index, pool.value(index)));
            let written = Writer::new(component, experience, mem::take(bytes)).write_all(
                values,
                |index, end, ids| {
                    rows.push(Row { index, end, leads_to_created: ids.iter().any(is_created) });
                },
            );
            *bytes = written.map_err(|(index, error)| {
                let error = error.in_component(component.name);
                entities.at(index).into_iter().fold(error, SaveError::on_entity)
            })?;
            columns.push((position, rows.len()));
        }
        Ok(())
    }

    fn compare_entities(&mut self, world: &mut World, log: usize, table: &mut Table) {
        let (entities, Spare { indices, bits, .. }) = (world.storage.entities(), &mut self.spare);
        let extent = entities.extent().max(self.living.0.len());
        self.living.0.resize(extent, 0);
        list_ascending(world.watch.touches(log), 0..extent as u32, indices, bits);
        for &index in &*indices {
            let (before, now) = (self.living.at(index), entities.at(index));
            if before != now {
                table.destroyed.extend(before);
                table.created.extend(now);
                self.living.0[index as usize] = now.map_or(0, |id| id.generation.get());
            }
        }
        if extent > entities.extent() {
            self.living.0.truncate(entities.extent());
            self.living.0.shrink_to(2 * entities.extent());
        }
        world.watch.clear_touches(log, most_touches(entities.extent(), &world.storage));
    }
}

/// Fills `indices` with those that were touched, or else with those of `all`, each once.
fn list_ascending(
    touched: Touched<'_>,
    all: impl Iterator<Item = u32>,
    indices: &mut Vec<u32>,
    bits: &mut Vec<u64>,
) {
    indices.clear();
    if let Touched::Indices(touched) = touched {
        indices.extend_from_slice(touched);
        return indices.sort_unstable();
    }
    bits.clear();
    all.for_each(|index| {
        let word = index as usize / 64;
        if word >= bits.len() {
            bits.resize(word + 1, 0);
        }
        bits[word] |= 1 << (index % 64);
    });
    for (first, &(mut word)) in (0..).step_by(64).zip(&*bits) {
        while word != 0 {
            indices.push(first + word.trailing_zeros());
            word &= word - 1;
        }
    }
}

/// The touched values of one component.
struct Values<'a> {
    rows: &'a [Row],
    bytes: &'a [u8],
    /// Where the next begins.
    start: &'a mut usize,
}

impl Followed {
    /// What differs from the shadow, which then has the present values.
    fn compare(
        &mut self,
        Values { rows, bytes, start }: Values<'_>,
        living: &Living,
        storage: &Storage,
        table: &Table,
    ) -> Changes {
        let mut changes = Changes::new(self.component);
        let size = rows.iter().rev().find_map(|row| row.end).map_or(0, |end| end - *start);
        changes.reserve(rows.len(), size * (1 + usize::from(table.has_old_values)));
        let mut push = |id: Option<RawId>, kind, old: &[u8], new: &[u8]| {
            let old = if table.has_old_values { old } else { &[] };
            changes.push(Entry { id: id.expect("a value has a holder"), kind, old, new });
        };
        for &Row { index, end, leads_to_created } in rows {
            let (before, now) = (living.at(index), storage.entities().at(index));
            let new = end.map(|end| &bytes[mem::replace(start, end)..end]);
            match (self.shadow.get_mut(index), new) {
                (None, None) => {}
                (None, Some(new)) => {
                    push(now, ChangeKind::Added, &[], new);
                    self.shadow.insert(index, Kept::from(new));
                }
                (Some(old), None) => {
                    push(before, ChangeKind::Removed, old, &[]);
                    self.shadow.remove(index);
                }
                (Some(old), Some(new)) if before == now && !leads_to_created && **old == *new => {}
                (Some(old), Some(new)) => {
                    // The rows go by ascending id, and a restore can bring back an earlier one.
                    if before == now {
                        push(now, ChangeKind::Changed, old, new);
                    } else if before < now {
                        push(before, ChangeKind::Removed, old, &[]);
                        push(now, ChangeKind::Added, &[], new);
                    } else {
                        push(now, ChangeKind::Added, &[], new);
                        push(before, ChangeKind::Removed, old, &[]);
                    }
                    old.set(new);
                }
            }
        }
        self.shadow.shrink_if_mostly_empty();
        changes.trim();
        changes
    }
}

impl Spare {
    /// Gives back the memory of an earlier drain that was far larger than this one.
    fn trim(&mut self) {
        fn trim<T>(list: &mut Vec<T>) {
            list.shrink_to((4 * list.len()).max((1 << 20) / size_of::<T>()));
        }

        trim(&mut self.rows);
        trim(&mut self.bytes);
        trim(&mut self.indices);
    }
}
