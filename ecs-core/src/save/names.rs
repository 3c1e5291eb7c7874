//! Turns the ids and labels that a file has into the ids that its entities get.
//!
//! An id may lie anywhere in a user's type, and `Deserialize` takes no state. So the tables of a
//! load are lent to its thread for as long as it reads.

use super::free::Run;
use super::id::Written;
use super::{SaveError, SaveErrorKind};
use crate::base::id::RawId;
use crate::storage::Entities;
use indexmap::IndexMap;
use std::any::TypeId;
use std::cell::RefCell;
use std::collections::HashSet;
use std::num::NonZeroU32;
use std::rc::Rc;

/// How many indices a save may leave unused. Each takes memory, and none of the file.
pub(super) const MAX_GAPS: usize = 1 << 16;

/// The ids of one context.
pub(super) struct Names {
    context: TypeId,
    additive: bool,
    limit: u32,
    /// How the file names each of its entities, in its order.
    pub listed: Vec<Option<Written>>,
    /// The ids of `listed`, once `settle` has run.
    pub ids: Vec<RawId>,
    settled: bool,
    /// The labels and the indices that entities have.
    taken: HashSet<Written>,
    /// What does not stand for itself: labels, and in an additive load ids too.
    pub mapped: IndexMap<Written, RawId>,
    /// The file's free ids, in order.
    free: Vec<RawId>,
    /// The context's own free ids, last first, for an additive load.
    spare: Vec<RawId>,
    /// The context has further free ids than those.
    has_more_spare: bool,
    /// The first index that nothing has.
    extent: u32,
    /// The generation of an id at a new index.
    floor: NonZeroU32,
    /// Every id that has been handed out, in order.
    pub issued: Vec<RawId>,
}

/// A label or an id that the caller has given to an entity of a context.
pub(super) type Binding = (TypeId, Written, RawId);

#[derive(Default)]
struct Tables {
    names: Vec<Names>,
    bound: Vec<Binding>,
    /// Whether a label that no entity has so far is refused at once, and not at the end.
    is_strict: bool,
    /// What the ids of one context stand for, where they are not those of a load.
    mapping: Option<(TypeId, Mapping)>,
    /// What has been resolved since `record` began.
    recorded: Option<Vec<Binding>>,
}

type Mapping = Rc<dyn Fn(RawId) -> RawId>;

thread_local! {
    static TABLES: RefCell<Tables> = const {
        RefCell::new(Tables { names: Vec::new(), bound: Vec::new(), is_strict: false, mapping: None, recorded: None })
    };
}

/// Lends tables to the thread. It holds those of any load that this one is nested in.
pub(crate) struct Scope(Tables);

impl Scope {
    pub(super) fn enter(names: Vec<Names>, bound: Vec<Binding>) -> Self {
        Self(TABLES.replace(Tables { names, bound, ..Tables::default() }))
    }

    /// Ids stand for themselves, even if this is during a load.
    pub fn unmapped() -> Self {
        Self(TABLES.take())
    }

    /// Each id of `context` stands for what `mapping` makes of it, which must not deserialize.
    pub fn mapping(context: TypeId, mapping: Mapping) -> Self {
        Self(TABLES.replace(Tables { mapping: Some((context, mapping)), ..Tables::default() }))
    }

    pub(super) fn leave(self) -> Vec<Names> {
        TABLES.take().names
    }
}

impl Drop for Scope {
    fn drop(&mut self) {
        TABLES.set(std::mem::take(&mut self.0));
    }
}

/// Lends the names of the load's context at this position.
pub(super) fn with<R>(at: usize, borrower: impl FnOnce(&mut Names) -> R) -> R {
    TABLES.with_borrow_mut(|tables| borrower(&mut tables.names[at]))
}

/// Forbids, or allows again, a reference to a label that comes later in the file.
pub(super) fn set_strict(is_strict: bool) {
    TABLES.with_borrow_mut(|tables| tables.is_strict = is_strict);
}

/// Runs `read` within a [`Scope`], and lists the ids that it has read.
pub(super) fn record<R>(read: impl FnOnce() -> R) -> (R, Vec<Binding>) {
    TABLES.with_borrow_mut(|tables| tables.recorded = Some(Vec::new()));
    (read(), TABLES.with_borrow_mut(|tables| tables.recorded.take()).unwrap_or_default())
}

