//! The deserializer that compares what a type asks for with the shape that was saved.

use super::{Kind, Part, Shape};
use crate::save::SaveError;
use crate::save::draft::Source;
use crate::save::id::ID_NAME;
use crate::save::wire::Wire;
use crate::storage::Column;
use serde::de::value::{StrDeserializer, U32Deserializer};
use serde::de::{self, DeserializeSeed, Deserializer, Visitor};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::ops::Range;

type Name = &'static str;
type Result<T = ()> = std::result::Result<T, SaveError>;

/// What stays the same, or adds up, while one sample is read.
struct Sample<'de> {
    wire: Wire<'de>,
    parts: &'de [Part<'de>],
    /// Which of the type's variants each saved name has led to, in the order of reading.
    variants: Vec<u64>,
    /// Whether some name has led to a variant that seems to have another index now.
    is_in_doubt: bool,
    /// In a second reading, how many of `variants` the saved indices have led to as well.
    confirmed: Option<usize>,
}

impl Shape<'_> {
    /// Appends the values at `positions`, and refuses a type that would misread any of the column.
    pub(in crate::save) fn read<'de>(
        &'de self,
        source: Source<'_>,
        from: &mut Wire<'de>,
        positions: Range<usize>,
        to: &mut Column,
    ) -> Result {
        let mut next = positions.start;
        let first = self.samples.partition_point(|&sample| (sample as usize) < next);
        for sample in self.samples[first..].iter().map(|&sample| sample as usize) {
            if !(next..positions.end).contains(&sample) {
                break;
            }
            source.read_column(from, sample - next, to)?;
            self.read_sample(source, from, to)?;
            next = sample + 1;
        }
        source.read_column(from, positions.end - next, to)
    }

    /// A sample's variants are read by name, and all other values' by index, so the two must agree.
    /// The list of names that serde gives cannot tell, since aliases shift the positions in it.
    fn read_sample<'de>(
        &'de self,
        source: Source<'_>,
        from: &mut Wire<'de>,
        to: &mut Column,
    ) -> Result {
        let (wire, parts, part) = (from.clone(), &self.parts[..], self.parts.first());
        let mut sample =
            Sample { wire, parts, variants: Vec::new(), is_in_doubt: false, confirmed: None };
        source.read_sample(Checker { sample: &mut sample, part }, to)?;
        let start = std::mem::replace(from, sample.wire.clone());
        if sample.is_in_doubt {
            (sample.wire, sample.confirmed) = (start, Some(0));
            let again = &mut Column::new(to.info());
            source
                .read_sample(Checker { sample: &mut sample, part }, again)
                .inspect_err(|_| _ = to.pop())?;
        }
        Ok(())
    }
}

/// Reads one part of a sample. Without a part, it accepts any type.
pub(crate) struct Checker<'a, 'de> {
    sample: &'a mut Sample<'de>,
    part: Option<&'de Part<'de>>,
}

#[cold]
fn changed(saved: Kind, now: impl std::fmt::Display) -> SaveError {
    SaveError::invalid(format_args!("the save has {saved} where the type now has {now}"))
}

impl<'de> Sample<'de> {
    fn child(&self, of: Option<&'de Part<'de>>, key: u32) -> Option<(&'de str, &'de Part<'de>)> {
        let child = &of?.children[of?.find(key).ok()?];
        Some((&child.name, self.parts.get(child.part as usize)?))
    }
}

impl<'a, 'de> Checker<'a, 'de> {
    /// Requires one of `kinds`. A struct of one field counts as that field.
    fn expect(&mut self, kinds: &[Kind]) -> Result {
        // The bound stops at a damaged shape in which such a struct is its own field.
        for _ in 0..32 {
            match self.part.map(|part| part.kind) {
                Some(kind) if kinds.contains(&kind) => return Ok(()),
                Some(Kind::Fields(1)) => self.part = self.sample.child(self.part, 0).map(|at| at.1),
                Some(Kind::Any) | None => break,
                Some(saved) => return Err(changed(saved, kinds[0])),
            }
        }
        self.part = None;
        Ok(())
    }

    fn child(&mut self, key: u32) -> Checker<'_, 'de> {
        let part = self.sample.child(self.part, key).map(|child| child.1);
        Checker { sample: self.sample, part }
    }

    fn nested<T>(
        mut self,
        kind: Kind,
        read: impl FnOnce(Checker<'_, 'de>) -> Result<T>,
    ) -> Result<T> {
        self.expect(&[kind])?;
        self.sample.wire.descend()?;
        let value = read(Checker { sample: self.sample, part: self.part })?;
        self.sample.wire.ascend();
        Ok(value)
    }

