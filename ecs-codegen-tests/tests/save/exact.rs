//! Exact saves: the loader runs on as the saver does, or an error says why it could not.

use crate::peer::*;
use crate::world::{self, FORMATS, Format, Log, ROUTES, Route, setting};
use ecs_core::SaveErrorKind::{Invalid, Unsupported};
use ecs_core::prelude::*;
use serde::{Deserialize, Serialize};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// These files are never written again. Once the layout is another, they must load as ordinary
/// saves, and files of the new layout join them.
const LAYOUT_1: [(Format, &[u8]); 2] = [
    (Format::Json, include_bytes!("fixtures/exact-1.json")),
    (Format::Postcard, include_bytes!("fixtures/exact-1.postcard")),
];

#[track_caller]
fn assert_in_step(saver: &mut Peer, loader: &mut Peer, frames: u64) {
    for frame in 0..frames {
        assert_eq!(saver.frame(), loader.frame(), "in frame {frame}");
    }
    assert_eq!(saver.game.checksum(), loader.game.checksum());
}

#[track_caller]
fn refusal(game: &GameContext) -> String {
    let error = game.save().exact().to_postcard().unwrap_err();
    assert_eq!((error.kind(), error.context()), (Unsupported, Some("Game")), "{error}");
    assert_eq!(game.save().exact().to_json().unwrap_err(), error);
    assert!(game.save().to_postcard().is_ok());
    error.to_string()
}

#[track_caller]
fn refused_load(peer: &mut Peer, save: impl AsRef<[u8]>) -> String {
    let before = peer.save();
    let error = peer.game.load(save).unwrap_err();
    assert_eq!((error.kind(), error.context()), (Invalid, Some("Game")), "{error}");
    assert!(peer.save() == before);
    error.to_string()
}

#[test]
fn a_newcomer_stays_in_step_with_a_saver_that_never_loaded() {
    let (mut saver, mut loader) = (Peer::after(1, 300), Peer::new(2));
    assert!(loader.game.load(saver.save()).unwrap().is_exact());
    assert_in_step(&mut saver, &mut loader, setting("ECS_EXACT_FRAMES", 1000));
}

#[test]
fn an_ordinary_save_would_not_do() {
    let (mut saver, mut loader) = (Peer::after(1, 100), Peer::new(2));
    let report = loader.game.load(saver.game.save().to_postcard().unwrap()).unwrap();
    assert_eq!((report.is_exact(), report.why_not_exact()), (false, Some("the save is not exact")));
    assert_ne!(saver.frame(), loader.frame());
}

#[test]
fn every_format_carries_it_whatever_the_loaders_past_and_the_saver_is_not_disturbed() {
    let [mut saver, mut twin, mut loader] = [3, 3, 4].map(|seed| Peer::after(seed, 40));
    for route in ROUTES.repeat(3) {
        let bytes = route.write(saver.game.save().exact()).unwrap();
        let game = &mut loader.game;
        let report = match route {
            Route::Own(_) => game.load(&bytes),
            Route::SerdeJson => game.load_from(&mut serde_json::Deserializer::from_slice(&bytes)),
            Route::SerdeRon => game.load_from(&mut ron::Deserializer::from_bytes(&bytes).unwrap()),
            Route::Bincode => {
                let options = bincode::Options::with_fixint_encoding(bincode::options());
                game.load_from(&mut bincode::Deserializer::from_slice(&bytes, options))
            }
            // ciborium offers no `Deserializer`; a context without systems tries it below.
            Route::Cbor => continue,
        };
        assert!(report.unwrap().is_exact(), "{route:?}");
        assert!(loader.save() == saver.save(), "{route:?}");
        assert_in_step(&mut saver, &mut loader, 7);
        (0..7).for_each(|_| _ = (twin.frame(), loader.frame()));
        assert_eq!(saver.game.dice(), twin.game.dice());
    }
}

