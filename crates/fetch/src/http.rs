//! One HTTP exchange within the run's limits of time and size. Redirects are answers, never followed here.

use std::error::Error;
use std::time::Duration;

use pgtrawl_model::{
    Attempt, FailureKind, FetchError, HeaderValue as Configured, Media, Retry, causes, sniff_content_type,
};
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue, USER_AGENT};
use reqwest::{Client, Method, Response, StatusCode};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use tokio::time::{Instant, timeout_at};

use crate::guard::{Guard, PrivateAddress};
use crate::memory_budget::MemoryBudget;
use crate::{FetchContext, Reservation, Secret, SetupError, final_failure};

/// Enough of an error page to read its message, and to keep the connection for the next request.
const ERROR_BODY_BYTES: usize = 64 << 10;
pub(crate) const BUNDLE_VARIABLES: [&str; 3] = ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"];

pub(crate) struct Http {
    anywhere: Client,
    public_only: Client,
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
    pub(crate) fn new(memory_budget: MemoryBudget) -> Result<Self, SetupError> {
        let (tls, guard) = (tls_config()?, Guard::from_env());
        let builder = || {
            Client::builder()
                .tls_backend_preconfigured(tls.clone())
                .redirect(reqwest::redirect::Policy::none())
                .retry(reqwest::retry::never())
                .pool_idle_timeout(Duration::from_secs(4))
        };
        let fail = |error: reqwest::Error| SetupError::Client(causes(&error));
        let public_only = builder().dns_resolver(guard.clone()).build().map_err(fail)?;
        Ok(Self { anywhere: builder().build().map_err(fail)?, public_only, guard, memory_budget })
    }

    /// Sends a GET with the run's headers and `extra`. An exchange that broke off is the failed attempt.
    pub(crate) async fn get(&self, context: FetchContext<'_>, extra: HeaderMap) -> Result<Exchange, Box<Attempt>> {
        self.send(context, Message { headers: extra, ..Message::default() }).await
    }

    pub(crate) async fn send(&self, context: FetchContext<'_>, message: Message) -> Result<Exchange, Box<Attempt>> {
        let (request, limits) = (context.request, &context.config.limits);
        let mut headers = run_headers(context).map_err(Attempt::unsent)?;
        headers.extend(message.headers);
        let mut clock = Clock::start(Duration::from_millis(limits.timeout_ms));
        let client = if request.public_only {
            let checked = clock.within(self.guard.check(&request.host)).await?;
            checked.map_err(|refusal| {
                Attempt::unsent(FetchError::new(FailureKind::PrivateAddress, refusal.to_string()))
            })?;
            &self.public_only
        } else {
            &self.anywhere
        };
        let mut outgoing = client.request(message.method, &request.url).headers(headers);
        if let Some(body) = message.body {
            outgoing = outgoing.body(body);
        }
        let mut response = clock.within(outgoing.send()).await?.map_err(broken)?;
        let (status, mut body, mut reservation) = (response.status(), Vec::new(), Reservation::default());
        let content_type = response.headers().get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
        let is_useless = !status.is_success() || content_type.is_some_and(|value| Media::of(value) == Media::Asset);
        if is_useless && !message.wants_any_body {
            // The status says it all, so a body that stalls or breaks changes nothing.
            let timeout = clock.deadline.min(Instant::now() + Duration::from_secs(2));
            let _ = timeout_at(timeout, skim(&mut response, &mut body)).await;
            body.truncate(if status.is_success() { 0 } else { ERROR_BODY_BYTES });
        } else {
            (body, reservation) = self.download(&mut response, limits.max_bytes, &mut clock).await?;
        }
        Ok(Exchange { status, headers: std::mem::take(response.headers_mut()), body, reservation })
    }

