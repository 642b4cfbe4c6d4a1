//! A web site on an address of its own, which records what it is asked.

use std::collections::{HashMap, HashSet};
use std::convert::Infallible;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use axum::body::Body;
use axum::extract::{Request, State};
use axum::serve::ListenerExt;
use bytes::Bytes;
use futures_util::{StreamExt, stream};
use sha2::{Digest, Sha256};
use tokio::task::JoinHandle;

use crate::{RUNTIME, wait_until};

/// What a handler answers.
#[derive(Clone, Debug, Default)]
pub struct Response {
    /// The HTTP status.
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Bytes,
    /// How long the site thinks first.
    pub delay: Duration,
    /// Sends the body this many times, this far apart, without announcing a length.
    pub repeat: Option<(usize, Duration)>,
}

impl Response {
    /// An answer without a body.
    pub fn status(status: u16) -> Self {
        Self { status, ..Self::default() }
    }

    /// A 200 with an `ETag`, which the site honours.
    pub fn ok(content_type: &str, body: impl Into<Vec<u8>>) -> Self {
        let body = Bytes::from(body.into());
        let tag = format!("\"{}\"", hex::encode(&Sha256::digest(&body)[..8]));
        Self { body, ..Self::status(200) }.header("content-type", content_type).header("etag", &tag)
    }

    /// A 200 of HTML.
    pub fn html(body: impl Into<Vec<u8>>) -> Self {
        Self::ok("text/html; charset=utf-8", body)
    }

    /// A 302.
    pub fn redirect(location: &str) -> Self {
        Self::status(302).header("location", location)
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.to_owned(), value.to_owned()));
        self
    }

    /// Answers only after this many milliseconds.
    pub fn after(self, milliseconds: u64) -> Self {
        Self { delay: Duration::from_millis(milliseconds), ..self }
    }
}

/// A request that a site got.
#[derive(Clone, Debug)]
pub struct Hit {
    /// How many came before it.
    pub number: usize,
    /// How many others the site was holding when it came.
    pub beside: usize,
    /// GET, POST and so on.
    pub method: String,
    /// The path and query; for a request to a proxy, the whole URL.
    pub target: String,
    /// By lower-case name.
    pub headers: HashMap<String, String>,
    pub body: Bytes,
    pub started: Instant,
    /// When it was answered, and with what status, unless the client left first.
    pub answered: Option<(Instant, u16)>,
}

#[derive(Default)]
struct Record {
    hits: Vec<Hit>,
    in_flight: usize,
    peak: usize,
}

type Handler = Box<dyn Fn(&Hit) -> Response + Send + Sync>;

struct Shared {
    handler: Handler,
    record: Mutex<Record>,
}

/// Serves until it is dropped.
pub struct Site {
    /// Its address, which is the host name that caps apply to.
    pub host: String,
    /// `http://host:port`.
    pub origin: String,
    shared: Arc<Shared>,
    server: JoinHandle<()>,
}

impl Site {
    /// On a loopback address that no other site of this process has.
    pub fn new(handler: impl Fn(&Hit) -> Response + Send + Sync + 'static) -> Self {
        static NEXT: AtomicU32 = AtomicU32::new(0);
        let number = NEXT.fetch_add(1, Ordering::Relaxed);
        Self::at(Ipv4Addr::new(127, 1, (number / 250) as u8, 1 + (number % 250) as u8).into(), handler)
    }

    /// On an address of this machine.
    pub fn at(address: IpAddr, handler: impl Fn(&Hit) -> Response + Send + Sync + 'static) -> Self {
        Self::bound_to((address, 0).into(), handler)
    }

    /// On a given port too, for URLs that a fixture has stored.
    pub fn bound_to(address: SocketAddr, handler: impl Fn(&Hit) -> Response + Send + Sync + 'static) -> Self {
        let listener = RUNTIME.block_on(tokio::net::TcpListener::bind(address)).unwrap();
        let origin = format!("http://{}", listener.local_addr().unwrap());
        let shared = Arc::new(Shared { handler: Box::new(handler), record: Mutex::default() });
        let router = axum::Router::new().fallback(answer).with_state(Arc::clone(&shared));
        let listener = listener.tap_io(|socket| drop(socket.set_nodelay(true)));
        let server = RUNTIME.spawn(async { axum::serve(listener, router).await.unwrap() });
        Self { host: address.ip().to_string(), origin, shared, server }
    }

