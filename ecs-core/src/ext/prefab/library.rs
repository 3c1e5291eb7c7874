//! The entities of a file, with what they inherit, and the choice of some of them.
//!
//! The **parts** of an entity are its children and the entities that are destroyed with it, and their
//! parts in turn. An entity that extends another gets its own copy of each of that one's parts.

use super::value::{Entry, Member, Role, Value};
use crate::base::id::RawId;
use crate::save::template::Listed;
use crate::{SaveError, SaveErrorKind};
use foldhash::{HashMap, HashSet};
use indexmap::IndexSet;
use std::iter;
use std::num::NonZeroU32;
use std::path::PathBuf;

/// How many parts all `extends` of a file may copy. Parts that extend others multiply.
const MAX_COPIES: usize = 1 << 16;

/// How deeply entities may have parts that extend entities with such parts.
const MAX_DEPTH: usize = 128;

pub(super) struct Library {
    /// Those of the file, in its order, and then the copies of parts.
    pub members: Vec<Member>,
    /// For each member, what a message calls it.
    pub names: Vec<String>,
    /// The positions of the members that have a label.
    pub labelled: Vec<usize>,
    /// For each member, those that are parts of it directly.
    parts: Vec<Vec<usize>>,
    pub path: Option<PathBuf>,
}

/// How far an entity of the file has got with copying its base's parts.
#[derive(Clone, Copy, PartialEq)]
enum Progress {
    Waiting,
    Copying,
    Done,
}

fn owners_of(member: &Member) -> impl Iterator<Item = usize> {
    let references = member.entries.iter().flat_map(Entry::references);
    references.filter(|at| at.0.role == Role::Owner).filter_map(|(_, owner)| owner)
}

impl Library {
    pub fn new(listed: Vec<Listed>) -> Result<Self, SaveError> {
        let count = listed.len();
        let bases = Vec::from_iter(listed.iter().map(|entity| entity.base));
        let mut library = Self {
            members: vec![Member::default(); count],
            names: listed.iter().map(|entity| entity.name.clone()).collect(),
            labelled: (0..count).filter(|&position| listed[position].has_label).collect(),
            parts: vec![Vec::new(); count],
            path: None,
        };
        let mut named = vec![Vec::new(); count];
        for (position, entity) in listed.into_iter().enumerate() {
            named[position].extend(entity.values.iter().map(|value| value.0.name));
            for parsed in entity.values.into_iter().filter_map(|value| value.1) {
                let entry = library.entry(Value::parsed(parsed), position)?;
                library.members[position].entries.push(entry);
            }
        }
        let mut inheritance =
            Inheritance { library, bases, named, progress: vec![Progress::Waiting; count] };
        inheritance.note_owners();
        (0..count).try_for_each(|position| inheritance.complete(position, 0))?;
        Ok(inheritance.library)
    }

    fn entry(&self, value: Value, holder: usize) -> Result<Entry, SaveError> {
        if !value.can_be_copied() {
            let cause = "a prefab cannot copy this value as it is written; derive `Clone` and \
                         `Serialize` for it";
            let error = SaveError::new(SaveErrorKind::Unsupported, cause);
            return Err(error.on_entity(&self.names[holder]).in_component(value.info().name));
        }
        let is_listed = |id: RawId| {
            id.generation == NonZeroU32::MAX && (id.index as usize) < self.members.len()
        };
        Ok(Entry::new(value, |id| is_listed(id).then_some(id.index as usize)))
    }

    /// The member at `first`, its parts, and all that those refer to, with their parts in turn.
    /// Links to parents that are not among them are left out.
    pub fn pick(&self, first: usize) -> Vec<Member> {
        let (mut chosen, mut next) = (IndexSet::from([first]), 0);
        while let Some(&position) = chosen.get_index(next) {
            chosen.extend(&self.parts[position]);
            let entries = self.members[position].entries.iter();
            let entries = entries.filter(|entry| entry.value.link.is_none());
            chosen.extend(entries.flat_map(|entry| entry.members.iter().flatten()));
            next += 1;
        }
        chosen.sort_unstable_by_key(|&position| (position != first, position));
        let pick = |&position: &usize| {
            let mut member = self.members[position].clone();
            member.entries.retain_mut(|entry| {
                let had_outside_parent = entry.has_outside_parent();
                entry
                    .members
                    .iter_mut()
                    .for_each(|at| *at = at.and_then(|at| chosen.get_index_of(&at)));
                had_outside_parent || !entry.has_outside_parent()
            });
            member
        };
        chosen.iter().map(pick).collect()
    }
}

