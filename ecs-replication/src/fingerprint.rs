//! A hash of a component's type, worked out from what its `Deserialize` asks for.
//!
//! A type is a tree: a struct has its fields below it, an enum its variants, a `Vec` its item. Each
//! node takes one run of `Deserialize`, which is led down the path to that node and stopped there.
//! So no value has to exist, and a field that refuses made-up input hides no other field of a struct.
//!
//! serde-reflection does not serve, since it tells enums apart by the types of their visitors, which
//! are erased here, and gives up at the first `deserialize_any`.

use ecs_core::ComponentInfo;
use ecs_core::by_name::Value;
use serde::de::value::Error;
use serde::de::{self, DeserializeSeed, Deserializer, Error as _, IntoDeserializer, Visitor};
use std::cell::Cell;
use std::collections::VecDeque;
use xxhash_rust::xxh3::Xxh3Default;

/// These end the walk of a type that holds itself. It goes breadth first, and so alike everywhere.
const MAX_NODES: usize = 10_000;
const MAX_DEPTH: usize = 32;

/// Of a longer tuple, which is an array, only this many items are looked at.
const MAX_ITEMS: usize = 64;

/// The name under which an entity id asks for its number.
const ID_NAME: &str = "EcsEntityId";

type Name = &'static str;
type Result<T> = std::result::Result<T, Error>;

/// What `Deserialize` asked for at one place.
#[derive(Clone, Copy, Default, PartialEq)]
struct Node {
    kind: Name,
    /// Only for finding recursion: a type may be renamed.
    type_name: Name,
    /// Of its fields or variants.
    names: &'static [Name],
    children: usize,
}

impl Node {
    fn new(kind: Name, children: usize) -> Self {
        Self { kind, children, ..Self::default() }
    }
}

#[derive(Clone, Copy)]
struct Step {
    parent: Node,
    child: usize,
    /// Whether a struct's field is reached as in a tuple, for a visitor that takes no names.
    by_position: bool,
}

pub(crate) fn fingerprint(component: &'static ComponentInfo) -> u64 {
    let mut hash = Xxh3Default::new();
    hash.update(&[component.is_flag().into(), component.is_unique().into()]);
    let mut paths = VecDeque::from([Vec::<Step>::new()]);
    for _ in 0..MAX_NODES {
        let Some(mut path) = paths.pop_front() else { break };
        let node = node_at(component, &path).or_else(|| {
            path.last_mut()?.by_position = true;
            node_at(component, &path)
        });
        let node = node.unwrap_or(Node::new("unreachable", 0));
        hash.update(
            format!("{} {} [{}];", node.kind, node.children, node.names.join(",")).as_bytes(),
        );
        // A generic type may lie inside itself once, with other arguments.
        let repeats = path.iter().filter(|step| step.parent == node).count();
        if path.len() < MAX_DEPTH && (node.type_name.is_empty() || repeats < 2) {
            let children = node.children.min(MAX_ITEMS.max(node.names.len()));
            let step = |child| Step { parent: node, child, by_position: false };
            let room = MAX_NODES - paths.len();
            paths.extend((0..children.min(room)).map(|child| [&path[..], &[step(child)]].concat()));
        }
    }
    hash.digest()
}

fn node_at(component: &'static ComponentInfo, path: &[Step]) -> Option<Node> {
    let found = Cell::new(None);
    _ = Value::read(component, Tracer { path: Some(path), depth: 0, found: &found });
    found.get()
}

/// Follows a path and notes the node at its end. Without a path it makes up a value, for the items
/// that come before the one on the path.
#[derive(Clone, Copy)]
struct Tracer<'a> {
    path: Option<&'a [Step]>,
    depth: usize,
    found: &'a Cell<Option<Node>>,
}

impl<'a> Tracer<'a> {
    fn enter(self, node: Node) -> Result<Children<'a>> {
        let (step, path) = match self.path {
            Some([step, rest @ ..]) => (Some(*step), Some(rest)),
            Some([]) => {
                self.found.set(Some(node));
                return Err(Error::custom("the path ends here"));
            }
            None if self.depth > 2 * MAX_DEPTH => return Err(Error::custom("it never ends")),
            None => (None, None),
        };
        let tracer = Self { path, depth: self.depth + 1, ..self };
        Ok(Children { step, tracer, next: 0, len: node.children })
    }

    /// A collection that is made up is empty.
    fn enter_collection(self, node: Node) -> Result<Children<'a>> {
        self.enter(node).map(|it| Children { len: it.step.map_or(0, |_| it.len), ..it })
    }
}

/// The children of one node, in order. A map has two: a key and a value.
struct Children<'a> {
    step: Option<Step>,
    /// For the child that `step` names.
    tracer: Tracer<'a>,
    next: usize,
    len: usize,
}

macro_rules! leaves {
    ($($method:ident $kind:literal $visit:ident($($made_up:expr)?))*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            self.enter(Node::new($kind, 0)).and_then(|_| visitor.$visit($($made_up)?))
        }
    )*};
}

