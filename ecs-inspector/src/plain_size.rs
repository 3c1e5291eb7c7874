//! Adds up the bytes of the numbers that a value serializes. If that is the size of its type, the
//! type has no room for a field that serde skips.

use std::fmt::Error;

use serde::ser::{self, Impossible, Serialize, Serializer};

/// The name under which an entity id serializes itself.
const ID_NAME: &str = "EcsEntityId";

/// `None` unless the value is made of numbers, booleans, characters and ids alone.
pub(crate) fn of(value: &impl Serialize) -> Option<usize> {
    value.serialize(Sum(0)).ok()
}

struct Sum(usize);

type Name = &'static str;
type Never = Impossible<usize, Error>;

macro_rules! sized {
    ($($method:ident($type:ty))*) => {$(
        fn $method(self, _: $type) -> Result<usize, Error> {
            Ok(size_of::<$type>())
        }
    )*};
}

macro_rules! unknown {
    ($($method:ident$(<$generic:ident>)?($($type:ty),*) -> $result:ty;)*) => {$(
        fn $method$(<$generic: Serialize + ?Sized>)?(self, $(_: $type),*) -> Result<$result, Error> {
            Err(Error)
        }
    )*};
}

impl Serializer for Sum {
    type Ok = usize;
    type Error = Error;
    type SerializeStruct = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeMap = Never;
    type SerializeSeq = Never;
    type SerializeStructVariant = Never;
    type SerializeTupleVariant = Never;

    sized! {
        serialize_bool(bool) serialize_char(char) serialize_f32(f32) serialize_f64(f64)
        serialize_i8(i8) serialize_i16(i16) serialize_i32(i32) serialize_i64(i64) serialize_i128(i128)
        serialize_u8(u8) serialize_u16(u16) serialize_u32(u32) serialize_u64(u64) serialize_u128(u128)
    }

    unknown! {
        serialize_str(&str) -> usize;
        serialize_bytes(&[u8]) -> usize;
        serialize_none() -> usize;
        serialize_some<T>(&T) -> usize;
        serialize_unit() -> usize;
        serialize_unit_struct(Name) -> usize;
        serialize_unit_variant(Name, u32, Name) -> usize;
        serialize_newtype_variant<T>(Name, u32, Name, &T) -> usize;
        serialize_tuple_variant(Name, u32, Name, usize) -> Never;
        serialize_struct_variant(Name, u32, Name, usize) -> Never;
        serialize_seq(Option<usize>) -> Never;
        serialize_map(Option<usize>) -> Never;
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        name: Name,
        inner: &T,
    ) -> Result<usize, Error> {
        if name == ID_NAME { Ok(size_of::<u64>()) } else { inner.serialize(self) }
    }

    fn serialize_struct(self, _: Name, _: usize) -> Result<Self, Error> {
        Ok(self)
    }

    fn serialize_tuple(self, _: usize) -> Result<Self, Error> {
        Ok(self)
    }

    fn serialize_tuple_struct(self, _: Name, _: usize) -> Result<Self, Error> {
        Ok(self)
    }
}

macro_rules! adds_parts {
    ($($kind:ident::$method:ident($($name:ty)?))*) => {$(
        impl ser::$kind for Sum {
            type Ok = usize;
            type Error = Error;

            fn $method<T: Serialize + ?Sized>(&mut self, $(_: $name,)? part: &T) -> Result<(), Error> {
                part.serialize(Self(0)).map(|size| self.0 += size)
            }

            fn end(self) -> Result<usize, Error> {
                Ok(self.0)
            }
        }
    )*};
}

adds_parts! {
    SerializeStruct::serialize_field(Name)
    SerializeTuple::serialize_element()
    SerializeTupleStruct::serialize_field()
}
