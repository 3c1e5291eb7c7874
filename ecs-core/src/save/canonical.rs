//! A serializer around another, which makes equal values give equal bytes, and refuses a value
//! that its format has no way to write.

use super::MAX_DEPTH;
use super::codec::canonical_bytes;
use super::value::{HiddenItems, is_hidden_item, is_hidden_key};
use serde::ser::{self, Error as _, Serialize, Serializer};
use std::any::type_name;

/// What a value is being written for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Target {
    Json,
    Ron,
    Postcard,
    /// A column whose values describe themselves, for what postcard cannot hold.
    Described,
    /// A readable format of the user's, whose limits are unknown.
    Other,
    /// Postcard that is never read, and so can take any value.
    Checksum,
}

impl Target {
    /// The readable format whose serializer or deserializer has errors of type `E`.
    pub fn of<E>() -> Self {
        match type_name::<E>() {
            name if name == type_name::<serde_json::Error>() => Self::Json,
            name if name == type_name::<ron::Error>() => Self::Ron,
            _ => Self::Other,
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Rules {
    pub target: Target,
    depth: u32,
    /// Whether the value is the content of a `Some`, which JSON does not mark.
    in_some: bool,
}

impl Rules {
    pub fn new(target: Target) -> Self {
        Self { target, depth: 0, in_some: false }
    }

    #[inline(always)]
    fn deeper(self, levels: u32) -> Self {
        Self { depth: self.depth + levels, in_some: false, ..self }
    }

    #[inline(always)]
    fn null<E: ser::Error>(self) -> Result<(), E> {
        if self.in_some && self.target == Target::Json {
            return Err(E::custom(
                "JSON would read this `Some` back as `None`; use RON or postcard",
            ));
        }
        Ok(())
    }

    #[cold]
    fn odd_float<E: ser::Error>(self, value: f64) -> Result<bool, E> {
        match self.target {
            Target::Json => Err(E::custom(format_args!(
                "JSON has no way to write {value}; use RON or postcard"
            ))),
            // Processors differ in the sign and the payload of the NaNs that they make.
            target => Ok(target == Target::Checksum && value.is_nan()),
        }
    }

    #[inline(always)]
    fn length<E: ser::Error>(self, len: Option<usize>) -> Result<Option<usize>, E> {
        match (len, self.target) {
            (None, Target::Checksum) => Ok(Some(0)),
            _ => Ok(len),
        }
    }
}

/// A value, or a serializer, under the rules.
pub(super) struct Canonical<T>(pub T, pub Rules);

impl<T: Serialize + ?Sized> Serialize for Canonical<&T> {
    #[inline(always)]
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        // Only a type that owns something can hold itself.
        if std::mem::needs_drop::<T>()
            && self.1.depth > MAX_DEPTH
            && !matches!(self.1.target, Target::Other | Target::Checksum)
        {
            return Err(S::Error::custom(format_args!("it nests more than {MAX_DEPTH} deep")));
        }
        self.0.serialize(Canonical(to, self.1))
    }
}

/// Whether `I` is a hash map or set, whose order changes from run to run. serde shows a set as
/// any other sequence, so only the type's name tells.
#[inline(always)]
fn is_unordered<I>() -> bool {
    let name = type_name::<I>();
    name.starts_with("&std::collections::hash")
        || name.starts_with("&hashbrown::")
        || name.starts_with("std::collections::hash")
        || name.starts_with("hashbrown::")
}

macro_rules! forward {
    ($($method:ident($($argument:ident: $type:ty),*))*) => {$(
        #[inline(always)]
        fn $method(self, $($argument: $type),*) -> Result<S::Ok, S::Error> {
            self.0.$method($($argument),*)
        }
    )*};
}

macro_rules! open {
    ($($method:ident($($argument:ident: $type:ty),*) -> $compound:ident, $levels:literal;)*) => {$(
        type $compound = Canonical<S::$compound>;

        #[inline(always)]
        fn $method(self, $($argument: $type),*) -> Result<Self::$compound, S::Error> {
            Ok(Canonical(self.0.$method($($argument),*)?, self.1.deeper($levels)))
        }
    )*};
}

type Name = &'static str;

impl<S: Serializer> Serializer for Canonical<S> {
    type Ok = S::Ok;
    type Error = S::Error;
    type SerializeSeq = Canonical<S::SerializeSeq>;
    type SerializeMap = Canonical<S::SerializeMap>;

    forward! {
        serialize_bool(value: bool) serialize_char(value: char)
        serialize_i8(value: i8) serialize_i16(value: i16) serialize_i32(value: i32)
        serialize_i64(value: i64) serialize_i128(value: i128)
        serialize_u8(value: u8) serialize_u16(value: u16) serialize_u32(value: u32)
        serialize_u64(value: u64) serialize_u128(value: u128)
        serialize_str(value: &str) serialize_bytes(value: &[u8])
        serialize_unit_variant(name: Name, index: u32, variant: Name)
    }

    open! {
        serialize_tuple(len: usize) -> SerializeTuple, 1;
        serialize_tuple_struct(name: Name, len: usize) -> SerializeTupleStruct, 1;
        serialize_struct(name: Name, len: usize) -> SerializeStruct, 1;
        serialize_tuple_variant(name: Name, index: u32, variant: Name, len: usize)
            -> SerializeTupleVariant, 2;
        serialize_struct_variant(name: Name, index: u32, variant: Name, len: usize)
            -> SerializeStructVariant, 2;
    }

    #[inline(always)]
    fn serialize_f32(self, value: f32) -> Result<S::Ok, S::Error> {
        if !value.is_finite() && self.1.odd_float(value.into())? {
            return self.0.serialize_f32(f32::from_bits(0x7fc0_0000));
        }
        self.0.serialize_f32(value)
    }

    #[inline(always)]
    fn serialize_f64(self, value: f64) -> Result<S::Ok, S::Error> {
        if !value.is_finite() && self.1.odd_float(value)? {
            return self.0.serialize_f64(f64::from_bits(0x7ff8 << 48));
        }
        self.0.serialize_f64(value)
    }

    #[inline(always)]
    fn serialize_none(self) -> Result<S::Ok, S::Error> {
        self.1.null().and_then(|()| self.0.serialize_none())
    }

    #[inline(always)]
    fn serialize_unit(self) -> Result<S::Ok, S::Error> {
        self.1.null().and_then(|()| self.0.serialize_unit())
    }

    #[inline(always)]
    fn serialize_unit_struct(self, name: Name) -> Result<S::Ok, S::Error> {
        self.1.null().and_then(|()| self.0.serialize_unit_struct(name))
    }

    #[inline(always)]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<S::Ok, S::Error> {
        self.0.serialize_some(&Canonical(value, Rules { in_some: true, ..self.1.deeper(1) }))
    }

    #[inline(always)]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        name: Name,
        value: &T,
    ) -> Result<S::Ok, S::Error> {
        let rules = Rules { in_some: self.1.in_some, ..self.1.deeper(1) };
        self.0.serialize_newtype_struct(name, &Canonical(value, rules))
    }

