//! One component for each kind of layout and declaration, each standing for a number.

use crate::ledger::{self, Key, Site, Token};
use ecs_core::ChildOf;
use ecs_core::prelude::*;

context!(pub Game);

/// Numbers are below this, except a `Link`'s.
pub const VALUES: u32 = 1 << 16;
pub const LABELS: u32 = 23;
/// How many keys each of the other declared indices has.
pub const KEYS: u32 = 5;

pub trait Sample: Component<Game> + PartialEq {
    /// Its place among the components, which are in the order of their names.
    const KIND: usize;
    const NAME: &'static str;

    fn make(n: u32) -> Self;

    /// Panics if the parts of the value disagree, as after a partial copy.
    fn get(&self) -> u32;

    /// Changes it in place, dropping nothing that is counted.
    fn set(&mut self, n: u32);
}

#[derive(Component, Clone, PartialEq)]
#[context(Game)]
pub struct Age(u32);

#[derive(Component, Clone, PartialEq)]
#[context(Game)]
#[component(instances(Triple<u32> = "body", Triple<u8> = "mark"))]
pub struct Triple<T>([T; 3]);

pub type Body = Triple<u32>;

#[derive(Component, Clone, PartialEq)]
#[context(Game)]
pub struct Cargo(Token, Box<u32>);

#[derive(Component, Clone, PartialEq)]
#[context(Game)]
#[repr(align(64))]
pub struct Dense([u32; 16]);

#[derive(Component, Clone, PartialEq)]
#[context(Game)]
#[component(event(self), event(any, priority = 2))]
#[component(event(self, removed, priority = 1), event(any, removed, priority = -1))]
pub struct Echo(pub u32);

/// The built-in component `ecs_child_of`. Its number stands for the parent: see `link_to`.
pub type Link = ChildOf<Game>;

#[derive(Component, Clone, PartialEq)]
#[context(Game)]
pub struct Frozen;

/// Has no size, but a `Drop`.
#[derive(Component, PartialEq)]
#[context(Game)]
pub struct Ghost;

#[derive(Component, Clone, PartialEq)]
#[context(Game)]
#[component(cleanup = remove, event(any))]
pub struct Hit(Token);

#[derive(Component, Clone, PartialEq)]
#[context(Game)]
#[component(cleanup = destroy)]
pub struct Junk;

#[derive(Component, Clone, PartialEq)]
#[context(Game)]
#[component(unique)]
pub struct King(pub Token);

#[derive(Component, Clone, PartialEq)]
#[context(Game)]
pub struct Label {
    #[index]
    pub shelf: Key,
    #[primary_index]
    pub code: Key,
    n: u32,
}

pub type Mark = Triple<u8>;

#[derive(Component, Clone, PartialEq)]
#[context(Game)]
pub struct Owner {
    #[index]
    pub id: GameEntity,
    n: u32,
}

#[derive(Component, Clone, PartialEq, Eq, Hash)]
#[context(Game)]
#[component(index)]
pub struct Patch(pub u32);

#[derive(Component, Clone, PartialEq)]
#[context(Game)]
pub struct Team {
    #[index(ordered)]
    pub rank: Key,
    token: Token,
}

#[derive(Component, PartialEq)]
#[context(Game)]
#[component(transient)]
pub struct View(Token);

impl Clone for Ghost {
    fn clone(&self) -> Self {
        ledger::trip(Site::Clone);
        Self::make(0)
    }
}

impl Drop for Ghost {
    fn drop(&mut self) {
        ledger::value_dropped(0);
    }
}

pub fn owner_key(n: u32) -> GameEntity {
    GameEntity::from_bits(1 << 32 | u64::from(n % KEYS))
}

/// The number of a `Link` to `parent`: 17 bits of its index, and its generation above them.
pub fn link_to(parent: GameEntity) -> u32 {
    let (index, generation) = (parent.to_bits() as u32, (parent.to_bits() >> 32) as u32);
    assert!(index < 1 << 17 && generation < 1 << 14, "{parent:?} does not fit in a number");
    generation << 17 | index
}

pub fn linked_id(n: u32) -> GameEntity {
    GameEntity::from_bits(u64::from(n >> 17) << 32 | u64::from(n % (1 << 17)))
}

impl Sample for Link {
    const KIND: usize = Place::Link as usize;
    const NAME: &'static str = "ChildOf";

    fn make(n: u32) -> Self {
        Self::new(linked_id(n))
    }

    fn get(&self) -> u32 {
        link_to(self.parent())
    }

