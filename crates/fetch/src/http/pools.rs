//! The open connections of a process, and sending one request over them.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use bytes::Bytes;
use http_body_util::Full;
use hyper::body::Incoming;
use hyper::{Request, Response};
use hyper_util::client::legacy::{Client, Error};
use hyper_util::rt::{TokioExecutor, TokioTimer};

use super::connector::{Connector, Network, Profile};
use super::failure::is_unprocessed;

/// Below the five seconds after which many servers close a connection, so that none closes under a request.
const IDLE_TIMEOUT: Duration = Duration::from_secs(4);
/// hyper's own limit of 100 is passed by real sites.
const MAX_HEADERS: usize = 500;
/// A server that takes three requests on a connection turns most back, so one can be unlucky many times in a row.
const MAX_RESENDS: u32 = 32;
/// Each resend waits this much longer, which spares a server that turns everything back.
const RESEND_STEP: Duration = Duration::from_millis(5);

type Pool = Client<Connector, Full<Bytes>>;

pub(super) struct Pools {
    pub(super) network: Arc<Network>,
    clients: Mutex<HashMap<Profile, Arc<Pool>>>,
}

impl Pools {
    pub(super) fn new(network: Network) -> Self {
        Self { network: Arc::new(network), clients: Mutex::default() }
    }

    /// A request that an HTTP/2 server turned back unread, as it does when it retires a connection, goes out again.
    pub(super) async fn send(
        &self,
        profile: Profile,
        request: Request<Full<Bytes>>,
    ) -> Result<Response<Incoming>, Error> {
        let client = self.client(profile);
        if request.uri().scheme_str() == Some("https") {
            for resend in 0..MAX_RESENDS {
                match client.request(request.clone()).await {
                    Err(error) if is_unprocessed(&error) => {
                        tracing::debug!("the server turned the request back unread");
                        tokio::time::sleep(RESEND_STEP * resend).await;
                    }
                    result => return result,
                }
            }
        }
        client.request(request).await
    }

    fn client(&self, profile: Profile) -> Arc<Pool> {
        let mut clients = self.clients.lock().unwrap_or_else(PoisonError::into_inner);
        Arc::clone(clients.entry(profile).or_insert_with_key(|profile| {
            let client = Client::builder(TokioExecutor::new())
                .timer(TokioTimer::new())
                .pool_timer(TokioTimer::new())
                .pool_idle_timeout(IDLE_TIMEOUT)
                .http1_max_headers(MAX_HEADERS)
                .http1_allow_obsolete_multiline_headers_in_responses(true)
                .http1_allow_spaces_after_header_name_in_responses(true)
                .http1_ignore_invalid_headers_in_responses(true)
                .build(Connector { network: Arc::clone(&self.network), profile: profile.clone() });
            Arc::new(client)
        }))
    }
}