/// A library whose entities are being given what they inherit.
struct Inheritance {
    library: Library,
    /// These three are by position in the file.
    bases: Vec<Option<usize>>,
    /// The components that an entity names itself, and so does not inherit.
    named: Vec<Vec<&'static str>>,
    progress: Vec<Progress>,
}

impl Inheritance {
    /// An entity of the file and its bases, nearest first.
    fn lineage(&self, position: usize) -> impl Iterator<Item = usize> {
        iter::successors(Some(position), |&at| self.bases.get(at).copied().flatten())
    }

    /// Finds what each entity of the file is a part of, by a value of its own or by one that it is
    /// to inherit.
    fn note_owners(&mut self) {
        for position in 0..self.bases.len() {
            let (mut owners, mut hidden) = (Vec::new(), Vec::new());
            for at in self.lineage(position) {
                let mut entries = self.library.members[at].entries.clone();
                entries.retain(|entry| !hidden.contains(&entry.info().name));
                owners.extend(owners_of(&Member { entries }));
                hidden.extend(&self.named[at]);
            }
            owners.into_iter().for_each(|owner| self.library.parts[owner].push(position));
        }
    }

    /// Gives a member its base's values and copies of its parts, unless it has those already.
    fn complete(&mut self, position: usize, depth: usize) -> Result<(), SaveError> {
        let Some(&Some(base)) = self.bases.get(position) else { return Ok(()) };
        let refuse = |kind, cause: &str, library: &Library| {
            Err(SaveError::new(kind, cause).on_entity(&library.names[position]))
        };
        match self.progress[position] {
            Progress::Done => return Ok(()),
            Progress::Copying => {
                let cause = "it would be a part of itself without end, by what it extends; take \
                             one `extends` out";
                return refuse(SaveErrorKind::Invalid, cause, &self.library);
            }
            Progress::Waiting if depth > MAX_DEPTH => {
                let cause = format!("bases and their parts nest more than {MAX_DEPTH} deep");
                return refuse(SaveErrorKind::TooLarge, &cause, &self.library);
            }
            Progress::Waiting => self.progress[position] = Progress::Copying,
        }
        let parts = self.completed_parts(base, depth)?;
        if self.library.members.len() + parts.len() > self.bases.len() + MAX_COPIES {
            let cause = format!("`extends` would copy more than the limit of {MAX_COPIES} parts");
            return refuse(SaveErrorKind::TooLarge, &cause, &self.library);
        }
        self.inherit(position, base, &parts);
        self.progress[position] = Progress::Done;
        Ok(())
    }

    /// Completes `base` and its parts, and lists those. An entity that extends `base` is not one.
    fn completed_parts(&mut self, base: usize, depth: usize) -> Result<Vec<usize>, SaveError> {
        let (mut pending, mut seen) = (vec![base], HashSet::from_iter([base]));
        while let Some(position) = pending.pop() {
            self.complete(position, depth + 1)?;
            for &part in &self.library.parts[position] {
                if self.lineage(part).all(|at| at != base) && seen.insert(part) {
                    pending.push(part);
                }
            }
        }
        let mut parts = Vec::from_iter(seen.into_iter().filter(|&part| part != base));
        parts.sort_unstable();
        Ok(parts)
    }

    fn inherit(&mut self, position: usize, base: usize, parts: &[usize]) {
        let Library { members, names, parts: owned, .. } = &mut self.library;
        let copies = HashMap::from_iter(parts.iter().copied().zip(members.len()..));
        let redirect = |entry: &mut Entry, base_becomes: usize| {
            for member in entry.members.iter_mut().flatten() {
                let copy = copies.get(member).copied();
                *member = if *member == base { base_becomes } else { copy.unwrap_or(*member) };
            }
        };

        let mut inherited = members[base].entries.clone();
        for own in &mut members[position].entries {
            // Its own mention of the base means the base, unless the field may have come from there.
            let overridden = inherited.iter().find(|entry| entry.info() == own.info());
            let is_inherited = overridden.is_some_and(|entry| entry.members.contains(&Some(base)));
            redirect(own, if is_inherited { position } else { base });
        }
        inherited.retain(|entry| !self.named[position].contains(&entry.info().name));
        inherited.iter_mut().for_each(|entry| redirect(entry, position));
        members[position].entries.append(&mut inherited);

        owned.resize(members.len() + parts.len(), Vec::new());
        for &part in parts {
            let mut copy = members[part].clone();
            copy.entries.iter_mut().for_each(|entry| redirect(entry, position));
            owners_of(&copy).for_each(|owner| owned[owner].push(members.len()));
            names.push(format!("{}/{}", names[position], names[part]));
            members.push(copy);
        }
    }
}
