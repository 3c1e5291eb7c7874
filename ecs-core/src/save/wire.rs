//! Reads postcard that may be damaged.
//!
//! postcard decodes each number and string. Its own deserializer is not used for the rest, since
//! it recurses without limit, believes any length, and drops the messages of errors.

use super::{MAX_DEPTH, SaveError, SaveErrorKind};
use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, IntoDeserializer, Visitor};
use std::fmt::Display;

/// How many more items than bytes there may be, since `()` takes none.
const EMPTY_ITEMS: usize = 1 << 16;

/// The writer checks only types that need a drop, so plain data may lie a little deeper.
const LEVELS: u32 = MAX_DEPTH + 17;

#[derive(Clone)]
pub(crate) struct Wire<'de> {
    rest: &'de [u8],
    /// How many more items all sequences and maps together may claim.
    items: usize,
    /// How many more levels a value may nest.
    levels: u32,
}

type Result<T> = std::result::Result<T, SaveError>;

impl de::Error for SaveError {
    fn custom<T: Display>(cause: T) -> Self {
        Self::invalid(cause)
    }
}

#[cold]
fn cut_off() -> SaveError {
    SaveError::new(SaveErrorKind::CutOff, "the data ends too soon")
}

#[cold]
fn refusal(error: &postcard::Error) -> SaveError {
    SaveError::invalid(match error {
        postcard::Error::DeserializeUnexpectedEnd => return cut_off(),
        postcard::Error::DeserializeBadVarint => "a number is too large for its type",
        postcard::Error::DeserializeBadBool => "a `bool` or an `Option` is neither 0 nor 1",
        postcard::Error::DeserializeBadChar => "a `char` is not one character of UTF-8",
        postcard::Error::DeserializeBadUtf8 => "a string is not UTF-8",
        other => return SaveError::invalid(other),
    })
}

impl<'de> Wire<'de> {
    pub fn new(bytes: &'de [u8]) -> Self {
        Self { rest: bytes, items: bytes.len().saturating_add(EMPTY_ITEMS), levels: LEVELS }
    }

    /// For values that describe themselves, in which each level is an enum around a collection.
    pub fn described(bytes: &'de [u8]) -> Self {
        Self { levels: 2 * LEVELS, ..Self::new(bytes) }
    }

    #[inline]
    pub fn rest(&self) -> &'de [u8] {
        self.rest
    }

    #[inline(always)]
    pub fn take<T: Deserialize<'de>>(&mut self) -> Result<T> {
        match postcard::take_from_bytes(self.rest) {
            Ok((value, rest)) => {
                self.rest = rest;
                Ok(value)
            }
            Err(error) => Err(refusal(&error)),
        }
    }

    /// Less code than `take`, so that the reader of a vector of floats is inlined.
    #[inline(always)]
    fn take_array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let array;
        (array, self.rest) = self.rest.split_first_chunk().ok_or_else(cut_off)?;
        Ok(*array)
    }

    /// The length of a sequence or a map.
    #[inline]
    pub fn count(&mut self) -> Result<usize> {
        let count = self.take()?;
        self.items = self.items.checked_sub(count).ok_or_else(|| {
            let cause = format!("the data ends too soon for the {count} items that it claims");
            SaveError::new(SaveErrorKind::CutOff, cause)
        })?;
        Ok(count)
    }

    #[inline]
    fn items(&mut self) -> Result<Items<'_, 'de>> {
        Ok(Items { left: self.count()?, wire: self })
    }

    #[inline(always)]
    pub fn descend(&mut self) -> Result<()> {
        self.levels = self.levels.checked_sub(1).ok_or_else(too_deep)?;
        Ok(())
    }

    #[inline(always)]
    pub fn ascend(&mut self) {
        self.levels += 1;
    }

    /// Surrounds each kind of value through which a type can hold itself.
    #[inline(always)]
    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.descend()?;
        let value = read(self);
        self.ascend();
        value
    }
}

#[cold]
fn too_deep() -> SaveError {
    SaveError::new(SaveErrorKind::TooLarge, format_args!("it nests more than {MAX_DEPTH} deep"))
}

macro_rules! leaves {
    ($($method:ident $visit:ident)*) => {$(
        #[inline(always)]
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            visitor.$visit(self.take()?)
        }
    )*};
}

type Name = &'static str;

