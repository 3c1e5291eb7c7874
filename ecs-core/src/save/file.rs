//! Reading a file within a limit, and replacing one all at once.

use super::canonical::Target;
use super::{SaveError, SaveErrorKind};
use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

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

/// Whatever fails, and if the power does, `path` has either its old bytes or all the new ones.
pub(super) fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let path = follow_links(path);
    let permissions = match fs::metadata(&path) {
        Ok(old) if !old.is_file() => {
            return Err(io::Error::new(ErrorKind::InvalidInput, "it is not an ordinary file"));
        }
        Ok(old) if old.permissions().readonly() => {
            return Err(io::Error::new(ErrorKind::PermissionDenied, "the file is read-only"));
        }
        Ok(old) => Some(old.permissions()),
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        Err(error) => return Err(error),
    };
    let folder = path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    let (spare, file) = create_in(folder)?;
    fill(file, permissions, bytes)
        .and_then(|()| fs::rename(&spare, &path))
        .inspect_err(|_| _ = fs::remove_file(&spare))?;
    // Makes the new name last too. Not every system can, and the save is in place either way.
    _ = File::open(folder).and_then(|folder| folder.sync_all());
    Ok(())
}

/// A link is to stay a link, even if what it points to does not exist yet.
fn follow_links(path: &Path) -> PathBuf {
    let mut path = path.to_owned();
    for _ in 0..40 {
        let Ok(target) = fs::read_link(&path) else { break };
        path.pop();
        path.push(target);
    }
    path
}

fn create_in(folder: &Path) -> io::Result<(PathBuf, File)> {
    let mut number = 0;
    loop {
        let path = folder.join(format!(".save-{}-{number}.tmp", std::process::id()));
        match File::create_new(&path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists && number < 10_000 => {
                number += 1
            }
            created => return Ok((path, created?)),
        }
    }
}

fn fill(mut file: File, permissions: Option<Permissions>, bytes: &[u8]) -> io::Result<()> {
    if let Some(permissions) = permissions {
        // Some file systems, such as those of memory cards, have none to set.
        _ = file.set_permissions(permissions);
    }
    file.write_all(bytes)?;
    file.sync_all()
}
