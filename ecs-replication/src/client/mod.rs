//! The client: it keeps a context equal to its part of some tick of the server.

mod mirror;
mod receiver;
mod references;
mod shadow;

use crate::packet::{self, Fragment, ToClient, ToServer};
use crate::schema::Schema;
use crate::{Error, Packet};
use ecs_core::delta::Journal;
use ecs_core::{Context, Entity, Store};
use mirror::Mirror;
use receiver::Receiver;
use std::{fmt, mem};

/// Keeps a context, the *replica*, equal to what a [`Server`](crate::Server) lets this client see.
///
/// In each frame, [`receive`](Self::receive) what has come, and send the server its
/// [`packets`](Self::packets). The replica changes by ordinary writes, from one whole tick to a later
/// one. Entities and components of the client's own are left alone.
///
/// Keep the same `Client` when you reconnect, or when the server restarts.
pub struct Client<C> {
    schema: Schema,
    max_bytes: usize,
    /// Follows no component, and so tells only of entities.
    journal: Journal<C>,
    mirror: Mirror<C>,
    /// `None` before the first tick, and after a panic during one.
    shown: Option<Shown>,
    receiver: Option<Receiver>,
    /// Another connection from which a packet has come. It may be a later one or an earlier one.
    other_connection: Option<u32>,
    /// Only a connection that is still alive can send this back. It changes with the connection.
    challenge: u32,
}

#[derive(Clone, Copy)]
struct Shown {
    server: u64,
    tick: u64,
}

impl<C: Context> Client<C> {
    /// A client that will write to this context.
    #[must_use]
    pub fn new(replica: &mut Store<C>) -> Self {
        Self {
            schema: Schema::of(replica),
            max_bytes: 256 << 20,
            journal: replica.create_journal().follow_if(|_| false),
            mirror: Mirror::new(),
            shown: None,
            receiver: None,
            other_connection: None,
            challenge: 0,
        }
    }

    /// The largest state that the client accepts: 256 MiB by default. It counts the encoded values, and
    /// 64 bytes for each entity and each value. Updates that are still incomplete may take as much again.
    #[must_use]
    pub fn max_bytes(self, max_bytes: usize) -> Self {
        Self { max_bytes, ..self }
    }

    /// The server's tick that the replica equals, once there is one.
    #[must_use]
    pub fn tick(&self) -> Option<u64> {
        self.shown.map(|shown| shown.tick)
    }

    /// The replica's entity for one of the server's, while the client sees that.
    #[must_use]
    pub fn local_id(&self, server_id: Entity<C>) -> Option<Entity<C>> {
        self.mirror.ids.get(server_id)
    }

    /// The server's id for an entity of the replica, to name it in a message to the server. An entity
    /// of the client's own has none.
    #[must_use]
    pub fn server_id(&self, local_id: Entity<C>) -> Option<Entity<C>> {
        self.mirror.ids.source_of(local_id)
    }

    /// Takes a packet that has come from the server. If that completes a later tick, the replica
    /// changes to it. A packet that is late, repeated or of an earlier connection is no error.
    ///
    /// # Errors
    /// If the packet is bad, the server's program has other components, its state is past
    /// [`max_bytes`](Self::max_bytes), or the replica refuses the tick. Then the replica and
    /// [`tick`](Self::tick) are as they were, and you may go on with the next packet.
    ///
    /// # Panics
    /// If a tick is to be applied, and `replica` is not the context that the client was made for.
    #[track_caller]
    pub fn receive(&mut self, replica: &mut Store<C>, packet: &[u8]) -> Result<(), Error> {
        let (connection, message, payload) = packet::read(packet)?;
        if !self.follows(connection, message) {
            return Ok(());
        }
        let (ToClient::Fragment { sequence, .. } | ToClient::Probe { sequence, .. }) = message;
        let max_bytes = self.max_bytes;
        if let ToClient::Fragment { fragment, .. } = message
            && let Some(update) = self.receiver().add(fragment, payload, max_bytes)?
        {
            self.advance(replica, fragment, &update)?;
        }
        self.receiver().note(sequence);
        Ok(())
    }

