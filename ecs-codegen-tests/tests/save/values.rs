//! One type that has many of serde's shapes and attributes, each able to hold any other.

use ecs_core::prelude::*;
use fastrand::Rng;
use indexmap::IndexMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::net::IpAddr;
use std::num::NonZeroU16;

context!(pub Zoo);

macro_rules! data {
    ($($item:item)*) => {$(
        #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
        $item
    )*};
}
pub(crate) use data;

data! {
    #[derive(Component)]
    #[context(Zoo)]
    pub struct Held(pub Value);

    pub enum Value {
        Unit(()),
        Marker(Marker),
        Empty(Empty),
        Bool(bool),
        Small(i8, u8),
        Wide { signed: i64, unsigned: u64 },
        Huge(u128),
        Float(f32, f64),
        Char(char),
        Text(String),
        Address(IpAddr),
        Count(NonZeroU16),
        Id(ZooEntity),
        State(State),
        Markers(Vec<Marker>),
        Set(HashSet<u16>),
        Maybe(Option<Option<Box<Value>>>),
        Outcome(Box<Result<Value, Value>>),
        Newtype(Box<Newtype>),
        Single(Box<(Value,)>),
        Pair(Box<[Value; 2]>),
        List(Vec<Value>),
        ByNumber(BTreeMap<i32, Value>),
        ByPair(BTreeMap<(u8, bool), Value>),
        ByName(HashMap<String, Value>),
        Internal(Box<Internal>),
        Adjacent(Box<Adjacent>),
        Untagged(Box<Untagged>),
        TaggedStruct(Box<TaggedStruct>),
        Flat(Box<Flat>),
        FlatHash(FlatHash),
        FlatOrdered(FlatOrdered),
        FlatEnum(Box<FlatEnum>),
        Optional(Box<Optional>),
        Unwritten(Box<Unwritten>),
        Unread(Box<Unread>),
        Renamed(Box<Renamed>),
        Erased(Box<Erased<Value>>),
    }

    pub struct Marker;
    pub struct Empty {}
    pub struct Newtype(Value);

    pub enum State { Idle, #[serde(skip)] Debugging, Walking, Running }

    #[serde(tag = "kind")]
    pub enum Internal { Nothing, Fields { inner: Value }, Table(HashMap<String, Value>), Struct(Renamed) }

    #[serde(tag = "t", content = "c")]
    pub enum Adjacent { Nothing, One(Value), Two(u8, Value), Fields { inner: Value } }

    #[serde(untagged)]
    pub enum Untagged { State(State), Fields { inner: Value }, Two(bool, Value), Count(Option<u8>) }

    #[serde(tag = "type")]
    pub struct TaggedStruct { inner: Value }

    pub struct Flat { level: u8, #[serde(flatten)] rest: Renamed }
    pub struct FlatHash { level: u8, #[serde(flatten)] rest: HashMap<String, Value> }
    pub struct FlatOrdered { level: u8, #[serde(flatten)] rest: Ordered<Value> }
    pub struct FlatEnum { #[serde(flatten)] choice: Choice }
    pub enum Choice { Two(Vec<u8>, Value), Fields { set: HashSet<u8>, inner: Value } }

    pub struct Optional { #[serde(default, skip_serializing_if = "Option::is_none")] inner: Option<Value>, last: u8 }
    pub struct Unwritten { #[serde(default, skip_serializing)] cache: u8, inner: Value }
    pub struct Unread { #[serde(skip_deserializing)] total: u8, inner: Value }

    #[serde(rename_all = "camelCase")]
    pub struct Renamed { #[serde(alias = "old")] inner_value: Value, #[serde(skip)] cache: u8, last_one: i16 }
}

/// A map whose order counts.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Ordered<T>(pub IndexMap<String, T>);

impl<T: PartialEq> PartialEq for Ordered<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0.iter().eq(&other.0)
    }
}

/// Written as a trait object.
#[derive(Clone, Debug, PartialEq)]
pub struct Erased<T>(pub T);

impl<T: Serialize> Serialize for Erased<T> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        (&self.0 as &dyn erased_serde::Serialize).serialize(to)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Erased<T> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        T::deserialize(from).map(Self)
    }
}

fn state(random: &mut Rng) -> State {
    random.choice([State::Idle, State::Walking, State::Running]).unwrap()
}

fn leaf(random: &mut Rng) -> Value {
    let letters =
        ['a', '\r', '\n', '\'', '"', '\\', '\0', ')', '\u{feff}', '\u{fffd}', '\u{1f980}'];
    let floats = [0.0, -0.0, 0.1, 1.0, 1e-40, 1e30, f64::INFINITY, random.f64()];
    match random.u8(..16) {
        0 => Value::Unit(()),
        1 => Value::Marker(Marker),
        2 => Value::Empty(Empty {}),
        3 => Value::Bool(random.bool()),
        4 => Value::Small(random.i8(..), random.u8(..)),
        5 => Value::Wide { signed: random.i64(..), unsigned: random.u64(..) },
        6 => Value::Huge(random.u128(..) >> random.u32(..128)),
        7 => Value::Float(random.choice(floats).unwrap() as f32, random.choice(floats).unwrap()),
        8 => Value::Char(random.choice(letters).unwrap()),
        9 => Value::Text((0..random.u8(..4)).filter_map(|_| random.choice(letters)).collect()),
        10 => Value::Address(IpAddr::from(random.u32(..).to_be_bytes())),
        11 => Value::Count(NonZeroU16::new(random.u16(1..)).unwrap()),
        12 => Value::Id(ZooEntity::from_bits(random.u64(1 << 32..))),
        13 => Value::State(state(random)),
        14 => Value::Markers(vec![Marker; random.usize(..4)]),
        _ => Value::Set((0..random.u8(..5)).map(|_| random.u16(..300)).collect()),
    }
}

/// The same seed gives an equal value, whose hash maps have another order.
pub fn value(random: &mut Rng, depth: u32) -> Value {
    if depth == 0 || random.u8(..6) == 0 {
        return leaf(random);
    }
    let (kind, choice, number) = (random.u8(..22), random.u8(..4), random.u8(..));
    let state = state(random);
    let mut inner = || value(random, depth - 1);
    let keys = (0..choice).map(|at| number.wrapping_add(at).wrapping_mul(77));
    let names = keys.clone().map(|key| format!("k{key}"));
    let renamed = |inner_value| Renamed { inner_value, cache: 0, last_one: number.into() };
    match kind {
        0 => Value::Maybe((choice > 0).then(|| (choice > 1).then(|| inner().into()))),
        1 => Value::Outcome(Box::new(if choice > 1 { Ok(inner()) } else { Err(inner()) })),
        2 => Value::Newtype(Newtype(inner()).into()),
        3 => Value::Single((inner(),).into()),
        4 => Value::Pair([inner(), inner()].into()),
        5 => Value::List(keys.map(|_| inner()).collect()),
        6 => Value::ByNumber(keys.map(|key| (i32::from(key) - 99, inner())).collect()),
        7 => Value::ByPair(keys.map(|key| ((key, true), inner())).collect()),
        8 => Value::ByName(names.map(|name| (name, inner())).collect()),
        9 => Value::Internal(Box::new(match number % 4 {
            0 => Internal::Nothing,
            1 => Internal::Fields { inner: inner() },
            2 => Internal::Table(names.map(|name| (name, inner())).collect()),
            _ => Internal::Struct(renamed(inner())),
        })),
        10 => Value::Adjacent(Box::new(match choice {
            0 => Adjacent::Nothing,
            1 => Adjacent::One(inner()),
            2 => Adjacent::Two(number, inner()),
            _ => Adjacent::Fields { inner: inner() },
        })),
        11 => Value::Untagged(Box::new(match choice {
            0 => Untagged::State(state),
            1 => Untagged::Fields { inner: inner() },
            2 => Untagged::Two(true, inner()),
            _ => Untagged::Count(number.checked_sub(100)),
        })),
        12 => Value::TaggedStruct(TaggedStruct { inner: inner() }.into()),
        13 => Value::Flat(Flat { level: number, rest: renamed(inner()) }.into()),
        14 => Value::FlatHash(FlatHash { level: 1, rest: names.map(|at| (at, inner())).collect() }),
        15 => {
            let rest = Ordered(names.map(|name| (name, inner())).collect());
            Value::FlatOrdered(FlatOrdered { level: 2, rest })
        }
        16 => {
            let choice = match number % 2 {
                0 => Choice::Two(keys.collect(), inner()),
                _ => Choice::Fields { set: keys.collect(), inner: inner() },
            };
            Value::FlatEnum(FlatEnum { choice }.into())
        }
        17 => Value::Optional(Optional { inner: (choice > 1).then(inner), last: number }.into()),
        18 => Value::Unwritten(Unwritten { cache: 0, inner: inner() }.into()),
        19 => Value::Unread(Unread { total: 0, inner: inner() }.into()),
        20 => Value::Renamed(renamed(inner()).into()),
        _ => Value::Erased(Erased(inner()).into()),
    }
}

pub fn zoo(seed: u64) -> ZooContext {
    let (mut zoo, mut random) = (ZooContext::new(), Rng::with_seed(seed));
    for _ in 0..random.u8(1..=2) {
        zoo.create_entity().add_held(value(&mut random, 3));
    }
    zoo
}

pub fn held(zoo: &ecs_core::Store<Zoo>) -> BTreeMap<ZooEntity, Held> {
    zoo.query::<(ZooEntity, &Held)>().iter().map(|(id, held)| (id, held.clone())).collect()
}
