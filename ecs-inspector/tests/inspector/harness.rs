//! A game on a thread of its own, and a bare HTTP client for it.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::sync::mpsc::{self, TryRecvError};
use std::thread;
use std::time::{Duration, Instant};

use ecs_core::{ContextSet, Feature};
use ecs_inspector::{Inspector, Options};
use serde_json::{Value, json};

use crate::game::{self, Contexts, GameEntity};

/// Only a test that is about to fail waits this long.
pub const PATIENCE: Duration = Duration::from_secs(30);

pub fn options() -> Options {
    Inspector::options().quiet(true).timeout(PATIENCE)
}

pub fn wait_until(what: &str, mut done: impl FnMut() -> bool) {
    let start = Instant::now();
    while !done() {
        assert!(start.elapsed() < PATIENCE, "gave up waiting until {what}");
        thread::sleep(Duration::from_millis(2));
    }
}

#[derive(Debug)]
pub struct Response {
    pub status: u16,
    pub head: String,
    pub body: String,
}

impl Response {
    pub fn read(mut stream: TcpStream) -> Self {
        let mut bytes = Vec::new();
        stream.read_to_end(&mut bytes).unwrap();
        let text = String::from_utf8_lossy(&bytes);
        let (head, body) = text.split_once("\r\n\r\n").expect("a response");
        Self { status: head[9..12].parse().unwrap(), head: head.to_owned(), body: body.to_owned() }
    }
}

#[derive(Clone)]
pub struct Client {
    pub host: String,
    pub token: String,
}

impl Client {
    pub fn of(inspector: &Inspector) -> Self {
        Self::at(inspector.url())
    }

    pub fn at(url: &str) -> Self {
        let mut parts = url.split('/').skip(2).map(str::to_owned);
        Self { host: parts.next().unwrap(), token: parts.next().unwrap() }
    }

    /// Connects and sends `text`, in which `{host}` and `{token}` stand for the right ones.
    pub fn open(&self, text: &str) -> TcpStream {
        let text = text.replace("{host}", &self.host).replace("{token}", &self.token);
        let mut stream = TcpStream::connect(&self.host).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream.write_all(text.as_bytes()).unwrap();
        stream
    }

    pub fn send(&self, text: &str) -> Response {
        Response::read(self.open(text))
    }

    pub fn begin(&self, body: &str) -> TcpStream {
        let head = "POST /{token}/api HTTP/1.1\r\nHost: {host}\r\nOrigin: http://{host}";
        self.open(&format!("{head}\r\nContent-Length: {}\r\n\r\n{body}", body.len()))
    }

    pub fn post(&self, body: &str) -> Response {
        Response::read(self.begin(body))
    }

    #[track_caller]
    pub fn ask(&self, request: Value) -> Value {
        let response = self.post(&request.to_string());
        assert_eq!(response.status, 200, "{request}: {}", response.body);
        serde_json::from_str(&response.body).unwrap()
    }

    #[track_caller]
    pub fn op(&self, op: &str) -> Value {
        self.ask(json!({ "op": op }))
    }

    /// The recording's file.
    pub fn export(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        let mut stream = self.open("POST /{token}/recording HTTP/1.1\r\nHost: {host}\r\n\r\n");
        stream.read_to_end(&mut bytes).unwrap();
        let head = bytes.windows(4).position(|end| end == b"\r\n\r\n").expect("a response");
        bytes.split_off(head + 4)
    }

    /// Asserts that the game refuses `request`, for a reason that holds `words`.
    #[track_caller]
    pub fn refused(&self, request: Value, words: &str) {
        let response = self.post(&request.to_string());
        assert_eq!(response.status, 422, "{request}: {}", response.body);
        assert!(response.body.contains(words), "{request}: {}", response.body);
    }

    /// The id of the entity with this name.
    pub fn id(&self, name: &str) -> Value {
        self.ask(json!({ "op": "entities", "search": name, "by": "name" }))["rows"][0]["id"].take()
    }

    pub fn component(&self, context: usize, id: &Value, name: &str) -> Value {
        named(
            &self.ask(json!({ "op": "entity", "context": context, "id": id }))["components"],
            name,
        )
    }
}

/// The item of `list` that has this name, or null.
pub fn named(list: &Value, name: &str) -> Value {
    list.as_array().unwrap().iter().find(|item| item["name"] == name).cloned().unwrap_or_default()
}

/// An id as the page spells it.
pub fn spelled(id: GameEntity) -> String {
    serde_json::from_value(json!(id)).unwrap()
}

type Visit<W> = Box<dyn FnOnce(&mut W) + Send>;

/// A running game, which ends when this is dropped.
pub struct Running<W = Contexts> {
    pub client: Client,
    visits: mpsc::Sender<Visit<W>>,
}

impl<W: ContextSet + Send + 'static> Running<W> {
    pub fn of(options: Options, (mut contexts, mut systems): (W, Feature<W>)) -> Self {
        let mut inspector = options.start().unwrap();
        let client = Client::of(&inspector);
        let (visits, visitors) = mpsc::channel::<Visit<W>>();
        thread::spawn(move || {
            loop {
                match visitors.try_recv() {
                    Ok(visit) => visit(&mut contexts),
                    Err(TryRecvError::Empty) => thread::sleep(Duration::from_millis(1)),
                    Err(TryRecvError::Disconnected) => return,
                }
                if inspector.frame(&mut contexts, &mut systems) {
                    systems.execute(&mut contexts);
                    systems.cleanup(&mut contexts);
                }
            }
        });
        Self { client, visits }
    }

    /// Runs one frame, and returns once it is over.
    pub fn step(&self) {
        self.client.op("step");
        self.client.op("status");
    }

    /// Runs `visit` on the game's thread, behind the inspector's back.
    pub fn with<T: Send + 'static>(&self, visit: impl FnOnce(&mut W) -> T + Send + 'static) -> T {
        let (sender, result) = mpsc::channel();
        self.visits.send(Box::new(move |contexts| sender.send(visit(contexts)).unwrap())).unwrap();
        result.recv_timeout(PATIENCE).expect("the game is still running")
    }
}

impl Running {
    pub fn start(options: Options, crowd: u32) -> Self {
        Self::of(options, game::new(crowd))
    }

    /// Paused before its first frame, so that a request is answered at once and the state holds still.
    pub fn paused(crowd: u32) -> Self {
        Self::start(options().paused(true), crowd)
    }

    /// How many frames have moved the orc.
    pub fn moves(&self) -> f32 {
        self.with(|Contexts { game, .. }| {
            game.entity(game.entity_with_name("orc").unwrap()).position().x
        })
    }

    #[track_caller]
    pub fn assert_runs_on(&self) {
        let before = self.moves();
        wait_until("the game runs on", || self.moves() > before + 2.0);
    }
}
