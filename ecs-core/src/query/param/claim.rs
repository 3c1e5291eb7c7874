//! What a system touches, and what that means for the systems after it.

use crate::base::type_name::short_name;
use crate::storage::Audience;
use crate::world::World;
use crate::{ComponentInfo, Context, Store};
use std::any::{Any, TypeId, type_name};
use std::fmt;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Use {
    /// Which entities there are, and what they have.
    Entities,
    Read(&'static ComponentInfo),
    Write(&'static ComponentInfo),
    /// The whole part, through `&`.
    ReadAll,
    /// The whole part, through `&mut`.
    WriteAll,
    Command,
    Send(TypeId, &'static str),
    Receive(TypeId, &'static str),
}

/// One use of one part: a context, or a field of plain data.
#[derive(Clone, Copy, Debug)]
pub struct Claim {
    pub(in crate::query) part: TypeId,
    pub(in crate::query) part_name: &'static str,
    /// For a use of the inside of a context: its marker, and a test that the part is its `Store`.
    pub(in crate::query) context: Option<(TypeId, IsStore)>,
    what: Use,
}

type IsStore = fn(&mut dyn Any) -> bool;

/// Whether the part is a `Store<C>` in all but name, as the types that `context!` makes are.
fn is_store<C: Context>(part: &mut dyn Any) -> bool {
    part.downcast_mut::<C::Owner>().is_some_and(|owner| {
        let address = std::ptr::from_mut(owner).addr();
        size_of::<C::Owner>() == size_of::<Store<C>>()
            && std::ptr::from_mut::<Store<C>>(&mut **owner).addr() == address
    })
}

/// How long a system must wait for an earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Wait {
    /// Until its function returns.
    Return,
    /// Until what it wrote down has been carried out, which takes a new stage.
    Effects,
}

impl Claim {
    pub(in crate::query) fn whole<T: 'static>(what: Use) -> Self {
        Self { part: TypeId::of::<T>(), part_name: type_name::<T>(), context: None, what }
    }

    pub(crate) fn within<C: Context>(what: Use) -> Self {
        let context = Some((TypeId::of::<C>(), is_store::<C> as IsStore));
        Self { part: TypeId::of::<C::Owner>(), part_name: C::NAME, context, what }
    }

    /// Whether the two would alias. Soundness rests on this alone.
    pub(in crate::query) fn clashes(&self, other: &Self) -> bool {
        self.part == other.part
            && match (self.what, other.what) {
                (Use::WriteAll, _) | (_, Use::WriteAll) => true,
                (Use::Write(_), Use::ReadAll) | (Use::ReadAll, Use::Write(_)) => true,
                (Use::Write(a), Use::Write(b) | Use::Read(b)) | (Use::Read(a), Use::Write(b)) => {
                    a.slot() == b.slot()
                }
                _ => false,
            }
    }

    /// Whether one may replace a context that the other looks into.
    pub(in crate::query) fn undermines(&self, other: &Self) -> bool {
        let one_way = |a: &Self, b: &Self| matches!(a.what, Use::WriteAll) && b.context.is_some();
        self.part == other.part && (one_way(self, other) || one_way(other, self))
    }

    /// How long `later` waits for this one, and what the two claims alone do not say about why.
    fn holds_up(&self, later: &Self, worlds: &[&World], deferring: bool) -> Option<(Wait, Note)> {
        if self.undermines(later) {
            return Some((Wait::Effects, ""));
        }
        // These only write things down, and that is carried out in the listed order.
        if self.part != later.part || matches!(later.what, Use::Command | Use::Send(..)) {
            return None;
        }
        let effects = match (self.what, later.what) {
            (Use::Command, _) if !deferring => Some(""),
            (Use::Send(..), Use::ReadAll) => Some(""),
            (Use::Send(sent, _), Use::Receive(read, _)) if sent == read => Some(""),
            (Use::Write(component), _) => (worlds.iter())
                .filter(|world| self.context.is_some_and(|(marker, _)| marker == world.context))
                .find_map(|world| watched(world, component.slot(), later.what)),
            _ => None,
        };
        let effects = effects.map(|note| (Wait::Effects, note));
        effects.or_else(|| self.clashes(later).then_some((Wait::Return, "")))
    }
}

type Note = &'static str;

/// Why the watchers must hear of writes to `slot` before the `later` use, if they must.
fn watched(world: &World, slot: usize, later: Use) -> Option<Note> {
    let watch = &world.watch;
    match later {
        _ if watch.calls_back(slot) => Some(", which has a group callback"),
        Use::Read(other) | Use::Write(other) => {
            watch.share_an_index(slot, other.slot()).then_some(", which is indexed")
        }
        Use::ReadAll => (world.storage.pools().get(slot))
            .is_some_and(|pool| pool.hooks.values != Audience::Nobody)
            .then_some(", which is watched"),
        _ => None,
    }
}

impl fmt::Display for Claim {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let part = short_name(self.part_name);
        match self.what {
            Use::Entities => write!(f, "looks at the entities of `{part}`"),
            Use::Read(component) => write!(f, "reads `{component}`"),
            Use::Write(component) => write!(f, "writes `{component}`"),
            Use::ReadAll if self.context.is_some() => write!(f, "reads all of `{part}`"),
            Use::ReadAll => write!(f, "reads `{part}`"),
            Use::WriteAll => write!(f, "writes `{part}`"),
            Use::Command => write!(f, "queues commands for `{part}`"),
            Use::Send(_, name) => write!(f, "sends `{}`", short_name(name)),
            Use::Receive(_, name) => write!(f, "receives `{}`", short_name(name)),
        }
    }
}

/// All the claims of one system. No two of them clash.
#[derive(Debug)]
pub struct Claims {
    pub(in crate::query) list: Vec<Claim>,
    pub(in crate::query) can_fail: bool,
}

/// Why one system waits for another.
#[derive(Clone, Copy)]
pub(crate) struct Hold<'a> {
    pub wait: Wait,
    /// The earlier claim and the later; none if it is only that the earlier system can fail.
    cause: Option<(&'a Claim, Note, &'a Claim)>,
}

