//! The methods of a struct of contexts.

use crate::{ContextSet, Error, Snapshot};
#[cfg(feature = "serde")]
use crate::{LoadOptions, LoadReport, Save, SaveError};

/// The methods of a struct with [`#[derive(Contexts)]`](macro@crate::Contexts). They act on each
/// of its contexts, and leave its skipped fields alone.
pub trait ContextsApi: ContextSet + Sized {
    /// Like [`Store::snapshot`](crate::Store::snapshot).
    ///
    /// # Errors
    /// [`Error::NotClone`].
    fn snapshot(&self) -> Result<Snapshot<Self>, Error> {
        Snapshot::take(self)
    }

    /// Like [`Store::snapshot_into`](crate::Store::snapshot_into).
    ///
    /// # Errors
    /// [`Error::NotClone`].
    fn snapshot_into(&self, snapshot: &mut Snapshot<Self>) -> Result<(), Error> {
        snapshot.retake(self)
    }

    /// Like [`Store::restore`](crate::Store::restore).
    #[track_caller]
    fn restore(&mut self, snapshot: &Snapshot<Self>) {
        snapshot.restore(self);
    }

    /// Like [`Store::save`](crate::Store::save).
    #[cfg(feature = "serde")]
    fn save(&self) -> Save<'_> {
        Save::of(self)
    }

    /// Like [`Store::load`](crate::Store::load). A context that the save lacks is emptied.
    ///
    /// # Errors
    /// If the save is refused, and then no context has changed.
    #[cfg(feature = "serde")]
    fn load(&mut self, save: impl AsRef<[u8]>) -> Result<LoadReport, SaveError> {
        LoadOptions::new().load(self, save)
    }

    /// Like [`Store::load_file`](crate::Store::load_file).
    ///
    /// # Errors
    /// If the file cannot be read or is refused, and then no context has changed.
    #[cfg(feature = "serde")]
    fn load_file(&mut self, path: impl AsRef<std::path::Path>) -> Result<LoadReport, SaveError> {
        LoadOptions::new().load_file(self, path)
    }

    /// Like [`Store::load_from`](crate::Store::load_from).
    ///
    /// # Errors
    /// If the save is refused, and then no context has changed.
    #[cfg(feature = "serde")]
    fn load_from<'de>(
        &mut self,
        from: impl serde::Deserializer<'de>,
    ) -> Result<LoadReport, SaveError> {
        LoadOptions::new().load_from(self, from)
    }

    /// Like [`Store::checksum`](crate::Store::checksum).
    ///
    /// # Errors
    /// If a component in use is neither `Serialize` nor `transient`, or its `Serialize` fails.
    #[cfg(feature = "serde")]
    fn checksum(&self) -> Result<u64, SaveError> {
        crate::save::checksum_of(self)
    }
}
