//! What the claims of a system mean for the systems after it in a parallel feature.

use super::claim::{Claim, Claims, Use};
use crate::storage::Audience;
use crate::world::World;

/// How long a system must wait for an earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Wait {
    /// Until its function returns.
    Return,
    /// Until what it wrote down has been carried out, which takes a new stage.
    Effects,
}

impl Claim {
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

/// Why one system waits for another.
#[derive(Clone, Copy)]
pub(crate) struct Hold<'a> {
    pub wait: Wait,
    /// The earlier claim and the later; none if it is only that the earlier system can fail.
    cause: Option<(&'a Claim, Note, &'a Claim)>,
}

impl Claims {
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
