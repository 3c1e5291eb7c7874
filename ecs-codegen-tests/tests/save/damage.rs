//! Mutated saves. `ECS_SAVE_MUTATIONS` says how many, and `ECS_SAVE_SEED` which.

use crate::peer::{Peer, forge};
use crate::world::*;
use ecs_core::prelude::*;
use fastrand::Rng;

/// What a damaged file is most likely to trip on.
const SPLINTERS: [&[u8]; 18] = [
    b"\xff\xff\xff\xff\x0f",
    b"\xff\xff\xff\xff\xff\xff\xff\xff\x7f",
    b"\xff\xff\xff\x07",
    b"\x80",
    b"\0",
    b"4294967295",
    b"16777215",
    b"65000",
    b"1e999",
    b"-",
    b"v0",
    b"null",
    b"\"id\": \"a\",",
    b"id: 1,",
    b"\"",
    b"{},",
    b"/*",
    b"\xef\xbb\xbf",
];

pub fn mutate(bytes: &mut Vec<u8>, random: &mut Rng) {
    let at = random.usize(..bytes.len());
    let end = bytes.len().min(at + random.usize(1..=40));
    match random.u8(..9) {
        0 => bytes[at] ^= 1 << random.u8(..8),
        1 => bytes[at] = random.u8(..),
        2 => bytes.truncate(at.max(1)),
        3 => _ = bytes.drain(at.max(1)..end),
        4 => {
            let (part, to) = (bytes[at..end].to_vec(), random.usize(..bytes.len()));
            bytes.splice(to..to, part);
        }
        5 => _ = bytes.splice(at..=at, random.choice(SPLINTERS).unwrap().iter().copied()),
        6 => {
            let opener: &[u8] = random.choice([&b"["[..], b"(", b"All([", b"\x03\x01"]).unwrap();
            bytes.splice(at..at, opener.repeat(random.usize(..400)));
        }
        // These keep the syntax, and so reach the checks behind it.
        7 => bytes[at] = random.u8(..8),
        _ => {
            let digit = bytes[at..].iter_mut().find(|byte| byte.is_ascii_digit());
            digit.into_iter().for_each(|digit| *digit = random.digit(10) as u8);
        }
    }
}

fn assert_coherent(game: &GameContext, group: &Group<Game>) {
    let mut members = group.entities(game).to_vec();
    members.sort();
    let mut expected = game.entities(group.matcher());
    expected.sort();
    assert_eq!(members, expected);
    for (id, name) in game.query::<(GameEntity, &Name)>() {
        assert_eq!(game.entity_with_name(&name.value), Some(id));
    }
    for (id, team) in game.query::<(GameEntity, &Team)>() {
        assert!(game.entities_with_team(&team.0).contains(&id));
    }
    assert!(game.query::<&Score>().iter().count() <= 1);
    let children = game.query::<&ecs_core::ChildOf<Game>>().iter().count();
    assert_eq!(game.parents_first().count(), children + game.roots().count());
}

#[test]
fn a_damaged_save_is_refused_without_a_trace_or_loads_a_coherent_state() {
    let mut random = Rng::with_seed(setting("ECS_SAVE_SEED", 1));
    let (mut contexts, mut source) = (sample(), sample_of_format_2());
    let mut saves = Vec::from(FORMATS.map(|format| format.write(source.save())));
    source.game.remove_from_all::<Name>();
    source.game.remove_from_all::<Score>();
    saves.extend(FORMATS.map(|format| format.write(source.save())));
    saves.push(include_bytes!("fixtures/format-1.postcard").into());
    saves.extend(FORMATS.map(|format| format.write(sample_with_family().save())));
    let mut exact = sample_with_family();
    let _seen = exact.game.create_collector(GameMatcher::health().added_or_removed());
    saves.extend(FORMATS.map(|format| format.write(exact.save().version(3).exact())));

    let group = contexts.game.get_group(GameMatcher::position() & !GameMatcher::frozen());
    let seen = contexts.game.create_collector(GameMatcher::health().added_or_removed());
    let (start, checksum) = (contexts.snapshot().unwrap(), contexts.checksum().unwrap());
    // A run of free ids in text takes memory up to `max_entities`, whatever the size of the file.
    let options = LoadOptions::new().version(3).max_entities(100_000);
    let choices = [options.clone(), options.additive().skip_unknown()];
    let (total, mut loaded, mut most) = (setting("ECS_SAVE_MUTATIONS", 3000), 0, 0);
    for _ in 0..total {
        let mut bytes = random.choice(&saves).unwrap().clone();
        (0..random.u8(1..=3)).for_each(|_| mutate(&mut bytes, &mut random));
        let (options, mut result) = (random.choice(&choices).unwrap(), None);
        let memory =
            allocation_counter::measure(|| result = Some(options.load(&mut contexts, &bytes)));
        let shown = bytes.escape_ascii();
        most = most.max(memory.bytes_max);
        assert!(memory.bytes_max < 8 << 20, "{} bytes for {shown}", memory.bytes_max);
        if result.unwrap().is_ok() {
            loaded += 1;
            assert_coherent(&contexts.game, &group);
            contexts.restore(&start);
        }
        assert_eq!(contexts.checksum(), Ok(checksum), "{shown}");
        assert!(seen.entities(&contexts.game).is_empty(), "{shown}");
    }
    println!("{loaded} of {total} loaded; the most memory was {most} bytes");
    assert!(loaded > total / 100 && loaded < total / 2);
}

/// The section's hash would stop nearly all of these, so it is made to fit.
#[test]
fn a_forged_exact_section_is_refused_without_a_trace_or_runs_on() {
    let mut random = Rng::with_seed(setting("ECS_SAVE_SEED", 1));
    let saves = [15, 60, 130].map(|frames| Peer::after(frames.into(), frames).save());
    let mut peer = Peer::after(1, 3);
    let before = peer.save();
    let (total, mut exact) = (setting("ECS_SAVE_MUTATIONS", 3000) / 3, 0);
    for _ in 0..total {
        let bytes = forge(random.choice(&saves).unwrap(), |section| match random.u8(..4) {
            0 => mutate(section, &mut random),
            // These keep the syntax.
            1 => {
                let at = random.usize(1..section.len());
                section.swap(at - 1, at);
            }
            _ => {
                let at = random.usize(..section.len());
                section[at] = section[at] & 0x80 | random.u8(..128) >> random.u8(..7);
            }
        });
        let mut result = None;
        let memory = allocation_counter::measure(|| result = Some(peer.game.load(&bytes)));
        assert!(memory.bytes_max < 8 << 20, "{} for {}", memory.bytes_max, bytes.escape_ascii());
        let Ok(report) = result.unwrap() else {
            let after = peer.game.save().exact().unchecked().to_postcard().unwrap();
            assert!(after == before, "{}", bytes.escape_ascii());
            continue;
        };
        exact += u64::from(report.is_exact());
        for _ in 0..3 {
            ecs_core::__private::audit(&peer.game);
            peer.frame();
        }
        peer = Peer::after(1, 3);
    }
    println!("{exact} of {total} loaded exactly");
    assert!(exact > total / 50 && exact < total / 2);
}
