//! Why an inspector could not start.

use std::{fmt, io};

/// Why an [`Inspector`](crate::Inspector) could not start.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// The address is in use, is not this machine's, or is not an address.
    #[non_exhaustive]
    Listen {
        /// The address as it was given.
        address: String,
        /// What the operating system said.
        cause: io::Error,
    },
    /// The operating system refused a thread, an event queue or random bytes.
    System(io::Error),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Listen { address, cause } => {
                write!(f, "the inspector cannot listen on {address:?}: ")?;
                match cause.kind() {
                    io::ErrorKind::AddrInUse => {
                        f.write_str("the port is in use; choose another, or 0 for any free one")
                    }
                    io::ErrorKind::InvalidInput => {
                        write!(f, "{cause}; write a host and a port, such as 127.0.0.1:7878")
                    }
                    _ => cause.fmt(f),
                }
            }
            Self::System(cause) => write!(f, "the inspector cannot start: {cause}"),
        }
    }
}

impl std::error::Error for Error {}
