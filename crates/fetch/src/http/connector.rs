//! Opens one connection: directly or through a proxy, and then with TLS if the URL asks for that.

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use bytes::Bytes;
use futures_util::future::BoxFuture;
use http_body_util::Empty;
use hyper::header::{HOST, PROXY_AUTHORIZATION};
use hyper::rt::{Read, ReadBufCursor, Write};
use hyper::{Request, StatusCode, Uri};
use hyper_util::client::legacy::connect::proxy::{SocksV4, SocksV5};
use hyper_util::client::legacy::connect::{Connected, Connection, HttpConnector};
use hyper_util::rt::TokioIo;
use pgtrawl_model::ClientCertificate;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tower_service::Service;

use super::proxy::{Protocol, Proxies, Proxy};
use super::tls::Tls;
use crate::guard::Resolver;

pub(super) type BoxError = Box<dyn std::error::Error + Send + Sync>;

const KEEPALIVE: Duration = Duration::from_secs(15);

trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for T {}

/// What went wrong between us and the proxy.
#[derive(Debug, thiserror::Error)]
pub(super) enum ProxyFailure {
    #[error("cannot reach the proxy")]
    Unreachable(#[source] BoxError),
    #[error("the proxy answered {0}")]
    Refused(StatusCode),
}

/// What all connections of a process share.
pub(super) struct Network {
    pub(super) proxies: Proxies,
    pub(super) tls: Tls,
    /// A permit for each connection that may stay open between requests.
    pub(super) reusable: Arc<Semaphore>,
}

/// What sets connections to one host apart, so that they must not share a pool.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Profile {
    pub(super) public_only: bool,
    pub(super) identity: Option<ClientCertificate>,
}

#[derive(Clone)]
pub(super) struct Connector {
    pub(super) network: Arc<Network>,
    pub(super) profile: Profile,
}

pub(super) struct Socket {
    stream: TokioIo<Box<dyn Stream>>,
    is_forwarded: bool,
    is_http2: bool,
    permit: Option<OwnedSemaphorePermit>,
}

impl Connector {
    async fn connect(self, uri: Uri) -> Result<Socket, BoxError> {
        let Network { proxies, tls, reusable } = &*self.network;
        let (proxy, permit) = (proxies.to(&uri), Arc::clone(reusable).try_acquire_owned().ok());
        let mut stream: Box<dyn Stream> = match proxy {
            Some(proxy) => through(proxy, &uri, tls).await?,
            None => Box::new(tcp(self.profile.public_only).call(uri.clone()).await?.into_inner()),
        };
        let mut is_http2 = false;
        if uri.scheme_str() == Some("https") {
            // The pool holds on to every HTTP/2 connection.
            let (host, offers_http2) = (uri.host().unwrap_or_default(), permit.is_some());
            let secured = tls.connect(stream, host, offers_http2, self.profile.identity.as_ref()).await?;
            is_http2 = secured.ssl().selected_alpn_protocol() == Some(b"h2");
            stream = Box::new(secured);
        }
        let is_forwarded = proxy.is_some_and(|proxy| proxy.forwards(&uri));
        Ok(Socket { stream: TokioIo::new(stream), is_forwarded, is_http2, permit })
    }
}

fn tcp(public_only: bool) -> HttpConnector<Resolver> {
    let mut connector = HttpConnector::new_with_resolver(Resolver { public_only });
    connector.enforce_http(false);
    connector.set_nodelay(true);
    connector.set_keepalive(Some(KEEPALIVE));
    connector
}

async fn through(proxy: &Proxy, uri: &Uri, tls: &Tls) -> Result<Box<dyn Stream>, ProxyFailure> {
    // The operator's own proxy may be on any address.
    let (address, mut tcp) = (proxy.address.clone(), tcp(false));
    let opening = async {
        Ok::<Box<dyn Stream>, BoxError>(match proxy.protocol {
            Protocol::Http => Box::new(tcp.call(address).await?.into_inner()),
            Protocol::Https => {
                let stream = tcp.call(address).await?.into_inner();
                Box::new(tls.connect(stream, proxy.address.host().unwrap_or_default(), false, None).await?)
            }
            Protocol::Socks4 { resolves } => {
                Box::new(SocksV4::new(address, tcp).local_dns(!resolves).call(uri.clone()).await?.into_inner())
            }
            Protocol::Socks5 { resolves } => {
                let mut socks = SocksV5::new(address, tcp).local_dns(!resolves);
                if let Some((user, password)) = proxy.credentials() {
                    socks = socks.with_auth(user, password);
                }
                Box::new(socks.call(uri.clone()).await?.into_inner())
            }
        })
    };
    let stream = opening.await.map_err(ProxyFailure::Unreachable)?;
    if matches!(proxy.protocol, Protocol::Http | Protocol::Https) && !proxy.forwards(uri) {
        tunnel(stream, proxy, uri).await
    } else {
        Ok(stream)
    }
}

/// hyper-util's own tunnel does not tell the status with which it was refused.
async fn tunnel(stream: Box<dyn Stream>, proxy: &Proxy, uri: &Uri) -> Result<Box<dyn Stream>, ProxyFailure> {
    let broken = |error: hyper::Error| ProxyFailure::Unreachable(error.into());
    let target = format!("{}:{}", uri.host().unwrap_or_default(), uri.port_u16().unwrap_or(443));
    let request = Request::connect(&target).header(HOST, &target).body(Empty::<Bytes>::new());
    let mut request = request.map_err(|error| ProxyFailure::Unreachable(error.into()))?;
    request.headers_mut().extend(proxy.authorization().map(|value| (PROXY_AUTHORIZATION, value)));
    let (mut sender, connection) = hyper::client::conn::http1::handshake(TokioIo::new(stream)).await.map_err(broken)?;
    // It ends with the exchange, and its errors reach the sender.
    tokio::spawn(connection.with_upgrades());
    let response = sender.send_request(request).await.map_err(broken)?;
    if !response.status().is_success() {
        return Err(ProxyFailure::Refused(response.status()));
    }
    Ok(Box::new(TokioIo::new(hyper::upgrade::on(response).await.map_err(broken)?)))
}

impl Service<Uri> for Connector {
    type Response = Socket;
    type Error = BoxError;
    type Future = BoxFuture<'static, Result<Socket, BoxError>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), BoxError>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, uri: Uri) -> Self::Future {
        Box::pin(self.clone().connect(uri))
    }
}

impl Connection for Socket {
    fn connected(&self) -> Connected {
        let connected = Connected::new().proxy(self.is_forwarded);
        if self.permit.is_none() {
            connected.poison();
        }
        if self.is_http2 { connected.negotiated_h2() } else { connected }
    }
}

impl Read for Socket {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context<'_>, buffer: ReadBufCursor<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_read(cx, buffer)
    }
}

impl Write for Socket {
    fn poll_write(mut self: Pin<&mut Self>, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write(cx, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(cx)
    }
}
