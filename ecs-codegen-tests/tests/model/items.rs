//! Reads and writes whatever a query hands out, so that one loop body serves every query.

use crate::components::{Game, GameEntity, Sample};
use crate::kinds::{Mask, fit};
use ecs_core::{EntityChunk, Mut};

/// What a loop body saw of one entity, and what it wrote.
#[derive(Clone, Debug)]
pub struct Visit {
    pub id: GameEntity,
    /// In the order of the tuple.
    pub seen: Vec<(usize, u32)>,
    pub written: Vec<(usize, u32)>,
    /// What a lookup of `Echo` gave, if the query lent one.
    pub echo: Option<Option<u32>>,
    salt: u32,
}

impl Visit {
    pub fn of(id: GameEntity, mut item: impl Item, salt: u32) -> Self {
        let mut visit = Self { id, seen: Vec::new(), written: Vec::new(), echo: None, salt };
        item.visit(0, &mut visit);
        visit
    }

    pub fn of_chunk(ids: &EntityChunk<Game>, mut chunk: impl Item, salt: u32) -> Vec<Self> {
        assert!(chunk.has_len(ids.len()), "the slices of a chunk differ in length");
        let visit = |(position, id)| {
            let mut visit = Self { id, seen: Vec::new(), written: Vec::new(), echo: None, salt };
            chunk.visit(position, &mut visit);
            visit
        };
        ids.iter().enumerate().map(visit).collect()
    }

    fn read<T: Sample>(&mut self, value: &T) {
        self.seen.push((T::KIND, value.get()));
    }

    fn write<T: Sample>(&mut self, value: &mut T) {
        let n = fit(T::KIND, value.get() * 31 + self.salt);
        value.set(n);
        self.written.push((T::KIND, n));
    }
}

/// An item or a chunk.
pub trait Item {
    /// `position` is that within a chunk.
    fn visit(&mut self, position: usize, visit: &mut Visit);

    fn has_len(&self, _: usize) -> bool {
        true
    }
}

/// The type of a query's data.
pub trait Data {
    /// The same, without writing.
    type Read;

    const REQUIRED: Mask;
    const NAMED: Mask;
    const WRITTEN: Mask;

    /// Appends the components that it fetches from an entity that has all that it requires.
    fn fetched(has: Mask, kinds: &mut Vec<usize>);
}

impl<T: Sample> Item for &T {
    fn visit(&mut self, _: usize, visit: &mut Visit) {
        visit.read(*self);
    }
}

impl<T: Sample> Item for &mut T {
    fn visit(&mut self, _: usize, visit: &mut Visit) {
        visit.read(*self);
        visit.write(*self);
    }
}

impl<T: Sample> Item for Mut<'_, T> {
    fn visit(&mut self, _: usize, visit: &mut Visit) {
        visit.read::<T>(self);
        if (self.get() + visit.salt).is_multiple_of(3) {
            visit.write::<T>(self);
        }
    }
}

impl<T: Sample> Item for &[T] {
    fn visit(&mut self, position: usize, visit: &mut Visit) {
        visit.read(&self[position]);
    }

    fn has_len(&self, len: usize) -> bool {
        self.len() == len
    }
}

impl<T: Sample> Item for &mut [T] {
    fn visit(&mut self, position: usize, visit: &mut Visit) {
        visit.read(&self[position]);
        visit.write(&mut self[position]);
    }

    fn has_len(&self, len: usize) -> bool {
        self.len() == len
    }
}

impl<I: Item> Item for Option<I> {
    fn visit(&mut self, position: usize, visit: &mut Visit) {
        self.iter_mut().for_each(|item| item.visit(position, visit));
    }

    fn has_len(&self, len: usize) -> bool {
        self.iter().all(|item| item.has_len(len))
    }
}

macro_rules! borrow {
    ($borrow:ty, $writes:literal) => {
        impl<T: Sample> Data for $borrow {
            type Read = &'static T;

            const REQUIRED: Mask = 1 << T::KIND;
            const NAMED: Mask = 1 << T::KIND;
            const WRITTEN: Mask = $writes << T::KIND;

            fn fetched(_: Mask, kinds: &mut Vec<usize>) {
                kinds.push(T::KIND);
            }
        }
    };
}

borrow!(&T, 0);
borrow!(&mut T, 1);
borrow!(Mut<'_, T>, 1);

impl<D: Data> Data for Option<D> {
    type Read = Option<D::Read>;

    const REQUIRED: Mask = 0;
    const NAMED: Mask = D::NAMED;
    const WRITTEN: Mask = D::WRITTEN;

    fn fetched(has: Mask, kinds: &mut Vec<usize>) {
        if has & D::REQUIRED == D::REQUIRED {
            D::fetched(has, kinds);
        }
    }
}

macro_rules! tuple {
    ($($part:ident $at:tt),+) => {
        impl<$($part: Item),+> Item for ($($part,)+) {
            fn visit(&mut self, position: usize, visit: &mut Visit) {
                $(self.$at.visit(position, visit);)+
            }

            fn has_len(&self, len: usize) -> bool {
                $(self.$at.has_len(len))&&+
            }
        }

        impl<$($part: Data),+> Data for ($($part,)+) {
            type Read = ($($part::Read,)+);

            const REQUIRED: Mask = $($part::REQUIRED)|+;
            const NAMED: Mask = $($part::NAMED)|+;
            const WRITTEN: Mask = $($part::WRITTEN)|+;

            fn fetched(has: Mask, kinds: &mut Vec<usize>) {
                $($part::fetched(has, kinds);)+
            }
        }
    };
}

tuple!(A 0, B 1);
tuple!(A 0, B 1, C 2);
