//! The rules and the views, played without a window.

use crate::components::*;
use crate::session::Session;
use std::fs;

fn letter(piece: Option<GameEntityRef>) -> char {
    piece.map_or('.', |piece| piece.try_gem().map_or('#', |&gem| (b'a' + gem as u8) as char))
}

/// A column from the bottom up: a letter for each gem, `#` for a blocker and `.` for a gap.
fn column(session: &Session, x: i32) -> String {
    (0..ROWS).map(|y| letter(session.contexts.piece_at(Position { x, y }))).collect()
}

fn board(session: &Session) -> Vec<String> {
    (0..COLUMNS).map(|x| column(session, x)).collect()
}

fn score(session: &Session) -> u32 {
    session.contexts.state.score().0
}

/// A game whose only pieces are these, in column 0.
fn with_column(pieces: &str) -> Session {
    let mut session = Session::new(1);
    session.contexts.game.destroy_all();
    for (y, piece) in (0..).zip(pieces.bytes()) {
        let mut entity = session.contexts.game.create_entity();
        entity.add_position(0, y);
        match piece {
            b'#' => entity.set_blocker(true),
            _ => entity.add_gem(Gem::ALL[usize::from(piece - b'a')]),
        };
    }
    assert_views_catch_up(&mut session);
    session
}

fn click_at_random(session: &mut Session, random: &mut fastrand::Rng) {
    session.click(Position { x: random.i32(0..COLUMNS), y: random.i32(0..ROWS) });
}

/// Once the animations are over, the sprites show the board and the label shows the score.
fn assert_views_catch_up(session: &mut Session) {
    (0..20).for_each(|_| session.update(0.05));
    let game = &session.contexts.game;
    let mut shown: Vec<_> = session
        .stage
        .sprites
        .values()
        .map(|at| format!("{} {} {:?}", at.x, at.y, at.gem))
        .collect();
    let pieces = game.query::<(&Position, Option<&Gem>)>().iter();
    let mut real: Vec<_> = pieces.map(|(at, gem)| format!("{} {} {gem:?}", at.x, at.y)).collect();
    shown.sort();
    real.sort();
    assert_eq!(shown, real);
    assert_eq!(session.stage.label.score, score(session));
    assert!(session.stage.bursts.is_empty());
}

#[test]
fn a_new_board_is_full_and_follows_its_seed() {
    let session = Session::new(7);
    assert_eq!(board(&session).concat().matches('#').count(), 5);
    assert!(Position::all().all(|cell| session.contexts.pieces_at(cell).len() == 1));
    assert_eq!(board(&session), board(&Session::new(7)));
    assert_ne!(board(&session), board(&Session::new(8)));
}

#[test]
fn a_clicked_gem_goes_those_above_fall_and_one_fills_in() {
    let mut session = with_column("abcdefab");
    let clicked = session.contexts.pieces_at(Position { x: 0, y: 2 })[0];
    session.click(Position { x: 0, y: 2 });
    let after = column(&session, 0);
    assert!(after.starts_with("abdefab") && after.ends_with(char::is_alphabetic), "{after}");
    assert_eq!(score(&session), 1);
    assert!(!session.contexts.game.contains(clicked));
    assert!(session.contexts.input.is_empty());
}

#[test]
fn nothing_falls_past_a_blocker() {
    let mut session = with_column("abc#defa");
    session.click(Position { x: 0, y: 0 });
    assert_eq!(column(&session, 0), "bc.#defa");
    session.click(Position { x: 0, y: 4 });
    assert!(column(&session, 0).starts_with("bc.#efa"));
}

#[test]
fn a_click_on_a_blocker_a_gap_or_the_outside_is_not_a_move() {
    let mut session = with_column("abc#defa");
    for (x, y) in [(0, 3), (1, 1), (-1, 0), (0, ROWS)] {
        session.click(Position { x, y });
    }
    assert_eq!(column(&session, 0), "abc#defa");
    assert_eq!(score(&session), 0);
    assert!(!session.can_undo());
}

#[test]
fn several_clicks_in_one_frame_take_each_gem_once() {
    let mut session = with_column("abcdefab");
    for y in [1, 3, 3] {
        session.contexts.input.create_entity().add_click(Position { x: 0, y });
    }
    session.update(0.0);
    assert!(column(&session, 0).starts_with("acefab"));
    assert_eq!((score(&session), session.contexts.game.len()), (2, 8));
}

