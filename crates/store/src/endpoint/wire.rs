//! An open socket, encrypted if it is to be, in the form in which tokio-postgres takes it.

use std::convert::Infallible;
use std::future::{Ready, ready};
use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::task::{Context, Poll};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio_postgres::tls::{ChannelBinding, TlsConnect, TlsStream};

use super::methods::Methods;

pub(super) trait Socket: AsyncRead + AsyncWrite + Unpin + Send {}
impl<T: AsyncRead + AsyncWrite + Unpin + Send> Socket for T {}

/// The server's first message has a tag and a length, and then the code of its login method.
const HEAD_BYTES: usize = 9;

pub(super) struct Wire {
    socket: Box<dyn Socket>,
    binding: Option<Vec<u8>>,
    /// Grows whenever bytes pass.
    pub(super) traffic: Arc<AtomicU64>,
    methods: Methods,
    head: Vec<u8>,
}

impl Wire {
    pub(super) fn new(socket: impl Socket + 'static, binding: Option<Vec<u8>>, methods: Methods) -> Self {
        Self { socket: Box::new(socket), binding, traffic: Arc::default(), methods, head: Vec::new() }
    }
}

impl AsyncRead for Wire {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context<'_>, buf: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        let start = buf.filled().len();
        std::task::ready!(Pin::new(&mut self.socket).poll_read(cx, buf))?;
        self.traffic.fetch_add(1, Ordering::Relaxed);
        let lacking = HEAD_BYTES - self.head.len();
        if lacking > 0 {
            self.head.extend(buf.filled()[start..].iter().take(lacking));
            if let [b'R', _, _, _, _, a, b, c, d] = self.head[..] {
                self.methods.admit(u32::from_be_bytes([a, b, c, d])).map_err(io::Error::other)?;
            }
        }
        Poll::Ready(Ok(()))
    }
}

impl AsyncWrite for Wire {
    fn poll_write(mut self: Pin<&mut Self>, cx: &mut Context<'_>, buf: &[u8]) -> Poll<io::Result<usize>> {
        let written = std::task::ready!(Pin::new(&mut self.socket).poll_write(cx, buf));
        self.traffic.fetch_add(1, Ordering::Relaxed);
        Poll::Ready(written)
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.socket).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.socket).poll_shutdown(cx)
    }
}

impl TlsStream for Wire {
    fn channel_binding(&self) -> ChannelBinding {
        self.binding.clone().map_or_else(ChannelBinding::none, ChannelBinding::tls_server_end_point)
    }
}

/// Stands in for a handshake that is over already, which is how tokio-postgres comes by the channel binding.
pub(super) struct Negotiated;

impl TlsConnect<Wire> for Negotiated {
    type Stream = Wire;
    type Error = Infallible;
    type Future = Ready<Result<Wire, Infallible>>;

    fn connect(self, wire: Wire) -> Self::Future {
        ready(Ok(wire))
    }
}
