//! Changing a context whose type is not known.

use super::{Error, Value, View};
use crate::world::{Mode, World};
use crate::{AnyContext, AnyContextMut, AnyEntity, ComponentInfo};
use serde::Deserializer;
use std::fmt;

/// Changes a context of any type. It comes from [`Store::by_name_mut`](crate::Store::by_name_mut),
/// or from an [`AnyContextMut`].
///
/// A value is given as a deserializer, such as a `serde_json::Value`. That of a flag is `true`.
pub struct Editor<'a>(&'a mut World);

impl<'a> From<AnyContextMut<'a>> for Editor<'a> {
    fn from(context: AnyContextMut<'a>) -> Self {
        Self(context.0)
    }
}

impl Editor<'_> {
    /// The same context, to read.
    #[must_use]
    pub fn view(&self) -> View<'_> {
        AnyContext(self.0).into()
    }

    /// Creates an entity with no components.
    pub fn create(&mut self) -> AnyEntity {
        let id = self.0.create();
        self.0.entity(id)
    }

    /// Destroys an entity.
    ///
    /// # Errors
    /// If it is not alive.
    pub fn destroy(&mut self, entity: impl Into<AnyEntity>) -> Result<(), Error> {
        let id = self.view().living(entity.into(), "destroy", None)?;
        Ok(self.0.destroy(id)?)
    }

    /// Gives an entity a component that it lacks.
    ///
    /// # Errors
    /// If the name is unknown, the value cannot be read, or `try_add` would be refused.
    pub fn add<'de>(
        &mut self,
        entity: impl Into<AnyEntity>,
        name: &str,
        value: impl Deserializer<'de>,
    ) -> Result<(), Error> {
        let value = Value::read(self.component(name)?, value)?;
        self.write(entity.into(), value, Mode::Add)
    }

    /// Writes a component, whether or not the entity has one.
    ///
    /// # Errors
    /// If the name is unknown, the value cannot be read, or `try_replace` would be refused.
    pub fn replace<'de>(
        &mut self,
        entity: impl Into<AnyEntity>,
        name: &str,
        value: impl Deserializer<'de>,
    ) -> Result<(), Error> {
        let value = Value::read(self.component(name)?, value)?;
        self.write(entity.into(), value, Mode::Replace)
    }

    /// Takes a component off an entity. Its type needs no serde trait.
    ///
    /// # Errors
    /// If the name is unknown, or `try_remove` would be refused.
    pub fn remove(&mut self, entity: impl Into<AnyEntity>, name: &str) -> Result<(), Error> {
        let component = self.component(name)?;
        let id = self.view().living(entity.into(), "remove", Some(component))?;
        Ok(self.0.remove(id, component, None)?)
    }

    fn component(&self, name: &str) -> Result<&'static ComponentInfo, Error> {
        Ok(self.view().component_type(name)?.info())
    }

    fn write(&mut self, entity: AnyEntity, mut value: Value, mode: Mode) -> Result<(), Error> {
        let action = if mode == Mode::Add { "add" } else { "replace" };
        let id = match self.view().living(entity, action, Some(value.0.info())) {
            Ok(id) => id,
            Err(error) => {
                // Rust leaks a return value if a `Drop` panics after it has been made.
                drop(value);
                return Err(error);
            }
        };
        self.0.defaults.settle();
        Ok(self.0.write(id, value.0.pop().expect("a `Value` holds one"), mode)?)
    }
}

impl fmt::Debug for Editor<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Editor").field(&self.0.name).finish()
    }
}
