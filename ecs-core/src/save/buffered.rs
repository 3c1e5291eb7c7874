//! A second way to read a value from RON, for types with `#[serde(tag)]`, `untagged` or `flatten`.
//!
//! serde reads those into a buffer first. RON fills that buffer properly only if it sees the
//! buffer's type, which type erasure hides. So the buffer is made here, in plain sight, and the
//! component is then read from it. Compiling RON's deserializer for each component would do the
//! same, and slow down every user's build.

use crate::storage::Column;
use serde::de::{Deserialize, Deserializer, Error as _};
use std::cell::Cell;
use std::sync::Arc;

pub(super) type ReadValue = dyn Fn(&mut dyn erased_serde::Deserializer<'_>, &mut Column) -> Result<(), erased_serde::Error>
    + Send
    + Sync;

thread_local! {
    /// What `Value` is to do, since `Deserialize` takes no state.
    static JOB: Cell<Option<(Arc<ReadValue>, Column)>> = const { Cell::new(None) };
}

#[derive(serde::Deserialize)]
#[serde(untagged)]
enum Buffer {
    Only(Value),
}

struct Value(Result<Column, String>);

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let (read, mut column) = JOB.take().expect("`read` has left a job");
        let read = read(&mut <dyn erased_serde::Deserializer>::erase(from), &mut column);
        // An untagged enum would drop the error.
        Ok(Self(read.map(|()| column).map_err(|error| error.to_string())))
    }
}

/// Appends one value to `column`.
pub(super) fn read<'de, D: Deserializer<'de>>(
    from: D,
    read: Arc<ReadValue>,
    column: &mut Column,
) -> Result<(), D::Error> {
    JOB.set(Some((read, Column::new(column.info()))));
    let Buffer::Only(Value(one)) = Buffer::deserialize(from).inspect_err(|_| JOB.set(None))?;
    one.map_err(D::Error::custom)?.drain(|value| column.push_loose(value));
    Ok(())
}