#[test]
fn a_context_that_is_deserialized_has_the_orders() {
    let mut game = GameContext::new();
    game.create_batch((0..20).map(|rank| (Rank(20 - rank),)));
    game.sort_by_key::<Rank, _>(|rank| rank.0);
    for route in ROUTES {
        let loaded = route.read::<Game>(&route.write(game.save().exact()).unwrap());
        assert!(loaded.query::<&Rank>().iter().map(|rank| rank.0).eq(1..=20), "{route:?}");
    }
}

#[test]
fn all_contexts_of_a_struct_are_exact_or_none_changes() {
    let (mut saver, mut loader) = (world::sample(), world::Contexts::default());
    let _waiting = saver.input.create_collector(world::InputMatcher::position().changed());
    for format in FORMATS {
        let error = loader.load(format.write(saver.save().exact())).unwrap_err();
        assert_eq!((error.context(), loader.game.len()), (Some("Input"), 0));
    }
    let _waiting = loader.input.create_collector(world::InputMatcher::position().changed());
    assert!(loader.load(saver.save().exact().to_ron().unwrap()).unwrap().is_exact());
    assert_eq!(loader.checksum(), saver.checksum());
}

#[test]
fn layout_1_is_what_is_written_and_runs_on() {
    for (format, bytes) in LAYOUT_1 {
        let (mut saver, mut loader) = (Peer::after(5, 120), Peer::new(0));
        let written = format.write(saver.game.save().exact());
        assert!(written == bytes, "orders or their layout have changed: raise `LAYOUT`");
        assert!(loader.game.load(bytes).unwrap().is_exact());
        assert_in_step(&mut saver, &mut loader, 20);
    }
}

#[test]
fn the_report_says_why_a_load_was_ordinary() {
    let saver = Peer::after(1, 30);
    let (save, plain) = (saver.save(), LoadOptions::new);
    let other_layout = forge(&save, |rest| *rest = vec![99, 1, 2, 3]);
    let renamed = saver.game.save().exact().to_json().unwrap().replace("\"team\"", "\"side\"");
    for (options, bytes, reason) in [
        (plain(), &other_layout[..], "another release"),
        (plain().restart(), &save, "restarts"),
        (plain().additive(), &save, "additive"),
        (plain().version(1), &save, "earlier version"),
        (plain().skip_unknown(), renamed.as_bytes(), "leaves something out"),
    ] {
        // It has none of the saver's systems.
        let mut game = GameContext::new();
        let entered = game.create_collector(GameMatcher::health().entered());
        let report = options.load(&mut game, bytes).unwrap();
        assert!(!report.is_exact() && report.why_not_exact().unwrap().contains(reason), "{reason}");
        assert_eq!(entered.entities(&game).len(), saver.game.len() - 1);
    }
}

#[test]
fn it_fires_nothing_and_leaves_no_transients_or_listeners() {
    let (mut game, log) = (GameContext::new(), Log::default());
    let orc = game.create_entity().add_health(3).add_sprite(7).id();
    let (sprites, heard) = (game.collect_removed::<Sprite>(), log.clone());
    let all = game.create_collector(GameMatcher::health().added_or_removed());
    game.get_group(GameMatcher::health()).subscribe(&mut game, move |event| heard.add(event.id()));
    let (snapshot, save) = (game.snapshot().unwrap(), game.save().exact().to_ron().unwrap());
    let listener = game.entity_mut(orc).add_any_health_listener(|_, _| {});
    game.load(save).unwrap();
    assert!(!game.remove_listener(listener));
    assert!(log.take().is_empty() && all.entities(&game).is_empty());
    assert_eq!(sprites.drain(&mut game), [(orc, Sprite(7))]);

    // What was loaded is another entity than the snapshot's, although it has that id.
    game.entity_mut(orc).add_sprite(8);
    game.restore(&snapshot);
    assert_eq!(sprites.drain(&mut game), [(orc, Sprite(8))]);
}