    /// What to send to the server now, with no guarantee of delivery. Call it in every frame: the server
    /// stops sending new ticks to a client that does not answer.
    pub fn packets(&mut self) -> impl Iterator<Item = Packet> + use<C> {
        let hello = ToServer::Hello { challenge: self.challenge };
        let hello = self.other_connection.take().map(|other| packet::write(other, &hello, &[]));
        let answers = self.receiver.as_mut().map(Receiver::packets).unwrap_or_default();
        answers.into_iter().flatten().chain(hello)
    }

    /// Destroys every replicated entity, and makes the client as good as new. If packets keep coming,
    /// it gets a full state.
    pub fn clear(&mut self, replica: &mut Store<C>) {
        self.shown = None;
        self.receiver = None;
        for local in self.mirror.locals(replica) {
            // A cascade may have destroyed it already.
            _ = replica.try_destroy(local);
        }
        self.mirror = Mirror::new();
    }

    /// Whether the client is on this connection, or now changes to it. It takes the first on trust,
    /// so that a first state needs no round trip.
    fn follows(&mut self, connection: u32, message: ToClient) -> bool {
        let is_answer = matches!(
            message,
            ToClient::Probe { challenge, .. } if challenge == Some(self.challenge)
        );
        match &self.receiver {
            Some(receiver) if receiver.connection == connection => return true,
            Some(_) if !is_answer => {
                self.other_connection = Some(connection);
                return false;
            }
            _ => {}
        }
        self.receiver = Some(Receiver::new(connection));
        self.other_connection = None;
        self.challenge = self.challenge.wrapping_add(1);
        true
    }

    fn receiver(&mut self) -> &mut Receiver {
        self.receiver.as_mut().expect("the client follows a connection")
    }

    /// While it writes, the client holds no tick. So after a panic in user code, the server sends a
    /// full state, which replaces whatever was written.
    #[track_caller]
    fn advance(
        &mut self,
        replica: &mut Store<C>,
        Fragment { tick, span, .. }: Fragment,
        update: &[u8],
    ) -> Result<(), Error> {
        let own_changes = self.journal.drain(replica).expect("it encodes no value");
        self.mirror.note_destroyed(own_changes.destroyed());
        let shown = self.shown.take();
        let held = mem::take(&mut self.receiver().held);
        match self.apply(replica, update, span == tick, shown.map(|shown| shown.server)) {
            Ok(server) => {
                self.shown = Some(Shown { server, tick });
                self.receiver().hold(tick);
                Ok(())
            }
            Err(error) => {
                self.shown = shown;
                self.receiver().held = held;
                self.receiver().refuse(tick, &error);
                Err(error)
            }
        }
    }

    /// Gives the server that the update is from.
    fn apply(
        &mut self,
        replica: &mut Store<C>,
        mut update: &[u8],
        is_full_state: bool,
        last_server: Option<u64>,
    ) -> Result<u64, Error> {
        let server = match last_server {
            Some(server) if !is_full_state => server,
            _ => self.schema.check_preamble(&mut update)?,
        };
        let earlier = (last_server != Some(server)).then(|| {
            let successor = self.mirror.successor(replica);
            mem::replace(&mut self.mirror, successor)
        });
        let applied =
            self.mirror.apply(replica, &self.schema, update, is_full_state, self.max_bytes);
        if let (Err(_), Some(earlier)) = (&applied, earlier) {
            self.mirror = earlier;
        }
        applied.map(|()| server)
    }
}

impl<C> fmt::Debug for Client<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let tick = self.shown.map(|shown| shown.tick);
        f.debug_struct("Client").field("tick", &tick).finish_non_exhaustive()
    }
}
