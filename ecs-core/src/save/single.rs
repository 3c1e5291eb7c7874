//! One value as bytes that stand alone, for what keeps or sends values one by one.
//!
//! A flag has no bytes. Any other value has a tag, and then the value as a column of a binary save
//! has it: in plain postcard if that reads back, and else describing itself.

use super::canonical::{Rules, Target};
use super::codec::{Batch, Encoder, Writers, encoder, put};
use super::draft::Source;
use super::names::Scope;
use super::shape::Shape;
use super::short::Run;
use super::stack::with_large_stack;
use super::value::{Data, HiddenItems, Node};
use super::wire::Wire;
use super::{SaveError, SaveErrorKind};
use crate::ComponentInfo;
use crate::base::id::RawId;
use crate::storage::component::Sink;
use crate::storage::{Column, ValueRef, Values};
use serde::Deserialize;
use std::cell::RefCell;
use std::rc::Rc;

/// The bits of a tag.
const DESCRIBED: u8 = 1;
const HAS_IDS: u8 = 2;

/// A described value of up to this many bytes cannot nest deeply enough to need a larger stack.
const SHALLOW: usize = 48;

/// Whether the value holds an id of its own context.
pub(crate) fn has_ids(bytes: &[u8]) -> bool {
    bytes.first().is_some_and(|tag| tag & HAS_IDS != 0)
}

/// Refuses a component whose values cannot be both written and read.
pub(crate) fn check_traits(info: &'static ComponentInfo) -> Result<(), SaveError> {
    if info.flag_value.is_some() || (info.saver().is_some() && info.loader().is_some()) {
        return Ok(());
    }
    let cause =
        format!("`{info}` lacks `Serialize` or `Deserialize`; derive both, or leave it out");
    Err(SaveError::new(SaveErrorKind::Unsupported, cause).in_component(info.name))
}

/// While this lives, each id of the component's context that its thread deserializes is noted.
struct SeenIds {
    ids: Rc<RefCell<Vec<RawId>>>,
    _scope: Scope,
}

impl SeenIds {
    fn new(info: &ComponentInfo) -> Self {
        let ids = Rc::new(RefCell::new(Vec::new()));
        let seen = Rc::clone(&ids);
        let note = move |id| {
            seen.borrow_mut().push(id);
            id
        };
        Self { ids, _scope: Scope::mapping((info.context)(), Rc::new(note)) }
    }
}

/// What has been learnt from reading back the values of one component.
#[derive(Default)]
pub(crate) struct Experience {
    read_back: u64,
    /// The type has no enum and no id, and a value with all its parts has been read back. Then
    /// postcard holds every value, and no more need be read.
    is_plain_data: bool,
}

impl Experience {
    /// Whether [`pack`] gives what a [`Writer`] would.
    pub fn is_plain_data(&self) -> bool {
        self.is_plain_data
    }
}

/// Packs values of plain data, and returns the bytes that they take in `to`. `None` if some value
/// has a part that postcard would lose.
#[inline]
pub(crate) fn pack(values: &Values, runs: &[Run], lens: &mut [u8], to: &mut [u8]) -> Option<usize> {
    let pack = values.info().saver().expect("it has been written before").writers.pack;
    let before = HiddenItems::count();
    Some(pack(values, runs, lens, to)).filter(|_| !before.has_risen())
}

/// Appends values of one component, which has passed [`check_traits`].
pub(crate) struct Writer<'a> {
    experience: &'a mut Experience,
    /// `None` for a flag.
    writers: Option<Writers>,
    to: Encoder,
    again: Encoder,
    loaded: Column,
    seen: Option<SeenIds>,
}

impl<'a> Writer<'a> {
    pub fn new(info: &'static ComponentInfo, experience: &'a mut Experience, to: Vec<u8>) -> Self {
        let mut writer = Self {
            experience,
            writers: info.saver().filter(|_| info.flag_value.is_none()).map(|it| it.writers),
            to: encoder(0),
            again: encoder(0),
            loaded: Column::new(info),
            seen: None,
        };
        writer.to.output.0 = to;
        writer
    }