    async fn download(
        &self,
        response: &mut Response,
        max_bytes: u64,
        clock: &mut Clock,
    ) -> Result<(Vec<u8>, Reservation), Box<Attempt>> {
        let announced = response.content_length();
        if announced.is_some_and(|bytes| bytes > max_bytes) {
            return Err(too_large(max_bytes));
        }
        let mut body = Vec::with_capacity((announced.unwrap_or(0) as usize).min(self.memory_budget.free_bytes));
        let mut reservation = Reservation::default();
        while let Some(chunk) = clock.within(response.chunk()).await?.map_err(broken)? {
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
pub(crate) struct Clock {
    timeout: Duration,
    deadline: Instant,
}

impl Clock {
    pub(crate) fn start(timeout: Duration) -> Self {
        Self { timeout, deadline: Instant::now() + timeout }
    }

    pub(crate) async fn within<T>(&self, work: impl Future<Output = T>) -> Result<T, Box<Attempt>> {
        timeout_at(self.deadline, work).await.map_err(|_| {
            let reason = format!("timed out: no whole answer within {:?} (--timeout)", self.timeout);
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

async fn skim(response: &mut Response, body: &mut Vec<u8>) {
    while body.len() < ERROR_BODY_BYTES
        && let Ok(Some(chunk)) = response.chunk().await
    {
        body.extend_from_slice(&chunk);
    }
}

fn broken(error: reqwest::Error) -> Box<Attempt> {
    let error = error.without_url();
    let chain = || std::iter::successors(Some(&error as &dyn Error), |error| (*error).source());
    let root = chain().last().map(ToString::to_string).unwrap_or_default();
    Box::new(if chain().any(<dyn Error>::is::<PrivateAddress>) {
        Attempt::unsent(FetchError::new(FailureKind::PrivateAddress, root))
    } else if chain().any(is_certificate_error) {
        let reason = format!("{root}; to trust a private authority, set SSL_CERT_FILE");
        Attempt::failed(FetchError::new(FailureKind::Certificate, reason), Retry::Never)
    } else {
        let (kind, stage) = if error.is_connect() {
            (FailureKind::Connect, "cannot connect")
        } else {
            (FailureKind::Broken, "the answer broke off")
        };
        Attempt { refused: true, ..Attempt::failed(FetchError::new(kind, format!("{stage}: {root}")), Retry::Counted) }
    })
}

/// An `io::Error` leaves what it wraps out of its chain of sources.
fn is_certificate_error(error: &(dyn Error + 'static)) -> bool {
    match error.downcast_ref::<std::io::Error>().and_then(std::io::Error::get_ref) {
        Some(inner) => is_certificate_error(inner),
        None => matches!(error.downcast_ref(), Some(rustls::Error::InvalidCertificate(_))),
    }
}

/// Custom headers are looked up by each request's own host, so none can follow a redirect elsewhere.
pub(crate) fn run_headers(context: FetchContext<'_>) -> Result<HeaderMap, FetchError> {
    let rules = &context.config.rules;
    let unsendable = |name: &str| {
        FetchError::new(FailureKind::Credentials, format!("the header {name} holds characters that HTTP forbids"))
    };
    let mut headers = HeaderMap::new();
    headers.insert(USER_AGENT, rules.user_agent.parse().map_err(|_| unsendable("User-Agent"))?);
    headers.insert(ACCEPT, HeaderValue::from_static("text/html, application/xhtml+xml, */*;q=0.8"));
    for (name, configured) in rules.hosts.get(&context.request.host).iter().flat_map(|host| &host.headers) {
        let text = match configured {
            Configured::Literal(text) => text.clone(),
            Configured::Secret { .. } if !context.allows_secrets() => continue,
            Configured::Secret { env } => {
                let secret = Secret::from_env(env)
                    .map_err(|error| FetchError::new(FailureKind::Credentials, error.to_string()))?;
                let unset = || {
                    FetchError::new(
                        FailureKind::Credentials,
                        format!("the header {name} needs {env}; set it for every worker"),
                    )
                };
                secret.ok_or_else(unset)?.expose().to_owned()
            }
        };
        let mut value = HeaderValue::try_from(text).map_err(|_| unsendable(name))?;
        value.set_sensitive(true);
        headers.insert(HeaderName::try_from(name).map_err(|_| unsendable(name))?, value);
    }
    Ok(headers)
}

/// Whether [`run_headers`] leaves out a secret, because it would travel in clear text.
pub(crate) fn withholds_secret(context: FetchContext<'_>) -> bool {
    let mut values =
        context.config.rules.hosts.get(&context.request.host).into_iter().flat_map(|host| host.headers.values());
    !context.allows_secrets() && values.any(|value| matches!(value, Configured::Secret { .. }))
}

/// Trusts the system's authorities (or those of `SSL_CERT_FILE` and `SSL_CERT_DIR`), and any bundle named for
/// Python or curl.
fn tls_config() -> Result<rustls::ClientConfig, SetupError> {
    let mut roots = rustls::RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    for variable in BUNDLE_VARIABLES {
        let Some(path) = std::env::var_os(variable).filter(|path| !path.is_empty()) else { continue };
        let bundle = CertificateDer::pem_file_iter(path).and_then(Iterator::collect::<Result<Vec<_>, _>>);
        let bundle = bundle.map_err(|cause| SetupError::Certificates { variable, cause: cause.to_string() })?;
        roots.add_parsable_certificates(bundle);
    }
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds in a fraction of the time")]
    let mut config = rustls::ClientConfig::builder().with_root_certificates(roots).with_no_client_auth();
    config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
    Ok(config)
}
