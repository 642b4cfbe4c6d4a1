//! Accepts connections, and drops the clients that hold one without using it.
//!
//! The process also has a worker and a health check, which need files and memory. So the connections are bounded, and a
//! client that keeps the server waiting gets less time the more of them there are.

use std::io::{self, IoSlice};
use std::pin::{Pin, pin};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use axum::Router;
use axum::serve::Listener;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::TokioIo;
use hyper_util::service::TowerToHyperService;
use rustix::process::{Resource, getrlimit};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

const MAX_CONNECTIONS: u64 = 1024;
/// Connections get one in this many of the process's files.
const SHARE_OF_FILES: u64 = 4;
/// For a request's headers, and for taking any more of an answer.
const PATIENCE: Duration = Duration::from_secs(20);
/// The same while every connection is taken, or too many answers lie unread.
const PATIENCE_IN_A_CROWD: Duration = Duration::from_secs(1);
/// Each may hold megabytes.
const MAX_UNREAD_ANSWERS: usize = 8;
const CHECK_EVERY: Duration = Duration::from_millis(500);

/// Answers on `listener` until the future is dropped.
pub async fn serve(mut listener: TcpListener, router: Router) {
    let files = getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX);
    let connections = Arc::new(Semaphore::new((files / SHARE_OF_FILES).clamp(1, MAX_CONNECTIONS) as usize));
    let unread_answers = Arc::new(Semaphore::new(MAX_UNREAD_ANSWERS));
    while let Ok(place) = Arc::clone(&connections).acquire_owned().await {
        // Unlike tokio's own, this waits out errors such as a lack of files.
        let (socket, _) = Listener::accept(&mut listener).await;
        socket.set_nodelay(true).unwrap_or_else(|error| tracing::debug!(%error, "cannot set TCP_NODELAY"));
        let turn = SharedTurn(Arc::new(Mutex::new(Turn::Request(Instant::now()))));
        tokio::spawn(converse(
            Client { socket, turn, unread_answers: Arc::clone(&unread_answers) },
            router.clone(),
            place,
        ));
    }
}

async fn converse(client: Client, router: Router, place: OwnedSemaphorePermit) {
    let turn = client.turn.clone();
    let routes = TowerToHyperService::new(router);
    let service = service_fn(|request| {
        *turn.lock() = Turn::Server;
        let answering = routes.call(request);
        let turn = turn.clone();
        async move {
            let answer = answering.await;
            *turn.lock() = Turn::Request(Instant::now());
            answer
        }
    });
    let mut connection = pin!(http1::Builder::new().serve_connection(TokioIo::new(client), service));
    loop {
        if let Ok(ended) = tokio::time::timeout(CHECK_EVERY, &mut connection).await {
            return ended.unwrap_or_else(|error| tracing::debug!(%error, "a connection broke off"));
        }
        if turn.is_overdue(place.semaphore().available_permits() == 0) {
            return tracing::debug!("dropping a client that kept the server waiting");
        }
    }
}

/// Whose turn it is on a connection. Each handler bounds its own time, that for a request's body included.
enum Turn {
    Server,
    /// The client has owed a request's headers since then.
    Request(Instant),
    /// The client has taken none of an answer since then. Without a permit, it is one too many.
    Reading(Instant, Option<OwnedSemaphorePermit>),
}

#[derive(Clone)]
struct SharedTurn(Arc<Mutex<Turn>>);

impl SharedTurn {
    fn lock(&self) -> MutexGuard<'_, Turn> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn is_overdue(&self, is_full: bool) -> bool {
        let (since, is_crowded) = match &*self.lock() {
            Turn::Server => return false,
            Turn::Request(since) => (*since, is_full),
            Turn::Reading(since, permit) => (*since, is_full || permit.is_none()),
        };
        since.elapsed() > if is_crowded { PATIENCE_IN_A_CROWD } else { PATIENCE }
    }
}

/// A socket that notes when its peer stops reading.
struct Client {
    socket: TcpStream,
    turn: SharedTurn,
    unread_answers: Arc<Semaphore>,
}

impl AsyncRead for Client {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.socket).poll_read(context, buffer)
    }
}

impl AsyncWrite for Client {
    fn poll_write(self: Pin<&mut Self>, context: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(context, &[IoSlice::new(bytes)])
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let written = Pin::new(&mut self.socket).poll_write_vectored(context, slices);
        let mut turn = self.turn.lock();
        match (&*turn, written.is_ready()) {
            (Turn::Server, _) | (Turn::Reading(..), false) => {}
            (_, true) => *turn = Turn::Request(Instant::now()),
            (_, false) => {
                *turn = Turn::Reading(Instant::now(), Arc::clone(&self.unread_answers).try_acquire_owned().ok())
            }
        }
        written
    }

    /// Otherwise hyper would copy each answer into a buffer of its own.
    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.socket).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.socket).poll_shutdown(context)
    }
}