    /// Writes each value, and gives `written` its key, the length of all bytes so far, and the ids
    /// that it holds. An error comes with the key of its value.
    pub fn write_all<'v, K: Copy>(
        mut self,
        mut values: impl Iterator<Item = (K, Option<ValueRef<'v>>)>,
        mut written: impl FnMut(K, Option<usize>, &[RawId]),
    ) -> Result<Vec<u8>, (K, SaveError)> {
        let mut report = |this: &Self, key, is_there: bool| {
            let end = is_there.then_some(this.to.output.0.len());
            match this.seen.as_ref().filter(|_| is_there && !this.experience.is_plain_data) {
                Some(seen) => written(key, end, &seen.ids.borrow()),
                None => written(key, end, &[]),
            }
        };
        let mut first_described = None;
        for (key, value) in values.by_ref() {
            if value.is_some_and(|value| !self.write_plain(value)) {
                first_described = Some((key, value));
                break;
            }
            report(&self, key, value.is_some());
        }
        if let Some(first) = first_described {
            with_large_stack(|| {
                [first].into_iter().chain(values).try_for_each(|(key, value)| {
                    if let Some(value) = value.filter(|&value| !self.write_plain(value)) {
                        self.write_described(value).map_err(|error| (key, error))?;
                    }
                    report(&self, key, value.is_some());
                    Ok(())
                })
            })?;
        }
        Ok(self.to.output.0)
    }

    /// Writes nothing, and is false, unless plain postcard holds the value.
    #[inline]
    fn write_plain(&mut self, value: ValueRef<'_>) -> bool {
        let Some(writers) = self.writers else { return true };
        let (start, before) = (self.to.output.0.len(), HiddenItems::count());
        self.to.output.0.push(0);
        let holds = (writers.postcard)(value, &mut self.to)
            && !before.has_risen()
            && (self.experience.is_plain_data || self.reads_back(start, writers));
        if !holds {
            self.to.output.0.truncate(start);
        }
        holds
    }

    /// Whether the value at `start` would be written as the same bytes once it is read.
    fn reads_back(&mut self, start: usize, writers: Writers) -> bool {
        self.again.output.0.clear();
        let is_same = self.read_back(start).is_ok()
            && (writers.postcard)(self.loaded.get(0), &mut self.again)
            && self.again.output.0 == self.to.output.0[start + 1..];
        self.experience.read_back += 1;
        if is_same && self.experience.read_back.is_power_of_two() {
            let shape = (writers.shape)(Batch::Loaded(&self.loaded));
            self.experience.is_plain_data = shape.is_plain_data();
        }
        is_same
    }

    /// Reads the value at `start` into `loaded`, and completes its tag.
    fn read_back(&mut self, start: usize) -> Result<(), SaveError> {
        let seen = self.seen.get_or_insert_with(|| SeenIds::new(self.loaded.info()));
        self.loaded.clear();
        seen.ids.borrow_mut().clear();
        read_on_this_stack(&self.to.output.0[start..], &mut self.loaded)?;
        if !seen.ids.borrow().is_empty() {
            self.to.output.0[start] |= HAS_IDS;
        }
        Ok(())
    }

    fn write_described(&mut self, value: ValueRef<'_>) -> Result<(), SaveError> {
        let node = Node::of(value, Rules::new(Target::Described), true);
        let node = node.map_err(|cause| SaveError::new(SaveErrorKind::Unsupported, cause))?;
        let start = self.to.output.0.len();
        put(&mut self.to, (DESCRIBED, Data::from(&node)));
        self.read_back(start).map_err(|error| {
            let cause =
                format!("its `Deserialize` refuses what its `Serialize` writes: {}", error.cause());
            error.with_cause(SaveErrorKind::Unsupported, cause)
        })
    }
}

