//! Finds out what has changed in one context since the last look.

use std::mem;

use ecs_core::by_name::View;
use ecs_core::delta::{AnyJournal, Capture};
use ecs_core::{AnyComponent, AnyContext, AnyContextMut, AnyEntity, ComponentInfo, SaveError};
use xxhash_rust::xxh3::xxh3_64;

use super::changes::{self, Changes, Column, Form};

type Choice = Box<dyn Fn(&'static ComponentInfo) -> bool + Send>;

/// What it finds first is all that is there.
pub(crate) struct Source {
    /// The place of the context.
    context: usize,
    method: Method,
}

enum Method {
    Journal(Box<AnyJournal>),
    Comparison(Followed),
}

/// What a source has found, which may still have to be compared with what it found before.
pub(super) enum Found {
    Compared(Changes),
    /// With the place of its context.
    Captured(usize, Capture),
}

impl Found {
    pub(super) fn is_empty(&self) -> bool {
        match self {
            Self::Compared(changes) => changes.is_empty(),
            Self::Captured(_, capture) => capture.is_empty(),
        }
    }

    /// About the memory that it will take if all of it turns out to be changes. It takes less now.
    pub(super) fn bytes(&self) -> usize {
        size_of::<Self>()
            + match self {
                Self::Compared(changes) => changes.heap_bytes(),
                Self::Captured(_, capture) => changes::bytes_if_all_changed(capture),
            }
    }

    pub(super) fn heap_bytes(&self) -> usize {
        match self {
            Self::Compared(_) => 0,
            Self::Captured(_, capture) => capture.heap_bytes(),
        }
    }
}

/// The changes in `found`, which must be the oldest that these sources have yet to compare. A
/// context's captures give one net change. None is empty.
pub(super) fn compare(sources: &[Source], found: impl IntoIterator<Item = Found>) -> Vec<Changes> {
    let (mut all, mut captures) = (Vec::new(), Vec::new());
    for found in found {
        match found {
            Found::Compared(changes) => all.push(changes),
            Found::Captured(context, capture) => captures.push((context, capture)),
        }
    }
    for source in sources {
        if let Method::Journal(journal) = &source.method {
            let own = captures.extract_if(.., |it| it.0 == source.context).map(|it| it.1);
            let changes = Changes::of_delta(source.context, journal.compare(own));
            all.extend(Some(changes).filter(|changes| !changes.is_empty()));
        }
    }
    all.shrink_to_fit();
    all
}

/// One entity. Comparing its values costs less than a journal, which hears of every entity.
struct Followed {
    entity: AnyEntity,
    is_chosen: Choice,
    is_alive: bool,
    /// By name.
    values: Vec<Seen>,
    scratch: Vec<u8>,
}

struct Seen {
    name: &'static str,
    fingerprint: Vec<u8>,
    printed: Vec<u8>,
}

impl Source {
    /// Every entity of a context, with the chosen components, which must have both serde traits.
    pub(crate) fn of_context(
        place: usize,
        context: &mut AnyContextMut<'_>,
        is_chosen: fn(&ComponentInfo) -> bool,
    ) -> Self {
        let journal = AnyJournal::new(context).with_old_values().follow_if(is_chosen);
        Self { context: place, method: Method::Journal(Box::new(journal)) }
    }

    /// One entity, with the chosen components.
    pub(crate) fn of_entity(
        place: usize,
        entity: AnyEntity,
        is_chosen: impl Fn(&'static ComponentInfo) -> bool + Send + 'static,
    ) -> Self {
        let (is_chosen, values, scratch) = (Box::new(is_chosen), Vec::new(), Vec::new());
        let followed = Followed { entity, is_chosen, is_alive: false, values, scratch };
        Self { context: place, method: Method::Comparison(followed) }
    }

    pub(crate) fn is_of(&self, context: AnyContext<'_>) -> bool {
        match &self.method {
            Method::Journal(journal) => journal.is_of(context),
            Method::Comparison(followed) => followed.entity.context() == context.name(),
        }
    }

    /// The net change since the last drain. It runs the components' own code, which may panic.
    pub(crate) fn drain(&mut self, context: &mut AnyContextMut<'_>) -> Result<Changes, SaveError> {
        Ok(match &mut self.method {
            Method::Journal(journal) => Changes::of_delta(self.context, journal.drain(context)?),
            Method::Comparison(it) => it.compare(self.context, context.as_readonly().into()),
        })
    }

    /// Like [`drain`](Self::drain), but leaves to [`compare`] whatever can wait.
    pub(super) fn capture(&mut self, context: &mut AnyContextMut<'_>) -> Result<Found, SaveError> {
        match &self.method {
            Method::Journal(journal) => {
                Ok(Found::Captured(self.context, journal.capture(context)?))
            }
            Method::Comparison(_) => self.drain(context).map(Found::Compared),
        }
    }
}

impl Followed {
    fn compare(&mut self, context: usize, view: View<'_>) -> Changes {
        let (mut created, mut destroyed, mut columns) = (Vec::new(), Vec::new(), Vec::new());
        let id = self.entity.into();
        match (mem::replace(&mut self.is_alive, view.contains(self.entity)), self.is_alive) {
            (false, true) => created.push(id),
            (true, false) => destroyed.push(id),
            _ => {}
        }
        let mut note = |name: &'static str, old: Option<&[u8]>, new: Option<&[u8]>| {
            let mut column = Column::new(Form::Printed(name.into()));
            column.push(id, old, new);
            columns.push(column);
        };
        let mut place = 0;
        for value in view.components(self.entity).filter(|it| (self.is_chosen)(it.info())) {
            let name = value.info().name();
            while self.values.get(place).is_some_and(|seen| seen.name < name) {
                let gone = self.values.remove(place);
                note(gone.name, Some(&gone.printed), None);
            }
            fingerprint(value, &mut self.scratch);
            let earlier = self.values.get_mut(place).filter(|seen| seen.name == name);
            if earlier.as_ref().is_none_or(|seen| seen.fingerprint != self.scratch) {
                let hash = xxh3_64(&self.scratch).to_le_bytes();
                let printed = changes::printed(hash, &changes::text_of(value));
                note(name, earlier.as_ref().map(|seen| &*seen.printed), Some(&printed));
                let now = Seen { name, fingerprint: self.scratch.clone(), printed };
                match earlier {
                    Some(seen) => *seen = now,
                    None => self.values.insert(place, now),
                }
            }
            place += 1;
        }
        self.values.drain(place..).for_each(|gone| note(gone.name, Some(&gone.printed), None));
        Changes::new(context, [created, destroyed], columns)
    }
}

/// Fills `bytes` with something that changes when the value does: its postcard, or else its text.
fn fingerprint(value: AnyComponent<'_>, bytes: &mut Vec<u8>) {
    bytes.clear();
    let encoded =
        value.info().can_serialize().then(|| postcard::to_extend(&value, mem::take(bytes)));
    *bytes = encoded.and_then(Result::ok).unwrap_or_else(|| changes::text_of(value).into_bytes());
}
