//! What a component's description holds for serde, if its type has the traits.

use super::codec::{Readers, Writers};
use crate::ComponentInfo;
use crate::storage::component::{KeyParser, Probe, Table};
use crate::storage::{Column, ValueRef};

/// A component's `Serialize`.
pub(crate) struct Saver {
    pub erased: fn(ValueRef<'_>) -> &dyn erased_serde::Serialize,
    pub writers: Writers,
}

/// A component's `Deserialize`, which appends to a column of its type.
pub(crate) struct Loader {
    pub erased: LoadFn,
    pub readers: Readers,
}

type LoadFn =
    fn(&mut dyn erased_serde::Deserializer<'_>, &mut Column) -> Result<(), erased_serde::Error>;

impl ComponentInfo {
    pub(crate) fn saver(&self) -> Option<&'static Saver> {
        self.tables().next()
    }

    pub(crate) fn loader(&self) -> Option<&'static Loader> {
        self.tables().next()
    }
}

#[allow(missing_docs)]
impl<T: serde::Serialize + 'static> Probe<T> {
    pub const SAVER: Option<Table> = Table::of(
        &const { Saver { erased: |value| value.expect::<T>(), writers: Writers::of::<T>() } },
    );
}

#[allow(missing_docs)]
impl<T: serde::de::DeserializeOwned + 'static> Probe<T> {
    pub const KEY_LOADER: KeyParser<T> = Some(super::key_text::parse_key);
    pub const LOADER: Option<Table> =
        Table::of(&const { Loader { erased: load::<T>, readers: Readers::of::<T>() } });
}

fn load<T: serde::de::DeserializeOwned + 'static>(
    from: &mut dyn erased_serde::Deserializer<'_>,
    column: &mut Column,
) -> Result<(), erased_serde::Error> {
    column.push(erased_serde::deserialize::<T>(from)?);
    Ok(())
}
