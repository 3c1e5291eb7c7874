//! The HTTP server. It runs on a thread of its own and meets the game only in a bounded queue, so
//! the game never waits for a socket.

mod assets;
mod connection;
mod guard;
mod routes;

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use tokio::sync::{Semaphore, oneshot};

use self::guard::Guard;
use crate::request::Job;
use crate::{Error, Options};

/// Connections served at once. Each carries one request, so this bounds the game's queue too.
const MAX_CONNECTIONS: usize = 64;

/// What every connection needs.
struct Shared {
    guard: Guard,
    jobs: mpsc::SyncSender<Job>,
    /// Questions about a recording are worked on one at a time, and so are exports.
    questions: Arc<Semaphore>,
    exports: Arc<Semaphore>,
    read_only: bool,
    timeout: Duration,
    started: Instant,
    /// Milliseconds after `started` until which a page counts as open.
    watched_until: AtomicU64,
}

impl Shared {
    fn millis(&self, instant: Instant) -> u64 {
        instant.saturating_duration_since(self.started).as_millis() as u64
    }

    fn heard_from_page(&self) {
        self.watched_until.store(self.millis(Instant::now() + self.timeout), Ordering::Relaxed);
    }
}

/// The game's end of the server. Dropping it closes the port and every connection.
pub(crate) struct Server {
    pub url: String,
    pub jobs: mpsc::Receiver<Job>,
    shared: Arc<Shared>,
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl Server {
    pub(crate) fn start(options: &Options) -> Result<Self, Error> {
        let listener = TcpListener::bind(&options.address)
            .map_err(|cause| Error::Listen { address: options.address.clone(), cause })?;
        Self::serve(listener, options).map_err(Error::System)
    }

    fn serve(listener: TcpListener, options: &Options) -> io::Result<Self> {
        let guard = Guard::new(&options.hosts)?;
        let url = format!("http://{}/{}/", reachable(listener.local_addr()?), guard.token());
        let (sender, jobs) = mpsc::sync_channel(MAX_CONNECTIONS);
        let shared = Arc::new(Shared {
            guard,
            jobs: sender,
            questions: Arc::new(Semaphore::new(1)),
            exports: Arc::new(Semaphore::new(1)),
            read_only: options.read_only,
            timeout: options.timeout,
            started: Instant::now(),
            watched_until: AtomicU64::new(0),
        });

        // The runtime is made and dropped on its own thread, since the caller may be inside another.
        let (stop, stopped) = oneshot::channel();
        let (report, outcome) = mpsc::channel();
        let for_thread = Arc::clone(&shared);
        let thread = thread::Builder::new().name("ecs-inspector".to_owned()).spawn(move || {
            let outcome = launch(listener, for_thread);
            match outcome {
                Ok(runtime) => {
                    _ = report.send(Ok(()));
                    _ = runtime.block_on(stopped);
                    // The game does not wait for an export that nobody will get.
                    runtime.shutdown_background();
                }
                Err(cause) => _ = report.send(Err(cause)),
            }
        })?;
        outcome.recv().map_err(io::Error::other)??;
        Ok(Self { url, jobs, shared, running: Some((stop, thread)) })
    }

    /// Whether a page has been heard from within the timeout.
    pub(crate) fn is_watched(&self, now: Instant) -> bool {
        self.shared.millis(now) < self.shared.watched_until.load(Ordering::Relaxed)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            _ = thread.join();
        }
    }
}

fn launch(listener: TcpListener, shared: Arc<Shared>) -> io::Result<tokio::runtime::Runtime> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    listener.set_nonblocking(true)?;
    let listener = runtime.block_on(async { tokio::net::TcpListener::from_std(listener) })?;
    runtime.spawn(connection::accept(listener, shared));
    Ok(runtime)
}

/// A browser cannot open "every interface", so that is printed as loopback.
fn reachable(mut address: SocketAddr) -> SocketAddr {
    if address.ip().is_unspecified() {
        address.set_ip(match address {
            SocketAddr::V4(_) => Ipv4Addr::LOCALHOST.into(),
            SocketAddr::V6(_) => Ipv6Addr::LOCALHOST.into(),
        });
    }
    address
}
