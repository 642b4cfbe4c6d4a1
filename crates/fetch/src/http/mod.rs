//! One HTTP exchange within the run's limits of time and size. Redirects are answers, never followed here.

mod clients;
mod coding;
mod credentials;
mod failure;
mod guard;
mod no_proxy;
pub(crate) mod open_files;
mod proxy;
mod tls;

use std::io;
use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt, stream};
use pgtrawl_model::{Attempt, ClientCertificate, FailureKind, Media, sniff_content_type};
use reqwest::header::{ACCEPT_ENCODING, CONTENT_LENGTH, CONTENT_TYPE, HeaderMap, HeaderValue, TRANSFER_ENCODING};
use reqwest::{Method, Request, Response, StatusCode, Version};
use tokio::time::{Instant, timeout_at};
use url::Url;

use crate::memory_budget::MemoryBudget;
use crate::{FetchContext, Reservation, SetupError, final_failure};
use clients::{Clients, Route};
use coding::Chunks;
pub(crate) use credentials::{advice_on_denial, host_rules, run_headers};
use failure::{SendError, broken, refusal, refused_by, unsent};
use guard::Guard;
pub(crate) use proxy::PROXY_VARIABLES;
pub use proxy::ProxyError;
use proxy::{Proxies, Proxy};
pub(crate) use tls::BUNDLE_VARIABLES;
pub use tls::{BundleError, prepare_tls};
use tls::{Identity, Tls};

/// Enough of an error page to read its message, and to keep the connection for the next request.
const ERROR_BODY_BYTES: usize = 64 << 10;

pub(crate) struct Http {
    clients: Clients,
    proxies: Proxies,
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

/// The bounds of one exchange.
pub(crate) struct Bounds<'a> {
    pub(crate) timeout: Duration,
    pub(crate) max_bytes: u64,
    /// Refuse private addresses.
    pub(crate) public_only: bool,
    pub(crate) client_certificate: Option<&'a ClientCertificate>,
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
        let proxies = Proxies::from_env()?;
        let guard = Guard { has_proxy: !proxies.is_empty() };
        Ok(Self { clients: Clients::new(Tls::from_env()?, max_reusable), proxies, guard, memory_budget })
    }

    pub(crate) fn load_authorities(&self) {
        if let Err(error) = self.clients.tls.connector(None, true) {
            tracing::debug!(?error, "each https request will report this");
        }
    }

    pub(crate) fn proxy_to(&self, url: &str) -> Option<&Proxy> {
        self.proxies.to(&url.parse().ok()?).map(AsRef::as_ref)
    }

    /// Sends a GET with the run's headers and `extra`. An exchange that broke off is the failed attempt.
    pub(crate) async fn get(&self, context: FetchContext<'_>, extra: HeaderMap) -> Result<Exchange, Box<Attempt>> {
        self.send(context, Message { headers: extra, ..Message::default() }).await
    }

    /// Sends a job's request, with its run's headers and within its run's limits.
    pub(crate) async fn send(&self, context: FetchContext<'_>, message: Message) -> Result<Exchange, Box<Attempt>> {
        let mut headers = run_headers(context).map_err(Attempt::unsent)?;
        headers.extend(message.headers);
        let bounds = Bounds {
            timeout: Duration::from_millis(context.config.limits.timeout_ms),
            max_bytes: context.config.limits.max_bytes,
            public_only: context.request.public_only,
            client_certificate: host_rules(context).and_then(|host| host.client_certificate.as_ref()),
        };
        self.exchange(&context.request.url, Message { headers, ..message }, bounds).await
    }

    pub(crate) async fn exchange(
        &self,
        url: &str,
        mut message: Message,
        bounds: Bounds<'_>,
    ) -> Result<Exchange, Box<Attempt>> {
        let url = Url::parse(url)
            .map_err(|error| unsent(FailureKind::Unreadable, format!("HTTP cannot ask for it: {error}")))?;
        let is_encrypted = url.scheme() == "https";
        let shared_proxy = self.proxies.to(&url);
        let proxy = shared_proxy.map(AsRef::as_ref);
        let mut deadline = Deadline { proxy, ..Deadline::start(bounds.timeout) };
        let guarded_host = url.host_str().filter(|_| bounds.public_only);
        if let Some(host) = guarded_host {
            let checked = deadline.within(self.guard.check(host)).await?;
            checked.map_err(|refusal| unsent(FailureKind::PrivateAddress, refusal.to_string()))?;
        }
        let unanswered = |error: SendError| error.into_attempt(proxy, is_encrypted);
        let identity = bounds.client_certificate.filter(|_| is_encrypted).map(Identity::read);
        let route = Route {
            origin: url.origin(),
            proxy: shared_proxy.cloned(),
            guarded_host: guarded_host.map(str::to_owned),
            identity: identity.transpose().map_err(unanswered)?,
            connect_timeout: bounds.timeout,
        };
        message.headers.entry(ACCEPT_ENCODING).or_insert(HeaderValue::from_static(coding::ACCEPTED));
        let mut request = Request::new(message.method, url);
        *request.headers_mut() = message.headers;
        *request.body_mut() = message.body.map(Into::into);

        let (mut response, _pool) = match deadline.within(self.clients.send(&route, request)).await? {
            Ok(answered) => answered,
            Err(SendError::Transport(error)) if error.is_timeout() => return Err(deadline.timed_out()),
            Err(error) => return Err(unanswered(error)),
        };
        let status = response.status();
        let mut headers = std::mem::take(response.headers_mut());
        if let Some(proxy) = proxy.filter(|proxy| !is_encrypted && proxy.forwards() && is_proxys_own(status, &headers))
        {
            return Err(refused_by(proxy, status));
        }
        let encoded = body_of(response, &headers);
        let mut chunks = coding::decode(&mut headers, encoded);
        let mut body = Vec::new();
        let mut reservation = Reservation::default();
        let content_type = headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
        let is_useless = !status.is_success() || content_type.is_some_and(|value| Media::of(value) == Media::Asset);
        if is_useless && !message.wants_any_body {
            // The status says it all, so a body that stalls or breaks changes nothing.
            let timeout = deadline.at.min(Instant::now() + Duration::from_secs(2));
            let _ = timeout_at(timeout, skim(&mut chunks, &mut body)).await;
            body.truncate(if status.is_success() { 0 } else { ERROR_BODY_BYTES });
        } else {
            let announced = headers.get(CONTENT_LENGTH).and_then(|value| value.to_str().ok()?.parse().ok());
            (body, reservation) = self.download(chunks, announced, bounds.max_bytes, &mut deadline).await?;
        }
        Ok(Exchange { status, headers, body, reservation })
    }

    async fn download(
        &self,
        mut chunks: Chunks,
        announced: Option<u64>,
        max_bytes: u64,
        deadline: &mut Deadline<'_>,
    ) -> Result<(Vec<u8>, Reservation), Box<Attempt>> {
        if announced.is_some_and(|bytes| bytes > max_bytes) {
            return Err(too_large(max_bytes));
        }
        let mut body = Vec::with_capacity((announced.unwrap_or(0) as usize).min(self.memory_budget.free_bytes));
        let mut reservation = Reservation::default();
        while let Some(chunk) = deadline.within(chunks.try_next()).await?.map_err(|error| broken(&error))? {
            let size = body.len() + chunk.len();
            if size as u64 > max_bytes {
                return Err(too_large(max_bytes));
            }
            if size > self.memory_budget.free_bytes && !reservation.is_held() {
                // Waiting for memory is our delay, not the host's.
                let began = Instant::now();
                reservation = self.memory_budget.reserve(announced.unwrap_or(max_bytes)).await;
                deadline.at += began.elapsed();
                body.reserve_exact(announced.unwrap_or(0).saturating_sub(body.len() as u64) as usize);
            }
            body.extend_from_slice(&chunk);
        }
        reservation.shrink_to(body.len());
        Ok((body, reservation))
    }
}

