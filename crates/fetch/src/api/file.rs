//! Downloads an attachment or an object. Its redirects are followed within the job, so that a token in one of their
//! addresses is never recorded.

use pgtrawl_model::{Attempt, FailureKind, FetchError, Media, Request, WebUrl, printable};
use pgtrawl_sources::MAX_HOPS;
use reqwest::header::{CONTENT_DISPOSITION, HeaderMap};

use super::{pause_after, refusal};
use crate::http::{Exchange, Http, Message};
use crate::job_client::JobClient;
use crate::{FetchContext, Fetched, disk, final_failure, web};

pub(super) async fn fetch(
    http: &Http,
    context: FetchContext<'_>,
    headers: HeaderMap,
    name: &str,
    public_only: bool,
) -> Fetched {
    let elsewhere = Request { public_only, ..context.request.clone() };
    let mut client = JobClient::new(http, context);
    let result = last_hop(&mut client, &elsewhere, headers).await;
    client.finish(result.and_then(|exchange| interpret(context, name, exchange)))
}

/// `elsewhere` is the job's request as it binds other hosts.
async fn last_hop<'a>(
    client: &mut JobClient<'a>,
    elsewhere: &'a Request,
    headers: HeaderMap,
) -> Result<Exchange, Box<Attempt>> {
    let context = client.context;
    let start = client.url()?;
    let mut url = start.clone();
    for _ in 0..=MAX_HOPS {
        let is_own = url.origin() == start.origin();
        client.context.request = if url.host() == start.host() { context.request } else { elsewhere };
        let headers = if is_own { headers.clone() } else { HeaderMap::new() };
        let sent = client.send(&url, Message { headers, wants_any_body: true, ..Message::default() }).await;
        let exchange = sent.map_err(|attempt| if url == start { attempt } else { of_a_later_hop(attempt, &url) })?;
        let refused = if is_own { refusal::of(context, &exchange).map(Box::new) } else { None };
        let failed = || (exchange.status.as_u16() >= 400).then(|| client.verdict(&url, &exchange));
        if let Some(attempt) = refused.or_else(failed) {
            return Err(if url == start { attempt } else { of_a_later_hop(attempt, &url) });
        }
        match web::location(&url, &exchange).filter(|_| exchange.status.is_redirection()) {
            Some(next) => url = next,
            None => return Ok(exchange),
        }
    }
    Err(final_failure(FailureKind::Redirect, "its redirects form a loop or take more than ten hops"))
}

/// A 403 or a 404 at a signed address says nothing of the file, so it loses its status.
fn of_a_later_hop(mut attempt: Box<Attempt>, url: &WebUrl) -> Box<Attempt> {
    if let Some(error) = &mut attempt.answer.error {
        let cause = error.reason.replace(url.as_str(), url.origin());
        *error = FetchError::new(FailureKind::Redirect, format!("it redirects to {}: {cause}", url.origin()));
    }
    attempt
}

fn interpret(context: FetchContext<'_>, name: &str, exchange: Exchange) -> Result<Fetched, Box<Attempt>> {
    let is_object = context.request.api.as_ref().is_some_and(|call| call.aws_region.is_some());
    let is_html = Media::of(exchange.header("content-type").unwrap_or_default()) == Media::Html;
    let may_be_html =
        is_object || name.to_ascii_lowercase().contains("htm") || exchange.headers.contains_key(CONTENT_DISPOSITION);
    match (exchange.status.as_u16(), context.prior()) {
        (200, _) if is_html && !may_be_html => Err(final_failure(
            FailureKind::LoginForm,
            "a web page came in the file's place; check that the token may read it",
        )),
        (200, _) => {
            let backoff = pause_after(context, &exchange);
            let etag = exchange.header("etag").map(printable);
            // A site that is hosted in a bucket often has pages without an extension.
            let name =
                if is_object && is_html && !name.contains('.') { format!("{name}.html") } else { name.to_owned() };
            let file = disk::judge_file(name, exchange.body, exchange.reservation, context.config.limits.max_bytes);
            Ok(file.routine_if(backoff.is_none()).map(move |mut attempt| {
                if let Some(reply) = &mut attempt.answer.reply {
                    reply.etag = etag;
                }
                Attempt { backoff, ..attempt }
            }))
        }
        (304, Some(_)) => Ok(web::interpret(context, exchange)),
        (status, _) => Err(final_failure(FailureKind::Unreadable, format!("HTTP {status}, which is no whole file"))),
    }
}
