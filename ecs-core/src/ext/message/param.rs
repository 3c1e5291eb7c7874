//! The parameters by which a system reads and sends messages.
#![allow(private_interfaces)]

use super::{Message, Reader};
use crate::Error;
use crate::base::panics::Panics;
use crate::query::param::claim::{Claim, Use};
use crate::query::param::lend::{Lend, Loan, SharedContext, Step, Steps};
use std::any::{TypeId, type_name};
use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;

/// A [parameter](crate::SystemParam) that is the slice of the messages of type `M` which were sent
/// since the system last ran, or since its feature attached.
///
/// A system that a run condition holds back misses none. A disabled one drops them.
///
/// ```
/// # use ecs_core::prelude::*;
/// # context!(Game);
/// # #[derive(Component)] #[context(Game)] #[component(unique)] struct Score(u32);
/// #[derive(Clone)]
/// struct Scored(u32);
///
/// fn shoot(mut scored: Outbox<Game, Scored>) {
///     scored.send(Scored(3));
/// }
///
/// fn count(scored: Inbox<Game, Scored>, mut score: UniqueMut<Game, Score>) {
///     scored.iter().for_each(|points| score.0 += points.0);
/// }
///
/// let mut game = GameContext::new();
/// game.set_score(0);
/// Feature::new("match").add(shoot).add(count).execute(&mut game);
/// assert_eq!(game.score().0, 3);
/// ```
pub struct Inbox<'a, C, M>(&'a [M], PhantomData<fn() -> C>);

impl<C: SharedContext, M: Message<C> + Send> Lend for Inbox<'static, C, M> {
    type Part = C::Owner;
    type State = Option<Reader<C, M>>;
    type Item<'a> = Inbox<'a, C, M>;

    fn declare(claims: &mut Vec<Claim>) -> Result<Self::State, String> {
        claims.push(Claim::within::<C>(Use::Receive(TypeId::of::<M>(), type_name::<M>())));
        Ok(None)
    }

    fn lend<'a>(reader: &'a mut Self::State, loan: Loan<'a, C::Owner>) -> Self::Item<'a> {
        let (extensions, token) = loan.extensions::<C>();
        Inbox(
            reader.as_ref().map_or(&[], |reader| reader.unread_in(extensions, token)),
            PhantomData,
        )
    }

    #[inline(always)]
    fn due(_: &Self::State) -> Steps {
        Steps::default().with(Step::Report, true)
    }

    fn step(
        step: Step,
        reader: &mut Self::State,
        context: &mut C::Owner,
        _: &mut Panics,
    ) -> Result<(), Error> {
        match (step, &*reader) {
            (Step::Attach, None) => *reader = Some(context.create_reader()),
            (Step::Report | Step::Discard, Some(reader)) => reader.clear(context),
            _ => {}
        }
        Ok(())
    }
}

impl<C, M> Deref for Inbox<'_, C, M> {
    type Target = [M];

    #[inline]
    fn deref(&self) -> &[M] {
        self.0
    }
}

impl<'a, C, M> IntoIterator for Inbox<'a, C, M> {
    type Item = &'a M;
    type IntoIter = std::slice::Iter<'a, M>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.0.iter()
    }
}

/// A [parameter](crate::SystemParam) that [sends](crate::Store::send) messages of type `M`, once
/// the system has run. See [`Inbox`].
pub struct Outbox<'a, C, M>(&'a mut Vec<M>, PhantomData<fn() -> C>);

impl<C, M> Outbox<'_, C, M> {
    /// Queues a message.
    #[inline]
    pub fn send(&mut self, message: M) {
        self.0.push(message);
    }

    /// Queues each message in turn.
    #[inline]
    pub fn send_batch(&mut self, messages: impl IntoIterator<Item = M>) {
        self.0.extend(messages);
    }
}

impl<C: SharedContext, M: Message<C> + Send> Lend for Outbox<'static, C, M> {
    type Part = C::Owner;
    type State = Vec<M>;
    type Item<'a> = Outbox<'a, C, M>;

    fn declare(claims: &mut Vec<Claim>) -> Result<Vec<M>, String> {
        claims.push(Claim::within::<C>(Use::Send(TypeId::of::<M>(), type_name::<M>())));
        Ok(Vec::new())
    }

    fn lend<'a>(messages: &'a mut Vec<M>, _: Loan<'a, C::Owner>) -> Self::Item<'a> {
        Outbox(messages, PhantomData)
    }

    #[inline(always)]
    fn due(messages: &Vec<M>) -> Steps {
        Steps::default().with(Step::Send, !messages.is_empty())
    }

    fn step(
        step: Step,
        messages: &mut Vec<M>,
        context: &mut C::Owner,
        _: &mut Panics,
    ) -> Result<(), Error> {
        if step == Step::Send && !messages.is_empty() {
            context.send_batch(messages.drain(..));
        }
        Ok(())
    }
}

impl<C, M> fmt::Debug for Inbox<'_, C, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Inbox").field("len", &self.0.len()).finish_non_exhaustive()
    }
}

impl<C, M> fmt::Debug for Outbox<'_, C, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Outbox").field("len", &self.0.len()).finish_non_exhaustive()
    }
}
