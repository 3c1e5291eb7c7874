//! A value that describes itself: JSON's model, with options, bytes, any float and any key.

use super::{Named, Node, Style};
use serde::de::{self, Deserializer, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::fmt;

/// Its postcard is part of the save format, so the variants keep their order and their types.
#[derive(Serialize, Deserialize)]
pub(in crate::save) enum Data<'a> {
    Unit,
    None,
    Some(#[serde(borrow)] Box<Data<'a>>),
    Bool(bool),
    U64(u64),
    I64(i64),
    U128(u128),
    I128(i128),
    F32(f32),
    F64(f64),
    Char(char),
    Str(#[serde(borrow)] Cow<'a, str>),
    Bytes(#[serde(borrow)] Cow<'a, [u8]>),
    Seq(Vec<Data<'a>>),
    Map(Vec<(Data<'a>, Data<'a>)>),
}

impl<'a> From<&'a Node> for Data<'a> {
    fn from(node: &'a Node) -> Self {
        match *node {
            Node::Bool(value) => Self::Bool(value),
            Node::I8(value) => Self::I64(value.into()),
            Node::I16(value) => Self::I64(value.into()),
            Node::I32(value) => Self::I64(value.into()),
            Node::I64(value) => Self::I64(value),
            Node::I128(value) => value.try_into().map_or(Self::I128(value), Self::I64),
            Node::U8(value) => Self::U64(value.into()),
            Node::U16(value) => Self::U64(value.into()),
            Node::U32(value) => Self::U64(value.into()),
            Node::U64(value) => Self::U64(value),
            Node::U128(value) => value.try_into().map_or(Self::U128(value), Self::U64),
            Node::F32(value) => Self::F32(value.0),
            Node::F64(value) => Self::F64(value.0),
            Node::Char(value) => Self::Char(value),
            Node::Str(ref value) => Self::Str(value.into()),
            Node::Bytes(ref value) => Self::Bytes(value.into()),
            Node::Unit => Self::Unit,
            Node::None => Self::None,
            Node::Some(ref value) => Self::Some(Box::new(Self::from(&**value))),
            Node::Tuple(_) | Node::Seq(_) => {
                Self::Seq(node.children().iter().map(Self::from).collect())
            }
            Node::Map(ref map) => {
                let entries = map.items.iter().map(Node::children);
                Self::Map(entries.map(|entry| ((&entry[0]).into(), (&entry[1]).into())).collect())
            }
            Node::Named(ref named) => Self::of_named(named),
        }
    }
}

impl<'a> Data<'a> {
    /// Structs and variants take the forms that they have in JSON, which serde's buffers expect.
    fn of_named(named: &'a Named) -> Self {
        let fields = named.fields.iter().map(Self::from);
        let content = match &named.style {
            Style::Unit => Self::Unit,
            Style::Newtype => Self::from(&named.fields[0]),
            Style::Tuple => Self::Seq(fields.collect()),
            Style::Struct(keys) => {
                let keys = keys.iter().filter(|key| key.1).map(|key| Self::Str(key.0.into()));
                Self::Map(keys.zip(fields).collect())
            }
        };
        match named.variant {
            None => content,
            Some((_, variant)) if named.style == Style::Unit => Self::Str(variant.into()),
            Some((_, variant)) => Self::Map(vec![(Self::Str(variant.into()), content)]),
        }
    }

    /// A copy that borrows nothing.
    pub fn to_static(&self) -> Data<'static> {
        match *self {
            Self::Unit => Data::Unit,
            Self::None => Data::None,
            Self::Some(ref value) => Data::Some(Box::new(value.to_static())),
            Self::Bool(value) => Data::Bool(value),
            Self::U64(value) => Data::U64(value),
            Self::I64(value) => Data::I64(value),
            Self::U128(value) => Data::U128(value),
            Self::I128(value) => Data::I128(value),
            Self::F32(value) => Data::F32(value),
            Self::F64(value) => Data::F64(value),
            Self::Char(value) => Data::Char(value),
            Self::Str(ref text) => Data::Str(text.to_string().into()),
            Self::Bytes(ref bytes) => Data::Bytes(bytes.to_vec().into()),
            Self::Seq(ref items) => Data::Seq(items.iter().map(Self::to_static).collect()),
            Self::Map(ref entries) => {
                Data::Map(entries.iter().map(|at| (at.0.to_static(), at.1.to_static())).collect())
            }
        }
    }

    /// The text of a string.
    pub fn as_str(&self) -> Option<&str> {
        if let Self::Str(text) = self { Some(text) } else { None }
    }

    /// Whether a map anywhere in it has this key.
    pub fn has_key(&self, key: &str) -> bool {
        match self {
            Self::Some(value) => value.has_key(key),
            Self::Seq(items) => items.iter().any(|item| item.has_key(key)),
            Self::Map(entries) => {
                entries.iter().any(|at| at.0.as_str() == Some(key) || at.1.has_key(key))
            }
            _ => false,
        }
    }

    /// Reads whatever comes next into the buffer that serde uses for tags and `flatten`, and from
    /// there into a `Data`. RON tells variants from structs only when it sees that buffer's type.
    pub fn buffer<D: Deserializer<'a>>(from: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(untagged)]
        enum Buffer<'a> {
            Only(#[serde(borrow)] Any<'a>),
        }

        Buffer::deserialize(from).map(|Buffer::Only(Any(data))| data)
    }
}

/// A `Data` that is read from a format which describes itself, not from its own postcard.
struct Any<'a>(Data<'a>);

impl<'de: 'a, 'a> Deserialize<'de> for Any<'a> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_any(AnyVisitor).map(Any)
    }
}

struct AnyVisitor;

macro_rules! leaves {
    ($($method:ident($type:ty) $data:expr;)*) => {$(
        fn $method<E: de::Error>(self, value: $type) -> Result<Data<'de>, E> {
            Ok($data(value.into()))
        }
    )*};
}

impl<'de> Visitor<'de> for AnyVisitor {
    type Value = Data<'de>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value")
    }

    leaves! {
        visit_bool(bool) Data::Bool; visit_char(char) Data::Char;
        visit_u64(u64) Data::U64; visit_i64(i64) Data::I64;
        visit_u128(u128) Data::U128; visit_i128(i128) Data::I128;
        visit_f32(f32) Data::F32; visit_f64(f64) Data::F64;
        visit_borrowed_str(&'de str) Data::Str; visit_str(&str) |text: String| Data::Str(text.into());
        visit_borrowed_bytes(&'de [u8]) Data::Bytes;
        visit_bytes(&[u8]) |bytes: Vec<u8>| Data::Bytes(bytes.into());
    }

    fn visit_unit<E>(self) -> Result<Data<'de>, E> {
        Ok(Data::Unit)
    }

    fn visit_none<E>(self) -> Result<Data<'de>, E> {
        Ok(Data::None)
    }

    fn visit_some<D: Deserializer<'de>>(self, from: D) -> Result<Data<'de>, D::Error> {
        from.deserialize_any(self).map(|value| Data::Some(Box::new(value)))
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, from: D) -> Result<Data<'de>, D::Error> {
        from.deserialize_any(self)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut from: A) -> Result<Data<'de>, A::Error> {
        let mut items = Vec::new();
        while let Some(Any(item)) = from.next_element()? {
            items.push(item);
        }
        Ok(Data::Seq(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut from: A) -> Result<Data<'de>, A::Error> {
        let mut entries = Vec::new();
        while let Some((Any(key), Any(value))) = from.next_entry()? {
            entries.push((key, value));
        }
        Ok(Data::Map(entries))
    }
}
