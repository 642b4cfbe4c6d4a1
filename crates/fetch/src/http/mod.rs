//! One HTTP exchange within the run's limits of time and size. Redirects are answers, never followed here.
//!
//! The client is hyper's, over a `connector` of our own: only so can a failure be told to be the proxy's, the
//! certificate's or the host's, and the number of open sockets be bounded.

mod coding;
mod connector;
mod credentials;
mod failure;
mod no_proxy;
mod pools;
mod proxy;
mod tls;

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt};
use http_body_util::{BodyExt, Full};
use hyper::header::{ACCEPT_ENCODING, CONTENT_LENGTH, CONTENT_TYPE, HeaderMap, HeaderValue, PROXY_AUTHORIZATION};
use hyper::{Method, Request, StatusCode, Uri};
use pgtrawl_model::{Attempt, FailureKind, FetchError, Media, Retry, sniff_content_type};
use tokio::sync::Semaphore;
use tokio::time::{Instant, timeout_at};

use crate::guard::Guard;
use crate::memory_budget::MemoryBudget;
use crate::{FetchContext, Reservation, SetupError, final_failure};
use coding::Chunks;
use connector::{Network, Profile};
pub(crate) use credentials::{advice_on_denial, host_rules, run_headers};
use failure::{broken, refused_by};
use pools::Pools;
pub(crate) use proxy::PROXY_VARIABLES;
pub use proxy::ProxyError;
use proxy::{Proxies, Proxy};
pub(crate) use tls::BUNDLE_VARIABLES;
pub use tls::BundleError;
use tls::Tls;

/// Enough of an error page to read its message, and to keep the connection for the next request.
const ERROR_BODY_BYTES: usize = 64 << 10;

pub(crate) struct Http {
    pools: Pools,
    pub(crate) guard: Guard,
    pub(crate) memory_budget: MemoryBudget,
}

/// What to send, beside the URL and the run's headers. The default is a bare GET.
#[derive(Default)]
pub(crate) struct Message {
    pub(crate) method: Method,
    pub(crate) headers: HeaderMap,
    pub(crate) body: Option<Vec<u8>>,
    /// Download the answer whatever its status and type, as a browser needs it.
    pub(crate) wants_any_body: bool,
}

/// What a server said.
pub(crate) struct Exchange {
    pub(crate) status: StatusCode,
    pub(crate) headers: HeaderMap,
    /// Empty for an image or the like, and cut short for a status other than 2xx.
    pub(crate) body: Vec<u8>,
    pub(crate) reservation: Reservation,
}

impl Exchange {
    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// Whether the body is a whole HTML page.
    pub(crate) fn is_html(&self) -> bool {
        let content_type = sniff_content_type(self.header("content-type").unwrap_or_default(), "", &self.body);
        self.status.is_success() && Media::of(&content_type) == Media::Html
    }
}

impl Http {
    /// At most `max_reusable` connections stay open between requests.
    pub(crate) fn new(memory_budget: MemoryBudget, max_reusable: usize) -> Result<Self, SetupError> {
        let (proxies, tls) = (Proxies::from_env()?, Tls::from_env()?);
        let guard = Guard { has_proxy: !proxies.is_empty() };
        let pools = Pools::new(Network { proxies, tls, reusable: Arc::new(Semaphore::new(max_reusable)) });
        Ok(Self { pools, guard, memory_budget })
    }

    pub(crate) fn proxy_to(&self, url: &str) -> Option<&Proxy> {
        self.pools.network.proxies.to(&url.parse().ok()?)
    }

    /// Sends a GET with the run's headers and `extra`. An exchange that broke off is the failed attempt.
    pub(crate) async fn get(&self, context: FetchContext<'_>, extra: HeaderMap) -> Result<Exchange, Box<Attempt>> {
        self.send(context, Message { headers: extra, ..Message::default() }).await
    }

