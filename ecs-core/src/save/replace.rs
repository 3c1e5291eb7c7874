//! Replaces a file all at once, by writing a temporary file beside it and renaming that.
//!
//! Each save has one temporary name, and its writer holds a lock on that file. A temporary file
//! that nobody has locked was left by a process that was killed, and the next save removes it.
//! Crates for this job use random names, whose leftovers stay, and fail where syncing does.

use same_file::Handle;
use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use xxhash_rust::xxh3::xxh3_64;

/// Whatever fails, and if the power does, `path` has either its old bytes or all the new ones.
pub(super) fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let path = follow_links(path);
    let old = match fs::metadata(&path) {
        Ok(old) if !old.is_file() => {
            return Err(io::Error::new(ErrorKind::InvalidInput, "it is not an ordinary file"));
        }
        Ok(old) if old.permissions().readonly() => {
            return Err(io::Error::new(ErrorKind::PermissionDenied, "the file is read-only"));
        }
        Ok(old) => Some(old),
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        Err(error) => return Err(error),
    };
    let folder = path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    // A hash, since the save's own name may be as long as a name can be.
    let name = xxh3_64(path.file_name().unwrap_or_default().as_encoded_bytes());
    let temporary = folder.join(format!(".save-{name:016x}.tmp"));
    let file = create_locked(&temporary)?;
    fill(&file, old.as_ref(), bytes)
        .and_then(|()| fs::rename(&temporary, &path))
        .inspect_err(|_| _ = fs::remove_file(&temporary))?;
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

/// Creates `path`, after waiting for any other writer of it and removing what a killed one left.
fn create_locked(path: &Path) -> io::Result<File> {
    loop {
        let (file, is_new) = match File::create_new(path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                // A link or a pipe is no writer's file, and opening one could fail or wait for ever.
                if fs::symlink_metadata(path).is_ok_and(|found| !found.is_file()) {
                    fs::remove_file(path)?;
                    continue;
                }
                // Some network file systems lock only what is open for writing.
                match File::options().write(true).open(path).or_else(|_| File::open(path)) {
                    Err(error) if error.kind() == ErrorKind::NotFound => continue,
                    opened => (opened?, false),
                }
            }
            created => (created?, true),
        };
        // Where there are no locks, one writer at a time still works.
        _ = file.lock();
        match is_at(&file, path) {
            true if is_new => return Ok(file),
            true => fs::remove_file(path)?,
            // Another writer renamed or removed it before the lock was ours.
            false => {}
        }
    }
}

/// Whether `path` still names `file`. A system that cannot tell is taken to say yes.
fn is_at(file: &File, path: &Path) -> bool {
    match (file.try_clone().and_then(Handle::from_file), Handle::from_path(path)) {
        (Ok(open), Ok(named)) => open == named,
        (_, Err(error)) => error.kind() != ErrorKind::NotFound,
        (Err(_), Ok(_)) => true,
    }
}

fn fill(mut file: &File, old: Option<&Metadata>, bytes: &[u8]) -> io::Result<()> {
    // Only root can give a file away, and memory cards have neither owners nor permissions.
    if let Some(old) = old {
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            _ = fchown(file, None, Some(old.gid()));
            _ = fchown(file, Some(old.uid()), None);
        }
        _ = file.set_permissions(old.permissions());
    }
    file.write_all(bytes)?;
    file.sync_all().or_else(|error| if cannot_sync(&error) { Ok(()) } else { Err(error) })
}

/// Whether a failed sync means that the file system has no such call, as some network shares do
/// not. Any other failure means that the bytes may be lost.
fn cannot_sync(error: &io::Error) -> bool {
    // `ENOTTY` and `ENOTSUP` on macOS, and `ERROR_INVALID_FUNCTION` and `ERROR_NOT_SUPPORTED` on
    // Windows, have no `ErrorKind`.
    let code = error.raw_os_error();
    matches!(error.kind(), ErrorKind::Unsupported | ErrorKind::InvalidInput)
        || (cfg!(target_vendor = "apple") && matches!(code, Some(25 | 45)))
        || (cfg!(windows) && matches!(code, Some(1 | 50)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sync_that_is_not_offered_is_no_failure_but_a_full_disk_is() {
        assert!(cannot_sync(&ErrorKind::Unsupported.into()));
        assert!(cannot_sync(&ErrorKind::InvalidInput.into()));
        assert!(!cannot_sync(&ErrorKind::StorageFull.into()));
    }
}
