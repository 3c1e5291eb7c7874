//! The client's socket.

use super::{MESSAGES, REPLICATION, connection_config, failure, lap, no_room, unix_time};
use crate::{Client, Error};
use ecs_core::{Context, Store};
use renet::RenetClient;
use renet_netcode::{ClientAuthentication, ConnectToken, NetcodeClientTransport};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, UdpSocket};
use std::time::Instant;
use std::{fmt, iter};

/// Connects a [`Client`] to a server. To reconnect, make a new one with a new token, and keep the `Client`.
pub struct ClientTransport {
    connection: RenetClient,
    netcode: NetcodeClientTransport,
    last_receive: Instant,
}

impl ClientTransport {
    /// Starts to connect to the server that a [token](super::ServerTransport::token) names. If that is
    /// on loopback, so is the client's socket.
    ///
    /// # Errors
    /// If the bytes are no token, or no socket can be opened.
    pub fn connect(mut token: &[u8]) -> Result<Self, Error> {
        let no_token = |cause: &dyn fmt::Display| failure(format!("that is no token: {cause}"));
        let connect_token = ConnectToken::read(&mut token).map_err(|error| no_token(&error))?;
        let server =
            connect_token.server_addresses[0].ok_or_else(|| no_token(&"it has no address"))?;
        let own_address = match server.ip() {
            ip if ip.is_loopback() => ip,
            IpAddr::V4(_) => Ipv4Addr::UNSPECIFIED.into(),
            IpAddr::V6(_) => Ipv6Addr::UNSPECIFIED.into(),
        };
        let socket = UdpSocket::bind((own_address, 0)).map_err(failure)?;
        let authentication = ClientAuthentication::Secure { connect_token };
        Ok(Self {
            connection: RenetClient::new(connection_config()),
            netcode: NetcodeClientTransport::new(unix_time(), authentication, socket)
                .map_err(failure)?,
            last_receive: Instant::now(),
        })
    }

    /// Whether the server has accepted the token, and the connection has not ended.
    #[must_use]
    pub fn is_connected(&self) -> bool {
        self.connection.is_connected()
    }

    /// Reads the socket, at the start of a frame, and hands the client its packets.
    ///
    /// # Errors
    /// [`Error::Transport`] if the connection has ended, or could not be made. Any other is from
    /// [`Client::receive`]; the server has then been told, and you may go on.
    #[track_caller]
    pub fn receive<C: Context>(
        &mut self,
        client: &mut Client<C>,
        replica: &mut Store<C>,
    ) -> Result<(), Error> {
        let elapsed = lap(&mut self.last_receive);
        self.connection.update(elapsed);
        self.netcode.update(elapsed, &mut self.connection).map_err(failure)?;
        // Packets can come a frame before the connection is ready to answer them.
        if self.connection.is_connecting() {
            return Ok(());
        }
        let mut first_error = None;
        while let Some(packet) = self.connection.receive_message(REPLICATION) {
            first_error = first_error.or(client.receive(replica, &packet).err());
        }
        let Some(error) = first_error else { return Ok(()) };
        _ = self.send(client);
        Err(error)
    }

    /// Takes the messages that have come. Call it in every frame: the connection ends once 256 KiB wait.
    pub fn messages(&mut self) -> impl Iterator<Item = Vec<u8>> + use<> {
        let messages = iter::from_fn(|| self.connection.receive_message(MESSAGES));
        Vec::from_iter(messages.map(Vec::from)).into_iter()
    }

    /// Queues a message, which [`send`](Self::send) starts on its way once the client is connected.
    ///
    /// # Errors
    /// If more than 256 KiB of messages would be on their way.
    pub fn send_message(&mut self, message: &[u8]) -> Result<(), Error> {
        if !self.connection.can_send_message(MESSAGES, message.len()) {
            return Err(no_room(message));
        }
        self.connection.send_message(MESSAGES, message.to_vec());
        Ok(())
    }

    /// Sends the client's packets and the messages, at the end of a frame.
    ///
    /// # Errors
    /// If the connection has ended, or the socket fails.
    pub fn send<C: Context>(&mut self, client: &mut Client<C>) -> Result<(), Error> {
        if self.connection.is_connecting() {
            return Ok(());
        }
        for packet in client.packets() {
            self.connection.send_message(REPLICATION, Vec::from(packet));
        }
        self.netcode.send_packets(&mut self.connection).map_err(failure)
    }

    /// Tells the server that the client is leaving, so that it does not wait for a timeout.
    pub fn close(mut self) {
        self.netcode.disconnect();
    }
}

/// Leaves the keys out.
impl fmt::Debug for ClientTransport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ClientTransport")
            .field("is_connected", &self.is_connected())
            .finish_non_exhaustive()
    }
}
