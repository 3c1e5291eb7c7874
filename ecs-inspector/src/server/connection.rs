//! Accepts connections, and bounds their number, their headers and their lives.

use std::convert::Infallible;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::io::{AsyncReadExt, copy, sink};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};

use super::{MAX_CONNECTIONS, Shared, routes};

const MAX_HEAD_BYTES: usize = 32 * 1024;

/// How much of a refused request is thrown away, and for how long, before its socket is closed.
const LINGER_BYTES: u64 = 16 * 1024 * 1024;
const LINGER_TIME: Duration = Duration::from_millis(500);

/// How much longer than any other an export may take.
const EXPORT_TIME: Duration = Duration::from_secs(300);

pub(super) async fn accept(listener: TcpListener, shared: Arc<Shared>) {
    let places = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    // Clients beyond the limit wait in the operating system's backlog, where they cost nothing.
    while let Ok(place) = Arc::clone(&places).acquire_owned().await {
        let Ok((stream, _)) = listener.accept().await else {
            // Most likely the process is out of file descriptors, which trying at once won't cure.
            sleep(Duration::from_millis(100)).await;
            continue;
        };
        let shared = Arc::clone(&shared);
        tokio::spawn(async move {
            let is_export = AtomicBool::new(false);
            let mut served = pin!(serve(stream, &shared, &is_export));
            // One timeout each for the head, the body, the game's answer and reading it.
            if timeout(shared.timeout * 4, &mut served).await.is_err() && is_export.load(Relaxed) {
                _ = timeout(EXPORT_TIME, served).await;
            }
            drop(place);
        });
    }
}

async fn serve(mut stream: TcpStream, shared: &Shared, is_export: &AtomicBool) {
    let Ok(local) = stream.local_addr() else { return };
    _ = stream.set_nodelay(true);
    let service = service_fn(|request| async {
        Ok::<_, Infallible>(routes::respond(shared, local.ip(), request, is_export).await)
    });
    // An error here is the client's own, and hyper has told it so where it could.
    _ = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(shared.timeout)
        .max_buf_size(MAX_HEAD_BYTES)
        .keep_alive(false)
        .serve_connection(TokioIo::new(&mut stream), service)
        .await;
    // Closing a socket with unread bytes resets it, and the client would lose the refusal.
    _ = timeout(LINGER_TIME, copy(&mut stream.take(LINGER_BYTES), &mut sink())).await;
}
