//! The serializer that builds a [`Node`].

use super::{Collection, Error, Float, HiddenItems, Name, Named, Node, Style};
use crate::save::canonical::Rules;
use crate::save::codec::Value;
use crate::storage::ValueRef;
use serde::ser::{self, Error as _, Serialize, Serializer};

type Result<T = Node> = std::result::Result<T, Error>;

pub(super) fn capture(value: ValueRef<'_>, rules: Rules, is_readable: bool) -> Result {
    Value(value, rules).serialize(Capture { is_readable })
}

#[derive(Clone, Copy)]
struct Capture {
    is_readable: bool,
}

fn named(name: Name, variant: Option<(u32, Name)>, style: Style, fields: Vec<Node>) -> Node {
    Node::Named(Box::new(Named { name, variant, style, fields }))
}

/// A tuple, a struct or a variant whose fields are being captured.
struct Fields {
    capture: Capture,
    name: Name,
    variant: Option<(u32, Name)>,
    keys: Vec<(Name, bool)>,
    fields: Vec<Node>,
}

/// A sequence or a map whose items are being captured.
struct Items {
    capture: Capture,
    collection: Collection,
    key: Option<Node>,
    /// The count after the last item. The next item is hidden if the count has risen by then.
    hidden: HiddenItems,
}

impl Capture {
    fn fields(self, name: Name, variant: Option<(u32, Name)>) -> Result<Fields> {
        Ok(Fields { capture: self, name, variant, keys: Vec::new(), fields: Vec::new() })
    }

    fn items(self, len: Option<usize>) -> Result<Items> {
        let collection = Collection {
            items: Vec::new(),
            is_sized: len.is_some(),
            hidden: 0..0,
            is_unordered: false,
        };
        Ok(Items { capture: self, collection, key: None, hidden: HiddenItems::count() })
    }
}

macro_rules! leaves {
    ($($method:ident($type:ty) $node:expr;)*) => {$(
        fn $method(self, value: $type) -> Result {
            Ok($node(value))
        }
    )*};
}

impl Serializer for Capture {
    type Ok = Node;
    type Error = Error;
    type SerializeSeq = Items;
    type SerializeMap = Items;
    type SerializeTuple = Fields;
    type SerializeTupleStruct = Fields;
    type SerializeTupleVariant = Fields;
    type SerializeStruct = Fields;
    type SerializeStructVariant = Fields;

    leaves! {
        serialize_bool(bool) Node::Bool; serialize_char(char) Node::Char;
        serialize_i8(i8) Node::I8; serialize_i16(i16) Node::I16; serialize_i32(i32) Node::I32;
        serialize_i64(i64) Node::I64; serialize_i128(i128) Node::I128;
        serialize_u8(u8) Node::U8; serialize_u16(u16) Node::U16; serialize_u32(u32) Node::U32;
        serialize_u64(u64) Node::U64; serialize_u128(u128) Node::U128;
        serialize_f32(f32) |value| Node::F32(Float(value));
        serialize_f64(f64) |value| Node::F64(Float(value));
        serialize_str(&str) |value: &str| Node::Str(value.into());
        serialize_bytes(&[u8]) |value: &[u8]| Node::Bytes(value.into());
    }

    fn serialize_unit(self) -> Result {
        Ok(Node::Unit)
    }

    fn serialize_none(self) -> Result {
        Ok(Node::None)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result {
        Ok(Node::Some(Box::new(value.serialize(self)?)))
    }

    fn serialize_unit_struct(self, name: Name) -> Result {
        Ok(named(name, None, Style::Unit, Vec::new()))
    }

    fn serialize_unit_variant(self, name: Name, index: u32, variant: Name) -> Result {
        Ok(named(name, Some((index, variant)), Style::Unit, Vec::new()))
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, name: Name, value: &T) -> Result {
        Ok(named(name, None, Style::Newtype, vec![value.serialize(self)?]))
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        name: Name,
        index: u32,
        variant: Name,
        value: &T,
    ) -> Result {
        Ok(named(name, Some((index, variant)), Style::Newtype, vec![value.serialize(self)?]))
    }

    fn serialize_seq(self, len: Option<usize>) -> Result<Items> {
        self.items(len)
    }

    fn serialize_map(self, len: Option<usize>) -> Result<Items> {
        self.items(len)
    }

    fn serialize_tuple(self, _: usize) -> Result<Fields> {
        self.fields("", None)
    }

    fn serialize_tuple_struct(self, name: Name, _: usize) -> Result<Fields> {
        self.fields(name, None)
    }

    fn serialize_struct(self, name: Name, _: usize) -> Result<Fields> {
        self.fields(name, None)
    }

    fn serialize_tuple_variant(
        self,
        name: Name,
        at: u32,
        variant: Name,
        _: usize,
    ) -> Result<Fields> {
        self.fields(name, Some((at, variant)))
    }

    fn serialize_struct_variant(
        self,
        name: Name,
        at: u32,
        variant: Name,
        _: usize,
    ) -> Result<Fields> {
        self.fields(name, Some((at, variant)))
    }

    fn is_human_readable(&self) -> bool {
        self.is_readable
    }
}

impl Items {
    fn capture<T: Serialize + ?Sized>(&mut self, value: &T) -> Result {
        if self.hidden.has_risen() {
            let Collection { items, hidden, .. } = &mut self.collection;
            *hidden = if hidden.end == 0 { items.len() } else { hidden.start }..items.len() + 1;
        }
        let node = value.serialize(self.capture);
        self.hidden = HiddenItems::count();
        node
    }
}

impl ser::SerializeSeq for Items {
    type Ok = Node;
    type Error = Error;

    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        self.capture(value).map(|item| self.collection.items.push(item))
    }

    fn end(self) -> Result {
        Ok(Node::Seq(self.collection))
    }
}

impl ser::SerializeMap for Items {
    type Ok = Node;
    type Error = Error;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<()> {
        self.capture(key).map(|key| self.key = Some(key))
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        let key = self.key.take().ok_or_else(|| Error::custom("a map's value has no key"))?;
        self.capture(value).map(|value| self.collection.items.push(Node::Tuple(vec![key, value])))
    }

    fn end(self) -> Result {
        if self.key.is_some() {
            return Err(Error::custom("a map's key has no value"));
        }
        Ok(Node::Map(self.collection))
    }
}

macro_rules! fields {
    ($($compound:ident $method:ident($($key:ident)?) |$done:ident| $node:expr;)*) => {$(
        impl ser::$compound for Fields {
            type Ok = Node;
            type Error = Error;

            fn $method<T: Serialize + ?Sized>(&mut self, $($key: Name,)? value: &T) -> Result<()> {
                $(self.keys.push(($key, true));)?
                value.serialize(self.capture).map(|field| self.fields.push(field))
            }

            $(fn skip_field(&mut self, $key: Name) -> Result<()> {
                self.keys.push(($key, false));
                Ok(())
            })?

            fn end(self) -> Result {
                let $done = self;
                Ok($node)
            }
        }
    )*};
}

fields! {
    SerializeTuple serialize_element() |done| Node::Tuple(done.fields);
    SerializeTupleStruct serialize_field() |done| named(done.name, None, Style::Tuple, done.fields);
    SerializeTupleVariant serialize_field()
        |done| named(done.name, done.variant, Style::Tuple, done.fields);
    SerializeStruct serialize_field(key)
        |done| named(done.name, None, Style::Struct(done.keys), done.fields);
    SerializeStructVariant serialize_field(key)
        |done| named(done.name, done.variant, Style::Struct(done.keys), done.fields);
}
