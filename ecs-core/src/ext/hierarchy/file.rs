//! Links as a file has them.

use super::ChildOf;
use crate::base::id::RawId;
use crate::{Context, Entity};
use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde::ser::{Serialize, SerializeStruct, Serializer};
use std::fmt;
use std::marker::PhantomData;

const FIELDS: &[&str] = &["parent", "after"];

/// Writes a struct of `parent` and `after`, the sibling before it if there is one.
impl<C> Serialize for ChildOf<C> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let mut fields = to.serialize_struct("ChildOf", 2)?;
        fields.serialize_field("parent", &self.parent())?;
        fields.serialize_field("after", &self.link.after.map(RawId::typed::<C>))?;
        fields.end()
    }
}

/// `after` may be left out.
impl<'de, C: Context> Deserialize<'de> for ChildOf<C> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_struct("ChildOf", FIELDS, LinkVisitor(PhantomData))
    }
}

enum Field {
    Parent,
    After,
}

struct FieldVisitor;

impl Visitor<'_> for FieldVisitor {
    type Value = Field;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("`parent` or `after`")
    }

    fn visit_str<E: de::Error>(self, name: &str) -> Result<Field, E> {
        match name {
            "parent" => Ok(Field::Parent),
            "after" => Ok(Field::After),
            _ => Err(E::unknown_field(name, FIELDS)),
        }
    }

    fn visit_u64<E: de::Error>(self, position: u64) -> Result<Field, E> {
        match position {
            0 => Ok(Field::Parent),
            1 => Ok(Field::After),
            _ => Err(E::invalid_value(de::Unexpected::Unsigned(position), &self)),
        }
    }
}

impl<'de> Deserialize<'de> for Field {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_identifier(FieldVisitor)
    }
}

struct LinkVisitor<C>(PhantomData<C>);

fn child_of<C>(parent: Entity<C>, after: Option<Entity<C>>) -> ChildOf<C> {
    let mut value = ChildOf::new(parent);
    value.link.after = after.map(|after| after.raw);
    value
}

impl<'de, C: Context> Visitor<'de> for LinkVisitor<C> {
    type Value = ChildOf<C>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a struct with the id of a `parent`")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<ChildOf<C>, A::Error> {
        let parent = items.next_element()?.ok_or_else(|| de::Error::missing_field("parent"))?;
        Ok(child_of(parent, items.next_element()?.flatten()))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<ChildOf<C>, A::Error> {
        let (mut parent, mut after) = (None, None);
        while let Some(field) = fields.next_key()? {
            match field {
                Field::Parent if parent.is_none() => parent = Some(fields.next_value()?),
                Field::After if after.is_none() => after = Some(fields.next_value()?),
                Field::Parent => return Err(de::Error::duplicate_field("parent")),
                Field::After => return Err(de::Error::duplicate_field("after")),
            }
        }
        Ok(child_of(parent.ok_or_else(|| de::Error::missing_field("parent"))?, after.flatten()))
    }
}
