//! Saving to a path, and loading from one.

use crate::world::*;
use ecs_core::SaveErrorKind::*;
use std::fs;
use std::io::ErrorKind;
use std::path::Path;

fn names(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap();
    entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

#[test]
fn the_name_chooses_the_format() {
    let (folder, saved) = (tempfile::tempdir().unwrap(), sample().game);
    for (name, format) in
        [("a.JSON", Format::Json), ("b.ron", Format::Ron), ("c", Format::Postcard)]
    {
        let (path, mut loaded) = (folder.path().join(name), GameContext::new());
        fs::write(&path, "an older save").unwrap();
        saved.save().to_file(&path).unwrap();
        assert_eq!(fs::read(&path).unwrap(), format.write(saved.save()));
        loaded.load_file(&path).unwrap();
        assert_eq!(contents(&loaded), contents(&saved));
    }
    assert_eq!(names(folder.path()).len(), 3);
}

#[test]
fn a_save_that_fails_leaves_the_old_file() {
    let (folder, mut game) = (tempfile::tempdir().unwrap(), sample().game);
    let path = folder.path().join("slot.json");
    game.save().to_file(&path).unwrap();
    let old = fs::read(&path).unwrap();

    game.create_entity().add_position(f32::NAN, 0.0);
    let error = game.save().to_file(&path).unwrap_err();
    assert_eq!((error.kind(), error.path()), (Unsupported, Some(&*path)));
    assert_eq!((fs::read(&path).unwrap(), names(folder.path())), (old, vec!["slot.json".into()]));
}

/// The test runs itself again, under a limit on the size of files that stops the write midway.
#[cfg(unix)]
#[test]
fn so_does_a_write_that_stops_midway() {
    if let Some(path) = std::env::var_os("SAVE_UNDER_A_LIMIT") {
        let mut game = GameContext::new();
        game.create_batch((0..10_000).map(|n| (Health(n),)));
        return assert_eq!(
            game.save().to_file(path).unwrap_err().kind(),
            Io(ErrorKind::FileTooLarge)
        );
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("slot");
    fs::write(&path, "the old save").unwrap();
    let run = std::process::Command::new("sh")
        .args(["-c", "trap '' XFSZ; ulimit -f 4; exec \"$0\" write_that_stops_midway"])
        .arg(std::env::current_exe().unwrap())
        .env("SAVE_UNDER_A_LIMIT", &path)
        .output()
        .unwrap();
    assert!(String::from_utf8_lossy(&run.stdout).contains(" 1 passed"), "{run:?}");
    assert_eq!(fs::read_to_string(&path).unwrap(), "the old save");
    assert_eq!(names(folder.path()), ["slot"]);
}

#[cfg(unix)]
#[test]
fn a_link_stays_a_link_and_permissions_stay() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = tempfile::tempdir().unwrap();
    let (real, link) = (folder.path().join("real"), folder.path().join("link"));
    fs::write(&real, "").unwrap();
    fs::set_permissions(&real, fs::Permissions::from_mode(0o600)).unwrap();
    symlink("real", &link).unwrap();
    sample().game.save().to_file(&link).unwrap();
    assert!(link.is_symlink());
    assert_eq!(fs::metadata(&real).unwrap().permissions().mode() & 0o777, 0o600);
    GameContext::new().load_file(&real).unwrap();
}

#[test]
fn a_path_that_will_not_do_is_named() {
    let (folder, mut game) = (tempfile::tempdir().unwrap(), sample().game);
    let missing = folder.path().join("no/such.json");
    for error in [game.save().to_file(&missing).unwrap_err(), game.load_file(&missing).unwrap_err()]
    {
        assert_eq!(error.kind(), Io(ErrorKind::NotFound));
        assert!(error.to_string().contains("such.json"), "{error}");
    }
    assert!(matches!(game.save().to_file(folder.path()).unwrap_err().kind(), Io(_)));
    assert_eq!(contents(&game), contents(&sample().game));
}

/// The test runs itself again, under a limit on the size of files that kills it as it writes.
#[cfg(unix)]
#[test]
fn a_later_save_removes_what_a_killed_one_left() {
    let mut game = GameContext::new();
    game.create_batch((0..10_000).map(|n| (Health(n),)));
    if let Some(path) = std::env::var_os("SAVE_AND_BE_KILLED") {
        return game.save().to_file(path).unwrap();
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("slot");
    for _ in 0..2 {
        let run = std::process::Command::new("sh")
            .args(["-c", "ulimit -c 0; ulimit -f 4; exec \"$0\" what_a_killed_one_left"])
            .arg(std::env::current_exe().unwrap())
            .env("SAVE_AND_BE_KILLED", &path)
            .output();
        assert!(!run.unwrap().status.success());
        assert_eq!((names(folder.path()).len(), path.exists()), (1, false));
    }
    game.save().to_file(&path).unwrap();
    assert_eq!(names(folder.path()), ["slot"]);
}

#[test]
fn writers_of_one_path_take_turns() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("n".repeat(255));
    std::thread::scope(|threads| {
        for size in [1, 300, 5000, 20_000] {
            let path = &path;
            threads.spawn(move || {
                let mut game = GameContext::new();
                game.create_batch((0..size).map(|n| (Health(n),)));
                for _ in 0..10 {
                    game.save().to_file(path).unwrap();
                    GameContext::new().load_file(path).unwrap();
                }
            });
        }
    });
    assert_eq!(names(folder.path()).len(), 1);
}

/// As root, the file is another user's. Anyone else can own only their own.
#[cfg(unix)]
#[test]
fn a_file_keeps_its_owner() {
    use std::os::unix::fs::{MetadataExt, chown};

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("slot");
    let owner = || fs::metadata(&path).map(|file| (file.uid(), file.gid())).unwrap();
    fs::write(&path, "").unwrap();
    _ = chown(&path, Some(1234), Some(5678));
    let before = owner();
    sample().game.save().to_file(&path).unwrap();
    assert_eq!(owner(), before);
}
