//! Groups: the entities that match, kept up to date.

use crate::matcher::Expr;
use crate::storage::typed_ids;
use crate::watch::Handle;
use crate::{Context, Entity, Error, Matcher, Store};
use std::fmt;

/// The entities that match, kept up to date at every change. [`Store::get_group`] makes one.
///
/// This is a handle: the group lives in its context, for as long as that does, and each method
/// panics if given another context.
pub struct Group<C> {
    pub(super) handle: Handle,
    matcher: Matcher<C>,
}

impl<C: Context> Group<C> {
    #[inline]
    #[track_caller]
    fn members<'a>(&self, context: &'a Store<C>) -> &'a crate::storage::IdSet {
        let watch = &context.world().watch;
        watch.group_members(watch.key_of(&self.handle, "group"))
    }

    /// What its entities match.
    pub fn matcher(&self) -> &Matcher<C> {
        &self.matcher
    }

    /// Its entities. A newcomer goes last, and the last takes the place of one that leaves.
    #[inline]
    #[track_caller]
    #[must_use]
    pub fn entities<'a>(&self, context: &'a Store<C>) -> &'a [Entity<C>] {
        typed_ids(self.members(context).values())
    }

    /// Whether the entity is in it.
    #[inline]
    #[track_caller]
    #[must_use]
    pub fn contains(&self, context: &Store<C>, id: Entity<C>) -> bool {
        self.members(context).get(id.raw.index) == Some(&id.raw)
    }

    /// Its only entity, or `None` if it is empty.
    ///
    /// # Errors
    /// [`Error::NotSingle`] if it has two or more.
    #[track_caller]
    pub fn single(&self, context: &Store<C>) -> Result<Option<Entity<C>>, Error> {
        single(self.entities(context), &self.matcher.expr)
    }
}

pub(super) fn single<C>(ids: &[Entity<C>], matcher: &Expr) -> Result<Option<Entity<C>>, Error> {
    match ids {
        [] | [_] => Ok(ids.first().copied()),
        _ => Err(Error::NotSingle { count: ids.len(), matcher: format!("{matcher:?}") }),
    }
}

impl<C: Context> Store<C> {
    /// The group of the entities that match. Equal matchers share one.
    ///
    /// A new group lists its entities by ascending id. So does one that a restore or a load has
    /// outlived, when it is next asked for: a replay then sees what the first run saw.
    pub fn get_group(&mut self, matcher: Matcher<C>) -> Group<C> {
        let world = self.world_mut();
        world.prepare_to_watch(&matcher.expr);
        let group = world.watch.group(&mut world.storage, matcher.expr.clone());
        Group { handle: Handle::unwatched(world.watch.token(), group), matcher }
    }
}

impl<C> Clone for Group<C> {
    fn clone(&self) -> Self {
        Self { handle: self.handle.clone(), matcher: self.matcher.clone() }
    }
}

impl<C> PartialEq for Group<C> {
    fn eq(&self, other: &Self) -> bool {
        self.handle == other.handle
    }
}

impl<C> Eq for Group<C> {}

impl<C> fmt::Debug for Group<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Group").field(&self.matcher).finish()
    }
}