impl<'de> Deserializer<'de> for &mut Wire<'de> {
    type Error = SaveError;

    leaves! {
        deserialize_bool visit_bool deserialize_char visit_char
        deserialize_i8 visit_i8 deserialize_i16 visit_i16 deserialize_i32 visit_i32
        deserialize_i64 visit_i64 deserialize_i128 visit_i128
        deserialize_u8 visit_u8 deserialize_u16 visit_u16 deserialize_u32 visit_u32
        deserialize_u64 visit_u64 deserialize_u128 visit_u128
        deserialize_str visit_borrowed_str deserialize_string visit_borrowed_str
        deserialize_bytes visit_borrowed_bytes deserialize_byte_buf visit_borrowed_bytes
    }

    serde::forward_to_deserialize_any!(identifier ignored_any);

    #[inline(always)]
    fn deserialize_f32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_f32(f32::from_le_bytes(self.take_array()?))
    }

    #[inline(always)]
    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_f64(f64::from_le_bytes(self.take_array()?))
    }

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value> {
        Err(SaveError::new(
            SaveErrorKind::Unsupported,
            "its type needs values that describe themselves, as `#[serde(untagged)]` and \
             `#[serde(tag)]` do, and the save has plain postcard: it was made `unchecked`, or \
             before the type changed",
        ))
    }

    #[inline]
    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if self.take()? {
            self.nested(|wire| visitor.visit_some(wire))
        } else {
            visitor.visit_none()
        }
    }

    #[inline]
    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_unit()
    }

    #[inline]
    fn deserialize_unit_struct<V: Visitor<'de>>(self, _: Name, visitor: V) -> Result<V::Value> {
        visitor.visit_unit()
    }

    #[inline(always)]
    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: Name, visitor: V) -> Result<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    #[inline]
    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.nested(|wire| visitor.visit_seq(wire.items()?))
    }

    #[inline]
    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.nested(|wire| visitor.visit_map(wire.items()?))
    }

    #[inline(always)]
    fn deserialize_tuple<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value> {
        visitor.visit_seq(Items { wire: self, left: len })
    }

    #[inline(always)]
    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: Name,
        len: usize,
        visitor: V,
    ) -> Result<V::Value> {
        self.deserialize_tuple(len, visitor)
    }

    #[inline(always)]
    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: Name,
        fields: &'static [Name],
        visitor: V,
    ) -> Result<V::Value> {
        self.deserialize_tuple(fields.len(), visitor)
    }

    #[inline]
    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: Name,
        _: &'static [Name],
        visitor: V,
    ) -> Result<V::Value> {
        self.nested(|wire| visitor.visit_enum(wire))
    }

    #[inline(always)]
    fn is_human_readable(&self) -> bool {
        false
    }
}

struct Items<'a, 'de> {
    wire: &'a mut Wire<'de>,
    left: usize,
}

impl<'de> de::SeqAccess<'de> for Items<'_, 'de> {
    type Error = SaveError;

    #[inline(always)]
    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<Option<T::Value>> {
        if self.left == 0 {
            return Ok(None);
        }
        self.left -= 1;
        seed.deserialize(&mut *self.wire).map(Some)
    }

    #[inline]
    fn size_hint(&self) -> Option<usize> {
        Some(self.left.min(self.wire.rest.len()))
    }
}

impl<'de> de::MapAccess<'de> for Items<'_, 'de> {
    type Error = SaveError;

    #[inline]
    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>> {
        de::SeqAccess::next_element_seed(self, seed)
    }

    #[inline]
    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value> {
        seed.deserialize(&mut *self.wire)
    }

    #[inline]
    fn size_hint(&self) -> Option<usize> {
        de::SeqAccess::size_hint(self)
    }
}

impl<'de> de::EnumAccess<'de> for &mut Wire<'de> {
    type Error = SaveError;
    type Variant = Self;

    #[inline]
    fn variant_seed<V: DeserializeSeed<'de>>(self, seed: V) -> Result<(V::Value, Self)> {
        let index = IntoDeserializer::<SaveError>::into_deserializer(self.take::<u32>()?);
        Ok((seed.deserialize(index)?, self))
    }
}

impl<'de> de::VariantAccess<'de> for &mut Wire<'de> {
    type Error = SaveError;

    #[inline]
    fn unit_variant(self) -> Result<()> {
        Ok(())
    }

    #[inline]
    fn newtype_variant_seed<T: DeserializeSeed<'de>>(self, seed: T) -> Result<T::Value> {
        seed.deserialize(self)
    }

    #[inline]
    fn tuple_variant<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value> {
        self.deserialize_tuple(len, visitor)
    }

    #[inline]
    fn struct_variant<V: Visitor<'de>>(
        self,
        fields: &'static [Name],
        visitor: V,
    ) -> Result<V::Value> {
        self.deserialize_tuple(fields.len(), visitor)
    }
}