/// The id that `written` stands for inside a component. Outside a load, an id stands for itself.
pub(super) fn resolve(context: TypeId, written: Written) -> Result<RawId, String> {
    if TABLES.with_borrow(|tables| tables.recorded.is_none()) {
        return look_up(context, written);
    }
    let id = look_up(context, written.clone())?;
    TABLES.with_borrow_mut(|tables| {
        tables.recorded.get_or_insert_default().push((context, written, id));
    });
    Ok(id)
}

fn look_up(context: TypeId, written: Written) -> Result<RawId, String> {
    TABLES.with_borrow_mut(|Tables { names, bound, is_strict, mapping, .. }| {
        let names = names.iter_mut().find(|names| names.context == context);
        if let Some(binding) = bound.iter().find(|at| at.0 == context && at.1 == written) {
            return Ok(binding.2);
        }
        match (names, written) {
            (Some(names), label @ Written::Label(_))
                if *is_strict && !names.taken.contains(&label) =>
            {
                Err(no_such_label(&label).cause().into())
            }
            (Some(names), written) => names.id_of(written).map_err(|error| error.cause().into()),
            (None, Written::Id(id)) => {
                Ok(mapping.as_ref().filter(|it| it.0 == context).map_or(id, |it| it.1(id)))
            }
            (None, label) => Err(no_such_label(&label).cause().into()),
        }
    })
}

fn no_such_label(label: &Written) -> SaveError {
    SaveError::invalid(format_args!("no entity has the label `{label}`"))
}

pub(super) fn too_many(limit: u32) -> SaveError {
    let cause = format!("it goes past the limit of {limit} entities; see `max_entities`");
    SaveError::new(SaveErrorKind::TooLarge, cause)
}

pub(super) fn bound_already() -> SaveError {
    let cause = "the program has bound this label to an entity of its own";
    SaveError::new(SaveErrorKind::RepeatedEntity, cause)
}

pub(super) fn not_free(id: RawId) -> SaveError {
    let cause = "it is listed as free, but its index is in use, out of range, or listed twice";
    SaveError::new(SaveErrorKind::RepeatedEntity, cause).on_entity(id)
}

/// Two entities cannot share an index, whatever their generations.
fn claim(written: &Written) -> Written {
    match written {
        Written::Id(id) => Written::Id(RawId { generation: NonZeroU32::MIN, ..*id }),
        label => label.clone(),
    }
}

impl Names {
    /// An additive load goes on from the ids `beside`, and needs at most `most` of them.
    pub fn new(context: TypeId, limit: u32, beside: Option<&Entities>, most: usize) -> Self {
        let free = beside.map_or(&[][..], Entities::free);
        Self {
            context,
            additive: beside.is_some(),
            limit,
            listed: Vec::new(),
            ids: Vec::new(),
            settled: false,
            taken: HashSet::new(),
            mapped: IndexMap::new(),
            free: Vec::new(),
            spare: free[free.len().saturating_sub(most)..].to_vec(),
            has_more_spare: free.len() > most,
            extent: beside.map_or(0, |ids| ids.extent() as u32),
            floor: beside.map_or(NonZeroU32::MIN, Entities::floor),
            issued: Vec::new(),
        }
    }

    /// The entity at a position in the file, for a message.
    pub fn describe(&self, position: usize) -> String {
        match self.listed.get(position) {
            Some(Some(written)) => written.to_string(),
            _ => format!("#{}", position + 1),
        }
    }

    /// Notes one more entity, which has no name so far.
    pub fn list(&mut self) -> Result<(), SaveError> {
        if self.listed.len() >= self.limit as usize {
            return Err(too_many(self.limit));
        }
        self.listed.push(None);
        Ok(())
    }

    /// Names the entity that was listed last.
    pub fn name(&mut self, written: Written) -> Result<(), SaveError> {
        let fresh = self.taken.insert(claim(&written));
        self.listed.pop();
        self.listed.push(Some(written.clone()));
        match written {
            _ if !fresh => Err(SaveError::new(
                SaveErrorKind::RepeatedEntity,
                "the save lists this entity twice; give each its own label or index",
            )),
            Written::Id(id) => self.reserve(id),
            Written::Label(_) => Ok(()),
        }
    }

