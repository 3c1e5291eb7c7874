//! The resource cache.

use ecs_codegen_tests::support::panic_of;
use ecs_core::prelude::*;
use ecs_core::{ResourceCache, ResourceHandle, ResourceLoader};
use std::collections::BTreeMap;
use std::rc::Rc;

context!(Game);

/// Like many an engine's, it cannot leave its thread.
#[derive(Debug, PartialEq)]
struct Texture(Rc<str>);

impl Drop for Texture {
    fn drop(&mut self) {
        assert!(&*self.0 != "cursed", "in a drop");
    }
}

#[derive(Component, Clone)]
#[context(Game)]
struct Sprite(#[index] ResourceHandle<Texture>);

#[derive(Default)]
struct Disk {
    files: BTreeMap<&'static str, &'static str>,
    reads: usize,
}

impl ResourceLoader for Disk {
    type Key = str;
    type Resource = Texture;
    type Error = &'static str;

    fn load(&mut self, path: &str) -> Result<Texture, &'static str> {
        self.reads += 1;
        self.files.get(path).map(|&pixels| Texture(pixels.into())).ok_or("no such file")
    }
}

fn textures() -> ResourceCache<Disk> {
    let files = [("orc", "green"), ("elf", "pale"), ("imp", "red")].into();
    ResourceCache::new(Disk { files, reads: 0 })
}

#[test]
fn each_key_is_loaded_once() {
    let mut textures = textures();
    assert_eq!(textures.find("orc"), None);
    let [orc, elf, again] = ["orc", "elf", "orc"].map(|key| textures.load(key).unwrap());

    assert!(orc == again && orc < elf && textures.find("elf").as_ref() == Some(&elf));
    assert_eq!((&*textures[&orc].0, textures.key(&elf)), ("green", Some("elf")));
    assert_eq!(textures.loader().reads, 2);
    assert_eq!(format!("{textures:?}"), r#"ResourceCache {"orc", "elf"}"#);
    assert_eq!(size_of::<Option<ResourceHandle<Texture>>>(), size_of::<usize>());
}

#[test]
fn a_failure_names_the_key_and_is_tried_again() {
    let mut textures = textures();
    let error = textures.load("troll").unwrap_err();
    assert_eq!(error.to_string(), r#"cannot load "troll": no such file"#);
    assert!(textures.is_empty());

    textures.loader_mut().files.insert("troll", "grey");
    assert!(textures.load("troll").is_ok());
}

#[test]
fn a_reload_reaches_old_handles_and_a_failed_one_keeps_the_old_resource() {
    let mut textures = textures();
    let [orc, elf] = ["orc", "elf"].map(|key| textures.load(key).unwrap());
    textures.loader_mut().files = [("elf", "tanned")].into();
    assert!(textures.reload("orc").is_err());
    assert_eq!(textures.reload("elf").as_ref(), Ok(&elf));
    assert_eq!([&*textures[&orc].0, &*textures[&elf].0], ["green", "tanned"]);

    textures.loader_mut().files = [("elf", "burnt")].into();
    let failures = textures.reload_all();
    assert!(failures.iter().map(|failure| &failure.key).eq([r#""orc""#]));
    assert_eq!([&*textures[&orc].0, &*textures[&elf].0], ["green", "burnt"]);

    assert_eq!(textures.insert("orc", Texture("drawn".into())), orc);
    assert_eq!(&*textures[&orc].0, "drawn");
}

#[test]
fn components_and_snapshots_hold_their_resources() {
    let (mut game, mut textures) = (GameContext::new(), textures());
    let [orc, elf, imp] = ["orc", "elf", "imp"]
        .map(|key| game.create_entity().add_sprite(textures.load(key).unwrap()).id());
    game.destroy(orc);
    let snapshot = game.snapshot().unwrap();
    game.destroy(elf);
    assert_eq!(textures.evict_unused(), 1);

    game.restore(&snapshot);
    assert_eq!(&*textures[&game.entity(elf).sprite().0].0, "pale");
    assert_eq!(game.entities_with_sprite(&textures.find("imp").unwrap()), [imp]);

    drop(snapshot);
    game.destroy_all();
    assert_eq!((textures.evict_unused(), textures.len()), (2, 0));
}

#[test]
fn a_drop_that_panics_leaves_the_other_handles_right() {
    let mut textures = textures();
    textures.insert("mummy", Texture("cursed".into()));
    let orc = textures.load("orc").unwrap();
    assert_eq!(panic_of(|| textures.evict_unused()), "in a drop");
    assert_eq!((textures.len(), &*textures[&orc].0), (1, "green"));
}

#[test]
fn a_handle_of_another_cache_is_refused() {
    let (mut ours, mut theirs) = (textures(), textures());
    let (own, foreign) = (ours.load("orc").unwrap(), theirs.load("elf").unwrap());
    assert!(own != foreign && own.cmp(&foreign).is_ne());
    assert!(ours.get_mut(&foreign).is_none() && ours.get_mut(&own).is_some());
    assert!(panic_of(|| _ = &ours[&foreign]).contains("from another cache"));
}