    fn items(self) -> Result<Children<'a, 'de>> {
        let len = self.sample.wire.count()?;
        Ok(Children { of: self, len, read: 0, keys: Keys::Item })
    }

    /// `len` counts a struct's aliases too, and so may be more than the fields that it reads.
    fn open_fields(mut self, len: usize, names: &[Name]) -> Result<Children<'a, 'de>> {
        let (len, keys) = match self.part.map(|part| (part, part.kind)) {
            Some((_, Kind::Any)) | None => {
                self.part = None;
                (len, Keys::Position)
            }
            _ if len == 0 => self.expect(&[Kind::Unit]).map(|()| (0, Keys::Position))?,
            Some((part, Kind::Fields(saved))) if len > 1 || saved == 1 => {
                if len < saved as usize || (len > saved as usize && names.is_empty()) {
                    return Err(changed(part.kind, Kind::Fields(len as u32)));
                }
                check_order(part, names, len - saved as usize)?;
                (saved as usize, Keys::Position)
            }
            Some((_, saved)) if len > 1 && names.is_empty() => {
                return Err(changed(saved, Kind::Fields(len as u32)));
            }
            Some(_) => (1, Keys::Wrapper),
        };
        Ok(Children { of: self, len, read: 0, keys })
    }

    fn fields<V: Visitor<'de>>(self, len: usize, names: &[Name], visitor: V) -> Result<V::Value> {
        let mut fields = self.open_fields(len, names)?;
        let value = visitor.visit_seq(&mut fields)?;
        match fields.of.part {
            Some(part) if fields.read < fields.len => Err(changed(part.kind, "fewer fields")),
            _ => Ok(value),
        }
    }
}

/// Refuses a struct in which a saved field has moved. A name that has gone was renamed.
fn check_order(saved: &Part<'_>, names: &[Name], aliases: usize) -> Result {
    let mut next = 0;
    for field in &saved.children {
        let Some(now) = names.iter().position(|name| *name == field.name) else { continue };
        let was = field.key as usize;
        if now < was.max(next) || now > was.saturating_add(aliases) {
            return Err(SaveError::invalid(format_args!("the field `{}` has moved", field.name)));
        }
        next = now + 1;
    }
    Ok(())
}

macro_rules! leaves {
    ($([$($kind:ident)*]: $($method:ident)*;)*) => {
        $(leaves!(@each &[$(Kind::$kind),*], $($method)*);)*
    };
    (@each $kinds:expr, $($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value> {
            self.expect($kinds)?;
            self.sample.wire.$method(visitor)
        }
    )*};
}

impl<'de> Deserializer<'de> for Checker<'_, 'de> {
    type Error = SaveError;

    leaves! {
        [Unit]: deserialize_unit;
        [Bool]: deserialize_bool;
        [U8]: deserialize_u8;
        [I8]: deserialize_i8;
        [Unsigned]: deserialize_u16 deserialize_u32 deserialize_u64 deserialize_u128;
        [Signed]: deserialize_i16 deserialize_i32 deserialize_i64 deserialize_i128;
        [F32]: deserialize_f32;
        [F64]: deserialize_f64;
        [Text Bytes]: deserialize_char deserialize_str deserialize_string;
        [Bytes Text]: deserialize_bytes deserialize_byte_buf;
    }