impl<'de> Deserializer<'de> for Tracer<'_> {
    type Error = Error;

    // One, since zero is no `NonZero`.
    leaves! {
        deserialize_i8 "i8" visit_i8(1) deserialize_u8 "u8" visit_u8(1)
        deserialize_i16 "i16" visit_i16(1) deserialize_u16 "u16" visit_u16(1)
        deserialize_i32 "i32" visit_i32(1) deserialize_u32 "u32" visit_u32(1)
        deserialize_i64 "i64" visit_i64(1) deserialize_u64 "u64" visit_u64(1)
        deserialize_i128 "i128" visit_i128(1) deserialize_u128 "u128" visit_u128(1)
        deserialize_f32 "f32" visit_f32(1.0) deserialize_f64 "f64" visit_f64(1.0)
        deserialize_bool "bool" visit_bool(true) deserialize_char "char" visit_char('a')
        deserialize_str "text" visit_str("a") deserialize_string "text" visit_str("a")
        deserialize_bytes "bytes" visit_bytes(&[0; 16])
        deserialize_byte_buf "bytes" visit_bytes(&[0; 16])
        deserialize_unit "unit" visit_unit() deserialize_identifier "name" visit_str("a")
        deserialize_any "any" visit_u64(1) deserialize_ignored_any "any" visit_unit()
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.enter(Node::new("option", 1))? {
            Children { step: Some(_), tracer, .. } => visitor.visit_some(tracer),
            _ => visitor.visit_none(),
        }
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(self, _: Name, visitor: V) -> Result<V::Value> {
        self.deserialize_unit(visitor)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        type_name: Name,
        visitor: V,
    ) -> Result<V::Value> {
        let kind = if type_name == ID_NAME { "id" } else { "newtype" };
        visitor.visit_newtype_struct(self.enter(Node { type_name, ..Node::new(kind, 1) })?.tracer)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_seq(self.enter_collection(Node::new("sequence", 1))?)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_map(self.enter_collection(Node::new("map", 2))?)
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value> {
        self.deserialize_tuple_struct("", len, visitor)
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        type_name: Name,
        len: usize,
        visitor: V,
    ) -> Result<V::Value> {
        visitor.visit_seq(self.enter(Node { type_name, ..Node::new("tuple", len) })?)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        type_name: Name,
        names: &'static [Name],
        visitor: V,
    ) -> Result<V::Value> {
        let fields =
            self.enter(Node { kind: "struct", type_name, names, children: names.len() })?;
        match fields.step.filter(|step| !step.by_position) {
            Some(step) => {
                let field = names.get(step.child).map(|&name| (name, fields.tracer));
                visitor.visit_map(de::value::MapDeserializer::new(field.into_iter()))
            }
            None => visitor.visit_seq(fields),
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        type_name: Name,
        names: &'static [Name],
        visitor: V,
    ) -> Result<V::Value> {
        visitor.visit_enum(self.enter(Node {
            kind: "enum",
            type_name,
            names,
            children: names.len(),
        })?)
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}

impl IntoDeserializer<'_, Error> for Tracer<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'de> de::SeqAccess<'de> for Children<'_> {
    type Error = Error;

    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<Option<T::Value>> {
        if self.next == self.len {
            return Ok(None);
        }
        let is_on_path = self.step.is_some_and(|step| step.child == self.next);
        self.next += 1;
        let path = self.tracer.path.filter(|_| is_on_path);
        seed.deserialize(Tracer { path, ..self.tracer }).map(Some)
    }
}

impl<'de> de::MapAccess<'de> for Children<'_> {
    type Error = Error;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>> {
        de::SeqAccess::next_element_seed(self, seed)
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value> {
        self.next_key_seed(seed)?.ok_or_else(|| Error::custom("the map has ended"))
    }
}

impl<'de, 'a> de::EnumAccess<'de> for Children<'a> {
    type Error = Error;
    type Variant = Tracer<'a>;

    fn variant_seed<V: DeserializeSeed<'de>>(self, seed: V) -> Result<(V::Value, Tracer<'a>)> {
        let position = self.step.map_or(0, |step| step.child as u32);
        Ok((seed.deserialize(de::value::U32Deserializer::<Error>::new(position))?, self.tracer))
    }
}

impl<'de> de::VariantAccess<'de> for Tracer<'_> {
    type Error = Error;

    fn unit_variant(self) -> Result<()> {
        self.enter(Node::new("unit", 0)).map(drop)
    }

    fn newtype_variant_seed<T: DeserializeSeed<'de>>(self, seed: T) -> Result<T::Value> {
        seed.deserialize(self.enter(Node::new("newtype", 1))?.tracer)
    }

    fn tuple_variant<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value> {
        self.deserialize_tuple(len, visitor)
    }

    fn struct_variant<V: Visitor<'de>>(
        self,
        names: &'static [Name],
        visitor: V,
    ) -> Result<V::Value> {
        self.deserialize_struct("", names, visitor)
    }
}
