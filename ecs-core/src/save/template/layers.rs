//! The deserializer that reads a value which overrides others, field by field.
//!
//! A file does not show whether `{"a": 1}` is a struct, a variant or a map, but the type that asks
//! for it does. A struct takes each field from the highest layer that has it. So does a variant, as
//! far down as the layers have that variant. Anything else comes whole from the top layer.

use crate::save::value::{Data, Error};
use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{self, DeserializeSeed, Deserializer, Expected, IntoDeserializer, Visitor};
use std::cell::RefCell;
use std::iter;

type Name = &'static str;
type Tree<'a> = &'a Data<'static>;

/// How many options and newtypes in a row may be left unwritten. A type that holds an option of
/// itself would otherwise recurse without end.
const MAX_UNWRITTEN: u8 = 16;

/// How the text that a tree was read from writes what a tree cannot tell apart.
#[derive(Clone, Copy, Default)]
pub(in crate::save) struct Dialect {
    /// Then a unit is `()`, which is also a struct with no fields.
    pub is_ron: bool,
    /// Whether it has `(5)` or `Health(5)` for a newtype.
    pub wraps_newtypes: bool,
}

/// What all the parts of one value share.
#[derive(Default)]
pub(super) struct Shared {
    pub dialect: Dialect,
    /// The keys that their struct has no field for, each with the fields that it has.
    pub unknown: RefCell<Vec<(String, &'static [Name])>>,
}

pub(super) struct Layers<'a> {
    top: Tree<'a>,
    /// Nearest first.
    below: Vec<Tree<'a>>,
    shared: &'a Shared,
    /// JSON writes a map's key as a string, whatever its type.
    is_key: bool,
    unwritten: u8,
}

/// What a map with the one key `name` holds, which is how a variant is written.
fn content_of<'a>(data: Tree<'a>, name: &str) -> Option<Tree<'a>> {
    match data {
        Data::Map(entries) if entries.len() == 1 && entries[0].0.as_str() == Some(name) => {
            Some(&entries[0].1)
        }
        _ => None,
    }
}

impl<'a> Layers<'a> {
    pub fn new(top: Tree<'a>, below: Vec<Tree<'a>>, shared: &'a Shared) -> Self {
        Self { top, below, shared, is_key: false, unwritten: 0 }
    }

    fn whole(&self, data: Tree<'a>) -> Self {
        Self::new(data, Vec::new(), self.shared)
    }

    /// Takes a wrapping off each layer that has it.
    fn unwrapped(self, unwrap: impl Fn(Tree<'a>) -> Option<Tree<'a>>) -> Self {
        let unwritten = if unwrap(self.top).is_some() { 0 } else { self.unwritten + 1 };
        let inner = |data| unwrap(data).unwrap_or(data);
        let below = self.below.into_iter().map(inner).collect();
        Self { top: inner(self.top), below, unwritten, ..self }
    }

    /// Visits a struct. Its `fields` are unknown if it has a flattened one.
    fn merge<V: Visitor<'static>>(
        self,
        fields: Option<&'static [Name]>,
        visitor: V,
    ) -> Result<V::Value, Error> {
        let all = iter::once(self.top).chain(self.below.iter().copied());
        let maps = Vec::from_iter(all.map_while(|data| match data {
            Data::Map(entries) => Some(&entries[..]),
            Data::Unit if self.shared.dialect.is_ron => Some(&[]),
            _ => None,
        }));
        if maps.is_empty() {
            return self.deserialize_any(visitor);
        }
        let mut merged = indexmap::IndexMap::<&str, Self>::new();
        for (depth, entries) in maps.into_iter().enumerate() {
            for (key, value) in entries {
                let Some(key) = key.as_str() else {
                    return Err(de::Error::custom("a field's name must be a string"));
                };
                match merged.get_mut(key) {
                    None => _ = merged.insert(key, self.whole(value)),
                    Some(higher) if depth > 0 => higher.below.push(value),
                    Some(_) => return Err(de::Error::custom(format!("duplicate field `{key}`"))),
                }
            }
        }
        if let Some(fields) = fields {
            let unknown = merged.keys().filter(|key| !fields.contains(key));
            self.shared.unknown.borrow_mut().extend(unknown.map(|&key| (key.into(), fields)));
        }
        MapDeserializer::new(merged.into_iter()).deserialize_any(visitor)
    }
}

impl IntoDeserializer<'static> for Layers<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

macro_rules! keys {
    ($($method:ident $visit:ident)*) => {$(
        fn $method<V: Visitor<'static>>(self, visitor: V) -> Result<V::Value, Error> {
            match self.top.as_str().filter(|_| self.is_key).and_then(|key| key.parse().ok()) {
                Some(key) => visitor.$visit(key),
                None => self.deserialize_any(visitor),
            }
        }
    )*};
}

