//! Who is let in, and what a bad client can do to the game.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::thread;
use std::time::Duration;

use serde_json::json;

use crate::game::{self, SCRIPT};
use crate::harness::{Client, Response, Running, options, wait_until};

const SHORT: Duration = Duration::from_millis(200);

fn get(client: &Client, path: &str, headers: &str) -> Response {
    client.send(&format!("GET {path} HTTP/1.1\r\n{headers}\r\n\r\n"))
}

#[test]
fn listens_on_loopback_with_a_new_token_each_time() {
    let [a, b] = [(); 2].map(|()| Client::of(&options().start().unwrap()));
    assert!(a.host.starts_with("127.0.0.1:"));
    assert_eq!(a.token.len(), 32);
    assert_ne!(a.token, b.token);
}

#[test]
fn everything_demands_the_token() {
    let game = Running::start(options(), 0);
    let client = &game.client;
    let cut = format!("/{}/", &client.token[..31]);
    let wrong = format!("/{}/", "0".repeat(32));
    for path in ["/", "//", "/main.js", "/api", "/?{token}", "/{token}0/", &cut, &wrong] {
        let response = get(client, path, "Host: {host}");
        assert_eq!(response.status, 403, "{path}");
        assert!(response.body.contains("token") && !response.body.contains(&client.token));
    }
    let pause =
        "POST /api HTTP/1.1\r\nHost: {host}\r\nContent-Length: 14\r\n\r\n{\"op\":\"pause\"}";
    assert_eq!(client.send(pause).status, 403);
    assert_eq!(client.op("status")["paused"], false);
    assert_eq!(get(client, "/{token}/", "Host: {host}").status, 200);
    let redirect = get(client, "/{token}", "Host: {host}");
    assert!(redirect.head.contains(&format!("location: {}/", client.token)));
}

#[test]
fn foreign_host_is_refused() {
    let inspector = options().allow_host("Game.test").start().unwrap();
    let status = |headers: &str| get(&Client::of(&inspector), "/{token}/", headers).status;
    for host in
        ["other.test", "localhost.other.test", "127.0.0.1.test", "192.0.2.1", "a@{host}", ""]
    {
        assert_eq!(status(&format!("Host: {host}")), 403, "{host}");
    }
    assert_eq!(status("Accept: */*"), 403);
    assert_eq!(status("Host: {host}\r\nHost: other.test"), 403);
    for host in ["{host}", "localhost:9000", "[::1]:9000", "game.test:80"] {
        assert_eq!(status(&format!("Host: {host}")), 200, "{host}");
    }
}

#[test]
fn foreign_origin_is_refused() {
    let inspector = options().start().unwrap();
    let from = |origin: &str| {
        get(&Client::of(&inspector), "/{token}/", &format!("Host: {{host}}\r\nOrigin: {origin}"))
    };
    for origin in ["http://other.test", "http://127.0.0.1:1", "http://{host}.test", "null", ""] {
        let response = from(origin);
        assert_eq!(response.status, 403, "{origin}");
        assert!(response.body.contains("Origin") && !response.head.contains("access-control"));
    }
    assert_eq!(from("http://{host}").status, 200);
}

#[test]
fn oversized_requests_are_refused() {
    let game = Running::start(options(), 0);
    let client = &game.client;
    let post = "POST /{token}/api HTTP/1.1\r\nHost: {host}\r\n";
    let padding = " ".repeat(300_000);
    assert_eq!(client.post(&format!("{padding}{{\"op\":\"status\"}}")).status, 413);
    assert_eq!(client.send(&format!("{post}Content-Length: 99999999999\r\n\r\n")).status, 413);
    let chunks = format!("Transfer-Encoding: chunked\r\n\r\n{:x}\r\n{padding}\r\n", padding.len());
    assert_eq!(client.send(&format!("{post}{chunks}")).status, 413);
    assert_eq!(client.send(&format!("{post}Padding: x{padding}x\r\n\r\n")).status, 431);
    game.assert_runs_on();
}

#[test]
fn malformed_requests_are_refused() {
    let game = Running::start(options(), 0);
    let client = &game.client;
    let deep = format!("{{\"op\":\"status\",\"x\":{}", "[".repeat(100_000));
    for body in ["", "{", r#"{"op":"dance"}"#, r#"{"op":"context","context":-1}"#, &deep] {
        assert_eq!(client.post(body).status, 400);
    }
    assert_eq!(client.send("\0\u{1}not http\r\n\r\n").status, 400);
    assert_eq!(client.send("PUT /{token}/api HTTP/1.1\r\nHost: {host}\r\n\r\n").status, 405);
    assert_eq!(get(client, "/{token}/../Cargo.toml", "Host: {host}").status, 404);
    game.assert_runs_on();
}

