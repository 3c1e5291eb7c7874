//! The serializer that records the shape of a column's values.

use super::{Child, Kind, Part, Shape};
use crate::save::canonical::{Canonical, Rules, Target};
use crate::save::id::ID_NAME;
use serde::ser::{self, Serialize, Serializer};
use std::any::type_name;
use std::fmt::Error;

type Name = &'static str;
type Result<T = ()> = std::result::Result<T, Error>;

/// The kind of a new part until its first visit. What has no fields is a `Unit` instead.
const UNVISITED: Kind = Kind::Fields(0);

/// A shape that grows with each value that shows something new.
#[derive(Default)]
struct Trace {
    parts: Vec<Part<'static>>,
    /// For each part, its parent and the name of its Rust type.
    origins: Vec<(Option<u32>, Name)>,
    /// How many children other values could still add. An enum always counts as one.
    unseen: usize,
    has_grown: bool,
}

impl Shape<'static> {
    pub(in crate::save) fn of<'a, T: Serialize + 'a>(values: impl Iterator<Item = &'a T>) -> Self {
        let (mut trace, mut samples) = (Trace::default(), Vec::new());
        trace.add_part(None, type_name::<Canonical<&T>>());
        for (position, value) in (0..).zip(values) {
            // The order of a hash map must not decide that of the parts.
            let value = Canonical(value, Rules::new(Target::Postcard));
            // A value that fails here fails again when it is written.
            _ = value.serialize(Tracer { trace: &mut trace, at: 0 });
            if std::mem::take(&mut trace.has_grown) {
                samples.push(position);
            }
            if trace.unseen == 0 {
                break;
            }
        }
        Self { parts: trace.parts, samples }
    }
}

impl Trace {
    fn add_part(&mut self, parent: Option<u32>, type_name: Name) -> u32 {
        self.parts.push(Part { kind: UNVISITED, children: Vec::new() });
        self.origins.push((parent, type_name));
        self.parts.len() as u32 - 1
    }

    #[inline]
    fn visit(&mut self, at: u32, kind: Kind) {
        if self.parts[at as usize].kind != kind {
            self.change_kind(at, kind);
        }
    }

    #[cold]
    fn change_kind(&mut self, at: u32, kind: Kind) {
        let part = &mut self.parts[at as usize];
        if part.kind != UNVISITED {
            part.kind = Kind::Any;
            return part.children.clear();
        }
        part.kind = kind;
        self.has_grown = true;
        self.unseen += match kind {
            Kind::Option | Kind::Seq | Kind::Enum => 1,
            Kind::Map => 2,
            _ => 0,
        };
    }

    /// The part of a child, or `None` below a part that is not checked.
    #[inline]
    fn child(&mut self, at: u32, key: u32, name: Name, type_name: Name) -> Option<u32> {
        let part = &self.parts[at as usize];
        match part.find(key) {
            Ok(found) => {
                let child = &part.children[found];
                if std::ptr::eq(&*child.name, name) || child.name == name {
                    return Some(child.part);
                }
                self.change_kind(at, Kind::Any);
                None
            }
            Err(place) => self.add_child(at, place, key, name, type_name),
        }
    }

    #[cold]
    fn add_child(&mut self, at: u32, place: usize, key: u32, name: Name, of: Name) -> Option<u32> {
        match self.parts[at as usize].kind {
            Kind::Any => return None,
            Kind::Option | Kind::Seq | Kind::Map => self.unseen -= 1,
            _ => {}
        }
        // The helper types of serde's derive share a name without being one type.
        let of = if of.contains("::__") { "" } else { of };
        let mut ancestors = std::iter::successors(Some(at), |&at| self.origins[at as usize].0);
        let same = ancestors.find(|&at| !of.is_empty() && self.origins[at as usize].1 == of);
        let part = same.unwrap_or_else(|| self.add_part(Some(at), of));
        self.parts[at as usize].children.insert(place, Child { key, name: name.into(), part });
        self.has_grown = true;
        Some(part)
    }
}

/// Visits the part `at`.
struct Tracer<'a> {
    trace: &'a mut Trace,
    at: u32,
}

/// Visits the children of the part `at`, if that is checked.
struct Children<'a> {
    trace: &'a mut Trace,
    at: Option<u32>,
    count: u32,
}

impl<'a> Tracer<'a> {
    #[inline]
    fn leaf(self, kind: Kind) -> Result {
        self.trace.visit(self.at, kind);
        Ok(())
    }

    #[inline]
    fn open(self, kind: Kind) -> Children<'a> {
        self.trace.visit(self.at, kind);
        Children { trace: self.trace, at: Some(self.at), count: 0 }
    }

    #[inline]
    fn fields(self, len: usize) -> Result<Children<'a>> {
        Ok(self.open(if len == 0 { Kind::Unit } else { Kind::Fields(len as u32) }))
    }

    /// The fields of a variant.
    #[inline]
    fn variant(self, index: u32, name: Name, len: usize) -> Result<Children<'a>> {
        let Self { trace, at } = self;
        trace.visit(at, Kind::Enum);
        match trace.child(at, index, name, "") {
            Some(at) => Self { trace, at }.fields(len),
            None => Ok(Children { trace, at: None, count: 0 }),
        }
    }
}

