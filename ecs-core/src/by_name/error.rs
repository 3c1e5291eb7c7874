//! Why an access by name was refused.

use crate::ComponentInfo;
use std::fmt;

/// Why an access by name was refused. It has changed nothing.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// The context has no component of this name.
    #[non_exhaustive]
    UnknownName {
        /// The name of the context's marker.
        context: &'static str,
        /// The name that was asked for.
        name: Box<str>,
    },
    /// The component is neither `Deserialize` nor a flag.
    #[non_exhaustive]
    NotDeserialize {
        /// The component.
        component: &'static ComponentInfo,
    },
    /// The input is not a value of the component.
    #[non_exhaustive]
    InvalidValue {
        /// The component.
        component: &'static ComponentInfo,
        /// What the deserializer said.
        cause: Box<str>,
    },
    /// The context refused, as it would have refused the typed call.
    Refused(Box<crate::Error>),
}

impl From<Box<crate::Error>> for Error {
    fn from(error: Box<crate::Error>) -> Self {
        Self::Refused(error)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UnknownName { context, name } => {
                write!(f, "`{context}` has no component named `{}`", name.escape_debug())
            }
            Self::NotDeserialize { component } => {
                write!(f, "to write `{component}` by name, derive `Deserialize` for it")
            }
            Self::InvalidValue { component, cause } => {
                write!(f, "that is not a `{component}`: {cause}")
            }
            Self::Refused(error) => error.fmt(f),
        }
    }
}

impl std::error::Error for Error {}