/// Appends the value of `bytes`, which may be damaged, to a column of its component.
pub(crate) fn read(bytes: &[u8], to: &mut Column) -> Result<(), SaveError> {
    match bytes {
        [tag, rest @ ..] if tag & DESCRIBED != 0 && rest.len() > SHALLOW => {
            with_large_stack(|| read_on_this_stack(bytes, to))
        }
        _ => read_on_this_stack(bytes, to),
    }
    .map_err(|error| error.in_component(to.info().name))
}

/// Like `read`, and gives the ids of its own context that the value holds.
pub(crate) fn read_with_ids(bytes: &[u8], to: &mut Column) -> Result<Vec<RawId>, SaveError> {
    let seen = SeenIds::new(to.info());
    read(bytes, to).map(|()| seen.ids.take())
}

fn read_on_this_stack(bytes: &[u8], to: &mut Column) -> Result<(), SaveError> {
    let info = to.info();
    let rest = match (info.flag_value, bytes) {
        (Some(make_flag), _) => {
            make_flag(Sink(to));
            bytes
        }
        (None, [tag, rest @ ..]) if *tag <= DESCRIBED | HAS_IDS => {
            check_traits(info)?;
            let source = Source::unconverted(info);
            if tag & DESCRIBED == 0 {
                let mut wire = Wire::new(rest);
                source.read_column(&mut wire, 1, to)?;
                wire.rest()
            } else {
                let mut wire = Wire::described(rest);
                let data = Data::deserialize(&mut wire)?;
                source.read_value(data.reader(true), to).map_err(SaveError::invalid)?;
                wire.rest()
            }
        }
        (None, _) => return Err(SaveError::invalid("a value does not start with a known tag")),
    };
    match rest.len() {
        0 => Ok(()),
        left => Err(SaveError::invalid(format_args!("{left} bytes are left after a value"))),
    }
}

fn plain_part(bytes: &[u8]) -> Option<&[u8]> {
    bytes.split_first().filter(|(tag, _)| *tag & DESCRIBED == 0).map(|(_, rest)| rest)
}

/// The types, fields and variants that these values have, as bytes for [`check_shape`].
pub(crate) fn shape_of<'a>(
    info: &'static ComponentInfo,
    values: impl Iterator<Item = &'a [u8]>,
) -> Vec<u8> {
    let (mut loaded, mut to) = (Column::new(info), encoder(0));
    let _scope = Scope::unmapped();
    let mut plain = values.filter(|bytes| plain_part(bytes).is_some());
    // A value that cannot be read here is refused when the bytes are.
    let is_read = plain.try_for_each(|bytes| read(bytes, &mut loaded)).is_ok();
    let saver = info.saver().filter(|_| is_read && loaded.len() > 0);
    put(&mut to, saver.map(|it| (it.writers.shape)(Batch::Loaded(&loaded))).unwrap_or_default());
    to.output.0
}

/// Refuses values that cannot be read, or that today's type would read as others.
pub(crate) fn check_shape<'a>(
    info: &'static ComponentInfo,
    shape: &[u8],
    values: impl Iterator<Item = &'a [u8]> + Clone,
) -> Result<(), SaveError> {
    let (mut loaded, _scope) = (Column::new(info), Scope::unmapped());
    let plain: Vec<_> = values.clone().filter_map(plain_part).collect();
    if info.flag_value.is_none() && !plain.is_empty() {
        check_traits(info)?;
        let (shape, bytes) = (Shape::deserialize(&mut Wire::new(shape))?, plain.concat());
        let source = Source::unconverted(info);
        shape.read(source, &mut Wire::new(&bytes), 0..plain.len(), &mut loaded)?;
    }
    values.into_iter().try_for_each(|bytes| {
        loaded.clear();
        read(bytes, &mut loaded)
    })
}