impl Children<'_> {
    #[inline]
    fn visit<T: Serialize + ?Sized>(&mut self, key: u32, name: Name, value: &T) -> Result {
        match self.at.and_then(|at| self.trace.child(at, key, name, type_name::<T>())) {
            Some(at) => value.serialize(Tracer { trace: self.trace, at }),
            None => Ok(()),
        }
    }

    #[inline]
    fn field<T: Serialize + ?Sized>(&mut self, name: Name, value: &T) -> Result {
        self.count += 1;
        self.visit(self.count - 1, name, value)
    }

    /// Skips the rest of a collection once the shape is complete.
    #[inline]
    fn item<T: Serialize + ?Sized>(&mut self, key: u32, value: &T) -> Result {
        if self.count > 1 && self.trace.unseen == 0 {
            return Ok(());
        }
        self.count = self.count.saturating_add(1);
        self.visit(key, "", value)
    }
}

macro_rules! leaves {
    ($($kind:ident: $($method:ident($type:ty))*;)*) => {$($(
        #[inline]
        fn $method(self, _: $type) -> Result {
            self.leaf(Kind::$kind)
        }
    )*)*};
}

impl<'a> Serializer for Tracer<'a> {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = Children<'a>;
    type SerializeMap = Children<'a>;
    type SerializeTuple = Children<'a>;
    type SerializeTupleStruct = Children<'a>;
    type SerializeTupleVariant = Children<'a>;
    type SerializeStruct = Children<'a>;
    type SerializeStructVariant = Children<'a>;

    leaves! {
        Bool: serialize_bool(bool);
        U8: serialize_u8(u8);
        I8: serialize_i8(i8);
        Unsigned: serialize_u16(u16) serialize_u32(u32) serialize_u64(u64) serialize_u128(u128);
        Signed: serialize_i16(i16) serialize_i32(i32) serialize_i64(i64) serialize_i128(i128);
        F32: serialize_f32(f32);
        F64: serialize_f64(f64);
        Text: serialize_char(char) serialize_str(&str);
        Bytes: serialize_bytes(&[u8]);
        Unit: serialize_unit_struct(Name);
    }

    fn collect_str<T: std::fmt::Display + ?Sized>(self, _: &T) -> Result {
        self.leaf(Kind::Text)
    }

    #[inline]
    fn serialize_unit(self) -> Result {
        self.leaf(Kind::Unit)
    }

    #[inline]
    fn serialize_none(self) -> Result {
        self.leaf(Kind::Option)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result {
        self.open(Kind::Option).visit(0, "", value)
    }

    #[inline]
    fn serialize_unit_variant(self, _: Name, index: u32, variant: Name) -> Result {
        self.variant(index, variant, 0).map(drop)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, name: Name, value: &T) -> Result {
        if name == ID_NAME { self.leaf(Kind::EntityId) } else { value.serialize(self) }
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: Name,
        index: u32,
        variant: Name,
        value: &T,
    ) -> Result {
        self.open(Kind::Enum).visit(index, variant, value)
    }

    #[inline]
    fn serialize_seq(self, _: Option<usize>) -> Result<Children<'a>> {
        Ok(self.open(Kind::Seq))
    }

    #[inline]
    fn serialize_map(self, _: Option<usize>) -> Result<Children<'a>> {
        Ok(self.open(Kind::Map))
    }

    #[inline]
    fn serialize_tuple(self, len: usize) -> Result<Children<'a>> {
        self.fields(len)
    }

    #[inline]
    fn serialize_tuple_struct(self, _: Name, len: usize) -> Result<Children<'a>> {
        self.fields(len)
    }

    #[inline]
    fn serialize_struct(self, _: Name, len: usize) -> Result<Children<'a>> {
        self.fields(len)
    }

    #[inline]
    fn serialize_tuple_variant(
        self,
        _: Name,
        at: u32,
        name: Name,
        len: usize,
    ) -> Result<Children<'a>> {
        self.variant(at, name, len)
    }

    #[inline]
    fn serialize_struct_variant(
        self,
        _: Name,
        at: u32,
        name: Name,
        len: usize,
    ) -> Result<Children<'a>> {
        self.variant(at, name, len)
    }

    #[inline]
    fn is_human_readable(&self) -> bool {
        false
    }
}

macro_rules! children {
    ($($compound:ident { $($method:ident($($key:ident)?) => $visit:ident($argument:expr))+ })*) => {$(
        impl ser::$compound for Children<'_> {
            type Ok = ();
            type Error = Error;

            $(fn $method<T: Serialize + ?Sized>(&mut self, $($key: Name,)? value: &T) -> Result {
                self.$visit($argument, value)
            })+

            #[inline]
            fn end(self) -> Result {
                Ok(())
            }
        }
    )*};
}

children! {
    SerializeSeq { serialize_element() => item(0) }
    SerializeMap { serialize_key() => item(0) serialize_value() => item(1) }
    SerializeTuple { serialize_element() => field("") }
    SerializeTupleStruct { serialize_field() => field("") }
    SerializeTupleVariant { serialize_field() => field("") }
    SerializeStruct { serialize_field(key) => field(key) }
    SerializeStructVariant { serialize_field(key) => field(key) }
}
