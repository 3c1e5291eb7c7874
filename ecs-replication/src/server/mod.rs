//! The server: it follows a context, and has packets for each client.

mod interest;
mod sender;
mod table;

use crate::schema::{Schema, is_child_of};
use crate::update::{Writer, split};
use crate::{Error, Packet};
use ecs_core::delta::Journal;
use ecs_core::{ComponentInfo, Context, Entity, Store};
use interest::Interest;
use sender::{Limits, Sender, Update};
use std::collections::BTreeMap;
use std::fmt;
use std::hash::{BuildHasher, RandomState};
use table::Table;

/// One client of one [`Server`]. Ids sort by when their clients were added, and are never reused.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ClientId {
    number: u64,
    server: u64,
}

impl fmt::Display for ClientId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "client {}", self.number)
    }
}

impl fmt::Debug for ClientId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ClientId").field(&self.number).finish()
    }
}

/// Replicates one context to any number of [`Client`](crate::Client)s.
///
/// In each frame, [`receive`](Self::receive) what has come, run the game, [`tick`](Self::tick), and
/// send each client its [`packets`](Self::packets). A client gets the components that are marked
/// `#[component(replicated)]`, and the entities that have one.
pub struct Server<C> {
    /// Random, so that clients can tell this run of the server from another.
    id: u64,
    schema: Schema,
    journal: Journal<C>,
    limits: Limits,
    tick: u64,
    table: Table,
    /// This tick's updates for clients that see everything, by base.
    shared: BTreeMap<u64, Update>,
    clients: BTreeMap<ClientId, Remote<C>>,
    added_clients: u64,
}

/// What the server keeps for a client.
struct Remote<C> {
    sender: Sender,
    /// `None` if it sees everything.
    interest: Option<Interest>,
    next_interest: Option<NextInterest<C>>,
}

enum NextInterest<C> {
    Everything,
    Only(Vec<Entity<C>>),
}

impl<C: Context> Server<C> {
    /// A server of this context, with no clients.
    #[must_use]
    pub fn new(context: &mut Store<C>) -> Self {
        Self {
            // It always takes ten bytes, so that the length of an update is the same in every run.
            id: RandomState::new().hash_one(()) | 1 << 63,
            schema: Schema::of(context),
            journal: context.create_journal().follow_if(ComponentInfo::is_replicated),
            limits: Limits { max_packets: 1024, window: 64 },
            tick: 0,
            table: Table::default(),
            shared: BTreeMap::new(),
            clients: BTreeMap::new(),
            added_clients: 0,
        }
    }

    /// Makes `ChildOf` a replicated component.
    #[must_use]
    pub fn with_hierarchy(self) -> Self {
        Self { journal: self.journal.follow_if(is_child_of), ..self }
    }

    /// The most packets that one call of [`packets`](Self::packets) gives: 1,024 by default, and at
    /// least one. An update that needs more is spread over several calls, and the client skips the
    /// ticks in between.
    #[must_use]
    pub fn max_packets(mut self, packets: usize) -> Self {
        self.limits.max_packets = packets.max(1);
        self
    }

    /// A client gets no new tick while the ticks that it has not acknowledged take this many packets:
    /// 64 by default, and at least one. To get every tick to a client, the window must hold the packets
    /// of one round trip.
    #[must_use]
    pub fn window(mut self, packets: usize) -> Self {
        self.limits.window = packets.max(1);
        self
    }

    /// Adds a client, whose packets begin with the next tick. It sees every entity unless you call
    /// [`set_interest`](Self::set_interest) before that tick.
    pub fn add_client(&mut self) -> ClientId {
        let client = ClientId { number: self.added_clients, server: self.id };
        self.added_clients += 1;
        let sender = Sender::new(self.id.wrapping_add(client.number) as u32, self.tick);
        self.clients.insert(client, Remote { sender, interest: None, next_interest: None });
        client
    }

    /// Forgets a client, and says whether it was there.
    pub fn remove_client(&mut self, client: ClientId) -> bool {
        self.clients.remove(&client).is_some()
    }

    /// Whether the client has been added to this server, and not removed.
    #[must_use]
    pub fn has_client(&self, client: ClientId) -> bool {
        self.clients.contains_key(&client)
    }

    /// The clients, oldest first.
    pub fn clients(&self) -> impl ExactSizeIterator<Item = ClientId> + use<C> {
        Vec::from_iter(self.clients.keys().copied()).into_iter()
    }

    /// From the next tick on, the client sees only these entities. They may come straight from a
    /// spatial query. Repeats do no harm, and an id that is dead at that tick is left out.
    ///
    /// # Panics
    /// If the client is unknown.
    #[track_caller]
    pub fn set_interest(&mut self, client: ClientId, ids: impl IntoIterator<Item = Entity<C>>) {
        or_panic("set an interest", self.try_set_interest(client, ids));
    }

    /// Like [`set_interest`](Self::set_interest).
    ///
    /// # Errors
    /// If the client is unknown.
    pub fn try_set_interest(
        &mut self,
        client: ClientId,
        ids: impl IntoIterator<Item = Entity<C>>,
    ) -> Result<(), Error> {
        self.remote(client)?.next_interest = Some(NextInterest::Only(ids.into_iter().collect()));
        Ok(())
    }

