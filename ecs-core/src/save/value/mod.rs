//! A component's value as a tree, apart from its type.
//!
//! A [`Node`] is all that a `Serialize` said, so it can be compared, reordered and written again.
//! A [`Data`] is what a format that describes itself keeps of that, and a `Deserialize` can read it.

mod capture;
mod data;
mod order;
mod reader;

pub(super) use data::Data;
pub(super) use order::{HiddenItems, is_hidden_item, is_hidden_key};

use super::canonical::Rules;
use super::names::Scope;
use crate::ComponentInfo;
use crate::storage::{Column, ValueRef};
use serde::ser::{self, Serialize, Serializer};
use std::ops::Range;

type Name = &'static str;

/// Why a value could not be captured or read.
pub(super) type Error = serde::de::value::Error;

/// One value of serde's data model.
#[derive(Clone, PartialEq)]
pub(super) enum Node {
    Bool(bool),
    I8(i8),
    I16(i16),
    I32(i32),
    I64(i64),
    I128(i128),
    U8(u8),
    U16(u16),
    U32(u32),
    U64(u64),
    U128(u128),
    F32(Float<f32>),
    F64(Float<f64>),
    Char(char),
    Str(String),
    Bytes(Vec<u8>),
    Unit,
    None,
    Some(Box<Node>),
    Tuple(Vec<Node>),
    Seq(Collection),
    /// Each item is a `Tuple` of a key and a value.
    Map(Collection),
    Named(Box<Named>),
}

/// A float for which all NaNs are equal, and the two zeros differ.
#[derive(Clone, Copy)]
pub(super) struct Float<T>(T);

impl<T: Copy + Into<f64>> PartialEq for Float<T> {
    fn eq(&self, other: &Self) -> bool {
        let (a, b): (f64, f64) = (self.0.into(), other.0.into());
        a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan())
    }
}

#[derive(Clone, PartialEq)]
pub(super) struct Collection {
    items: Vec<Node>,
    /// Whether the length was given in advance.
    is_sized: bool,
    /// The items that came from a collection whose type was hidden, and may be a hash map or set.
    hidden: Range<usize>,
    /// Set by `order`, in its own copies of a tree, on a collection whose order is not data.
    is_unordered: bool,
}

/// A struct, or a variant of an enum.
#[derive(Clone, PartialEq)]
pub(super) struct Named {
    name: Name,
    variant: Option<(u32, Name)>,
    style: Style,
    fields: Vec<Node>,
}

#[derive(Clone, PartialEq)]
enum Style {
    Unit,
    Newtype,
    Tuple,
    /// The name of each field, and whether it has a value or was skipped.
    Struct(Vec<(Name, bool)>),
}

impl Node {
    /// The tree of a component that is `Serialize`, with every hash map and set in sorted order.
    /// `is_readable` is what the serializer answers to `is_human_readable`.
    pub fn of(value: ValueRef<'_>, rules: Rules, is_readable: bool) -> Result<Self, Error> {
        let mut node = capture::capture(value, rules, is_readable)?;
        order::settle(&mut node, value, is_readable);
        Ok(node)
    }

    /// Whether an entity's id lies anywhere in it.
    pub fn has_id(&self) -> bool {
        matches!(self, Self::Named(named) if named.name == super::id::ID_NAME)
            || self.children().iter().any(Self::has_id)
    }

    fn children(&self) -> &[Self] {
        match self {
            Self::Some(only) => std::slice::from_ref(only),
            Self::Tuple(items) => items,
            Self::Seq(collection) | Self::Map(collection) => &collection.items,
            Self::Named(named) => &named.fields,
            _ => &[],
        }
    }

    fn children_mut(&mut self) -> &mut [Self] {
        match self {
            Self::Some(only) => std::slice::from_mut(only),
            Self::Tuple(items) => items,
            Self::Seq(collection) | Self::Map(collection) => &mut collection.items,
            Self::Named(named) => &mut named.fields,
            _ => &mut [],
        }
    }

    /// The value that the component's `Deserialize` makes of this tree.
    pub fn read_as(&self, info: &'static ComponentInfo, is_readable: bool) -> Option<Column> {
        // Ids stand for themselves, even if this runs during a load.
        let _scope = Scope::enter(Vec::new(), Vec::new());
        let (data, mut column) = (Data::from(self), Column::new(info));
        let from = &mut <dyn erased_serde::Deserializer>::erase(data.reader(is_readable));
        (info.loader()?.erased)(from, &mut column).ok().map(|()| column)
    }

