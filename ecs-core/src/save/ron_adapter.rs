//! Lets RON read types with `#[serde(tag)]`, `untagged` or `flatten` through type erasure.
//!
//! serde reads such values into a buffer first. RON fills that buffer properly only if it sees the
//! buffer's type, which erasure hides. So this adapter sits between the two, makes the buffer in
//! RON's sight, and passes on its content. Compiling RON's deserializer for each component would do
//! the same, and slow down every user's build.

use super::canonical::Target;
use super::draft::Source;
use super::value::Data;
use crate::storage::Column;
use serde::de::{self, DeserializeSeed, Deserializer, Error as _, Expected, Visitor};
use std::fmt;

type Name = &'static str;

/// How a component is read from RON. Text that is at hand gets a try in each, in this order.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum RonMode {
    /// Through the [`Adapter`].
    Adapted,
    /// As from any other format. An untagged struct may then be written with its name.
    Direct,
    /// The whole value through one buffer. A struct may then be written as a map.
    Buffered,
}

impl RonMode {
    pub fn next(self) -> Option<Self> {
        match self {
            Self::Adapted => Some(Self::Direct),
            Self::Direct => Some(Self::Buffered),
            Self::Buffered => None,
        }
    }
}

/// Appends one value to a column whose component is `Deserialize`, from any format.
pub(crate) fn read_component<'de, D: Deserializer<'de>>(
    from: D,
    column: &mut Column,
) -> Result<(), erased_serde::Error> {
    let source = Source::unconverted(column.info());
    match Target::of::<D::Error>() {
        Target::Ron => source.read_value(Adapter(from), column),
        _ => source.read_value(from, column),
    }
}

/// A deserializer, or anything that leads to one, whose nested values are adapted too.
pub(super) struct Adapter<T>(pub T);

fn through_buffer<'de, D: Deserializer<'de>, V: Visitor<'de>>(
    from: D,
    visitor: V,
) -> Result<V::Value, D::Error> {
    Data::buffer(from)?.reader(true).deserialize_any(visitor).map_err(D::Error::custom)
}

macro_rules! forward_requests {
    ($($method:ident($($argument:ident: $type:ty),*))*) => {$(
        fn $method<V: Visitor<'de>>(self, $($argument: $type,)* visitor: V) -> Result<V::Value, Self::Error> {
            self.0.$method($($argument,)* Adapter(visitor))
        }
    )*};
}

impl<'de, D: Deserializer<'de>> Deserializer<'de> for Adapter<D> {
    type Error = D::Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        // What a visitor expects is all that erasure keeps of it. This is serde's buffer.
        if (&visitor as &dyn Expected).to_string() == "any value" {
            return through_buffer(self.0, visitor);
        }
        self.0.deserialize_any(Adapter(visitor))
    }

    /// Keys and variants are not adapted, so this is the value of a tag, which RON has as a string.
    fn deserialize_identifier<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        through_buffer(self.0, visitor)
    }

    forward_requests! {
        deserialize_bool() deserialize_char() deserialize_f32() deserialize_f64()
        deserialize_i8() deserialize_i16() deserialize_i32() deserialize_i64() deserialize_i128()
        deserialize_u8() deserialize_u16() deserialize_u32() deserialize_u64() deserialize_u128()
        deserialize_str() deserialize_string() deserialize_bytes() deserialize_byte_buf()
        deserialize_unit() deserialize_option() deserialize_seq() deserialize_map()
        deserialize_ignored_any() deserialize_tuple(len: usize)
        deserialize_unit_struct(name: Name) deserialize_newtype_struct(name: Name)
        deserialize_tuple_struct(name: Name, len: usize)
        deserialize_struct(name: Name, fields: &'static [Name])
        deserialize_enum(name: Name, variants: &'static [Name])
    }
}

macro_rules! forward_leaves {
    ($($method:ident($($value:ident: $type:ty)?))*) => {$(
        fn $method<E: de::Error>(self, $($value: $type)?) -> Result<V::Value, E> {
            self.0.$method($($value)?)
        }
    )*};
}

macro_rules! adapt_visits {
    ($($method:ident($source:ident))*) => {$(
        fn $method<A: de::$source<'de>>(self, from: A) -> Result<V::Value, A::Error> {
            self.0.$method(Adapter(from))
        }
    )*};
}

impl<'de, V: Visitor<'de>> Visitor<'de> for Adapter<V> {
    type Value = V::Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.expecting(f)
    }

    forward_leaves! {
        visit_unit() visit_none() visit_bool(value: bool) visit_char(value: char)
        visit_i8(value: i8) visit_i16(value: i16) visit_i32(value: i32) visit_i64(value: i64)
        visit_u8(value: u8) visit_u16(value: u16) visit_u32(value: u32) visit_u64(value: u64)
        visit_i128(value: i128) visit_u128(value: u128) visit_f32(value: f32) visit_f64(value: f64)
        visit_str(value: &str) visit_borrowed_str(value: &'de str) visit_string(value: String)
        visit_bytes(value: &[u8]) visit_borrowed_bytes(value: &'de [u8])
        visit_byte_buf(value: Vec<u8>)
    }

    adapt_visits! {
        visit_some(Deserializer) visit_newtype_struct(Deserializer)
        visit_seq(SeqAccess) visit_map(MapAccess) visit_enum(EnumAccess)
    }
}

impl<'de, T: DeserializeSeed<'de>> DeserializeSeed<'de> for Adapter<T> {
    type Value = T::Value;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<T::Value, D::Error> {
        self.0.deserialize(Adapter(from))
    }
}

impl<'de, A: de::SeqAccess<'de>> de::SeqAccess<'de> for Adapter<A> {
    type Error = A::Error;

    fn next_element_seed<T: DeserializeSeed<'de>>(
        &mut self,
        seed: T,
    ) -> Result<Option<T::Value>, A::Error> {
        self.0.next_element_seed(Adapter(seed))
    }
}

impl<'de, A: de::MapAccess<'de>> de::MapAccess<'de> for Adapter<A> {
    type Error = A::Error;

    fn next_key_seed<K: DeserializeSeed<'de>>(
        &mut self,
        seed: K,
    ) -> Result<Option<K::Value>, A::Error> {
        self.0.next_key_seed(seed)
    }

    fn next_value_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<T::Value, A::Error> {
        self.0.next_value_seed(Adapter(seed))
    }
}

impl<'de, A: de::EnumAccess<'de>> de::EnumAccess<'de> for Adapter<A> {
    type Error = A::Error;
    type Variant = Adapter<A::Variant>;

    fn variant_seed<T: DeserializeSeed<'de>>(
        self,
        seed: T,
    ) -> Result<(T::Value, Self::Variant), A::Error> {
        self.0.variant_seed(seed).map(|(variant, content)| (variant, Adapter(content)))
    }
}

impl<'de, A: de::VariantAccess<'de>> de::VariantAccess<'de> for Adapter<A> {
    type Error = A::Error;

    fn unit_variant(self) -> Result<(), A::Error> {
        self.0.unit_variant()
    }

    fn newtype_variant_seed<T: DeserializeSeed<'de>>(self, seed: T) -> Result<T::Value, A::Error> {
        self.0.newtype_variant_seed(Adapter(seed))
    }

    forward_requests!(tuple_variant(len: usize) struct_variant(fields: &'static [Name]));
}