    /// The URL of a path.
    pub fn url(&self, target: &str) -> String {
        format!("{}{target}", self.origin)
    }

    pub fn hits(&self) -> Vec<Hit> {
        self.shared.record.lock().unwrap().hits.clone()
    }

    /// How many requests it has had.
    pub fn requests(&self) -> usize {
        self.shared.record.lock().unwrap().hits.len()
    }

    /// The targets of all requests but those for robots.txt, in order.
    pub fn page_targets(&self) -> Vec<String> {
        self.hits().into_iter().map(|hit| hit.target).filter(|target| target != "/robots.txt").collect()
    }

    /// How many requests were for a target that had been asked for before.
    pub fn repeats(&self) -> usize {
        let hits = self.hits();
        hits.len() - hits.iter().map(|hit| &hit.target).collect::<HashSet<_>>().len()
    }

    /// The most requests that it held at once.
    pub fn peak(&self) -> usize {
        self.shared.record.lock().unwrap().peak
    }

    /// Forgets the requests so far.
    pub fn forget(&self) {
        let mut record = self.shared.record.lock().unwrap();
        (record.hits, record.peak) = (Vec::new(), 0);
    }

    /// Waits until it has had this many requests.
    pub fn wait_for(&self, count: usize) {
        wait_until(&format!("{count} requests came"), || self.requests() >= count);
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        self.server.abort();
    }
}

/// Counts a request as in flight until it is answered or its client leaves.
struct InFlight<'a>(&'a Shared);

impl Drop for InFlight<'_> {
    fn drop(&mut self) {
        self.0.record.lock().unwrap().in_flight -= 1;
    }
}

async fn answer(State(shared): State<Arc<Shared>>, request: Request) -> axum::response::Response {
    let (head, body) = request.into_parts();
    let text = |value: &axum::http::HeaderValue| String::from_utf8_lossy(value.as_bytes()).into_owned();
    let mut hit = Hit {
        number: 0,
        beside: 0,
        method: head.method.to_string(),
        target: head.uri.to_string(),
        headers: head.headers.iter().map(|(name, value)| (name.to_string(), text(value))).collect(),
        body: axum::body::to_bytes(body, 16 << 20).await.unwrap_or_default(),
        started: Instant::now(),
        answered: None,
    };
    let _in_flight = {
        let mut record = shared.record.lock().unwrap();
        (hit.number, hit.beside) = (record.hits.len(), record.in_flight);
        record.hits.push(hit.clone());
        record.in_flight += 1;
        record.peak = record.peak.max(record.in_flight);
        InFlight(&shared)
    };
    let mut response = (shared.handler)(&hit);
    if !response.delay.is_zero() {
        tokio::time::sleep(response.delay).await;
    }
    let is_current =
        |(name, value): &(String, String)| name == "etag" && hit.headers.get("if-none-match") == Some(value);
    if response.status == 200 && response.headers.iter().any(is_current) {
        (response.status, response.body) = (304, Bytes::new());
    }
    if let Some(recorded) = shared.record.lock().unwrap().hits.get_mut(hit.number) {
        recorded.answered = Some((Instant::now(), response.status));
    }
    send(response)
}

fn send(Response { status, headers, body, repeat, .. }: Response) -> axum::response::Response {
    let body = match repeat {
        None => Body::from(body),
        Some((times, pause)) => Body::from_stream(stream::repeat(body).take(times).then(move |chunk| async move {
            tokio::time::sleep(pause).await;
            Ok::<_, Infallible>(chunk)
        })),
    };
    let head = axum::response::Response::builder().status(status);
    headers.into_iter().fold(head, |head, (name, value)| head.header(name, value)).body(body).unwrap()
}