    fn set(&mut self, _: u32) {
        unreachable!("a link cannot be changed in place");
    }
}

fn agreed(parts: &[u32]) -> u32 {
    assert!(parts[0] == parts[parts.len() / 2] && parts[0] == parts[parts.len() - 1], "{parts:?}");
    parts[0]
}

fn mark_bytes(n: u32) -> [u8; 3] {
    [n as u8, (n >> 8) as u8, !(n as u8)]
}

macro_rules! type_name {
    (Body) => {
        "Triple<u32>"
    };
    (Mark) => {
        "Triple<u8>"
    };
    ($name:ident) => {
        stringify!($name)
    };
}

macro_rules! samples {
    ($it:ident, $n:ident; $($name:ident $({ $make:expr; $get:expr; $set:expr })?)*; $($filler:ident)*) => {
        enum Place { $($name,)* $($filler,)* }

        $($(samples!(@one $it, $n, $name, $make, $get, $set);)?)*
        $(
            #[derive(Component, Clone, PartialEq)]
            #[context(Game)]
            #[component(no_accessors)]
            pub struct $filler(u32);

            samples!(@one $it, $n, $filler, Self($n), $it.0, $it.0 = $n);
        )*

        /// The components that only make the context wide.
        pub const FILLERS: &[crate::kinds::Kind] = &[$(crate::kinds::Kind::of::<$filler>()),*];
    };
    (@one $it:ident, $n:ident, $name:ident, $make:expr, $get:expr, $set:expr) => {
        #[allow(unused_variables)]
        impl Sample for $name {
            const KIND: usize = Place::$name as usize;
            const NAME: &'static str = type_name!($name);

            fn make($n: u32) -> Self {
                $make
            }

            fn get(&self) -> u32 {
                let $it = self;
                $get
            }

            fn set(&mut self, $n: u32) {
                let $it = self;
                $set;
            }
        }

        #[cfg(feature = "serde")]
        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
                if size_of::<Self>() == 0 { to.serialize_unit() } else { to.serialize_u32(self.get()) }
            }
        }

        #[cfg(feature = "serde")]
        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
                match size_of::<Self>() {
                    0 => <()>::deserialize(from).map(|()| Self::make(0)),
                    _ => u32::deserialize(from).map(Self::make),
                }
            }
        }
    };
}

samples! {
    it, n;
    Age { Self(n); it.0; it.0 = n }
    Body { Self([n; 3]); agreed(&it.0); it.0 = [n; 3] }
    Cargo { Self(Token::new(n), Box::new(n)); agreed(&[it.0.n, *it.1]); (it.0.n, *it.1) = (n, n) }
    Dense {
        Self([n; 16]);
        { assert!(std::ptr::from_ref(it).is_aligned()); agreed(&it.0) };
        it.0 = [n; 16]
    }
    Echo { Self(n); it.0; it.0 = n }
    Link
    Frozen { Self; 0; assert_eq!(n, 0) }
    Ghost { { ledger::value_made(); Self }; 0; assert_eq!(n, 0) }
    Hit { Self(Token::new(n)); it.0.n; it.0.n = n }
    Junk { Self; 0; assert_eq!(n, 0) }
    King { Self(Token::new(n)); it.0.n; it.0.n = n }
    Label {
        Self { shelf: Key::new(n % KEYS), code: Key::new(n % LABELS), n };
        it.n;
        *it = Self::make(n)
    }
    Mark {
        Self(mark_bytes(n));
        { assert_eq!(it.0[2], !it.0[0]); u32::from(it.0[0]) | u32::from(it.0[1]) << 8 };
        it.0 = mark_bytes(n)
    }
    Owner { Self { id: owner_key(n), n }; it.n; *it = Self::make(n) }
    Patch { Self(n); it.0; it.0 = n }
    Team {
        Self { rank: Key::new(n % KEYS), token: Token::new(n) };
        it.token.n;
        (it.rank.n, it.token.n) = (n % KEYS, n)
    }
    View { Self(Token::new(n)); it.0.n; it.0.n = n };
    W00 W01 W02 W03 W04 W05 W06 W07 W08 W09 W10 W11 W12 W13 W14 W15
    W16 W17 W18 W19 W20 W21 W22 W23 W24 W25 W26 W27 W28 W29 W30 W31
    W32 W33 W34 W35 W36 W37 W38 W39 W40 W41 W42 W43 W44 W45 W46 W47
    W48 W49 W50 W51 W52 W53 W54 W55 W56 W57 W58 W59 W60 W61 W62 W63
}
