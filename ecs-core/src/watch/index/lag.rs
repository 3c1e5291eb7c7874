//! An index's contents while entities wait to be filed again.
//!
//! A reader has only `&`, so the contents move behind a lock when the first entity starts to wait.
//! The first reader takes them out, files the entities and publishes the result, which other
//! readers wait for. Nothing is copied, so catching up costs what was written.

use super::few::Holders;
use super::{Contents, Source};
use crate::base::id::RawId;
use crate::base::panics::Panics;
use crate::storage::Storage;
use std::hash::Hash;
use std::sync::{Mutex, OnceLock, PoisonError};

pub(super) struct Lag<K, H: Holders> {
    /// The entities that wait, in the order of their writes. Empty if the index is current, and
    /// then so is all the rest.
    pub ids: Vec<RawId>,
    /// The contents, until a reader takes them; and then a key's panic, which waits for `end`.
    stale: Mutex<(Option<Contents<K, H>>, Panics)>,
    current: OnceLock<Contents<K, H>>,
    /// A copy that is no longer of use. Dropping its keys runs user code, which must wait too.
    outdated: Option<Box<Contents<K, H>>>,
}

impl<K: Hash + Eq + Clone, H: Holders> Lag<K, H> {
    pub fn new() -> Self {
        Self { ids: Vec::new(), stale: Mutex::default(), current: OnceLock::new(), outdated: None }
    }

    fn stale_mut(&mut self) -> &mut (Option<Contents<K, H>>, Panics) {
        self.stale.get_mut().unwrap_or_else(PoisonError::into_inner)
    }

    /// Takes over the contents, before the first of `ids` is pushed.
    pub fn begin(&mut self, contents: Contents<K, H>, outdated: Option<Box<Contents<K, H>>>) {
        self.stale_mut().0 = Some(contents);
        self.outdated = outdated;
    }

    /// The contents with every entity filed. It must have begun.
    #[inline(never)]
    pub fn current(&self, source: &Source<K>, storage: &Storage) -> &Contents<K, H> {
        self.current.get_or_init(|| {
            let (stale, panics) = &mut *self.stale.lock().unwrap_or_else(PoisonError::into_inner);
            let mut contents = stale.take().expect("a lag begins with the contents");
            self.ids.iter().for_each(|&id| source.refile(&mut contents, storage, id, panics));
            contents
        })
    }

    /// The contents, whether or not the entities have been filed.
    pub fn contents_mut(&mut self) -> Option<&mut Contents<K, H>> {
        let stale = self.stale.get_mut().unwrap_or_else(PoisonError::into_inner);
        stale.0.as_mut().or(self.current.get_mut())
    }

    /// Gives the contents back as they are, if it had begun.
    pub fn end(&mut self, panics: &mut Panics) -> Option<Contents<K, H>> {
        let (stale, held) = std::mem::take(self.stale_mut());
        self.ids.clear();
        panics.run(|| held.resume());
        panics.drop(self.outdated.take());
        stale.or(self.current.take())
    }
}
