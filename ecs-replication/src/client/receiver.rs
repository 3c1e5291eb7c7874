//! The client's end of one connection: it puts updates together from fragments, and reports on them.

use crate::Error;
use crate::packet::{self, Ack, FRAGMENT_BYTES, Fragment, Packet, REPORTED_FRAGMENTS, ToServer};
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::mem;

/// How many updates may be incomplete at once. Beyond that, the oldest is dropped.
const MAX_PARTIAL: usize = 64;

#[derive(Default)]
pub(super) struct Receiver {
    pub connection: u32,
    /// The tick of this connection that the replica holds, or zero.
    pub held: u64,
    /// The highest that has come.
    sequence: u64,
    /// By tick.
    partial: BTreeMap<u64, Partial>,
    /// What the next call of `packets` tells the server.
    is_ack_due: bool,
    refused: u64,
    mismatch: Option<Packet>,
}

/// An update of which some fragments have come. Only those take memory, whatever count they claim.
struct Partial {
    span: u64,
    count: u32,
    fragments: BTreeMap<u32, Box<[u8]>>,
    first_missing: u32,
}

impl Receiver {
    pub fn new(connection: u32) -> Self {
        Self { connection, ..Self::default() }
    }

    /// Notes a packet that was not refused.
    pub fn note(&mut self, sequence: u64) {
        self.sequence = self.sequence.max(sequence);
        self.is_ack_due = true;
    }

    /// Gives the fragment's update, if that is now whole and the replica can go on with it.
    pub fn add<'a>(
        &mut self,
        Fragment { tick, span, position, count }: Fragment,
        payload: &'a [u8],
        max_bytes: usize,
    ) -> Result<Option<Cow<'a, [u8]>>, Error> {
        let max_fragments = max_bytes.div_ceil(FRAGMENT_BYTES);
        if count as usize > max_fragments {
            let error = Error::TooLarge { limit: max_bytes };
            self.refuse(tick, &error);
            return Err(error);
        }
        if !(tick - span..tick).contains(&self.held) {
            return Ok(None);
        }
        if self.partial.get(&tick).is_some_and(|it| (it.span, it.count) != (span, count)) {
            return Err(Error::bad("it contradicts another packet of its tick"));
        }
        if count == 1 {
            return Ok(Some(payload.into()));
        }
        let new = Partial { span, count, fragments: BTreeMap::new(), first_missing: 0 };
        let partial = self.partial.entry(tick).or_insert(new);
        partial.fragments.entry(position).or_insert_with(|| payload.into());
        while partial.fragments.contains_key(&partial.first_missing) {
            partial.first_missing += 1;
        }
        if partial.first_missing == count {
            let fragments = Vec::from_iter(mem::take(&mut partial.fragments).into_values());
            self.partial.remove(&tick);
            return Ok(Some(fragments.concat().into()));
        }
        while self.partial.len() > MAX_PARTIAL
            || self.partial.values().map(|it| it.fragments.len()).sum::<usize>() > max_fragments
        {
            self.partial.pop_first();
        }
        Ok(None)
    }

    pub fn hold(&mut self, tick: u64) {
        self.held = tick;
        self.partial.retain(|&other, _| other > tick);
    }

    /// Tells the server to go on to a later tick, and not to repair this one.
    pub fn refuse(&mut self, tick: u64, error: &Error) {
        self.refused = tick;
        self.is_ack_due = true;
        if let Error::Mismatch { component, kind } = error {
            let message = ToServer::Mismatch(*kind);
            self.mismatch = Some(packet::write(self.connection, &message, component.as_bytes()));
        }
    }

    pub fn packets(&mut self) -> [Option<Packet>; 2] {
        [self.mismatch.take(), mem::take(&mut self.is_ack_due).then(|| self.acknowledgement())]
    }

    fn acknowledgement(&mut self) -> Packet {
        let refused = mem::take(&mut self.refused);
        let mut ack = Ack { sequence: self.sequence, held: self.held, refused, ..Ack::default() };
        let mut received = Vec::new();
        if let Some((&tick, partial)) = self.partial.last_key_value() {
            ack.partial = tick;
            ack.first_missing = partial.first_missing;
            let later = partial.fragments.range(partial.first_missing..);
            let bits = later.map(|(position, _)| (position - partial.first_missing) as usize);
            for bit in bits.take_while(|&bit| bit < REPORTED_FRAGMENTS) {
                received.resize(bit / 8 + 1, 0);
                received[bit / 8] |= 1 << (bit % 8);
            }
        }
        packet::write(self.connection, &ToServer::Ack(ack), &received)
    }
}
