//! The choices made before an inspector starts.

use std::time::Duration;

use crate::recording::DEFAULT_MEMORY;
use crate::{Error, Inspector};

/// Where an [`Inspector`] listens, and what it allows.
///
/// ```
/// use ecs_inspector::Inspector;
///
/// let inspector = Inspector::options().address("127.0.0.1:0").read_only(true).start()?;
/// assert!(inspector.url().starts_with("http://127.0.0.1:"));
/// # Ok::<(), ecs_inspector::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use = "nothing listens until `start` is called"]
pub struct Options {
    pub(crate) address: String,
    pub(crate) hosts: Vec<String>,
    pub(crate) read_only: bool,
    pub(crate) paused: bool,
    pub(crate) quiet: bool,
    pub(crate) timeout: Duration,
    pub(crate) record: bool,
    pub(crate) recording_memory: usize,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            address: "127.0.0.1:0".to_owned(),
            hosts: Vec::new(),
            read_only: false,
            paused: false,
            quiet: false,
            timeout: Duration::from_secs(5),
            record: false,
            recording_memory: DEFAULT_MEMORY,
        }
    }
}

impl Options {
    /// The host and port to listen on. The default is `127.0.0.1:0`: any free port on loopback.
    ///
    /// The inspector speaks plain HTTP, so beyond a trusted network leave it on loopback and reach
    /// it through a tunnel.
    pub fn address(mut self, address: impl Into<String>) -> Self {
        self.address = address.into();
        self
    }

    /// Also answers browsers that reach this machine by `host`, a name or an IP address without a
    /// port. Loopback, `localhost` and the address that a connection arrived at are always allowed.
    pub fn allow_host(mut self, host: impl Into<String>) -> Self {
        self.hosts.push(host.into());
        self
    }

    /// Refuses everything that would change the game: edits, switches, pausing, going back,
    /// and starting or stopping a recording.
    pub fn read_only(mut self, read_only: bool) -> Self {
        self.read_only = read_only;
        self
    }

    /// Holds the game before its first frame, until a page steps or resumes it. A read-only
    /// inspector ignores this.
    pub fn paused(mut self, paused: bool) -> Self {
        self.paused = paused;
        self
    }

    /// Records every entity from the first frame on, with or without a page.
    pub fn record(mut self, record: bool) -> Self {
        self.record = record;
        self
    }

    /// The limit on a recording's memory, beyond which its oldest frames are dropped. The default
    /// is 256 MiB.
    pub fn recording_memory(mut self, bytes: usize) -> Self {
        self.recording_memory = bytes;
        self
    }

    /// Does not print the address, for programs that show [`Inspector::url`] in their own way.
    pub fn quiet(mut self, quiet: bool) -> Self {
        self.quiet = quiet;
        self
    }

    /// How long anyone is waited for: a client to send its request, the game to answer it, and a
    /// silent page before the game that it paused resumes.
    ///
    /// The default is 5 seconds. It is kept between 100 milliseconds and an hour.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = timeout.clamp(Duration::from_millis(100), Duration::from_secs(3600));
        self
    }

    /// Starts listening, on a thread of its own, and prints the address to standard error.
    ///
    /// # Errors
    ///
    /// If the address cannot be listened on, or the operating system refuses a thread.
    pub fn start(self) -> Result<Inspector, Error> {
        Inspector::start_with(self)
    }
}