#[test]
fn views_animate_towards_the_board() {
    let mut session = with_column("abcdeeee");
    session.click(Position { x: 0, y: 0 });
    session.update(0.05);
    let amber = session.stage.sprites.values().find(|at| at.gem == Some(Gem::Amber));
    assert!(amber.is_some_and(|sprite| 0.0 < sprite.y && sprite.y < 1.0));
    assert_eq!(session.stage.bursts.len(), 1);
    assert!(session.stage.label.pulse > 0.0);
    assert_views_catch_up(&mut session);
}

#[test]
fn undo_walks_back_through_every_move_and_restart() {
    let (mut session, mut random) = (Session::new(3), fastrand::Rng::with_seed(3));
    let mut states = vec![(board(&session), 0)];
    for turn in 0..60 {
        if turn == 30 {
            session.restart();
            assert_eq!(score(&session), 0);
        } else {
            click_at_random(&mut session, &mut random);
        }
        states.push((board(&session), score(&session)));
    }
    states.dedup();
    for state in states.iter().rev() {
        assert_eq!(&(board(&session), score(&session)), state);
        assert_views_catch_up(&mut session);
        session.undo();
    }
    assert!(!session.can_undo());
}

#[test]
fn a_move_made_again_after_undo_brings_the_same_gems() {
    let mut session = Session::new(5);
    let top = Position { x: 2, y: ROWS - 1 };
    let play = |session: &mut Session| -> Vec<_> {
        (0..8).map(|_| (session.click(top), column(session, 2)).1).collect()
    };
    let first = play(&mut session);
    (0..8).for_each(|_| session.undo());
    assert_eq!(play(&mut session), first);
    assert_views_catch_up(&mut session);
}

#[test]
fn a_long_game_leaves_no_gem_in_the_air_and_moves_no_blocker() {
    let (mut session, mut random) = (Session::new(11), fastrand::Rng::with_seed(11));
    let blockers = |session: &Session| -> Vec<_> {
        board(session).concat().match_indices('#').map(|(at, _)| at).collect()
    };
    let at_first = blockers(&session);
    for _ in 0..300 {
        click_at_random(&mut session, &mut random);
        assert!(Position::all().all(|cell| session.contexts.pieces_at(cell).len() <= 1));
        for column in board(&session) {
            assert!(column.split('#').all(|part| !part.trim_end_matches('.').contains('.')));
            assert!(!column.ends_with('.'));
        }
    }
    assert_eq!(blockers(&session), at_first);
    assert!(score(&session) > 150);
    assert_views_catch_up(&mut session);
}

#[test]
fn a_loaded_game_goes_on_as_the_saved_one_would_and_the_load_can_be_undone() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("game.json");
    let (mut saved, mut loaded) = (Session::new(1), Session::new(2));
    let (mut random, before) = (fastrand::Rng::with_seed(1), board(&loaded));
    (0..10).for_each(|_| click_at_random(&mut saved, &mut random));
    saved.save(&path).unwrap();
    loaded.load(&path).unwrap();
    assert_views_catch_up(&mut loaded);

    for session in [&mut saved, &mut loaded] {
        let mut random = random.clone();
        (0..10).for_each(|_| click_at_random(session, &mut random));
    }
    assert_eq!((board(&loaded), score(&loaded)), (board(&saved), score(&saved)));

    while loaded.can_undo() {
        loaded.undo();
        assert_views_catch_up(&mut loaded);
    }
    assert_eq!((board(&loaded), score(&loaded)), (before, 0));
}

#[test]
fn a_file_that_is_not_a_game_is_refused_and_changes_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("game.json");
    let mut session = Session::new(1);
    let mut refusal = || session.load(&path).unwrap_err().to_string();
    refusal();

    let spoil = |change: fn(&mut Contexts)| {
        let mut other = Session::new(2);
        change(&mut other.contexts);
        other.save(&path).unwrap();
    };
    spoil(|contexts| contexts.state.remove_dice());
    assert!(refusal().contains("dice"));
    spoil(|contexts| _ = contexts.game.create_entity().add_position(3, 4));
    assert!(refusal().contains("3, 4"));
    spoil(|contexts| _ = contexts.game.create_entity().add_position(0, ROWS));
    assert!(refusal().contains("0, 8"));
    spoil(|_| {});
    fs::write(&path, &fs::read(&path).unwrap()[..200]).unwrap();
    assert!(refusal().contains("line"));

    assert_eq!(board(&session), board(&Session::new(1)));
    assert!(!session.can_undo());
}