    /// From the next tick on, the client sees every entity again.
    ///
    /// # Panics
    /// If the client is unknown.
    #[track_caller]
    pub fn show_everything(&mut self, client: ClientId) {
        or_panic("show everything", self.try_show_everything(client));
    }

    /// Like [`show_everything`](Self::show_everything).
    ///
    /// # Errors
    /// If the client is unknown.
    pub fn try_show_everything(&mut self, client: ClientId) -> Result<(), Error> {
        self.remote(client)?.next_interest = Some(NextInterest::Everything);
        Ok(())
    }

    /// Whether the entity is in the client's part of the last tick. Check the ids that a client sends
    /// you with it.
    #[must_use]
    pub fn can_see(&self, client: ClientId, id: Entity<C>) -> bool {
        let (index, generation) = split(id);
        let is_wanted = |remote: &Remote<C>| match &remote.interest {
            Some(interest) => interest.wants(index, generation),
            None => remote.sender.first_tick <= self.tick,
        };
        self.table.generation(index) == generation
            && self.clients.get(&client).is_some_and(is_wanted)
    }

    /// The tick that the client last said it holds.
    #[must_use]
    pub fn acknowledged_tick(&self, client: ClientId) -> Option<u64> {
        Some(self.clients.get(&client)?.sender.held()).filter(|&tick| tick != 0)
    }

    /// Takes the context's present state as the next tick, and gives its number. The first is 1.
    ///
    /// Each value that has changed is encoded once, for all clients.
    ///
    /// # Errors
    /// If a value cannot be encoded. Then there is no new tick, and no change is lost.
    ///
    /// # Panics
    /// If `context` is not the one that the server was made for.
    #[track_caller]
    pub fn tick(&mut self, context: &mut Store<C>) -> Result<u64, Error> {
        let delta = self.journal.drain(context).map_err(Error::Unencodable)?;
        self.tick += 1;
        self.table.record(&delta, &self.schema, self.tick);
        self.shared.clear();
        self.clients.values_mut().for_each(|remote| remote.adopt_interest(context, self.tick));
        Ok(self.tick)
    }

    /// What to send to the client now, each packet by itself and with no guarantee of delivery: the
    /// last tick, and whatever has been lost. Call it after each tick, or less often to skip ticks.
    ///
    /// # Panics
    /// If the client is unknown.
    #[track_caller]
    pub fn packets(&mut self, client: ClientId) -> impl ExactSizeIterator<Item = Packet> + use<C> {
        or_panic("make packets", self.try_packets(client))
    }

    /// Like [`packets`](Self::packets).
    ///
    /// # Errors
    /// If the client is unknown.
    pub fn try_packets(
        &mut self,
        client: ClientId,
    ) -> Result<impl ExactSizeIterator<Item = Packet> + use<C>, Error> {
        let Self { id, schema, table, shared, clients, tick, limits, .. } = self;
        let Some(Remote { sender, interest, .. }) = clients.get_mut(&client) else {
            return Err(Error::UnknownClient(client));
        };
        let write = |base, interest: Option<&mut Interest>| {
            let mut to = Writer::after(if base == 0 { schema.preamble(*id) } else { Vec::new() });
            match interest {
                Some(interest) => interest.write(table, base, *tick, &mut to),
                None => table.write_all(base, &mut to),
            }
            Update::new(to.bytes)
        };
        let packets = sender.packets(*tick, *limits, |base| match interest {
            Some(interest) => write(base, Some(interest)),
            None => Update::clone(shared.entry(base).or_insert_with(|| write(base, None))),
        });
        Ok(packets.into_iter())
    }

    /// Takes a packet that has come from the client. One that is late, repeated or of an earlier
    /// connection is no error.
    ///
    /// # Errors
    /// If the client is unknown, the packet is bad, or it says that the client's program has other
    /// components. Then nothing has changed.
    pub fn receive(&mut self, client: ClientId, packet: &[u8]) -> Result<(), Error> {
        self.remote(client)?.sender.receive(packet)
    }

    fn remote(&mut self, client: ClientId) -> Result<&mut Remote<C>, Error> {
        self.clients.get_mut(&client).ok_or(Error::UnknownClient(client))
    }
}

impl<C: Context> Remote<C> {
    fn adopt_interest(&mut self, context: &Store<C>, tick: u64) {
        let Some(next) = self.next_interest.take() else { return };
        // Nothing records what a client that sees everything has been sent, or what one that sees
        // a part has missed.
        if self.interest.is_some() != matches!(next, NextInterest::Only(_)) {
            self.sender.start_over();
        }
        let NextInterest::Only(ids) = next else { return self.interest = None };
        let mut ids = Vec::from_iter(ids.into_iter().filter(|&id| context.contains(id)).map(split));
        ids.sort_unstable();
        ids.dedup();
        self.interest.get_or_insert_default().replace(&ids, tick, self.sender.held());
    }
}

#[track_caller]
fn or_panic<T>(action: &str, result: Result<T, Error>) -> T {
    match result {
        Ok(value) => value,
        Err(error) => panic!("cannot {action}: {error}"),
    }
}

impl<C> fmt::Debug for Server<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Server")
            .field("tick", &self.tick)
            .field("clients", &self.clients.keys())
            .finish_non_exhaustive()
    }
}
