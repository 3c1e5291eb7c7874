//! The deserializer that reads from a [`Data`].

use super::{Data, Error};
use serde::de::value::{MapAccessDeserializer, MapDeserializer, SeqDeserializer, StrDeserializer};
use serde::de::{Deserializer, IntoDeserializer, Visitor};
use std::borrow::Cow;

/// How many options in a row may be present without a `Some`. A type that holds an option of
/// itself would otherwise recurse without end.
const MAX_IMPLICIT_SOME: u8 = 8;

#[derive(Clone, Copy)]
pub(in crate::save) struct Reader<'a, 'de> {
    data: &'a Data<'de>,
    is_readable: bool,
    implicit_some: u8,
}

impl<'de> Data<'de> {
    /// `is_readable` must be what the serializer answered to `is_human_readable`.
    pub fn reader(&self, is_readable: bool) -> Reader<'_, 'de> {
        Reader { data: self, is_readable, implicit_some: 0 }
    }
}

impl<'a, 'de> Reader<'a, 'de> {
    fn entries(
        self,
        entries: &'a [(Data<'de>, Data<'de>)],
    ) -> MapDeserializer<'de, impl Iterator<Item = (Self, Self)>, Error> {
        let reader = move |data: &'a Data<'de>| data.reader(self.is_readable);
        MapDeserializer::new(entries.iter().map(move |(key, value)| (reader(key), reader(value))))
    }
}

impl<'de> IntoDeserializer<'de> for Reader<'_, 'de> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'de> Deserializer<'de> for Reader<'_, 'de> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match *self.data {
            Data::Unit => visitor.visit_unit(),
            Data::None => visitor.visit_none(),
            Data::Some(ref value) => visitor.visit_some(value.reader(self.is_readable)),
            Data::Bool(value) => visitor.visit_bool(value),
            Data::U64(value) => visitor.visit_u64(value),
            Data::I64(value) => visitor.visit_i64(value),
            Data::U128(value) => visitor.visit_u128(value),
            Data::I128(value) => visitor.visit_i128(value),
            Data::F32(value) => visitor.visit_f32(value),
            Data::F64(value) => visitor.visit_f64(value),
            Data::Char(value) => visitor.visit_char(value),
            Data::Str(Cow::Borrowed(text)) => visitor.visit_borrowed_str(text),
            Data::Str(Cow::Owned(ref text)) => visitor.visit_str(text),
            Data::Bytes(Cow::Borrowed(bytes)) => visitor.visit_borrowed_bytes(bytes),
            Data::Bytes(Cow::Owned(ref bytes)) => visitor.visit_bytes(bytes),
            Data::Seq(ref items) => {
                let items = items.iter().map(|item| item.reader(self.is_readable));
                SeqDeserializer::new(items).deserialize_any(visitor)
            }
            Data::Map(ref entries) => self.entries(entries).deserialize_any(visitor),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.data {
            Data::Unit | Data::None | Data::Some(_) => self.deserialize_any(visitor),
            _ if self.implicit_some == MAX_IMPLICIT_SOME => self.deserialize_any(visitor),
            _ => visitor.visit_some(Self { implicit_some: self.implicit_some + 1, ..self }),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        match self.data {
            Data::Str(variant) => visitor.visit_enum(StrDeserializer::new(variant)),
            Data::Map(entries) if entries.len() == 1 => {
                visitor.visit_enum(MapAccessDeserializer::new(self.entries(entries)))
            }
            _ => self.deserialize_any(visitor),
        }
    }

    fn is_human_readable(&self) -> bool {
        self.is_readable
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf
        unit unit_struct seq tuple tuple_struct map struct identifier ignored_any
    }
}
