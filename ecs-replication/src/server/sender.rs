//! Gets updates to one client, in spite of loss.
//!
//! Each tick gets a new update whose base is the tick that the client last acknowledged, so a lost
//! update is made good by the next. One of many fragments would seldom arrive whole, so the client
//! also reports which fragments of its newest update it has, and the others are sent again. Once the
//! unacknowledged updates fill the **window**, no new one is made, and the newest is repaired until
//! it is whole.
//!
//! There is no timer. A fragment counts as lost if it is missing although a later packet has come,
//! and a probe is that later packet when there is nothing else to send.

use crate::Error;
use crate::packet::{self, Ack, FRAGMENT_BYTES, Fragment, Packet, REPORTED_FRAGMENTS};
use crate::packet::{ToClient, ToServer};
use std::collections::VecDeque;
use std::sync::Arc;

/// After this many ticks without an answer, a client gets only probes until it answers one.
const PATIENCE: u32 = 300;

/// An update's bytes. Clients that see everything share them.
pub(super) type Update = Arc<Vec<u8>>;

#[derive(Clone, Copy)]
pub(super) struct Limits {
    pub max_packets: usize,
    pub window: usize,
}

pub(super) struct Sender {
    connection: u32,
    /// The first that the client may get.
    pub first_tick: u64,
    /// That of the last packet.
    sequence: u64,
    /// By tick. Only the last can have fragments that have never been sent.
    unacknowledged: VecDeque<Transfer>,
    /// The tick of the last update that was made, and of the last that was sent to its end.
    made: u64,
    sent: u64,
    /// No earlier tick can be a base.
    first_base: u64,
    /// The newest acknowledgement, and its payload.
    ack: Ack,
    received: Vec<u8>,
    challenge: Option<u32>,
    /// How many ticks have had packets since the client last answered, and the last of them.
    unanswered: u32,
    counted_tick: u64,
}

struct Transfer {
    tick: u64,
    base: u64,
    update: Update,
    /// For each fragment that has been sent, the last packet that it was in.
    sequences: Vec<u64>,
}

impl Transfer {
    fn fragment_count(&self) -> usize {
        self.update.len().div_ceil(FRAGMENT_BYTES).max(1)
    }

    fn is_sent(&self) -> bool {
        self.sequences.len() == self.fragment_count()
    }

    fn packet(&self, connection: u32, sequence: u64, position: usize) -> Packet {
        let fragment = Fragment {
            tick: self.tick,
            span: self.tick - self.base,
            position: position as u32,
            count: self.fragment_count() as u32,
        };
        let payload = self.update.chunks(FRAGMENT_BYTES).nth(position).unwrap_or_default();
        packet::write(connection, &ToClient::Fragment { sequence, fragment }, payload)
    }
}

impl Sender {
    /// Its first update is of a tick after `tick`.
    pub fn new(connection: u32, tick: u64) -> Self {
        Self {
            connection,
            first_tick: tick + 1,
            sequence: 0,
            unacknowledged: VecDeque::new(),
            made: tick,
            sent: 0,
            first_base: 0,
            ack: Ack::default(),
            received: Vec::new(),
            challenge: None,
            unanswered: 0,
            counted_tick: tick,
        }
    }

    /// The tick that the client says it holds, or zero.
    pub fn held(&self) -> u64 {
        self.ack.held
    }

    /// Sends full states until the client acknowledges one.
    pub fn start_over(&mut self) {
        self.first_base = self.made + 1;
    }

    pub fn receive(&mut self, bytes: &[u8]) -> Result<(), Error> {
        let (connection, message, payload) = packet::read(bytes)?;
        if connection != self.connection {
            return Ok(());
        }
        match message {
            ToServer::Ack(ack) => self.acknowledge(ack, payload)?,
            ToServer::Hello { challenge } => self.challenge = Some(challenge),
            ToServer::Mismatch(kind) => {
                return Err(Error::mismatch(&String::from_utf8_lossy(payload), kind));
            }
        }
        self.unanswered = 0;
        Ok(())
    }