#[test]
fn stalled_clients_hold_up_nobody() {
    let game = Running::start(options(), 0);
    let client = &game.client;
    let half_a_body = "POST /{token}/api HTTP/1.1\r\nHost: {host}\r\nContent-Length: 9\r\n\r\n{";
    let _stalled = ["", "GET /", half_a_body].map(|text| client.open(text));
    let _never_read = client.begin(r#"{"op":"systems"}"#);
    drop(client.begin(r#"{"op":"entities"}"#));
    game.assert_runs_on();
    assert_eq!(client.op("status")["paused"], false);
}

#[test]
fn stalled_clients_are_cut_off() {
    let inspector = options().timeout(SHORT).start().unwrap();
    let client = Client::of(&inspector);
    let half_a_body = "POST /{token}/api HTTP/1.1\r\nHost: {host}\r\nContent-Length: 9\r\n\r\n{";
    assert_eq!(client.send(half_a_body).status, 408);
    client.open("").read_to_end(&mut Vec::new()).expect("the server hangs up");
    let mut trickle = client.open("GET / HTTP/1.1\r\nSlow: ");
    wait_until("a trickle is cut off", || trickle.write_all(b"x").is_err());
}

#[test]
fn connections_beyond_the_limit_wait_their_turn() {
    let game = Running::start(options(), 0);
    let crowd: Vec<_> = (0..64).map(|_| game.client.open("")).collect();
    let late = game.client.begin(r#"{"op":"pause"}"#);
    thread::sleep(SHORT);
    game.assert_runs_on();
    drop(crowd);
    assert_eq!(Response::read(late).status, 200);
}

#[test]
fn request_that_timed_out_is_not_carried_out() {
    let mut inspector = options().timeout(SHORT).start().unwrap();
    let response = Client::of(&inspector).post(r#"{"op":"create","context":0}"#);
    assert_eq!(response.status, 503);
    assert!(response.body.contains("Inspector::frame"));
    let (mut contexts, mut systems) = game::new(0);
    let before = contexts.game.len();
    assert!(inspector.frame(&mut contexts, &mut systems));
    assert_eq!(contexts.game.len(), before);
}

#[test]
fn read_only_refuses_every_change() {
    let game = Running::start(options().read_only(true), 0);
    let client = &game.client;
    let id = client.id("orc");
    for request in [
        json!({ "op": "create", "context": 0 }),
        json!({ "op": "destroy", "context": 0, "id": id }),
        json!({ "op": "add", "context": 0, "id": id, "component": "dead", "json": "" }),
        json!({ "op": "set", "context": 0, "id": id, "component": "health", "path": [], "json": "0" }),
        json!({ "op": "set_field", "context": 0, "id": id, "component": "health", "path": [], "text": "0" }),
        json!({ "op": "remove", "context": 0, "id": id, "component": "health" }),
        json!({ "op": "switch", "system": client.op("systems")[0]["id"], "enabled": false }),
        json!({ "op": "reset_statistics" }),
        json!({ "op": "pause" }),
        json!({ "op": "step" }),
        json!({ "op": "resume" }),
        json!({ "op": "record" }),
        json!({ "op": "stop_recording" }),
        json!({ "op": "discard_recording" }),
        json!({ "op": "go_back", "frame": 0 }),
        json!({ "op": "set_breakpoint", "breakpoint": { "when": "created", "context": 0 }, "enabled": true }),
    ] {
        let response = client.post(&request.to_string());
        assert_eq!(
            (response.status, response.body.contains("read-only")),
            (403, true),
            "{request}"
        );
    }
    assert_eq!(client.component(0, &id, "health")["json"], "10");
    game.assert_runs_on();
}

/// The client's inspector has a recording with a frame 0.
pub fn assert_recording_routes_are_guarded(client: &Client) {
    let question = r#"{"op":"past","question":{"about":"frame","frame":0}}"#;
    for route in ["api", "recording"] {
        let post = |token: &str, headers: &str| {
            let head = format!("POST /{token}/{route} HTTP/1.1\r\n{headers}");
            client.send(&format!("{head}\r\nContent-Length: {}\r\n\r\n{question}", question.len()))
        };
        assert_eq!(post(&"0".repeat(32), "Host: {host}").status, 403);
        assert_eq!(post("{token}", "Host: other.test").status, 403);
        assert_eq!(post("{token}", "Host: {host}\r\nOrigin: http://other.test").status, 403);
        let Response { status, head, .. } = post("{token}", "Host: {host}");
        assert!(status == 200 && head.contains("nosniff") && head.contains("no-store"), "{head}");
        assert!(head.contains("content-type: application/") && head.contains("script-src 'self';"));
    }
    assert_eq!(get(client, "/{token}/recording", "Host: {host}").status, 404);
    assert_eq!(client.post(&format!("{}{question}", " ".repeat(300_000))).status, 413);

    let past =
        |question| client.post(&json!({ "op": "past", "question": question }).to_string()).status;
    let (stranger, huge) = (json!({ "context": 99, "id": "4294967295v1" }), u64::MAX);
    assert_eq!(past(json!({ "about": "frame", "frame": huge })), 422);
    assert_eq!(past(json!({ "about": "turn", "turn": huge, "offset": huge })), 422);
    assert_eq!(past(json!({ "about": "changes", "entity": stranger, "offset": huge })), 200);
    assert_eq!(past(json!({ "about": "entity", "frame": 0, "entity": stranger })), 200);
    assert_eq!(
        past(json!({ "about": "entities", "frame": 0, "listing": { "offset": huge } })),
        200
    );
    assert_eq!(
        past(json!({ "about": "entity", "frame": 0, "entity": { "context": 0, "id": "0v0" } })),
        400
    );
    assert_eq!(past(json!({ "about": "frame", "frame": -1 })), 400);
    assert_eq!(client.post(r#"{"op":"export"}"#).status, 400);
}

#[test]
fn a_recording_has_the_same_guards_and_can_be_read_when_read_only() {
    let game = Running::start(options().read_only(true).record(true), 0);
    assert_recording_routes_are_guarded(&game.client);
    game.assert_runs_on();
}

#[test]
fn breakpoints_are_limited_and_end_with_the_page() {
    let game = Running::start(options(), 0);
    let set = |context: usize, index: u32| {
        let breakpoint =
            json!({ "when": "destroyed", "context": context, "id": format!("{index}v1") });
        json!({ "op": "set_breakpoint", "breakpoint": breakpoint, "enabled": true })
    };
    game.client.refused(set(9, 0), "no context 9");
    game.client.op("pause");
    (0..32).for_each(|index| _ = game.client.ask(set(0, index)));
    game.client.refused(set(0, 32), "at most 32");

    let game = Running::start(options().timeout(SHORT), 0);
    let answered = |request: &str| Some(game.client.post(request)).filter(|it| it.status == 200);
    wait_until("it is set", || answered(&set(0, 0).to_string()).is_some());
    wait_until("it has ended", || {
        thread::sleep(SHORT * 2);
        answered(r#"{"op":"status"}"#).is_some_and(|it| it.body.contains(r#""breakpoints":[]"#))
    });
}

#[test]
fn script_in_a_name_is_never_served_as_markup() {
    let game = Running::paused(0);
    let client = &game.client;
    let listing = client.post(&json!({ "op": "entities", "search": SCRIPT }).to_string());
    assert!(listing.body.contains(SCRIPT) && listing.head.contains("application/json"));
    let refusal = client.post(&json!({ "op": "entities", "with": [SCRIPT] }).to_string());
    assert!(refusal.body.contains(SCRIPT) && refusal.head.contains("text/plain"));
    let page = get(client, "/{token}/", "Host: {host}");
    assert!(!page.body.contains("injected"));
    for response in [listing, refusal, page] {
        assert!(response.head.contains("nosniff") && response.head.contains("script-src 'self';"));
    }
}

#[test]
fn every_file_of_the_page_is_built_in() {
    let inspector = options().start().unwrap();
    for folder in ["", "views/"] {
        for file in
            std::fs::read_dir(format!("{}/page/{folder}", env!("CARGO_MANIFEST_DIR"))).unwrap()
        {
            let file = file.unwrap();
            let name = file.file_name().into_string().unwrap();
            if file.path().is_file() && name != "protocol.js" {
                let path = format!("/{{token}}/{folder}{name}");
                let served = get(&Client::of(&inspector), &path, "Host: {host}").body;
                assert_eq!(served, std::fs::read_to_string(file.path()).unwrap());
            }
        }
    }
}

#[test]
fn unusable_address_is_a_clear_error() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap().to_string();
    let error = options().address(&address).start().unwrap_err().to_string();
    assert!(error.contains(&address) && error.contains("in use"), "{error}");
    let error = options().address("7878").start().unwrap_err().to_string();
    assert!(error.contains("a host and a port"), "{error}");
}

#[test]
fn dropping_the_inspector_hangs_up_and_frees_the_port() {
    let inspector = options().start().unwrap();
    let client = Client::of(&inspector);
    let mut stalled: TcpStream = client.open("GET /");
    assert_eq!(get(&client, "/{token}/", "Host: {host}").status, 200);
    drop(inspector);
    let timed_out = |cause: std::io::Error| cause.kind() == std::io::ErrorKind::WouldBlock;
    assert!(!stalled.read_to_end(&mut Vec::new()).is_err_and(timed_out));
    options().address(&client.host).start().unwrap();
}
