//! Fetches a redirect's target with the cookies that its earlier hops set.
//!
//! Each hop is a job of its own, and no cookie is stored. So this job asks those hops again.

use std::time::Duration;

use pgtrawl_model::{Attempt, Retry, WebUrl};
use reqwest::header::{COOKIE, HeaderMap};

use crate::cookie_jar::CookieJar;
use crate::http::{Exchange, Http, Message};
use crate::job_client::JobClient;
use crate::{FetchContext, Fetched, web};

pub(crate) async fn fetch(http: &Http, context: FetchContext<'_>) -> Fetched {
    let mut client = JobClient::new(http, context);
    let result = get(&mut client, web::validators(context.prior())).await;
    client.finish(result.map(|(exchange, _)| web::interpret(context, exchange)))
}

/// The answer at the job's URL, and the cookies that came with the hops before it.
pub(crate) async fn get(client: &mut JobClient<'_>, headers: HeaderMap) -> Result<(Exchange, CookieJar), Box<Attempt>> {
    let request = client.context.request;
    let mut jar = CookieJar::default();
    for hop in &request.cookie_hops {
        let exchange = send(client, hop, &jar, HeaderMap::new()).await?;
        // A hop that is down fails the job. One that is gone is skipped, and the target's own answer decides.
        let failure = (exchange.status.as_u16() >= 400).then(|| client.verdict(hop, &exchange));
        if let Some(outage) = failure.filter(|failure| failure.retry != Retry::Never) {
            return Err(outage);
        }
        jar.update(hop, &exchange.headers);
    }
    Ok((send(client, &client.url()?, &jar, headers).await?, jar))
}

async fn send(
    client: &mut JobClient<'_>,
    url: &WebUrl,
    jar: &CookieJar,
    mut headers: HeaderMap,
) -> Result<Exchange, Box<Attempt>> {
    headers.extend(jar.header(url).map(|cookies| (COOKIE, cookies)));
    let request = client.context.request;
    let crawl_delay = request.crawl_delay_ms.filter(|_| !request.cookie_hops.is_empty()).unwrap_or_default();
    client.send_with_gap(url, Message { headers, ..Message::default() }, Duration::from_millis(crawl_delay)).await
}
