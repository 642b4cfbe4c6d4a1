//! A reqwest client for each origin, and sending one request through it.
//!
//! One client for all origins would keep any number of idle sockets. Dropping an origin's client closes its sockets,
//! so a bounded cache of clients bounds the open files.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use hyper_util::client::legacy::connect::HttpInfo;
use reqwest::{Client, Request, Response, redirect, retry};

use super::failure::{self, SendError};
use super::guard::Resolver;
use super::proxy::Proxy;
use super::tls::{Identity, Tls, unused_connector};

/// Below the five seconds after which many servers close a connection, so that few close under a request.
const IDLE_TIMEOUT: Duration = Duration::from_secs(4);
/// Real sites pass hyper's limits of 100 headers, and of 16 KB of them in HTTP/2.
const MAX_HEADERS: usize = 500;
const MAX_HEADER_BYTES: u32 = 400 << 10;
/// A server that takes three requests on a connection turns most back, so one can be unlucky many times in a row.
const MAX_RESENDS: u32 = 32;
/// Each resend waits this much longer, which spares a server that turns everything back.
const RESEND_STEP: Duration = Duration::from_millis(5);
const NOTING_TIME: Duration = Duration::from_millis(50);

/// What requests must have in common to share connections.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Route {
    pub(super) origin: url::Origin,
    pub(super) proxy: Option<Arc<Proxy>>,
    /// The host's name, if it may be reached only at public addresses.
    pub(super) guarded_host: Option<String>,
    pub(super) identity: Option<Identity>,
    /// For a whole connection. reqwest divides it among the host's addresses, so a dead one leaves time for the next.
    pub(super) connect_timeout: Duration,
}

pub(super) struct Clients {
    pub(super) tls: Tls,
    max_sockets: usize,
    cache: Mutex<HashMap<Route, Cached>>,
}

struct Cached {
    pool: Arc<Pool>,
    /// The most requests that it has had at once, and so the most sockets that it can hold.
    sockets: usize,
    last_used: Instant,
}

/// The connections of one route. Each request holds a reference until its body is read.
pub(super) struct Pool {
    client: Client,
    resolver: Resolver,
    offers_http2: bool,
    /// The local ports of the connections that have brought an answer.
    answered_ports: Mutex<HashSet<u16>>,
}

impl Clients {
    pub(super) fn new(tls: Tls, max_sockets: usize) -> Self {
        Self { tls, max_sockets, cache: Mutex::default() }
    }

    /// Sends the request again, within the same attempt, if a connection failed it and not the server.
    pub(super) async fn send(&self, route: &Route, request: Request) -> Result<(Response, Arc<Pool>), SendError> {
        let mut pool = self.pool(route, &request)?;
        let mut resends = 0;
        loop {
            let copy = request.try_clone().expect("a body in memory can be cloned");
            let error = match pool.client.execute(copy).await {
                Ok(response) => {
                    pool.note_answer(&response);
                    return Ok((response, pool));
                }
                Err(error) if resends == MAX_RESENDS => return Err(error.into()),
                Err(error) => error.without_url(),
            };
            if failure::demands_http1(&error) && pool.offers_http2 {
                tracing::debug!("the server demands HTTP/1.1");
                pool = self.new_pool(route, &request, pool.resolver.clone(), false)?;
                if let Some(cached) = lock(&self.cache).get_mut(route).filter(|cached| cached.pool.offers_http2) {
                    cached.pool = Arc::clone(&pool);
                }
            } else if failure::is_unprocessed(&error) {
                tracing::debug!("the server turned the request back unread");
                tokio::time::sleep(RESEND_STEP * resends).await;
            } else if request.method().is_idempotent() && pool.lost_kept_connection(&error).await {
                // The pool's other connections may be dead too, so the request gets a new one of its own.
                tracing::debug!("the server has dropped a kept connection");
                pool = self.new_pool(route, &request, pool.resolver.clone(), pool.offers_http2)?;
            } else {
                return Err(error.into());
            }
            resends += 1;
        }
    }

    fn pool(&self, route: &Route, request: &Request) -> Result<Arc<Pool>, SendError> {
        let mut cache = lock(&self.cache);
        let cached = match cache.get_mut(route) {
            Some(cached) => cached,
            None => {
                let pool = self.new_pool(route, request, Resolver::new(route.guarded_host.clone()), true)?;
                cache.entry(route.clone()).or_insert(Cached { pool, sockets: 0, last_used: Instant::now() })
            }
        };
        cached.last_used = Instant::now();
        let requests = Arc::strong_count(&cached.pool);
        let pool = Arc::clone(&cached.pool);
        if requests > cached.sockets {
            cached.sockets = requests;
            evict(&mut cache, self.max_sockets);
        }
        Ok(pool)
    }

    fn new_pool(
        &self,
        route: &Route,
        request: &Request,
        resolver: Resolver,
        offers_http2: bool,
    ) -> Result<Arc<Pool>, SendError> {
        let is_encrypted = request.url().scheme() == "https";
        // A proxy is spoken to with the same TLS settings as the host, and only in HTTP/1.1.
        let has_tls_proxy = route.proxy.as_ref().is_some_and(|proxy| proxy.is_encrypted());
        let tls = if is_encrypted || has_tls_proxy {
            self.tls.connector(route.identity.as_ref(), offers_http2 && !has_tls_proxy)?
        } else {
            unused_connector()?
        };
        let builder = Client::builder()
            .tls_backend_preconfigured(tls)
            .dns_resolver(resolver.clone())
            .redirect(redirect::Policy::none())
            .retry(retry::never())
            .connect_timeout(route.connect_timeout)
            .pool_idle_timeout(IDLE_TIMEOUT)
            .http1_title_case_headers()
            .http1_max_headers(MAX_HEADERS)
            .http1_allow_obsolete_multiline_headers_in_responses(true)
            .http1_allow_spaces_after_header_name_in_responses(true)
            .http1_ignore_invalid_headers_in_responses(true)
            .http2_max_header_list_size(MAX_HEADER_BYTES);
        let client = match &route.proxy {
            Some(proxy) => builder.proxy(reqwest::Proxy::all(proxy.expose())?).build()?,
            None => builder.no_proxy().build()?,
        };
        Ok(Arc::new(Pool { client, resolver, offers_http2, answered_ports: Mutex::default() }))
    }
}

impl Pool {
    fn note_answer(&self, response: &Response) {
        if let Some(socket) = response.extensions().get::<HttpInfo>() {
            lock(&self.answered_ports).insert(socket.local_addr().port());
            self.resolver.prefer(socket.remote_addr().ip());
        }
    }

    async fn lost_kept_connection(&self, error: &reqwest::Error) -> bool {
        let Some(socket) = failure::closed_socket(error) else { return false };
        let has_answered = || lock(&self.answered_ports).contains(&socket.port());
        // A connection can be taken again before the task that got its last answer has had its turn to note that.
        if !has_answered() {
            tokio::time::sleep(NOTING_TIME).await;
        }
        has_answered()
    }
}

/// Drops the clients that were used longest ago, until the rest can hold no more than `max_sockets`.
fn evict(cache: &mut HashMap<Route, Cached>, max_sockets: usize) {
    while cache.values().map(|cached| cached.sockets).sum::<usize>() > max_sockets {
        let oldest = cache.values().map(|cached| cached.last_used).min();
        cache.retain(|_, cached| Some(cached.last_used) != oldest);
    }
}

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
