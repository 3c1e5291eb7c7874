//! Turns one HTTP request into one response.

use std::net::IpAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use hyper::body::{Body, Bytes, Incoming};
use hyper::header::{self, HeaderName, HeaderValue};
use hyper::{Method, StatusCode};
use tokio::sync::oneshot;
use tokio::task::spawn_blocking;
use tokio::time::{sleep, timeout};

use super::{Shared, assets};
use crate::request::{Job, Refusal, Request};

const MAX_BODY_BYTES: usize = 256 * 1024;

/// The page may run only its own files, and the browser refuses to turn any string into markup.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'";

const HEADERS: [(HeaderName, &str); 4] = [
    (header::CONTENT_SECURITY_POLICY, POLICY),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::REFERRER_POLICY, "same-origin"),
    (header::CACHE_CONTROL, "no-store"),
];

type Response = hyper::Response<Full<Bytes>>;

/// A status and its reason, which is sent as plain text.
struct Failure(StatusCode, String);

fn fail(status: StatusCode, reason: impl Into<String>) -> Failure {
    Failure(status, reason.into())
}

/// It sets `is_export` once an export has been let in.
pub(super) async fn respond(
    shared: &Shared,
    local: IpAddr,
    request: hyper::Request<Incoming>,
    is_export: &AtomicBool,
) -> Response {
    route(shared, local, request, is_export).await.unwrap_or_else(|Failure(status, reason)| {
        response(status, "text/plain; charset=utf-8", reason)
    })
}

async fn route(
    shared: &Shared,
    local: IpAddr,
    request: hyper::Request<Incoming>,
    is_export: &AtomicBool,
) -> Result<Response, Failure> {
    let (head, body) = request.into_parts();
    let path = shared
        .guard
        .admit(local, &head.headers, head.uri.path())
        .map_err(|reason| fail(StatusCode::FORBIDDEN, reason))?;
    match (head.method, path) {
        (Method::POST, "/api") => {
            let request = read(body, shared.timeout).await?;
            shared.heard_from_page();
            Ok(response(StatusCode::OK, "application/json", ask(shared, request).await?))
        }
        (Method::POST, "/recording") => {
            is_export.store(true, Relaxed);
            let file = ask(shared, Request::Export).await?;
            Ok(response(StatusCode::OK, "application/octet-stream", file))
        }
        // Browsers slow a hidden tab's timers but not its requests, so the wait is on this side.
        (Method::POST, "/heartbeat") => {
            shared.heard_from_page();
            sleep(shared.timeout / 4).await;
            Ok(response(StatusCode::OK, "application/json", "null"))
        }
        // The page's files are named relative to the token, which takes a final slash.
        (Method::GET | Method::HEAD, "") => {
            let mut response = response(StatusCode::TEMPORARY_REDIRECT, "text/plain", "");
            let location = HeaderValue::try_from(format!("{}/", shared.guard.token()));
            response.headers_mut().extend(location.map(|location| (header::LOCATION, location)));
            Ok(response)
        }
        (Method::GET | Method::HEAD, _) => match assets::find(path) {
            Some((media_type, text)) => Ok(response(StatusCode::OK, media_type, text)),
            None => Err(fail(StatusCode::NOT_FOUND, "the inspector has no such file")),
        },
        _ => Err(fail(StatusCode::METHOD_NOT_ALLOWED, "GET the page, or POST to `api`")),
    }
}

async fn read(body: Incoming, patience: Duration) -> Result<Request, Failure> {
    let too_large = || {
        let reason = format!("the request is larger than {} KiB", MAX_BODY_BYTES / 1024);
        fail(StatusCode::PAYLOAD_TOO_LARGE, reason)
    };
    let malformed = |cause: &dyn std::fmt::Display| {
        fail(StatusCode::BAD_REQUEST, format!("the request is malformed: {cause}"))
    };
    if body.size_hint().lower() > MAX_BODY_BYTES as u64 {
        return Err(too_large());
    }
    let bytes = match timeout(patience, Limited::new(body, MAX_BODY_BYTES).collect()).await {
        Ok(Ok(body)) => body.to_bytes(),
        Ok(Err(cause)) if cause.is::<LengthLimitError>() => return Err(too_large()),
        Ok(Err(cause)) => return Err(malformed(&cause)),
        Err(_) => return Err(fail(StatusCode::REQUEST_TIMEOUT, "the request did not arrive")),
    };
    serde_json::from_slice(&bytes).map_err(|cause| malformed(&cause))
}

/// Queues `request` for the game's next frame, and waits for the answer.
async fn ask(shared: &Shared, request: Request) -> Result<Vec<u8>, Failure> {
    if shared.read_only && !request.is_read() {
        return Err(fail(StatusCode::FORBIDDEN, "the inspector was started read-only"));
    }
    let silent = || {
        let reason = "the game is not answering: it is stopped, or not calling `Inspector::frame`";
        fail(StatusCode::SERVICE_UNAVAILABLE, reason)
    };
    let queue =
        if matches!(request, Request::Export) { &shared.exports } else { &shared.questions };
    let (answer, answered) = oneshot::channel();
    shared.jobs.try_send(Job { request, answer }).map_err(|_| silent())?;
    let refused = |Refusal(reason)| fail(StatusCode::UNPROCESSABLE_ENTITY, reason);
    let Ok(Ok(answer)) = timeout(shared.timeout, answered).await else { return Err(silent()) };
    let reply = answer.map_err(refused)?;
    if !reply.is_slow {
        return reply.into_bytes().map_err(refused);
    }
    // A client that leaves while it waits here costs nothing more.
    let place = Arc::clone(queue).acquire_owned().await;
    let write = move || {
        let _place = place;
        reply.into_bytes()
    };
    let written = spawn_blocking(write).await;
    written
        .map_err(|cause| fail(StatusCode::INTERNAL_SERVER_ERROR, cause.to_string()))?
        .map_err(refused)
}

fn response(status: StatusCode, media_type: &'static str, body: impl Into<Bytes>) -> Response {
    let mut response = Response::new(Full::new(body.into()));
    *response.status_mut() = status;
    for (name, value) in HEADERS.into_iter().chain([(header::CONTENT_TYPE, media_type)]) {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}
