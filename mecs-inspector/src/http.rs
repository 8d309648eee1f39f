//! Serves the page and its questions, to this machine alone.
//!
//! Every path starts with a secret token. A browser sends no cookie or header of its own accord that
//! could stand in for it. `Host` must name loopback, so a site cannot point its own name here, and an
//! `Origin` must be the page's own.

use crate::error::{Error, Result};
use crate::inspector::Inspector;
use crate::page;
use http_body_util::{BodyExt, Full, Limited};
use hyper::body::{Bytes, Incoming};
use hyper::header::{CONTENT_TYPE, HOST, HeaderMap, ORIGIN};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use serde_json::json;
use std::convert::Infallible;
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Duration;
use std::{fmt, io};
use subtle::ConstantTimeEq;
use tokio::net::TcpListener;
use tokio::sync::{Semaphore, oneshot};

const QUESTION_BYTES_MAX: usize = 64 << 10;
const CONNECTIONS_MAX: usize = 64;
/// Questions beyond these wait, so that a page cannot take every core from a server.
const QUESTIONS_AT_ONCE_MAX: usize = 4;
const ACCEPT_RETRY_INTERVAL: Duration = Duration::from_millis(100);

/// The page may load only its own files, and no script may turn text into markup.
const HEADERS: [(&str, &str); 5] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
         base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
    ),
    ("cache-control", "no-store"),
    ("cross-origin-resource-policy", "same-origin"),
    ("referrer-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
];

type Response = hyper::Response<Full<Bytes>>;

/// An inspector's page, which is served until this is dropped. It prints as a line with its address.
#[must_use = "the page is served only until this is dropped"]
pub struct Page {
    address: String,
    stop: Option<oneshot::Sender<()>>,
    thread: Option<JoinHandle<()>>,
}

struct Site {
    inspector: Inspector,
    token: String,
}

impl Inspector {
    /// Serves the page on a port of `127.0.0.1`; 0 picks a free one.
    ///
    /// # Errors
    /// If the port is in use, or the system gives no random bytes or no thread.
    pub fn serve(self, port: u16) -> Result<Page> {
        Page::start(self, port)
            .map_err(|error| Error::new(format_args!("cannot serve on port {port}: {error}")))
    }
}

impl Page {
    fn start(inspector: Inspector, port: u16) -> io::Result<Self> {
        let mut token = [0; 16];
        getrandom::fill(&mut token).map_err(|error| io::Error::other(error.to_string()))?;
        let token = hex::encode(token);
        let listener = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
        listener.set_nonblocking(true)?;
        let address = format!("http://{}/{token}/", listener.local_addr()?);

        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .thread_name("mecs-inspector")
            .max_blocking_threads(QUESTIONS_AT_ONCE_MAX)
            .build()?;
        let listener = {
            let _inside = runtime.enter();
            TcpListener::from_std(listener)?
        };
        runtime.spawn(accept(listener, Arc::new(Site { inspector, token })));
        let (stop, stopped) = oneshot::channel();
        let thread = thread::Builder::new().name("mecs-inspector".into());
        let thread = thread.spawn(move || {
            _ = runtime.block_on(stopped);
            runtime.shutdown_background();
        })?;
        Ok(Self {
            address,
            stop: Some(stop),
            thread: Some(thread),
        })
    }

    /// Where to point a browser. It has the token, so whoever reads it on this machine can see all state.
    pub fn address(&self) -> &str {
        &self.address
    }

    /// Serves until the process is stopped.
    pub fn wait(mut self) {
        self.join();
    }

    fn join(&mut self) {
        if let Some(thread) = self.thread.take() {
            _ = thread.join();
        }
    }
}

impl Drop for Page {
    fn drop(&mut self) {
        self.stop = None;
        self.join();
    }
}

impl fmt::Display for Page {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "The inspector is at {}", self.address)
    }
}

