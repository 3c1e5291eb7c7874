//! The renet transport, between sockets of this process on loopback.

use crate::game::*;
use crate::network::Host;
use ecs_core::{Context, Store};
use ecs_replication::udp::{ClientTransport, Event, ServerTransport};
use ecs_replication::{Client, Error};
use std::net::Ipv4Addr;
use std::thread::sleep;
use std::time::Duration;

struct Session {
    host: Host,
    transport: ServerTransport,
    events: Vec<Event>,
}

impl Session {
    fn new() -> Self {
        let transport = ServerTransport::bind((Ipv4Addr::LOCALHOST, 0).into(), 4).unwrap();
        Self { host: Host::with(|server| server.max_packets(32)), transport, events: Vec::new() }
    }

    fn connect(&self, user: u64) -> ClientTransport {
        ClientTransport::connect(&self.transport.token(user).unwrap()).unwrap()
    }

    /// Runs frames of the server, and `frame` after each, until that gives a result.
    #[track_caller]
    fn until<T>(&mut self, mut frame: impl FnMut(&mut Self) -> Option<T>) -> T {
        let result = (0..10_000).find_map(|_| {
            self.events.extend(self.transport.receive(&mut self.host.server).unwrap());
            self.host.tick();
            self.transport.send(&mut self.host.server);
            sleep(Duration::from_millis(2));
            frame(self)
        });
        result.expect("it never happened")
    }
}

fn exchange<C: Context>(
    transport: &mut ClientTransport,
    client: &mut Client<C>,
    replica: &mut Store<C>,
) -> Result<(), Error> {
    transport.receive(client, replica).and_then(|()| transport.send(client))
}

#[test]
fn a_client_connects_talks_is_removed_reconnects_and_leaves() {
    let (mut session, mut replica) = (Session::new(), GameContext::new());
    let mut client = Client::new(&mut replica);
    let orc = session.host.game.create_entity().add_notes("x".repeat(100_000)).id();
    let mut transport = session.connect(7);
    transport.send_message(b"hello").unwrap();
    session.until(|session| {
        exchange(&mut transport, &mut client, &mut replica).unwrap();
        client.tick().filter(|_| session.events.len() == 2)
    });
    let [Event::Connected { client: id, user: 7 }, Event::Message { bytes, .. }] =
        &session.events[..]
    else {
        panic!("{:?}", session.events)
    };
    let (id, local) = (*id, client.local_id(orc).unwrap());
    assert_eq!((&bytes[..], replica.entity(local).notes().0.len()), (&b"hello"[..], 100_000));

    assert!(session.transport.send_message(id, &[0; 300_000]).is_err());
    assert!(transport.send_message(&[0; 300_000]).is_err() && transport.is_connected());
    session.transport.send_message(id, b"welcome").unwrap();
    let answer = session.until(|_| {
        exchange(&mut transport, &mut client, &mut replica).unwrap();
        transport.messages().next()
    });
    assert_eq!(answer, b"welcome");

    session.host.server.remove_client(id);
    let end = session.until(|_| exchange(&mut transport, &mut client, &mut replica).err());
    assert!(matches!(end, Error::Transport(_)), "{end}");
    session.host.game.entity_mut(orc).add_team(3);
    transport = session.connect(7);
    session.until(|_| {
        exchange(&mut transport, &mut client, &mut replica).unwrap();
        replica.entity(local).has_team().then_some(())
    });

    transport.close();
    session.until(|session| (session.host.server.clients().len() == 0).then_some(()));
    let kinds = &session.events[2..];
    let is_as_expected = matches!(
        kinds,
        [
            Event::Disconnected { error: None, .. },
            Event::Connected { .. },
            Event::Disconnected { .. }
        ]
    );
    assert!(is_as_expected, "{kinds:?}");
}

#[test]
fn a_client_with_other_components_is_disconnected_with_the_cause() {
    ecs_core::context!(Bare);

    let (mut session, mut replica) = (Session::new(), BareContext::new());
    let (mut client, mut transport) = (Client::new(&mut replica), session.connect(1));
    let error = session.until(|_| exchange(&mut transport, &mut client, &mut replica).err());
    assert!(matches!(error, Error::Mismatch { .. }), "{error}");
    session.until(|session| session.events.get(1).map(drop));
    let Event::Disconnected { error: Some(cause), .. } = &session.events[1] else { panic!() };
    assert_eq!((cause.to_string(), session.host.server.clients().len()), (error.to_string(), 0));
}

#[test]
fn a_forged_token_does_not_connect() {
    let (mut session, mut replica) = (Session::new(), GameContext::new());
    let mut token = session.transport.token(1).unwrap();
    assert!(ClientTransport::connect(&token[..100]).unwrap_err().to_string().contains("no token"));
    token[500] ^= 1;
    let mut transports = [ClientTransport::connect(&token).unwrap(), session.connect(2)];
    let mut client = Client::new(&mut replica);
    session.until(|_| {
        transports.iter_mut().for_each(|it| exchange(it, &mut client, &mut replica).unwrap());
        client.tick()
    });
    assert!(matches!(session.events[..], [Event::Connected { user: 2, .. }]));
}

#[test]
fn bad_settings_are_named() {
    let bind =
        |ip: Ipv4Addr, max_clients| ServerTransport::bind((ip, 0).into(), max_clients).unwrap_err();
    assert!(bind(Ipv4Addr::UNSPECIFIED, 1).to_string().contains("that clients can reach"));
    assert!(bind(Ipv4Addr::LOCALHOST, 1025).to_string().contains("at most 1024"));
}
