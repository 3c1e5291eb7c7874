//! The section that an exact save adds to each context: a hash of the rest, the layout, and then
//! the context's `Export` as postcard. Only the last may differ in another release.

use super::canonical::{Canonical, Rules, Target};
use super::codec::{encoder, put};
use super::wire::Wire;
use super::{SaveError, SaveErrorKind};
use crate::world::{Export, World};
use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::xxh3_64;

/// Raise it with any change to `Export`, or to a rule that decides an order. Sections that have
/// another number are then passed over.
const LAYOUT: u32 = 1;

pub(super) fn write(world: &World) -> Result<Vec<u8>, SaveError> {
    let export = world.export().map_err(|cause| {
        let cause = format!("it cannot be exact, since {cause}");
        SaveError::new(SaveErrorKind::Unsupported, cause).in_context(world.name)
    })?;
    let mut to = encoder(0);
    put(&mut to, (LAYOUT, export));
    Ok([&xxh3_64(&to.output.0).to_le_bytes()[..], &to.output.0].concat())
}

/// `None` if it has another layout.
pub(super) fn read(section: &[u8]) -> Result<Option<Export>, String> {
    let Some((_, rest)) =
        section.split_first_chunk().filter(|(hash, rest)| xxh3_64(rest).to_le_bytes() == **hash)
    else {
        return Err("it is damaged".into());
    };
    match postcard::take_from_bytes(rest) {
        Ok((LAYOUT, export)) => decode(export).map(Some),
        _ => Ok(None),
    }
    .map_err(|cause| format!("it is damaged ({cause})"))
}

/// A user's value as plain postcard, for an extension's export.
pub(crate) fn encode(value: &impl Serialize) -> Result<Vec<u8>, String> {
    let mut to = encoder(0);
    match Canonical(value, Rules::new(Target::Postcard)).serialize(&mut to) {
        Ok(()) => Ok(to.output.0),
        Err(_) => Err("plain postcard cannot hold it".into()),
    }
}

pub(crate) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, String> {
    let mut wire = Wire::new(bytes);
    let value = T::deserialize(&mut wire).map_err(|error| error.cause().to_owned())?;
    match wire.rest().len() {
        0 => Ok(value),
        left => Err(format!("{left} bytes are left after its end")),
    }
}
