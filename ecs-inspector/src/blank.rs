//! A deserializer that answers every question with zero, nothing or the first variant. It makes
//! the value that the form for adding a component starts from.

use serde::de::value::Error;
use serde::de::{
    DeserializeSeed, Deserializer, EnumAccess, Error as _, IntoDeserializer, SeqAccess,
    VariantAccess, Visitor,
};
use serde::forward_to_deserialize_any;

/// Counts down the parts that it may still make, so that a recursive or huge type is an error.
pub(crate) struct Blank {
    parts_left: usize,
}

impl Blank {
    pub(crate) fn new() -> Self {
        Self { parts_left: 200 }
    }

    fn part(&mut self) -> Result<&mut Self, Error> {
        self.parts_left = self.parts_left.checked_sub(1).ok_or(Error::custom("too many parts"))?;
        Ok(self)
    }
}

macro_rules! answers {
    ($($question:ident($($argument:pat => $type:ty),*) |$blank:pat_param, $visitor:ident| $answer:expr;)*) => {$(
        fn $question<V: Visitor<'de>>(self, $($argument: $type,)* $visitor: V) -> Result<V::Value, Error> {
            let $blank = self;
            $answer
        }
    )*};
}

type Name = &'static str;
type Names = &'static [Name];

impl<'de> Deserializer<'de> for &mut Blank {
    type Error = Error;

    answers! {
        deserialize_any() |_, visitor| visitor.visit_u64(0);
        deserialize_bool() |_, visitor| visitor.visit_bool(false);
        deserialize_char() |_, visitor| visitor.visit_char(' ');
        deserialize_str() |_, visitor| visitor.visit_str("");
        deserialize_string() |_, visitor| visitor.visit_str("");
        deserialize_option() |_, visitor| visitor.visit_none();
        deserialize_unit() |_, visitor| visitor.visit_unit();
        deserialize_unit_struct(_ => Name) |_, visitor| visitor.visit_unit();
        deserialize_newtype_struct(_ => Name) |blank, visitor| visitor.visit_newtype_struct(blank.part()?);
        deserialize_seq() |blank, visitor| visitor.visit_seq(Items(blank, 0));
        deserialize_tuple(len => usize) |blank, visitor| visitor.visit_seq(Items(blank, len));
        deserialize_tuple_struct(_ => Name, len => usize) |blank, visitor| visitor.visit_seq(Items(blank, len));
        deserialize_struct(_ => Name, fields => Names) |blank, visitor| visitor.visit_seq(Items(blank, fields.len()));
        deserialize_enum(_ => Name, _ => Names) |blank, visitor| visitor.visit_enum(blank.part()?);
        deserialize_map() |_, visitor| std::collections::BTreeMap::<(), ()>::new().into_deserializer().deserialize_map(visitor);
    }

    forward_to_deserialize_any! {
        i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 bytes byte_buf identifier ignored_any
    }
}

/// So many blank items.
struct Items<'a>(&'a mut Blank, usize);

impl<'de> SeqAccess<'de> for Items<'_> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        let Some(left) = self.1.checked_sub(1) else { return Ok(None) };
        self.1 = left;
        seed.deserialize(self.0.part()?).map(Some)
    }
}

impl<'de> EnumAccess<'de> for &mut Blank {
    type Error = Error;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self), Error> {
        Ok((seed.deserialize(&mut *self)?, self))
    }
}

impl<'de> VariantAccess<'de> for &mut Blank {
    type Error = Error;

    fn unit_variant(self) -> Result<(), Error> {
        Ok(())
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Error> {
        seed.deserialize(self)
    }

    answers! {
        tuple_variant(len => usize) |blank, visitor| visitor.visit_seq(Items(blank, len));
        struct_variant(fields => Names) |blank, visitor| visitor.visit_seq(Items(blank, fields.len()));
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use serde::{Deserialize, Serialize};

    use super::*;

    #[derive(Deserialize, Serialize)]
    enum State {
        Walk { to: [f32; 2] },
        Idle,
    }

    #[derive(Deserialize, Serialize)]
    struct Endless(Box<Endless>);

    #[test]
    fn every_part_is_blank() {
        type Mixed = (State, String, Option<u8>, Vec<u8>, BTreeMap<String, u8>, bool, i128);
        let json = serde_json::to_string(&Mixed::deserialize(&mut Blank::new()).unwrap()).unwrap();
        assert_eq!(json, r#"[{"Walk":{"to":[0.0,0.0]}},"",null,[],{},false,0]"#);
    }

    #[test]
    fn an_endless_type_is_an_error() {
        assert!(Endless::deserialize(&mut Blank::new()).is_err());
    }
}