    serde::forward_to_deserialize_any!(identifier ignored_any);

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.sample.wire.deserialize_any(visitor)
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(self, _: Name, visitor: V) -> Result<V::Value> {
        self.deserialize_unit(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value> {
        self.expect(&[Kind::Option])?;
        match self.sample.wire.take()? {
            true => self.nested(Kind::Option, |mut some| visitor.visit_some(some.child(0))),
            false => visitor.visit_none(),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        mut self,
        name: Name,
        visitor: V,
    ) -> Result<V::Value> {
        if name == ID_NAME {
            self.expect(&[Kind::EntityId])?;
            self.part = None;
        }
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.nested(Kind::Seq, |seq| visitor.visit_seq(&mut seq.items()?))
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.nested(Kind::Map, |map| visitor.visit_map(&mut map.items()?))
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value> {
        self.fields(len, &[], visitor)
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: Name,
        len: usize,
        visitor: V,
    ) -> Result<V::Value> {
        self.fields(len, &[], visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: Name,
        names: &'static [Name],
        visitor: V,
    ) -> Result<V::Value> {
        self.fields(names.len(), names, visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: Name,
        names: &'static [Name],
        visitor: V,
    ) -> Result<V::Value> {
        self.nested(Kind::Enum, |of| visitor.visit_enum(Variants { of, names }))
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}

/// How the children of a part are found in its shape.
#[derive(Clone, Copy, PartialEq)]
enum Keys {
    Item,
    Position,
    /// The type has gained a struct of one field around what was saved.
    Wrapper,
}

struct Children<'a, 'de> {
    of: Checker<'a, 'de>,
    len: usize,
    read: usize,
    keys: Keys,
}

impl<'de> Children<'_, 'de> {
    fn next(&mut self) -> Result<Option<Checker<'_, 'de>>> {
        if self.read == self.len {
            return match self.of.part.filter(|_| self.keys != Keys::Item && self.len > 0) {
                Some(part) => Err(changed(part.kind, "more fields")),
                None => Ok(None),
            };
        }
        self.read += 1;
        Ok(Some(match self.keys {
            Keys::Item => self.of.child(0),
            Keys::Position => self.of.child(self.read as u32 - 1),
            Keys::Wrapper => Checker { sample: self.of.sample, part: self.of.part },
        }))
    }
}

impl<'de> de::SeqAccess<'de> for Children<'_, 'de> {
    type Error = SaveError;

    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<Option<T::Value>> {
        self.next()?.map(|child| seed.deserialize(child)).transpose()
    }

    fn size_hint(&self) -> Option<usize> {
        Some((self.len - self.read).min(self.of.sample.wire.rest().len()))
    }
}

impl<'de> de::MapAccess<'de> for Children<'_, 'de> {
    type Error = SaveError;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>> {
        de::SeqAccess::next_element_seed(self, seed)
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value> {
        seed.deserialize(self.of.child(1))
    }

    fn size_hint(&self) -> Option<usize> {
        de::SeqAccess::size_hint(self)
    }
}

struct Variants<'a, 'de> {
    of: Checker<'a, 'de>,
    names: &'static [Name],
}

#[cold]
fn moved(variant: &str) -> SaveError {
    SaveError::invalid(format_args!("the variant `{variant}` has moved"))
}

#[cold]
fn no_such_variant(name: &str) -> SaveError {
    SaveError::invalid(format_args!(
        "the type no longer has the variant `{name}` (if it was renamed, give it that as a \
         `#[serde(alias)]`)"
    ))
}

impl Sample<'_> {
    /// Notes which variant was read, or in a second reading compares it.
    fn note_variant<T>(&mut self, variant: &T, index: u32, name: &str) -> Result {
        let hasher = BuildHasherDefault::<DefaultHasher>::new();
        let variant = hasher.hash_one(std::mem::discriminant(variant));
        let Some(count) = &mut self.confirmed else {
            // Derived code identifies a variant by an enum whose discriminant is the index. If
            // that ever fails to hold, it costs a second reading and nothing else.
            self.is_in_doubt |= variant != hasher.hash_one(index as isize);
            self.variants.push(variant);
            return Ok(());
        };
        *count += 1;
        if self.variants.get(*count - 1) != Some(&variant) { Err(moved(name)) } else { Ok(()) }
    }
}

impl<'a, 'de> de::EnumAccess<'de> for Variants<'a, 'de> {
    type Error = SaveError;
    type Variant = Checker<'a, 'de>;

    fn variant_seed<V: DeserializeSeed<'de>>(self, seed: V) -> Result<(V::Value, Self::Variant)> {
        let Checker { sample, part } = self.of;
        let index = sample.wire.take()?;
        let saved = sample.child(part, index);
        let variant = match saved {
            Some((name, _)) if !self.names.contains(&name) => return Err(no_such_variant(name)),
            Some((name, _)) if sample.confirmed.is_none() => {
                seed.deserialize(StrDeserializer::<SaveError>::new(name))?
            }
            Some((name, _)) => seed
                .deserialize(U32Deserializer::<SaveError>::new(index))
                .map_err(|_| moved(name))?,
            None => seed.deserialize(U32Deserializer::<SaveError>::new(index))?,
        };
        if let Some((name, _)) = saved {
            sample.note_variant(&variant, index, name)?;
        }
        Ok((variant, Checker { sample, part: saved.map(|saved| saved.1) }))
    }
}

impl<'de> de::VariantAccess<'de> for Checker<'_, 'de> {
    type Error = SaveError;

    fn unit_variant(mut self) -> Result {
        self.expect(&[Kind::Unit])
    }

    fn newtype_variant_seed<T: DeserializeSeed<'de>>(self, seed: T) -> Result<T::Value> {
        seed.deserialize(self)
    }

    fn tuple_variant<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value> {
        self.fields(len, &[], visitor)
    }

    fn struct_variant<V: Visitor<'de>>(
        self,
        names: &'static [Name],
        visitor: V,
    ) -> Result<V::Value> {
        self.fields(names.len(), names, visitor)
    }
}