    pub(crate) async fn send(&self, context: FetchContext<'_>, message: Message) -> Result<Exchange, Box<Attempt>> {
        let (request, limits) = (context.request, &context.config.limits);
        let unsendable = |error| {
            Attempt::unsent(FetchError::new(FailureKind::Unreadable, format!("HTTP cannot ask for it: {error}")))
        };
        let uri: Uri = request.url.parse().map_err(unsendable)?;
        let proxy = self.pools.network.proxies.to(&uri);
        let forwarder = proxy.filter(|proxy| proxy.forwards(&uri));
        let mut headers = run_headers(context).map_err(Attempt::unsent)?;
        headers.entry(ACCEPT_ENCODING).or_insert(HeaderValue::from_static(coding::ACCEPTED));
        headers.extend(forwarder.and_then(Proxy::authorization).map(|value| (PROXY_AUTHORIZATION, value)));
        headers.extend(message.headers);
        let mut outgoing = Request::new(Full::new(message.body.map(Bytes::from).unwrap_or_default()));
        (*outgoing.method_mut(), *outgoing.uri_mut(), *outgoing.headers_mut()) = (message.method, uri, headers);

        let mut clock = Clock { proxy, ..Clock::start(Duration::from_millis(limits.timeout_ms)) };
        if request.public_only {
            let checked = clock.within(self.guard.check(&request.host)).await?;
            checked.map_err(|refusal| {
                Attempt::unsent(FetchError::new(FailureKind::PrivateAddress, refusal.to_string()))
            })?;
        }
        let identity = host_rules(context).and_then(|host| host.client_certificate.clone());
        let sending = self.pools.send(Profile { public_only: request.public_only, identity }, outgoing);
        let (head, incoming) = clock.within(sending).await?.map_err(|error| broken(&error, proxy))?.into_parts();
        let (status, mut headers) = (head.status, head.headers);
        if let Some(proxy) = forwarder.filter(|_| is_proxys_own(status, &headers)) {
            return Err(refused_by(proxy, status));
        }
        let mut chunks =
            coding::decode(&mut headers, incoming.into_data_stream().map_err(std::io::Error::other).boxed());
        let (mut body, mut reservation) = (Vec::new(), Reservation::default());
        let content_type = headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
        let is_useless = !status.is_success() || content_type.is_some_and(|value| Media::of(value) == Media::Asset);
        if is_useless && !message.wants_any_body {
            // The status says it all, so a body that stalls or breaks changes nothing.
            let timeout = clock.deadline.min(Instant::now() + Duration::from_secs(2));
            let _ = timeout_at(timeout, skim(&mut chunks, &mut body)).await;
            body.truncate(if status.is_success() { 0 } else { ERROR_BODY_BYTES });
        } else {
            let announced = headers.get(CONTENT_LENGTH).and_then(|value| value.to_str().ok()?.parse().ok());
            (body, reservation) = self.download(chunks, announced, limits.max_bytes, &mut clock).await?;
        }
        Ok(Exchange { status, headers, body, reservation })
    }

    async fn download(
        &self,
        mut chunks: Chunks,
        announced: Option<u64>,
        max_bytes: u64,
        clock: &mut Clock<'_>,
    ) -> Result<(Vec<u8>, Reservation), Box<Attempt>> {
        if announced.is_some_and(|bytes| bytes > max_bytes) {
            return Err(too_large(max_bytes));
        }
        let mut body = Vec::with_capacity((announced.unwrap_or(0) as usize).min(self.memory_budget.free_bytes));
        let mut reservation = Reservation::default();
        while let Some(chunk) = clock.within(chunks.try_next()).await?.map_err(|error| broken(&error, None))? {
            let size = body.len() + chunk.len();
            if size as u64 > max_bytes {
                return Err(too_large(max_bytes));
            }
            if size > self.memory_budget.free_bytes && !reservation.is_held() {
                // Waiting for memory is our delay, not the host's.
                let began = Instant::now();
                reservation = self.memory_budget.reserve(announced.unwrap_or(max_bytes)).await;
                clock.deadline += began.elapsed();
                body.reserve_exact(announced.unwrap_or(0).saturating_sub(body.len() as u64) as usize);
            }
            body.extend_from_slice(&chunk);
        }
        reservation.shrink_to(body.len());
        Ok((body, reservation))
    }
}

/// The time left for one whole answer.
pub(crate) struct Clock<'a> {
    timeout: Duration,
    deadline: Instant,
    /// It may be what is silent.
    proxy: Option<&'a Proxy>,
}

impl Clock<'_> {
    pub(crate) fn start(timeout: Duration) -> Self {
        Self { timeout, deadline: Instant::now() + timeout, proxy: None }
    }

    pub(crate) async fn within<T>(&self, work: impl Future<Output = T>) -> Result<T, Box<Attempt>> {
        timeout_at(self.deadline, work).await.map_err(|_| {
            let way = self.proxy.map(|proxy| format!(" through {proxy}")).unwrap_or_default();
            let reason = format!("timed out: no whole answer{way} within {:?} (--timeout)", self.timeout);
            Box::new(Attempt {
                refused: true,
                ..Attempt::failed(FetchError::new(FailureKind::Timeout, reason), Retry::Counted)
            })
        })
    }
}

pub(crate) fn too_large(max_bytes: u64) -> Box<Attempt> {
    final_failure(FailureKind::TooLarge, format!("it is larger than {max_bytes} bytes; raise --max-bytes to keep it"))
}

async fn skim(chunks: &mut Chunks, body: &mut Vec<u8>) {
    while body.len() < ERROR_BODY_BYTES
        && let Ok(Some(chunk)) = chunks.try_next().await
    {
        body.extend_from_slice(&chunk);
    }
}

/// Whether an error status comes from the proxy, as squid's own header or that of RFC 9209 says, and not from the host.
fn is_proxys_own(status: StatusCode, headers: &HeaderMap) -> bool {
    let names_error = |value: &HeaderValue| value.to_str().is_ok_and(|value| value.contains("error="));
    let is_marked = || headers.contains_key("x-squid-error") || headers.get_all("proxy-status").iter().any(names_error);
    status == StatusCode::PROXY_AUTHENTICATION_REQUIRED
        || ((status == StatusCode::FORBIDDEN || status.is_server_error()) && is_marked())
}
