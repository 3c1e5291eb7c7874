//! The shape of a postcard column: which types, fields and variants its bytes stand for.
//!
//! Postcard has no names and no types, so a changed component would read other values from the same
//! bytes. `trace` records the shape of the values that are saved. `check` reads a few of them,
//! the *samples*, while it compares what today's type asks for with that shape.

mod check;
mod trace;

pub(crate) use check::Checker;

use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::fmt;

/// Its postcard is part of the save format. The default has no samples, and fits every type.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Shape<'a> {
    /// The first is the whole value. A type that holds itself refers back to an earlier part.
    #[serde(borrow)]
    parts: Vec<Part<'a>>,
    /// The positions, ascending, of values that together have every part.
    samples: Vec<u32>,
}

#[derive(Serialize, Deserialize)]
struct Part<'a> {
    kind: Kind,
    /// By ascending key. Those that no saved value has are left out.
    #[serde(borrow)]
    children: Vec<Child<'a>>,
}

#[derive(Serialize, Deserialize)]
struct Child<'a> {
    /// A field's position or a variant's index. For an item 0, and for a map's value 1.
    key: u32,
    /// Of a field or a variant, and else empty.
    #[serde(borrow)]
    name: Cow<'a, str>,
    part: u32,
}

/// Types of one kind have the same bytes for the same value. A newtype is what it wraps.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
enum Kind {
    /// The values differ in kind here, and are not checked.
    Any,
    Unit,
    Bool,
    U8,
    I8,
    /// `u16` to `u128`.
    Unsigned,
    /// `i16` to `i128`.
    Signed,
    F32,
    F64,
    /// A string or a `char`.
    Text,
    Bytes,
    EntityId,
    Option,
    Seq,
    Map,
    Enum,
    /// A struct, a tuple or an array of so many fields.
    Fields(u32),
}

impl Shape<'_> {
    /// Whether it has no enum and no id, and the values have shown every part that the type has.
    pub(in crate::save) fn is_plain_data(&self) -> bool {
        self.parts.iter().all(|part| match part.kind {
            Kind::Any | Kind::Enum | Kind::EntityId => false,
            Kind::Option | Kind::Seq => part.children.len() == 1,
            Kind::Map => part.children.len() == 2,
            _ => true,
        })
    }
}

impl Part<'_> {
    /// The position of the child with this key, or where it would go.
    #[inline]
    fn find(&self, key: u32) -> Result<usize, usize> {
        match self.children.get(key as usize) {
            Some(child) if child.key == key => Ok(key as usize),
            _ => self.children.binary_search_by_key(&key, |child| child.key),
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Any => "anything",
            Self::Unit => "no data",
            Self::Bool => "a `bool`",
            Self::U8 => "a `u8`",
            Self::I8 => "an `i8`",
            Self::Unsigned => "an unsigned integer wider than `u8`",
            Self::Signed => "a signed integer wider than `i8`",
            Self::F32 => "an `f32`",
            Self::F64 => "an `f64`",
            Self::Text => "text",
            Self::Bytes => "bytes",
            Self::EntityId => "an entity id",
            Self::Option => "an `Option`",
            Self::Seq => "a sequence",
            Self::Map => "a map",
            Self::Enum => "an enum",
            Self::Fields(1) => "1 field",
            Self::Fields(count) => return write!(f, "{count} fields"),
        })
    }
}
