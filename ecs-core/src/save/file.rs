//! Reading a file within a limit.

use super::canonical::Target;
use super::{SaveError, SaveErrorKind};
use std::fs::File;
use std::io::Read;
use std::path::Path;

/// The readable format that a file's name asks for.
pub(super) fn text_format(path: &Path) -> Option<Target> {
    let is = |name| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(name));
    [("json", Target::Json), ("ron", Target::Ron)].into_iter().find(|at| is(at.0)).map(|at| at.1)
}

pub(super) fn check_size(size: u64, limit: u64) -> Result<(), SaveError> {
    if size > limit {
        let cause = format!("it is larger than the limit of {limit} bytes; see `max_bytes`");
        return Err(SaveError::new(SaveErrorKind::TooLarge, cause));
    }
    Ok(())
}

/// Stops one byte past the limit, since a pipe does not know its size.
pub(super) fn read(path: &Path, limit: u64) -> Result<Vec<u8>, SaveError> {
    let failed = |error| SaveError::io(&error);
    let file = File::open(path).map_err(failed)?;
    check_size(file.metadata().map_err(failed)?.len(), limit)?;
    let mut bytes = Vec::new();
    file.take(limit.saturating_add(1)).read_to_end(&mut bytes).map_err(failed)?;
    Ok(bytes)
}