    /// Lists entities whose ids are known to differ, and settles them.
    pub fn name_all(&mut self, listed: Vec<Option<Written>>) -> Result<(), SaveError> {
        self.listed = listed;
        self.settle()
    }

    /// An additive load has no use for the file's free ids.
    pub fn list_free(&mut self, run: Run) -> Result<(), SaveError> {
        if self.additive {
            return Ok(());
        }
        if self.free.len() as u64 + run.len() > self.limit.into() {
            return Err(too_many(self.limit));
        }
        run.ids().try_for_each(|id| {
            self.free.push(id);
            self.reserve(id).map_err(|error| error.on_entity(id))
        })
    }

    pub fn set_floor(&mut self, floor: NonZeroU32) {
        if !self.additive {
            self.floor = floor;
        }
    }

    fn reserve(&mut self, id: RawId) -> Result<(), SaveError> {
        if self.additive {
            return Ok(());
        }
        if id.index >= self.limit {
            return Err(too_many(self.limit));
        }
        if self.issued.binary_search_by_key(&id.index, |issued| issued.index).is_ok() {
            return Err(SaveError::new(
                SaveErrorKind::RepeatedEntity,
                "its index was given to a label that came earlier; list the numbered entities \
                 first, or use labels for all",
            ));
        }
        self.extent = self.extent.max(id.index + 1);
        Ok(())
    }

    fn issue(&mut self) -> Result<RawId, SaveError> {
        if self.issued.len() >= self.limit as usize || self.extent >= u32::MAX - 1 {
            return Err(too_many(self.limit));
        }
        if self.spare.is_empty() && self.has_more_spare {
            let cause = "its components read more ids than it has bytes";
            return Err(SaveError::new(SaveErrorKind::TooLarge, cause));
        }
        let id = self.spare.pop().unwrap_or_else(|| {
            self.extent += 1;
            RawId { index: self.extent - 1, generation: self.floor }
        });
        self.issued.push(id);
        Ok(id)
    }

    fn id_of(&mut self, written: Written) -> Result<RawId, SaveError> {
        match written {
            Written::Id(id) if !self.additive => Ok(id),
            _ => match self.mapped.get(&written) {
                Some(&id) => Ok(id),
                None if self.settled && matches!(written, Written::Label(_)) => {
                    Err(no_such_label(&written))
                }
                None => {
                    let id = self.issue()?;
                    self.mapped.insert(written, id);
                    Ok(id)
                }
            },
        }
    }

    /// Gives every listed entity its id. Does nothing the second time.
    pub fn settle(&mut self) -> Result<(), SaveError> {
        if self.settled {
            return Ok(());
        }
        let is_stray = |at: &&Written| matches!(at, Written::Label(_)) && !self.taken.contains(at);
        if let Some(label) = self.mapped.keys().find(is_stray) {
            return Err(no_such_label(label));
        }
        for position in 0..self.listed.len() {
            let id = match self.listed[position].clone() {
                Some(written) => self.id_of(written)?,
                None => self.issue()?,
            };
            self.ids.push(id);
        }
        self.settled = true;
        let gaps = (self.extent as usize).saturating_sub(self.ids.len() + self.free.len());
        if !self.additive && gaps > MAX_GAPS {
            let highest = self.ids.iter().chain(&self.free).max().copied();
            let cause = format!(
                "the ids leave {gaps} indices unused, and the limit is {MAX_GAPS}; \
                 number the entities from 0, or use labels"
            );
            let error = SaveError::new(SaveErrorKind::TooLarge, cause);
            return Err(highest.into_iter().fold(error, SaveError::on_entity));
        }
        Ok(())
    }

    /// The ids of a context that is replaced.
    pub fn table(&self) -> Result<Entities, SaveError> {
        let mut generations = vec![0; self.extent as usize];
        self.ids.iter().for_each(|id| generations[id.index as usize] = id.generation.get());
        let free = self.free.iter().rev().copied().collect();
        Entities::from_parts(generations, free)
            .map(|ids| ids.with_floor(self.floor))
            .map_err(not_free)
    }
}