impl Deserializer<'static> for Layers<'_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'static>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.top {
            Data::Some(value) => visitor.visit_some(self.whole(value)),
            Data::Seq(items) => {
                let items = items.iter().map(|item| self.whole(item));
                SeqDeserializer::new(items).deserialize_any(visitor)
            }
            Data::Map(entries) => {
                let key = |key| Self { is_key: true, ..self.whole(key) };
                let entries = entries.iter().map(|at| (key(&at.0), self.whole(&at.1)));
                MapDeserializer::new(entries).deserialize_any(visitor)
            }
            leaf => leaf.reader(true).deserialize_any(visitor),
        }
    }

    fn deserialize_option<V: Visitor<'static>>(mut self, visitor: V) -> Result<V::Value, Error> {
        let is_none = |data: &Tree<'_>| matches!(data, Data::Unit | Data::None);
        if is_none(&self.top) || self.unwritten >= MAX_UNWRITTEN {
            return self.deserialize_any(visitor);
        }
        self.below.truncate(self.below.iter().position(is_none).unwrap_or(usize::MAX));
        visitor.visit_some(self.unwrapped(|data| match data {
            Data::Some(value) => Some(value),
            _ => None,
        }))
    }

    fn deserialize_newtype_struct<V: Visitor<'static>>(
        self,
        name: Name,
        visitor: V,
    ) -> Result<V::Value, Error> {
        if self.unwritten >= MAX_UNWRITTEN {
            return self.deserialize_any(visitor);
        }
        let wraps = self.shared.dialect.wraps_newtypes;
        visitor.visit_newtype_struct(self.unwrapped(|data| match data {
            _ if !wraps => None,
            Data::Seq(items) if items.len() == 1 => Some(&items[0]),
            _ => content_of(data, name),
        }))
    }

    /// RON may have a struct's name before it.
    fn deserialize_struct<V: Visitor<'static>>(
        self,
        name: Name,
        fields: &'static [Name],
        visitor: V,
    ) -> Result<V::Value, Error> {
        let is_field = fields.contains(&name);
        let bare = self.unwrapped(|data| content_of(data, name).filter(|_| !is_field));
        bare.merge(Some(fields), visitor)
    }

    fn deserialize_tuple_struct<V: Visitor<'static>>(
        self,
        name: Name,
        _: usize,
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.unwrapped(|data| content_of(data, name)).deserialize_any(visitor)
    }

    fn deserialize_unit_struct<V: Visitor<'static>>(
        self,
        name: Name,
        visitor: V,
    ) -> Result<V::Value, Error> {
        match self.top.as_str() {
            Some(written) if written == name => visitor.visit_unit(),
            _ => self.deserialize_any(visitor),
        }
    }

    /// A struct with a flattened field asks for a map, and only what it expects shows that it is one.
    fn deserialize_map<V: Visitor<'static>>(self, visitor: V) -> Result<V::Value, Error> {
        if !self.below.is_empty() && (&visitor as &dyn Expected).to_string().starts_with("struct ")
        {
            return self.merge(None, visitor);
        }
        self.deserialize_any(visitor)
    }

    fn deserialize_enum<V: Visitor<'static>>(
        self,
        name: Name,
        variants: &'static [Name],
        visitor: V,
    ) -> Result<V::Value, Error> {
        if let Data::Map(entries) = self.top
            && let [(Data::Str(variant), content)] = &entries[..]
        {
            let below = self.below.iter().map_while(|&data| content_of(data, variant)).collect();
            return visitor.visit_enum(Variant(variant, Self::new(content, below, self.shared)));
        }
        self.top.reader(true).deserialize_enum(name, variants, visitor)
    }

    keys! {
        deserialize_i8 visit_i8 deserialize_i16 visit_i16 deserialize_i32 visit_i32
        deserialize_i64 visit_i64 deserialize_i128 visit_i128 deserialize_bool visit_bool
        deserialize_u8 visit_u8 deserialize_u16 visit_u16 deserialize_u32 visit_u32
        deserialize_u64 visit_u64 deserialize_u128 visit_u128
    }

    serde::forward_to_deserialize_any! {
        <W: Visitor<'static>>
        f32 f64 char str string bytes byte_buf unit seq tuple identifier ignored_any
    }
}

/// A variant's name and its content.
struct Variant<'a>(&'a str, Layers<'a>);

impl<'a> de::EnumAccess<'static> for Variant<'a> {
    type Error = Error;
    type Variant = Layers<'a>;

    fn variant_seed<S: DeserializeSeed<'static>>(
        self,
        seed: S,
    ) -> Result<(S::Value, Layers<'a>), Error> {
        Ok((seed.deserialize(IntoDeserializer::<Error>::into_deserializer(self.0))?, self.1))
    }
}

impl de::VariantAccess<'static> for Layers<'_> {
    type Error = Error;

    fn unit_variant(self) -> Result<(), Error> {
        de::Deserialize::deserialize(self)
    }

    fn newtype_variant_seed<S: DeserializeSeed<'static>>(self, seed: S) -> Result<S::Value, Error> {
        seed.deserialize(self)
    }

    fn tuple_variant<V: Visitor<'static>>(self, _: usize, visitor: V) -> Result<V::Value, Error> {
        self.deserialize_any(visitor)
    }

    fn struct_variant<V: Visitor<'static>>(
        self,
        fields: &'static [Name],
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.merge(Some(fields), visitor)
    }
}
