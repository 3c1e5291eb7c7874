//! What a system touches.

use crate::base::type_name::short_name;
use crate::{ComponentInfo, Context, Store};
use std::any::{Any, TypeId, type_name};
use std::fmt;

#[derive(Clone, Copy, Debug)]
#[cfg_attr(
    not(feature = "parallel"),
    expect(dead_code, reason = "only a schedule compares messages")
)]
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
    pub(super) what: Use,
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
#[cfg_attr(
    not(feature = "parallel"),
    expect(dead_code, reason = "only a schedule asks who can fail")
)]
pub struct Claims {
    pub(in crate::query) list: Vec<Claim>,
    pub(in crate::query) can_fail: bool,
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
}
