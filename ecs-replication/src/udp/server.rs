//! The server's socket.

use super::{MESSAGES, REPLICATION, connection_config, failure, lap, no_room, unix_time};
use crate::{ClientId, Error, Server};
use ecs_core::Context;
use renet::{RenetServer, ServerEvent};
use renet_netcode::{ConnectToken, NETCODE_KEY_BYTES, NetcodeServerTransport};
use renet_netcode::{ServerAuthentication, ServerConfig, generate_random_bytes};
use std::collections::BTreeMap;
use std::fmt;
use std::net::{SocketAddr, UdpSocket};
use std::time::Instant;

/// The most that renet_netcode allows.
const MAX_CLIENTS: usize = 1024;

/// How long a token can be used, and how long either end of its connection may be silent.
const TOKEN_SECONDS: u64 = 300;
const TIMEOUT_SECONDS: i32 = 15;

/// What has happened on a [`ServerTransport`].
#[derive(Debug)]
#[non_exhaustive]
pub enum Event {
    /// A client has been added to the server. Set its interest before the next tick.
    Connected {
        /// The new client.
        client: ClientId,
        /// The number that its token was made for.
        user: u64,
    },
    /// A client has sent a message. Its bytes are not to be trusted.
    Message {
        /// The sender.
        client: ClientId,
        /// What it passed to `send_message`.
        bytes: Vec<u8>,
    },
    /// A client has been removed from the server.
    Disconnected {
        /// One that came and went between two calls has had no `Connected`.
        client: ClientId,
        /// Why the server refused it. It is `None` if the client left, fell silent or was removed by you.
        error: Option<Error>,
    },
}

/// Connects a [`Server`] to its clients: it adds and removes them, and carries their packets.
pub struct ServerTransport {
    connections: RenetServer,
    netcode: NetcodeServerTransport,
    address: SocketAddr,
    protocol_id: u64,
    private_key: [u8; NETCODE_KEY_BYTES],
    /// By user.
    clients: BTreeMap<u64, ClientId>,
    last_receive: Instant,
}

impl ServerTransport {
    /// Listens at an address that clients can reach, with a new random key. Port 0 picks a free port.
    ///
    /// # Errors
    /// If the address cannot be bound or is `0.0.0.0`, or `max_clients` is above 1,024.
    pub fn bind(address: SocketAddr, max_clients: usize) -> Result<Self, Error> {
        if address.ip().is_unspecified() {
            return Err(failure(format!(
                "cannot listen on {address}: a token must name an address that clients can reach; \
                 give that one, or use `ServerTransport::new`"
            )));
        }
        let socket = UdpSocket::bind(address)
            .map_err(|error| failure(format!("cannot listen on {address}: {error}")))?;
        let config = ServerConfig {
            current_time: unix_time(),
            max_clients,
            protocol_id: 0,
            public_addresses: vec![socket.local_addr().map_err(failure)?],
            authentication: ServerAuthentication::Secure { private_key: generate_random_bytes() },
        };
        Self::new(socket, config)
    }

    /// Takes your own socket and settings: for a server behind a router, or one whose tokens come from
    /// a matchmaker that shares its key.
    ///
    /// # Errors
    /// If the socket fails, or `max_clients` is above 1,024.
    pub fn new(socket: UdpSocket, config: ServerConfig) -> Result<Self, Error> {
        if config.max_clients > MAX_CLIENTS {
            return Err(failure(format!("`max_clients` is at most {MAX_CLIENTS}")));
        }
        Ok(Self {
            connections: RenetServer::new(connection_config()),
            address: socket.local_addr().map_err(failure)?,
            protocol_id: config.protocol_id,
            private_key: match config.authentication {
                ServerAuthentication::Secure { private_key } => private_key,
                ServerAuthentication::Unsecure => [0; _],
            },
            netcode: NetcodeServerTransport::new(config, socket).map_err(failure)?,
            clients: BTreeMap::new(),
            last_receive: Instant::now(),
        })
    }