    #[inline(always)]
    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        name: Name,
        index: u32,
        variant: Name,
        value: &T,
    ) -> Result<S::Ok, S::Error> {
        self.0.serialize_newtype_variant(name, index, variant, &Canonical(value, self.1.deeper(1)))
    }

    #[inline(always)]
    fn serialize_seq(self, len: Option<usize>) -> Result<Self::SerializeSeq, S::Error> {
        Ok(Canonical(self.0.serialize_seq(self.1.length(len)?)?, self.1.deeper(1)))
    }

    #[inline(always)]
    fn serialize_map(self, len: Option<usize>) -> Result<Self::SerializeMap, S::Error> {
        Ok(Canonical(self.0.serialize_map(self.1.length(len)?)?, self.1.deeper(1)))
    }

    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, items: I) -> Result<S::Ok, S::Error> {
        use ser::SerializeSeq;
        let mut items = items.into_iter();
        let mut to = self.serialize_seq(exact_len(&items))?;
        if is_unordered::<I>() {
            let mut items: Vec<_> = items.map(|item| (canonical_bytes(&item), item)).collect();
            items.sort_unstable_by(|a, b| a.0.cmp(&b.0));
            items.iter().try_for_each(|(_, item)| to.serialize_element(item))?;
        } else {
            items.try_for_each(|item| to.serialize_element(&item))?;
        }
        to.end()
    }

    fn collect_map<K: Serialize, V: Serialize, I: IntoIterator<Item = (K, V)>>(
        self,
        entries: I,
    ) -> Result<S::Ok, S::Error> {
        use ser::SerializeMap;
        let mut entries = entries.into_iter();
        let Canonical(mut to, rules) = self.serialize_map(exact_len(&entries))?;
        // Not through `Canonical`, which would take a reference for the key of a hidden map.
        let mut write = |key: &K, value: &V| {
            to.serialize_entry(&Canonical(key, rules), &Canonical(value, rules))
        };
        if is_unordered::<I>() {
            let mut entries: Vec<_> = entries.map(|at| (canonical_bytes(&at.0), at)).collect();
            entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
            entries.iter().try_for_each(|(_, (key, value))| write(key, value))?;
        } else {
            entries.try_for_each(|(key, value)| write(&key, &value))?;
        }
        to.end()
    }

    fn collect_str<T: std::fmt::Display + ?Sized>(self, value: &T) -> Result<S::Ok, S::Error> {
        self.0.collect_str(value)
    }

    #[inline(always)]
    fn is_human_readable(&self) -> bool {
        self.0.is_human_readable()
    }
}

fn exact_len(items: &impl Iterator) -> Option<usize> {
    let (least, most) = items.size_hint();
    most.filter(|&most| most == least)
}

macro_rules! compound {
    ($($compound:ident { $($method:ident($($key:ident)?) $(noting $is_hidden:ident)?,)+ $(; $($rest:tt)*)? })*) => {$(
        impl<S: ser::$compound> ser::$compound for Canonical<S> {
            type Ok = S::Ok;
            type Error = S::Error;

            $(#[inline(always)]
            fn $method<T: Serialize + ?Sized>(
                &mut self,
                $($key: Name,)?
                value: &T,
            ) -> Result<(), S::Error> {
                $(if $is_hidden::<T>() {
                    HiddenItems::note_one();
                })?
                self.0.$method($($key,)? &Canonical(value, self.1))
            })+

            $($($rest)*)?

            #[inline(always)]
            fn end(self) -> Result<S::Ok, S::Error> {
                self.0.end()
            }
        }
    )*};
}

macro_rules! skip_field {
    () => {
        fn skip_field(&mut self, key: Name) -> Result<(), S::Error> {
            match self.1.target {
                Target::Postcard => Err(S::Error::custom("postcard cannot leave out a field")),
                // Else a value in one optional field would hash like the same in the next.
                Target::Checksum => self.0.serialize_field(key, key),
                _ => self.0.skip_field(key),
            }
        }
    };
}

compound! {
    SerializeSeq { serialize_element() noting is_hidden_item, }
    SerializeTuple { serialize_element(), }
    SerializeTupleStruct { serialize_field(), }
    SerializeTupleVariant { serialize_field(), }
    SerializeMap { serialize_key() noting is_hidden_key, serialize_value(), }
    SerializeStruct { serialize_field(key), ; skip_field!(); }
    SerializeStructVariant { serialize_field(key), ; skip_field!(); }
}