    fn acknowledge(&mut self, ack: Ack, received: &[u8]) -> Result<(), Error> {
        if ack.sequence > self.sequence {
            return Err(Error::bad("it acknowledges a packet that has not been sent"));
        }
        if ack.held > self.sent || ack.partial.max(ack.refused) > self.made {
            return Err(Error::bad("it acknowledges a tick that has not been sent"));
        }
        if (ack.sequence, ack.held) < (self.ack.sequence, self.ack.held) {
            return Ok(());
        }
        // A newer acknowledgement of an older tick: the client has lost its state.
        if ack.held < self.ack.held {
            self.start_over();
            self.unacknowledged.retain(|transfer| transfer.base == 0);
        }
        // An update is sent to its end even if it is refused, so that a client cannot have the server
        // make updates faster than it sends them.
        self.unacknowledged.retain(|it| it.tick > ack.held.max(ack.refused) || !it.is_sent());
        self.ack = ack;
        received.clone_into(&mut self.received);
        Ok(())
    }

    /// `make` gives the update from a base to `tick`.
    pub fn packets(
        &mut self,
        tick: u64,
        limits: Limits,
        make: impl FnOnce(u64) -> Update,
    ) -> Vec<Packet> {
        if self.counted_tick != tick {
            self.counted_tick = tick;
            self.unanswered = self.unanswered.saturating_add(1);
        }
        let mut packets = Vec::new();
        if self.unanswered > PATIENCE {
            self.unacknowledged = VecDeque::new();
            return vec![self.probe()];
        }
        if self.challenge.is_some() {
            packets.push(self.probe());
        }
        let in_flight: usize = self.unacknowledged.iter().map(Transfer::fragment_count).sum();
        let is_due = self.made < tick
            && in_flight < limits.window
            && self.unacknowledged.back().is_none_or(Transfer::is_sent);
        self.repair(is_due, limits.max_packets, &mut packets);
        if is_due && packets.len() < limits.max_packets {
            let base = if self.ack.held >= self.first_base { self.ack.held } else { 0 };
            let transfer = Transfer { tick, base, update: make(base), sequences: Vec::new() };
            self.unacknowledged.push_back(transfer);
            self.made = tick;
        }
        self.send_unsent(limits.max_packets, &mut packets);
        if packets.is_empty() && (self.ack.held < self.sent || !self.unacknowledged.is_empty()) {
            packets.push(self.probe());
        }
        packets
    }

    fn probe(&mut self) -> Packet {
        self.sequence += 1;
        let probe = ToClient::Probe { sequence: self.sequence, challenge: self.challenge.take() };
        packet::write(self.connection, &probe, &[])
    }

    /// Sends the lost fragments of the update that the client has reported on. If that is none of
    /// ours, it has nothing of the newest, which is sent again unless a newer one `is_due`.
    fn repair(&mut self, is_due: bool, most: usize, packets: &mut Vec<Packet>) {
        let reported = self.unacknowledged.iter().position(|it| it.tick == self.ack.partial);
        let (transfer, first, received) = match (reported, self.unacknowledged.len()) {
            (Some(at), _) => (at, self.ack.first_missing as usize, &self.received[..]),
            (None, len @ 1..) if !is_due => (len - 1, 0, &[][..]),
            (None, _) => return,
        };
        let transfer = &mut self.unacknowledged[transfer];
        let has_come =
            |bit: usize| received.get(bit / 8).is_some_and(|it| it >> (bit % 8) & 1 != 0);
        for position in (first..transfer.sequences.len()).take(REPORTED_FRAGMENTS) {
            if packets.len() >= most {
                break;
            }
            if transfer.sequences[position] < self.ack.sequence && !has_come(position - first) {
                self.sequence += 1;
                transfer.sequences[position] = self.sequence;
                packets.push(transfer.packet(self.connection, self.sequence, position));
            }
        }
    }

    fn send_unsent(&mut self, most: usize, packets: &mut Vec<Packet>) {
        let Some(transfer) = self.unacknowledged.back_mut() else { return };
        let unsent = transfer.sequences.len()..transfer.fragment_count();
        for position in unsent.take(most.saturating_sub(packets.len())) {
            self.sequence += 1;
            transfer.sequences.push(self.sequence);
            packets.push(transfer.packet(self.connection, self.sequence, position));
        }
        if transfer.is_sent() {
            self.sent = self.sent.max(transfer.tick);
        }
    }
}