#[test]
fn watchers_that_differ_are_named() {
    type Setup = fn(&mut GameContext) -> Box<dyn std::any::Any>;
    let extras: [(Setup, &str); 4] = [
        (
            |game| Box::new(game.create_collector(GameMatcher::rank().changed())),
            "a collector of `changed(Rank)`",
        ),
        (
            |game| {
                let mut feature = Feature::new("more").add(mourn);
                feature.initialize(game);
                Box::new(feature)
            },
            "a system on `removed(Team)`",
        ),
        (
            |game| Box::new(game.create_index(GameMatcher::rank(), |it| it.rank().0)),
            "an index over `Rank`",
        ),
        (|game| Box::new(game.create_reader::<Hit>()), "a registered message `Hit`"),
    ];
    #[reactive(removed(Team))]
    fn mourn(_: &mut GameContext, _: &[GameEntity]) {}

    for (make, what) in extras {
        let [mut plain, mut other] = [1, 2].map(|seed| Peer::after(seed, 20));
        let extra = make(&mut other.game);
        let errors =
            [refused_load(&mut plain, other.save()), refused_load(&mut other, plain.save())];
        for side in ["the saver had", "this context has"] {
            assert!(errors.iter().any(|it| it.contains(&format!("{side} {what}"))), "{errors:?}");
        }
        drop(extra);
        assert!(plain.game.load(other.save()).unwrap().is_exact());
    }
    let mut saver = GameContext::new();
    saver.register_message::<u8>();
    let error = GameContext::new().load(saver.save().exact().to_json().unwrap()).unwrap_err();
    assert!(error.to_string().contains("the saver had a registered message `u8`"), "{error}");
}

#[test]
fn pending_messages_need_a_registration_and_plain_postcard() {
    #[derive(Clone, Serialize, Deserialize)]
    #[serde(tag = "kind")]
    enum Order {
        Halt,
    }

    let mut game = GameContext::new();
    let (orders, dropped) = (game.create_reader::<Order>(), game.create_reader::<Order>());
    game.send(Order::Halt);
    assert!(refusal(&game).contains("messages of type `Order` are pending"));
    orders.clear(&mut game);
    drop(dropped);
    assert!(game.save().exact().to_postcard().is_ok());
    game.register_message::<Order>();
    game.send(Order::Halt);
    assert!(refusal(&game).contains("`Order` (readers: 1, subscribers: 0) cannot be written"));
}

#[test]
fn what_else_cannot_be_carried_is_named() {
    let orc_in = |game: &mut GameContext| game.create_entity().add_health(1).add_sprite(1).id();
    let seen = || GameMatcher::health() & GameMatcher::sprite();

    let mut game = GameContext::new();
    let (healths, orc) = (game.collect_removed::<Health>(), orc_in(&mut game));
    game.entity_mut(orc).remove_health();
    assert!(refusal(&game).contains("`collect_removed` holds values of `Health`"));
    healths.drain(&mut game);

    let collector = game.create_collector(seen().entered());
    orc_in(&mut game);
    assert!(refusal(&game).contains("the transient `Sprite` decides what a collector of"));
    collector.clear(&mut game);
    let index = game.create_index(seen(), |it| it.sprite().0);
    assert!(refusal(&game).contains("`Sprite` decides what an index over `Health & Sprite`"));
    drop(index);
    assert!(game.save().exact().to_postcard().is_ok());
    game.get_group(seen());
    assert!(refusal(&game).contains("`Sprite` decides what the group of `Health & Sprite`"));
}