/// The time left for one whole answer.
pub(crate) struct Deadline<'a> {
    timeout: Duration,
    at: Instant,
    /// A timeout names it, since the proxy may be what is silent.
    proxy: Option<&'a Proxy>,
}

impl Deadline<'_> {
    pub(crate) fn start(timeout: Duration) -> Self {
        Self { timeout, at: Instant::now() + timeout, proxy: None }
    }

    pub(crate) async fn within<T>(&self, work: impl Future<Output = T>) -> Result<T, Box<Attempt>> {
        timeout_at(self.at, work).await.map_err(|_| self.timed_out())
    }

    fn timed_out(&self) -> Box<Attempt> {
        let way = self.proxy.map(|proxy| format!(" through {proxy}")).unwrap_or_default();
        refusal(FailureKind::Timeout, format!("timed out: no whole answer{way} within {:?} (--timeout)", self.timeout))
    }
}

pub(crate) fn too_large(max_bytes: u64) -> Box<Attempt> {
    final_failure(FailureKind::TooLarge, format!("it is larger than {max_bytes} bytes; raise --max-bytes to keep it"))
}

/// A body of no stated length ends when the server hangs up, and many servers do so without ending TLS first.
fn body_of(response: Response, headers: &HeaderMap) -> Chunks {
    let ends_at_close = response.version() < Version::HTTP_2
        && !headers.contains_key(CONTENT_LENGTH)
        && !headers.contains_key(TRANSFER_ENCODING);
    let next_chunk = move |mut response: Response| async move {
        match response.chunk().await {
            Ok(chunk) => Ok(chunk.map(|chunk| (chunk, response))),
            Err(error) if ends_at_close && failure::lacks_close_notify(&error) => Ok(None),
            Err(error) => Err(io::Error::other(error.without_url())),
        }
    };
    stream::try_unfold(response, next_chunk).boxed()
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