/// It leaves out the token.
impl fmt::Debug for Page {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Page").finish_non_exhaustive()
    }
}

async fn accept(listener: TcpListener, site: Arc<Site>) {
    let places = Arc::new(Semaphore::new(CONNECTIONS_MAX));
    while let Ok(place) = places.clone().acquire_owned().await {
        let Ok((stream, _)) = listener.accept().await else {
            tokio::time::sleep(ACCEPT_RETRY_INTERVAL).await;
            continue;
        };
        _ = stream.set_nodelay(true);
        let site = site.clone();
        let service = service_fn(move |request| {
            let site = site.clone();
            async move { Ok::<_, Infallible>(respond(request, site).await) }
        });
        tokio::spawn(async move {
            // With a timer, a connection that sends no request is closed after 30 seconds.
            let mut server = http1::Builder::new();
            server.timer(TokioTimer::new());
            _ = server.serve_connection(TokioIo::new(stream), service).await;
            drop(place);
        });
    }
}

async fn respond(request: Request<Incoming>, site: Arc<Site>) -> Response {
    if !is_from_this_machine(request.headers()) {
        return refusal(
            StatusCode::FORBIDDEN,
            "Only the inspector's own page may ask.",
        );
    }
    let path = request.uri().path().strip_prefix('/');
    let has_token = |it: &(&str, &str)| it.0.as_bytes().ct_eq(site.token.as_bytes()).into();
    let Some((_, name)) = path.and_then(|it| it.split_once('/')).filter(has_token) else {
        let help = "Open the whole address that the inspector printed. It is new on each start.";
        return refusal(StatusCode::FORBIDDEN, help);
    };
    match (request.method(), name, page::file(name)) {
        (&Method::POST, "ask", _) => ask(request.into_body(), site).await,
        (&Method::GET, _, Some((kind, text))) => response(StatusCode::OK, kind, text.into()),
        _ => refusal(StatusCode::NOT_FOUND, "There is no such page."),
    }
}

/// Any port will do, since a tunnel may have another.
fn is_from_this_machine(headers: &HeaderMap) -> bool {
    let Some(host) = headers.get(HOST).and_then(|it| it.to_str().ok()) else {
        return false;
    };
    let (name, port) = host.split_once(':').unwrap_or((host, "80"));
    matches!(name, "127.0.0.1" | "localhost")
        && port.parse::<u16>().is_ok()
        && (headers.get_all(ORIGIN).iter()).all(|origin| *origin == format!("http://{host}"))
}

async fn ask(body: Incoming, site: Arc<Site>) -> Response {
    let Ok(body) = Limited::new(body, QUESTION_BYTES_MAX).collect().await else {
        return refusal(
            StatusCode::PAYLOAD_TOO_LARGE,
            "A question has at most 64 KiB.",
        );
    };
    let answer = tokio::task::spawn_blocking(move || {
        let question = serde_json::from_slice(&body.to_bytes()).map_err(Error::new)?;
        Ok(site.inspector.ask(question)?.to_string())
    });
    let answer: Result<String> = answer.await.unwrap_or_else(|panic| Err(Error::new(panic)));
    let (status, text) = match answer {
        Ok(text) => (StatusCode::OK, text),
        Err(error) => {
            let error = json!({ "error": error.to_string(), "needs_game": error.needs_game() });
            (StatusCode::UNPROCESSABLE_ENTITY, error.to_string())
        }
    };
    response(status, "application/json", text.into())
}

fn refusal(status: StatusCode, text: &'static str) -> Response {
    response(status, "text/plain; charset=utf-8", text.into())
}

fn response(status: StatusCode, kind: &'static str, body: Bytes) -> Response {
    let head = hyper::Response::builder().status(status);
    let head = (HEADERS.iter()).fold(head, |head, &(name, value)| head.header(name, value));
    (head.header(CONTENT_TYPE, kind).body(Full::new(body))).expect("the headers are constants")
}
