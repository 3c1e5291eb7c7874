//! Components of any type, to and from serde.

use super::Error;
use crate::storage::Column;
use crate::storage::component::Sink;
use crate::{AnyComponent, ComponentInfo};
use serde::ser::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::fmt;

/// A component that belongs to no entity, for checking or showing input without writing it.
pub struct Value(pub(crate) Column);

impl Value {
    /// Reads one value of a component. That of a flag is `true`.
    ///
    /// # Errors
    /// [`Error::NotDeserialize`] or [`Error::InvalidValue`].
    pub fn read<'de>(
        component: &'static ComponentInfo,
        from: impl Deserializer<'de>,
    ) -> Result<Self, Error> {
        let invalid = |cause: &dyn fmt::Display| Error::InvalidValue {
            component,
            cause: cause.to_string().into(),
        };
        let mut column = Column::new(component);
        if let Some(make_flag) = component.flag_value {
            if !bool::deserialize(from).map_err(|cause| invalid(&cause))? {
                return Err(invalid(&"a flag is written as `true`; to clear it, remove it"));
            }
            make_flag(Sink(&mut column));
        } else if component.loader().is_some() {
            crate::save::read_component(from, &mut column).map_err(|cause| invalid(&cause))?;
        } else {
            return Err(Error::NotDeserialize { component });
        }
        Ok(Self(column))
    }

    /// The value, to print, serialize or downcast.
    #[must_use]
    pub fn get(&self) -> AnyComponent<'_> {
        AnyComponent(self.0.get(0))
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.get().fmt(f)
    }
}

/// Writes `true` for a flag, and else what the type's own `Serialize` does. It fails if there is none.
impl Serialize for AnyComponent<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match (self.info(), self.info().saver()) {
            (info, _) if info.is_flag() => to.serialize_bool(true),
            (_, Some(saver)) => erased_serde::serialize((saver.erased)(self.0), to),
            (info, None) => Err(S::Error::custom(format_args!(
                "to read `{info}` by name, derive `Serialize` for it"
            ))),
        }
    }
}

impl ComponentInfo {
    /// Whether an [`AnyComponent`] of it can be serialized: it is `Serialize`, or a flag.
    #[must_use]
    pub fn can_serialize(&self) -> bool {
        self.is_flag() || self.saver().is_some()
    }

    /// Whether it can be written [by name](crate::by_name): it is `Deserialize`, or a flag.
    #[must_use]
    pub fn can_deserialize(&self) -> bool {
        self.flag_value.is_some() || self.loader().is_some()
    }
}
