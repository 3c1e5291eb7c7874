//! A client has only what is near its unit. A bot steers that, or else what is typed.

use crate::game::*;
use crate::options::Options;
use ecs_core::prelude::*;
use ecs_replication::Client;
use ecs_replication::udp::ClientTransport;
use std::error::Error;
use std::sync::mpsc;
use std::{io, thread};

/// How an entity is drawn. The client adds it, and replication leaves it alone.
#[derive(Component)]
#[context(Game)]
struct Glyph(char);

#[reactive(entered(Position))]
fn choose_glyphs(replica: &mut GameContext, entered: &[GameEntity]) {
    for &id in entered {
        let digit = |unit: &Unit| char::from_digit((unit.player % 36) as u32, 36);
        let glyph = replica.entity(id).try_unit().and_then(digit).unwrap_or('*');
        replica.entity_mut(id).add_glyph(glyph);
    }
}

fn draw(replica: &GameContext, unit: GameEntity) -> String {
    let mut rows = [['.'; WIDTH as usize]; HEIGHT as usize];
    for (at, Glyph(glyph)) in replica.query::<(&Position, &Glyph)>() {
        let row = rows.get_mut(at.y as usize);
        if let Some(cell @ ('.' | '*')) = row.and_then(|row| row.get_mut(at.x as usize)) {
            *cell = *glyph;
        }
    }
    let map = rows.map(String::from_iter).join("\n");
    let score = replica.entity(unit).score().0;
    format!("{map}\n{score} supplies. Type w, a, s or d to walk, or f to fetch; then Enter.")
}

fn fetch_nearest(replica: &GameContext, client: &Client<Game>, from: Position) -> Option<Order> {
    let distance = |&id: &GameEntity| {
        let at = replica.entity(id).position();
        at.x.abs_diff(from.x).max(at.y.abs_diff(from.y))
    };
    let nearest = replica.entities(GameMatcher::supply()).into_iter().min_by_key(distance)?;
    client.server_id(nearest).map(Order::Fetch)
}

fn walk(Position { x, y }: Position, keys: &str) -> Order {
    let count = |key| keys.matches(key).take(WIDTH as usize).count() as i16;
    let (right, down) = (count('d') - count('a'), count('s') - count('w'));
    Order::WalkTo(Position { x: x.saturating_add(right), y: y.saturating_add(down) })
}

/// The line may be the server's whole `token of player 0: ..`.
fn read_token() -> Result<Vec<u8>, Box<dyn Error>> {
    let line = io::stdin().lines().next().transpose()?.unwrap_or_default();
    let digits = line.split_whitespace().last().unwrap_or_default().trim_start_matches('\u{feff}');
    let byte = |at| u8::from_str_radix(digits.get(at..at + 2)?, 16).ok();
    let token: Option<Vec<u8>> = (0..digits.len()).step_by(2).map(byte).collect();
    let complaint = "the first line of input must be a token, as `outpost server` prints them";
    Ok(token.filter(|token| !token.is_empty()).ok_or(complaint)?)
}

pub fn run(options: &Options) -> Result<(), Box<dyn Error>> {
    if io::IsTerminal::is_terminal(&io::stdin()) {
        eprintln!("Paste a token that the server has printed:");
    }
    let mut transport = ClientTransport::connect(&read_token()?)?;
    let (keyboard, typed) = mpsc::channel();
    thread::spawn(move || {
        io::stdin().lines().map_while(Result::ok).try_for_each(|it| keyboard.send(it))
    });

    let mut replica = GameContext::new();
    let mut client = Client::new(&mut replica);
    let mut views = Feature::new("views").add(choose_glyphs);
    let (mut welcome, mut drawn) = (None::<Welcome>, String::new());
    loop {
        transport.receive(&mut client, &mut replica)?;
        for message in transport.messages() {
            welcome = Some(postcard::from_bytes(&message)?);
        }
        views.execute(&mut replica);

        // The welcome may come before the tick that has the unit, or after it.
        if let Some(unit) = welcome.as_ref().and_then(|welcome| client.local_id(welcome.unit)) {
            if replica.round().ticks_left == 0 {
                println!(
                    "client: {}",
                    report(&replica, unit, replica.entities(GameMatcher::glyph()))
                );
                transport.close();
                return Ok(());
            }
            let at = *replica.entity(unit).position();
            let order = if options.is_manual {
                let picture = draw(&replica, unit);
                if picture != drawn {
                    println!("\x1b[2J\x1b[H{picture}");
                    drawn = picture;
                }
                typed.try_recv().ok().and_then(|line| match line.to_lowercase().trim() {
                    "f" => fetch_nearest(&replica, &client, at),
                    keys => Some(walk(at, keys)),
                })
            } else if replica.entity(unit).has_fetching() {
                None
            } else {
                let anywhere = Position { x: fastrand::i16(0..WIDTH), y: fastrand::i16(0..HEIGHT) };
                fetch_nearest(&replica, &client, at).or(Some(Order::WalkTo(anywhere)))
            };
            if let Some(order) = order {
                transport.send_message(&postcard::to_stdvec(&order)?)?;
            }
        }
        transport.send(&mut client)?;
        thread::sleep(FRAME);
    }
}
