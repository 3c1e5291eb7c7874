//! Rollback under ggrs. `driver.rs` is the part to copy.
//!
//! ```sh
//! cargo run --release -p ecs-examples --bin rollback
//! cargo run --release -p ecs-examples --bin rollback -- --player 0 --listen 127.0.0.1:7000 --peer 127.0.0.1:7001
//! cargo run --release -p ecs-examples --bin rollback -- --player 1 --listen 127.0.0.1:7001 --peer 127.0.0.1:7000
//! ```
//!
//! A process that joins late, from an exact save, ends with the checksum of the one that saved:
//!
//! ```sh
//! cargo run --release -p ecs-examples --bin rollback -- --save late.bin --save-at 500
//! cargo run --release -p ecs-examples --bin rollback -- --join late.bin
//! ```

mod components;
mod driver;
mod game;
mod options;
mod socket;

use driver::{Config, Driver};
use ggrs::{DesyncDetection, GgrsEvent, P2PSession, PlayerType, SessionBuilder, SessionState};
use options::Options;
use std::error::Error;
use std::net::{SocketAddr, UdpSocket};
use std::process::ExitCode;
use std::time::{Duration, Instant};
use std::{io, thread};

/// The bots play much faster than people would.
const TICK: Duration = Duration::from_micros(500);
const PATIENCE: Duration = Duration::from_secs(60);

/// At every frame ggrs goes back, plays the frames again, and fails if a checksum has changed.
fn sync_test(options: &Options, driver: &mut Driver) -> Result<(), Box<dyn Error>> {
    if let Some(path) = &options.join {
        driver.join(path).map_err(|error| format!("cannot join {}: {error}", path.display()))?;
    }
    let mut session = SessionBuilder::<Config>::new()
        .with_check_distance(options.check_distance)
        .with_max_prediction_window(options.check_distance + 1)
        .start_synctest_session()?;
    while !driver.has_ended() {
        for player in 0..2 {
            let action = game::bot(options.seed, player, driver.frame());
            session.add_local_input(player, action)?;
        }
        driver.obey(session.advance_frame()?)?;
    }
    Ok(())
}

fn ask_for_peer() -> Result<SocketAddr, Box<dyn Error>> {
    eprintln!("Type the address on which the other player listens:");
    let line = io::stdin().lines().next().transpose()?.unwrap_or_default();
    Ok(line.trim().parse().map_err(|_| format!("{line:?} is no address like 127.0.0.1:7001"))?)
}

fn connect(options: &Options, player: usize) -> Result<P2PSession<Config>, Box<dyn Error>> {
    let socket = UdpSocket::bind(options.listen)
        .map_err(|error| format!("cannot listen on {}: {error}", options.listen))?;
    socket.set_nonblocking(true)?;
    println!("listening on {}", socket.local_addr()?);
    let peer = options.peer.map_or_else(ask_for_peer, Ok)?;
    let mut session = SessionBuilder::new()
        .with_desync_detection_mode(DesyncDetection::On { interval: 10 })
        .with_disconnect_timeout(Duration::from_secs(10))
        .add_player(PlayerType::Local, player)?
        .add_player(PlayerType::Remote(peer), 1 - player)?
        .start_p2p_session(socket::Socket(socket))?;
    let start = Instant::now();
    while session.current_state() != SessionState::Running {
        if start.elapsed() > PATIENCE {
            return Err(format!("nobody answers at {peer}").into());
        }
        session.poll_remote_clients();
        thread::sleep(TICK);
    }
    Ok(session)
}

/// Each process guesses the other's actions, and goes back when it has guessed wrong.
fn play(options: &Options, player: usize, driver: &mut Driver) -> Result<(), Box<dyn Error>> {
    let mut session = connect(options, player)?;
    let mut is_certain = false;
    while !(is_certain && driver.has_ended()) {
        for event in session.events() {
            match event {
                GgrsEvent::DesyncDetected { frame, .. } => {
                    return Err(format!("the games differ at frame {frame}; check --seed").into());
                }
                GgrsEvent::Disconnected { .. } => return Err("the other player has gone".into()),
                _ => {}
            }
        }
        // Once all actions up to the end are known, one more round corrects the last guesses.
        is_certain = session.confirmed_frame() >= options.frames - 1;
        session
            .add_local_input(player, game::bot(options.seed, player, session.current_frame()))?;
        driver.obey(session.advance_frame()?)?;
        thread::sleep(TICK);
    }
    // The other may still lack our last actions.
    for _ in 0..1000 {
        session.poll_remote_clients();
        thread::sleep(TICK);
    }
    Ok(())
}

fn main() -> ExitCode {
    let options = Options::from_command_line();
    let mut driver = Driver::new(options.seed, options.frames);
    driver.save.clone_from(&options.save);
    let played = match options.player {
        Some(player) => play(&options, player, &mut driver),
        None => sync_test(&options, &mut driver),
    };
    match played.and_then(|()| driver.print_ending()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