impl Claims {
    /// # Errors
    /// The clash, in words.
    pub(in crate::query) fn new(list: Vec<Claim>, can_fail: bool) -> Result<Self, String> {
        for (at, claim) in list.iter().enumerate() {
            if let Some(other) = list[..at].iter().find(|other| other.clashes(claim)) {
                return Err(format!(
                    "it {other} and also {claim}; name what is written in one parameter only"
                ));
            }
        }
        Ok(Self { list, can_fail })
    }

    pub(in crate::query) fn pairs<'a>(
        &'a self,
        other: &'a Self,
    ) -> impl Iterator<Item = (&'a Claim, &'a Claim)> {
        self.list.iter().flat_map(|own| other.list.iter().map(move |theirs| (own, theirs)))
    }

    /// The strongest reason for `later` to wait for this system, given who watches `worlds` now.
    pub(crate) fn holds_up<'a>(
        &'a self,
        later: &'a Self,
        worlds: &[&World],
        deferring: bool,
    ) -> Option<Hold<'a>> {
        let holds = self.pairs(later).filter_map(|(own, theirs)| {
            let (wait, note) = own.holds_up(theirs, worlds, deferring)?;
            Some(Hold { wait, cause: Some((own, note, theirs)) })
        });
        let strongest = holds.reduce(|best, next| if next.wait > best.wait { next } else { best });
        strongest.or(self.can_fail.then_some(Hold { wait: Wait::Return, cause: None }))
    }
}

impl Hold<'_> {
    pub fn in_words(&self, earlier: &str, later: &str) -> String {
        match self.cause {
            Some((own, note, theirs)) => format!("`{earlier}` {own}{note}, and `{later}` {theirs}"),
            None => format!("`{earlier}` can fail"),
        }
    }
}