    /// Where it listens.
    #[must_use]
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// A token with which one client can connect in the next five minutes. It holds the connection's
    /// keys, so hand it over by a secure way. `user` is a number of your choice, and each user can have
    /// one connection at a time.
    ///
    /// # Errors
    /// If the server has no public address, or more than 32.
    pub fn token(&self, user: u64) -> Result<Vec<u8>, Error> {
        let token = ConnectToken::generate(
            unix_time(),
            self.protocol_id,
            TOKEN_SECONDS,
            user,
            TIMEOUT_SECONDS,
            self.netcode.addresses(),
            None,
            &self.private_key,
        );
        let mut bytes = Vec::new();
        token.map_err(failure)?.write(&mut bytes).map_err(failure)?;
        Ok(bytes)
    }

    /// Reads the socket, at the start of a frame. A client whose packet the server refuses is disconnected.
    ///
    /// # Errors
    /// If the socket fails. No client can cause an error.
    pub fn receive<C: Context>(&mut self, server: &mut Server<C>) -> Result<Vec<Event>, Error> {
        let elapsed = lap(&mut self.last_receive);
        self.connections.update(elapsed);
        self.netcode.update(elapsed, &mut self.connections).map_err(failure)?;
        let mut events = Vec::new();
        self.add_and_remove_clients(server, &mut events);
        self.clients.retain(|&user, &mut client| {
            let mut refusal = None;
            while let Some(packet) = self.connections.receive_message(user, REPLICATION) {
                refusal = refusal.or_else(|| server.receive(client, &packet).err());
            }
            if refusal.is_some() || !server.has_client(client) {
                let error = refusal.filter(|_| server.remove_client(client));
                self.connections.disconnect(user);
                events.push(Event::Disconnected { client, error });
                return false;
            }
            while let Some(bytes) = self.connections.receive_message(user, MESSAGES) {
                events.push(Event::Message { client, bytes: bytes.into() });
            }
            true
        });
        // A client that came and went within this call is no longer known to the server.
        let is_brief = |client| !server.has_client(client);
        events
            .retain(|event| !matches!(*event, Event::Connected { client, .. } if is_brief(client)));
        Ok(events)
    }

    fn add_and_remove_clients<C: Context>(
        &mut self,
        server: &mut Server<C>,
        events: &mut Vec<Event>,
    ) {
        while let Some(event) = self.connections.get_event() {
            match event {
                ServerEvent::ClientConnected { client_id: user } => {
                    let client = server.add_client();
                    self.clients.insert(user, client);
                    events.push(Event::Connected { client, user });
                }
                ServerEvent::ClientDisconnected { client_id: user, .. } => {
                    if let Some(client) = self.clients.remove(&user) {
                        server.remove_client(client);
                        events.push(Event::Disconnected { client, error: None });
                    }
                }
            }
        }
    }

    /// Queues a message, which the next [`send`](Self::send) starts on its way.
    ///
    /// # Errors
    /// If the client is unknown, or more than 256 KiB of messages would be on their way to it.
    pub fn send_message(&mut self, client: ClientId, message: &[u8]) -> Result<(), Error> {
        let found = self.clients.iter().find(|entry| *entry.1 == client);
        let (&user, _) = found.ok_or(Error::UnknownClient(client))?;
        if !self.connections.can_send_message(user, MESSAGES, message.len()) {
            return Err(no_room(message));
        }
        self.connections.send_message(user, MESSAGES, message.to_vec());
        Ok(())
    }

    /// Sends each client its packets and messages, after a tick.
    pub fn send<C: Context>(&mut self, server: &mut Server<C>) {
        for (&user, &client) in &self.clients {
            for packet in server.try_packets(client).into_iter().flatten() {
                self.connections.send_message(user, REPLICATION, Vec::from(packet));
            }
        }
        self.netcode.send_packets(&mut self.connections);
    }

    /// Tells every client that the server is closing, so that none waits for a timeout.
    pub fn close(mut self) {
        self.netcode.disconnect_all(&mut self.connections);
    }
}

/// Leaves the key out.
impl fmt::Debug for ServerTransport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ServerTransport")
            .field("address", &self.address)
            .field("clients", &self.clients)
            .finish_non_exhaustive()
    }
}