    /// Whether a part of this value is another in `loaded`, although `expected` still has it.
    ///
    /// `expected` has been through a format that loses nothing. What differs there was changed by
    /// the type itself, as by `skip_deserializing`, and is not held against any format.
    pub fn is_lost_in(&self, loaded: &Self, expected: &Self) -> bool {
        if self == loaded || loaded == expected {
            return false;
        }
        let [saved, loaded, kept] = [self, loaded, expected].map(Self::children);
        let is_lost = |at: usize| saved[at].is_lost_in(&loaded[at], &kept[at]);
        self == expected
            || loaded.len() != kept.len()
            || (saved.len() == kept.len() && (0..saved.len()).any(is_lost))
    }
}

/// Makes the calls that the tree was captured from.
impl Serialize for Node {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        use ser::{SerializeMap, SerializeSeq, SerializeTuple};
        match self {
            Self::Bool(value) => to.serialize_bool(*value),
            Self::I8(value) => to.serialize_i8(*value),
            Self::I16(value) => to.serialize_i16(*value),
            Self::I32(value) => to.serialize_i32(*value),
            Self::I64(value) => to.serialize_i64(*value),
            Self::I128(value) => to.serialize_i128(*value),
            Self::U8(value) => to.serialize_u8(*value),
            Self::U16(value) => to.serialize_u16(*value),
            Self::U32(value) => to.serialize_u32(*value),
            Self::U64(value) => to.serialize_u64(*value),
            Self::U128(value) => to.serialize_u128(*value),
            Self::F32(value) => to.serialize_f32(value.0),
            Self::F64(value) => to.serialize_f64(value.0),
            Self::Char(value) => to.serialize_char(*value),
            Self::Str(value) => to.serialize_str(value),
            Self::Bytes(value) => to.serialize_bytes(value),
            Self::Unit => to.serialize_unit(),
            Self::None => to.serialize_none(),
            Self::Some(value) => to.serialize_some(&**value),
            Self::Tuple(items) => {
                let mut to = to.serialize_tuple(items.len())?;
                items.iter().try_for_each(|item| to.serialize_element(item))?;
                to.end()
            }
            Self::Seq(Collection { items, is_sized, .. }) => {
                let mut to = to.serialize_seq(is_sized.then_some(items.len()))?;
                items.iter().try_for_each(|item| to.serialize_element(item))?;
                to.end()
            }
            Self::Map(Collection { items, is_sized, .. }) => {
                let mut to = to.serialize_map(is_sized.then_some(items.len()))?;
                let mut entries = items.iter().map(Self::children);
                entries.try_for_each(|entry| to.serialize_entry(&entry[0], &entry[1]))?;
                to.end()
            }
            Self::Named(named) => named.serialize(to),
        }
    }
}

impl Serialize for Named {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        use ser::{
            SerializeStruct, SerializeStructVariant, SerializeTupleStruct, SerializeTupleVariant,
        };
        let (name, len) = (self.name, self.fields.len());
        let mut fields = self.fields.iter();
        macro_rules! write_fields {
            ($open:expr) => {{
                let mut to = $open?;
                fields.try_for_each(|field| to.serialize_field(field))?;
                to.end()
            }};
            ($open:expr, $keys:expr) => {{
                let mut to = $open?;
                for &(key, has_value) in $keys {
                    match has_value.then(|| fields.next()).flatten() {
                        Some(field) => to.serialize_field(key, field)?,
                        None => to.skip_field(key)?,
                    }
                }
                to.end()
            }};
        }
        match (&self.style, self.variant) {
            (Style::Unit, None) => to.serialize_unit_struct(name),
            (Style::Newtype, None) => to.serialize_newtype_struct(name, &self.fields[0]),
            (Style::Tuple, None) => write_fields!(to.serialize_tuple_struct(name, len)),
            (Style::Struct(keys), None) => write_fields!(to.serialize_struct(name, len), keys),
            (Style::Unit, Some((at, variant))) => to.serialize_unit_variant(name, at, variant),
            (Style::Newtype, Some((at, variant))) => {
                to.serialize_newtype_variant(name, at, variant, &self.fields[0])
            }
            (Style::Tuple, Some((at, variant))) => {
                write_fields!(to.serialize_tuple_variant(name, at, variant, len))
            }
            (Style::Struct(keys), Some((at, variant))) => {
                write_fields!(to.serialize_struct_variant(name, at, variant, len), keys)
            }
        }
    }
}