#[test]
fn so_are_waiting_commands_a_key_that_has_panicked_and_too_many_groups() {
    let (mut game, log) = (GameContext::new(), Log::default());
    let heard = log.clone();
    let subscription = game.on_entity_created(move |entity, commands| {
        let heard = heard.clone();
        if entity.id().to_string() == "0v1" {
            commands.run(move |game| {
                game.create_entity();
                heard.add(refusal(game));
            });
        }
    });
    game.create_entity();
    assert!(log.take()[0].contains("commands of callbacks are waiting"));
    game.unsubscribe(subscription);

    let index = game.create_index(GameMatcher::rank(), |it| 1 / it.rank().0);
    let added = catch_unwind(AssertUnwindSafe(|| _ = game.create_entity().add_rank(0)));
    assert!(
        added.is_err() && refusal(&game).contains("a key of an index over `Rank` has panicked")
    );
    drop(index);

    let matchers = [GameMatcher::health(), GameMatcher::team(), GameMatcher::rank()];
    let matchers = matchers.into_iter().chain([GameMatcher::tags(), GameMatcher::stunned()]);
    let matchers = matchers.chain([GameMatcher::hunts(), GameMatcher::mood()]);
    let terms = Vec::from_iter(matchers.flat_map(|it| [it.clone(), !it]));
    let mut game = GameContext::new();
    for number in 0..=4096 {
        if number == 4096 {
            assert!(game.save().exact().to_postcard().is_ok());
        }
        let chosen = (0..).zip(&terms).filter(|(bit, _)| number >> bit & 1 == 1);
        game.get_group(GameMatcher::all_of(chosen.map(|(_, term)| term.clone())));
    }
    assert!(refusal(&game).contains("more than 4096 groups"));
}

#[test]
fn a_save_that_would_not_load_exactly_is_refused() {
    #[derive(Component, Serialize, Deserialize)]
    #[context(Game)]
    struct Cell {
        #[index]
        #[serde(skip)]
        at: u8,
        height: u8,
    }

    let mut game = GameContext::new();
    game.create_batch([1, 2].map(|at| (Cell { at, height: 0 },)));
    assert!(refusal(&game).contains("the index `cell` does not fit the entities"));
}

#[test]
fn a_damaged_section_or_edited_entities_are_refused() {
    let (saver, mut loader) = (Peer::after(1, 30), Peer::after(2, 5));
    let mut flipped = saver.save();
    *flipped.last_mut().unwrap() ^= 1;
    assert!(refused_load(&mut loader, &flipped).contains("it is damaged"));
    assert!(LoadOptions::new().restart().load(&mut loader.game, &flipped).is_ok());

    let json = saver.game.save().exact().to_json().unwrap();
    let garbled = json.replace("\"exact\": \"", "\"exact\": \"!");
    assert!(refused_load(&mut loader, garbled).contains("it is damaged"));
    let edited = json.replacen("\"health\": 9,", "", 1);
    assert!(refused_load(&mut loader, edited).contains("`health`"));
    let as_an_editor_saves_it = format!("\u{feff}{}", json.replace('\n', "\r\n"));
    assert!(loader.game.load(as_an_editor_saves_it).unwrap().is_exact());
}

#[test]
fn keys_with_the_same_holders_and_the_same_hash_keep_their_own_orders() {
    context!(Shop);

    #[derive(Component, Serialize, Deserialize)]
    #[context(Shop)]
    struct Tags(Vec<u8>);

    #[derive(Clone, PartialEq, Eq)]
    struct Colliding(u8);

    impl std::hash::Hash for Colliding {
        fn hash<H: std::hash::Hasher>(&self, _: &mut H) {}
    }

    let shop = || {
        let mut shop = ShopContext::new();
        let keys = |it: ShopEntityRef| Vec::from_iter(it.tags().0.iter().copied().map(Colliding));
        let index = shop.create_multi_key_index(ShopMatcher::tags(), keys);
        (shop, index)
    };
    let ((mut saver, saved), (mut loader, loaded)) = (shop(), shop());
    // Key 1 is made before key 0, and loses its first holder, which its last replaces.
    let first = saver.create_entity().add_tags(vec![1]).id();
    (0..2).for_each(|_| _ = saver.create_entity().add_tags(vec![0, 1]));
    saver.destroy(first);
    assert_ne!(saved.get(&saver, &Colliding(0)), saved.get(&saver, &Colliding(1)));

    assert!(loader.load(saver.save().exact().to_postcard().unwrap()).unwrap().is_exact());
    for key in [0, 1].map(Colliding) {
        assert_eq!(loaded.get(&loader, &key), saved.get(&saver, &key));
    }
}
